//! Arrays, and buffers whose register is known. Every access is checked against its memory's size.

use super::{Lowering, Words, word_places};
use crate::batch::{LANES, Row};
use crate::jit::builder::{ONES, ZERO};
use crate::jit::frame::{Base, Fixed};
use crate::jit::lanes::{Access, Binary, FRAME, Inst as LaneInst, Val};
use crate::operations::Handle;
use hilsa_ir::{Inst, Op, Operand, ResourceClass, ResourceKind, Type};

/// Consecutive words of one memory.
struct Span {
    base: u32,
    offset: Val,
    /// The bytes from one word to the next.
    step: u32,
    /// The lanes that may be in bounds.
    mask: Val,
    /// In bytes. `None` if the mask says it all.
    size: Option<Val>,
}

impl<'a> Lowering<'a> {
    pub(super) fn memory_operation(&mut self, inst: &Inst, args: &[Operand]) -> Option<Words> {
        let mut words = [[ZERO; 4]; 2];
        match inst.op {
            Op::Handle => {
                let index = self.scalar(args[0]);
                let index = self.b.with_int(Binary::UMin, index, Handle::LAST_INDEX);
                words[0][0] = self.b.with_int(Binary::Or, index, Handle::encode(inst.imm, 0));
            }
            Op::ArrayLoad => words = self.array(inst, args[0]).map(|span| self.load(&span, inst.ty))?,
            Op::ArrayStore if self.module.arrays[inst.imm as usize].contents.is_none() => {
                let (span, value) = (self.array(inst, args[0])?, self.words(args[1]));
                let written: Vec<_> = (0..4).filter(|lane| inst.mask >> lane & 1 != 0).collect();
                for (index, (half, lane)) in word_places(self.module.arrays[inst.imm as usize].element).enumerate() {
                    if let Some(source) = written.iter().position(|&it| it == lane) {
                        self.store_word(&span, index, value[half][source], self.active);
                    }
                }
            }
            Op::ConstantLoad => words = self.constant_load(args)?,
            Op::BufferLoad => words = self.buffer(args, inst.ty).map(|span| self.load(&span, inst.ty))?,
            Op::BufferStore if self.known_handle(args[0])?.declared.is_writable() => {
                let (span, lanes) = (self.buffer(args, self.function.type_of(args[3]))?, self.storing_lanes());
                for (index, word) in self.flatten(&args[3..]).into_iter().enumerate() {
                    self.store_word(&span, index, word, lanes);
                }
            }
            _ => return None,
        }
        Some(words)
    }

    fn array(&mut self, inst: &Inst, index: Operand) -> Option<Span> {
        let (array, index) = (self.module.arrays.get(inst.imm as usize)?, self.scalar(index));
        let (length, words) = (self.b.int(array.length), word_places(array.element).count() as u32);
        let mask = self.b.below(index, length);
        if array.contents.is_some() {
            let (base, offset) =
                (self.plan.base(Base::Table(inst.imm)), self.b.with_int(Binary::Mul, index, 4 * words));
            return Some(Span { base, offset, step: 4, mask, size: None });
        }
        // Each word of each element is a row of the frame.
        let (step, lane) = (size_of::<Row>() as u32, self.b.fixed(LaneInst::Lane));
        let (element, within) = (self.b.with_int(Binary::Mul, index, words * step), self.shift_left(lane, 2));
        let start = self.b.with_int(Binary::Add, within, self.plan.arrays[inst.imm as usize] as u32 * step);
        Some(Span { base: FRAME, offset: self.b.binary(Binary::Add, element, start), step, mask, size: None })
    }

    fn known_handle(&mut self, handle: Operand) -> Option<Handle<'a>> {
        let bits = self.scalar(handle);
        Handle::decode(&self.module.interface, self.b.constant(bits)?)
    }

    /// The base and the size of a buffer whose handle is a constant.
    fn known_buffer(&mut self, handle: Operand) -> Option<(ResourceKind, u32, Val)> {
        let Handle { declared, register } = self.known_handle(handle)?;
        let size = match register.class {
            ResourceClass::GroupShared => self.b.int(declared.shared_size),
            _ => self.fixed_word(Fixed::Size(register)),
        };
        Some((declared.kind, self.plan.base(Base::Buffer(register)), size))
    }

    fn fixed_word(&mut self, word: Fixed) -> Val {
        let index = self.plan.fixed(word);
        self.b.fixed(LaneInst::Word((self.plan.fixed_words * LANES) as u32 + index))
    }

    fn constant_load(&mut self, args: &[Operand]) -> Option<Words> {
        let (register, row) = (self.known_handle(args[0])?.register, self.scalar(args[1]));
        if let Some(row) = self.b.constant(row) {
            let word = |lane: usize| self.fixed_word(Fixed::Constant(register, row as usize * 16 + lane * 4));
            return Some([[0, 1, 2, 3].map(word), [ZERO; 4]]);
        }
        let ((_, base, size), rows) = (self.known_buffer(args[0])?, self.b.int(1 << 27));
        let (offset, mask) = (self.shift_left(row, 4), self.b.below(row, rows));
        Some(self.load(&Span { base, offset, step: 4, mask, size: Some(size) }, Type::F32X4))
    }

    fn buffer(&mut self, args: &[Operand], ty: Type) -> Option<Span> {
        let (kind, base, size) = self.known_buffer(args[0]).filter(|_| ty.scalar().bits() == 32)?;
        let (mut offset, mut mask) = (self.scalar(args[2]), ONES);
        if let (ResourceKind::Structured { stride }, Some(element)) = (kind, args[1].get()) {
            let element = self.scalar(element);
            let (elements, members) = (self.b.int((1 << 31) / stride.max(1)), self.b.int(stride.saturating_sub(3)));
            let (has_element, has_member) = (self.b.below(element, elements), self.b.below(offset, members));
            let start = self.b.with_int(Binary::Mul, element, stride);
            (offset, mask) = (self.b.binary(Binary::Add, start, offset), self.b.and(has_element, has_member));
        }
        Some(Span { base, offset: self.b.with_int(Binary::And, offset, !3), step: 4, mask, size: Some(size) })
    }

    fn access(&mut self, span: &Span, index: usize) -> Access {
        let (step, mut mask) = (index as u32 * span.step, span.mask);
        if let Some(size) = span.size {
            let room = self.b.with_int(Binary::Sub, size, step + 3);
            let end = self.b.binary(Binary::SMax, room, ZERO);
            let fits = self.b.below(span.offset, end);
            mask = self.b.and(mask, fits);
        }
        let offset = self.b.with_int(Binary::Add, span.offset, step);
        Access { base: span.base, offset, mask, is_run: self.b.stride(offset) == Some(4) }
    }

    fn load(&mut self, span: &Span, ty: Type) -> Words {
        let mut words = [[ZERO; 4]; 2];
        for (index, (half, lane)) in word_places(ty).enumerate() {
            let access = self.access(span, index);
            words[half][lane] = if self.b.is_uniform(access.offset) && self.b.is_uniform(access.mask) {
                // Every memory has a first word.
                let offset = self.b.and(access.offset, access.mask);
                let word = self.b.push(LaneInst::LoadShared { base: access.base, offset });
                self.b.and(word, access.mask)
            } else {
                self.b.push(LaneInst::Gather(access))
            };
        }
        words
    }

    fn store_word(&mut self, span: &Span, index: usize, word: Val, lanes: Val) {
        let mut access = self.access(span, index);
        access.mask = self.b.and(access.mask, lanes);
        self.b.push(LaneInst::Scatter(access, word));
    }
}
