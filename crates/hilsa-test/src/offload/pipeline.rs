//! What a test's YAML describes: buffers, the descriptors that bind them, and the results that it expects.

use super::numbers::{DataFormat, FORMATS, Kind};
use super::results::Expectation;
use super::yaml::{Node, Result};
use hilsa_cpu::{
    Address, Buffer, Comparison, Dimension, Filter, Format, Register, Resource, Sampler, Scene, Shape, Texture,
};
use hilsa_formats::root_signature::{RootSignature, StaticSampler, Version};
use hilsa_ir::ResourceClass;

/// All the copies of one buffer together hold at most this many bytes.
const MOST_BYTES: u64 = 1 << 28;

/// Direct3D binds constant buffers in multiples of this size.
const CONSTANT_BUFFER_STEP: usize = 256;

/// One of the pipeline's `Buffers`.
#[derive(Clone)]
pub(super) struct Data {
    pub name: String,
    pub format_name: String,
    pub format: DataFormat,
    channels: usize,
    /// From `OutputProps`.
    shape: Option<Shape>,
    /// The bytes of each element, of which there are several if it is bound to an array.
    pub elements: Vec<Vec<u8>>,
}

/// What one descriptor points at.
#[derive(Clone)]
pub(crate) enum Content {
    Resource(Resource),
    Sampler(Sampler),
    Scene(Scene),
}

/// One entry of a descriptor set.
#[derive(Clone)]
pub(crate) struct Descriptor {
    name: String,
    /// Of its first element. In a descriptor heap, the space is [`hilsa_ir::Resource::HEAP_SPACE`].
    pub register: Register,
    /// Its set and binding in Vulkan.
    pub binding: Option<(u32, u32)>,
    pub elements: Vec<Content>,
    /// If each texel is one integer of 64 bits, whether that is signed. Its format says two words.
    pub wide_sign: Option<bool>,
}

pub(super) struct Pipeline {
    pub entry: String,
    pub groups: [u32; 3],
    buffers: Vec<Data>,
    pub descriptors: Vec<Descriptor>,
    pub results: Vec<Expectation>,
}

/// How a descriptor sees its buffer.
#[derive(Clone, Copy, PartialEq)]
enum View {
    Bytes,
    Typed,
    Texture(Dimension),
    Sampler,
    Scene,
}

const KINDS: [(&str, (ResourceClass, View)); 16] = {
    use ResourceClass::{ConstantBuffer, Sampler, Srv, Uav};
    [
        ("StructuredBuffer", (Srv, View::Bytes)),
        ("RWStructuredBuffer", (Uav, View::Bytes)),
        ("ByteAddressBuffer", (Srv, View::Bytes)),
        ("RWByteAddressBuffer", (Uav, View::Bytes)),
        ("ConstantBuffer", (ConstantBuffer, View::Bytes)),
        ("Buffer", (Srv, View::Typed)),
        ("RWBuffer", (Uav, View::Typed)),
        ("Texture1D", (Srv, View::Texture(Dimension::D1))),
        ("RWTexture1D", (Uav, View::Texture(Dimension::D1))),
        ("Texture2D", (Srv, View::Texture(Dimension::D2))),
        ("RWTexture2D", (Uav, View::Texture(Dimension::D2))),
        ("Texture3D", (Srv, View::Texture(Dimension::D3))),
        ("RWTexture3D", (Uav, View::Texture(Dimension::D3))),
        ("Sampler", (Sampler, View::Sampler)),
        ("SamplerComparison", (Sampler, View::Sampler)),
        ("AccelerationStructure", (Srv, View::Scene)),
    ]
};

/// In the order of `D3D12_TEXTURE_ADDRESS_MODE`, after the default.
const ADDRESSES: [(&str, Address); 6] = [
    ("Clamp", Address::Clamp),
    ("Repeat", Address::Wrap),
    ("Mirror", Address::Mirror),
    ("Clamp", Address::Clamp),
    ("Border", Address::Border),
    ("MirrorOnce", Address::MirrorOnce),
];

/// In the order of `D3D12_COMPARISON_FUNC`.
const COMPARISONS: [(&str, Comparison); 8] = [
    ("Never", Comparison::Never),
    ("Less", Comparison::Less),
    ("Equal", Comparison::Equal),
    ("LessEqual", Comparison::LessEqual),
    ("Greater", Comparison::Greater),
    ("NotEqual", Comparison::NotEqual),
    ("GreaterEqual", Comparison::GreaterEqual),
    ("Always", Comparison::Always),
];

pub(super) fn named<'a>(nodes: &'a [Node], name: &str) -> Result<&'a Node> {
    nodes.iter().find(|node| node.name("Name") == Ok(name)).ok_or_else(|| format!("nothing is named `{name}`"))
}

