//! Declarations of templates.
//!
//! Until its parameters have arguments, a template's tokens cannot be parsed. Here they are only scanned: for the
//! declared name, for the patterns that arguments are deduced from, and for the end. [`super::instances`] reads them.

use super::Parser;
use crate::check::{
    Declaration, Entity, Pattern, PatternHead, QualifiedName, Template, TemplateKind, TemplateParameter,
};
use crate::diagnostics::{Error, Result};
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::StructId;
use std::ops::Range;
use std::rc::Rc;

/// An alias whose pattern grows beyond this deduces nothing.
const LARGEST_PATTERN: usize = 64;

impl Parser<'_> {
    /// From `template` on. `owner` is the struct whose members are being read.
    pub(super) fn template_declaration(&mut self, owner: Option<StructId>) -> Result {
        let at = self.advance().at;
        self.check.require_version(2021, "templates", at)?;
        if !self.peek().is(Punct::Less) {
            // An explicit instantiation gives nothing that a use would not.
            return self.skip_declaration(false).map(drop);
        }
        let parameters = self.template_parameters()?;
        let start = self.next;
        while self.eat_keyword(Keyword::Template) {
            self.template_parameters()?;
        }
        let (kind, name) = self.scan_to_name()?;
        let has_body = self.skip_declaration(kind == TemplateKind::Function)?
            || kind != TemplateKind::Function && kind != TemplateKind::Struct;
        let environment = self.check.environment();
        let declaration = Declaration {
            parameters,
            environment,
            tokens: start..self.next,
            name,
            arguments: None,
            has_body,
            patterns: Vec::new(),
        };
        self.replay(declaration.name.start, |parser| parser.declare_template(kind, declaration, owner))
    }

    fn template_parameters(&mut self) -> Result<Vec<TemplateParameter>> {
        self.expect(Punct::Less)?;
        let mut parameters = Vec::new();
        while !self.eat(Punct::Greater) {
            if !parameters.is_empty() {
                self.expect(Punct::Comma)?;
            }
            let is_template = self.eat_keyword(Keyword::Template);
            if is_template {
                self.nested(Self::template_parameters)?;
            }
            let start = self.next;
            self.skip_until(|punct| matches!(punct, Punct::Comma | Punct::Greater | Punct::Assign))?;
            let words = &self.tokens[start..self.next];
            let is_type = words.len() <= 2
                && words
                    .first()
                    .is_some_and(|first| matches!(first.kind, Kind::Keyword(Keyword::Typename | Keyword::Class)));
            let name = match *words {
                [.., before, last] if Self::is_name(last) && !before.is(Punct::Scope) => last.symbol,
                _ => Symbol::EMPTY,
            };
            if is_template {
                self.check.templates.add_name(name);
            }
            let default = self.eat(Punct::Assign).then_some(self.next);
            self.skip_until(|punct| matches!(punct, Punct::Comma | Punct::Greater))?;
            parameters.push(TemplateParameter { name, value_type: (!is_type).then_some(start), is_template, default });
        }
        Ok(parameters)
    }

    /// Whether the next token is a `<` that opens a list of template arguments.
    fn opens_angles(&mut self) -> bool {
        if !self.peek().is(Punct::Less) {
            return false;
        }
        let before = |back: usize| self.tokens[self.next.saturating_sub(back)];
        let (name, is_marked, is_vulkan) = (
            before(1),
            before(2).kind == Kind::Keyword(Keyword::Template),
            self.check.symbols[before(3).symbol] == *"vk",
        );
        Self::is_name(name)
            && (is_marked
                || is_vulkan
                || self.check.templates.is_name(name.symbol)
                || matches!(self.check.look_up_name(name.symbol, false), Entity::Builtin(_)))
    }

    /// Passes one token, or a pair of brackets and all between them.
    fn skip_group(&mut self) -> Result {
        if self.opens_angles() {
            self.advance();
            self.nested(|parser| parser.skip_until(|punct| punct == Punct::Greater))?;
            return self.expect(Punct::Greater);
        }
        let mut depth = 0;
        loop {
            match self.peek().kind {
                Kind::Punct(Punct::OpenParen | Punct::OpenBracket | Punct::OpenBrace) => depth += 1,
                Kind::Punct(Punct::CloseParen | Punct::CloseBracket | Punct::CloseBrace) if depth > 0 => depth -= 1,
                Kind::End | Kind::Punct(Punct::CloseParen | Punct::CloseBracket | Punct::CloseBrace) => {
                    return Err(self.unexpected("the rest of the template"));
                }
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn skip_until(&mut self, is_end: fn(Punct) -> bool) -> Result {
        while !matches!(self.peek().kind, Kind::Punct(punct) if is_end(punct)) {
            self.skip_group()?;
        }
        Ok(())
    }

    /// Passes the rest of a declaration, and says whether it has braces. A function's body ends it.
    fn skip_declaration(&mut self, is_function: bool) -> Result<bool> {
        let mut has_braces = false;
        while !(has_braces && is_function || self.eat(Punct::Semicolon)) {
            has_braces |= self.peek().is(Punct::OpenBrace);
            if self.peek().is(Punct::Less) { self.next += 1 } else { self.skip_group()? }
        }
        Ok(has_braces)
    }

    /// Passes a declaration up to the end of the name that it declares, and gives the tokens of that.
    fn scan_to_name(&mut self) -> Result<(TemplateKind, Range<usize>)> {
        while self.peek().is(Punct::OpenBracket) {
            self.skip_group()?;
        }
        let (first, mut name, mut paths) = (self.peek().kind, 0..0, 0);
        loop {
            if let Some(component) = self.component_at(0) {
                let before = self.tokens[self.next - 1];
                if paths == 0 || !before.is(Punct::Scope) && before.kind != Kind::Keyword(Keyword::Template) {
                    (name.start, paths) = (self.next, paths + 1);
                }
                self.next += component.tokens;
                if self.opens_angles() {
                    self.skip_group()?;
                }
                name.end = self.next;
            } else if matches!(self.peek().kind, Kind::Keyword(_) | Kind::Punct(Punct::Scope)) {
                self.advance();
            } else if name.end != self.next {
                return Err(self.unexpected("a name"));
            } else {
                break;
            }
        }
        let kind = match first {
            Kind::Keyword(Keyword::Struct | Keyword::Class) if paths == 1 => TemplateKind::Struct,
            Kind::Keyword(Keyword::Using) => TemplateKind::Alias,
            _ if self.peek().is(Punct::OpenParen) => TemplateKind::Function,
            _ => TemplateKind::Variable,
        };
        Ok((kind, name))
    }

    /// The next token is the first of the declared name.
    fn declare_template(
        &mut self,
        kind: TemplateKind,
        mut declaration: Declaration,
        owner: Option<StructId>,
    ) -> Result {
        let Some(mut path) = self.plain_path() else { return Err(self.unexpected("a name")) };
        if self.is_in_instance && owner.is_none() || declaration.parameters.is_empty() && kind == TemplateKind::Function
        {
            // The arguments in its qualifier are known.
            path = self.path_at(0).unwrap_or(path);
        }
        self.next += path.tokens;
        let entity = self.check.look_up(path);
        let has_arguments = self.next < declaration.name.end;
        if kind == TemplateKind::Function
            && declaration.parameters.is_empty()
            && !self.is_keyword_at(declaration.tokens.start, Keyword::Template)
        {
            return self.specialize_function(path, &declaration, owner);
        }
        if !has_arguments {
            return self.declare_primary(kind, path, declaration, owner);
        }
        let Some(template) = self.check.template_of(entity, path.last) else {
            return Err(self.check.messages.error(path.at, Error::not_a_template(&self.check.symbols[path.name])));
        };
        declaration.arguments = Some(self.next);
        declaration.patterns = self.argument_patterns(&declaration.parameters)?;
        let is_member = self.next < declaration.name.end;
        match (is_member, declaration.parameters.is_empty()) {
            (true, true) => self.replay(declaration.tokens.start, Self::global_declaration),
            (true, false) => {
                self.check.templates[template].outer_members.push(Rc::new(declaration));
                Ok(())
            }
            (false, true) => self.specialize_fully(template, Rc::new(declaration), path.at),
            (false, false) => {
                self.check.templates[template].specializations.push(Rc::new(declaration));
                Ok(())
            }
        }
    }

    fn is_keyword_at(&self, token: usize, keyword: Keyword) -> bool {
        self.tokens[token].kind == Kind::Keyword(keyword)
    }

    /// The next token is the one after the declared name.
    fn declare_primary(
        &mut self,
        kind: TemplateKind,
        path: QualifiedName,
        mut declaration: Declaration,
        mut owner: Option<StructId>,
    ) -> Result {
        if self.peek().is(Punct::Less) {
            return Err(self.check.messages.error(path.at, Error::not_a_template(&self.check.symbols[path.name])));
        }
        self.check.templates.add_name(path.last);
        let outer = (path.is_resolved && !path.qualifier.is_empty()).then(|| self.check.enter_scope(path.qualifier));
        if outer.is_some() {
            (declaration.environment, owner) = (self.check.environment(), self.check.struct_of_scope(path.qualifier));
        }
        if kind == TemplateKind::Function {
            self.expect(Punct::OpenParen)?;
            while !self.eat(Punct::CloseParen) {
                declaration.patterns.push(self.pattern(&declaration.parameters)?);
                self.skip_until(|punct| matches!(punct, Punct::Comma | Punct::CloseParen))?;
                self.eat(Punct::Comma);
            }
        } else if kind == TemplateKind::Alias && self.eat(Punct::Assign) {
            declaration.patterns.push(self.pattern(&declaration.parameters)?);
        }
        let (name, declaration) = (self.check.declared_name(path), Rc::new(declaration));
        let (specializations, outer_members) = Default::default();
        let template = Template {
            kind,
            name,
            short_name: path.last,
            owner,
            definition: declaration.clone(),
            declaration,
            specializations,
            outer_members,
        };
        self.check.declare_template(template, path.at);
        outer.into_iter().for_each(|outer| self.check.leave_scope(outer));
        Ok(())
    }

    /// `<T, int, N + 1>`
    fn argument_patterns(&mut self, parameters: &[TemplateParameter]) -> Result<Vec<Pattern>> {
        self.expect(Punct::Less)?;
        let mut patterns = Vec::new();
        while !self.eat(Punct::Greater) {
            let is_const = self.is_keyword(0, Keyword::Const);
            let mut pattern = self.nested(|parser| parser.pattern(parameters))?;
            if is_const || self.is_keyword_at(self.next - 1, Keyword::Const) {
                pattern = Pattern::applied(PatternHead::Const, vec![pattern]);
            }
            let end = self.next;
            self.skip_until(|punct| matches!(punct, Punct::Comma | Punct::Greater))?;
            patterns.push(if self.next == end { pattern } else { Pattern::Opaque });
            self.eat(Punct::Comma);
        }
        Ok(patterns)
    }

    /// Reads as much of a type, a value or a function's parameter as tells something about `parameters`.
    fn pattern(&mut self, parameters: &[TemplateParameter]) -> Result<Pattern> {
        while self.starts_scoped_attribute() || self.modifier_at(0).is_some() || self.is_keyword(0, Keyword::Struct) {
            self.skip_group()?;
        }
        let first = self.peek().symbol;
        let number = parameters.iter().position(|parameter| parameter.name == first && !first.is_empty());
        let mut pattern = if let Some(number) = number {
            self.advance();
            if self.opens_angles() {
                Pattern::applied(
                    PatternHead::AnyTemplate,
                    [vec![Pattern::Parameter(number)], self.argument_patterns(parameters)?].concat(),
                )
            } else {
                Pattern::Parameter(number)
            }
        } else if !self.is_keyword(0, Keyword::Typename)
            && let Some(path) = self.plain_path()
        {
            self.next += path.tokens;
            self.applied_pattern(path, parameters)?
        } else {
            return Ok(Pattern::Opaque);
        };
        if self.peek().is(Punct::Scope) {
            return Ok(Pattern::Opaque);
        }
        self.eat_keyword(Keyword::Const);
        self.optional_name();
        let mut lengths = Vec::new();
        while self.peek().is(Punct::OpenBracket) && lengths.len() < LARGEST_PATTERN {
            let name =
                Some(self.peek_at(1).symbol).filter(|name| !name.is_empty() && self.peek_at(2).is(Punct::CloseBracket));
            lengths.push(
                parameters.iter().position(|it| Some(it.name) == name).map_or(Pattern::Opaque, Pattern::Parameter),
            );
            self.skip_group()?;
        }
        for length in lengths.into_iter().rev() {
            pattern = Pattern::applied(PatternHead::Array, vec![pattern, length]);
        }
        Ok(pattern)
    }

    /// The pattern of `path`, with any arguments that follow it.
    fn applied_pattern(&mut self, path: QualifiedName, parameters: &[TemplateParameter]) -> Result<Pattern> {
        if !self.opens_angles() {
            return Ok(Pattern::Opaque);
        }
        let (entity, parts) = (self.check.look_up(path), self.argument_patterns(parameters)?);
        Ok(match (entity, self.check.template_of(entity, path.last)) {
            (Entity::Builtin(builtin), _) => Pattern::applied(PatternHead::Builtin(builtin), parts),
            (_, Some(id)) => match &self.check.templates[id] {
                Template { kind: TemplateKind::Struct, .. } => Pattern::applied(PatternHead::Template(id), parts),
                Template { kind: TemplateKind::Alias, definition, .. } => {
                    let pattern = definition.patterns.first().map(|pattern| pattern.substituted(&parts));
                    pattern.filter(|pattern| pattern.size() <= LARGEST_PATTERN).unwrap_or(Pattern::Opaque)
                }
                _ => Pattern::Opaque,
            },
            _ => Pattern::Opaque,
        })
    }
}
