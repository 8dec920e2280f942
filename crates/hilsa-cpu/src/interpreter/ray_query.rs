//! The state of one ray query.

use super::Value;
use crate::operations::{from_floats, from_words};
use crate::{Hit, Ray};
use hilsa_ir::RayValue;

// Direct3D's `RAY_FLAG` bits.
const FORCE_OPAQUE: u32 = 0x1;
const FORCE_NON_OPAQUE: u32 = 0x2;
const ACCEPT_FIRST_HIT: u32 = 0x4;
const CULL_BACK_FACES: u32 = 0x10;
const CULL_FRONT_FACES: u32 = 0x20;
const CULL_OPAQUE: u32 = 0x40;
const CULL_NON_OPAQUE: u32 = 0x80;
const SKIP_TRIANGLES: u32 = 0x100;
const SKIP_BOXES: u32 = 0x200;

#[derive(Default)]
pub(super) struct RayQuery {
    /// It ends at the committed hit.
    ray: Ray,
    /// What the search has still to look at.
    rest: std::vec::IntoIter<Hit>,
    candidate: Option<Hit>,
    committed: Option<Hit>,
}

impl RayQuery {
    pub fn new(ray: Ray, hits: Vec<Hit>) -> Self {
        Self { ray, rest: hits.into_iter(), candidate: None, committed: None }
    }

    fn has(&self, flag: u32) -> bool {
        self.ray.flags & flag != 0
    }

    fn is_culled(&self, hit: &Hit) -> bool {
        let by_shape = match hit.triangle {
            Some(triangle) if triangle.is_two_sided => SKIP_TRIANGLES,
            Some(triangle) => SKIP_TRIANGLES | if triangle.is_front_face { CULL_FRONT_FACES } else { CULL_BACK_FACES },
            None => SKIP_BOXES,
        };
        hit.t > self.ray.most_t || self.has(by_shape | if hit.is_opaque { CULL_OPAQUE } else { CULL_NON_OPAQUE })
    }

    /// Goes on to the next hit that the shader must judge. Opaque triangles are committed on the way.
    pub fn proceed(&mut self) -> bool {
        while let Some(mut hit) = self.rest.next() {
            hit.is_opaque = (hit.is_opaque || self.has(FORCE_OPAQUE)) && !self.has(FORCE_NON_OPAQUE);
            if self.is_culled(&hit) {
                continue;
            }
            self.candidate = Some(hit);
            if hit.triangle.is_none() || !hit.is_opaque {
                return true;
            }
            self.commit(None);
        }
        self.candidate = None;
        false
    }

    pub fn abort(&mut self) {
        self.rest = Default::default();
    }

    /// Only a procedural primitive is given its `t`.
    pub fn commit(&mut self, t: Option<f32>) {
        let Some(candidate) = self.candidate.filter(|hit| hit.triangle.is_none() == t.is_some()) else { return };
        let t = t.unwrap_or(candidate.t);
        if (self.ray.least_t..=self.ray.most_t).contains(&t) {
            (self.committed, self.ray.most_t) = (Some(Hit { t, ..candidate }), t);
            if self.has(ACCEPT_FIRST_HIT) {
                self.abort();
            }
        }
    }

    /// `None` if there is no such hit, or it has no such value.
    pub fn value(&self, value: RayValue, is_committed: bool, column: usize) -> Option<Value> {
        let hit = if is_committed { self.committed } else { self.candidate };
        let is_box = hit.map(|hit| u32::from(hit.triangle.is_none()));
        Some(match value {
            RayValue::WorldOrigin => from_floats(self.ray.origin),
            RayValue::WorldDirection => from_floats(self.ray.direction),
            RayValue::LeastT => from_floats([self.ray.least_t]),
            RayValue::Flags => from_words([self.ray.flags]),
            RayValue::T if is_committed => from_floats([self.ray.most_t]),
            RayValue::T => from_floats([hit?.t]),
            RayValue::HitType if is_committed => from_words([is_box.map_or(0, |is_box| 1 + is_box)]),
            RayValue::HitType => from_words([is_box?]),
            RayValue::ObjectOrigin => from_floats(hit?.object_origin),
            RayValue::ObjectDirection => from_floats(hit?.object_direction),
            RayValue::ObjectToWorld => from_floats(*hit?.object_to_world.get(column)?),
            RayValue::WorldToObject => from_floats(*hit?.world_to_object.get(column)?),
            RayValue::InstanceId => from_words([hit?.instance_id]),
            RayValue::InstanceIndex => from_words([hit?.instance_index]),
            RayValue::GeometryIndex => from_words([hit?.geometry_index]),
            RayValue::PrimitiveIndex => from_words([hit?.primitive_index]),
            RayValue::HitGroupContribution => from_words([hit?.hit_group_contribution]),
            RayValue::IsOpaqueBox => from_words([hit?.is_opaque.into()]),
            RayValue::IsFrontFace => from_words([hit?.triangle?.is_front_face.into()]),
            RayValue::Barycentrics => from_floats(hit?.triangle?.barycentrics),
            RayValue::LaunchId | RayValue::LaunchSize | RayValue::HitKind => return None,
        })
    }
}
