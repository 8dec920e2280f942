//! Locals and arrays, and the resources of a batch.

use super::{Stop, Value, Watcher, write_masked};
use crate::operations::{Answer, Extent, Handle, Step, Storage};
use crate::{Bindings, Buffer, ClassInstance, Format, Hit, Ray, Register, Resource, Sampler, Texture, allocation};
use hilsa_ir::{Module, Op, ResourceClass};
use std::collections::BTreeMap;

/// The most values of locals and arrays in a batch, or bytes of group-shared memory.
const MOST_STORAGE: usize = 1 << 26;

/// The most bytes that `printf` collects.
const MOST_PRINTED: usize = 1 << 26;

/// The caller's bindings, and a group's shared memory.
pub(super) struct BoundStorage<'a> {
    bindings: &'a mut Bindings,
    shared: BTreeMap<Register, Resource>,
}

/// What each lane has to itself.
pub(super) struct PrivateMemory<'a> {
    module: &'a Module,
    lanes: usize,
    /// By local, then lane.
    locals: Vec<Value>,
    /// For each array: by element, then lane.
    arrays: Vec<Vec<Value>>,
}

pub(crate) fn check_storage(module: &Module, lanes: usize) -> Result<(), Stop> {
    let arrays = module.arrays.iter().filter(|array| array.contents.is_none());
    let values = arrays.map(|array| array.length as usize).sum::<usize>().saturating_mul(lanes);
    let resources = &module.interface.resources;
    let shared_bytes = resources.iter().map(|resource| resource.shared_size as usize).sum::<usize>();
    if values.max(shared_bytes) > MOST_STORAGE || resources.len() > Handle::MOST_RESOURCES {
        return Err(Stop::Unsupported("a shader with this much storage, or this many resources".into()));
    }
    Ok(())
}

impl<'a> BoundStorage<'a> {
    pub fn new(module: &Module, bindings: &'a mut Bindings) -> Self {
        let resources = module.interface.resources.iter().zip(0..);
        let shared = resources.filter(|(resource, _)| resource.class == ResourceClass::GroupShared);
        let shared = shared.map(|(resource, index)| {
            let buffer = Buffer::new(Format::RGBA32_FLOAT, vec![0; resource.shared_size as usize]);
            (Register::new(resource.class, index), Resource::Buffer(buffer))
        });
        BoundStorage { bindings, shared: shared.collect() }
    }

    fn resource(&self, register: Register) -> Option<&Resource> {
        if register.class == ResourceClass::GroupShared { &self.shared } else { &self.bindings.resources }
            .get(&register)
    }

    fn resource_mut(&mut self, register: Register) -> Option<&mut Resource> {
        let is_shared = register.class == ResourceClass::GroupShared;
        if is_shared { &mut self.shared } else { &mut self.bindings.resources }.get_mut(&register)
    }
}

impl Watcher for BoundStorage<'_> {
    fn storage(&mut self) -> &mut dyn Storage {
        self
    }
}

impl Storage for BoundStorage<'_> {
    fn describe(&self, register: Register) -> Option<(Format, Extent)> {
        self.resource(register).map(|resource| (resource.format(), resource.extent()))
    }

    fn read(&self, register: Register, start: usize, bytes: &mut [u8]) -> Option<()> {
        bytes.copy_from_slice(self.resource(register)?.bytes().get(start..)?.get(..bytes.len())?);
        Some(())
    }

    fn write(&mut self, register: Register, start: usize, bytes: &[u8]) -> Option<()> {
        self.resource_mut(register)?.bytes_mut().get_mut(start..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    fn print(&mut self, message: &str) {
        let printed = &mut self.bindings.printed;
        if printed.len() < MOST_PRINTED {
            printed.extend([message, if message.ends_with('\n') { "" } else { "\n" }]);
            printed.extend((printed.len() >= MOST_PRINTED).then_some("(further messages are left out)\n"));
        }
    }

    fn add_to_counter(&mut self, register: Register, amount: u32) -> Option<u32> {
        let Resource::Buffer(Buffer { counter, .. }) = self.resource_mut(register)? else { return None };
        Some(std::mem::replace(counter, counter.wrapping_add(amount)))
    }

    fn texture(&self, register: Register) -> Option<&Texture> {
        self.resource(register)?.as_texture()
    }

    fn sampler(&self, register: Register) -> Sampler {
        self.bindings.samplers.get(&register).copied().unwrap_or(self.bindings.other_samplers)
    }

    fn hits(&self, structure: Register, ray: &Ray, _caller: [usize; 2]) -> Vec<Hit> {
        self.bindings.scenes.get(&structure).map(|scene| scene.hits(ray)).unwrap_or_default()
    }

    fn class_instance(&self, slot: u32) -> ClassInstance {
        self.bindings.class_instances.get(slot as usize).copied().unwrap_or_default()
    }
}

impl<'a> PrivateMemory<'a> {
    pub fn new(module: &'a Module, lanes: usize, watcher: &mut impl Watcher) -> Result<Self, Stop> {
        let elements = |(index, array): (usize, &hilsa_ir::Array)| {
            let count = if array.contents.is_some() { 0 } else { array.length as usize * lanes };
            allocation::collect((0..count).map(|_| watcher.unset(index)))
        };
        let (locals, arrays) =
            (allocation::zeros(module.locals.len() * lanes)?, module.arrays.iter().enumerate().map(elements));
        Ok(PrivateMemory { module, lanes, locals, arrays: arrays.collect::<Result<_, _>>()? })
    }

    /// `None` for an operation that is not on locals or arrays.
    pub fn operation(&mut self, step: Step, lane: usize) -> Option<Answer> {
        match step.inst.op {
            Op::LocalGet | Op::LocalSet => Some(Answer::Exact(self.access_local(step, lane))),
            Op::ArrayLoad | Op::ArrayStore => {
                Some(self.access_array(step, lane).map_or(Answer::Open(Value::default()), Answer::Exact))
            }
            _ => None,
        }
    }

    fn access_local(&mut self, step: Step, lane: usize) -> Value {
        let (local, mask) = (&mut self.locals[step.inst.imm as usize * self.lanes + lane], step.inst.mask);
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

    fn access_array(&mut self, step: Step, lane: usize) -> Option<Value> {
        let (array, index) = (step.inst.imm as usize, step.word(0, lane) as usize);
        let element = self.arrays[array].get_mut(index * self.lanes + lane);
        match (&self.module.arrays[array].contents, element) {
            (Some(contents), _) => contents.get(index).map(|constant| constant.bits),
            (None, Some(element)) if step.inst.op == Op::ArrayStore => {
                write_masked(element, step.inst.mask, step.arg(1, lane).bits);
                Some(Value::default())
            }
            (None, element) => element.copied(),
        }
    }
}
