//! `D3DCompile`, `D3DPreprocess` and `D3DDisassemble`.

use super::blob::Blob;
use super::{FAIL, Hresult, INVALID_ARGUMENT, NOT_IMPLEMENTED, Out, put};
use crate::ffi::{self, Text};
use hilsa::{
    Code, Diagnostic, FileIncludes, Include, IncludeRequest, Includes, ListingOptions, NoIncludes, Options, Target,
};
use std::ffi::{CString, c_char};
use std::io;

const SKIP_OPTIMIZATION: u32 = 1 << 2;
const ROW_MAJOR: u32 = 1 << 3;
const STRICT: u32 = 1 << 11;
const BACKWARDS_COMPATIBLE: u32 = 1 << 12;
const IEEE_STRICT: u32 = 1 << 13;
const WARNINGS_ARE_ERRORS: u32 = 1 << 18;
const UNBOUNDED_TABLES: u32 = 1 << 20;
const ROOT_SIGNATURE_1_0: u32 = 1 << 4;
const PRINT_HEX_LITERALS: u32 = 1 << 7;
/// `D3D_COMPILE_STANDARD_FILE_INCLUDE`.
const STANDARD_INCLUDES: usize = 1;

/// `ID3DInclude`'s table.
#[repr(C)]
struct Includer {
    #[cfg(target_arch = "x86_64")]
    open: unsafe extern "win64" fn(Handler, u32, *const c_char, *const u8, &mut *const u8, &mut u32) -> Hresult,
    #[cfg(target_arch = "x86_64")]
    close: unsafe extern "win64" fn(Handler, *const u8) -> Hresult,
    #[cfg(not(target_arch = "x86_64"))]
    open: unsafe extern "system" fn(Handler, u32, *const c_char, *const u8, &mut *const u8, &mut u32) -> Hresult,
    #[cfg(not(target_arch = "x86_64"))]
    close: unsafe extern "system" fn(Handler, *const u8) -> Hresult,
}

type Handler = *const *const Includer;

/// Files stay open to the end, since the handler tells an includer by the address of its text.
struct Callbacks {
    handler: Handler,
    open: Vec<(String, *const u8)>,
}

impl Includes for Callbacks {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        match self.handler.addr() {
            0 => return NoIncludes.open(request),
            STANDARD_INCLUDES => return FileIncludes::new(["."]).open(request),
            _ => {}
        }
        let includer = request.includers.first().filter(|_| request.includers.len() > 1);
        let parent = includer.and_then(|includer| self.open.iter().rfind(|(name, _)| name == includer));
        let (parent, name) = (parent.map_or(std::ptr::null(), |&(_, text)| text), CString::new(request.name)?);
        let (mut text, mut size) = (std::ptr::null(), 0);
        // SAFETY: the handler is the caller's `ID3DInclude`, and what it gives stays valid until it is closed.
        let bytes = unsafe {
            match ((**self.handler).open)(
                self.handler,
                request.is_system.into(),
                name.as_ptr(),
                parent,
                &mut text,
                &mut size,
            ) {
                error @ ..0 => return Err(io::Error::other(format!("the include handler answers {error:#x}"))),
                _ => ffi::slice(text, size as usize),
            }
        };
        self.open.push((request.name.into(), text));
        Ok(Include::new(request.name, bytes))
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        for &(_, text) in self.open.iter().rev() {
            // SAFETY: each text came from this handler, and is closed once.
            unsafe { ((**self.handler).close)(self.handler, text) };
        }
    }
}

/// The arguments that compiling and preprocessing share.
struct Source {
    data: *const u8,
    size: usize,
    name: Text,
    /// Names and values, up to a null name.
    macros: *const [Text; 2],
    includes: Handler,
}

type Outcome = Result<(Vec<u8>, Vec<Diagnostic>), hilsa::Error>;

impl Source {
    /// # Safety
    /// The fields must be what `D3DCompile` asks for.
    unsafe fn run(
        &self,
        code: Out<*const Blob>,
        messages: Out<*const Blob>,
        make: impl FnOnce(&[u8], Options, &mut Callbacks) -> Outcome,
    ) -> Hresult {
        let mut options = Options::default();
        (options.name, options.skip_reflection) = (self.name.get().map_or("<anonymous>".into(), Into::into), true);
        // SAFETY: the caller's promise.
        let macros = (0..).map_while(|index| unsafe { ffi::slice(self.macros, index + 1) }.last());
        let define = |[name, value]: &[Text; 2]| Some((name.get()?.into(), value.get().unwrap_or_default().into()));
        options.hlsl.defines = macros.map_while(define).collect();
        options.hlsl.defines.retain(|(name, _)| crate::is_macro_name(name));
        // SAFETY: the caller's promise.
        let input = unsafe { ffi::slice(self.data, self.size) };
        let outcome = ffi::guard(None, || {
            Some(make(input, options, &mut Callbacks { handler: self.includes, open: Vec::new() }))
        });
        let (result, diagnostics) = match outcome.unwrap_or_else(|| Err(ffi::own_fault().into())) {
            Ok((bytes, warnings)) => (Blob::give(code, bytes), warnings),
            Err(error) => {
                put(code, std::ptr::null());
                let is_missing = error.diagnostics.iter().any(|it| it.is_error() && it.code == Code::UNSUPPORTED);
                (if is_missing { NOT_IMPLEMENTED } else { FAIL }, error.diagnostics)
            }
        };
        match diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>() {
            text if text.is_empty() => put(messages, std::ptr::null()),
            text => _ = Blob::give(messages, text_blob(text)),
        }
        result
    }
}

