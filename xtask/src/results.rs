//! How the cases of a suite ended.

use crate::sample::Sample;
use std::collections::BTreeMap;
use std::fmt;

/// The case that stands for a figure of the whole run.
pub const WHOLE_RUN: &str = "all";

/// How one case ended.
pub enum Verdict {
    Passed,
    Failed(String),
    /// It could not run, or its comparison was inconclusive. Either way it has proved nothing.
    Skipped,
}

impl<T> From<Result<T, String>> for Verdict {
    fn from(result: Result<T, String>) -> Self {
        result.map_or_else(Verdict::Failed, |_| Verdict::Passed)
    }
}

/// The names of the cases, by how they ended.
#[derive(Default)]
pub struct Results {
    pub passed: Vec<String>,
    pub skipped: Vec<String>,
    /// What went wrong, by case.
    pub failures: BTreeMap<String, String>,
}

impl Results {
    /// How many of a sample's cases were skipped, in per cent. A sample without cases has proved nothing either.
    pub fn percent_skipped(&self, sample: Sample) -> f64 {
        let count = |cases: &mut dyn Iterator<Item = &String>| {
            cases.filter(|&case| case == WHOLE_RUN || sample.includes(case)).count()
        };
        let skipped = count(&mut self.skipped.iter());
        let judged = count(&mut self.passed.iter().chain(self.failures.keys()));
        if judged == 0 { 100.0 } else { 100.0 * skipped as f64 / (skipped + judged) as f64 }
    }

    /// Adds a failure if more than `ceiling` per cent of any of the samples were skipped. Gives the largest share.
    pub fn limit_skips(&mut self, samples: &[Sample], ceiling: u32) -> f64 {
        let most = samples.iter().map(|&sample| self.percent_skipped(sample)).fold(0.0, f64::max);
        if most > f64::from(ceiling) {
            let message =
                format!("{most:.1}% of the cases were skipped or inconclusive, and at most {ceiling}% may be");
            self.failures.insert("skips".into(), message);
        }
        most
    }
}

impl FromIterator<(String, Verdict)> for Results {
    fn from_iter<T: IntoIterator<Item = (String, Verdict)>>(cases: T) -> Self {
        let mut results = Results::default();
        for (case, verdict) in cases {
            match verdict {
                Verdict::Passed => results.passed.push(case),
                Verdict::Skipped => results.skipped.push(case),
                Verdict::Failed(message) => drop(results.failures.insert(case, message)),
            }
        }
        results
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed.len(), self.failures.len(), self.skipped.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The results of 100 cases.
    fn results(is_skipped: impl Fn(usize, &str) -> bool) -> Results {
        let case = |number| {
            let name = format!("case{number}");
            let verdict = if is_skipped(number, &name) { Verdict::Skipped } else { Verdict::Passed };
            (name, verdict)
        };
        (0..100).map(case).collect()
    }

    #[test]
    fn skips_above_the_ceiling_are_a_failure() {
        let mut tenth = results(|number, _| number < 10);
        assert_eq!(tenth.limit_skips(&[Sample::WHOLE], 10), 10.0);
        assert_eq!(tenth.to_string(), "90 passed, 0 failed, 10 skipped");
        tenth.limit_skips(&[Sample::WHOLE], 9);
        assert!(tenth.failures["skips"].starts_with("10.0% of the cases"));
    }

    #[test]
    fn a_full_run_fails_if_any_quick_run_would() {
        let mut results = results(|_, name| Sample::new(4, 3).includes(name));
        assert!(results.percent_skipped(Sample::WHOLE) < 50.0);
        assert_eq!(results.limit_skips(&Sample::WHOLE.within(4), 50), 100.0);
        assert!(results.failures.contains_key("skips"));
    }

    #[test]
    fn a_suite_that_finds_no_cases_fails() {
        let mut nothing = Results::default();
        nothing.limit_skips(&[Sample::WHOLE], 50);
        assert!(nothing.failures.contains_key("skips"));
    }
}
