//! Direct3D's reflection interfaces, which `D3DReflect` and DXC both give.

/// Defines each function twice, in the modules `windows` and `native`: once for each [`Convention`].
macro_rules! in_both_conventions {
    ($($functions:tt)*) => {
        mod windows {
            use super::*;
            winapi! { $($functions)* }
        }

        mod native {
            use super::*;
            native! { $($functions)* }
        }
    };
}

/// An interface's table of such functions, for each [`Convention`].
macro_rules! both_tables {
    ($($function:ident),*) => { [virtual_table![$(windows::$function),*], virtual_table![$(native::$function),*]] };
}

/// Gives each type its methods, as the contents of an object without a reference count.
macro_rules! reflected {
    ($($name:ident: $($function:ident),*;)*) => {$(
        impl Reflected for $name {
            const TABLES: [VirtualTable; 2] = both_tables![$($function),*];

            fn missing(convention: Convention) -> &'static Object<Self> {
                static MISSING: [Object<$name>; 2] =
                    [Object::new(None, Convention::Windows), Object::new(None, Convention::Native)];
                &MISSING[convention as usize]
            }
        }
    )*};
}

mod dxbc;
mod dxil;
mod library;
mod resources;
mod shader;
mod variables;

use crate::com::{FAIL, Hresult, Iid, NO_INTERFACE};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::dxil::reflection::Reflection;
use shader::Generation;
use std::ffi::c_void;

/// How an object's methods are called. The two differ on Linux, where libvkd3d-utils keeps to Windows' way and DXC
/// does not.
#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    Windows,
    Native,
}

/// Whether `id` is that of a shader's reflection or a library's.
pub fn knows(id: Iid) -> bool {
    Generation::of(id).is_some() || id.is(library::LIBRARY)
}

/// An object with the interface `id`, and one reference.
pub fn reflect(container: &Container, id: Iid, convention: Convention) -> Result<*const c_void, Hresult> {
    if container.code().is_some() && convention == Convention::Windows {
        let generation = Generation::of(id).ok_or(NO_INTERFACE)?;
        return Ok(dxbc::shader(container).ok_or(FAIL)?.into_object(generation, convention));
    }
    let reflection = Reflection::of_container(container).map_err(|_| FAIL)?;
    match (reflection.stage == "lib", Generation::of(id)) {
        (false, Some(generation)) => Ok(dxil::shader(&reflection, convention).into_object(generation, convention)),
        (true, _) if id.is(library::LIBRARY) => {
            let functions = dxil::functions(&reflection, container.chunk(Tag::RDAT).ok_or(FAIL)?, convention);
            Ok(library::into_object(functions.ok_or(FAIL)?, convention))
        }
        _ => Err(NO_INTERFACE),
    }
}
