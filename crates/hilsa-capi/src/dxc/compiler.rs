//! `IDxcCompiler`, `IDxcCompiler2` and `IDxcCompiler3`.

use super::arguments::{self, Define};
use super::blob::{AnyBlob, Blob, Buffer};
use super::includes::Search;
use super::result::{Kind, Outcome, messages};
use super::text::{self, WideChar, WideText};
use super::{OutInterface, version};
use crate::com::{
    Borrowed, Class, FAIL, Guid, Hresult, INVALID_ARGUMENT, Iid, Interface, OK, Out, This, VirtualTable, give, guid,
    put,
};
use crate::ffi;
use hilsa::dxc::{Invocation, Outputs};
use hilsa::{Code, Diagnostic};

/// The options that only the program `dxc` obeys, since they read or write files.
const FOR_THE_PROGRAM: [&str; 11] = [
    "Fc",
    "Fh",
    "M",
    "MD",
    "MF",
    "batch",
    "dumpbin",
    "extractrootsignature",
    "verifyrootsignature",
    "getprivate",
    "help",
];
const ABSENT: WideText = WideText(std::ptr::null());

#[derive(Default)]
pub struct Compiler;

impl Class for Compiler {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[
        (interface![compile, disassemble], &[guid(0x228b4687_5a6a_4730_900c_9702b2203f54)]),
        (
            interface![compile_blob, preprocess_blob, disassemble_blob, compile_with_debug],
            &[guid(0x8c210bf3_011f_4422_8d70_6f9acb8db617), guid(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37)],
        ),
        (interface![version::number, version::flags, version::commit], version::INTERFACES),
        (interface![version::description], version::DESCRIBED),
    ];
}

/// The call, or the result that says what is wrong with its words.
pub fn parse(words: Vec<String>) -> Result<Invocation, Outcome> {
    let call = Invocation::parse(words).and_then(|call| match FOR_THE_PROGRAM.iter().find(|name| call.has(name)) {
        Some(name) => Err(Diagnostic::error(Code::BAD_OPTION, format!("-{name} is only for the program")).into()),
        None => Ok(call),
    });
    call.map_err(|error| {
        let errors = Blob::utf8(messages(&error.diagnostics, "dxc"));
        Outcome::new(INVALID_ARGUMENT, Kind::None).with(Kind::Errors, errors, None)
    })
}

/// What `work` makes, as the outputs that the call asks for.
pub fn outcome(call: &Invocation, work: impl FnOnce() -> Result<Outputs, hilsa::Error>) -> Outcome {
    let (status, outputs, diagnostics) = match ffi::guard(Err(ffi::panic_diagnostic().into()), work) {
        Ok(mut outputs) => {
            let warnings = std::mem::take(&mut outputs.warnings);
            (OK, outputs, warnings)
        }
        Err(error) => (FAIL, Outputs::default(), error.diagnostics),
    };
    let text = |text: &str| match call.value("encoding") {
        Some("wide" | "utf16" | "utf32") => Blob::wide(text),
        _ => Blob::utf8(text),
    };
    let (primary, blob, name) = match call.has("P") {
        true => (Kind::Preprocessed, text(&String::from_utf8_lossy(&outputs.object)), call.value("Fi")),
        false => (Kind::Object, Blob::binary(outputs.object), call.value("Fo")),
    };
    let errors = text(&messages(&diagnostics, call.input()));
    let outcome = Outcome::new(status, primary).with(primary, blob, name).with(Kind::Errors, errors, call.value("Fe"));
    let (database_name, database) = outputs.database.unzip();
    let others = [
        (Kind::Database, database, database_name.as_deref()),
        (Kind::Hash, outputs.hash, call.value("Fsh")),
        (Kind::Reflection, outputs.reflection, call.value("Fre")),
        (Kind::RootSignature, outputs.root_signature, call.value("Frs")),
    ];
    let present = others.into_iter().filter_map(|(kind, bytes, name)| Some((kind, Blob::binary(bytes?), name)));
    present.fold(outcome, |outcome, (kind, blob, name)| outcome.with(kind, blob, name))
}

