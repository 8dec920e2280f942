//! Taking chunks out of a container, and putting them in.

use super::blob::Blob;
use super::{FAIL, Hresult, INVALID_CALL, Out};
use crate::ffi;
use hilsa::container;
use hilsa_formats::container::{Container, Tag};

const INPUT: &[Tag] = &[Tag::ISGN, Tag::ISG1];
const OUTPUT: &[Tag] = &[Tag::OSGN, Tag::OSG5, Tag::OSG1];
const PATCH: &[Tag] = &[Tag::PCSG, Tag::PSG1];

/// By `D3D_BLOB_PART`: the chunks, each under any of its names, and whether they come in a container.
const PARTS: [(&[&[Tag]], bool); 13] = [
    (&[INPUT], true),
    (&[OUTPUT], true),
    (&[INPUT, OUTPUT], true),
    (&[PATCH], true),
    (&[INPUT, OUTPUT, PATCH], true),
    (&[&[Tag(*b"SDBG")]], false),
    (&[&[Tag::AON9]], false),
    (&[&[Tag(*b"XNAP")]], false),
    (&[&[Tag(*b"XNAS")]], false),
    (&[&[Tag(*b"SPDB")]], false),
    (&[&[Tag::PRIV]], false),
    (&[&[Tag::RTS0]], true),
    (&[&[Tag::ILDN]], false),
];
const TEST_PARTS: std::ops::RangeInclusive<u32> = 0x8000..=0x8003;

/// By bit of `D3DCOMPILER_STRIP_FLAGS`.
const STRIPPED: [&[[u8; 4]]; 5] =
    [container::REFLECTION, container::DEBUG_DATA, &[], &[container::PRIVATE], &[container::ROOT_SIGNATURE]];

/// # Safety
/// `data` must be null or point to `size` bytes.
unsafe fn with_container(
    data: *const u8,
    size: usize,
    out: Out<*const Blob>,
    make: impl FnOnce(Container) -> Option<Vec<u8>>,
) -> Hresult {
    // SAFETY: the caller's promise.
    match Container::parse(unsafe { ffi::slice(data, size) }) {
        Ok(container) if out.is_some() => make(container).map_or(FAIL, |bytes| Blob::give(out, bytes)),
        _ => INVALID_CALL,
    }
}

winapi! {
    #[unsafe(export_name = "D3DGetBlobPart")]
    pub fn get_part(data: *const u8, size: usize, part: u32, flags: u32, out: Out<*const Blob>) -> Hresult {
        if flags != 0 || part as usize >= PARTS.len() && !TEST_PARTS.contains(&part) {
            return INVALID_CALL;
        }
        let make = |mut container: Container| {
            let &(wanted, is_in_container) = PARTS.get(part as usize)?;
            container.chunks.retain(|chunk| wanted.iter().any(|names| names.contains(&chunk.tag)));
            let is_whole = container.chunks.len() == wanted.len();
            is_whole.then(|| if is_in_container { container.write() } else { container.chunks[0].data.into() })
        };
        // SAFETY: the header asks for the same.
        unsafe { with_container(data, size, out, make) }
    }

    #[unsafe(export_name = "D3DSetBlobPart")]
    pub fn set_part(
        data: *const u8, size: usize, part: u32, flags: u32, new: *const u8, new_size: usize, out: Out<*const Blob>,
    ) -> Hresult {
        // SAFETY: the header asks for this many bytes of each.
        let (code, new) = unsafe { (ffi::slice(data, size), ffi::slice(new, new_size)) };
        let chunk = match PARTS.get(part as usize).map(|part| part.0[0][0]) {
            Some(Tag::RTS0) => Container::parse(new).ok().and_then(|it| it.chunk(Tag::RTS0)).map(|it| (it.tag, it.data)),
            Some(tag @ (Tag::PRIV | Tag::ILDN)) => Some((tag, new)),
            _ => None,
        };
        match (container::Container::parse(code), chunk) {
            (Ok(mut container), Some((tag, new))) if flags == 0 && !new.is_empty() && out.is_some() => {
                container.set(tag.0, new);
                Blob::give(out, container.to_bytes())
            }
            _ => INVALID_CALL,
        }
    }

    #[unsafe(export_name = "D3DStripShader")]
    pub fn strip(data: *const u8, size: usize, flags: u32, out: Out<*const Blob>) -> Hresult {
        if out.is_none() {
            return FAIL;
        }
        let make = |mut container: Container| {
            let stripped = || STRIPPED.iter().zip(0..).filter(|(_, bit)| flags >> bit & 1 != 0);
            container.chunks.retain(|chunk| !stripped().any(|(names, _)| names.contains(&chunk.tag.0)));
            Some(container.write())
        };
        // SAFETY: the header asks for the same.
        unsafe { with_container(data, size, out, make) }
    }
}

macro_rules! getters {
    ($($name:literal $function:ident $part:literal,)*) => {$(
        winapi! {
            #[unsafe(export_name = $name)]
            fn $function(data: *const u8, size: usize, out: Out<*const Blob>) -> Hresult {
                // SAFETY: the header asks for the same.
                unsafe { get_part(data, size, $part, 0, out) }
            }
        }
    )*};
}

getters! {
    "D3DGetInputSignatureBlob" get_inputs 0,
    "D3DGetOutputSignatureBlob" get_outputs 1,
    "D3DGetInputAndOutputSignatureBlob" get_inputs_and_outputs 2,
    "D3DGetDebugInfo" get_debug_information 5,
}
