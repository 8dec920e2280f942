//! The grammar. The parser reads tokens in one pass, and hands each construct to the [`Checker`].
//!
//! As in C, the grammar depends on what names stand for, so the parser also asks the checker whether a name is a type.
//!
//! A syntax error ends the pass. After any other error it goes on.

mod bindings;
mod declarations;
mod effects;
mod enums;
mod expressions;
mod functions;
mod instances;
mod loops;
mod model6;
mod paths;
mod specifiers;
mod statements;
mod strict;
mod structs;
mod templates;
mod variables;

use crate::ast::Program;
use crate::check::{Checker, QualifiedName};
use crate::diagnostics::{Error, Reported, Result};
use crate::pragma::Pragma;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct, Token};
use effects::StateKeywords;

/// Reads a whole source. `tokens` end with [`Kind::End`].
pub(crate) fn parse<'a>(tokens: &'a [Token], pragmas: &'a [Pragma], check: Checker<'a>) -> Result<Program> {
    let mut parser = Parser {
        tokens,
        next: 0,
        is_half_read: false,
        is_in_angles: false,
        paths: Default::default(),
        is_in_instance: false,
        only_named: None,
        pragmas,
        check,
        keywords: StateKeywords::Declared,
        blocks: Vec::new(),
    };
    if parser.check.dialect.declarations.refuses_old_spellings {
        parser.refuse_old_words();
    }
    while parser.peek().kind != Kind::End {
        parser.global_declaration()?;
    }
    parser.obey_pragmas();
    parser.complete_instances()?;
    parser.check_work()?;
    parser.check.finish()
}

struct Parser<'a> {
    tokens: &'a [Token],
    next: usize,
    /// The first `>` of the next token, a `>>`, has closed a list of arguments.
    is_half_read: bool,
    /// The expression being read is an argument of a template, which a `>` ends.
    is_in_angles: bool,
    /// The paths with template arguments that have been read, by their first token. Each instance has its own.
    paths: rustc_hash::FxHashMap<usize, QualifiedName>,
    /// The declarations being read are of an instance, whose bodies are read only if they are called.
    is_in_instance: bool,
    /// The first token of a type that is only being named, as in a typedef.
    only_named: Option<usize>,
    /// Those not yet obeyed.
    pragmas: &'a [Pragma],
    check: Checker<'a>,
    /// What names mean in the value of the state being read.
    keywords: StateKeywords,
    /// The state blocks of the variable being read.
    blocks: Vec<Vec<crate::effect::State>>,
}

impl Parser<'_> {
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

    fn is_keyword(&self, ahead: usize, keyword: Keyword) -> bool {
        self.peek_at(ahead).kind == Kind::Keyword(keyword)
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
            _ => format!("'{}'", token.text(self.check.symbols)),
        };
        self.check.messages.error(token.at, Error::syntax(wanted, found))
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
        self.peek().kind == Kind::Name && self.check.symbols[self.peek().symbol].eq_ignore_ascii_case(word)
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
        self.check.nesting.enter(self.tokens[self.next].at, self.check.messages)?;
        let result = rule(self);
        self.check.nesting.leave();
        self.check_work()?;
        result
    }

    fn check_work(&mut self) -> Result {
        self.check.check_limits(self.peek().at)
    }

    /// Runs a rule on tokens that were passed over before, from number `start` on, and then comes back.
    fn replay<T>(&mut self, start: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let after = std::mem::replace(&mut self.next, start);
        let result = rule(self);
        self.next = after;
        result
    }

    /// Obeys the pragmas that stand before the next token.
    fn obey_pragmas(&mut self) {
        while let [pragma, rest @ ..] = self.pragmas
            && pragma.before <= self.next
        {
            self.pragmas = rest;
            self.check.obey_pragma(pragma);
        }
    }
}
