//! Token streams, their listings, and the assemblers.

use crate::{binaries, for_seeds, one_of};
use hilsa_formats::assembler::{self, Rules};
use hilsa_formats::container::Container;
use hilsa_formats::d3d9;
use hilsa_formats::listing::{self, Literals};
use hilsa_formats::signature::{self, SignatureKind};
use std::path::Path;

/// Compares with Microsoft's listing of the binary at `path`, but for blank lines and the spaces that end others.
pub fn assert_is_microsofts(listing: &str, path: &Path) {
    let expected = hilsa_expect::read(Path::new(&format!("{}.asm", path.display())));
    let lines = |text: &str| text.lines().map(str::trim_end).filter(|it| !it.is_empty()).map(String::from).collect();
    let (expected, actual): (Vec<_>, Vec<_>) = (lines(&expected), lines(listing));
    for index in 0..expected.len().max(actual.len()) {
        assert_eq!(actual.get(index), expected.get(index), "{}", path.display());
    }
}

#[test]
fn listings_are_microsofts() {
    for (path, bytes) in binaries(&["dxbc"]) {
        assert_is_microsofts(&listing::disassemble(&bytes, Literals::Rounded).unwrap(), &path);
    }
    for (path, bytes) in binaries(&["d3dbc"]) {
        assert_is_microsofts(&d3d9::disassemble(&bytes).unwrap(), &path);
    }
}

#[test]
fn exact_listings_assemble_to_the_same_tokens_and_signatures() {
    for (path, bytes) in binaries(&["dxbc"]) {
        let listing = listing::disassemble(&bytes, Literals::Exact).unwrap();
        let assembled = assembler::assemble(&listing, None).unwrap_or_else(|error| panic!("{error} of {listing}"));
        let [old, new] = [&bytes, &assembled].map(|bytes| Container::parse(bytes).unwrap());
        assert!(old.code().unwrap().data == new.code().unwrap().data, "{}", path.display());
        for kind in [SignatureKind::Input, SignatureKind::Output, SignatureKind::PatchConstant] {
            assert_eq!(signature::find(&new, kind), signature::find(&old, kind), "{}", path.display());
        }
    }
}

#[test]
fn direct3d_9_programs_are_written_as_they_were_and_assemble_again() {
    for (path, bytes) in binaries(&["d3dbc"]) {
        let mut program = d3d9::Program::read(&bytes, 0).unwrap();
        assert!(program.write() == bytes, "{}", path.display());
        program.instructions.retain(|instruction| instruction.opcode != d3d9::Opcode::Comment);
        let assembled = d3d9::assemble(&d3d9::disassemble(&bytes).unwrap(), Rules::Checked).unwrap();
        assert!(assembled.write() == program.write(), "{}", path.display());
    }
}

#[test]
fn any_literal_keeps_its_bits_through_an_exact_listing() {
    for_seeds(400, |random| {
        let choices =
            [random.u32(..), random.u32(..20_000), random.f32().to_bits(), 0x8000_0000, 0x7f80_0000, u32::MAX];
        let (bits, mnemonic) = (one_of(random, &choices), one_of(random, &["add", "iadd", "and", "umax"]));
        let text = format!("ps_5_0\ndcl_temps 1\nmov r0.x, l({bits:#x})\n{mnemonic} r0.x, r0.x, l({bits:#x})\nret\n");
        let bytes = assembler::assemble(&text, None).unwrap();
        let code = Container::parse(&bytes).unwrap().code().unwrap().data;
        // The last word is the `ret`.
        assert_eq!(code[code.len() - 8..][..4], bits.to_le_bytes());
        assert!(assembler::assemble(&listing::disassemble(&bytes, Literals::Exact).unwrap(), None).unwrap() == bytes);
    });
}

#[test]
fn any_finite_constant_keeps_its_bits_through_a_direct3d_9_listing() {
    for_seeds(400, |random| {
        let number = Some(f32::from_bits(random.u32(..))).filter(|number| number.is_normal()).unwrap_or(0.0);
        let text = format!("vs_2_0\ndef c0, {number:e}, 0, 0, 0\nmov oPos, c0\n");
        let bytes = d3d9::assemble(&text, Rules::Checked).unwrap().write();
        assert_eq!(bytes[12..16], number.to_le_bytes());
        assert_eq!(d3d9::assemble(&d3d9::disassemble(&bytes).unwrap(), Rules::Checked).unwrap().write(), bytes);
    });
}
