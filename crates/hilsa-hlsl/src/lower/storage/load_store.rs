//! Loading and storing values of any type, one vector at a time.

use super::path::{AccessPath, Offset, Root};
use super::{Storage, buffers};
use crate::ast::Components;
use crate::diagnostics::{Error, Result};
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::{Numeric, Type};
use hilsa_ir::{Op, Operand, Scalar};

impl Storage {
    pub fn load(&mut self, code: &mut Emitter, path: AccessPath) -> Result<Value> {
        let mut value = Value::new();
        self.load_into(code, path, &mut value).map(|()| value)
    }

    fn load_into(&mut self, code: &mut Emitter, path: AccessPath, value: &mut Value) -> Result {
        let types = &code.program.types;
        code.spend(1)?;
        match (path.root, path.ty, path.components) {
            (Root::Texel { resource, address, level }, ty, components) => {
                let load = hilsa_ir::Inst::new(Op::TexelLoad, buffers::texel_type(code, ty));
                let texel = code.builder.emit(load, &[resource, address, level, Operand::NONE]);
                let texel = buffers::unpack_texel(code, texel, ty)?;
                let copy = self.path_to_value(&texel, ty);
                self.load_into(code, AccessPath { components, lane: path.lane, ..copy }, value)?;
            }
            (_, Type::Numeric(numeric), Some(components)) => {
                let vector = self.load_components(code, path, numeric, components);
                let lanes: Value = (0..vector.lanes()).map(|lane| vector.lane(lane)).collect();
                value.push(if path.lane.is_some() { code.choose(&lanes, path.lane) } else { vector });
            }
            (Root::Value, ty, _) => {
                let count = types.footprint(ty).leaves as usize;
                code.spend(count)?;
                value.extend_from_slice(&self.leaves[path.offset.fixed as usize..][..count]);
            }
            (_, Type::Numeric(numeric), None) if path.holds_columns(numeric) => {
                let columns: Value =
                    (0..numeric.columns.into()).map(|column| self.load_vector(code, path, numeric, column)).collect();
                value.extend(code.transpose(&columns));
            }
            (_, Type::Numeric(numeric), None) => {
                value.extend((0..numeric.rows.into()).map(|row| self.load_vector(code, path, numeric, row)))
            }
            (_, Type::Array(id), _) => {
                for index in 0..types[id].length {
                    let element = self.element_of(code, path, Offset::fixed(index))?;
                    self.load_into(code, element, value)?;
                }
            }
            (_, Type::Struct(id), _) if !types.is_interface(path.ty) => {
                for index in 0..types[id].fields.len() as u32 {
                    let field = self.field_of(code, path, index)?;
                    self.load_into(code, field, value)?;
                }
            }
            (_, Type::Void | Type::Error, _) => {}
            _ => value.push(self.private.read_column(code, path.column, path.index)),
        }
        Ok(())
    }

    fn load_components(
        &mut self,
        code: &mut Emitter,
        path: AccessPath,
        numeric: Numeric,
        components: Components,
    ) -> Operand {
        let mut vectors = [Operand::NONE; 4];
        let mut lanes = Value::new();
        for &component in components.as_slice() {
            let (vector, lane) = path.locate(numeric, component);
            if vectors[vector].is_none() {
                vectors[vector] = self.load_vector(code, path, numeric, vector);
            }
            lanes.push(vectors[vector].lane(lane));
        }
        code.join(&lanes)
    }

    /// The path of one of the vectors that a numeric value is stored as, and its length.
    pub fn stored_vector(
        &mut self,
        code: &mut Emitter,
        path: AccessPath,
        numeric: Numeric,
        vector: usize,
    ) -> (AccessPath, usize) {
        let mut part = path;
        if let Root::PrivateMemory = path.root {
            part.index = code.add_scaled(Offset::fixed(vector as u32), path.index, [numeric.rows.into(); 2]);
        } else if numeric.is_matrix() {
            part = self.advanced(code, path, Offset::fixed(vector as u32), path.packing().vector_stride(numeric));
        }
        (part, if path.holds_columns(numeric) { numeric.rows } else { numeric.columns }.into())
    }

