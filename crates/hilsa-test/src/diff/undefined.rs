//! Values that are undefined although the interpreter has an answer for them.

use hilsa_ir::{Function, Inst, Module, Op, Operand, Resource, Variable};
use std::ops::Range;

/// Whether a vector is partly unset. A compiler leaves a variable that is unset in whichever register it likes, so the
/// other lanes may only be stale.
pub(super) fn is_partly_unset(function: &Function, inst: &Inst) -> bool {
    let is_unset = |&part: &Operand| function.def(function.uncast(part).unwrap_or(part)).op == Op::Unset;
    inst.op == Op::Compose && function.args(inst).iter().any(is_unset)
}

/// For each array, the lanes that some instruction stores. Only these can be unset. Any other reads as zero, as does a
/// register that no path sets: no compiler reads those on purpose, so they excuse nothing.
pub(super) fn stored_lanes(module: &Module) -> Vec<u8> {
    let mut masks = vec![0; module.arrays.len()];
    for inst in module.functions.iter().flat_map(Function::insts).filter(|inst| inst.op == Op::ArrayStore) {
        masks[inst.imm as usize] |= inst.mask;
    }
    masks
}

/// The rows that an indexed load from a constant buffer may read. Compilers assume that an index stays in its array.
pub(super) struct LegalRows {
    rows: Vec<Range<u32>>,
    /// The array is known, and is not a table of literals.
    pub is_one_uniform: bool,
}

impl LegalRows {
    /// `None` for any other instruction, and where reflection does not tell.
    pub fn of(module: &Module, function: &Function, inst: &Inst) -> Option<LegalRows> {
        let &[handle, row] = function.args(inst).first_chunk().filter(|_| inst.op == Op::ConstantLoad)?;
        let handle = Some(function.def(handle)).filter(|it| it.op == Op::Handle && function.constant(row).is_none())?;
        let Resource { variables, .. } = &module.interface.resources[handle.imm as usize];
        let is_legacy = module.interface.shader_model.0 < 4;
        if variables.is_empty() && !is_legacy || is_legacy && module.interface.legacy_uniforms.is_empty() {
            return None;
        }
        let rows = |it: &Variable| it.offset / 16..it.offset.saturating_add(it.size).div_ceil(16);
        let arrays = variables.iter().filter(|it| it.size > 16 || it.ty.elements > 0).map(rows);
        let first_row = constant_part(function, row, 4);
        Some(match arrays.clone().find(|rows| rows.contains(&first_row)).filter(|_| first_row != 0 || is_legacy) {
            Some(array) => LegalRows { rows: vec![array], is_one_uniform: true },
            None => LegalRows { rows: arrays.collect(), is_one_uniform: false },
        })
    }

    pub fn contains(&self, row: u32) -> bool {
        self.rows.iter().any(|rows| rows.contains(&row))
    }
}

/// The constants of a sum.
fn constant_part(function: &Function, sum: Operand, depth: u32) -> u32 {
    match function.match_op::<2>(function.lane_source(sum), Op::IAdd) {
        Some(terms) if depth > 0 => {
            terms.iter().fold(0, |all, &it| constant_part(function, it, depth - 1).wrapping_add(all))
        }
        _ => function.constant_u32(sum).unwrap_or(0),
    }
}
