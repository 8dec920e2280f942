//! The list of known failures.

use crate::Result;
use crate::process::CRASH;
use std::collections::BTreeMap;
use std::fmt;

const PREAMBLE: &str = "\
# What is known to fail. A reason follows `##`. Each `~` line below it is a symptom: a text that the failure's message
# may hold. Each other line is a suite and a case. `cargo xtask check` fails on a failure that is not here, on one that
# has none of its symptoms, and on a case here that passes.
";

/// Why some cases fail, and how.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    reason: String,
    symptoms: Vec<String>,
}

impl Cause {
    /// What stands for a cause that nobody has looked into yet.
    fn unknown(message: &str) -> Self {
        let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
        let symptom = lines.next().unwrap_or("no message");
        let reason = [symptom].into_iter().chain(lines.next()).collect::<Vec<_>>().join(" ");
        Self { reason, symptoms: vec![symptom.into()] }
    }

    /// What a program said before it crashed does not excuse the crash.
    fn explains(&self, message: &str) -> bool {
        let shows = |symptom: &String| message.contains(symptom) && message.contains(CRASH) == symptom.contains(CRASH);
        self.symptoms.iter().any(shows)
    }
}

/// The cause for each suite and case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownFailures(BTreeMap<(String, String), Cause>);

impl KnownFailures {
    pub fn parse(text: &str) -> Result<Self> {
        let mut known = KnownFailures::default();
        let mut cause = None;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if let Some(reason) = line.strip_prefix("## ") {
                cause = Some(Cause { reason: reason.into(), symptoms: Vec::new() });
            } else if let Some((symptom, cause)) = line.strip_prefix("~ ").zip(cause.as_mut()) {
                cause.symptoms.push(symptom.into());
            } else if !line.is_empty() && !line.starts_with('#') {
                let cause = cause.clone().filter(|cause| !cause.symptoms.is_empty());
                let ((suite, case), cause) = line.split_once(' ').zip(cause).ok_or_else(|| {
                    format!(
                        "line {number} of the known failures needs a suite and a case, below a reason and a symptom"
                    )
                })?;
                known.0.insert((suite.into(), case.into()), cause);
            }
        }
        Ok(known)
    }

    /// Takes in a run of the cases of `suite` for which `ran` holds. A case that fails as before keeps its cause.
    pub fn update(&mut self, suite: &str, ran: impl Fn(&str) -> bool, failures: &BTreeMap<String, String>) {
        self.0.retain(|(name, case), cause| {
            name != suite || failures.get(case).map_or(!ran(case), |message| cause.explains(message))
        });
        for (case, message) in failures {
            self.0.entry((suite.into(), case.clone())).or_insert_with(|| Cause::unknown(message));
        }
    }

    pub fn retain_suites(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(suite, _), _| keep(suite));
    }

    /// One line for each case of `suite` about which the lists disagree.
    pub fn changes(&self, current: &Self, suite: &str) -> Vec<String> {
        let failing =
            current.0.iter().filter(|(key, _)| key.0 == suite).filter_map(|(key, now)| match self.0.get(key) {
                None => Some(format!("new failure: {}: {}", key.1, now.reason)),
                Some(listed) => (listed != now).then(|| format!("fails in another way: {}: {}", key.1, now.reason)),
            });
        let passing = self.0.keys().filter(|key| key.0 == suite && !current.0.contains_key(key));
        failing.chain(passing.map(|(_, case)| format!("listed, but does not fail: {case}"))).collect()
    }
}

impl fmt::Display for KnownFailures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, cause) in &self.0 {
            by_cause.entry(cause).or_default().push(key);
        }
        f.write_str(PREAMBLE)?;
        for (cause, cases) in by_cause {
            writeln!(f, "\n## {}", cause.reason)?;
            cause.symptoms.iter().try_for_each(|symptom| writeln!(f, "~ {symptom}"))?;
            cases.iter().try_for_each(|(suite, case)| writeln!(f, "{suite} {case}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "## Too slow\n~ late\n~ slow\nspeed a\nspeed b\nsize a\n";

    /// What a run of the suite `speed` with these failures changes, and the list after it.
    fn run(ran: impl Fn(&str) -> bool, failures: &[(&str, &str)]) -> (Vec<String>, KnownFailures) {
        let known = KnownFailures::parse(LIST).unwrap();
        let mut current = known.clone();
        current.update("speed", ran, &failures.iter().map(|&(case, message)| (case.into(), message.into())).collect());
        (known.changes(&current, "speed"), current)
    }

    #[test]
    fn reports_new_failures_and_listed_cases_that_pass() {
        let (changes, current) = run(|_| true, &[("b", "3 s late"), ("c", "wrong")]);
        assert_eq!(changes, ["new failure: c: wrong", "listed, but does not fail: a"]);
        assert!(
            current
                .to_string()
                .ends_with("## Too slow\n~ late\n~ slow\nsize a\nspeed b\n\n## wrong\n~ wrong\nspeed c\n")
        );
        assert_eq!(KnownFailures::parse(&current.to_string()).unwrap(), current);
    }

    #[test]
    fn a_case_that_did_not_run_stays_listed() {
        assert_eq!(run(|case| case == "b", &[("b", "slow")]).0, [""; 0]);
    }

    #[test]
    fn a_listed_case_must_fail_as_listed() {
        let (changes, _) = run(|_| true, &[("a", "slow"), ("b", "wrong value")]);
        assert_eq!(changes, ["fails in another way: b: wrong value"]);
    }

    #[test]
    fn a_crash_is_not_excused_by_what_was_printed_before_it() {
        let crash = format!("{CRASH}. It is late");
        assert_eq!(run(|case| case == "a", &[("a", &crash)]).0, [format!("fails in another way: a: {crash}")]);
    }

    #[test]
    fn a_case_needs_a_reason_and_a_symptom() {
        assert!(KnownFailures::parse("speed a\n").is_err());
        assert!(KnownFailures::parse("## Too slow\nspeed a\n").is_err());
    }

    #[test]
    fn the_list_names_only_suites_that_exist() {
        let known = KnownFailures::parse(include_str!("../known-failures.txt")).unwrap();
        for (suite, case) in known.0.keys() {
            assert!(crate::SUITES.iter().any(|known| known.name == suite), "{suite} {case}");
        }
    }
}
