//! Compiling one input, and making the contents of each output that was asked for.

use crate::texts;
use hilsa::{Code, Diagnostic, Options, Target};
use hilsa_cli::stand_in::{Call, Job, Report, Stop, read};
use rspirv::binary::Disassemble;
use std::path::{Path, PathBuf};

/// The warnings that `-Wno-conversion` hides.
const CONVERSION_WARNINGS: [Code; 2] = [Code(3205), Code(3206)];

pub fn run<'a>(call: &'a Call, input: &'a Path) -> Report<'a> {
    // The old spelling `-P OUTPUT INPUT` makes the output look like a first input.
    let old_output = call.inputs.first().filter(|_| call.has("P") && !call.has("Fi") && call.inputs.len() == 2);
    let mut job = Job::new(call, input);
    let outcome = if old_output.is_some_and(|it| it == input) { Ok(()) } else { make(&mut job, old_output) };
    job.report(outcome, call.has("H") || call.has("Vi"), texts::message)
}

fn make(job: &mut Job, old_output: Option<&PathBuf>) -> Result<(), Stop> {
    let (call, source) = (job.call, read(job.input)?);
    let mut options = hilsa::dxc::meaning_of(&call.options).map_err(Stop::CannotRun)?;
    (options.name, options.skip_reflection) = (job.input.display().to_string(), true);
    if call.has("P") || call.has("M") {
        options.hlsl.profile.get_or_insert_with(|| "lib_6_8".into());
        let preprocessed = hilsa::preprocess(&source, &options, &mut job.includes)?;
        if call.has("P") {
            let path = call.path("Fi").or(old_output.cloned()).unwrap_or_else(|| job.input.with_extension("i"));
            job.made.files.push((path, preprocessed.text.into_bytes()));
        }
        warn(job, preprocessed.warnings)?;
    } else {
        compile(job, &source, options)?;
    }
    make_rule(job)
}

fn warn(job: &mut Job, mut warnings: Vec<Diagnostic>) -> Result<(), Stop> {
    let (call, has) = (job.call, |name| job.call.values("W").any(|given| given == name));
    let is_silent = call.has("no-warnings") || has("no-everything");
    warnings.retain(|it| !(is_silent || has("no-conversion") && CONVERSION_WARNINGS.contains(&it.code)));
    let are_errors = (call.has("WX") || has("error")) && !has("no-error");
    job.warn(warnings, are_errors)
}

fn compile(job: &mut Job, source: &[u8], mut options: Options) -> Result<(), Stop> {
    let call = job.call;
    if !call.has("spirv") {
        options.target = Target::Ir;
    }
    let output = hilsa::compile(source, &options, &mut job.includes)?;
    warn(job, output.warnings)?;
    if !call.has("spirv") {
        let refusal = Diagnostic::unsupported("Hilsa does not write DXIL yet; -spirv writes SPIR-V");
        return Err(Stop::Refused(refusal.into()));
    }
    let listing = || match rspirv::dr::load_bytes(&output.code) {
        Ok(module) => Ok(module.disassemble() + "\n"),
        Err(error) => Err(Stop::CannotRun(format!("cannot list the module: {error}"))),
    };
    if let Some(path) = call.path("Fc") {
        job.made.files.push((path, listing()?.into_bytes()));
    }
    if let Some(path) = call.path("Fh") {
        let name = call.value("Vn").map_or_else(|| format!("g_{}", call.value("E").unwrap_or("main")), str::to_owned);
        job.made.files.push((path, texts::header(&name, &listing()?, &output.code).into_bytes()));
    }
    match call.path("Fo") {
        Some(path) => job.made.files.push((path, output.code)),
        None if job.made.files.is_empty() => job.printed = listing()?,
        None => {}
    }
    Ok(())
}

fn make_rule(job: &mut Job) -> Result<(), Stop> {
    let call = job.call;
    if !["M", "MD", "MF"].iter().any(|name| call.has(name)) {
        return Ok(());
    }
    let made = job.made.files.last().map(|file| file.0.clone());
    let target = call.path("MT").or(call.path("Fo")).or(made).unwrap_or_else(|| job.input.into());
    let rule = job.rule(&target)?;
    if call.has("MF") {
        job.made.rule = rule;
    } else if call.has("MD") {
        job.made.files.push((job.input.with_extension("d"), rule.into_bytes()));
    } else {
        job.printed = rule;
    }
    Ok(())
}
