//! Typeless four-lane registers.
//!
//! Along straight code a register's lanes are just remembered values, each with the type that its instruction gave it.
//! They reach the register's local only where control flow splits or joins, which keeps the first IR small.

use hilsa_ir::{Builder, Local, Module, Op, Operand, Scalar, Type, lanes_of};
use smallvec::SmallVec;

/// Up to four lanes of a register, in any order. Here and in [`Lanes`] the unused places repeat used ones, so that code
/// can treat all four alike.
#[derive(Clone, Copy)]
pub(crate) struct Picks {
    lanes: [u8; 4],
    count: u8,
}

impl Picks {
    /// The lanes of `mask`, in order.
    #[inline]
    pub fn of(mask: u8) -> Self {
        const BY_MASK: [Picks; 16] = {
            let (mut table, mut mask) = ([Picks { lanes: [0; 4], count: 0 }; 16], 1usize);
            while mask < 16 {
                let last = mask.ilog2() as u8;
                let mut picks = table[mask - (1 << last)];
                if picks.count == 0 {
                    picks.lanes = [last; 4];
                }
                picks.lanes[picks.count as usize] = last;
                picks.count += 1;
                table[mask] = picks;
                mask += 1;
            }
            table
        };
        BY_MASK[usize::from(mask & 15)]
    }

    /// The components of a source that feed the lanes of `mask`.
    #[inline]
    pub fn new(swizzle: [u8; 4], mask: u8) -> Self {
        let Self { lanes: [x, y, z, w], count } = Self::of(mask);
        let pick = |lane: u8| swizzle[usize::from(lane & 3)];
        Self { lanes: [pick(x), pick(y), pick(z), pick(w)], count }
    }

    /// One bit for each lane that is picked. There must be one.
    #[inline]
    pub fn mask(self) -> u8 {
        let [x, y, z, w] = self.lanes;
        1 << x | 1 << y | 1 << z | 1 << w
    }

    /// These lanes of `whole`, which must have them.
    #[inline]
    pub fn of_vector(self, whole: Operand) -> Lanes {
        Lanes { values: whole.scalars(self.lanes), count: self.count.into() }
    }

    /// [`Picks::of_vector`] as one operand.
    #[inline]
    pub fn swizzle(self, whole: Operand) -> Operand {
        Operand::joined(whole.scalars(self.lanes), self.count.into()).unwrap_or(whole)
    }

    #[inline]
    pub fn of_scalars(self, scalars: &[Operand; 4]) -> Lanes {
        let pick = |place: usize| scalars[usize::from(self.lanes[place] & 3)];
        Lanes { values: [pick(0), pick(1), pick(2), pick(3)], count: self.count.into() }
    }
}

impl std::ops::Deref for Picks {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.lanes[..self.count.into()]
    }
}

/// Up to four scalars, whose types may differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lanes {
    values: [Operand; 4],
    count: usize,
}

impl FromIterator<Operand> for Lanes {
    #[inline]
    fn from_iter<T: IntoIterator<Item = Operand>>(scalars: T) -> Self {
        let mut out = Self::default();
        scalars.into_iter().for_each(|scalar| out.push(scalar));
        out
    }
}

impl From<Operand> for Lanes {
    #[inline]
    fn from(vector: Operand) -> Self {
        Self { values: vector.scalars([0, 1, 2, 3]), count: vector.lanes() }
    }
}

impl std::ops::Deref for Lanes {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        &self.values[..self.count]
    }
}

impl Lanes {
    #[inline]
    pub fn push(&mut self, value: Operand) {
        if self.count == 0 {
            self.values = [value; 4];
        }
        self.values[self.count] = value;
        self.count += 1;
    }

    /// One vector of 32-bit lanes or booleans. A true boolean is all ones, and any set bit is true.
    #[inline]
    pub fn gather(&self, b: &mut Builder, to: Scalar) -> Operand {
        match Operand::joined(self.values, self.count) {
            Some(value) if b.function().def(value).ty.scalar() == to => value,
            _ => self.gather_runs(b, to),
        }
    }

    #[inline(never)]
    fn gather_runs(&self, b: &mut Builder, to: Scalar) -> Operand {
        if let Some(value) = Operand::joined(self.values, self.count) {
            return retype(b, value, to);
        }
        let runs: Lanes = (self.chunk_by(|a, b| a.inst() == b.inst()))
            .map(|run| retype(b, Operand::from_lanes(run[0].inst(), run.iter().map(|lane| lane.source_lane(0))), to))
            .collect();
        b.compose(&runs)
    }

    /// The type that the lanes share, constants aside: `u32` if they differ, `None` if all are constants.
    pub fn natural_type(&self, b: &Builder) -> Option<Scalar> {
        let defs = self.iter().map(|&lane| b.function().def(lane)).filter(|def| def.op != Op::Const);
        defs.map(|def| def.ty.scalar()).reduce(|a, b| if a == b { a } else { Scalar::U32 })
    }

