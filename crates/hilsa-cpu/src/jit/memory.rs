//! The bindings of one draw or dispatch, in a form that many threads can write.

use super::words::{Bytes, Words};
use crate::operations::{Extent, Storage};
use crate::{Bindings, ClassInstance, Format, Register, Resource, Sampler, Stop, Texture};
use hilsa_ir::ResourceClass;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

const LOCKS: usize = 61;

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub bytes: Bytes<'a>,
    pub format: Format,
    pub extent: Extent,
    counter: Option<&'a AtomicU32>,
    texture: Option<&'a Texture>,
}

enum Bound<'a> {
    ReadOnly(&'a Resource),
    Writable { words: Words<'a>, format: Format, extent: Extent, counter: Option<&'a AtomicU32> },
}

impl<'a> Bound<'a> {
    fn new(class: ResourceClass, resource: &'a mut Resource) -> Result<Self, Stop> {
        let (format, extent) = (resource.format(), resource.extent());
        let (bytes, counter) = match (class, resource) {
            (ResourceClass::Uav, Resource::Buffer(buffer)) => {
                // SAFETY: the counter is borrowed exclusively for `'a`, and a `u32` is aligned as its atomic is.
                (&mut buffer.bytes, Some(unsafe { AtomicU32::from_ptr(&raw mut buffer.counter) }))
            }
            (ResourceClass::Uav, Resource::Texture(texture)) => (&mut texture.bytes, None),
            (_, resource) => return Ok(Bound::ReadOnly(resource)),
        };
        Ok(Bound::Writable { words: Words::new(bytes)?, format, extent, counter })
    }

    fn view(&self) -> View<'_> {
        match *self {
            Bound::ReadOnly(resource) => {
                let (bytes, texture) = (Bytes::ReadOnly(resource.bytes()), resource.as_texture());
                View { bytes, format: resource.format(), extent: resource.extent(), counter: None, texture }
            }
            Bound::Writable { ref words, format, extent, counter } => {
                View { bytes: words.bytes(), format, extent, counter, texture: None }
            }
        }
    }
}

pub(crate) struct Memory<'a> {
    resources: BTreeMap<Register, Bound<'a>>,
    samplers: &'a BTreeMap<Register, Sampler>,
    other_samplers: Sampler,
    class_instances: &'a [ClassInstance],
    /// An atomic operation on two words holds the lock that its address picks.
    locks: Box<[Mutex<()>; LOCKS]>,
}

impl<'a> Memory<'a> {
    pub fn new(bindings: &'a mut Bindings) -> Result<Self, Stop> {
        let mut resources = BTreeMap::new();
        for (&register, resource) in &mut bindings.resources {
            if i32::try_from(resource.bytes().len()).is_err() {
                return Err(Stop::Unsupported(format!("the resource of more than 2 GiB at {register}")));
            }
            resources.insert(register, Bound::new(register.class, resource)?);
        }
        Ok(Memory {
            resources,
            samplers: &bindings.samplers,
            other_samplers: bindings.other_samplers,
            class_instances: &bindings.class_instances,
            locks: Box::new([const { Mutex::new(()) }; LOCKS]),
        })
    }
}

/// What one thread sees: the bindings, and the memory of the group that it runs.
#[derive(Clone, Copy)]
pub(super) struct ThreadMemory<'a, 'b> {
    pub memory: &'a Memory<'a>,
    /// By the number of the resource, each with its size.
    pub shared: &'b [(Vec<AtomicU32>, usize)],
}

impl<'a: 'b, 'b> ThreadMemory<'a, 'b> {
    pub fn view(&self, register: Register) -> Option<View<'b>> {
        if register.class != ResourceClass::GroupShared {
            return self.bound(register);
        }
        let (words, size) = self.shared.get(register.index as usize)?;
        let bytes = Bytes::Writable(words, *size);
        Some(View { bytes, format: Format::RGBA32_FLOAT, extent: Extent::Buffer(*size), counter: None, texture: None })
    }

    pub fn bound(&self, register: Register) -> Option<View<'a>> {
        self.memory.resources.get(&register).map(Bound::view)
    }

    pub fn bound_texture(&self, register: Register) -> Option<&'a Texture> {
        self.bound(register)?.texture
    }
}

impl Storage for ThreadMemory<'_, '_> {
    fn describe(&self, register: Register) -> Option<(Format, Extent)> {
        self.view(register).map(|view| (view.format, view.extent))
    }

    fn read(&self, register: Register, start: usize, bytes: &mut [u8]) -> Option<()> {
        self.view(register)?.bytes.read(start, bytes)
    }

    fn write(&mut self, register: Register, start: usize, bytes: &[u8]) -> Option<()> {
        self.view(register)?.bytes.write(start, bytes)
    }

    fn update(&mut self, register: Register, start: usize, size: usize, change: &dyn Fn(u64) -> u64) -> Option<u64> {
        let bytes = self.view(register)?.bytes;
        let _lock = self.memory.locks[start / 8 % LOCKS].lock().unwrap_or_else(PoisonError::into_inner);
        if size == 4 {
            let old = bytes.word(start)?.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32));
            return old.ok().map(u64::from);
        }
        let mut old = [0; 8];
        bytes.read(start, &mut old[..size])?;
        let new = change(u64::from_le_bytes(old)).to_le_bytes();
        // Writing back what was read could undo a plain store.
        if new != old {
            bytes.write(start, &new[..size])?;
        }
        Some(u64::from_le_bytes(old))
    }

    fn add_to_counter(&mut self, register: Register, amount: u32) -> Option<u32> {
        Some(self.view(register)?.counter?.fetch_add(amount, SeqCst))
    }

    fn texture(&self, register: Register) -> Option<&Texture> {
        self.bound_texture(register)
    }

    fn sampler(&self, register: Register) -> Sampler {
        self.memory.samplers.get(&register).copied().unwrap_or(self.memory.other_samplers)
    }

    fn class_instance(&self, slot: u32) -> ClassInstance {
        self.memory.class_instances.get(slot as usize).copied().unwrap_or_default()
    }
}
