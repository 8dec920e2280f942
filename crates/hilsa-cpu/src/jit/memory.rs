//! The bindings of one draw or dispatch, in a form that many threads can write.

use crate::operations::{Extent, Storage};
use crate::{Bindings, ClassInstance, Format, Register, Resource, Sampler, Stop, Texture};
use hilsa_ir::ResourceClass;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// Bytes that are borrowed for `'a`. If they are writable, Rust only ever touches them atomically.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub start: *mut u8,
    pub size: usize,
    is_writable: bool,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: it is a shared slice, either of bytes that nothing changes or of atomics.
unsafe impl Sync for Bytes<'_> {}
// SAFETY: as for `Sync`.
unsafe impl Send for Bytes<'_> {}

impl<'a> Bytes<'a> {
    pub fn read_only(bytes: &'a [u8]) -> Self {
        Bytes { start: bytes.as_ptr().cast_mut(), size: bytes.len(), is_writable: false, borrow: PhantomData }
    }

    fn writable(bytes: &'a mut [u8]) -> Self {
        Bytes { start: bytes.as_mut_ptr(), size: bytes.len(), is_writable: true, borrow: PhantomData }
    }

    pub fn of_cells(cells: &'a [AtomicU64], size: usize) -> Self {
        let (start, size) = (cells.as_ptr().cast_mut().cast(), size.min(size_of_val(cells)));
        Bytes { start, size, is_writable: true, borrow: PhantomData }
    }

    /// `count` atomics of type `T` from a byte on, if they are writable, in bounds and aligned.
    #[inline]
    fn cells<T: Cell>(&self, start: usize, count: usize) -> Option<&'a [T]> {
        let first = self.start.wrapping_add(start).cast::<T>();
        let fits = start.checked_add(count * size_of::<T>()).is_some_and(|end| end <= self.size);
        // SAFETY: the range is aligned and inside a borrow that was exclusive, and any bits are a valid atomic integer.
        (self.is_writable && fits && first.is_aligned()).then(|| unsafe { std::slice::from_raw_parts(first, count) })
    }

    #[inline]
    pub fn word(&self, start: usize) -> Option<&'a AtomicU32> {
        self.cells(start, 1)?.first()
    }

    #[inline(always)]
    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Option<()> {
        if !self.is_writable {
            // SAFETY: this is the shared slice that `read_only` was given.
            let all = unsafe { std::slice::from_raw_parts(self.start, self.size) };
            bytes.copy_from_slice(all.get(start..)?.get(..bytes.len())?);
        } else if let (Some(cells), (words, [])) =
            (self.cells::<AtomicU32>(start, bytes.len() / 4), bytes.as_chunks_mut())
        {
            words.iter_mut().zip(cells).for_each(|(word, cell)| *word = cell.load(Relaxed).to_ne_bytes());
        } else {
            let cells = self.cells::<AtomicU8>(start, bytes.len())?;
            bytes.iter_mut().zip(cells).for_each(|(byte, cell)| *byte = cell.load(Relaxed));
        }
        Some(())
    }

    #[inline]
    pub fn write(&self, start: usize, bytes: &[u8]) -> Option<()> {
        if let (Some(cells), (words, [])) = (self.cells::<AtomicU32>(start, bytes.len() / 4), bytes.as_chunks()) {
            words.iter().zip(cells).for_each(|(&word, cell)| cell.store(u32::from_ne_bytes(word), Relaxed));
        } else {
            let cells = self.cells::<AtomicU8>(start, bytes.len())?;
            bytes.iter().zip(cells).for_each(|(&byte, cell)| cell.store(byte, Relaxed));
        }
        Some(())
    }
}

trait Cell {}
impl Cell for AtomicU8 {}
impl Cell for AtomicU32 {}
impl Cell for AtomicU64 {}

#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub bytes: Bytes<'a>,
    pub format: Format,
    pub extent: Extent,
    counter: Option<&'a AtomicU32>,
    texture: Option<&'a Texture>,
}

pub(crate) struct Memory<'a> {
    views: BTreeMap<Register, View<'a>>,
    samplers: &'a BTreeMap<Register, Sampler>,
    class_instances: &'a [ClassInstance],
}

impl<'a> Memory<'a> {
    pub fn new(bindings: &'a mut Bindings) -> Result<Self, Stop> {
        let mut views = BTreeMap::new();
        for (&register, resource) in &mut bindings.resources {
            if i32::try_from(resource.bytes().len()).is_err() {
                return Err(Stop::Unsupported(format!("the resource of more than 2 GiB at {register}")));
            }
            let (format, extent) = (resource.format(), resource.extent());
            let (bytes, counter, texture) = match (register.class, resource) {
                (ResourceClass::Uav, Resource::Buffer(buffer)) => {
                    // SAFETY: the counter is borrowed exclusively for `'a`, and a `u32` is aligned as its atomic is.
                    let counter = unsafe { AtomicU32::from_ptr(&raw mut buffer.counter) };
                    (Bytes::writable(&mut buffer.bytes), Some(counter), None)
                }
                (ResourceClass::Uav, resource) => (Bytes::writable(resource.bytes_mut()), None, None),
                (_, resource) => (Bytes::read_only(resource.bytes()), None, resource.as_texture()),
            };
            views.insert(register, View { bytes, format, extent, counter, texture });
        }
        Ok(Memory { views, samplers: &bindings.samplers, class_instances: &bindings.class_instances })
    }
}

/// What one thread sees: the bindings, and the memory of the group that it runs.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a, 'b> {
    pub memory: &'a Memory<'a>,
    /// By the number of the resource, each with its size.
    pub shared: &'b [(Box<[AtomicU64]>, usize)],
}

impl<'a: 'b, 'b> Reach<'a, 'b> {
    pub fn view(&self, register: Register) -> Option<View<'b>> {
        if register.class != ResourceClass::GroupShared {
            return self.memory.views.get(&register).copied();
        }
        let (cells, size) = self.shared.get(register.index as usize)?;
        let bytes = Bytes::of_cells(cells, *size);
        Some(View { bytes, format: Format::RGBA32_FLOAT, extent: Extent::Buffer(*size), counter: None, texture: None })
    }

    pub fn bound(&self, register: Register) -> Option<View<'a>> {
        self.memory.views.get(&register).copied()
    }

    pub fn bound_texture(&self, register: Register) -> Option<&'a Texture> {
        self.bound(register)?.texture
    }
}

impl Storage for Reach<'_, '_> {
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
        match size {
            8 => bytes.cells::<AtomicU64>(start, 1)?[0].fetch_update(SeqCst, SeqCst, |old| Some(change(old))).ok(),
            _ => bytes
                .word(start)?
                .fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32))
                .ok()
                .map(u64::from),
        }
    }

    fn add_to_counter(&mut self, register: Register, amount: u32) -> Option<u32> {
        Some(self.view(register)?.counter?.fetch_add(amount, SeqCst))
    }

    fn texture(&self, register: Register) -> Option<&Texture> {
        self.bound_texture(register)
    }

    fn sampler(&self, register: Register) -> Sampler {
        self.memory.samplers.get(&register).copied().unwrap_or_default()
    }

    fn class_instance(&self, slot: u32) -> ClassInstance {
        self.memory.class_instances.get(slot as usize).copied().unwrap_or_default()
    }
}