    fn load_vector(&mut self, code: &mut Emitter, path: AccessPath, numeric: Numeric, vector: usize) -> Operand {
        if let Root::Value = path.root {
            return self.leaves[path.offset.fixed as usize + vector];
        }
        let (part, lanes) = self.stored_vector(code, path, numeric, vector);
        match path.root {
            Root::PrivateMemory => self.private.read_column(code, part.column, part.index),
            _ => buffers::read_memory(code, &self.members, part, numeric.base, lanes),
        }
    }

    pub fn store(&mut self, code: &mut Emitter, path: AccessPath, value: &[Operand]) -> Result {
        let types = &code.program.types;
        code.spend(1)?;
        match (path.root, path.ty) {
            (Root::Value | Root::Constants { .. } | Root::Vertices { .. }, _) => {
                return code.fail(Error::NOT_WRITABLE);
            }
            // DXC stores a part of a texel by reading the rest.
            (Root::Texel { .. }, Type::Numeric(numeric))
                if code.dialect.is_dxc
                    && path
                        .components
                        .is_some_and(|it| usize::from(it.count) < numeric.count() || path.lane.is_some()) =>
            {
                let whole = AccessPath { components: None, lane: Operand::NONE, ..path };
                let (old, copy) = (self.load(code, whole)?, self.private.allocate(code, path.ty, false)?);
                self.store(code, copy, &old)?;
                self.store(code, AccessPath { components: path.components, lane: path.lane, ..copy }, value)?;
                return self.load(code, copy).and_then(|new| buffers::store_texel(code, whole, &new));
            }
            (Root::Texel { .. }, _) => return buffers::store_texel(code, path, value),
            (_, Type::Numeric(numeric)) => self.store_numeric(code, path, numeric, value),
            (_, Type::Array(id)) => {
                let leaves = types.footprint(types[id].element).leaves.max(1) as usize;
                for (index, part) in (0..).zip(value.chunks(leaves)) {
                    let element = self.element_of(code, path, Offset::fixed(index))?;
                    self.store(code, element, part)?;
                }
            }
            (_, Type::Struct(id)) if !types.is_interface(path.ty) => {
                for (index, field) in (0..).zip(&types[id].fields) {
                    let part = &value[field.start.leaves as usize..][..types.footprint(field.ty).leaves as usize];
                    let field = self.field_of(code, path, index)?;
                    self.store(code, field, part)?;
                }
            }
            _ => value.iter().for_each(|&leaf| self.private.write_column(code, path.column, path.index, 1, leaf)),
        }
        Ok(())
    }

    fn store_numeric(&mut self, code: &mut Emitter, path: AccessPath, numeric: Numeric, value: &[Operand]) {
        let Some(components) = path.components else {
            let vectors = if path.holds_columns(numeric) { code.transpose(value) } else { value.into() };
            for (index, vector) in vectors.into_iter().enumerate() {
                self.store_vector(code, path, numeric, index, (1 << vector.lanes()) - 1, vector);
            }
            return;
        };
        let mut value = value[0];
        if path.lane.is_some() {
            let old = self.load_components(code, path, numeric, components);
            let numbers =
                code.builder.constant(hilsa_ir::Constant::from_fn(Scalar::U32.vector(old.lanes()), |lane| lane as u64));
            let is_it = code.test_index(path.lane, numbers, old.lanes());
            value = code.builder.select(is_it, value, old);
        }
        let mut sources = [[None; 4]; 4];
        for (source, &component) in components.as_slice().iter().enumerate() {
            let (vector, lane) = path.locate(numeric, component);
            sources[vector][lane] = Some(source);
        }
        for (vector, lanes) in sources.iter().enumerate().filter(|(_, lanes)| **lanes != [None; 4]) {
            let mask = (0..4).fold(0, |mask, lane| mask | u8::from(lanes[lane].is_some()) << lane);
            self.store_vector(code, path, numeric, vector, mask, value.swizzle(lanes.iter().flatten().copied()));
        }
    }

    fn store_vector(
        &mut self,
        code: &mut Emitter,
        path: AccessPath,
        numeric: Numeric,
        vector: usize,
        mask: u8,
        value: Operand,
    ) {
        let value = if path.is_precise { code.precise(value) } else { value };
        let (part, _) = self.stored_vector(code, path, numeric, vector);
        match path.root {
            Root::Buffer { .. } => {
                let buffer = self.buffer_operands(code, part);
                buffers::write_memory(code, buffer, part.offset, numeric.base, mask, value)
            }
            _ => self.private.write_column(code, part.column, part.index, mask, value),
        }
    }
}
