//! From the path to a value, the paths to its fields, elements, rows and lanes.

use super::Storage;
use super::path::{AccessPath, Offset, Root};
use crate::ast::{Components, Modifiers};
use crate::diagnostics::{Error, Result, Warning};
use crate::lower::emitter::Emitter;
use crate::types::{Numeric, Packing, Type};
use hilsa_ir::Operand;

impl Storage {
    /// Goes to an element of an array, or to a stored vector of a matrix.
    pub(super) fn advanced(&mut self, code: &mut Emitter, path: AccessPath, index: Offset, stride: u32) -> AccessPath {
        if let Some(members) = path.members {
            return AccessPath { members: Some(self.members.step(members, index)), ..path };
        }
        let counts_rows = matches!(path.root, Root::Constants { .. });
        let offset = code.add_scaled(path.offset, index, [stride, if counts_rows { stride / 16 } else { stride }]);
        AccessPath { offset, ..path }
    }

    pub fn element_of_buffer(&mut self, code: &mut Emitter, buffer: Operand, element: Operand, ty: Type) -> AccessPath {
        let members = Some(self.members.element(code, ty, element));
        AccessPath { members, ..AccessPath::new(Root::Buffer { buffer, element: Operand::NONE }, ty) }
    }

    /// The buffer or member, and the element, that an access to a vector of a [`Root::Buffer`] names.
    pub fn buffer_operands(&self, code: &mut Emitter, path: AccessPath) -> [Operand; 2] {
        match (path.root, path.members) {
            (Root::Buffer { buffer, .. }, Some(members)) => [self.members.handle(code, buffer, members), Operand::NONE],
            (Root::Buffer { buffer, element }, None) => [buffer, element],
            _ => [Operand::NONE; 2],
        }
    }

    pub fn field_of(&mut self, code: &mut Emitter, mut path: AccessPath, index: u32) -> Result<AccessPath> {
        if let Root::Texel { .. } = path.root {
            path = self.copy_of(code, path)?;
        }
        let Type::Struct(id) = path.ty else { return Ok(path) };
        let field = &code.program.types[id].fields[index as usize];
        path.offset.fixed = path.offset.fixed.wrapping_add(match path.root {
            Root::Value => field.start.leaves,
            _ if path.members.is_some() => 0,
            _ => code.program.types.offset_of(id, index as usize, path.packing()),
        });
        path.members = path.members.map(|members| self.members.step(members, Offset::fixed(index)));
        let is_precise = path.is_precise || field.modifiers.contains(Modifiers::PRECISE);
        Ok(AccessPath { ty: path.as_stored(field.ty), column: path.column + field.start.columns, is_precise, ..path })
    }

    fn copy_of(&mut self, code: &mut Emitter, path: AccessPath) -> Result<AccessPath> {
        let value = self.load(code, path)?;
        Ok(self.path_to_value(&value, path.ty))
    }

    /// An element of an array, a row of a matrix, or a lane of a vector.
    pub fn element_of(&mut self, code: &mut Emitter, path: AccessPath, index: Offset) -> Result<AccessPath> {
        let types = &code.program.types;
        let (element, length) = match (path.ty, path.components) {
            (_, Some(components)) => return self.lane_of(code, path, components, index),
            (Type::Array(id), _) => (path.as_stored(types[id].element), types[id].length),
            (Type::Numeric(numeric), _) if numeric.is_matrix() => (numeric.row().into(), numeric.rows.into()),
            (ty, _) => {
                return self.lane_of(code, path, Components::new(0..types.components(ty) as u8), index);
            }
        };
        let index = if length == 1 { Offset::fixed(index.fixed) } else { index };
        let is_descriptor = code.dialect.bindings.has_ranges
            && matches!((path.root, element), (Root::Constants { .. }, Type::Object(_)));
        if length > 0 && index.fixed >= length && !is_descriptor {
            return self.out_of_bounds(code, element, index.fixed);
        }
        if index.varying.is_some() && !code.dialect.bindings.has_ranges && matches!(element, Type::Object(_)) {
            code.end_loop_past(index.varying, length);
        }
        let matrix = path.ty.numeric();
        let mut part = AccessPath { ty: element, ..path };
        match path.root {
            Root::Value if index.varying.is_none() => {
                part.offset.fixed += index.fixed * types.footprint(element).leaves
            }
            Root::Value if matrix.is_some() => {
                let rows = self.load(code, path)?;
                let row = code.choose(&rows, index.varying);
                return Ok(self.path_to_value(&[row], element));
            }
            Root::Value => return self.indexable(code, path).and_then(|path| self.element_of(code, path, index)),
            Root::Vertices { port } => return self.vertex(code, port, index, element),
            Root::Texel { .. } => return self.copy_of(code, path).and_then(|path| self.element_of(code, path, index)),
            Root::PrivateMemory => part.index = code.add_scaled(index, path.index, [length; 2]),
            Root::SharedArray { buffer } => {
                part.index = code.add_scaled(index, path.index, [length; 2]);
                if !matches!(element, Type::Array(_)) {
                    part.root = Root::Buffer { buffer, element: code.offset_value(part.index) };
                }
            }
            Root::Constants { .. } | Root::Buffer { .. } => match matrix {
                Some(matrix) => return self.stored_row(code, path, matrix, index),
                None => {
                    let stride = types.stride(element, path.packing());
                    if path.packing() == Packing::Registers && index.varying.is_some() && path.offset.varying.is_none()
                    {
                        part.end_row = (path.offset.fixed.saturating_add(stride * length) / 16).try_into().unwrap_or(0);
                    }
                    part = self.advanced(code, part, index, stride);
                    if types.footprint(element).objects > 0 {
                        part.index = code.add_scaled(index, path.index, [length; 2]);
                    }
                }
            },
        }
        Ok(part)
    }

