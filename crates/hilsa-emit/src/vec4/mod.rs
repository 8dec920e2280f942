//! The machine form that DXBC and Direct3D 9 output share: instructions on four-lane registers.
//!
//! A [`Selector`] gives every value a temporary of its own and joins them with moves, generously. The passes then only
//! ever remove instructions. Since sources have swizzles, a temporary's lanes may end up in any components of one
//! register.

mod allocate;
mod arrange;
mod branches;
mod coalesce;
mod dead_code;
mod forward;
mod liveness;
mod operand;
mod pack;
mod redundant;
mod schedule;
mod select;
mod staging;

pub use operand::{File, Operand, Slot};
pub use schedule::{Batching, Order, Rules};
pub use select::{Selector, Words, split};

use hilsa_ir::source::Span;
use smallvec::SmallVec;

/// What an instruction does. `O` is the target's own operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action<O> {
    Nop,
    Move,
    Target(O),
    /// The operands are the condition, as they are for the three jumps if those have any.
    If(Test),
    Else,
    EndIf,
    Loop,
    EndLoop,
    Switch,
    /// The operands are its labels.
    Case {
        is_default: bool,
    },
    EndSwitch,
    Jump(Jump, Test),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Jump {
    Break,
    Continue,
    Return,
}

/// How a branch reads its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Test {
    /// The target's own code for a comparison; 0 tests one operand against zero.
    pub comparison: u8,
    pub inverted: bool,
}

impl Test {
    pub const fn inverse(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

impl<O> Action<O> {
    const fn is_flow(&self) -> bool {
        !matches!(self, Self::Nop | Self::Move | Self::Target(_))
    }
}

bitflags::bitflags! {
    /// What the passes may do with an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u8 {
        /// Kept even if no result is read.
        const EFFECT = 1;
        /// It can saturate its result.
        const SATURATES = 1 << 1;
        /// It works lane by lane and reads no memory, so two can become one.
        const PACKS = 1 << 2;
        /// It reads the outputs.
        const EMITS = 1 << 3;
        /// Its result must go to a temporary.
        const TEMP_ONLY = 1 << 4;
        /// Its first two sources may change places.
        const COMMUTES = 1 << 5;
        /// Its result should not be in the register of a source.
        const APART = 1 << 6;
    }
}

#[derive(Clone, Debug)]
pub struct Inst<O> {
    pub action: Action<O>,
    pub traits: Traits,
    pub saturate: bool,
    pub precise: bool,
    /// How many operands, at the front, are written.
    pub results: u8,
    pub operands: SmallVec<[Operand; 4]>,
    pub span: Span,
}

impl<O> Inst<O> {
    pub fn new(action: Action<O>, traits: Traits, results: u8, operands: &[Operand]) -> Self {
        let operands = SmallVec::from_slice(operands);
        Self { action, traits, saturate: false, precise: false, results, operands, span: Span::NONE }
    }

    pub fn flow(action: Action<O>, operands: &[Operand]) -> Self {
        Self::new(action, Traits::EFFECT, 0, operands)
    }

    pub fn copy(to: Operand, from: Operand) -> Self {
        let is_memory = [to, from].iter().any(|operand| matches!(operand.file, File::Memory(_)));
        let traits = if is_memory { Traits::empty() } else { Traits::PACKS };
        Self::new(Action::Move, traits, 1, &[to, from.following()])
    }

