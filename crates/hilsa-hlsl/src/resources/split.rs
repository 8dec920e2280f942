//! Arrays of resources that are declared in parts: which parts the code names, and pointing it at them.

use crate::diagnostics::Error;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{Rewriter, remove_dead_code, rewrite_functions};
use hilsa_ir::{Flags, Function, Hint, InstId, Module, Op, Operand, Resource, ResourceClass, Type};
use rustc_hash::FxHashMap;

/// An index that varies makes a copy of each access for each part.
const MOST_CHOICES: u32 = 256;

/// The declared resource for each that lowering met, and for the first element of each of its parts.
type Numbers = FxHashMap<(u32, Option<u32>), u32>;

/// The first element of each part that a handle may name, or one `None` if the array is whole. `element` is `None`
/// where it is chosen at run time.
pub(super) fn parts_named(
    array: &Resource,
    part_length: Option<u32>,
    element: Option<u32>,
    may_choose: bool,
) -> Result<Vec<Option<u32>>, Error> {
    let Some(length) = part_length else { return Ok(vec![None]) };
    match element {
        Some(element) if element < array.count => Ok(vec![Some(element - element % length)]),
        Some(_) => Err(Error::RESOURCE_INDEX_OUT_OF_BOUNDS),
        None if may_choose && array.count / length <= MOST_CHOICES => {
            Ok((0..array.count).step_by(length as usize).map(Some).collect())
        }
        None => Err(Error::RESOURCE_INDEX_NOT_CONSTANT),
    }
}

/// Points the code at the declared resources, and takes away the marks that said which uniform a load reads.
pub(super) fn renumber(module: &mut Module, lowered: &[Resource], numbers: Numbers) -> Result<(), Diagnostic> {
    let declared = &module.interface.resources;
    let like = |old: &Resource| {
        declared.iter().position(|new| {
            new.class == old.class && (new.kind == old.kind || old.class == ResourceClass::ConstantBuffer)
        })
    };
    let lengths = numbers.iter().map(|(&(old, _), &new)| (old, declared[new as usize].count)).collect();
    let parts = Parts { lowered, numbers, lengths };
    let splits_array = parts.numbers.keys().any(|&(old, _)| parts.whole(old).is_none());
    for function in &mut module.functions {
        function.renumber(|inst| match inst.op {
            Op::Handle if !splits_array => parts.whole(inst.imm),
            Op::NodeRecord => parts.whole(inst.imm),
            Op::SlotHandle => like(&lowered[inst.imm as usize]).map(|number| number as u32),
            Op::ConstantLoad | Op::TexelLoad => Some(0),
            _ => None,
        });
    }
    if !splits_array {
        return Ok(());
    }
    let is_open = |it: &Function| it.iter().any(|(id, _)| parts.open_handle(it, Operand::whole(id, 1)).is_some());
    let has_choices = module.functions.iter().any(is_open);
    rewrite_functions(module, "splitting arrays of resources", |_, function| parts.rewrite(function))?;
    if has_choices { remove_dead_code(module) } else { Ok(()) }
}

struct Parts<'a> {
    lowered: &'a [Resource],
    numbers: Numbers,
    /// How many elements each declaration has, by the resource that lowering met.
    lengths: FxHashMap<u32, u32>,
}

impl Parts<'_> {
    /// The one declaration of a resource that is not split.
    fn whole(&self, old: u32) -> Option<u32> {
        let is_one_part = |_: &&u32| self.lengths[&old] == self.lowered[old as usize].count;
        self.numbers.get(&(old, None)).or(self.numbers.get(&(old, Some(0))).filter(is_one_part)).copied()
    }

    /// The handle behind an operand, if which part it names is known only at run time.
    fn open_handle(&self, function: &Function, operand: Operand) -> Option<InstId> {
        let handle = function.resource_handle(operand.get()?);
        let inst = function.def(handle);
        let is_split = inst.op == Op::Handle && self.whole(inst.imm).is_none();
        (is_split && function.constant_u32(function.args(inst)[0]).is_none()).then(|| handle.inst())
    }

    fn rewrite(&self, function: &Function) -> Result<Function, Diagnostic> {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let has_choice = function.args(inst).iter().any(|&arg| self.open_handle(function, arg).is_some());
            if inst.op == Op::Handle {
                let element = function.args(inst)[0].get().and_then(|index| function.constant_u32(index));
                let handle = self.handle(&mut rewriter, id, element.unwrap_or(0));
                rewriter.define(id, handle);
            } else if has_choice && inst.flags.contains(Flags::STATUS) {
                let message = "an access with a status needs a constant index into a flattened array";
                return Err(Diagnostic::unsupported(message).at_span(function.span(id)));
            } else if has_choice && inst.op != Op::Member {
                let mut args = rewriter.args(id);
                let value = self.choose(&mut rewriter, id, &mut args, 0);
                rewriter.define(id, value);
            } else {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    }

    /// An old handle, as a handle to the part that holds `element`.
    fn handle(&self, rewriter: &mut Rewriter, id: InstId, element: u32) -> Operand {
        let (inst, index) = (rewriter.old[id], rewriter.args(id)[0]);
        if let Some(number) = self.whole(inst.imm) {
            return rewriter.builder.emit(inst.with_imm(number), &[index]);
        }
        let length = self.lengths[&inst.imm];
        let first = element - element % length;
        let within =
            if length == 1 { Operand::NONE } else { rewriter.builder.binary_int(Op::ISub, index, first.into()) };
        rewriter.builder.emit(inst.with_imm(self.numbers[&(inst.imm, Some(first))]), &[within])
    }

    /// Copies an access into a `switch` over the parts that each of its operands from `start` on may name. Past the
    /// end it gives zero.
    fn choose(&self, rewriter: &mut Rewriter, id: InstId, args: &mut [Operand], start: usize) -> Operand {
        let (function, inst) = (rewriter.old, rewriter.old[id]);
        let open = |position| Some((position, self.open_handle(function, function.args(&inst)[position])?));
        let Some((position, handle)) = (start..args.len()).find_map(open) else {
            rewriter.stand_at(id);
            return rewriter.builder.emit(inst, args);
        };
        let (old, operand) = (function[handle].imm, function.args(&inst)[position].inst());
        let (length, index) = (self.lengths[&old], rewriter.args(handle)[0]);
        let selector = rewriter.builder.binary_int(Op::UDiv, index, length.into());
        let region = rewriter.builder.begin_switch(selector, Hint::None);
        for part in 0..self.lowered[old as usize].count / length {
            rewriter.builder.begin_case(&[part], false);
            args[position] = self.handle(rewriter, handle, part * length);
            if operand != handle {
                let mut path = rewriter.args(operand);
                path[0] = args[position];
                args[position] = rewriter.builder.emit(function[operand], &path);
            }
            let value = [self.choose(rewriter, id, args, position + 1)];
            rewriter.builder.exit_with(region, &value[..usize::from(inst.ty != Type::VOID)]);
        }
        rewriter.builder.begin_case(&[], true);
        let zero = (inst.ty != Type::VOID).then(|| rewriter.builder.zero(inst.ty));
        rewriter.builder.exit_with(region, zero.as_slice());
        rewriter.builder.end().first().copied().unwrap_or_default()
    }
}
