#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hilsa_fuzz::exercise(input));
