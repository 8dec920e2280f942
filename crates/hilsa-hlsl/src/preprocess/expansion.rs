//! The rules of C for macros, which DXC follows.
//!
//! An argument is read as it stands, and expanded apart from the rest of the source. A macro is not expanded inside its
//! own expansion, whose end a [`Kind::MacroEnd`] marks among the pending tokens.

use super::Preprocessor;
use super::macros::{MacroKind, Tokens};
use crate::diagnostics::{Error, Result};
use crate::literal;
use crate::token::{Kind, Punct, Token};
use hilsa_ir::source::Position;

impl Preprocessor<'_, '_> {
    /// `None` if no call follows the name.
    pub(super) fn unexpanded_arguments(
        &mut self,
        name: Token,
        count: usize,
        is_variadic: bool,
        depth: u32,
    ) -> Result<Option<Vec<Tokens>>> {
        self.check_depth(depth, name.at)?;
        let open = self.next_unexpanded(depth)?;
        if !open.is(Punct::OpenParen) {
            self.pending.push(open);
            return Ok(None);
        }
        let (mut arguments, mut argument, mut nesting) = (Vec::with_capacity(count), Tokens::new(), 0u32);
        loop {
            let mut token = self.next_unexpanded(depth)?;
            match token.kind {
                Kind::End => return Err(self.messages.error(name.at, Error::UNCLOSED_MACRO_CALL)),
                Kind::Punct(Punct::CloseParen) if nesting == 0 => break,
                Kind::Punct(Punct::Comma) if nesting == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                Kind::Punct(Punct::OpenParen) => nesting += 1,
                Kind::Punct(Punct::CloseParen) => nesting -= 1,
                Kind::Name if self.macros.get(token.symbol).is_some_and(|it| it.is_active) => {
                    token.flags |= Token::NOT_EXPANDED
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
            return Err(self.messages.error(name.at, Error::macro_takes(&self.symbols[name.symbol], count)));
        }
        Ok(Some(arguments))
    }

    pub(super) fn holds_macro(&self, tokens: &[Token]) -> bool {
        tokens.iter().any(|token| token.kind == Kind::Name && self.macros.get(token.symbol).is_some())
    }

    pub(super) fn expanded_argument(&mut self, argument: &[Token], at: Position, depth: u32) -> Result<Tokens> {
        self.check_depth(depth, at)?;
        self.spend(argument.len(), at)?;
        self.pending.push(Token::new(Kind::End, at));
        self.pending.extend(argument.iter().rev());
        let mut expanded = Tokens::new();
        loop {
            match self.next_expanded(depth)? {
                Token { kind: Kind::End, .. } => return Ok(expanded),
                token => expanded.push(token),
            }
        }
    }

    /// The token, if any, that one of the compiler's own macros stands for.
    pub(super) fn special_macro(&mut self, name: Token, form: MacroKind, depth: u32) -> Result<Option<Token>> {
        let number = if form == MacroKind::Counter {
            self.counter += 1;
            self.counter - 1
        } else {
            let Some(arguments) = self.unexpanded_arguments(name, 1, false, depth)? else { return Ok(Some(name)) };
            let is_spelled_out = arguments[0].first().is_some_and(|first| first.is(Punct::Less));
            let operand = if is_spelled_out {
                arguments[0].clone()
            } else {
                self.expanded_argument(&arguments[0], name.at, depth)?
            };
            let text = self.spell(&operand);
            match form {
                MacroKind::Pragma => return Ok(self.pragma(&literal::unquote(&text).unwrap_or_default(), name.at)),
                MacroKind::HasInclude => {
                    self.spend(crate::limits::TOKENS / crate::limits::INCLUDES, name.at)?;
                    self.find_include(text.trim_matches(['"', '<', '>']), text.starts_with('<')).is_ok().into()
                }
                _ => 0,
            }
        };
        Ok(Some(Token { kind: Kind::Number, symbol: self.symbols.intern(&number.to_string()), ..name }))
    }
}
