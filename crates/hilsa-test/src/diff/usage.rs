//! Which words of a buffer hold floats and which hold integers, from what the code does with them.

use super::memory::Content;
use super::payloads::PayloadRole;
use hilsa_cpu::Register;
use hilsa_ir::{BaseType, Function, Inst, InstId, Module, Op, Operand, Resource, ResourceKind, Scalar, VariableType};
use std::collections::BTreeMap;

const AS_FLOAT: u8 = 1;
const AS_INTEGER: u8 = 2;

/// How the words of one buffer are used.
#[derive(Default)]
pub(super) struct Layout {
    /// By word, within the element of a structured buffer.
    known: BTreeMap<u32, u8>,
    /// By lane, for addresses that are worked out at run time.
    elsewhere: [u8; 4],
}

impl Layout {
    pub fn holds_float(&self, declared: &Resource, word: u32) -> bool {
        let (word, reflected) = (word_in_element(declared, word), || is_reflected_float(declared, word));
        let lane = if declared.kind == ResourceKind::Raw { 0 } else { word as usize % 4 };
        let used = self.known.get(&word).filter(|&&uses| uses != 0).map(|&uses| uses != AS_INTEGER);
        used.or_else(reflected).unwrap_or(self.elsewhere[lane] != AS_INTEGER)
    }
}

fn word_in_element(declared: &Resource, word: u32) -> u32 {
    match declared.kind {
        ResourceKind::Structured { stride } => word % stride.div_ceil(4).max(1),
        _ => word,
    }
}

/// `None` for a word that no known variable holds.
pub(super) fn is_reflected_float(declared: &Resource, word: u32) -> Option<bool> {
    let row = if matches!(declared.kind, ResourceKind::Structured { .. }) { 4 } else { 16 };
    let offset = word_in_element(declared, word).checked_mul(4)?;
    let variable = declared.variables.iter().find(|it| offset.wrapping_sub(it.offset) < it.size)?;
    Some(is_float_at(&variable.ty, offset - variable.offset, variable.size, row))
}

/// `span` is the bytes that the variable takes, and array elements start at multiples of `row`.
fn is_float_at(ty: &VariableType, offset: u32, span: u32, row: u32) -> bool {
    let stride = span.div_ceil(ty.elements.max(1)).max(1).div_ceil(row).saturating_mul(row);
    let offset = offset % stride;
    let Some(index) = ty.members.iter().rposition(|member| member.offset <= offset) else {
        return matches!(ty.base, BaseType::Float | BaseType::Double | BaseType::Min16Float | BaseType::Min10Float);
    };
    let (member, end) = (&ty.members[index], ty.members.get(index + 1).map_or(stride, |next| next.offset));
    is_float_at(&member.ty, offset - member.offset, end.saturating_sub(member.offset), row)
}

pub(super) fn first_register(resource: &Resource) -> Register {
    let own = Register::new(resource.class, resource.register).with_space(resource.space);
    PayloadRole::of(resource).map_or(own, PayloadRole::register)
}

/// The layout of each buffer that the modules load from, by its first register.
pub(super) fn layouts(modules: [&Module; 2]) -> BTreeMap<Register, Layout> {
    let mut layouts: BTreeMap<Register, Layout> = BTreeMap::new();
    for module in modules {
        for function in &module.functions {
            let uses = uses(function);
            for (id, inst) in function.iter() {
                let args = function.args(inst);
                let first_word = match inst.op {
                    Op::ConstantLoad | Op::TexelLoad => function.constant_u32(args[1]).map(|row| row.wrapping_mul(4)),
                    Op::BufferLoad => function.constant_u32(args[2]).map(|offset| offset / 4),
                    _ => continue,
                };
                let handle = function.def(args[0]);
                if !matches!(handle.op, Op::Handle | Op::SlotHandle) {
                    continue;
                }
                let resource = &module.interface.resources[handle.imm as usize];
                let layout = layouts.entry(first_register(resource)).or_default();
                for (lane, &how) in uses[id.index()].iter().enumerate() {
                    layout.elsewhere[lane] |= if first_word.is_none() { how } else { 0 };
                    if let Some(word) = first_word {
                        *layout.known.entry(word.wrapping_add(lane as u32)).or_default() |= how;
                    }
                }
            }
        }
    }
    layouts
}

