//! `IDxcUtils`, and the older `IDxcLibrary`, which has most of its methods in another order.

use super::arguments::{self, Arguments, Define};
use super::blob::{AnyBlob, Blob, Buffer};
use super::includes::{FileHandler, load_file};
use super::stream::Stream;
use super::text::WideText;
use super::{CONTAINER_INVALID, MISSING_PART, OutInterface, parts};
use crate::com::{
    Borrowed, Class, FAIL, Guid, INVALID_ARGUMENT, Iid, NOT_IMPLEMENTED, Out, This, VirtualTable, answer, give, guid,
    put,
};
use crate::ffi;
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::pdb;

#[derive(Default)]
pub struct Utils;

impl Class for Utils {
    #[rustfmt::skip]
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[
        (
            interface![slice, pin, adopt, copy, load, stream, includes, as_utf8, as_wide, part, reflect, words, unwrap],
            &[guid(0x4605c4cb_2019_492a_ada4_65f20bb7d67f)],
        ),
        (
            interface![set_allocator, slice, load, pin, copy, adopt, includes, stream, as_utf8, as_wide],
            &[guid(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7)],
        ),
    ];
}

methods! {
    fn set_allocator(_this: &This<Utils>, _allocator: Borrowed) {
        Err(NOT_IMPLEMENTED)
    }

    fn slice(_this: &This<Utils>, blob: Borrowed, offset: u32, size: u32, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || unsafe { AnyBlob::new(&blob) }?.slice(offset as usize, size as usize))
    }

    fn pin(_this: &This<Utils>, data: *const u8, size: u32, code_page: u32, out: OutInterface) {
        // SAFETY: the header asks that the bytes outlive the blob.
        give(out, || Ok(unsafe { Blob::of_caller(data, size, code_page, None) }))
    }

    fn adopt(_this: &This<Utils>, data: *const u8, allocator: Borrowed, size: u32, code_page: u32, out: OutInterface) {
        // SAFETY: the header asks for the allocator that the bytes came from.
        give(out, || Ok(unsafe { Blob::of_caller(data, size, code_page, Option::clone(&allocator)) }))
    }

    fn copy(_this: &This<Utils>, data: *const u8, size: u32, code_page: u32, out: OutInterface) {
        // SAFETY: the header asks for this many bytes.
        give(out, || Ok(Blob::encoded(unsafe { ffi::slice(data, size as usize) }.into(), code_page)))
    }

    fn load(_this: &This<Utils>, path: WideText, code_page: Option<&u32>, out: OutInterface) {
        give(out, || load_file(path, code_page.copied()))
    }

    fn stream(_this: &This<Utils>, blob: Borrowed, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || Ok(Stream::new(unsafe { AnyBlob::new(&blob) }?).into_object()))
    }

    fn includes(_this: &This<Utils>, out: OutInterface) {
        give(out, || Ok(FileHandler.into_object()))
    }

    fn as_utf8(_this: &This<Utils>, blob: Borrowed, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || Ok(Blob::utf8(unsafe { AnyBlob::new(&blob) }?.text())))
    }

    fn as_wide(_this: &This<Utils>, blob: Borrowed, out: OutInterface) {
        // SAFETY: the header asks for a blob.
        give(out, || Ok(Blob::wide(&unsafe { AnyBlob::new(&blob) }?.text())))
    }

    fn part(_this: &This<Utils>, code: Option<&Buffer>, kind: u32, start: Out<*const u8>, size: Out<u32>) {
        let container = Container::parse(code.ok_or(INVALID_ARGUMENT)?.bytes()).map_err(|_| CONTAINER_INVALID)?;
        let part = container.chunk(Tag(kind.to_le_bytes())).ok_or(MISSING_PART)?;
        answer(start, part.data.as_ptr()).and(answer(size, part.data.len() as u32))
    }

    fn reflect(_this: &This<Utils>, data: Option<&Buffer>, id: Iid, out: OutInterface) {
        give(out, || {
            let data = data.ok_or(INVALID_ARGUMENT)?.bytes();
            let in_database = pdb::dxil::unwrap(data).ok();
            let data = in_database.as_ref().map_or(data, |it| &it.1);
            let container = Container::parse(data).or_else(|_| Container::parse_bare(data));
            parts::reflect(&container.map_err(|_| INVALID_ARGUMENT)?, id)
        })
    }

    fn words(
        _this: &This<Utils>, name: WideText, entry: WideText, profile: WideText, words: *const WideText,
        word_count: u32, defines: *const Define, define_count: u32, out: OutInterface,
    ) {
        let list = Arguments::default();
        // SAFETY: the header asks for lists of these lengths.
        list.add(unsafe { arguments::words([name, entry, profile], (words, word_count), (defines, define_count)) });
        give(out, || Ok(list.into_object()))
    }

    fn unwrap(_this: &This<Utils>, database: Borrowed, hash: OutInterface, container: OutInterface) {
        // SAFETY: the header asks for a blob.
        let contents = pdb::dxil::unwrap(unsafe { AnyBlob::new(&database) }?.bytes()).ok();
        put(hash, contents.as_ref().map(|it| Blob::binary(it.0.into())));
        give(container, || contents.map(|it| Blob::binary(it.1)).ok_or(FAIL))
    }
}