/// Microsoft counts the zero that ends a text.
fn text_blob(text: String) -> Vec<u8> {
    (text + "\0").into_bytes()
}

fn compile(
    input: &[u8],
    mut options: Options,
    includes: &mut Callbacks,
    [entry, profile]: [Text; 2],
    [flags, more_flags]: [u32; 2],
) -> Outcome {
    let (hlsl, has) = (&mut options.hlsl, |flag| flags & flag != 0);
    (hlsl.entry, hlsl.profile) = (entry.get().map(Into::into), profile.get().map(Into::into));
    (hlsl.row_major, hlsl.backwards_compatible, hlsl.strict) = (has(ROW_MAJOR), has(BACKWARDS_COMPATIBLE), has(STRICT));
    hlsl.flow = hilsa::FlowPreference::of_flags(flags & 1 << 9 != 0, flags & 1 << 10 != 0);
    (hlsl.ieee_strict, hlsl.unbounded_tables, hlsl.skip_optimization) =
        (has(IEEE_STRICT), has(UNBOUNDED_TABLES), has(SKIP_OPTIMIZATION));
    (options.dxbc.flags, options.dxbc.root_signature_1_0) = (flags, more_flags & ROOT_SIGNATURE_1_0 != 0);
    options.target = Target::of_profile(&profile.get().unwrap_or_default());
    let mut output = hilsa::compile(input, &options, includes)?;
    if has(WARNINGS_ARE_ERRORS) && !output.warnings.is_empty() {
        output.warnings.push(Diagnostic::error(Code(3129), "warnings are errors in this compilation"));
        return Err(output.warnings.into());
    }
    Ok((output.code, output.warnings))
}

winapi! {
    #[unsafe(export_name = "D3DCompile")]
    fn compile_1(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, entry: Text,
        profile: Text, flags: u32, more_flags: u32, code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        let make = |input: &[u8], options, includes: &mut _| {
            compile(input, options, includes, [entry, profile], [flags, more_flags])
        };
        // SAFETY: the header asks for the same.
        unsafe { Source { data, size, name, macros, includes }.run(code, messages, make) }
    }

    #[unsafe(export_name = "D3DCompile2")]
    fn compile_2(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler, entry: Text,
        profile: Text, flags: u32, more_flags: u32, _: u32, _: *const u8, secondary_size: usize,
        code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        let make = |input: &[u8], options, includes: &mut _| match secondary_size {
            0 => compile(input, options, includes, [entry, profile], [flags, more_flags]),
            _ => Err(Diagnostic::unsupported("secondary data is not supported").into()),
        };
        // SAFETY: the header asks for the same.
        unsafe { Source { data, size, name, macros, includes }.run(code, messages, make) }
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

    #[unsafe(export_name = "D3DPreprocess")]
    fn preprocess(
        data: *const u8, size: usize, name: Text, macros: *const [Text; 2], includes: Handler,
        code: Out<*const Blob>, messages: Out<*const Blob>,
    ) -> Hresult {
        let make = |input: &[u8], options, includes: &mut Callbacks| {
            hilsa::preprocess(input, &options, includes).map(|done| (text_blob(done.text), done.warnings))
        };
        // SAFETY: the header asks for the same.
        unsafe { Source { data, size, name, macros, includes }.run(code, messages, make) }
    }

    #[unsafe(export_name = "D3DDisassemble")]
    fn disassemble(data: *const u8, size: usize, flags: u32, comment: Text, out: Out<*const Blob>) -> Hresult {
        if data.is_null() || size == 0 {
            return INVALID_ARGUMENT;
        }
        let mut options = ListingOptions::default();
        options.exact = flags & PRINT_HEX_LITERALS != 0;
        // SAFETY: the header asks for this many bytes.
        let listing = ffi::guard(None, || hilsa::disassemble(unsafe { ffi::slice(data, size) }, &options).ok());
        listing.map_or(FAIL, |text| Blob::give(out, text_blob(comment.get().unwrap_or_default().into_owned() + &text)))
    }
}
