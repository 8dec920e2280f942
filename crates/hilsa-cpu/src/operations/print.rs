//! `printf`

use super::Step;
use fish_printf::{Arg, ToArg};
use hilsa_ir::Constant;

/// What one lane prints. The IR has made sure that each conversion has a scalar of its own kind.
pub(super) fn text(format: &str, step: Step, lane: usize) -> String {
    // The IR's integers have no sign, so the letter of the conversion says which to print.
    let conversions = format.replace("%%", "");
    let letters =
        conversions.split('%').skip(1).map(|rest| rest.chars().find(|&it| it.is_ascii_alphabetic() && it != 'l'));
    let argument = |(index, letter)| argument(step.arg(index, lane), matches!(letter, Some('d' | 'i')));
    formatted(format, (0..step.args.len()).zip(letters).map(argument).collect())
}

fn formatted(format: &str, mut values: Vec<Arg>) -> String {
    let mut text = String::new();
    fish_printf::printf_c_locale(&mut text, format, &mut values).map_or_else(|_| format.into(), |_| text)
}

fn argument(value: Constant, is_signed: bool) -> Arg<'static> {
    match value.ty.scalar() {
        scalar if scalar.is_float() => value.as_float(0).to_arg(),
        _ if is_signed => value.as_signed(0).to_arg(),
        _ => value.bits[0].to_arg(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_c_writes_them() {
        let values = vec![2e7.to_arg(), 1000.0.to_arg(), 1.0.to_arg(), 42i64.to_arg(), u64::MAX.to_arg()];
        assert_eq!(formatted("%g %.3g %#g %.4d %lx", values), "2e+07 1e+03 1.00000 0042 ffffffffffffffff");
    }
}
