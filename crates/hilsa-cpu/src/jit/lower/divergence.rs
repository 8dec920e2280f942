//! Which values all lanes share, and which regions they go through together.

use hilsa_ir::{Builtin, Effect, Function, InstId, Op};

/// An `Exit` or a `Continue`, by the region that it names. A return leaves the function, whose opener is instruction 0.
pub(super) type Way = (Op, InstId);

/// Indexed by instruction.
pub(super) struct Divergence {
    /// The value may differ between lanes.
    pub varies: Vec<bool>,
    /// For an opener: lanes may come to the region's end, or to its next turn, at different times.
    pub splits: Vec<bool>,
    /// For an opener: the ways that lead from inside it to regions around it.
    pub escapes: Vec<Vec<Way>>,
    /// The opener of the region that an instruction stands in.
    parents: Vec<InstId>,
    /// For an opener: the instructions that leave or continue it.
    sites: Vec<Vec<InstId>>,
}

impl Divergence {
    pub fn of(function: &Function, is_builtin_uniform: impl Fn(Builtin) -> bool) -> Divergence {
        let count = function.insts().len();
        let mut this = Divergence {
            varies: vec![false; count],
            splits: vec![false; count],
            escapes: vec![Vec::new(); count],
            parents: vec![InstId(0); count],
            sites: vec![Vec::new(); count],
        };
        let mut open = Vec::new();
        for (id, inst) in function.iter() {
            this.parents[id.index()] = open.last().copied().unwrap_or(InstId(0));
            match inst.op {
                Op::End => drop(open.pop()),
                Op::Exit | Op::Continue => this.add_site(id, (inst.op, inst.link()), &open),
                Op::Return | Op::Terminate => this.add_site(id, (Op::Exit, InstId(0)), &open),
                op if op.opens_region() => open.push(id),
                _ => {}
            }
        }
        loop {
            let before = this.progress();
            function.iter().for_each(|(id, _)| this.follow(function, id, &is_builtin_uniform));
            this.close(function, InstId(0));
            if this.progress() == before {
                return this;
            }
        }
    }

    fn add_site(&mut self, site: InstId, way: Way, open: &[InstId]) {
        self.sites[way.1.index()].push(site);
        for region in open.iter().rev().take_while(|&&region| region != way.1) {
            let escapes = &mut self.escapes[region.index()];
            escapes.extend((!escapes.contains(&way)).then_some(way));
        }
    }

    fn progress(&self) -> usize {
        self.varies.iter().chain(&self.splits).filter(|&&it| it).count()
    }

    /// The regions between a site and the one that it names.
    fn between(&self, site: InstId, target: InstId) -> impl Iterator<Item = InstId> {
        let parent = |id: &InstId| Some(self.parents[id.index()]);
        std::iter::successors(parent(&site), parent).take_while(move |&region| region != target)
    }

    fn close(&mut self, function: &Function, opener: InstId) {
        let sites = &self.sites[opener.index()];
        let splits = self.splits[opener.index()]
            || sites.iter().any(|&site| self.between(site, opener).any(|region| self.splits[region.index()]));
        // One way into the next turn brings one value, unless an inner loop lets lanes take it at different times.
        let loops_around = |site| self.between(site, opener).filter(|&it| function[it].op == Op::Loop).count();
        let continues = sites.iter().filter(|&&site| function[site].op == Op::Continue);
        let has_many_ways = continues.map(|&site| 1 + loops_around(site)).sum::<usize>() > 1;
        self.splits[opener.index()] = splits;
        for inst in sites.iter().map(|&site| &function[site]) {
            let (first, is_mixed) = match inst.op {
                Op::Continue => (opener.index() + 1, splits && has_many_ways),
                _ => (function[opener].link().index() + 1, splits),
            };
            for (index, arg) in function.args(inst).iter().enumerate() {
                self.varies[first + index] |= is_mixed || self.varies[arg.inst().index()];
            }
        }
    }

    fn follow(&mut self, function: &Function, id: InstId, is_builtin_uniform: impl Fn(Builtin) -> bool) {
        let (inst, args) = (&function[id], function.args(&function[id]));
        let has_varying_operand = args.iter().any(|arg| self.varies[arg.inst().index()]);
        match inst.op {
            Op::If | Op::Switch => self.splits[id.index()] |= has_varying_operand,
            Op::Loop => {
                for (param, arg) in function.params(id).zip(args) {
                    self.varies[param.index()] |= self.varies[arg.inst().index()];
                }
            }
            Op::End => self.close(function, inst.link()),
            Op::Param | Op::Result => {}
            Op::Builtin => self.varies[id.index()] = !is_builtin_uniform(Builtin::from_imm(inst.imm)),
            op => self.varies[id.index()] |= has_varying_operand || !follows_operands(op),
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
