//! Conversions, casts and constructors.

use super::Checker;
use crate::ast::{Components, Expr, ExprId, ExprKind};
use crate::diagnostics::Error;
use crate::literal::Number;
use crate::types::{Base, Numeric, NumericClass, ObjectKind, Type, Types};
use hilsa_ir::source::Position;
use smallvec::SmallVec;

/// The type of each number and object.
type ComponentTypes = SmallVec<[Type; 16]>;

impl Types {
    fn reshapes(&self, from: Numeric, to: Numeric) -> bool {
        let is_line = to.rows == 1 || to.columns == 1 && self.truncates_freely;
        match (from.is_matrix(), to.is_matrix()) {
            _ if from.count() == 1 || to.count() == 1 => true,
            (true, true) => to.rows <= from.rows && to.columns <= from.columns,
            _ => from.count() == to.count() || from.is_line() && is_line && to.count() < from.count(),
        }
    }

    pub(super) fn component_types(&self, ty: Type) -> ComponentTypes {
        let mut leaves = ComponentTypes::new();
        self.compared.set(self.compared.get().saturating_add(self.components(ty) as usize));
        // Past the limit the parser is about to stop, whatever the answer.
        if self.compared.get() <= crate::limits::STEPS {
            self.leaves(ty, &mut leaves);
        }
        let split = |leaf: Type| match leaf.numeric() {
            Some(numeric) => std::iter::repeat_n(Numeric::scalar(numeric.base.concrete()).into(), numeric.count()),
            None => std::iter::repeat_n(leaf, 1),
        };
        leaves.into_iter().flat_map(split).collect()
    }

    /// Whether a conversion needs no cast.
    pub fn converts(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            (Type::Numeric(a), Type::Numeric(b)) if a.enumeration != b.enumeration => {
                b.enumeration.is_none() && self.as_enum(from).is_some_and(|it| !it.is_scoped)
            }
            (Type::Numeric(from), Type::Numeric(to)) => self.reshapes(from, to),
            (Type::Error, _) | (_, Type::Error) => true,
            (Type::Void, _) | (_, Type::Void) => false,
            _ if self.same(from, to) => true,
            (Type::Null, _) => matches!(to, Type::Object(_)) || to.numeric().is_some_and(|to| to.count() == 1),
            (Type::Object(from), Type::Object(to)) => objects_mix(self[from].kind, self[to].kind),
            (Type::Struct(from), Type::Struct(to)) if self.derives_from(from, to) => true,
            (Type::Numeric(_), _) | (_, Type::Numeric(_)) => false,
            (Type::Struct(_), _) | (_, Type::Struct(_))
                if self.has_strict_structs && !(self.is_unnamed(from) && self.is_unnamed(to)) =>
            {
                false
            }
            _ => {
                let is_comparable = self.components(from) == self.components(to) && !self.is_interface(to);
                is_comparable && self.component_types(from) == self.component_types(to)
            }
        }
    }

    pub fn is_unnamed(&self, ty: Type) -> bool {
        matches!(ty, Type::Struct(id) if self[id].is_unnamed)
    }

    fn casts(&self, from: Type, to: Type) -> bool {
        let (from_footprint, to_footprint) = (self.footprint(from), self.footprint(to));
        let is_bad_cut = to_footprint.components != from_footprint.components && !self.truncates_freely;
        match (from, to) {
            _ if self.converts(from, to) => true,
            (Type::Numeric(from), Type::Numeric(to)) => self.reshapes(from, to),
            (Type::Void, _) | (_, Type::Void) => false,
            (Type::Numeric(from), _) if from.count() == 1 => to_footprint.objects == 0,
            (Type::Numeric(matrix), _) if !matrix.is_line() && is_bad_cut => false,
            (_, Type::Numeric(matrix)) if matrix.rows > 1 && is_bad_cut => false,
            _ => to_footprint.components <= from_footprint.components && self.components_fit(&[from], to),
        }
    }

    /// Whether numbers go to numbers and objects to objects, as far as `to` reaches.
    fn components_fit(&self, parts: &[Type], to: Type) -> bool {
        if self.footprint(to).objects == 0 && parts.iter().all(|&part| self.footprint(part).objects == 0) {
            return true;
        }
        if self.is_interface(self.innermost(to).0) {
            return parts.iter().all(|&part| self.converts(part, self.innermost(to).0));
        }
        let from = parts.iter().flat_map(|&part| self.component_types(part));
        from.zip(self.component_types(to)).all(|(from, to)| self.converts(from, to))
    }
}

