//! Makes the resource that suits what a shader declares at one register.

use super::arguments::Blank;
use crate::failure::{Failure, Result};
use crate::messages;
use crate::pictures::{Kind, LARGEST_SIDE, Picture};
use hilsa::interface::{ComponentType, Dimension as Declared, ResourceClass, ResourceKind};
use hilsa_cpu::{Buffer, Dimension, Format, Numeric, Program, Register, Resource, Shape, Texture};

pub struct Slot<'a> {
    name: &'a str,
    pub register: Register,
    /// `None` for a register that the shader does not declare.
    kind: Option<ResourceKind>,
    /// From `--format`.
    chosen_format: Option<Format>,
}

/// Channels of 32 bits that hold values of this type exactly. A 64-bit value takes two.
pub fn exact_format(ty: ComponentType, lanes: u8) -> Format {
    match ty.scalar() {
        scalar if scalar.bits() == 64 => Format::words(2 * usize::from(lanes), Numeric::Uint),
        scalar if scalar.is_float() => Format::words(lanes.into(), Numeric::Float),
        _ => Format::words(lanes.into(), if ty.is_signed_int() { Numeric::Sint } else { Numeric::Uint }),
    }
}

fn dimension_of(declared: Declared) -> Dimension {
    match declared {
        Declared::Texture1D | Declared::Texture1DArray => Dimension::D1,
        Declared::Texture3D => Dimension::D3,
        Declared::Cube | Declared::CubeArray => Dimension::Cube,
        _ => Dimension::D2,
    }
}

impl<'a> Slot<'a> {
    pub fn new(program: &Program, name: &'a str, formats: &[(Register, Format)]) -> Result<Self> {
        let register = program.register(name)?;
        let chosen_format = formats.iter().rfind(|(other, _)| *other == register).map(|&(_, format)| format);
        let slot = Slot { name, register, kind: program.declared(register).map(|it| it.kind), chosen_format };
        match slot.kind {
            _ if register.class == ResourceClass::Sampler => Err(slot.refusal("is a sampler; set it with --sampler")),
            None => {
                messages::warn(&format!("the shader uses nothing at `{name}`; `hilsa reflect` lists its registers"));
                Ok(slot)
            }
            Some(ResourceKind::Typed { .. }) => Ok(slot),
            Some(_) if chosen_format.is_some() => Err(slot.refusal("takes its bytes as they are, and has no format")),
            Some(_) => Ok(slot),
        }
    }

    fn refusal(&self, words: impl std::fmt::Display) -> Failure {
        Failure::CannotRun(format!("`{}` {words}", self.name))
    }

    /// `None` unless it is declared as a texture.
    fn dimension(&self) -> Option<Declared> {
        let Some(ResourceKind::Typed { dimension, .. }) = self.kind else { return None };
        (dimension != Declared::Buffer).then_some(dimension)
    }

    fn declared_format(&self) -> Option<Format> {
        let Some(ResourceKind::Typed { component_type, lanes, .. }) = self.kind else { return None };
        Some(exact_format(component_type, lanes))
    }

    fn format(&self) -> Format {
        self.chosen_format.or(self.declared_format()).unwrap_or(Format::RGBA32_FLOAT)
    }

    fn check_format(&self, format: Format) -> Result {
        match self.declared_format().map(Format::is_integer) {
            Some(true) if !format.is_integer() => Err(self.refusal(format!("holds integers, not {format}"))),
            Some(false) if format.is_integer() => Err(self.refusal(format!("holds floats, not {format}"))),
            _ => Ok(()),
        }
    }

    pub fn buffer(&self, bytes: Vec<u8>) -> Result<Resource> {
        if self.dimension().is_some() {
            return Err(self.refusal("is a texture; give it a PNG or DDS file, or WxH"));
        }
        self.check_format(self.format())?;
        if let Some(ResourceKind::ConstantBuffer { size }) = self.kind
            && bytes.len().next_multiple_of(16) < size as usize
        {
            messages::warn(&format!(
                "`{}` takes {size} bytes and is given {}; the rest is zero",
                self.name,
                bytes.len()
            ));
        }
        Ok(Buffer::new(self.format(), bytes).into())
    }

