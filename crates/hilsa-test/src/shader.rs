//! A test's shader on its way along a route.

use crate::outside::{self, Answer, OutsideCompiler};
use crate::script::{CompileFlags, Model, Stage};
use crate::{Error, Route, Settings};
use hilsa::d3d9::{FixedFunction, TextureStage, Varying};
use hilsa::{Code, FileIncludes, Options, Origin, Target};

/// How a shader is compiled, and where it stands in its script.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub stage: Stage,
    pub route: Route,
    pub model: Model,
    pub flags: CompileFlags,
    pub file: String,
    pub header_line: u32,
}

/// HLSL or bytecode, ready for an engine.
#[derive(Clone)]
pub(crate) struct Shader {
    pub stage: Stage,
    recipe: Recipe,
    input: Vec<u8>,
    fixed_function: FixedFunction,
    texture_stages: Vec<TextureStage>,
    varyings: Option<Vec<Varying>>,
}

/// Why a compiler gave no result.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub message: String,
    /// False when the compiler admits that the fault is its own, which a `fail` header does not accept.
    pub blames_shader: bool,
}

impl Recipe {
    fn profile(&self) -> String {
        // A file need not say that tessellation takes shader model 5.
        let least = if matches!(self.stage, Stage::Hull | Stage::Domain) { Model(5, 0) } else { self.model };
        let Model(major, minor) = self.model.max(least);
        format!("{}_{major}_{minor}", self.stage.profile_prefix())
    }

    /// The stage plays no part in this.
    pub fn compile_effect(&self, source: &str, settings: &Settings) -> Result<Result<Vec<u8>, Refusal>, Error> {
        let profile = match self.model {
            Model(..4, _) => "fx_2_0",
            Model(4, 0) => "fx_4_0",
            Model(4, _) => "fx_4_1",
            _ => "fx_5_0",
        };
        self.bytecode(source, profile, settings)
    }

    /// From Hilsa, or from the outside compiler if there is one.
    fn bytecode(&self, source: &str, profile: &str, settings: &Settings) -> Result<Result<Vec<u8>, Refusal>, Error> {
        let Some(command) = &settings.compiler else {
            let output = Shader::new(self.clone(), source.into()).compile(|options| {
                (options.target, options.hlsl.profile) = (Target::of_profile(profile), Some(profile.into()));
            });
            return Ok(output.map(|output| output.code));
        };
        let (compiler, options) = (OutsideCompiler::new(command), outside::options(self.flags, self.model));
        Ok(match compiler.and_then(|compiler| compiler.compile(source, profile, &options)).map_err(Error)? {
            Answer::Bytecode(bytes) => Ok(bytes),
            Answer::Rejected(messages) => {
                Err(Refusal { message: format!("the outside compiler says: {messages}"), blames_shader: true })
            }
        })
    }
}

impl Shader {
    pub fn new(recipe: Recipe, input: Vec<u8>) -> Shader {
        Shader {
            stage: recipe.stage,
            recipe,
            input,
            fixed_function: FixedFunction::default(),
            texture_stages: Vec::new(),
            varyings: None,
        }
    }

    pub fn with_state(&self, fixed_function: &FixedFunction, texture_stages: &[TextureStage]) -> Shader {
        Shader { fixed_function: fixed_function.clone(), texture_stages: texture_stages.to_vec(), ..self.clone() }
    }

    /// Takes HLSL to the route's form.
    pub fn build(recipe: Recipe, source: &str, settings: &Settings) -> Result<Result<Shader, Refusal>, Error> {
        let shader = Shader::new(recipe, source.into());
        if settings.compiler.is_none() && matches!(settings.route, Route::Direct | Route::Glsl) {
            return Ok(shader.load().map(|_| shader));
        }
        let bytecode = shader.recipe.bytecode(source, &shader.recipe.profile(), settings)?;
        Ok(bytecode.map(|input| Shader { input, ..shader }))
    }

    /// Moves the outputs to where the next stage reads their semantics.
    pub fn link_by_semantic(&mut self, next: &Shader) -> Result<(), Refusal> {
        self.varyings = Some(Varying::by_semantic(&self.load()?.interface.outputs, &next.load()?.interface.inputs));
        Ok(())
    }

    pub fn route(&self) -> Route {
        self.recipe.route
    }

    fn options(&self) -> Options {
        let flags = self.recipe.flags;
        let mut options = Options::default();
        options.name.clone_from(&self.recipe.file);
        options.hlsl.profile = Some(self.recipe.profile());
        options.fixed_function.clone_from(&self.fixed_function);
        options.varyings.clone_from(&self.varyings);
        options.d3d9.stages.clone_from(&self.texture_stages);
        options.hlsl.direct3d_interface = true;
        options.hlsl.row_major = flags.row_major;
        options.hlsl.backwards_compatible = flags.backwards_compatible && self.recipe.model < Model(6, 0);
        // Tests count on an unused resource keeping its register, as it does in FXC.
        options.hlsl.reserves_unused_registers = true;
        options.hlsl.unbounded_tables = flags.unbounded_arrays;
        options.hlsl.enable_16bit_types = flags.native_16_bit && self.recipe.model >= Model(6, 2);
        options
    }

    pub fn compile(&self, adjust: impl FnOnce(&mut Options)) -> Result<hilsa::Output, Refusal> {
        let mut options = self.options();
        adjust(&mut options);
        let output = hilsa::compile(&self.input, &options, &mut FileIncludes::default());
        output.map_err(|error| Refusal::new(error, &self.recipe.file, self.recipe.header_line))
    }

    /// Whether Vulkan can run it only in one draw for each sample.
    pub fn needs_sample_passes(&self) -> bool {
        self.stage == Stage::Pixel && self.load().is_ok_and(|module| hilsa::internal::needs_sample_passes(&module))
    }

    pub fn load(&self) -> Result<hilsa_ir::Module, Refusal> {
        let loaded = hilsa::internal::load(&self.input, &self.options(), &mut FileIncludes::default());
        let (module, _) = loaded.map_err(|error| Refusal::new(error, &self.recipe.file, self.recipe.header_line))?;
        Ok(module)
    }
}

pub(crate) fn preprocess(source: &str, file: &str, header_line: u32) -> Result<String, Refusal> {
    let mut options = Options::default();
    options.name = file.to_owned();
    let preprocessed = hilsa::preprocess(source.as_bytes(), &options, &mut FileIncludes::default());
    let text = preprocessed.map_err(|error| Refusal::new(error, file, header_line))?.text;
    Ok(text.lines().filter(|line| !line.starts_with("#line ")).collect::<Vec<_>>().join("\n"))
}

impl Refusal {
    /// Keeps the errors, with their line numbers counted from the top of the script.
    fn new(error: hilsa::Error, file: &str, header_line: u32) -> Refusal {
        let mut errors = error.diagnostics;
        errors.retain(|diagnostic| diagnostic.is_error());
        for diagnostic in &mut errors {
            if let Origin::Source(at) = &mut diagnostic.origin
                && at.file == file
            {
                at.line = at.line.saturating_add(header_line);
            }
        }
        let blames_shader = errors.iter().any(|error| ![Code::INTERNAL, Code::UNSUPPORTED].contains(&error.code));
        Refusal { message: hilsa::Error::from(errors).to_string(), blames_shader }
    }
}
