//! The functions, called as C would call them. The result codes are those of Microsoft's `d3dcompiler_47.dll`.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call passes what the header asks for")]

mod objects;

use hilsa::CompileFlags;
use hilsa::container::Container;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;

use super::blob::{Blob, ForeignBlob};
use super::files::WidePath;
use super::includes::{Handler, Includer};
use super::*;
use crate::ffi::Text;

const SHADER: &str = "float4 k; float4 main() : SV_Target { return k; }";
const NO_TEXT: Text = Text(null());

/// The contents of the blob that a call gives.
fn blob(call: impl FnOnce(Out<*const Blob>) -> Hresult) -> Result<Vec<u8>, u32> {
    let mut out = MaybeUninit::new(null());
    let result = call(Some(&mut out));
    let blob = unsafe { out.assume_init() };
    let bytes = unsafe { ForeignBlob(blob.cast()).bytes() }.filter(|_| result == OK).ok_or(result as u32)?.to_vec();
    unsafe { release_arc(blob) };
    Ok(bytes)
}

fn compiled(
    source: &str,
    entry: Option<&CStr>,
    profile: &CStr,
    flags: [u32; 2],
    includes: Handler,
) -> Result<Vec<u8>, u32> {
    let (entry, profile) = (entry.map_or(NO_TEXT, |entry| Text(entry.as_ptr())), Text(profile.as_ptr()));
    blob(|out| unsafe {
        compile::compile(
            source.as_ptr(),
            source.len(),
            NO_TEXT,
            null(),
            includes,
            entry,
            profile,
            flags[0],
            flags[1],
            out,
            None,
        )
    })
}

fn pixel_shader(source: &str, flags: CompileFlags) -> Result<Vec<u8>, u32> {
    compiled(source, Some(c"main"), c"ps_5_0", [flags.bits(), 0], null())
}

#[test]
fn wrong_calls_are_told_from_wrong_shaders() {
    let (wrong_call, none) = (Err(INVALID_CALL as u32), CompileFlags::empty());
    assert_eq!(compiled(SHADER, Some(c"main"), c"zz_5_0", [0; 2], null()), wrong_call);
    assert_eq!(compiled(SHADER, None, c"ps_5_0", [0; 2], null()), wrong_call);
    assert_eq!(compiled(SHADER, Some(c"main"), c"ps_5_0", [1 << 16, 0], null()), wrong_call);
    assert_eq!(
        pixel_shader(SHADER, CompileFlags::ENABLE_STRICTNESS | CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY),
        wrong_call
    );
    assert_eq!(pixel_shader("float4 main(", none), Err(FAIL as u32));
    assert_eq!(pixel_shader("float4 main() : SV_Target { return main(); }", none), Err(NOT_IMPLEMENTED as u32));
    let main = Text(c"main".as_ptr());
    assert_eq!(
        blob(|out| unsafe { compile::compile(null(), 5, NO_TEXT, null(), null(), main, NO_TEXT, 0, 0, out, None) }),
        wrong_call
    );
    assert_eq!(blob(|out| unsafe { compile::disassemble(null(), 0, 0, NO_TEXT, out) }), wrong_call);
    assert_eq!(
        blob(|out| unsafe { compile::preprocess(null(), 0, NO_TEXT, null(), null(), out, None) }),
        Err(INVALID_ARGUMENT as u32)
    );
}

#[test]
fn a_zero_ends_the_source() {
    let none = CompileFlags::empty();
    assert_eq!(pixel_shader(&format!("{SHADER}\0 {{ left over"), none), pixel_shader(SHADER, none));
}

#[test]
fn root_signatures_and_child_effects_compile() {
    let signature = compiled("#define R \"CBV(b2)\"", Some(c"R"), c"rootsig_1_1", [0; 2], null()).unwrap();
    assert!(hilsa::root_signature::to_text(&signature).unwrap().contains("CBV(b2"));
    let effect = |more| {
        compiled("shared cbuffer pool { float4 k; } technique10 t { pass p { } }", None, c"fx_4_0", [0, more], null())
    };
    assert!(effect(1).is_ok() && effect(1) != effect(0));
}

#[test]
fn parts_are_set_and_a_debug_name_outlives_stripping() {
    let code = pixel_shader(SHADER, CompileFlags::DEBUG | CompileFlags::DEBUG_NAME_FOR_BINARY).unwrap();
    let set =
        |part| blob(|out| unsafe { parts::set_part(code.as_ptr(), code.len(), part, 0, b"notes".as_ptr(), 5, out) });
    assert_eq!(set(0), Err(INVALID_CALL as u32));
    let noted = set(10).unwrap();
    let stripped = blob(|out| unsafe { parts::strip(noted.as_ptr(), noted.len(), 2, out) }).unwrap();
    let container = Container::parse(&stripped).unwrap();
    assert_eq!(container.get(*b"PRIV"), Some(&b"notes"[..]));
    assert!(container.get(*b"ILDN").unwrap().ends_with(b".pdb\0\0\0\0"));
}

