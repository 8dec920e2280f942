//! Modifiers, the names of types, and array lengths.

use super::{Entity, Parser};
use crate::ast::Modifiers;
use crate::diagnostics::{Error, Result};
use crate::limits;
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::*;
use smallvec::SmallVec;

/// What stands before the name in a declaration.
#[derive(Clone, Copy)]
pub(super) struct Specifier {
    pub ty: Type,
    /// The typedef's name, if it was one.
    pub type_name: Symbol,
    pub modifiers: Modifiers,
    pub at: Position,
}

fn modifier(keyword: Keyword) -> Option<Modifiers> {
    Some(match keyword {
        Keyword::Const => Modifiers::CONST,
        Keyword::Static => Modifiers::STATIC,
        Keyword::Uniform => Modifiers::UNIFORM,
        Keyword::Extern => Modifiers::EXTERN,
        Keyword::Shared => Modifiers::SHARED,
        Keyword::GroupShared => Modifiers::GROUP_SHARED,
        Keyword::Volatile => Modifiers::VOLATILE,
        Keyword::Precise => Modifiers::PRECISE,
        Keyword::In => Modifiers::IN,
        Keyword::Out => Modifiers::OUT,
        Keyword::Inout => Modifiers::IN | Modifiers::OUT,
        Keyword::RowMajor => Modifiers::ROW_MAJOR,
        Keyword::ColumnMajor => Modifiers::COLUMN_MAJOR,
        Keyword::Unorm => Modifiers::UNORM,
        Keyword::Snorm => Modifiers::SNORM,
        Keyword::Linear => Modifiers::LINEAR,
        Keyword::Center => Modifiers::empty(),
        Keyword::Centroid => Modifiers::CENTROID,
        Keyword::NoInterpolation => Modifiers::NO_INTERPOLATION,
        Keyword::NoPerspective => Modifiers::NO_PERSPECTIVE,
        Keyword::Sample => Modifiers::SAMPLE,
        Keyword::GloballyCoherent => Modifiers::GLOBALLY_COHERENT,
        Keyword::Inline => Modifiers::INLINE,
        Keyword::Export => Modifiers::EXPORT,
        Keyword::Point => Modifiers::POINT,
        Keyword::Line => Modifiers::LINE,
        Keyword::Triangle => Modifiers::TRIANGLE,
        Keyword::LineAdj => Modifiers::LINE_ADJACENCY,
        Keyword::TriangleAdj => Modifiers::TRIANGLE_ADJACENCY,
        _ => return None,
    })
}

