//! Working out the arguments of a template from the types that it is used with.

use super::{Checker, Declaration, TemplateId};
use crate::ast::{ExprId, ExprKind, FunctionId};
use crate::diagnostics::Error;
use crate::literal::Number;
use crate::types::{ArrayKind, Base, BuiltinType, Numeric, NumericClass, TemplateArgument, Type};
use hilsa_ir::source::Position;

/// The shape of a type or a value, as far as the parameters of a template can be read off it.
#[derive(Clone)]
pub(crate) enum Pattern {
    /// The parameter with this number.
    Parameter(usize),
    /// `vector<T, N>`, `Pair<T, int>` or `T[N]`.
    Applied(PatternHead, Vec<Pattern>),
    /// Says nothing about the parameters. Whether it fits shows once they are known.
    Opaque,
}

#[derive(Clone, Copy)]
pub(crate) enum PatternHead {
    Builtin(BuiltinType),
    Template(TemplateId),
    Array,
    Const,
    /// Any template of a struct, which is then the first part.
    AnyTemplate,
}

/// For each parameter, its argument if that is known.
pub(crate) type Deduced = Vec<Option<TemplateArgument>>;

impl Pattern {
    /// Opaque if all of its parts are.
    pub fn applied(head: PatternHead, parts: Vec<Pattern>) -> Self {
        if parts.iter().all(|part| matches!(part, Self::Opaque)) { Self::Opaque } else { Self::Applied(head, parts) }
    }

    /// An alias's pattern, with the patterns that the alias is given in the place of its parameters.
    pub fn substituted(&self, given: &[Pattern]) -> Self {
        match self {
            Self::Parameter(number) => given.get(*number).cloned().unwrap_or(Self::Opaque),
            Self::Applied(head, parts) => {
                Self::applied(*head, parts.iter().map(|part| part.substituted(given)).collect())
            }
            Self::Opaque => Self::Opaque,
        }
    }

    /// How many patterns it is made of.
    pub fn size(&self) -> usize {
        if let Self::Applied(_, parts) = self { 1 + parts.iter().map(Self::size).sum::<usize>() } else { 1 }
    }

    fn names_parameter_from(&self, first: usize) -> bool {
        match self {
            Self::Parameter(number) => *number >= first,
            Self::Applied(_, parts) => parts.iter().any(|part| part.names_parameter_from(first)),
            Self::Opaque => false,
        }
    }

    /// `fixed` is the weight of a pattern that fits only one thing.
    fn specificity(&self, fixed: u32, seen: &mut Vec<usize>) -> u32 {
        match self {
            Self::Parameter(number) if seen.contains(number) => 1,
            Self::Parameter(number) => {
                seen.push(*number);
                0
            }
            Self::Applied(_, parts) => 2 + parts.iter().map(|part| part.specificity(fixed / 8, seen)).sum::<u32>(),
            Self::Opaque => fixed,
        }
    }
}

impl Declaration {
    /// Of two declarations that both fit, the one with the higher number is chosen. It grows with all that the patterns
    /// demand, so that a more specialised one has a higher number.
    pub fn specificity(&self) -> u32 {
        let mut seen = Vec::new();
        self.patterns.iter().fold(0, |sum: u32, pattern| sum.saturating_add(pattern.specificity(4096, &mut seen)))
    }
}