    pub fn results(&self) -> &[Operand] {
        &self.operands[..self.results.into()]
    }

    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.results.into()..]
    }

    /// The result whose lanes the following sources line up with.
    pub fn leader(&self) -> Option<&Operand> {
        self.results().iter().find(|result| result.file != File::Null)
    }

    /// A move that keeps every bit.
    fn is_plain_move(&self) -> bool {
        matches!(self.action, Action::Move) && !self.saturate && !self.operands[1].is_modified()
    }

    fn for_each_read(&self, mut visit: impl FnMut(Slot)) {
        for (index, operand) in self.operands.iter().enumerate() {
            operand.relative.iter().flatten().for_each(|&slot| visit(slot));
            if index >= self.results.into() {
                operand.slots().for_each(&mut visit);
            }
        }
    }

    fn written(&self) -> impl Iterator<Item = Slot> {
        self.results().iter().flat_map(Operand::slots)
    }

    /// Keeps these lanes of the one result, in this order.
    pub fn pick(&mut self, lanes: &[u8]) {
        let results = usize::from(self.results);
        for (index, operand) in self.operands.iter_mut().enumerate() {
            if index < results && operand.file != File::Null || operand.follows {
                *operand = operand.pick(lanes.iter().copied());
            }
        }
    }

    fn erase(&mut self) {
        *self = Self::new(Action::Nop, Traits::empty(), 0, &[]);
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Temp {
    /// Its lanes must be the components of the same numbers.
    pinned: bool,
    /// If it receives a region's result: where the code after that region starts.
    join: u32,
}

/// One function.
#[derive(Debug)]
pub struct Program<O> {
    pub insts: Vec<Inst<O>>,
    temps: Vec<Temp>,
    /// The target has few swizzles, so the lanes of a vector should stay where they are.
    pub keeps_lanes: bool,
}

impl<O: Copy + Eq + std::hash::Hash> Program<O> {
    /// Removes what moves and branches it can, and joins instructions into wider ones.
    pub fn optimize(&mut self) {
        let reads = dead_code::remove(self);
        forward::forward_moves(self, reads);
        self.drop_nops();
        let mut ranges = liveness::Ranges::new(self);
        coalesce::coalesce(self, &mut ranges);
        branches::hoist_moves(self, &ranges);
        self.drop_nops();
        branches::simplify(self);
        pack::pack(self);
        self.drop_nops();
    }

    /// Turns temporaries into registers, and gives how many those are.
    pub fn allocate(&mut self) -> u32 {
        let ranges = liveness::Ranges::new(self);
        let count = allocate::allocate(self, &ranges);
        redundant::remove_moves(self, count);
        count
    }
}

impl<O> Program<O> {
    fn drop_nops(&mut self) {
        self.insts.retain(|inst| !matches!(inst.action, Action::Nop));
    }

    fn slot_count(&self) -> usize {
        4 * self.temps.len()
    }

    fn rename(&mut self, mut home: impl FnMut(Slot) -> Slot) {
        for operand in self.insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            operand.rename(&mut home);
        }
    }
}

/// Where slots have gone as temporaries were merged.
struct Homes(Vec<Slot>);

impl Homes {
    fn new(slot_count: usize) -> Self {
        Self((0..slot_count).map(Slot::from_index).collect())
    }

    fn find(&mut self, mut slot: Slot) -> Slot {
        while self.0[slot.index()] != slot {
            let next = self.0[self.0[slot.index()].index()];
            self.0[slot.index()] = next;
            slot = next;
        }
        slot
    }

    fn redirect(&mut self, from: Slot, to: Slot) {
        self.0[from.index()] = to;
    }
}

/// Gives each lane in `lanes` a component of its own that `fits`, trying them in the order of `preference`.
fn place_lanes(
    lanes: u8,
    taken: u8,
    preference: &impl Fn(u8) -> [u8; 4],
    fits: &mut impl FnMut(u8, u8) -> bool,
) -> Option<[u8; 4]> {
    if lanes == 0 {
        return Some([0; 4]);
    }
    let lane = lanes.trailing_zeros() as u8;
    for component in preference(lane) {
        if taken >> component & 1 == 0
            && fits(lane, component)
            && let Some(mut places) = place_lanes(lanes & (lanes - 1), taken | 1 << component, preference, fits)
        {
            places[usize::from(lane)] = component;
            return Some(places);
        }
    }
    None
}

pub fn lanes_of(mask: u8) -> impl Iterator<Item = u8> + Clone {
    (0..4).filter(move |lane| mask >> lane & 1 != 0)
}
