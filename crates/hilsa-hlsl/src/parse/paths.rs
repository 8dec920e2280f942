//! Names with `::` and template arguments in them.

use super::Parser;
use crate::check::QualifiedName;
use crate::diagnostics::Result;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::Type;

impl Parser<'_> {
    /// Reads a path.
    pub(super) fn path(&mut self) -> Result<QualifiedName> {
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        Ok(path)
    }

    /// The path that starts `ahead` tokens from here, which is not consumed. Templates in it are instantiated.
    pub(super) fn path_at(&mut self, ahead: usize) -> Option<QualifiedName> {
        if let Some(&known) = self.paths.get(&(self.next + ahead)) {
            return Some(known);
        }
        let mut path = self.first_component(ahead)?;
        let mut is_worth_keeping = false;
        for _ in 1..crate::limits::TYPE_DEPTH {
            if self.peek_at(ahead + path.tokens).is(Punct::Less) && self.check.templates.is_name(path.last) {
                is_worth_keeping |= self.add_arguments(&mut path, ahead);
            }
            if !self.add_component(&mut path, ahead) {
                break;
            }
        }
        if is_worth_keeping {
            self.paths.insert(self.next + ahead, path);
        }
        Some(path)
    }

    /// The path that starts here, as far as it goes without template arguments.
    pub(super) fn plain_path(&mut self) -> Option<QualifiedName> {
        let mut path = self.first_component(0)?;
        while path.tokens < 2 * crate::limits::TYPE_DEPTH as usize && self.add_component(&mut path, 0) {}
        Some(path)
    }

    fn first_component(&mut self, ahead: usize) -> Option<QualifiedName> {
        let mut skipped = usize::from(self.is_keyword(ahead, Keyword::Typename));
        let is_absolute = self.peek_at(ahead + skipped).is(Punct::Scope);
        skipped += usize::from(is_absolute);
        let mut path = self.component_at(ahead + skipped)?;
        if let Some(name) = self.check.imported_builtin(path.name) {
            path.name = name;
        }
        Some(QualifiedName { is_absolute, tokens: skipped + path.tokens, ..path })
    }

    /// A plain name, or that of an operator, such as `operator+`.
    pub(super) fn component_at(&mut self, ahead: usize) -> Option<QualifiedName> {
        let first = self.peek_at(ahead);
        if Self::is_name(first) {
            return Some(QualifiedName::simple(first.symbol, 1, first.at));
        }
        let (Kind::Keyword(Keyword::Operator), sign @ Token { kind: Kind::Punct(punct), .. }) =
            (first.kind, self.peek_at(ahead + 1))
        else {
            return None;
        };
        let (text, tokens) = match punct {
            Punct::OpenParen => ("()", 3),
            Punct::OpenBracket => ("[]", 3),
            _ if sign.has(Token::STARTS_SHIFT) => (">>", 3),
            _ => (punct.text(), 2),
        };
        (self.peek_at(ahead + tokens).kind != Kind::End)
            .then(|| QualifiedName::simple(self.operator_name(text), tokens, first.at))
    }

    /// The name of the method for an operator, or for a cast to the type that `text` names.
    pub(super) fn operator_name(&mut self, text: &str) -> Symbol {
        self.check.symbols.intern(&["operator", text].concat())
    }

    /// Extends a path by the `::name` after it, if there is one.
    fn add_component(&mut self, path: &mut QualifiedName, ahead: usize) -> bool {
        if !self.peek_at(ahead + path.tokens).is(Punct::Scope) {
            return false;
        }
        let skipped = 1 + usize::from(self.is_keyword(ahead + path.tokens + 1, Keyword::Template));
        let Some(component) = self.component_at(ahead + path.tokens + skipped) else { return false };
        let scope = if self.check.dialect.is_dxc { self.check.scope_named(*path) } else { None };
        if let Some(id) = scope.and_then(|scope| self.check.struct_of_scope(scope)) {
            // A failure is among the messages.
            let _ = self.complete_instance(Type::Struct(id), path.at);
        }
        (path.qualifier, path.last, path.is_resolved) = (scope.unwrap_or(path.name), component.name, scope.is_some());
        path.name = match scope {
            Some(scope) => self.check.member_name(scope, path.last),
            None => self.check.join(path.qualifier, path.last),
        };
        path.tokens += skipped + component.tokens;
        true
    }

    /// Extends the path of a template by the arguments after it, so that it names an instance.
    fn add_arguments(&mut self, path: &mut QualifiedName, ahead: usize) -> bool {
        let entity = self.check.look_up(*path);
        let Some(template) = self.check.template_of(entity, path.last) else { return false };
        let (start, at) = (self.next + ahead, path.at);
        let mut end = start + path.tokens;
        let instance = self.replay(end, |parser| {
            let arguments = parser.nested(Self::template_arguments);
            end = parser.next;
            let is_only_named = parser.only_named == Some(start)
                && matches!(
                    parser.peek().kind,
                    Kind::Name | Kind::Punct(Punct::Comma | Punct::Greater | Punct::Semicolon)
                );
            if is_only_named {
                parser.name_instance(template, &arguments?, at)
            } else {
                parser.instantiate(template, &arguments?, at)
            }
        });
        path.name = instance.unwrap_or_else(|_| self.check.failed_instance());
        (path.qualifier, path.is_resolved, path.tokens) = (Symbol::EMPTY, true, end - start);
        true
    }
}
