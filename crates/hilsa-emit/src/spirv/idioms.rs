//! Writing matrix products, `normalize`, `pow` and their like as SPIR-V's own instructions, as DXC does.
//!
//! The IR has them in parts. Each is recognised at its last part, and the earlier parts, which are written already, go
//! when [`Writer::remove_unused_values`](super::writer::Writer::remove_unused_values) finds that nothing needs them.

use super::body::{Body, Derived};
use super::writer::{Id, Words};
use ::spirv::{GlslStd450Op as Glsl, Op as Spv};
use hilsa_ir::{Flags, Inst, Op, Operand, Type};
use smallvec::SmallVec;

/// A row of a matrix that has been loaded whole.
#[derive(Clone, Copy)]
pub(super) struct LoadedRow {
    pub matrix: Id,
    pub index: usize,
    /// How many rows the matrix has.
    pub count: usize,
}

pub(super) struct Idioms<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

fn both_ways([a, b]: [Operand; 2]) -> [[Operand; 2]; 2] {
    [[a, b], [b, a]]
}

fn is_splat(operand: Operand) -> bool {
    operand == operand.splat(operand.lanes())
}

impl<'e, 'a> Idioms<'e, 'a> {
    /// `None` unless the module has DXC's interface, and may round otherwise than the IR says.
    pub fn of(body: &'e mut Body<'a>) -> Option<Self> {
        (body.dxc().is_some() && !body.module.interface.properties.ieee_strict).then_some(Self { body })
    }

    fn is_free(inst: &Inst) -> bool {
        !inst.flags.intersects(Flags::PRECISE | Flags::MIN_PRECISION)
    }

    fn parts<const N: usize>(&self, value: Operand, op: Op) -> Option<[Operand; N]> {
        self.body.function.match_op(value, op).filter(|_| Self::is_free(self.body.function.def(value)))
    }

    fn dot_parts(&self, value: Operand) -> Option<[Operand; 2]> {
        let def = Some(self.body.function.def(value)).filter(|def| def.op == Op::Dot && Self::is_free(def))?;
        self.body.function.args(def).try_into().ok()
    }

    fn extended(&mut self, function: Glsl, ty: Type, operands: &[Operand]) -> Id {
        let operands = self.body.values(operands);
        self.body.w.glsl(function, ty, &operands)
    }

    /// `None` if the instruction ends no idiom.
    pub fn write(&mut self, inst: &Inst, args: &[Operand]) -> Option<Id> {
        let ty = Some(inst.ty).filter(|_| Self::is_free(inst))?;
        match (inst.op, args) {
            (Op::Sqrt, &[square]) if ty.lanes() == 1 => {
                let [vector, _] = self.dot_parts(square).filter(|[a, b]| a == b)?;
                Some(self.extended(Glsl::Length, ty, &[vector]))
            }
            (Op::FMul, &[a, b]) => {
                let is_normalized = |&[vector, scale]: &[Operand; 2]| {
                    self.parts(scale, Op::Rsqrt).and_then(|[square]| self.dot_parts(square)) == Some([vector; 2])
                };
                let [vector, _] = both_ways([a, b]).into_iter().find(is_normalized)?;
                Some(self.extended(Glsl::Normalize, ty, &[vector]))
            }
            (Op::Exp2, &[product]) => {
                let power = |[logarithm, exponent]: [Operand; 2]| {
                    self.parts(logarithm, Op::Log2).map(|[base]| [base, exponent])
                };
                let operands = both_ways(self.parts(product, Op::FMul)?).into_iter().find_map(power)?;
                Some(self.extended(Glsl::Pow, ty, &operands))
            }
            (Op::Mad, &[a, b, addend]) if ty.lanes() > 1 => both_ways([a, b])
                .into_iter()
                .find_map(|factors| self.cross(ty, factors, addend).or_else(|| self.scaled_sum(ty, factors, addend))),
            _ => None,
        }
    }

    fn cross(&mut self, ty: Type, [a_yzx, b_zxy]: [Operand; 2], addend: Operand) -> Option<Id> {
        let [second] = self.parts(addend, Op::FNeg).filter(|_| ty.lanes() == 3)?;
        let (a, b) = (a_yzx.swizzle([2, 0, 1]), b_zxy.swizzle([1, 2, 0]));
        let is_cross = both_ways(self.parts(second, Op::FMul)?).contains(&[a.swizzle([2, 0, 1]), b.swizzle([1, 2, 0])]);
        is_cross.then(|| self.extended(Glsl::Cross, ty, &[a, b]))
    }

