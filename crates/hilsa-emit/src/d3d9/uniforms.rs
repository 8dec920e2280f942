//! What the source says about the uniform that a value is read from, and so which bank of registers can hold it.

use hilsa_formats::d3d9::ctab::RegisterSet;
use hilsa_ir::{BaseType, Function, Interface, Op, Operand, ResourceId, VariableClass, VariableType};

/// One word of a constant buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word {
    pub buffer: ResourceId,
    pub row: u32,
    pub lane: u8,
}

fn numbers_in_element(ty: &VariableType) -> u32 {
    let members =
        ty.members.iter().map(|member| numbers_in_element(&member.ty).saturating_mul(member.ty.elements.max(1)));
    members.reduce(u32::saturating_add).unwrap_or(ty.rows * ty.columns)
}

/// The type of the number at a byte offset into a variable of `size` bytes, and how many numbers come before it in
/// the source's order.
fn number_at(ty: &VariableType, size: u32, offset: u32) -> (BaseType, u32) {
    let stride = size.div_ceil(16 * ty.elements.max(1)).max(1) * 16;
    let (element, offset) = if ty.elements > 1 { (offset / stride, offset % stride) } else { (0, offset) };
    let before = element.saturating_mul(numbers_in_element(ty));
    let Some(index) = ty.members.iter().rposition(|member| member.offset <= offset) else {
        let (vector, lane) = (offset / 16, offset % 16 / 4);
        let (row, column) = if ty.class == VariableClass::ColumnMajorMatrix { (lane, vector) } else { (vector, lane) };
        let lanes = if ty.class == VariableClass::ColumnMajorMatrix { ty.rows } else { ty.columns };
        return (if lane < lanes { ty.base } else { BaseType::Void }, before.saturating_add(row * ty.columns + column));
    };
    let (member, end) = (&ty.members[index], ty.members.get(index + 1).map_or(size.min(stride), |next| next.offset));
    let (base, inside) = number_at(&member.ty, end.saturating_sub(member.offset), offset - member.offset);
    let earlier = ty.members[..index].iter().map(|it| numbers_in_element(&it.ty).saturating_mul(it.ty.elements.max(1)));
    (base, earlier.fold(before.saturating_add(inside), u32::saturating_add))
}

impl Word {
    /// The word that a value is, casts aside.
    pub fn of(function: &Function, value: Operand) -> Option<Self> {
        let mut lane = function.lane_source(value.lane(0));
        while let Some(source) = function.uncast(lane) {
            lane = function.lane_source(source);
        }
        let load = Some(function.def(lane)).filter(|load| load.op == Op::ConstantLoad)?;
        let (handle, row) = (function.def(function.args(load)[0]), function.constant(function.args(load)[1])?);
        let row = if row.ty.scalar().is_float() { row.as_float(0) as u32 } else { row.bits[0] as u32 };
        (handle.op == Op::Handle).then_some(Self {
            buffer: ResourceId(handle.imm),
            row,
            lane: lane.source_lane(0) as u8,
        })
    }

    /// What the source declared it as. Padding is `Void`.
    pub fn base(self, interface: &Interface) -> BaseType {
        self.describe(interface).0
    }

    /// Which of its variable's `b` or `i` registers it takes. In those banks every number has one of its own.
    pub fn number(self, interface: &Interface) -> u32 {
        self.describe(interface).1
    }

    fn describe(self, interface: &Interface) -> (BaseType, u32) {
        let offset = self.row.saturating_mul(16).saturating_add(4 * u32::from(self.lane));
        let mut variables = interface.resource(self.buffer).variables.iter();
        let variable = variables.find(|it| (it.offset..it.offset.saturating_add(it.size)).contains(&offset));
        variable.map_or((BaseType::Void, 0), |it| number_at(&it.ty, it.size, offset - it.offset))
    }

    /// Whether the source gives its variable a register in a bank.
    pub fn is_bound_in(self, interface: &Interface, set: RegisterSet) -> bool {
        let Some(variable) = interface.resource(self.buffer).variables.first() else { return false };
        interface.legacy_uniforms.iter().any(|it| it.name == variable.name && it.registers[set as usize].is_some())
    }
}

/// The uniform that a condition is, if it can be in a `b` register, and whether the condition is its opposite.
pub(super) fn boolean_uniform(function: &Function, interface: &Interface, condition: Operand) -> Option<(Word, bool)> {
    let tests = [(Op::INe, false), (Op::FNe, false), (Op::IEq, true), (Op::FEq, true)];
    let ([value, zero], inverted) =
        tests.into_iter().find_map(|(op, inverted)| Some((function.match_op(condition, op)?, inverted)))?;
    let word = Word::of(function, value).filter(|_| function.constant_splat(zero) == Some(0))?;
    let may_be_boolean =
        || word.is_bound_in(interface, RegisterSet::Boolean) || !word.is_bound_in(interface, RegisterSet::Float);
    (interface.shader_model.0 < 4 && word.base(interface) == BaseType::Bool && may_be_boolean())
        .then_some((word, inverted))
}
