//! Vectors in buffers and textures.

use super::places::{Offset, Place, Root};
use super::{Lowerer, Value};
use crate::ast::ExprId;
use crate::source::Result;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::{CompactSort, Flags, Inst, Op, Operand, Scalar};

impl Lowerer<'_> {
    pub(super) fn bool_from_word(&mut self, value: Operand, base: Base) -> Operand {
        if base == Base::Bool { self.builder.binary_int(Op::INe, value, 0) } else { value }
    }

    /// A vector of a constant, raw or structured buffer.
    pub(super) fn read_memory(&mut self, place: Place, base: Base, lanes: usize) -> Operand {
        // Sixteen bytes hold only two doubles.
        let most = if base == Base::Double { 2 } else { 4 };
        let mut parts = Value::new();
        for first in (0..lanes).step_by(most) {
            let offset = Offset { fixed: place.offset.fixed.wrapping_add(first as u32 * base.bytes()), ..place.offset };
            let words = (lanes - first).min(most) * base.bytes() as usize / 4;
            let part = self.read_words(
                place,
                offset,
                if base == Base::Double { Scalar::U32 } else { base.stored_scalar() },
                words,
            );
            parts.push(self.builder.bitcast(part, base.stored_scalar()));
        }
        let value = self.builder.compose(&parts);
        if base == Base::Bool && matches!(place.root, Root::Buffer { .. }) {
            return self.bool_with_bits(value);
        }
        let value = self.bool_from_word(value, base);
        if base == Base::Bool && self.profile.is_legacy() {
            self.boolean_uniforms.insert(value.inst());
        }
        value
    }

    /// Words of type `scalar`, or of whichever type the buffer gives.
    fn read_words(&mut self, place: Place, offset: Offset, scalar: Scalar, words: usize) -> Operand {
        match place.root {
            Root::Constants { buffer, is_texture, variable, .. } => {
                let row = self.offset_value(Offset { fixed: offset.fixed / 16, ..offset });
                // Where the row is unknown, only this mark says which variable is in use.
                let mark = if offset.varying.is_some() { variable + 1 } else { 0 };
                let loaded = if is_texture {
                    let load = Inst::new(Op::TexelLoad, hilsa_ir::Type::U32X4).with_imm(mark);
                    self.builder.emit(load, &[buffer, row, Operand::NONE, Operand::NONE])
                } else {
                    let load = Inst::new(Op::ConstantLoad, hilsa_ir::Type::F32X4).with_imm(mark);
                    self.builder.emit(load.with_mask(place.end_row), &[buffer, row])
                };
                let first = offset.fixed as usize % 16 / 4;
                loaded.swizzle((first..first + words).map(|lane| lane % 4))
            }
            Root::Buffer { buffer, element } => {
                let offset = self.offset_value(offset);
                let load =
                    Inst::new(Op::BufferLoad, scalar.vector(words)).with_flags(self.builder.flags & Flags::STATUS);
                self.builder.emit(load, &[buffer, element, offset])
            }
            _ => self.builder.zero(scalar.vector(words)),
        }
    }

    /// Writes the lanes in `mask` of a vector, each run of them at once.
    pub(super) fn write_memory(
        &mut self,
        [buffer, element]: [Operand; 2],
        offset: Offset,
        base: Base,
        mask: u8,
        value: Operand,
    ) {
        let value = self.word_from_bool(value);
        let (mut lane, mut source) = (0, 0);
        while mask >> lane != 0 {
            lane += (mask >> lane).trailing_zeros();
            let run = (mask >> lane).trailing_ones().min(16 / base.bytes());
            let mut part = value.swizzle(source..source + run as usize);
            if base == Base::Double {
                part = self.builder.bitcast(part, Scalar::U32);
            }
            let offset = self.offset_value(Offset { fixed: offset.fixed.wrapping_add(lane * base.bytes()), ..offset });
            self.store_shared(Op::BufferStore, [buffer, element, offset, part]);
            (lane, source) = (lane + run, source + run as usize);
        }
    }

    /// The type of the four lanes that a texture of this element gives.
    pub(super) fn texel_type(&self, element: Type) -> hilsa_ir::Type {
        let base = self.program.types.texel_base(element).base;
        if base == Base::Double { Scalar::U32 } else { base.stored_scalar() }.vector(4)
    }

    /// The value that four lanes from a texture stand for.
    pub(super) fn unpack_texel(&mut self, texel: Operand, element: Type) -> Result<Value> {
        let base = self.program.types.texel_base(element).base;
        let count = self.program.types.extent(element).components as usize;
        let numbers = self.builder.bitcast(texel.truncate(count * base.bytes() as usize / 4), base.stored_scalar());
        let numbers = self.bool_from_word(numbers, base);
        let value = self.convert(&[numbers], Numeric::lanes(base, count).into(), element)?;
        Ok(match element {
            Type::Numeric(matrix) if matrix.is_packed_by_columns() => {
                let columns: Value = (0..count)
                    .step_by(matrix.rows.into())
                    .map(|first| numbers.swizzle(first..first + usize::from(matrix.rows)))
                    .collect();
                self.transpose(&columns)
            }
            _ => value,
        })
    }

    /// The argument that receives a residency status, if there is one and the profile has them.
    pub(super) fn status_target(&mut self, argument: Option<ExprId>) -> Result<Option<ExprId>> {
        let Some(target) = argument.filter(|_| self.profile.model < (5, 0)) else { return Ok(argument) };
        let status = self.invalid(hilsa_ir::Type::U32, 4532, "a residency status needs shader model 5.0");
        self.write_out(target, &[status], Type::UINT).map(|()| None)
    }

    /// Makes a load, sample or gather, and writes its residency to `status` if there is one.
    pub(super) fn access(&mut self, inst: Inst, args: &[Operand], status: Option<ExprId>) -> Result<Operand> {
        let Some(status) = status else { return Ok(self.builder.emit(inst, args)) };
        let result = self.builder.emit(inst.with_flags(Flags::STATUS), args);
        let is_mapped = self.is_mapped(result);
        self.write_status(status, is_mapped).map(|()| result)
    }

    /// As in FXC, a status is checked at once, so that the source only ever holds the answer.
    pub(super) fn is_mapped(&mut self, access: Operand) -> Operand {
        let status = self.builder.emit(Inst::new(Op::Status, hilsa_ir::Type::U32), &[Operand::whole(access.inst(), 1)]);
        self.builder.emit(Inst::new(Op::FullyMapped, hilsa_ir::Type::BOOL), &[status])
    }

    pub(super) fn write_status(&mut self, target: ExprId, is_mapped: Operand) -> Result {
        let status = self.word_from_bool(is_mapped);
        self.write_out(target, &[status], Type::UINT)
    }

    pub(super) fn load_texel(&mut self, args: [Operand; 4], element: Type, status: Option<ExprId>) -> Result<Value> {
        let texel = self.access(Inst::new(Op::TexelLoad, self.texel_type(element)), &args, status)?;
        self.unpack_texel(texel, element)
    }

    pub(super) fn store_texel(&mut self, place: Place, value: &[Operand]) -> Result {
        let Root::Texel { resource, address, .. } = place.root else { return Ok(()) };
        let count = self.program.types.extent(place.ty).components as usize;
        let mut numbers = match place.ty {
            Type::Numeric(matrix) if matrix.is_packed_by_columns() && place.components.is_none() => {
                self.transpose(value)
            }
            _ => value.into(),
        };
        if let Some(components) = place.components {
            if usize::from(components.count) != count || place.lane.is_some() || value[0].lanes() != count {
                return self.fail(3676, "a store to a typed resource must write all of its components");
            }
            let mut order: smallvec::SmallVec<[usize; 4]> = (0..count).collect();
            order.order_by(|&source| components.places[source]);
            numbers[0] = value[0].swizzle(order);
        }
        let numbers = self.builder.compose(&numbers);
        let numbers = self.word_from_bool(numbers);
        let words = self.builder.bitcast(numbers, self.texel_type(place.ty).scalar());
        // FXC fills the other lanes like this, and a view with more channels than were declared shows it.
        let filler = |lane: usize| {
            if place.ty.numeric().is_some_and(|numeric| numeric.base == Base::Double) { lane % 2 } else { 0 }
        };
        let texel = words.swizzle((0..4).map(|lane| if lane < words.lanes() { lane } else { filler(lane) }));
        self.store_shared(Op::TexelStore, [resource, address, Operand::NONE, texel]);
        Ok(())
    }
}
