//! Which cases of a slow suite a quick run takes.

use std::process::Command;

/// One of the parts into which a suite's cases are divided, and the cases that every part has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    parts: u32,
    part: u32,
}

impl Sample {
    /// Every case.
    pub const WHOLE: Sample = Sample { parts: 1, part: 0 };

    /// As `rotation` goes up, each of the parts has its turn.
    pub fn new(parts: u32, rotation: u32) -> Self {
        Self { parts, part: rotation % parts }
    }

    /// The samples that a run of this one shows the results of, when quick runs divide the suite into `parts`.
    pub fn within(self, parts: u32) -> Vec<Sample> {
        if self == Self::WHOLE { (0..parts).map(|part| Self::new(parts, part)).collect() } else { vec![self] }
    }

    /// Whether it has a job, a file, or a case whose name starts with that of one.
    pub fn includes(self, name: &str) -> bool {
        let path = name.split([':', ' ']).next().unwrap_or(name);
        let stem = path.rsplit('/').next().unwrap_or(path);
        // A file that a commit adds to the project's own tests is checked by that commit.
        path.starts_with("tests/") || is_about_sampling(stem) || hash(stem) % self.parts == self.part
    }
}

/// Sampling and gathering have the most forms, and back ends differ in them most, so no run goes without them.
fn is_about_sampling(stem: &str) -> bool {
    // A job from Microsoft's sample programs starts with `samples.`, whatever it does.
    let mut words = stem.trim_start_matches("samples.").split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| ["sample", "sampler", "samplers", "gather", "lod"].contains(&word))
}

/// FNV-1a's upper bits. Unlike the standard library's hash, it is the same under every compiler.
pub fn hash(name: &str) -> u32 {
    name.bytes().fold(0u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) >> 16
}

/// A number taken from the hash of the commit that is checked out, or 0 outside a Git repository.
pub fn rotation_of_commit() -> u32 {
    let commit = Command::new("git").args(["rev-parse", "HEAD"]).current_dir(crate::repository()).output();
    let number =
        |output: std::process::Output| u32::from_str_radix(str::from_utf8(output.stdout.get(..6)?).ok()?, 16).ok();
    commit.ok().and_then(number).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(name: &str) -> usize {
        (100..104).filter(|&rotation| Sample::new(4, rotation).includes(name)).count()
    }

    #[test]
    fn each_case_has_one_turn_in_a_round() {
        let names: Vec<_> = (0..400).map(|number| format!("samples.job{number}.ps_5_0")).collect();
        assert!(names.iter().all(|name| turns(name) == 1 && Sample::WHOLE.includes(name)));
        for sample in Sample::WHOLE.within(4) {
            assert!((70..130).contains(&names.iter().filter(|name| sample.includes(name)).count()));
        }
    }

    #[test]
    fn sampling_gathering_and_our_own_tests_are_in_every_sample() {
        let names = [
            "opcodes.sample_b1.ps_5_0",
            "opcodes.gather.ps_6_0",
            "shader-tests/gather-cmp.shader_test",
            "tests/a.shader_test",
        ];
        assert_eq!(names.map(turns), [4; 4]);
    }

    #[test]
    fn a_check_goes_with_its_file() {
        for sample in Sample::WHOLE.within(4) {
            assert_eq!(sample.includes("shader-tests/abs.shader_test:12 5.0"), sample.includes("abs.shader_test"));
        }
    }

    #[test]
    fn a_quick_run_shows_only_its_own_sample() {
        assert_eq!(Sample::new(4, 6).within(4), [Sample::new(4, 2)]);
    }
}
