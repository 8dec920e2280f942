//! Places: what can be read or written, and the parts of one.

use super::{Lowerer, Value};
use crate::ast::{Components, Modifiers};
use crate::source::Result;
use crate::types::{Numeric, Packing, Type};
use hilsa_ir::{Op, Operand, Scalar};

/// A number that is known in part.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offset {
    pub fixed: u32,
    pub varying: Operand,
}

impl Offset {
    pub fn fixed(fixed: u32) -> Self {
        Self { fixed, varying: Operand::NONE }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    /// A value, whose leaves start at `offset` in [`Lowerer::leaves`].
    Value,
    /// Element `index` of the columns from `column` on. See [`super::private`].
    Private,
    /// At `offset` bytes of a constant buffer, whose varying part counts rows. Objects are in columns.
    Constants {
        buffer: Operand,
        packing: Packing,
        is_texture: bool,
        variable: u32,
    },
    /// At `offset` bytes of a raw buffer, or of an element of a structured one.
    Buffer {
        buffer: Operand,
        element: Operand,
    },
    /// An array in group-shared memory, of whose elements `index` is the first.
    SharedArray {
        buffer: Operand,
    },
    Texel {
        resource: Operand,
        address: Operand,
        level: Operand,
    },
    /// The vertices of a primitive or a patch, as a number of [`Ports`](super::entry::Ports).
    Vertices {
        port: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub root: Root,
    /// With `components`, the type that they are of.
    pub ty: Type,
    pub column: u32,
    pub index: Offset,
    pub offset: Offset,
    pub components: Option<Components>,
    /// Which of the components is meant, if that is not known.
    pub lane: Operand,
    /// Among Direct3D 9's uniforms, the row after the array that is indexed at run time, or 0.
    pub end_row: u8,
    pub is_precise: bool,
    /// Nothing changes it.
    pub is_fixed: bool,
}

impl Place {
    pub fn new(root: Root, ty: Type) -> Self {
        let is_fixed = matches!(root, Root::Value | Root::Constants { .. } | Root::Vertices { .. });
        let (index, offset, lane) = Default::default();
        Self { root, ty, column: 0, index, offset, components: None, lane, end_row: 0, is_precise: false, is_fixed }
    }

    fn packing(&self) -> Packing {
        if let Root::Constants { packing, .. } = self.root { packing } else { Packing::Tight }
    }

    /// Whether a matrix here is stored as its columns.
    fn holds_columns(&self, numeric: Numeric) -> bool {
        matches!(self.root, Root::Constants { .. } | Root::Buffer { .. }) && numeric.is_packed_by_columns()
    }

    /// The stored vector and its lane that hold a component.
    fn locate(&self, numeric: Numeric, component: u8) -> (usize, usize) {
        let (row, column) = (usize::from(component / 4), usize::from(component % 4));
        if self.holds_columns(numeric) { (column, row) } else { (row, column) }
    }

    pub fn byte_of(&self, numeric: Numeric, component: u8) -> u32 {
        let (vector, lane) = self.locate(numeric, component);
        vector as u32 * self.packing().vector_stride(numeric) + lane as u32 * numeric.base.bytes()
    }

    pub fn swizzled(self, components: Components) -> Place {
        let Some(outer) = self.components else { return Place { components: Some(components), ..self } };
        if self.lane.is_some() {
            return self;
        }
        Place {
            components: Some(Components::new(
                components.as_slice().iter().map(|&lane| outer.places[usize::from(lane)]),
            )),
            ..self
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn place_of_value(&mut self, value: &[Operand], ty: Type) -> Place {
        let offset = Offset::fixed(self.leaves.len() as u32);
        self.leaves.extend_from_slice(value);
        Place { offset, ..Place::new(Root::Value, ty) }
    }

    pub(super) fn offset_of(&self, operand: Operand) -> Offset {
        self.builder.function().constant_u32(operand).map_or(Offset { fixed: 0, varying: operand }, Offset::fixed)
    }

    pub(super) fn offset_value(&mut self, offset: Offset) -> Operand {
        match offset.varying.get() {
            None => self.builder.u32(offset.fixed),
            Some(varying) if offset.fixed == 0 => varying,
            Some(varying) => self.builder.binary_int(Op::IAdd, varying, offset.fixed.into()),
        }
    }

    /// `sum + term * factor`, with a factor each for the fixed and the varying part.
    fn add_scaled(&mut self, sum: Offset, term: Offset, factors: [u32; 2]) -> Offset {
        let scaled = term.varying.get().map(|varying| {
            if factors[1] == 1 { varying } else { self.builder.binary_int(Op::IMul, varying, factors[1].into()) }
        });
        let varying = match (sum.varying.get(), scaled) {
            (Some(a), Some(b)) => self.builder.binary(Op::IAdd, a, b),
            (a, b) => a.or(b).unwrap_or_default(),
        };
        Offset { fixed: sum.fixed.wrapping_add(term.fixed.wrapping_mul(factors[0])), varying }
    }

    fn advanced(&mut self, place: Place, index: Offset, stride: u32) -> Offset {
        let counts_rows = matches!(place.root, Root::Constants { .. });
        self.add_scaled(place.offset, index, [stride, if counts_rows { stride / 16 } else { stride }])
    }

    pub(super) fn field_of(&mut self, mut place: Place, index: u32) -> Result<Place> {
        if let Root::Texel { .. } = place.root {
            place = self.copy_of(place)?;
        }
        let Type::Struct(id) = place.ty else { return Ok(place) };
        let field = &self.program.types[id].fields[index as usize];
        place.offset.fixed = place.offset.fixed.wrapping_add(match place.root {
            Root::Value => field.start.leaves,
            _ => field.start.bytes[place.packing() as usize],
        });
        let is_precise = place.is_precise || field.modifiers.contains(Modifiers::PRECISE);
        Ok(Place { ty: field.ty, column: place.column + field.start.columns, is_precise, ..place })
    }

    fn copy_of(&mut self, place: Place) -> Result<Place> {
        let value = self.load(place)?;
        Ok(self.place_of_value(&value, place.ty))
    }

    /// An element of an array, a row of a matrix, or a lane of a vector.
    pub(super) fn element_of(&mut self, place: Place, index: Offset) -> Result<Place> {
        let types = &self.program.types;
        let (element, length) = match (place.ty, place.components) {
            (_, Some(components)) => return self.lane_of(place, components, index),
            (Type::Array(id), _) => (types[id].element, types[id].length),
            (Type::Numeric(numeric), _) if numeric.is_matrix() => (numeric.row().into(), numeric.rows.into()),
            (ty, _) => return self.lane_of(place, Components::new(0..types.extent(ty).components as u8), index),
        };
        let index = if length == 1 { Offset::fixed(index.fixed) } else { index };
        let is_descriptor =
            self.profile.model >= (5, 1) && matches!((place.root, element), (Root::Constants { .. }, Type::Object(_)));
        if length > 0 && index.fixed >= length && !is_descriptor {
            return self.outside(element, index.fixed);
        }
        if index.varying.is_some() && self.profile.model < (5, 1) && matches!(element, Type::Object(_)) {
            self.end_loop_past(index.varying, length);
        }
        let matrix = place.ty.numeric();
        let mut part = Place { ty: element, ..place };
        match place.root {
            Root::Value if index.varying.is_none() => part.offset.fixed += index.fixed * types.extent(element).leaves,
            Root::Value if matrix.is_some() => {
                let rows = self.load(place)?;
                let row = self.choose(&rows, index.varying);
                return Ok(self.place_of_value(&[row], element));
            }
            Root::Value => return self.indexable(place).and_then(|place| self.element_of(place, index)),
            Root::Vertices { port } => return self.vertex(port, index, element),
            Root::Texel { .. } => return self.copy_of(place).and_then(|place| self.element_of(place, index)),
            Root::Private => part.index = self.add_scaled(index, place.index, [length; 2]),
            Root::SharedArray { buffer } => {
                part.index = self.add_scaled(index, place.index, [length; 2]);
                if !matches!(element, Type::Array(_)) {
                    part.root = Root::Buffer { buffer, element: self.offset_value(part.index) };
                }
            }
            Root::Constants { .. } | Root::Buffer { .. } => match matrix {
                Some(matrix) => return self.stored_row(place, matrix, index),
                None => {
                    let stride = types.stride(element, place.packing());
                    if place.packing() == Packing::Registers
                        && index.varying.is_some()
                        && place.offset.varying.is_none()
                    {
                        part.end_row =
                            (place.offset.fixed.saturating_add(stride * length) / 16).try_into().unwrap_or(0);
                    }
                    part.offset = self.advanced(place, index, stride);
                    if types.extent(element).objects > 0 {
                        part.index = self.add_scaled(index, place.index, [length; 2]);
                    }
                }
            },
        }
        Ok(part)
    }

    /// A constant index past the end is an error only if the code may run.
    fn outside(&mut self, element: Type, index: u32) -> Result<Place> {
        let message = format!("index {} is out of bounds", index as i32);
        if self.frame.is_conditional() && self.program.types.extent(element).objects == 0 {
            self.warn_if_reached(3504, "this index is out of bounds");
            return self.allocate(element, false);
        }
        self.fail(3504, message)
    }

    fn stored_row(&mut self, place: Place, matrix: Numeric, index: Offset) -> Result<Place> {
        let row = |row: u32| Components::new((0..matrix.columns).map(|column| 4 * row as u8 + column));
        if !matrix.is_packed_by_columns() {
            let offset = self.advanced(place, index, place.packing().vector_stride(matrix));
            Ok(Place { ty: matrix.row().into(), offset, ..place })
        } else if index.varying.is_none() {
            Ok(place.swizzled(row(index.fixed)))
        } else if let Root::Buffer { .. } = place.root {
            Ok(Place { offset: self.advanced(place, index, matrix.base.bytes()), ..place }.swizzled(row(0)))
        } else {
            self.copy_of(place).and_then(|place| self.element_of(place, index))
        }
    }

    fn lane_of(&mut self, place: Place, components: Components, index: Offset) -> Result<Place> {
        let Type::Numeric(numeric) = place.ty else { return Ok(place) };
        let only = |component: u8| Place { components: Some(Components::new([component])), ..place };
        if index.varying.is_none() {
            return match components.as_slice().get(index.fixed as usize) {
                Some(&component) => Ok(only(component)),
                None => self.outside(Numeric::scalar(numeric.base).into(), index.fixed),
            };
        }
        let bytes = |component: u8| place.byte_of(numeric, component);
        let mut steps = components.as_slice().windows(2).map(|pair| bytes(pair[1]).wrapping_sub(bytes(pair[0])));
        let first = steps.next().unwrap_or(0);
        if matches!(place.root, Root::Buffer { .. }) && steps.all(|step| step == first) {
            return Ok(Place { offset: self.advanced(place, index, first), ..only(components.places[0]) });
        }
        Ok(Place { components: Some(components), lane: index.varying, ..place })
    }

    /// `choices[index]`, as selects.
    pub(super) fn choose(&mut self, choices: &[Operand], index: Operand) -> Operand {
        if self.profile.is_legacy()
            && (2..=4).contains(&choices.len())
            && self.builder.type_of(choices[0]).scalar() == Scalar::F32
        {
            return self.choose_by_weights(choices, index);
        }
        let choose_next = |chosen, (number, &choice): (u64, &Operand)| {
            let number = self.builder.int(hilsa_ir::Type::U32, number);
            let is_it = self.test_index(index, number, choices.len());
            self.builder.select(is_it, choice, chosen)
        };
        (1..).zip(&choices[1..]).fold(choices[0], choose_next)
    }

    /// Whether an index into `count` things is each of `numbers`. Direct3D 9's loops are bounded by that count.
    fn test_index(&mut self, index: Operand, numbers: Operand, count: usize) -> Operand {
        let count = u8::try_from(count).ok().filter(|_| self.profile.is_legacy()).unwrap_or(0);
        let test = hilsa_ir::Inst::new(Op::IEq, Scalar::Bool.vector(numbers.lanes())).with_mask(count);
        self.builder.emit(test, &[index.splat(numbers.lanes()), numbers])
    }

    /// Direct3D 9's zero times anything is zero, so a choice is a dot product. An index out of range gives zero.
    fn choose_by_weights(&mut self, choices: &[Operand], index: Operand) -> Operand {
        let numbers =
            self.builder.constant(hilsa_ir::Constant::from_fn(Scalar::U32.vector(choices.len()), |lane| lane as u64));
        let (is_it, b) = (self.test_index(index, numbers, choices.len()), &mut self.builder);
        let (one, zero) = (b.f32(1.0), b.f32(0.0));
        let weights = b.select(is_it, one, zero);
        let (first, function) = (choices[0], b.function());
        if (1..first.lanes())
            .any(|lane| function.lane_source(first.lane(lane)).inst() == function.lane_source(first.lane(0)).inst())
        {
            return choices
                .iter()
                .enumerate()
                .fold(zero, |sum, (lane, &row)| b.op(Op::Mad, &[row, weights.lane(lane), sum]));
        }
        let columns = self.transpose(choices);
        let lanes: Value = columns.into_iter().map(|column| self.builder.binary(Op::Dot, column, weights)).collect();
        self.builder.compose(&lanes)
    }

    pub(super) fn load(&mut self, place: Place) -> Result<Value> {
        let mut value = Value::new();
        self.load_into(place, &mut value).map(|()| value)
    }

    pub(super) fn load_into(&mut self, place: Place, value: &mut Value) -> Result {
        let types = &self.program.types;
        self.spend(1)?;
        match (place.root, place.ty, place.components) {
            (Root::Texel { resource, address, level }, ty, components) => {
                let texel = self.load_texel([resource, address, level, Operand::NONE], ty, None)?;
                let copy = self.place_of_value(&texel, ty);
                self.load_into(Place { components, lane: place.lane, ..copy }, value)?;
            }
            (_, Type::Numeric(numeric), Some(components)) => {
                let vector = self.load_components(place, numeric, components);
                let lanes: Value = (0..vector.lanes()).map(|lane| vector.lane(lane)).collect();
                value.push(if place.lane.is_some() { self.choose(&lanes, place.lane) } else { vector });
            }
            (Root::Value, ty, _) => {
                let count = types.extent(ty).leaves as usize;
                self.spend(count)?;
                value.extend_from_slice(&self.leaves[place.offset.fixed as usize..][..count]);
            }
            (_, Type::Numeric(numeric), None) if place.holds_columns(numeric) => {
                let columns: Value =
                    (0..numeric.columns.into()).map(|column| self.load_vector(place, numeric, column)).collect();
                value.extend(self.transpose(&columns));
            }
            (_, Type::Numeric(numeric), None) => {
                value.extend((0..numeric.rows.into()).map(|row| self.load_vector(place, numeric, row)))
            }
            (_, Type::Array(id), _) => {
                for index in 0..types[id].length {
                    let element = self.element_of(place, Offset::fixed(index))?;
                    self.load_into(element, value)?;
                }
            }
            (_, Type::Struct(id), _) if !types.is_interface(place.ty) => {
                for index in 0..types[id].fields.len() as u32 {
                    let field = self.field_of(place, index)?;
                    self.load_into(field, value)?;
                }
            }
            (_, Type::Void | Type::Error, _) => {}
            _ => value.push(self.read_column(place.column, place.index)),
        }
        Ok(())
    }

    fn load_components(&mut self, place: Place, numeric: Numeric, components: Components) -> Operand {
        let mut vectors = [Operand::NONE; 4];
        let mut lanes = Value::new();
        for &component in components.as_slice() {
            let (vector, lane) = place.locate(numeric, component);
            if vectors[vector].is_none() {
                vectors[vector] = self.load_vector(place, numeric, vector);
            }
            lanes.push(vectors[vector].lane(lane));
        }
        self.join(&lanes)
    }

    /// Operands side by side. It is cheaper than `compose` where they are of one instruction.
    pub(super) fn join(&mut self, parts: &[Operand]) -> Operand {
        let same = |joined: Operand, &next: &Operand| (joined.inst() == next.inst()).then(|| joined.followed_by(next));
        parts[1..].iter().try_fold(parts[0], same).unwrap_or_else(|| self.builder.compose(parts))
    }

    pub(super) fn transpose(&mut self, vectors: &[Operand]) -> Value {
        let gather = |lane| self.join(&vectors.iter().map(|vector| vector.lane(lane)).collect::<Value>());
        (0..vectors[0].lanes()).map(gather).collect()
    }

    /// The place of one of the vectors that a numeric value is stored as, and its length.
    fn stored_vector(&mut self, place: Place, numeric: Numeric, vector: usize) -> (Place, usize) {
        let mut part = place;
        if let Root::Private = place.root {
            part.index = self.add_scaled(Offset::fixed(vector as u32), place.index, [numeric.rows.into(); 2]);
        } else {
            part.offset.fixed = place.offset.fixed.wrapping_add(vector as u32 * place.packing().vector_stride(numeric));
        }
        (part, if place.holds_columns(numeric) { numeric.rows } else { numeric.columns }.into())
    }

    fn load_vector(&mut self, place: Place, numeric: Numeric, vector: usize) -> Operand {
        if let Root::Value = place.root {
            return self.leaves[place.offset.fixed as usize + vector];
        }
        let (part, lanes) = self.stored_vector(place, numeric, vector);
        match place.root {
            Root::Private => self.read_column(part.column, part.index),
            _ => self.read_memory(part, numeric.base, lanes),
        }
    }

    pub(super) fn store(&mut self, place: Place, value: &[Operand]) -> Result {
        let types = &self.program.types;
        self.spend(1)?;
        match (place.root, place.ty) {
            (Root::Value | Root::Constants { .. } | Root::Vertices { .. }, _) => {
                return self.fail(3025, "this cannot be written");
            }
            (Root::Texel { .. }, _) => return self.store_texel(place, value),
            (_, Type::Numeric(numeric)) => self.store_numeric(place, numeric, value),
            (_, Type::Array(id)) => {
                let leaves = types.extent(types[id].element).leaves.max(1) as usize;
                for (index, part) in (0..).zip(value.chunks(leaves)) {
                    let element = self.element_of(place, Offset::fixed(index))?;
                    self.store(element, part)?;
                }
            }
            (_, Type::Struct(id)) if !types.is_interface(place.ty) => {
                for (index, field) in (0..).zip(&types[id].fields) {
                    let part = &value[field.start.leaves as usize..][..types.extent(field.ty).leaves as usize];
                    let field = self.field_of(place, index)?;
                    self.store(field, part)?;
                }
            }
            _ => value.iter().for_each(|&leaf| self.write_column(place.column, place.index, 1, leaf)),
        }
        Ok(())
    }

    fn store_numeric(&mut self, place: Place, numeric: Numeric, value: &[Operand]) {
        let Some(components) = place.components else {
            let vectors = if place.holds_columns(numeric) { self.transpose(value) } else { value.into() };
            for (index, vector) in vectors.into_iter().enumerate() {
                self.store_vector(place, numeric, index, (1 << vector.lanes()) - 1, vector);
            }
            return;
        };
        let mut value = value[0];
        if place.lane.is_some() {
            let old = self.load_components(place, numeric, components);
            let numbers =
                self.builder.constant(hilsa_ir::Constant::from_fn(Scalar::U32.vector(old.lanes()), |lane| lane as u64));
            let is_it = self.test_index(place.lane, numbers, old.lanes());
            value = self.builder.select(is_it, value, old);
        }
        let mut sources = [[None; 4]; 4];
        for (source, &component) in components.as_slice().iter().enumerate() {
            let (vector, lane) = place.locate(numeric, component);
            sources[vector][lane] = Some(source);
        }
        for (vector, lanes) in sources.iter().enumerate().filter(|(_, lanes)| **lanes != [None; 4]) {
            let mask = (0..4).fold(0, |mask, lane| mask | u8::from(lanes[lane].is_some()) << lane);
            self.store_vector(place, numeric, vector, mask, value.swizzle(lanes.iter().flatten().copied()));
        }
    }

    fn store_vector(&mut self, place: Place, numeric: Numeric, vector: usize, mask: u8, value: Operand) {
        let value = if place.is_precise { self.precise(value) } else { value };
        let (part, _) = self.stored_vector(place, numeric, vector);
        match place.root {
            Root::Buffer { buffer, element } => {
                self.write_memory([buffer, element], part.offset, numeric.base, mask, value)
            }
            _ => self.write_column(part.column, part.index, mask, value),
        }
    }

    pub(super) fn precise(&mut self, value: Operand) -> Operand {
        let is_number = self.builder.type_of(value).scalar() != Scalar::Handle;
        if is_number && !self.is_constant(value) { self.builder.unary(Op::Precise, value) } else { value }
    }
}
