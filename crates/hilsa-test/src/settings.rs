//! How tests are run.

use crate::outside::OutsideCompiler;
use crate::script::Model;
use std::fmt;

/// What executes the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Hilsa's own pipeline.
    Cpu(hilsa_cpu::Engine),
    /// The first Vulkan 1.3 device.
    Vulkan,
}

/// The form that a shader takes on its way to the back end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// HLSL goes straight there.
    #[default]
    Direct,
    Dxbc,
    /// Direct3D 9 bytecode.
    D3dbc,
    Dxil,
    /// OpenGL's GLSL, which the program `glslang` compiles for the Vulkan back end.
    Glsl,
}

impl Route {
    /// The shader models that this form can hold, lowest first.
    pub(crate) fn models(self) -> &'static [Model] {
        match self {
            Route::Direct | Route::Dxbc | Route::Glsl => &[Model(4, 0), Model(4, 1), Model(5, 0), Model(5, 1)],
            Route::D3dbc => &[Model(2, 0), Model(3, 0)],
            Route::Dxil => &[
                Model(6, 0),
                Model(6, 1),
                Model(6, 2),
                Model(6, 3),
                Model(6, 4),
                Model(6, 5),
                Model(6, 6),
                Model(6, 7),
                Model(6, 8),
            ],
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Route::Direct => "direct",
            Route::Dxbc => "dxbc",
            Route::D3dbc => "d3dbc",
            Route::Dxil => "dxil",
            Route::Glsl => "glsl",
        })
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    pub route: Route,
    /// A shell command that makes the route's form in place of Hilsa. It holds `{source}`, `{profile}` and `{output}`.
    /// The options that a test requires go in place of `{options}`, or else at the end.
    pub compiler: Option<String>,
    /// A check marked `todo` must pass.
    pub strict: bool,
    /// Skip every draw, dispatch and probe.
    pub compile_only: bool,
    /// Keep the texture of the first probe that fails after each draw.
    pub keep_pictures: bool,
}

impl Settings {
    pub(crate) fn validate(&self) -> Result<(), String> {
        match (self.route, &self.compiler) {
            (Route::Direct | Route::Glsl, Some(_)) => Err("an outside compiler needs a route through bytecode".into()),
            (Route::Glsl, None) => crate::vulkan::find_glslang(),
            (_, Some(command)) => OutsideCompiler::new(command).map(drop),
            (_, None) => Ok(()),
        }
    }
}
