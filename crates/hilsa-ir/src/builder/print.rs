//! `printf`. The format is made regular here, so that each conversion takes one scalar of its own type.

use super::{Builder, Values};
use crate::{Interface, Op, Operand, Scalar};

/// One conversion of a format, such as `%8.3f`.
struct Conversion<'a> {
    /// The flags, width and precision.
    shape: &'a str,
    /// From Vulkan's `%v3f`.
    lanes: usize,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// Wider fields would only serve to exhaust memory.
    const MOST_DIGITS: usize = 3;

    /// Reads what follows a `%`, and gives the rest of the text too.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let (shape, rest) = text.split_at(text.find(|c: char| !"-+ #.".contains(c) && !c.is_ascii_digit())?);
        let (lanes, rest) = match rest.as_bytes() {
            [b'v', lanes @ b'2'..=b'4', ..] => (usize::from(lanes - b'0'), &rest[2..]),
            _ => (1, rest),
        };
        let mut rest = rest.trim_start_matches(['l', 'h']).chars();
        let letter = rest.next().filter(|&letter| "diuoxXfFeEgG".contains(letter))?;
        let mut numbers = shape.trim_start_matches(['-', '+', ' ', '#', '0']).splitn(2, '.');
        let is_regular = numbers.all(|it| it.len() <= Self::MOST_DIGITS && it.bytes().all(|it| it.is_ascii_digit()));
        is_regular.then_some((Self { shape, lanes, letter }, rest.as_str()))
    }
}

impl Builder {
    /// Prints `values`, each with whether it is signed. The conversions take their lanes in turn. The error says what is
    /// wrong with the format.
    pub fn print(&mut self, interface: &mut Interface, format: &str, values: &[(Operand, bool)]) -> Result<(), String> {
        let mut lanes =
            values.iter().flat_map(|&(it, is_signed)| (0..it.lanes()).map(move |lane| (it.lane(lane), is_signed)));
        let (mut regular, mut args, mut rest) = (String::new(), Values::new(), format);
        while let Some((before, after)) = rest.split_once('%') {
            regular += before;
            if let Some(after) = after.strip_prefix('%') {
                (regular, rest) = (regular + "%%", after);
                continue;
            }
            let conversion;
            (conversion, rest) =
                Conversion::parse(after).ok_or("the format has a conversion that is not for a number")?;
            for lane in 0..conversion.lanes {
                let (value, is_signed) = lanes.next().ok_or("the format has more conversions than there are values")?;
                let value = self.printable(value, is_signed, conversion.letter);
                let (gap, length) =
                    (if lane > 0 { ", " } else { "" }, if self.type_of(value).bits() == 64 { "l" } else { "" });
                regular += &format!("{gap}%{}{length}{}", conversion.shape, conversion.letter);
                args.push(value);
            }
        }
        if lanes.next().is_some() {
            return Err("there are more numbers than the format has conversions for".into());
        }
        regular += rest;
        let index = interface.formats.iter().position(|known| *known == regular).unwrap_or_else(|| {
            interface.formats.push(regular);
            interface.formats.len() - 1
        });
        self.store(Op::Print, index as u32, 0, &args);
        Ok(())
    }

    /// A number as the kind that a conversion prints, of at least 32 bits.
    fn printable(&mut self, mut value: Operand, is_signed: bool, letter: char) -> Operand {
        if self.type_of(value).scalar() == Scalar::Bool {
            let (one, zero) = (self.u32(1), self.u32(0));
            value = self.select(value, one, zero);
        }
        let from = self.type_of(value).scalar();
        let float = if from.bits() == 64 { Scalar::F64 } else { Scalar::F32 };
        let (op, to) = match (from.is_float(), "fFeEgG".contains(letter)) {
            (true, true) => (Op::FConvert, float),
            (true, false) => (Op::FToS, Scalar::U32),
            (false, true) => (if is_signed { Op::SToF } else { Op::UToF }, Scalar::F32),
            (false, false) => (if is_signed { Op::SConvert } else { Op::UConvert }, float.as_int()),
        };
        self.convert(op, value, to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regular(format: &str) -> Result<String, String> {
        let (mut b, mut interface) = (Builder::new(), Interface::new(crate::Stage::Compute));
        let values = [(b.f32(1.0).splat(2), false), (b.int(Scalar::U64.vector(1), 2), false)];
        b.print(&mut interface, format, &values).map(|()| interface.formats.remove(0))
    }

    #[test]
    fn each_conversion_takes_one_lane() {
        assert_eq!(regular("100%% %5.1v2f|%x\n").unwrap(), "100%% %5.1f, %5.1f|%lx\n");
        assert!(regular("%v4f").unwrap_err().contains("more conversions"));
        assert!(regular("%f %f").unwrap_err().contains("more numbers"));
        for wrong in ["%s", "%", "%n", "%9999d", "%1.2.3f"] {
            assert!(regular(wrong).unwrap_err().contains("not for a number"), "{wrong}");
        }
    }
}