    /// A constant index past the end is an error only if the code may run.
    fn out_of_bounds(&mut self, code: &mut Emitter, element: Type, index: u32) -> Result<AccessPath> {
        if code.dialect.is_dxc {
            return self.private.allocate_undefined(code, element, false);
        }
        if code.flow.is_conditional() && code.program.types.footprint(element).objects == 0 {
            code.warn_if_reached(&Warning::REACHED_INDEX_OUT_OF_BOUNDS);
            return self.private.allocate(code, element, false);
        }
        code.fail(Error::index_out_of_bounds(index as i32))
    }

    fn stored_row(
        &mut self,
        code: &mut Emitter,
        path: AccessPath,
        matrix: Numeric,
        index: Offset,
    ) -> Result<AccessPath> {
        let row = |row: u32| Components::new((0..matrix.columns).map(|column| 4 * row as u8 + column));
        if !matrix.is_packed_by_columns() {
            let row = self.advanced(code, path, index, path.packing().vector_stride(matrix));
            Ok(AccessPath { ty: matrix.row().into(), ..row })
        } else if index.varying.is_none() {
            Ok(path.swizzled(row(index.fixed)))
        } else if let Root::Buffer { .. } = path.root {
            Ok(AccessPath { offset: code.add_scaled(path.offset, index, [matrix.base.bytes(); 2]), ..path }
                .swizzled(row(0)))
        } else {
            self.copy_of(code, path).and_then(|path| self.element_of(code, path, index))
        }
    }

    fn lane_of(
        &mut self,
        code: &mut Emitter,
        path: AccessPath,
        components: Components,
        index: Offset,
    ) -> Result<AccessPath> {
        let Type::Numeric(numeric) = path.ty else { return Ok(path) };
        let only = |component: u8| AccessPath { components: Some(Components::new([component])), ..path };
        if index.varying.is_none() {
            return match components.as_slice().get(index.fixed as usize) {
                Some(&component) => Ok(only(component)),
                None if code.dialect.is_dxc
                    && !code.dialect.bindings.is_for_vulkan
                    && matches!(path.root, Root::Constants { .. }) =>
                {
                    let lane = Numeric::scalar(numeric.base);
                    let value = code.invalid(lane.row_type(), &Error::LANE_OF_UNIFORM_OUT_OF_BOUNDS);
                    Ok(self.path_to_value(&[value], lane.into()))
                }
                None => self.out_of_bounds(code, Numeric::scalar(numeric.base).into(), index.fixed),
            };
        }
        // A buffer is addressed by the index itself if the components are evenly spaced. Otherwise selects choose one.
        let place = |component: u8| path.locate(numeric, component);
        let distance = |from: usize, to: usize| (to as u32).wrapping_sub(from as u32);
        let pairs = components.as_slice().windows(2).map(|pair| (place(pair[0]), place(pair[1])));
        let mut steps = pairs.map(|(from, to)| (distance(from.0, to.0), distance(from.1, to.1)));
        let (vectors, lanes) = steps.next().unwrap_or((0, 0));
        if matches!(path.root, Root::Buffer { .. }) && steps.all(|step| step == (vectors, lanes)) {
            let ((vector, lane), size) = (place(components.indices[0]), numeric.base.bytes());
            let mut moved = |first: u32, step: u32| match step {
                0 => Offset::fixed(first),
                _ => code.add_scaled(Offset::fixed(first), index, [step; 2]),
            };
            let (vector, bytes) = (moved(vector as u32, vectors), moved(lane as u32 * size, lanes.wrapping_mul(size)));
            let stride = path.packing().vector_stride(numeric);
            let part = if numeric.is_matrix() { self.advanced(code, path, vector, stride) } else { path };
            let (ty, offset) = (Numeric::scalar(numeric.base).into(), code.add_scaled(part.offset, bytes, [1; 2]));
            return Ok(AccessPath { ty, offset, components: None, ..part });
        }
        Ok(AccessPath { components: Some(components), lane: index.varying, ..path })
    }
}
