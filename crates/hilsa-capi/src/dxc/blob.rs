//! `IDxcBlob` and the kinds of it that hold text.

use super::text::{self, UTF8, WIDE, WideChar};
use crate::com::{Bool, Class, Guid, Hresult, INVALID_ARGUMENT, Iid, Interface, Out, This, VirtualTable, answer, guid};
use crate::ffi;
use std::ffi::c_void;

const BLOB: Guid = guid(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const WITH_ENCODING: Guid = guid(0x7241d424_2646_4191_97c0_98e96e42fc68);
const UTF8_STRING: Guid = guid(0x3da636c9_ba71_4024_a301_30cbf125305b);
const WIDE_STRING: Guid = guid(0xa3f84eab_0faa_497e_a39c_ee6ed60b2d84);

/// Bytes that C has passed with their code page: `DxcBuffer`.
#[repr(C)]
pub struct Buffer {
    pub start: *const u8,
    pub size: usize,
    pub code_page: u32,
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: a `Buffer` is an argument that the caller has promised is valid.
        unsafe { ffi::slice(self.start, self.size) }
    }
}

/// Any `IDxcBlob`, which may be of the caller's own making.
pub struct AnyBlob(pub Interface);

impl AnyBlob {
    /// # Safety
    /// The argument must be null or an `IDxcBlob`.
    pub unsafe fn new(argument: &crate::com::Borrowed) -> Result<Self, Hresult> {
        crate::com::needed(argument).cloned().map(Self)
    }

    pub fn start(&self) -> *mut u8 {
        // SAFETY: this is `GetBufferPointer`.
        unsafe { self.0.call(3) }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: this is `GetBufferSize`, and a blob's bytes last as long as it does.
        unsafe { ffi::slice(self.start(), self.0.call(4)) }
    }

    pub fn code_page(&self) -> Option<u32> {
        // A `BOOL` is narrower than this on some systems, which leaves the rest zero.
        let (mut is_known, mut code_page) = (0u32, 0u32);
        // SAFETY: this is `GetEncoding`.
        unsafe { self.0.query_for(WITH_ENCODING).ok()?.call_with(5, &mut is_known, &mut code_page).ok()? };
        (is_known != 0).then_some(code_page)
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        text::decode(self.bytes(), self.code_page().unwrap_or(0))
    }

    /// A blob of some of these bytes, which keeps this one alive.
    pub fn slice(&self, offset: usize, size: usize) -> Result<Interface, Hresult> {
        self.bytes().get(offset..).and_then(|rest| rest.get(..size)).ok_or(INVALID_ARGUMENT)?;
        let (start, owner) = (self.start().wrapping_add(offset), Owner::Blob { _kept: self.0.clone() });
        Ok(Blob { start, size, code_page: self.code_page(), owner }.into_object())
    }
}

/// What keeps a blob's bytes.
enum Owner {
    Own {
        _kept: Vec<u8>,
    },
    Blob {
        _kept: Interface,
    },
    /// The `IMalloc` that frees them.
    Allocator(Interface),
    Caller,
}

pub struct Blob {
    start: *const u8,
    size: usize,
    code_page: Option<u32>,
    owner: Owner,
}

// SAFETY: the bytes never move, and guarding their contents is the caller's task.
unsafe impl Send for Blob {}
// SAFETY: as above.
unsafe impl Sync for Blob {}

impl Blob {
    /// Zeros follow what its size covers, for programs that take any blob for a string.
    fn owning(mut bytes: Vec<u8>, code_page: Option<u32>) -> Interface {
        let size = bytes.len();
        bytes.extend([0; 4]);
        Self { start: bytes.as_mut_ptr(), size, code_page, owner: Owner::Own { _kept: bytes } }.into_object()
    }

    pub fn binary(bytes: Vec<u8>) -> Interface {
        Self::owning(bytes, None)
    }

    /// Text in UTF-8 or wide characters gains the zero that ends it, unless it is empty.
    pub fn encoded(mut bytes: Vec<u8>, code_page: u32) -> Interface {
        let zero = vec![0; character_size(Some(code_page)).unwrap_or(0)];
        if !bytes.is_empty() && !bytes.ends_with(&zero) {
            bytes.extend(zero);
        }
        Self::owning(bytes, Some(code_page))
    }

    pub fn utf8(text: impl Into<String>) -> Interface {
        Self::encoded(text.into().into_bytes(), UTF8)
    }

    pub fn wide(text: &str) -> Interface {
        let units = text::widen(text);
        Self::encoded(units[..units.len() - 1].iter().flat_map(|unit| unit.to_le_bytes()).collect(), WIDE)
    }

    /// # Safety
    /// The bytes must last as long as the blob, or else come from `allocator`, an `IMalloc`.
    pub unsafe fn of_caller(start: *const u8, size: u32, code_page: u32, allocator: Option<Interface>) -> Interface {
        let owner = allocator.map_or(Owner::Caller, Owner::Allocator);
        Self { start, size: size as usize, code_page: Some(code_page), owner }.into_object()
    }

    fn is_string_of(&self, code_page: u32) -> bool {
        // SAFETY: the owner keeps the bytes.
        let bytes = unsafe { ffi::slice(self.start, self.size) };
        let is_ended = |size| bytes.is_empty() || bytes.ends_with(&[0; 4][..size]);
        self.code_page == Some(code_page) && character_size(self.code_page).is_some_and(is_ended)
    }
}

fn character_size(code_page: Option<u32>) -> Option<usize> {
    match code_page? {
        UTF8 => Some(1),
        WIDE => Some(size_of::<WideChar>()),
        _ => None,
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        if let Owner::Allocator(allocator) = &self.owner {
            type Free = unsafe extern "system" fn(*const c_void, *const u8);
            // SAFETY: this is `IMalloc::Free`, and the bytes came from that allocator.
            unsafe { allocator.method::<Free>(5)(allocator.as_raw(), self.start) };
        }
    }
}

impl Class for Blob {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] =
        &[(interface![pointer, size, encoding, string, length], &[BLOB, WITH_ENCODING, UTF8_STRING, WIDE_STRING])];

    fn lacks(&self, id: Iid) -> bool {
        id.is(UTF8_STRING) && !self.is_string_of(UTF8) || id.is(WIDE_STRING) && !self.is_string_of(WIDE)
    }
}

native! {
    fn pointer(this: &This<Blob>) -> *const u8 {
        this.start
    }

    fn size(this: &This<Blob>) -> usize {
        this.size
    }

    fn string(this: &This<Blob>) -> *const u8 {
        static EMPTY: u32 = 0;
        if this.size == 0 { (&raw const EMPTY).cast() } else { this.start }
    }

    fn length(this: &This<Blob>) -> usize {
        (this.size / character_size(this.code_page).unwrap_or(1)).saturating_sub(1)
    }
}

methods! {
    fn encoding(this: &This<Blob>, is_known: Out<Bool>, code_page: Out<u32>) {
        answer(is_known, Bool::from(this.code_page.is_some()))?;
        answer(code_page, this.code_page.unwrap_or(0))
    }
}
