//! Arrays, buffers, atomics and barriers.

use hilsa_formats::sm4::{File, Opcode, control};
use hilsa_ir::{self as ir, Atomic, Barrier, InstId, Op, ResourceKind, Scalar};
use smallvec::SmallVec;

use super::select::{Operation, Selection, Shader, indexed, register};
use crate::Result;
use crate::vec4::{Inst, Operand, Words, lanes_of, split};

fn word_count(ty: ir::Type) -> usize {
    ty.lanes() << usize::from(ty.scalar() == Scalar::F64)
}

/// Each run of up to four of a type's words: its number and its length.
fn parts(ty: ir::Type) -> impl Iterator<Item = (usize, usize)> {
    let count = word_count(ty);
    (0..count.div_ceil(4)).map(move |part| (part, (count - 4 * part).min(4)))
}

/// The forms without and with a result.
fn atomic_opcodes(atomic: Atomic) -> [Opcode; 2] {
    use Opcode::*;
    match atomic {
        Atomic::Add => [AtomicIAdd, ImmAtomicIAdd],
        Atomic::And => [AtomicAnd, ImmAtomicAnd],
        Atomic::Or => [AtomicOr, ImmAtomicOr],
        Atomic::Xor => [AtomicXor, ImmAtomicXor],
        Atomic::SMin => [AtomicIMin, ImmAtomicIMin],
        Atomic::SMax => [AtomicIMax, ImmAtomicIMax],
        Atomic::UMin => [AtomicUMin, ImmAtomicUMin],
        Atomic::UMax => [AtomicUMax, ImmAtomicUMax],
        Atomic::Exchange => [ImmAtomicExch; 2],
        Atomic::CompareExchange => [AtomicCmpStore, ImmAtomicCmpExch],
    }
}

impl Shader<'_> {
    /// The first row and lane of part of a constant array in the immediate constant buffer. Narrow arrays stand side
    /// by side.
    fn place_constants(&mut self, array: u32, contents: &[ir::Constant], (part, lanes): (usize, usize)) -> (u32, u8) {
        *self.constant_places.entry((array, part)).or_insert_with(|| {
            let height = |first: usize| self.constant_heights[first..first + lanes].iter().copied().fold(0, u32::max);
            let (row, lane) = (0..=4 - lanes).map(|first| (height(first), first)).min().unwrap_or_default();
            let end = row as usize + contents.len();
            self.constant_heights[lane..lane + lanes].fill(end as u32);
            self.constants.resize(self.constants.len().max(end), [0; 4]);
            for (words, element) in self.constants[row as usize..].iter_mut().zip(contents) {
                for (word, index) in words[lane..lane + lanes].iter_mut().zip(4 * part..) {
                    *word = match element.ty.scalar() {
                        Scalar::F64 => (element.bits[index / 2] >> (32 * (index % 2))) as u32,
                        Scalar::Bool => (element.bits[index] as u32).wrapping_neg(),
                        _ => element.bits[index] as u32,
                    };
                }
            }
            (row, lane as u8)
        })
    }
}

impl Selection<'_, '_> {
    pub(super) fn memory(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let args = self.function.args(inst);
        let range = self.index_ranges.iter().find(|range| range.array == inst.imm);
        match (inst.op, range) {
            (Op::ArrayStore, Some(_)) => return Ok(()),
            (Op::ArrayLoad, Some(range)) if !self.is_outside(inst.imm, args[0]) => {
                let element = self.element(range.file, range.first, range.vertex, args[0]);
                self.s.define(id, element);
                return Ok(());
            }
            _ => {}
        }
        match inst.op {
            Op::ArrayLoad => self.array_load(id, inst, args[0]),
            Op::ArrayStore => self.array_store(inst, args[0], args[1]),
            Op::ConstantLoad => {
                let buffer = self.handle(args[0], 4)?;
                let row = self.index(buffer, 0, args[1]);
                self.s.define(id, row);
            }
            Op::BufferLoad => self.buffer_load(id, inst, args)?,
            Op::BufferStore => {
                let opcode = if args[1].is_some() { Opcode::StoreStructured } else { Opcode::StoreRaw };
                for (part, words) in self.s.words(args[3]).chunks(4).enumerate() {
                    let mut operands = self.address(args, part);
                    operands.insert(0, self.handle(args[0], words.len())?);
                    operands.push(self.s.gather(words));
                    self.effect(opcode, &operands);
                }
            }
            Op::Atomic => self.atomic(id, Atomic::from_imm(inst.imm), args)?,
            Op::CounterIncrement | Op::CounterDecrement => {
                let opcode =
                    if inst.op == Op::CounterIncrement { Opcode::ImmAtomicAlloc } else { Opcode::ImmAtomicConsume };
                let operands = [self.s.result(id), self.handle(args[0], 0)?];
                self.effect(opcode, &operands);
            }
            Op::Barrier => self.barrier(Barrier::from_bits_truncate(inst.imm)),
            Op::InterfaceThis => {
                let (this, result) = (self.index(register(File::This, 4), 0, args[0]), self.s.result(id));
                self.s.push(Inst::copy(result, this));
            }
            // Only an interface call reads the table, and that looks at the slot.
            _ => {}
        }
        Ok(())
    }

