//! Choosing the new groups of lanes, and keeping those that save instructions.

use crate::builder::Level;
use crate::{Effect, Flags, Function, Inst, InstId, Op, Operand, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The lane of a new vector instruction that computes an old lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Home {
    pub group: usize,
    pub lane: usize,
}

/// `weight * row`, with a scalar weight, or [`Operand::NONE`] for 1.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub weight: Operand,
    pub row: Operand,
}

pub(super) enum Regrouping {
    Regrouped([Home; 4]),
    /// It is the sum of these terms, and becomes a dot product for each lane.
    Dots(SmallVec<[Term; 4]>),
    /// It is a part of a later sum.
    Absorbed,
}

/// The register that a lane will be in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Constant,
    Inst(InstId),
    Group(usize),
    /// The same lane of an instruction, for all lanes of its user.
    Splat(Operand),
}

#[derive(Default)]
pub(super) struct Plan {
    regroupings: FxHashMap<InstId, Regrouping>,
    /// The old lanes that each new instruction computes.
    pub groups: Vec<SmallVec<[Operand; 4]>>,
}

impl Plan {
    pub fn new(function: &Function, level: Level) -> Self {
        let mut plan = Self::default();
        let is_row = |(id, inst): (InstId, &Inst)| {
            inst.op == Op::Compose && plan.is_transposed(function, Operand::whole(id, inst.ty.lanes()))
        };
        if function.iter().any(is_row) {
            plan.choose_fates(function, level);
            plan.drop_losses(function);
        }
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.regroupings.is_empty()
    }

    pub fn regrouping(&self, id: InstId) -> Option<&Regrouping> {
        self.regroupings.get(&id)
    }

    pub fn home(&self, lane: Operand) -> Option<Home> {
        match self.regrouping(lane.inst())? {
            Regrouping::Regrouped(homes) => Some(homes[lane.source_lane(0)]),
            _ => None,
        }
    }

    fn source(&self, function: &Function, lane: Operand) -> Source {
        let lane = function.lane_source(lane);
        match self.home(lane) {
            Some(home) => Source::Group(home.group),
            None if function.def(lane).op == Op::Const => Source::Constant,
            None => Source::Inst(lane.inst()),
        }
    }

    /// Whether a value's lanes are at one place in as many different vectors, as those of a row are in columns.
    fn is_transposed(&self, function: &Function, value: Operand) -> bool {
        let lanes = || (0..value.lanes()).map(|lane| function.lane_source(value.lane(lane)));
        let place = |lane: Operand| match self.source(function, lane) {
            Source::Group(_) => Some(None),
            Source::Inst(id) if function[id].ty.lanes() > 1 => Some(Some(lane.source_lane(0))),
            _ => None,
        };
        let first = place(function.lane_source(value.lane(0)));
        first.is_some()
            && lanes().all(|lane| place(lane) == first)
            && moves(lanes().map(|lane| self.source(function, lane))) != 0
    }

    fn choose_fates(&mut self, function: &Function, level: Level) {
        let uses = function.use_counts();
        // The groups that have room. Each is computed where its first lane was, so all must be in one arm.
        let mut open: FxHashMap<(Op, Scalar, Flags, [Source; 4]), usize> = FxHashMap::default();
        for (id, inst) in function.iter() {
            if inst.op.effect() == Effect::Marker && !open.is_empty() {
                open = FxHashMap::default();
            }
            let args = function.args(inst);
            if inst.op.effect() != Effect::Pure
                || inst.ty.lanes() < 2
                || !function.is_lanewise(inst)
                || !args.iter().any(|&arg| self.is_transposed(function, arg))
            {
                continue;
            }
            if let Some((earlier, terms)) = self.as_dots(function, &uses, inst).filter(|_| level >= Level::Relaxed) {
                if let Some(Regrouping::Regrouped(homes)) = self.regroupings.insert(earlier, Regrouping::Absorbed) {
                    // Its lanes are never computed now. Others of their groups take their places.
                    homes[..inst.ty.lanes()].iter().for_each(|home| self.leave_group(home.group, earlier));
                }
                self.regroupings.insert(id, Regrouping::Dots(terms));
                continue;
            }
            let mut homes = [Home::default(); 4];
            for (lane, home) in homes.iter_mut().enumerate().take(inst.ty.lanes()) {
                let mut sources = [Source::Constant; 4];
                for (source, &arg) in sources.iter_mut().zip(args) {
                    *source = match self.source(function, arg.lane(lane)) {
                        Source::Inst(_) if is_splat(arg) => Source::Splat(function.lane_source(arg.lane(0))),
                        other => other,
                    };
                }
                let group = open.entry((inst.op, inst.ty.scalar(), inst.flags, sources)).or_insert(usize::MAX);
                if self.groups.get(*group).is_none_or(|members| members.len() == 4) {
                    *group = self.groups.len();
                    self.groups.push(SmallVec::new());
                }
                *home = Home { group: *group, lane: self.groups[*group].len() };
                self.groups[*group].push(Operand::whole(id, inst.ty.lanes()).lane(lane));
            }
            self.regroupings.insert(id, Regrouping::Regrouped(homes));
        }
    }

    fn leave_group(&mut self, group: usize, leaver: InstId) {
        self.groups[group].retain(|member| member.inst() != leaver);
        for (lane, member) in self.groups[group].iter().enumerate() {
            if let Some(Regrouping::Regrouped(homes)) = self.regroupings.get_mut(&member.inst()) {
                homes[member.source_lane(0)].lane = lane;
            }
        }
    }

