//! Scalar instructions: folded where that is easy, and shared where an equal one is in sight.

use hilsa_formats::dxil::assembly::{Assembly, Attachment, Attribute, Body, Constant, Instruction, Ty, Val};
use hilsa_formats::dxil::{Binary, Cast, Memory, Opcode, Operation as Dx, Predicate};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// The module being made, with what its functions share.
pub(super) struct Symbols {
    pub asm: Assembly,
    operations: FxHashMap<(Dx, Ty), Val>,
    /// Functions and globals.
    pub named: FxHashMap<String, Val>,
}

impl Symbols {
    pub fn new(has_native_16_bit: bool) -> Self {
        Self { asm: Assembly::new(has_native_16_bit), operations: Default::default(), named: Default::default() }
    }

    /// One of the structs that DXIL's operations take and give.
    pub fn builtin(&mut self, name: &str, members: &[Ty]) -> Ty {
        self.asm.structure(&["dx.types.", name].concat(), members)
    }

    pub fn handle_type(&mut self, name: &str) -> Ty {
        let pointer = self.asm.pointer(Ty::I8, 0);
        self.builtin(name, &[pointer])
    }

    pub fn overload_name(&self, ty: Ty) -> String {
        use hilsa_formats::dxil::assembly::TypeKind::*;
        match self.asm.kind(ty) {
            Integer(bits) => format!("i{bits}"),
            Float(bits) => format!("f{bits}"),
            Struct { name, .. } => name.clone(),
            _ => String::new(),
        }
    }

    fn declare(&mut self, operation: Dx, overload: Ty, result: Ty, parameters: Vec<Ty>) -> Val {
        let separator = if overload == Ty::VOID { "" } else { "." };
        let name = ["dx.op.", &operation.class(), separator, &self.overload_name(overload)].concat();
        let own = match operation.memory() {
            Memory::Untouched => Some(Attribute::ReadNone),
            Memory::Read => Some(Attribute::ReadOnly),
            Memory::Written => None,
            Memory::Synchronized => Some(Attribute::NoDuplicate),
            Memory::Abandoned => Some(Attribute::NoReturn),
        };
        let attributes = [Attribute::NoUnwind].into_iter().chain(own).collect();
        let declare = |name: &String| self.asm.add_function(name.clone(), result, parameters, attributes);
        let function = *self.named.entry(name).or_insert_with_key(declare);
        self.operations.insert((operation, overload), function);
        function
    }
}

/// Adds instructions to one function.
pub(super) struct Code<'a> {
    pub symbols: &'a mut Symbols,
    pub body: Body,
    /// Floats keep their rounding and their NaNs.
    pub is_precise: bool,
    /// Instructions go to the start of the function. Their operands must be constants, or there too.
    pub is_in_prologue: bool,
    /// By its hash, the last instruction that may be shared, and the arm that it is in.
    shared: FxHashMap<u64, (Val, u32)>,
    /// For each arm so far, whether it has not ended. The first is the function itself.
    is_open: Vec<bool>,
    arms: Vec<u32>,
}

impl<'a> Code<'a> {
    pub fn new(symbols: &'a mut Symbols, parameters: Vec<Ty>, size: usize) -> Self {
        let (body, shared) = (Body::new(parameters), FxHashMap::with_capacity_and_hasher(2 * size, FxBuildHasher));
        Self { symbols, body, is_precise: false, is_in_prologue: false, shared, is_open: vec![true], arms: Vec::new() }
    }

    pub fn begin_arm(&mut self) {
        self.arms.push(self.is_open.len() as u32);
        self.is_open.push(true);
    }

    pub fn end_arm(&mut self) {
        self.arms.pop().into_iter().for_each(|arm| self.is_open[arm as usize] = false);
    }

    pub fn asm(&mut self) -> &mut Assembly {
        &mut self.symbols.asm
    }

    pub fn ty(&self, value: Val) -> Ty {
        self.body.type_of(&self.symbols.asm, value)
    }

    pub fn bits(&self, value: Val) -> Option<u64> {
        self.symbols.asm.bits_of(value)
    }

    pub fn number(&mut self, ty: Ty, bits: u64) -> Val {
        self.asm().number(ty, bits)
    }

    pub fn i32(&mut self, value: u32) -> Val {
        self.number(Ty::I32, value.into())
    }

