//! What each profile allows. Direct3D 9 refuses to load a shader that asks for more.

use hilsa_formats::d3d9::{File, Opcode, Program};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use std::collections::BTreeMap;

use super::profile::{Flow, Profile};
use crate::Result;

pub(super) fn at_most(code: u16, count: u32, most: u32, what: &str, profile: &Profile) -> Result {
    if count <= most {
        return Ok(());
    }
    Err(Diagnostic::error(Code(code), format!("the shader needs {count} {what}, but {} has {most}", profile.name)))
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
        at_most(5426, dependent_reads(program), most, "dependent texture reads in a row", profile)?;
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

/// The length of the longest chain of reads whose coordinates are computed, each from the read before.
fn dependent_reads(program: &Program) -> u32 {
    // For each component of each temporary, the order of the read that it depends on.
    let mut orders: BTreeMap<(u16, u8), u32> = BTreeMap::new();
    let mut longest = 0;
    for inst in &program.instructions {
        let Some(to) = inst.destination.filter(|to| to.register.file == File::Temp && inst.opcode != Opcode::TexKill)
        else {
            continue;
        };
        let is_read = inst.opcode.is_texture();
        let is_lanewise = !is_read && !matches!(inst.opcode, Opcode::Dp2Add | Opcode::Dp3 | Opcode::Dp4 | Opcode::Nrm);
        let places =
            || (0..4).filter(move |&place| if is_lanewise { to.mask >> place & 1 != 0 } else { place < 2 || !is_read });
        let temps = inst.sources.iter().filter(|source| source.register.file == File::Temp);
        let read = temps.flat_map(|it| {
            places().map(|place| orders.get(&(it.register.number, it.swizzle[place])).copied().unwrap_or(0))
        });
        let order = read.max().map_or(0, |order| order + u32::from(is_read));
        longest = longest.max(order);
        orders.extend(crate::vec4::lanes_of(to.mask).map(|lane| ((to.register.number, lane), order)));
    }
    longest
}
