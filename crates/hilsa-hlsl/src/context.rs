//! What the stages after the checker share.

use crate::Settings;
use crate::ast::{ExprId, Program};
use crate::diagnostics::{Messages, Result};
use crate::nesting::Nesting;
use crate::symbol::Symbols;
use hilsa_ir::Constant;

/// A checked program, and where its faults are reported.
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub symbols: &'a Symbols,
    pub messages: &'a mut Messages,
    pub nesting: &'a mut Nesting,
    pub settings: &'a Settings,
}

impl Context<'_> {
    pub fn reborrow(&mut self) -> Context<'_> {
        Context { messages: self.messages, nesting: self.nesting, ..*self }
    }

    /// The leaves of a constant expression.
    pub fn evaluate(&mut self, expression: ExprId) -> Result<Vec<Constant>> {
        crate::constant::evaluate(self.program, self.messages, self.nesting, expression)
    }
}
