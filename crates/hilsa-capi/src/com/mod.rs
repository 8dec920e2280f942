//! What the interfaces of both of Microsoft's compilers are built on: COM's tables, identities and result codes.

/// Defines functions that have Windows' calling convention, as libvkd3d-utils' do on any system.
macro_rules! winapi {
    ($($(#[$meta:meta])* $visibility:vis fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[cfg(target_arch = "x86_64")]
        $(#[$meta])*
        $visibility unsafe extern "win64" fn $name($($parameters)*) -> $result $body

        #[cfg(not(target_arch = "x86_64"))]
        $(#[$meta])*
        $visibility unsafe extern "system" fn $name($($parameters)*) -> $result $body
    )*};
}

/// The type of a pointer to such a function.
#[cfg(target_arch = "x86_64")]
macro_rules! winapi_pointer {
    (fn $($signature:tt)*) => { unsafe extern "win64" fn $($signature)* };
}
#[cfg(not(target_arch = "x86_64"))]
macro_rules! winapi_pointer {
    (fn $($signature:tt)*) => { unsafe extern "system" fn $($signature)* };
}

/// A COM interface's table of these functions.
macro_rules! virtual_table {
    ($($function:expr),* $(,)?) => {
        $crate::com::VirtualTable(&[$($function as *const ()),*] as *const [*const ()] as *const *const ())
    };
}

/// Defines functions that have the system's own calling convention, as DXC's do.
macro_rules! native {
    ($($(#[$meta:meta])* $visibility:vis fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        $(#[$meta])*
        $visibility unsafe extern "system" fn $name($($parameters)*) -> $result $body
    )*};
}

/// Defines such functions that give a result code. A body gives a `Result<(), Hresult>`, and may panic.
macro_rules! methods {
    ($($(#[$meta:meta])* $visibility:vis fn $name:ident($($parameters:tt)*) $body:block)*) => {$(
        $(#[$meta])*
        $visibility unsafe extern "system" fn $name($($parameters)*) -> $crate::com::Hresult {
            $crate::ffi::guard(Err($crate::com::FAIL), move || -> Result<(), $crate::com::Hresult> { $body })
                .err()
                .unwrap_or($crate::com::OK)
        }
    )*};
}

/// The table of one of a [`Class`]'s interfaces: the methods of `IUnknown`, and then these.
macro_rules! interface {
    ($($function:expr),* $(,)?) => {
        virtual_table![
            $crate::com::query_interface::<Self>,
            $crate::com::add_reference::<Self>,
            $crate::com::release::<Self>,
            $($function),*
        ]
    };
}

mod interface;
mod object;

pub use interface::{Borrowed, Interface, give, needed};
pub use object::{Class, This, add_reference, query_interface, release};

use std::ffi::c_void;

pub type Hresult = i32;
pub type Guid = (u32, u16, u16, [u8; 8]);

/// Windows' `BOOL`, which DXC's headers make a `bool` elsewhere.
#[cfg(windows)]
pub type Bool = i32;
#[cfg(not(windows))]
pub type Bool = bool;

pub const OK: Hresult = 0;
pub const FALSE: Hresult = 1;
pub const FAIL: Hresult = 0x8000_4005_u32 as i32;
pub const NO_INTERFACE: Hresult = 0x8000_4002_u32 as i32;
pub const NOT_IMPLEMENTED: Hresult = 0x8000_4001_u32 as i32;
pub const INVALID_ARGUMENT: Hresult = 0x8007_0057_u32 as i32;
pub const OUT_OF_MEMORY: Hresult = 0x8007_000e_u32 as i32;
pub const NULL_POINTER: Hresult = 0x8000_4003_u32 as i32;
pub const NOT_FOUND: Hresult = 0x8007_0490_u32 as i32;
pub const INVALID_CALL: Hresult = 0x8876_086c_u32 as i32;

pub const UNKNOWN: Guid = (0, 0, 0, [0xc0, 0, 0, 0, 0, 0, 0, 0x46]);

/// The pointer to an interface's functions, with which every COM object starts.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct VirtualTable(pub *const *const ());

/// A [`Guid`] as C lays it out.
#[repr(C)]
pub struct InterfaceId(pub u32, pub u16, pub u16, pub [u8; 8]);

/// An interface's identity as an argument. A null one is that of no interface.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Iid<'a>(pub Option<&'a InterfaceId>);

impl Iid<'_> {
    pub fn is(self, guid: Guid) -> bool {
        self.0.is_some_and(|id| (id.0, id.1, id.2, id.3) == guid)
    }
}

/// An output argument, which may be null and need not be initialised.
pub type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

pub fn put<T>(out: Out<T>, value: T) {
    out.into_iter().zip([value]).for_each(|(out, value)| _ = out.write(value));
}

/// Answers `QueryInterface`. `add_reference` runs if the object has the interface.
pub fn answer_query<T>(object: &T, has_it: bool, out: Out<*const c_void>, add_reference: impl FnOnce()) -> Hresult {
    put(out, if has_it { std::ptr::from_ref(object).cast() } else { std::ptr::null() });
    has_it.then(add_reference).map_or(NO_INTERFACE, |()| OK)
}

/// The identity that a header spells as these 32 hexadecimal digits.
pub const fn guid(digits: u128) -> Guid {
    ((digits >> 96) as u32, (digits >> 80) as u16, (digits >> 64) as u16, (digits as u64).to_be_bytes())
}

/// [`put`], for an output that the caller must take.
pub fn answer<T>(out: Out<T>, value: T) -> Result<(), Hresult> {
    out.map(|out| _ = out.write(value)).ok_or(NULL_POINTER)
}

/// `AddRef` of an object that lives in an `Arc`.
///
/// # Safety
/// `this` must come from `Arc::into_raw`, and be alive.
pub unsafe fn add_arc_reference<T>(this: *const T) -> u32 {
    // SAFETY: the caller's promise. The `Arc` that is made here is not dropped.
    unsafe {
        std::sync::Arc::increment_strong_count(this);
        std::sync::Arc::strong_count(&std::mem::ManuallyDrop::new(std::sync::Arc::from_raw(this))) as u32
    }
}

/// `Release` of an object that lives in an `Arc`.
///
/// # Safety
/// As for [`add_arc_reference`], and the caller gives up one reference.
pub unsafe fn release_arc<T>(this: *const T) -> u32 {
    // SAFETY: the caller's promise.
    std::sync::Arc::strong_count(&unsafe { std::sync::Arc::from_raw(this) }) as u32 - 1
}
