//! Keeping recursion within the stack.

use crate::diagnostics::{Error, Messages, Result};
use crate::limits;
use hilsa_ir::source::Position;

/// How deep the parser and the lowering have gone.
pub(crate) struct Nesting {
    depth: u32,
    limit: u32,
    is_exceeded: bool,
}

impl Nesting {
    pub fn enter(&mut self, at: Position, messages: &mut Messages) -> Result {
        if self.depth >= self.limit {
            self.is_exceeded = true;
            let limit = self.limit;
            return Err(messages.error(at, Error::nested_too_deep(limit)));
        }
        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Runs `work` on the caller's stack, which may be small. The rare source that nests too deep for that is worked
    /// on again in a thread with a stack of its own.
    pub fn run<T: Send>(mut work: impl FnMut(&mut Nesting) -> T + Send) -> T {
        const STACK_FOR_EACH_LEVEL: usize = 16 << 10;
        let mut shallow = Nesting { depth: 0, limit: limits::SHALLOW_NESTING, is_exceeded: false };
        let result = work(&mut shallow);
        if !shallow.is_exceeded {
            return result;
        }
        let mut deep = Nesting { depth: 0, limit: limits::NESTING, is_exceeded: false };
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(limits::NESTING as usize * STACK_FOR_EACH_LEVEL);
            match builder.spawn_scoped(scope, || work(&mut deep)) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => result,
            }
        })
    }
}
