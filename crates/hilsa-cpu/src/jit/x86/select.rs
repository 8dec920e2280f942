//! Chooses machine instructions for the lane form.

use super::Width;
use super::machine::Arg::{self, Any, Byte, Def, Fixed, Indexed, Low, Memory, Update, Use};
use super::machine::{Function, Kind, Masking};
use crate::batch::{LANES, Row};
use crate::jit::denormals::control_word;
use crate::jit::lanes::{Access, Binary, Code as Lanes, Exit, FRAME, Inst, Unary, Val};
use iced_x86::Code::{self, *};
use iced_x86::{MemoryOperand, Register};
use regalloc2::{Block, VReg};
use rustc_hash::FxHashMap;

/// Where a scatter without AVX-512 lays out its offsets, mask and words, and drops those of lanes that are off.
pub(super) const SCRATCH_ROWS: usize = 4;
const ROW: usize = size_of::<Row>();
const K1: Arg = Fixed(Register::K1);

pub(super) fn select(code: &Lanes, width: Width, scratch_row: usize) -> (Function, Box<[Row]>) {
    let mut selector = Selector {
        code,
        width,
        function: Function::new(width, code.blocks.len()),
        registers: vec![[VReg::invalid(); 2]; code.values.len()],
        pool: vec![Row::from_fn(|lane| lane as u32)],
        pooled: FxHashMap::default(),
        scratch: scratch_row * ROW,
    };
    (0..code.blocks.len()).for_each(|index| selector.block(index));
    (selector.function, selector.pool.into())
}

struct Selector<'a> {
    code: &'a Lanes,
    width: Width,
    function: Function,
    registers: Vec<[VReg; 2]>,
    /// The lanes' numbers, and then constants.
    pool: Vec<Row>,
    pooled: FxHashMap<u32, usize>,
    scratch: usize,
}

fn at(base: Register, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, offset as i64)
}

fn in_frame(offset: usize) -> Arg {
    Memory(at(Register::RBX, offset))
}

