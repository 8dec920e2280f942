//! Fetches vertices, and runs the vertex shader on them.

use super::vertices::{Primitives, Vertices};
use super::{Draw, assembly, check_vertex_count};
use crate::batch::{LANES, Layout, OnlyRows, Row};
use crate::program::{Session, Worker};
use crate::{Program, Stop, VertexElement, allocation};
use hilsa_ir::{Element, Scalar, SystemValue};

const CUT: u32 = u32::MAX;
const VERTICES_IN_A_JOB: usize = 64 * LANES;

pub(super) fn run<'a>(
    draw: &Draw,
    program: &'a Program,
    session: &Session,
    instance: u32,
    samples: u32,
) -> Result<Primitives<'a>, Stop> {
    check_vertex_count(draw.range.vertices as usize)?;
    let (ids, order) = choose_vertices(draw)?;
    let fetches = program.interface().inputs.iter().zip(&program.usage.inputs).enumerate();
    let fetches =
        fetches.filter(|(_, (_, used))| **used != 0).map(|(index, (input, _))| Fetch::new(draw, index, input));
    let fetches = fetches.collect::<Result<Vec<_>, _>>()?;

    let mut vertices = Vertices::new(&program.interface().outputs);
    let output_rows: Vec<_> = vertices.lanes().map(|(element, lane)| program.layout().output(element) + lane).collect();
    let stride = vertices.stride;
    vertices.words = allocation::zeros(ids.len() * stride)?;
    let jobs = ids.chunks(VERTICES_IN_A_JOB).zip(vertices.words.chunks_mut(VERTICES_IN_A_JOB * stride)).collect();
    let shade = |worker: &mut Worker, (ids, words): (&[u32], &mut [u32])| {
        for (ids, words) in ids.chunks(LANES).zip(words.chunks_mut(LANES * stride)) {
            worker.rows[Layout::ACTIVE] = Row::first(ids.len());
            worker.rows[Layout::builtin(hilsa_ir::Builtin::BaseVertex)].0.fill(draw.range.first_vertex);
            worker.rows[Layout::builtin(hilsa_ir::Builtin::BaseInstance)].0.fill(draw.range.first_instance);
            fetches.iter().for_each(|fetch| fetch.fill(draw, ids, instance, &mut worker.rows));
            worker.run(&OnlyRows { samples })?;
            for (lane, vertex) in words.chunks_exact_mut(stride).enumerate() {
                vertex[1..].iter_mut().zip(&output_rows).for_each(|(word, &row)| *word = worker.rows[row].0[lane]);
            }
        }
        Ok(())
    };
    session.for_each(jobs, || Worker::new(program, session), shade)?;

    let (topology, mut indices) = (draw.range.topology, Vec::new());
    order.split(|&index| index == CUT).try_for_each(|run| assembly::assemble(topology, run, &mut indices))?;
    Ok(Primitives { vertices, size: assembly::size(topology), indices, ids: None })
}

/// The `SV_VertexID` of each vertex to shade, and the draw's vertices as positions among those.
fn choose_vertices(draw: &Draw) -> Result<(Vec<u32>, Vec<u32>), Stop> {
    let count = draw.range.vertices;
    let Some(indices) = draw.indices else {
        return Ok((allocation::collect(0..count)?, allocation::collect(0..count)?));
    };
    let indices = &indices[..indices.len().min(count as usize)];
    let named = || indices.iter().copied().filter(|&index| index != CUT);
    let (least, most) = named().fold((CUT, 0), |(least, most), index| (least.min(index), most.max(index)));
    if (most.saturating_sub(least) as usize) >= 4 * indices.len() {
        let mut positions = 0..;
        let order = indices.iter().map(|&index| if index == CUT { CUT } else { positions.next().unwrap_or(CUT) });
        return Ok((allocation::collect(named())?, allocation::collect(order)?));
    }
    // Each vertex is shaded once, however often it is named.
    let (mut ids, mut positions) = (Vec::new(), allocation::filled(CUT, most.saturating_sub(least) as usize + 1)?);
    allocation::reserve(&mut ids, positions.len().min(indices.len()))?;
    let position = |&index: &u32| {
        let Some(position) = positions.get_mut(index.wrapping_sub(least) as usize).filter(|_| index != CUT) else {
            return CUT;
        };
        if *position == CUT {
            *position = ids.len() as u32;
            ids.push(index);
        }
        *position
    };
    let order = allocation::collect(indices.iter().map(position))?;
    Ok((ids, order))
}

/// Fills the rows of one input.
struct Fetch<'a> {
    first_row: usize,
    input: &'a Element,
    /// `None` for a system value.
    from: Option<(&'a VertexElement, &'a [u8])>,
}

impl<'a> Fetch<'a> {
    fn new(draw: &'a Draw, index: usize, input: &'a Element) -> Result<Self, Stop> {
        let mut fetch = Fetch { first_row: Layout::input(index), input, from: None };
        if !matches!(input.system_value, SystemValue::VertexId | SystemValue::InstanceId) {
            let Element { semantic, semantic_index, .. } = input;
            let matches = |it: &&VertexElement| {
                it.semantic.eq_ignore_ascii_case(semantic) && it.semantic_index == *semantic_index
            };
            let missing = || Stop::invalid(format!("the input layout has no `{semantic} {semantic_index}`"));
            let element = draw.layout.iter().find(matches).ok_or_else(missing)?;
            fetch.from = Some((element, draw.vertex_buffers.get(element.buffer as usize).copied().unwrap_or_default()));
        }
        Ok(fetch)
    }

    fn fill(&self, draw: &Draw, ids: &[u32], instance: u32, rows: &mut [Row]) {
        let rows = &mut rows[self.first_row..][..4];
        let Some((element, bytes)) = self.from else {
            match self.input.system_value {
                SystemValue::VertexId => rows[0].0[..ids.len()].copy_from_slice(ids),
                _ => rows[0] = Row::splat(instance),
            }
            return;
        };
        let size = element.format.size();
        for (lane, &id) in ids.iter().enumerate() {
            let entry = match instance.checked_div(element.instance_step) {
                Some(step) => draw.range.first_instance.wrapping_add(step),
                None => draw.range.first_vertex.wrapping_add(id),
            };
            let start = entry as usize * element.stride as usize + element.offset as usize;
            let value = element.format.decode(bytes.get(start..start + size).unwrap_or(&[0; 16]));
            for (row, word) in rows.iter_mut().zip(value) {
                row.0[lane] = narrow(word, self.input.component_type.scalar());
            }
        }
    }
}

#[inline]
fn narrow(word: u32, to: Scalar) -> u32 {
    match to {
        Scalar::F16 => half::f16::from_f32(f32::from_bits(word)).to_bits().into(),
        Scalar::U16 => word & 0xffff,
        _ => word,
    }
}
