//! The list of known failures.

use crate::Result;
use std::collections::BTreeMap;
use std::fmt;

const PREAMBLE: &str = "\
# What is known to fail: a reason after `##`, then a suite and a case on each line.
# `cargo xtask check` fails on a failure that is not here, and on a case here that passes.
";

/// The reason for each suite and case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownFailures(BTreeMap<(String, String), String>);

impl KnownFailures {
    pub fn parse(text: &str) -> Result<Self> {
        let mut known = KnownFailures::default();
        let mut reason = None;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if let Some(text) = line.strip_prefix("## ") {
                reason = Some(text);
            } else if !line.is_empty() && !line.starts_with('#') {
                let ((suite, case), reason) = (line.split_once(' ').zip(reason)).ok_or_else(|| {
                    format!("line {number} of the known failures needs a suite, a case and a reason above")
                })?;
                known.0.insert((suite.into(), case.into()), reason.into());
            }
        }
        Ok(known)
    }

    /// Takes in a run of the cases of `suite` for which `ran` holds. A case that still fails keeps its reason.
    pub fn update(&mut self, suite: &str, ran: impl Fn(&str) -> bool, failures: &BTreeMap<String, String>) {
        self.0.retain(|(name, case), _| name != suite || !ran(case) || failures.contains_key(case));
        for (case, message) in failures {
            let summary = message.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ");
            self.0.entry((suite.into(), case.clone())).or_insert(summary);
        }
    }

    pub fn retain_suites(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(suite, _), _| keep(suite));
    }

    /// One line for each case of `suite` that is in only one of the lists.
    pub fn changes<'a>(&'a self, current: &'a Self, suite: &'a str) -> impl Iterator<Item = String> + 'a {
        let only_in = move |this: &'a Self, other: &'a Self| {
            this.0.iter().filter(move |(key, _)| key.0 == suite && !other.0.contains_key(key))
        };
        let new = only_in(current, self).map(|((_, case), message)| format!("new failure: {case}: {message}"));
        new.chain(only_in(self, current).map(|((_, case), _)| format!("listed, but does not fail: {case}")))
    }
}

impl fmt::Display for KnownFailures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, reason) in &self.0 {
            by_reason.entry(reason).or_default().push(key);
        }
        f.write_str(PREAMBLE)?;
        for (reason, cases) in by_reason {
            writeln!(f, "\n## {reason}")?;
            cases.iter().try_for_each(|(suite, case)| writeln!(f, "{suite} {case}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_new_failures_and_listed_cases_that_pass() {
        let known = KnownFailures::parse("## Too slow\nspeed a\nspeed b\nsize a\n").unwrap();
        let mut current = known.clone();
        current.update("speed", |_| true, &BTreeMap::from([("b".into(), "late".into()), ("c".into(), "wrong".into())]));
        let changes: Vec<_> = known.changes(&current, "speed").collect();
        assert_eq!(changes, ["new failure: c: wrong", "listed, but does not fail: a"]);
        assert!(current.to_string().ends_with("## Too slow\nsize a\nspeed b\n\n## wrong\nspeed c\n"));
        assert_eq!(KnownFailures::parse(&current.to_string()).unwrap(), current);
    }

    #[test]
    fn a_case_needs_a_reason() {
        assert!(KnownFailures::parse("speed a\n").is_err());
    }
}