    pub fn i8(&mut self, value: u32) -> Val {
        self.number(Ty::I8, value.into())
    }

    pub fn i1(&mut self, value: bool) -> Val {
        self.number(Ty::I1, value.into())
    }

    pub fn float(&mut self, ty: Ty, value: f64) -> Val {
        let scalar = match ty {
            Ty::F16 => hilsa_ir::Scalar::F16,
            Ty::F32 => hilsa_ir::Scalar::F32,
            _ => hilsa_ir::Scalar::F64,
        };
        self.number(ty, hilsa_ir::Constant::float(scalar.vector(1), value).bits[0])
    }

    pub fn undefined(&mut self, ty: Ty) -> Val {
        self.asm().undefined(ty)
    }

    /// Adds an instruction that nothing can stand in for.
    pub fn push(&mut self, instruction: Instruction, operands: &[Val]) -> Val {
        match self.is_in_prologue {
            true => self.body.push_to_prologue(instruction, operands),
            false => self.body.push(instruction, operands),
        }
    }

    /// Adds an instruction whose result depends on its operands alone, unless an equal one is in sight.
    pub fn pure(&mut self, instruction: Instruction, operands: &[Val]) -> Val {
        let arm = self.arms.last().copied().filter(|_| !self.is_in_prologue).unwrap_or(0);
        let hash = FxBuildHasher.hash_one((instruction.opcode, instruction.ty, instruction.detail, operands));
        // The prologue comes before what the first block holds already, so it shares only with itself.
        let hash = hash ^ u64::from(self.is_in_prologue);
        if let Some(&(known, arm)) = self.shared.get(&hash)
            && self.is_open[arm as usize]
            && self.body.definition(known) == Some((&instruction, operands))
        {
            return known;
        }
        let value = self.push(instruction, operands);
        self.shared.insert(hash, (value, arm));
        value
    }

    fn fast_math(&self, ty: Ty) -> u8 {
        if ty.is_float() && !self.is_precise { Instruction::FAST } else { 0 }
    }

    /// What an operation with a constant on its right comes to, if that needs no instruction.
    fn fold(&mut self, op: Binary, left: Val, right: u64) -> Option<Val> {
        let ty = self.ty(left);
        if ty.is_float() {
            let one = self.float(ty, 1.0);
            let is_neutral = match op {
                Binary::Add | Binary::Sub => right == 0,
                Binary::Mul | Binary::SDiv => Some(right) == self.bits(one),
                _ => false,
            };
            return (is_neutral && !self.is_precise).then_some(left);
        }
        let bits = match (op, self.bits(left), right) {
            (
                Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Shl | Binary::LShr | Binary::AShr,
                _,
                0,
            )
            | (Binary::Mul | Binary::UDiv | Binary::SDiv, _, 1) => return Some(left),
            (Binary::Mul | Binary::And, _, 0) => 0,
            // The validator refuses these, and Direct3D gives all ones.
            (Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem, _, 0) => u64::MAX,
            (Binary::Add, Some(left), _) => left.wrapping_add(right),
            (Binary::Mul, Some(left), _) => left.wrapping_mul(right),
            (Binary::And, Some(left), _) => left & right,
            (Binary::Or, Some(left), _) => left | right,
            (Binary::Shl, Some(left), _) => left.unbounded_shl(right as u32),
            (Binary::LShr, Some(left), _) => left.unbounded_shr(right as u32),
            _ => return None,
        };
        Some(self.number(ty, bits))
    }

    pub fn binary(&mut self, op: Binary, mut left: Val, mut right: Val) -> Val {
        let is_commutative = matches!(op, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor);
        if is_commutative && (left.is_constant(), left) > (right.is_constant(), right) {
            std::mem::swap(&mut left, &mut right);
        }
        if let Some(folded) = self.bits(right).and_then(|right| self.fold(op, left, right)) {
            return folded;
        }
        let ty = self.ty(left);
        self.pure(Instruction::new(Opcode::Binary(op), ty).with_detail(self.fast_math(ty)), &[left, right])
    }

