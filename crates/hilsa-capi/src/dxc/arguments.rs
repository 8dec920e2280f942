//! `IDxcCompilerArgs`, and the words that the older methods' separate arguments stand for.

use super::locked;
use super::text::{WideChar, WideText, widen};
use crate::com::{Class, Guid, This, VirtualTable, guid};
use crate::ffi::{self, Text};
use std::sync::Mutex;

/// A macro's name, and its text or null.
pub type Define = [WideText; 2];

/// # Safety
/// `defines` must be null, or point to `count` of them.
unsafe fn define_words(defines: *const Define, count: u32) -> Vec<String> {
    let words = |[name, text]: &Define| {
        let text = text.get().map(|text| format!("={text}")).unwrap_or_default();
        Some(["-D".into(), name.get()? + &text])
    };
    // SAFETY: the caller's promise.
    unsafe { ffi::slice(defines, count as usize) }.iter().filter_map(words).flatten().collect()
}

/// All the words of a call. An entry point or a profile that is given apart overrules one among the arguments.
///
/// # Safety
/// Each list must be null, or have as many items as its count says.
pub unsafe fn words(
    [name, entry, profile]: [WideText; 3],
    (arguments, argument_count): (*const WideText, u32),
    (defines, define_count): (*const Define, u32),
) -> Vec<String> {
    let mut words = Vec::from_iter(name.get().filter(|name| !name.is_empty()));
    let mut overruled = Vec::new();
    for (letter, value) in [('E', entry), ('T', profile)] {
        if let Some(value) = value.get().filter(|value| !value.is_empty()) {
            words.extend([format!("-{letter}"), value]);
            overruled.push(letter);
        }
    }
    // SAFETY: the caller's promise.
    let (arguments, defines) =
        unsafe { (WideText::list(arguments, argument_count), define_words(defines, define_count)) };
    let mut arguments = arguments.into_iter();
    while let Some(word) = arguments.next() {
        // A path such as `/Temp/a.hlsl` is no option.
        let value = word.strip_prefix(['-', '/']).and_then(|rest| rest.strip_prefix(&overruled[..]));
        match value.filter(|value| !value.contains(['/', '.'])) {
            Some("") => _ = arguments.next(),
            Some(_) => {}
            None => words.push(word),
        }
    }
    [words, defines].concat()
}

#[derive(Default)]
pub struct Arguments(Mutex<List>);

#[derive(Default)]
struct List {
    words: Vec<Vec<WideChar>>,
    /// Where each word is, as C wants them.
    starts: Vec<*const WideChar>,
}

// SAFETY: the pointers are to the list's own words.
unsafe impl Send for List {}

impl Arguments {
    pub fn add(&self, words: impl IntoIterator<Item = String>) {
        let mut list = locked(&self.0);
        for word in words.into_iter().map(|word| widen(&word)) {
            list.starts.push(word.as_ptr());
            list.words.push(word);
        }
    }
}

impl Class for Arguments {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] =
        &[(interface![all, count, add_wide, add_utf8, add_defines], &[guid(0x73effe2a_70dc_45f8_9690_eff64c02429d)])];
}

native! {
    fn all(this: &This<Arguments>) -> *const *const WideChar {
        locked(&this.0).starts.as_ptr()
    }

    fn count(this: &This<Arguments>) -> u32 {
        locked(&this.0).words.len() as u32
    }
}

methods! {
    fn add_wide(this: &This<Arguments>, words: *const WideText, count: u32) {
        // SAFETY: the header asks for this many words.
        this.add(unsafe { WideText::list(words, count) });
        Ok(())
    }

    fn add_utf8(this: &This<Arguments>, words: *const Text, count: u32) {
        // SAFETY: the header asks for this many words.
        this.add(unsafe { ffi::slice(words, count as usize) }.iter().filter_map(|word| word.get().map(Into::into)));
        Ok(())
    }

    fn add_defines(this: &This<Arguments>, defines: *const Define, count: u32) {
        // SAFETY: the header asks for this many macros.
        this.add(unsafe { define_words(defines, count) });
        Ok(())
    }
}
