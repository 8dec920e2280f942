//! The checker: scopes, names, types, and the rules that a source must keep beyond its grammar.
//!
//! The parser calls it with each construct that it has read, and gets back a checked node of the [`Program`]. The
//! checker never sees the stream of tokens. After an error it gives a node of [`Type::Error`], which fits everywhere,
//! so that checking goes on and one fault gives one message.

mod access;
mod bindings;
mod bit_fields;
mod calls;
mod convert;
mod declarations;
mod deduction;
mod effects;
mod enums;
mod functions;
mod intrinsics;
mod literals;
mod lookup;
mod loops;
mod methods;
mod model6;
mod names;
mod operator_methods;
mod operators;
mod pragmas;
mod scope;
mod specifiers;
mod statements;
mod structs;
mod templates;
mod variables;
mod vulkan;
mod warnings;

pub(crate) use bindings::{Bindings, RegisterChoice};
pub(crate) use calls::{conversion_cost, dxc_conversion_cost};

pub(crate) use deduction::{Deduced, Pattern, PatternHead};
pub(crate) use lookup::Overloads;
pub(crate) use loops::LoopHead;
pub(crate) use scope::{Entity, QualifiedName};
pub(crate) use specifiers::Specifier;
pub(crate) use statements::{Hints, OpenSwitch, Statements};
pub(crate) use structs::OpenStruct;
pub(crate) use templates::{
    Declaration, DeferredBody, Environment, InstanceKey, Template, TemplateId, TemplateKind, TemplateParameter,
};

use crate::ast::{Buffer, BufferId, Expr, ExprId, ExprKind, Program};
use crate::diagnostics::{Error, Messages, Result};
use crate::dialect::Dialect;
use crate::literal::Number;
use crate::nesting::Nesting;
use crate::symbol::Symbols;
use crate::types::{Base, Numeric, NumericClass, ObjectKind, Order, Type, Types};
use crate::{Settings, ShaderProfile, limits};
use functions::FunctionState;
use hilsa_formats::effect::Version;
use hilsa_ir::source::Position;
use scope::Scopes;

pub(crate) type Arguments = smallvec::SmallVec<[ExprId; 6]>;

/// What a source is read for.
#[derive(Clone, Copy)]
pub(crate) enum CompileTarget {
    Shader(ShaderProfile),
    Effect(Version),
}

/// The public fields are those that the parser needs too.
pub(crate) struct Checker<'a> {
    pub symbols: &'a mut Symbols,
    pub messages: &'a mut Messages,
    pub nesting: &'a mut Nesting,
    pub dialect: Dialect,
    /// `None` unless the source is compiled as an effect.
    pub effect: Option<Version>,
    pub templates: templates::Templates,
    program: Program,
    scopes: Scopes,
    /// What `#pragma pack_matrix` last said.
    pragma_order: Order,
    /// The buffer that uniforms go into.
    buffer: BufferId,
    /// The function being read.
    body: Option<FunctionState>,
    /// The latest `-x`, which may have been folded into a number.
    last_negation: Option<ExprId>,
}

impl<'a> Checker<'a> {
    /// `tokens` is how many the source has, to reserve memory by.
    pub fn new(
        symbols: &'a mut Symbols,
        messages: &'a mut Messages,
        nesting: &'a mut Nesting,
        settings: &Settings,
        target: CompileTarget,
        tokens: usize,
    ) -> Self {
        let (dialect, effect) = match target {
            CompileTarget::Shader(profile) => (Dialect::of_shader(profile, settings), None),
            CompileTarget::Effect(version) => (Dialect::of_effect(version, settings), Some(version)),
        };
        let mut program = Program::default();
        program.expressions.reserve(tokens / 2);
        program.types.has_strict_structs = dialect.version >= 2021;
        program.types.truncates_freely = dialect.is_dxc;
        program.types.objects_take_no_row = dialect.is_dxc;
        program.types.bases_keep_padding = dialect.is_dxc;
        let buffer = program.add(Buffer { name: symbols.intern("$Globals"), ..Buffer::default() });
        Self {
            last_negation: None,
            symbols,
            messages,
            nesting,
            dialect,
            effect,
            templates: Default::default(),
            program,
            scopes: Scopes::default(),
            pragma_order: Order::Unstated,
            buffer,
            body: None,
        }
    }

    /// The program, if it has no errors.
    pub fn finish(self) -> Result<Program> {
        self.messages.check().map(|()| self.program)
    }

    pub fn types(&self) -> &Types {
        &self.program.types
    }

    pub fn type_of(&self, expression: ExprId) -> Type {
        self.program[expression].ty
    }

    /// Reports a feature that the chosen year of DXC's language lacks. `what` is a plural.
    pub fn require_version(&mut self, year: u16, what: &str, at: Position) -> Result {
        if self.dialect.version >= year {
            Ok(())
        } else {
            Err(self.messages.error(at, Error::needs_language(what, year)))
        }
    }

    /// Fails once the source has asked for more work than the limits allow.
    pub fn check_limits(&mut self, at: Position) -> Result {
        if let Some((at, error)) = &self.templates.exceeded_limit {
            return Err(self.messages.error(*at, error.clone()));
        }
        if self.program.types.compared.get() > limits::STEPS {
            return Err(self.messages.error(at, Error::TOO_MANY_CONVERSIONS));
        }
        if self.symbols.size() > 2 * limits::SOURCE_BYTES {
            return Err(self.messages.error(at, Error::NAMES_TOO_LONG));
        }
        Ok(())
    }

    pub fn null(&mut self, at: Position) -> ExprId {
        self.add(ExprKind::Null, Type::Null, at, true)
    }

    pub fn string_literal(&mut self, text: &str, at: Position) -> ExprId {
        let (text, ty) = (self.symbols.intern(text), self.program.types.plain_object(ObjectKind::String));
        self.add(ExprKind::String(text), ty, at, true)
    }

