//! Compiling one input, and making the contents of each output that was asked for.

use crate::texts;
use hilsa::container::{self, Container, PRIVATE, ROOT_SIGNATURE};
use hilsa::debug::{self, Identity};
use hilsa::root_signature::{self, Version};
use hilsa::{Code, CompileFlags, Diagnostic, Format, Include, ListingOptions, Options, Origin, Target};
use hilsa_cli::stand_in::{Call, Job, Report, Stop, read};
use std::path::Path;

const FLAGS: [(&str, CompileFlags); 21] = [
    ("Zi", CompileFlags::DEBUG),
    ("Zs", CompileFlags::DEBUG),
    ("Vd", CompileFlags::SKIP_VALIDATION),
    ("Od", CompileFlags::SKIP_OPTIMIZATION),
    ("Zpr", CompileFlags::PACK_MATRIX_ROW_MAJOR),
    ("Zpc", CompileFlags::PACK_MATRIX_COLUMN_MAJOR),
    ("Gpp", CompileFlags::PARTIAL_PRECISION),
    ("Op", CompileFlags::NO_PRESHADER),
    ("Gfa", CompileFlags::AVOID_FLOW_CONTROL),
    ("Gfp", CompileFlags::PREFER_FLOW_CONTROL),
    ("Ges", CompileFlags::ENABLE_STRICTNESS),
    ("Gec", CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY),
    ("Gis", CompileFlags::IEEE_STRICTNESS),
    ("O0", CompileFlags::OPTIMIZATION_LEVEL0),
    ("O2", CompileFlags::OPTIMIZATION_LEVEL2),
    ("O3", CompileFlags::OPTIMIZATION_LEVEL3),
    ("WX", CompileFlags::WARNINGS_ARE_ERRORS),
    ("enable_unbounded_descriptor_tables", CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES),
    ("all_resources_bound", CompileFlags::ALL_RESOURCES_BOUND),
    ("Zss", CompileFlags::DEBUG_NAME_FOR_SOURCE),
    ("Zsb", CompileFlags::DEBUG_NAME_FOR_BINARY),
];

const STRIPS: [(&str, &[[u8; 4]]); 4] = [
    ("Qstrip_reflect", container::REFLECTION),
    ("Qstrip_debug", container::DEBUG_DATA),
    ("Qstrip_priv", &[PRIVATE]),
    ("Qstrip_rootsignature", &[ROOT_SIGNATURE]),
];

/// The options that name a file to read.
const READ_OPTIONS: [&str; 3] = ["setprivate", "setrootsignature", "verifyrootsignature"];

pub fn run<'a>(call: &'a Call, input: &'a Path) -> Report<'a> {
    let mut job = Job::new(call, input);
    let outcome = make(&mut job).and_then(|()| make_rule(&mut job));
    let mut report = job.report(outcome, call.has("Vi"), |diagnostic, input| match diagnostic.origin {
        Origin::Source(_) => format!("{diagnostic}\n"),
        _ => format!("{}: {diagnostic}\n", input.display()),
    });
    report.read.extend(READ_OPTIONS.iter().filter_map(|name| call.path(name)));
    report
}

fn options(job: &Job) -> Result<Options, Stop> {
    let call = job.call;
    let define = |text: &str| {
        text.split_once('=')
            .map_or((text.to_owned(), "1".to_owned()), |(name, value)| (name.to_owned(), value.to_owned()))
    };
    let mut options = Options::default();
    options.name = job.input.display().to_string();
    options.target = Target::of_fxc_profile(call.value("T").unwrap_or_default())?;
    options.hlsl.profile = call.value("T").map(str::to_owned);
    options.hlsl.entry = call.value("E").map(str::to_owned);
    options.hlsl.defines = call.values("D").map(define).collect();
    options.hlsl.child_effect = call.has("Gch");
    options.set_flags(FLAGS.iter().filter(|flag| call.has(flag.0)).map(|flag| flag.1).collect());
    options.dxbc.lists_lines = call.has("Fd");
    if let Some(name) = call.value("force_rootsig_ver") {
        let version = Version::of_profile(name)
            .ok_or_else(|| Stop::CannotRun(format!("'{name}' is not a root signature version")))?;
        options.dxbc.root_signature_1_0 = version == Version::V1_0;
    }
    Ok(options)
}

fn make(job: &mut Job) -> Result<(), Stop> {
    let (call, source, options) = (job.call, read(job.input)?, options(job)?);
    if let Some(path) = call.path("P") {
        let preprocessed = hilsa::preprocess(&source, &options, &mut job.includes)?;
        job.made.files.push((path, preprocessed.text.into_bytes()));
        return job.warn(preprocessed.warnings, call.has("WX"));
    }
    job.includes.sources.push(Include::new(&options.name, &*source));
    let mut lines = Vec::new();
    let code = match call.value("T").and_then(Version::of_profile) {
        _ if call.has("dumpbin") => source,
        Some(version) => root_signature::compile_macro(&source, &options, &mut job.includes, version)?,
        None => {
            let output = hilsa::compile(&source, &options, &mut job.includes)?;
            lines = output.lines;
            job.warn(output.warnings, call.has("WX")).map(|()| output.code)?
        }
    };
    if let Some(path) = call.path("verifyrootsignature") {
        root_signature::verify(&code, &read(&path)?)?;
    }
    let code = with_database(job, code, &options, &lines)?;
    let code = edited(job, code)?;
    describe(job, &code)?;
    job.made.files.extend(call.path("Fo").map(|path| (path, code)));
    Ok(())
}

