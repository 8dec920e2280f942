//! Replacing an index with a chain of choices, where there is no register that can be indexed.

use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{
    Array, Builder, Constant, Function, Inst, Local, Module, Op, Operand, Resource, ResourceId, ResourceKind, Scalar,
};
use rustc_hash::FxHashMap;

use super::Profile;
use crate::Result;

/// Longer chains fit no profile, and would only take time.
const MAX_LENGTH: u32 = 4096;

pub(super) fn remove_indexing(module: &mut Module, profile: &Profile) -> Result {
    if !profile.is_pixel() && passes::uses(module, Op::ArrayStore) {
        index_in_place(module)?;
    }
    // A vertex shader can index constants that it defines.
    let is_table =
        |array: &Array| !profile.is_pixel() && array.contents.is_some() && array.element.scalar() != Scalar::Bool;
    let is_table: Vec<bool> = module.arrays.iter().map(is_table).collect();
    let is_indexed = |function: &Function, inst: &Inst| match inst.op {
        Op::ArrayLoad => !is_table[inst.imm as usize],
        Op::ArrayStore => true,
        Op::ConstantLoad => profile.is_pixel() && function.constant(function.args(inst)[1]).is_none(),
        _ => false,
    };
    if !module.functions.iter().any(|function| function.insts().iter().any(|inst| is_indexed(function, inst))) {
        return Ok(());
    }
    let longest = module.arrays.iter().map(|array| array.length).max().unwrap_or(0);
    super::limits::at_most(4505, longest, MAX_LENGTH, "elements in an array", profile).map_err(|error| {
        error.at_span(crate::positions::find(module, |it| {
            it.op == Op::ArrayLoad && module.arrays[it.imm as usize].length == longest
        }))
    })?;
    passes::rewrite_functions(module, "removing indexing", |module, function| {
        let mut rewriter = Rewriter::new(function);
        let mut locals: FxHashMap<u32, Vec<Local>> = FxHashMap::default();
        for (id, inst) in function.iter() {
            if !is_indexed(function, inst) {
                rewriter.copy(id);
                continue;
            }
            let (args, b) = (rewriter.args(id), &mut rewriter.builder);
            let value = if inst.op == Op::ConstantLoad {
                constant_row(b, module, inst, args[0], args[1])
            } else if let Some(contents) = &module.arrays[inst.imm as usize].contents {
                choose(b, args[0], contents.len() as u32, |b, index| b.constant(contents[index as usize]))
            } else {
                let (element, length) =
                    (module.arrays[inst.imm as usize].element, module.arrays[inst.imm as usize].length);
                let elements =
                    locals.entry(inst.imm).or_insert_with(|| (0..length).map(|_| module.add_local(element)).collect());
                access(b, inst, &args, elements)
            };
            rewriter.define(id, value);
        }
        rewriter.finish()
    })?;
    passes::promote_locals(module)
}

/// The first value and the step between rows, if an array only ever holds evenly spaced rows of one uniform.
fn copied_rows(function: &Function, array: u32, length: u32) -> Option<(Operand, u32)> {
    let mut rows = vec![None; length.min(MAX_LENGTH) as usize];
    for store in function.insts().iter().filter(|inst| inst.op == Op::ArrayStore && inst.imm == array) {
        let &[index, value] = function.args(store) else { return None };
        let is_load = function.def(value).op == Op::ConstantLoad && store.mask == (1 << value.lanes()) - 1;
        (is_load && rows.get_mut(function.constant_u32(index)? as usize)?.replace(value).is_none()).then_some(())?;
    }
    let describe = |value: Option<Operand>| {
        let &[buffer, row] = function.args(function.def(value?)) else { return None };
        Some((function.def(buffer).imm, value?.source_lanes().collect::<Vec<_>>(), function.constant_u32(row)?))
    };
    let (buffer, lanes, first) = describe(rows[0])?;
    let step = describe(*rows.get(1)?)?.2.checked_sub(first)?;
    let is_even =
        (0..).zip(&rows).all(|(index, &it)| describe(it) == Some((buffer, lanes.clone(), first + index * step)));
    Some((rows[0]?, step)).filter(|_| is_even && length <= MAX_LENGTH)
}

