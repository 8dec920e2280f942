//! Vectors in buffers and textures.

use super::members::Members;
use super::path::{AccessPath, Offset, Root};
use crate::diagnostics::{Error, Result};
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::lower::races::store_shared;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::{CompactSort, Flags, Inst, Op, Operand, Scalar};

/// A vector of a constant, raw or structured buffer.
pub(super) fn read_memory(
    code: &mut Emitter,
    members: &Members,
    path: AccessPath,
    base: Base,
    lanes: usize,
) -> Operand {
    let ty = base.stored_scalar().vector(lanes);
    let value = match (path.root, path.members) {
        (Root::Constants { buffer, variable, .. }, Some(steps)) => {
            let mark = if members.indices(steps).any(|index| index.varying.is_some()) { variable + 1 } else { 0 };
            let args = [members.handle(code, buffer, steps), code.builder.u32(0)];
            code.builder.emit(Inst::new(Op::ConstantLoad, ty).with_imm(mark), &args)
        }
        (Root::Buffer { buffer, .. }, Some(steps)) => {
            let args = [members.handle(code, buffer, steps), Operand::NONE, code.offset_value(path.offset)];
            code.builder.emit(Inst::new(Op::BufferLoad, ty).with_flags(code.builder.flags & Flags::STATUS), &args)
        }
        _ => read_at_offset(code, path, base, lanes),
    };
    if base == Base::Bool && matches!(path.root, Root::Buffer { .. }) {
        return code.bool_with_bits(value);
    }
    let value = code.bool_from_word(value, base);
    if base == Base::Bool && !code.dialect.bindings.has_constant_buffers {
        code.boolean_uniforms.insert(value.inst());
    }
    value
}

/// A vector of memory that has no type in the IR.
fn read_at_offset(code: &mut Emitter, path: AccessPath, base: Base, lanes: usize) -> Operand {
    if code.dialect.is_dxc && matches!(path.root, Root::Buffer { .. }) {
        return read_words(code, path, path.offset, base.stored_scalar(), lanes);
    }
    if base.bytes() == 2 {
        let half = |lane: usize| {
            let fixed = path.offset.fixed.wrapping_add(2 * lane as u32);
            let word = read_words(code, path, Offset { fixed, ..path.offset }, Scalar::U32, 1);
            code.builder.bitcast(word, base.scalar()).lane(fixed as usize % 4 / 2)
        };
        let halves: Value = (0..lanes).map(half).collect();
        return code.builder.compose(&halves);
    }
    // Sixteen bytes hold only two doubles.
    let most = 16 / base.bytes() as usize;
    let mut parts = Value::new();
    for first in (0..lanes).step_by(most) {
        let offset = Offset { fixed: path.offset.fixed.wrapping_add(first as u32 * base.bytes()), ..path.offset };
        let words = (lanes - first).min(most) * base.bytes() as usize / 4;
        let part =
            read_words(code, path, offset, if base.bytes() == 8 { Scalar::U32 } else { base.stored_scalar() }, words);
        parts.push(code.builder.bitcast(part, base.stored_scalar()));
    }
    code.builder.compose(&parts)
}

/// Words of type `scalar`, or of whichever type the buffer gives.
fn read_words(code: &mut Emitter, path: AccessPath, offset: Offset, scalar: Scalar, words: usize) -> Operand {
    match path.root {
        Root::Constants { buffer, is_texture, variable, .. } => {
            let row = code.offset_value(Offset { fixed: offset.fixed / 16, ..offset });
            // Reflection says which uniforms are used. With a row chosen at run time, only this mark shows it.
            let mark = if offset.varying.is_some() { variable + 1 } else { 0 };
            let loaded = if is_texture {
                let load = Inst::new(Op::TexelLoad, hilsa_ir::Type::U32X4).with_imm(mark);
                code.builder.emit(load, &[buffer, row, Operand::NONE, Operand::NONE])
            } else {
                let load = Inst::new(Op::ConstantLoad, hilsa_ir::Type::F32X4).with_imm(mark);
                code.builder.emit(load.with_mask(path.end_row), &[buffer, row])
            };
            let first = offset.fixed as usize % 16 / 4;
            loaded.swizzle((first..first + words).map(|lane| lane % 4))
        }
        Root::Buffer { buffer, element } => {
            let offset = code.offset_value(offset);
            let load = Inst::new(Op::BufferLoad, scalar.vector(words)).with_flags(code.builder.flags & Flags::STATUS);
            code.builder.emit(load, &[buffer, element, offset])
        }
        _ => code.builder.zero(scalar.vector(words)),
    }
}

