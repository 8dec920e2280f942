//! The lines of a `[test]` section.

use super::cursor::{Cursor, Result, Scalar};
use super::{Condition, Probe, Slot, direct3d9};
use hilsa_cpu::{Blend, BlendFactor, BlendOp, Comparison, DrawRange, Face, Topology, Viewport};

/// The words in the largest constant buffer.
const UNIFORM_WORDS: u32 = 4096 * 4;

const FACES: [(&str, Option<Face>); 3] = [("none", None), ("front", Some(Face::Front)), ("back", Some(Face::Back))];
const ADDITION: Blend = Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::One);
const BLENDS: [(&str, Option<Blend>); 3] = [("off", None), ("over", Some(Blend::OVER)), ("add", Some(ADDITION))];

#[derive(Debug)]
pub(crate) struct Directive {
    pub line: u32,
    /// Each `if`: all must hold for the line to apply.
    pub guards: Vec<Condition>,
    pub todo: Condition,
    pub bug: Condition,
    pub action: Action,
}

#[derive(Debug)]
pub(crate) enum Action {
    Uniform { offset: usize, bytes: Vec<u8> },
    Clear(Slot, [f32; 4]),
    Copy { from: Slot, to: Slot },
    DrawQuad,
    Draw(DrawRange),
    DrawMeshes([u32; 3]),
    Dispatch([u32; 3]),
    Probe(Probe),
    DepthTest(Comparison),
    Cull(Option<Face>),
    Blend(Option<Blend>),
    DepthBounds([f32; 2]),
    SampleMask(u32),
    Viewport(usize, Viewport),
    Direct3d9(direct3d9::Change),
}

impl Action {
    /// Whether it passes or fails, as opposed to setting something up.
    pub fn is_check(&self) -> bool {
        matches!(self, Self::DrawQuad | Self::Draw(_) | Self::DrawMeshes(_) | Self::Dispatch(_) | Self::Probe(_))
    }
}

impl Directive {
    pub(super) fn parse(mut cursor: Cursor) -> Result<Directive> {
        let (mut guards, mut todo, mut bug) = (Vec::new(), Condition::default(), Condition::default());
        loop {
            if cursor.phrase("if") {
                let mut guard = Condition::default();
                guard.widen(&mut cursor)?;
                guards.push(guard);
            } else if cursor.phrase("todo") {
                todo.widen(&mut cursor)?;
            } else if cursor.phrase("bug") {
                bug.widen(&mut cursor)?;
            } else {
                break;
            }
        }
        let action = parse_action(&mut cursor)?;
        cursor.end()?;
        Ok(Directive { line: cursor.line, guards, todo, bug, action })
    }
}

fn parse_action(cursor: &mut Cursor) -> Result<Action> {
    let parse = cursor.find::<fn(&mut Cursor) -> Result<Action>>(&[
        ("uniform", parse_uniform),
        ("probe", |cursor| Probe::parse(cursor).map(Action::Probe)),
        ("draw quad", |_| Ok(Action::DrawQuad)),
        ("draw meshes", |cursor| parse_groups(cursor).map(Action::DrawMeshes)),
        ("draw", parse_draw),
        ("dispatch", |cursor| parse_groups(cursor).map(Action::Dispatch)),
        ("clear", parse_clear),
        ("copy", |cursor| Ok(Action::Copy { from: Slot::expect(cursor)?, to: Slot::expect(cursor)? })),
        ("depth", |cursor| cursor.comparison().map(Action::DepthTest)),
        ("depth-bounds", |cursor| cursor.floats().map(Action::DepthBounds)),
        ("cull", |cursor| cursor.one_of(&FACES).map(Action::Cull)),
        ("blend", |cursor| cursor.one_of(&BLENDS).map(Action::Blend)),
        ("sample mask", |cursor| cursor.count().map(Action::SampleMask)),
        ("viewport", parse_viewport),
    ]);
    match parse {
        Some(parse) => parse(cursor),
        None => direct3d9::Change::parse(cursor).map(Action::Direct3d9),
    }
}