    pub fn are_booleans(&self, b: &Builder) -> bool {
        self.iter().all(|&lane| b.type_of(lane).scalar() == Scalar::Bool)
    }
}

pub(crate) fn retype(b: &mut Builder, value: Operand, to: Scalar) -> Operand {
    match (b.type_of(value).scalar(), to) {
        (from, to) if from == to => value,
        (Scalar::Bool, _) => {
            let (ones, zero) = (b.u32(u32::MAX), b.u32(0));
            let bits = b.select(value, ones, zero);
            b.bitcast(bits, to)
        }
        (_, Scalar::Bool) => {
            let bits = b.bitcast(value, Scalar::U32);
            b.binary_int(Op::INe, bits, 0)
        }
        _ => b.bitcast(value, to),
    }
}

#[derive(Clone, Copy, Default)]
struct Register {
    /// [`Operand::NONE`] where the value is only in the local.
    lanes: [Operand; 4],
    /// The lanes that the local lacks.
    unsaved: u8,
    is_listed: bool,
    local: Option<u32>,
}

impl Register {
    #[inline(never)]
    fn load(&mut self, b: &mut Builder, module: &mut Module, picks: Picks, hint: Scalar) -> Lanes {
        let missing = picks.iter().filter(|&&lane| self.lanes[usize::from(lane)].is_none());
        let missing = missing.fold(0, |mask, lane| mask | 1 << lane);
        if missing != 0 {
            let scalar = if hint == Scalar::F32 { hint } else { Scalar::U32 };
            let value = b.get_lanes(self.local(module), missing, scalar);
            lanes_of(missing).enumerate().for_each(|(from, lane)| self.lanes[lane] = value.lane(from));
        }
        picks.of_scalars(&self.lanes)
    }

    fn local(&mut self, module: &mut Module) -> Local {
        Local { index: *self.local.get_or_insert_with(|| module.add_local(Type::U32X4).index), ty: Type::U32X4 }
    }
}

/// The outputs and the first few temporaries.
const USUAL_COUNT: usize = 42;

#[derive(Default)]
pub(crate) struct Registers {
    registers: Vec<Register>,
    /// Those that remember something.
    listed: SmallVec<[u32; 16]>,
}

impl Registers {
    #[inline(always)]
    fn register(&mut self, index: usize) -> &mut Register {
        if !self.registers.get(index).is_some_and(|register| register.is_listed) {
            self.list(index);
        }
        &mut self.registers[index]
    }

    #[inline(never)]
    fn list(&mut self, index: usize) {
        if index >= self.registers.len() {
            self.registers.resize((index + 4).max(USUAL_COUNT), Register::default());
        }
        self.registers[index].is_listed = true;
        self.listed.push(index as u32);
    }

    /// A lane that must come from the local is read as type `hint`.
    #[inline(always)]
    pub fn read(&mut self, b: &mut Builder, module: &mut Module, index: usize, picks: Picks, hint: Scalar) -> Lanes {
        let register = self.register(index);
        let lanes = picks.of_scalars(&register.lanes);
        if lanes.values.contains(&Operand::NONE) { register.load(b, module, picks, hint) } else { lanes }
    }

    /// `values` has one lane for each bit of `mask`.
    #[inline]
    pub fn write(&mut self, index: usize, mask: u8, values: &Lanes) {
        let (register, places) = (self.register(index), Picks::of(mask));
        debug_assert!(values.len() >= places.len());
        if mask != 0 {
            // The unused places name the first lane, which is written last.
            let mut put = |place: usize| register.lanes[usize::from(places.lanes[place] & 3)] = values.values[place];
            _ = (put(3), put(2), put(1), put(0));
            register.unsaved |= mask;
        }
    }

    /// Brings the locals up to date, before a branch.
    pub fn save(&mut self, b: &mut Builder, module: &mut Module) {
        for &index in &self.listed {
            let register = &mut self.registers[index as usize];
            while let Some(first) = lanes_of(register.unsaved).next() {
                let source = register.lanes[first].inst();
                let lanes = lanes_of(register.unsaved).filter(|&lane| register.lanes[lane].inst() == source);
                let mask = lanes.clone().fold(0, |mask, lane| mask | 1 << lane);
                let mut value = Operand::from_lanes(source, lanes.map(|lane| register.lanes[lane].source_lane(0)));
                if b.type_of(value).scalar() == Scalar::Bool {
                    value = retype(b, value, Scalar::U32);
                }
                let local = register.local(module);
                b.set_lanes(local, mask, value);
                register.unsaved &= !mask;
            }
        }
    }

    /// Saves, then drops what is remembered, before paths join.
    pub fn save_and_forget(&mut self, b: &mut Builder, module: &mut Module) {
        self.save(b, module);
        self.forget();
    }

    /// Drops what is remembered, saved or not.
    pub fn forget(&mut self) {
        for index in self.listed.drain(..) {
            let register = &mut self.registers[index as usize];
            *register = Register { local: register.local, ..Register::default() };
        }
    }
}
