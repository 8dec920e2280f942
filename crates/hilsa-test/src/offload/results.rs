//! Judging the buffers after a run.

use super::numbers::DataFormat;
use super::pipeline::Data;
use super::yaml::{Node, Result};

#[derive(Clone, Copy)]
enum Rule {
    Exact,
    /// Within this many units in the last place.
    Units(u64),
    Within(f64),
}

/// One of the pipeline's `Results`.
pub(super) struct Expectation {
    actual: String,
    expected: String,
    rule: Rule,
    /// Where zero is expected, anything this near to it will do.
    zero_tolerance: f64,
    /// Where a denormal is expected, zero will do.
    may_flush: bool,
}

impl Expectation {
    pub fn read(node: &Node) -> Result<Expectation> {
        let rules = [
            ("BufferExact", Rule::Exact),
            ("BufferFloatULP", Rule::Units(node.count_or("ULPT", 0)?.into())),
            ("BufferFloatEpsilon", Rule::Within(node.float_or("Epsilon", 0.0)?)),
        ];
        Ok(Expectation {
            actual: node.name("Actual")?.into(),
            expected: node.name("Expected")?.into(),
            rule: node.choice("Rule", &rules)?,
            zero_tolerance: node.float_or("ZeroTolerance", 0.0)?,
            may_flush: node.choice("DenormMode", &[("Any", true), ("FTZ", false), ("Preserve", false)])?,
        })
    }

    pub fn check(&self, buffers: &[Data]) -> Result<()> {
        let (actual, expected) = (Data::find(buffers, &self.actual)?, Data::find(buffers, &self.expected)?);
        let (got, wanted, format) = (actual.elements.concat(), expected.elements.concat(), expected.format);
        if got.len() != wanted.len() {
            return Err(format!(
                "`{}` has {} bytes, and `{}` has {}",
                self.actual,
                got.len(),
                self.expected,
                wanted.len()
            ));
        }
        let mut pairs = format.numbers(&got).zip(format.numbers(&wanted)).enumerate();
        let Some((index, (got, wanted))) = pairs.find(|&(_, (got, wanted))| !self.allows(format, got, wanted)) else {
            return Ok(());
        };
        let describe = |bits| match format.is_float() {
            true => format!("{:?} ({bits:#x})", format.as_float(bits)),
            false => format.text_of(bits),
        };
        Err(format!("number {index} of `{}` is {}, not {}", self.actual, describe(got), describe(wanted)))
    }

    fn allows(&self, format: DataFormat, got: u64, wanted: u64) -> bool {
        if got == wanted || matches!(self.rule, Rule::Exact) || !format.is_float() {
            return got == wanted;
        }
        let (a, b) = (format.as_float(got), format.as_float(wanted));
        let least_normal = [2f64.powi(-14), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][format.1 / 4];
        let is_flushed = self.may_flush && a == 0.0 && b.abs() < least_normal;
        // Its place among all floats, counted from zero.
        let sign = 1u64 << (8 * format.1 - 1);
        let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) };
        let is_near = match self.rule {
            Rule::Units(units) => rank(got).abs_diff(rank(wanted)) <= units,
            Rule::Within(distance) => (a - b).abs() < distance,
            Rule::Exact => false,
        };
        a == b
            || a.is_nan() && b.is_nan()
            || is_flushed
            || b == 0.0 && a.abs() <= self.zero_tolerance
            || is_near && !a.is_nan() && !b.is_nan()
    }
}

/// Looks for each text in turn in a listing of the buffers, as `FileCheck` does for plain text.
pub(super) fn check_lines(checks: &[String], buffers: &[Data]) -> Result<()> {
    let list = |data: &Data| {
        let numbers = |bytes: &Vec<u8>| {
            data.format.numbers(bytes).map(|it| data.format.text_of(it)).collect::<Vec<_>>().join(", ")
        };
        let (count, dash) = if data.elements.len() > 1 {
            (format!("ArraySize: {} ", data.elements.len()), "- ")
        } else {
            Default::default()
        };
        let elements: String = data.elements.iter().map(|bytes| format!("{dash}[ {} ] ", numbers(bytes))).collect();
        format!("Name: {} Format: {} {count}Data: {elements}", data.name, data.format_name)
    };
    let listing: String = buffers.iter().filter(|_| !checks.is_empty()).map(list).collect();
    let mut rest = listing.as_str();
    for check in checks {
        let wanted = check.split_whitespace().collect::<Vec<_>>().join(" ");
        rest = rest.split_once(&wanted).ok_or_else(|| format!("the buffers do not show `{wanted}`"))?.1;
    }
    Ok(())
}
