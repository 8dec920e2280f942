//! `D3DReflect`: `ID3D11ShaderReflection` and `ID3D12ShaderReflection`, which differ in the size of two structures.

use super::blob::{add_arc_reference, release_arc};
use super::variables::{self, Buffer, Object, Variable, c_text, is_named, or_missing};
use super::{
    FAIL, Guid, Hresult, INVALID_ARGUMENT, INVALID_CALL, Iid, NO_INTERFACE, OK, Out, UNKNOWN, VirtualTable,
    answer_query, put,
};
use crate::ffi::{self, Text};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::features::Features;
use hilsa_formats::rdef::Definitions;
use hilsa_formats::signature::{self, SignatureKind};
use hilsa_formats::sm4::{Program, ProgramType};
use hilsa_formats::statistics::{Statistic, Statistics};
use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Generation {
    /// From before minimum precision.
    Early11,
    Late11,
    Twelve,
}

const INTERFACES: [(Guid, Generation); 3] = [
    ((0x0a233719, 0x3960, 0x4578, [0x9d, 0x7c, 0x20, 0x3b, 0x8b, 0x1d, 0x9c, 0xc1]), Generation::Early11),
    ((0x8d536ca1, 0x0cca, 0x4956, [0xa8, 0x37, 0x78, 0x69, 0x63, 0x75, 0x55, 0x84]), Generation::Late11),
    ((0x5a58797d, 0xa72c, 0x478d, [0x8b, 0xa2, 0xef, 0xc6, 0xb0, 0xef, 0xe8, 0x8e]), Generation::Twelve),
];
const EARLY_DEPTH_STENCIL: u64 = 2;

/// A name and the numbers that follow it in a description.
type Named<const N: usize> = (CString, [u32; N]);

/// It lives in an `Arc`, whose count is the object's.
#[repr(C)]
pub struct Shader {
    table: VirtualTable,
    generation: Generation,
    version: u32,
    creator: Option<CString>,
    flags: u32,
    statistics: Statistics,
    interface_slots: u32,
    feature_level: u32,
    requirements: u64,
    thread_group: [u32; 3],
    bindings: Vec<Named<9>>,
    signatures: Vec<Vec<Named<7>>>,
    buffers: Vec<Arc<Object<Buffer>>>,
}

// SAFETY: the table is constant, and nothing changes once the object is made.
unsafe impl Sync for Shader {}
// SAFETY: as above.
unsafe impl Send for Shader {}

fn read_signature(container: &Container, kind: SignatureKind, is_pixel: bool) -> Option<Vec<Named<7>>> {
    let describe = |it: signature::Element| {
        let system_value = if is_pixel && kind == SignatureKind::Output { it.pixel_output() } else { it.system_value };
        let masks = u32::from_ne_bytes([it.mask, it.usage_mask, 0, 0]);
        (
            c_text(it.name),
            [
                it.index,
                it.register,
                system_value as u32,
                it.component_type as u32,
                masks,
                it.stream,
                it.precision as u32,
            ],
        )
    };
    Some(signature::find(container, kind).ok()?.into_iter().map(describe).collect())
}

/// `D3D_FEATURE_LEVEL`.
fn feature_level(container: &Container, program: &Program) -> u32 {
    // The embedded program's version token is the second word: 2.1 is level 9.3's.
    match (container.chunk(Tag::AON9).map(|chunk| chunk.data.get(4)), program.version.major, program.version.minor) {
        (Some(Some(1)), ..) => 0x9300,
        (Some(_), ..) => 0x9100,
        (None, ..=4, minor) => 0xa000 + (u32::from(minor) << 8),
        _ => 0xb000,
    }
}

