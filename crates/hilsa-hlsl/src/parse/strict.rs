//! Direct3D 9's spellings, which strict mode (`/Ges`) refuses.

use super::Parser;
use crate::diagnostics::Error;
use crate::token::{Keyword, Kind, Token};

/// Reserved in any mode, so that wherever one stands it has its old meaning.
const OLD_WORDS: [&str; 6] = ["sampler1D", "sampler2D", "sampler3D", "samplerCUBE", "stateblock", "stateblock_state"];
/// Old only where they name a type.
const OLD_TYPES: [&str; 4] = ["texture1D", "texture2D", "texture3D", "textureCUBE"];

impl Parser<'_> {
    pub(super) fn refuse_old_words(&mut self) {
        for (index, &token) in self.tokens.iter().enumerate() {
            let text = token.text(self.check.symbols);
            let opens_block =
                || self.tokens[index + 1..].iter().take(2).any(|it| it.is(crate::token::Punct::OpenBrace));
            let is_recased = |word: &str| text != word && text.eq_ignore_ascii_case(word) && opens_block();
            let is_old = match token.kind {
                Kind::Keyword(Keyword::Compile | Keyword::SamplerState) => true,
                Kind::Name => OLD_WORDS.contains(&text) || is_recased("technique") || is_recased("pass"),
                _ => false,
            };
            if is_old {
                self.refuse_old(token);
            }
        }
    }

    /// `token` names a built-in type.
    pub(super) fn refuse_old_type(&mut self, token: Token) {
        let text = token.text(self.check.symbols);
        let is_recased = |word: &str| text != word && text.eq_ignore_ascii_case(word);
        if OLD_TYPES.contains(&text)
            || text.eq_ignore_ascii_case("texture")
            || ["string", "PixelShader", "VertexShader"].into_iter().any(is_recased)
        {
            self.refuse_old(token);
        }
    }

    fn refuse_old(&mut self, token: Token) {
        self.check.messages.error(token.at, Error::refused_in_strict_mode(token.text(self.check.symbols)));
    }
}
