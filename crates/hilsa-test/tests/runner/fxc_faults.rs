//! Shapes of the random programs that FXC miscompiles. They are not in `tests/`, whose files FXC must pass too.

use hilsa_test::{Backend, Engine, Route, Runner, Script, Settings, Tally};

/// `body` sets `result` from `given`, which is (1, 2, 3, 4) but unknown to the compiler.
fn assert_result(functions: &str, body: &str, expected: u32) {
    let text = format!(
        "[require]\nshader model >= 5.0\n\n[uav 0]\nformat r32-uint\nsize (buffer, 1)\n\n0\n\n\
        [compute shader]\nuint4 given; RWBuffer<uint> results : register(u0); static uint result;\n{functions}\n\
        [numthreads(1, 1, 1)] void main() {{ {body} results[0] = result; }}\n\n\
        [test]\nuniform 0 uint4 1 2 3 4\ndispatch 1 1 1\nprobe uav 0 (0) u32({expected})\n"
    );
    let script = Script::parse(&text).unwrap();
    for route in [Route::Direct, Route::Dxbc] {
        let mut settings = Settings::default();
        (settings.route, settings.strict) = (route, true);
        let mut runner = Runner::new(Backend::Cpu(Engine::default()), settings).unwrap();
        let mut tally = Tally::default();
        tally.add(&runner.run(&script, "fault.shader_test").unwrap());
        assert!(tally.passed > 0 && tally.failed == 0 && tally.skipped == 0, "{tally}");
    }
}

#[test]
fn a_nested_break_leaves_the_counter_of_an_unrolled_loop() {
    let body = "int i = 0;
        [unroll] while (i++ < 1) { if (given.x <= i) { [branch] if (given.y > i) { if (given.z) break; } } }
        result = i;";
    assert_result("", body, 1);
}

#[test]
fn a_do_loop_can_break_in_its_first_turn() {
    assert_result("", "int i = 0; [loop] do { result += given.y << i; if (given.x) break; } while (++i < 3);", 2);
}

#[test]
fn negating_the_largest_unsigned_number_gives_one() {
    assert_result("", "result = -((uint)0xffffffffu) * given.z - given.x;", 2);
}

#[test]
fn a_return_in_a_switch_ends_outer_loops_though_its_value_is_unused() {
    let function = "int count() {
        [loop] for (int i = 0; i < 4; i++) {
            result++;
            [loop] for (uint j = 0; j < given.z; j++) {
                [branch] switch (j & 3) { default: if (given.x) return j; break; }
            }
        }
        return 0;
    }";
    assert_result(function, "count();", 1);
}
