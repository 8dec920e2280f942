//! DXC's objects, called through their tables. A method's number is its place in `dxcapi.h`. The suites `c-api` and
//! `windows` compare much more with Microsoft's library, through `tests/dxc_client.c`.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call follows the header")]

use super::blob::{AnyBlob, Blob, Buffer};
use super::text::{self, UTF8, WideChar, WideText, widen};
use super::*;
use crate::com::{FAIL, INVALID_ARGUMENT, InterfaceId, NO_INTERFACE, NOT_FOUND, OK, This, VirtualTable};
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::Mutex;

const COMPILER: Guid = guid(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const UTILS: Guid = guid(0x6245d6af_66e0_48fd_80b4_4d271796748c);
const I_COMPILER: Guid = guid(0x8c210bf3_011f_4422_8d70_6f9acb8db617);
const I_COMPILER_3: Guid = guid(0x228b4687_5a6a_4730_900c_9702b2203f54);
const I_UTILS: Guid = guid(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
const I_RESULT: Guid = guid(0x58346cda_dde7_4497_9461_6f87af5e0659);
const I_SHADER: Guid = guid(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e);
const I_LIBRARY: Guid = guid(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

/// Calls a method that gives a result code.
macro_rules! call {
    ($object:expr, $slot:expr $(, $argument:expr)*) => {{
        let object: &Interface = &$object;
        unsafe { object.method::<unsafe extern "system" fn(_ $(, inferred!($argument))*) -> Hresult>($slot)(object.as_raw() $(, $argument)*) }
    }};
}

macro_rules! inferred {
    ($argument:expr) => {
        _
    };
}

/// The same, for a method whose last argument is its output.
macro_rules! get {
    ($($call:expr),*) => {{
        let mut out = MaybeUninit::zeroed();
        match call!($($call),*, out.as_mut_ptr()) {
            OK => Ok(unsafe { out.assume_init() }),
            failure => Err(failure),
        }
    }};
}

fn id((a, b, c, d): Guid) -> InterfaceId {
    InterfaceId(a, b, c, d)
}

fn instance(class: Guid, interface: Guid) -> Result<Interface, Hresult> {
    let mut out = MaybeUninit::uninit();
    let result = unsafe { create_instance(Iid(Some(&id(class))), Iid(Some(&id(interface))), Some(&mut out)) };
    unsafe { out.assume_init() }.ok_or(result)
}

fn buffer(bytes: &[u8]) -> Buffer {
    Buffer { start: bytes.as_ptr(), size: bytes.len(), code_page: 0 }
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("../hilsa-formats/tests/data/{name}")).unwrap()
}

/// A result's status, its main output and its messages.
fn contents(result: Interface) -> (Hresult, Vec<u8>, String) {
    let blob = |slot| get!(result, slot).map(|blob: Option<Interface>| blob.map(AnyBlob)).unwrap();
    let object = blob(4).map(|blob| blob.bytes().to_vec()).unwrap_or_default();
    (get!(result, 3).unwrap(), object, blob(5).map(|blob| blob.text().into_owned()).unwrap_or_default())
}

fn compile(source: &[u8], line: &str, handler: Option<&Interface>) -> (Hresult, Vec<u8>, String) {
    let words: Vec<_> = line.split(' ').map(widen).collect();
    let words: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    let (compiler, handler) = (instance(COMPILER, I_COMPILER_3).unwrap(), handler.map_or(null(), Interface::as_raw));
    contents(get!(compiler, 3, &buffer(source), words.as_ptr(), words.len() as u32, handler, &id(I_RESULT)).unwrap())
}

/// An include handler that has two files, and notes what it is asked for.
struct Handler(&'static Mutex<Vec<String>>);

impl Class for Handler {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[(interface![load_source], &[])];
}

methods! {
    fn load_source(this: &This<Handler>, path: WideText, out: OutInterface) {
        let path = path.get().unwrap().replace('\\', "/");
        this.0.lock().unwrap().push(path.clone());
        give(out, || match &*path {
            "./lib/a.h" => Ok(Blob::wide("#include \"../lib/b.h\"\n#include \"b.h\"\n")),
            "./lib/b.h" | "./lib/../lib/b.h" => Ok(Blob::utf8("#pragma once\nstatic const float b = 2;\n")),
            _ => Err(FAIL),
        })
    }
}

#[test]
fn an_object_has_only_its_own_interfaces() {
    assert_eq!(instance(I_UTILS, I_UTILS).err(), Some(CLASS_NOT_REGISTERED));
    assert_eq!(instance(COMPILER, I_UTILS).err(), Some(NO_INTERFACE));
    let newer = instance(COMPILER, I_COMPILER_3).unwrap();
    let older = newer.query_for(I_COMPILER).unwrap();
    let identity = |object: &Interface| object.query_for(crate::com::UNKNOWN).unwrap().as_raw();
    assert!(older.as_raw() != newer.as_raw() && identity(&older) == identity(&newer));
    let version = older.query_for(version::INTERFACES[1]).unwrap();
    let mut numbers = [0u32; 2];
    assert_eq!((call!(version, 3, &raw mut numbers[0], &raw mut numbers[1]), numbers), (OK, [1, 9]));
}

#[test]
fn includes_are_looked_for_as_dxc_does() {
    static ASKED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let source = b"#include \"a.h\"\nfloat4 main() : SV_Target { return b; }";
    let (status, code, _) = compile(source, "src/x.hlsl -spirv -T ps_6_0 -I lib", Some(&Handler(&ASKED).into_object()));
    assert_eq!((status, hilsa::Format::of(&code)), (OK, hilsa::Format::Spirv));
    assert_eq!(*ASKED.lock().unwrap(), ["./src/a.h", "./lib/a.h", "./lib/../lib/b.h", "./lib/b.h"]);
    let (status, _, messages) = compile(source, "src/x.hlsl -spirv -T ps_6_0", None);
    assert!(status == FAIL && messages.starts_with("src/x.hlsl:1:"), "{messages}");
}

#[test]
fn wrong_arguments_are_told_from_a_wrong_shader() {
    for line in ["-T ps_6_0 -unheard-of", "-T ps_6_0 -Fc listing", "-T ps_6_0 -Qembed_debug"] {
        let (status, _, messages) = compile(b"", line, None);
        assert!(status == INVALID_ARGUMENT && messages.contains("error"), "{line}");
    }
}

#[test]
fn the_older_compiler_takes_its_arguments_apart() {
    let (compiler, source) = (instance(COMPILER, I_COMPILER).unwrap(), Blob::wide("A + B"));
    let [a, b, two] = ["A", "B", "2"].map(widen);
    let (defines, none) = ([[a.as_ptr(), two.as_ptr()], [b.as_ptr(), null()]], null::<WideChar>());
    let result = get!(compiler, 4, source.as_raw(), none, none, 0u32, defines.as_ptr(), 2u32, none).unwrap();
    assert!(text::decode(&contents(result).1, UTF8).contains("2 + 1"));

    let [entry, option, other] = ["main", "-E", "other"].map(widen);
    let (given, none) = ([option.as_ptr(), other.as_ptr(), a.as_ptr()].map(WideText), WideText(null()));
    let words = unsafe { arguments::words([none, WideText(entry.as_ptr()), none], (given.as_ptr(), 3), (null(), 0)) };
    assert_eq!(words, ["-E", "main", "A"]);
}

#[test]
fn text_is_read_in_any_encoding() {
    let cases: [(&[u8], u32); 5] = [
        (b"\xef\xbb\xbfa\xc3\xa9\0", 0),
        (b"a\xe9", 0),
        (b"\xff\xfea\0\xe9\0", 0),
        (b"a\0\xe9\0\0\0", 1200),
        (b"\xff\xfe\0\0a\0\0\0\xe9\0\0\0", 0),
    ];
    let utils = instance(UTILS, I_UTILS).unwrap();
    for (bytes, code_page) in cases {
        let blob: Interface = get!(utils, 6, bytes.as_ptr(), bytes.len() as u32, code_page).unwrap();
        assert_eq!(AnyBlob(get!(utils, 10, blob.as_raw()).unwrap()).bytes(), "aé\0".as_bytes());
    }
}

#[test]
fn a_slice_and_a_stream_keep_their_blob() {
    let (utils, blob) = (instance(UTILS, I_UTILS).unwrap(), Blob::binary(b"abcdef".into()));
    assert_eq!(call!(utils, 3, blob.as_raw(), 4u32, 3u32, &mut None::<Interface>), INVALID_ARGUMENT);
    let slice: Interface = get!(utils, 3, blob.as_raw(), 1u32, 4u32).unwrap();
    let stream: Interface = get!(utils, 8, slice.as_raw()).unwrap();
    drop((blob, slice));
    let mut read = [0u8; 3];
    assert_eq!(get!(stream, 5, -3i64, 2u32), Ok(1u64));
    assert_eq!(get!(stream, 3, read.as_mut_ptr(), 3 as std::ffi::c_ulong), Ok(3 as std::ffi::c_ulong));
    assert_eq!(&read, b"cde");
}

/// A description that starts with a name and goes on with numbers.
#[repr(C)]
struct Named<const N: usize>(*const c_char, [u32; N]);

impl<const N: usize> Named<N> {
    fn parts(self) -> (String, [u32; N]) {
        (unsafe { CStr::from_ptr(self.0) }.to_str().unwrap().into(), self.1)
    }
}

/// The numbers are those that Microsoft's library gives.
#[test]
fn a_shader_is_reflected_from_its_container_or_its_reflection_data() {
    let (utils, code) = (instance(UTILS, I_UTILS).unwrap(), sample("pixel.dxil"));
    let outputs = hilsa::dxc::Invocation::parse([""]).unwrap().edit(&code, &mut hilsa::NoIncludes).unwrap();
    for data in [&code, &outputs.reflection.unwrap()] {
        assert_eq!(call!(utils, 13, &buffer(data), &id(I_LIBRARY), &mut None::<Interface>), NO_INTERFACE);
        let shader: Interface = get!(utils, 13, &buffer(data), &id(I_SHADER)).unwrap();
        let binding = |name: &CStr| get!(shader, 11, name.as_ptr()).map(Named::<9>::parts);
        assert_eq!(binding(c"samples"), Ok(("samples".into(), [2, 1, 1, 4, 3, 6, 4, 0, 1])));
        assert_eq!(binding(c"absent"), Err(NOT_FOUND));
        let input = get!(shader, 7, 1u32).map(Named::<7>::parts);
        assert_eq!(input, Ok(("UV".into(), [1, 1, 0, 3, 0x303, 0, 1])));
    }
}

#[test]
fn a_library_is_reflected_by_function() {
    let (utils, code) = (instance(UTILS, I_UTILS).unwrap(), sample("library.dxlib"));
    let library: Interface = get!(utils, 13, &buffer(&code), &id(I_LIBRARY)).unwrap();
    assert_eq!(get!(library, 3).map(|it: Named<2>| it.1), Ok([0, 12]));
    type ByIndex = unsafe extern "system" fn(*const c_void, u32) -> std::mem::ManuallyDrop<Interface>;
    let missed = unsafe { library.method::<ByIndex>(4)(library.as_raw(), 1) };
    let binding = get!(missed, 3, 2u32).map(Named::<9>::parts);
    assert_eq!(binding, Ok(("pictures".into(), [2, 3, 4, 12, 5, 4, u32::MAX, 0, 0])));
}

#[test]
fn a_container_is_rebuilt_and_its_parts_are_found() {
    let builder = instance(guid(0x94134294_411f_4574_b4d0_8741e25240d2), crate::com::UNKNOWN).unwrap();
    let parts = instance(guid(0xb9f54489_55b8_400c_ba3a_1675e4728b91), crate::com::UNKNOWN).unwrap();
    let [private, reflection, program] = [*b"PRIV", *b"STAT", *b"DXIL"].map(u32::from_le_bytes);
    let (code, note) = (Blob::binary(sample("pixel.dxil")), Blob::binary(b"note".into()));
    assert_eq!([call!(builder, 3, code.as_raw()), call!(builder, 4, private, note.as_raw())], [OK, OK]);
    assert_eq!([call!(builder, 5, reflection), call!(builder, 5, program)], [OK, INVALID_ARGUMENT]);
    let rebuilt = Blob::binary(contents(get!(builder, 6).unwrap()).1);
    assert_eq!(call!(parts, 3, rebuilt.as_raw()), OK);
    assert_eq!((get!(parts, 7, reflection), get!(parts, 7, private)), (Err::<u32, _>(NOT_FOUND), Ok(6u32)));
    assert_eq!(AnyBlob(get!(parts, 6, 6u32).unwrap()).bytes(), b"note");
}

#[test]
fn the_validator_signs_what_it_can_read() {
    let validator = instance(guid(0x8ca3e215_f728_4cf3_8cdd_88af917587a1), crate::com::UNKNOWN).unwrap();
    for signed in [sample("pixel.dxil"), sample("library.dxlib")] {
        let blob = AnyBlob(Blob::binary([&signed[..4], &[0; 16], &signed[20..]].concat()));
        assert_eq!(contents(get!(validator, 3, blob.0.as_raw(), 1u32).unwrap()).0, OK);
        assert_eq!(blob.bytes(), signed);

        let cut = Blob::binary([&signed[..signed.len() - 200], &[0; 200]].concat());
        let (status, _, messages) = contents(get!(validator, 3, cut.as_raw(), 0u32).unwrap());
        assert!(status == CONTAINER_INVALID && messages.contains("error"), "{messages}");
    }
}

#[test]
fn the_linker_joins_registered_libraries() {
    let linker = instance(guid(0xef6a8087_b0ea_4d56_9e45_d07e1a8b7806), crate::com::UNKNOWN).unwrap();
    let sources: [&[u8]; 2] = [
        br#"float4 shade(); [shader("pixel")] float4 main() : SV_Target { return shade(); }"#,
        b"float4 tint; export float4 shade() { return tint; }",
    ];
    let [user, helper] = sources.map(|source| Blob::binary(compile(source, "-T lib_6_3", None).1));
    let (names, [entry, profile]) = (["user", "helper"].map(widen), ["main", "ps_6_0"].map(widen));
    let names = names.each_ref().map(|name| name.as_ptr());
    let link = |count: u32| {
        contents(
            get!(linker, 4, entry.as_ptr(), profile.as_ptr(), names.as_ptr(), count, null::<c_void>(), 0u32).unwrap(),
        )
    };
    assert_eq!(call!(linker, 3, names[0], Blob::utf8("text").as_raw()), INVALID_ARGUMENT);
    assert_eq!([(); 2].map(|()| call!(linker, 3, names[0], user.as_raw())), [OK, INVALID_ARGUMENT]);
    for (count, missing) in [(1, "shade"), (2, "'helper'")] {
        let (status, _, messages) = link(count);
        assert!(status == FAIL && messages.contains(missing), "{messages}");
    }
    assert_eq!(call!(linker, 3, names[1], helper.as_raw()), OK);
    let (status, code, _) = link(2);
    let reflection = hilsa::reflect(&code, &Default::default(), &mut hilsa::NoIncludes).unwrap();
    assert_eq!((status, reflection.resources()[0].variables[0].name.as_str()), (OK, "tint"));
}

#[test]
fn threads_share_one_compiler() {
    let (compiler, source) = (instance(COMPILER, I_COMPILER_3).unwrap(), b"float4 main() : SV_Target { return 1; }");
    let compile = || {
        let words = ["-Od", "-Tps_6_0"].map(widen);
        let (words, own) = (words.each_ref().map(|word| word.as_ptr()), compiler.clone());
        contents(get!(own, 3, &buffer(source), words.as_ptr(), 2u32, null::<c_void>(), &id(I_RESULT)).unwrap())
    };
    let results = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(compile)).map(|it| it.join().unwrap()));
    assert!(results.iter().all(|result| result.0 == OK && *result == results[0]));
}
