//! Buffers, textures and samplers, as plain data.

use crate::operations::Extent;
use crate::{Comparison, Format, Stop, allocation};

/// What a register can hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    /// A constant, typed, raw or structured buffer.
    Buffer(Buffer),
    /// A texture of any dimension.
    Texture(Texture),
}

impl From<Buffer> for Resource {
    fn from(buffer: Buffer) -> Resource {
        Resource::Buffer(buffer)
    }
}

impl From<Texture> for Resource {
    fn from(texture: Texture) -> Resource {
        Resource::Texture(texture)
    }
}

impl Resource {
    /// The format of its elements or texels.
    pub fn format(&self) -> Format {
        match self {
            Resource::Buffer(buffer) => buffer.format,
            Resource::Texture(texture) => texture.format,
        }
    }

    /// Its contents.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Resource::Buffer(buffer) => &buffer.bytes,
            Resource::Texture(texture) => &texture.bytes,
        }
    }

    /// `None` for a buffer.
    pub fn as_texture(&self) -> Option<&Texture> {
        match self {
            Resource::Buffer(_) => None,
            Resource::Texture(texture) => Some(texture),
        }
    }

    /// As `clone`, but a lack of memory is an error.
    pub fn try_clone(&self) -> Result<Resource, Stop> {
        match self {
            Resource::Buffer(buffer) => buffer.try_clone().map(Resource::Buffer),
            Resource::Texture(texture) => texture.try_clone().map(Resource::Texture),
        }
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Resource::Buffer(buffer) => &mut buffer.bytes,
            Resource::Texture(texture) => &mut texture.bytes,
        }
    }

    pub(crate) fn extent(&self) -> Extent {
        self.as_texture().map_or(Extent::Buffer(self.bytes().len()), |texture| Extent::Texture(texture.shape))
    }
}

/// One sample of one texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Column, row and slice.
    pub texel: [u32; 3],
    /// The array layer, or the cube face.
    pub layer: u32,
    /// The mip level; 0 is the largest.
    pub level: u32,
    /// The sample of a multisampled texture.
    pub sample: u32,
}

/// Bytes that a shader reads or writes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Buffer {
    /// How a typed view reads it. Constant, raw and structured views take the bytes as they are.
    pub format: Format,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// The hidden counter of append and consume buffers.
    pub counter: u32,
}

hilsa_ir::setters!(Buffer {
    with_counter => counter: u32,
});

impl Buffer {
    /// A buffer of these bytes, with its counter at 0.
    pub fn new(format: Format, bytes: Vec<u8>) -> Self {
        Self { format, bytes, counter: 0 }
    }

    /// A buffer of this many zero bytes, if there is memory for it.
    pub fn zeros(format: Format, size: usize) -> Result<Self, Stop> {
        allocation::zeros(size).map(|bytes| Self::new(format, bytes))
    }

    /// As `clone`, but a lack of memory is an error.
    pub fn try_clone(&self) -> Result<Self, Stop> {
        Ok(Self { bytes: allocation::collect(self.bytes.iter().copied())?, ..*self })
    }
}

/// How a texture is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// A row of texels.
    D1,
    /// A picture.
    D2,
    /// A volume.
    D3,
    /// Six square faces, addressed by a direction.
    Cube,
}

/// The extent of a texture. Every count is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// How it is addressed.
    pub dimension: Dimension,
    /// Width, height and depth of the largest level.
    pub size: [u32; 3],
    /// Six for each cube.
    pub layers: u32,
    /// The number of mip levels.
    pub levels: u32,
    /// The number of samples in a texel.
    pub samples: u32,
}

hilsa_ir::setters!(Shape {
    with_layers => layers: u32,
    with_levels => levels: u32,
    with_samples => samples: u32,
});

impl Shape {
    /// A texture with one layer, level and sample.
    pub fn new(dimension: Dimension, size: [u32; 3]) -> Self {
        Self { dimension, size, layers: 1, levels: 1, samples: 1 }
    }

    /// A two-dimensional texture with one layer, level and sample.
    pub fn flat(width: u32, height: u32) -> Self {
        Self::new(Dimension::D2, [width, height, 1])
    }

    /// Width, height and depth of a mip level.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The levels in a chain that ends at one texel.
    pub fn full_levels(&self) -> u32 {
        self.size.iter().max().map_or(1, |extent| extent.max(&1).ilog2() + 1)
    }

    /// The number of texels stored before a level of a layer. Each layer holds its whole chain of levels.
    pub fn first_texel(&self, layer: u32, level: u32) -> usize {
        let texels = |level| self.level_size(level).iter().map(|&extent| extent as usize).product::<usize>();
        let before = |end: u32| (0..end).map(texels).sum::<usize>();
        let whole_layers = if layer == 0 { 0 } else { layer as usize * before(self.levels) };
        (whole_layers + before(level)) * self.samples as usize
    }

    /// The number of samples stored before one. `None` out of bounds.
    pub(crate) fn index_of(&self, Place { texel: [x, y, z], layer, level, sample }: Place) -> Option<usize> {
        let [width, height, depth] = self.level_size(level);
        let has_texel = x < width && y < height && z < depth;
        (has_texel && layer < self.layers && level < self.levels && sample < self.samples).then(|| {
            let within = (z as usize * height as usize + y as usize) * width as usize + x as usize;
            self.first_texel(layer, level) + within * self.samples as usize + sample as usize
        })
    }

