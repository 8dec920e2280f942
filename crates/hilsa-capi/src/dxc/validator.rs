//! `IDxcValidator` and `IDxcValidator2`, over Hilsa's own checks, which are far fewer than Microsoft's.

use super::blob::{AnyBlob, Blob, Buffer};
use super::result::{Kind, Outcome, messages};
use super::{CONTAINER_INVALID, OutInterface, version};
use crate::com::{
    Borrowed, Class, Guid, Hresult, INVALID_ARGUMENT, Interface, NOT_IMPLEMENTED, OK, This, VirtualTable, give, guid,
};

const IN_PLACE: u32 = 1;
const MODULE_ONLY: u32 = 4;
const ALL_FLAGS: u32 = 7;
/// Where a container has its hash.
const SIGNATURE: std::ops::Range<usize> = 4..20;

#[derive(Default)]
pub struct Validator;

impl Class for Validator {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[
        (
            interface![validate, validate_with_debug],
            &[guid(0xa6e82bd2_1fd7_4826_9811_2857e797f49a), guid(0x458e1fd1_b1b2_4750_a6e1_9c10f03bed92)],
        ),
        (interface![version::number, version::flags, version::commit], version::INTERFACES),
    ];
}

fn check(code: AnyBlob, flags: u32) -> Result<Interface, Hresult> {
    if flags & !ALL_FLAGS != 0 {
        return Err(INVALID_ARGUMENT);
    } else if flags & MODULE_ONLY != 0 {
        return Err(NOT_IMPLEMENTED);
    }
    let (status, object, errors) = match hilsa::dxc::check_and_sign(code.bytes()) {
        Ok(signed) if flags & IN_PLACE != 0 => {
            // SAFETY: the flag lets this write to the blob, and a container is longer than its hash.
            unsafe { code.start().add(SIGNATURE.start).copy_from(signed[SIGNATURE].as_ptr(), SIGNATURE.len()) };
            (OK, code.0, String::new())
        }
        Ok(signed) => (OK, Blob::binary(signed), String::new()),
        Err(error) => (CONTAINER_INVALID, code.0, messages(&error.diagnostics, "shader")),
    };
    let outcome = Outcome::new(status, Kind::Object).with(Kind::Object, object, None);
    Ok(outcome.with(Kind::Errors, Blob::utf8(errors), None).into_object())
}

methods! {
    fn validate(_this: &This<Validator>, code: Borrowed, flags: u32, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || check(unsafe { AnyBlob::new(&code) }?, flags))
    }

    fn validate_with_debug(_this: &This<Validator>, code: Borrowed, flags: u32, _debug: *const Buffer, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || check(unsafe { AnyBlob::new(&code) }?, flags))
    }
}
