//! Everything that a run leaves behind, as numbers at spots that both shaders share.

use super::memory::{Content, Memory, Writes, as_stored};
use super::payloads::PayloadRole;
use super::resources::Needs;
use super::stimulus::name_and_lane;
use super::usage::is_reflected_float;
use hilsa_cpu::{Extent, Outputs, RayCall, Register, Storage, Value};
use hilsa_ir::{Constant, Element, Interface, Op, ResourceClass, Scalar, Stage, SystemValue};

/// What one run has written.
pub(super) struct Outcome {
    pub outputs: Outputs,
    pub writes: Writes,
}

/// Memory as it was before a run.
pub(super) struct Start<'a> {
    pub needs: &'a Needs,
    pub memory: &'a Memory<'a>,
}

/// One lane of an element that either shader writes.
struct Column {
    name: String,
    stream: u32,
    lane: usize,
    scalar: Scalar,
    /// In each shader: the element's number, the lane and the type.
    elements: [Option<(usize, usize, Scalar)>; 2],
}

impl Column {
    fn all(signatures: [&[Element]; 2]) -> Vec<Column> {
        let mut columns: Vec<Column> = Vec::new();
        for (side, signature) in signatures.into_iter().enumerate() {
            for (index, element) in signature.iter().enumerate() {
                for own_lane in 0..usize::from(element.lanes) {
                    let ((name, lane), stream) = (name_and_lane(signature, element, own_lane), element.stream.into());
                    let known = columns.iter().position(|it| (&it.name, it.stream, it.lane) == (&name, stream, lane));
                    let position = known.unwrap_or_else(|| {
                        columns.push(Column { name, stream, lane, scalar: element.ty().scalar(), elements: [None; 2] });
                        columns.len() - 1
                    });
                    columns[position].elements[side] = Some((index, own_lane, element.ty().scalar()));
                }
            }
        }
        columns
    }

    fn read(&self, side: usize, values: &[Value]) -> u64 {
        let Some((element, lane, scalar)) = self.elements[side] else { return 0 };
        // One format may pass 16 bits as 32.
        match values[element][lane] {
            bits if scalar.bits() == self.scalar.bits() => bits,
            bits if scalar.is_float() && self.scalar.is_float() => {
                Constant::float(self.scalar.vector(1), as_float(scalar, bits)).bits[0]
            }
            bits => bits & self.scalar.ones(),
        }
    }

    fn name(&self) -> String {
        format!("{}.{}", self.name, ["x", "y", "z", "w"][self.lane])
    }
}

/// Where a number was found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spot {
    Discard {
        lane: usize,
    },
    Output {
        lane: usize,
        column: usize,
    },
    PatchConstant {
        column: usize,
    },
    /// 0 for no vertex, or else twice the stream plus 1, and 1 more at the start of a strip.
    Strip {
        lane: usize,
        vertex: usize,
    },
    Emitted {
        lane: usize,
        vertex: usize,
        column: usize,
    },
    /// One of [`hilsa_cpu::MeshOutputs::counts`].
    MeshCount {
        axis: usize,
    },
    MeshVertex {
        vertex: u32,
        column: usize,
    },
    MeshPrimitive {
        primitive: u32,
        column: usize,
    },
    MeshIndex {
        primitive: u32,
        corner: usize,
    },
    /// What a lane's call to the ray-tracing pipeline is given.
    Call {
        lane: usize,
        call: usize,
        part: CallPart,
    },
    Memory {
        register: Register,
        word: usize,
    },
    Counter {
        register: Register,
    },
}

/// One number of a [`RayCall`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CallPart {
    /// The operation's number and 1, or 0 if there is no such call.
    Kind,
    Argument(usize),
    Payload(usize),
}

impl CallPart {
    fn all(call: &RayCall) -> impl Iterator<Item = CallPart> {
        let arguments = (0..call.arguments.len()).map(Self::Argument);
        std::iter::once(Self::Kind).chain(arguments).chain((0..call.payload.len()).map(Self::Payload))
    }

    fn read(self, call: &RayCall) -> Option<u64> {
        match self {
            Self::Kind => Some(call.op as u64 + 1),
            Self::Argument(index) => call.arguments.get(index).map(|argument| argument.bits[0]),
            Self::Payload(word) => call.payload.get(word).map(|&bits| bits.into()),
        }
    }
}

fn call_of(outputs: &Outputs, lane: usize, call: usize) -> Option<&RayCall> {
    outputs.ray_calls.get(&lane)?.get(call)
}

impl Spot {
    pub fn lane(self) -> usize {
        match self {
            Spot::Discard { lane } | Spot::Output { lane, .. } | Spot::Strip { lane, .. } => lane,
            Spot::Emitted { lane, .. } | Spot::Call { lane, .. } => lane,
            _ => 0,
        }
    }