impl Shader {
    fn read(bytes: &[u8], generation: Generation) -> Option<Self> {
        let container = Container::parse(bytes).ok()?;
        let program = Program::read(container.code()?).ok()?;
        let definitions = container.chunk(Tag::RDEF).map(Definitions::read).transpose().ok()?;
        let features = container.chunk(Tag::SFI0).map(Features::read).transpose().ok()?.unwrap_or_default();
        let (module, _) = hilsa::internal::load(bytes, &Default::default(), &mut hilsa::NoIncludes).ok()?;
        let properties = module.interface.properties;
        let binding = |it: &hilsa_formats::rdef::Binding| {
            (
                c_text(&it.name),
                [
                    it.kind as u32,
                    it.register,
                    it.count,
                    it.flags,
                    it.return_type,
                    it.dimension as u32,
                    it.samples,
                    it.space,
                    it.id,
                ],
            )
        };
        let signatures = [SignatureKind::Input, SignatureKind::Output, SignatureKind::PatchConstant];
        let (version, is_pixel) = (program.version, program.version.program == ProgramType::Pixel);
        Some(Self {
            table: const {
                virtual_table![
                    query_interface,
                    add_reference,
                    release,
                    describe,
                    buffer_by_index,
                    buffer_by_name,
                    binding_by_index,
                    input,
                    output,
                    patch_constant,
                    variable_by_name,
                    binding_by_name,
                    moves,
                    conditional_moves,
                    conversions,
                    bitwise,
                    input_primitive,
                    runs_per_sample,
                    interface_slots,
                    least_feature_level,
                    thread_group,
                    requirements,
                ]
            },
            generation,
            version: (version.program as u32) << 16 | u32::from(version.major) << 4 | u32::from(version.minor),
            creator: definitions.as_ref().map(|it| c_text(&it.creator)),
            flags: definitions.as_ref().map_or(0, |it| it.flags),
            statistics: container.chunk(Tag::STAT).map_or(Ok(Statistics::of(&program)), Statistics::read).ok()?,
            interface_slots: module.interface.interface_slots,
            feature_level: feature_level(&container, &program),
            requirements: features.bits() & !EARLY_DEPTH_STENCIL
                | if properties.early_depth_stencil { EARLY_DEPTH_STENCIL } else { 0 },
            thread_group: properties.thread_group,
            bindings: definitions.iter().flat_map(|it| &it.bindings).map(binding).collect(),
            signatures: signatures
                .into_iter()
                .map(|kind| read_signature(&container, kind, is_pixel))
                .collect::<Option<_>>()?,
            buffers: definitions.as_ref().map(variables::buffers).unwrap_or_default(),
        })
    }

    fn numbers(&self) -> [u32; 36] {
        use Statistic::*;
        let [inputs, outputs, patch] = [0, 1, 2].map(|kind| self.signatures[kind].len() as u32);
        let before = [
            Instructions,
            Temps,
            TempArrayRegisters,
            ImmediateConstants,
            Declarations,
            Samples,
            Loads,
            Comparisons,
            Biases,
            Gradients,
            Float,
            Int,
            Uint,
            StaticFlow,
            DynamicFlow,
            Macros,
            ArrayInstructions,
            Cuts,
            Emits,
            OutputTopology,
            MaxOutputVertices,
            InputPrimitive,
        ];
        let after = [GsInstances, ControlPoints, TessOutput, TessPartitioning, TessDomain, Barriers, Atomics, Stores];
        let head = [self.flags, self.buffers.len() as u32, self.bindings.len() as u32, inputs, outputs];
        let count = |statistic| self.statistics[statistic];
        let mut numbers = head.into_iter().chain(before.map(count)).chain([patch]).chain(after.map(count));
        std::array::from_fn(|_| numbers.next().unwrap_or(0))
    }

    /// # Safety
    /// `out` must be null, or have room for this generation's description of a binding.
    unsafe fn describe_binding(&self, binding: Option<&Named<9>>, out: *mut *const c_char) -> Hresult {
        // SAFETY: the caller's promise.
        unsafe { write_named(binding, if self.generation == Generation::Twelve { 9 } else { 7 }, out) }
    }

    /// # Safety
    /// `out` must be null, or have room for this generation's description of a parameter.
    unsafe fn describe_element(&self, signature: usize, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the caller's promise.
        unsafe {
            write_named(
                self.signatures[signature].get(index as usize),
                if self.generation > Generation::Early11 { 7 } else { 6 },
                out,
            )
        }
    }
}