/// Makes the program database, and gives the shader its name.
fn with_database(job: &mut Job, code: Vec<u8>, options: &Options, lines: &[debug::Line]) -> Result<Vec<u8>, Stop> {
    let (call, sources) = (job.call, &job.includes.sources);
    let is_named = (call.has("Zi") || call.has("Zs")) && (call.has("Zsb") || call.has("Zss"));
    if call.has("dumpbin") && call.has("Fd") {
        return Err(Stop::CannotRun("/Fd needs the shader's source".to_owned()));
    } else if !call.has("Fd") && (!is_named || call.has("dumpbin")) {
        return Ok(code);
    }
    let identity = if call.has("Zsb") { Identity::of_code(&code) } else { Identity::of_sources(&code, sources) };
    let mut name = identity.file_name();
    if let Some(mut path) = call.path("Fd") {
        match path.file_name().filter(|_| !path.is_dir() && !path.to_string_lossy().ends_with('/')) {
            Some(given) => name = given.to_string_lossy().into_owned(),
            None => path = job.made.named_database.insert(path.join(&name)).clone(),
        }
        job.made.files.push((path, debug::database(identity, options, sources, &code, lines)));
    }
    let is_shader_container = Format::of(&code) == Format::Container && options.target != Target::Effect;
    Ok(if is_shader_container { debug::with_name(&code, &name)? } else { code })
}

/// Obeys the options that add, extract and remove chunks. Only a container has any to strip.
fn edited(job: &mut Job, code: Vec<u8>) -> Result<Vec<u8>, Stop> {
    let call = job.call;
    // With `/Zs`, the debug information is only in the file that `/Fd` names.
    let has = |option| call.has(option) || option == "Qstrip_debug" && call.has("Zs") && !call.has("Zi");
    let strips = STRIPS.iter().filter(|strip| has(strip.0) && code.starts_with(b"DXBC"));
    if strips.clone().count() == 0
        && !["setprivate", "getprivate", "setrootsignature", "extractrootsignature"].iter().any(|name| call.has(name))
    {
        return Ok(code);
    }
    let [private, signature] =
        ["setprivate", "setrootsignature"].map(|name| call.path(name).map(|path| read(&path)).transpose());
    let (private, signature) = (private?, signature?);
    let missing = |what: &str| Stop::Refused(Diagnostic::error(Code::BAD_BINARY, format!("there is no {what}")).into());
    let mut container = Container::parse(&code)?;
    if let Some(signature) = &signature {
        container.set(
            ROOT_SIGNATURE,
            Container::parse(signature)?.get(ROOT_SIGNATURE).ok_or_else(|| missing("root signature to add"))?,
        );
    }
    private.iter().for_each(|private| container.set(PRIVATE, private));
    if let Some(path) = call.path("getprivate") {
        job.made.files.push((path, container.get(PRIVATE).ok_or_else(|| missing("private data"))?.to_vec()));
    }
    if let Some(path) = call.path("extractrootsignature") {
        let mut alone = Container::parse(&code)?;
        alone.remove(&alone.chunks().map(|chunk| chunk.0).collect::<Vec<_>>());
        alone.set(ROOT_SIGNATURE, container.get(ROOT_SIGNATURE).ok_or_else(|| missing("root signature"))?);
        job.made.files.push((path, alone.to_bytes()));
    }
    strips.for_each(|strip| container.remove(strip.1));
    Ok(container.to_bytes())
}

/// The listing and the header. The listing is printed if nothing else is asked for.
fn describe(job: &mut Job, code: &[u8]) -> Result<(), Stop> {
    let call = job.call;
    let mut options = ListingOptions::default();
    options.exact = call.has("Lx");
    let listing = || hilsa::disassemble(code, &options);
    if let Some(path) = call.path("Fc") {
        job.made.files.push((path, listing()?.into_bytes()));
    }
    if let Some(path) = call.path("Fx") {
        job.made.files.push((path, format!("{}\n{}", listing()?, texts::dump(code)).into_bytes()));
    }
    if let Some(path) = call.path("Fh") {
        let (profile, entry) = (call.value("T").unwrap_or_default(), call.value("E").unwrap_or("main"));
        let name = call.value("Vn").map_or_else(|| texts::default_name(profile, entry), str::to_owned);
        // An effect has no listing.
        let listing = if Target::of_profile(profile) == Target::Effect { String::new() } else { listing()? };
        job.made.files.push((path, texts::header(&name, &listing, code).into_bytes()));
    }
    if job.made.files.is_empty() && !call.has("verifyrootsignature") && !call.has("Fo") {
        job.printed = listing()?;
    }
    Ok(())
}

fn make_rule(job: &mut Job) -> Result<(), Stop> {
    if !job.call.has("depfile") {
        return Ok(());
    }
    let Some((target, _)) = job.made.files.last() else {
        return Err(Stop::CannotRun("/depfile needs an output file".to_owned()));
    };
    job.made.rule = job.rule(target)?;
    Ok(())
}
