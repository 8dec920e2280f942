//! The `IFCE` chunk: the classes that can fill a shader's interface slots.

use std::borrow::Cow;

use crate::Result;
use crate::bytes::{Reader, Writer, pair};
use crate::container::Chunk;

/// Its number is its place in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassType<'a> {
    pub name: Cow<'a, str>,
    /// In constant-buffer rows.
    pub stride: u16,
    pub textures: u16,
    pub samplers: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassInstance<'a> {
    pub name: Cow<'a, str>,
    pub class: u16,
    pub elements: u16,
    pub buffer: u16,
    /// In constant-buffer rows.
    pub offset: u16,
    /// The first register, or all ones.
    pub texture: u16,
    pub sampler: u16,
}

/// Consecutive slots that accept the same classes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotRange {
    pub length: u32,
    pub classes: Vec<u16>,
    /// The function table of each class.
    pub tables: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interfaces<'a> {
    pub classes: Vec<ClassType<'a>>,
    pub instances: Vec<ClassInstance<'a>>,
    pub slots: Vec<SlotRange>,
}

impl<'a> Interfaces<'a> {
    pub fn read(chunk: Chunk<'a>) -> Result<Self> {
        let mut header = chunk.reader();
        let [instance_count, class_count, range_count, _, instances, classes, ranges] = header.words()?;
        let classes = header.table(classes, class_count, 12, |record| {
            let name = record.string()?.into();
            let [_, stride, textures, samplers] = halves(record)?;
            Ok(ClassType { name, stride, textures, samplers })
        })?;
        let instances = header.table(instances, instance_count, 16, |record| {
            let name = record.string()?.into();
            let [class, elements, buffer, offset, texture, sampler] = halves(record)?;
            Ok(ClassInstance { name, class, elements, buffer, offset, texture, sampler })
        })?;
        let slots = header.table(ranges, range_count, 16, |record| {
            let [length, count, classes, tables] = record.words()?;
            let classes = record.table(classes, count, 2, Reader::u16)?;
            Ok(SlotRange { length, classes, tables: record.table(tables, count, 4, Reader::u32)? })
        })?;
        Ok(Self { classes, instances, slots })
    }

    pub fn slot_count(&self) -> u32 {
        self.slots.iter().fold(0, |sum, range| sum.saturating_add(range.length))
    }

    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.reserve(9);
        let [ranges, classes, instances] =
            [4 * self.slots.len(), 3 * self.classes.len(), 4 * self.instances.len()].map(|words| out.reserve(words));
        let counts = [self.instances.len(), self.classes.len(), self.slots.len()].map(|count| count as u32);
        out.patch(0, &[counts[0], counts[1], counts[2], self.slot_count(), instances, classes, ranges]);
        for (range, at) in self.slots.iter().zip((ranges..).step_by(16)) {
            let ids: Vec<u8> = range.classes.iter().flat_map(|id| id.to_le_bytes()).collect();
            let record = [range.length, range.tables.len() as u32, out.bytes(&ids), out.words(&range.tables)];
            out.patch(at, &record);
        }
        for (instance, at) in self.instances.iter().zip((instances..).step_by(16)) {
            let &ClassInstance { class, elements, buffer, offset, texture, sampler, .. } = instance;
            out.align();
            let name = out.string(&instance.name);
            out.patch(at, &[name, pair(class, elements), pair(buffer, offset), pair(texture, sampler)]);
        }
        for (class, at) in self.classes.iter().zip((classes..).step_by(12)) {
            out.align();
            let name = out.string(&class.name);
            out.patch(at, &[name, pair(0, class.stride), pair(class.textures, class.samplers)]);
        }
        out.finish()
    }
}

fn halves<const N: usize>(record: &mut Reader) -> Result<[u16; N]> {
    let mut halves = [0; N];
    for half in &mut halves {
        *half = record.u16()?;
    }
    Ok(halves)
}