    /// The sum so far and all the terms, if an instruction adds one more row of the same columns to it.
    fn as_dots(&self, function: &Function, uses: &[u32], inst: &Inst) -> Option<(InstId, SmallVec<[Term; 4]>)> {
        let product = |a: Operand, b: Operand| {
            let (weight, row) = [(a, b), (b, a)].into_iter().find(|pair| is_splat(pair.0))?;
            Some(Term { weight: weight.lane(0), row })
        };
        let plain = |row| Some(Term { weight: Operand::NONE, row });
        let readings = match (inst.op, function.args(inst)) {
            (Op::Mad, &[a, b, sum]) => [(sum, product(a, b)), (sum, None)],
            (Op::FAdd, &[a, b]) => [(a, plain(b)), (b, plain(a))],
            _ => return None,
        };
        readings.into_iter().find_map(|(sum, last)| {
            let def = function.def(sum);
            let is_free = !(inst.flags | def.flags).contains(Flags::PRECISE) && inst.ty.scalar() == Scalar::F32;
            (is_free && uses[sum.inst().index()] == 1 && sum == Operand::whole(sum.inst(), def.ty.lanes()))
                .then_some(())?;
            let mut terms = match (self.regrouping(sum.inst()), def.op, function.args(def)) {
                (Some(Regrouping::Dots(terms)), ..) if terms.len() < 4 => terms.clone(),
                (_, Op::FMul, &[a, b]) => SmallVec::from_elem(product(a, b)?, 1),
                _ => return None,
            };
            terms.push(last?);
            let is_column = |lane| moves(terms.iter().map(|term| self.source(function, term.row.lane(lane)))) == 0;
            (0..sum.lanes()).all(is_column).then_some((sum.inst(), terms))
        })
    }

    /// Gives up each connected set of changes that does not save instructions.
    fn drop_losses(&mut self, function: &Function) {
        let mut sets = Sets::new(function.insts().len());
        let (mut counted_groups, mut counted_rows) = (FxHashSet::default(), FxHashSet::default());
        for (id, inst) in function.iter().filter(|(_, inst)| inst.op != Op::Compose) {
            let (regrouping, cost) =
                (self.regrouping(id), i32::from(!matches!(inst.op, Op::Bitcast | Op::FNeg | Op::FAbs)));
            for &arg in function.args(inst).iter().filter(|arg| arg.is_some()) {
                let lanes = || (0..arg.lanes()).map(|lane| function.lane_source(arg.lane(lane)));
                let changed = || lanes().map(Operand::inst).filter(|&source| self.regrouping(source).is_some());
                let Some(owner) = regrouping.map(|_| id).or_else(|| changed().next()) else { continue };
                let is_dots = |source: &InstId| matches!(self.regrouping(*source), Some(Regrouping::Dots(_)));
                changed()
                    .filter(|source| regrouping.is_none() || !is_dots(source))
                    .for_each(|source| sets.join(owner, source));
                if counted_rows.insert((arg, regrouping.is_some())) {
                    let before = moves(lanes().map(|lane| Source::Inst(lane.inst())));
                    let after =
                        if regrouping.is_some() { 0 } else { moves(lanes().map(|lane| self.source(function, lane))) };
                    sets.add_gain(owner, before - after);
                }
            }
            match regrouping {
                Some(Regrouping::Regrouped(homes)) => {
                    sets.add_gain(id, cost);
                    for home in &homes[..inst.ty.lanes()] {
                        self.groups[home.group].iter().for_each(|member| sets.join(id, member.inst()));
                        sets.add_gain(id, -cost * i32::from(counted_groups.insert(home.group)));
                    }
                }
                Some(Regrouping::Dots(_)) => sets.add_gain(id, 1 - inst.ty.lanes() as i32),
                Some(Regrouping::Absorbed) => sets.add_gain(id, 1),
                None => {}
            }
        }
        self.regroupings.retain(|&id, _| sets.gain(id) > 0);
    }
}

fn is_splat(value: Operand) -> bool {
    value.splat(value.lanes()) == value
}

/// How many moves bring lanes from these registers into one.
fn moves(sources: impl Iterator<Item = Source>) -> i32 {
    let mut distinct = SmallVec::<[Source; 4]>::new();
    sources.for_each(|source| distinct.extend((!distinct.contains(&source)).then_some(source)));
    if distinct.len() > 1 { distinct.len() as i32 } else { 0 }
}

/// Disjoint sets of instructions, each with the number of instructions that its changes save.
struct Sets {
    parents: Vec<u32>,
    gains: Vec<i32>,
}

impl Sets {
    fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect(), gains: vec![0; count] }
    }

    fn root(&mut self, id: InstId) -> usize {
        let mut at = id.index();
        while self.parents[at] as usize != at {
            self.parents[at] = self.parents[self.parents[at] as usize];
            at = self.parents[at] as usize;
        }
        at
    }

    fn join(&mut self, a: InstId, b: InstId) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[b] = a as u32;
            self.gains[a] += self.gains[b];
        }
    }

    fn add_gain(&mut self, id: InstId, gain: i32) {
        let root = self.root(id);
        self.gains[root] += gain;
    }

    fn gain(&mut self, id: InstId) -> i32 {
        let root = self.root(id);
        self.gains[root]
    }
}
