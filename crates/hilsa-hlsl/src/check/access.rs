//! Variables and their parts: fields, elements and swizzles.

use super::{Checker, Entity};
use crate::ast::*;
use crate::diagnostics::Error;
use crate::literal::Number;
use crate::symbol::Symbol;
use crate::types::{Access, ArrayKind, Base, Numeric, NumericClass, ObjectKind, Type};
use hilsa_ir::source::Position;

fn vector_swizzle(text: &str) -> Option<Components> {
    let letters =
        [b"xyzw", b"rgba"].into_iter().find(|letters| text.bytes().all(|letter| letters.contains(&letter)))?;
    let lanes = text.bytes().filter_map(|letter| letters.iter().position(|&known| known == letter));
    (text.len() <= 4).then(|| Components::new(lanes.map(|lane| lane as u8)))
}

/// `_11_22`, or from zero `_m00_m11`.
fn matrix_swizzle(text: &str) -> Option<Components> {
    let (prefix, first) = if text.starts_with("_m") { ("_m", b'0') } else { ("_", b'1') };
    let place = |part: &str| match *part.as_bytes() {
        [row, column] if row.wrapping_sub(first) < 4 && column.wrapping_sub(first) < 4 => {
            Some(4 * (row - first) + column - first)
        }
        _ => None,
    };
    let places: smallvec::SmallVec<[u8; 4]> =
        text.strip_prefix(prefix)?.split(prefix).map(place).collect::<Option<_>>()?;
    (places.len() <= 4).then(|| Components::new(places))
}

