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
    Subject(module)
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
fn shaders_that_never_end_or_always_discard_are_inconclusive() {
    for body in ["%2 = loop\ncontinue @2\nend\n%3 = fabs f32x4 %1", "demote_if bool(1)\n%2 = fabs f32x4 %1"] {
        let report = compare(&shader(body), &shader(body), &Settings { trials: 4, ..Settings::default() });
        assert!(matches!(report.verdict, Verdict::Inconclusive(_)), "{body}: {report}");
    }
}

#[test]
fn only_the_reference_can_leave_a_number_undefined() {
    let divergent = "%2 = flt bool %1.x f32(0.5)\n%3 = if %2\n%4 = fabs f32x4 %1\n%5 = ddx f32x4 %4\nexit @3 %5\n\
                     else\nexit @3 %1\nend\n%6 = result f32x4";
    let flat = "%2 = flt bool %1.x f32(0.5)\n%3 = fabs f32x4 %1\n%4 = ddx f32x4 %3\n%5 = select f32x4 %2.xxxx %4 %1";
    assert_eq!(verdict(divergent, flat), Verdict::Same);
    assert!(subject(verdict(flat, divergent)).starts_with("SV_TARGET0"));
}
