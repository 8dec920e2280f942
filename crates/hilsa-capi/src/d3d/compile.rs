//! Compiling, preprocessing, assembling and listing.

use hilsa::debug::{self, Identity};
use hilsa::root_signature::{self, Version};
use hilsa::{AssemblyOptions, Code, CompileFlags, Diagnostic, Format, Include, ListingOptions, Options, Target};

use super::blob::Blob;
use super::files::{self, WidePath};
use super::includes::{Callbacks, Handler};
use super::{FAIL, Hresult, INVALID_ARGUMENT, INVALID_CALL, NOT_IMPLEMENTED, Out, put};
use crate::ffi::{self, Text};

// The second word of flags.
const CHILD_EFFECT: u32 = 1;
const ROOT_SIGNATURE_1_0: u32 = 1 << 4;

const PRINT_HEX_LITERALS: u32 = 1 << 7;
/// What `D3DAssemble` answers for wrong text.
const INVALID_DATA: Hresult = 0x8876_0b59_u32 as i32;
const UNKNOWN_PROFILE: Code = Code(3506);

/// The arguments that all the functions on text share.
struct Source<'a> {
    text: &'a [u8],
    name: Option<String>,
    /// Names and values, up to a null name.
    macros: *const [Text; 2],
    includes: Handler,
}

/// The code or the failure, and the messages.
type Outcome = (Result<Vec<u8>, Hresult>, Vec<Diagnostic>);

fn wrong_call(message: &str) -> Outcome {
    (Err(INVALID_CALL), vec![Diagnostic::error(Code::BAD_OPTION, message)])
}

fn refusal(error: hilsa::Error) -> Outcome {
    let result = match error.diagnostics.iter().find(|it| it.is_error()) {
        Some(first) if first.code == UNKNOWN_PROFILE => INVALID_CALL,
        Some(first) if crate::is_not_implemented(first) => NOT_IMPLEMENTED,
        _ => FAIL,
    };
    (Err(result), error.diagnostics)
}

