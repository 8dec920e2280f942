//! What the pipeline gives to a shader in a trial. Values go by meaning, so every format gets the same ones.

use super::numbers::Dice;
use hilsa_cpu::{Inputs, Location, Shader, ThreadGroup, Value, WAVE_LANES, sample_position};
use hilsa_ir::{
    Builtin, Constant, Domain, Effect, Element, Interface, Interpolation, InterpolationPoint, Module, Stage,
    SystemValue,
};

const SAMPLES: u32 = 4;
const CENTROID: [f32; 2] = [0.125, -0.25];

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
    (name_of(&Element { semantic_index: position as u32 / 4, ..element.clone() }), position % 4)
}

/// How many invocations a trial runs, unless the stage decides.
pub(super) fn batch_size(modules: [&Module; 2]) -> usize {
    let mut insts = modules.iter().flat_map(|module| &module.functions).flat_map(|function| function.insts());
    match modules[0].interface.stage {
        _ if insts.any(|inst| inst.op.effect() == Effect::Wave) => WAVE_LANES,
        Stage::Pixel => 8,
        _ => 4,
    }
}

pub(super) struct Stimulus<'a> {
    interface: &'a Interface,
    names: Vec<String>,
    dice: Dice<'a>,
    lanes: usize,
    group: Option<ThreadGroup>,
}

impl<'a> Stimulus<'a> {
    pub fn new(shader: &'a Shader, dice: Dice<'a>, batch_size: usize) -> Self {
        let interface = &shader.module().interface;
        let group = (interface.stage == Stage::Compute).then(|| {
            // Most trials stay near the origin, where the small resources have texels.
            let mut random = dice.numbers("group").random;
            let id = if random.bool() { [0; 3] } else { [random.u32(..3), random.u32(..3) / 2, random.u32(..5) / 4] };
            ThreadGroup::new(shader, id)
        });
        let lanes = match (&group, interface.stage) {
            (Some(group), _) => group.lanes(),
            (_, Stage::Hull) => interface.properties.output_control_points.max(1) as usize,
            _ => batch_size,
        };
        Self { interface, names: interface.inputs.iter().map(name_of).collect(), dice, lanes, group }
    }

    /// The primitive that a lane works on.
    fn primitive(&self, lane: usize) -> usize {
        match self.interface.stage {
            Stage::Hull => 0,
            Stage::Pixel => lane / 4,
            _ => lane,
        }
    }

    fn below(&self, name: &str, lane: usize, end: u32) -> u32 {
        self.dice.numbers((name, self.primitive(lane))).random.u32(..end.max(1))
    }

    fn sample_index(&self) -> u32 {
        self.below("sample", 0, SAMPLES)
    }

    /// `offset` is from the pixel's centre.
    fn evaluate(&self, lane: usize, index: usize, vertex: u32, offset: [f32; 2]) -> Value {
        let element = &self.interface.inputs[index];
        let word = |word: u32| [word.into(), 0, 0, 0];
        let mut numbers = self.dice.numbers((&self.names[index], self.primitive(lane), vertex));
        let [x, y] = [(lane & 1) as f32 + offset[0], (lane >> 1 & 1) as f32 + offset[1]].map(f64::from);
        let ty = element.ty();
        match (element.system_value, self.interface.stage) {
            (SystemValue::PrimitiveId, _) => self.builtin(lane, Builtin::PrimitiveId),
            (SystemValue::SampleIndex, _) => word(self.sample_index()),
            (SystemValue::IsFrontFace, _) => word(self.below("front", lane, 2).wrapping_neg()),
            _ if distance_kind(element).is_some() => {
                let name = |part| (name_and_lane(&self.interface.inputs, element, part), lane, vertex);
                Constant::from_fn(ty, |part| Constant::float(ty, self.dice.numbers(name(part)).float()).bits[0]).bits
            }
            (SystemValue::Position, Stage::Pixel) => {
                let random = &mut numbers.random;
                let [left, top] = [random.u32(..4), random.u32(..3)].map(|quad| f64::from(2 * quad) + 0.5);
                let position = [left + x, top + y, random.f64(), 0.5 + 2.0 * random.f64()];
                Constant::from_fn(ty, |lane| Constant::float(ty, position[lane]).bits[0]).bits
            }
            (_, Stage::Pixel) if ty.scalar().is_float() && element.interpolation != Interpolation::Flat => {
                let is_screen_linear = element.interpolation == Interpolation::NoPerspective;
                let mut slopes = self.dice.numbers((&self.names[index], lane / 4, is_screen_linear)).random;
                let scale = [1.0 / 64.0, 1.0 / 8.0, 0.5][slopes.usize(..3)];
                let lane = |_| {
                    let change = (slopes.f64() - 0.5) * x + (slopes.f64() - 0.5) * y;
                    Constant::float(ty, numbers.float() + 2.0 * scale * change).bits[0]
                };
                Constant::from_fn(ty, lane).bits
            }
            _ => numbers.value(ty).bits,
        }
    }

    fn domain_location(&self, lane: usize) -> Value {
        let mut random = self.dice.numbers(("domain", lane)).random;
        let (u, v) = (random.f32(), random.f32());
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
                lines.push(format!("{}{place} = ({})", self.names[index], lanes.collect::<Vec<_>>().join(", ")));
            }
        }
        lines
    }
}

impl Inputs for Stimulus<'_> {
    fn lanes(&self) -> usize {
        self.lanes
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        let word = match (builtin, &self.group) {
            (_, Some(group)) => return group.builtin(lane, builtin),
            (Builtin::DomainLocation, _) => return self.domain_location(lane),
            (Builtin::PrimitiveId, _) => self.dice.numbers(("primitive", self.primitive(lane))).integer() as u32,
            (Builtin::GsInstanceId, _) => {
                self.below("instance", lane, self.interface.properties.instances.unwrap_or(1))
            }
            (Builtin::BaseVertex | Builtin::BaseInstance, _) => 0,
            (Builtin::OutputControlPointId, _) => lane as u32,
            (Builtin::InputCoverage, _) => 1 + self.below("coverage", lane, (1 << SAMPLES) - 1),
            (Builtin::SampleIndex, _) => self.sample_index(),
            _ => self.below("builtin", lane, 2),
        };
        [word.into(), 0, 0, 0]
    }

    fn input(&self, lane: usize, element: usize, vertex: u32) -> Value {
        let offset = match self.interface.inputs[element].interpolation_point {
            InterpolationPoint::Centroid => CENTROID,
            InterpolationPoint::Sample => sample_position(SAMPLES, self.sample_index()),
            _ => [0.0; 2],
        };
        self.evaluate(lane, element, vertex, offset)
    }

    fn interpolate(&self, lane: usize, element: usize, at: Location) -> Value {
        let offset = match at {
            Location::Centroid => CENTROID,
            Location::Sample(sample) => sample_position(SAMPLES, sample),
            Location::Offset(offset) => offset,
        };
        self.evaluate(lane, element, 0, offset)
    }

    fn patch_constant(&self, lane: usize, element: usize) -> Value {
        let element = &self.interface.patch_constants[element];
        self.dice.numbers((name_of(element), lane)).value(element.ty()).bits
    }

    fn sample_count(&self) -> u32 {
        SAMPLES
    }
}
