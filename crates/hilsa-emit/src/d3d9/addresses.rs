//! Filling several components of the address register with one `mova`.

use hilsa_formats::d3d9::{File, Opcode};

use super::select::Operation;
use crate::vec4::{self, Action, Inst};

/// Joins each `mova` to the one before it, if both read one register and nothing between them minds.
pub(super) fn join_loads(insts: &mut Vec<Inst<Operation>>) {
    let mut kept: Vec<Inst<Operation>> = Vec::with_capacity(insts.len());
    // The last `mova`, and the components of its source and of the address register that a later one must leave alone.
    let mut last: Option<(usize, u8, u8)> = None;
    for inst in insts.drain(..) {
        match (inst.action, &mut last) {
            (Action::Target(Operation { opcode: Opcode::MovA, .. }), Some((at, changed, in_use)))
                if kept[*at].operands[1].joins(&inst.operands[1])
                    && inst.operands[1].mask() & *changed == 0
                    && inst.operands[0].mask() & *in_use == 0 =>
            {
                *in_use |= inst.operands[0].mask();
                kept[*at].operands.iter_mut().zip(&inst.operands).for_each(|(old, new)| *old = old.join(new));
                continue;
            }
            (Action::Target(Operation { opcode: Opcode::MovA, .. }), _) => {
                last = Some((kept.len(), 0, inst.operands[0].mask()));
            }
            (Action::Move | Action::Target(_), Some((at, changed, in_use))) => {
                let written = inst.results().iter().filter(|result| result.is_same_register(&kept[*at].operands[1]));
                written.for_each(|result| *changed |= result.mask());
                let indexed = inst.sources().iter().filter(|it| it.file == vec4::File::Memory(File::Constant as u8));
                indexed.for_each(|source| *in_use |= 1 << source.values[2]);
            }
            _ => last = None,
        }
        kept.push(inst);
    }
    *insts = kept;
}
