//! The reflection interfaces of constant buffers, variables and types, which are the same in Direct3D 11 and 12.
//!
//! These objects have no reference counts: they live as long as their shader's. A search that fails gives an object
//! without contents, whose methods fail in turn.

use super::Convention;
use crate::com::{FAIL, FALSE, Hresult, INVALID_ARGUMENT, OK, Out, VirtualTable, put};
use crate::ffi::Text;
use hilsa_formats::rdef;
use std::ffi::{CString, c_char};
use std::ptr::null;
use std::sync::{Arc, Weak};

#[repr(C)]
pub struct Object<T> {
    table: VirtualTable,
    pub convention: Convention,
    pub contents: Option<T>,
}

// SAFETY: the table is constant, and nothing in an object changes once it is made.
unsafe impl<T: Sync> Sync for Object<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Send for Object<T> {}

pub trait Reflected: Sized + 'static {
    /// By [`Convention`].
    const TABLES: [VirtualTable; 2];

    fn missing(convention: Convention) -> &'static Object<Self>;
}

reflected! {
    Buffer: describe_buffer, variable_by_index, variable_by_name;
    Variable: describe_variable, type_of, buffer_of, interface_slot;
    Type: describe_type, member_by_index, member_by_name, member_name, is_equal, sub_type, base_class, interface_count,
        interface_by_index, is_of_type, implements;
}

pub fn or_missing<T: Reflected>(found: Option<&Object<T>>, convention: Convention) -> *const Object<T> {
    found.unwrap_or_else(|| T::missing(convention))
}

impl<T: Reflected> Object<T> {
    pub const fn new(contents: Option<T>, convention: Convention) -> Self {
        Self { table: T::TABLES[convention as usize], convention, contents }
    }

    pub fn describe<D>(&self, out: Out<D>, describe: impl FnOnce(&T) -> D) -> Hresult {
        let Some(contents) = self.contents.as_ref().filter(|_| out.is_some()) else { return FAIL };
        put(out, describe(contents));
        OK
    }
}

pub fn c_text(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

pub fn is_named(own: &CString, name: Text) -> bool {
    name.get().is_some_and(|name| own.as_bytes() == name.as_bytes())
}

pub struct Buffer {
    pub name: CString,
    /// The type, the number of variables, the size and the flags.
    pub numbers: [u32; 4],
    pub variables: Vec<Object<Variable>>,
}

pub struct Variable {
    pub name: CString,
    /// The offset, the size and the flags.
    pub numbers: [u32; 3],
    pub default: Option<Vec<u8>>,
    /// The first texture and their count, and then the samplers'.
    pub slots: [[u32; 2]; 2],
    pub ty: Arc<Object<Type>>,
    pub buffer: Weak<Object<Buffer>>,
}

/// A type at an offset in a struct.
pub struct Type {
    pub data: Arc<TypeData>,
    pub offset: u32,
}

/// What all uses of one type share.
pub struct TypeData {
    pub name: Option<CString>,
    /// The class, the type, and the numbers of rows, columns, elements and members.
    pub numbers: [u32; 6],
    pub members: Vec<(CString, Arc<Object<Type>>)>,
    pub pointee: Option<Arc<Object<Type>>>,
    pub base: Option<Arc<Object<Type>>>,
    pub interfaces: Vec<Arc<Object<Type>>>,
}

impl Object<Buffer> {
    pub fn is_named(&self, name: Text) -> bool {
        self.contents.as_ref().is_some_and(|buffer| is_named(&buffer.name, name))
    }

    pub fn find(&self, name: Text) -> Option<&Object<Variable>> {
        self.contents
            .as_ref()?
            .variables
            .iter()
            .find(|it| it.contents.as_ref().is_some_and(|it| is_named(&it.name, name)))
    }
}

impl Object<Type> {
    fn data(&self) -> Option<&TypeData> {
        self.contents.as_ref().map(|ty| &*ty.data)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.data().zip(other.data()).is_some_and(|(a, b)| std::ptr::eq(a, b))
    }

    fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| ty.data()?.base.as_deref())
    }

    fn related(&self, pick: impl FnOnce(&TypeData) -> Option<&Arc<Self>>) -> *const Self {
        or_missing(self.data().and_then(pick).map(Arc::as_ref), self.convention)
    }

    fn test(&self, other: Option<&Self>, holds: impl FnOnce(&Self) -> bool) -> Hresult {
        match other {
            _ if self.contents.is_none() => FAIL,
            Some(other) => {
                if holds(other) {
                    OK
                } else {
                    FALSE
                }
            }
            None => INVALID_ARGUMENT,
        }
    }
}

