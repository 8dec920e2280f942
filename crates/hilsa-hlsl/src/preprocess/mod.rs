//! The preprocessor: files and directives here, macros and `#if` beside.

mod condition;
mod expansion;
mod lexer;
mod macros;
mod predefined;
mod print;

pub(crate) use predefined::DxcTarget;
pub(crate) use print::print;

use crate::diagnostics::{Error, Messages, Result, Warning};
use crate::symbol::{Symbol, Symbols};
use crate::token::{Kind, Punct, Token};
use crate::{Includer, Source, limits, literal};
use hilsa_ir::source::{Position, Sources};
use lexer::Lexer;
use macros::Macros;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// A source after preprocessing.
pub(crate) struct Preprocessed<'a> {
    pub sources: Sources<'a>,
    pub symbols: Symbols,
    pub messages: Messages,
    /// The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    /// What the macro that was asked for stands for at the end of the source, if it is defined.
    pub macro_string: Option<String>,
}

struct OpenFile {
    file: usize,
    lexer: Lexer,
    /// How many conditionals were open where it was included.
    outer_conditionals: usize,
}

struct Conditional {
    at: Position,
    is_decided: bool,
    has_else: bool,
    has_one_arm: bool,
}

struct Preprocessor<'a, 'b> {
    sources: Sources<'a>,
    symbols: Symbols,
    messages: Messages,
    includer: &'b mut Includer<'b>,
    current: OpenFile,
    outer: Vec<OpenFile>,
    conditionals: Vec<Conditional>,
    /// By name, the files that say `#pragma once`. An include handler may give several files one name.
    included_once: FxHashMap<String, Vec<usize>>,
    /// By name, the files that are all inside one `#ifndef`, and its macro. While that is defined they hold nothing.
    guarded: FxHashMap<String, (usize, Symbol)>,
    macros: Macros,
    /// What macros have made and is yet to be read, last first.
    pending: Vec<Token>,
    work: usize,
    /// Macros and conditions follow C, as in DXC, and not FXC's own rules.
    is_dxc: bool,
    /// The next value of `__COUNTER__`.
    counter: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Compile,
    Text,
}

/// Without a `target`, this is FXC's preprocessor.
pub(crate) fn run<'a>(
    source: &Source<'a>,
    includer: &mut Includer,
    purpose: Purpose,
    target: Option<DxcTarget>,
    wanted_macro: Option<&str>,
) -> Preprocessed<'a> {
    let mut symbols = Symbols::new();
    let mut preprocessor = Preprocessor {
        sources: Sources::default(),
        macros: Macros::new(&mut symbols, target),
        symbols,
        messages: Messages::new(purpose == Purpose::Text && target.is_none(), target.is_some()),
        includer,
        current: OpenFile { file: 0, lexer: Lexer::new(1, true), outer_conditionals: 0 },
        outer: Vec::new(),
        conditionals: Vec::new(),
        included_once: FxHashMap::default(),
        guarded: FxHashMap::default(),
        pending: Vec::new(),
        work: 0,
        is_dxc: target.is_some(),
        counter: 0,
    };
    let mut tokens = Vec::with_capacity(source.text.len().min(1 << 20) / 4);
    // A failure is among the messages.
    let is_read = preprocessor.read_all(source, purpose, &mut tokens).is_ok();
    let has_files = !preprocessor.sources.files.is_empty();
    tokens
        .push(Token::new(Kind::End, if has_files { preprocessor.current.lexer.position() } else { Position::NOWHERE }));
    let macro_string = wanted_macro.filter(|_| is_read).and_then(|name| preprocessor.macro_string(name));
    let Preprocessor { sources, symbols, messages, .. } = preprocessor;
    Preprocessed { sources, symbols, messages, tokens, macro_string }
}

