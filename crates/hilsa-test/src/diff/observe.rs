//! Everything that a run leaves behind, as one list of numbers with the same shape for both shaders.

use super::resources::Needs;
use super::stimulus::name_and_lane;
use hilsa_cpu::{Bindings, Outputs, Register, Resource, Value};
use hilsa_ir::{Constant, Element, Interface, ResourceClass, ResourceKind, Scalar, Stage, SystemValue};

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
#[derive(Clone, Copy)]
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
    Memory {
        register: Register,
        word: usize,
    },
    Counter {
        register: Register,
    },
}

impl Spot {
    pub fn lane(self) -> usize {
        match self {
            Spot::Discard { lane } | Spot::Output { lane, .. } | Spot::Strip { lane, .. } => lane,
            Spot::Emitted { lane, .. } => lane,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Observed {
    pub spot: Spot,
    /// `None` for memory that has no type.
    pub scalar: Option<Scalar>,
    pub bits: u64,
}

pub(super) struct Observer {
    stage: Stage,
    outputs: Vec<Column>,
    patch_constants: Vec<Column>,
    most_vertices: usize,
    /// For each shader, its patch constants that are tessellation factors, with the most that it declares them to be.
    factors: [Vec<Option<f32>>; 2],
}

impl Observer {
    pub fn new(interfaces: [&Interface; 2]) -> Self {
        let stage = interfaces[0].stage;
        let written = interfaces.map(|it| if stage == Stage::Hull { &it.patch_constants[..] } else { &[] });
        Self {
            stage,
            outputs: Column::all(interfaces.map(|interface| &interface.outputs[..])),
            patch_constants: Column::all(written),
            factors: interfaces.map(|it| {
                let is_factor = |value| matches!(value, SystemValue::TessFactor | SystemValue::InsideTessFactor);
                let most = it.properties.max_tess_factor.unwrap_or(64.0);
                it.patch_constants.iter().map(|element| is_factor(element.system_value).then_some(most)).collect()
            }),
            most_vertices: interfaces[0].properties.max_output_vertices.min(1024) as usize,
        }
    }

    pub fn observe(&self, side: usize, outputs: &Outputs, bindings: &Bindings, needs: &Needs) -> Vec<Observed> {
        let mut all = Vec::new();
        for lane in 0..outputs.is_dropped.len() {
            self.observe_lane(side, outputs, lane, &mut all);
        }
        all.extend(self.patch_constants.iter().enumerate().map(|(column, it)| {
            let bits = it.read(side, &outputs.patch_constants);
            // The tessellator sees no more than this, whether or not the code clamps too.
            let most = it.elements[side].and_then(|(element, ..)| self.factors[side][element]);
            let bits = most.filter(|&most| f32::from_bits(bits as u32) > most).map_or(bits, |it| it.to_bits().into());
            Observed { spot: Spot::PatchConstant { column }, scalar: Some(it.scalar), bits }
        }));
        for (&register, resource) in bindings.resources.iter().filter(|entry| entry.0.class == ResourceClass::Uav) {
            let is_typed = matches!(needs.declared[&register].kind, ResourceKind::Typed { .. });
            let scalar = is_typed.then(|| if resource.format().is_integer() { Scalar::U32 } else { Scalar::F32 });
            all.extend(resource.bytes().as_chunks().0.iter().enumerate().map(|(word, &bytes)| Observed {
                spot: Spot::Memory { register, word },
                scalar,
                bits: u32::from_le_bytes(bytes).into(),
            }));
            if let Resource::Buffer(buffer) = resource {
                let (spot, bits) = (Spot::Counter { register }, buffer.counter.into());
                all.push(Observed { spot, scalar: Some(Scalar::U32), bits });
            }
        }
        all
    }

    fn observe_lane(&self, side: usize, outputs: &Outputs, lane: usize, all: &mut Vec<Observed>) {
        let mut note = |spot, scalar, bits| all.push(Observed { spot, scalar: Some(scalar), bits });
        let columns = self.outputs.iter().enumerate();
        if self.stage == Stage::Geometry {
            for vertex in 0..self.most_vertices {
                let emitted = outputs.emitted[lane].get(vertex);
                let strip = emitted.map_or(0, |it| 2 * u64::from(it.stream) + 1 + u64::from(it.starts_strip));
                note(Spot::Strip { lane, vertex }, Scalar::U32, strip);
                for (column, it) in columns.clone() {
                    let bits = emitted.filter(|vertex| vertex.stream == it.stream).map(|v| it.read(side, &v.values));
                    note(Spot::Emitted { lane, vertex, column }, it.scalar, bits.unwrap_or(0));
                }
            }
            return;
        }
        let is_dropped = outputs.is_dropped[lane];
        if self.stage == Stage::Pixel {
            note(Spot::Discard { lane }, Scalar::Bool, is_dropped.into());
        }
        for (column, it) in columns {
            note(
                Spot::Output { lane, column },
                it.scalar,
                if is_dropped { 0 } else { it.read(side, outputs.of(lane)) },
            );
        }
    }

    pub fn describe(&self, spot: Spot) -> String {
        match spot {
            Spot::Discard { lane } => format!("whether invocation {lane} discards"),
            Spot::Output { lane, column } => format!("{} of invocation {lane}", self.outputs[column].name()),
            Spot::PatchConstant { column } => format!("the patch constant {}", self.patch_constants[column].name()),
            Spot::Strip { lane, vertex } => format!("vertex {vertex} of invocation {lane}"),
            Spot::Emitted { lane, vertex, column } => {
                format!("{} in vertex {vertex} of invocation {lane}", self.outputs[column].name())
            }
            Spot::Memory { register, word } => format!("{register} at byte {}", 4 * word),
            Spot::Counter { register } => format!("the counter of {register}"),
        }
    }
}

impl Observed {
    pub fn show(&self) -> String {
        match (self.spot, self.bits) {
            (Spot::Strip { .. }, 0) => "not emitted".into(),
            (Spot::Strip { .. }, code) => {
                format!("{} a strip of stream {}", ["starts", "continues"][code as usize % 2], (code - 1) / 2)
            }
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
        Some(_) if bits > 0xffff => format!("{bits:#x}"),
        Some(_) => bits.to_string(),
    }
}