/// # Safety
/// `handler` must be an `IDxcIncludeHandler`.
unsafe fn run(source: &str, words: Vec<String>, handler: Option<&Interface>) -> Outcome {
    let call = match parse(words) {
        Ok(call) => call,
        Err(refusal) => return refusal,
    };
    // SAFETY: the caller's promise.
    let (source, includes) = (source.as_bytes(), &mut unsafe { Search::new(handler, &call) });
    outcome(&call, || if call.has("P") { call.preprocess(source, includes) } else { call.compile(source, includes) })
}

fn listing(code: &[u8]) -> Result<Interface, Hresult> {
    hilsa::dxc::listing(code).map(Blob::utf8).map_err(|_| FAIL)
}

methods! {
    fn compile(
        _this: &This<Compiler>, source: Option<&Buffer>, words: *const WideText, count: u32, handler: Borrowed, id: Iid,
        out: OutInterface,
    ) {
        give(out, || {
            let source = source.map(|it| text::decode(it.bytes(), it.code_page)).ok_or(INVALID_ARGUMENT)?;
            // SAFETY: the header asks for this many words, and for a handler or null.
            unsafe { run(&source, WideText::list(words, count), handler.as_ref()) }.into_object().query(id)
        })
    }

    fn disassemble(_this: &This<Compiler>, code: Option<&Buffer>, id: Iid, out: OutInterface) {
        give(out, || Outcome::of(Kind::Listing, listing(code.ok_or(INVALID_ARGUMENT)?.bytes())?).into_object().query(id))
    }

    fn compile_blob(
        _this: &This<Compiler>, source: Borrowed, name: WideText, entry: WideText, profile: WideText,
        words: *const WideText, word_count: u32, defines: *const Define, define_count: u32, handler: Borrowed,
        out: OutInterface,
    ) {
        // SAFETY: the header asks for a blob, for lists of these lengths, and for a handler or null.
        give(out, || unsafe {
            let mut words = arguments::words([name, entry, profile], (words, word_count), (defines, define_count));
            // This method has no other way to give debug information back.
            if words.iter().any(|word| matches!(&**word, "-Zi" | "/Zi")) {
                words.insert(0, "-Qembed_debug".into());
            }
            Ok(run(&AnyBlob::new(&source)?.text(), words, handler.as_ref()).into_object())
        })
    }

    fn compile_with_debug(
        _this: &This<Compiler>, source: Borrowed, name: WideText, entry: WideText, profile: WideText,
        words: *const WideText, word_count: u32, defines: *const Define, define_count: u32, handler: Borrowed,
        out: OutInterface, database_name: Out<*mut WideChar>, database: OutInterface,
    ) {
        give(out, || {
            // SAFETY: as in `compile_blob`.
            let outcome = unsafe {
                let words = arguments::words([name, entry, profile], (words, word_count), (defines, define_count));
                run(&AnyBlob::new(&source)?.text(), words, handler.as_ref())
            };
            let (blob, name) = outcome.output(Kind::Database).unzip();
            let name = name.flatten().filter(|_| database_name.is_some());
            put(database_name, name.map_or(Ok(std::ptr::null_mut()), |name| text::task_copy(&text::widen(name)))?);
            put(database, blob.cloned());
            Ok(outcome.into_object())
        })
    }

    fn preprocess_blob(
        _this: &This<Compiler>, source: Borrowed, name: WideText, words: *const WideText, word_count: u32,
        defines: *const Define, define_count: u32, handler: Borrowed, out: OutInterface,
    ) {
        // SAFETY: as in `compile_blob`.
        give(out, || unsafe {
            let given = arguments::words([name, ABSENT, ABSENT], (words, word_count), (defines, define_count));
            let words = ["-P", "-Fi", "preprocessed.hlsl"].map(String::from).into_iter().chain(given).collect();
            Ok(run(&AnyBlob::new(&source)?.text(), words, handler.as_ref()).into_object())
        })
    }

    fn disassemble_blob(_this: &This<Compiler>, code: Borrowed, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || listing(unsafe { AnyBlob::new(&code) }?.bytes()))
    }
}
