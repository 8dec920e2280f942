//! DXC's kind of database, which is only an envelope: one of its streams is a container with the debug information.

use super::{empty_types, msf};
use crate::bytes::{Reader, to_bytes};
use crate::{Error, Result};

const INFORMATION_STREAM: usize = 1;
const CONTAINER_STREAM: usize = 5;

/// `hash` is the shader's, by which debuggers match the two.
pub fn wrap(hash: [u8; 16], container: &[u8]) -> Vec<u8> {
    // The information ends with an empty table of named streams.
    let information = [&to_bytes(&[20000404, 0, 1])[..], &hash, &to_bytes(&[0, 0, 1, 0, 0, 0])].concat();
    msf::write(&[&[], &information, &empty_types(), &[], &empty_types(), container])
}

/// The hash and the container.
pub fn unwrap(database: &[u8]) -> Result<([u8; 16], Vec<u8>)> {
    let information = msf::read(database, INFORMATION_STREAM)?;
    let container = msf::read(database, CONTAINER_STREAM)?;
    if !container.starts_with(crate::container::Container::MAGIC) {
        return Err(Error::new(0, "the database holds no container of DXIL"));
    }
    Ok((Reader::new(&information, 0).at(12)?.array()?, container))
}

#[test]
fn what_is_wrapped_comes_out_again() {
    let container = crate::container::write(&[(crate::container::Tag::PRIV, vec![3; 10_000])]);
    let database = wrap([7; 16], &container);
    assert_eq!(unwrap(&database), Ok(([7; 16], container)));
    assert!(unwrap(&database[..database.len() / 2]).is_err());
}
