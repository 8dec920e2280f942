//! The reports on the parts of an effect or a folder, together.

use super::report::{Report, Verdict};
use std::fmt;

/// Each part's name and report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary(pub Vec<(String, Report)>);

impl Summary {
    pub fn add(&mut self, name: impl Into<String>, report: Report) {
        self.0.push((name.into(), report));
    }

    /// That of the first part which differs, or else of the first that is inconclusive.
    pub fn verdict(&self) -> &Verdict {
        let verdicts = self.0.iter().map(|(_, report)| &report.verdict);
        verdicts.min_by_key(|verdict| rank(verdict)).unwrap_or(&Verdict::Same)
    }
}

/// The worst comes first.
fn rank(verdict: &Verdict) -> usize {
    match verdict {
        Verdict::Different(_) => 0,
        Verdict::Inconclusive(_) => 1,
        Verdict::Same => 2,
    }
}

/// A line of totals, and then the parts, the worst first.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = |wanted: usize| self.0.iter().filter(move |(_, report)| rank(&report.verdict) == wanted);
        let [different, inconclusive, same] = [0, 1, 2].map(|rank| parts(rank).count());
        let word = ["different", "inconclusive", "same"][rank(self.verdict())];
        write!(f, "{word}: {same} parts are the same, {different} differ, {inconclusive} are inconclusive")?;
        for (name, report) in (0..3).flat_map(parts) {
            write!(f, "\n{name}: {}", report.to_string().replace('\n', "\n  "))?;
        }
        Ok(())
    }
}