    pub fn binary_int(&mut self, op: Binary, left: Val, right: u64) -> Val {
        let right = self.number(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Val, right: Val) -> Val {
        if let (Predicate::Ne, Some(0), Some(truth)) = (predicate, self.bits(right), self.source_of(left, Cast::ZExt))
            && self.ty(truth) == Ty::I1
        {
            return truth;
        }
        let detail = self.fast_math(self.ty(left));
        self.pure(Instruction::new(Opcode::Compare(predicate), Ty::I1).with_detail(detail), &[left, right])
    }

    pub fn select(&mut self, condition: Val, yes: Val, no: Val) -> Val {
        let ty = self.ty(yes);
        let one = if ty.is_float() { self.float(ty, 1.0) } else { self.number(ty, 1) };
        match (self.bits(condition), self.bits(no)) {
            (Some(0), _) => no,
            (Some(_), _) => yes,
            _ if yes == no => yes,
            (_, Some(0)) if yes == one => {
                self.cast(if ty.is_float() { Cast::UiToFp } else { Cast::ZExt }, condition, ty)
            }
            _ => self.pure(Instruction::new(Opcode::Select, ty), &[condition, yes, no]),
        }
    }

    /// What `value` is a cast of, if it is of this kind.
    pub fn source_of(&self, value: Val, cast: Cast) -> Option<Val> {
        self.body.definition(value).filter(|it| it.0.opcode == Opcode::Cast(cast)).map(|it| it.1[0])
    }

    pub fn cast(&mut self, cast: Cast, value: Val, to: Ty) -> Val {
        let undone = match cast {
            Cast::Bitcast => self.source_of(value, Cast::Bitcast),
            Cast::FpTrunc => self.source_of(value, Cast::FpExt),
            Cast::Trunc => self.source_of(value, Cast::ZExt).or(self.source_of(value, Cast::SExt)),
            _ => None,
        };
        if let Some(same) = [Some(value), undone].into_iter().flatten().find(|&it| self.ty(it) == to) {
            return same;
        }
        match (cast, self.bits(value), self.ty(value)) {
            (Cast::Bitcast | Cast::ZExt | Cast::Trunc, Some(bits), from) if from.bits() > 0 => self.number(to, bits),
            (Cast::FpTrunc, Some(bits), Ty::F32) => self.float(to, f32::from_bits(bits as u32).into()),
            _ => self.pure(Instruction::new(Opcode::Cast(cast), to), &[value]),
        }
    }

    /// A number as another type: its bits if they are as many, and otherwise its value.
    pub fn adapt(&mut self, value: Val, to: Ty, is_signed: bool) -> Val {
        let from = self.ty(value);
        let cast = match (from.bits().cmp(&to.bits()), from.is_float() && to.is_float()) {
            (std::cmp::Ordering::Equal, _) => Cast::Bitcast,
            _ if to == Ty::I1 => {
                let zero = self.number(from, 0);
                return self.compare(Predicate::Ne, value, zero);
            }
            (std::cmp::Ordering::Less, true) => Cast::FpExt,
            (_, true) => Cast::FpTrunc,
            (std::cmp::Ordering::Less, _) if is_signed && from != Ty::I1 => Cast::SExt,
            (std::cmp::Ordering::Less, _) => Cast::ZExt,
            _ => Cast::Trunc,
        };
        self.cast(cast, value, to)
    }

    pub fn extract(&mut self, aggregate: Val, index: usize) -> Val {
        let ty = self.symbols.asm.part(self.ty(aggregate), index);
        self.pure(Instruction::new(Opcode::ExtractValue, ty).with_detail(index as u8), &[aggregate])
    }

    /// A pointer to a part of what `pointer` points to.
    pub fn element_pointer(&mut self, pointer: Val, indices: &[Val]) -> Val {
        let (whole, space) = self.symbols.asm.pointee(self.ty(pointer));
        let part = indices.iter().fold(whole, |ty, &it| self.symbols.asm.part(ty, self.bits(it).unwrap_or(0) as usize));
        let ty = self.asm().pointer(part, space);
        let operands: SmallVec<[Val; 6]> = [pointer, self.i32(0)].into_iter().chain(indices.iter().copied()).collect();
        if operands.iter().all(|it| it.is_constant()) {
            return self.asm().constant(ty, Constant::ElementPointer(operands.to_vec()));
        }
        self.pure(Instruction::new(Opcode::ElementPointer, ty), &operands)
    }

    /// Memory that lasts as long as the function runs.
    pub fn allocate(&mut self, ty: Ty) -> Val {
        let (pointer, count) = (self.asm().pointer(ty, 0), self.i32(1));
        self.body.push_to_prologue(Instruction::new(Opcode::Alloca, pointer), &[count])
    }

    pub fn pointee(&self, pointer: Val) -> Ty {
        self.symbols.asm.pointee(self.ty(pointer)).0
    }

    pub fn load(&mut self, pointer: Val) -> Val {
        self.push(Instruction::new(Opcode::Load, self.pointee(pointer)), &[pointer])
    }

    pub fn load_constant(&mut self, pointer: Val) -> Val {
        self.pure(Instruction::new(Opcode::Load, self.pointee(pointer)), &[pointer])
    }

    pub fn store(&mut self, pointer: Val, value: Val) {
        self.push(Instruction::new(Opcode::Store, Ty::VOID), &[value, pointer]);
    }

    fn call_parts(
        &mut self,
        op: Dx,
        overload: Ty,
        result: Ty,
        arguments: &[Val],
    ) -> (Instruction, SmallVec<[Val; 16]>) {
        let mut operands: SmallVec<[Val; 16]> = [Val::NONE, self.i32(op.code())].into_iter().collect();
        operands.extend_from_slice(arguments);
        operands[0] = self.symbols.operations.get(&(op, overload)).copied().unwrap_or_else(|| {
            let parameters = operands[1..].iter().map(|&it| self.ty(it)).collect();
            self.symbols.declare(op, overload, result, parameters)
        });
        let mut instruction = Instruction::new(Opcode::Call, result);
        if self.is_precise && result.is_float() {
            instruction.attachment = Some((Attachment::Precise, self.asm().words(&[1])));
        }
        (instruction, operands)
    }

    /// Calls an operation whose result depends on its arguments alone. `overload` is `void` if it has none.
    pub fn compute(&mut self, op: Dx, overload: Ty, result: Ty, arguments: &[Val]) -> Val {
        let (instruction, operands) = self.call_parts(op, overload, result, arguments);
        self.pure(instruction, &operands)
    }

    /// Calls an operation that reads what may change. It goes if its result is not used.
    pub fn read(&mut self, op: Dx, overload: Ty, result: Ty, arguments: &[Val]) -> Val {
        let (instruction, operands) = self.call_parts(op, overload, result, arguments);
        self.push(instruction, &operands)
    }

    /// Calls an operation for its effect.
    pub fn act(&mut self, op: Dx, overload: Ty, result: Ty, arguments: &[Val]) -> Val {
        let (instruction, operands) = self.call_parts(op, overload, result, arguments);
        self.push(instruction.with_effect(), &operands)
    }

    /// The arguments of the call that gives `value`, if it is of this operation.
    pub fn arguments_of(&self, value: Val, op: Dx) -> Option<&[Val]> {
        let (instruction, operands) = self.body.definition(value)?;
        operation_of(&self.symbols.asm, instruction, operands).filter(|it| it.0 == op).map(|it| it.1)
    }

    /// `value / divisor`, where that leaves no remainder and nothing has wrapped around.
    pub fn divide_exactly(&mut self, value: Val, divisor: u32) -> Val {
        let whole = u64::from(divisor);
        if let Some((&Instruction { opcode: Opcode::Binary(op), .. }, &[left, right])) = self.body.definition(value) {
            match (op, self.bits(right)) {
                (Binary::Shl, Some(count)) if (1 << count) % whole == 0 => {
                    return self.binary_int(Binary::Mul, left, (1 << count) / whole);
                }
                (Binary::Mul, Some(factor)) if factor % whole == 0 => {
                    return self.binary_int(Binary::Mul, left, factor / whole);
                }
                _ => {}
            }
        }
        self.binary_int(Binary::LShr, value, divisor.ilog2().into())
    }
}

/// The operation that an instruction calls, and its arguments.
pub(super) fn operation_of<'a>(
    asm: &Assembly,
    instruction: &Instruction,
    operands: &'a [Val],
) -> Option<(Dx, &'a [Val])> {
    let [function, code, arguments @ ..] = operands else { return None };
    let is_operation = instruction.opcode == Opcode::Call && asm.function(*function)?.name.starts_with("dx.op.");
    Some((Dx::from_code(asm.bits_of(*code).filter(|_| is_operation)? as u32)?, arguments))
}