impl Selector<'_> {
    fn all_parts(&self) -> usize {
        ROW / self.width.bytes()
    }

    fn parts(&self, value: Val) -> usize {
        if self.code.is_uniform(value) { 1 } else { self.all_parts() }
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.function.push_plain(code, args, Masking::None);
    }

    /// An instruction that has one form for each width, and a new register as its first operand.
    fn make(&mut self, [avx2, avx512]: [Code; 2], sources: &[Arg]) -> VReg {
        let (result, mut args) = (self.function.register(), [K1; 4]);
        args[0] = Def(result);
        args[1..=sources.len()].copy_from_slice(sources);
        self.emit(self.width.choose(avx2, avx512), &args[..=sources.len()]);
        result
    }

    fn load(&mut self, from: Arg) -> VReg {
        match from {
            Memory(word) if word.is_broadcast => self.broadcast(MemoryOperand { is_broadcast: false, ..word }),
            _ => self.make([VEX_Vmovaps_ymm_ymmm256, EVEX_Vmovaps_zmm_k1z_zmmm512], &[from]),
        }
    }

    fn store(&mut self, offset: usize, value: VReg) {
        let code = self.width.choose(VEX_Vmovaps_ymmm256_ymm, EVEX_Vmovaps_zmmm512_k1z_zmm);
        self.emit(code, &[in_frame(offset), Use(value)]);
    }

    fn broadcast(&mut self, word: MemoryOperand) -> VReg {
        self.make([VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32], &[Memory(word)])
    }

    fn constant(&mut self, bits: u32) -> Arg {
        let row = *self.pooled.entry(bits).or_insert_with(|| {
            self.pool.push(Row::splat(bits));
            self.pool.len() - 1
        });
        Memory(at(Register::R14, row * ROW))
    }

    /// A value as an operand that may be memory.
    fn source(&mut self, value: Val, part: usize) -> Arg {
        let within = part * self.width.bytes();
        match self.code.inst(value) {
            Inst::Const(bits) => self.constant(bits),
            Inst::Lane => Memory(at(Register::R14, within)),
            Inst::Row(row) => in_frame(row as usize * ROW + within),
            Inst::Word(word) if self.width == Width::Avx2 => Use(self.broadcast(at(Register::RBX, 4 * word as usize))),
            Inst::Word(word) => Memory(MemoryOperand { is_broadcast: true, ..at(Register::RBX, 4 * word as usize) }),
            _ => Any(self.registers[value.index()][part]),
        }
    }

    fn register(&mut self, value: Val, part: usize) -> VReg {
        match self.source(value, part) {
            Any(register) | Use(register) => register,
            memory => self.load(memory),
        }
    }

    fn define(&mut self, value: Val, mut part: impl FnMut(&mut Self, usize) -> VReg) {
        let first = part(self, 0);
        self.registers[value.index()] = [first, if self.parts(value) > 1 { part(self, 1) } else { first }];
    }

    fn block(&mut self, index: usize) {
        let (block, first) = (&self.code.blocks[index], self.function.insts.len());
        for &param in &block.params {
            self.define(param, |this, _| {
                let register = this.function.register();
                this.function.blocks[index].params.push(register);
                register
            });
        }
        block.insts.iter().for_each(|&value| self.inst(value));
        let (kind, successors) = match &block.exit {
            Exit::Return => (Kind::Return, Vec::new()),
            Exit::Jump(target, args) => {
                for (&param, &arg) in self.code.blocks[*target].params.iter().zip(args) {
                    for part in 0..self.parts(param) {
                        let register = self.register(arg, part);
                        self.function.blocks[index].passed.push(register);
                    }
                }
                (Kind::Jump, vec![*target])
            }
            &Exit::Branch { mask, if_any, if_none } => {
                self.test(mask);
                (Kind::Branch, vec![if_any, if_none])
            }
        };
        self.function.push(kind);
        let blocks = &mut self.function.blocks;
        successors.iter().for_each(|&target| blocks[target].predecessors.push(Block::new(index)));
        blocks[index].successors = successors.into_iter().map(Block::new).collect();
        blocks[index].insts = first..self.function.insts.len();
    }

    fn set_k1(&mut self, mask: Val) {
        let mask = self.register(mask, 0);
        self.emit(EVEX_Vpmovd2m_kr_zmm, &[K1, Use(mask)]);
    }

    /// Sets the zero flag if no lane is on.
    fn test(&mut self, mask: Val) {
        if self.width == Width::Avx512 {
            self.set_k1(mask);
            return self.emit(VEX_Kortestw_kr_kr, &[K1, K1]);
        }
        let mut union = self.register(mask, 0);
        if self.parts(mask) > 1 {
            let rest = self.source(mask, 1);
            union = self.make([VEX_Vpor_ymm_ymm_ymmm256; 2], &[Use(union), rest]);
        }
        self.emit(VEX_Vtestps_ymm_ymmm256, &[Use(union), Use(union)]);
    }

    fn inst(&mut self, value: Val) {
        let bytes = self.width.bytes();
        match self.code.inst(value) {
            Inst::Unary(op, a) => self.define(value, |this, part| this.unary(op, a, part)),
            Inst::Binary(op, a, b) => self.define(value, |this, part| this.binary(op, a, b, part)),
            Inst::Select(mask, a, b) => self.define(value, |this, part| this.blend(mask, a, b, part)),
            Inst::LoadRow(row) => {
                self.define(value, |this, part| this.load(in_frame(row as usize * ROW + part * bytes)))
            }
            Inst::LoadFirst(row) => self.define(value, |this, _| this.broadcast(at(Register::RBX, row as usize * ROW))),
            Inst::StoreRow(row, stored) => self.store_row(row as usize * ROW, stored),
            Inst::LoadShared { base, offset } => {
                let word = self.first_address(base, offset);
                self.define(value, |this, _| this.broadcast(word));
            }
            Inst::Gather(access) if access.is_run => {
                let first = self.first_address(access.base, access.offset);
                self.define(value, |this, part| this.load_run(first, access.mask, part));
            }
            Inst::Gather(access) => self.define(value, |this, part| this.gather(access, part)),
            Inst::Scatter(access, stored) if access.is_run => self.store_run(access, stored),
            Inst::Scatter(access, stored) => self.scatter(access, stored),
            Inst::Call(site) => self.function.push(Kind::Call(site)),
            Inst::CountTurn(row) => self.function.push(Kind::CountTurn(row as usize * ROW)),
            Inst::FlushDenormals(flushes) => {
                let word = self.constant(control_word(flushes));
                self.emit(VEX_Vldmxcsr_m32, &[word]);
            }
            Inst::Const(_) | Inst::Word(_) | Inst::Row(_) | Inst::Lane | Inst::Param => {}
        }
    }

    fn store_row(&mut self, offset: usize, value: Val) {
        for part in 0..self.all_parts() {
            let register = self.register(value, part);
            self.store(offset + part * self.width.bytes(), register);
        }
    }

    fn unary(&mut self, op: Unary, operand: Val, part: usize) -> VReg {
        const ROUND: [Code; 2] = [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae];
        let (codes, byte) = match op {
            Unary::Sqrt => ([VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er], None),
            Unary::Nearest => (ROUND, Some(8)),
            Unary::Floor => (ROUND, Some(9)),
            Unary::Ceil => (ROUND, Some(10)),
            Unary::Trunc => (ROUND, Some(11)),
            Unary::ToFloat => ([VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er], None),
            Unary::ToInt => ([VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae], None),
            Unary::ShiftLeft(count) => ([VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8], Some(count)),
            Unary::ShiftRight(count) => ([VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8], Some(count)),
            Unary::ShiftRightSigned(count) => {
                ([VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8], Some(count))
            }
            Unary::Quad(lanes) => ([VEX_Vpshufd_ymm_ymmm256_imm8, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8], Some(lanes)),
        };
        let sources = [Use(self.register(operand, part)), Byte(byte.unwrap_or(0))];
        self.make(codes, &sources[..1 + usize::from(byte.is_some())])
    }

    fn binary(&mut self, op: Binary, a: Val, b: Val, part: usize) -> VReg {
        const COMPARE: [Code; 2] = [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae];
        let codes = match op {
            Binary::FAdd => [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
            Binary::FSub => [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
            Binary::FMul => [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
            Binary::FDiv => [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
            Binary::FMin => [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
            Binary::FMax => [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
            Binary::FEq | Binary::FNe | Binary::FLt | Binary::FLe => COMPARE,
            Binary::Add => [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
            Binary::Sub => [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
            Binary::Mul => [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
            Binary::And => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
            Binary::NotAnd => [VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32],
            Binary::Or => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
            Binary::Xor => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
            Binary::Eq => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, EVEX_Vpcmpeqd_kr_k1_zmm_zmmm512b32],
            Binary::Gt => [VEX_Vpcmpgtd_ymm_ymm_ymmm256, EVEX_Vpcmpgtd_kr_k1_zmm_zmmm512b32],
            Binary::SMin => [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32],
            Binary::SMax => [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32],
            Binary::UMin => [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
            Binary::UMax => [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
            Binary::ShiftLeft => [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
            Binary::ShiftRight => [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
            Binary::ShiftRightSigned => [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32],
        };
        let predicate = match op {
            Binary::FLt => 1,
            Binary::FLe => 2,
            Binary::FNe => 4,
            _ => 0,
        };
        let args = [K1, Use(self.register(a, part)), self.source(b, part), Byte(predicate)];
        let args = &args[..3 + usize::from(codes == COMPARE)];
        if self.width == Width::Avx512 && (codes == COMPARE || matches!(op, Binary::Eq | Binary::Gt)) {
            self.emit(codes[1], args);
            return self.make([EVEX_Vpmovm2d_zmm_kr; 2], &[K1]);
        }
        self.make(codes, &args[1..])
    }

    fn blend(&mut self, mask: Val, a: Val, b: Val, part: usize) -> VReg {
        /// The truth table of `if second { third } else { first }`.
        const CHOOSE: u8 = 0xb8;
        let (mask, a, b) = (self.register(mask, part), self.source(a, part), self.register(b, part));
        if self.width == Width::Avx2 {
            return self.make([VEX_Vblendvps_ymm_ymm_ymmm256_ymm; 2], &[Use(b), a, Use(mask)]);
        }
        let result = self.function.register();
        self.emit(EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, &[Update(result, b), Use(mask), a, Byte(CHOOSE)]);
        result
    }

    fn base(&mut self, base: u32) -> Register {
        if base == FRAME {
            return Register::RBX;
        }
        self.emit(Mov_r64_rm64, &[Fixed(Register::RAX), Memory(at(Register::R12, 8 * base as usize))]);
        Register::RAX
    }

    /// The word of lane 0, which may lie before the base if that lane is off.
    fn first_address(&mut self, base: u32, offset: Val) -> MemoryOperand {
        let offsets = self.register(offset, 0);
        self.emit(self.width.choose(VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm), &[Fixed(Register::ECX), Low(offsets)]);
        self.emit(Movsxd_r64_rm32, &[Fixed(Register::RCX), Fixed(Register::ECX)]);
        MemoryOperand::with_base_index(self.base(base), Register::RCX)
    }

    fn part_of(&self, first: MemoryOperand, part: usize) -> Arg {
        Memory(MemoryOperand { displacement: (part * self.width.bytes()) as i64, displ_size: 1, ..first })
    }

    fn load_run(&mut self, first: MemoryOperand, mask: Val, part: usize) -> VReg {
        if self.width == Width::Avx2 {
            let mask = self.register(mask, part);
            return self.make([VEX_Vpmaskmovd_ymm_ymm_m256; 2], &[Use(mask), self.part_of(first, part)]);
        }
        self.set_k1(mask);
        let result = self.function.register();
        self.function.push_plain(EVEX_Vmovups_zmm_k1z_zmmm512, &[Def(result), Memory(first)], Masking::Zero);
        result
    }

    fn store_run(&mut self, access: Access, stored: Val) {
        let first = self.first_address(access.base, access.offset);
        for part in 0..self.all_parts() {
            let words = Use(self.register(stored, part));
            if self.width == Width::Avx2 {
                let mask = self.register(access.mask, part);
                self.emit(VEX_Vpmaskmovd_m256_ymm_ymm, &[self.part_of(first, part), Use(mask), words]);
            } else {
                self.set_k1(access.mask);
                self.function.push_plain(EVEX_Vmovups_zmmm512_k1z_zmm, &[Memory(first), words], Masking::Merge);
            }
        }
    }

    fn gather(&mut self, access: Access, part: usize) -> VReg {
        let (zero, result) = (self.constant(0), self.function.register());
        let (words, offsets) = (Update(result, self.load(zero)), self.register(access.offset, part));
        let memory = Indexed(self.base(access.base), offsets);
        if self.width == Width::Avx2 {
            let (mask, kept) = (self.register(access.mask, part), Fixed(Register::YMM15));
            self.emit(VEX_Vmovaps_ymm_ymmm256, &[kept, Use(mask)]);
            self.emit(VEX_Vpgatherdd_ymm_vm32y_ymm, &[words, memory, kept]);
        } else {
            self.set_k1(access.mask);
            self.function.push_plain(EVEX_Vpgatherdd_zmm_k1_vm32z, &[words, memory], Masking::Merge);
        }
        result
    }

    fn scatter(&mut self, access: Access, stored: Val) {
        let base = self.base(access.base);
        if self.width == Width::Avx512 {
            let args = [Indexed(base, self.register(access.offset, 0)), Use(self.register(stored, 0))];
            self.set_k1(access.mask);
            return self.function.push_plain(EVEX_Vpscatterdd_vm32z_k1_zmm, &args, Masking::Merge);
        }
        let [offsets, masks, words, sink] = [0, 1, 2, 3].map(|row| self.scratch + row * ROW);
        [(offsets, access.offset), (masks, access.mask), (words, stored)]
            .into_iter()
            .for_each(|it| self.store_row(it.0, it.1));
        let [address, word, spare] = [Register::RCX, Register::EDX, Register::RSI].map(Fixed);
        self.emit(Lea_r64_m, &[spare, in_frame(sink)]);
        for lane in (0..LANES).map(|lane| 4 * lane) {
            self.emit(Mov_r32_rm32, &[Fixed(Register::ECX), in_frame(offsets + lane)]);
            self.emit(Add_r64_rm64, &[address, Fixed(base)]);
            self.emit(Cmp_rm8_imm8, &[in_frame(masks + lane), Byte(0)]);
            self.emit(Cmove_r64_rm64, &[address, spare]);
            self.emit(Mov_r32_rm32, &[word, in_frame(words + lane)]);
            self.emit(Mov_rm32_r32, &[Memory(at(Register::RCX, 0)), word]);
        }
    }
}
