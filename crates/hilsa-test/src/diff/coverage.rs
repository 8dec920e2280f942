//! How much of a shader has run, and which branches have not.

use hilsa_ir::{Effect, Function, Inst, InstId, Module, Op};

/// What the trials have run of one shader.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    pub instructions: u32,
    pub instructions_run: u32,
    /// The arms that never ran, though their `if` or `switch` did, such as `the else of if 3 (12 instructions)`.
    /// Each kind is numbered from 1 in the order of the code.
    pub missed_branches: Vec<String>,
}

fn is_work(inst: &Inst) -> bool {
    !matches!(inst.op, Op::Nop | Op::Const | Op::Unset | Op::Unreachable | Op::Exit)
        && inst.op.effect() != Effect::Marker
}

impl Coverage {
    /// `reached` says for each function which instructions have run.
    pub(super) fn of(module: &Module, reached: &[Vec<bool>]) -> Coverage {
        let (mut coverage, mut counts) = (Coverage::default(), [0; 2]);
        for (function, reached) in module.functions.iter().zip(reached) {
            for (id, inst) in function.iter() {
                coverage.instructions += u32::from(is_work(inst));
                coverage.instructions_run += u32::from(is_work(inst) && reached[id.index()]);
                if matches!(inst.op, Op::If | Op::Switch) {
                    let count = &mut counts[usize::from(inst.op == Op::Switch)];
                    *count += 1;
                    if reached[id.index()] {
                        coverage.add_missed_arms(function, id, *count, reached);
                    }
                }
            }
        }
        coverage
    }

    fn add_missed_arms(&mut self, function: &Function, opener: InstId, number: u32, reached: &[bool]) {
        let body = opener.0..=function[opener].link().0;
        let is_marker = |&id: &InstId| {
            id == opener || matches!(function[id].op, Op::Else | Op::Case | Op::End) && function[id].link() == opener
        };
        let markers: Vec<InstId> = body.map(InstId).filter(is_marker).collect();
        for pair in markers.windows(2) {
            let (marker, arm) = (&function[pair[0]], pair[0].index() + 1..pair[1].index());
            if arm.is_empty() || reached[arm.start] || function.insts()[arm.start].op == Op::Unreachable {
                continue;
            }
            let name = match (marker.op, function.args(marker).first().and_then(|&it| function.constant_u32(it))) {
                (Op::If, _) => format!("the body of if {number}"),
                (Op::Else, _) => format!("the else of if {number}"),
                (_, Some(label)) => format!("case {} of switch {number}", label as i32),
                _ => format!("the default of switch {number}"),
            };
            self.missed_branches.push(match function.insts()[arm].iter().filter(|inst| is_work(inst)).count() {
                0 => name,
                1 => format!("{name} (1 instruction)"),
                size => format!("{name} ({size} instructions)"),
            });
        }
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        if self.instructions == 0 { 1.0 } else { f64::from(self.instructions_run) / f64::from(self.instructions) }
    }
}