    fn barrier(&mut self, barrier: Barrier) {
        let mut controls = 0;
        for (bit, control) in [(Barrier::THREADS, control::SYNC_THREADS), (Barrier::GROUP_SHARED, control::SYNC_SHARED)]
        {
            controls |= if barrier.contains(bit) { control } else { 0 };
        }
        if barrier.contains(Barrier::UAV_DEVICE) {
            controls |= control::SYNC_UAV_GLOBAL;
        } else if barrier.contains(Barrier::UAV_GROUP) {
            controls |= control::SYNC_UAV_GROUP;
        }
        self.effect(Operation { controls, ..Opcode::Sync.into() }, &[]);
    }

    fn array_element(&mut self, array: u32, (part, lanes): (usize, usize), index: ir::Operand) -> Operand {
        let number = self.arrays.iter().position(|&known| known == (array, part)).unwrap_or_else(|| {
            self.arrays.push((array, part));
            self.arrays.len() - 1
        });
        self.index(indexed(register(File::IndexableTemp, lanes), number as u32), 0, index)
    }

    pub(super) fn array_declarations(&self) -> Vec<[u32; 3]> {
        let declare =
            |(number, &(array, _)): (u32, &(u32, usize))| [number, self.shader.module.arrays[array as usize].length, 4];
        (0..).zip(&self.arrays).map(declare).collect()
    }

    /// Validation refuses a constant index past the end.
    fn is_outside(&self, array: u32, index: ir::Operand) -> bool {
        self.function.constant_u32(index).is_some_and(|index| index >= self.shader.module.arrays[array as usize].length)
    }

    fn array_load(&mut self, id: InstId, inst: &ir::Inst, index: ir::Operand) {
        let mut words = Words::new();
        for part in parts(inst.ty) {
            let value = match &self.shader.module.arrays[inst.imm as usize].contents {
                _ if self.is_outside(inst.imm, index) => Operand::literal(&[0; 4][..part.1]),
                Some(contents) => {
                    let (row, lane) = self.shader.place_constants(inst.imm, contents, part);
                    let lanes = register(File::ImmediateConstantBuffer, 4).pick(lane..lane + part.1 as u8);
                    self.index(lanes, row, index)
                }
                None => {
                    let (element, result) = (self.array_element(inst.imm, part, index), self.s.temp(part.1));
                    self.s.push(Inst::copy(result, element)).operands[0]
                }
            };
            words.extend(split(value));
        }
        self.s.define_words(id, words);
    }

    fn array_store(&mut self, inst: &ir::Inst, index: ir::Operand, value: ir::Operand) {
        if self.is_outside(inst.imm, index) {
            return;
        }
        let element = self.shader.module.arrays[inst.imm as usize].element;
        let all: Words = parts(element).flat_map(|part| split(self.array_element(inst.imm, part, index))).collect();
        let width = all.len() / element.lanes();
        let written: Words =
            lanes_of(inst.mask).flat_map(|lane| all[usize::from(lane) * width..][..width].iter().copied()).collect();
        self.s.copy(&written, &self.s.words(value));
    }

    /// The element, if there is one, and the byte offset of a value's four words number `part`.
    fn address(&mut self, args: &[ir::Operand], part: usize) -> SmallVec<[Operand; 4]> {
        let (mut offset, skipped) = (self.s.plain(args[2]), 16 * part as u32);
        if let Some(bytes) = self.function.constant_u32(args[2]) {
            offset = Operand::literal(&[bytes.wrapping_add(skipped)]);
        } else if part != 0 {
            let operands = [self.s.temp(1), offset, Operand::literal(&[skipped])];
            offset = self.push(Opcode::IAdd.into(), Default::default(), &operands).operands[0];
        }
        args[1].get().map(|element| self.s.plain(element)).into_iter().chain([offset]).collect()
    }

    fn buffer_load(&mut self, id: InstId, inst: &ir::Inst, args: &[ir::Operand]) -> Result {
        let forms = if args[1].is_some() {
            [Opcode::LdStructured, Opcode::LdStructuredS]
        } else {
            [Opcode::LdRaw, Opcode::LdRawS]
        };
        let view = Some(self.resource(args[0])?.0);
        let mut words = Words::new();
        for (part, lanes) in parts(inst.ty) {
            let mut sources = self.address(args, part);
            sources.push(self.handle(args[0], lanes)?.following());
            words.extend(split(self.access(id, forms, Operation { view, ..forms[0].into() }, lanes, &sources)));
        }
        self.s.define_words(id, words);
        Ok(())
    }

    fn atomic(&mut self, id: InstId, atomic: Atomic, args: &[ir::Operand]) -> Result {
        let opcode = atomic_opcodes(atomic)[usize::from(self.s.is_used(id))];
        let words: Words =
            args[1..3].iter().filter_map(|part| part.get()).flat_map(|part| self.s.words(part)).collect();
        let address = self.s.gather(&words);
        let is_typed = matches!(self.resource(args[0])?.1.kind, ResourceKind::Typed { .. });
        let mut operands: SmallVec<[Operand; 5]> = SmallVec::new();
        operands.extend((opcode.destination_count() == 2).then(|| self.s.result(id)));
        operands.push(self.handle(args[0], 0)?);
        operands.push(if is_typed && address.count() == 1 { address.pick([0; 4]) } else { address });
        operands.extend([args[4], args[3]].into_iter().filter_map(|value| Some(self.s.plain(value.get()?))));
        self.effect(opcode, &operands);
        Ok(())
    }
}
