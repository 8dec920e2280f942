//! `ID3D11ShaderReflection` and `ID3D12ShaderReflection`, which differ in the size of two structures.

use super::Convention;
use super::resources::{Named, Resources, write_named};
use super::variables::{Buffer, Object, Variable};
use crate::com::{
    FAIL, Guid, Hresult, INVALID_ARGUMENT, Iid, OK, Out, UNKNOWN, VirtualTable, add_arc_reference, answer_query, put,
    release_arc,
};
use crate::ffi::Text;
use hilsa_formats::statistics::Statistic;
use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Generation {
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
/// Among the bits of what a shader requires.
pub const EARLY_DEPTH_STENCIL: u64 = 2;

impl Generation {
    pub fn of(id: Iid) -> Option<Self> {
        INTERFACES.iter().find(|&&(guid, _)| id.is(guid)).map(|it| it.1)
    }
}

/// The counts of instructions and the stage's settings, grouped as the interface gives them.
pub struct Counts {
    /// In the description, before and after the number of patch constants.
    before: [u32; 22],
    after: [u32; 8],
    /// Those that have methods of their own.
    others: [u32; 5],
}

impl Counts {
    pub fn new(count: impl Fn(Statistic) -> u32) -> Self {
        use Statistic::*;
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
        let others = [Moves, ConditionalMoves, Conversions, Bitwise, SampleFrequency];
        Self { before: before.map(&count), after: after.map(&count), others: others.map(&count) }
    }
}

pub struct Shader {
    pub version: u32,
    pub creator: Option<CString>,
    pub flags: u32,
    pub counts: Counts,
    pub input_primitive: u32,
    pub interface_slots: u32,
    pub feature_level: u32,
    pub requirements: u64,
    pub thread_group: [u32; 3],
    /// The inputs, the outputs and the patch constants.
    pub signatures: [Vec<Named<7>>; 3],
    pub resources: Resources,
}

/// It lives in an `Arc`, whose count is the object's.
#[repr(C)]
pub struct This {
    table: VirtualTable,
    convention: Convention,
    generation: Generation,
    shader: Shader,
}

// SAFETY: the table is constant, and nothing changes once the object is made.
unsafe impl Sync for This {}
// SAFETY: as above.
unsafe impl Send for This {}

#[rustfmt::skip]
const TABLES: [VirtualTable; 2] = both_tables![
    query_interface, add_reference, release, describe, buffer_by_index, buffer_by_name, binding_by_index, input, output,
    patch_constant, variable_by_name, binding_by_name, moves, conditional_moves, conversions, bitwise, input_primitive,
    runs_per_sample, interface_slots, least_feature_level, thread_group, requirements
];

impl Shader {
    /// An object with one reference.
    pub fn into_object(self, generation: Generation, convention: Convention) -> *const c_void {
        Arc::into_raw(Arc::new(This { table: TABLES[convention as usize], convention, generation, shader: self }))
            .cast()
    }

    fn description(&self) -> Description {
        let [inputs, outputs, patch] = self.signatures.each_ref().map(|signature| signature.len() as u32);
        let [buffers, bindings] = self.resources.counts();
        let creator = self.creator.as_ref().map_or(std::ptr::null(), |it| it.as_ptr());
        let head = [self.flags, buffers, bindings, inputs, outputs];
        Description(self.version, creator, head, self.counts.before, patch, self.counts.after)
    }
}

impl This {
    /// # Safety
    /// `out` must be null, or have room for this generation's description of a binding.
    unsafe fn describe_binding(&self, binding: Result<&Named<9>, Hresult>, out: *mut *const c_char) -> Hresult {
        // SAFETY: the caller's promise.
        unsafe { write_named(binding, if self.generation == Generation::Twelve { 9 } else { 7 }, out) }
    }

    /// # Safety
    /// `out` must be null, or have room for this generation's description of a parameter.
    unsafe fn describe_element(&self, signature: usize, index: u32, out: *mut *const c_char) -> Hresult {
        let element = self.shader.signatures[signature].get(index as usize).ok_or(INVALID_ARGUMENT);
        // SAFETY: the caller's promise.
        unsafe { write_named(element, if self.generation > Generation::Early11 { 7 } else { 6 }, out) }
    }
}

#[repr(C)]
pub struct Description(u32, *const c_char, [u32; 5], [u32; 22], u32, [u32; 8]);

in_both_conventions! {
    pub fn add_reference(this: *const This) -> std::ffi::c_ulong {
        // SAFETY: only `into_object` makes these, and the caller holds a reference.
        unsafe { add_arc_reference(this) as _ }
    }

    pub fn release(this: *const This) -> std::ffi::c_ulong {
        // SAFETY: as in `add_reference`.
        unsafe { release_arc(this) as _ }
    }

    pub fn query_interface(this: &This, id: Iid, out: Out<*const c_void>) -> Hresult {
        let has_it = Generation::of(id) == Some(this.generation) || id.is(UNKNOWN);
        // SAFETY: as in `add_reference`.
        answer_query(this, has_it, out, || _ = unsafe { add_arc_reference(this) })
    }

    pub fn describe(this: &This, out: Out<Description>) -> Hresult {
        let result = if out.is_some() { OK } else { FAIL };
        put(out, this.shader.description());
        result
    }

    pub fn buffer_by_index(this: &This, index: u32) -> *const Object<Buffer> {
        this.shader.resources.buffer_by_index(index, this.convention)
    }

    pub fn buffer_by_name(this: &This, name: Text) -> *const Object<Buffer> {
        this.shader.resources.buffer_by_name(name, this.convention)
    }

    pub fn variable_by_name(this: &This, name: Text) -> *const Object<Variable> {
        this.shader.resources.variable_by_name(name, this.convention)
    }

    pub fn binding_by_index(this: &This, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_binding(this.shader.resources.binding_by_index(index), out) }
    }

    pub fn binding_by_name(this: &This, name: Text, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_binding(this.shader.resources.binding_by_name(name), out) }
    }

    pub fn input(this: &This, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(0, index, out) }
    }

    pub fn output(this: &This, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(1, index, out) }
    }

    pub fn patch_constant(this: &This, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for the same.
        unsafe { this.describe_element(2, index, out) }
    }

    pub fn moves(this: &This) -> u32 {
        this.shader.counts.others[0]
    }

    pub fn conditional_moves(this: &This) -> u32 {
        this.shader.counts.others[1]
    }

    pub fn conversions(this: &This) -> u32 {
        this.shader.counts.others[2]
    }

    pub fn bitwise(this: &This) -> u32 {
        this.shader.counts.others[3]
    }

    pub fn runs_per_sample(this: &This) -> u32 {
        this.shader.counts.others[4]
    }

    pub fn input_primitive(this: &This) -> u32 {
        this.shader.input_primitive
    }

    pub fn interface_slots(this: &This) -> u32 {
        this.shader.interface_slots
    }

    pub fn least_feature_level(this: &This, out: Out<u32>) -> Hresult {
        let result = if out.is_some() { OK } else { INVALID_ARGUMENT };
        put(out, this.shader.feature_level);
        result
    }

    pub fn thread_group(this: &This, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32 {
        [x, y, z].into_iter().zip(this.shader.thread_group).for_each(|(out, size)| put(out, size));
        this.shader.thread_group.into_iter().fold(1, u32::wrapping_mul)
    }

    pub fn requirements(this: &This) -> u64 {
        this.shader.requirements
    }
}
