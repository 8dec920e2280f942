//! Lists and strips of vertices, as separate primitives.

use crate::{Stop, Topology, allocation};

/// The vertices in one primitive.
pub(super) fn size(topology: Topology) -> usize {
    match topology {
        Topology::PointList => 1,
        Topology::LineList | Topology::LineStrip => 2,
        Topology::TriangleList | Topology::TriangleStrip => 3,
        Topology::LineListAdjacency | Topology::LineStripAdjacency => 4,
        Topology::TriangleListAdjacency | Topology::TriangleStripAdjacency => 6,
        Topology::PatchList(points) => points.max(1) as usize,
    }
}

/// Appends the whole primitives of one unbroken run. In a strip every triangle keeps its winding and its first vertex.
pub(super) fn assemble(topology: Topology, run: &[u32], indices: &mut Vec<u32>) -> Result<(), Stop> {
    use Topology::{LineStrip, LineStripAdjacency, TriangleStrip, TriangleStripAdjacency};
    let size = size(topology);
    let is_strip = matches!(topology, LineStrip | LineStripAdjacency | TriangleStrip | TriangleStripAdjacency);
    allocation::reserve(indices, run.len() * if is_strip { size } else { 1 })?;
    match topology {
        Topology::LineStrip | Topology::LineStripAdjacency => indices.extend(run.windows(size).flatten()),
        Topology::TriangleStrip => {
            for (number, corners) in run.windows(3).enumerate() {
                indices.extend([corners[0], corners[1 + number % 2], corners[2 - number % 2]]);
            }
        }
        Topology::TriangleStripAdjacency => {
            let count = (run.len() / 2).saturating_sub(2);
            for number in 0..count {
                let first = 2 * number;
                let before = if number == 0 { 1 } else { first - 2 };
                let after = if number + 1 == count { first + 5 } else { first + 6 };
                let corners = match number % 2 {
                    0 => [first, before, first + 2, after, first + 4, first + 3],
                    _ => [first, first + 3, first + 4, after, first + 2, before],
                };
                indices.extend(corners.map(|corner| run[corner]));
            }
        }
        _ => indices.extend(&run[..run.len() / size * size]),
    }
    Ok(())
}

#[test]
fn strips_keep_their_winding_and_drop_what_is_left_over() {
    let assembled = |topology, count: u32| {
        let mut indices = Vec::new();
        assemble(topology, &(0..count).collect::<Vec<_>>(), &mut indices).unwrap();
        indices
    };
    assert_eq!(assembled(Topology::TriangleStrip, 5), [0, 1, 2, 1, 3, 2, 2, 3, 4]);
    assert_eq!(assembled(Topology::TriangleList, 5), [0, 1, 2]);
    assert_eq!(assembled(Topology::LineStripAdjacency, 5), [0, 1, 2, 3, 1, 2, 3, 4]);
    assert_eq!(assembled(Topology::TriangleStripAdjacency, 9), [0, 1, 2, 6, 4, 3, 2, 5, 6, 7, 4, 0]);
}
