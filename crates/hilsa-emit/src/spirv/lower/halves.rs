//! 16-bit loads and stores in memory that is declared as 32-bit words: payloads and texel buffers.

use super::Result;
use hilsa_ir::passes::{Rewriter, rewrite_functions};
use hilsa_ir::{Atomic, Builder, Inst, Module, Op, Operand, Resource, ResourceFlags, ResourceKind, Scalar, Type};

/// `is_words` says, for each resource, whether to lower its accesses.
pub(super) fn widen(module: &mut Module, is_words: &[bool]) -> Result {
    rewrite_functions(module, "widening 16-bit accesses", |module, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let ty = match inst.op {
                Op::BufferLoad => inst.ty,
                Op::BufferStore => function.type_of(function.args(inst)[3]),
                _ => Type::U32,
            };
            let handle = (ty.scalar().bits() == 16).then(|| function.def(function.args(inst)[0]));
            let Some(handle) = handle.filter(|handle| handle.op == Op::Handle && is_words[handle.imm as usize]) else {
                rewriter.copy(id);
                continue;
            };
            let (args, b, resource) =
                (rewriter.args(id), &mut rewriter.builder, &module.interface.resources[handle.imm as usize]);
            let mut lanes = [Operand::NONE; 4];
            for (lane, loaded) in lanes.iter_mut().enumerate().take(ty.lanes()) {
                let half = Half::at(b, resource, &args, lane);
                match args.get(3) {
                    Some(value) => half.store(b, resource, value.lane(lane)),
                    None => *loaded = half.load(b, ty.scalar()),
                }
            }
            if inst.op == Op::BufferLoad {
                let value = b.compose(&lanes[..ty.lanes()]);
                rewriter.define(id, value);
            }
        }
        rewriter.finish()
    })
}

struct Half {
    /// The buffer, element and byte offset of its word.
    address: [Operand; 3],
    shift: Operand,
}

impl Half {
    fn at(b: &mut Builder, resource: &Resource, args: &[Operand], lane: usize) -> Self {
        let (mut bytes, mut element) = (b.binary_int(Op::IAdd, args[2], 2 * lane as u64), Operand::NONE);
        if let ResourceKind::Structured { stride } = resource.kind {
            let start = b.binary_int(Op::IMul, args[1], stride.into());
            (bytes, element) = (b.binary(Op::IAdd, start, bytes), b.u32(0));
        }
        let (word, within) = (b.binary_int(Op::And, bytes, !3), b.binary_int(Op::And, bytes, 2));
        Self { address: [args[0], element, word], shift: b.binary_int(Op::Shl, within, 3) }
    }

    fn load(&self, b: &mut Builder, scalar: Scalar) -> Operand {
        let word = b.emit(Inst::new(Op::BufferLoad, Type::U32), &self.address);
        let lowered = b.binary(Op::UShr, word, self.shift);
        let bits = b.convert(Op::UConvert, lowered, Scalar::U16);
        b.bitcast(bits, scalar)
    }

    fn store(&self, b: &mut Builder, resource: &Resource, value: Operand) {
        let ([buffer, element, offset], bits, ones) = (self.address, b.bitcast(value, Scalar::U16), b.u32(0xffff));
        let wide = b.convert(Op::UConvert, bits, Scalar::U32);
        let [placed, mask] = [wide, ones].map(|bits| b.binary(Op::Shl, bits, self.shift));
        let kept = b.unary(Op::Not, mask);
        let is_private = ResourceFlags::RAY_PAYLOAD | ResourceFlags::CALLABLE_DATA | ResourceFlags::HIT_ATTRIBUTES;
        if resource.flags.intersects(is_private) {
            let old = b.emit(Inst::new(Op::BufferLoad, Type::U32), &self.address);
            let other_half = b.binary(Op::And, old, kept);
            let word = b.binary(Op::Or, other_half, placed);
            return b.store(Op::BufferStore, 0, 0, &[buffer, element, offset, word]);
        }
        // Another thread may own the other half.
        for (atomic, operand) in [(Atomic::And, kept), (Atomic::Or, placed)] {
            b.emit(
                Inst::new(Op::Atomic, Type::U32).with_imm(atomic as u32),
                &[buffer, element, offset, operand, Operand::NONE],
            );
        }
    }
}