impl Checker<'_> {
    pub(super) fn variable_expression(&mut self, id: VariableId, at: Position) -> ExprId {
        let variable = &mut self.program[id];
        variable.is_referenced = true;
        let is_fixed = variable.modifiers.contains(Modifiers::CONST)
            && matches!(variable.storage, StorageClass::Local | StorageClass::Static);
        let (ty, initializer) = (variable.ty, variable.initializer.filter(|_| is_fixed));
        let initializer = initializer.map(|initializer| self.program[initializer]);
        let kind = match initializer {
            Some(Expr { kind: kind @ ExprKind::Number(_), .. }) => kind,
            _ => ExprKind::Variable(id),
        };
        let value = self.add(kind, ty, at, initializer.is_some_and(|initializer| initializer.is_constant));
        self.buffer_contents(value)
    }

    /// A `ConstantBuffer<T>` stands for its `T`.
    pub(super) fn buffer_contents(&mut self, value: ExprId) -> ExprId {
        let Expr { ty, at, .. } = self.program[value];
        match self.program.types.as_object(ty) {
            Some(object) if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) => {
                self.add(ExprKind::Contents(value), object.element, at, false)
            }
            _ => value,
        }
    }

    pub(super) fn field(&mut self, value: ExprId, index: u32, at: Position) -> ExprId {
        let Expr { ty: Type::Struct(id), is_constant, .. } = self.program[value] else { return self.error_node(at) };
        let Some(field) = self.program.types[id].fields.get(index as usize) else { return self.error_node(at) };
        let field = self.add(ExprKind::Field(value, index), field.ty, at, is_constant);
        self.buffer_contents(field)
    }

    pub fn member_of(&mut self, value: ExprId, name: Symbol, at: Position) -> ExprId {
        if let Some(bits) = self.bit_field(value, name, at) {
            return bits;
        }
        let Expr { ty, is_constant, .. } = self.program[value];
        let text = &self.symbols[name];
        match ty {
            Type::Error => return value,
            Type::Struct(id) => {
                if let Some(index) = self.program.types.field_named(id, name) {
                    return self.field(value, index, at);
                }
                if let Some(index) = self.anonymous_field_with(id, name) {
                    let inner = self.field(value, index, at);
                    return self.member_of(inner, name, at);
                }
                match self.static_member(id, name) {
                    Some(Entity::Variable(variable)) => return self.variable_expression(variable, at),
                    Some(Entity::Constant(value, ty)) => return self.named_constant(value, ty, at),
                    _ => {}
                }
            }
            Type::Numeric(numeric) => {
                let components = if numeric.is_matrix() { matrix_swizzle(text) } else { vector_swizzle(text) };
                let exists = |place: &u8| place / 4 < numeric.rows && place % 4 < numeric.columns;
                if let Some(components) = components.filter(|components| components.as_slice().iter().all(exists)) {
                    let part = Numeric::lanes(numeric.base, components.count.into());
                    // Direct3D 9's profiles write through a cast, so the swizzle goes inside it.
                    if let ExprKind::Convert(inner) = self.program[value].kind
                        && self.dialect.numbers.casts_are_lvalues
                        && self.numeric(inner).is_some_and(|from| from.with_base(numeric.base) == numeric.plain())
                    {
                        let inner = self.member_of(inner, name, at);
                        return self.cast(inner, part.into(), at);
                    }
                    let whole = self.whole_matrix(value).unwrap_or(value);
                    let kind = self.as_number(value).map_or(ExprKind::Swizzle(whole, components), ExprKind::Number);
                    return self.add(kind, part.into(), at, is_constant);
                }
            }
            Type::Array(id)
                if text == "Length"
                    && (self.dialect.declarations.has_array_length
                        || self.program.types[id].kind != ArrayKind::Plain) =>
            {
                return self.number(Number::Int(self.program.types[id].length.into()), Base::Uint, at);
            }
            Type::Object(id) if text == "Length" => {
                let lanes = match self.program.types[id].kind {
                    ObjectKind::Typed(dimension, _) if !dimension.is_cube() => dimension.size_lanes(),
                    kind => usize::from(matches!(kind, ObjectKind::Structured(_))),
                };
                if lanes > 0 && !self.dialect.is_dxc {
                    if !self.dialect.declarations.has_texture_length {
                        self.error_if_called(at, &Error::LENGTH_IN_DIRECT3D9);
                    }
                    let kind =
                        ExprKind::Method(crate::intrinsic::Method::Length, self.program.expression_list(&[value]));
                    return self.add(kind, Numeric::lanes(Base::Uint, lanes).into(), at, false);
                }
            }
            _ => {}
        }
        self.reject(at, Error::no_such_member(self.type_name(ty), &self.symbols[name]))
    }

    /// The matrix of which a cast takes a corner. The corner's parts are its parts, and so can be written.
    fn whole_matrix(&self, corner: ExprId) -> Option<ExprId> {
        let ExprKind::Convert(whole) = self.program[corner].kind else { return None };
        let (from, to) = (self.numeric(whole)?, self.numeric(corner)?);
        (to.is_matrix()
            && from.is_matrix()
            && from.base == to.base
            && to.rows <= from.rows
            && to.columns <= from.columns)
            .then_some(whole)
    }

    pub fn index(&mut self, value: ExprId, index: ExprId, at: Position) -> ExprId {
        let ty = self.program[value].ty;
        let element = match ty {
            _ if self.any_is_error(&[value, index]) => return self.error_node(at),
            Type::Object(_) => return self.element(value, index, None, at),
            Type::Array(id) => self.program.types[id].element,
            Type::Numeric(numeric) if numeric.is_matrix() => numeric.row().into(),
            Type::Numeric(numeric) if numeric.class != NumericClass::Scalar => Numeric::scalar(numeric.base).into(),
            _ => return self.reject(at, Error::not_indexable(self.type_name(ty))),
        };
        let is_index = |it: &Numeric| it.class == NumericClass::Scalar || it.count() == 1 && self.dialect.is_dxc;
        let Some(index_type) = self.numeric(index).filter(is_index) else {
            return self.reject(at, Error::INDEX_NOT_SCALAR);
        };
        let index = self.coerce(
            index,
            if index_type.base.is_float() || index_type.base.is_unsigned() { Type::UINT } else { Type::INT },
        );
        let is_vector = ty.numeric().is_some_and(|numeric| !numeric.is_matrix());
        if self.dialect.is_dxc
            && let Some(number) = self.as_number(index).map(Number::as_int)
        {
            let length = match ty {
                Type::Numeric(numeric) => if is_vector { numeric.columns } else { numeric.rows }.into(),
                _ => self.program.types.as_array(ty).map_or(0, |array| array.length),
            };
            // DXC minds an array's bounds only in code that can run, and a template's arguments may well rule some out.
            let is_sure_to_run = self.scopes.depth() <= 2 && length > 1 && self.dialect.version > 2016;
            let is_checked = (ty.numeric().is_some() || is_sure_to_run) && self.messages.instantiations.is_empty();
            if is_checked && !(0..length.into()).contains(&number) {
                return self.reject(at, Error::index_out_of_bounds(number));
            }
        }
        if !is_vector
            && !self.program[index].is_constant
            && let ExprKind::Variable(variable) = self.program[self.root(value)].kind
        {
            self.program[variable].is_indexed = true;
        }
        if let (Some(whole), Type::Numeric(row)) = (self.whole_matrix(value), element) {
            let whole_row = self.index(whole, index, at);
            return self.cast(whole_row, row.into(), at);
        }
        let element = self.add(ExprKind::Index(value, index), element, at, self.all_are_constant(&[value, index]));
        self.buffer_contents(element)
    }

    /// `resource[address]`
    pub fn element(&mut self, resource: ExprId, address: ExprId, level: Option<ExprId>, at: Position) -> ExprId {
        let ty = self.program[resource].ty;
        let Some(object) = self.program.types.as_object(ty) else { return self.error_node(at) };
        if let Some(element) = self.model_6_element(resource, object, address, at) {
            return element;
        }
        let lanes = match object.kind {
            ObjectKind::Typed(dimension, access)
                if !dimension.is_cube()
                    && (level.is_none() || access == Access::Read || dimension.is_multisampled()) =>
            {
                dimension.coordinate_lanes()
            }
            ObjectKind::Structured(Access::Read | Access::Write | Access::RasterizerOrdered) => 1,
            _ => return self.reject(at, Error::not_indexable(self.type_name(ty))),
        };
        if self.numeric(address).is_some_and(|numeric| numeric.count() > lanes) {
            return self.reject(at, Error::index_too_long(self.type_name(ty), lanes));
        }
        let address = self.coerce(address, Numeric::lanes(Base::Uint, lanes).into());
        let level = level.map(|level| self.coerce(level, Type::UINT));
        self.add(ExprKind::Element { resource, address, level }, object.element, at, false)
    }

    /// The expression that is left when fields, indices, swizzles and casts are taken off.
    pub(super) fn root(&self, mut value: ExprId) -> ExprId {
        while let ExprKind::Field(whole, _)
        | ExprKind::Index(whole, _)
        | ExprKind::Swizzle(whole, _)
        | ExprKind::Convert(whole) = self.program[value].kind
        {
            value = whole;
        }
        value
    }

    /// Reports a target that cannot be written. An argument may be written through one cast to other numbers.
    pub(super) fn mark_written(&mut self, target: ExprId, is_argument: bool) {
        let at = self.program[target].at;
        if let Err(fault) = self.try_to_write(target, is_argument) {
            self.messages.error(at, fault);
        }
    }

    pub(super) fn try_to_write(&mut self, mut target: ExprId, mut is_argument: bool) -> Result<(), Error> {
        loop {
            let Expr { kind, ty, .. } = self.program[target];
            is_argument &= matches!(kind, ExprKind::Convert(_));
            target = match kind {
                ExprKind::Error => return Ok(()),
                ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Bits(whole, _) => whole,
                ExprKind::Assign(target, _) | ExprKind::Update { target, gives_old: false, .. } => target,
                ExprKind::Swizzle(whole, components) => {
                    let places = components.as_slice();
                    if (1..places.len()).any(|index| places[..index].contains(&places[index])) {
                        return Err(Error::REPEATED_COMPONENT_WRITTEN);
                    }
                    whole
                }
                ExprKind::Convert(whole) if self.is_view(ty, self.program[whole].ty) => whole,
                ExprKind::Convert(whole) if std::mem::take(&mut is_argument) => whole,
                ExprKind::Variable(id) => {
                    let variable = &mut self.program[id];
                    if variable.modifiers.contains(Modifiers::CONST) {
                        return Err(Error::CONSTANT_WRITTEN);
                    }
                    if matches!(variable.storage, StorageClass::Uniform(_))
                        && !self.dialect.declarations.uniforms_are_writable
                    {
                        return Err(Error::UNIFORM_WRITTEN);
                    }
                    variable.is_assigned = true;
                    return Ok(());
                }
                ExprKind::Element { resource, .. } => {
                    let is_writable =
                        self.program.types.object_kind(self.program[resource].ty).is_some_and(ObjectKind::is_writable);
                    return if is_writable { Ok(()) } else { Err(Error::READ_ONLY_RESOURCE_WRITTEN) };
                }
                ExprKind::Method(crate::intrinsic::Method::Node { is_writable: true }, _)
                | ExprKind::Intrinsic(crate::intrinsic::Intrinsic::AtAddress, _) => return Ok(()),
                _ => return Err(Error::NOT_WRITABLE),
            };
        }
    }

    /// Whether a cast from `whole` to `part` only regroups or drops components, so that it can be assigned to.
    fn is_view(&self, part: Type, whole: Type) -> bool {
        let types = &self.program.types;
        let base = |ty| types.innermost(ty).0.numeric().map(|numeric| numeric.base);
        let count = types.components(whole);
        let fits = types.components(part) <= count || count == 1;
        let keeps_numbers = base(part).zip(base(whole)).is_none_or(|(part, whole)| part == whole);
        fits && (keeps_numbers || self.dialect.numbers.casts_are_lvalues && part.numeric().is_some())
    }
}
