//! Checking that a module is well formed.

use crate::diagnostic::{Code, Diagnostic};
use crate::{Builtin, Element, Function, Inst, InstId, MemoryTypeId, Module, Op, Operand, Scalar, Type, Typing};

type Check = Result<(), &'static str>;

fn ensure(condition: bool, fault: &'static str) -> Check {
    if condition { Ok(()) } else { Err(fault) }
}

/// Checks the nesting of regions, the visibility of values and the types of operands.
pub fn validate(module: &Module) -> Result<(), Diagnostic> {
    for (index, function) in module.functions.iter().enumerate() {
        let mut structure = Structure { function, open: Vec::new(), depths: Vec::new(), is_terminated: false };
        let checked = function.iter().try_for_each(|(id, inst)| {
            structure
                .check(id, inst)
                .and_then(|()| Types { module, function, inst }.check())
                .map_err(|fault| (id, fault))
        });
        let is_closed = structure.open.is_empty() && structure.is_terminated;
        let end = InstId(function.insts().len() as u32);
        checked.and(ensure(is_closed, "the function does not end").map_err(|fault| (end, fault))).map_err(
            |(id, fault)| {
                Diagnostic::error(Code::INTERNAL, format!("invalid IR at %{} of function {index}: {fault}", id.0))
            },
        )?;
    }
    Ok(())
}

struct Open {
    opener: InstId,
    arm_start: InstId,
    defaults: u32,
}

struct Structure<'a> {
    function: &'a Function,
    open: Vec<Open>,
    depths: Vec<usize>,
    is_terminated: bool,
}

impl Structure<'_> {
    fn check(&mut self, id: InstId, inst: &Inst) -> Check {
        let function = self.function;
        for &arg in function.args(inst).iter().filter(|arg| arg.is_some()) {
            let depth = *self.depths.get(arg.inst().index()).ok_or("an operand is not yet defined")?;
            let is_visible = depth == 0 || self.open.get(depth - 1).is_some_and(|open| open.arm_start < arg.inst());
            ensure(is_visible, "an operand is used outside its arm")?;
            ensure(
                arg.source_mask() & !function.def(arg).ty.lane_mask() == 0,
                "an operand reads a lane that is not there",
            )?;
        }
        self.depths.push(if inst.op == Op::Const { 0 } else { self.open.len() });
        if matches!(inst.op, Op::Nop | Op::Const) {
            return Ok(());
        }
        ensure(
            self.is_terminated == matches!(inst.op, Op::Else | Op::Case | Op::End),
            "an arm ends in the wrong place",
        )?;
        self.is_terminated = inst.op.is_terminator() || inst.op == Op::Switch;
        match inst.op {
            op if op.opens_region() => {
                let end = function.insts().get(inst.link().index());
                ensure(end.is_some_and(|end| end.op == Op::End && end.link() == id), "a region has no end")?;
                self.open.push(Open { opener: id, arm_start: id, defaults: 0 });
                if op == Op::Loop { self.check_values(inst, function.params(id)) } else { Ok(()) }
            }
            Op::Else | Op::Case | Op::End => {
                let open = self.open.last_mut().filter(|open| open.opener == inst.link()).ok_or("regions overlap")?;
                let opener = function[open.opener].op;
                open.arm_start = id;
                open.defaults += u32::from(inst.op == Op::Else || inst.op == Op::Case && inst.mask != 0);
                if inst.op != Op::End {
                    return ensure(opener == if inst.op == Op::Else { Op::If } else { Op::Switch }, "a stray arm");
                }
                ensure(open.defaults == u32::from(matches!(opener, Op::If | Op::Switch)), "not one default arm")?;
                self.open.pop();
                Ok(())
            }
            Op::Exit | Op::Continue => {
                let depth =
                    self.open.binary_search_by_key(&inst.link(), |open| open.opener).or(Err("no such region"))?;
                let opener = function[inst.link()].op;
                if inst.op == Op::Continue {
                    ensure(opener == Op::Loop, "continue does not name a loop")?;
                    return self.check_values(inst, function.params(inst.link()));
                }
                ensure(opener != Op::If || depth + 1 == self.open.len(), "an if is left from inside another region")?;
                self.check_values(inst, function.results(inst.link()))
            }
            _ => Ok(()),
        }
    }

    fn check_values(&self, inst: &Inst, receivers: impl Iterator<Item = InstId>) -> Check {
        let sent = self.function.args(inst).iter().map(|&arg| self.function.type_of(arg));
        ensure(sent.eq(receivers.map(|id| self.function[id].ty)), "the values carried are not those received")
    }
}

struct Types<'a> {
    module: &'a Module,
    function: &'a Function,
    inst: &'a Inst,
}