fn parse_uniform(cursor: &mut Cursor) -> Result<Action> {
    const TYPES: [(&str, Scalar); 6] = [
        ("float", Scalar::F32),
        ("double", Scalar::F64),
        ("int", Scalar::I32),
        ("uint", Scalar::U32),
        ("int64_t", Scalar::I64),
        ("uint64_t", Scalar::U64),
    ];
    let word = cursor.count()?;
    let (scalar, count) = cursor.parse("a type such as `float4`", |name| {
        let base = name.trim_end_matches(['1', '2', '3', '4']);
        let count = if base == name { 1 } else { name[base.len()..].parse().ok().filter(|&count| count <= 4)? };
        Some((TYPES.iter().find(|entry| entry.0 == base)?.1, count))
    })?;
    let mut bytes = Vec::new();
    for index in 0..count {
        let value = if index > 0 && cursor.is_at_end() { 0 } else { cursor.number(scalar)? };
        bytes.extend(&value.to_le_bytes()[..scalar.size()]);
    }
    // Files in the wild give a scalar four values; the type decides how many count.
    while !cursor.is_at_end() {
        cursor.number(scalar)?;
    }
    if word > UNIFORM_WORDS - bytes.len() as u32 / 4 {
        return Err(cursor.error(format!("a constant buffer holds {UNIFORM_WORDS} words")));
    }
    Ok(Action::Uniform { offset: word as usize * 4, bytes })
}

fn parse_draw(cursor: &mut Cursor) -> Result<Action> {
    let named = cursor.find(&[
        ("point list", Topology::PointList),
        ("line list adjacency", Topology::LineListAdjacency),
        ("line strip adjacency", Topology::LineStripAdjacency),
        ("triangle list adjacency", Topology::TriangleListAdjacency),
        ("triangle strip adjacency", Topology::TriangleStripAdjacency),
        ("line list", Topology::LineList),
        ("line strip", Topology::LineStrip),
        ("triangle list", Topology::TriangleList),
        ("triangle strip", Topology::TriangleStrip),
    ]);
    let topology = match named {
        Some(topology) => topology,
        None => {
            let in_range = |word: &str| word.parse().ok().filter(|points| (1..=32).contains(points));
            let points = cursor.parse("`quad` or a topology such as `triangle list`", in_range)?;
            cursor.one_of(&[("control point patch list", Topology::PatchList(points))])?
        }
    };
    Ok(Action::Draw(
        DrawRange::new(topology, cursor.count()?)
            .with_instances(cursor.count_or(1)?)
            .with_first_vertex(cursor.count_or(0)?)
            .with_first_instance(cursor.count_or(0)?),
    ))
}

fn parse_groups(cursor: &mut Cursor) -> Result<[u32; 3]> {
    let groups = [cursor.count()?, cursor.count()?, cursor.count()?];
    if groups.iter().any(|&count| count > 65535) {
        return Err(cursor.error("at most 65535 groups fit in each direction"));
    }
    Ok(groups)
}

fn parse_clear(cursor: &mut Cursor) -> Result<Action> {
    match Slot::expect(cursor)? {
        Slot::Depth => Ok(Action::Clear(Slot::Depth, [cursor.float()?; 4])),
        slot @ Slot::Target(_) => Ok(Action::Clear(slot, cursor.floats()?)),
        _ => Err(cursor.error("only `rtv` and `dsv` can be cleared")),
    }
}

fn parse_viewport(cursor: &mut Cursor) -> Result<Action> {
    let index = cursor.parse("a viewport from 0 to 15", |word| word.parse().ok().filter(|&index| index < 16))?;
    cursor.expect("(")?;
    let [x, y, width, height] = cursor.floats()?;
    cursor.expect(")")?;
    if ![x, y].iter().all(|at| at.abs() <= 16384.0)
        || ![width, height].iter().all(|&size| size > 0.0 && size <= 16384.0)
    {
        return Err(cursor.error("a viewport has a positive size, and no number in it is beyond 16384"));
    }
    Ok(Action::Viewport(index, Viewport::new(x, y, width, height)))
}
