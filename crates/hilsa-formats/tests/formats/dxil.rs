//! DXIL's bitcode, and the table of its operations.

use crate::binary;
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::dxil::{self, Operation};

fn microsofts_listing() -> String {
    hilsa_expect::read("tests/data/pixel.dxil.asm".as_ref())
}

/// The instructions of a listing's function, without comments and the numbers of metadata.
fn instructions(listing: &str) -> Vec<&str> {
    let body = listing.lines().skip_while(|line| !line.starts_with("define")).take_while(|&line| line != "}");
    let code = body.filter_map(|line| line.split(';').next()?.split(", !").next()).map(str::trim);
    code.filter(|line| !line.is_empty()).collect()
}

#[test]
fn instructions_are_listed_as_microsoft_lists_them() {
    let bytes = binary("pixel.dxil");
    let listing = dxil::disassemble(Container::parse(&bytes).unwrap().chunk(Tag::DXIL).unwrap()).unwrap();
    let microsofts = microsofts_listing();
    let (expected, actual) = (instructions(&microsofts), instructions(&listing));
    expected.iter().zip(&actual).for_each(|(expected, actual)| assert_eq!(actual, expected));
    assert!(actual.len() == expected.len() && actual.len() > 50);
}

#[test]
fn operations_have_the_names_that_microsofts_listing_gives_their_numbers() {
    let listing = microsofts_listing();
    let call = |line: &str| {
        let code = line.split_once("@dx.op.")?.1.split_once("(i32 ")?.1.split([',', ')']).next()?.parse().ok()?;
        Some((format!("{:?}", Operation::from_code(code)?), line.split_once("; ")?.1.split_once('(')?.0.to_owned()))
    };
    let calls: Vec<_> =
        listing.lines().filter(|line| line.contains(" call ")).map(|line| call(line).expect(line)).collect();
    assert!(calls.len() > 20 && calls.iter().all(|(ours, theirs)| ours == theirs), "{calls:?}");
}

#[test]
fn every_number_up_to_the_last_is_an_operation_or_reserved() {
    let codes = (0..300).filter_map(Operation::from_code).map(Operation::code);
    assert!(codes.clone().eq((0..=225).chain(238..=258)));
    assert!(codes.eq(Operation::ALL.iter().map(|operation| operation.code())));
}
