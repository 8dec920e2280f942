//! Handles, and the buffers behind them.

use super::function::{Lanes, Translator, one, unknown_resource};
use super::resources::Binding;
use super::types::scalar_type;
use crate::Result;
use hilsa_formats::dxil::assembly::{Attachment, Instruction, Ty, Val};
use hilsa_formats::dxil::{Binary, Opcode, Operation as Dx};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Flags, Inst, InstId, Op, Operand, Resource, ResourceClass, ResourceKind};

impl<'a> Translator<'a> {
    /// Nothing for memory, which has pointers instead.
    pub fn handle(&mut self, inst: &Inst, index: Operand) -> Result<Lanes> {
        let Some(place) = self.shader.bindings[inst.imm as usize] else { return Ok(Lanes::new()) };
        let (binding, profile) = (&self.bindings.list[place], self.shader.profile);
        let index = index.get().map(|it| self.scalar(it)).unwrap_or_else(|| self.code.i32(0));
        let count = binding.resource.count;
        if let Some(index) = self.code.bits(index).filter(|&it| count != Resource::UNBOUNDED && it >= count.into()) {
            let name = binding.resource.label();
            return Err(Diagnostic::unsupported(format!(
                "DXIL cannot name element {index} of '{name}', which has {count}"
            )));
        }
        let is_non_uniform = inst.flags.contains(Flags::NON_UNIFORM) && !index.is_constant();
        self.code.is_in_prologue = index.is_constant();
        let ty = self.code.symbols.handle_type("Handle");
        let mut handle = match profile.is_library && !binding.is_in_heap() {
            true => self.handle_in_library(binding, index, is_non_uniform, ty),
            false => self.handle_by_number(binding, index, is_non_uniform, ty),
        };
        if profile.minor >= 6 {
            let properties = self.code.symbols.builtin("ResourceProperties", &[Ty::I32; 2]);
            let properties = self.code.asm().numbers(properties, &binding.properties());
            handle = self.code.compute(Dx::AnnotateHandle, Ty::VOID, ty, &[handle, properties]);
        }
        self.code.is_in_prologue = false;
        self.handles.insert(handle, place);
        Ok(one(handle))
    }

    fn handle_by_number(&mut self, binding: &Binding, index: Val, is_non_uniform: bool, ty: Ty) -> Val {
        let (code, resource) = (&mut self.code, &binding.resource);
        let is_non_uniform = code.i1(is_non_uniform);
        if binding.is_in_heap() {
            let is_sampler = code.i1(resource.class == ResourceClass::Sampler);
            return code.compute(Dx::CreateHandleFromHeap, Ty::VOID, ty, &[index, is_sampler, is_non_uniform]);
        }
        let register = code.binary_int(Binary::Add, index, resource.register.into());
        if self.shader.profile.minor < 6 {
            let arguments = [code.i8(binding.class()), code.i32(binding.id), register, is_non_uniform];
            return code.compute(Dx::CreateHandle, Ty::VOID, ty, &arguments);
        }
        let range = code.symbols.builtin("ResBind", &[Ty::I32, Ty::I32, Ty::I32, Ty::I8]);
        let range = code.asm().numbers(range, &[resource.register, binding.last(), resource.space, binding.class()]);
        code.compute(Dx::CreateHandleFromBinding, Ty::VOID, ty, &[range, register, is_non_uniform])
    }

    fn handle_in_library(&mut self, binding: &Binding, index: Val, is_non_uniform: bool, ty: Ty) -> Val {
        let (code, mut pointer) = (&mut self.code, binding.global);
        if binding.is_array() {
            pointer = code.element_pointer(pointer, &[index]);
        }
        if is_non_uniform && let Some((&instruction, operands)) = code.body.definition(pointer) {
            let operands = operands.to_vec();
            let attachment = Some((Attachment::NonUniform, code.asm().words(&[1])));
            pointer = code.pure(Instruction { attachment, ..instruction }, &operands);
        }
        let resource = code.load_constant(pointer);
        code.compute(Dx::CreateHandleForLib, code.ty(resource), ty, &[resource])
    }

    /// A handle, and what it is of.
    pub fn bound(&mut self, operand: Operand) -> Result<(Val, &'a Binding)> {
        let handle = self.scalar(operand);
        self.handles.get(&handle).map(|&place| (handle, &self.bindings.list[place])).ok_or_else(unknown_resource)
    }

    /// Calls an operation that gives four numbers of type `ty` and a status. The handle is its first argument.
    pub fn access(&mut self, id: InstId, op: Dx, ty: Ty, arguments: &[Val]) -> Val {
        let name = ["ResRet.", &self.code.symbols.overload_name(ty)].concat();
        let result = self.code.symbols.builtin(&name, &[ty, ty, ty, ty, Ty::I32]);
        let call = match self.bindings.list[self.handles[&arguments[0]]].resource.is_writable() {
            true => self.code.read(op, ty, result, arguments),
            false => self.code.compute(op, ty, result, arguments),
        };
        if self.function[id].flags.contains(Flags::STATUS) {
            self.calls.insert(id, call);
        }
        call
    }

    fn constant_row(&mut self, arguments: [Val; 2], ty: Ty) -> Val {
        let count = 128 / ty.bits() as usize;
        let name = ["CBufRet.", &self.code.symbols.overload_name(ty), if count == 8 { ".8" } else { "" }].concat();
        let row = self.code.symbols.builtin(&name, &[ty; 8][..count]);
        self.code.compute(Dx::CBufferLoadLegacy, ty, row, &arguments)
    }

