//! Compiling one input, and making the contents of each output that was asked for.

use crate::texts;
use hilsa::dxc::{self, Invocation, Outputs};
use hilsa::{Code, Diagnostic, Format, IncludeRequest, Includes};
use hilsa_cli::stand_in::{Call, Job, Report, Stop, read};
use std::path::{Path, PathBuf};

pub fn run<'a>(call: &'a Call, input: &'a Path) -> Report<'a> {
    // The old spelling `-P OUTPUT INPUT` makes the output look like a first input.
    let old_output = call.inputs.first().filter(|_| call.has("P") && !call.has("Fi") && call.inputs.len() == 2);
    let mut job = Job::new(call, input);
    let outcome = if old_output.is_some_and(|it| it == input) { Ok(()) } else { make(&mut job, old_output) };
    job.report(outcome, call.has("H") || call.has("Vi"), |it, input| dxc::message(it, &input.to_string_lossy()))
}

pub fn invocation(call: &Call, input: &Path) -> Result<Invocation, String> {
    let mut named = call.options.clone();
    // Debug information that has no file to go to stays in the container.
    if call.has("Zi") && !call.has("Fd") {
        named.push(("Qembed_debug", String::new()));
    }
    Invocation::new(named, input.display().to_string())
}

fn make(job: &mut Job, old_output: Option<&PathBuf>) -> Result<(), Stop> {
    let (call, invocation) = (job.call, invocation(job.call, job.input).map_err(Stop::CannotRun)?);
    if call.has("link") {
        return link(job, &invocation);
    }
    let source = read(job.input)?;
    if call.has("P") || call.has("M") {
        let preprocessed = invocation.preprocess(&source, &mut job.includes)?;
        if call.has("P") {
            let path = call.path("Fi").or(old_output.cloned()).unwrap_or_else(|| job.input.with_extension("i"));
            job.made.files.push((path, preprocessed.object));
        }
        job.warn(preprocessed.warnings, false)?;
    } else if call.has("dumpbin") || !call.has("T") {
        let outputs = invocation.edit(&source, &mut job.includes)?;
        deliver(job, outputs)?;
    } else {
        let outputs = invocation.compile(&source, &mut job.includes)?;
        deliver(job, outputs)?;
    }
    make_rule(job)
}

fn link(job: &mut Job, invocation: &Invocation) -> Result<(), Stop> {
    let open = |path: &str| {
        // Opened as an include is, a library cannot be replaced by an output.
        let library = job.includes.open(IncludeRequest::new(path, false, &["-"]));
        library.map_err(|error| Stop::CannotRun(format!("cannot read {path}: {error}")))
    };
    let files =
        invocation.input().split(';').filter(|path| !path.is_empty()).map(open).collect::<Result<Vec<_>, _>>()?;
    let libraries: Vec<(&str, &[u8])> = files.iter().map(|file| (&*file.name, &*file.bytes)).collect();
    let outputs = invocation.link(&libraries, &mut job.includes)?;
    deliver(job, outputs)
}

fn listing(code: &[u8]) -> Result<String, Stop> {
    if Format::of(code) != Format::Spirv {
        return Ok(dxc::listing(code)?);
    }
    hilsa::internal::list_spirv(code).map_err(|it| Stop::CannotRun(format!("cannot list the module: {it}")))
}

/// Gives each output to the file that is named for it. The listing is printed if nothing else is asked for.
fn deliver(job: &mut Job, outputs: Outputs) -> Result<(), Stop> {
    let (call, code) = (job.call, outputs.object);
    let missing = |what| Stop::Refused(Diagnostic::error(Code::BAD_OPTION, format!("there is no {what}")).into());
    job.warn(outputs.warnings, false)?;
    if let Some(mut path) = call.path("Fd").filter(|_| !call.has("spirv")) {
        let (name, database) = outputs.database.ok_or_else(|| missing("debug information for -Fd; -Zi makes it"))?;
        if call.value("Fd").is_some_and(|it| it.ends_with(['/', '\\'])) {
            // A compiled input has a name of its own, which must not lead out of the folder.
            let name = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
            path = job.made.named_database.insert(path.join(name)).clone();
        }
        job.made.files.push((path, database));
    }
    job.made.files.extend(call.path("Frs").zip(outputs.root_signature));
    let parts = [
        ("Fre", outputs.reflection, "reflection data"),
        ("Fsh", outputs.hash, "shader hash"),
        ("getprivate", outputs.private, "private data"),
    ];
    for (option, contents, what) in parts {
        if let Some(path) = call.path(option) {
            job.made.files.push((path, contents.ok_or_else(|| missing(what))?));
        }
    }
    if let Some(path) = call.path("Fc") {
        job.made.files.push((path, listing(&code)?.into_bytes()));
    }
    if let Some(path) = call.path("Fh") {
        let name = call.value("Vn").map_or_else(|| format!("g_{}", call.value("E").unwrap_or("main")), str::to_owned);
        job.made.files.push((path, texts::header(&name, &listing(&code)?, &code).into_bytes()));
    }
    match call.path("Fo") {
        Some(path) => job.made.files.push((path, code)),
        None if job.made.files.is_empty() && !call.has("verifyrootsignature") => job.printed = listing(&code)?,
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
