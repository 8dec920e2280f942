//! The `Process...TessFactors` intrinsics, as FXC expands them.

use super::Lowerer;
use crate::ast::ExprId;
use crate::intrinsic::{TessFactors, TessPatch};
use crate::source::Result;
use crate::types::{Base, Numeric};
use hilsa_ir::{Op, Operand, Partitioning, Scalar};

impl Lowerer<'_> {
    pub(super) fn tess_factors(
        &mut self,
        factors: TessFactors,
        edges: Operand,
        scale: Operand,
        outputs: &[ExprId],
    ) -> Result {
        let rounded_edges = self.clamped_factor(edges);
        let rounded_edges = self.rounded_factor(rounded_edges);
        let results = if factors.patch == TessPatch::Isoline {
            let density = self.clamped_factor(scale);
            [rounded_edges, self.rounded_factor(density), Operand::NONE]
        } else {
            let inside = self.inside_factor(factors, edges, scale);
            let rounded = self.rounded_factor(inside);
            match factors.patch {
                // FXC puts the rounded factor in the second place of the unrounded ones.
                TessPatch::Quad => [rounded_edges, rounded.splat(2), self.builder.compose(&[inside, rounded])],
                _ => [rounded_edges, rounded, inside],
            }
        };
        let mut pairs = outputs.iter().zip(results);
        pairs.try_for_each(|(&output, result)| {
            self.write_out(output, &[result], Numeric::lanes(Base::Float, result.lanes()).into())
        })
    }

    fn clamped_factor(&mut self, factor: Operand) -> Operand {
        let (least, most) = match self.module.interface.properties.partitioning {
            Partitioning::FractionalOdd => (1.0, 63.0),
            Partitioning::FractionalEven => (2.0, 64.0),
            _ => (1.0, 64.0),
        };
        let raised = self.builder.binary_float(Op::FMax, factor, least);
        self.builder.binary_float(Op::FMin, raised, most)
    }

    fn rounded_factor(&mut self, factor: Operand) -> Operand {
        const MANTISSA: u64 = 0x007f_ffff;
        match self.module.interface.properties.partitioning {
            Partitioning::Integer => self.builder.unary(Op::Ceil, factor),
            Partitioning::Pow2 => {
                let bits = self.builder.bitcast(factor, Scalar::U32);
                let carried = self.builder.binary_int(Op::IAdd, bits, MANTISSA);
                let power = self.builder.binary_int(Op::And, carried, !MANTISSA);
                self.builder.bitcast(power, Scalar::F32)
            }
            _ => factor,
        }
    }

    fn combined_edges(&mut self, TessFactors { patch, reduction }: TessFactors, edges: Operand) -> Operand {
        // As documented. FXC has a triangle's average and minimum the wrong way round.
        if patch == TessPatch::Triangle {
            let two = self.builder.binary(reduction, edges.lane(0), edges.lane(1));
            let three = self.builder.binary(reduction, two, edges.lane(2));
            return if reduction == Op::FAdd { self.scaled(three, 1.0 / 3.0) } else { three };
        }
        let axes = self.builder.binary(reduction, edges.swizzle([0, 1]), edges.swizzle([2, 3]));
        let combined =
            if patch == TessPatch::Quad { self.builder.binary(reduction, axes.lane(0), axes.lane(1)) } else { axes };
        if reduction == Op::FAdd { self.scaled(combined, 0.25 * combined.lanes() as f64) } else { combined }
    }

    fn inside_factor(&mut self, factors: TessFactors, edges: Operand, scale: Operand) -> Operand {
        let edges = self.builder.binary_float(Op::FMax, edges, 1.0);
        let (combined, scale) = (self.combined_edges(factors, edges), self.builder.unary(Op::Saturate, scale));
        let scaled = self.builder.binary(Op::FMul, combined, scale);
        let mut inside = self.clamped_factor(scaled);
        if self.module.interface.properties.partitioning == Partitioning::FractionalOdd {
            let average = TessFactors { reduction: Op::FAdd, ..factors };
            let other = if factors.reduction == Op::FMin { self.combined_edges(average, edges) } else { combined };
            inside = self.raised_toward_three(inside, other);
            if factors.patch == TessPatch::QuadAxes {
                let larger = self.builder.binary(Op::FMax, inside.lane(0), inside.lane(1));
                inside = self.raised_toward_three(inside, larger);
            }
        }
        inside
    }

    /// A factor below three gives way to `other`, up to three.
    fn raised_toward_three(&mut self, factor: Operand, other: Operand) -> Operand {
        let (is_small, other) =
            (self.builder.binary_float(Op::FLt, factor, 3.0), self.builder.binary_float(Op::FMin, other, 3.0));
        self.builder.select(is_small, other, factor)
    }
}
