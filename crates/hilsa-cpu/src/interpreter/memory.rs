//! Locals, arrays, handles, buffers and atomics.

use super::{Machine, Step, Stop, Value, from_words, write_masked};
use crate::{Bindings, Buffer, Format, Register, Resource};
use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::{Atomic, Constant, Module, Op, ResourceClass, ResourceKind, Scalar, Type};
use std::collections::BTreeMap;
use std::ops::Range;

/// The most values of locals and arrays in a batch, or bytes of group-shared memory.
const MOST_STORAGE: usize = 1 << 26;

/// What a handle's value is the number of.
#[derive(Clone, Copy)]
pub(super) struct Handle<'a> {
    pub declared: &'a hilsa_ir::Resource,
    pub register: Register,
}

pub(super) struct Memory<'a> {
    pub bindings: &'a mut Bindings,
    shared: BTreeMap<Register, Resource>,
    handles: Vec<Handle<'a>>,
    lanes: usize,
    /// By local, then lane.
    locals: Vec<Value>,
    /// For each array: by element, then lane.
    arrays: Vec<Vec<Value>>,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, lanes: usize, bindings: &'a mut Bindings) -> Result<Self, Stop> {
        let length = |array: &hilsa_ir::Array| if array.contents.is_some() { 0 } else { array.length as usize * lanes };
        let resources = &module.interface.resources;
        let shared_bytes = resources.iter().map(|resource| resource.shared_size as usize).sum::<usize>();
        if module.arrays.iter().map(length).sum::<usize>().max(shared_bytes) > MOST_STORAGE {
            return Err(Stop::Unsupported("a shader with this much storage".into()));
        }
        let shared = resources.iter().zip(0..).filter(|(resource, _)| resource.class == ResourceClass::GroupShared);
        let shared = shared.map(|(resource, index)| {
            let buffer = Buffer::new(Format::RGBA32_FLOAT, vec![0; resource.shared_size as usize]);
            (Register::new(resource.class, index), Resource::Buffer(buffer))
        });
        Ok(Memory {
            bindings,
            shared: shared.collect(),
            handles: Vec::new(),
            lanes,
            locals: vec![Value::default(); module.locals.len() * lanes],
            arrays: module.arrays.iter().map(|array| vec![Value::default(); length(array)]).collect(),
        })
    }

    pub fn clear_private(&mut self) {
        self.arrays.iter_mut().chain([&mut self.locals]).for_each(|values| values.fill(Value::default()));
    }

    /// Handles are numbered from 1, so that a value that was never set names nothing.
    fn intern(&mut self, declared: &'a hilsa_ir::Resource, index: u32) -> Value {
        let register = Register { class: declared.class, space: declared.space, index };
        let known = self
            .handles
            .iter()
            .position(|handle| std::ptr::eq(handle.declared, declared) && handle.register == register);
        let position = known.unwrap_or_else(|| {
            self.handles.push(Handle { declared, register });
            self.handles.len() - 1
        });
        from_words([position as u32 + 1])
    }

    pub fn handle(&self, number: u32) -> Option<Handle<'a>> {
        self.handles.get(number.checked_sub(1)? as usize).copied()
    }

    pub fn resource(&mut self, handle: Handle) -> Option<&mut Resource> {
        let is_shared = handle.register.class == ResourceClass::GroupShared;
        if is_shared { &mut self.shared } else { &mut self.bindings.resources }.get_mut(&handle.register)
    }

    fn buffer(&mut self, handle: Handle) -> Option<&mut Buffer> {
        match self.resource(handle)? {
            Resource::Buffer(buffer) => Some(buffer),
            Resource::Texture(_) => None,
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn memory_operation(&mut self, step: Step, lane: usize) -> Option<Value> {
        let instance =
            || self.memory.bindings.class_instances.get(step.word(0, lane) as usize).copied().unwrap_or_default();
        Some(match step.inst.op {
            Op::LocalGet | Op::LocalSet => self.access_local(step, lane),
            Op::ArrayLoad | Op::ArrayStore => self.access_array(step, lane),
            Op::Handle | Op::SlotHandle => self.make_handle(step, lane),
            Op::InterfaceTable => from_words([instance().function_table]),
            Op::InterfaceThis => from_words(instance().this),
            Op::ConstantLoad | Op::BufferLoad => self.load(step, lane),
            Op::BufferStore | Op::Atomic | Op::CounterIncrement | Op::CounterDecrement
                if self.outputs.is_dropped[lane] =>
            {
                self.unspecified(step, Value::default())
            }
            Op::BufferStore => self.store(step, lane).map(|()| Value::default()).unwrap_or_default(),
            Op::Atomic => self.atomic(step, lane).unwrap_or_else(|| self.unspecified(step, Value::default())),
            Op::CounterIncrement | Op::CounterDecrement => from_words([self.count(step, lane).unwrap_or(0)]),
            _ => return None,
        })
    }

    fn access_local(&mut self, step: Step, lane: usize) -> Value {
        let (local, mask) =
            (&mut self.memory.locals[step.inst.imm as usize * self.memory.lanes + lane], step.inst.mask);
        let mut packed = Value::default();
        match step.inst.op {
            Op::LocalSet => write_masked(local, mask, step.arg(0, lane).bits),
            _ => (0..4)
                .filter(|index| mask >> index & 1 != 0)
                .zip(&mut packed)
                .for_each(|(index, bits)| *bits = local[index]),
        }
        packed
    }

    fn access_array(&mut self, step: Step, lane: usize) -> Value {
        let (array, index) = (step.inst.imm as usize, step.word(0, lane) as usize);
        let element = self.memory.arrays[array].get_mut(index * self.memory.lanes + lane);
        let loaded = match (&self.shader.module.arrays[array].contents, element) {
            (Some(contents), _) => contents.get(index).map(|constant| constant.bits),
            (None, Some(element)) if step.inst.op == Op::ArrayStore => {
                write_masked(element, step.inst.mask, step.arg(1, lane).bits);
                None
            }
            (None, element) => element.copied(),
        };
        loaded.unwrap_or_else(|| self.unspecified(step, Value::default()))
    }

    fn make_handle(&mut self, step: Step, lane: usize) -> Value {
        let declared = &self.shader.module.interface.resources[step.inst.imm as usize];
        let index = step.word(0, lane);
        match declared.class {
            ResourceClass::GroupShared => self.memory.intern(declared, step.inst.imm),
            _ if step.inst.op == Op::SlotHandle => self.memory.intern(declared, index),
            _ => self.memory.intern(declared, declared.register.saturating_add(index)),
        }
    }

    pub(super) fn handle(&self, step: Step, operand: usize, lane: usize) -> Option<Handle<'a>> {
        self.memory.handle(step.word(operand, lane))
    }

    fn load(&mut self, step: Step, lane: usize) -> Value {
        let Some(handle) = self.handle(step, 0, lane) else { return Value::default() };
        let ty = step.inst.ty;
        let start = match step.inst.op {
            Op::ConstantLoad => Some(step.word(1, lane) as usize * 16),
            _ => address(handle, step, lane, ty),
        };
        let bytes = self.memory.buffer(handle).map_or(&[][..], |buffer| &buffer.bytes);
        let read = |index| bytes.get(span(start?, ty.scalar(), index)).map(read_scalar);
        let value = Constant::from_fn(ty, |index| read(index).unwrap_or(0)).bits;
        let is_outside_shared = handle.register.class == ResourceClass::GroupShared && read(ty.lanes() - 1).is_none();
        if start.is_none() || is_outside_shared { self.unspecified(step, value) } else { value }
    }

    fn store(&mut self, step: Step, lane: usize) -> Option<()> {
        let (handle, value) = (self.handle(step, 0, lane)?, step.arg(3, lane));
        let start = address(handle, step, lane, value.ty)?;
        let buffer = self.memory.buffer(handle)?;
        for (index, &bits) in value.lanes().iter().enumerate() {
            write_scalar(buffer.bytes.get_mut(span(start, value.ty.scalar(), index))?, bits);
        }
        Some(())
    }

    /// `None` out of bounds.
    fn atomic(&mut self, step: Step, lane: usize) -> Option<Value> {
        let (handle, value) = (self.handle(step, 0, lane)?, step.arg(3, lane));
        let scalar = value.ty.scalar();
        let target = match handle.declared.dimension() {
            Some(dimension) => {
                let place = super::textures::place(dimension, step.words(1, lane), 0, 0);
                self.memory.resource(handle)?.texel_mut(place)?.get_mut(span(0, scalar, 0))?
            }
            None => {
                self.memory.buffer(handle)?.bytes.get_mut(span(address(handle, step, lane, value.ty)?, scalar, 0))?
            }
        };
        let (old, new) = (read_scalar(target), value.bits[0]);
        let combine = |op| evaluate_lane(op, scalar, scalar, [old, new, 0, 0]);
        let stored = match Atomic::from_imm(step.inst.imm) {
            Atomic::Add => combine(if scalar.is_float() { Op::FAdd } else { Op::IAdd })?,
            Atomic::And => old & new,
            Atomic::Or => old | new,
            Atomic::Xor => old ^ new,
            Atomic::SMin => combine(Op::SMin)?,
            Atomic::SMax => combine(Op::SMax)?,
            Atomic::UMin => old.min(new),
            Atomic::UMax => old.max(new),
            Atomic::CompareExchange if old != step.arg(4, lane).bits[0] => old,
            Atomic::Exchange | Atomic::CompareExchange => new,
        };
        write_scalar(target, stored);
        Some([old, 0, 0, 0])
    }

    fn count(&mut self, step: Step, lane: usize) -> Option<u32> {
        let handle = self.handle(step, 0, lane)?;
        let counter = &mut self.memory.buffer(handle)?.counter;
        let old = *counter;
        *counter = if step.inst.op == Op::CounterIncrement { old.wrapping_add(1) } else { old.wrapping_sub(1) };
        Some(if step.inst.op == Op::CounterIncrement { old } else { *counter })
    }
}

/// The byte that operands 1 and 2 name. `None` for an access that runs out of its structure, which is undefined.
fn address(handle: Handle, step: Step, lane: usize, ty: Type) -> Option<usize> {
    let offset = step.word(2, lane) as usize;
    match handle.declared.kind {
        ResourceKind::Structured { stride } if step.args[1].is_some() => {
            let fits = offset + ty.scalar().bits() as usize / 8 <= stride as usize;
            fits.then_some(step.word(1, lane) as usize * stride as usize + offset)
        }
        _ => Some(offset),
    }
}

/// The bytes of one of the numbers that lie side by side from `start`, which is first aligned.
fn span(start: usize, scalar: Scalar, index: usize) -> Range<usize> {
    let size = (scalar.bits() as usize).div_ceil(8);
    let first = start / size.min(4) * size.min(4) + index * size;
    first..first + size
}

fn read_scalar(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn write_scalar(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}
