//! Pragmas, which the preprocessor leaves among the tokens for the checker.

use crate::ShaderProfile;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use hilsa_ir::source::Position;
use hilsa_ir::{Interface, Stage};
use std::collections::BTreeMap;

pub(crate) struct Pragma {
    /// The number of the token after it.
    pub before: usize,
    pub text: Symbol,
    pub at: Position,
}

/// `#pragma def (vs, c0, 0, 1, 2, 0.5)`: the application fills a Direct3D 9 register with these values.
pub(crate) struct DefinedConstant {
    stage: Stage,
    /// `None` for all shader models.
    model: Option<(u8, u8)>,
    register: u16,
    values: [f32; 4],
}

impl DefinedConstant {
    /// As in FXC, one of any other form is passed over.
    pub fn parse(text: &str) -> Option<Self> {
        let list = text.split_once('(')?.1.trim_end().strip_suffix(')')?.replace(char::is_whitespace, "");
        let [target, register, x, y, z, w] = list.split(',').collect::<Vec<_>>()[..] else { return None };
        let profile = ShaderProfile::named(target);
        let number = |text: &str| text.trim_end_matches(['f', 'F', 'h', 'H']).parse::<f32>().ok();
        Some(Self {
            stage: profile.map(|it| it.stage).or(ShaderProfile::stage_named(target))?,
            model: profile.map(|it| it.model),
            register: register.strip_prefix(['c', 'C'])?.parse().ok().filter(|&register| register < 8192)?,
            values: [number(x)?, number(y)?, number(z)?, number(w)?],
        })
    }

    /// The registers and values that hold for a shader. The last promise for a register wins.
    pub fn for_shader(defined_constants: &[Self], shader: &Interface) -> Vec<(u16, [f32; 4])> {
        let holds = |it: &&Self| it.stage == shader.stage && it.model.is_none_or(|model| model == shader.shader_model);
        let by_register: BTreeMap<_, _> =
            defined_constants.iter().filter(holds).map(|it| (it.register, it.values)).collect();
        by_register.into_iter().collect()
    }
}

/// Takes the pragmas out from among the tokens.
pub(crate) fn take_pragmas(tokens: &mut Vec<Token>) -> Vec<Pragma> {
    let (mut pragmas, mut kept) = (Vec::new(), 0);
    tokens.retain(|token| {
        if token.kind == Kind::Directive {
            pragmas.push(Pragma { before: kept, text: token.symbol, at: token.at });
            return false;
        }
        kept += 1;
        true
    });
    pragmas
}
