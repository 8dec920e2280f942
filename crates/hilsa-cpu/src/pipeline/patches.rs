//! The hull shader, the tessellator and the domain shader.

use super::check_vertex_count;
use super::tessellator::{Factors, tessellate};
use super::vertices::{Primitives, Source, Vertices};
use crate::program::Session;
use crate::{Inputs, Program, Stop, Value, allocation};
use hilsa_ir::{Builtin, Domain, Element, Partitioning, Properties, SystemValue, TessellatorOutput};

pub(super) fn run<'a>(
    hull: &Program,
    domain: &'a Program,
    session: &Session,
    patches: &Primitives,
) -> Result<Primitives<'a>, Stop> {
    let (interface, properties) = (hull.interface(), &tessellator_state(hull, domain));
    let size = match (properties.tessellator_output, properties.domain) {
        (TessellatorOutput::Point, _) => 1,
        (_, Domain::Isoline) => 2,
        _ => 3,
    };
    let (mut points, mut constants) = (Vertices::new(&interface.outputs), Vertices::new(&interface.patch_constants));
    let hull_sources = patches.vertices.link_all(&interface.inputs);
    let point_sources = points.link_all(&domain.interface().inputs);
    let constant_sources = constants.link_all(&domain.interface().patch_constants);
    let (mut vertices, mut indices, mut ids) = (Vertices::new(&domain.interface().outputs), Vec::new(), Vec::new());
    for patch in 0..patches.count() {
        let lanes = properties.output_control_points.max(1) as usize;
        let outputs = session.run(hull, &HullInputs { patches, patch, sources: &hull_sources, lanes })?;
        points.words.clear();
        (0..lanes).try_for_each(|lane| points.push(outputs.of(lane)))?;
        constants.words.clear();
        constants.push(&outputs.patch_constants)?;

        let pattern = tessellate(properties, read_factors(&interface.patch_constants, &outputs.patch_constants));
        let first = vertices.count() as u32;
        allocation::extend(&mut indices, pattern.indices.iter().map(|index| first + index))?;
        let primitives = indices.len() / size - ids.len();
        allocation::extend(&mut ids, std::iter::repeat_n(patches.id(patch), primitives))?;
        let inputs = DomainInputs {
            id: patches.id(patch),
            locations: &pattern.points,
            points: (&points, &point_sources),
            constants: (&constants, &constant_sources),
        };
        let outputs = session.run(domain, &inputs)?;
        (0..inputs.lanes()).try_for_each(|lane| vertices.push(outputs.of(lane)))?;
        check_vertex_count(vertices.count())?;
    }
    Ok(Primitives { vertices, size, indices, ids: Some(ids) })
}

/// Direct3D states all of it in the hull shader. SPIR-V may state any part in the domain shader.
fn tessellator_state(hull: &Program, domain: &Program) -> Properties {
    let (mut state, later) = (hull.interface().properties.clone(), &domain.interface().properties);
    state.domain = later.domain;
    if later.partitioning != Partitioning::default() {
        state.partitioning = later.partitioning;
    }
    if later.tessellator_output != TessellatorOutput::default() && state.tessellator_output != TessellatorOutput::Point
    {
        state.tessellator_output = later.tessellator_output;
    }
    state
}

fn read_factors(signature: &[Element], values: &[Value]) -> Factors {
    let mut factors = Factors::default();
    for (element, value) in signature.iter().zip(values) {
        let group: &mut [f32] = match element.system_value {
            SystemValue::TessFactor => &mut factors.edges,
            SystemValue::InsideTessFactor => &mut factors.inside,
            _ => continue,
        };
        if let Some(factor) = group.get_mut(element.semantic_index as usize) {
            *factor = f32::from_bits(value[0] as u32);
        }
    }
    factors
}

struct HullInputs<'a> {
    patches: &'a Primitives<'a>,
    patch: usize,
    sources: &'a [Source],
    lanes: usize,
}

impl Inputs for HullInputs<'_> {
    fn lanes(&self) -> usize {
        self.lanes
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        match builtin {
            Builtin::OutputControlPointId => [lane as u64, 0, 0, 0],
            Builtin::PrimitiveId => [self.patches.id(self.patch).into(), 0, 0, 0],
            _ => Value::default(),
        }
    }

    fn input(&self, _lane: usize, element: usize, vertex: u32) -> Value {
        let corner = self.patches.corners(self.patch).get(vertex as usize);
        corner.map(|&corner| self.patches.vertices.read(corner, self.sources[element])).unwrap_or_default()
    }
}

struct DomainInputs<'a> {
    id: u32,
    locations: &'a [[f32; 3]],
    points: (&'a Vertices<'a>, &'a [Source]),
    constants: (&'a Vertices<'a>, &'a [Source]),
}

impl Inputs for DomainInputs<'_> {
    fn lanes(&self) -> usize {
        self.locations.len()
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        let [u, v, w] = self.locations[lane].map(|part| part.to_bits().into());
        match builtin {
            Builtin::DomainLocation => [u, v, w, 0],
            Builtin::PrimitiveId => [self.id.into(), 0, 0, 0],
            _ => Value::default(),
        }
    }

    fn input(&self, _lane: usize, element: usize, vertex: u32) -> Value {
        let (points, sources) = self.points;
        if (vertex as usize) < points.count() { points.read(vertex, sources[element]) } else { Value::default() }
    }

    fn patch_constant(&self, _lane: usize, element: usize) -> Value {
        self.constants.0.read(0, self.constants.1[element])
    }
}