/// Reads a copy of uniforms where the uniforms are, which a vertex shader can index.
fn index_in_place(module: &mut Module) -> Result {
    passes::rewrite_functions(module, "indexing in place", |module, function| {
        let copies: Vec<_> = (0..)
            .zip(&module.arrays)
            .map(|(number, it)| {
                copied_rows(function, number, it.length).filter(|rows| rows.0.lanes() == it.element.lanes())
            })
            .collect();
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            match (inst.op, copies.get(inst.imm as usize)) {
                (Op::ArrayStore, Some(Some(_))) => {}
                (Op::ArrayLoad, Some(&Some((first, step)))) => {
                    let (load, index) = (function.args(function.def(first)), rewriter.args(id)[0]);
                    let (start, b) = (rewriter.value(load[1]), &mut rewriter.builder);
                    let buffer =
                        b.handle(&module.interface, ResourceId(function.def(load[0]).imm), Operand::NONE, false);
                    let distance = b.binary_int(Op::IMul, index, step.into());
                    let row = b.binary(Op::IAdd, distance, start);
                    let value = b.constant_load(buffer, row);
                    rewriter.define(id, first.over(value));
                }
                _ => rewriter.copy(id),
            }
        }
        rewriter.finish()
    })
}

/// As in Microsoft's compiler, an index out of range gives zero.
fn choose(
    b: &mut Builder,
    index: Operand,
    length: u32,
    mut element: impl FnMut(&mut Builder, u32) -> Operand,
) -> Operand {
    let first = element(b, 0);
    let mut chosen = b.zero(b.type_of(first));
    for start in (0..length).step_by(4) {
        let ty = Scalar::U32.vector((length - start).min(4) as usize);
        let numbers = b.constant(Constant::from_fn(ty, |lane| u64::from(start) + lane as u64));
        let is_named = b.binary(Op::IEq, index, numbers);
        for lane in 0..ty.lanes() {
            let value = element(b, start + lane as u32);
            chosen = b.select(is_named.lane(lane), value, chosen);
        }
    }
    chosen
}

fn access(b: &mut Builder, inst: &Inst, args: &[Operand], elements: &[Local]) -> Operand {
    if inst.op == Op::ArrayLoad {
        return choose(b, args[0], elements.len() as u32, |b, index| b.get(elements[index as usize]));
    }
    for (number, &local) in (0..).zip(elements) {
        let (is_named, old) =
            (b.binary_int(Op::IEq, args[0], number), b.get_lanes(local, inst.mask, local.ty.scalar()));
        let new = b.select(is_named, args[1], old);
        b.set_lanes(local, inst.mask, new);
    }
    Operand::NONE
}

/// The row after the last that an indexed load can reach.
pub(super) fn end_row(load: &Inst, buffer: &Resource) -> u32 {
    match buffer.kind {
        ResourceKind::ConstantBuffer { size } if load.mask == 0 => size / 16,
        _ => load.mask.into(),
    }
}

/// Only the rows that `first + index * stride` can name take part.
fn constant_row(b: &mut Builder, module: &Module, load: &Inst, buffer: Operand, row: Operand) -> Operand {
    let function = b.function();
    let split = |value, op| {
        function.match_op(value, op).and_then(|[rest, constant]| Some((rest, function.constant_u32(constant)?)))
    };
    let resource = &module.interface.resources[function.def(buffer).imm as usize];
    let rows = end_row(load, resource).min(MAX_LENGTH);
    let (scaled, base) = split(row, Op::IAdd).filter(|it| it.1 < rows).unwrap_or((row, 0));
    let (index, stride) = split(scaled, Op::IMul).filter(|it| (1..rows).contains(&it.1)).unwrap_or((scaled, 1));
    let variable = resource
        .variables
        .iter()
        .rfind(|it| it.offset / 16 <= base)
        .filter(|it| it.size > 16 && (base != 0 || scaled == row));
    let (start, end) = variable.map_or((0, rows), |it| (it.offset / 16, (it.offset + it.size).div_ceil(16).min(rows)));
    // The constant part may hold part of the index, as in `a[i + 1]`, so earlier elements are in reach too.
    let before = (base - start) / stride;
    let (first, index) = (base - before * stride, b.binary_int(Op::IAdd, index, before.into()));
    choose(b, index, end.saturating_sub(first).div_ceil(stride), |b, number| {
        let row = b.u32(first + number * stride);
        b.constant_load(buffer, row)
    })
}
