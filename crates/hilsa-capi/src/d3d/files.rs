//! `D3DReadFileToBlob` and `D3DWriteBlobToFile`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::blob::{Blob, ForeignBlob};
use super::{FAIL, Hresult, INVALID_ARGUMENT, OK, Out};

const FILE_NOT_FOUND: Hresult = 0x8007_0002_u32 as i32;
const PATH_NOT_FOUND: Hresult = 0x8007_0003_u32 as i32;
const ACCESS_DENIED: Hresult = 0x8007_0005_u32 as i32;
const FILE_EXISTS: Hresult = 0x8007_0050_u32 as i32;
const DISK_FULL: Hresult = 0x8007_0070_u32 as i32;

/// A path in Windows' sixteen-bit characters that C has passed, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct WidePath(pub *const u16);

impl WidePath {
    /// Either slash separates.
    pub fn get(self) -> Option<PathBuf> {
        (!self.0.is_null()).then_some(())?;
        // SAFETY: a `WidePath` is an argument that the caller has promised ends in a zero.
        let units: Vec<u16> = (0..).map(|index| unsafe { *self.0.add(index) }).take_while(|&unit| unit != 0).collect();
        Some(String::from_utf16_lossy(&units).replace('\\', std::path::MAIN_SEPARATOR_STR).into())
    }
}

pub fn failure(path: &Path, error: &io::Error) -> Hresult {
    use io::ErrorKind::*;
    match error.kind() {
        NotFound if path.parent().is_some_and(|folder| Path::new(".").join(folder).is_dir()) => FILE_NOT_FOUND,
        NotFound | NotADirectory => PATH_NOT_FOUND,
        PermissionDenied | IsADirectory | ReadOnlyFilesystem => ACCESS_DENIED,
        AlreadyExists => FILE_EXISTS,
        StorageFull => DISK_FULL,
        _ => FAIL,
    }
}

fn write(path: &Path, bytes: &[u8], overwrites: bool) -> io::Result<()> {
    if overwrites && path.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    if overwrites { File::create(path) } else { File::create_new(path) }?.write_all(bytes)
}

winapi! {
    #[unsafe(export_name = "D3DReadFileToBlob")]
    pub fn read_file(path: WidePath, out: Out<*const Blob>) -> Hresult {
        let Some(path) = path.get() else { return PATH_NOT_FOUND };
        if out.is_none() {
            return INVALID_ARGUMENT;
        }
        std::fs::read(&path).map_or_else(|error| failure(&path, &error), |bytes| Blob::give(out, bytes))
    }

    #[unsafe(export_name = "D3DWriteBlobToFile")]
    pub fn write_file(blob: ForeignBlob, path: WidePath, overwrites: i32) -> Hresult {
        // SAFETY: the header asks for a live `ID3DBlob`.
        let Some(bytes) = (unsafe { blob.bytes() }) else { return INVALID_ARGUMENT };
        let Some(path) = path.get() else { return PATH_NOT_FOUND };
        write(&path, bytes, overwrites != 0).map_or_else(|error| failure(&path, &error), |()| OK)
    }
}
