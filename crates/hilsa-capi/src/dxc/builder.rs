//! `IDxcContainerBuilder`.

use super::blob::{AnyBlob, Blob};
use super::result::{Kind, Outcome, messages};
use super::{MISSING_PART, OutInterface, locked};
use crate::com::{Borrowed, Class, Guid, Hresult, INVALID_ARGUMENT, This, VirtualTable, give, guid};
use hilsa_formats::container::{self, Container, Tag};
use std::sync::Mutex;

const DUPLICATE_PART: Hresult = 0x80aa_0011_u32 as i32;
const WRONG_ROOT_SIGNATURE: Hresult = 0x80aa_0014_u32 as i32;
/// The parts that a shader runs without.
const OPTIONAL: [Tag; 5] = [Tag::ILDB, Tag::ILDN, Tag::RTS0, Tag::STAT, Tag::PRIV];

#[derive(Default)]
pub struct Builder(Mutex<Draft>);

#[derive(Default)]
struct Draft {
    parts: Vec<(Tag, Vec<u8>)>,
    is_loaded: bool,
    has_new_root_signature: bool,
}

impl Class for Builder {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] =
        &[(interface![load, add, remove, write], &[guid(0x334b1f50_2292_4b35_99a1_25588d8c17fe)])];
}

fn optional(kind: u32) -> Result<Tag, Hresult> {
    OPTIONAL.into_iter().find(|tag| tag.0 == kind.to_le_bytes()).ok_or(INVALID_ARGUMENT)
}

methods! {
    fn load(this: &This<Builder>, code: Borrowed) {
        // SAFETY: the header asks for a blob.
        let (code, mut draft) = (unsafe { AnyBlob::new(&code) }?, locked(&this.0));
        let container = Container::parse(code.bytes()).ok().filter(|_| !draft.is_loaded).ok_or(INVALID_ARGUMENT)?;
        draft.parts.extend(container.chunks.iter().map(|chunk| (chunk.tag, chunk.data.to_vec())));
        draft.is_loaded = true;
        Ok(())
    }

    fn add(this: &This<Builder>, kind: u32, contents: Borrowed) {
        // SAFETY: the header asks for a blob.
        let (contents, tag, mut draft) = (unsafe { AnyBlob::new(&contents) }?, optional(kind)?, locked(&this.0));
        if draft.parts.iter().any(|part| part.0 == tag) {
            return Err(DUPLICATE_PART);
        }
        // Private data stays last, since its size need not be a multiple of four.
        let place = draft.parts.iter().position(|part| part.0 == Tag::PRIV).unwrap_or(draft.parts.len());
        draft.parts.insert(place, (tag, contents.bytes().into()));
        draft.has_new_root_signature |= tag == Tag::RTS0;
        Ok(())
    }

    fn remove(this: &This<Builder>, kind: u32) {
        let (tag, mut draft) = (optional(kind)?, locked(&this.0));
        let place = draft.parts.iter().position(|part| part.0 == tag).ok_or(MISSING_PART)?;
        draft.parts.remove(place);
        Ok(())
    }

    fn write(this: &This<Builder>, out: OutInterface) {
        let draft = locked(&this.0);
        let code = container::write(&draft.parts);
        let checked = if draft.has_new_root_signature { hilsa::dxc::check_and_sign(&code) } else { Ok(code) };
        give(out, || Ok(match checked {
            Ok(code) => Outcome::of(Kind::Object, Blob::binary(code)).into_object(),
            Err(error) => {
                let errors = Blob::utf8(messages(&error.diagnostics, "container"));
                Outcome::new(WRONG_ROOT_SIGNATURE, Kind::Object).with(Kind::Errors, errors, None).into_object()
            }
        }))
    }
}
