//! Making types from modifiers, arguments and array lengths.

use super::{Checker, Entity};
use crate::ast::{Attribute, ExprId, List, Modifiers};
use crate::diagnostics::Error;
use crate::limits;
use crate::symbol::Symbol;
use crate::types::*;
use hilsa_ir::source::Position;
use smallvec::SmallVec;

/// What stands before the name in a declaration.
#[derive(Clone, Copy)]
pub(crate) struct Specifier {
    pub ty: Type,
    /// The typedef's name, if it was one.
    pub type_name: Symbol,
    pub modifiers: Modifiers,
    pub attributes: List<Attribute>,
    pub at: Position,
}

impl Checker<'_> {
    pub fn is_declared_type(&mut self, name: Symbol) -> bool {
        matches!(self.scopes.entity(name), Entity::Type(..))
    }

    /// What `#pragma pack_matrix` last said.
    pub fn pragma_order(&self) -> Order {
        self.pragma_order
    }

    /// Packs the matrices that do not say how: by `pragma`, or without one by `order`.
    pub fn with_default_order(&mut self, mut specifier: Specifier, pragma: Order, order: Order) -> Specifier {
        // A pragma does not reach into a typedef's array.
        let order = if pragma == Order::Unstated || specifier.ty.numeric().is_none() { order } else { pragma };
        if self.program.types.innermost(specifier.ty).0.numeric().is_some_and(|it| it.order == Order::Unstated) {
            specifier.ty = self.with_order(specifier.ty, order);
        }
        specifier
    }

    /// A matrix, or an array of them, packed in this order. Any other type stays as it is.
    pub fn with_order(&mut self, ty: Type, order: Order) -> Type {
        match self.program.types.innermost(ty).0.numeric().filter(|it| it.is_matrix()) {
            Some(matrix) => self.program.types.with_innermost(ty, Numeric { order, ..matrix }.into()),
            None => ty,
        }
    }

    pub fn check_interpolation(&mut self, modifiers: Modifiers, at: Position) {
        let varies = Modifiers::LINEAR | Modifiers::CENTROID | Modifiers::NO_PERSPECTIVE;
        if modifiers.contains(Modifiers::NO_INTERPOLATION) && modifiers.intersects(varies) {
            self.messages.error(at, Error::CONTRADICTORY_INTERPOLATION);
        }
    }

    pub fn new_specifier(&mut self, ty: Type, type_name: Symbol, mut modifiers: Modifiers, at: Position) -> Specifier {
        if self.scopes.const_typedefs.contains(&type_name) {
            modifiers |= Modifiers::CONST;
        }
        if self.dialect.is_dxc && modifiers.contains(Modifiers::GLOBALLY_COHERENT) {
            let types = &self.program.types;
            let can_be =
                |kind: ObjectKind| kind.is_writable() || matches!(kind, ObjectKind::Node(_) | ObjectKind::Feedback(_));
            if ty != Type::Error && !types.object_kind(types.innermost(ty).0).is_some_and(can_be) {
                self.messages.error(at, Error::COHERENT_NON_UAV);
            }
        }
        Specifier { ty: self.modified(ty, modifiers, at), type_name, modifiers, attributes: List::default(), at }
    }

    /// Puts `attributes` before those of `list`.
    pub fn add_attributes(&mut self, list: &mut List<Attribute>, attributes: &[Attribute]) {
        if !attributes.is_empty() {
            let all = [attributes, &self.program[*list]].concat();
            *list = self.program.attribute_list(&all);
        }
    }

    pub fn unsigned(&mut self, signed: Type, at: Position) -> Type {
        match signed {
            Type::Numeric(numeric) if numeric.base == Base::Int => numeric.with_base(Base::Uint).into(),
            Type::Numeric(numeric) if numeric.base == Base::Min16Int => numeric.with_base(Base::Min16Uint).into(),
            Type::Numeric(numeric) if numeric.base == Base::Int16 => numeric.with_base(Base::Uint16).into(),
            Type::Numeric(numeric) if numeric.base == Base::Int64 => numeric.with_base(Base::Uint64).into(),
            Type::Numeric(numeric) if numeric.base.is_unsigned() && self.dialect.is_dxc => signed,
            _ => self.wrong_type(at, Error::UNSIGNED_NON_INT),
        }
    }

    /// `builtin<element, numbers...>`
    pub fn builtin_type(
        &mut self,
        builtin: BuiltinType,
        element: Option<Specifier>,
        numbers: &[u32],
        at: Position,
    ) -> Type {
        let scalar = element
            .and_then(|element| element.ty.numeric())
            .filter(|numeric| numeric.class == NumericClass::Scalar)
            .map(|numeric| Numeric { enumeration: None, ..numeric });
        // DXC's sizes are 4 unless they are given.
        let with_defaults = [numbers.first().copied().unwrap_or(4), 4];
        let numbers = match (builtin, numbers.len()) {
            (BuiltinType::Vector, 0) if self.dialect.is_dxc => &with_defaults[..1],
            (BuiltinType::Matrix, 0 | 1) if self.dialect.is_dxc => &with_defaults,
            _ => numbers,
        };
        match (builtin, element, scalar, numbers) {
            (BuiltinType::Vector, None, ..) => Type::FLOAT4,
            (BuiltinType::Matrix, None, ..) => Numeric::matrix(Base::Float, 4, 4).into(),
            (BuiltinType::Vector, _, Some(scalar), &[columns @ 1..=4]) => {
                Numeric { class: NumericClass::Vector, columns: columns as u8, ..scalar }.into()
            }
            (BuiltinType::Matrix, _, Some(scalar), &[rows @ 1..=4, columns @ 1..=4]) => {
                Numeric { class: NumericClass::Matrix, rows: rows as u8, columns: columns as u8, ..scalar }.into()
            }
            (BuiltinType::Vector | BuiltinType::Matrix, ..) => self.wrong_type(at, Error::BAD_VECTOR_ARGUMENTS),
            (BuiltinType::BufferPointer, Some(element), _, [] | [_]) => self.buffer_pointer(element.ty, at),
            (BuiltinType::Patch(kind), Some(element), _, &[length @ 1..=limits::ARRAY_LENGTH]) => {
                self.array_of(element.ty, length, kind, at)
            }
            (BuiltinType::Struct(which), None, _, []) => self.program.types.builtin_struct(which, self.symbols),
            (BuiltinType::Object(ObjectKind::RayQuery(_)), None, _, &[flags] | &[flags, 0]) => {
                self.program.types.plain_object(ObjectKind::RayQuery(flags))
            }
            (BuiltinType::Object(kind @ ObjectKind::Feedback(_)), None, _, &[feedback @ (0 | 1)]) => self
                .program
                .types
                .object(Object { kind, element: Type::Void, element_name: Symbol::EMPTY, samples: feedback as u8 }),
            (BuiltinType::Object(kind), Some(_), ..) if !kind.has_element() => {
                self.wrong_type(at, Error::BAD_TYPE_ARGUMENTS)
            }
            (BuiltinType::Object(kind), _, _, []) => self.object_type(kind, element, 0, at),
            (BuiltinType::Object(kind @ ObjectKind::Typed(dimension, _)), _, _, &[samples @ 0..=128])
                if dimension.is_multisampled() =>
            {
                self.object_type(kind, element, samples as u8, at)
            }
            _ => self.wrong_type(at, Error::BAD_TYPE_ARGUMENTS),
        }
    }

    /// Applies the modifiers that belong to the type.
    fn modified(&mut self, ty: Type, modifiers: Modifiers, at: Position) -> Type {
        let orders = [(Modifiers::ROW_MAJOR, Order::Rows), (Modifiers::COLUMN_MAJOR, Order::Columns)];
        let norms = [(Modifiers::UNORM, Norm::Unorm), (Modifiers::SNORM, Norm::Snorm)];
        if !modifiers.intersects(Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM) {
            return ty;
        }
        let mut numeric = ty.numeric();
        for (_, order) in orders.into_iter().filter(|entry| modifiers.contains(entry.0)) {
            match numeric.as_mut().filter(|numeric| numeric.is_matrix()) {
                Some(matrix) if matrix.order == Order::Unstated || matrix.order == order => matrix.order = order,
                Some(_) => _ = self.messages.error(at, Error::CONTRADICTORY_MAJORITY),
                None => _ = self.messages.error(at, Error::MAJORITY_ON_NON_MATRIX),
            }
        }
        for (_, norm) in norms.into_iter().filter(|entry| modifiers.contains(entry.0)) {
            match numeric.as_mut().filter(|numeric| numeric.base.is_float()) {
                Some(float) if float.norm == Norm::None || float.norm == norm => float.norm = norm,
                _ => _ = self.messages.error(at, Error::BAD_NORM),
            }
        }
        numeric.map_or(ty, Type::from)
    }

    pub(super) fn wrong_type(&mut self, at: Position, error: Error) -> Type {
        self.messages.error(at, error);
        Type::Error
    }

    fn object_type(&mut self, kind: ObjectKind, element: Option<Specifier>, samples: u8, at: Position) -> Type {
        let (element, element_name) = match (element, kind) {
            (Some(element), _) => (element.ty, element.type_name),
            (None, ObjectKind::Typed(dimension, access))
                if !dimension.is_multisampled() && (access == Access::Read || self.dialect.is_dxc) =>
            {
                (Type::FLOAT4, Symbol::EMPTY)
            }
            (None, ObjectKind::SubpassInput { .. }) => (Type::FLOAT4, Symbol::EMPTY),
            (None, _) if !kind.has_element() => (Type::Void, Symbol::EMPTY),
            (None, _) => return self.wrong_type(at, Error::missing_element_type(kind.name())),
        };
        let footprint = self.program.types.footprint(element);
        let fault = match kind {
            _ if element == Type::Error => return element,
            _ if !kind.has_element() => None,
            _ if footprint.objects > 0 || element == Type::Void => Some(Error::element_not_numeric(kind.name())),
            ObjectKind::Typed(..) if self.dialect.is_dxc && element.numeric().is_none_or(Numeric::is_matrix) => {
                Some(Error::texel_not_vector(kind.name()))
            }
            ObjectKind::SubpassInput { .. } if !self.dialect.bindings.is_for_vulkan => {
                Some(Error::not_a_type(kind.name()))
            }
            ObjectKind::Typed(..) | ObjectKind::SubpassInput { .. } => self.texel_fault(kind, element),
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer | ObjectKind::Node(_)
                if !matches!(element, Type::Struct(_)) =>
            {
                Some(Error::element_not_struct(kind.name()))
            }
            _ => None,
        };
        match fault {
            Some(fault) => self.wrong_type(at, fault),
            None => self.program.types.object(Object { kind, element, element_name, samples }),
        }
    }

    fn texel_fault(&self, kind: ObjectKind, element: Type) -> Option<Error> {
        let types = &self.program.types;
        if !(1..=16).contains(&types.size(element, Packing::Tight))
            || types.components(element) > 4
            || matches!(element, Type::Array(_))
        {
            return Some(Error::texel_too_large(kind.name()));
        }
        let mut leaves = SmallVec::<[Type; 4]>::new();
        types.leaves(element, &mut leaves);
        let base = |leaf: &Type| leaf.numeric().map(|numeric| numeric.base);
        leaves.iter().any(|leaf| base(leaf) != base(&leaves[0])).then(|| Error::texel_of_mixed_types(kind.name()))
    }

    pub fn array_of(&mut self, element: Type, length: u32, kind: ArrayKind, at: Position) -> Type {
        if element == Type::Void {
            return self.wrong_type(at, Error::ARRAY_OF_VOID);
        }
        let array = self.program.types.array(element, length, kind);
        self.within_limits(array, at)
    }

    pub(super) fn within_limits(&mut self, ty: Type, at: Position) -> Type {
        let footprint = self.program.types.footprint(ty);
        if footprint.depth > limits::TYPE_DEPTH {
            self.messages.error(at, Error::type_too_deep(limits::TYPE_DEPTH));
        } else if footprint.components.max(footprint.columns) > limits::TYPE_COMPONENTS {
            self.messages.error(at, Error::type_too_large(limits::TYPE_COMPONENTS));
        } else {
            return ty;
        }
        Type::Error
    }

    pub fn is_open_array(&self, ty: Type) -> bool {
        self.program.types.as_array(ty).is_some_and(|array| array.length == 0)
    }

    /// Reports the modifiers that `what` cannot have.
    pub fn forbid(&mut self, specifier: &Specifier, forbidden: Modifiers, what: &str) {
        if let Some((name, _)) = (specifier.modifiers & forbidden).iter_names().next() {
            self.messages.error(specifier.at, Error::forbidden_modifier(what, name.to_lowercase().replace('_', "")));
        }
    }

    /// What stands in one pair of brackets, as a length; 0 if it is left open.
    pub fn array_length(&mut self, length: Option<ExprId>, element: Type, is_outermost: bool, at: Position) -> u32 {
        let may_be_unbounded =
            self.dialect.bindings.allows_range_syntax && self.program.types.footprint(element).objects > 0;
        let most = if self.dialect.is_dxc { limits::TYPE_COMPONENTS } else { limits::ARRAY_LENGTH };
        if let Some(length) =
            length.filter(|&it| self.dialect.is_dxc && self.numeric(it).is_some_and(|it| it.base.is_float()))
        {
            self.messages.error(self.program[length].at, Error::NOT_INTEGER_TYPE);
        }
        let error = match length.map(|length| self.constant_count(length)) {
            None if is_outermost => return 0,
            None => Error::INNER_LENGTH_MISSING,
            Some(Some(length)) if (1..=most).contains(&length) => return length,
            Some(Some(0)) if is_outermost && may_be_unbounded => return 0,
            Some(Some(_)) => Error::array_length_out_of_range(most),
            Some(None) => return 1,
        };
        self.messages.error(at, error);
        1
    }

    pub fn cast_target(&mut self, ty: Type, at: Position) -> Type {
        if self.is_open_array(ty) { self.wrong_type(at, Error::UNSIZED_CAST) } else { ty }
    }
}
