//! The value of each instruction of a function in each lane.

use super::Value;
use crate::operations::Operands;
use crate::{Stop, allocation};
use hilsa_ir::{Constant, Function, InstId, Op, Operand, Type};

/// Where an instruction's value is kept.
#[derive(Clone, Copy, Debug)]
struct Slot {
    index: u32,
    ty: Type,
    /// All lanes share a constant.
    is_constant: bool,
}

/// The slots of a function's instructions.
#[derive(Clone, Debug)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    constants: Vec<Value>,
    /// How many slots each lane has to itself.
    count: usize,
}

impl Slots {
    pub fn new(function: &Function) -> Slots {
        let mut all = Slots { slots: Vec::new(), constants: vec![Value::default()], count: 0 };
        for (id, inst) in function.iter() {
            let (index, is_constant) = match inst.op {
                _ if inst.ty == Type::VOID => (0, true),
                Op::Const => {
                    all.constants.extend(function.constant(Operand::whole(id, inst.ty.lanes())).map(|it| it.bits));
                    (all.constants.len() - 1, true)
                }
                _ => {
                    all.count += 1;
                    (all.count - 1, false)
                }
            };
            all.slots.push(Slot { index: index as u32, ty: inst.ty, is_constant });
        }
        all
    }
}

pub(super) struct Values<'a> {
    slots: &'a Slots,
    /// By lane, then slot.
    cells: Vec<Value>,
}

impl<'a> Values<'a> {
    /// Reuses the allocation of `cells`.
    pub fn new(slots: &'a Slots, lanes: usize, mut cells: Vec<Value>) -> Result<Self, Stop> {
        cells.clear();
        allocation::reserve(&mut cells, lanes * slots.count)?;
        cells.resize(lanes * slots.count, Value::default());
        Ok(Self { slots, cells })
    }

    pub fn into_cells(self) -> Vec<Value> {
        self.cells
    }

    #[inline]
    pub fn set(&mut self, id: InstId, lane: usize, value: Value) {
        let slot = self.slots.slots[id.index()];
        if !slot.is_constant {
            self.cells[lane * self.slots.count + slot.index as usize] = value;
        }
    }
}

impl Operands for Values<'_> {
    /// Also zero in a lane that has not run its instruction, or that the batch lacks.
    #[inline]
    fn get(&self, operand: Operand, lane: usize) -> Constant {
        if operand.is_none() {
            return Constant::zero(Type::VOID);
        }
        let slot = self.slots.slots[operand.inst().index()];
        let whole = match slot.is_constant {
            true => &self.slots.constants[slot.index as usize],
            false => self.cells.get(lane * self.slots.count + slot.index as usize).unwrap_or(&[0; 4]),
        };
        let (count, ones) = (operand.lanes(), slot.ty.scalar().ones());
        let part = |part: usize| if part < count { whole[operand.source_lane(part) & 3] & ones } else { 0 };
        Constant { ty: slot.ty.with_lanes(count), bits: [part(0), part(1), part(2), part(3)] }
    }
}
