//! `ID3D12LibraryReflection`, and the reflection of its functions.

use super::Convention;
use super::resources::{Named, Resources, write_named};
use super::variables::{Buffer, Object, Reflected, Variable, or_missing};
use crate::com::{
    Bool, FAIL, Guid, Hresult, Iid, OK, Out, UNKNOWN, VirtualTable, add_arc_reference, answer, answer_query, guid,
    release_arc,
};
use crate::ffi::Text;
use std::ffi::{CString, c_char, c_ulong, c_void};
use std::ptr::null;
use std::sync::Arc;

pub const LIBRARY: Guid = guid(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

/// It lives in an `Arc`, whose count is the object's.
#[repr(C)]
pub struct Library {
    table: VirtualTable,
    convention: Convention,
    functions: Vec<Object<Function>>,
}

// SAFETY: the table is constant, and nothing changes once the object is made.
unsafe impl Sync for Library {}
// SAFETY: as above.
unsafe impl Send for Library {}

pub struct Function {
    pub name: CString,
    pub version: u32,
    pub requirements: u64,
    pub resources: Resources,
}

/// DXC describes no parameters, so every one is missing.
pub enum Parameter {}

reflected! {
    Function: describe_function, buffer_by_index, buffer_by_name, binding_by_index, variable_by_name, binding_by_name,
        parameter;
    Parameter: describe_parameter;
}

/// An object with one reference.
pub fn into_object(functions: Vec<Function>, convention: Convention) -> *const c_void {
    const TABLES: [VirtualTable; 2] = both_tables![query_interface, add_reference, release, describe, function];
    let functions = functions.into_iter().map(|function| Object::new(Some(function), convention)).collect();
    Arc::into_raw(Arc::new(Library { table: TABLES[convention as usize], convention, functions })).cast()
}

impl Object<Function> {
    fn find<T: Reflected>(&self, find: impl FnOnce(&Resources) -> *const Object<T>) -> *const Object<T> {
        self.contents.as_ref().map_or(T::missing(self.convention), |function| find(&function.resources))
    }

    fn binding(&self, find: impl FnOnce(&Resources) -> Result<&Named<9>, Hresult>) -> Result<&Named<9>, Hresult> {
        find(&self.contents.as_ref().ok_or(FAIL)?.resources)
    }
}

#[repr(C)]
pub struct LibraryDescription {
    creator: *const c_char,
    flags: u32,
    functions: u32,
}

#[repr(C)]
pub struct FunctionDescription {
    version: u32,
    creator: *const c_char,
    flags: u32,
    buffers_and_bindings: [u32; 2],
    /// The counts of instructions and the feature level, which DXC leaves zero.
    counts: [u32; 22],
    requirements: u64,
    name: *const c_char,
    parameters: i32,
    has_return_and_level_9: [Bool; 3],
}

in_both_conventions! {
    pub fn add_reference(this: *const Library) -> c_ulong {
        // SAFETY: only `into_object` makes these, and the caller holds a reference.
        unsafe { add_arc_reference(this) as _ }
    }

    pub fn release(this: *const Library) -> c_ulong {
        // SAFETY: as in `add_reference`.
        unsafe { release_arc(this) as _ }
    }

    pub fn query_interface(this: &Library, id: Iid, out: Out<*const c_void>) -> Hresult {
        // SAFETY: as in `add_reference`.
        answer_query(this, id.is(LIBRARY) || id.is(UNKNOWN), out, || _ = unsafe { add_arc_reference(this) })
    }

    pub fn describe(this: &Library, out: Out<LibraryDescription>) -> Hresult {
        let description = LibraryDescription { creator: null(), flags: 0, functions: this.functions.len() as u32 };
        answer(out, description).err().unwrap_or(OK)
    }

    pub fn function(this: &Library, index: u32) -> *const Object<Function> {
        or_missing(this.functions.get(index as usize), this.convention)
    }

    pub fn describe_function(this: &Object<Function>, out: Out<FunctionDescription>) -> Hresult {
        this.describe(out, |function| FunctionDescription {
            version: function.version,
            creator: null(),
            flags: 0,
            buffers_and_bindings: function.resources.counts(),
            counts: [0; 22],
            requirements: function.requirements,
            name: function.name.as_ptr(),
            parameters: 0,
            has_return_and_level_9: Default::default(),
        })
    }

    pub fn buffer_by_index(this: &Object<Function>, index: u32) -> *const Object<Buffer> {
        this.find(|resources| resources.buffer_by_index(index, this.convention))
    }

    pub fn buffer_by_name(this: &Object<Function>, name: Text) -> *const Object<Buffer> {
        this.find(|resources| resources.buffer_by_name(name, this.convention))
    }

    pub fn variable_by_name(this: &Object<Function>, name: Text) -> *const Object<Variable> {
        this.find(|resources| resources.variable_by_name(name, this.convention))
    }

    pub fn binding_by_index(this: &Object<Function>, index: u32, out: *mut *const c_char) -> Hresult {
        // SAFETY: the interface asks for room for a binding's description.
        unsafe { write_named(this.binding(|resources| resources.binding_by_index(index)), 9, out) }
    }

    pub fn binding_by_name(this: &Object<Function>, name: Text, out: *mut *const c_char) -> Hresult {
        // SAFETY: as in `binding_by_index`.
        unsafe { write_named(this.binding(|resources| resources.binding_by_name(name)), 9, out) }
    }

    pub fn parameter(this: &Object<Function>, _index: i32) -> *const Object<Parameter> {
        Parameter::missing(this.convention)
    }

    pub fn describe_parameter(_this: &Object<Parameter>, _out: *mut c_void) -> Hresult {
        FAIL
    }
}