impl Checker<'_> {
    /// The types of a call's arguments, as deduction sees them: a literal has its default type, and a matrix no order.
    /// Each comes with the type of the `ConstantBuffer` that it stands for, or else twice.
    pub fn argument_types(&mut self, arguments: &[ExprId]) -> Vec<[Type; 2]> {
        let types = |&argument: &ExprId| {
            let buffer = if let ExprKind::Contents(buffer) = self.program[argument].kind { buffer } else { argument };
            [argument, buffer].map(|value| self.decayed(self.program[value].ty))
        };
        arguments.iter().map(types).collect()
    }

    pub fn parameter_types(&mut self, function: FunctionId) -> Vec<[Type; 2]> {
        let parameters = self.program[function].parameters.clone();
        parameters.into_iter().map(|parameter| [self.decayed(self.program[parameter].ty); 2]).collect()
    }

    fn decayed(&mut self, ty: Type) -> Type {
        match self.program.types.innermost(ty).0 {
            Type::Numeric(numeric) => self
                .program
                .types
                .with_innermost(ty, Numeric { base: numeric.base.concrete(), ..numeric.plain() }.into()),
            _ => self.without_spelling(ty),
        }
    }

    /// The arguments of a function template: the `explicit` ones, and those that the types of a call give.
    pub fn deduce_call(
        &self,
        declaration: &Declaration,
        explicit: &[TemplateArgument],
        types: &[[Type; 2]],
    ) -> Option<Deduced> {
        if explicit.len() > declaration.parameters.len() || types.len() > declaration.patterns.len() {
            return None;
        }
        let mut deduced: Deduced =
            (0..declaration.parameters.len()).map(|number| explicit.get(number).copied()).collect();
        for (pattern, &[ty, buffer]) in
            declaration.patterns.iter().zip(types).filter(|it| it.0.names_parameter_from(explicit.len()))
        {
            let base = |ty: &Type| {
                if let Type::Struct(id) = *ty { self.program.types[id].base.map(Type::Struct) } else { None }
            };
            let mut choices = std::iter::successors(Some(ty), base).chain([buffer]);
            deduced = choices.find_map(|ty| {
                let mut attempt = deduced.clone();
                self.matches(pattern, TemplateArgument::Type(ty), &mut attempt).then_some(attempt)
            })?;
        }
        Some(deduced)
    }

    /// The arguments of a specialisation, from those of its template.
    pub fn deduce_specialization(&self, declaration: &Declaration, arguments: &[TemplateArgument]) -> Option<Deduced> {
        let mut deduced = vec![None; declaration.parameters.len()];
        let fits = declaration
            .patterns
            .iter()
            .zip(arguments)
            .all(|(pattern, &argument)| self.matches(pattern, argument, &mut deduced));
        fits.then_some(deduced)
    }

    pub fn are_same_arguments(&self, a: &[TemplateArgument], b: &[TemplateArgument]) -> bool {
        a.len() == b.len()
            && a.iter().zip(b).all(|pair| match pair {
                (&TemplateArgument::Type(a), &TemplateArgument::Type(b)) => self.program.types.same(a, b),
                (a, b) => a == b,
            })
    }

    /// `std::is_same<arguments>::value`
    pub fn is_same(&mut self, arguments: &[TemplateArgument], at: Position) -> ExprId {
        use TemplateArgument::{Const, Type};
        let &[Type(a) | Const(a), Type(b) | Const(b)] = arguments else {
            return self.reject(at, Error::bad_template_arguments("std::is_same"));
        };
        self.number(Number::Int(self.program.types.same(a, b).into()), Base::Bool, at)
    }

    fn matches(&self, pattern: &Pattern, argument: TemplateArgument, deduced: &mut Deduced) -> bool {
        match (pattern, argument) {
            (Pattern::Opaque, _) => true,
            (&Pattern::Parameter(number), _) => {
                self.are_same_arguments(&[*deduced[number].get_or_insert(argument)], &[argument])
            }
            (Pattern::Applied(PatternHead::Const, inner), TemplateArgument::Const(ty)) => {
                self.matches(&inner[0], TemplateArgument::Type(ty), deduced)
            }
            (Pattern::Applied(head, patterns), TemplateArgument::Type(ty)) => {
                self.parts_of(ty, *head).is_some_and(|parts| {
                    patterns.iter().zip(parts).all(|(pattern, part)| self.matches(pattern, part, deduced))
                })
            }
            _ => false,
        }
    }

    /// The arguments that `head` makes `ty` from, if it does.
    fn parts_of(&self, ty: Type, head: PatternHead) -> Option<Vec<TemplateArgument>> {
        let types = &self.program.types;
        let parts = |element: Type, numbers: &[u32]| {
            let numbers = numbers.iter().map(|&number| TemplateArgument::Value(number.into()));
            Some(std::iter::once(TemplateArgument::Type(element)).chain(numbers).collect())
        };
        match (head, ty) {
            (PatternHead::Builtin(BuiltinType::Vector), Type::Numeric(it)) if it.class == NumericClass::Vector => {
                parts(Numeric::scalar(it.base).into(), &[it.columns.into()])
            }
            (PatternHead::Builtin(BuiltinType::Matrix), Type::Numeric(it)) if it.is_matrix() => {
                parts(Numeric::scalar(it.base).into(), &[it.rows.into(), it.columns.into()])
            }
            (PatternHead::Builtin(BuiltinType::Object(kind)), Type::Object(id)) if types[id].kind == kind => {
                parts(types[id].element, &[types[id].samples.into()])
            }
            (PatternHead::Builtin(BuiltinType::Patch(kind)), Type::Array(id)) if types[id].kind == kind => {
                parts(types[id].element, &[types[id].length])
            }
            (PatternHead::Array, Type::Array(id)) if types[id].kind == ArrayKind::Plain => {
                parts(types[id].element, &[types[id].length])
            }
            (PatternHead::AnyTemplate, Type::Struct(id)) => self
                .templates
                .struct_origins
                .get(&types[id].name)
                .map(|origin| [&[TemplateArgument::Template(origin.0)], &origin.1[..]].concat()),
            (PatternHead::Template(wanted), Type::Struct(id)) => self
                .templates
                .struct_origins
                .get(&types[id].name)
                .filter(|origin| origin.0 == wanted)
                .map(|origin| origin.1.clone()),
            _ => None,
        }
    }
}
