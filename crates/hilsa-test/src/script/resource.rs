//! The sections that describe resources, samplers and the input layout.

use super::SyntaxError;
use super::cursor::{Cursor, Result, Scalar};
use hilsa_cpu::{
    Address, Buffer, Dimension, Filter, Format, Numeric, Resource, Sampler, Shape, Texture, VertexElement,
};
use std::fmt;

/// Keeps a slip of the finger from taking all memory.
const MOST_BYTES: u128 = 1 << 30;

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    Target(u32),
    Depth,
    ReadOnly(u32),
    ReadWrite(u32),
    Vertices(u32),
}

impl Slot {
    pub(super) fn parse(cursor: &mut Cursor) -> Result<Option<Slot>> {
        if cursor.phrase("dsv") {
            return Ok(Some(Slot::Depth));
        }
        let numbered = cursor.find::<(fn(u32) -> Slot, u32)>(&[
            ("rtv", (Slot::Target, 7)),
            ("srv", (Slot::ReadOnly, u32::MAX)),
            ("uav", (Slot::ReadWrite, u32::MAX)),
            ("vb", (Slot::Vertices, 14)),
        ]);
        let Some((slot, last)) = numbered else { return Ok(None) };
        match cursor.count()? {
            index if index <= last => Ok(Some(slot(index))),
            _ => Err(cursor.error(format!("the last slot of this kind is {last}"))),
        }
    }

    pub(super) fn expect(cursor: &mut Cursor) -> Result<Slot> {
        Slot::parse(cursor)?.ok_or_else(|| cursor.expected("`rtv`, `dsv`, `srv`, `uav` or `vb`"))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Slot::Target(index) => write!(f, "rtv {index}"),
            Slot::Depth => write!(f, "dsv"),
            Slot::ReadOnly(index) => write!(f, "srv {index}"),
            Slot::ReadWrite(index) => write!(f, "uav {index}"),
            Slot::Vertices(index) => write!(f, "vb {index}"),
        }
    }
}

/// What a resource starts as.
#[derive(Debug)]
pub(crate) enum Contents {
    Data(Resource),
    /// A buffer whose first word is its own hidden counter.
    Counter(Buffer),
    /// An acceleration structure over these vertices: three floats each, three to a triangle.
    Triangles(Buffer),
}

#[derive(Clone, Copy)]
enum Size {
    Texture(Shape),
    Elements(u32),
    Words(u32),
    Counter(u32),
    Triangles(u32),
}

struct Description {
    format: Format,
    /// Whether the format was stated.
    is_typed: bool,
    size: Option<Size>,
    stride: Option<u32>,
    levels: u32,
    /// As a shader would see them.
    values: Vec<u32>,
}

pub(super) fn parse_contents(slot: Slot, header: u32, lines: &[Cursor]) -> Result<Contents> {
    let format = if slot == Slot::Depth { Format::DEPTH32 } else { Format::RGBA32_FLOAT };
    let mut description =
        Description { format, is_typed: false, size: None, stride: None, levels: 1, values: Vec::new() };
    for &cursor in lines {
        description.add_line(cursor)?;
    }
    description.build(slot).map_err(|message| SyntaxError { line: header, message })
}

impl Description {
    fn add_line(&mut self, mut cursor: Cursor) -> Result<()> {
        if cursor.phrase("format") {
            if !self.values.is_empty() {
                return Err(cursor.error("the format must come before the data"));
            }
            (self.format, self.is_typed) = (cursor.format()?, true);
        } else if cursor.phrase("size") {
            self.size = Some(parse_size(&mut cursor)?);
        } else if cursor.phrase("stride") {
            self.stride = Some(cursor.count()?);
            if !self.is_typed {
                self.format = Format::words(1, Numeric::Uint);
            }
        } else if cursor.phrase("levels") {
            self.levels = cursor.count()?;
        } else {
            while !cursor.is_at_end() {
                // The members of a structure are floats or integers as they are written.
                let is_integer = match self.stride {
                    Some(_) if !self.is_typed => { cursor }.number(Scalar::U32).is_ok(),
                    _ => self.format.is_integer(),
                };
                let scalar = if is_integer { Scalar::U32 } else { Scalar::F32 };
                self.values.push(cursor.number(scalar)? as u32);
            }
        }
        cursor.end()
    }

