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

    /// Whether some path surely goes on to the statement after this one, as far as literal conditions show.
    pub fn can_complete(&self, statement: StmtId) -> bool {
        match self[statement] {
            Stmt::Return(_) | Stmt::Break | Stmt::Continue => false,
            Stmt::Block(list) => self[list].iter().all(|&inner| self.can_complete(inner)),
            Stmt::If { condition, then, otherwise, .. } => {
                let arms = [otherwise.is_none_or(|it| self.can_complete(it)), self.can_complete(then)];
                match self[condition].kind {
                    ExprKind::Number(number) => arms[usize::from(number.as_int() != 0)],
                    _ if self[condition].is_constant => arms == [true; 2],
                    _ => arms != [false; 2],
                }
            }
            Stmt::Loop(Loop { condition, body, tests_first, .. }) => {
                let is_false = |id: ExprId| matches!(self[id].kind, ExprKind::Number(number) if number.as_int() == 0);
                let can_fail = condition.is_some_and(|id| !self[id].is_constant || is_false(id));
                can_fail && (tests_first || self.can_complete(body)) || self.can_break(body)
            }
            Stmt::Switch { selector, body, .. } => {
                // The labels may well cover an enum.
                let is_enum = matches!(self[selector].kind, ExprKind::Convert(inner) if self.types.as_enum(self[inner].ty).is_some());
                let has_default = self[body].iter().any(|&inner| matches!(self[inner], Stmt::Label(None)));
                let mut arms = self[body].split(|&inner| matches!(self[inner], Stmt::Label(_)));
                !self[selector].is_constant && (!has_default && !is_enum || arms.any(|arm| self.any_breaks(arm)))
            }
            _ => true,
        }
    }

    /// Whether some path comes to a `break` that leaves the statement.
    fn can_break(&self, statement: StmtId) -> bool {
        match self[statement] {
            Stmt::Break => true,
            Stmt::Block(list) => self.any_breaks(&self[list]),
            Stmt::If { condition, then, otherwise, .. } => {
                !self[condition].is_constant && (self.can_break(then) || otherwise.is_some_and(|it| self.can_break(it)))
            }
            _ => false,
        }
    }

    fn any_breaks(&self, statements: &[StmtId]) -> bool {
        let reached = statements
            .iter()
            .position(|&inner| self.always_leaves(inner, true))
            .map_or(statements.len(), |last| last + 1);
        statements[..reached].iter().any(|&inner| self.can_break(inner))
    }
}
