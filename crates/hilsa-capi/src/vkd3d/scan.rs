//! `vkd3d_shader_scan`, whose answers go into chained structures.

use super::includes::Callbacks;
use super::null::required;
use super::outcome::{Failure, LOG_ERROR, report};
use super::request;
use super::signature::{Signature, vkd3d_shader_free_shader_signature};
use super::types::{Chained, CompileInfo, Link, chained, source};
use crate::ffi;
use hilsa::{Diagnostic, Format, NoIncludes, Target};
use hilsa_formats::signature::SignatureKind;
use hilsa_ir::{ComponentType, Dimension, Function, Module, Op, Operand, Resource, ResourceClass, ResourceKind, Stage};
use std::ffi::{c_char, c_int};

const COUNTER: u32 = 1;
const READ: u32 = 2;
const COMPARISON: u32 = 4;
const ATOMICS: u32 = 8;
const RAW: u32 = 0x10;
/// Hilsa's own mark for a resource that the code names. It never reaches the caller.
const USED: u32 = 1 << 31;

chained! {
    2 => DescriptorInfo {
        descriptors: *mut [u32; 7],
        count: u32,
    }
    9 => SignatureInfo {
        signatures: [Signature; 3],
    }
    11 => CombinedSamplerInfo {
        pairs: *mut [u32; 4],
        count: u32,
    }
    13 => TessellationInfo {
        output_primitive: u32,
        partitioning: u32,
    }
}

/// What the code does with each resource, and which textures it uses with which samplers.
fn usage(module: &Module) -> (Vec<u32>, Vec<[u32; 4]>) {
    let (mut flags, mut pairs) = (vec![0; module.interface.resources.len()], Vec::new());
    let resource = |function: &Function, handle: Operand| {
        Some(function.def(handle)).filter(|def| def.op == Op::Handle).map(|def| def.imm as usize)
    };
    let register = |function: &Function, handle: Operand| {
        let resource = &module.interface.resources[resource(function, handle)?];
        let element =
            function.args(function.def(handle))[0].get().map_or(Some(0), |index| function.constant_u32(index))?;
        Some([resource.space, resource.register.wrapping_add(element)]).filter(|_| !resource.is_writable())
    };
    for (function, inst) in
        module.functions.iter().flat_map(|function| function.insts().iter().map(move |inst| (function, inst)))
    {
        let args = function.args(inst);
        let (subject, flag, sampler) = match inst.op {
            Op::Handle => (Some(inst.imm as usize), USED, None),
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::LevelOfDetail => {
                let compares = args.get(4).is_some_and(|comparand| comparand.is_some());
                (resource(function, args[1]), if compares { COMPARISON } else { 0 }, register(function, args[1]))
            }
            Op::TexelLoad | Op::BufferLoad => (resource(function, args[0]), READ, Some([0, u32::MAX])),
            Op::Size | Op::LevelCount | Op::SampleCount | Op::SamplePosition => (None, 0, Some([0, u32::MAX])),
            Op::Atomic => (resource(function, args[0]), READ | ATOMICS, None),
            Op::CounterIncrement | Op::CounterDecrement => (resource(function, args[0]), COUNTER, None),
            _ => continue,
        };
        subject.into_iter().for_each(|subject| flags[subject] |= flag);
        pairs.extend(sampler.and_then(|[c, d]| register(function, args[0]).map(|[a, b]| [a, b, c, d])));
    }
    let mut seen = std::collections::HashSet::new();
    pairs.retain(|&pair| seen.insert(pair));
    (flags, pairs)
}

fn descriptor(resource: &Resource, usage: u32) -> Option<[u32; 7]> {
    use Dimension::*;
    const SHAPES: [Dimension; 10] = [
        Buffer,
        Texture1D,
        Texture2D,
        Texture2DMs,
        Texture3D,
        Cube,
        Texture1DArray,
        Texture2DArray,
        Texture2DMsArray,
        CubeArray,
    ];
    const DATA: [ComponentType; 5] =
        [ComponentType::Unorm, ComponentType::Snorm, ComponentType::Int, ComponentType::Uint, ComponentType::Float];
    let (kind, flags) = match resource.class {
        ResourceClass::Srv => (0, 0),
        ResourceClass::Uav => (1, usage & (COUNTER | READ | ATOMICS)),
        ResourceClass::ConstantBuffer => (2, 0),
        ResourceClass::Sampler => (3, usage & COMPARISON),
        _ => return None,
    };
    let number = |position: Option<usize>| position.map_or(0, |position| position as u32 + 1);
    let (shape, data, more) = match resource.kind {
        ResourceKind::Typed { dimension, component_type, .. } => (
            number(SHAPES.iter().position(|&it| it == dimension)),
            number(DATA.iter().position(|&it| it == component_type)),
            0,
        ),
        ResourceKind::Sampler { comparison } => (0, 0, if comparison { COMPARISON } else { 0 }),
        kind => (1, 4, if kind == ResourceKind::Raw { RAW } else { 0 }),
    };
    Some([kind, resource.space, resource.register, shape, data, flags | more, resource.count])
}

