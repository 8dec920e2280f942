//! Shader model 1.1 to 3.0 bytecode, alone or inside a level 9 container.

mod arithmetic;
mod arrays;
mod constant_table;
mod encode;
mod flow;
mod level9;
mod limits;
mod literals;
mod loops;
mod lower;
mod profile;
mod select;
mod textures;
mod truth;
mod varyings;

pub use level9::emit_level9;
pub use profile::Profile;

use hilsa_formats::d3d9::{Instruction, ctab};
use hilsa_ir::Module;

use crate::Result;
use select::Code;

/// The bytecode and its constant table, which records the `D3DCOMPILE_*` `flags`. The module must have been
/// optimised, and have a constant buffer for each uniform.
pub fn emit(module: &mut Module, profile: &Profile, flags: u32) -> Result<Vec<u8>> {
    let code = compile(module, profile)?;
    let (table, registers) = constant_table::assign(&module.interface, &code, profile, flags)?;
    let mut program = encode::encode(&module.interface, &code, &registers, profile)?;
    let data = table.write();
    limits::at_most(4507, data.len() as u32, 4 * 0x7ffe, "bytes in its constant table", profile)?;
    program.instructions.insert(0, Instruction::comment(ctab::NAME, &data));
    Ok(program.write())
}

/// Everything but the choice of constant and sampler registers.
fn compile(module: &mut Module, profile: &Profile) -> Result<Code> {
    flow::legalize(module, profile)?;
    arrays::remove_indexing(module, profile)?;
    lower::lower(module, profile)?;
    select::select(module, profile)
}
