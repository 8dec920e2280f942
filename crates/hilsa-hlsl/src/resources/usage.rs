//! What optimised code still uses, and the faults that only show once it is optimised.

use crate::ast::VariableId;
use crate::diagnostics::{Error, Messages, Result};
use crate::source::Position;
use hilsa_ir::{Effect, Function, Inst, Module, Op, Operand, ResourceClass, ResourceId, Sampling, Scalar, Stage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Usage {
    /// Each resource with the elements that are named; `None` for one that is chosen at run time.
    pub elements: BTreeSet<(u32, Option<u32>)>,
    /// The lanes that are read of each row of a buffer of uniforms.
    rows: FxHashMap<(ResourceId, u32), u8>,
    /// The uniforms that are read at a row chosen at run time.
    indexed: FxHashSet<VariableId>,
}

impl Usage {
    pub fn of(module: &Module, at: Position, messages: &mut Messages) -> Result<Usage> {
        let mut usage = Usage::default();
        for function in &module.functions {
            for inst in function.insts() {
                if let Some(error) = fault(module, function, inst) {
                    return Err(messages.error(at, error));
                }
                usage.note(function, inst);
            }
        }
        if reads_unwritten_shared_memory(module) {
            return Err(messages.error(at, Error::UNWRITTEN_SHARED_MEMORY));
        }
        Ok(usage)
    }

    fn note(&mut self, function: &Function, inst: &Inst) {
        let args = function.args(inst);
        match inst.op {
            Op::Handle => {
                _ = self
                    .elements
                    .insert((inst.imm, if args[0].is_none() { Some(0) } else { function.constant_u32(args[0]) }))
            }
            Op::SlotHandle => _ = self.elements.insert((inst.imm, Some(0))),
            Op::ConstantLoad | Op::TexelLoad if inst.imm > 0 => _ = self.indexed.insert(VariableId(inst.imm - 1)),
            _ => {}
        }
        for &arg in args {
            let load = function.def(arg);
            if let (Op::ConstantLoad | Op::TexelLoad, &[buffer, row, ..]) = (load.op, function.args(load))
                && let Some(row) = function.constant_u32(row)
            {
                *self.rows.entry((ResourceId(function.def(buffer).imm), row)).or_default() |= arg.source_mask();
            }
        }
    }

    pub fn reads(&self, variable: VariableId, buffer: ResourceId, offset: u32, size: u32) -> bool {
        let is_read = |word: u32| self.rows.get(&(buffer, word / 4)).is_some_and(|lanes| lanes >> (word % 4) & 1 != 0);
        self.indexed.contains(&variable) || (offset / 4..offset.saturating_add(size) / 4).any(is_read)
    }
}

fn reads_unwritten_shared_memory(module: &Module) -> bool {
    let Some(function) = module.functions.first().filter(|_| module.interface.stage == Stage::Compute) else {
        return false;
    };
    let accessed = |ops: &'static [Op]| {
        let accesses = function.insts().iter().filter(move |inst| ops.contains(&inst.op));
        accesses.map(|inst| ResourceId(function.def(function.args(inst)[0]).imm))
    };
    let written: FxHashSet<ResourceId> = accessed(&[Op::BufferStore, Op::Atomic]).collect();
    let is_shared = |id| module.interface.resource(id).class == ResourceClass::GroupShared;
    accessed(&[Op::BufferLoad]).any(|id| is_shared(id) && !written.contains(&id))
}

fn fault(module: &Module, function: &Function, inst: &Inst) -> Option<Error> {
    let args = function.args(inst);
    let is_unknown = |&arg: &Operand| {
        function.def(arg).ty.scalar() == Scalar::Handle && !matches!(function.def(arg).op, Op::Handle | Op::SlotHandle)
    };
    if args.iter().any(is_unknown) {
        return Some(Error::RESOURCE_NOT_KNOWN);
    }
    if inst.op.effect() == Effect::Derivative && module.interface.stage != Stage::Pixel {
        return Some(Error::DERIVATIVE_OUTSIDE_PIXEL_SHADER);
    }
    let offset = match inst.op {
        Op::Sample | Op::SampleLevel | Op::SampleGrad => Sampling::from_args(args).offset,
        Op::Gather if module.interface.shader_model < (5, 0) => Sampling::from_args(args).offset,
        Op::TexelLoad => args[3],
        _ => return None,
    };
    let fits =
        |offset: hilsa_ir::Constant| (0..offset.ty.lanes()).all(|lane| (-8..8).contains(&offset.as_signed(lane)));
    (!function.constant(offset.get()?).is_some_and(fits)).then_some(Error::BAD_TEXEL_OFFSET)
}
