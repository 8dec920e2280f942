//! Taking a container apart, and putting one together.

use super::null::{present, required};
use super::outcome::{Failure, LOG_INFO, report};
use super::types::Code;
use crate::ffi;
use hilsa_formats::container::{self, Chunk, Container, Tag};
use std::ffi::{c_char, c_int};

const IGNORE_CHECKSUM: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
struct Section {
    tag: u32,
    data: Code,
}

#[repr(C)]
struct Description {
    tag: u32,
    checksum: [u32; 4],
    version: u32,
    size: usize,
    section_count: usize,
    sections: *mut Section,
}

pub fn check_hash(bytes: &[u8]) -> Result<(), Failure> {
    Container::parse(bytes)?;
    if container::hash_is_valid(bytes) {
        Ok(())
    } else {
        Err(Failure::invalid_argument("the container's hash is wrong"))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_dxbc(
    code: Option<&Code>,
    flags: u32,
    out: *mut Description,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    report(messages, LOG_INFO, || {
        let (bytes, out) = (required(code)?.as_slice(), present(out)?);
        if flags & IGNORE_CHECKSUM == 0 {
            check_hash(bytes)?;
        }
        let section = |chunk: &Chunk| Section {
            tag: u32::from_le_bytes(chunk.tag.0),
            data: Code { code: chunk.data.as_ptr(), size: chunk.data.len() },
        };
        let sections: Vec<_> = Container::parse(bytes)?.chunks.iter().map(section).collect();
        let [tag, a, b, c, d, version, size] =
            std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]));
        let (size, section_count) = (size as usize, sections.len());
        // SAFETY: the header asks for room for a description, which need not be initialised.
        unsafe {
            out.write(Description {
                tag,
                checksum: [a, b, c, d],
                version,
                size,
                section_count,
                sections: ffi::give(&sections),
            })
        };
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_dxbc(description: Option<&mut Description>) {
    let Some(description) = description else { return };
    // SAFETY: the header asks for a description that this library gave.
    unsafe { ffi::release(&mut description.sections) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_serialize_dxbc(
    count: usize,
    sections: *const Section,
    out: *mut Code,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    report(messages, LOG_INFO, || {
        let out = present(out)?;
        required((count == 0 || !sections.is_null()).then_some(()))?;
        // SAFETY: the header asks for this many sections.
        let sections = unsafe { ffi::slice(sections, count) };
        if sections.iter().map(|section| section.data.size as u128 + 12).sum::<u128>() > u128::from(u32::MAX - 32) {
            return Err(Failure::invalid_argument("a container holds less than 4 GiB"));
        }
        let chunks = sections.iter().map(|section| Chunk::new(Tag(section.tag.to_le_bytes()), section.data.as_slice()));
        // SAFETY: the header asks for room for a `Code`, which need not be initialised.
        unsafe { out.write(Code::give(&Container { chunks: chunks.collect(), original: &[] }.write())) };
        Ok(Vec::new())
    })
}
