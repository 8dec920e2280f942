//! Flow control: blocks that match, their depth, and subroutines.

use super::{Verdict, require};
use crate::d3d9::{File, Instruction, Opcode, Version};
use std::collections::BTreeMap;

const MOST_BRANCH_DEPTH: usize = 24;
/// How many static flow instructions `vs_2_0` and `vs_2_x` allow: `if`, `else`, `rep`, `loop` and calls that depend on no
/// computed value.
const MOST_STATIC_INSTRUCTIONS: u32 = 16;

#[derive(Default)]
pub(super) struct FlowChecker {
    /// The instructions that open blocks, outermost first, and whether each is static.
    open: Vec<(Opcode, bool)>,
    static_instructions: u32,
    has_returned: bool,
    /// How many calls deep the code in hand may be: 0 in the main program.
    call_depth: u32,
    /// By label: the greatest depth at which it is called, and whether it has been defined.
    labels: BTreeMap<u16, (u32, bool)>,
}

impl FlowChecker {
    pub fn instruction(&mut self, inst: &Instruction, version: Version) -> Verdict {
        use Opcode::*;
        let (opcode, name) = (inst.opcode, inst.opcode.name());
        require!(
            self.has_returned == (opcode == Label),
            "a `label` comes directly after each `ret` but the last, and nowhere else"
        );
        self.has_returned = opcode == Ret;
        let innermost = self.open.last().map(|block| block.0);
        let is_placed = match opcode {
            Else => matches!(innermost, Some(If | IfC)),
            EndIf => matches!(innermost, Some(If | IfC | Else)),
            EndRep => innermost == Some(Rep),
            EndLoop => innermost == Some(Loop),
            Break | BreakC | BreakP => self.depth(&[Rep, Loop]) > 0,
            _ => true,
        };
        require!(is_placed, "this `{name}` matches nothing that is open");
        require!(opcode != Ret || self.open.is_empty(), "`ret` cannot be inside a block");
        let mut registers = inst.sources.iter().map(|it| it.register).chain(inst.destination.map(|it| it.register));
        let uses_counter = registers.any(|it| matches!(it.relative, Some((File::Loop, _))));
        require!(!uses_counter || self.depth(&[Loop]) > 0 || self.call_depth > 0, "`aL` counts only inside a `loop`");

        let closed = matches!(opcode, Else | EndIf | EndRep | EndLoop).then(|| self.open.pop()).flatten();
        let is_static = match opcode {
            If | CallNz => inst.sources.iter().any(|it| it.register.file == File::Boolean),
            Else => closed.is_some_and(|block| block.1),
            _ => matches!(opcode, Rep | Loop | Call),
        };
        if matches!(opcode, If | IfC | Else | Rep | Loop) {
            self.open.push((opcode, is_static));
        }
        self.static_instructions += u32::from(is_static);
        self.limits(version)?;
        if matches!(opcode, Call | CallNz | Label) { self.subroutine(inst, version) } else { Ok(()) }
    }

    fn depth(&self, openers: &[Opcode]) -> usize {
        self.open.iter().filter(|block| openers.contains(&block.0)).count()
    }

    fn limits(&self, version: Version) -> Verdict {
        use Opcode::*;
        let most = most_loops_and_calls(version);
        require!(self.depth(&[Rep, Loop]) <= most as usize, "{version} nests loops at most {most} deep");
        for is_static in [false, true] {
            let branches = self.open.iter().filter(|it| matches!(it.0, If | IfC | Else) && it.1 == is_static);
            require!(
                branches.count() <= MOST_BRANCH_DEPTH,
                "{version} nests branches at most {MOST_BRANCH_DEPTH} deep"
            );
        }
        let is_counted = !version.is_pixel && matches!(version.model(), (2, 0 | 1));
        let fits = !is_counted || self.static_instructions <= MOST_STATIC_INSTRUCTIONS;
        require!(fits, "{version} has at most {MOST_STATIC_INSTRUCTIONS} instructions of static flow control");
        Ok(())
    }

    fn subroutine(&mut self, inst: &Instruction, version: Version) -> Verdict {
        let number = inst.sources[0].register.number;
        let (depth, is_defined) = self.labels.entry(number).or_insert((1, false));
        require!(!*is_defined, "`l{number}` is defined above, but a label is defined once, after all calls to it");
        if inst.opcode == Opcode::Label {
            (self.call_depth, *is_defined) = (*depth, true);
        } else {
            *depth = (*depth).max(self.call_depth + 1);
            let most = most_loops_and_calls(version);
            require!(*depth <= most, "{version} nests calls at most {most} deep");
        }
        Ok(())
    }

    pub fn end(&self, version: Version) -> Verdict {
        if let Some((opener, _)) = self.open.last() {
            return Err(format!("an earlier `{}` is not closed", opener.name()));
        }
        if let Some((number, _)) = self.labels.iter().find(|label| !label.1.1) {
            return Err(format!("`l{number}` is called, but never defined"));
        }
        require!(self.call_depth == 0 || self.has_returned, "a subroutine of {version} ends with `ret`");
        Ok(())
    }
}

fn most_loops_and_calls(version: Version) -> u32 {
    if version.model() == (2, 0) { 1 } else { 4 }
}
