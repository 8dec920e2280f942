//! IR to GLSL for OpenGL and OpenGL ES.

mod arithmetic;
mod bindings;
mod code;
mod memory;
mod options;
mod stage;
mod textures;
mod uniforms;
mod usage;
mod varyings;
mod writer;

pub use options::*;

use crate::{Requirements, Result};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::passes::{self, ContinueReach};
use hilsa_ir::{Effect, Function, Module, Op};

/// A shader's text, and what it needs.
pub struct Translation {
    /// The GLSL source.
    pub text: String,
    /// What the application has to bind.
    pub uniforms: Vec<Uniform>,
    /// The extensions that the source needs.
    pub requirements: Requirements,
}

/// Translates an optimised module.
pub fn emit(module: &mut Module, options: &GlslOptions) -> Result<Translation> {
    if !matches!(
        options.version,
        GlslVersion::Desktop(330 | 400 | 410 | 420 | 430 | 440 | 450 | 460) | GlslVersion::Es(300 | 310 | 320)
    ) {
        return Err(Diagnostic::error(
            Code::BAD_OPTION,
            format!("GLSL {} is not 330, 400 to 460, or 300 es to 320 es", options.version),
        ));
    }
    if !options.own_coverage {
        crate::sample_rate::check_coverage(module)?;
    }
    if module.functions.iter().any(needs_helpers_after_discard) {
        passes::emulate_demotion(module)?;
        passes::remove_dead_code(module)?;
    }
    passes::lower_long_exits(module, ContinueReach::Switches)?;
    let mut writer = writer::Writer::new(module, options);
    writer.declare_stage();
    writer.write_functions();
    writer.finish()
}

/// GLSL's `discard` may end the pixel at once, which only a later derivative can notice.
fn needs_helpers_after_discard(function: &Function) -> bool {
    let insts = function.insts();
    let Some(discard) = insts.iter().position(|inst| inst.op == Op::DemoteIf) else { return false };
    let outermost_loop = insts[..discard].iter().position(|inst| inst.op == Op::Loop && inst.link().index() > discard);
    insts[outermost_loop.unwrap_or(discard)..]
        .iter()
        .any(|inst| inst.op.effect() == Effect::Derivative || inst.op == Op::IsHelper)
}
