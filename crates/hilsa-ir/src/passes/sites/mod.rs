//! What a front end can learn about its source only from optimised code.
//!
//! It numbers the places in the source that it wants to hear of, from 1, and puts such a *site* in the `imm` of an
//! [`Op::Undefined`], an [`Op::Trap`], an [`Op::Pow`], a signed division or a derivative. Those that survive
//! optimisation come back as [`Finding`]s, and no site reaches a back end.

mod divergence;
mod unset;

pub(super) use divergence::find_varying_loops;
pub(super) use unset::resolve_unset;

use super::{Result, Rewriter, remove_dead_code, rewrite_functions, set_hints};
use crate::builder::Level;
use crate::range::Ranges;
use crate::{Effect, Function, Hint, Inst, Module, Op};

/// A fact about a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    pub site: u32,
    pub fact: Fact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// A trap, an invalid value or a division is still in the code.
    Survives,
    /// A power is taken with a logarithm, of what may be negative.
    NegativeBase,
    /// A derivative is in a loop whose turns neighbouring pixels may not all take.
    VaryingLoop { is_rolled: bool },
    /// An operation reads a value that no path has set.
    UnsetOperand,
    /// A value is needed on a path that has not set it, but which may never be taken.
    UnsetOnSomePath,
    /// A store, which has been left out, gave these lanes of an output or a patch constant no value.
    UnsetOutput { store: Op, element: u32, lanes: u8 },
}

fn carries_site(inst: &Inst) -> bool {
    inst.imm != 0 && (matches!(inst.op, Op::SDiv | Op::SRem) || inst.op.effect() == Effect::Derivative)
}

/// Reports the sites that are left once loops are unrolled, and takes them away. Only unset values stay, for
/// [`resolve_unset`].
pub(super) fn settle(module: &mut Module, level: Level, findings: &mut Vec<Finding>) -> Result {
    // DXC's SPIR-V passes the wish on to the driver.
    if module.interface.properties.dxc_interface.is_none() {
        set_hints(module, |function, id| (function[id].hint() == Hint::UnrollIfBounded).then_some(Hint::None));
    }
    let has_sites = |module: &Module| {
        let is_site = |inst: &Inst| matches!(inst.op, Op::Undefined | Op::Trap | Op::Pow) || carries_site(inst);
        module.functions.iter().any(|function| function.insts().iter().any(is_site))
    };
    if !has_sites(module) {
        return Ok(());
    }
    remove_dead_code(module)?;
    rewrite_functions(module, "settling sites", |module, function| {
        unset::find_unset_operands(module, function, findings);
        settle_function(function, module, level, findings)
    })
}

fn settle_function(
    function: &Function,
    module: &Module,
    level: Level,
    findings: &mut Vec<Finding>,
) -> Result<Function> {
    let ranges = std::cell::LazyCell::new(|| Ranges::new(function, module));
    let mut rewriter = Rewriter::new(function);
    rewriter.builder.level = level;
    for (id, inst) in function.iter() {
        let mut report = |fact| findings.push(Finding { site: inst.imm, fact });
        match inst.op {
            Op::Trap => report(Fact::Survives),
            Op::Undefined if inst.mask != 0 => {
                report(Fact::Survives);
                let zero = rewriter.builder.zero(inst.ty);
                rewriter.define(id, zero);
            }
            Op::Pow => {
                let base = function.args(inst)[0];
                if (0..base.lanes()).any(|lane| ranges.of(base.lane(lane)).low < 0.0) {
                    report(Fact::NegativeBase);
                }
                let args = rewriter.args(id);
                let power = rewriter.builder.power_by_logarithm(inst.flags, args[0], args[1]);
                rewriter.define(id, power);
            }
            Op::StoreOutput | Op::StorePatch => unset::store_set_lanes(&mut rewriter, inst, findings),
            _ if carries_site(inst) => {
                if inst.op.effect() != Effect::Derivative {
                    report(Fact::Survives);
                }
                let args = rewriter.args(id);
                let value = rewriter.builder.emit(inst.with_imm(0), &args);
                rewriter.define(id, value);
            }
            _ => rewriter.copy(id),
        }
    }
    rewriter.finish()
}