    /// `vector * scale + addend`, where `scale` is one number.
    fn scaled_sum(&mut self, ty: Type, [vector, scale]: [Operand; 2], addend: Operand) -> Option<Id> {
        if !is_splat(scale) || self.body.function.constant(scale).is_some() {
            return None;
        }
        let twice = self.parts(scale, Op::FNeg).and_then(|[twice]| self.parts(twice, Op::FAdd)).filter(|[a, b]| a == b);
        if twice
            .and_then(|[along, _]| self.dot_parts(along))
            .is_some_and(|it| both_ways(it).contains(&[addend, vector]))
        {
            return Some(self.extended(Glsl::Reflect, ty, &[addend, vector]));
        }
        self.combination(ty, [vector, scale], addend).or_else(|| {
            let factors = self.body.values(&[vector, scale.lane(0)]);
            let terms = [self.body.w.op(Spv::VectorTimesScalar, ty, &factors), self.body.value(addend)];
            Some(self.body.w.op(Spv::FAdd, ty, &terms))
        })
    }

    /// A sum of vectors, each times a lane of one other.
    fn combination(&mut self, ty: Type, [vector, scale]: [Operand; 2], addend: Operand) -> Option<Id> {
        let (mut terms, mut rest) = (SmallVec::<[[Operand; 2]; 4]>::from_elem([vector, scale], 1), Some(addend));
        while let Some(sum) = rest {
            let factors;
            (factors, rest) = match self.parts(sum, Op::Mad) {
                Some([a, b, addend]) if terms.len() < 3 => ([a, b], Some(addend)),
                _ => (self.parts(sum, Op::FMul)?, None),
            };
            terms.insert(0, both_ways(factors).into_iter().find(|[_, it]| is_splat(*it) && it.inst() == scale.inst())?);
        }
        let weights = Operand::from_lanes(scale.inst(), terms.iter().map(|[_, scale]| scale.source_lane(0)));
        let vectors: SmallVec<[Operand; 4]> = terms.iter().map(|[vector, _]| *vector).collect();
        Some(self.product(ty, &vectors, weights, false))
    }

    /// A vector of the dot products of one vector with others.
    pub fn dots(&mut self, ty: Type, lanes: &[Operand]) -> Option<Id> {
        let source = |&lane: &Operand| self.dot_parts(self.body.function.lane_source(lane));
        let dots: SmallVec<[[Operand; 2]; 4]> = lanes.iter().map(source).collect::<Option<_>>()?;
        let others = |shared: Operand| -> Option<SmallVec<[Operand; 4]>> {
            dots.iter().map(|&dot| both_ways(dot).into_iter().find(|it| it[0] == shared).map(|it| it[1])).collect()
        };
        let (shared, others) = dots.first()?.iter().find_map(|&shared| Some((shared, others(shared)?)))?;
        (lanes.len() == ty.lanes() && lanes.len() > 1).then(|| self.product(ty, &others, shared, true))
    }

    /// The matrix that has these columns, times a vector. With `is_vector_first`, the other way round.
    fn product(&mut self, ty: Type, columns: &[Operand], vector: Operand, is_vector_first: bool) -> Id {
        let ids: Words = self.body.values(columns);
        let row = |index: usize| {
            self.body.loaded_rows.get(&ids[index]).filter(|row| (row.index, row.count) == (index, ids.len()))
        };
        let loaded = row(0)
            .map(|row| row.matrix)
            .filter(|&it| (1..ids.len()).all(|index| row(index).is_some_and(|row| row.matrix == it)));
        let matrix = loaded.unwrap_or_else(|| {
            let key = Derived::Matrix(std::array::from_fn(|index| ids.get(index).copied().unwrap_or(0)));
            self.body.recall(key).unwrap_or_else(|| {
                let column = self.body.w.ty(ty.with_lanes(columns[0].lanes()));
                let matrix_type = self.body.w.plain_type(Spv::TypeMatrix, &[column, ids.len() as u32]);
                let matrix = self.body.w.typed(Spv::CompositeConstruct, matrix_type, &ids);
                self.body.remember(key, matrix)
            })
        });
        let vector = self.body.value(vector);
        // A matrix that was loaded has these as its rows.
        if is_vector_first != loaded.is_some() {
            self.body.w.op(Spv::VectorTimesMatrix, ty, &[vector, matrix])
        } else {
            self.body.w.op(Spv::MatrixTimesVector, ty, &[matrix, vector])
        }
    }
}
