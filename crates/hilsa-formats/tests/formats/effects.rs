//! Effects, and the expressions that their runtime evaluates.

use crate::listings::assert_is_microsofts;
use crate::{binaries, for_seeds, one_of, some};
use hilsa_formats::effect::{self, Effect, Expression, ExpressionOp as Op, Lane, Step, Table, Version};
use hilsa_formats::listing::Literals;

#[test]
fn listings_are_microsofts() {
    for (path, bytes) in binaries(&["fxo"]) {
        let effect = Effect::read(&bytes).unwrap();
        let listing = effect::disassemble(&effect, Literals::Rounded).unwrap();
        match effect.version {
            // Microsoft's compiler lists none of these.
            Version::V2_0 => hilsa_expect::check_file(path.with_extension("txt"), &listing),
            _ => assert_is_microsofts(&listing, &path),
        }
    }
}

#[test]
fn effects_come_back() {
    for (path, bytes) in binaries(&["fxo"]) {
        let effect = Effect::read(&bytes).unwrap();
        assert!(Effect::read(&effect.write()).unwrap() == effect, "{}", path.display());
    }
}

/// What one operation makes of literals.
fn evaluate(op: Op, operands: &[u32]) -> u32 {
    let sources = (0..operands.len() as u32).map(|place| Lane::new(Table::Literal, place)).collect();
    let step = Step { op, width: 1, repeats_first: false, sources, result: Lane::new(Table::Output, 0) };
    let expression = Expression { inputs: Vec::new(), literals: operands.into(), steps: vec![step] };
    expression.run(|_| None, false).unwrap()[&(Table::Output, 0)]
}

#[test]
fn operations_on_integers() {
    #[rustfmt::skip]
    let cases: &[(Op, &[i32], i32)] = &[
        (Op::INT_ADD, &[-7, 2], -5), (Op::INT_MULTIPLY, &[-7, 2], -14), (Op::INT_DIVIDE, &[-7, 2], -3),
        (Op::UINT_DIVIDE, &[-2, 2], i32::MAX), (Op::UINT_DIVIDE, &[7, 0], -1), (Op::UINT_REMAINDER, &[7, 4], 3),
        (Op::INT_NEGATE, &[7], -7), (Op::NOT, &[7], -8), (Op::AND, &[6, 3], 2), (Op::OR, &[6, 3], 7), (Op::XOR, &[6, 3], 5),
        (Op::INT_MIN, &[-7, 2], -7), (Op::INT_MAX, &[-7, 2], 2), (Op::UINT_MIN, &[-7, 2], 2), (Op::UINT_MAX, &[-7, 2], -7),
        (Op::INT_LESS, &[-7, 2], -1), (Op::UINT_LESS, &[-7, 2], 0), (Op::INT_GREATER_EQUAL, &[2, 2], -1),
        (Op::UINT_GREATER_EQUAL, &[2, -7], 0), (Op::INT_EQUAL, &[2, 2], -1), (Op::INT_NOT_EQUAL, &[2, 2], 0),
        (Op::SHIFT_LEFT, &[3, 33], 6), (Op::INT_SHIFT_RIGHT, &[-8, 2], -2), (Op::UINT_SHIFT_RIGHT, &[-8, 28], 15),
        (Op::SELECT, &[4, 5, 6], 5), (Op::SELECT, &[0, 5, 6], 6), (Op::INT_TO_BOOL, &[4], -1), (Op::BOOL_TO_INT, &[-1], 1),
    ];
    for &(op, operands, expected) in cases {
        let operands: Vec<_> = operands.iter().map(|&number| number as u32).collect();
        assert_eq!(evaluate(op, &operands) as i32, expected, "{} {operands:?}", op.name());
    }
}

#[test]
fn operations_on_floats() {
    use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, FRAC_PI_6};
    #[rustfmt::skip]
    let cases: &[(Op, &[f32], f32)] = &[
        (Op::ADD, &[7.0, -2.0], 5.0), (Op::MULTIPLY, &[7.0, -2.0], -14.0), (Op::DIVIDE, &[7.0, -2.0], -3.5),
        (Op::NEGATE, &[7.0], -7.0), (Op::RECIPROCAL, &[4.0], 0.25), (Op::FRACTION, &[-1.25], 0.75), (Op::EXP2, &[3.0], 8.0),
        (Op::LOG2, &[-8.0], 3.0), (Op::RSQRT, &[-4.0], 0.5), (Op::SQRT, &[9.0], 3.0), (Op::SINE, &[FRAC_PI_6], 0.5),
        (Op::COSINE, &[0.0], 1.0), (Op::ASIN, &[0.5], FRAC_PI_6), (Op::ACOS, &[0.0], FRAC_PI_2), (Op::ATAN, &[1.0], FRAC_PI_4),
        (Op::ATAN2, &[1.0, 0.0], FRAC_PI_2), (Op::ROUND, &[2.5], 2.0), (Op::FLOOR, &[-1.5], -2.0), (Op::CEIL, &[-1.5], -1.0),
        (Op::MIN, &[7.0, -2.0], -2.0), (Op::MAX, &[7.0, -2.0], 7.0), (Op::LESS, &[2.0, 2.0], 0.0),
        (Op::GREATER_EQUAL, &[2.0, 2.0], 1.0), (Op::COMPARE, &[0.0, 5.0, 6.0], 5.0), (Op::COMPARE, &[-1.0, 5.0, 6.0], 6.0),
        (Op::SCATTERED_DOT, &[1.0, 2.0, 10.0, 100.0], 210.0),
    ];
    for &(op, operands, expected) in cases {
        let bits: Vec<_> = operands.iter().map(|number| number.to_bits()).collect();
        assert!((f32::from_bits(evaluate(op, &bits)) - expected).abs() < 1e-6, "{} {operands:?}", op.name());
    }
}

#[test]
fn any_expression_comes_back() {
    for_seeds(100, |random| {
        let lane = |random: &mut fastrand::Rng| Lane {
            index: random.bool().then_some((Table::Temporary, 1)),
            ..Lane::new(one_of(random, &[Table::Literal, Table::Temporary]), random.u32(..8))
        };
        let steps = some(random, 4, |random| Step {
            op: one_of(random, &[Op::ADD, Op::INT_MIN, Op::DOT]),
            width: random.u8(1..=4),
            repeats_first: random.bool(),
            sources: vec![lane(random), lane(random)],
            result: Lane::new(Table::Output, random.u32(..8)),
        });
        let expression = Expression { inputs: Vec::new(), literals: (0..8).map(|_| random.u32(..)).collect(), steps };
        assert_eq!(Expression::read(&expression.write(Version::V5_0)).unwrap(), expression);
    });
}