impl Parser<'_> {
    fn modifier_at(&mut self, ahead: usize) -> Option<Modifiers> {
        let Kind::Keyword(keyword) = self.peek_at(ahead).kind else { return None };
        if keyword.is_soft() && matches!(self.scopes.entity(self.peek_at(ahead).symbol), Entity::Type(..)) {
            return None;
        }
        let is_before_word = || matches!(self.peek_at(ahead + 1).kind, Kind::Name | Kind::Keyword(_));
        modifier(keyword).filter(|_| !keyword.is_soft() || is_before_word())
    }

    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        use Keyword::*;
        match self.peek_at(ahead).kind {
            Kind::Keyword(Struct | Class | Interface | Void | Unsigned) => true,
            Kind::Keyword(_) if self.modifier_at(ahead).is_some() => true,
            _ => self
                .path_at(ahead)
                .is_some_and(|path| matches!(self.look_up(path), Entity::Type(..) | Entity::Builtin(_))),
        }
    }

    fn modifiers(&mut self, modifiers: &mut Modifiers) {
        while let Some(modifier) = self.modifier_at(0) {
            let token = self.advance();
            if modifiers.intersects(modifier) {
                self.messages.error(token.at, Error::repeated_modifier(token.text(self.symbols)));
            }
            *modifiers |= modifier;
        }
    }

    /// A type with its modifiers. Matrices that do not say how they are packed get the order now in force.
    pub(super) fn specifier(&mut self) -> Result<Specifier> {
        self.ordered_specifier(if self.dialect.declarations.is_row_major { Order::Rows } else { Order::Unstated })
    }

    /// `order` applies where no pragma is in force.
    pub(super) fn ordered_specifier(&mut self, order: Order) -> Result<Specifier> {
        self.obey_pragmas();
        let pragma = self.default_order;
        let mut specifier = self.bare_specifier()?;
        // A pragma does not reach into a typedef's array.
        let order = if pragma == Order::Unstated || specifier.ty.numeric().is_none() { order } else { pragma };
        if let (Type::Numeric(numeric), _) = self.program.types.innermost(specifier.ty)
            && numeric.is_matrix()
            && numeric.order == Order::Unstated
        {
            let ordered = Numeric { order, ..numeric };
            specifier.ty = self.program.types.with_innermost(specifier.ty, ordered.into());
        }
        Ok(specifier)
    }

    pub(super) fn bare_specifier(&mut self) -> Result<Specifier> {
        let at = self.peek().at;
        let mut modifiers = Modifiers::empty();
        self.modifiers(&mut modifiers);
        let varies = Modifiers::LINEAR | Modifiers::CENTROID | Modifiers::NO_PERSPECTIVE;
        if modifiers.contains(Modifiers::NO_INTERPOLATION) && modifiers.intersects(varies) {
            self.messages.error(at, Error::CONTRADICTORY_INTERPOLATION);
        }
        let (ty, type_name) = self.named_type()?;
        if self.scopes.const_typedefs.contains(&type_name) {
            modifiers |= Modifiers::CONST;
        }
        Ok(Specifier { ty: self.modified(ty, modifiers, at), type_name, modifiers, at })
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

    fn named_type(&mut self) -> Result<(Type, Symbol)> {
        let token = self.peek();
        match token.kind {
            Kind::Keyword(Keyword::Void) => {
                self.advance();
                return Ok((Type::Void, Symbol::EMPTY));
            }
            Kind::Keyword(Keyword::Struct | Keyword::Class | Keyword::Interface) => {
                return Ok((self.nested(Self::struct_type)?, Symbol::EMPTY));
            }
            Kind::Keyword(Keyword::Unsigned) => return Ok((self.nested(Self::unsigned_type)?, Symbol::EMPTY)),
            _ => {}
        }
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a type")) };
        self.next += path.tokens;
        let entity = self.look_up(path);
        if self.dialect.declarations.refuses_old_spellings && matches!(entity, Entity::Builtin(_)) {
            self.refuse_old_type(token);
        }
        match entity {
            Entity::Type(ty, name) => Ok((ty, name)),
            Entity::Builtin(Builtin::Numeric(numeric)) => {
                let is_dword = numeric.base == Base::Uint && self.symbols[path.name].starts_with(['d', 'D']);
                Ok((numeric.into(), if is_dword { path.name } else { Symbol::EMPTY }))
            }
            Entity::Builtin(_) if self.peek().is(Punct::Less) && Builtin::named(&self.symbols[path.name]).is_none() => {
                Err(self.unexpected("a name"))
            }
            Entity::Builtin(builtin) => Ok((self.nested(|parser| parser.template(builtin, path.at))?, Symbol::EMPTY)),
            _ => Err(self.messages.error(path.at, Error::not_a_type(&self.symbols[path.name]))),
        }
    }

    fn unsigned_type(&mut self) -> Result<Type> {
        let at = self.advance().at;
        match self.named_type()?.0 {
            Type::Numeric(numeric) if numeric.base == Base::Int => Ok(numeric.with_base(Base::Uint).into()),
            Type::Numeric(numeric) if numeric.base == Base::Min16Int => Ok(numeric.with_base(Base::Min16Uint).into()),
            _ => Ok(self.wrong_type(at, Error::UNSIGNED_NON_INT)),
        }
    }

    fn wrong_type(&mut self, at: Position, error: Error) -> Type {
        self.messages.error(at, error);
        Type::Error
    }

    fn close_angle(&mut self) -> Result {
        if !self.peek().is(Punct::ShiftRight) {
            return self.expect(Punct::Greater);
        }
        self.next += usize::from(self.is_half_read);
        self.is_half_read = !self.is_half_read;
        Ok(())
    }

    /// A built-in type with its arguments in angle brackets, which many may leave out.
    fn template(&mut self, builtin: Builtin, at: Position) -> Result<Type> {
        let takes_arguments = match builtin {
            Builtin::Object(kind) => Self::has_element(kind),
            _ => true,
        };
        let mut element = None;
        let mut numbers = SmallVec::<[u32; 2]>::new();
        if takes_arguments && self.eat(Punct::Less) {
            element = Some(self.bare_specifier()?);
            while self.eat(Punct::Comma) {
                let number = self.template_argument()?;
                numbers.push(self.constant_count(number).unwrap_or(1));
            }
            self.close_angle()?;
        }
        let scalar =
            element.and_then(|element| element.ty.numeric()).filter(|numeric| numeric.class == NumericClass::Scalar);
        Ok(match (builtin, element, scalar, &numbers[..]) {
            (Builtin::Vector, None, ..) => Type::FLOAT4,
            (Builtin::Matrix, None, ..) => Numeric::matrix(Base::Float, 4, 4).into(),
            (Builtin::Vector, _, Some(scalar), &[columns @ 1..=4]) => {
                Numeric { class: NumericClass::Vector, columns: columns as u8, ..scalar }.into()
            }
            (Builtin::Matrix, _, Some(scalar), &[rows @ 1..=4, columns @ 1..=4]) => {
                Numeric { class: NumericClass::Matrix, rows: rows as u8, columns: columns as u8, ..scalar }.into()
            }
            (Builtin::Vector | Builtin::Matrix, ..) => self.wrong_type(at, Error::BAD_VECTOR_ARGUMENTS),
            (Builtin::Patch(kind), Some(element), _, &[length @ 1..=limits::ARRAY_LENGTH]) => {
                self.array_of(element.ty, length, kind, at)
            }
            (Builtin::Object(kind), _, _, []) => self.object_type(kind, element, 0, at),
            (Builtin::Object(kind @ ObjectKind::Typed(dimension, _)), _, _, &[samples @ 0..=128])
                if dimension.is_multisampled() =>
            {
                self.object_type(kind, element, samples as u8, at)
            }
            _ => self.wrong_type(at, Error::BAD_TYPE_ARGUMENTS),
        })
    }

    fn has_element(kind: ObjectKind) -> bool {
        use ObjectKind::*;
        matches!(kind, Typed(..) | Structured(_) | ConstantBuffer | TextureBuffer | Stream(_))
    }

    fn object_type(&mut self, kind: ObjectKind, element: Option<Specifier>, samples: u8, at: Position) -> Type {
        let (element, element_name) = match (element, kind) {
            (Some(element), _) => (element.ty, element.type_name),
            (None, ObjectKind::Typed(dimension, Access::Read)) if !dimension.is_multisampled() => {
                (Type::FLOAT4, Symbol::EMPTY)
            }
            (None, _) if !Self::has_element(kind) => (Type::Void, Symbol::EMPTY),
            (None, _) => return self.wrong_type(at, Error::missing_element_type(kind.name())),
        };
        let footprint = self.program.types.footprint(element);
        let fault = match kind {
            _ if element == Type::Error => return element,
            _ if !Self::has_element(kind) => None,
            _ if footprint.objects > 0 || element == Type::Void => Some(Error::element_not_numeric(kind.name())),
            ObjectKind::Typed(..) => self.texel_fault(kind, element),
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer if !matches!(element, Type::Struct(_)) => {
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
        if !(1..=16).contains(&types.size(element, Packing::Tight)) || matches!(element, Type::Array(_)) {
            return Some(Error::texel_too_large(kind.name()));
        }
        let mut leaves = SmallVec::<[Type; 4]>::new();
        types.leaves(element, &mut leaves);
        let base = |leaf: &Type| leaf.numeric().map(|numeric| numeric.base);
        leaves.iter().any(|leaf| base(leaf) != base(&leaves[0])).then(|| Error::texel_of_mixed_types(kind.name()))
    }

    pub(super) fn array_of(&mut self, element: Type, length: u32, kind: ArrayKind, at: Position) -> Type {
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

    /// Any `[n]` after a name. The outermost length may be left open.
    pub(super) fn array_suffix(&mut self, element: Type) -> Result<Type> {
        let mut lengths = SmallVec::<[(u32, Position); 4]>::new();
        while self.eat(Punct::OpenBracket) {
            let at = self.peek().at;
            let length = if self.peek().is(Punct::CloseBracket) {
                if !lengths.is_empty() {
                    self.messages.error(at, Error::INNER_LENGTH_MISSING);
                }
                u32::from(!lengths.is_empty())
            } else {
                let length = self.expression()?;
                match self.constant_count(length) {
                    Some(length @ 1..=limits::ARRAY_LENGTH) => length,
                    Some(0)
                        if lengths.is_empty()
                            && self.dialect.bindings.allows_range_syntax
                            && self.program.types.footprint(element).objects > 0 =>
                    {
                        0
                    }
                    Some(_) => {
                        self.messages.error(at, Error::array_length_out_of_range(limits::ARRAY_LENGTH));
                        1
                    }
                    None => 1,
                }
            };
            lengths.push((length, at));
            self.expect(Punct::CloseBracket)?;
        }
        Ok(lengths.iter().rfold(element, |element, &(length, at)| self.array_of(element, length, ArrayKind::Plain, at)))
    }

    pub(super) fn is_open_array(&self, ty: Type) -> bool {
        self.program.types.as_array(ty).is_some_and(|array| array.length == 0)
    }

    /// Reports the modifiers that `what` cannot have.
    pub(super) fn forbid(&mut self, specifier: &Specifier, forbidden: Modifiers, what: &str) {
        if let Some((name, _)) = (specifier.modifiers & forbidden).iter_names().next() {
            self.messages.error(specifier.at, Error::forbidden_modifier(what, name.to_lowercase().replace('_', "")));
        }
    }
}