/// Fills whichever of the scanning structures the chain has. `code` is bytecode.
pub fn fill(info: &CompileInfo, code: &[u8]) -> Result<Vec<Diagnostic>, Failure> {
    let mut options = request::source_options(info);
    options.hlsl.entry = None;
    let (module, warnings) = hilsa::internal::load(code, &options, &mut NoIncludes)?;
    let (interface, (flags, pairs), is_legacy) = (&module.interface, usage(&module), Format::of(code) == Format::D3dbc);
    if let Some(out) = info.find_raw::<SignatureInfo>() {
        let kinds = [SignatureKind::Input, SignatureKind::Output, SignatureKind::PatchConstant];
        let signatures = match is_legacy {
            true => [
                Signature::of_legacy(&interface.inputs, code, false),
                Signature::of_legacy(&interface.outputs, code, true),
                Signature::EMPTY,
            ],
            // Loading has read them already, but for the signatures of DXIL, which has its own.
            false => {
                kinds.map(|kind| Signature::of_container(code, kind, Some(interface.stage)).unwrap_or(Signature::EMPTY))
            }
        };
        // SAFETY: the chain's structures are valid for writing, and need not be initialised.
        unsafe { (&raw mut (*out).signatures).write(signatures) };
    }
    if let Some(out) = info.find_raw::<DescriptorInfo>() {
        let resources = interface.resources.iter().zip(flags).filter(|(_, usage)| !is_legacy || usage & USED != 0);
        let descriptors: Vec<_> = resources.filter_map(|(resource, usage)| descriptor(resource, usage)).collect();
        // SAFETY: as above.
        unsafe {
            ((*out).descriptors, (*out).count) = (ffi::give_unless_empty(&descriptors), descriptors.len() as u32)
        };
    }
    if let Some(out) = info.find_raw::<CombinedSamplerInfo>() {
        // SAFETY: as above.
        unsafe { ((*out).pairs, (*out).count) = (ffi::give_unless_empty(&pairs), pairs.len() as u32) };
    }
    if let Some(out) = info.find_raw::<TessellationInfo>() {
        let (properties, is_hull) = (&interface.properties, u32::from(interface.stage == Stage::Hull));
        let [output, partitioning] =
            [properties.tessellator_output as u32, properties.partitioning as u32].map(|code| (code + 1) * is_hull);
        // SAFETY: as above.
        unsafe { ((*out).output_primitive, (*out).partitioning) = (output, partitioning) };
    }
    Ok(warnings)
}

/// Empties the scanning structures, so that they can be freed after a failure too, and says whether there are any.
pub fn clear(info: &CompileInfo) -> bool {
    fn clear_one<T: Chained>(info: &CompileInfo) -> bool {
        // SAFETY: the structure is valid for writing, and all that follows its link may be zero.
        let zero = |out: *mut T| unsafe {
            out.cast::<Link>().add(1).cast::<u8>().write_bytes(0, size_of::<T>() - size_of::<Link>())
        };
        info.find_raw().map(zero).is_some()
    }
    clear_one::<DescriptorInfo>(info)
        | clear_one::<SignatureInfo>(info)
        | clear_one::<CombinedSamplerInfo>(info)
        | clear_one::<TessellationInfo>(info)
}

pub fn scan(info: &CompileInfo) -> Result<Vec<Diagnostic>, Failure> {
    let input = request::checked_source(info)?;
    if info.source_type != source::HLSL {
        return fill(info, input);
    }
    let mut options = request::source_options(info);
    options.target = Target::of_profile(options.hlsl.profile.as_deref().unwrap_or_default());
    let output = hilsa::compile(input, &options, &mut Callbacks::new(info.find()))?;
    fill(info, &output.code).map(|_| output.warnings)
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_scan(info: Option<&CompileInfo>, messages: Option<&mut *mut c_char>) -> c_int {
    report(messages, info.map_or(LOG_ERROR, |info| info.log_level), || {
        let info = required(info)?;
        clear(info);
        scan(info)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_descriptor_info(info: Option<&mut DescriptorInfo>) {
    let Some(info) = info else { return };
    // SAFETY: the header asks for what a scan gave.
    unsafe { ffi::release(&mut info.descriptors) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_combined_resource_sampler_info(info: Option<&mut CombinedSamplerInfo>) {
    let Some(info) = info else { return };
    // SAFETY: the header asks for what a scan gave.
    unsafe { ffi::release(&mut info.pairs) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_signature_info(info: Option<&mut SignatureInfo>) {
    let Some(info) = info else { return };
    // SAFETY: the header asks for what a scan gave.
    info.signatures.iter_mut().for_each(|signature| unsafe { vkd3d_shader_free_shader_signature(Some(signature)) });
}