    pub fn zeros(&self, blank: Blank) -> Result<Resource> {
        let dimension = self.dimension().map_or(Dimension::D2, dimension_of);
        let [width, height, depth] = match blank {
            Blank::Extent(extent) => extent,
            Blank::Length(width) if dimension == Dimension::D1 && (1..=LARGEST_SIDE as usize).contains(&width) => {
                [width as u32, 1, 1]
            }
            Blank::Length(size) => return self.buffer(Buffer::zeros(self.format(), size)?.bytes),
        };
        let (size, layers) = match dimension {
            Dimension::D1 => ([width, 1, 1], height * depth),
            Dimension::D2 => ([width, height, 1], depth),
            Dimension::D3 => ([width, height, depth], 1),
            Dimension::Cube => ([width, height, 1], 6 * depth),
        };
        let samples = if let Some(ResourceKind::Typed { samples, .. }) = self.kind { samples.max(1).into() } else { 1 };
        self.texture(Texture::try_new(
            Shape::new(dimension, size).with_layers(layers).with_samples(samples),
            self.format(),
        )?)
    }

    pub fn picture(&self, kind: Kind, picture: Picture) -> Result<Resource> {
        let Picture { mut texture, stored_bits, is_decoded } = picture;
        if kind == Kind::Png {
            texture = self.convert_png(texture, stored_bits)?;
            if self.register.class == ResourceClass::Srv && !self.dimension().is_some_and(Declared::is_multisampled) {
                texture = texture.try_with_levels()?;
            }
        } else if let Some(format) = self.chosen_format {
            // Decoding keeps the values, but not the bits that another layout would need.
            let is_like_decoded = format.widths() == texture.format.widths() && !format.is_integer();
            if is_decoded && !is_like_decoded {
                return Err(self.refusal(format!("is decoded as {}, and cannot be read as {format}", texture.format)));
            } else if format.size() != texture.format.size() {
                return Err(self.refusal(format!("has texels of {}, which cannot be read as {format}", texture.format)));
            }
            texture.format = format;
        }
        self.texture(texture)
    }

    /// An integer texture gets the numbers that the file stores.
    fn convert_png(&self, mut picture: Texture, stored_bits: u32) -> Result<Texture> {
        if matches!(self.kind, Some(ResourceKind::Typed { component_type, .. }) if component_type.scalar().bits() == 64)
        {
            return Err(self.refusal("holds 64-bit numbers; give it a DDS file"));
        }
        let wanted = self.chosen_format.or(self.declared_format().filter(|format| format.is_integer()));
        let Some(format) = wanted.filter(|&format| format != picture.format) else { return Ok(picture) };
        let largest = ((1u32 << stored_bits) - 1) as f32;
        if format.is_integer() && u32::from(format.widths()[0]) < stored_bits {
            return Err(self.refusal(format!("has numbers of {stored_bits} bits, which do not fit {format}")));
        }
        // The file's values are on the sRGB curve already.
        let stored_as = if format.numeric() == Numeric::Srgb { Format::RGBA8_UNORM } else { format };
        let mut converted = Texture::try_new(picture.shape, format)?;
        let texels = converted.bytes.chunks_exact_mut(format.size());
        for (texel, pixel) in texels.zip(std::mem::take(&mut picture.bytes).chunks_exact(picture.format.size())) {
            let value = picture.format.decode(pixel);
            let level = |bits| (f32::from_bits(bits) * largest).round() as u32;
            stored_as.encode(if format.is_integer() { value.map(level) } else { value }, texel);
        }
        Ok(converted)
    }

    fn texture(&self, mut texture: Texture) -> Result<Resource> {
        let Some(declared) = self.dimension() else {
            return if self.kind.is_some() {
                Err(self.refusal("is a buffer; give it bytes"))
            } else {
                Ok(texture.into())
            };
        };
        self.check_format(texture.format)?;
        let (Shape { size: [width, height, depth], layers, .. }, dimension) = (texture.shape, dimension_of(declared));
        let (fits, faces) = match dimension {
            Dimension::D1 => (height == 1 && depth == 1, 1),
            Dimension::D2 => (depth == 1, 1),
            Dimension::D3 => (true, 1),
            Dimension::Cube => (width == height && depth == 1, 6),
        };
        if !fits || !layers.is_multiple_of(faces) || layers > faces && !declared.is_array() {
            let layers = if layers == 1 { "one layer".into() } else { format!("{layers} layers") };
            return Err(
                self.refusal(format!("is a {declared:?}, and cannot take {layers} of {width}x{height}x{depth}"))
            );
        }
        texture.shape.dimension = dimension;
        Ok(texture.into())
    }
}