#[test]
fn assembly_is_checked_unless_a_flag_says_not() {
    let assembled = |text: &str, flags| {
        blob(|out| unsafe { compile::assemble(text.as_ptr(), text.len(), NO_TEXT, null(), null(), flags, out, None) })
    };
    assert!(assembled("ps_2_0\nmov oC0, c0\n\0", 0).unwrap().starts_with(&[0, 2, 0xff, 0xff]));
    assert_eq!(assembled("ps_2_0\nmov oC0, r1\n", 0), Err(0x8876_0b59));
    assert!(assembled("ps_2_0\nmov oC0, r1\n", CompileFlags::SKIP_VALIDATION.bits()).is_ok());
}

#[test]
fn files_are_written_read_and_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let wide = |name: &str| format!("{}\\{name}\0", folder.path().display()).encode_utf16().collect::<Vec<_>>();
    let (path, absent, nowhere) = (wide("é.hlsl"), wide("absent"), wide("no\\file"));
    let mut source = MaybeUninit::uninit();
    Blob::give(Some(&mut source), b"#include \"body.h\"".to_vec());
    let write = |overwrites| unsafe {
        files::write_file(ForeignBlob(source.assume_init().cast()), WidePath(path.as_ptr()), overwrites)
    };
    assert_eq!([write(0), write(0), write(1)].map(|result| result as u32), [0, 0x8007_0050, 0]);
    unsafe { release_arc(source.assume_init()) };
    let read = |path: &[u16]| blob(|out| unsafe { files::read_file(WidePath(path.as_ptr()), out) });
    assert_eq!([read(&absent), read(&nowhere)], [Err(0x8007_0002), Err(0x8007_0003)]);
    assert_eq!(read(&path).unwrap(), b"#include \"body.h\"");
    std::fs::write(folder.path().join("body.h"), SHADER).unwrap();
    let (standard, [entry, profile]) =
        (std::ptr::without_provenance(1), [c"main", c"ps_5_0"].map(|it| Text(it.as_ptr())));
    let code = blob(|out| unsafe {
        compile::compile_file(WidePath(path.as_ptr()), null(), standard, entry, profile, 0, 0, out, None)
    });
    assert_eq!(code, pixel_shader(SHADER, CompileFlags::empty()));
}

/// Path and text. Two folders each have a `common.h` and a `value.h`.
static FILES: [(&str, &str); 6] = [
    ("a/main.h", "#include \"common.h\"\n"),
    ("a/common.h", "#pragma once\n#include \"../b/common.h\"\n#include \"value.h\"\nstatic float a = VALUE;\n"),
    ("a/value.h", "#undef VALUE\n#define VALUE 1\n"),
    ("b/common.h", "#pragma once\n#include \"value.h\"\nstatic float b = VALUE;\n"),
    ("b/value.h", "#undef VALUE\n#define VALUE 20\n"),
    ("c/common.h", "#pragma once\nstatic float c = 300;\n"),
];

winapi! {
    fn open(_: Handler, _: u32, name: *const c_char, parent: *const u8, text: &mut *const u8, size: &mut u32) -> Hresult {
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let folder = FILES.iter().find(|file| file.1.as_ptr() == parent).map_or("", |file| &file.0[..2]);
        let path = if name == "common.h" && parent.is_null() { "c/common.h".into() } else { format!("{folder}{name}") };
        let Some(file) = FILES.iter().find(|file| path.ends_with(file.0)) else { return FAIL };
        (*text, *size) = (file.1.as_ptr(), file.1.len() as u32);
        OK
    }

    fn close(_: Handler, _: *const u8) -> Hresult {
        OK
    }
}

#[test]
fn an_include_is_known_by_what_was_opened() {
    let table = Includer { open, close };
    let object = &raw const table;
    let source = "#include \"a/main.h\"\n#include \"b/common.h\"\n#include \"common.h\"\n\
                  float main() : SV_Target { return a + b + c; }";
    let code = compiled(source, Some(c"main"), c"ps_4_0", [0; 2], &raw const object).unwrap();
    assert!(hilsa::disassemble(&code, &Default::default()).unwrap().contains("l(321.0"));
}

#[test]
fn signatures_come_in_containers_of_their_own() {
    let code = pixel_shader(SHADER, CompileFlags::empty()).unwrap();
    let part = |part| blob(|out| unsafe { parts::get_part(code.as_ptr(), code.len(), part, 0, out) });
    let tags = |part: Vec<u8>| Container::parse(&part).unwrap().chunks().map(|chunk| chunk.0).collect::<Vec<_>>();
    assert_eq!([tags(part(1).unwrap()), tags(part(2).unwrap())], [vec![*b"OSGN"], vec![*b"ISGN", *b"OSGN"]]);
    assert_eq!([part(3), part(99)], [Err(FAIL as u32), Err(INVALID_CALL as u32)]);
}

#[test]
fn macros_are_defined_and_warnings_can_be_errors() {
    let macros = [[Text(c"VALUE".as_ptr()), Text(c"42".as_ptr())], [NO_TEXT; 2]];
    let text =
        blob(|out| unsafe { compile::preprocess(b"VALUE".as_ptr(), 5, NO_TEXT, macros.as_ptr(), null(), out, None) });
    assert!(String::from_utf8(text.unwrap()).unwrap().trim_end_matches(['\0', '\n', ' ']).ends_with("42"));
    let truncating = "float4 k; float2 main() : SV_Target { return k; }";
    assert!(pixel_shader(truncating, CompileFlags::empty()).is_ok());
    assert_eq!(pixel_shader(truncating, CompileFlags::WARNINGS_ARE_ERRORS), Err(FAIL as u32));
}
