//! Which values all lanes share, and which regions they go through together.

use hilsa_ir::{Builtin, Effect, Function, InstId, Op};

/// An `Exit` or a `Continue`. A return is an exit of the function, whose opener is instruction 0.
struct Site {
    at: InstId,
    target: InstId,
    /// The region that it stands in.
    parent: InstId,
}

/// Indexed by instruction.
pub(super) struct Divergence {
    /// The value may differ between lanes.
    pub varies: Vec<bool>,
    /// For an opener: lanes may come to the region's end, or to its next turn, at different times.
    pub splits: Vec<bool>,
    /// For an opener: the regions around it that are left or continued from inside it.
    pub escapes: Vec<Vec<InstId>>,
}

impl Divergence {
    pub fn of(function: &Function, is_builtin_uniform: impl Fn(Builtin) -> bool) -> Divergence {
        let count = function.insts().len();
        let (mut parents, mut open, mut sites) = (vec![InstId(0); count], vec![InstId(0)], Vec::new());
        for (id, inst) in function.iter() {
            let parent = open.last().copied().unwrap_or(InstId(0));
            parents[id.index()] = parent;
            match inst.op {
                Op::End => drop(open.pop()),
                Op::Exit | Op::Continue => sites.push(Site { at: id, target: inst.link(), parent }),
                Op::Return | Op::Terminate => sites.push(Site { at: id, target: InstId(0), parent }),
                op if op.opens_region() => open.push(id),
                _ => {}
            }
        }
        let between = |site: &Site| {
            let (target, parents) = (site.target, &parents);
            std::iter::successors(Some(site.parent), |it| Some(parents[it.index()])).take_while(move |&it| it != target)
        };
        let mut this =
            Divergence { varies: vec![false; count], splits: vec![false; count], escapes: vec![Vec::new(); count] };
        // For each loop, how many ways lead to its next turn. One inside another loop can be taken more than once.
        let mut continues = vec![0; count];
        for site in &sites {
            for region in between(site) {
                if !this.escapes[region.index()].contains(&site.target) {
                    this.escapes[region.index()].push(site.target);
                }
            }
            if function[site.at].op == Op::Continue {
                continues[site.target.index()] += 1 + between(site).filter(|&it| function[it].op == Op::Loop).count();
            }
        }
        loop {
            let before = this.progress();
            this.follow_values(function, &is_builtin_uniform);
            for site in sites.iter().rev() {
                this.splits[site.target.index()] |= between(site).any(|region| this.splits[region.index()]);
                let (inst, splits) = (&function[site.at], this.splits[site.target.index()]);
                let (first, is_mixed) = match inst.op {
                    Op::Continue => (site.target.index() + 1, splits && continues[site.target.index()] > 1),
                    _ => (function[site.target].link().index() + 1, splits),
                };
                for (index, arg) in function.args(inst).iter().enumerate() {
                    this.varies[first + index] |= is_mixed || this.varies[arg.inst().index()];
                }
            }
            if this.progress() == before {
                return this;
            }
        }
    }

    fn progress(&self) -> usize {
        self.varies.iter().chain(&self.splits).filter(|&&it| it).count()
    }

    fn follow_values(&mut self, function: &Function, is_builtin_uniform: impl Fn(Builtin) -> bool) {
        for (id, inst) in function.iter() {
            let args = function.args(inst);
            let has_varying_operand = args.iter().any(|arg| self.varies[arg.inst().index()]);
            let varies = match inst.op {
                Op::If | Op::Switch => {
                    self.splits[id.index()] |= has_varying_operand;
                    continue;
                }
                Op::Loop => {
                    for (param, arg) in function.params(id).zip(args) {
                        self.varies[param.index()] |= self.varies[arg.inst().index()];
                    }
                    continue;
                }
                Op::Param | Op::Result => continue,
                Op::Builtin => !is_builtin_uniform(Builtin::from_imm(inst.imm)),
                op => has_varying_operand || !follows_operands(op),
            };
            self.varies[id.index()] |= varies;
        }
    }
}

/// Whether equal operands give an equal value in every lane, so that any one lane can stand for all.
fn follows_operands(op: Op) -> bool {
    use Op::*;
    op.is_lanewise() && op.effect() == Effect::Pure
        || matches!(op, Nop | Const | Compose | Bitcast | Any | All | Dot | Handle | SlotHandle | ConstantLoad)
        || matches!(op, BufferLoad | TexelLoad | Size | LevelCount | SampleCount | SamplePosition)
        || matches!(op, InterfaceTable | InterfaceThis)
}
