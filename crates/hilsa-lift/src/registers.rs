//! Typeless four-lane registers.
//!
//! Along straight code a register's lanes are just remembered values, each with the type that its instruction gave it.
//! They reach the register's local only where control flow splits or joins, which keeps the first IR small.

use hilsa_ir::{Builder, Local, Module, Op, Operand, Scalar, Type};

pub(crate) fn lanes_of(mask: u8) -> impl Iterator<Item = usize> + Clone {
    (0..4).filter(move |lane| mask >> lane & 1 != 0)
}

/// Up to four scalars, whose types may differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lanes {
    values: [Operand; 4],
    count: usize,
}

impl FromIterator<Operand> for Lanes {
    fn from_iter<T: IntoIterator<Item = Operand>>(scalars: T) -> Self {
        let mut out = Self::default();
        for scalar in scalars {
            out.values[out.count] = scalar;
            out.count += 1;
        }
        out
    }
}

impl From<Operand> for Lanes {
    fn from(vector: Operand) -> Self {
        (0..vector.lanes()).map(|lane| vector.lane(lane)).collect()
    }
}

impl std::ops::Deref for Lanes {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        &self.values[..self.count]
    }
}

impl Lanes {
    /// One vector of 32-bit lanes or booleans. A true boolean is all ones, and any set bit is true.
    pub fn gather(&self, b: &mut Builder, to: Scalar) -> Operand {
        let first = self[0].inst();
        if self.iter().all(|lane| lane.inst() == first) {
            return retype(b, Operand::from_lanes(first, self.iter().map(|lane| lane.source_lane(0))), to);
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
    local: Option<Local>,
}

impl Register {
    fn local(&mut self, module: &mut Module) -> Local {
        *self.local.get_or_insert_with(|| module.add_local(Type::U32X4))
    }
}

#[derive(Default)]
pub(crate) struct Registers {
    registers: Vec<Register>,
    /// Those that remember something.
    listed: Vec<usize>,
}

impl Registers {
    fn register(&mut self, index: usize) -> &mut Register {
        if index >= self.registers.len() {
            self.registers.resize(index + 8, Register::default());
        }
        if !std::mem::replace(&mut self.registers[index].is_listed, true) {
            self.listed.push(index);
        }
        &mut self.registers[index]
    }

    /// A lane that must come from the local is read as type `hint`.
    pub fn read(&mut self, b: &mut Builder, module: &mut Module, index: usize, picks: &[u8], hint: Scalar) -> Lanes {
        let register = self.register(index);
        let missing = picks.iter().filter(|&&lane| register.lanes[usize::from(lane)].is_none());
        let missing = missing.fold(0, |mask, lane| mask | 1 << lane);
        if missing != 0 {
            let scalar = if hint == Scalar::F32 { hint } else { Scalar::U32 };
            let value = b.get_lanes(register.local(module), missing, scalar);
            lanes_of(missing).enumerate().for_each(|(from, lane)| register.lanes[lane] = value.lane(from));
        }
        picks.iter().map(|&lane| register.lanes[usize::from(lane)]).collect()
    }

    /// `values` has one lane for each bit of `mask`.
    pub fn write(&mut self, index: usize, mask: u8, values: &[Operand]) {
        let register = self.register(index);
        lanes_of(mask).zip(values).for_each(|(lane, &value)| register.lanes[lane] = value);
        register.unsaved |= mask;
    }

    /// Brings the locals up to date, before a branch.
    pub fn save(&mut self, b: &mut Builder, module: &mut Module) {
        for &index in &self.listed {
            let register = &mut self.registers[index];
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
            self.registers[index] = Register { local: self.registers[index].local, ..Register::default() };
        }
    }
}
