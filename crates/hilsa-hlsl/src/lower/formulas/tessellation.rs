//! The `Process...TessFactors` intrinsics, as FXC expands them.

use super::transcendental::scaled;
use crate::intrinsic::{TessFactors, TessPatch};
use crate::lower::emitter::Emitter;
use hilsa_ir::{Op, Operand, Partitioning, Scalar};

/// The values of the three outputs, or of the two for an isoline.
pub fn tess_factors(code: &mut Emitter, factors: TessFactors, edges: Operand, scale: Operand) -> [Operand; 3] {
    let rounded_edges = clamped_factor(code, edges);
    let rounded_edges = rounded_factor(code, rounded_edges);
    if factors.patch == TessPatch::Isoline {
        let density = clamped_factor(code, scale);
        [rounded_edges, rounded_factor(code, density), Operand::NONE]
    } else {
        let inside = inside_factor(code, factors, edges, scale);
        let rounded = rounded_factor(code, inside);
        match factors.patch {
            // FXC puts the rounded factor in the second place of the unrounded ones.
            TessPatch::Quad => [rounded_edges, rounded.splat(2), code.builder.compose(&[inside, rounded])],
            _ => [rounded_edges, rounded, inside],
        }
    }
}

fn clamped_factor(code: &mut Emitter, factor: Operand) -> Operand {
    let (least, most) = match code.module.interface.properties.partitioning {
        Partitioning::FractionalOdd => (1.0, 63.0),
        Partitioning::FractionalEven => (2.0, 64.0),
        _ => (1.0, 64.0),
    };
    let raised = code.builder.binary_float(Op::FMax, factor, least);
    code.builder.binary_float(Op::FMin, raised, most)
}

fn rounded_factor(code: &mut Emitter, factor: Operand) -> Operand {
    const MANTISSA: u64 = 0x007f_ffff;
    match code.module.interface.properties.partitioning {
        Partitioning::Integer => code.builder.unary(Op::Ceil, factor),
        Partitioning::Pow2 => {
            let bits = code.builder.bitcast(factor, Scalar::U32);
            let carried = code.builder.binary_int(Op::IAdd, bits, MANTISSA);
            let power = code.builder.binary_int(Op::And, carried, !MANTISSA);
            code.builder.bitcast(power, Scalar::F32)
        }
        _ => factor,
    }
}

fn combined_edges(code: &mut Emitter, TessFactors { patch, reduction }: TessFactors, edges: Operand) -> Operand {
    // As documented. FXC has a triangle's average and minimum the wrong way round.
    if patch == TessPatch::Triangle {
        let two = code.builder.binary(reduction, edges.lane(0), edges.lane(1));
        let three = code.builder.binary(reduction, two, edges.lane(2));
        return if reduction == Op::FAdd { scaled(code, three, 1.0 / 3.0) } else { three };
    }
    let axes = code.builder.binary(reduction, edges.swizzle([0, 1]), edges.swizzle([2, 3]));
    let combined =
        if patch == TessPatch::Quad { code.builder.binary(reduction, axes.lane(0), axes.lane(1)) } else { axes };
    if reduction == Op::FAdd { scaled(code, combined, 0.25 * combined.lanes() as f64) } else { combined }
}

fn inside_factor(code: &mut Emitter, factors: TessFactors, edges: Operand, scale: Operand) -> Operand {
    let edges = code.builder.binary_float(Op::FMax, edges, 1.0);
    let (combined, scale) = (combined_edges(code, factors, edges), code.builder.unary(Op::Saturate, scale));
    let scaled = code.builder.binary(Op::FMul, combined, scale);
    let mut inside = clamped_factor(code, scaled);
    if code.module.interface.properties.partitioning == Partitioning::FractionalOdd {
        let average = TessFactors { reduction: Op::FAdd, ..factors };
        let other = if factors.reduction == Op::FMin { combined_edges(code, average, edges) } else { combined };
        inside = raised_toward_three(code, inside, other);
        if factors.patch == TessPatch::QuadAxes {
            let larger = code.builder.binary(Op::FMax, inside.lane(0), inside.lane(1));
            inside = raised_toward_three(code, inside, larger);
        }
    }
    inside
}

/// A factor below three gives way to `other`, up to three.
fn raised_toward_three(code: &mut Emitter, factor: Operand, other: Operand) -> Operand {
    let (is_small, other) =
        (code.builder.binary_float(Op::FLt, factor, 3.0), code.builder.binary_float(Op::FMin, other, 3.0));
    code.builder.select(is_small, other, factor)
}
