//! The world around a shader that traces rays. There is no scene: what a ray meets is drawn, as any input is.

use super::numbers::{Dice, Input, Name, Range};
use hilsa_cpu::{Hit, Ray, TriangleHit, Value};
use hilsa_ir::{Constant, RayValue, Scalar};

const MOST_HITS: u32 = 4;
/// Hits are within this distance, however long the ray is.
const REACH: f32 = 16.0;
/// Instances, geometries and primitives are numbered in 24 bits.
const INDICES: Range = Range::Below(1 << 24);

/// `caller` is as for [`hilsa_cpu::Storage::hits`].
pub(super) fn hits(dice: &Dice, ray: &Ray, caller: [usize; 2]) -> Vec<Hit> {
    let name = Name::of(("ray", caller));
    (0..dice.random(name).u32(..=MOST_HITS)).map(|number| hit(dice, ray, name.at(number.into()))).collect()
}

fn hit(dice: &Dice, ray: &Ray, name: Name) -> Hit {
    let mut random = dice.random(name);
    let index = |part| dice.value(Input::new(name, part, INDICES)) as u32;
    let vector = |group: usize| {
        [0, 1, 2].map(|axis| dice.value(Input::new(name.at(!(group as u64)), axis, Range::Float)) as f32)
    };
    let (u, v) = (random.f32(), random.f32());
    let triangle =
        TriangleHit { barycentrics: [u.min(v), (u - v).abs()], is_front_face: random.bool(), is_two_sided: false };
    Hit {
        triangle: (random.u8(..3) != 0).then_some(triangle),
        t: ray.least_t + random.f32() * (ray.most_t - ray.least_t).min(REACH),
        is_opaque: random.bool(),
        instance_index: index(0),
        instance_id: index(1),
        hit_group_contribution: index(2),
        geometry_index: index(3),
        primitive_index: index(4),
        object_to_world: std::array::from_fn(vector),
        world_to_object: std::array::from_fn(|column| vector(4 + column)),
        object_origin: vector(8),
        object_direction: vector(9),
    }
}

/// As [`hilsa_cpu::Inputs::ray_value`].
pub(super) fn pipeline_value(dice: &Dice, value: RayValue, column: usize) -> Value {
    let draw =
        |value: RayValue, lane: usize, range| dice.value(Input::new(Name::of((value, column)), lane as u64, range));
    let launch_id = |lane| draw(RayValue::LaunchId, lane, Range::Below(4096));
    let least_t = || draw(RayValue::LeastT, 0, Range::FloatWithin(0.0, REACH));
    let number = |lane| match value {
        RayValue::LaunchId => launch_id(lane),
        RayValue::LaunchSize => launch_id(lane) + 1.0 + draw(value, lane, Range::Below(4096)),
        RayValue::LeastT => least_t(),
        RayValue::T => least_t() + draw(value, lane, Range::FloatWithin(0.0, 1e4)),
        RayValue::Flags => draw(value, lane, Range::Below(1 << 10)),
        RayValue::HitKind => draw(value, lane, Range::Below(256)),
        _ if value.ty().scalar() == Scalar::F32 => draw(value, lane, Range::Float),
        _ => draw(value, lane, INDICES),
    };
    let range = if value.ty().scalar() == Scalar::F32 { Range::Float } else { Range::Integer };
    Constant::from_fn(value.ty(), |lane| range.word(number(lane)).into()).bits
}
