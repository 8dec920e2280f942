//! The geometry shader. Stream 0 goes on to the rasteriser.

use super::vertices::{Primitives, Source, Vertices};
use super::{assembly, check_vertex_count};
use crate::batch::LANES;
use crate::program::Session;
use crate::{Inputs, Program, Stop, Topology, Value};
use hilsa_ir::{Builtin, Element, SystemValue};
use std::ops::Range;

pub(super) fn run<'a>(program: &'a Program, session: &Session, input: &Primitives) -> Result<Primitives<'a>, Stop> {
    let interface = program.interface();
    let expected = interface.properties.input_primitive.vertices() as usize;
    if expected != input.size {
        let message = format!("the geometry shader takes primitives of {expected} vertices, not {}", input.size);
        return Err(Stop::invalid(message));
    }
    let topology = match interface.properties.output_topology {
        hilsa_ir::Topology::Points => Topology::PointList,
        hilsa_ir::Topology::Lines => Topology::LineStrip,
        hilsa_ir::Topology::Triangles => Topology::TriangleStrip,
    };
    let instances = interface.properties.instances.unwrap_or(1).max(1) as usize;
    let (elements, sources) = (&interface.inputs, &input.vertices.link_all(&interface.inputs));
    let (mut vertices, mut indices) = (Vertices::new(&interface.outputs), Vec::new());
    let total = input.count() * instances;
    for first in (0..total).step_by(LANES) {
        let invocations = first..total.min(first + LANES);
        let outputs = session.run(program, &GeometryInputs { input, elements, sources, instances, invocations })?;
        for mut emitted in outputs.emitted {
            emitted.retain(|vertex| vertex.stream == 0);
            for strip in emitted.chunk_by(|_, next| !next.starts_strip) {
                let run: Vec<u32> = (vertices.count() as u32..).take(strip.len()).collect();
                strip.iter().try_for_each(|vertex| vertices.push(&vertex.values))?;
                assembly::assemble(topology, &run, &mut indices)?;
            }
        }
        check_vertex_count(vertices.count())?;
    }
    Ok(Primitives { vertices, size: assembly::size(topology), indices, ids: None })
}

struct GeometryInputs<'a> {
    input: &'a Primitives<'a>,
    elements: &'a [Element],
    sources: &'a [Source],
    instances: usize,
    /// Counted over all instances of all primitives.
    invocations: Range<usize>,
}

impl Inputs for GeometryInputs<'_> {
    fn lanes(&self) -> usize {
        self.invocations.len()
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        let invocation = self.invocations.start + lane;
        match builtin {
            Builtin::PrimitiveId => [self.input.id(invocation / self.instances).into(), 0, 0, 0],
            Builtin::GsInstanceId => [(invocation % self.instances) as u64, 0, 0, 0],
            _ => Value::default(),
        }
    }

    fn input(&self, lane: usize, element: usize, vertex: u32) -> Value {
        if self.elements[element].system_value == SystemValue::PrimitiveId {
            return self.builtin(lane, Builtin::PrimitiveId);
        }
        let corner = self.input.corners((self.invocations.start + lane) / self.instances).get(vertex as usize);
        corner.map(|&corner| self.input.vertices.read(corner, self.sources[element])).unwrap_or_default()
    }
}