/// Writes the lanes in `mask` of a vector, each run of them at once.
pub(super) fn write_memory(
    code: &mut Emitter,
    [buffer, element]: [Operand; 2],
    offset: Offset,
    base: Base,
    mask: u8,
    value: Operand,
) {
    let value = code.word_from_bool(value);
    let (mut lane, mut source) = (0, 0);
    while mask >> lane != 0 {
        lane += (mask >> lane).trailing_zeros();
        let is_words = code.builder.function().def(buffer).op != Op::Member && !code.dialect.is_dxc;
        let run = (mask >> lane).trailing_ones().min(if is_words { 16 / base.bytes() } else { 4 });
        let mut part = value.swizzle(source..source + run as usize);
        if base == Base::Double && is_words {
            part = code.builder.bitcast(part, Scalar::U32);
        }
        let offset = code.offset_value(Offset { fixed: offset.fixed.wrapping_add(lane * base.bytes()), ..offset });
        store_shared(code, Op::BufferStore, [buffer, element, offset, part]);
        (lane, source) = (lane + run, source + run as usize);
    }
}

/// The type of the four lanes that a texture of this element gives.
pub fn texel_type(code: &Emitter, element: Type) -> hilsa_ir::Type {
    let base = code.program.types.texel_base(element).base;
    if code.dialect.bindings.is_for_dxil && base.bytes() == 2 {
        return base.scalar().vector(4);
    }
    if base.is_float() && base != Base::Double { Scalar::F32 } else { Scalar::U32 }.vector(4)
}

/// Lanes of a texel as numbers of type `base`, which has at most 32 bits.
pub fn narrow_texel(code: &mut Emitter, lanes: Operand, base: Base) -> Operand {
    if base == Base::Float16 && code.builder.type_of(lanes).scalar() == Scalar::F32 {
        return code.builder.half_toward_zero(lanes);
    }
    let numbers =
        code.builder.convert(if base.is_float() { Op::FConvert } else { Op::UConvert }, lanes, base.stored_scalar());
    code.bool_from_word(numbers, base)
}

/// The value that four lanes from a texture stand for.
pub fn unpack_texel(code: &mut Emitter, texel: Operand, element: Type) -> Result<Value> {
    let base = code.program.types.texel_base(element).base;
    let count = code.program.types.components(element) as usize;
    let numbers = match base.bytes() {
        8 => code.builder.bitcast(texel.truncate(2 * count), base.scalar()),
        _ => narrow_texel(code, texel.truncate(count), base),
    };
    let value = code.convert(&[numbers], Numeric::lanes(base, count).into(), element)?;
    Ok(match element {
        Type::Numeric(matrix) if matrix.is_packed_by_columns() => {
            let columns: Value = (0..count)
                .step_by(matrix.rows.into())
                .map(|first| numbers.swizzle(first..first + usize::from(matrix.rows)))
                .collect();
            code.transpose(&columns)
        }
        _ => value,
    })
}

pub(super) fn store_texel(code: &mut Emitter, path: AccessPath, value: &[Operand]) -> Result {
    let Root::Texel { resource, address, level: sample } = path.root else { return Ok(()) };
    let count = code.program.types.components(path.ty) as usize;
    let mut numbers = match path.ty {
        Type::Numeric(matrix) if matrix.is_packed_by_columns() && path.components.is_none() => code.transpose(value),
        _ => value.into(),
    };
    if let Some(components) = path.components {
        if usize::from(components.count) != count || path.lane.is_some() || value[0].lanes() != count {
            return code.fail(Error::PARTIAL_TYPED_STORE);
        }
        let mut order: smallvec::SmallVec<[usize; 4]> = (0..count).collect();
        order.compact_sort_by_key(|&source| components.indices[source]);
        numbers[0] = value[0].swizzle(order);
    }
    let numbers = code.builder.compose(&numbers);
    let numbers = code.word_from_bool(numbers);
    let (base, channel) = (code.program.types.texel_base(path.ty).base, texel_type(code, path.ty).scalar());
    let words = match base.bytes() {
        2 => code.builder.convert(base.pick([Op::FConvert, Op::SConvert, Op::UConvert]), numbers, channel),
        _ => code.builder.bitcast(numbers, channel),
    };
    // FXC fills the other lanes like this, and a view with more channels than were declared shows it.
    let filler = |lane: usize| {
        if path.ty.numeric().is_some_and(|numeric| numeric.base.bytes() == 8) { lane % 2 } else { 0 }
    };
    let texel = words.swizzle((0..4).map(|lane| if lane < words.lanes() { lane } else { filler(lane) }));
    store_shared(code, Op::TexelStore, [resource, address, sample, texel]);
    Ok(())
}
