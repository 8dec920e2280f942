//! What the pipeline gives to a shader in a trial. Values go by meaning, so every format gets the same ones.

use super::numbers::{Dice, Input, Name, Range};
use super::schedule::Schedule;
use hilsa_cpu::{Inputs, Location, Shader, ThreadGroup, Value, sample_position};
use hilsa_ir::{
    Builtin, Constant, Domain, Element, Interface, Interpolation, InterpolationPoint, RayValue, Scalar, Stage,
    SystemValue, Type,
};

const CENTROID: [f32; 2] = [0.125, -0.25];
const MOST_PIXELS: u32 = 16384;
const MOST_GROUPS: u32 = 65535;
/// How much an input may change from one pixel to the next.
const SLOPES: [f64; 8] = [0.0, 1.0 / 2048.0, 1.0 / 256.0, 1.0 / 64.0, 1.0 / 64.0, 1.0 / 8.0, 1.0 / 8.0, 0.5];

/// The name under which two shaders share an element.
pub(super) fn name_of(element: &Element) -> String {
    let name = match element.system_value {
        SystemValue::None => element.semantic.clone(),
        system_value => format!("SV_{system_value:?}"),
    };
    format!("{}{}", name.to_ascii_uppercase(), element.semantic_index)
}

/// By name, since between some stages these are no system values.
fn distance_kind(element: &Element) -> Option<usize> {
    ["SV_ClipDistance", "SV_CullDistance"].iter().position(|name| name.eq_ignore_ascii_case(&element.semantic))
}

/// The same for one lane. Clip and cull distances go by their place in one list, however elements divide it.
pub(super) fn name_and_lane(signature: &[Element], element: &Element, lane: usize) -> (String, usize) {
    if distance_kind(element).is_none() {
        return (name_of(element), lane);
    }
    let place = |it: &Element| (it.semantic_index, it.first_lane);
    let is_before = |it: &&Element| {
        (distance_kind(it), it.stream) == (distance_kind(element), element.stream) && place(it) < place(element)
    };
    let position = lane + signature.iter().filter(is_before).map(|it| usize::from(it.lanes)).sum::<usize>();
    (name_of(&element.clone().with_semantic_index(position as u32 / 4)), position % 4)
}

/// What the declaration of an input allows.
fn range_of(stage: Stage, shader_model: u8, element: &Element) -> Range {
    let is_legacy = |semantic| shader_model < 4 && element.semantic.eq_ignore_ascii_case(semantic);
    // By name, since between some stages these are no system values.
    match name_of(element).as_str() {
        "SV_RENDERTARGETARRAYINDEX0" => Range::Below(2048),
        "SV_VIEWPORTARRAYINDEX0" => Range::Below(16),
        "SV_VERTEXID0" | "SV_INSTANCEID0" => Range::Below(1 << 31),
        // Direct3D 9's bytecode does not say that these are integers, but compilers count on it.
        _ if is_legacy("BLENDINDICES") => Range::Below(256),
        _ if is_legacy("COLOR") && stage == Stage::Pixel && shader_model < 3 => Range::FloatWithin(0.0, 1.0),
        _ if element.ty().scalar().is_float() => Range::Float,
        _ => Range::Integer,
    }
}

fn constant(ty: Type, mut lane: impl FnMut(usize) -> f64) -> Value {
    let bits = |index| match ty.scalar() {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => Constant::float(ty, lane(index)).bits[0],
        _ => lane(index) as i64 as u64,
    };
    Constant::from_fn(ty, bits).bits
}

pub(super) struct Stimulus<'a> {
    interface: &'a Interface,
    names: Vec<Name>,
    dice: &'a Dice<'a>,
    schedule: &'a Schedule,
    /// The first group of a dispatch.
    group: Option<ThreadGroup>,
    /// The older of the two shaders', since both must get the same inputs.
    shader_model: u8,
}

impl<'a> Stimulus<'a> {
    pub fn new(shader: &'a Shader, dice: &'a Dice<'a>, schedule: &'a Schedule, shader_model: u8) -> Self {
        let interface = &shader.module().interface;
        Self {
            interface,
            names: interface.inputs.iter().map(|element| Name::of(name_of(element))).collect(),
            dice,
            schedule,
            shader_model,
            group: interface.stage.has_thread_group().then(|| ThreadGroup::new(shader, [0; 3])),
        }
    }

