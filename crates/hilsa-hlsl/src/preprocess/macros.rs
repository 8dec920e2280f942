//! Defining macros, and expanding them as FXC does. [`super::expansion`] has the rules in which C differs.

use super::{DxcTarget, Lexer, Preprocessor, predefined};
use crate::diagnostics::{Error, Result, Warning};
use crate::limits;
use crate::symbol::{Symbol, Symbols};
use crate::token::{Kind, Punct, Token};
use hilsa_ir::source::Position;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MacroKind {
    Object,
    Function {
        parameters: u8,
        is_variadic: bool,
    },
    Line,
    File,
    Counter,
    /// `_Pragma("text")`
    Pragma,
    /// `__has_include("name")`
    HasInclude,
    /// `__has_feature(name)` and its like, which all give 0.
    HasFeature,
}

#[derive(Clone, Copy)]
pub(super) struct Macro {
    pub form: MacroKind,
    /// A range of [`Macros::bodies`].
    body: (u32, u32),
    at: Position,
    /// The last [`Macros::generation`] in which it was found not to lead to a cycle.
    acyclic_in: u32,
    /// [`Macros::leads_to_cycle`] is inside it.
    is_on_path: bool,
    /// By the rules of C: its expansion is being read.
    pub is_active: bool,
}

impl Macro {
    fn new(form: MacroKind, body: (u32, u32), at: Position) -> Self {
        Self { form, body, at, acyclic_in: 0, is_on_path: false, is_active: false }
    }
}

pub(super) struct Macros {
    by_symbol: Vec<Option<Macro>>,
    bodies: Vec<Token>,
    /// Goes up with each definition, which may close a cycle.
    generation: u32,

    is_dxc: bool,
}

impl Macros {
    pub fn new(symbols: &mut Symbols, target: Option<DxcTarget>) -> Self {
        let mut macros = Self { by_symbol: Vec::new(), bodies: Vec::new(), generation: 0, is_dxc: target.is_some() };
        let of_dxc = [
            ("__COUNTER__", MacroKind::Counter),
            ("_Pragma", MacroKind::Pragma),
            ("__has_include", MacroKind::HasInclude),
            ("__has_feature", MacroKind::HasFeature),
            ("__has_extension", MacroKind::HasFeature),
            ("__has_builtin", MacroKind::HasFeature),
            ("__has_attribute", MacroKind::HasFeature),
        ];
        let of_both = [("__LINE__", MacroKind::Line), ("__FILE__", MacroKind::File)];
        for (name, form) in of_both.into_iter().chain(of_dxc.into_iter().filter(|_| target.is_some())) {
            macros.insert(symbols.intern(name), Macro::new(form, (0, 0), Position::NOWHERE));
        }
        predefined::for_each(target, |name, value| {
            let start = macros.bodies.len() as u32;
            let kind = if value.starts_with('"') { Kind::String } else { Kind::Number };
            let token = Token { symbol: symbols.intern(value), ..Token::new(kind, Position::NOWHERE) };
            macros.bodies.extend(Some(token).filter(|_| !value.is_empty()));
            let body = (start, macros.bodies.len() as u32);
            macros.insert(symbols.intern(name), Macro::new(MacroKind::Object, body, Position::NOWHERE));
        });
        macros
    }

    pub fn get(&self, name: Symbol) -> Option<Macro> {
        *self.by_symbol.get(name.index())?
    }

    fn insert(&mut self, name: Symbol, definition: Macro) {
        self.by_symbol.resize(self.by_symbol.len().max(name.index() + 1), None);
        self.by_symbol[name.index()] = Some(definition);
        self.generation += 1;
    }

    pub fn set_active(&mut self, name: Symbol, is_active: bool) {
        if let Some(Some(definition)) = self.by_symbol.get_mut(name.index()) {
            definition.is_active = is_active;
        }
    }

    pub fn remove(&mut self, name: Symbol) {
        self.by_symbol.get_mut(name.index()).map(Option::take);
    }