impl Data {
    fn read(node: &Node) -> Result<Data> {
        let (name, format) = (node.name("Name")?.to_owned(), node.choice("Format", &FORMATS)?);
        let (copies, filled) = (node.count_or("ArraySize", 1)?, node.count_or("FillSize", 0)?);
        if u64::from(copies) * u64::from(filled.max(16)) > MOST_BYTES {
            return Err(format!("`{name}` is larger than {MOST_BYTES} bytes"));
        }
        let elements = if node.get("Data").is_some() {
            let bytes =
                |numbers: &[Node]| numbers.iter().map(|it| format.bytes_of(it.text())).collect::<Result<Vec<_>>>();
            node.lists("Data").into_iter().map(|numbers| Ok(bytes(numbers)?.concat())).collect::<Result<_>>()?
        } else {
            let value = format.bytes_of(node.get("FillValue").map_or("0", Node::text))?;
            vec![value.into_iter().cycle().take(filled as usize).collect(); copies as usize]
        };
        let shape = |size: &Node| -> Result<Shape> {
            let mut shape = Shape::flat(size.count_or("Width", 1)?, size.count_or("Height", 1)?);
            (shape.size[2], shape.levels) = (size.count_or("Depth", 1)?, size.count_or("MipLevels", 1)?);
            let fits = shape.size.iter().all(|it| (1..=16384).contains(it))
                && (1..=shape.full_levels()).contains(&shape.levels);
            fits.then_some(shape).ok_or_else(|| format!("no texture has the size of `{name}`"))
        };
        let (shape, channels) =
            (node.get("OutputProps").map(shape).transpose()?, node.count_or("Channels", 1)? as usize);
        Ok(Data { name, format_name: node.name("Format")?.into(), format, channels, shape, elements })
    }

    pub fn find<'a>(all: &'a [Data], name: &str) -> Result<&'a Data> {
        all.iter().find(|data| data.name == name).ok_or_else(|| format!("there is no buffer `{name}`"))
    }

    fn resource(&self, bytes: &[u8], class: ResourceClass, view: View) -> Result<Resource> {
        let texel = || Some(self.channels).filter(|&it| it > 0).and_then(|it| self.format.texel(it));
        let texel = || texel().ok_or_else(|| format!("no view has the format and channels of `{}`", self.name));
        let mut bytes = bytes.to_vec();
        if class == ResourceClass::ConstantBuffer || bytes.is_empty() {
            bytes.resize(bytes.len().max(1).next_multiple_of(CONSTANT_BUFFER_STEP), 0);
        }
        let View::Texture(dimension) = view else {
            return Ok(Buffer::new(if view == View::Typed { texel()? } else { Format::RGBA32_FLOAT }, bytes).into());
        };
        let (mut shape, format) =
            (self.shape.ok_or_else(|| format!("`{}` has no `OutputProps`", self.name))?, texel()?);
        shape.dimension = dimension;
        let whole = bytes.get(..shape.texel_count() * format.size());
        let whole = whole.ok_or_else(|| format!("`{}` has too few numbers for its size", self.name))?;
        let mut texture = Texture::new(shape, format);
        texture.bytes.copy_from_slice(whole);
        Ok(texture.into())
    }
}

impl Pipeline {
    pub fn read(root: &Node) -> Result<Pipeline> {
        let entry = match root.list("Shaders") {
            [shader] if shader.name("Stage") == Ok("Compute") => shader.name("Entry")?.to_owned(),
            _ => return Err("Hilsa runs only pipelines of one compute shader".into()),
        };
        if let Some(key) = ["PushConstants", "Bindings"].into_iter().find(|key| root.get(key).is_some()) {
            return Err(format!("Hilsa has no `{key}` in a pipeline"));
        }
        let mut groups = [1; 3];
        let stated = root
            .get("DispatchParameters")
            .map_or(root.list("Shaders")[0].list("DispatchSize"), |it| it.list("DispatchGroupCount"));
        for (count, node) in groups.iter_mut().zip(stated) {
            *count = node.as_count().map(|count| count.min(65535))?;
        }
        let buffers = root.list("Buffers").iter().map(Data::read).collect::<Result<Vec<_>>>()?;
        let sets = (0..).zip(root.list("DescriptorSets"));
        let entries = sets.flat_map(|(set, node)| node.list("Resources").iter().map(move |entry| (set, entry)));
        let descriptors = entries.map(|(set, entry)| descriptor(entry, set, root, &buffers)).collect::<Result<_>>()?;
        let results = root.list("Results").iter().map(Expectation::read).collect::<Result<_>>()?;
        Ok(Pipeline { entry, groups, buffers, descriptors, results })
    }