    /// The primitive that a lane works on.
    fn primitive(&self, lane: usize) -> usize {
        match self.interface.stage {
            Stage::Hull => 0,
            Stage::Pixel => lane / 4,
            _ => lane,
        }
    }

    /// A number that all the lanes of a primitive share.
    fn below(&self, name: &str, lane: usize, end: u32) -> u32 {
        self.dice.random(Name::of((name, self.primitive(lane)))).u32(..end.max(1))
    }

    fn sample_index(&self) -> u32 {
        self.below("sample", 0, self.schedule.samples)
    }

    /// `offset` is from the pixel's centre.
    fn evaluate(&self, lane: usize, index: usize, vertex: u32, offset: [f32; 2]) -> Value {
        let element = &self.interface.inputs[index];
        let word = |word: u32| [word.into(), 0, 0, 0];
        let group = self.names[index].at(self.primitive(lane) as u64).at(vertex.into());
        let value = |part: usize, range| self.dice.value(Input::new(group, part as u64, range));
        let [x, y] = [(lane & 1) as f32 + offset[0], (lane >> 1 & 1) as f32 + offset[1]].map(f64::from);
        let (ty, range) = (element.ty(), range_of(self.interface.stage, self.shader_model, element));
        match (element.system_value, self.interface.stage) {
            (SystemValue::PrimitiveId, _) => self.builtin(lane, Builtin::PrimitiveId),
            (SystemValue::SampleIndex, _) => word(self.sample_index()),
            (SystemValue::IsFrontFace, _) => word(self.below("front", lane, 2).wrapping_neg()),
            _ if distance_kind(element).is_some() => constant(ty, |part| {
                let group = Name::of((name_and_lane(&self.interface.inputs, element, part), lane, vertex));
                self.dice.value(Input::new(group, 0, range))
            }),
            (SystemValue::Barycentrics, _) => {
                // They add up to 1, so a compiler may work out one from the others.
                let weight = |part: usize| value(part, Range::FloatWithin(0.0, 0.5)) + [x, y][part] / 64.0;
                constant(ty, |part| if part < 2 { weight(part) } else { 1.0 - weight(0) - weight(1) })
            }
            (SystemValue::Position, Stage::Pixel) => constant(ty, |part| match part {
                0 | 1 => f64::from(value(part, Range::Below(MOST_PIXELS)) as u32 & !1) + 0.5 + [x, y][part],
                2 => value(part, Range::FloatWithin(0.0, 1.0)),
                _ => value(part, Range::FloatWithin(0.001, 1000.0)),
            }),
            (_, Stage::Pixel) if range.is_float() && element.interpolation != Interpolation::Flat => {
                let scale = SLOPES[self.dice.random(group).usize(..SLOPES.len())];
                let is_screen_linear = element.interpolation == Interpolation::NoPerspective;
                let mut slopes = self.dice.random(group.at(4 + u64::from(is_screen_linear)));
                constant(ty, |part| {
                    let change = (slopes.f64() - 0.5) * x + (slopes.f64() - 0.5) * y;
                    range.fit(value(part, range) + 2.0 * scale * change)
                })
            }
            _ => constant(ty, |part| value(part, range)),
        }
    }

    fn group_id(&self) -> Value {
        // Many trials stay at the origin, where small resources have texels.
        let name = Name::of("group");
        let is_first = self.dice.random(name).u8(..3) == 0;
        let most = if self.schedule.is_for_machine_code { 3 } else { MOST_GROUPS };
        let part = |axis| self.dice.value(Input::new(name, axis as u64, Range::Below(if is_first { 1 } else { most })));
        constant(Builtin::GroupId.ty(), part)
    }

    fn thread_value(&self, group: &ThreadGroup, lane: usize, builtin: Builtin) -> Value {
        let within = group.builtin(self.schedule.thread(lane), builtin);
        match builtin {
            Builtin::GroupId => self.group_id(),
            Builtin::DispatchThreadId => {
                let (id, [width, height, depth]) = (self.group_id(), self.interface.properties.thread_group);
                std::array::from_fn(|axis| id[axis] * u64::from([width, height, depth, 0][axis]) + within[axis])
            }
            _ => within,
        }
    }

