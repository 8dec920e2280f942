//! Hilsa's CPU engine beside lavapipe and SwiftShader. `docs/figures.md` says how to run it.

fn main() -> Result<(), String> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    hilsa_test::benchmark::run(&words)
}
