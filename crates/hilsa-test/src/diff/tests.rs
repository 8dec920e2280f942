//! Pairs that need the IR or assembly to be written down. Those in HLSL are in `tests/runner/diff.rs`.

use super::subject::Family;
use super::*;

/// A pixel shader whose input is `%1`, and whose output is the last value of `body`.
fn shader(body: &str) -> Subject {
    let last = body.rsplit_once(" = ").map_or("%1", |(before, _)| before.split_whitespace().last().unwrap());
    let text = format!(
        "input TEXCOORD 0 f32x4\noutput SV_Target 0 f32x4\nfunction\n%1 = load_input f32x4 _\n{body}\n\
         store_output /15 {last}\nreturn"
    );
    let mut module = hilsa_ir::text::parse(&text).unwrap();
    module.interface.stage = hilsa_ir::Stage::Pixel;
    module.interface.outputs[0].system_value = hilsa_ir::SystemValue::Target;
    Subject { module, family: Family::Dxbc, bytecode: None }
}

fn verdict(first: &str, second: &str) -> Verdict {
    compare(&shader(first), &shader(second), &Settings::default()).verdict
}

fn subject(verdict: Verdict) -> String {
    let Verdict::Different(difference) = verdict else { panic!("{verdict:?}") };
    difference.subject
}

#[test]
fn reassociation_is_no_difference_even_where_it_cancels_or_decides() {
    let finish = "%4 = fmul f32x4 %3 f32(1000.0 1000.0 1000.0 1000.0)\n%5 = fract f32x4 %4";
    let first = format!("%2 = fadd f32x4 %1 %1.yzwx\n%3 = fsub f32x4 %2 %1.zwxy\n{finish}");
    let second = format!("%2 = fsub f32x4 %1.yzwx %1.zwxy\n%3 = fadd f32x4 %1 %2\n{finish}");
    assert_eq!(verdict(&first, &second), Verdict::Same);
}

#[test]
fn a_small_change_of_a_constant_is_found() {
    let scaled = |last: &str| format!("%2 = fmul f32x4 %1 f32(0.3 0.3 0.3 {last})");
    assert!(subject(verdict(&scaled("0.3"), &scaled("0.3001"))).starts_with("SV_TARGET0.w"));
}

#[test]
fn a_comparison_is_tried_at_its_very_edge() {
    let first = "%2 = flt boolx4 %1 f32(7.5 7.5 7.5 7.5)\n%3 = select f32x4 %2 %1 %1.yzwx";
    let second = "%2 = fge boolx4 f32(7.5 7.5 7.5 7.5) %1\n%3 = select f32x4 %2 %1 %1.yzwx";
    assert!(subject(verdict(first, second)).starts_with("SV_TARGET0"));
}

#[test]
fn discards_are_compared() {
    let discarding = |lane: &str| format!("%2 = flt bool %1.{lane} f32(0.5)\ndemote_if %2\n%3 = fabs f32x4 %1");
    assert!(subject(verdict(&discarding("x"), &discarding("y"))).ends_with("discards"));
}

#[test]
fn shaders_that_never_end_or_keep_no_pixel_are_inconclusive() {
    let discarding = "%2 = feq bool %1.x %1.x\ndemote_if %2\n%3 = fabs f32x4 %1";
    for body in ["%2 = loop\ncontinue @2\nend\n%3 = fabs f32x4 %1", discarding] {
        let report = compare(&shader(body), &shader(body), &Settings { trials: 1, ..Settings::default() });
        assert!(matches!(report.verdict, Verdict::Inconclusive(_)), "{body}: {report}");
    }
}

#[test]
fn either_shader_can_leave_a_number_undefined() {
    let divergent = "%2 = flt bool %1.x f32(0.5)\n%3 = if %2\n%4 = fabs f32x4 %1\n%5 = ddx f32x4 %4\nexit @3 %5\n\
                     else\nexit @3 %1\nend\n%6 = result f32x4";
    let flat = "%2 = flt bool %1.x f32(0.5)\n%3 = fabs f32x4 %1\n%4 = ddx f32x4 %3\n%5 = select f32x4 %2.xxxx %4 %1";
    for (pair, side) in [([divergent, flat], 0), ([flat, divergent], 1)] {
        let report = compare(&shader(pair[0]), &shader(pair[1]), &Settings::default());
        assert_eq!(report.verdict, Verdict::Same);
        assert!(report.tally.undefined[side] > 0 && report.tally.undefined[1 - side] == 0, "{report}");
    }
}

#[test]
fn a_product_with_a_literal_zero_may_lose_its_nan() {
    let product = "%2 = sqrt f32x4 %1\n%3 = mad f32x4 %2 f32(0.0 0.0 0.0 0.0) %1";
    assert_eq!(verdict(product, ""), Verdict::Same);
}

#[test]
fn a_nan_may_compare_either_way_only_if_both_shaders_have_it() {
    let choosing = |root: &str, test: &str, arms: &str| {
        format!("%2 = {root}\n%3 = {test} boolx4 %2 %1.wzyx\n%4 = select f32x4 %3 {arms}")
    };
    let (rooted, arms) = ("sqrt f32x4 %1", "%1 %1.yzwx");
    assert_eq!(verdict(&choosing(rooted, "flt", arms), &choosing(rooted, "fge", "%1.yzwx %1")), Verdict::Same);
    let guarded = "%5 = fmax f32x4 %1 f32(0.0 0.0 0.0 0.0)\n%2 = sqrt f32x4 %5\n%3 = flt boolx4 %2 %1.wzyx\n%4 = select f32x4 %3 %1 %1.yzwx";
    assert!(subject(verdict(&choosing(rooted, "flt", arms), guarded)).starts_with("SV_TARGET0"));
}

#[test]
fn an_overflow_that_depends_on_the_grouping_is_no_difference() {
    let [up, down] = ["1e38", "1e-30"].map(|factor| format!("f32({factor} {factor} {factor} {factor})"));
    let scaled = |first: &str, second: &str| format!("%2 = fmul f32x4 %1 {first}\n%3 = fmul f32x4 %2 {second}");
    assert_eq!(verdict(&scaled(&up, &down), &scaled("f32(1e4 1e4 1e4 1e4)", "f32(1e4 1e4 1e4 1e4)")), Verdict::Same);
}

#[test]
fn an_output_that_is_always_undefined_is_not_called_the_same() {
    assert!(matches!(verdict("%2 = unset f32x4", "%2 = exp2 f32x4 %1"), Verdict::Inconclusive(_)));
}
