//! Compiling one input, and making the contents of each output that was asked for.

use crate::arguments::Call;
use crate::texts;
use hilsa::container::{self, Container, PRIVATE, ROOT_SIGNATURE};
use hilsa::debug::{self, Identity};
use hilsa::root_signature::{self, Version};
use hilsa::{
    Code, CompileFlags, Diagnostic, FileIncludes, Format, Include, IncludeRequest, Includes, ListingOptions, Options,
    Origin, Severity, Target,
};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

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

/// What one job has done.
pub struct Report<'a> {
    pub call: &'a Call,
    /// For standard output.
    pub printed: String,
    pub messages: String,
    /// Every file that it has read.
    pub read: Vec<PathBuf>,
    /// `None` if the shader is wrong, and an error if the job could not run.
    pub made: Result<Option<Made>, String>,
}

#[derive(Default)]
pub struct Made {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Which of those is a database whose name was not given, but made from its identity.
    pub named_database: Option<PathBuf>,
    /// The Make rule, if one is asked for.
    pub rule: String,
}

enum Stop {
    Refused(hilsa::Error),
    CannotRun(String),
}

impl From<hilsa::Error> for Stop {
    fn from(error: hilsa::Error) -> Self {
        Stop::Refused(error)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Stop> {
    std::fs::read(path).map_err(|error| Stop::CannotRun(format!("cannot read {}: {error}", path.display())))
}

/// Includes from disk, with the lines that `/Vi` prints.
struct TracedIncludes {
    files: FileIncludes,
    trace: String,
    /// The input, and then each include.
    sources: Vec<Include>,
}

impl Includes for TracedIncludes {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        self.trace +=
            &format!("Opening file [{}], stack top [{}]\n", request.name, request.includers.first().unwrap_or(&""));
        let include = self.files.open(request)?;
        self.trace += &format!("Resolved to [{}]\n", include.name);
        self.sources.push(include.clone());
        Ok(include)
    }
}

impl TracedIncludes {
    /// An error hides the includes after it, which must not be overwritten either. This opens each file that a line of
    /// the sources seems to include.
    fn open_unreached(&mut self, input: &Path) {
        let (mut seen, name) = (HashSet::new(), input.display().to_string());
        let mut waiting = Vec::from_iter(std::fs::read(input).map(|bytes| Include::new(&name, bytes)));
        while let Some(source) = waiting.pop() {
            for line in String::from_utf8_lossy(&source.bytes).lines().filter(|line| line.contains("include")) {
                let Some(wanted) = line.split(['"', '<', '>']).nth(1) else { continue };
                let opened = self.files.open(IncludeRequest::new(wanted, false, &[&source.name, &name]));
                waiting.extend(opened.ok().filter(|it| seen.insert(Path::new(&it.name).canonicalize().ok())));
            }
        }
    }
}

struct Job<'a> {
    call: &'a Call,
    input: &'a Path,
    includes: TracedIncludes,
    diagnostics: Vec<Diagnostic>,
    listing: String,
    made: Made,
}

pub fn run<'a>(call: &'a Call, input: &'a Path) -> Report<'a> {
    let files = FileIncludes::new(call.values("I").map(|path| path.replace('\\', "/")));
    let includes = TracedIncludes { files, trace: String::new(), sources: Vec::new() };
    let mut job = Job { call, input, includes, diagnostics: Vec::new(), listing: String::new(), made: Made::default() };
    let made = match job.make().and_then(|()| job.make_rule()) {
        Ok(()) => Ok(Some(job.made)),
        Err(Stop::CannotRun(message)) => Err(message),
        Err(Stop::Refused(error)) => {
            job.diagnostics.extend(error.diagnostics);
            job.includes.open_unreached(input);
            Ok(None)
        }
    };
    let line = |diagnostic: &Diagnostic| match diagnostic.origin {
        Origin::Source(_) => format!("{diagnostic}\n"),
        _ => format!("{}: {diagnostic}\n", input.display()),
    };
    let messages = job.diagnostics.iter().filter(|it| it.is_error() || !call.has("no-warnings")).map(line).collect();
    let printed = if call.has("Vi") { job.includes.trace + &job.listing } else { job.listing };
    let mut read = [&call.lists, job.includes.files.opened(), &[input.into()]].concat();
    read.extend(READ_OPTIONS.iter().filter_map(|name| call.path(name)));
    Report { call, printed, messages, read, made }
}