    fn domain_location(&self, lane: usize) -> Value {
        let part = |part| self.dice.value(Input::new(Name::of(("domain", lane)), part, Range::FloatWithin(0.0, 1.0)));
        let (u, v) = (part(0) as f32, part(1) as f32);
        let location = match self.interface.properties.domain {
            Domain::Triangle => [u.min(v), (u - v).abs(), 1.0 - u.max(v), 0.0],
            _ => [u, v, 0.0, 0.0],
        };
        location.map(|part| part.to_bits().into())
    }

    /// The inputs of one lane, a line for each.
    pub fn describe(&self, lane: usize) -> Vec<String> {
        if self.group.is_some() {
            let [x, y, z, _] = self.builtin(0, Builtin::GroupId);
            return vec![format!("SV_GroupID = ({x}, {y}, {z})")];
        }
        let properties = &self.interface.properties;
        let vertices = properties.input_control_points.max(properties.input_primitive.vertices());
        let mut lines = Vec::new();
        for vertex in 0..vertices {
            let place = if vertices > 1 { format!("[{vertex}]") } else { String::new() };
            for (index, element) in self.interface.inputs.iter().enumerate() {
                let value = Constant { ty: element.ty(), bits: self.input(lane, index, vertex) };
                let lanes = value.lanes().iter().map(|&bits| super::observe::show(Some(value.ty.scalar()), bits));
                lines.push(format!("{}{place} = ({})", name_of(element), lanes.collect::<Vec<_>>().join(", ")));
            }
        }
        lines
    }
}

impl Inputs for Stimulus<'_> {
    fn lanes(&self) -> usize {
        self.schedule.lanes
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        let word = match (builtin, &self.group) {
            (Builtin::ViewId, Some(_)) => self.below("builtin", 0, 2),
            (_, Some(group)) => return self.thread_value(group, lane, builtin),
            (Builtin::DomainLocation, _) => return self.domain_location(lane),
            (Builtin::PrimitiveId, _) => {
                self.dice.value(Input::new(Name::of("primitive"), self.primitive(lane) as u64, Range::Below(1 << 31)))
                    as u32
            }
            (Builtin::GsInstanceId, _) => {
                self.below("instance", lane, self.interface.properties.instances.unwrap_or(1))
            }
            (Builtin::BaseVertex | Builtin::BaseInstance | Builtin::DrawIndex | Builtin::DeviceIndex, _) => 0,
            (Builtin::OutputControlPointId, _) => lane as u32,
            (Builtin::InputCoverage, _) => 1 + self.below("coverage", lane, (1 << self.schedule.samples) - 1),
            (Builtin::SampleIndex, _) => self.sample_index(),
            _ => self.below("builtin", lane, 2),
        };
        [word.into(), 0, 0, 0]
    }

    fn input(&self, lane: usize, element: usize, vertex: u32) -> Value {
        let offset = match self.interface.inputs[element].interpolation_point {
            InterpolationPoint::Centroid => CENTROID,
            InterpolationPoint::Sample => sample_position(self.schedule.samples, self.sample_index()),
            _ => [0.0; 2],
        };
        self.evaluate(lane, element, vertex, offset)
    }

    fn interpolate(&self, lane: usize, element: usize, at: Location) -> Value {
        let offset = match at {
            Location::Centroid => CENTROID,
            Location::Sample(sample) => sample_position(self.schedule.samples, sample),
            Location::Offset(offset) => offset,
        };
        self.evaluate(lane, element, 0, offset)
    }

    fn patch_constant(&self, lane: usize, element: usize) -> Value {
        let element = &self.interface.patch_constants[element];
        let (group, range) =
            (Name::of((name_of(element), lane)), range_of(self.interface.stage, self.shader_model, element));
        constant(element.ty(), |part| self.dice.value(Input::new(group, part as u64, range)))
    }

    fn ray_value(&self, _lane: usize, value: RayValue, column: usize) -> Value {
        super::rays::pipeline_value(self.dice, value, column)
    }

    fn accepts_hit(&self, _lane: usize, turn: usize) -> bool {
        self.dice.random(Name::of(("hit", turn))).bool()
    }

    fn sample_count(&self) -> u32 {
        self.schedule.samples
    }
}
