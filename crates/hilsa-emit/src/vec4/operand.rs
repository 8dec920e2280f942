//! Registers and their lanes.

use std::num::NonZeroU32;

/// One lane of one temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(NonZeroU32);

impl Slot {
    pub fn new(temp: u32, lane: u8) -> Self {
        Self(NonZeroU32::MIN.saturating_add(4 * temp + u32::from(lane)))
    }

    pub(super) fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(super) const fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    pub const fn temp(self) -> u32 {
        (self.0.get() - 1) / 4
    }

    pub const fn lane(self) -> u8 {
        ((self.0.get() - 1) % 4) as u8
    }
}

/// A kind of register. The numbers are the target's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Null,
    Temp,
    Literal,
    /// Never changes.
    Input(u8),
    /// Never read.
    Output(u8),
    /// Read and written in program order.
    Memory(u8),
}

/// Some lanes of a register, in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub file: File,
    /// A literal's words, or the constant part of each index.
    pub values: [u32; 4],
    /// What is added to each index.
    pub relative: [Option<Slot>; 3],
    pub(super) lanes: [u8; 4],
    pub(super) count: u8,
    pub negate: bool,
    pub absolute: bool,
    /// A source whose lanes line up with those of the result. Other sources are read from their first lane on.
    pub follows: bool,
}

impl From<Slot> for Operand {
    fn from(slot: Slot) -> Self {
        Self::new(File::Temp, [slot.temp(), 0, 0, 0], 1).with_lanes([slot.lane()])
    }
}

impl Operand {
    pub const NULL: Self = Self::new(File::Null, [0; 4], 0);

    /// The first `count` lanes of a register.
    pub const fn new(file: File, values: [u32; 4], count: usize) -> Self {
        let (lanes, count) = ([0, 1, 2, 3], count as u8);
        Self { file, values, relative: [None; 3], lanes, count, negate: false, absolute: false, follows: false }
    }

    pub fn literal(words: &[u32]) -> Self {
        let mut values = [0; 4];
        values[..words.len()].copy_from_slice(words);
        Self::new(File::Literal, values, words.len())
    }

    pub fn lanes(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }

    pub fn count(&self) -> usize {
        self.count.into()
    }

    pub fn mask(&self) -> u8 {
        self.lanes().iter().fold(0, |mask, lane| mask | 1 << lane)
    }

    /// The same register with other lanes.
    pub fn with_lanes(mut self, lanes: impl IntoIterator<Item = u8>) -> Self {
        self.count = 0;
        for lane in lanes {
            self.lanes[usize::from(self.count)] = lane;
            self.count += 1;
        }
        self
    }

    /// Those of its lanes that stand at `places`.
    pub fn pick(self, places: impl IntoIterator<Item = u8>) -> Self {
        self.with_lanes(places.into_iter().map(|place| self.lanes[usize::from(place)]))
    }

    pub fn lane(self, place: usize) -> Self {
        self.pick([place as u8])
    }

    pub const fn following(self) -> Self {
        Self { follows: true, ..self }
    }

    pub fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// As [`Operand::negated`], but a literal has its signs changed.
    pub fn negated_float(self) -> Self {
        if self.file == File::Literal {
            Self { values: self.values.map(|word| word ^ 1 << 31), ..self }
        } else {
            self.negated()
        }
    }

    pub const fn is_modified(&self) -> bool {
        self.negate || self.absolute
    }

    /// The words that a literal's lanes pick.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.lanes().iter().map(|&lane| self.values[usize::from(lane)])
    }

    pub fn temp(&self) -> Option<u32> {
        (self.file == File::Temp).then_some(self.values[0])
    }

    /// None unless this is a temporary.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let lanes = if self.file == File::Temp { self.lanes() } else { &[] };
        lanes.iter().map(|&lane| Slot::new(self.values[0], lane))
    }

    pub fn is_same_register(&self, other: &Self) -> bool {
        (self.file, self.values, self.relative) == (other.file, other.values, other.relative)
    }

    pub(super) fn is_same_temp(&self, other: &Self) -> bool {
        self.file == File::Temp && self.is_same_register(other) && self.lanes() == other.lanes()
    }

    /// Whether one operand can hold the lanes of both.
    pub fn joins(&self, other: &Self) -> bool {
        let are_literals = self.file == File::Literal && other.file == File::Literal;
        (are_literals || self.is_same_register(other))
            && (self.negate, self.absolute) == (other.negate, other.absolute)
            && self.count + other.count <= 4
    }

    /// These lanes, then those of an operand that [`Operand::joins`] this one.
    pub fn join(self, other: &Self) -> Self {
        if self.file != File::Literal {
            return self.with_lanes(self.lanes().iter().chain(other.lanes()).copied());
        }
        let mut values = [0; 4];
        self.words().chain(other.words()).zip(&mut values).for_each(|(word, place)| *place = word);
        Self { values, ..self }.with_lanes(0..self.count + other.count)
    }

    /// The component that is read for each of the four components of an instruction whose result is `leader`.
    /// Those that do not matter repeat the first that does.
    pub fn swizzle(&self, leader: Option<&Operand>) -> [u8; 4] {
        let Some(leader) = leader.filter(|_| self.follows) else {
            return std::array::from_fn(|place| self.lanes[if place < self.count() { place } else { 0 }]);
        };
        let lowest = leader.lanes().iter().zip(self.lanes()).min();
        let mut swizzle = [lowest.map_or(0, |pair| *pair.1); 4];
        leader.lanes().iter().zip(self.lanes()).for_each(|(&to, &from)| swizzle[usize::from(to)] = from);
        swizzle
    }

    pub(super) fn rename(&mut self, home: &mut impl FnMut(Slot) -> Slot) {
        self.relative.iter_mut().flatten().for_each(|slot| *slot = home(*slot));
        if let Some(temp) = self.temp() {
            for lane in &mut self.lanes[..self.count.into()] {
                let slot = home(Slot::new(temp, *lane));
                (self.values[0], *lane) = (slot.temp(), slot.lane());
            }
        }
    }
}
