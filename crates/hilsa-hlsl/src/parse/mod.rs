//! Tokens to a checked [`Program`], in one pass. The grammar is here, and the rules of types are in [`crate::check`].
//!
//! A syntax error ends the pass. After any other error it goes on.

mod bindings;
mod declarations;
mod effects;
mod expressions;
mod functions;
mod loops;
mod pragmas;
mod scope;
mod specifiers;
mod statements;
mod strict;
mod structs;
mod variables;

pub(crate) use expressions::Arguments;
pub(crate) use pragmas::{DefinedConstant, Pragma, take_pragmas};
pub(crate) use scope::Entity;

use crate::ast::{Buffer, BufferId, FunctionId, Program};
use crate::diagnostics::{Error, Messages, Reported, Result};
use crate::dialect::Dialect;
use crate::nesting::Nesting;
use crate::symbol::{Symbol, Symbols};
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::Order;
use crate::{Settings, ShaderProfile, limits};
use hilsa_formats::effect::Version;
use scope::Scopes;

/// What a source is read for.
#[derive(Clone, Copy)]
pub(crate) enum CompileTarget {
    Shader(ShaderProfile),
    Effect(Version),
}

pub(crate) struct Parser<'a> {
    tokens: &'a [Token],
    next: usize,
    /// The first `>` of the next token, a `>>`, has closed a list of arguments.
    is_half_read: bool,
    pragmas: &'a [Pragma],
    pub symbols: &'a mut Symbols,
    pub messages: &'a mut Messages,
    pub nesting: &'a mut Nesting,
    pub dialect: Dialect,

    pub program: Program,
    pub scopes: Scopes,
    /// What `#pragma pack_matrix` last said.
    default_order: Order,
    buffer: BufferId,
    body: Option<Body>,
    effect: Option<Version>,
    words: effects::Words,
    /// The state blocks of the variable being read.
    blocks: Vec<Vec<crate::effect::State>>,
}

/// What is known about the function being read.
struct Body {
    function: FunctionId,
    returns: u32,
    breaks: u32,
    /// How many are open, as with `switches`.
    loops: u32,
    switches: u32,
    /// A `switch` is open inside the innermost loop.
    is_in_switch: bool,
}

impl<'a> Parser<'a> {
    pub fn new(
        tokens: &'a [Token],
        pragmas: &'a [Pragma],
        symbols: &'a mut Symbols,
        messages: &'a mut Messages,
        nesting: &'a mut Nesting,
        settings: &'a Settings,
        target: CompileTarget,
    ) -> Self {
        let effect = if let CompileTarget::Effect(version) = target { Some(version) } else { None };
        let mut program = Program::default();
        program.expressions.reserve(tokens.len() / 2);
        let name = symbols.intern("$Globals");
        program.add(Buffer { name, ..Buffer::default() });
        let dialect = match target {
            CompileTarget::Shader(profile) => Dialect::of_shader(profile, settings),
            CompileTarget::Effect(version) => Dialect::of_effect(version, settings),
        };
        Self {
            dialect,
            tokens,
            next: 0,
            is_half_read: false,
            pragmas,
            symbols,
            messages,
            nesting,
            program,
            scopes: Scopes::default(),
            default_order: Order::Unstated,
            buffer: BufferId::GLOBALS,
            body: None,
            effect,
            words: effects::Words::Declared,
            blocks: Vec::new(),
        }
    }

    pub fn parse(mut self) -> Result<Program> {
        if self.dialect.declarations.refuses_old_spellings {
            self.refuse_old_words();
        }
        while self.peek().kind != Kind::End {
            self.global_declaration()?;
        }
        self.obey_pragmas();
        self.check_work()?;
        self.messages.check().map(|()| self.program)
    }

    fn peek(&self) -> Token {
        self.tokens[self.next]
    }

    fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let is_there = self.peek().is(punct);
        self.next += usize::from(is_there);
        is_there
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.peek().kind == Kind::Keyword(keyword);
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, punct: Punct) -> Result {
        if self.eat(punct) { Ok(()) } else { Err(self.unexpected(&format!("'{}'", punct.text()))) }
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Reported {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("'{}'", token.text(self.symbols)),
        };
        self.messages.error(token.at, Error::syntax(wanted, found))
    }

    fn is_name(token: Token) -> bool {
        token.kind == Kind::Name || matches!(token.kind, Kind::Keyword(keyword) if keyword.is_soft())
    }

    fn name(&mut self) -> Result<Token> {
        if Self::is_name(self.peek()) { Ok(self.advance()) } else { Err(self.unexpected("a name")) }
    }

    fn optional_name(&mut self) -> Symbol {
        if Self::is_name(self.peek()) { self.advance().symbol } else { Symbol::EMPTY }
    }

    /// Whether the next token is this word, in any letter case.
    fn is_word(&self, word: &str) -> bool {
        self.peek().kind == Kind::Name && self.symbols[self.peek().symbol].eq_ignore_ascii_case(word)
    }

    /// Passes a `{`, and everything up to its `}`.
    fn skip_braces(&mut self) -> Result {
        self.expect(Punct::OpenBrace)?;
        let mut depth = 1;
        while depth > 0 {
            if self.peek().kind == Kind::End {
                return Err(self.unexpected("'}'"));
            }
            let token = self.advance();
            depth += i32::from(token.is(Punct::OpenBrace)) - i32::from(token.is(Punct::CloseBrace));
        }
        Ok(())
    }

    /// Runs a rule that may come back to itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nesting.enter(self.tokens[self.next].at, self.messages)?;
        let result = rule(self);
        self.nesting.leave();
        self.check_work()?;
        result
    }

    fn check_work(&mut self) -> Result {
        if self.program.types.compared.get() > limits::STEPS {
            return Err(self.messages.error(self.peek().at, Error::TOO_MANY_CONVERSIONS));
        }
        if self.symbols.size() > 2 * limits::SOURCE_BYTES {
            return Err(self.messages.error(self.peek().at, Error::NAMES_TOO_LONG));
        }
        Ok(())
    }
}
