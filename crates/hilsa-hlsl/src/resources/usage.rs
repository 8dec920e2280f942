//! What optimised code still uses, and the faults that only show once it is optimised.

use crate::ast::VariableId;
use crate::diagnostics::{Error, Messages, Result};
use hilsa_ir::source::Span;
use hilsa_ir::{
    Effect, Function, Inst, MemoryTypeId, Module, Op, Operand, PathStep, ResourceClass, ResourceId, Sampling, Scalar,
    Stage,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Usage {
    /// Each resource with the elements that are named; `None` for one that is chosen at run time. The span is
    /// that of the first code to name it.
    pub elements: BTreeMap<(u32, Option<u32>), Span>,
    /// The lanes that are read of each row of a buffer of uniforms.
    rows: FxHashMap<(ResourceId, u32), u8>,
    /// The uniforms that are read at a row chosen at run time.
    indexed: FxHashSet<VariableId>,
    /// The buffers whose counters are used, in the order of their first use.
    pub counted: Vec<u32>,
}

impl Usage {
    pub fn of(module: &Module, messages: &mut Messages) -> Result<Usage> {
        let mut usage = Usage::default();
        for function in &module.functions {
            for (id, inst) in function.iter() {
                if let Some(error) = fault(module, function, inst) {
                    return Err(messages.late_error(module, function.span(id), error));
                }
                usage.note(module, function, inst, function.span(id));
            }
        }
        if let Some(span) = unwritten_shared_read(module) {
            return Err(messages.late_error(module, span, Error::UNWRITTEN_SHARED_MEMORY));
        }
        Ok(usage)
    }

    fn note(&mut self, module: &Module, function: &Function, inst: &Inst, span: Span) {
        let args = function.args(inst);
        match inst.op {
            Op::Handle | Op::SlotHandle | Op::NodeRecord => {
                let index = args[0].get().filter(|_| inst.op == Op::Handle);
                self.elements.entry((inst.imm, index.map_or(Some(0), |it| function.constant_u32(it)))).or_insert(span);
            }
            // Whatever a path's other indices are, its members say which uniform it leads into.
            Op::Member => {
                let (path, mut offset) = (args[1..].iter().map(|&index| function.constant_u32(index)), 0);
                module.types.walk(MemoryTypeId(inst.imm), path, |step| {
                    offset += if let PathStep::Member(member) = step { member } else { 0 }
                });
                *self.rows.entry((ResourceId(function.def(args[0]).imm), offset / 16)).or_default() |=
                    1 << (offset % 16 / 4);
            }
            Op::CounterIncrement | Op::CounterDecrement if !self.counted.contains(&function.def(args[0]).imm) => {
                self.counted.push(function.def(args[0]).imm)
            }
            Op::ConstantLoad | Op::TexelLoad if inst.imm > 0 => _ = self.indexed.insert(VariableId(inst.imm - 1)),
            _ => {}
        }
        for &arg in args {
            let load = function.def(arg);
            if let (Op::ConstantLoad | Op::TexelLoad, &[buffer, row, ..]) = (load.op, function.args(load))
                && function.def(buffer).op != Op::Member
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

/// The first load from a group-shared variable that nothing writes.
fn unwritten_shared_read(module: &Module) -> Option<Span> {
    let function = module
        .functions
        .first()
        .filter(|_| module.interface.stage == Stage::Compute && module.interface.shader_model.0 < 6)?;
    let accessed = |ops: &'static [Op]| {
        let accesses = function.iter().filter(move |(_, inst)| ops.contains(&inst.op));
        accesses.map(|(id, inst)| (id, ResourceId(function.def(function.resource_handle(function.args(inst)[0])).imm)))
    };
    let written: FxHashSet<ResourceId> = accessed(&[Op::BufferStore, Op::Atomic]).map(|(_, it)| it).collect();
    let is_shared = |resource| module.interface.resource(resource).class == ResourceClass::GroupShared;
    accessed(&[Op::BufferLoad])
        .find(|&(_, it)| is_shared(it) && !written.contains(&it))
        .map(|(id, _)| function.span(id))
}

fn fault(module: &Module, function: &Function, inst: &Inst) -> Option<Error> {
    let args = function.args(inst);
    let is_unknown = |&arg: &Operand| {
        function.def(arg).ty.scalar() == Scalar::Handle
            && !matches!(function.def(arg).op, Op::Handle | Op::SlotHandle | Op::Member | Op::Address)
            && !matches!(function.def(arg).op, Op::NodePort | Op::NodeStep | Op::NodeRecord)
    };
    if args.iter().any(is_unknown) {
        return Some(Error::RESOURCE_NOT_KNOWN);
    }
    let hilsa_ir::Interface { stage, shader_model, .. } = module.interface;
    let is_for_vulkan = module.interface.properties.dxc_interface.is_some();
    let has_quads = stage == Stage::Pixel || stage.has_thread_group() && (shader_model >= (6, 6) || is_for_vulkan);
    if inst.op.effect() == Effect::Derivative && !has_quads && !module.interface.model6.is_function {
        return Some(Error::DERIVATIVE_OUTSIDE_PIXEL_SHADER);
    }
    let offset = match inst.op {
        _ if shader_model >= (6, 7) => return None,
        Op::Sample | Op::SampleLevel | Op::SampleGrad => Sampling::from_args(args).offset,
        Op::Gather if module.interface.shader_model < (5, 0) => Sampling::from_args(args).offset,
        Op::TexelLoad => args[3],
        _ => return None,
    };
    let fits =
        |offset: hilsa_ir::Constant| (0..offset.ty.lanes()).all(|lane| (-8..8).contains(&offset.as_signed(lane)));
    (!function.constant(offset.get()?).is_some_and(fits)).then_some(Error::BAD_TEXEL_OFFSET)
}
