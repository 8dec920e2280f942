//! Defining and expanding macros.

use super::{Lexer, Preprocessor};
use crate::limits;
use crate::source::{Position, Result};
use crate::symbol::{Symbol, Symbols};
use crate::token::{Kind, Punct, Token};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Object,
    Function { parameters: u8, is_variadic: bool },
    Line,
    File,
}

#[derive(Clone, Copy)]
struct Macro {
    form: Form,
    /// A range of [`Macros::bodies`].
    body: (u32, u32),
    at: Position,
    is_expanding: bool,
}

pub(super) struct Macros {
    by_symbol: Vec<Option<Macro>>,
    bodies: Vec<Token>,
}

impl Macros {
    pub fn new(symbols: &mut Symbols) -> Self {
        let mut macros = Self { by_symbol: Vec::new(), bodies: Vec::new() };
        for (name, form) in [("__LINE__", Form::Line), ("__FILE__", Form::File)] {
            macros.insert(symbols.intern(name), Macro { form, body: (0, 0), at: Position(1), is_expanding: false });
        }
        macros
    }

    fn get(&self, name: Symbol) -> Option<Macro> {
        *self.by_symbol.get(name.index())?
    }

    fn insert(&mut self, name: Symbol, definition: Macro) {
        self.by_symbol.resize(self.by_symbol.len().max(name.index() + 1), None);
        self.by_symbol[name.index()] = Some(definition);
    }

    pub fn remove(&mut self, name: Symbol) {
        self.by_symbol.get_mut(name.index()).map(Option::take);
    }

    /// Where the macro was defined, if it is.
    pub fn position_of(&self, name: Symbol) -> Option<Position> {
        self.get(name).map(|definition| definition.at)
    }

    fn set_expanding(&mut self, name: Symbol, is_expanding: bool) {
        if let Some(Some(definition)) = self.by_symbol.get_mut(name.index()) {
            definition.is_expanding = is_expanding;
        }
    }

    fn body(&self, definition: Macro) -> &[Token] {
        &self.bodies[definition.body.0 as usize..definition.body.1 as usize]
    }
}

type Tokens = SmallVec<[Token; 8]>;

impl Preprocessor<'_, '_> {
    /// Reads the rest of a `#define` line.
    pub(super) fn define(&mut self, at: Position) {
        let name = self.macro_name();
        if name.is_empty() {
            return;
        }
        let mut token = self.next_in_line();
        let mut parameters = SmallVec::<[Symbol; 8]>::new();
        let mut form = Form::Object;
        if token.is(Punct::OpenParen) && !token.has(Token::AFTER_SPACE) {
            let Some(is_variadic) = self.macro_parameters(&mut parameters) else {
                self.messages.error(token.at, 1500, "this macro's parameters are malformed");
                return;
            };
            form = Form::Function { parameters: parameters.len() as u8, is_variadic };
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
        let definition = Macro { form, body: (start, self.macros.bodies.len() as u32), at, is_expanding: false };
        let spelling = |definition| self.macros.body(definition).iter().map(|token| (token.kind, token.symbol));
        if self.macros.get(name).is_some_and(|old| old.form != form || !spelling(old).eq(spelling(definition))) {
            self.messages.warn(at, 1519, format!("macro '{}' is redefined", &self.symbols[name]));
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
                Kind::Punct(Punct::CloseParen) => return Some(false),
                _ => return None,
            }
        }
        None
    }

    fn next_unexpanded(&mut self, depth: u32) -> Result<Token> {
        while let Some(token) = self.pending.pop() {
            if token.kind != Kind::MacroEnd {
                return Ok(token);
            }
            self.macros.set_expanding(token.symbol, false);
        }
        self.next_in_files(depth)
    }

    /// `depth` counts the expansions that are under way on the stack.
    pub(super) fn next_expanded(&mut self, depth: u32) -> Result<Token> {
        loop {
            let mut token = self.next_unexpanded(depth)?;
            let expands = token.kind == Kind::Name && !token.has(Token::NEVER_EXPANDS);
            let Some(definition) = expands.then(|| self.macros.get(token.symbol)).flatten() else { return Ok(token) };
            if definition.is_expanding {
                token.flags |= Token::NEVER_EXPANDS;
                return Ok(token);
            }
            if let Some(token) = self.expand(token, definition, depth)? {
                return Ok(token);
            }
        }
    }

