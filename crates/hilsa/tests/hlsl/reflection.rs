//! What a program finds in a shader's reflection.

use super::{compile, listing, pixel};

/// The words of the listing's line about a binding or a variable.
fn row(listing: &str, name: &str) -> String {
    let mut rows = listing.lines().map(|line| line.split_whitespace().skip(1).collect::<Vec<_>>());
    rows.rfind(|words| words.contains(&name) || words.contains(&format!("{name};").as_str())).unwrap().join(" ")
}

#[test]
fn what_is_folded_away_takes_no_register() {
    let names_texture = |value: &str| {
        let source = pixel(&format!("float4 x = t.Sample(s, a.xy); return {value};"));
        compile("ps_5_0", &source).unwrap().reflection.resources().iter().any(|it| it.name == "t")
    };
    let folded = [
        "lerp(x, a, 1)",
        "lerp(b, b, x)",
        "x - x",
        "(a + x) - x",
        "x / x",
        "saturate(x) > 1",
        "saturate(x) * 2 + 1 > 4",
        "abs(x) >= 0",
        "dot(x, x) < 0",
        "max(saturate(x), 2)",
        "floor(frac(x))",
        "(asuint(x) & 3) > 4",
        "pow(0, x)",
    ];
    for value in folded {
        assert!(!names_texture(value), "{value}");
    }
    for value in ["saturate(x) >= 1", "abs(x) > 0", "(asuint(x) & 7) > 4", "asint(x) - 1 < 0", "max(saturate(x), 0.5)"]
    {
        assert!(names_texture(value), "{value}");
    }
}

#[test]
fn interfaces_take_slots_in_the_order_of_their_live_calls() {
    let source = format!(
        "interface I {{ float4 f(float4 c); }}; class A : I {{ float4 f(float4 c) {{ return c * 2; }} }};
         I dead, last, first[2]; {}",
        pixel("dead.f(a); a = first[1].f(a); return last.f(a);")
    );
    let listing = listing("ps_5_0", &source);
    assert!(row(&listing, "last").contains("Offset: 2 Size: 1"), "{listing}");
    assert!(row(&listing, "dead").contains("[unused]"), "{listing}");
}

#[test]
fn an_array_of_resources_is_one_binding_in_shader_model_4() {
    let source =
        "Texture2D maps[4] : register(t3); float4 main() : SV_Target { return maps[0].Load(0) + maps[2].Load(0); }";
    assert_eq!(row(&listing("ps_4_0", source), "maps"), "maps texture float4 2d t3 3");
    assert_eq!(row(&listing("ps_5_0", source), "maps[2]"), "maps[2] texture float4 2d t5 1");
}

#[test]
fn an_array_of_buffers_with_a_varying_index_declares_no_counter() {
    let has_counter = |buffer: &str| {
        let main = format!("[numthreads(1, 1, 1)] void main(uint g : SV_GroupID) {{ {buffer}.IncrementCounter(); }}");
        listing("cs_5_1", &format!("RWStructuredBuffer<uint> one, many[4]; {main}")).contains("r/w+cnt")
    };
    assert_eq!(["one", "many[g]", "many[1]"].map(has_counter), [true, false, true]);
}
