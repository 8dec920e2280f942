//! Looking into a run, and changing what it computes.

use super::Value;
use crate::operations::{Answer, Step, Storage};
use hilsa_ir::{Constant, InstId, Operand};

/// An instruction of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// An index into the module's functions.
    pub function: usize,
    /// The instruction within that function.
    pub inst: InstId,
}

/// Gives the interpreter its memory, and hears of each step. By default nothing changes.
pub trait Watcher {
    /// The resources, and group-shared memory.
    fn storage(&mut self) -> &mut dyn Storage;

    /// Some lanes have come to an instruction.
    fn reached(&mut self, _site: Site) {}

    /// A lane has done arithmetic.
    fn computed(&mut self, _site: Site, _step: Step, _lane: usize, _operands: &[Constant], _result: &mut Constant) {}

    /// A lane has done any other operation. Gives the value that it gets.
    fn answered(&mut self, _site: Site, _step: Step, _lane: usize, answer: Answer) -> Value {
        let (Answer::Exact(value) | Answer::Open(value)) = answer;
        value
    }

    /// A lane chooses an arm of an `if` or a `switch`.
    fn branched(&mut self, _site: Site, _step: Step, _lane: usize) {}

    /// A lane hands values to a region's parameters or results, which start at `first`.
    fn passed(&mut self, _first: Site, _values: &[Operand], _lane: usize) {}

    /// What an element of an array holds before it is written.
    fn unset(&mut self, _array: usize) -> Value {
        Value::default()
    }
}
