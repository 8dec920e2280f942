//! What a comparison found.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// How many sets of inputs both shaders ran to the end on.
    pub trials: u32,
    /// For each shader, the share of its instructions that ran, from 0 to 1.
    pub coverage: [f32; 2],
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.verdict {
            Verdict::Same => writeln!(f, "same")?,
            Verdict::Inconclusive(reason) => writeln!(f, "inconclusive: {reason}")?,
            Verdict::Different(Difference { subject, values: [a, b], inputs }) => {
                writeln!(f, "different: {subject}\n  A: {a}\n  B: {b}")?;
                if !inputs.is_empty() {
                    writeln!(f, "with these inputs:\n  {}", inputs.join("\n  "))?;
                }
            }
        }
        let [a, b] = self.coverage.map(|share| (share * 100.0).floor());
        write!(f, "{} trials ran {a}% of A and {b}% of B", self.trials)
    }
}