    /// The first spot of the same output or resource.
    pub fn series(self) -> Spot {
        match self {
            Spot::Discard { .. } => Spot::Discard { lane: 0 },
            Spot::Output { column, .. } => Spot::Output { lane: 0, column },
            Spot::Strip { .. } => Spot::Strip { lane: 0, vertex: 0 },
            Spot::Emitted { column, .. } => Spot::Emitted { lane: 0, vertex: 0, column },
            Spot::Memory { register, .. } => Spot::Memory { register, word: 0 },
            Spot::MeshVertex { column, .. } => Spot::MeshVertex { vertex: 0, column },
            Spot::MeshPrimitive { column, .. } => Spot::MeshPrimitive { primitive: 0, column },
            Spot::MeshIndex { .. } => Spot::MeshIndex { primitive: 0, corner: 0 },
            Spot::Call { .. } => Spot::Call { lane: 0, call: 0, part: CallPart::Kind },
            Spot::PatchConstant { .. } | Spot::MeshCount { .. } | Spot::Counter { .. } => self,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Observed {
    /// `None` for memory whose type is not known.
    pub scalar: Option<Scalar>,
    pub bits: u64,
}

pub(super) struct Observer {
    stage: Stage,
    outputs: Vec<Column>,
    patch_constants: Vec<Column>,
    /// For each shader, its patch constants that are tessellation factors, with the most that it declares them to be.
    factors: [Vec<Option<f32>>; 2],
}

impl Observer {
    pub fn new(interfaces: [&Interface; 2]) -> Self {
        let stage = interfaces[0].stage;
        let written =
            interfaces.map(|it| if matches!(stage, Stage::Hull | Stage::Mesh) { &it.patch_constants[..] } else { &[] });
        Self {
            stage,
            outputs: Column::all(interfaces.map(|interface| &interface.outputs[..])),
            patch_constants: Column::all(written),
            factors: interfaces.map(|it| {
                let is_factor = |value| matches!(value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
                let most = it.properties.max_tess_factor.unwrap_or(64.0);
                it.patch_constants.iter().map(|element| is_factor(element.system_value).then_some(most)).collect()
            }),
        }
    }

    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// What the invocations of a stage that has a signature put out.
    fn signature_spots(&self, outcomes: [&Outcome; 2]) -> Vec<Spot> {
        let (mut spots, columns) = (Vec::new(), 0..self.outputs.len());
        for lane in 0..outcomes[0].outputs.is_dropped.len() {
            if self.stage == Stage::Geometry {
                let vertices = outcomes.map(|it| it.outputs.emitted[lane].len());
                for vertex in 0..vertices[0].max(vertices[1]) {
                    spots.push(Spot::Strip { lane, vertex });
                    spots.extend(columns.clone().map(|column| Spot::Emitted { lane, vertex, column }));
                }
                continue;
            }
            if self.stage == Stage::Pixel {
                spots.push(Spot::Discard { lane });
            }
            if !outcomes.iter().all(|it| it.outputs.is_dropped[lane]) {
                spots.extend(columns.clone().map(|column| Spot::Output { lane, column }));
            }
        }
        spots.extend((0..self.patch_constants.len()).map(|column| Spot::PatchConstant { column }));
        spots
    }

    /// The rasteriser sees only as many vertices and primitives as the group has asked for.
    fn add_mesh_spots(&self, Outputs { mesh, .. }: &Outputs, spots: &mut Vec<Spot>) {
        spots.extend((0..3).map(|axis| Spot::MeshCount { axis }));
        for (&vertex, _) in mesh.vertices.range(..mesh.counts[0]) {
            spots.extend((0..self.outputs.len()).map(|column| Spot::MeshVertex { vertex, column }));
        }
        for (&primitive, _) in mesh.primitives.range(..mesh.counts[1]) {
            spots.extend((0..self.patch_constants.len()).map(|column| Spot::MeshPrimitive { primitive, column }));
        }
        for (&primitive, _) in mesh.indices.range(..mesh.counts[1]) {
            spots.extend((0..3).map(|corner| Spot::MeshIndex { primitive, corner }));
        }
    }

    /// Every spot that either run has written.
    pub fn spots(&self, outcomes: [&Outcome; 2]) -> Vec<Spot> {
        let is_mesh = matches!(self.stage, Stage::Mesh | Stage::Amplification);
        let mut spots = if is_mesh { Vec::new() } else { self.signature_spots(outcomes) };
        let mut written: Vec<Spot> = Vec::new();
        for Outcome { outputs, writes } in outcomes {
            if is_mesh {
                self.add_mesh_spots(outputs, &mut written);
            }
            for (&lane, calls) in &outputs.ray_calls {
                for (call, made) in calls.iter().enumerate() {
                    written.extend(CallPart::all(made).map(|part| Spot::Call { lane, call, part }));
                }
            }
            let words = writes.words.keys().filter(|&&(register, _)| {
                register.class == ResourceClass::Uav || PayloadRole::at(register).is_some_and(PayloadRole::is_output)
            });
            written.extend(words.map(|&(register, word)| Spot::Memory { register, word }));
            written.extend(writes.counters.keys().map(|&register| Spot::Counter { register }));
        }
        written.sort_unstable();
        written.dedup();
        spots.extend(written);
        spots
    }

    /// `start` holds what memory was before the run.
    pub fn bits(&self, side: usize, Outcome { outputs, writes }: &Outcome, spot: Spot, start: &Start) -> u64 {
        match spot {
            Spot::Discard { lane } => outputs.is_dropped[lane].into(),
            Spot::Output { lane, .. } if outputs.is_dropped[lane] => 0,
            Spot::Output { lane, column } => self.outputs[column].read(side, outputs.of(lane)),
            Spot::PatchConstant { column } => {
                let column = &self.patch_constants[column];
                let bits = column.read(side, &outputs.patch_constants);
                // The tessellator sees no more than this, whether or not the code clamps too.
                let most = column.elements[side].and_then(|(element, ..)| self.factors[side][element]);
                most.filter(|&most| f32::from_bits(bits as u32) > most).map_or(bits, |it| it.to_bits().into())
            }
            Spot::Strip { lane, vertex } => outputs.emitted[lane]
                .get(vertex)
                .map_or(0, |it| 2 * u64::from(it.stream) + 1 + u64::from(it.starts_strip)),
            Spot::Emitted { lane, vertex, column } => {
                let column = &self.outputs[column];
                let vertex = outputs.emitted[lane].get(vertex).filter(|vertex| vertex.stream == column.stream);
                vertex.map_or(0, |vertex| column.read(side, &vertex.values))
            }
            Spot::MeshCount { axis } => outputs.mesh.counts[axis].into(),
            Spot::MeshVertex { vertex, column } => {
                outputs.mesh.vertices.get(&vertex).map_or(0, |values| self.outputs[column].read(side, values))
            }
            Spot::MeshPrimitive { primitive, column } => {
                let values = outputs.mesh.primitives.get(&primitive);
                values.map_or(0, |values| self.patch_constants[column].read(side, values))
            }
            Spot::MeshIndex { primitive, corner } => outputs.mesh.indices.get(&primitive).map_or(0, |it| it[corner]),
            Spot::Call { lane, call, part } => call_of(outputs, lane, call).and_then(|it| part.read(it)).unwrap_or(0),
            Spot::Memory { register, word } => {
                match (writes.words.get(&(register, word)), start.needs.declaration(register)) {
                    (Some(&(bits, _)), Some(declared)) if declared.has_format() => {
                        as_stored(declared.range(word), bits).into()
                    }
                    (Some(&(bits, _)), _) => bits.into(),
                    (None, _) => start.memory.initial((register, word)).into(),
                }
            }
            Spot::Counter { register } => {
                writes.counters.get(&register).copied().unwrap_or_else(|| start.memory.initial_counter(register)).into()
            }
        }
    }

    /// `None` for a word of memory that may be a float or an integer.
    pub fn scalar(&self, outcomes: [&Outcome; 2], spot: Spot, needs: &Needs) -> Option<Scalar> {
        let (register, word) = match spot {
            Spot::Discard { .. } => return Some(Scalar::Bool),
            Spot::Output { column, .. } | Spot::Emitted { column, .. } | Spot::MeshVertex { column, .. } => {
                return Some(self.outputs[column].scalar);
            }
            Spot::PatchConstant { column } | Spot::MeshPrimitive { column, .. } => {
                return Some(self.patch_constants[column].scalar);
            }
            Spot::Call { lane, call, part: CallPart::Argument(index) } => {
                let argument = outcomes.iter().find_map(|it| call_of(&it.outputs, lane, call)?.arguments.get(index));
                return argument.map(|argument| argument.ty.scalar());
            }
            Spot::Call { part: CallPart::Payload(_), .. } => return None,
            Spot::Strip { .. }
            | Spot::Counter { .. }
            | Spot::MeshCount { .. }
            | Spot::MeshIndex { .. }
            | Spot::Call { .. } => return Some(Scalar::U32),
            Spot::Memory { register, word } => (register, word),
        };
        let declared = needs.declaration(register)?;
        let stored = outcomes.iter().filter_map(|it| it.writes.words.get(&(register, word))).map(|it| it.1).max()?;
        match (stored, is_reflected_float(&declared.resource, word as u32)) {
            _ if declared.has_format() && declared.range(word).is_float() => Some(Scalar::F32),
            (Content::Float, _) | (Content::Exact, Some(true)) => Some(Scalar::F32),
            (Content::Exact, _) => Some(Scalar::U32),
            (Content::Unknown, _) => None,
        }
    }

    pub fn describe(&self, spot: Spot, start: &Start) -> String {
        match spot {
            Spot::Discard { lane } => format!("whether invocation {lane} discards"),
            Spot::Output { lane, column } => format!("{} of invocation {lane}", self.outputs[column].name()),
            Spot::PatchConstant { column } => format!("the patch constant {}", self.patch_constants[column].name()),
            Spot::Strip { lane, vertex } => format!("vertex {vertex} of invocation {lane}"),
            Spot::Emitted { lane, vertex, column } => {
                format!("{} in vertex {vertex} of invocation {lane}", self.outputs[column].name())
            }
            Spot::MeshCount { axis } if self.stage == Stage::Mesh => {
                format!("the count of {}", if axis == 0 { "vertices" } else { "primitives" })
            }
            Spot::MeshCount { axis } => format!("the count of groups in {}", ["x", "y", "z"][axis]),
            Spot::MeshVertex { vertex, column } => format!("{} of vertex {vertex}", self.outputs[column].name()),
            Spot::MeshPrimitive { primitive, column } => {
                format!("{} of primitive {primitive}", self.patch_constants[column].name())
            }
            Spot::MeshIndex { primitive, corner } => format!("index {corner} of primitive {primitive}"),
            Spot::Call { lane, call, part } => {
                let part = match part {
                    CallPart::Kind => String::new(),
                    CallPart::Argument(index) => format!("number {index} of the arguments of "),
                    CallPart::Payload(word) => format!("byte {} of the payload of ", 4 * word),
                };
                format!("{part}ray-tracing call {call} of invocation {lane}")
            }
            Spot::Memory { register, word } => describe_word((register, word), start.memory),
            Spot::Counter { register } => format!("the counter of {register}"),
        }
    }
}

/// A word of a buffer by its byte, and one of a texture by its texel.
pub(super) fn describe_word((register, word): (Register, usize), memory: &Memory) -> String {
    if let Some(role) = PayloadRole::at(register) {
        return format!("{} at byte {}", role.name(), 4 * word);
    }
    let Some((format, Extent::Texture(shape))) = memory.describe(register) else {
        return format!("{register} at byte {}", 4 * word);
    };
    let (index, channel) = (word / format.channels(), ["x", "y", "z", "w"][word % format.channels()]);
    let (layer, index) = (index / shape.first_texel(1, 0), index % shape.first_texel(1, 0));
    let level = (0..shape.levels).rfind(|&level| shape.first_texel(0, level) <= index).unwrap_or(0);
    let [width, height, _] = shape.level_size(level).map(|extent| extent as usize);
    let texel = (index - shape.first_texel(0, level)) / shape.samples as usize;
    let (x, y, slice) = (texel % width, texel / width % height, layer + texel / width / height);
    let level = if level == 0 { String::new() } else { format!(" of level {level}") };
    format!("{register} at texel ({x}, {y}, {slice}).{channel}{level}")
}

impl Observed {
    pub fn show(&self, spot: Spot) -> String {
        match (spot, self.bits) {
            (Spot::Strip { .. }, 0) => "not emitted".into(),
            (Spot::Strip { .. }, code) => {
                format!("{} a strip of stream {}", ["starts", "continues"][code as usize % 2], (code - 1) / 2)
            }
            (Spot::Call { part: CallPart::Kind, .. }, 0) => "not made".into(),
            (Spot::Call { part: CallPart::Kind, .. }, code) => Op::ALL[code as usize - 1].name().into(),
            _ => show(self.scalar, self.bits),
        }
    }
}

pub(super) fn as_float(scalar: Scalar, bits: u64) -> f64 {
    Constant::splat(scalar.vector(1), bits).as_float(0)
}

pub(super) fn show(scalar: Option<Scalar>, bits: u64) -> String {
    match scalar {
        None => format!("{bits:#010x} ({:?})", f32::from_bits(bits as u32)),
        Some(Scalar::Bool) => (bits != 0).to_string(),
        Some(Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
        Some(scalar) if scalar.is_float() => format!("{:?}", as_float(scalar, bits) as f32),
        Some(_) if bits > 0xffff => format!("{bits} ({bits:#x})"),
        Some(_) => bits.to_string(),
    }
}