    /// If `parts` are neighbours in a row of a constant buffer, number `index` of those of type `to` that start there.
    /// The IR loads every row as floats, and a load of the right type saves the casts.
    pub fn reloaded_constant(&mut self, parts: &[Val], index: u32, to: Ty) -> Option<Val> {
        let member = |&part: &Val| {
            let (instruction, operands) =
                self.code.body.definition(part).filter(|it| it.0.opcode == Opcode::ExtractValue)?;
            Some((operands[0], u32::from(instruction.detail)))
        };
        let ((row, first), bits) = (member(&parts[0])?, self.code.ty(parts[0]).bits());
        let arguments = self.code.arguments_of(row, Dx::CBufferLoadLegacy)?.try_into().ok()?;
        let are_neighbours = parts.iter().zip(first..).all(|(part, index)| member(part) == Some((row, index)));
        if !are_neighbours || first * bits % to.bits() != 0 {
            return None;
        }
        let row = self.constant_row(arguments, to);
        Some(self.code.extract(row, (first * bits / to.bits() + index) as usize))
    }

    /// The two coordinates of a raw or structured buffer, `bytes` further on.
    fn buffer_address(&mut self, args: &[Operand], bytes: u32) -> [Val; 2] {
        let offset = self.scalar(args[2]);
        let offset = self.code.binary_int(Binary::Add, offset, bytes.into());
        match args[1].get() {
            Some(element) => [self.scalar(element), offset],
            None => [offset, self.code.undefined(Ty::I32)],
        }
    }

    /// Before shader model 6.3 a buffer has no numbers of 64 bits, only their halves.
    fn unit_of(&self, ty: Ty) -> Ty {
        if ty.bits() == 64 && self.shader.profile.minor < 3 { Ty::I32 } else { ty }
    }

    pub fn buffer_operation(&mut self, id: InstId, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let ((handle, binding), ty) = (self.bound(args[0])?, scalar_type(inst.ty.scalar()));
        Ok(match inst.op {
            Op::ConstantLoad => {
                let index = self.scalar(args[1]);
                let row = self.constant_row([handle, index], ty);
                self.members(row, 4)
            }
            Op::BufferLoad => self.buffer_load(id, handle, ty, args),
            Op::BufferStore => {
                self.buffer_store(handle, args);
                Lanes::new()
            }
            Op::Atomic => {
                let mut coordinates: [Val; 3] = self.padded(args[1], Ty::I32);
                if !matches!(binding.resource.kind, ResourceKind::Typed { .. }) {
                    coordinates[..2].copy_from_slice(&self.buffer_address(args, 0));
                }
                let ([x, y, z], value) = (coordinates, self.scalar(args[3]));
                let (op, arguments) = match args[4].get() {
                    Some(comparand) => (Dx::AtomicCompareExchange, [handle, x, y, z, self.scalar(comparand), value]),
                    None => (Dx::AtomicBinOp, [handle, self.code.i32(inst.imm), x, y, z, value]),
                };
                one(self.code.act(op, ty, ty, &arguments))
            }
            _ => {
                let step = self.code.i8(if inst.op == Op::CounterIncrement { 1 } else { u32::MAX });
                one(self.code.act(Dx::BufferUpdateCounter, Ty::VOID, ty, &[handle, step]))
            }
        })
    }

    fn buffer_load(&mut self, id: InstId, handle: Val, ty: Ty, args: &[Operand]) -> Lanes {
        let (unit, mut units) = (self.unit_of(ty), Lanes::new());
        let count = self.function[id].ty.lanes() * (ty.bits() / unit.bits()) as usize;
        for first in (0..count).step_by(4) {
            let ([x, y], lanes) = (self.buffer_address(args, first as u32 * unit.bits() / 8), (count - first).min(4));
            let arguments = [handle, x, y, self.code.i8((1 << lanes) - 1), self.code.i32(alignment(unit))];
            let call = match self.shader.profile.minor {
                0 | 1 => self.access(id, Dx::BufferLoad, unit, &arguments[..3]),
                _ => self.access(id, Dx::RawBufferLoad, unit, &arguments),
            };
            units.extend(self.members(call, lanes));
        }
        self.reinterpret(&units, ty)
    }

    fn buffer_store(&mut self, handle: Val, args: &[Operand]) {
        let lanes = self.lanes(args[3]);
        let unit = self.unit_of(self.code.ty(lanes[0]));
        for (part, first) in self.reinterpret(&lanes, unit).chunks(4).zip((0..).step_by(4)) {
            let ([x, y], none) = (self.buffer_address(args, first * unit.bits() / 8), self.code.undefined(unit));
            let (mask, alignment) = (self.code.i8((1 << part.len()) - 1), self.code.i32(alignment(unit)));
            let mut arguments = [handle, x, y, none, none, none, none, mask, alignment];
            arguments[3..][..part.len()].copy_from_slice(part);
            match self.shader.profile.minor {
                0 | 1 => self.code.act(Dx::BufferStore, unit, Ty::VOID, &arguments[..8]),
                _ => self.code.act(Dx::RawBufferStore, unit, Ty::VOID, &arguments),
            };
        }
    }
}

/// A raw buffer's 64-bit numbers need only be aligned as words are.
fn alignment(ty: Ty) -> u32 {
    (ty.bits() / 8).min(4)
}
