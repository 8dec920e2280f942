//! A pipeline's `AccelerationStructures`.

use super::pipeline::{Data, named};
use super::yaml::{Node, Result};
use hilsa_cpu::{Geometry, Instance, Primitives, Scene, Transform};

type Point = [f32; 3];

/// The top-level structure of this name: one scene, or one for each element of an array.
pub(super) fn read(root: &Node, name: &str, buffers: &[Data]) -> Result<Vec<Scene>> {
    let all = root.get("AccelerationStructures").ok_or("there are no `AccelerationStructures`")?;
    let scene = |instances: &[Node]| {
        let instances = instances.iter().map(|node| instance(node, all, buffers)).collect::<Result<_>>()?;
        Ok(Scene { instances })
    };
    named(all.list("TLAS"), name)?.lists("Instances").into_iter().map(scene).collect()
}

fn instance(node: &Node, all: &Node, buffers: &[Data]) -> Result<Instance> {
    let bottom = named(all.list("BLAS"), node.name("BLAS")?)?;
    let triangles = bottom.list("Triangles").iter().map(|it| Ok((it, triangles(it, buffers)?)));
    let boxes = bottom.list("AABBs").iter().map(|it| Ok((it, boxes(it, buffers)?)));
    let geometry = |made: Result<(&Node, Primitives)>| {
        made.map(|(node, primitives)| Geometry { primitives, is_opaque: node.name("Opaque") != Ok("false") })
    };
    let mut instance = Instance::new(triangles.chain(boxes).map(geometry).collect::<Result<_>>()?);
    instance.object_to_world = transform(node)?.unwrap_or(instance.object_to_world);
    (instance.id, instance.mask) = (node.count_or("InstanceID", 0)?, node.count_or("InstanceMask", 0xff)? as u8);
    instance.hit_group_contribution = node.count_or("InstanceContributionToHitGroupIndex", 0)?;
    for flag in node.list("InstanceFlags") {
        match flag.text() {
            "TriangleCullDisable" => instance.is_two_sided = true,
            "TriangleFrontCounterclockwise" => instance.is_counter_clockwise = true,
            "ForceOpaque" => instance.forced_opacity = Some(true),
            "ForceNonOpaque" => instance.forced_opacity = Some(false),
            other => return Err(format!("`{other}` is not a flag of an instance")),
        }
    }
    Ok(instance)
}

/// It is given as three rows of four numbers.
fn transform(node: &Node) -> Result<Option<Transform>> {
    let numbers = node.list("Transform").iter().map(Node::as_float).collect::<Result<Vec<_>>>()?;
    match numbers.len() {
        0 => Ok(None),
        12 => Ok(Some(std::array::from_fn(|column| std::array::from_fn(|row| numbers[4 * row + column] as f32)))),
        _ => Err("a `Transform` has twelve numbers".into()),
    }
}

fn bytes<'a>(node: &Node, key: &str, buffers: &'a [Data]) -> Result<&'a [u8]> {
    Ok(Data::find(buffers, node.name(key)?)?.elements.first().map_or(&[], Vec::as_slice))
}

fn point(bytes: &[u8], offset: u64) -> Result<Point> {
    let words = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)?.as_chunks().0.first_chunk::<3>());
    Ok(words.ok_or("a geometry reaches past the end of its buffer")?.map(f32::from_le_bytes))
}

fn triangles(node: &Node, buffers: &[Data]) -> Result<Primitives> {
    node.choice("VertexFormat", &[("RGB32Float", ())])?;
    let (vertices, stride, map) =
        (bytes(node, "VertexBuffer", buffers)?, node.count_or("VertexStride", 12)?, transform(node)?);
    let indices: Vec<u64> = if node.get("IndexBuffer").is_some() {
        let size = node.choice("IndexFormat", &[("Uint32", 4), ("Uint16", 2)])?;
        let all = super::numbers::DataFormat(super::numbers::Kind::Unsigned, size).numbers(bytes(
            node,
            "IndexBuffer",
            buffers,
        )?);
        all.take(node.count_or("IndexCount", 0)? as usize).collect()
    } else {
        (0..node.count_or("VertexCount", 0)?.into()).take(vertices.len()).collect()
    };
    let moved = |at: Point| {
        map.map_or(at, |map| {
            std::array::from_fn(|axis| (0..3).map(|it| map[it][axis] * at[it]).sum::<f32>() + map[3][axis])
        })
    };
    let points = indices.into_iter().map(|index| point(vertices, index * u64::from(stride)).map(moved));
    Ok(Primitives::Triangles(points.collect::<Result<Vec<_>>>()?.as_chunks().0.to_vec()))
}

fn boxes(node: &Node, buffers: &[Data]) -> Result<Primitives> {
    let (bytes, stride) = (bytes(node, "AABBBuffer", buffers)?, u64::from(node.count_or("AABBStride", 24)?));
    let corners = |index: u64| Ok([point(bytes, index * stride)?, point(bytes, index * stride + 12)?]);
    (0..node.count_or("AABBCount", 0)?.into())
        .take(bytes.len())
        .map(corners)
        .collect::<Result<_>>()
        .map(Primitives::Boxes)
}
