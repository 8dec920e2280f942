//! Each format, read and written again.
//!
//! The binaries in `tests/data` are what Microsoft's compilers made of the sources beside them, and each `.asm` file is
//! Microsoft's listing of one. The other inputs are drawn at random, from fixed seeds.

mod container;
mod damage;
mod dxil;
mod effects;
mod listings;
mod pdb;
mod reflection;
mod root_signatures;
mod runtime_data;

use fastrand::Rng;
use std::path::PathBuf;

/// The binaries that have one of these extensions.
fn binaries(extensions: &[&str]) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = extensions.iter().flat_map(|extension| hilsa_expect::files("tests/data", extension));
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

fn binary(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/data/{name}")).unwrap()
}

/// Tries a property with each of so many seeds.
fn for_seeds(count: u64, mut property: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        let held = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&mut Rng::with_seed(seed))));
        assert!(held.is_ok(), "with seed {seed}");
    }
}

fn one_of<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Up to `most` things.
fn some<T>(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(..=most)).map(|_| make(random)).collect()
}

/// Some repeat and some are parts of others, as writers that share strings must allow for.
const NAMES: [&str; 6] = ["a", "ab", "b", "TEXCOORD", "SV_Position", "größe"];