    /// Where the macro was defined, if it is. For FXC, `__LINE__` and `__FILE__` do not count.
    pub fn position_of(&self, name: Symbol) -> Option<Position> {
        self.get(name).filter(|it| self.is_dxc || !matches!(it.form, MacroKind::Line | MacroKind::File)).map(|it| it.at)
    }

    /// Whether the names in a macro's body, and in their bodies, lead round in a circle. FXC leaves such a macro as
    /// it stands, where C expands it once. `steps` counts the tokens looked at.
    fn leads_to_cycle(&mut self, name: Symbol, steps: &mut usize) -> bool {
        let mut path = SmallVec::<[(Symbol, std::ops::Range<u32>); 8]>::new();
        let mut next = Some(name);
        loop {
            match next.and_then(|name| Some((name, self.by_symbol.get_mut(name.index())?.as_mut()?))) {
                Some((_, definition)) if definition.is_on_path => break,
                Some((name, definition)) if definition.acyclic_in != self.generation => {
                    definition.is_on_path = true;
                    path.push((name, definition.body.0..definition.body.1));
                }
                _ => {}
            }
            let Some((name, rest)) = path.last_mut() else { return false };
            let token = rest.next().map(|index| self.bodies[index as usize]);
            next = token.filter(|token| token.kind == Kind::Name).map(|token| token.symbol);
            *steps += 1;
            if token.is_none()
                && let Some(definition) = &mut self.by_symbol[name.index()]
            {
                (definition.acyclic_in, definition.is_on_path) = (self.generation, false);
                path.pop();
            }
        }
        for (name, _) in path {
            self.by_symbol[name.index()].iter_mut().for_each(|definition| definition.is_on_path = false);
        }
        true
    }

    fn body(&self, definition: Macro) -> &[Token] {
        &self.bodies[definition.body.0 as usize..definition.body.1 as usize]
    }
}

pub(super) type Tokens = SmallVec<[Token; 8]>;

impl Preprocessor<'_, '_> {
    /// Reads the rest of a `#define` line.
    pub(super) fn define(&mut self, at: Position) {
        let name = self.macro_name();
        if name.is_empty() {
            return;
        }
        let mut token = self.next_in_line();
        let mut parameters = SmallVec::<[Symbol; 8]>::new();
        let mut form = MacroKind::Object;
        if token.is(Punct::OpenParen) && !token.has(Token::AFTER_SPACE) {
            let Some(is_variadic) = self.macro_parameters(&mut parameters) else {
                self.messages.error(token.at, Error::MALFORMED_MACRO_PARAMETERS);
                return;
            };
            form = MacroKind::Function { parameters: parameters.len() as u8, is_variadic };
            token = self.next_in_line();
        }
        let start = self.macros.bodies.len() as u32;
        while token.kind != Kind::End {
            if let Some(number) = parameters.iter().position(|&parameter| parameter == token.symbol) {
                token.kind = Kind::Parameter(number as u8);
            }
            self.macros.bodies.push(token);
            token = self.next_in_line();
        }
        let definition = Macro::new(form, (start, self.macros.bodies.len() as u32), at);
        let spelling = |definition| self.macros.body(definition).iter().map(|token| (token.kind, token.symbol));
        let old = self.macros.get(name).filter(|old| old.at != Position::NOWHERE);
        if old.is_some_and(|old| old.form != form || !spelling(old).eq(spelling(definition))) {
            self.messages.warn(at, Warning::macro_redefined(&self.symbols[name]));
        }
        self.macros.insert(name, definition);
    }