    /// The buffers, with what has been written to them through these descriptors.
    pub fn buffers_after(&self, descriptors: &[Descriptor]) -> Vec<Data> {
        let mut buffers = self.buffers.clone();
        for descriptor in descriptors.iter().filter(|it| it.register.class == ResourceClass::Uav) {
            let own =
                buffers.iter_mut().filter(|data| data.name == descriptor.name).flat_map(|data| &mut data.elements);
            for (bytes, content) in own.zip(&descriptor.elements) {
                if let Content::Resource(resource) = content {
                    bytes.iter_mut().zip(resource.bytes()).for_each(|(old, &new)| *old = new);
                }
            }
        }
        buffers
    }
}

fn descriptor(entry: &Node, set: u32, root: &Node, buffers: &[Data]) -> Result<Descriptor> {
    let (name, (class, view)) = (entry.name("Name")?, entry.choice("Kind", &KINDS)?);
    let mut register = Register::new(class, 0);
    (register.space, register.index) = match (entry.get("HeapIndex"), entry.get("DirectXBinding")) {
        (Some(index), _) => (hilsa_ir::Resource::HEAP_SPACE, index.as_count()?),
        (_, Some(place)) => (place.count_or("Space", 0)?, place.count_or("Register", 0)?),
        _ => return Err(format!("`{name}` has no `DirectXBinding`")),
    };
    let binding = entry.get("VulkanBinding").map(|it| it.count_or("Binding", 0)).transpose()?;
    let wide =
        Data::find(buffers, name).ok().filter(|it| (it.format.1, it.channels) == (8, 1) && !it.format.is_float());
    let wide_sign = wide.map(|data| data.format.0 == Kind::Signed);
    let elements = match view {
        View::Sampler => vec![Content::Sampler(sampler(named(root.list("Samplers"), name)?)?)],
        View::Scene => super::scenes::read(root, name, buffers)?.into_iter().map(Content::Scene).collect(),
        _ => {
            let data = Data::find(buffers, name)?;
            data.elements
                .iter()
                .map(|bytes| data.resource(bytes, class, view).map(Content::Resource))
                .collect::<Result<_>>()?
        }
    };
    Ok(Descriptor { name: name.into(), register, binding: binding.map(|binding| (set, binding)), wide_sign, elements })
}

fn sampler(node: &Node) -> Result<Sampler> {
    const FILTERS: [(&str, Filter); 2] = [("Linear", Filter::Linear), ("Nearest", Filter::Point)];
    let mut sampler = Sampler::new(Filter::Point, node.choice("Address", &ADDRESSES)?);
    (sampler.minify, sampler.magnify) = (node.choice("MinFilter", &FILTERS)?, node.choice("MagFilter", &FILTERS)?);
    sampler.level_range = [node.float_or("MinLOD", 0.0)? as f32, node.float_or("MaxLOD", f32::MAX.into())? as f32];
    sampler.level_bias = node.float_or("MipLODBias", 0.0)? as f32;
    if node.name("Kind") == Ok("SamplerComparison") {
        sampler.comparison = Some(node.choice("ComparisonOp", &COMPARISONS)?);
    }
    Ok(sampler)
}

/// The samplers that the text of a root signature holds.
pub(super) fn static_samplers(root_signature: Option<&str>) -> Result<Vec<Descriptor>> {
    let Some(text) = root_signature else { return Ok(Vec::new()) };
    let parsed = RootSignature::parse(text, Version::V1_1).map_err(|error| error.to_string())?;
    parsed.samplers.iter().map(static_sampler).collect()
}

fn static_sampler(stated: &StaticSampler) -> Result<Descriptor> {
    // The bits of `D3D12_FILTER`.
    let filter = |bit: u32| if stated.filter & bit != 0 { Filter::Linear } else { Filter::Point };
    let (reduction, is_anisotropic) = (stated.filter >> 7 & 3, stated.filter & 0x40 != 0);
    if reduction > 1 && stated.filter & 0x7f != 0 {
        return Err("Hilsa has no filter that takes the least or the greatest texel".into());
    }
    let mut sampler = Sampler::new(filter(1), Address::Clamp);
    (sampler.minify, sampler.magnify) = (filter(0x10), filter(4));
    sampler.address = stated.address.map(|mode| ADDRESSES.get(mode as usize).map_or(Address::Clamp, |it| it.1));
    sampler.comparison =
        COMPARISONS.get(stated.comparison.wrapping_sub(1) as usize).map(|it| it.1).filter(|_| reduction == 1);
    sampler.anisotropy = if is_anisotropic { stated.max_anisotropy.clamp(1, 16) } else { 1 };
    sampler.border = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0; 4]][stated.border_color.min(2) as usize];
    (sampler.level_bias, sampler.level_range) = (stated.lod_bias, [stated.min_lod, stated.max_lod]);
    let mut register = Register::new(ResourceClass::Sampler, stated.register);
    register.space = stated.space;
    Ok(Descriptor {
        name: String::new(),
        register,
        binding: None,
        wide_sign: None,
        elements: vec![Content::Sampler(sampler)],
    })
}
