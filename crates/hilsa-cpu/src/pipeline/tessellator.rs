//! The fixed-function tessellator, after section 11.7 of the Direct3D 11.3 functional specification.

use hilsa_ir::{Domain, Partitioning, Properties, TessellatorOutput};
use rustc_hash::FxHashMap;

/// Domain locations have sixteen bits of fraction, so that `1 - u` is exact and shared edges have no cracks.
const ONE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Factors {
    pub edges: [f32; 4],
    pub inside: [f32; 2],
}

/// The points of one patch, and its primitives as runs of one, two or three of their numbers.
#[derive(Debug, Default)]
pub(super) struct Pattern {
    pub points: Vec<[f32; 3]>,
    pub indices: Vec<u32>,
}

pub(super) fn tessellate(properties: &Properties, factors: Factors) -> Pattern {
    let (edge_count, inside_count) = match properties.domain {
        Domain::Isoline => (2, 0),
        Domain::Triangle => (3, 1),
        Domain::Quad => (4, 2),
    };
    let (edges, inside) = (&factors.edges[..edge_count], &factors.inside[..inside_count]);
    if !edges.iter().all(|&factor| factor > 0.0) {
        return Pattern::default();
    }
    let (mode, most) = (properties.partitioning, properties.max_tess_factor.unwrap_or(64.0));
    let divide = |least: f32| move |factor: &f32| divide(mode, factor.max(least).min(most.max(least)));
    let outer: Vec<_> = edges.iter().map(divide(1.0)).collect();
    let is_whole = outer.iter().cloned().chain(inside.iter().map(divide(1.0))).all(|stops| stops.len() == 2);
    // A frame needs something inside it.
    let inner: Vec<_> = inside.iter().map(divide(1.0 + 1.0 / ONE as f32)).collect();
    let mut mesh = Mesh::default();
    match properties.domain {
        Domain::Isoline => mesh.isolines(&self::divide(Partitioning::Integer, edges[0].min(most)), &outer[1]),
        Domain::Triangle if is_whole => mesh.primitive([[0, ONE], [0, 0], [ONE, 0]]),
        Domain::Quad if is_whole => mesh.cell([[0, 0], [ONE, 0], [ONE, ONE], [0, ONE]], false),
        Domain::Triangle => mesh.triangle_domain(&outer, &inner[0]),
        Domain::Quad => mesh.quad_domain(&outer, &inner[0], &inner[1]),
    }
    mesh.finish(properties)
}

/// Where the segments of an edge meet, from 0 to [`ONE`].
fn divide(mode: Partitioning, factor: f32) -> Vec<u32> {
    let (factor, is_odd) = match mode {
        Partitioning::FractionalOdd => (factor.clamp(1.0, 63.0), true),
        Partitioning::FractionalEven => (factor.clamp(2.0, 64.0), false),
        _ => (factor.clamp(1.0, 64.0).ceil(), factor.clamp(1.0, 64.0).ceil() % 2.0 == 1.0),
    };
    let factor = (f64::from(factor) * f64::from(ONE)).round_ties_even() / f64::from(ONE);
    let whole = factor.ceil() as u32;
    let segments = whole + u32::from((whole % 2 == 1) != is_odd);
    // Two segments have grown this far out of two points of the division before.
    let growth = 1.0 - (f64::from(segments) - factor) / 2.0;
    let older_points = (segments / 2).saturating_sub(1);
    let split = older_points.checked_ilog2().map_or(0, |epoch| 2 * (older_points - (1 << epoch)) + 1);
    let in_first_half = |index: u32| {
        let before = f64::from(index - u32::from(index > split)) / f64::from(segments.max(3) - 2);
        let after = f64::from(index) / f64::from(segments);
        ((before + (after - before) * growth) * f64::from(ONE)).round() as u32
    };
    let stop = |index| if 2 * index <= segments { in_first_half(index) } else { ONE - in_first_half(segments - index) };
    (0..=segments).map(stop).collect()
}

type Point = [u32; 2];

/// Triangles are clockwise where u runs right and v down.
#[derive(Default)]
struct Mesh {
    points: Vec<Point>,
    numbers: FxHashMap<Point, u32>,
    indices: Vec<u32>,
}

impl Mesh {
    fn primitive<const N: usize>(&mut self, corners: [Point; N]) {
        for point in corners {
            let number = *self.numbers.entry(point).or_insert_with(|| {
                self.points.push(point);
                self.points.len() as u32 - 1
            });
            self.indices.push(number);
        }
    }

