//! The interfaces of DXC's library, `dxcompiler.dll` or `libdxcompiler.so`, as its `dxcapi.h` declares them.
//!
//! Outside Windows that header has characters of four bytes, a `BOOL` of one, and the system's calling convention.

mod arguments;
mod blob;
mod builder;
mod compiler;
mod includes;
mod linker;
mod parts;
mod result;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod utils;
mod validator;
mod version;

use crate::com::{Class, Guid, Hresult, Iid, Interface, Out, give, guid};
use std::ffi::c_void;

const CLASS_NOT_REGISTERED: Hresult = 0x8004_0154_u32 as i32;
const CONTAINER_INVALID: Hresult = 0x80aa_000d_u32 as i32;
const MISSING_PART: Hresult = 0x80aa_0012_u32 as i32;

/// Where a method puts an interface.
type OutInterface<'a> = Out<'a, Option<Interface>>;

type Factory = fn() -> Interface;

/// Each class, and how to make one of it.
const CLASSES: &[(Guid, Factory)] = &[
    (guid(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0), new::<compiler::Compiler>),
    (guid(0x6245d6af_66e0_48fd_80b4_4d271796748c), new::<utils::Utils>),
    (guid(0x3e56ae82_224d_470f_a1a1_fe3016ee9f9d), new::<arguments::Arguments>),
    (guid(0x8ca3e215_f728_4cf3_8cdd_88af917587a1), new::<validator::Validator>),
    (guid(0xb9f54489_55b8_400c_ba3a_1675e4728b91), new::<parts::Parts>),
    (guid(0x94134294_411f_4574_b4d0_8741e25240d2), new::<builder::Builder>),
    (guid(0xef6a8087_b0ea_4d56_9e45_d07e1a8b7806), new::<linker::Linker>),
];

fn new<T: Class + Default>() -> Interface {
    T::default().into_object()
}

fn create(class: Iid, id: Iid) -> Result<Interface, Hresult> {
    CLASSES.iter().find(|known| class.is(known.0)).ok_or(CLASS_NOT_REGISTERED)?.1().query(id)
}

/// The state of an object that its methods change. One that has panicked leaves nothing half done.
fn locked<T>(state: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

methods! {
    #[unsafe(export_name = "DxcCreateInstance")]
    fn create_instance(class: Iid, id: Iid, out: OutInterface) {
        give(out, || create(class, id))
    }

    /// Every object frees its own memory, so none needs to use the caller's allocator.
    #[unsafe(export_name = "DxcCreateInstance2")]
    fn create_instance_2(_allocator: *const c_void, class: Iid, id: Iid, out: OutInterface) {
        give(out, || create(class, id))
    }
}
