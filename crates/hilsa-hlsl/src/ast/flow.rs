//! Questions about the paths through statements.

use super::*;

impl Program {
    /// Says whether the statement holds a `return`, and sets `has_any` if a loop in it does.
    pub fn unroll_returning_loops(&mut self, statement: StmtId, has_any: &mut bool) -> bool {
        let inner: smallvec::SmallVec<[StmtId; 8]> = match self[statement] {
            Stmt::Return(_) => return true,
            Stmt::Block(body) | Stmt::Switch { body, .. } => self[body].into(),
            Stmt::If { then, otherwise, .. } => std::iter::once(then).chain(otherwise).collect(),
            Stmt::Loop(repeat) => [repeat.body][..].into(),
            _ => return false,
        };
        let returns = inner.into_iter().filter(|&inner| self.unroll_returning_loops(inner, has_any)).count() > 0;
        if let (Stmt::Loop(repeat), true) = (&mut self[statement], returns) {
            *has_any = true;
            if repeat.hint == Hint::None {
                repeat.hint = Hint::UnrollIfBounded;
            }
        }
        returns
    }

    /// Whether no path goes on to the statement after this one. Without `counts_jumps`, only `return` counts.
    pub fn always_leaves(&self, statement: StmtId, counts_jumps: bool) -> bool {
        match self[statement] {
            Stmt::Return(_) => true,
            Stmt::Break | Stmt::Continue => counts_jumps,
            Stmt::Block(list) => self[list].iter().any(|&inner| self.always_leaves(inner, counts_jumps)),
            Stmt::If { condition, then, .. } if matches!(self[condition].kind, ExprKind::Number(number) if number.as_int() != 0) => {
                self.always_leaves(then, counts_jumps)
            }
            Stmt::If { then, otherwise: Some(otherwise), .. } => {
                self.always_leaves(then, counts_jumps) && self.always_leaves(otherwise, counts_jumps)
            }
            Stmt::Switch { body, .. } => {
                let is_label = |&inner: &StmtId| matches!(self[inner], Stmt::Label(_));
                let returns =
                    |arm: &[StmtId]| arm.is_empty() || arm.iter().any(|&inner| self.always_leaves(inner, false));
                self[body].iter().any(|&inner| matches!(self[inner], Stmt::Label(None)))
                    && self[body].split(is_label).all(returns)
            }
            _ => false,
        }
    }
}