    /// The number of samples in all layers and levels.
    pub fn texel_count(&self) -> usize {
        self.first_texel(self.layers, 0)
    }
}

/// Texels in rows, the samples of a texel side by side.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// Its size, layers and levels.
    pub shape: Shape,
    /// How a texel is stored.
    pub format: Format,
    /// Layer by layer, and within a layer level by level.
    pub bytes: Vec<u8>,
}

impl Texture {
    /// A texture full of zero bytes.
    pub fn new(shape: Shape, format: Format) -> Self {
        Self { shape, format, bytes: vec![0; shape.texel_count() * format.size()] }
    }

    /// A texture of these texels. A draw or dispatch refuses it if they are not as many as the shape needs.
    pub fn from_bytes(shape: Shape, format: Format, bytes: Vec<u8>) -> Self {
        Self { shape, format, bytes }
    }

    /// As [`Texture::new`], but a lack of memory is an error.
    pub fn try_new(shape: Shape, format: Format) -> Result<Self, Stop> {
        let Shape { size: [width, height, depth], layers, levels, samples, .. } = shape;
        let counts = [width, height, depth, layers, levels, samples].map(|count| count.max(1) as usize);
        counts.into_iter().try_fold(format.size(), usize::checked_mul).ok_or(Stop::OutOfMemory(usize::MAX))?;
        Ok(Self { shape, format, bytes: allocation::zeros(shape.texel_count() * format.size())? })
    }

    /// As `clone`, but a lack of memory is an error.
    pub fn try_clone(&self) -> Result<Self, Stop> {
        Ok(Self { bytes: allocation::collect(self.bytes.iter().copied())?, ..*self })
    }

    /// Whether no count is zero, and the bytes are as many as the shape needs.
    pub(crate) fn is_valid(&self) -> bool {
        let Shape { size: [width, height, depth], layers, levels, samples, .. } = self.shape;
        let counts = [width, height, depth, layers, samples];
        let texels = counts.iter().try_fold(1usize, |product, &count| product.checked_mul(count as usize));
        texels.is_some_and(|texels| (1..=self.bytes.len()).contains(&texels))
            && (1..=self.shape.full_levels()).contains(&levels)
            && self.shape.texel_count() * self.format.size() == self.bytes.len()
    }

    /// Its layers, or its depth if it has three dimensions.
    pub fn slices(&self) -> u32 {
        if self.shape.dimension == Dimension::D3 { self.shape.size[2] } else { self.shape.layers }
    }

    /// Sets every texel to what a shader would write: floats as their bits.
    pub fn fill(&mut self, value: [u32; 4]) {
        let size = self.format.size();
        let mut pattern = [0; 16 * 48];
        pattern.chunks_exact_mut(size).for_each(|texel| self.format.encode(value, texel));
        self.bytes.chunks_mut(pattern.len()).for_each(|bytes| bytes.copy_from_slice(&pattern[..bytes.len()]));
    }

    /// A texel with its samples averaged. An integer format gives the first sample.
    pub fn resolve(&self, place: Place) -> [u32; 4] {
        let samples = if self.format.is_integer() { 1 } else { self.shape.samples };
        if samples == 1 {
            return self.load(place);
        }
        let sum = (0..samples).map(|sample| self.load(Place { sample, ..place })).fold([0.0; 4], |sum, texel| {
            std::array::from_fn(|channel| sum[channel] + f64::from(f32::from_bits(texel[channel])))
        });
        sum.map(|sum: f64| ((sum / f64::from(samples)) as f32).to_bits())
    }

    /// What a shader would read; zero out of bounds.
    pub fn load(&self, place: Place) -> [u32; 4] {
        let size = self.format.size();
        let texel = self.shape.index_of(place).and_then(|index| self.bytes.get(index * size..(index + 1) * size));
        texel.map_or([0; 4], |texel| self.format.decode(texel))
    }
}

/// How a value between texels or levels is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest one.
    Point,
    /// A mix of the neighbours.
    Linear,
}

/// What a coordinate outside 0 to 1 reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// The texture repeats.
    Wrap,
    /// It repeats, with every other copy flipped.
    Mirror,
    /// The edge texels go on for ever.
    Clamp,
    /// Everything outside has the border colour.
    Border,
    /// Mirrored about 0, then clamped.
    MirrorOnce,
}

/// How a texture is filtered and addressed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampler {
    /// For texels smaller than a pixel.
    pub minify: Filter,
    /// For texels larger than a pixel.
    pub magnify: Filter,
    /// For the choice between two mip levels.
    pub between_levels: Filter,
    /// For u, v and w.
    pub address: [Address; 3],
    /// For the operations that compare, which use [`Comparison::LessEqual`] if there is none.
    pub comparison: Option<Comparison>,
    /// The most taps along the long axis of a pixel's footprint: 1 to 16.
    pub anisotropy: u32,
    /// The colour of [`Address::Border`].
    pub border: [f32; 4],
    /// Added to the level of detail.
    pub level_bias: f32,
    /// The least and the greatest level of detail.
    pub level_range: [f32; 2],
}

impl Sampler {
    /// One filter and one address mode for everything.
    pub fn new(filter: Filter, address: Address) -> Self {
        Self {
            minify: filter,
            magnify: filter,
            between_levels: filter,
            address: [address; 3],
            comparison: None,
            anisotropy: 1,
            border: [0.0; 4],
            level_bias: 0.0,
            level_range: [0.0, f32::MAX],
        }
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::Point, Address::Clamp)
    }
}
