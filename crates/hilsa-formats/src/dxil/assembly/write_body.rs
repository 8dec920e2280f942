//! The block of one function.

use super::bit_writer::rotate;
use super::write::Writer;
use super::{Assembly, Body, Instruction, Ty, Val, ValKind};
use crate::dxil::Opcode;
use crate::dxil::read::{ATTACHMENTS, FUNCTION};

/// An atomic is not volatile, sequentially consistent, and seen by other threads.
const ATOMIC: [u64; 3] = [0, 6, 1];

/// Turns the operands of one function's instructions into the fields of their records.
struct Encoder<'a> {
    assembly: &'a Assembly,
    body: &'a Body,
    module_numbers: &'a [u32],
    first_argument: u32,
    results: Vec<u32>,
    /// The number of the next result.
    next: u32,
}

impl Writer<'_> {
    pub fn body(&mut self, function: Val, body: &Body) {
        let first_argument = self.values.len() as u32;
        let (first_result, mut results) = (first_argument + body.parameters.len() as u32, vec![0; body.stored.len()]);
        let with_results = body.order.iter().filter(|&&index| body.stored[index as usize].instruction.ty != Ty::VOID);
        with_results.zip(first_result..).for_each(|(&index, number)| results[index as usize] = number);
        let (assembly, module_numbers) = (self.assembly, &self.value_numbers[..]);
        let mut encoder = Encoder { assembly, body, module_numbers, first_argument, results, next: first_result };
        let (mut fields, mut attachments) = (Vec::new(), Vec::new());
        self.out.enter(FUNCTION);
        self.out.record(1, &[body.block_count.into()]);
        for ((instruction, operands, tag), index) in body.iter().zip(0..) {
            fields.clear();
            let code = encoder.encode(instruction, operands, &mut fields);
            self.out.record(code, &fields);
            encoder.next += u32::from(instruction.ty != Ty::VOID);
            attachments.extend(instruction.attachment.map(|(kind, node)| [index, kind as u64, self.node(node) - 1]));
            if let Some(at) = self.contents.locations.and_then(|locations| locations.get(&(function, tag))) {
                self.out.record(35, &[at.line.into(), at.column.into(), self.node(at.scope), 0]);
            }
        }
        if !attachments.is_empty() {
            self.out.enter(ATTACHMENTS);
            attachments.iter().for_each(|fields| self.out.record(11, fields));
            self.out.leave();
        }
        self.out.leave();
    }
}

