//! The rules by which Microsoft's assembler, and the runtime, refuse a program.

mod flow;
mod operands;
mod order;
mod profile;
mod registers;

use super::{Instruction, Opcode, Version};

/// Why an instruction, or the whole program, is refused.
type Verdict = Result<(), String>;

/// Refuses with a formatted message unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}
use require;

/// Checks a program's instructions one by one, in order.
pub(super) struct Checker {
    version: Version,
    flow: flow::FlowChecker,
    order: order::OrderChecker,
    registers: registers::RegisterChecker,
}

impl Checker {
    pub fn new(version: Version) -> Self {
        Self {
            version,
            flow: flow::FlowChecker::default(),
            order: order::OrderChecker::default(),
            registers: registers::RegisterChecker::default(),
        }
    }

    pub fn instruction(&mut self, inst: &Instruction) -> Verdict {
        let version = self.version;
        require!(version.has(inst.opcode), "{version} has no `{}`", name(inst, version));
        operands::check(inst, version)?;
        self.flow.instruction(inst, version)?;
        self.order.instruction(inst, version)?;
        self.registers.instruction(inst, version)
    }

    pub fn end(&self) -> Verdict {
        self.flow.end(self.version)?;
        self.order.end(self.version)?;
        self.registers.end(self.version)
    }
}

fn name(inst: &Instruction, version: Version) -> &'static str {
    super::listing::mnemonic(inst.opcode, inst.controls, version)
}

fn is_declaration(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Dcl | Opcode::Def | Opcode::DefI | Opcode::DefB)
}