impl<'a> Preprocessor<'a, '_> {
    fn read_all(&mut self, source: &Source<'a>, purpose: Purpose, tokens: &mut Vec<Token>) -> Result {
        for (name, value) in source.defines {
            let text = format!("{name} {}", value.replace(['\r', '\n'], " "));
            self.current = self.open("<command line>".to_owned(), text.into(), Position::NOWHERE)?;
            self.define(self.current.lexer.position());
        }
        self.current =
            self.open(source.name.to_owned(), self.with_line_feeds(source.text.into()), Position::NOWHERE)?;
        self.read_to_end(tokens, purpose)
    }

    fn macro_string(&mut self, name: &str) -> Option<String> {
        let (symbol, mut tokens) = (self.symbols.intern(name), Vec::new());
        let at = self.macros.position_of(symbol).filter(|&at| at != Position::NOWHERE)?;
        self.pending.push(Token { symbol, ..Token::new(Kind::Name, at) });
        self.read_to_end(&mut tokens, Purpose::Compile).ok()?;
        let part =
            |token: &Token| crate::literal::unquote(&self.symbols[token.symbol]).filter(|_| token.kind == Kind::String);
        // DXC takes it without quotes too.
        let unquoted = || tokens.iter().flat_map(|token| [" ", token.text(&self.symbols)]).collect();
        tokens.iter().map(part).collect::<Option<_>>().or_else(|| self.is_dxc.then(unquoted))
    }

    fn read_to_end(&mut self, tokens: &mut Vec<Token>, purpose: Purpose) -> Result {
        loop {
            self.read_plain_tokens(tokens)?;
            let token = self.next_expanded(0)?;
            match token.kind {
                Kind::End => return Ok(()),
                Kind::Name if token.has(Token::QUALIFIED) => self.split_qualified(token, tokens),
                Kind::Name => tokens.push(self.as_word(token)),
                Kind::Punct(Punct::ShiftRight) if self.is_dxc && purpose == Purpose::Compile => {
                    let half = Token::new(Kind::Punct(Punct::Greater), token.at);
                    tokens.extend([Token { flags: Token::STARTS_SHIFT, ..half }, half]);
                }
                _ => tokens.push(token),
            }
        }
    }

    /// Copies tokens from the file up to one that needs any work. Most of a source goes this short way.
    fn read_plain_tokens(&mut self, tokens: &mut Vec<Token>) -> Result {
        if !self.pending.is_empty() {
            return Ok(());
        }
        let (text, before) = (&*self.sources.files[self.current.file].text, tokens.len());
        while tokens.len() - before <= limits::TOKENS {
            let mut lexer = self.current.lexer;
            let token = lexer.next(text, &mut self.symbols);
            tokens.push(match token.kind {
                _ if lexer.doubtful_splice.is_some() => break,
                Kind::Name if token.has(Token::QUALIFIED) || self.macros.get(token.symbol).is_some() => break,
                Kind::Name => self.as_word(token),
                Kind::End | Kind::Punct(Punct::Hash | Punct::ShiftRight) => break,
                _ => token,
            });
            self.current.lexer = lexer;
        }
        self.spend(tokens.len() - before, self.current.lexer.position())
    }

    /// A name that is a keyword becomes one.
    fn as_word(&self, name: Token) -> Token {
        let keyword = self.symbols.keyword(name.symbol).filter(|keyword| keyword.exists(self.is_dxc));
        Token { kind: keyword.map_or(Kind::Name, Kind::Keyword), ..name }
    }

    fn split_qualified(&mut self, token: Token, tokens: &mut Vec<Token>) {
        let mut flags = token.flags;
        let whole = self.symbols[token.symbol].to_owned();
        for (index, part) in whole.split("::").enumerate() {
            let scope = (index > 0).then_some((Kind::Punct(Punct::Scope), Symbol::EMPTY));
            let name = (!part.is_empty()).then(|| (Kind::Name, self.symbols.intern(part)));
            for (kind, symbol) in scope.into_iter().chain(name) {
                tokens.push(Token { kind, symbol, flags: std::mem::take(&mut flags), at: token.at });
            }
        }
    }

    /// For DXC a carriage return by itself ends a line too.
    fn with_line_feeds(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        let pairs = text.as_bytes().iter().zip(text.as_bytes().get(1..).unwrap_or_default());
        // Without an early exit the loop becomes vector code.
        let has_lone_return = || pairs.fold(false, |found, (&byte, &next)| found | ((byte == b'\r') & (next != b'\n')));
        if self.is_dxc && has_lone_return() { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
    }

    fn open(&mut self, name: String, text: Cow<'a, str>, at: Position) -> Result<OpenFile> {
        if self.sources.size() + text.len() > limits::SOURCE_BYTES {
            return Err(self.messages.error(at, Error::source_too_large(limits::SOURCE_BYTES >> 20)));
        }
        let file = self.sources.add(name, text, at);
        let lexer = Lexer::new(self.sources.files[file].start, !self.is_dxc);
        Ok(OpenFile { file, lexer, outer_conditionals: self.conditionals.len() })
    }

    fn spend(&mut self, tokens: usize, at: Position) -> Result {
        self.work += tokens;
        if self.symbols.size() > limits::SOURCE_BYTES {
            return Err(self.messages.error(at, Error::expansion_too_large(limits::SOURCE_BYTES >> 20)));
        }
        if self.work > limits::TOKENS {
            return Err(self.messages.error(at, Error::too_many_tokens(limits::TOKENS)));
        }
        Ok(())
    }

    /// The next token of the files, after obeying any directives before it.
    fn next_in_files(&mut self, depth: u32) -> Result<Token> {
        loop {
            let token = self.current.lexer.next(&self.sources.files[self.current.file].text, &mut self.symbols);
            self.spend(1, token.at)?;
            if let Some(at) = self.current.lexer.doubtful_splice.take() {
                self.messages.warn(at, Warning::COMMENT_TAKES_NEXT_LINE);
            }
            match token.kind {
                Kind::Punct(Punct::Hash) if token.has(Token::STARTS_LINE) => {
                    if let Some(pragma) = self.directive(depth)? {
                        return Ok(pragma);
                    }
                }
                Kind::End => {
                    if let Some(open) = self.conditionals.drain(self.current.outer_conditionals..).next() {
                        self.messages.misplaced(open.at, Error::MISSING_ENDIF);
                    }
                    let Some(outer) = self.outer.pop() else { return Ok(token) };
                    self.current = outer;
                }
                _ => return Ok(token),
            }
        }
    }

    fn next_in_line(&mut self) -> Token {
        self.current.lexer.next_in_line(&self.sources.files[self.current.file].text, &mut self.symbols)
    }

    fn rest_of_line(&mut self) -> &str {
        self.current.lexer.rest_of_line(&self.sources.files[self.current.file].text)
    }

    fn tokens_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| Some(self.next_in_line()).filter(|token| token.kind != Kind::End)).collect()
    }

    /// Obeys the directive whose `#` has been read. A pragma that is for the parser comes back as a token.
    fn directive(&mut self, depth: u32) -> Result<Option<Token>> {
        let name = self.next_in_line();
        let at = name.at;
        match name.text(&self.symbols) {
            "" => {}
            "define" => self.define(at),
            "undef" => {
                let name = self.macro_name();
                self.macros.remove(name);
            }
            "include" => return self.include(at, depth).map(|()| None),
            word @ ("if" | "ifdef" | "ifndef") => {
                let holds = match word {
                    "if" => self.condition(at, depth)?,
                    "ifdef" => self.names_macro(),
                    _ => !self.names_macro(),
                };
                self.conditionals.push(Conditional { at, is_decided: holds, has_else: false, has_one_arm: true });
                if !holds {
                    self.skip_arms(depth)?;
                }
            }
            "elif" | "else" | "endif" => {
                if !self.next_arm(name, depth)? {
                    self.skip_arms(depth)?;
                }
            }
            "line" => self.line(at, depth)?,
            "error" => {
                let error = Error::error_directive(self.rest_of_line());
                return Err(self.messages.error(at, error));
            }
            "warning" if self.is_dxc => {
                let warning = Warning::warning_directive(self.rest_of_line());
                self.messages.warn(at, warning);
            }
            "pragma" => {
                let before = self.current.lexer;
                let mut text = self.rest_of_line().replace("\\\r\n", " ").replace("\\\n", " ");
                if self.is_dxc && text.starts_with("pack_matrix") {
                    self.current.lexer = before;
                    text = self.expanded_line(at, depth)?.iter().map(|token| token.text(&self.symbols)).collect();
                }
                return Ok(self.pragma(&text, at));
            }
            // `# 12 "file"`, as other preprocessors write it.
            _ if self.is_dxc && name.kind == Kind::Number => {
                let line = [name, self.next_in_line()];
                self.set_line(&line, at);
            }
            other => self.messages.misplaced(at, Error::unknown_directive(other)),
        }
        self.rest_of_line();
        Ok(None)
    }

    fn macro_name(&mut self) -> Symbol {
        let name = self.next_in_line();
        if name.kind != Kind::Name {
            self.messages.error(name.at, Error::MISSING_MACRO_NAME);
            return Symbol::EMPTY;
        }
        name.symbol
    }

    fn names_macro(&mut self) -> bool {
        let name = self.macro_name();
        self.macros.position_of(name).is_some()
    }

    /// Obeys `#elif`, `#else` or `#endif`, and says whether the text after it is read.
    fn next_arm(&mut self, directive: Token, depth: u32) -> Result<bool> {
        let word = directive.text(&self.symbols);
        let Some(open) = self.conditionals[self.current.outer_conditionals..].last_mut() else {
            self.messages.misplaced(directive.at, Error::directive_without_if(word));
            return Ok(true);
        };
        if word == "endif" {
            let closed = self.conditionals.pop().filter(|it| it.has_one_arm);
            if let Some(guard) = closed.and_then(|it| self.guard_of_file(it.at)) {
                self.guarded.insert(self.sources.files[self.current.file].name.clone(), (self.current.file, guard));
            }
            return Ok(true);
        }
        open.has_one_arm = false;
        if open.has_else {
            self.messages.misplaced(directive.at, Error::directive_after_else(word));
            return Ok(true);
        }
        open.has_else = word == "else";
        let is_taken = !open.is_decided && (open.has_else || self.condition(directive.at, depth)?);
        if let Some(open) = self.conditionals.last_mut() {
            open.is_decided |= is_taken;
        }
        Ok(is_taken)
    }

    /// At an `#endif`: the macro of its `#ifndef` at `opening`, if the two are the first and last things in the file.
    fn guard_of_file(&mut self, opening: Position) -> Option<Symbol> {
        let (file, mut lexer) = (&self.sources.files[self.current.file], self.current.lexer);
        lexer.rest_of_line(&file.text);
        if lexer.next(&file.text, &mut self.symbols).kind != Kind::End {
            return None;
        }
        lexer = Lexer::new(file.start, !self.is_dxc);
        let [_, directive, name] = std::array::from_fn(|_| lexer.next(&file.text, &mut self.symbols));
        (directive.at == opening && directive.text(&self.symbols) == "ifndef").then_some(name.symbol)
    }

    /// Passes text up to the next arm of the innermost conditional that is read, or to its end.
    fn skip_arms(&mut self, depth: u32) -> Result {
        let (mut nested, mut is_taken) = (0, false);
        while !is_taken && self.current.lexer.skip_to_directive(&self.sources.files[self.current.file].text) {
            let name = self.next_in_line();
            match name.text(&self.symbols) {
                "if" | "ifdef" | "ifndef" => nested += 1,
                "endif" if nested > 0 => nested -= 1,
                "elif" | "else" | "endif" if nested == 0 => is_taken = self.next_arm(name, depth)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn include(&mut self, at: Position, depth: u32) -> Result {
        let before = self.current.lexer;
        let mut spelling = self.rest_of_line().to_owned();
        if !spelling.starts_with(['"', '<']) {
            self.current.lexer = before;
            spelling = self.expanded_line(at, depth)?.iter().map(|token| token.text(&self.symbols)).collect();
        }
        let is_system = spelling.starts_with('<');
        let inside =
            spelling.strip_prefix(['"', '<']).and_then(|rest| rest.split_once(if is_system { '>' } else { '"' }));
        let Some((name, _)) = inside else {
            return Err(self.messages.error(at, Error::MALFORMED_INCLUDE));
        };
        if self.outer.len() >= limits::INCLUDE_DEPTH {
            return Err(self.messages.error(at, Error::includes_too_deep(limits::INCLUDE_DEPTH)));
        }
        if self.sources.files.len() >= limits::INCLUDES {
            return Err(self.messages.error(at, Error::too_many_includes(limits::INCLUDES)));
        }
        let (name, text) = self
            .find_include(name, is_system)
            .map_err(|reason| self.messages.error(at, Error::include_failed(name, reason)))?;
        let text = self.with_line_feeds(text.into());
        let once = self.included_once.get(self.once_key(&name)).into_iter().flatten();
        let guarded = self.guarded.get(&name).filter(|it| self.macros.position_of(it.1).is_some()).map(|it| &it.0);
        if !once.chain(guarded).any(|&file| self.sources.files[file].text == text) {
            let file = self.open(name, text, at)?;
            self.outer.push(std::mem::replace(&mut self.current, file));
        }
        Ok(())
    }

    fn line(&mut self, at: Position, depth: u32) -> Result {
        let tokens = self.expanded_line(at, depth)?;
        self.set_line(&tokens, at);
        Ok(())
    }

    fn set_line(&mut self, tokens: &[Token], at: Position) {
        let name = tokens.get(1).and_then(|name| literal::unquote(name.text(&self.symbols)));
        match tokens.first().and_then(|line| line.text(&self.symbols).parse().ok()) {
            Some(line) => self.sources.rename(at, line, name),
            None => _ = self.messages.error(at, Error::MALFORMED_LINE),
        }
    }

    /// Obeys `#pragma once`, and gives any other as a token.
    fn pragma(&mut self, text: &str, at: Position) -> Option<Token> {
        if text.trim() == "once" {
            let name = self.once_key(&self.sources.files[self.current.file].name).to_owned();
            self.included_once.entry(name).or_default().push(self.current.file);
            return None;
        }
        Some(Token { symbol: self.symbols.intern(&format!("pragma {text}")), ..Token::new(Kind::Directive, at) })
    }

    /// What, with its text, tells a file from others. DXC knows a file again by whichever path it is reached.
    fn once_key<'n>(&self, name: &'n str) -> &'n str {
        if self.is_dxc { name.rsplit(['/', '\\']).next().unwrap_or(name) } else { name }
    }

    /// The full name and text of an included file, or why there is none.
    fn find_include(&mut self, name: &str, is_system: bool) -> std::result::Result<(String, String), String> {
        let open_files = std::iter::once(&self.current).chain(self.outer.iter().rev());
        let includers: Vec<&str> = open_files.map(|open| self.sources.files[open.file].name.as_str()).collect();
        (self.includer)(name, is_system, &includers)
    }
}