#[repr(C)]
pub struct BufferDescription(*const c_char, [u32; 4]);

#[repr(C)]
pub struct VariableDescription(*const c_char, [u32; 3], *const u8, [[u32; 2]; 2]);

#[repr(C)]
pub struct TypeDescription([u32; 6], u32, *const c_char);

in_both_conventions! {
    pub fn describe_buffer(this: &Object<Buffer>, out: Out<BufferDescription>) -> Hresult {
        this.describe(out, |it| BufferDescription(it.name.as_ptr(), it.numbers))
    }

    pub fn variable_by_index(this: &Object<Buffer>, index: u32) -> *const Object<Variable> {
        or_missing(this.contents.as_ref().and_then(|buffer| buffer.variables.get(index as usize)), this.convention)
    }

    pub fn variable_by_name(this: &Object<Buffer>, name: Text) -> *const Object<Variable> {
        or_missing(this.find(name), this.convention)
    }

    pub fn describe_variable(this: &Object<Variable>, out: Out<VariableDescription>) -> Hresult {
        let default = |it: &Variable| it.default.as_ref().map_or(null(), Vec::as_ptr);
        this.describe(out, |it| VariableDescription(it.name.as_ptr(), it.numbers, default(it), it.slots))
    }

    pub fn type_of(this: &Object<Variable>) -> *const Object<Type> {
        or_missing(this.contents.as_ref().map(|variable| &*variable.ty), this.convention)
    }

    pub fn buffer_of(this: &Object<Variable>) -> *const Object<Buffer> {
        this.contents.as_ref().map_or(Buffer::missing(this.convention), |variable| variable.buffer.as_ptr())
    }

    pub fn interface_slot(this: &Object<Variable>, element: u32) -> u32 {
        let pointer = this.contents.as_ref().filter(|it| it.numbers[2] & rdef::Variable::INTERFACE_POINTER != 0);
        pointer.filter(|it| element < it.numbers[1].max(1)).map_or(u32::MAX, |it| it.numbers[0].wrapping_add(element))
    }

    pub fn describe_type(this: &Object<Type>, out: Out<TypeDescription>) -> Hresult {
        let name = |data: &TypeData| data.name.as_ref().map_or(null(), |name| name.as_ptr());
        this.describe(out, |it| TypeDescription(it.data.numbers, it.offset, name(&it.data)))
    }

    pub fn member_by_index(this: &Object<Type>, index: u32) -> *const Object<Type> {
        this.related(|data| data.members.get(index as usize).map(|(_, ty)| ty))
    }

    pub fn member_by_name(this: &Object<Type>, name: Text) -> *const Object<Type> {
        this.related(|data| data.members.iter().find(|(own, _)| is_named(own, name)).map(|(_, ty)| ty))
    }

    pub fn member_name(this: &Object<Type>, index: u32) -> *const c_char {
        let Some(data) = this.data() else { return c"$Invalid".as_ptr() };
        data.members.get(index as usize).map_or(null(), |(name, _)| name.as_ptr())
    }

    pub fn is_equal(this: &Object<Type>, other: Option<&Object<Type>>) -> Hresult {
        this.test(other, |other| this.is_same(other))
    }

    pub fn sub_type(this: &Object<Type>) -> *const Object<Type> {
        this.related(|data| data.pointee.as_ref())
    }

    pub fn base_class(this: &Object<Type>) -> *const Object<Type> {
        this.data().and_then(|data| data.base.as_ref()).map_or(null(), Arc::as_ptr)
    }

    pub fn interface_count(this: &Object<Type>) -> u32 {
        this.data().map_or(0, |data| data.interfaces.len() as u32)
    }

    pub fn interface_by_index(this: &Object<Type>, index: u32) -> *const Object<Type> {
        this.related(|data| data.interfaces.get(index as usize))
    }

    pub fn is_of_type(this: &Object<Type>, other: Option<&Object<Type>>) -> Hresult {
        this.test(other, |other| this.ancestry().any(|ty| ty.is_same(other)))
    }

    pub fn implements(this: &Object<Type>, other: Option<&Object<Type>>) -> Hresult {
        let mut interfaces = this.ancestry().filter_map(Object::data).flat_map(|data| &data.interfaces);
        this.test(other, |other| interfaces.any(|interface| interface.is_same(other)))
    }
}
