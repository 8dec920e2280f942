//! Modifiers, the names of types, and array lengths.

use super::Parser;
use crate::ast::Modifiers;
use crate::check::{Entity, Specifier};
use crate::diagnostics::{Error, Result};
use crate::dialect::Dialect;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::*;
use hilsa_ir::source::Position;
use smallvec::SmallVec;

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
    pub(super) fn modifier_at(&mut self, ahead: usize) -> Option<Modifiers> {
        let Kind::Keyword(keyword) = self.peek_at(ahead).kind else { return self.mesh_modifier_at(ahead) };
        if keyword.is_soft() && self.check.is_declared_type(self.peek_at(ahead).symbol) {
            return None;
        }
        let is_before_word = || matches!(self.peek_at(ahead + 1).kind, Kind::Name | Kind::Keyword(_));
        modifier(keyword).filter(|_| !keyword.is_soft() || is_before_word())
    }

    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        use Keyword::*;
        match self.peek_at(ahead).kind {
            Kind::Keyword(Struct | Class | Interface | Void | Unsigned | Enum | Typename | Decltype) => true,
            Kind::Keyword(_) if self.modifier_at(ahead).is_some() => true,
            _ => self
                .path_at(ahead)
                .is_some_and(|path| matches!(self.check.look_up(path), Entity::Type(..) | Entity::Builtin(_))),
        }
    }

    fn modifiers(&mut self, modifiers: &mut Modifiers) {
        while let Some(modifier) = self.modifier_at(0) {
            let token = self.advance();
            if modifiers.intersects(modifier)
                && (!self.check.dialect.is_dxc || modifier.intersects(Modifiers::IN | Modifiers::OUT))
            {
                self.check.messages.error(token.at, Error::repeated_modifier(token.text(self.check.symbols)));
            }
            *modifiers |= modifier;
        }
    }

    /// A type with its modifiers. Matrices that do not say how they are packed get the order now in force.
    pub(super) fn specifier(&mut self) -> Result<Specifier> {
        self.ordered_specifier(if self.check.dialect.declarations.is_row_major { Order::Rows } else { Order::Unstated })
    }

    /// `order` applies where no pragma is in force.
    pub(super) fn ordered_specifier(&mut self, order: Order) -> Result<Specifier> {
        self.obey_pragmas();
        let pragma = self.check.pragma_order();
        let specifier = self.bare_specifier()?;
        Ok(self.check.with_default_order(specifier, pragma, order))
    }

    pub(super) fn bare_specifier(&mut self) -> Result<Specifier> {
        let at = self.peek().at;
        let mut modifiers = Modifiers::empty();
        let mut attributes = Vec::new();
        self.modifiers(&mut modifiers);
        while self.starts_scoped_attribute() {
            self.scoped_attributes(&mut attributes)?;
            self.modifiers(&mut modifiers);
        }
        self.check.check_interpolation(modifiers, at);
        let (ty, type_name) = self.named_type()?;
        while self.check.dialect.is_dxc
            && matches!(self.peek().kind, Kind::Keyword(Keyword::Const | Keyword::Static | Keyword::Inline))
        {
            modifiers |= self.modifier_at(0).unwrap_or_default();
            self.advance();
        }
        let mut specifier = self.check.new_specifier(ty, type_name, modifiers, at);
        self.check.add_attributes(&mut specifier.attributes, &attributes);
        Ok(specifier)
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
            Kind::Keyword(Keyword::Enum) => return Ok((self.nested(Self::enum_type)?, Symbol::EMPTY)),
            Kind::Keyword(Keyword::Decltype) => return Ok((self.nested(Self::type_of_expression)?, Symbol::EMPTY)),
            Kind::Keyword(Keyword::Unsigned) => return Ok((self.nested(Self::unsigned_type)?, Symbol::EMPTY)),
            _ => {}
        }
        let is_needed = self.only_named != Some(self.next);
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a type")) };
        self.next += path.tokens;
        let entity = self.check.look_up(path);
        if self.check.dialect.declarations.refuses_old_spellings && matches!(entity, Entity::Builtin(_)) {
            self.refuse_old_type(token);
        }
        match entity {
            Entity::Type(ty, name) if is_needed => self.complete_instance(ty, path.at).map(|()| (ty, name)),
            Entity::Type(ty, name) => Ok((ty, name)),
            Entity::Builtin(BuiltinType::Numeric(numeric)) => {
                if self.check.dialect.is_dxc && matches!(numeric.base, Base::Min10Float | Base::Min12Int) {
                    self.check.messages.warn(path.at, crate::diagnostics::Warning::promoted_type(numeric.name()));
                }
                let is_dword = numeric.base == Base::Uint && self.check.symbols[path.name].starts_with(['d', 'D']);
                Ok((numeric.into(), if is_dword { path.name } else { Symbol::EMPTY }))
            }
            Entity::Builtin(_)
                if self.peek().is(Punct::Less)
                    && !self.check.dialect.is_dxc
                    && BuiltinType::named(&self.check.symbols[path.name]).is_none() =>
            {
                Err(self.unexpected("a name"))
            }
            Entity::Builtin(builtin) => Ok((self.nested(|parser| parser.template(builtin, path.at))?, Symbol::EMPTY)),
            Entity::Template(_) => Err(self
                .check
                .messages
                .error(path.at, Error::template_without_arguments(&self.check.symbols[path.name]))),
            _ => Err(self.check.messages.error(path.at, Error::not_a_type(&self.check.symbols[path.name]))),
        }
    }

    fn unsigned_type(&mut self) -> Result<Type> {
        let at = self.advance().at;
        let signed = self.named_type()?.0;
        Ok(self.check.unsigned(signed, at))
    }

    fn close_angle(&mut self) -> Result {
        if !self.peek().is(Punct::ShiftRight) {
            return self.expect(Punct::Greater);
        }
        self.next += usize::from(self.is_half_read);
        self.is_half_read = !self.is_half_read;
        Ok(())
    }

    /// `<float, 3>`
    pub(super) fn template_arguments(&mut self) -> Result<Vec<TemplateArgument>> {
        self.expect(Punct::Less)?;
        let mut arguments = Vec::new();
        while !self.peek().is(Punct::Greater) && (arguments.is_empty() || self.eat(Punct::Comma)) {
            arguments.push(self.nested(Self::type_or_value)?);
        }
        self.close_angle().map(|()| arguments)
    }

    /// Whether a type starts here, and not a constructor.
    pub(super) fn starts_type_alone(&mut self, ahead: usize) -> bool {
        self.starts_type(ahead)
            && !self.path_at(ahead).is_some_and(|path| self.after_angles(ahead + path.tokens).is(Punct::OpenParen))
    }

    /// The token `ahead` of here or, if that opens the arguments of a built-in type, the one after those.
    fn after_angles(&self, ahead: usize) -> Token {
        const LONGEST: usize = 64;
        let mut depth = 0;
        let is_past = |&index: &usize| {
            let token = self.peek_at(index);
            let is_past = depth == 0 && (index > ahead || !token.is(Punct::Less));
            depth += i32::from(token.is(Punct::Less)) - i32::from(token.is(Punct::Greater));
            is_past
        };
        self.peek_at((ahead..ahead + LONGEST).find(is_past).unwrap_or(ahead))
    }

    /// Runs a rule that starts with a type whose members it does not need. As in C++, that instantiates no struct.
    pub(super) fn only_naming<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.only_named.replace(self.next);
        let result = rule(self);
        self.only_named = outer;
        result
    }

    /// One argument of a template.
    pub(super) fn type_or_value(&mut self) -> Result<TemplateArgument> {
        self.only_naming(Self::named_type_or_value)
    }

    fn named_type_or_value(&mut self) -> Result<TemplateArgument> {
        if self.starts_type_alone(0) {
            let Specifier { ty, modifiers, .. } = self.bare_specifier()?;
            let ty = self.check.with_order(ty, Order::Unstated);
            let ty = ty.numeric().map_or(ty, |numeric| Numeric { synonym: Synonym::None, ..numeric }.into());
            return self.array_suffix(ty).map(if modifiers.contains(Modifiers::CONST) {
                TemplateArgument::Const
            } else {
                TemplateArgument::Type
            });
        }
        if let Some(path) = self.path_at(0)
            && let Entity::Template(template) = self.check.look_up(path)
        {
            self.next += path.tokens;
            return Ok(TemplateArgument::Template(template));
        }
        let value = self.template_argument()?;
        self.check.constant_integer(value).map(TemplateArgument::Value).ok_or(crate::diagnostics::Reported)
    }

    /// A built-in type with its arguments in angle brackets, which many may leave out.
    fn template(&mut self, builtin: BuiltinType, at: Position) -> Result<Type> {
        let takes_arguments = match builtin {
            BuiltinType::InlineSpirv => {
                return Err(self.check.messages.error(at, Error::inline_spirv("this type")));
            }
            BuiltinType::Object(kind) => kind.has_element() || self.check.dialect.is_dxc,
            _ => true,
        };
        let mut element = None;
        let mut numbers = SmallVec::<[u32; 2]>::new();
        if takes_arguments && self.eat(Punct::Less) {
            if !self.check.dialect.is_dxc || self.starts_type(0) {
                element = Some(self.element_specifier()?);
            }
            while self.eat(Punct::Comma) || element.is_none() && numbers.is_empty() && !self.peek().is(Punct::Greater) {
                let number = self.template_argument()?;
                numbers.push(self.check.constant_count(number).unwrap_or(1));
            }
            self.close_angle()?;
        }
        Ok(self.check.builtin_type(builtin, element, &numbers, at))
    }

    /// What a built-in template holds. FXC packs such a matrix by columns unless its type says otherwise. DXC's SPIR-V
    /// treats it as any other, and its DXIL obeys only `-Zpr`.
    fn element_specifier(&mut self) -> Result<Specifier> {
        let Dialect { is_dxc, bindings, declarations, .. } = self.check.dialect;
        let mut specifier = if bindings.is_for_vulkan { self.specifier()? } else { self.bare_specifier()? };
        if is_dxc && !bindings.is_for_vulkan {
            specifier.ty = self
                .check
                .with_order(specifier.ty, if declarations.is_row_major { Order::Rows } else { Order::Unstated });
        }
        if is_dxc {
            specifier.ty = self.array_suffix(specifier.ty)?;
        }
        Ok(specifier)
    }

    /// Any `[n]` after a name. The outermost length may be left open.
    pub(super) fn array_suffix(&mut self, element: Type) -> Result<Type> {
        let mut lengths = SmallVec::<[(u32, Position); 4]>::new();
        while !self.starts_scoped_attribute() && self.eat(Punct::OpenBracket) {
            let at = self.peek().at;
            let length = if self.peek().is(Punct::CloseBracket) { None } else { Some(self.expression()?) };
            let length = self.check.array_length(length, element, lengths.is_empty(), at);
            lengths.push((length, at));
            self.expect(Punct::CloseBracket)?;
        }
        Ok(lengths
            .iter()
            .rfold(element, |element, &(length, at)| self.check.array_of(element, length, ArrayKind::Plain, at)))
    }
}
