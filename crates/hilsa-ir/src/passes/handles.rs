//! Turning a choice among the elements of one array of resources into a choice of the index.

use super::{Result, Rewriter, rewrite_functions};
use crate::{Flags, Function, Inst, InstId, Module, Op, Operand, Type};
use rustc_hash::FxHashMap;

/// What a handle may be.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Nothing so far, or only what a variable holds before it is set.
    Unset,
    /// An element of this resource.
    One(u32, Flags),
    Several,
}

impl Origin {
    fn with(self, other: Origin) -> Origin {
        match (self, other) {
            (Self::Unset, known) | (known, Self::Unset) => known,
            (Self::One(a, first), Self::One(b, second)) if a == b => Self::One(a, first | second),
            _ => Self::Several,
        }
    }
}

/// Afterwards a select, a loop or an exit carries a handle only if it may be of several resources.
pub(super) fn choose_indices(module: &mut Module) -> Result {
    let is_choice = |inst: &Inst| inst.ty == Type::HANDLE && matches!(inst.op, Op::Select | Op::Param | Op::Result);
    if !module.functions.iter().flat_map(Function::insts).any(is_choice) {
        return Ok(());
    }
    rewrite_functions(module, "choosing indices", |module, function| {
        let origins = origins(function);
        let (mut rewriter, mut indices) = (Rewriter::new(function), FxHashMap::default());
        for (id, inst) in function.iter() {
            if let (Op::Param | Op::Result, Some(Origin::One(..))) = (inst.op, origins.get(&id)) {
                indices.insert(id, rewriter.value(Operand::whole(id, 1)));
            }
            // The operands are built one by one, since one handle may be wanted both whole and as an index.
            let mut args = rewriter.args(id);
            for (position, (&old, new)) in function.args(inst).iter().zip(&mut args).enumerate() {
                let b = &mut rewriter.builder;
                let index = indices.get(&old.inst()).copied().filter(|&it| b.type_of(it) == Type::U32);
                match (receiver(function, id, position).map(|it| origins[&it]), origins.get(&old.inst())) {
                    (Some(Origin::One(..)), _) => *new = index.unwrap_or_else(|| b.u32(0)),
                    (_, Some(&Origin::One(resource, flags))) => {
                        let is_array = module.interface.resources[resource as usize].count != 1;
                        let index = if is_array { index.unwrap_or_else(|| b.u32(0)) } else { Operand::NONE };
                        *new =
                            b.emit(Inst::new(Op::Handle, Type::HANDLE).with_imm(resource).with_flags(flags), &[index]);
                    }
                    _ => {}
                }
            }
            if let (Op::Select, Some(Origin::One(..))) = (inst.op, origins.get(&id)) {
                indices.insert(id, rewriter.builder.op(Op::Select, &args));
                continue;
            }
            indices.extend((inst.op == Op::Handle && args[0].is_some()).then(|| (id, args[0])));
            rewriter.copy_with_args(id, &args);
        }
        rewriter.finish()
    })
}

/// The value that an operand becomes, if it is a handle that the instruction only passes on.
fn receiver(function: &Function, id: InstId, position: usize) -> Option<InstId> {
    let inst = &function[id];
    let operand = function.args(inst)[position].get()?;
    match inst.op {
        _ if function.type_of(operand) != Type::HANDLE => None,
        Op::Select => Some(id),
        Op::Loop => function.params(id).nth(position),
        Op::Continue => function.params(inst.link()).nth(position),
        Op::Exit => function.results(inst.link()).nth(position),
        _ => None,
    }
}

/// Of each handle that is chosen.
fn origins(function: &Function) -> FxHashMap<InstId, Origin> {
    let (mut origins, mut receivers) = (FxHashMap::default(), FxHashMap::<InstId, Vec<InstId>>::default());
    let mut pending = Vec::new();
    for (id, inst) in function.iter() {
        for (position, &operand) in function.args(inst).iter().enumerate() {
            let (Some(to), source) = (receiver(function, id, position), function.def(operand)) else { continue };
            origins.entry(to).or_insert(Origin::Unset);
            match source.op {
                Op::Select | Op::Param | Op::Result => receivers.entry(operand.inst()).or_default().push(to),
                Op::Const | Op::Undefined | Op::Unset => {}
                Op::Handle => pending.push((to, Origin::One(source.imm, source.flags))),
                _ => pending.push((to, Origin::Several)),
            }
        }
    }
    while let Some((id, origin)) = pending.pop() {
        let known = origins.entry(id).or_insert(Origin::Unset);
        if known.with(origin) != *known {
            *known = known.with(origin);
            pending.extend(receivers.get(&id).into_iter().flatten().map(|&to| (to, *known)));
        }
    }
    origins
}