    /// Whether the list ends in `...`; `None` if it is malformed.
    fn macro_parameters(&mut self, parameters: &mut SmallVec<[Symbol; 8]>) -> Option<bool> {
        while parameters.len() < usize::from(u8::MAX) {
            let token = self.next_in_line();
            match token.kind {
                Kind::Name => parameters.push(token.symbol),
                Kind::Punct(Punct::CloseParen) if parameters.is_empty() => return Some(false),
                Kind::Punct(Punct::Ellipsis) => {
                    parameters.push(self.symbols.intern("__VA_ARGS__"));
                    return self.next_in_line().is(Punct::CloseParen).then_some(true);
                }
                _ => return None,
            }
            match self.next_in_line().kind {
                Kind::Punct(Punct::Comma) => {}
                Kind::Punct(Punct::Ellipsis) if self.is_dxc => {
                    return self.next_in_line().is(Punct::CloseParen).then_some(true);
                }
                Kind::Punct(Punct::CloseParen) => return Some(false),
                _ => return None,
            }
        }
        None
    }

    pub(super) fn next_unexpanded(&mut self, depth: u32) -> Result<Token> {
        while let Some(end) = self.pending.pop_if(|token| token.kind == Kind::MacroEnd) {
            self.macros.set_active(end.symbol, false);
        }
        let Some(token) = self.pending.pop() else { return self.next_in_files(depth) };
        self.spend(self.symbols[token.symbol].len() / limits::BYTES_IN_TOKEN, token.at).map(|()| token)
    }

    /// `depth` counts the expansions that are under way on the stack.
    pub(super) fn next_expanded(&mut self, depth: u32) -> Result<Token> {
        loop {
            let token = self.next_unexpanded(depth)?;
            let Some(definition) = (token.kind == Kind::Name).then(|| self.macros.get(token.symbol)).flatten() else {
                return Ok(token);
            };
            if self.is_dxc && (definition.is_active || token.has(Token::NOT_EXPANDED)) {
                return Ok(Token { flags: token.flags | Token::NOT_EXPANDED, ..token });
            }
            if !self.is_dxc
                && definition.acyclic_in != self.macros.generation
                && self.macros.leads_to_cycle(token.symbol, &mut self.work)
            {
                return self.spend(1, token.at).map(|()| token);
            }
            if let Some(token) = self.expand(token, definition, depth)? {
                return Ok(token);
            }
        }
    }

    /// Puts a macro's expansion among the pending tokens, or gives the one token that stands for it.
    fn expand(&mut self, name: Token, definition: Macro, depth: u32) -> Result<Option<Token>> {
        let body = match definition.form {
            MacroKind::Object
                if self.is_dxc && self.macros.body(definition).iter().any(|token| token.is(Punct::Paste)) =>
            {
                self.substitute(definition, &[], name.at, depth)?
            }
            MacroKind::Object => self.macros.body(definition).into(),
            MacroKind::Counter | MacroKind::Pragma | MacroKind::HasInclude | MacroKind::HasFeature => {
                return self.special_macro(name, definition.form, depth + 1);
            }
            MacroKind::Line | MacroKind::File => {
                let (file, line) = self.sources.name_and_line(self.current.lexer.position());
                let (kind, text) = if definition.form == MacroKind::Line {
                    (Kind::Number, line.to_string())
                } else {
                    (Kind::String, quote(file))
                };
                self.spend(text.len() / limits::BYTES_IN_TOKEN, name.at)?;
                return Ok(Some(Token { kind, symbol: self.symbols.intern(&text), ..name }));
            }
            MacroKind::Function { parameters, is_variadic } => {
                let read = if self.is_dxc { Self::unexpanded_arguments } else { Self::arguments };
                match read(self, name, parameters.into(), is_variadic, depth + 1)? {
                    Some(arguments) => self.substitute(definition, &arguments, name.at, depth)?,
                    None => return Ok(Some(name)),
                }
            }
        };
        self.spend(body.len() + 1, name.at)?;
        if self.is_dxc {
            self.macros.set_active(name.symbol, true);
            self.pending.push(Token { kind: Kind::MacroEnd, ..name });
        }
        self.pending.extend(body.iter().rev().map(|&token| Token { at: name.at, ..token }));
        if let Some(first) = self.pending.last_mut().filter(|_| !body.is_empty()) {
            first.flags = if self.is_dxc {
                first.flags & !Token::AFTER_SPACE | name.flags & Token::AFTER_SPACE
            } else {
                first.flags | Token::AFTER_SPACE
            };
        }
        Ok(None)
    }