fn objects_mix(from: ObjectKind, to: ObjectKind) -> bool {
    use ObjectKind::*;
    matches!((from, to), (Sampler(None), Sampler(_)) | (Sampler(_), Sampler(None)) | (Typed(..), UntypedTexture))
        || matches!(from, Descriptor(heap) if heap.holds(to))
}

impl Checker<'_> {
    /// An implicit conversion.
    pub(super) fn coerce(&mut self, value: ExprId, to: Type) -> ExprId {
        self.coerce_at(self.program[value].at, value, to)
    }

    /// An implicit conversion for the call, assignment or the like at `user`, which a warning points to.
    pub(super) fn coerce_at(&mut self, user: Position, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, at, .. } = self.program[value];
        if from == to {
            return value;
        }
        if let ExprKind::Contents(buffer) = self.program[value].kind
            && self.program.types.same(self.program[buffer].ty, to)
        {
            return buffer;
        }
        if self.program.types.is_interface(to) {
            self.pass_object(value, false);
        }
        if !self.program.types.converts(from, to) {
            return self.cannot_convert(from, to, at);
        }
        if let (Some(from), Some(to)) = (from.numeric(), to.numeric()) {
            self.warn_of_loss(Some(value), from, to, user);
        }
        self.converted(value, to)
    }

    pub(super) fn cannot_convert(&mut self, from: Type, to: Type, at: Position) -> ExprId {
        self.reject(at, Error::cannot_convert(self.type_name(from), self.type_name(to)))
    }

    pub fn cast(&mut self, value: ExprId, to: Type, at: Position) -> ExprId {
        let from = self.program[value].ty;
        if to == Type::Void {
            return self.add(ExprKind::Convert(value), to, at, false);
        }
        if self.program.types.casts(from, to) {
            self.converted_by_name(value, to)
        } else {
            self.cannot_convert(from, to, at)
        }
    }

    /// A conversion that the source spells out. It counts even if only the type's name changes.
    fn converted_by_name(&mut self, value: ExprId, to: Type) -> ExprId {
        let value = self.converted(value, to);
        let Expr { ty, at, is_constant, .. } = self.program[value];
        let is_renamed = ty.numeric().zip(to.numeric()).is_some_and(|(from, to)| from.synonym != to.synonym);
        if is_renamed { self.add(ExprKind::Convert(value), to, at, is_constant) } else { value }
    }

    pub(super) fn converted(&mut self, value: ExprId, to: Type) -> ExprId {
        let widened = if self.dialect.is_dxc { self.widened(value, to, 0) } else { None };
        widened.unwrap_or_else(|| self.converted_whole(value, to))
    }

    /// Converts the result of an expression, whose operators keep their types.
    pub(super) fn converted_whole(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { kind, ty: from, at, is_constant } = self.program[value];
        if from == Type::Error || to == Type::Error {
            return self.error_node(at);
        }
        if self.program.types.same(from, to) {
            return value;
        }
        let kind = match (kind, from, to) {
            (ExprKind::Number(Number::Int(bits)), Type::Numeric(from), Type::Numeric(to))
                if from.base == Base::Uint64 && to.base.is_float() =>
            {
                ExprKind::Number(self.fitted(Number::Float(bits as u64 as f64), to.base))
            }
            (ExprKind::Number(number), _, Type::Numeric(to)) if self.dialect.is_dxc => {
                ExprKind::Number(self.fitted(number, to.base))
            }
            // Only a literal with an `L` has the precision of a double.
            (ExprKind::Number(Number::Float(number)), _, Type::Numeric(to))
                if to.base == Base::Double && from.numeric().is_some_and(|from| from.base != Base::Double) =>
            {
                ExprKind::Number(Number::Float((number as f32).into()))
            }
            // Direct3D 9's integers are floats, and do not wrap.
            (ExprKind::Number(number), _, Type::Numeric(to))
                if self.dialect.numbers.integers_are_floats
                    && to.base == Base::Int
                    && number.as_int() != number.to(Base::Int).as_int() =>
            {
                ExprKind::Convert(value)
            }
            (ExprKind::Number(number), _, Type::Numeric(to)) => ExprKind::Number(number.to(to.base)),
            (ExprKind::Conditional(condition, a, b), Type::Numeric(from), Type::Numeric(_))
                if from.base.is_literal()
                    && from.count() == 1
                    && self.as_number(a).and(self.as_number(b)).is_some() =>
            {
                ExprKind::Conditional(condition, self.converted(a, to), self.converted(b, to))
            }
            (_, Type::Numeric(from), Type::Numeric(to))
                if from.base == to.base
                    && from.class == NumericClass::Vector
                    && !to.is_matrix()
                    && to.count() <= from.count() =>
            {
                ExprKind::Swizzle(value, Components::new(0..to.columns))
            }
            _ => ExprKind::Convert(value),
        };
        self.add(kind, to, at, is_constant)
    }

    pub fn as_condition(&mut self, value: ExprId) -> ExprId {
        match self.program[value] {
            Expr { ty: Type::Numeric(numeric), at, .. } if numeric.count() > 1 => {
                self.reject(at, Error::CONDITION_NOT_SCALAR)
            }
            _ => self.coerce(value, Type::BOOL),
        }
    }

    pub(super) fn with_base(&mut self, value: ExprId, base: Base) -> ExprId {
        let ty = self.numeric(value).unwrap_or(Numeric::scalar(base)).with_base(base);
        self.coerce(value, ty.into())
    }

    pub(super) fn component_count(&self, parts: &[ExprId]) -> u64 {
        parts.iter().map(|&part| u64::from(self.program.types.footprint(self.program[part].ty).components)).sum()
    }

    /// Whether constants are as many as `ty` takes, but with numbers in the place of objects, or the reverse.
    pub(super) fn is_mismatched_default(&self, ty: Type, parts: &[ExprId]) -> bool {
        let types = &self.program.types;
        let given: SmallVec<[Type; 8]> = parts.iter().map(|&part| self.program[part].ty).collect();
        self.all_are_constant(parts)
            && self.component_count(parts) == u64::from(types.components(ty))
            && !types.components_fit(&given, ty)
    }

    /// `float4(...)`
    pub fn constructor(&mut self, ty: Type, parts: &[ExprId], at: Position) -> ExprId {
        if let ([only], true) =
            (parts, self.dialect.is_dxc && (ty.numeric().is_none() || self.program.types.as_enum(ty).is_some()))
        {
            return self.cast(*only, ty, at);
        }
        if let (Some(ObjectKind::RayQuery(_)), []) = (self.program.types.object_kind(ty), parts) {
            return self.add(
                ExprKind::Intrinsic(crate::intrinsic::Intrinsic::NewQuery, Default::default()),
                ty,
                at,
                false,
            );
        }
        if !matches!(ty, Type::Numeric(_) | Type::Error) {
            return self.reject(at, Error::NO_CONSTRUCTOR);
        }
        self.construct(ty, parts, at)
    }

    /// A value made of all the components of `parts`.
    pub(super) fn construct(&mut self, ty: Type, parts: &[ExprId], at: Position) -> ExprId {
        if ty == Type::Error || self.any_is_error(parts) {
            return self.error_node(at);
        }
        let holds_interfaces = self.program.types.is_interface(self.program.types.innermost(ty).0);
        let (given, wanted) = (
            if holds_interfaces { parts.len() as u64 } else { self.component_count(parts) },
            self.program.types.components(ty),
        );
        if given != u64::from(wanted) {
            return self.reject(at, Error::wrong_component_count(self.type_name(ty), wanted, given));
        }
        let types: SmallVec<[Type; 8]> = parts.iter().map(|&part| self.program[part].ty).collect();
        if types.contains(&Type::Void) || !self.program.types.components_fit(&types, ty) {
            return self.reject(at, Error::cannot_construct(self.type_name(ty)));
        }
        if let ([only], [Type::Numeric(from)], Type::Numeric(to)) = (parts, &types[..], ty)
            && (from.rows, from.columns) == (to.rows, to.columns)
        {
            return self.converted_by_name(*only, ty);
        }
        let widened = (self.dialect.is_dxc && self.program.types.footprint(ty).widest == 8)
            .then(|| self.widen_literals(ty, parts));
        let parts = widened.as_deref().unwrap_or(parts);
        let kind = ExprKind::Construct(self.program.expression_list(parts));
        self.add(kind, ty, at, self.all_are_constant(parts))
    }
}
