//! Root signatures, as bytes and as text.

use crate::{for_seeds, one_of, some};
use fastrand::Rng;
use hilsa_formats::container::{Chunk, Tag};
use hilsa_formats::root_signature::flags::*;
use hilsa_formats::root_signature::{
    Binding, Parameter, Range, RangeKind, RootSignature, StaticSampler, Version, Visibility,
};

/// It keeps Direct3D's rules, since each binding has a space to itself.
fn random_signature(random: &mut Rng) -> RootSignature {
    let (version, mut spaces) = (one_of(random, &[Version::V1_0, Version::V1_1]), 0..);
    let visibility = |random: &mut Rng| Visibility::from_code(random.u32(..8)).unwrap();
    let view = |random: &mut Rng| one_of(random, &[RangeKind::Cbv, RangeKind::Srv, RangeKind::Uav]);
    let flags =
        |random: &mut Rng| one_of(random, &[0, DATA_VOLATILE, DATA_STATIC]) * u32::from(version == Version::V1_1);
    let parameters = some(random, 5, |random| {
        let (register, space, kind) = (random.u32(..99), spaces.next().unwrap(), view(random));
        let binding = match random.u8(..3) {
            0 => Binding::Constants { register, space, count: random.u32(1..9) },
            1 => Binding::Descriptor { kind, register, space, flags: flags(random) },
            _ => {
                let first = Range { kind, count: random.u32(1..9), register, space, flags: flags(random), offset: 7 };
                let (count, offset) = (one_of(random, &[1, Range::UNBOUNDED]), Range::APPEND);
                Binding::Table(vec![first, Range { count, offset, register: register + 10, ..first }])
            }
        };
        Parameter { binding, visibility: visibility(random) }
    });
    let samplers = some(random, 2, |random| StaticSampler {
        filter: one_of(random, &[0, 0x15, 0x55, 0x94, 0x111]),
        address: std::array::from_fn(|_| random.u32(1..=5)),
        lod_bias: f32::from(random.i8(-60..60)) / 4.0,
        max_anisotropy: random.u32(..=16),
        comparison: random.u32(1..=8),
        border_color: random.u32(..3),
        min_lod: random.f32(),
        max_lod: one_of(random, &[f32::MAX, 7.5]),
        register: random.u32(..16),
        space: spaces.next().unwrap(),
        visibility: visibility(random),
    });
    RootSignature { version, flags: random.u32(..0x80), parameters, samplers }
}

#[test]
fn any_root_signature_comes_back_from_its_bytes_and_its_text() {
    for_seeds(300, |random| {
        let signature = random_signature(random);
        assert_eq!(RootSignature::read(Chunk::new(Tag::RTS0, &signature.write())).unwrap(), signature);
        assert_eq!(RootSignature::parse(&signature.to_string(), signature.version).unwrap(), signature);
    });
}

#[test]
fn version_1_0_means_that_everything_is_volatile() {
    let text = "CBV(b0),\nDescriptorTable(SRV(t0)),\nDescriptorTable(Sampler(s0))";
    let mut signature = RootSignature::parse(text, Version::V1_0).unwrap();
    signature.convert(Version::V1_1);
    assert_eq!(
        signature.to_string(),
        "CBV(b0, flags = DATA_VOLATILE),\nDescriptorTable(SRV(t0, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE)),\n\
         DescriptorTable(Sampler(s0, flags = DESCRIPTORS_VOLATILE))"
    );
    signature.convert(Version::V1_0);
    assert_eq!(signature.to_string(), text);
}

#[test]
fn what_breaks_a_rule_is_refused() {
    let cases = [
        ("CBV(b0), RootConstants(num32BitConstants = 1, b0)", "b0 of space 0 is bound twice"),
        ("DescriptorTable(SRV(t0, numDescriptors = 4)), SRV(t3)", "t3 of space 0 is bound twice"),
        ("SRV(t0, space = 0xfffffff0)", "is reserved"),
        ("UAV(u0, flags = DATA_STATIC | DATA_VOLATILE)", "one `DATA_` flag at most"),
        ("StaticSampler(s0, maxAnisotropy = 17)", "16 at most"),
        ("RootFlags(0), RootFlags(0)", "comes twice"),
        ("RootConstants(b0)", "needs `num32BitConstants`"),
        ("CBV(t0)", "expected one `b` register"),
        ("CBV(b0, space = 1, space = 1)", "comes twice"),
        ("Sampler(s0)", "expected a root parameter"),
    ];
    for (text, message) in cases {
        let error = RootSignature::parse(text, Version::V1_1).expect_err(text);
        assert!(error.message.contains(message), "{text}: {error}");
    }
    let apart = "CBV(b0, visibility = SHADER_VISIBILITY_PIXEL), CBV(b0, visibility = SHADER_VISIBILITY_VERTEX)";
    assert_eq!(RootSignature::parse(apart, Version::V1_1).unwrap().parameters.len(), 2);
    assert_eq!(
        RootSignature::parse("CBV(b0, flags = 0)", Version::V1_0).unwrap_err().message,
        "flags need version 1.1"
    );
}