impl Encoder<'_> {
    /// The number of a value or a block.
    fn absolute(&self, value: Val) -> u64 {
        u64::from(match value.kind() {
            ValKind::OfModule => self.module_numbers[value.index()],
            ValKind::Instruction => self.results[value.index()],
            ValKind::Argument => self.first_argument + value.index() as u32,
            ValKind::Label => self.body.blocks[value.index()],
        })
    }

    /// How far back a value is, which wraps around for a later one.
    fn relative(&self, value: Val) -> u64 {
        u64::from(self.next).wrapping_sub(self.absolute(value))
    }

    fn type_of(&self, value: Val) -> Ty {
        self.body.type_of(self.assembly, value)
    }

    fn pointee(&self, pointer: Val) -> u64 {
        self.assembly.pointee(self.type_of(pointer)).0.0.into()
    }

    fn alignment(&self, ty: Ty) -> u64 {
        u64::from(self.assembly.size_and_alignment(ty).1.ilog2()) + 1
    }

    /// Fills `out`, and gives the code of the record.
    fn encode(&self, instruction: &Instruction, operands: &[Val], out: &mut Vec<u64>) -> u32 {
        const CALL_HAS_EXPLICIT_TYPE: u64 = 1 << 15;
        const ALLOCA_HAS_EXPLICIT_TYPE: u64 = 1 << 6;
        let (ty, detail) = (u64::from(instruction.ty.0), u64::from(instruction.detail));
        let mut record = |code: u32, before: &[u64], values: &[Val], after: &[u64]| {
            out.extend(before);
            for (index, &value) in values.iter().enumerate() {
                out.push(u64::from(self.relative(value) as u32));
                if self.absolute(value) >= self.next.into() && states_type(instruction.opcode, index) {
                    out.push(self.type_of(value).0.into());
                }
            }
            out.extend(after);
            code
        };
        let flags = 1 + usize::from(detail != 0);
        match instruction.opcode {
            Opcode::Binary(binary) => record(2, &[], operands, &[binary as u64, detail][..flags]),
            Opcode::Cast(cast) => record(3, &[], operands, &[ty, cast as u64]),
            Opcode::Compare(predicate) => record(28, &[], operands, &[predicate as u64, detail][..flags]),
            Opcode::Select => record(29, &[], &[operands[1], operands[2], operands[0]], &[]),
            Opcode::ElementPointer => record(43, &[detail, self.pointee(operands[0])], operands, &[]),
            Opcode::ExtractElement => record(6, &[], operands, &[]),
            Opcode::InsertElement => record(7, &[], operands, &[]),
            Opcode::Shuffle => record(8, &[], operands, &[]),
            Opcode::ExtractValue => record(26, &[], operands, &[detail]),
            Opcode::InsertValue => record(27, &[], operands, &[detail]),
            Opcode::Alloca => {
                let ((contents, _), count) = (self.assembly.pointee(instruction.ty), self.absolute(operands[0]));
                let alignment = self.alignment(contents) | ALLOCA_HAS_EXPLICIT_TYPE;
                record(19, &[contents.0.into(), Ty::I32.0.into(), count, alignment], &[], &[])
            }
            Opcode::Load => record(20, &[], operands, &[ty, self.alignment(instruction.ty), detail]),
            Opcode::Store => {
                record(44, &[], &[operands[1], operands[0]], &[self.alignment(self.type_of(operands[0])), detail])
            }
            Opcode::Modify(change) => record(38, &[], operands, &[change as u64, ATOMIC[0], ATOMIC[1], ATOMIC[2]]),
            Opcode::CompareExchange => record(46, &[], operands, &[ATOMIC[0], ATOMIC[1], ATOMIC[2], ATOMIC[1], 0]),
            Opcode::Fence => record(36, &ATOMIC[1..], &[], &[]),
            Opcode::Call => record(34, &[0, CALL_HAS_EXPLICIT_TYPE, self.pointee(operands[0])], operands, &[]),
            Opcode::Return => record(10, &[], operands, &[]),
            Opcode::Unreachable => 15,
            Opcode::Branch => match *operands {
                [condition, yes, no] => record(11, &[self.absolute(yes), self.absolute(no)], &[condition], &[]),
                _ => record(11, &[self.absolute(operands[0])], &[], &[]),
            },
            Opcode::Switch => {
                record(12, &[self.type_of(operands[0]).0.into()], &operands[..1], &[]);
                out.extend(operands[1..].iter().map(|&it| self.absolute(it)));
                12
            }
            Opcode::Phi => {
                let edge = |pair: &[Val]| [rotate(self.relative(pair[0]) as i64), self.absolute(pair[1])];
                out.extend([ty].into_iter().chain(operands.chunks_exact(2).flat_map(edge)));
                16
            }
        }
    }
}

/// Whether the operand at `index` of a record is followed by its type, if its value is defined later.
fn states_type(opcode: Opcode, index: usize) -> bool {
    match opcode {
        Opcode::Branch | Opcode::Switch => false,
        Opcode::Binary(_) | Opcode::Compare(_) | Opcode::Modify(_) | Opcode::Call => index == 0,
        Opcode::Select | Opcode::InsertElement | Opcode::Shuffle => index != 1,
        Opcode::CompareExchange => index < 2,
        _ => true,
    }
}
