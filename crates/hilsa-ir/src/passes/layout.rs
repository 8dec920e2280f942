//! Turning paths into buffers into rows and byte offsets.

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::{Builder, Inst, MemoryTypeId, MemoryTypes, Module, Op, Operand, PathStep, ResourceId, Scalar, Type};
use smallvec::SmallVec;

const ROW_BYTES: u32 = 16;

/// Removes each [`Op::Member`], but for those of the resources that `keeps`.
pub fn lay_out_memory(module: &mut Module, keeps: impl Fn(ResourceId) -> bool) -> Result {
    if module.types.all().is_empty() {
        return Ok(());
    }
    rewrite_functions(module, "laying out memory", |module, function| {
        let is_laid_out = |inst: &Inst| {
            let handle = || function.def(function.args(inst)[0]);
            inst.op == Op::Member
                && !(matches!(handle().op, Op::Handle | Op::NodeRecord) && keeps(ResourceId(handle().imm)))
        };
        let mut rewriter = Rewriter::new(function);
        rewriter.builder.level = Level::Constants;
        for (id, inst) in function.iter().filter(|(_, inst)| !is_laid_out(inst)) {
            let Some(member) = function.args(inst).first().map(|&it| function.def(it)).filter(|it| is_laid_out(it))
            else {
                rewriter.copy(id);
                continue;
            };
            let path: Values = function.args(member).iter().map(|&index| rewriter.value(index)).collect();
            let (args, b) = (rewriter.args(id), &mut rewriter.builder);
            let mut location = Location::of(b, &module.types, MemoryTypeId(member.imm), &path);
            let value = if inst.op == Op::ConstantLoad {
                location.load_constant(b, inst)
            } else {
                location.advance(b, args[2], 1);
                location.access(b, inst, args)
            };
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}

/// Where a path leads.
struct Location {
    buffer: Operand,
    /// Of a structured buffer.
    element: Operand,
    /// The known part of the byte offset.
    fixed: u32,
    /// The indices that are not known, each with its stride.
    varying: SmallVec<[(Operand, u32); 2]>,
}

impl Location {
    /// `path` starts with the buffer.
    fn of(b: &Builder, types: &MemoryTypes, root: MemoryTypeId, path: &[Operand]) -> Self {
        let mut location = Self { buffer: path[0], element: Operand::NONE, fixed: 0, varying: SmallVec::new() };
        let mut indices = path[1..].iter().copied();
        types.walk(root, path[1..].iter().map(|&index| b.function().constant_u32(index)), |step| {
            let index = indices.next().unwrap_or_default();
            match step {
                PathStep::Member(offset) => location.fixed = location.fixed.wrapping_add(offset),
                PathStep::Stride(stride) => location.advance(b, index, stride),
                PathStep::Element(_) => location.element = index,
            }
        });
        location
    }

    fn advance(&mut self, b: &Builder, index: Operand, stride: u32) {
        match b.function().constant_u32(index) {
            Some(index) => self.fixed = self.fixed.wrapping_add(index.wrapping_mul(stride)),
            None => self.varying.push((index, stride)),
        }
    }

    /// The offset `bytes` further on, in units that divide every stride.
    fn offset(&self, b: &mut Builder, bytes: u32, unit: u32) -> Operand {
        let fixed = self.fixed.wrapping_add(bytes) / unit;
        let sum = self.varying.iter().fold(None, |sum, &(index, stride)| {
            let term = if stride == unit { index } else { b.binary_int(Op::IMul, index, (stride / unit).into()) };
            Some(sum.map_or(term, |sum| b.binary(Op::IAdd, sum, term)))
        });
        match sum {
            None => b.u32(fixed),
            Some(sum) if fixed == 0 => sum,
            Some(sum) => b.binary_int(Op::IAdd, sum, fixed.into()),
        }
    }

    /// Reads a vector from the rows of a constant buffer.
    fn load_constant(&self, b: &mut Builder, load: &Inst) -> Operand {
        let is_by_rows = self.varying.iter().all(|(_, stride)| stride.is_multiple_of(ROW_BYTES));
        let (load_row, mut row) = (load.with_type(Type::F32X4), Operand::NONE);
        let mut word = |b: &mut Builder, bytes: u32| {
            let lane = self.fixed.wrapping_add(bytes) % ROW_BYTES / 4;
            if is_by_rows {
                if row.is_none() || lane == 0 {
                    let number = self.offset(b, bytes, ROW_BYTES);
                    row = b.emit(load_row, &[self.buffer, number]);
                }
                return row.lane(lane as usize);
            }
            let words = self.offset(b, bytes, 4);
            let (number, lane) = (b.binary_int(Op::UShr, words, 2), b.binary_int(Op::And, words, 3));
            let row = b.emit(load_row, &[self.buffer, number]);
            (1..4).fold(row.lane(0), |chosen, other| {
                let is_other = b.binary_int(Op::IEq, lane, other as u64);
                b.select(is_other, row.lane(other), chosen)
            })
        };
        if load.ty.scalar().bits() == 16 {
            let mut half = |bytes: u32| {
                let word = word(b, bytes);
                let halves = b.bitcast(word, load.ty.scalar());
                if self.varying.iter().all(|(_, stride)| stride.is_multiple_of(4)) {
                    return halves.lane((self.fixed.wrapping_add(bytes) % 4 / 2) as usize);
                }
                let number = self.offset(b, bytes, 2);
                let parity = b.binary_int(Op::And, number, 1);
                let is_high = b.binary_int(Op::INe, parity, 0);
                b.select(is_high, halves.lane(1), halves.lane(0))
            };
            let lanes: Values = (0..load.ty.lanes() as u32).map(|lane| half(2 * lane)).collect();
            return b.compose(&lanes);
        }
        let words: Values = (0..load.ty.bits() / 8).step_by(4).map(|bytes| word(b, bytes)).collect();
        let join = |words: &[Operand]| {
            let joined = b.compose(words);
            b.bitcast(joined, load.ty.scalar())
        };
        let parts: Values = words.chunks(4).map(join).collect();
        b.compose(&parts)
    }

    /// Repeats a load, store or atomic on a structured buffer. Wide numbers move as at most four words at a time.
    fn access(&self, b: &mut Builder, inst: &Inst, mut args: Values) -> Operand {
        (args[0], args[1]) = (self.buffer, self.element);
        let ty = if inst.op == Op::BufferStore { b.type_of(args[3]) } else { inst.ty };
        if inst.op == Op::Atomic || ty.scalar().bits() != 64 {
            args[2] = self.offset(b, 0, 1);
            return b.emit(*inst, &args);
        }
        let mut parts = Values::new();
        for first in (0..ty.lanes()).step_by(2) {
            let lanes = first..ty.lanes().min(first + 2);
            let offset = self.offset(b, 8 * first as u32, 1);
            if inst.op == Op::BufferStore {
                let words = b.bitcast(args[3].swizzle(lanes), Scalar::U32);
                b.emit(*inst, &[args[0], args[1], offset, words]);
            } else {
                let words = b.emit(inst.with_type(Scalar::U32.vector(2 * lanes.len())), &[args[0], args[1], offset]);
                parts.push(b.bitcast(words, ty.scalar()));
            }
        }
        if parts.is_empty() { Operand::NONE } else { b.compose(&parts) }
    }
}
