//! The `Interlocked` functions.

use super::Lowerer;
use super::storage::path::{Offset, Root};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result};
use crate::intrinsic::Interlocked;
use crate::types::{Base, Numeric};
use hilsa_ir::{Atomic, Inst, Op, Operand, Scalar};

impl Lowerer<'_> {
    pub(super) fn atomic_on_lvalue(&mut self, interlocked: Interlocked, arguments: &[ExprId]) -> Result {
        let path = self.path_to(arguments[0])?;
        let numeric = path.ty.numeric().unwrap_or(Numeric::scalar(Base::Uint));
        let address = match path.root {
            Root::Buffer { .. } if path.lane.is_none() => {
                let (vector, lane) =
                    path.locate(numeric, path.components.map_or(0, |components| components.indices[0]));
                let (part, _) = self.storage.stored_vector(&mut self.code, path, numeric, vector);
                let [buffer, element] = self.storage.buffer_operands(&mut self.code, part);
                let fixed = part.offset.fixed.wrapping_add(lane as u32 * numeric.base.bytes());
                [buffer, element, self.code.offset_value(Offset { fixed, ..part.offset })]
            }
            Root::Texel { resource, address, .. } if numeric.count() == 1 => [resource, address, Operand::NONE],
            _ => return self.code.fail(Error::BAD_ATOMIC_DESTINATION),
        };
        self.atomic(interlocked, address, &arguments[1..])
    }

    /// `address` is the first three operands of [`Op::Atomic`].
    pub(super) fn atomic(&mut self, interlocked: Interlocked, address: [Operand; 3], arguments: &[ExprId]) -> Result {
        if !self.code.requirements.has_model((5, 0)) {
            return self.code.fail(Error::ATOMIC_NEEDS_MODEL_5);
        }
        let (inputs, rest) = arguments.split_at(interlocked.inputs());
        let base = self.base_of(inputs[0]);
        let (comparand, value) = match *inputs {
            [comparand, value] => (self.operand(comparand)?, self.operand(value)?),
            _ => (Operand::NONE, self.operand(inputs[0])?),
        };
        let operation = match interlocked.operation() {
            Atomic::SMin if base.is_unsigned() => Atomic::UMin,
            Atomic::SMax if base.is_unsigned() => Atomic::UMax,
            other => other,
        };
        let bits = base.scalar().as_int();
        let value = self.code.builder.bitcast(value, bits);
        let comparand = comparand.get().map_or(comparand, |comparand| self.code.builder.bitcast(comparand, bits));
        let inst = Inst::new(Op::Atomic, bits.vector(1)).with_imm(operation as u32);
        let old = self.code.builder.emit(inst, &[address[0], address[1], address[2], value, comparand]);
        let Some(&output) = rest.first().filter(|&&output| !matches!(self.program[output].kind, ExprKind::Omitted))
        else {
            return Ok(());
        };
        // An exchange moves bits, whatever their types.
        let base = match self.base_of(output) {
            _ if self.code.dialect.is_dxc => base,
            wanted if operation == Atomic::Exchange && wanted.scalar() == Scalar::F32 => wanted,
            _ if base.is_float() => Base::Uint,
            _ => base,
        };
        let old = self.code.builder.bitcast(old, base.scalar());
        self.write_out(output, &[old], Numeric::scalar(base).into())
    }
}