    fn build(self, slot: Slot) -> std::result::Result<Contents, String> {
        let buffer = |elements: u32, element_size: usize| -> std::result::Result<Buffer, String> {
            let length = (u128::from(elements) * element_size as u128).next_multiple_of(4);
            Ok(Buffer::new(self.format, self.bytes(length)?))
        };
        let data = |buffer| Contents::Data(Resource::Buffer(buffer));
        match (slot, self.size) {
            (Slot::Vertices(_), None) => {
                buffer(self.values.len() as u32, self.format.size() / self.format.channels()).map(data)
            }
            (Slot::Vertices(_), Some(_)) => Err("a vertex buffer takes its size from its data".into()),
            (_, None) => Err("this resource needs a line such as `size (2d, 4, 4)`".into()),
            (_, Some(Size::Texture(shape))) => self.texture(slot, shape.with_levels(self.levels)),
            (Slot::Target(_) | Slot::Depth, _) => Err("a target must be a texture".into()),
            (_, Some(Size::Elements(count))) => {
                buffer(count, self.stride.map_or(self.format.size(), |stride| stride as usize)).map(data)
            }
            (_, Some(Size::Words(count))) => buffer(count, 4).map(data),
            (_, Some(Size::Counter(count))) => buffer(count, 4).map(Contents::Counter),
            (Slot::ReadOnly(_), Some(Size::Triangles(count))) => buffer(count, 36).map(Contents::Triangles),
            (_, Some(Size::Triangles(_))) => Err("an acceleration structure must be an `srv`".into()),
        }
    }

    fn texture(&self, slot: Slot, shape: Shape) -> std::result::Result<Contents, String> {
        if !(1..=shape.full_levels()).contains(&shape.levels) {
            return Err(format!("a texture of this size has 1 to {} levels", shape.full_levels()));
        }
        if shape.samples > 1 && (shape.levels > 1 || !self.values.is_empty()) {
            return Err("a multisampled texture takes neither levels nor data".into());
        }
        if matches!(slot, Slot::Target(_) | Slot::Depth) {
            if shape.dimension != Dimension::D2 {
                return Err("a target must be two-dimensional".into());
            }
            if (slot == Slot::Depth) != (self.format.numeric() == Numeric::Depth) {
                return Err(format!("`{}` is not a format for `{slot}`", self.format));
            }
        }
        let bytes = self.bytes(shape.texel_count() as u128 * self.format.size() as u128)?;
        Ok(Contents::Data(Resource::Texture(Texture::from_bytes(shape, self.format, bytes))))
    }

    /// The values in the resource's format, cut or padded with zeros to `length`.
    fn bytes(&self, length: u128) -> std::result::Result<Vec<u8>, String> {
        if !(1..=MOST_BYTES).contains(&length) {
            return Err(format!("a resource holds 1 to {MOST_BYTES} bytes, not {length}"));
        }
        let (channels, size) = (self.format.channels(), self.format.size());
        let needed = (length as usize).max(self.values.len().div_ceil(channels) * size);
        let mut bytes = Buffer::zeros(self.format, needed).map_err(|stop| stop.to_string())?.bytes;
        for (values, texel) in self.values.chunks(channels).zip(bytes.chunks_mut(size)) {
            self.format.encode(std::array::from_fn(|channel| values.get(channel).copied().unwrap_or(0)), texel);
        }
        bytes.truncate(length as usize);
        Ok(bytes)
    }
}