impl Source<'_> {
    /// `None` for a null pointer with a size.
    ///
    /// # Safety
    /// The arguments must be what `D3DCompile` asks for, and outlive the result.
    unsafe fn new(
        data: *const u8,
        size: usize,
        name: Text,
        macros: *const [Text; 2],
        includes: Handler,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        let text = unsafe { ffi::slice(data, size) };
        (text.len() == size).then(|| Self { text, name: name.get().map(Into::into), macros, includes })
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.name, options.skip_reflection) = (self.name.clone().unwrap_or("<anonymous>".into()), true);
        // SAFETY: a source is made only of what `D3DCompile` asks for.
        let macros = (0..).map_while(|index| unsafe { ffi::slice(self.macros, index + 1) }.last());
        let define = |[name, value]: &[Text; 2]| Some((name.get()?.into(), value.get().unwrap_or_default().into()));
        options.hlsl.defines = macros.map_while(define).collect();
        options.hlsl.defines.retain(|(name, _)| crate::is_macro_name(name));
        options
    }

    fn callbacks(&self) -> Callbacks {
        // SAFETY: as in `options`.
        unsafe { Callbacks::new(self.includes) }
    }

    fn compile(&self, entry: Text, profile: Text, flags: u32, more_flags: u32) -> Outcome {
        use CompileFlags as F;
        let (Some(flags), Some(profile)) = (F::from_bits(flags), profile.get()) else {
            return wrong_call("the flags are unknown, or there is no profile");
        };
        let clashes = [
            F::ENABLE_STRICTNESS | F::ENABLE_BACKWARDS_COMPATIBILITY,
            F::DEBUG_NAME_FOR_SOURCE | F::DEBUG_NAME_FOR_BINARY,
        ];
        if clashes.into_iter().any(|both| flags.contains(both)) {
            return wrong_call("two of the flags cannot go together");
        }
        let mut options = self.options();
        options.set_flags(flags);
        options.target = match Target::of_fxc_profile(&profile) {
            Ok(target) => target,
            Err(error) => return refusal(error),
        };
        options.hlsl.entry = entry.get().map(Into::into);
        (options.hlsl.profile, options.hlsl.child_effect) = (Some(profile.to_string()), more_flags & CHILD_EFFECT != 0);
        options.dxbc.root_signature_1_0 = more_flags & ROOT_SIGNATURE_1_0 != 0;
        if options.hlsl.entry.is_none() && options.target != Target::Effect {
            return wrong_call("there is no entry point");
        }
        if let Some(version) = Version::of_profile(&profile) {
            let code = root_signature::compile_macro(self.text, &options, &mut self.callbacks(), version);
            return code.map_or_else(refusal, |code| (Ok(code), Vec::new()));
        }
        let mut output = match hilsa::compile(self.text, &options, &mut self.callbacks()) {
            Ok(output) => output,
            Err(error) => return refusal(error),
        };
        if flags.contains(F::WARNINGS_ARE_ERRORS) && !output.warnings.is_empty() {
            output.warnings.push(Diagnostic::error(Code(3129), "warnings are errors in this compilation"));
            return (Err(FAIL), output.warnings);
        }
        self.with_debug_name(output.code, flags).map_or_else(refusal, |code| (Ok(code), output.warnings))
    }

    fn with_debug_name(&self, code: Vec<u8>, flags: CompileFlags) -> Result<Vec<u8>, hilsa::Error> {
        let identity = match flags {
            _ if !flags.contains(CompileFlags::DEBUG) || Format::of(&code) != Format::Container => return Ok(code),
            _ if flags.contains(CompileFlags::DEBUG_NAME_FOR_BINARY) => Identity::of_code(&code),
            _ if flags.contains(CompileFlags::DEBUG_NAME_FOR_SOURCE) => {
                Identity::of_sources(&code, &[Include::new("", self.text)])
            }
            _ => return Ok(code),
        };
        debug::with_name(&code, &identity.file_name())
    }

    fn assemble(&self, flags: u32) -> Outcome {
        if flags & !(CompileFlags::DEBUG | CompileFlags::SKIP_VALIDATION).bits() != 0 {
            return wrong_call("the flags are unknown");
        }
        let (given, mut options) = (self.options(), AssemblyOptions::default());
        (options.name, options.defines) = (given.name, given.hlsl.defines);
        options.skip_validation = flags & CompileFlags::SKIP_VALIDATION.bits() != 0;
        let text = String::from_utf8_lossy(self.text);
        match hilsa::assemble_with(text.split('\0').next().unwrap_or_default(), &options, &mut self.callbacks()) {
            Ok(code) => (Ok(code), Vec::new()),
            Err(error) => (Err(INVALID_DATA), error.diagnostics),
        }
    }
}

/// Hands what `work` makes of a source to the caller.
fn deliver(
    source: Option<Source>,
    code: Out<*const Blob>,
    messages: Out<*const Blob>,
    work: impl FnOnce(&Source) -> Outcome,
) -> Hresult {
    let outcome = ffi::guard(None, || Some(source.map_or((Err(INVALID_CALL), Vec::new()), |source| work(&source))));
    let (result, diagnostics) = outcome.unwrap_or_else(|| (Err(FAIL), vec![ffi::panic_diagnostic()]));
    match diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>() {
        text if text.is_empty() => put(messages, std::ptr::null()),
        text => _ = Blob::give(messages, text_blob(text)),
    }
    match result {
        Ok(bytes) => Blob::give(code, bytes),
        Err(failure) => {
            put(code, std::ptr::null());
            failure
        }
    }
}

/// Microsoft counts the zero that ends a text.
fn text_blob(text: String) -> Vec<u8> {
    (text + "\0").into_bytes()
}

