//! Vectors, matrices, arrays and structures as values.

use super::declarations::Kind;
use super::values::{Leaves, Value, lanes_of};
use super::words::Instruction;
use super::{Id, Lifter};
use crate::Result;
use ::spirv::Op as Spv;
use hilsa_ir::{Op, Operand};
use smallvec::smallvec;
use std::ops::Range;

impl Lifter<'_> {
    pub(super) fn composite(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        let (ty, ids) = (instruction.words[0], instruction.from(2));
        Ok(Some(match instruction.op {
            Spv::Undef => self.leaf_types(ty)?.into_iter().map(|ty| self.b.zero(ty)).collect(),
            Spv::CopyLogical => self.leaves(instruction.first::<3>()?[2])?,
            Spv::CompositeConstruct => {
                let mut leaves = Leaves::new();
                for &id in ids {
                    leaves.extend(self.leaves(id)?);
                }
                if let Kind::Number { .. } = self.kind(ty)? { smallvec![self.compose(&leaves)?] } else { leaves }
            }
            Spv::CompositeExtract => match self.part(instruction.first::<3>()?[2], instruction.from(3))? {
                (leaves, range, Some(lane)) => smallvec![leaves[range.start].lane(lane)],
                (leaves, range, None) => leaves[range].into(),
            },
            Spv::CompositeInsert => {
                let [_, _, new, whole] = instruction.first()?;
                let (mut leaves, range, lane) = self.part(whole, instruction.from(4))?;
                let mut new = self.leaves(new)?;
                self.ensure(new.len() == range.len(), "the new part has another type")?;
                if let Some(lane) = lane {
                    let lane = self.b.u32(lane as u32);
                    new[0] = self.insert_lane(leaves[range.start], lane, new[0])?;
                }
                leaves[range].copy_from_slice(&new);
                leaves
            }
            Spv::VectorShuffle => {
                let lanes = self.numbers::<2>(ids)?.map(lanes_of).concat();
                let chosen: Leaves =
                    ids[2..].iter().map(|&index| *lanes.get(index as usize).unwrap_or(&lanes[0])).collect();
                smallvec![self.compose(&chosen)?]
            }
            Spv::VectorExtractDynamic => {
                let ([vector], index) = (self.numbers(ids)?, self.word(instruction.first::<4>()?[3])?);
                smallvec![self.extract_lane(vector, index)?]
            }
            Spv::VectorInsertDynamic => {
                let ([vector, value], index) = (self.numbers(ids)?, self.word(instruction.first::<5>()?[4])?);
                smallvec![self.insert_lane(vector, index, value)?]
            }
            Spv::Select => {
                let [_, _, condition, a, b] = instruction.first()?;
                let (condition, a, b) = (self.number(condition)?, self.alternative(a)?, self.alternative(b)?);
                a.into_iter().zip(b).map(|(a, b)| self.op(Op::Select, &[condition, a, b])).collect::<Result<_>>()?
            }
            _ => return self.matrix_operation(instruction),
        }))
    }

    /// A composite's leaves, those that indices lead to, and the lane if they lead into a vector.
    fn part(&mut self, id: Id, indices: &[u32]) -> Result<(Leaves, Range<usize>, Option<usize>)> {
        let (mut ty, Value::Numbers(leaves)) = self.value(id)? else { return self.bad("this is no composite") };
        let (mut first, mut lane) = (0, None);
        for &index in indices {
            match self.kind(ty)? {
                Kind::Number { ty, .. } if (index as usize) < ty.lanes() && lane.is_none() => {
                    lane = Some(index as usize)
                }
                Kind::Array { element, length: Some(length), .. } if index < length => {
                    (ty, first) = (element, first + index as usize * self.checked_leaves(element)?);
                }
                Kind::Struct(members) if (index as usize) < members.len() => {
                    first +=
                        members[..index as usize].iter().map(|&it| self.checked_leaves(it)).sum::<Result<usize>>()?;
                    ty = members[index as usize];
                }
                _ => return self.bad("an index is out of range"),
            }
        }
        let range = first..first + self.checked_leaves(ty)?;
        let has_lane = |lane| leaves.get(first).is_some_and(|leaf: &Operand| lane < leaf.lanes());
        self.ensure(
            range.end <= leaves.len() && lane.is_none_or(has_lane),
            "a value has another type than is declared",
        )?;
        Ok((leaves, range, lane))
    }

    /// The columns of a matrix, or a vector as one column.
    pub(super) fn columns(&mut self, id: Id) -> Result<Leaves> {
        let columns = self.leaves(id)?;
        let is_alike = |&column: &Operand| self.b.type_of(column) == self.b.type_of(columns[0]);
        self.ensure((1..=4).contains(&columns.len()) && columns.iter().all(is_alike), "a matrix is needed")?;
        Ok(columns)
    }

    fn matrix_operation(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        use Spv::{
            MatrixTimesMatrix, MatrixTimesScalar, MatrixTimesVector, OuterProduct, Transpose, VectorTimesMatrix,
        };
        let op = instruction.op;
        if op == Transpose {
            let columns = self.columns(instruction.first::<3>()?[2])?;
            let row = |row| self.b.compose(&columns.iter().map(|column| column.lane(row)).collect::<Leaves>());
            return Ok(Some((0..columns[0].lanes()).map(row).collect()));
        }
        if !matches!(op, MatrixTimesMatrix | MatrixTimesScalar | MatrixTimesVector | OuterProduct | VectorTimesMatrix) {
            return Ok(None);
        }
        let [_, _, left, right] = instruction.first()?;
        let (left, right) = (self.columns(left)?, self.columns(right)?);
        let product: Result<Leaves> = match op {
            MatrixTimesScalar => left.iter().map(|&column| self.op(Op::FMul, &[column, right[0]])).collect(),
            OuterProduct => lanes_of(right[0]).iter().map(|&lane| self.op(Op::FMul, &[left[0], lane])).collect(),
            VectorTimesMatrix => {
                let lanes =
                    right.iter().map(|&column| self.op(Op::Dot, &[left[0], column])).collect::<Result<Leaves>>()?;
                Ok(smallvec![self.compose(&lanes)?])
            }
            _ => right.iter().map(|&column| self.combine(&left, column)).collect(),
        };
        product.map(Some)
    }

    /// A matrix times a vector.
    fn combine(&mut self, columns: &[Operand], weights: Operand) -> Result<Operand> {
        self.ensure(columns.len() == weights.lanes(), "the sizes of a product do not agree")?;
        let first = self.op(Op::FMul, &[columns[0], weights.lane(0)])?;
        (1..columns.len()).try_fold(first, |sum, index| self.op(Op::Mad, &[columns[index], weights.lane(index), sum]))
    }

    /// By expansion along the first of these columns, over these rows.
    pub(super) fn determinant(&mut self, columns: &[Operand], rows: &[usize]) -> Result<Operand> {
        let mut sum = None;
        for (position, &row) in rows.iter().enumerate() {
            let mut term = columns[0].lane(row);
            if rows.len() > 1 {
                let minor = self.determinant(&columns[1..], &without(rows, position))?;
                term = self.op(Op::FMul, &[term, minor])?;
            }
            sum = Some(sum.map_or(Ok(term), |sum| self.op([Op::FAdd, Op::FSub][position % 2], &[sum, term]))?);
        }
        sum.map_or_else(|| self.bad("a matrix is empty"), Ok)
    }

    pub(super) fn inverse(&mut self, columns: &[Operand], rows: &[usize]) -> Result<Leaves> {
        let determinant = self.determinant(columns, rows)?;
        let mut inverse = Leaves::new();
        for row in 0..rows.len() {
            let cofactor = |column: usize| {
                let minor = self.determinant(&without(columns, column), &without(rows, row))?;
                if (row + column) % 2 == 1 { self.op(Op::FNeg, &[minor]) } else { Ok(minor) }
            };
            let cofactors = (0..rows.len()).map(cofactor).collect::<Result<Leaves>>()?;
            let cofactors = self.compose(&cofactors)?;
            inverse.push(self.op(Op::FDiv, &[cofactors, determinant])?);
        }
        Ok(inverse)
    }
}

fn without<T: Copy>(items: &[T], index: usize) -> Vec<T> {
    [&items[..index], &items[index + 1..]].concat()
}