impl Job<'_> {
    fn options(&self) -> Result<Options, Stop> {
        let call = self.call;
        let define = |text: &str| {
            text.split_once('=')
                .map_or((text.to_owned(), "1".to_owned()), |(name, value)| (name.to_owned(), value.to_owned()))
        };
        let mut options = Options::default();
        options.name = self.input.display().to_string();
        options.target = Target::of_profile(call.value("T").unwrap_or_default());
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

    fn warn(&mut self, mut warnings: Vec<Diagnostic>) -> Result<(), Stop> {
        if self.call.has("WX") && !warnings.is_empty() {
            warnings.iter_mut().for_each(|warning| warning.severity = Severity::Error);
            return Err(Stop::Refused(warnings.into()));
        }
        self.diagnostics = warnings;
        Ok(())
    }

    fn make(&mut self) -> Result<(), Stop> {
        let (call, source, options) = (self.call, read(self.input)?, self.options()?);
        if let Some(path) = call.path("P") {
            let preprocessed = hilsa::preprocess(&source, &options, &mut self.includes)?;
            self.made.files.push((path, preprocessed.text.into_bytes()));
            return self.warn(preprocessed.warnings);
        }
        self.includes.sources.push(Include::new(&options.name, &*source));
        let mut lines = Vec::new();
        let code = match call.value("T").and_then(Version::of_profile) {
            _ if call.has("dumpbin") => source,
            Some(version) => root_signature::compile_macro(&source, &options, &mut self.includes, version)?,
            None => {
                let output = hilsa::compile(&source, &options, &mut self.includes)?;
                lines = output.lines;
                self.warn(output.warnings).map(|()| output.code)?
            }
        };
        if let Some(path) = call.path("verifyrootsignature") {
            root_signature::verify(&code, &read(&path)?)?;
        }
        let code = self.with_database(code, &options, &lines)?;
        let code = self.edited(code)?;
        self.describe(&code)?;
        self.made.files.extend(call.path("Fo").map(|path| (path, code)));
        Ok(())
    }

    /// Makes the program database, and gives the shader its name.
    fn with_database(&mut self, code: Vec<u8>, options: &Options, lines: &[debug::Line]) -> Result<Vec<u8>, Stop> {
        let (call, sources) = (self.call, &self.includes.sources);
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
                None => path = self.made.named_database.insert(path.join(&name)).clone(),
            }
            self.made.files.push((path, debug::database(identity, options, sources, &code, lines)));
        }
        let is_shader_container = Format::of(&code) == Format::Container && options.target != Target::Effect;
        Ok(if is_shader_container { debug::with_name(&code, &name)? } else { code })
    }

    /// Obeys the options that add, extract and remove chunks. Only a container has any to strip.
    fn edited(&mut self, code: Vec<u8>) -> Result<Vec<u8>, Stop> {
        let call = self.call;
        // With `/Zs`, the debug information is only in the file that `/Fd` names.
        let has = |option| call.has(option) || option == "Qstrip_debug" && call.has("Zs") && !call.has("Zi");
        let strips = STRIPS.iter().filter(|strip| has(strip.0) && code.starts_with(b"DXBC"));
        if strips.clone().count() == 0
            && !["setprivate", "getprivate", "setrootsignature", "extractrootsignature"]
                .iter()
                .any(|name| call.has(name))
        {
            return Ok(code);
        }
        let [private, signature] =
            ["setprivate", "setrootsignature"].map(|name| call.path(name).map(|path| read(&path)).transpose());
        let (private, signature) = (private?, signature?);
        let missing =
            |what: &str| Stop::Refused(Diagnostic::error(Code::BAD_BINARY, format!("there is no {what}")).into());
        let mut container = Container::parse(&code)?;
        if let Some(signature) = &signature {
            container.set(
                ROOT_SIGNATURE,
                Container::parse(signature)?.get(ROOT_SIGNATURE).ok_or_else(|| missing("root signature to add"))?,
            );
        }
        private.iter().for_each(|private| container.set(PRIVATE, private));
        if let Some(path) = call.path("getprivate") {
            self.made.files.push((path, container.get(PRIVATE).ok_or_else(|| missing("private data"))?.to_vec()));
        }
        if let Some(path) = call.path("extractrootsignature") {
            let mut alone = Container::parse(&code)?;
            alone.remove(&alone.chunks().map(|chunk| chunk.0).collect::<Vec<_>>());
            alone.set(ROOT_SIGNATURE, container.get(ROOT_SIGNATURE).ok_or_else(|| missing("root signature"))?);
            self.made.files.push((path, alone.to_bytes()));
        }
        strips.for_each(|strip| container.remove(strip.1));
        Ok(container.to_bytes())
    }

    /// The listing and the header. The listing is printed if nothing else is asked for.
    fn describe(&mut self, code: &[u8]) -> Result<(), Stop> {
        let call = self.call;
        let mut options = ListingOptions::default();
        options.exact = call.has("Lx");
        let listing = || hilsa::disassemble(code, &options);
        if let Some(path) = call.path("Fc") {
            self.made.files.push((path, listing()?.into_bytes()));
        }
        if let Some(path) = call.path("Fx") {
            self.made.files.push((path, format!("{}\n{}", listing()?, texts::dump(code)).into_bytes()));
        }
        if let Some(path) = call.path("Fh") {
            let (profile, entry) = (call.value("T").unwrap_or_default(), call.value("E").unwrap_or("main"));
            let name = call.value("Vn").map_or_else(|| texts::default_name(profile, entry), str::to_owned);
            // An effect has no listing.
            let listing = if Target::of_profile(profile) == Target::Effect { String::new() } else { listing()? };
            self.made.files.push((path, texts::header(&name, &listing, code).into_bytes()));
        }
        if self.made.files.is_empty() && !call.has("verifyrootsignature") && !call.has("Fo") {
            self.listing = listing()?;
        }
        Ok(())
    }

    fn make_rule(&mut self) -> Result<(), Stop> {
        let Some(path) = self.call.path("depfile") else { return Ok(()) };
        let Some((target, _)) = self.made.files.last() else {
            return Err(Stop::CannotRun("/depfile needs an output file".to_owned()));
        };
        let sources = std::iter::once(self.input).chain(self.includes.files.opened().iter().map(PathBuf::as_path));
        self.made.rule = hilsa_cli::dependency_rule(target, sources)
            .map_err(|error| Stop::CannotRun(format!("cannot write {}: {error}", path.display())))?;
        Ok(())
    }
}
