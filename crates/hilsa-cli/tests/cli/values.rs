//! The numbers that the compute shaders in `tests/values` give, in each of their [forms](crate::forms).
//!
//! Each statement `floats(...);` or `ints(...);` shows four numbers, and the comment after it has the right ones.

use crate::folder::Folder;
use crate::forms::{Source, check_sources};

/// FXC's inverse trigonometric functions are polynomials, which are about this good.
const TOLERANCE: f32 = 2e-4;

fn is_right(statement: &str, expected: &str, bits: u32) -> bool {
    if statement.starts_with("floats") {
        let expected: f32 = expected.parse().unwrap();
        return (f32::from_bits(bits) - expected).abs() <= TOLERANCE * expected.abs().max(1.0);
    }
    let number = expected.strip_prefix("0x").map_or_else(|| expected.parse(), |hex| i64::from_str_radix(hex, 16));
    number.unwrap() as u32 == bits
}

/// A line for each statement that shows a wrong number.
fn run(folder: &Folder, source: &Source, input: &str, backend: &str) -> Vec<String> {
    let saved = format!("{}.saved", source.name);
    let bindings: String = source.headers("Run with:").map(|options| format!(" {options}")).collect();
    let command = format!("run {input} --backend {backend} --zeros results=1024 --save results={saved}{bindings}");
    if let Err(failure) = folder.try_run(command.split_whitespace()) {
        return vec![format!("{command}: {}", failure.printed)];
    }
    let words: Vec<u32> = folder.read(&saved).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let lines =
        source.text.lines().map(str::trim).filter(|line| line.starts_with("floats(") || line.starts_with("ints("));
    let statements: Vec<_> = lines.map(|line| line.split_once(" // ").expect(line)).collect();
    assert!((1..=words.len() / 4).contains(&statements.len()));
    let fault = |(&(statement, expected), &shown): (&(&str, &str), &[u32; 4])| {
        let numbers: Vec<_> = expected.split(' ').collect();
        let is_right = (0..4).all(|lane| is_right(statement, numbers[lane], shown[lane]));
        let floats = shown.map(f32::from_bits);
        (!is_right).then(|| format!("{input} on {backend}: {statement} gives {shown:x?} or {floats:?}, not {expected}"))
    };
    statements.iter().zip(words.as_chunks().0).filter_map(fault).collect()
}

#[test]
fn every_form_computes_the_right_numbers() {
    check_sources("tests/values", |folder, source| {
        // The word at byte 4n is the float n.
        let counting: Vec<u8> = (0..64u8).flat_map(|number| f32::from(number).to_le_bytes()).collect();
        folder.write(&format!("{}.counting", source.name), counting);
        let own = source.headers("Profile:").map(|_| source.name.clone());
        let interpreted = own.chain(source.forms(folder)?).map(|form| (form, "interp"));
        let backends: &[_] = if cfg!(feature = "jit") { &["cpu", "cranelift"] } else { &[] };
        let compiled =
            backends.iter().flat_map(|&backend| source.binaries().take(1).map(move |it| (it.into(), backend)));
        Ok(interpreted.chain(compiled).flat_map(|(form, backend)| run(folder, source, &form, backend)).collect())
    });
}
