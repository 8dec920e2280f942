//! The portable back end: a value is four 128-bit vectors, or one if it is uniform.

use super::lanes::{Access, Binary, Code, Exit, FRAME, Inst, Unary, Val};
use super::{denormals, failure, runtime};
use crate::Stop;
use crate::batch::{LANES, Row};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, I8X16, I32, I32X4};
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, Endianness, InstBuilder, MemFlags, SigRef, Signature};
use cranelift_codegen::ir::{StackSlotData, StackSlotKind, Type, Value};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};

const PARTS: usize = LANES / 4;

/// Takes this many words of the machine, and gives nothing.
pub(super) fn signature(module: &JITModule, words: usize) -> Signature {
    let mut signature = module.make_signature();
    signature.params = vec![AbiParam::new(module.isa().pointer_type()); words];
    signature
}

pub(super) fn compile(code: &Code, module: &mut JITModule, id: FuncId) -> Result<(), Stop> {
    let (mut context, pointer) = (module.make_context(), module.isa().pointer_type());
    let function = &mut context.func;
    function.signature = signature(module, 3);
    let signatures = [0, 1, 2].map(|words| function.import_signature(signature(module, words)));
    let blocks: Vec<Block> = code.blocks.iter().map(|_| function.dfg.make_block()).collect();
    let [frame, bases, caller] = [(); 3].map(|()| function.dfg.append_block_param(blocks[0], pointer));
    let slot = function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 4, 2));
    let mut at = FuncCursor::new(function);
    at.insert_block(blocks[0]);
    let sink = at.ins().stack_addr(pointer, slot, 0);
    let values = vec![[frame; PARTS]; code.values.len()];
    let mut writer = Writer { code, at, values, pointer, frame, bases, caller, sink, signatures };
    (0..blocks.len()).for_each(|index| writer.block(index, &blocks));
    module.define_function(id, &mut context).map_err(failure)
}

struct Writer<'a> {
    code: &'a Code,
    at: FuncCursor<'a>,
    /// All are `i32x4`.
    values: Vec<[Value; PARTS]>,
    pointer: Type,
    frame: Value,
    bases: Value,
    caller: Value,
    /// Takes the stores of lanes that are off.
    sink: Value,
    /// By the number of arguments.
    signatures: [SigRef; 3],
}

fn row_offset(row: u32, part: usize) -> i32 {
    (row as usize * size_of::<Row>() + 16 * part) as i32
}

