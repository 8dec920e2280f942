//! Lays the chunk out in the order that Microsoft's compiler does.

use super::*;
use crate::bytes::{Writer, pair};

impl Definitions<'_> {
    pub fn write(&self) -> Vec<u8> {
        let sizes = RecordSizes::of(self.version);
        let mut out = Writer::default();
        out.reserve(7);
        if self.version.major >= 5 {
            let magic = if self.version.has_ranges() { 0x2544_1313 } else { u32::from_le_bytes(*b"RD11") };
            let records = [15, RecordSizes::BUFFER, sizes.binding, sizes.variable, sizes.ty, RecordSizes::MEMBER];
            out.words(&[magic]);
            out.words(&records.map(|words| 4 * words as u32));
            out.words(&[self.interface_slots]);
        }
        let mut chunk = ChunkWriter { source: self, out, sizes, written: vec![0; self.types.len()] };
        let bindings = chunk.bindings();
        let buffers = if self.buffers.is_empty() { 0 } else { chunk.buffers() };
        let mut out = chunk.out;
        let Version { program, major, minor } = self.version;
        let target = pair(u16::from_le_bytes([minor, major]), TARGETS[program as usize]);
        let creator = out.string(&self.creator);
        let [buffer_count, binding_count] = [self.buffers.len() as u32, self.bindings.len() as u32];
        out.patch(0, &[buffer_count, buffers, binding_count, bindings, target, self.flags, creator]);
        out.finish()
    }
}

struct ChunkWriter<'a> {
    source: &'a Definitions<'a>,
    out: Writer,
    sizes: RecordSizes,
    /// The offset of each type, once it has one.
    written: Vec<u32>,
}

impl ChunkWriter<'_> {
    /// Reserves a record for each item, then fills each in after writing what it points to.
    fn table<T, const N: usize>(
        &mut self,
        items: &[T],
        size: usize,
        record: impl Fn(&mut Self, &T) -> [u32; N],
    ) -> u32 {
        let table = self.out.reserve(size * items.len());
        for (index, item) in items.iter().enumerate() {
            let words = record(self, item);
            self.out.patch(table + (4 * size * index) as u32, &words[..size]);
        }
        table
    }

    fn bindings(&mut self) -> u32 {
        self.table(&self.source.bindings, self.sizes.binding, |this, binding| {
            let &Binding { kind, return_type, dimension, samples, register, count, flags, space, id, .. } = binding;
            let name = this.out.string(&binding.name);
            [name, kind as u32, return_type, dimension as u32, samples, register, count, flags, space, id]
        })
    }

    fn buffers(&mut self) -> u32 {
        self.table(&self.source.buffers, RecordSizes::BUFFER, |this, buffer| {
            let name = this.out.string(&buffer.name);
            let variables = this.table(&buffer.variables, this.sizes.variable, Self::variable);
            [name, buffer.variables.len() as u32, variables, buffer.size, buffer.flags, buffer.kind as u32]
        })
    }

    fn variable(&mut self, variable: &Variable) -> [u32; 10] {
        let &Variable { offset, size, flags, textures, samplers, .. } = variable;
        let name = self.out.string(&variable.name);
        let ty = self.ty(variable.ty);
        let default = variable.default.as_ref().map_or(0, |bytes| self.out.shared_bytes(bytes));
        [name, offset, size, flags, ty, default, textures[0], textures[1], samplers[0], samplers[1]]
    }

    fn ty(&mut self, id: TypeId) -> u32 {
        if self.written[id] == 0 {
            self.written[id] = self.type_record(&self.source.types[id]);
        }
        self.written[id]
    }

    fn type_record(&mut self, ty: &Type) -> u32 {
        let mut extension = [0; 5];
        if self.sizes.ty > 4 {
            let name = ty.name.as_ref().map_or(0, |name| self.out.string(name));
            let pointee = ty.pointee.map_or(0, |id| self.ty(id));
            let interfaces: Vec<u32> = ty.interfaces.iter().map(|&id| self.ty(id)).collect();
            let table = if interfaces.is_empty() { 0 } else { self.out.shared_words(&interfaces) };
            extension = [pointee, ty.base_class.map_or(0, |id| self.ty(id)), interfaces.len() as u32, table, name];
        }
        let mut members = Vec::with_capacity(RecordSizes::MEMBER * ty.members.len());
        for member in &ty.members {
            members.extend([self.out.string(&member.name), self.ty(member.ty), member.offset]);
        }
        let has_members = matches!(ty.class, TypeClass::Struct | TypeClass::InterfaceClass);
        let mut record = [0; 9];
        record[..4].copy_from_slice(&[
            pair(ty.class as u16, ty.base.0),
            pair(ty.rows, ty.columns),
            pair(ty.elements, ty.members.len() as u16),
            if has_members { self.out.shared_words(&members) } else { 0 },
        ]);
        record[4..].copy_from_slice(&extension);
        self.out.words(&record[..self.sizes.ty])
    }
}