    pub(super) fn check_depth(&mut self, depth: u32, at: Position) -> Result {
        if depth > limits::MACRO_DEPTH {
            return Err(self.messages.error(at, Error::macros_too_deep(limits::MACRO_DEPTH)));
        }
        Ok(())
    }

    /// `None` if no call follows the name, or one that does not fit, which FXC drops. As in FXC, the
    /// arguments are expanded as they are read, so a macro among them may supply commas or the closing parenthesis.
    fn arguments(&mut self, name: Token, count: usize, is_variadic: bool, depth: u32) -> Result<Option<Vec<Tokens>>> {
        self.check_depth(depth, name.at)?;
        let open = self.next_unexpanded(depth)?;
        // In FXC the parenthesis must be on the line of the name.
        if !open.is(Punct::OpenParen) || open.has(Token::STARTS_LINE) {
            self.pending.push(open);
            return Ok(None);
        }
        let (mut arguments, mut argument, mut nesting) = (Vec::with_capacity(count), Tokens::new(), 0u32);
        loop {
            let token = self.next_expanded(depth)?;
            match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    self.messages.warn(name.at, Warning::UNTERMINATED_MACRO_CALL);
                    return Ok(None);
                }
                Kind::Punct(Punct::CloseParen) if nesting == 0 => break,
                Kind::Punct(Punct::Comma) if nesting == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                Kind::Punct(Punct::OpenParen | Punct::OpenBracket | Punct::OpenBrace) => nesting += 1,
                Kind::Punct(Punct::CloseParen | Punct::CloseBracket | Punct::CloseBrace) => {
                    nesting = nesting.saturating_sub(1);
                }
                _ => {}
            }
            // FXC also pastes inside an argument.
            let pastes = argument.len() > 1 && argument.last().is_some_and(|last| last.is(Punct::Paste));
            argument.truncate(argument.len() - usize::from(pastes));
            argument.push(token);
            if pastes {
                let right = argument.len() - 1;
                self.paste(&mut argument, right);
                self.spend(1, name.at)?;
            }
        }
        if count > 0 || !argument.is_empty() {
            arguments.push(argument);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Tokens::new());
        }
        if arguments.len() != count {
            self.messages.warn(name.at, Warning::macro_argument_count(&self.symbols[name.symbol], count));
            return Ok(None);
        }
        Ok(Some(arguments))
    }

    /// The rest of a directive's line, expanded but for the operands of `defined`.
    pub(super) fn expanded_line(&mut self, at: Position, depth: u32) -> Result<Tokens> {
        self.check_depth(depth + 1, at)?;
        let tokens = self.tokens_of_line();
        self.spend(tokens.len(), at)?;
        self.pending.push(Token::new(Kind::End, at));
        self.pending.extend(tokens.iter().rev());
        let (mut expanded, mut is_operand) = (Tokens::new(), false);
        loop {
            let token = if is_operand { self.next_unexpanded(depth + 1)? } else { self.next_expanded(depth + 1)? };
            if token.kind == Kind::End {
                return Ok(expanded);
            }
            is_operand = token.text(&self.symbols) == "defined" || is_operand && token.is(Punct::OpenParen);
            expanded.push(token);
        }
    }

    fn substitute(&mut self, definition: Macro, arguments: &[Tokens], at: Position, depth: u32) -> Result<Tokens> {
        // C expands an argument at its first use outside `#` and `##`.
        let mut expanded: SmallVec<[Option<Tokens>; 2]> = SmallVec::new();
        let mut output = Tokens::new();
        let (mut index, end) = (definition.body.0 as usize, definition.body.1 as usize);
        // Where the left side of a `##` starts in the output, and whether a `##` has been seen.
        let (mut left_start, mut pastes) = (0, false);
        while index < end {
            let token = self.macros.bodies[index];
            index += 1;
            let next = self.macros.bodies[..end].get(index).map(|next| next.kind);
            let start = output.len();
            match (token.kind, next) {
                (Kind::Punct(Punct::Paste), _) => {
                    pastes = true;
                    continue;
                }
                (Kind::Punct(Punct::Hash), Some(Kind::Parameter(number))) => {
                    index += 1;
                    let text = quote(&self.spell(&arguments[usize::from(number)]));
                    let symbol = self.symbols.intern(&text);
                    output.push(Token { kind: Kind::String, symbol, ..token });
                }
                // `#@x` makes a character.
                (Kind::Punct(Punct::Hash), Some(Kind::Stray)) => match self.macros.bodies[index..end] {
                    [sign, Token { kind: Kind::Parameter(number), .. }, ..] if self.symbols[sign.symbol] == *"@" => {
                        index += 2;
                        let text = format!("'{}'", self.spell(&arguments[usize::from(number)]));
                        output.push(Token { kind: Kind::Character, symbol: self.symbols.intern(&text), ..token });
                    }
                    _ => output.push(token),
                },
                (Kind::Parameter(number), _) => {
                    let (number, argument) = (usize::from(number), &arguments[usize::from(number)]);
                    let is_pasted = pastes || next == Some(Kind::Punct(Punct::Paste));
                    let is_rest = matches!(definition.form, MacroKind::Function { is_variadic: true, .. })
                        && number + 1 == arguments.len();
                    if self.is_dxc && pastes && is_rest && argument.is_empty() {
                        // `, ## __VA_ARGS__` drops the comma if there are none.
                        if output.last().is_some_and(|last| last.is(Punct::Comma)) {
                            output.pop();
                            pastes = false;
                            continue;
                        }
                    } else if self.is_dxc && !is_pasted && self.holds_macro(argument) {
                        expanded.resize(arguments.len(), None);
                        if expanded[number].is_none() {
                            expanded[number] = Some(self.expanded_argument(argument, at, depth + 1)?);
                        }
                        output.extend(expanded[number].iter().flatten().copied());
                    } else {
                        output.extend_from_slice(argument);
                    }
                    if let Some(first) = output.get_mut(start) {
                        first.flags = first.flags & !Token::AFTER_SPACE | token.flags & Token::AFTER_SPACE;
                    }
                }
                _ => output.push(token),
            }
            self.spend(output.len() - start, at)?;
            if !std::mem::take(&mut pastes) {
                left_start = start;
            } else if left_start < start && start < output.len() {
                self.paste(&mut output, start);
            }
        }
        Ok(output)
    }

    /// Joins the token at `right` to the one before it, if together they are one token.
    fn paste(&mut self, tokens: &mut Tokens, right: usize) {
        let text = [tokens[right - 1], tokens[right]].map(|token| token.text(&self.symbols)).concat();
        self.work += text.len() / limits::BYTES_IN_TOKEN;
        let mut lexer = Lexer::new(0, !self.is_dxc);
        let joined = lexer.next(&text, &mut self.symbols);
        if joined.kind != Kind::End && lexer.position().0 as usize == text.len() {
            let flags = joined.flags & Token::QUALIFIED | tokens[right - 1].flags & Token::AFTER_SPACE;
            tokens[right - 1] = Token { flags, ..joined };
            tokens.remove(right);
        }
    }

    pub(super) fn spell(&mut self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.has(Token::AFTER_SPACE) && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(token.text(&self.symbols));
            if text.len() > limits::SOURCE_BYTES {
                break;
            }
        }
        self.work += tokens.len() + text.len() / limits::BYTES_IN_TOKEN;
        text
    }
}

pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
