//! `IDxcContainerReflection`.

use super::blob::{AnyBlob, Blob};
use super::{OutInterface, locked};
use crate::com::{
    Borrowed, Class, Guid, Hresult, INVALID_ARGUMENT, Iid, Interface, NOT_FOUND, NOT_IMPLEMENTED, Out, This,
    VirtualTable, answer, give, guid,
};
use crate::reflection::{self, Convention};
use hilsa_formats::container::{Chunk, Container, Tag};
use hilsa_formats::pdb;
use std::sync::Mutex;

const NOT_LOADED: Hresult = 0x8007_139f_u32 as i32;
const OUT_OF_BOUNDS: Hresult = 0x8000_000b_u32 as i32;

#[derive(Default)]
pub struct Parts(Mutex<Option<AnyBlob>>);

impl Class for Parts {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[(
        interface![load, count, kind, contents, find, reflect_part],
        &[guid(0xd2c21b26_8350_4bdc_976a_331ce6f4c54c)],
    )];
}

impl Parts {
    fn read<T>(&self, read: impl FnOnce(&Container, &AnyBlob) -> Result<T, Hresult>) -> Result<T, Hresult> {
        let loaded = locked(&self.0);
        let blob = loaded.as_ref().ok_or(NOT_LOADED)?;
        read(&Container::parse(blob.bytes()).map_err(|_| INVALID_ARGUMENT)?, blob)
    }
}

fn part<'a>(container: &Container<'a>, index: u32) -> Result<Chunk<'a>, Hresult> {
    container.chunks.get(index as usize).copied().ok_or(OUT_OF_BOUNDS)
}

/// The reflection of a shader or a library, as `id` asks.
pub fn reflect(container: &Container, id: Iid) -> Result<Interface, Hresult> {
    // SAFETY: it is a new object, with the convention that `Interface` calls by.
    reflection::reflect(container, id, Convention::Native).map(|object| unsafe { Interface::from_raw(object) })
}

methods! {
    fn load(this: &This<Parts>, code: Borrowed) {
        // SAFETY: the header asks for a blob, or null to let go of the last one.
        let code = unsafe { AnyBlob::new(&code) }.ok();
        let code = code.map(|code| pdb::dxil::unwrap(code.bytes()).map_or(code, |it| AnyBlob(Blob::binary(it.1))));
        code.as_ref().map(|code| Container::parse(code.bytes())).transpose().map_err(|_| INVALID_ARGUMENT)?;
        *locked(&this.0) = code;
        Ok(())
    }

    fn count(this: &This<Parts>, out: Out<u32>) {
        this.read(|container, _| answer(out, container.chunks.len() as u32))
    }

    fn kind(this: &This<Parts>, index: u32, out: Out<u32>) {
        this.read(|container, _| answer(out, u32::from_le_bytes(part(container, index)?.tag.0)))
    }

    fn contents(this: &This<Parts>, index: u32, out: OutInterface) {
        give(out, || this.read(|container, blob| part(container, index).and_then(|it| blob.slice(it.offset, it.data.len()))))
    }

    fn find(this: &This<Parts>, kind: u32, out: Out<u32>) {
        let place = this.read(|container, _| Ok(container.chunks.iter().position(|it| it.tag.0 == kind.to_le_bytes())))?;
        answer(out, place.unwrap_or(0) as u32).and(place.map(drop).ok_or(NOT_FOUND))
    }

    fn reflect_part(this: &This<Parts>, index: u32, id: Iid, out: OutInterface) {
        give(out, || this.read(|container, _| match part(container, index)?.tag {
            Tag::DXIL | Tag::STAT | Tag::ILDB => reflect(container, id),
            _ => Err(NOT_IMPLEMENTED),
        }))
    }
}