impl Types<'_> {
    fn arg(&self, index: usize) -> Type {
        let arg: Operand = self.function.args(self.inst)[index];
        if arg.is_none() { Type::VOID } else { self.function.type_of(arg) }
    }

    fn is_optional_u32(&self, index: usize) -> bool {
        matches!(self.arg(index), Type::U32 | Type::VOID)
    }

    fn check(&self) -> Check {
        let (ty, count) = (self.inst.ty, self.function.args(self.inst).len());
        let expected = match self.inst.op.typing() {
            Typing::Same(_, count) | Typing::Test(_, count) | Typing::Fixed(count) => count.into(),
            Typing::Convert(..) => 1,
            Typing::Variadic => count,
        };
        ensure(count == expected, "the wrong number of operands")?;
        let all_are = |ty| (0..count).all(|index| self.arg(index) == ty);
        let is_typed = match self.inst.op.typing() {
            Typing::Same(class, _) => class.holds(ty.scalar()) && all_are(ty),
            Typing::Test(class, _) => {
                class.holds(self.arg(0).scalar()) && all_are(self.arg(0)) && ty == self.arg(0).with_scalar(Scalar::Bool)
            }
            Typing::Convert(from, to) => {
                from.holds(self.arg(0).scalar()) && to.holds(ty.scalar()) && ty.lanes() == self.arg(0).lanes()
            }
            _ => self.is_typed(count).ok_or("no such local, array, element, member or resource")?,
        };
        ensure(is_typed, "the wrong types")
    }

    /// Whether a store's value fills the lanes in its mask, of a place of type `whole`.
    fn fills(&self, value: Type, whole: Type) -> bool {
        self.inst.mask & !whole.lane_mask() == 0 && value.lanes() == self.inst.mask.count_ones() as usize
    }

    fn is_typed(&self, count: usize) -> Option<bool> {
        let (ty, imm, interface) = (self.inst.ty, self.inst.imm as usize, &self.module.interface);
        let element = |elements: &[Element]| elements.get(imm).map(Element::ty);
        let stores = |value: Type, whole: Type| self.fills(value, whole) && value.scalar() == whole.scalar();
        let moves =
            |value: Type, whole: Type| self.fills(value, whole) && value.scalar().bits() == whole.scalar().bits();
        Some(match self.inst.op {
            Op::If | Op::DemoteIf | Op::WaveAny | Op::WaveAll | Op::WaveBallot => self.arg(0) == Type::BOOL,
            Op::Switch => self.arg(0) == Type::U32,
            Op::Call => imm < self.module.functions.len(),
            Op::LocalGet => moves(ty, *self.module.locals.get(imm)?),
            Op::LocalSet => moves(self.arg(0), *self.module.locals.get(imm)?),
            Op::ArrayLoad => self.arg(0) == Type::U32 && ty == self.module.arrays.get(imm)?.element,
            Op::ArrayStore => self.arg(0) == Type::U32 && stores(self.arg(1), self.module.arrays.get(imm)?.element),
            Op::Compose => {
                (0..count).all(|index| self.arg(index).scalar() == ty.scalar())
                    && (0..count).map(|index| self.arg(index).lanes()).sum::<usize>() == ty.lanes()
            }
            Op::Select => self.arg(0) == ty.with_scalar(Scalar::Bool) && self.arg(1) == ty && self.arg(2) == ty,
            Op::Bitcast => self.arg(0).bits() == ty.bits() && ty.scalar() != Scalar::Bool,
            Op::Precise | Op::WaveRead | Op::WaveReadFirst | Op::WaveReduce | Op::WavePrefix => self.arg(0) == ty,
            Op::Any | Op::All => self.arg(0).scalar() == Scalar::Bool && ty == Type::BOOL,
            Op::Dot => self.arg(0) == self.arg(1) && self.arg(0).lanes() > 1 && self.arg(0).with_lanes(1) == ty,
            Op::Builtin => ty == Builtin::ALL.get(imm)?.ty(),
            Op::LoadInput => self.is_optional_u32(0) && ty == element(&interface.inputs)?,
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => ty == element(&interface.inputs)?,
            Op::StoreOutput | Op::StoreVertex => stores(self.arg(0), element(&interface.outputs)?),
            Op::StoreIndices => {
                let corners = Scalar::U32.vector(interface.properties.output_topology.corners());
                self.arg(0) == Type::U32 && stores(self.arg(1), corners)
            }
            Op::LoadOutput => self.arg(0) == Type::U32 && ty == element(&interface.outputs)?,
            Op::LoadPatch => ty == element(&interface.patch_constants)?,
            Op::StorePatch | Op::StorePrimitive => stores(self.arg(0), element(&interface.patch_constants)?),
            Op::Handle | Op::SlotHandle => interface.resources.get(imm).map(|_| self.is_optional_u32(0))?,
            Op::Member => {
                let (buffer, path) = self.function.args(self.inst).split_first()?;
                let indices = path.iter().map(|&index| self.function.constant_u32(index));
                self.module.types.walk(MemoryTypeId(self.inst.imm), indices, |_| {})?;
                self.arg(0) == Type::HANDLE
                    && self.function.def(*buffer).op != Op::Member
                    && (1..count).all(|index| self.arg(index) == Type::U32)
            }
            Op::Address => self.arg(0) == Scalar::U64.vector(1),
            Op::Print => interface.formats.get(imm).map(|_| (0..count).all(|index| self.arg(index).lanes() == 1))?,
            Op::ConstantLoad if self.function.def(self.function.args(self.inst)[0]).op == Op::Member => true,
            Op::ConstantLoad => {
                self.arg(0) == Type::HANDLE && [Type::U32, Type::F32].contains(&self.arg(1)) && ty == Type::F32X4
            }
            Op::BufferLoad | Op::BufferStore => {
                self.arg(0) == Type::HANDLE && self.is_optional_u32(1) && self.arg(2) == Type::U32
            }
            Op::TexelLoad => self.is_texel_address() && ty.lanes() == 4,
            Op::TexelStore => self.is_texel_address() && self.arg(3).lanes() == 4,
            Op::Atomic => {
                self.arg(0) == Type::HANDLE && self.is_optional_u32(2) && self.arg(3) == ty && ty.lanes() == 1
            }
            Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::LevelOfDetail => {
                self.arg(0) == Type::HANDLE && self.arg(1) == Type::HANDLE && self.arg(2).scalar() == Scalar::F32
            }
            _ => true,
        })
    }

    fn is_texel_address(&self) -> bool {
        self.arg(0) == Type::HANDLE && self.arg(1).scalar() == Scalar::U32 && self.is_optional_u32(2)
    }
}
