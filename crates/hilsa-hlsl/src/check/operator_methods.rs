//! The rules of overloaded operators, which DXC has fewer of than C++.

use super::{Checker, Overloads};
use crate::ast::{ExprId, Function, Modifiers};
use crate::diagnostics::Error;
use crate::symbol::Symbol;
use hilsa_ir::source::Position;
use std::ops::RangeInclusive;

/// The counts of parameters that the method for an operator may have, and those in words. `None` if it can have none.
fn parameter_counts(sign: &str) -> Option<(RangeInclusive<usize>, &'static str)> {
    match sign {
        "==" | "!=" | "<=" | ">=" => Some((1..=1, "one parameter")),
        "++" | "--" | "<<" | ">>" => None,
        _ if sign.ends_with('=') => None,
        "!" | "~" => Some((0..=0, "no parameter")),
        "+" | "-" | "*" | "&" => Some((0..=1, "at most one parameter")),
        _ => Some((1..=1, "one parameter")),
    }
}

impl Checker<'_> {
    /// The `+` of `operator+`, also after a qualifier. For a conversion it is a space and the type.
    pub(super) fn operator_sign(&self, name: Symbol) -> Option<&str> {
        let sign = self.symbols[name].rsplit("::").next()?.strip_prefix("operator").filter(|_| self.dialect.is_dxc)?;
        sign.starts_with(|first: char| !first.is_alphanumeric() && !matches!(first, '_' | '$')).then_some(sign)
    }

    pub(super) fn check_operator_method(&mut self, method: &Function) {
        let Some(sign) = self.operator_sign(method.name).filter(|&sign| sign != "()" && !sign.starts_with(' ')) else {
            return;
        };
        let (program, name) = (&self.program, &self.symbols[method.name]);
        let is_plain = !program[method.result].modifiers.contains(Modifiers::STATIC)
            && method.parameters.iter().all(|&id| program[id].initializer.is_none());
        let error = match parameter_counts(sign) {
            None => Error::operator_not_overloadable(name),
            Some((counts, _)) if is_plain && counts.contains(&method.parameters.len()) => return,
            Some((_, wanted)) => Error::operator_parameters(name, wanted),
        };
        self.messages.error(method.at, error);
    }

    /// DXC calls no operator that is a template, but for `[]`. Takes those from `methods`, and gives the error's node if
    /// that leaves none.
    pub fn drop_template_operators(&mut self, methods: &mut Overloads, name: Symbol, at: Position) -> Option<ExprId> {
        if methods.templates.is_empty() || self.operator_sign(name).is_none_or(|sign| sign == "[]") {
            return None;
        }
        methods.templates.clear();
        methods.is_empty().then(|| self.reject(at, Error::template_operator(&self.symbols[name])))
    }

    /// The error's node for `-object` and its like, if the struct has such a method. DXC does not look for one.
    pub fn refuse_unary_method(&mut self, object: ExprId, name: Symbol, at: Position) -> Option<ExprId> {
        let methods = self.methods_of(self.program[object].ty, name);
        let is_declared = methods.functions.iter().any(|&id| self.program[id].parameters.is_empty());
        is_declared.then(|| self.reject(at, Error::unary_operator_not_called(&self.symbols[name])))
    }
}
