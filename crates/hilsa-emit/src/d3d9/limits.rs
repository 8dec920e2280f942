//! What each profile allows. Direct3D 9 refuses to load a shader that asks for more.

use hilsa_formats::d3d9::{File, Opcode, Program};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use std::collections::BTreeMap;

use super::profile::{Flow, Profile};
use crate::Result;

pub(super) const TEMPORARIES: u16 = 4505;
pub(super) const DEPENDENT_READS: u16 = 5426;

pub(super) fn at_most(code: u16, count: u32, most: u32, what: &str, profile: &Profile) -> Result {
    if count <= most {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code(code),
        format!("the shader needs {count} {what}, {} more than the {most} of {}", count - most, profile.name),
    ))
}

pub(super) fn check(program: &Program, profile: &Profile) -> Result {
    let slots = program.slots();
    match profile.texture_slots {
        Some(most) => {
            // The runtime counts `texkill` with the texture instructions.
            let kills = program.instructions.iter().filter(|inst| inst.opcode == Opcode::TexKill).count() as u32;
            at_most(5608, slots.arithmetic - kills, profile.slots, "arithmetic instruction slots", profile)?;
            at_most(5609, slots.texture + kills, most, "texture instruction slots", profile)?;
        }
        None => at_most(5608, slots.arithmetic + slots.texture, profile.slots, "instruction slots", profile)?,
    }
    if let Some(most) = profile.dependent_reads {
        at_most(DEPENDENT_READS, dependent_reads(program), most, "dependent texture reads in a row", profile)?;
    }
    let (mut loops, mut branches) = (0u32, 0u32);
    for inst in &program.instructions {
        loops =
            (loops + u32::from(inst.opcode == Opcode::Rep)).saturating_sub(u32::from(inst.opcode == Opcode::EndRep));
        branches += u32::from(matches!(inst.opcode, Opcode::If | Opcode::IfC));
        branches = branches.saturating_sub(u32::from(inst.opcode == Opcode::EndIf));
        at_most(3000, loops, if profile.flow == Flow::Dynamic { 4 } else { 1 }, "nested loops", profile)?;
        at_most(3000, branches, 24, "nested branches", profile)?;
    }
    Ok(())
}

/// The length of the longest chain of texture instructions, as the runtime counts it: by whole registers, whose order
/// never falls. Only a read at an input's coordinates, into a register that is still unwritten, is not dependent.
fn dependent_reads(program: &Program) -> u32 {
    let mut orders: BTreeMap<u16, u32> = BTreeMap::new();
    for inst in &program.instructions {
        let Some(to) = inst.destination.filter(|to| to.register.file == File::Temp) else { continue };
        let registers = inst.sources.iter().map(|source| source.register).chain([to.register]);
        let order = registers.filter(|it| it.file == File::Temp).filter_map(|it| orders.get(&it.number)).max();
        orders.insert(to.register.number, order.map_or(0, |order| order + u32::from(inst.opcode.is_texture())));
    }
    orders.into_values().max().unwrap_or(0)
}