impl Writer<'_> {
    fn parts(&self, value: Val) -> usize {
        if self.code.is_uniform(value) { 1 } else { PARTS }
    }

    fn define(&mut self, value: Val, mut part: impl FnMut(&mut Self, usize) -> Value) {
        let mut parts = [part(self, 0); PARTS];
        (1..self.parts(value)).for_each(|index| parts[index] = part(self, index));
        self.values[value.index()] = parts;
    }

    fn block(&mut self, index: usize, blocks: &[Block]) {
        let block = &self.code.blocks[index];
        if index > 0 {
            self.at.insert_block(blocks[index]);
        }
        for &param in &block.params {
            self.define(param, |this, _| this.at.func.dfg.append_block_param(blocks[index], I32X4));
        }
        block.insts.iter().for_each(|&value| self.inst(value));
        match &block.exit {
            Exit::Return => self.at.ins().return_(&[]),
            Exit::Jump(target, args) => {
                let mut parts = Vec::new();
                for (&param, &arg) in self.code.blocks[*target].params.iter().zip(args) {
                    (0..self.parts(param)).for_each(|part| parts.push(BlockArg::Value(self.get(arg, part))));
                }
                self.at.ins().jump(blocks[*target], &parts)
            }
            &Exit::Branch { mask, if_any, if_none } => {
                let mut union = self.get(mask, 0);
                for part in 1..self.parts(mask) {
                    let more = self.get(mask, part);
                    union = self.at.ins().bor(union, more);
                }
                let signs = self.at.ins().vhigh_bits(I32, union);
                self.at.ins().brif(signs, blocks[if_any], &[], blocks[if_none], &[])
            }
        };
    }

    fn constant(&mut self, words: [u32; 4]) -> Value {
        let constant = self.at.func.dfg.constants.insert(words.map(u32::to_le_bytes).as_flattened().into());
        self.at.ins().vconst(I32X4, constant)
    }

    fn broadcast(&mut self, address: Value, offset: i32) -> Value {
        let word = self.at.ins().load(I32, MemFlags::new().with_notrap(), address, offset);
        self.at.ins().splat(I32X4, word)
    }

    fn get(&mut self, value: Val, part: usize) -> Value {
        match self.code.inst(value) {
            Inst::Const(bits) => self.constant([bits; 4]),
            Inst::Lane => self.constant([0, 1, 2, 3].map(|lane| 4 * part as u32 + lane)),
            Inst::Word(word) => self.broadcast(self.frame, 4 * word as i32),
            Inst::Row(row) => self.at.ins().load(I32X4, MemFlags::trusted(), self.frame, row_offset(row, part)),
            _ => self.values[value.index()][part],
        }
    }

    fn cast(&mut self, ty: Type, value: Value) -> Value {
        if self.at.func.dfg.value_type(value) == ty {
            return value;
        }
        self.at.ins().bitcast(ty, MemFlags::new().with_endianness(Endianness::Little), value)
    }

    fn inst(&mut self, value: Val) {
        let (frame, flags) = (self.frame, MemFlags::trusted());
        match self.code.inst(value) {
            Inst::Unary(op, a) => self.define(value, |this, part| this.unary(op, a, part)),
            Inst::Binary(op, a, b) => self.define(value, |this, part| this.binary(op, [a, b], part)),
            Inst::Select(mask, a, b) => self.define(value, |this, part| {
                let [mask, a, b] = [mask, a, b].map(|operand| this.get(operand, part));
                this.at.ins().bitselect(mask, a, b)
            }),
            Inst::LoadRow(row) => {
                self.define(value, |this, part| this.at.ins().load(I32X4, flags, frame, row_offset(row, part)))
            }
            Inst::LoadFirst(row) => self.define(value, |this, _| this.broadcast(frame, row_offset(row, 0))),
            Inst::StoreRow(row, stored) => (0..PARTS).for_each(|part| {
                let stored = self.get(stored, part);
                self.at.ins().store(flags, stored, frame, row_offset(row, part));
            }),
            Inst::LoadShared { base, offset } => self.define(value, |this, _| {
                let (base, offsets) = (this.base(base), this.get(offset, 0));
                let address = this.address(base, offsets, 0);
                this.broadcast(address, 0)
            }),
            Inst::Gather(access) => self.define(value, |this, part| this.gather(access, part)),
            Inst::Scatter(access, stored) => (0..PARTS).for_each(|part| self.scatter(access, stored, part)),
            Inst::Call(site) => {
                let site = self.at.ins().iconst(self.pointer, i64::from(site));
                self.call(runtime::call as *const (), &[self.caller, site]);
            }
            Inst::CountTurn(row) => self.count_turn(row_offset(row, 0)),
            Inst::FlushDenormals(flushes) => self.call(denormals::switch(flushes), &[]),
            Inst::Const(_) | Inst::Word(_) | Inst::Row(_) | Inst::Lane | Inst::Param => {}
        }
    }

    fn call(&mut self, function: *const (), args: &[Value]) {
        let callee = self.at.ins().iconst(self.pointer, function as i64);
        self.at.ins().call_indirect(self.signatures[args.len()], callee, args);
    }

    fn count_turn(&mut self, offset: i32) {
        let [ask, resume, stop, on] = [(); 4].map(|()| self.at.func.dfg.make_block());
        let turns = self.at.ins().load(I32, MemFlags::trusted(), self.frame, offset);
        let left = self.at.ins().iadd_imm(turns, -1);
        self.at.ins().store(MemFlags::trusted(), left, self.frame, offset);
        self.at.ins().brif(left, on, &[], ask, &[]);

        self.at.insert_block(ask);
        if self.code.flushes {
            self.call(denormals::switch(false), &[]);
        }
        self.call(runtime::renew_turns as *const (), &[self.caller]);
        let granted = self.at.ins().load(I32, MemFlags::trusted(), self.frame, offset);
        self.at.ins().brif(granted, resume, &[], stop, &[]);

        self.at.insert_block(stop);
        self.at.ins().return_(&[]);

        self.at.insert_block(resume);
        if self.code.flushes {
            self.call(denormals::switch(true), &[]);
        }
        self.at.ins().jump(on, &[]);

        [ask, resume, stop].into_iter().for_each(|block| self.at.func.layout.set_cold(block));
        self.at.insert_block(on);
    }

    fn unary(&mut self, op: Unary, operand: Val, part: usize) -> Value {
        let bits = self.get(operand, part);
        let float = self.cast(F32X4, bits);
        let ins = self.at.ins();
        let result = match op {
            Unary::Sqrt => ins.sqrt(float),
            Unary::Floor => ins.floor(float),
            Unary::Ceil => ins.ceil(float),
            Unary::Trunc => ins.trunc(float),
            Unary::Nearest => ins.nearest(float),
            Unary::ToFloat => ins.fcvt_from_sint(F32X4, bits),
            Unary::ToInt => ins.fcvt_to_sint_sat(I32X4, float),
            Unary::ShiftLeft(count) => ins.ishl_imm(bits, i64::from(count)),
            Unary::ShiftRight(count) => ins.ushr_imm(bits, i64::from(count)),
            Unary::ShiftRightSigned(count) => ins.sshr_imm(bits, i64::from(count)),
            Unary::Quad(lanes) => {
                let sources: [u8; 16] = std::array::from_fn(|byte| (lanes >> (byte / 4 * 2) & 3) * 4 + byte as u8 % 4);
                let (sources, bytes) = (self.at.func.dfg.immediates.push(sources[..].into()), self.cast(I8X16, bits));
                self.at.ins().shuffle(bytes, bytes, sources)
            }
        };
        self.cast(I32X4, result)
    }

    fn binary(&mut self, op: Binary, operands: [Val; 2], part: usize) -> Value {
        let [a, b] = operands.map(|operand| self.get(operand, part));
        let [x, y] = [a, b].map(|bits| self.cast(F32X4, bits));
        let ins = self.at.ins();
        let result = match op {
            Binary::FAdd => ins.fadd(x, y),
            Binary::FSub => ins.fsub(x, y),
            Binary::FMul => ins.fmul(x, y),
            Binary::FDiv => ins.fdiv(x, y),
            // Cranelift's own minimum and maximum pass a NaN on.
            Binary::FMin | Binary::FMax => {
                let is_first = if op == Binary::FMin {
                    ins.fcmp(FloatCC::LessThan, x, y)
                } else {
                    ins.fcmp(FloatCC::LessThan, y, x)
                };
                let is_first = self.cast(F32X4, is_first);
                // Adding -0 changes nothing, except that it flushes a denormal as the other back end does.
                let (chosen, zeros) = (self.at.ins().bitselect(is_first, x, y), self.constant([1 << 31; 4]));
                let zeros = self.cast(F32X4, zeros);
                self.at.ins().fadd(chosen, zeros)
            }
            Binary::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Binary::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
            Binary::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Binary::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::And => ins.band(a, b),
            Binary::NotAnd => ins.band_not(b, a),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Eq => ins.icmp(IntCC::Equal, a, b),
            Binary::Gt => ins.icmp(IntCC::SignedGreaterThan, a, b),
            Binary::SMin => ins.smin(a, b),
            Binary::SMax => ins.smax(a, b),
            Binary::UMin => ins.umin(a, b),
            Binary::UMax => ins.umax(a, b),
            // Its vectors shift by one count only.
            Binary::ShiftLeft | Binary::ShiftRight | Binary::ShiftRightSigned => (0..4).fold(a, |shifted, lane| {
                let [word, count] = [a, b].map(|vector| self.at.ins().extractlane(vector, lane));
                let word = match op {
                    Binary::ShiftLeft => self.at.ins().ishl(word, count),
                    Binary::ShiftRight => self.at.ins().ushr(word, count),
                    _ => self.at.ins().sshr(word, count),
                };
                self.at.ins().insertlane(shifted, word, lane)
            }),
        };
        self.cast(I32X4, result)
    }

    fn base(&mut self, base: u32) -> Value {
        match base {
            FRAME => self.frame,
            _ => {
                self.at.ins().load(self.pointer, MemFlags::trusted(), self.bases, (base * self.pointer.bytes()) as i32)
            }
        }
    }

    fn address(&mut self, base: Value, offsets: Value, lane: u8) -> Value {
        let offset = self.at.ins().extractlane(offsets, lane);
        let offset = self.at.ins().uextend(self.pointer, offset);
        self.at.ins().iadd(base, offset)
    }

    /// A lane that is off reads the first word, which every memory has, and drops it.
    fn gather(&mut self, access: Access, part: usize) -> Value {
        let (base, offsets, mask) =
            (self.base(access.base), self.get(access.offset, part), self.get(access.mask, part));
        let offsets = self.at.ins().band(offsets, mask);
        let words = (0..4).fold(offsets, |words, lane| {
            let address = self.address(base, offsets, lane);
            let word = self.at.ins().load(I32, MemFlags::new().with_notrap(), address, 0);
            self.at.ins().insertlane(words, word, lane)
        });
        self.at.ins().band(words, mask)
    }

    fn scatter(&mut self, access: Access, stored: Val, part: usize) {
        let (base, [offsets, mask, words]) =
            (self.base(access.base), [access.offset, access.mask, stored].map(|it| self.get(it, part)));
        for lane in 0..4 {
            let [is_on, word] = [mask, words].map(|vector| self.at.ins().extractlane(vector, lane));
            let address = self.address(base, offsets, lane);
            let address = self.at.ins().select(is_on, address, self.sink);
            self.at.ins().store(MemFlags::new().with_notrap(), word, address, 0);
        }
    }
}