    fn cell(&mut self, [a, b, c, d]: [Point; 4], joins_first_corner: bool) {
        for triangle in if joins_first_corner { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] } {
            self.primitive(triangle);
        }
    }

    fn isolines(&mut self, lines: &[u32], stops: &[u32]) {
        for &v in &lines[..lines.len() - 1] {
            stops.windows(2).for_each(|pair| self.primitive([[pair[0], v], [pair[1], v]]));
        }
    }

    /// Fills the strip between two rows that run the same way, with diagonals that point at the nearer corner.
    fn stitch(&mut self, outer: &[Point], inner: &[Point]) {
        let (outer_segments, inner_segments) = (outer.len() - 1, inner.len() - 1);
        let (mut i, mut j) = (0, 0);
        while i < outer_segments || j < inner_segments {
            // The middles of the next segments. The inner row lacks one segment at each end.
            let (outer_at, inner_at) = ((2 * i + 1) * (inner_segments + 2), (2 * j + 3) * outer_segments);
            let outer_is_next = outer_at < inner_at || outer_at == inner_at && 2 * i + 1 > outer_segments;
            if j == inner_segments || i < outer_segments && outer_is_next {
                self.primitive([outer[i], outer[i + 1], inner[j]]);
                i += 1;
            } else {
                self.primitive([outer[i], inner[j + 1], inner[j]]);
                j += 1;
            }
        }
    }

    fn triangle_domain(&mut self, edges: &[Vec<u32>], inside: &[u32]) {
        let side = |side: usize, stops: &[u32]| -> Vec<Point> {
            // A ring's corners lie this far from its own side, and as far from the next.
            let depth = (2 * stops[0] + 1) / 3;
            let place = |(index, &stop): (usize, &u32)| {
                let along = match index {
                    0 => depth,
                    _ if index + 1 == stops.len() => ONE - 2 * depth,
                    _ => stop - depth / 2,
                };
                let rest = ONE - depth - along;
                [[depth, rest], [along, depth], [rest, along]][if stops.len() == 1 { 0 } else { side }]
            };
            stops.iter().enumerate().map(place).collect()
        };
        let mut outer = [0, 1, 2].map(|index| side(index, &edges[index]));
        for ring in 1..inside.len().div_ceil(2) {
            let inner = [0, 1, 2].map(|index| side(index, &inside[ring..inside.len() - ring]));
            outer.iter().zip(&inner).for_each(|(outer, inner)| self.stitch(outer, inner));
            outer = inner;
        }
        if outer[0].len() == 2 {
            self.primitive(outer.map(|row| row[0]));
        }
    }

    fn quad_domain(&mut self, edges: &[Vec<u32>], us: &[u32], vs: &[u32]) {
        let (us, vs) = (&us[1..us.len() - 1], &vs[1..vs.len() - 1]);
        let side = |side: usize, stops: &[u32], depth: u32| -> Vec<Point> {
            let place = |&at: &u32| [[depth, ONE - at], [at, depth], [ONE - depth, at], [ONE - at, ONE - depth]][side];
            stops.iter().map(place).collect()
        };
        for (index, edge) in edges.iter().enumerate() {
            let (along, across) = if index % 2 == 0 { (vs, us) } else { (us, vs) };
            self.stitch(&side(index, edge, 0), &side(index, along, across[0]));
        }
        for v in vs.windows(2) {
            for u in us.windows(2) {
                let (across, down) = ((u[0] + u[1]).cmp(&ONE), (v[0] + v[1]).cmp(&ONE));
                let corners = [[u[0], v[0]], [u[1], v[0]], [u[1], v[1]], [u[0], v[1]]];
                self.cell(corners, across == down && across.is_ne() || across.is_ne() && down.is_eq());
            }
        }
    }

    fn finish(mut self, properties: &Properties) -> Pattern {
        match (properties.tessellator_output, properties.domain) {
            (TessellatorOutput::Point, _) => self.indices = (0..self.points.len() as u32).collect(),
            (TessellatorOutput::TriangleCounterClockwise, Domain::Triangle | Domain::Quad) => {
                self.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
            }
            _ => {}
        }
        let location = |&[u, v]: &Point| {
            let w = if properties.domain == Domain::Triangle { ONE - u - v } else { 0 };
            [u, v, w].map(|part| part as f32 / ONE as f32)
        };
        Pattern { points: self.points.iter().map(location).collect(), indices: self.indices }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn areas(pattern: &Pattern) -> impl Iterator<Item = f64> {
        pattern.indices.as_chunks().0.iter().map(|triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| pattern.points[index as usize].map(f64::from));
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
        })
    }

    #[test]
    fn triangles_cover_the_domain_once_and_all_turn_the_same_way() {
        use Partitioning::*;
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let (domain, area) = [(Domain::Triangle, 0.5), (Domain::Quad, 1.0)][round % 2];
            let partitioning = [Integer, FractionalOdd, FractionalEven][round % 3];
            let mut factor = |_| if random.bool() { 1.0 } else { 0.1 + random.f32() * 12.0 };
            let factors = Factors { edges: std::array::from_fn(&mut factor), inside: std::array::from_fn(factor) };
            let pattern = tessellate(&Properties { domain, partitioning, ..Properties::default() }, factors);
            assert!(areas(&pattern).all(|area| area > -1e-4), "{factors:?}");
            assert!((areas(&pattern).sum::<f64>() - area).abs() < 1e-9, "{factors:?}");
        }
    }

    #[test]
    fn fractional_edges_are_symmetric_and_grow_without_jumps() {
        assert_eq!(divide(Partitioning::Integer, 3.5), [0, ONE / 4, ONE / 2, 3 * ONE / 4, ONE]);
        assert_eq!(divide(Partitioning::FractionalEven, 3.0), [0, 3 * ONE / 8, ONE / 2, 5 * ONE / 8, ONE]);
        for whole in (1..62).step_by(2) {
            let [before, after] = [0.0, 0.001].map(|more| divide(Partitioning::FractionalOdd, whole as f32 + more));
            assert_eq!(after.len(), before.len() + 2);
            assert!(after.iter().all(|stop| before.iter().any(|old| old.abs_diff(*stop) < 20)), "{whole}");
        }
    }

    #[test]
    fn an_edge_factor_of_zero_or_nan_culls_the_patch() {
        for bad in [0.0, -1.0, f32::NAN] {
            let factors = Factors { edges: [2.0, bad, 2.0, 2.0], inside: [2.0; 2] };
            assert!(tessellate(&Properties::default(), factors).indices.is_empty());
        }
    }
}
