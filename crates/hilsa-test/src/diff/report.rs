//! What a comparison found.

use super::coverage::Coverage;
use std::fmt;

/// A report lists at most this many branches of each shader.
const MOST_BRANCHES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    pub tally: Tally,
    pub coverage: [Coverage; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Same,
    Different(Difference),
    /// Too little ran to tell, for this reason.
    Inconclusive(String),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// What differs, such as `SV_TARGET0.x of invocation 3`.
    pub subject: String,
    /// What each shader makes of it.
    pub values: [String; 2],
    /// The inputs that show it, a line for each. Empty if the declarations differ.
    pub inputs: Vec<String>,
}

/// How much was compared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// How many sets of inputs both shaders ran to the end on.
    pub trials: u32,
    /// The numbers written that were equal, or nearly.
    pub agreed: u64,
    /// Those that were unequal, but that each shader leaves undefined.
    pub undefined: [u64; 2],
    /// Those that were far apart, but that rounding moves as far.
    pub lost_in_rounding: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.trials += other.trials;
        self.agreed += other.agreed;
        self.undefined = [0, 1].map(|side| self.undefined[side] + other.undefined[side]);
        self.lost_in_rounding += other.lost_in_rounding;
    }
}

impl Difference {
    /// One that shows without running anything.
    pub(super) fn declared(subject: impl Into<String>, values: [String; 2]) -> Difference {
        Difference { subject: subject.into(), values, inputs: Vec::new() }
    }
}

impl Report {
    /// Of two things that are too unlike to run.
    pub fn unlike(subject: &str, values: [&str; 2]) -> Report {
        Report::without_trials(Verdict::Different(Difference::declared(subject, values.map(String::from))))
    }

    pub fn without_trials(verdict: Verdict) -> Report {
        Report { verdict, tally: Tally::default(), coverage: Default::default() }
    }

    pub(super) fn swap_sides(&mut self) {
        self.tally.undefined.reverse();
        self.coverage.reverse();
        if let Verdict::Different(difference) = &mut self.verdict {
            difference.values.reverse();
        }
    }

    fn write_extent(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Tally { trials, agreed, undefined, lost_in_rounding } = self.tally;
        let [a, b] = self.coverage.each_ref().map(|it| (it.share() * 100.0).floor());
        write!(f, "\n{trials} trials ran {a}% of A and {b}% of B; {agreed} numbers agreed")?;
        let others = [
            (undefined[0], "undefined in A"),
            (undefined[1], "undefined in B"),
            (lost_in_rounding, "lost in rounding"),
        ];
        others.iter().filter(|it| it.0 > 0).try_for_each(|(count, fate)| write!(f, ", {count} were {fate}"))?;
        for (side, Coverage { missed_branches: missed, .. }) in ["A", "B"].iter().zip(&self.coverage) {
            if !missed.is_empty() {
                write!(f, "\nnever ran in {side}: {}", missed[..missed.len().min(MOST_BRANCHES)].join(", "))?;
            }
            if missed.len() > MOST_BRANCHES {
                write!(f, ", and {} more", missed.len() - MOST_BRANCHES)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Same => write!(f, "same"),
            Verdict::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
            Verdict::Different(Difference { subject, values: [a, b], inputs }) => {
                write!(f, "different: {subject}\n  A: {a}\n  B: {b}")?;
                if inputs.is_empty() { Ok(()) } else { write!(f, "\nwith these inputs:\n  {}", inputs.join("\n  ")) }
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        if self.tally.trials == 0 || matches!(self.verdict, Verdict::Different(_)) {
            Ok(())
        } else {
            self.write_extent(f)
        }
    }
}
