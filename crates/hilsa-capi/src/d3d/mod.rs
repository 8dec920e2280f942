//! The `D3DCompile` family, with the calling convention that libvkd3d-utils gives it: Windows' own.

/// Defines functions that have that convention.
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
        $crate::d3d::VirtualTable(&[$($function as *const ()),*] as *const [*const ()] as *const *const ())
    };
}

mod blob;
mod compile;
mod files;
mod includes;
mod parts;
mod reflection;
#[cfg(test)]
mod tests;
mod variables;

use std::ffi::c_void;

type Hresult = i32;
type Guid = (u32, u16, u16, [u8; 8]);

const OK: Hresult = 0;
const FALSE: Hresult = 1;
const FAIL: Hresult = 0x8000_4005_u32 as i32;
const NO_INTERFACE: Hresult = 0x8000_4002_u32 as i32;
const NOT_IMPLEMENTED: Hresult = 0x8000_4001_u32 as i32;
const INVALID_ARGUMENT: Hresult = 0x8007_0057_u32 as i32;
const OUT_OF_MEMORY: Hresult = 0x8007_000e_u32 as i32;
const INVALID_CALL: Hresult = 0x8876_086c_u32 as i32;

const UNKNOWN: Guid = (0, 0, 0, [0xc0, 0, 0, 0, 0, 0, 0, 0x46]);

/// The pointer to an interface's functions, with which every COM object starts.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct VirtualTable(*const *const ());

/// A [`Guid`] as C lays it out.
#[repr(C)]
struct InterfaceId(u32, u16, u16, [u8; 8]);

/// An interface's identity as an argument. A null one is that of no interface.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Iid<'a>(Option<&'a InterfaceId>);

impl Iid<'_> {
    fn is(self, guid: Guid) -> bool {
        self.0.is_some_and(|id| (id.0, id.1, id.2, id.3) == guid)
    }
}

/// An output argument, which may be null and need not be initialised.
type Out<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;

fn put<T>(out: Out<T>, value: T) {
    out.into_iter().zip([value]).for_each(|(out, value)| _ = out.write(value));
}

/// Answers `QueryInterface`. `add_reference` runs if the object has the interface.
fn answer_query<T>(object: &T, has_it: bool, out: Out<*const c_void>, add_reference: impl FnOnce()) -> Hresult {
    put(out, if has_it { std::ptr::from_ref(object).cast() } else { std::ptr::null() });
    has_it.then(add_reference).map_or(NO_INTERFACE, |()| OK)
}