    /// Puts a macro's expansion among the pending tokens, or gives the one token that stands for it.
    fn expand(&mut self, name: Token, definition: Macro, depth: u32) -> Result<Option<Token>> {
        let body = match definition.form {
            Form::Object => self.macros.body(definition).into(),
            Form::Line | Form::File => {
                let (file, line) = self.sources.name_and_line(name.at);
                let (kind, text) = if definition.form == Form::Line {
                    (Kind::Number, line.to_string())
                } else {
                    (Kind::String, quote(file))
                };
                return Ok(Some(Token { kind, symbol: self.symbols.intern(&text), ..name }));
            }
            Form::Function { parameters, is_variadic } => {
                match self.arguments(name, parameters.into(), is_variadic, depth + 1)? {
                    Some(arguments) => self.substitute(definition, &arguments, name.at, depth)?,
                    None => return Ok(Some(name)),
                }
            }
        };
        self.spend(body.len() + 1, name.at)?;
        self.macros.set_expanding(name.symbol, true);
        self.pending.push(Token { kind: Kind::MacroEnd, ..name });
        self.pending.extend(body.iter().rev().map(|&token| Token { at: name.at, ..token }));
        if let Some(first) = self.pending.last_mut() {
            first.flags |= Token::AFTER_SPACE;
        }
        Ok(None)
    }

    fn check_depth(&mut self, depth: u32, at: Position) -> Result {
        if depth > limits::MACRO_DEPTH {
            return Err(self.messages.limit(at, format!("macro calls nest more than {} deep", limits::MACRO_DEPTH)));
        }
        Ok(())
    }

    /// `None` if no call follows the name, or one that does not fit, which FXC drops.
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
            let mut token = self.next_unexpanded(depth)?;
            match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    self.messages.warn(name.at, 1515, "this macro call has no closing parenthesis");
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
                Kind::Name if self.macros.get(token.symbol).is_some_and(|definition| definition.is_expanding) => {
                    token.flags |= Token::NEVER_EXPANDS;
                }
                _ => {}
            }
            argument.push(token);
        }
        if count > 0 || !argument.is_empty() {
            arguments.push(argument);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Tokens::new());
        }
        if arguments.len() != count {
            let message = format!("macro '{}' takes {count} arguments", &self.symbols[name.symbol]);
            self.messages.warn(name.at, 1516, message);
            return Ok(None);
        }
        Ok(Some(arguments))
    }

    /// Expands tokens by themselves: a macro call cannot reach past their end.
    pub(super) fn expand_all(&mut self, tokens: &[Token], at: Position, depth: u32) -> Result<Tokens> {
        self.check_depth(depth + 1, at)?;
        self.spend(tokens.len(), at)?;
        self.pending.push(Token::new(Kind::End, at));
        self.pending.extend(tokens.iter().rev());
        let mut expanded = Tokens::new();
        loop {
            match self.next_expanded(depth + 1)? {
                Token { kind: Kind::End, .. } => return Ok(expanded),
                token => expanded.push(token),
            }
        }
    }

    fn substitute(&mut self, definition: Macro, arguments: &[Tokens], at: Position, depth: u32) -> Result<Tokens> {
        let mut expanded: SmallVec<[Option<Tokens>; 2]> = arguments.iter().map(|_| None).collect();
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
                    let symbol = self.stringify(&arguments[usize::from(number)]);
                    output.push(Token { kind: Kind::String, symbol, ..token });
                }
                (Kind::Parameter(number), _) => {
                    let (argument, slot) = (&arguments[usize::from(number)], &mut expanded[usize::from(number)]);
                    if slot.is_none() {
                        *slot = Some(self.expand_all(argument, at, depth)?);
                    }
                    output.extend(slot.iter().flatten().copied());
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
        let mut lexer = Lexer::new(0);
        let joined = lexer.next(&text, &mut self.symbols);
        if joined.kind != Kind::End && lexer.position().0 as usize == text.len() {
            let flags = joined.flags & Token::QUALIFIED | tokens[right - 1].flags & Token::AFTER_SPACE;
            tokens[right - 1] = Token { flags, ..joined };
            tokens.remove(right);
        }
    }

    fn stringify(&mut self, tokens: &[Token]) -> Symbol {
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
        self.symbols.intern(&quote(&text))
    }
}

pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
