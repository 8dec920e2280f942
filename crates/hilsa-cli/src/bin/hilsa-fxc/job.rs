//! Compiling one input and writing what was asked for.

use crate::arguments::Call;
use crate::header;
use hilsa::container::Container;
use hilsa::root_signature::{self, Version};
use hilsa::{
    Code, Diagnostic, FileIncludes, Include, IncludeRequest, Includes, ListingOptions, Options, Origin, Severity,
    Target,
};
use std::io;
use std::path::{Path, PathBuf};

/// The `D3DCOMPILE_*` bit of each option, which reflection reports.
#[rustfmt::skip]
const FLAGS: [(&str, u32); 18] = [
    ("Zi", 1), ("Vd", 1 << 1), ("Od", 1 << 2), ("Zpr", 1 << 3), ("Zpc", 1 << 4), ("Gpp", 1 << 5), ("Op", 1 << 8),
    ("Gfa", 1 << 9), ("Gfp", 1 << 10), ("Ges", 1 << 11), ("Gec", 1 << 12), ("Gis", 1 << 13), ("O0", 1 << 14),
    ("O2", 3 << 14), ("O3", 1 << 15), ("WX", 1 << 18), ("enable_unbounded_descriptor_tables", 1 << 20),
    ("all_resources_bound", 1 << 21),
];

const PRIVATE: [u8; 4] = *b"PRIV";
const ROOT_SIGNATURE: [u8; 4] = *b"RTS0";

const STRIPS: [(&str, &[[u8; 4]]); 4] = [
    ("Qstrip_reflect", &[*b"RDEF", *b"STAT"]),
    ("Qstrip_debug", &[*b"SDBG", *b"SPDB"]),
    ("Qstrip_priv", &[PRIVATE]),
    ("Qstrip_rootsignature", &[ROOT_SIGNATURE]),
];

/// What one job has to say.
#[derive(Default)]
pub struct Report {
    pub output: String,
    pub errors: String,
    pub status: u8,
}

impl Report {
    pub fn wrong_call(message: &str) -> Report {
        Report { output: String::new(), errors: format!("error: {message}\n"), status: 2 }
    }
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

fn cannot(verb: &str, path: &Path, error: io::Error) -> Stop {
    Stop::CannotRun(format!("cannot {verb} {}: {error}", path.display()))
}

fn read(path: &Path) -> Result<Vec<u8>, Stop> {
    std::fs::read(path).map_err(|error| cannot("read", path, error))
}

/// Includes from disk, with the lines that `/Vi` prints.
struct TracedIncludes {
    files: FileIncludes,
    trace: String,
}

impl Includes for TracedIncludes {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        self.trace +=
            &format!("Opening file [{}], stack top [{}]\n", request.name, request.includers.first().unwrap_or(&""));
        let include = self.files.open(request)?;
        self.trace += &format!("Resolved to [{}]\n", include.name);
        Ok(include)
    }
}

struct Job<'a> {
    call: &'a Call,
    input: &'a Path,
    includes: TracedIncludes,
    diagnostics: Vec<Diagnostic>,
    listing: String,
    /// Nothing is written until all of it is made.
    files: Vec<(&'a str, Vec<u8>)>,
}

pub fn run(call: &Call, input: &Path) -> Report {
    let includes = TracedIncludes {
        files: FileIncludes::new(call.values("I").map(|path| path.replace('\\', "/"))),
        trace: String::new(),
    };
    let mut job = Job { call, input, includes, diagnostics: Vec::new(), listing: String::new(), files: Vec::new() };
    let mut report = match job.make().and_then(|()| job.write()) {
        Ok(()) => Report { output: std::mem::take(&mut job.listing), ..Report::default() },
        Err(Stop::CannotRun(message)) => Report::wrong_call(&message),
        Err(Stop::Refused(error)) => {
            job.diagnostics.extend(error.diagnostics);
            Report { errors: "\ncompilation failed; no code produced\n".to_owned(), status: 1, ..Report::default() }
        }
    };
    if call.has("Vi") {
        report.output.insert_str(0, &job.includes.trace);
    }
    let line = |diagnostic: &Diagnostic| match diagnostic.origin {
        Origin::Source(_) => format!("{diagnostic}\n"),
        _ => format!("{}: {diagnostic}\n", input.display()),
    };
    let messages: String =
        job.diagnostics.iter().filter(|it| it.is_error() || !call.has("no-warnings")).map(line).collect();
    match call.value("Fe").map(|path| (path, hilsa_cli::replace(Path::new(path), messages.as_bytes()))) {
        Some((path, Err(error))) => return Report::wrong_call(&format!("cannot write {path}: {error}")),
        Some(_) => {}
        None => report.errors.insert_str(0, &messages),
    }
    report
}

