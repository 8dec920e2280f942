//! What each profile allows. Direct3D 9 refuses to load a shader that asks for more.

use crate::positions::blame;
use hilsa_formats::d3d9::{File, Instruction, Opcode, Program};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::source::Span;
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

/// Makes an error blame the first instruction that `is_at_fault`.
pub(super) fn blame_first(
    error: Diagnostic,
    code: &[Instruction],
    mut is_at_fault: impl FnMut(&Instruction) -> bool,
) -> Diagnostic {
    error.at_span(code.iter().find(|inst| is_at_fault(inst)).map_or(Span::NONE, |inst| Span::from_bits(inst.tag)))
}

pub(super) fn check(program: &Program, profile: &Profile) -> Result {
    let code = &program.instructions;
    // The runtime counts `texkill` with the texture instructions.
    let slots = |inst: &Instruction| match inst.slots(program.version) {
        slots if profile.texture_slots.is_none() => [slots.arithmetic + slots.texture, 0],
        slots if inst.opcode == Opcode::TexKill => [slots.arithmetic - 1, slots.texture + 1],
        slots => [slots.arithmetic, slots.texture],
    };
    let arithmetic = if profile.texture_slots.is_some() { "arithmetic instruction slots" } else { "instruction slots" };
    let budgets =
        [(5608, profile.slots, arithmetic), (5609, profile.texture_slots.unwrap_or(0), "texture instruction slots")];
    for (kind, (number, most, what)) in budgets.into_iter().enumerate() {
        let mut used = 0;
        let is_past = |inst: &Instruction| {
            used += slots(inst)[kind];
            used > most
        };
        let needed = code.iter().map(|inst| slots(inst)[kind]).sum();
        at_most(number, needed, most, what, profile).map_err(|error| blame_first(error, code, is_past))?;
    }
    if let Some(most) = profile.dependent_reads {
        let (longest, last) = dependent_reads(program);
        at_most(DEPENDENT_READS, longest, most, "dependent texture reads in a row", profile).map_err(blame(last))?;
    }
    let (mut loops, mut branches) = (0u32, 0u32);
    for inst in &program.instructions {
        loops =
            (loops + u32::from(inst.opcode == Opcode::Rep)).saturating_sub(u32::from(inst.opcode == Opcode::EndRep));
        branches += u32::from(matches!(inst.opcode, Opcode::If | Opcode::IfC));
        branches = branches.saturating_sub(u32::from(inst.opcode == Opcode::EndIf));
        at_most(3000, loops, if profile.flow == Flow::Dynamic { 4 } else { 1 }, "nested loops", profile)
            .map_err(blame(Span::from_bits(inst.tag)))?;
        at_most(3000, branches, 24, "nested branches", profile).map_err(blame(Span::from_bits(inst.tag)))?;
    }
    Ok(())
}

/// The length of the longest chain of texture instructions, as the runtime counts it: by whole registers, whose order
/// never falls. Only a read at an input's coordinates, into a register that is still unwritten, is not dependent.
/// The span is that of the chain's last instruction.
fn dependent_reads(program: &Program) -> (u32, Span) {
    let mut longest = (0, Span::NONE);
    let mut orders: BTreeMap<u16, u32> = BTreeMap::new();
    for inst in &program.instructions {
        let Some(to) = inst.destination.filter(|to| to.register.file == File::Temp) else { continue };
        let registers = inst.sources.iter().map(|source| source.register).chain([to.register]);
        let order = registers.filter(|it| it.file == File::Temp).filter_map(|it| orders.get(&it.number)).max();
        let order = order.map_or(0, |order| order + u32::from(inst.opcode.is_texture()));
        orders.insert(to.register.number, order);
        if order > longest.0 {
            longest = (order, Span::from_bits(inst.tag));
        }
    }
    longest
}