fn parse_size(cursor: &mut Cursor) -> Result<Size> {
    cursor.expect("(")?;
    let kind = cursor.word();
    let mut counts = Vec::new();
    while cursor.eat(",") {
        counts.push(cursor.count()?);
    }
    cursor.expect(")")?;
    let texture = |dimension, size: [u32; 3], layers: u32, samples: u32| {
        let fits = size.iter().chain([&layers]).all(|count| (1..=16384).contains(count));
        if !fits || !samples.is_power_of_two() || samples > 32 {
            return Err(cursor.error("a texture has 1 to 16384 texels or layers each way, and 1, 2, 4, ... 32 samples"));
        }
        Ok(Size::Texture(Shape::new(dimension, size).with_layers(layers).with_samples(samples)))
    };
    match (kind, counts.as_slice()) {
        ("buffer", &[count]) => Ok(Size::Elements(count)),
        ("raw_buffer", &[count]) => Ok(Size::Words(count)),
        ("counter_buffer", &[count]) => Ok(Size::Counter(count)),
        ("triangles", &[count]) => Ok(Size::Triangles(count)),
        ("1d", &[width]) => texture(Dimension::D1, [width, 1, 1], 1, 1),
        ("1darray", &[width, layers]) => texture(Dimension::D1, [width, 1, 1], layers, 1),
        ("2d", &[width, height]) => texture(Dimension::D2, [width, height, 1], 1, 1),
        ("2darray", &[width, height, layers]) => texture(Dimension::D2, [width, height, 1], layers, 1),
        ("2dms", &[samples, width, height]) => texture(Dimension::D2, [width, height, 1], 1, samples),
        ("2dmsarray", &[samples, width, height, layers]) => texture(Dimension::D2, [width, height, 1], layers, samples),
        ("3d", &[width, height, depth]) => texture(Dimension::D3, [width, height, depth], 1, 1),
        ("cube", &[edge]) => texture(Dimension::Cube, [edge, edge, 1], 6, 1),
        ("cubearray", &[edge, cubes]) => texture(Dimension::Cube, [edge, edge, 1], cubes.saturating_mul(6), 1),
        _ => Err(cursor.error(format!("there is no size `{kind}` with {} numbers", counts.len()))),
    }
}

pub(super) fn parse_sampler(lines: &[Cursor]) -> Result<Sampler> {
    const FILTERS: [(&str, Filter); 2] = [("point", Filter::Point), ("linear", Filter::Linear)];
    const MODES: [(&str, Address); 5] = [
        ("wrap", Address::Wrap),
        ("mirror", Address::Mirror),
        ("clamp", Address::Clamp),
        ("border", Address::Border),
        ("mirror_once", Address::MirrorOnce),
    ];
    let mut sampler = Sampler::default();
    for mut cursor in lines.iter().copied() {
        if cursor.phrase("filter") {
            for filter in [&mut sampler.minify, &mut sampler.magnify, &mut sampler.between_levels] {
                *filter = cursor.one_of(&FILTERS)?;
            }
        } else if cursor.phrase("address") {
            for mode in &mut sampler.address {
                *mode = cursor.one_of(&MODES)?;
            }
        } else if cursor.phrase("comparison") {
            sampler.comparison = Some(cursor.comparison()?);
        } else {
            return Err(cursor.expected("`filter`, `address` or `comparison`"));
        }
        cursor.end()?;
    }
    Ok(sampler)
}

/// The elements of each buffer lie side by side, in the order written.
pub(super) fn parse_input_layout(lines: &[Cursor]) -> Result<Vec<VertexElement>> {
    let mut strides = [0; 15];
    let mut elements = Vec::new();
    for mut cursor in lines.iter().copied() {
        let buffer =
            cursor.parse("a vertex buffer's slot", |word| word.parse().ok().filter(|&slot: &u32| slot < 15))?;
        let format = cursor.format()?;
        let semantic = cursor.parse("a semantic", |word| (!word.is_empty()).then(|| word.to_owned()))?;
        let semantic_index = cursor.count_or(0)?;
        cursor.end()?;
        let offset = strides[buffer as usize];
        strides[buffer as usize] += format.size() as u32;
        elements.push(VertexElement::new(&semantic, semantic_index, format, buffer).with_offset(offset).with_stride(0));
    }
    for element in &mut elements {
        element.stride = strides[element.buffer as usize];
    }
    Ok(elements)
}