fn root_signature_version(profile: &str) -> Option<Version> {
    [("rootsig_1_0", Version::V1_0), ("rootsig_1_1", Version::V1_1)]
        .into_iter()
        .find(|entry| entry.0 == profile)
        .map(|entry| entry.1)
}

impl<'a> Job<'a> {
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
        options.hlsl.row_major = call.has("Zpr");
        options.hlsl.backwards_compatible = call.has("Gec");
        options.hlsl.strict = call.has("Ges");
        options.hlsl.ieee_strict = call.has("Gis");
        options.hlsl.flow = hilsa::FlowPreference::of_flags(call.has("Gfa"), call.has("Gfp"));
        options.hlsl.unbounded_tables = call.has("enable_unbounded_descriptor_tables");
        options.hlsl.skip_optimization = call.has("Od");
        options.hlsl.child_effect = call.has("Gch");
        options.dxbc.flags = FLAGS.iter().filter(|flag| call.has(flag.0)).fold(0, |flags, flag| flags | flag.1);
        if let Some(name) = call.value("force_rootsig_ver") {
            let version = root_signature_version(name)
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
        if let Some(path) = call.value("P") {
            let preprocessed = hilsa::preprocess(&source, &options, &mut self.includes)?;
            self.files.push((path, preprocessed.text.into_bytes()));
            return self.warn(preprocessed.warnings);
        }
        let code = match call.value("T").and_then(root_signature_version) {
            _ if call.has("dumpbin") => source,
            Some(version) => root_signature::compile_macro(&source, &options, &mut self.includes, version)?,
            None => {
                let output = hilsa::compile(&source, &options, &mut self.includes)?;
                self.warn(output.warnings).map(|()| output.code)?
            }
        };
        let code = self.edited(code)?;
        self.describe(&code)?;
        self.files.extend(call.value("Fo").map(|path| (path, code)));
        Ok(())
    }

    /// Obeys the options that add, extract and remove chunks. Only a container has any to strip.
    fn edited(&mut self, code: Vec<u8>) -> Result<Vec<u8>, Stop> {
        let call = self.call;
        let strips = STRIPS.iter().filter(|strip| call.has(strip.0) && code.starts_with(b"DXBC"));
        if strips.clone().count() == 0
            && !["setprivate", "getprivate", "setrootsignature", "extractrootsignature"]
                .iter()
                .any(|name| call.has(name))
        {
            return Ok(code);
        }
        let [private, signature] = ["setprivate", "setrootsignature"]
            .map(|name| call.value(name).map(|path| read(Path::new(path))).transpose());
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
        if let Some(path) = call.value("getprivate") {
            self.files.push((path, container.get(PRIVATE).ok_or_else(|| missing("private data"))?.to_vec()));
        }
        if let Some(path) = call.value("extractrootsignature") {
            let mut alone = Container::parse(&code)?;
            alone.remove(&alone.chunks().map(|chunk| chunk.0).collect::<Vec<_>>());
            alone.set(ROOT_SIGNATURE, container.get(ROOT_SIGNATURE).ok_or_else(|| missing("root signature"))?);
            self.files.push((path, alone.to_bytes()));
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
        if let Some(path) = call.value("Fc") {
            self.files.push((path, listing()?.into_bytes()));
        }
        if let Some(path) = call.value("Fh") {
            let (profile, entry) = (call.value("T").unwrap_or_default(), call.value("E").unwrap_or("main"));
            let name = call.value("Vn").map_or_else(|| header::default_name(profile, entry), str::to_owned);
            // An effect has no listing.
            let listing = if Target::of_profile(profile) == Target::Effect { String::new() } else { listing()? };
            self.files.push((path, header::write(&name, &listing, code).into_bytes()));
        }
        if self.files.is_empty() && !call.has("Fo") {
            self.listing = listing()?;
        }
        Ok(())
    }

    fn write(&mut self) -> Result<(), Stop> {
        if let Some(path) = self.call.value("depfile") {
            let Some(&(target, _)) = self.files.last() else {
                return Err(Stop::CannotRun("/depfile needs an output file".to_owned()));
            };
            let sources = std::iter::once(self.input).chain(self.includes.files.opened().iter().map(PathBuf::as_path));
            let rule = hilsa_cli::dependency_rule(Path::new(target), sources)
                .map_err(|error| cannot("write", Path::new(path), error))?;
            self.files.insert(0, (path, rule.into_bytes()));
        }
        self.files.iter().try_for_each(|(path, bytes)| {
            hilsa_cli::replace(Path::new(path), bytes).map_err(|error| cannot("write", Path::new(path), error))
        })
    }
}
