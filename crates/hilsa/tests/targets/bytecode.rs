//! Small rules of Direct3D's bytecodes.

use crate::*;
use hilsa::Target;

#[test]
fn ps_1_negates_a_factor_only_where_the_product_is_subtracted() {
    for (sign, negations) in [('+', 0), ('-', 1)] {
        let source =
            format!("float4 k; float4 main(float4 a : COLOR0, float4 b : COLOR1) : COLOR {{ return k {sign} a * b; }}");
        let output = try_hlsl(&source, "ps_1_1", "main", |options| options.target = Target::D3dbc).unwrap();
        let listing = hilsa::disassemble(&output.code, &Default::default()).unwrap();
        let mad = listing.lines().find(|line| line.trim_start().starts_with("mad")).expect(&listing);
        assert_eq!(mad.matches('-').count(), negations, "{mad}");
    }
}

#[test]
fn only_an_exchange_is_atomic_on_floats() {
    let compiles = |operation: &str| {
        let source = format!(
            "groupshared float cell; RWBuffer<float> seen;
             [numthreads(2, 1, 1)] void main(uint id : SV_GroupIndex) {{
                 cell = 0; float old; Interlocked{operation}(cell, 0.5, old); seen[id] = old;
             }}"
        );
        try_hlsl(&source, "cs_5_0", "main", |options| options.target = Target::Dxbc).is_ok()
    };
    assert_eq!([compiles("Exchange"), compiles("Add")], [true, false]);
}

#[test]
fn fxc_knows_no_profile_of_shader_model_6() {
    for declaration in ["Texture2D t : register(PROFILE, t1);", "PixelShader p = CompileShader(PROFILE, main());"] {
        let compiles = |profile| {
            let source =
                format!("float4 main() : SV_Target {{ return 0; }} {}", declaration.replace("PROFILE", profile));
            try_hlsl(&source, "ps_4_0", "main", |options| options.target = Target::Dxbc).is_ok()
        };
        assert_eq!([compiles("ps_4_0"), compiles("ps_6_0")], [true, false], "{declaration}");
    }
}
