//! `IDxcLinker`.

use super::blob::AnyBlob;
use super::compiler::{outcome, parse};
use super::includes::Search;
use super::result::{Kind, Outcome, messages};
use super::text::WideText;
use super::{OutInterface, arguments, locked};
use crate::com::{Borrowed, Class, FAIL, Guid, INVALID_ARGUMENT, This, VirtualTable, give, guid};
use hilsa::{Code, Diagnostic};
use hilsa_formats::container::{Container, Tag};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// The libraries that have been registered, by name.
#[derive(Default)]
pub struct Linker(Mutex<HashMap<String, Arc<[u8]>>>);

impl Class for Linker {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] =
        &[(interface![register, link], &[guid(0xf1b5be2a_62dd_4327_a1c2_42ac1e1e78e6)])];
}

impl Linker {
    /// They are shared, so that other threads need not wait for a link to end.
    fn libraries(&self, names: &[String]) -> Result<Vec<Arc<[u8]>>, hilsa::Error> {
        let unknown = |name| Diagnostic::error(Code::LINK, format!("no library is registered as '{name}'")).into();
        let known = locked(&self.0);
        names.iter().map(|name| known.get(name).cloned().ok_or_else(|| unknown(name))).collect()
    }

    fn link(&self, names: &[String], words: Vec<String>) -> Result<Outcome, Outcome> {
        let call = parse(words)?;
        // SAFETY: there is no handler.
        let includes = &mut unsafe { Search::new(None, &call) };
        let linked = crate::ffi::guard(Err(crate::ffi::panic_diagnostic().into()), || {
            let libraries = self.libraries(names)?;
            let named: Vec<(&str, &[u8])> = names.iter().zip(&libraries).map(|it| (&**it.0, &**it.1)).collect();
            call.link(&named, includes)
        });
        // Unlike the compiler's, a failed result has no empty object.
        let failure = |error: hilsa::Error| {
            let errors = super::blob::Blob::utf8(messages(&error.diagnostics, "dxl"));
            Outcome::new(FAIL, Kind::Object).with(Kind::Errors, errors, None)
        };
        linked.map(|outputs| outcome(&call, || Ok(outputs))).map_err(failure)
    }
}

methods! {
    fn register(this: &This<Linker>, name: WideText, library: Borrowed) {
        // SAFETY: the header asks for a blob.
        let (name, library) = (name.get().ok_or(INVALID_ARGUMENT)?, unsafe { AnyBlob::new(&library) }?);
        let (is_dxil, mut known) =
            (Container::parse(library.bytes()).is_ok_and(|it| it.chunk(Tag::DXIL).is_some()), locked(&this.0));
        if !is_dxil || known.contains_key(&name) {
            return Err(INVALID_ARGUMENT);
        }
        known.insert(name, library.bytes().into());
        Ok(())
    }

    fn link(
        this: &This<Linker>, entry: WideText, profile: WideText, names: *const WideText, name_count: u32,
        words: *const WideText, word_count: u32, out: OutInterface,
    ) {
        give(out, || {
            // SAFETY: the header asks for lists of these lengths.
            let (names, words) = unsafe {
                let no_name = WideText(std::ptr::null());
                let words = arguments::words([no_name, entry, profile], (words, word_count), (std::ptr::null(), 0));
                (WideText::list(names, name_count), words)
            };
            Ok(this.link(&names, words).unwrap_or_else(|failure| failure).into_object())
        })
    }
}
