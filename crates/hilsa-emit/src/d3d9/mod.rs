//! Shader model 1.1 to 3.0 bytecode, alone or inside a level 9 container.

mod addresses;
mod arithmetic;
mod arrays;
mod bounds;
mod choices;
mod constant_table;
mod encode;
mod expression;
mod flow;
mod level9;
mod limits;
mod literals;
mod loops;
mod lower;
mod pixel1;
mod preshader;
mod profile;
mod ranges;
mod select;
mod textures;
mod truth;
mod uniforms;
mod varyings;

pub use expression::emit_expression;
pub use level9::emit_level9;
pub use preshader::emit_with_preshader;
pub use profile::Profile;

use crate::positions;
use hilsa_formats::CompileFlags;
use hilsa_formats::d3d9::{Instruction, Opcode, Program, ctab, debug, promises};
use hilsa_formats::lines::Line;
use hilsa_ir::diagnostic::{Code as ErrorCode, Diagnostic};
use hilsa_ir::passes::Effort;
use hilsa_ir::{Interface, Module};

use crate::Result;
use crate::vec4::{Batching, Order};
use select::Code;

/// The bytecode and its constant table, which records the `D3DCOMPILE_*` `flags`. The module must have been
/// optimised, and have a constant buffer for each uniform.
pub fn emit(module: &mut Module, profile: &Profile, flags: CompileFlags) -> Result<Vec<u8>> {
    legalize(module, profile, flags)?;
    let promised = module.interface.promised_constants.clone();
    let source =
        flags.contains(CompileFlags::DEBUG).then(|| module.source.clone()).filter(|it| !it.sources.files.is_empty());
    let write = |mut program: Program, table: ctab::ConstantTable| {
        let data = table.write();
        limits::at_most(4507, data.len() as u32, 4 * 0x7ffe, "bytes in its constant table", profile)?;
        program.instructions.splice(0..0, promises::comment(&promised));
        program.instructions.insert(0, Instruction::comment(ctab::NAME, &data));
        if let Some(source) = &source {
            let code = program.offsets().zip(&program.instructions).filter(|(_, inst)| inst.opcode != Opcode::Comment);
            let line = |(offset, inst): (u32, &Instruction)| {
                positions::line(source, offset, inst.tag).unwrap_or(Line::new(offset, "", 0, 0))
            };
            let comment = debug::comment(&code.map(line).collect::<Vec<_>>(), crate::CREATOR);
            let too_long =
                || Diagnostic::error(ErrorCode::LIMIT, "the shader is too long for Direct3D 9's debug information");
            program.instructions.insert(0, comment.ok_or_else(too_long)?);
        }
        Ok(program.write())
    };
    if profile.is_pixel() && profile.version.major == 1 {
        return pixel1::emit(module, profile, flags).and_then(|(program, table)| write(program, table));
    }
    fit(module, profile, |interface, code| {
        let operands = code.program.insts.iter().flat_map(|inst| &inst.operands);
        let (table, registers) = constant_table::assign(interface, operands, &code.samplers, profile, flags)?;
        write(encode::encode(interface, code, &registers, profile)?, table)
    })
}

/// Leaves only the control flow and the operations that the profile has.
fn effort(flags: CompileFlags) -> Effort {
    if flags.contains(CompileFlags::SKIP_OPTIMIZATION) { Effort::Required } else { Effort::Full }
}

fn legalize(module: &mut Module, profile: &Profile, flags: CompileFlags) -> Result {
    flow::legalize(module, profile, effort(flags))?;
    bounds::trim_arrays(module)?;
    arrays::remove_indexing(module, profile)?;
    lower::lower(module, profile)
}

/// Selects instructions and hands them to `finish`, in one order after another until the profile's registers and
/// dependent reads suffice. The error is that of the last order.
fn fit<T>(module: &mut Module, profile: &Profile, finish: impl Fn(&Interface, &Code) -> Result<T>) -> Result<T> {
    let attempt = |module: &Module, order| finish(&module.interface, &select::select(module, profile, order)?);
    let is_tight = |outcome: &Result<T>| {
        outcome.as_ref().is_err_and(|error| [limits::TEMPORARIES, limits::DEPENDENT_READS].contains(&error.code.0))
    };
    let mut outcome = attempt(module, if profile.dependent_reads.is_some() { Order::AsWritten } else { Order::Leaner });
    for chooses_early in [false, true] {
        if chooses_early && is_tight(&outcome) {
            choices::choose_early(module)?;
        }
        let sizes = 1..=if profile.dependent_reads.is_some() { profile.temps as usize } else { 0 };
        let batchings = |most_users| sizes.clone().rev().map(move |size| Order::Batched(Batching { size, most_users }));
        for order in [usize::MAX, 3].into_iter().flat_map(batchings).chain([Order::Frugal, Order::Eager]) {
            if !is_tight(&outcome) {
                return outcome;
            }
            outcome = attempt(module, order);
        }
    }
    outcome
}