winapi! {
    #[unsafe(export_name = "D3DCompile")]
    pub fn compile(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, entry: Text,
        profile: Text, flags: u32, more_flags: u32, code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        // SAFETY: the header asks for the same.
        let source = unsafe { Source::new(data, size, name, macros, includes) };
        deliver(source, code, messages, |source| source.compile(entry, profile, flags, more_flags))
    }

    #[unsafe(export_name = "D3DCompile2")]
    fn compile_2(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, entry: Text,
        profile: Text, flags: u32, more_flags: u32, _: u32, _: *const u8, secondary_size: usize,
        code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        // SAFETY: the header asks for the same.
        let source = unsafe { Source::new(data, size, name, macros, includes) };
        deliver(source, code, messages, |source| match secondary_size {
            0 => source.compile(entry, profile, flags, more_flags),
            _ => refusal(Diagnostic::unsupported("secondary data is not supported").into()),
        })
    }

    #[unsafe(export_name = "D3DCompile2VKD3D")]
    fn compile_2_with_version(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, entry: Text,
        profile: Text, flags: u32, more_flags: u32, secondary_flags: u32, secondary: *const u8, secondary_size: usize,
        code: Out<*const Blob>, messages: Out<*const Blob>, _: u32,
    ) -> Hresult {
        // SAFETY: the header asks for the same.
        unsafe {
            compile_2(
                data, size, name, macros, includes, entry, profile, flags, more_flags, secondary_flags, secondary,
                secondary_size, code, messages,
            )
        }
    }

    #[unsafe(export_name = "D3DCompileFromFile")]
    pub fn compile_file(
        path: WidePath, macros: *const [Text; 2], includes: Handler, entry: Text, profile: Text, flags: u32,
        more_flags: u32, code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        let read = path.get().ok_or(FAIL).and_then(|path| {
            Ok((std::fs::read(&path).map_err(|error| files::failure(&path, &error))?, path.display().to_string()))
        });
        match read {
            Ok((text, name)) => deliver(Some(Source { text: &text, name: Some(name), macros, includes }), code, messages,
                |source| source.compile(entry, profile, flags, more_flags)),
            Err(failure) => {
                [code, messages].into_iter().for_each(|out| put(out, std::ptr::null()));
                failure
            }
        }
    }

    #[unsafe(export_name = "D3DPreprocess")]
    pub fn preprocess(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler,
        code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        if data.is_null() || code.is_none() {
            return INVALID_ARGUMENT;
        }
        // SAFETY: the header asks for the same.
        deliver(unsafe { Source::new(data, size, name, macros, includes) }, code, messages, |source| {
            let done = hilsa::preprocess(source.text, &source.options(), &mut source.callbacks());
            done.map_or_else(refusal, |done| (Ok(text_blob(done.text)), done.warnings))
        })
    }

    #[unsafe(export_name = "D3DAssemble")]
    pub fn assemble(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, flags: u32,
        code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        // SAFETY: the header asks for the same.
        deliver(unsafe { Source::new(data, size, name, macros, includes) }, code, messages, |it| it.assemble(flags))
    }

    #[unsafe(export_name = "D3DDisassemble")]
    pub fn disassemble(data: *const u8, size: usize, flags: u32, comment: Text, out: Out<*const Blob>) -> Hresult {
        let mut options = ListingOptions::default();
        options.exact = flags & PRINT_HEX_LITERALS != 0;
        // SAFETY: the header asks for this many bytes.
        let code = unsafe { ffi::slice(data, size) };
        match ffi::guard(None, || hilsa::disassemble(code, &options).ok()).filter(|_| out.is_some()) {
            Some(text) => Blob::give(out, text_blob(comment.get().unwrap_or_default().into_owned() + &text)),
            None => {
                let is_wrong_call = code.is_empty() || out.is_none();
                put(out, std::ptr::null());
                if is_wrong_call { INVALID_CALL } else { FAIL }
            }
        }
    }
}