/// How each lane of each value is used in the end, looking through whatever only moves bits.
fn uses(function: &Function) -> Vec<[u8; 4]> {
    let mut uses = vec![[0; 4]; function.insts().len()];
    // The second pass carries uses around loops.
    for (id, inst) in function.iter().rev().chain(function.iter().rev()) {
        let mut lanes_before = 0;
        for (index, &arg) in function.args(inst).iter().enumerate().filter(|(_, arg)| arg.is_some()) {
            for lane in 0..arg.lanes() {
                let how = match destination(function, id, inst, index) {
                    Some(to) if inst.op == Op::Compose => uses[to.index()][lanes_before + lane],
                    Some(to) if matches!(inst.op, Op::And | Op::Or) && uses[to.index()][lane] == 0 => AS_INTEGER,
                    Some(to) => uses[to.index()][lane],
                    None => direct_use(function, inst, index, arg),
                };
                uses[arg.inst().index()][arg.source_lane(lane)] |= how;
            }
            lanes_before += arg.lanes();
        }
    }
    uses
}

/// What made each lane of each value, looking through whatever only moves bits.
pub(super) fn contents(function: &Function) -> Vec<[Content; 4]> {
    let mut contents = vec![[Content::Exact; 4]; function.insts().len()];
    // The second pass carries contents around loops.
    for (id, inst) in function.iter().chain(function.iter()) {
        let made = match inst.op {
            Op::Const | Op::Param | Op::Result | Op::Compose | Op::Select | Op::And | Op::Or => Content::Exact,
            Op::Bitcast if function.is_lanewise(inst) => Content::Exact,
            Op::Bitcast | Op::ConstantLoad | Op::BufferLoad | Op::ArrayLoad => Content::Unknown,
            _ if inst.ty.scalar() == Scalar::F32 => Content::Float,
            _ => Content::Exact,
        };
        contents[id.index()] = contents[id.index()].map(|known| known.max(made));
        let mut lanes_before = 0;
        for (index, &arg) in function.args(inst).iter().enumerate().filter(|(_, arg)| arg.is_some()) {
            let Some(to) = destination(function, id, inst, index) else { continue };
            for lane in 0..arg.lanes() {
                let content = contents[arg.inst().index()][arg.source_lane(lane)];
                let known = &mut contents[to.index()][lanes_before + lane];
                *known = content.max(*known);
            }
            lanes_before += if inst.op == Op::Compose { arg.lanes() } else { 0 };
        }
    }
    contents
}

/// The value that an operand's bits become, if the instruction only passes them on.
fn destination(function: &Function, id: InstId, inst: &Inst, operand: usize) -> Option<InstId> {
    match inst.op {
        Op::Compose | Op::Select | Op::And | Op::Or => Some(id),
        Op::Bitcast if function.is_lanewise(inst) => Some(id),
        Op::Loop => function.params(id).nth(operand),
        Op::Continue => function.params(inst.link()).nth(operand),
        Op::Exit => function.results(inst.link()).nth(operand),
        _ => None,
    }
}

fn direct_use(function: &Function, inst: &Inst, index: usize, operand: Operand) -> u8 {
    match (inst.op, index) {
        (Op::BufferStore, 3) | (Op::ArrayStore, 1) => 0,
        (Op::Bitcast, _) if inst.ty.scalar() == Scalar::F64 => AS_FLOAT,
        (Op::F16ToF32, _) => AS_FLOAT,
        _ if function.type_of(operand).scalar().is_float() => AS_FLOAT,
        _ => AS_INTEGER,
    }
}
