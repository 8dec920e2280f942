//! Choosing the entry point, and what its metadata says about the stage.

use super::text;
use crate::Result;
use hilsa_formats::dxil::{self, Node, ValueKind};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    Denormals, Domain, InputPrimitive, Module, Partitioning, Properties, Stage, TessellatorOutput, Topology,
};

// The tags of an entry point's properties.
const FLAGS: u32 = 0;
const GEOMETRY: u32 = 1;
const DOMAIN: u32 = 2;
const HULL: u32 = 3;
const THREADS: u32 = 4;
const KIND: u32 = 8;
const MESH: u32 = 9;
const AMPLIFICATION: u32 = 10;
const WAVE_SIZE: u32 = 11;
const WAVE_SIZE_RANGE: u32 = 23;

const EARLY_DEPTH_STENCIL: u64 = 1 << 3;
const NATIVE_16_BIT: u64 = 1 << 23;

/// By `DXIL::ShaderKind`, with the name of the profile.
const STAGES: [(&str, Option<Stage>); 15] = [
    ("ps", Some(Stage::Pixel)),
    ("vs", Some(Stage::Vertex)),
    ("gs", Some(Stage::Geometry)),
    ("hs", Some(Stage::Hull)),
    ("ds", Some(Stage::Domain)),
    ("cs", Some(Stage::Compute)),
    ("lib", None),
    ("", Some(Stage::RayGeneration)),
    ("", Some(Stage::Intersection)),
    ("", Some(Stage::AnyHit)),
    ("", Some(Stage::ClosestHit)),
    ("", Some(Stage::Miss)),
    ("", Some(Stage::Callable)),
    ("ms", Some(Stage::Mesh)),
    ("as", Some(Stage::Amplification)),
];

pub(super) struct Entry<'a> {
    source: &'a dxil::Module,
    model: Node<'a>,
    /// The function, name, signatures, resources and properties.
    node: Node<'a>,
    flags: u64,
}

/// `Name` of `\x01?Name@@YAXXZ`.
pub(super) fn unmangled(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01?").and_then(|rest| rest.split(|&byte| byte == b'@').next()).unwrap_or(name)
}

pub(super) fn is_library(source: &dxil::Module) -> bool {
    source.named("dx.shaderModel").next().is_some_and(|model| model.item(0).text() == b"lib")
}

fn flags(entry: Node) -> u64 {
    entry.item(4).tagged(FLAGS).u64().unwrap_or(0)
}

impl<'a> Entry<'a> {
    /// The one shader of a module, or each of a library.
    pub fn all(source: &'a dxil::Module) -> Result<Vec<Self>> {
        let entries = source.named("dx.entryPoints");
        let Some((model, first)) = source.named("dx.shaderModel").next().zip(entries.clone().next()) else {
            return Err(Diagnostic::bad_binary(source.offset, "the module names no shader model or no entry point"));
        };
        let entry = |node| Self { source, model, node, flags: flags(first) | flags(node) };
        if !is_library(source) {
            return Ok(vec![entry(first)]);
        }
        Ok(entries.filter(|node| node.item(0).value().is_some()).map(entry).collect())
    }

    pub fn find(source: &'a dxil::Module, wanted: Option<&str>, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let mut shaders = Self::all(source)?;
        let names = || shaders.iter().take(32).map(Self::name).collect::<Vec<_>>().join(", ");
        let is_wanted = |shader: &Self| {
            let (symbol, is_library) = (shader.node.item(1).text(), shader.model.item(0).text() == b"lib");
            !is_library || wanted.is_none_or(|it| [symbol, unmangled(symbol)].contains(&it.as_bytes()))
        };
        let Some(position) = shaders.iter().position(is_wanted) else {
            return Err(match wanted {
                Some(wanted) => Diagnostic::error(
                    Code::BAD_OPTION,
                    format!("the library has no shader `{wanted}`; it has: {}", names()),
                ),
                None => {
                    Diagnostic::unsupported("the library holds no shader, only functions for other libraries to call")
                }
            });
        };
        if wanted.is_none() && shaders.len() > 1 {
            let message = format!("no entry point is named, so this is the library's first shader of: {}", names());
            warnings.push(Diagnostic::warning(Code::BAD_OPTION, message));
        }
        Ok(shaders.swap_remove(position))
    }

    pub fn name(&self) -> String {
        text(unmangled(self.node.item(1).text()))
    }

    /// A library's first entry is no shader, and has the flags of the whole.
    pub fn library_has_native_16_bit(source: &dxil::Module) -> bool {
        source.named("dx.entryPoints").next().is_some_and(|first| flags(first) & NATIVE_16_BIT != 0)
    }

    pub fn has_native_16_bit(&self) -> bool {
        self.flags & NATIVE_16_BIT != 0
    }

