//! Shader model 4.0 to 5.1 bytecode, in its container.
#![warn(missing_docs)]

mod arithmetic;
mod bit_fields;
mod declarations;
mod doubles;
mod encode;
mod features;
mod index_ranges;
mod limits;
mod linkage;
mod lower;
mod memory;
mod model6;
mod reflection;
mod resources;
mod select;
mod signatures;
mod textures;
mod varyings;

use hilsa_formats::CompileFlags;
use hilsa_formats::container::{self, Tag};
use hilsa_formats::lines::Line;
use hilsa_formats::signature::{self, SignatureKind};
use hilsa_formats::sm4::{Instruction, Opcode, Program, ProgramType, Version};
use hilsa_formats::statistics::Statistics;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Function, Module, Stage};

use crate::Result;
pub use crate::root_signature::verify_root_signature;
use crate::vec4::{Order, Rules, Traits};
use declarations::Declarations;
use index_ranges::IndexRange;
pub(crate) use reflection::{base_type, type_class};
use select::Shader;

/// What the container records about how it was compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DxbcOptions {
    /// The `D3DCOMPILE_*` flags that reflection reports. Those for skipping optimisation and for having all resources
    /// bound also reach the driver, and `NO_PRESHADER` keeps preshaders out of an `fx_2_0` effect.
    pub flags: CompileFlags,
    /// Writes a `RootSignature` attribute as version 1.0, not 1.1.
    pub root_signature_1_0: bool,
    /// Lists the line of each instruction, as the flag for debug information does, without changing the container.
    pub lists_lines: bool,
}

type Chunks = Vec<(Tag, Vec<u8>)>;

/// The code of one function, and what must be declared for it.
struct Phase<'a> {
    code: Vec<Instruction>,
    temps: u32,
    /// The number, length and lanes of each indexable temporary.
    arrays: Vec<[u32; 3]>,
    index_ranges: Vec<IndexRange<'a>>,
}

/// A signed container, and the lines of its instructions if the options ask for them. The module must have been
/// optimised.
pub fn emit(module: &mut Module, options: &DxbcOptions) -> Result<(Vec<u8>, Vec<Line>)> {
    chunks(module, options).map(|(chunks, lines)| (container::write(&chunks), lines))
}

/// The chunks of the container, in order.
pub(crate) fn chunks(module: &mut Module, options: &DxbcOptions) -> Result<(Chunks, Vec<Line>)> {
    if module.interface.shader_model.0 >= 6 {
        model6::lower_to_model_5(module)?;
    }
    let version = version(module)?;
    lower::lower(module)?;
    let module = &*module;
    let mut shader = Shader::new(module, version)?;
    let passes_through = varyings::passes_control_points_through(module);
    let main = if passes_through { None } else { Some(phase(&mut shader, module.function(module.entry), false)?) };
    let patch = module.patch_constant.map(|id| phase(&mut shader, module.function(id), true)).transpose()?;

    let usage = signatures::Usage::new(module, main.as_ref(), patch.as_ref());
    let code = || main.iter().chain(&patch).flat_map(|phase| &phase.code);
    limits::check(&shader, code(), main.iter().chain(&patch))?;
    let features = features::required(&shader, code());
    let global = Declarations { shader: &shader, usage: &usage, out: Vec::new() };
    let program = Program { version, instructions: global.program(options, features, main, patch) };

    let mut chunks = vec![(Tag::RDEF, reflection::definitions(&shader, options).write())];
    for &kind in SignatureKind::order(version.program) {
        let tag = kind.tag_for(&program);
        chunks.push((tag, signature::write(tag, &usage.signature(&module.interface, kind))));
    }
    if module.interface.interface_slots != 0 {
        chunks.push((Tag::IFCE, linkage::interfaces(&module.interface.linkage).write()));
    }
    chunks.push((program.tag(), program.write()));
    if !features.is_empty() {
        chunks.push((Tag::SFI0, features.write()));
    }
    chunks.push((Tag::STAT, Statistics::of(&program).write()));
    if let Some(text) = &module.interface.root_signature {
        chunks.push((Tag::RTS0, root_signature(text, &shader, options)?));
    }
    let mut lines = Vec::new();
    if options.lists_lines || options.flags.contains(CompileFlags::DEBUG) {
        let tagged = program.offsets().zip(&program.instructions);
        lines.extend(tagged.filter_map(|(offset, inst)| crate::positions::line(&module.source, offset, inst.tag)));
    }
    Ok((chunks, lines))
}

/// The `RTS0` chunk, once the signature is seen to bind all that the shader uses.
fn root_signature(text: &str, shader: &Shader, options: &DxbcOptions) -> Result<Vec<u8>> {
    use hilsa_formats::root_signature::Version;
    if shader.version.major < 5 {
        return Err(Diagnostic::error(hilsa_ir::diagnostic::Code(4615), "a root signature needs shader model 5.0"));
    }
    let parsed =
        crate::root_signature::parse(text, if options.root_signature_1_0 { Version::V1_0 } else { Version::V1_1 })?;
    let interface = &shader.module.interface;
    let used = shader.bindings.list.iter().map(|binding| (interface.resource(binding.resource), binding.counts));
    crate::root_signature::check(&parsed, interface.stage, used).map(|()| parsed.write())
}

fn version(module: &Module) -> Result<Version> {
    let (major, minor) = module.interface.shader_model;
    let program = match module.interface.stage {
        Stage::Vertex => Some(ProgramType::Vertex),
        Stage::Hull if major == 5 => Some(ProgramType::Hull),
        Stage::Domain if major == 5 => Some(ProgramType::Domain),
        Stage::Geometry => Some(ProgramType::Geometry),
        Stage::Pixel => Some(ProgramType::Pixel),
        Stage::Compute => Some(ProgramType::Compute),
        _ => None,
    };
    let program = program.filter(|_| matches!((major, minor), (4 | 5, 0 | 1)));
    program
        .map(|program| Version { program, major, minor })
        .ok_or_else(|| Diagnostic::unsupported(format!("DXBC cannot hold this stage of shader model {major}.{minor}")))
}

fn phase<'a>(shader: &mut Shader<'a>, function: &Function, is_patch_phase: bool) -> Result<Phase<'a>> {
    let index_ranges = index_ranges::find(shader.module, function, is_patch_phase);
    let (mut program, arrays) = select::select(shader, function, is_patch_phase, &index_ranges)?;
    program.optimize();
    let rules = Rules { is_texture: |_| false, is_ordered: |inst| inst.traits.contains(Traits::EFFECT) };
    program.schedule(Order::Leaner, &rules);
    let temps = program.allocate();
    let mut code = encode::encode(shader, &program);
    if code.last().is_none_or(|last| last.opcode != Opcode::Ret) {
        code.push(Instruction::new(Opcode::Ret));
    }
    Ok(Phase { code, temps, arrays, index_ranges })
}
