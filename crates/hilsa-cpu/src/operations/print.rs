//! `printf`

use super::Step;
use hilsa_ir::Constant;
use sprintf::Printf;

/// What one lane prints. The IR has made sure that each conversion has a scalar of its own kind.
pub(super) fn text(format: &str, step: Step, lane: usize) -> String {
    // The IR's integers have no sign, so the letter of the conversion says which to print.
    let conversions = format.replace("%%", "");
    let letters =
        conversions.split('%').skip(1).map(|rest| rest.chars().find(|&it| it.is_ascii_alphabetic() && it != 'l'));
    let argument = |(index, letter)| boxed(step.arg(index, lane), matches!(letter, Some('d' | 'i')));
    let values: Vec<_> = (0..step.args.len()).zip(letters).map(argument).collect();
    sprintf::vsprintf(format, &Vec::from_iter(values.iter().map(|value| &**value))).unwrap_or_else(|_| format.into())
}

fn boxed(value: Constant, is_signed: bool) -> Box<dyn Printf> {
    match value.ty.scalar() {
        scalar if scalar.is_float() => Box::new(value.as_float(0)),
        _ if is_signed => Box::new(value.as_signed(0)),
        _ => Box::new(value.bits[0]),
    }
}
