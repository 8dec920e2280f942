//! Instructions that carry a [site](crate::lower::sites) through the passes.

use super::Emitter;
use crate::diagnostics::{Error, PendingError, Warning};
use crate::lower::sites::SiteKind;
use hilsa_ir::{Flags, Inst, Op, Operand};

impl Emitter<'_> {
    /// A site for the expression being lowered.
    pub fn site(&mut self, subject: SiteKind) -> u32 {
        self.sites.add(self.at, subject)
    }

    pub fn unset(&mut self, ty: hilsa_ir::Type, site: u32) -> Operand {
        self.builder.emit(Inst::new(Op::Undefined, ty).with_imm(site), &[])
    }

    /// A value that is an error only if the shader needs it.
    pub fn invalid(&mut self, ty: hilsa_ir::Type, error: &'static Error) -> Operand {
        let site = self.site(SiteKind::Error(error));
        self.builder.emit(Inst::new(Op::Undefined, ty).with_imm(site).with_mask(1), &[])
    }

    /// An error unless optimisation shows that no path comes here.
    pub fn trap(&mut self, PendingError { at, error }: PendingError) {
        let site = self.sites.add(at, SiteKind::Error(error));
        self.builder.store(Op::Trap, site, 0, &[]);
    }

    pub fn warn_if_reached(&mut self, warning: &'static Warning) {
        let site = self.site(SiteKind::Warning(warning));
        self.builder.store(Op::Trap, site, 0, &[]);
    }

    /// The `imm` for a derivative. Only a loop can make it worth a message.
    pub fn gradient_site(&mut self) -> u32 {
        let can_vary = self.dialect.flow.has_gradients_in_loops && self.flow.loops.are_kept;
        if can_vary { self.site(SiteKind::Operation) } else { 0 }
    }

    /// Lanewise arithmetic that carries a site.
    pub fn at_site(&mut self, op: Op, site: u32, mask: u8, args: &[Operand]) -> Operand {
        let inst = Inst::new(op, self.builder.type_of(args[0])).with_imm(site).with_mask(mask);
        self.builder.emit(inst.with_flags(self.builder.flags - Flags::STATUS), args)
    }
}
