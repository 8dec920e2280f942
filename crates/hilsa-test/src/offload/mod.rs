//! The `.test` files of LLVM's offload test suite. Each holds a compute shader, the pipeline that runs it, and the
//! commands that tie the two together.

mod conditions;
mod file;
mod numbers;
mod pipeline;
mod results;
mod scenes;
mod yaml;

pub(crate) use pipeline::{Content, Descriptor};

use crate::backend::Engine;
use crate::outside::{Answer, OutsideCompiler};
use crate::{Check, Error, Outcome, Route, Settings, SyntaxError};
use file::TestFile;
use hilsa::Options;
use pipeline::Pipeline;

/// A test in the format of LLVM's offload test suite. It is one check.
pub struct OffloadTest {
    file: TestFile,
    pipeline: Pipeline,
}

/// A compute shader and all that it runs on.
pub(crate) struct Dispatch {
    /// HLSL or DXIL.
    pub input: Vec<u8>,
    pub options: Options,
    pub groups: [u32; 3],
    /// An engine leaves in them what the shader has written.
    pub descriptors: Vec<Descriptor>,
}

impl OffloadTest {
    /// Reads the text of a `.test` file.
    pub fn parse(text: &str) -> Result<OffloadTest, SyntaxError> {
        let file = TestFile::parse(&text.replace("\r\n", "\n").replace('\r', "\n"))?;
        let pipeline = yaml::parse(&file.pipeline.text).and_then(|root| Pipeline::read(&root));
        let pipeline = pipeline.map_err(|message| SyntaxError { line: file.pipeline.line, message })?;
        Ok(OffloadTest { file, pipeline })
    }

    pub(crate) fn run(&self, path: &str, settings: &Settings, engine: &mut dyn Engine) -> Result<Check, Error> {
        if !matches!(settings.route, Route::Direct | Route::Dxil) {
            return Err(Error("a .test file takes the `direct` or the `dxil` route".into()));
        }
        let mut features = engine.offload_features();
        let is_spirv = settings.route == Route::Direct && engine.takes_spirv();
        features.extend(["DXC", if is_spirv { "Vulkan" } else { "DirectX" }].map(String::from));
        let outcome = match self.file.conditions.reason_to_skip(&features) {
            Some(reason) => Outcome::Skipped(reason),
            None => match (
                self.attempt(path, settings, engine, is_spirv)?,
                self.file.conditions.expected_failure(&features),
            ) {
                (Ok(()), _) => Outcome::Passed,
                (Err(message), Some(line)) if !settings.strict => {
                    Outcome::Skipped(format!("it fails, as `XFAIL: {line}` expects: {message}"))
                }
                (Err(message), _) => Outcome::Failed(message),
            },
        };
        Ok(Check { line: self.file.run_line, model: None, outcome, picture: None })
    }

    /// The inner error is the test's failure.
    fn attempt(
        &self,
        path: &str,
        settings: &Settings,
        engine: &mut dyn Engine,
        is_spirv: bool,
    ) -> Result<Result<(), String>, Error> {
        let mut words = self.file.options.clone();
        words.extend(["-E".into(), self.pipeline.entry.clone(), "-fspv-entrypoint-name=main".into()]);
        words.extend(["-spirv", "-fspv-target-env=vulkan1.3"].map(String::from).into_iter().filter(|_| is_spirv));
        let mut options = match hilsa::dxc::options(words) {
            Ok(options) => options,
            Err(error) => return Ok(Err(error.to_string())),
        };
        // Whatever the route, this is what an engine asks for next.
        (options.name, options.target) = (path.into(), hilsa::Target::Spirv);
        if !is_spirv {
            options.spirv = Default::default();
        }
        // Messages then count lines from the top of the test.
        let source = "\n".repeat(self.file.source.line as usize) + &self.file.source.text;
        let input = match &settings.compiler {
            Some(command) => match self.compile_outside(command, &source, &options)? {
                Answer::Bytecode(bytes) => bytes,
                Answer::Rejected(messages) => return Ok(Err(format!("the outside compiler says: {messages}"))),
            },
            None if settings.route == Route::Dxil => match compile_to_dxil(&source, &options) {
                Ok(bytes) => bytes,
                Err(error) => return Ok(Err(error.to_string())),
            },
            None => source.into_bytes(),
        };
        Ok(self.check(input, options, settings, engine))
    }

    fn compile_outside(&self, command: &str, source: &str, options: &Options) -> Result<Answer, Error> {
        let own = self
            .file
            .options
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with("-fvk") && !word.starts_with("-fspv"));
        let profile = options.hlsl.profile.as_deref().unwrap_or_default();
        let mut words: Vec<&str> = own.filter(|&word| word != "-T" && word != profile).collect();
        // These become part of a shell's command.
        if let Some(word) = words
            .iter()
            .chain([&profile])
            .find(|word| !word.chars().all(|it| it.is_ascii_alphanumeric() || "-_=.".contains(it)))
        {
            return Ok(Answer::Rejected(format!("nothing, since `{word}` is not safe to pass to it")));
        }
        if self.pipeline.entry != "main"
            && self.pipeline.entry.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        {
            words.extend(["-E", &self.pipeline.entry]);
        }
        OutsideCompiler::new(command).and_then(|compiler| compiler.compile(source, profile, &words)).map_err(Error)
    }

    fn check(
        &self,
        input: Vec<u8>,
        options: Options,
        settings: &Settings,
        engine: &mut dyn Engine,
    ) -> Result<(), String> {
        let includes = &mut hilsa::FileIncludes::default();
        if settings.compile_only {
            return hilsa::compile(&input, &options, includes).map(drop).map_err(|error| error.to_string());
        }
        let mut descriptors = self.pipeline.descriptors.clone();
        if options.hlsl.direct3d_interface {
            let (module, _) = hilsa::internal::load(&input, &options, includes).map_err(|error| error.to_string())?;
            // A container has it beside the code.
            let in_container = || hilsa::root_signature::to_text(&input).ok().filter(|_| settings.route == Route::Dxil);
            let root_signature = module.interface.root_signature.or_else(in_container);
            descriptors.extend(pipeline::static_samplers(root_signature.as_deref())?);
        }
        let mut dispatch = Dispatch { input, options, groups: self.pipeline.groups, descriptors };
        engine.dispatch_offload(&mut dispatch)?;
        let buffers = self.pipeline.buffers_after(&dispatch.descriptors);
        self.pipeline.results.iter().try_for_each(|expectation| expectation.check(&buffers))?;
        results::check_lines(&self.file.checks, &buffers)
    }
}

fn compile_to_dxil(source: &str, options: &Options) -> Result<Vec<u8>, hilsa::Error> {
    let mut options = options.clone();
    options.target = hilsa::Target::Dxil;
    hilsa::compile(source.as_bytes(), &options, &mut hilsa::FileIncludes::default()).map(|output| output.code)
}