    pub fn signatures(&self) -> Node<'a> {
        self.node.item(2)
    }

    fn property(&self, tag: u32) -> Node<'a> {
        self.node.item(4).tagged(tag)
    }

    fn function_in(&self, node: Node) -> Option<&'a dxil::Function> {
        let ValueKind::Function(index) = self.source.value(node.value()?).kind else { return None };
        Some(&self.source.functions[index as usize])
    }

    pub fn function(&self) -> Option<&'a dxil::Function> {
        self.function_in(self.node.item(0))
    }

    pub fn patch_constant_function(&self) -> Option<&'a dxil::Function> {
        self.function_in(self.property(HULL).item(0)).filter(|_| self.stage() == Some(Stage::Hull))
    }

    fn stage(&self) -> Option<Stage> {
        match self.model.item(0).text() {
            b"lib" => STAGES.get(self.property(KIND).u32()? as usize)?.1,
            b"" => None,
            profile => STAGES.iter().find(|(name, _)| name.as_bytes() == profile)?.1,
        }
    }

    pub fn declare(&self) -> Result<Module> {
        let stage = self.stage().ok_or_else(|| Diagnostic::unsupported("work graphs are not supported"))?;
        let mut module = Module::new(stage);
        let [major, minor] = [1, 2].map(|index| self.model.item(index).u32().unwrap_or(0) as u8);
        module.interface.shader_model = (major.max(6), minor);
        let properties = &mut module.interface.properties;
        if self.read_stage(stage, properties).is_none() {
            let message = format!("the properties of the {stage:?} stage are missing or out of range");
            return Err(Diagnostic::bad_binary(self.source.offset, message));
        }
        properties.early_depth_stencil = self.flags & EARLY_DEPTH_STENCIL != 0;
        properties.wave_size = self.property(WAVE_SIZE).item(0).u32().or(self.property(WAVE_SIZE_RANGE).item(0).u32());
        let attribute = |key| self.source.attribute(self.function()?, key);
        properties.waves_include_helpers = attribute("waveops-include-helper-lanes").is_some();
        properties.denormals = match attribute("fp32-denorm-mode") {
            Some(b"preserve") => Denormals::Preserve,
            Some(b"ftz") => Denormals::Flush,
            _ => Denormals::Any,
        };
        Ok(module)
    }

    fn read_stage(&self, stage: Stage, properties: &mut Properties) -> Option<()> {
        let field = |tag, index, most| self.property(tag).item(index).u32().filter(|&number| number <= most);
        let domain =
            |code: u32| [Domain::Isoline, Domain::Triangle, Domain::Quad].get(code.checked_sub(1)? as usize).copied();
        match stage {
            Stage::Compute => properties.thread_group = thread_group(self.property(THREADS))?,
            Stage::Amplification => properties.thread_group = thread_group(self.property(AMPLIFICATION).item(0))?,
            Stage::Mesh => {
                properties.thread_group = thread_group(self.property(MESH).item(0))?;
                properties.max_output_vertices = field(MESH, 1, 256)?;
                properties.max_output_primitives = field(MESH, 2, 256)?;
                properties.output_topology =
                    if field(MESH, 3, 2)? == 1 { Topology::Lines } else { Topology::Triangles };
            }
            Stage::Geometry => {
                properties.input_primitive = match field(GEOMETRY, 0, 39)? {
                    // A shader without inputs names no primitive.
                    0 | 1 => InputPrimitive::Point,
                    2 => InputPrimitive::Line,
                    3 => InputPrimitive::Triangle,
                    6 => InputPrimitive::LineAdjacency,
                    7 => InputPrimitive::TriangleAdjacency,
                    code => InputPrimitive::Patch(code.checked_sub(7)? as u8),
                };
                properties.max_output_vertices = field(GEOMETRY, 1, 1024)?;
                properties.output_topology = match field(GEOMETRY, 3, 5)? {
                    0 | 1 => Topology::Points,
                    2 | 3 => Topology::Lines,
                    _ => Topology::Triangles,
                };
                properties.instances = Some(field(GEOMETRY, 4, 32)?).filter(|&count| count > 1);
            }
            Stage::Domain => {
                properties.domain = domain(field(DOMAIN, 0, 3)?)?;
                properties.input_control_points = field(DOMAIN, 1, 32)?;
            }
            Stage::Hull => {
                use {Partitioning::*, TessellatorOutput::*};
                self.patch_constant_function()?;
                properties.input_control_points = field(HULL, 1, 32)?;
                properties.output_control_points = field(HULL, 2, 32)?;
                properties.domain = domain(field(HULL, 3, 3)?)?;
                properties.partitioning =
                    [Integer, Integer, Pow2, FractionalOdd, FractionalEven][field(HULL, 4, 4)? as usize];
                properties.tessellator_output =
                    [Point, Point, Line, TriangleClockwise, TriangleCounterClockwise][field(HULL, 5, 4)? as usize];
                properties.max_tess_factor = field(HULL, 6, u32::MAX).map(f32::from_bits).filter(|&most| most != 64.0);
            }
            _ => {}
        }
        Some(())
    }
}

fn thread_group(node: Node) -> Option<[u32; 3]> {
    let [x, y, z] = [0, 1, 2].map(|axis| node.item(axis).u32().filter(|size| (1..=1024).contains(size)));
    Some([x?, y?, z?]).filter(|sizes| sizes.iter().product::<u32>() <= 1024)
}