    fn add(&mut self, kind: ExprKind, ty: Type, at: Position, is_constant: bool) -> ExprId {
        self.program.add(Expr { kind, ty, at, is_constant })
    }

    /// Reports an error, and gives an expression to go on with.
    #[cold]
    fn reject(&mut self, at: Position, error: Error) -> ExprId {
        self.messages.error(at, error);
        self.error_node(at)
    }

    /// An expression in the place of one whose error has been reported.
    fn error_node(&mut self, at: Position) -> ExprId {
        self.add(ExprKind::Error, Type::Error, at, true)
    }

    fn any_is_error(&self, expressions: &[ExprId]) -> bool {
        expressions.iter().any(|&expression| self.program[expression].ty == Type::Error)
    }

    fn all_are_constant(&self, expressions: &[ExprId]) -> bool {
        expressions.iter().all(|&expression| self.program[expression].is_constant)
    }

    /// A number as a value of `base` holds it. FXC keeps floats in double precision until they are used.
    fn fitted(&self, number: Number, base: Base) -> Number {
        match number.to(base) {
            _ if self.dialect.is_dxc && base == Base::LiteralInt => Number::Int(number.as_int()),
            Number::Float(value) if self.dialect.is_dxc && !base.is_literal() => {
                // DXC rounds a literal of minimum precision to 16 bits, even where the arithmetic has 32.
                let scalar = if base.is_min_precision() { hilsa_ir::Scalar::F16 } else { base.scalar() };
                Number::Float(hilsa_ir::Constant::float(scalar.vector(1), value).as_float(0))
            }
            fitted => fitted,
        }
    }

    pub fn number(&mut self, value: Number, base: Base, at: Position) -> ExprId {
        let base = if base == Base::Half && self.dialect.numbers.has_16bit_types {
            Base::Float16
        } else if base == Base::Half && self.dialect.is_dxc {
            Base::Float
        } else {
            base
        };
        let value = if self.dialect.is_dxc { self.fitted(value, base) } else { value };
        self.add(ExprKind::Number(value), Numeric::scalar(base).into(), at, true)
    }

    fn as_number(&self, expression: ExprId) -> Option<Number> {
        if let ExprKind::Number(number) = self.program[expression].kind { Some(number) } else { None }
    }

    fn numeric(&self, expression: ExprId) -> Option<Numeric> {
        self.program[expression].ty.numeric()
    }

    fn type_name(&self, ty: Type) -> String {
        self.program.types.name(ty, self.symbols)
    }

    /// The value of an array's length, a label or the like. `None` if an error has been reported.
    pub fn constant_count(&mut self, expression: ExprId) -> Option<u32> {
        if self.dialect.is_dxc {
            return self.constant_integer(expression).map(|value| value as u32);
        }
        let Expr { ty, at, is_constant, .. } = self.program[expression];
        if ty == Type::Error {
            return None;
        }
        if is_constant && ty.numeric().is_some_and(|numeric| numeric.count() == 1) {
            let expression = self.coerce(expression, Type::INT);
            if let Some(number) = self.as_number(expression) {
                return Some(number.as_int() as u32);
            }
            let constants = crate::constant::evaluate(&self.program, self.messages, self.nesting, expression).ok()?;
            return constants.first().map(|constant| constant.bits[0] as u32);
        }
        self.messages.error(at, Error::NOT_CONSTANT_SCALAR);
        None
    }

    /// The value of a constant scalar, extended to 64 bits. `None` if an error has been reported.
    pub fn constant_integer(&mut self, expression: ExprId) -> Option<i64> {
        let Expr { ty, at, is_constant, .. } = self.program[expression];
        if ty == Type::Error {
            return None;
        }
        if !is_constant || ty.numeric().is_none_or(|numeric| numeric.count() != 1) {
            self.messages.error(at, Error::NOT_CONSTANT_SCALAR);
            return None;
        }
        let expression = self.cast(expression, Numeric::scalar(Base::Int64).into(), at);
        if let Some(number) = self.as_number(expression) {
            return Some(number.as_int());
        }
        let constants = crate::constant::evaluate(&self.program, self.messages, self.nesting, expression).ok()?;
        constants.first().map(|constant| constant.bits[0] as i64)
    }

    /// `sizeof(ty)`
    pub fn size_of(&mut self, ty: Type, at: Position) -> ExprId {
        let types = &self.program.types;
        match ty {
            Type::Error => self.error_node(at),
            _ if types.is_incomplete(ty) => self.reject(at, Error::incomplete_type(self.type_name(ty))),
            _ if ty == Type::Void
                || types.footprint(ty).objects > 0
                || ty.numeric().is_some_and(|it| it.base.is_literal()) =>
            {
                self.reject(at, Error::size_of_non_numbers(self.type_name(ty)))
            }
            // DXC's answer, though it takes four bytes in memory, and as a lane of a vector.
            Type::Numeric(it) if it.class == NumericClass::Scalar && types.footprint(ty).least_bits > 0 => {
                self.number(Number::Int(2), Base::Uint, at)
            }
            _ => self.number(Number::Int(types.size(ty, crate::types::Packing::Tight).into()), Base::Uint, at),
        }
    }

    /// `_Static_assert(condition, message)`
    pub fn assert_statically(&mut self, condition: ExprId, message: Option<ExprId>) {
        let condition = self.as_condition(condition);
        if self.constant_integer(condition) == Some(0) {
            let text = match message.map(|message| self.program[message].kind) {
                Some(ExprKind::String(text)) => &self.symbols[text],
                _ => "the condition is false",
            };
            self.messages.error(self.program[condition].at, Error::static_assertion(text));
        }
    }
}