/// # Safety
/// `out` must be null, or have room for a pointer and then `count` numbers.
unsafe fn write_named<const N: usize>(named: Option<&Named<N>>, count: usize, out: *mut *const c_char) -> Hresult {
    let Some((name, numbers)) = named.filter(|_| !out.is_null()) else { return INVALID_ARGUMENT };
    // SAFETY: the caller's promise.
    unsafe {
        out.write(name.as_ptr());
        out.add(1).cast::<u32>().copy_from_nonoverlapping(numbers[..count].as_ptr(), count);
    }
    OK
}

#[repr(C)]
struct Description(u32, *const c_char, [u32; 36]);

macro_rules! statistics {
    ($($function:ident $statistic:ident,)*) => {$(
        winapi! {
            fn $function(this: &Shader) -> u32 {
                this.statistics[Statistic::$statistic]
            }
        }
    )*};
}

statistics! {
    moves Moves,
    conditional_moves ConditionalMoves,
    conversions Conversions,
    bitwise Bitwise,
    input_primitive InputPrimitive,
    runs_per_sample SampleFrequency,
}

winapi! {
    #[unsafe(export_name = "D3DReflect")]
    pub fn reflect(data: *const u8, size: usize, id: Iid, out: Out<*const Shader>) -> Hresult {
        let Some(&(_, generation)) = INTERFACES.iter().find(|&&(guid, _)| id.is(guid)) else { return NO_INTERFACE };
        if data.is_null() || size < 32 || out.is_none() {
            return INVALID_CALL;
        }
        // SAFETY: the header asks for this many bytes.
        let shader = ffi::guard(None, || Shader::read(unsafe { ffi::slice(data, size) }, generation));
        shader.map(|shader| put(out, Arc::into_raw(Arc::new(shader)))).map_or(FAIL, |()| OK)
    }

    fn add_reference(this: *const Shader) -> u32 {
        // SAFETY: only `reflect` makes these, and the caller holds a reference.
        unsafe { add_arc_reference(this) }
    }

    fn release(this: *const Shader) -> u32 {
        // SAFETY: as in `add_reference`.
        unsafe { release_arc(this) }
    }

    fn query_interface(this: &Shader, id: Iid, out: Out<*const c_void>) -> Hresult {
        let is_own = INTERFACES.iter().any(|&(guid, generation)| id.is(guid) && generation == this.generation);
        // SAFETY: as in `add_reference`.
        answer_query(this, is_own || id.is(UNKNOWN), out, || _ = unsafe { add_arc_reference(this) })
    }

    fn describe(this: &Shader, out: Out<Description>) -> Hresult {
        let (result, creator) = (if out.is_some() { OK } else { FAIL }, this.creator.as_ref());
        put(out, Description(this.version, creator.map_or(std::ptr::null(), |it| it.as_ptr()), this.numbers()));
        result
    }

    fn buffer_by_index(this: &Shader, index: u32) -> *const Object<Buffer> {
        or_missing(this.buffers.get(index as usize).map(Arc::as_ref))
    }

    fn buffer_by_name(this: &Shader, name: Text) -> *const Object<Buffer> {
        or_missing(this.buffers.iter().map(Arc::as_ref).find(|buffer| buffer.is_named(name)))
    }

    fn variable_by_name(this: &Shader, name: Text) -> *const Object<Variable> {
        or_missing(this.buffers.iter().find_map(|buffer| buffer.find(name)))
    }

    fn binding_by_index(this: &Shader, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_binding(this.bindings.get(index as usize), out) }
    }

    fn binding_by_name(this: &Shader, name: Text, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_binding(this.bindings.iter().find(|(own, _)| is_named(own, name)), out) }
    }

    fn input(this: &Shader, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(0, index, out) }
    }

    fn output(this: &Shader, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(1, index, out) }
    }

    fn patch_constant(this: &Shader, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(2, index, out) }
    }

    fn interface_slots(this: &Shader) -> u32 {
        this.interface_slots
    }

    fn least_feature_level(this: &Shader, out: Out<u32>) -> Hresult {
        let result = if out.is_some() { OK } else { INVALID_ARGUMENT };
        put(out, this.feature_level);
        result
    }

    fn thread_group(this: &Shader, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32 {
        [x, y, z].into_iter().zip(this.thread_group).for_each(|(out, size)| put(out, size));
        this.thread_group.into_iter().fold(1, u32::wrapping_mul)
    }

    fn requirements(this: &Shader) -> u64 {
        this.requirements
    }
}
