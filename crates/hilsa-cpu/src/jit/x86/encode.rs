//! Writes machine instructions, with the registers that they were given.

use super::Width;
use super::machine::{Arg, Function, Kind, Masking};
use crate::jit::{denormals, runtime};
use iced_x86::Code::{self, *};
use iced_x86::Register::{self, ESI, K1, R12, R13, R14, RAX, RBX, RDI, RDX, RSI, RSP};
use iced_x86::{Encoder, IcedError, Instruction, MemoryOperand, OpKind};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output};

type Result<T = ()> = std::result::Result<T, IcedError>;

/// With the return address, these five leave the stack aligned for calls.
const SAVED: [Register; 5] = [RBX, R12, R13, R14, RAX];
/// Bytes of stack for all vector registers, and eight that align it again after a return address.
const SAVE_AREA: i32 = 32 * 64 + 8;

pub(super) fn encode(
    function: &Function,
    allocation: &Output,
    first_spill: usize,
    pool: u64,
    flushes: bool,
) -> Result<Vec<u8>> {
    let mut writer = Writer {
        function,
        allocation,
        first_spill,
        encoder: Encoder::new(64),
        length: 0,
        jumps: Vec::new(),
        turns: None,
    };
    SAVED.iter().try_for_each(|&register| writer.put(Instruction::with1(Push_r64, register)?))?;
    for (to, from) in [(RBX, RDI), (R12, RSI), (R13, RDX)] {
        writer.put(Instruction::with2(Mov_r64_rm64, to, from)?)?;
    }
    writer.put(Instruction::with2(Mov_r64_imm64, R14, pool)?)?;

    // The way out of a branch comes right after it. Set aside, it leaves the way on to fall through.
    let is_aside = |index: usize| index > 0 && function.blocks[index - 1].successors.len() == 2;
    let (aside, main): (Vec<_>, Vec<_>) = (0..function.blocks.len()).partition(|&index| is_aside(index));
    let order: Vec<_> = main.into_iter().chain(aside).collect();
    let mut starts = vec![0; function.blocks.len()];
    for (position, &index) in order.iter().enumerate() {
        starts[index] = writer.length;
        writer.block(Block::new(index), order.get(position + 1).copied())?;
    }
    if let Some(turns) = writer.turns {
        starts.push(writer.length);
        writer.renew_turns(turns, flushes)?;
        starts.push(writer.length);
        writer.abandon()?;
    }
    let mut bytes = writer.encoder.take_buffer();
    for (end, target) in writer.jumps {
        bytes[end - 4..end].copy_from_slice(&(starts[target].wrapping_sub(end) as u32).to_le_bytes());
    }
    Ok(bytes)
}

struct Writer<'a> {
    function: &'a Function,
    allocation: &'a Output,
    /// In bytes, within the frame.
    first_spill: usize,
    encoder: Encoder,
    length: usize,
    /// The end of each jump, and its block. After the last block come `renew_turns` and `abandon`.
    jumps: Vec<(usize, usize)>,
    /// Where the frame counts the turns of loops, if there are any.
    turns: Option<MemoryOperand>,
}

impl Writer<'_> {
    fn put(&mut self, instruction: Instruction) -> Result {
        self.length += self.encoder.encode(&instruction, 0)?;
        Ok(())
    }

    /// Goes straight past a block that does nothing but jump.
    fn jump(&mut self, code: Code, mut target: Block) -> Result {
        if let &[next] = &self.function.blocks[target.index()].successors[..]
            && self.allocation.block_insts_and_edits(self.function, target).count() == 1
        {
            target = next;
        }
        self.branch(code, target.index())
    }

    fn branch(&mut self, code: Code, target: usize) -> Result {
        self.put(Instruction::with_branch(code, 0)?)?;
        self.jumps.push((self.length, target));
        Ok(())
    }

    fn block(&mut self, block: Block, next: Option<usize>) -> Result {
        let (function, allocation) = (self.function, self.allocation);
        let successors = &function.blocks[block.index()].successors;
        for item in allocation.block_insts_and_edits(function, block) {
            let inst = match item {
                InstOrEdit::Inst(inst) => inst,
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.copy(from, to)?;
                    continue;
                }
            };
            match &function.insts[inst.index()].0 {
                Kind::Plain(code, args, masking) => {
                    self.plain(*code, &function.args[args.clone()], *masking, allocation.inst_allocs(inst))?
                }
                &Kind::Call(site) => self.call(site)?,
                Kind::Jump if Some(successors[0].index()) == next => {}
                Kind::Jump => self.jump(Jmp_rel32_64, successors[0])?,
                Kind::Branch if Some(successors[0].index()) == next => self.jump(Je_rel32_64, successors[1])?,
                Kind::Branch => self.jump(Jne_rel32_64, successors[0])?,
                &Kind::CountTurn(offset) => self.count_turn(MemoryOperand::with_base_displ(RBX, offset as i64))?,
                Kind::Return => self.leave()?,
            }
        }
        Ok(())
    }

    fn call(&mut self, site: u32) -> Result {
        self.put(Instruction::with(VEX_Vzeroupper))?;
        self.put(Instruction::with2(Mov_r64_rm64, RDI, R13)?)?;
        self.put(Instruction::with2(Mov_r32_imm32, ESI, site)?)?;
        self.call_function(runtime::call as *const ())
    }

    fn call_function(&mut self, function: *const ()) -> Result {
        self.put(Instruction::with2(Mov_r64_imm64, RAX, function as u64)?)?;
        self.put(Instruction::with1(Call_rm64, RAX)?)
    }

    fn leave(&mut self) -> Result {
        self.put(Instruction::with(VEX_Vzeroupper))?;
        SAVED.iter().rev().try_for_each(|&register| self.put(Instruction::with1(Pop_r64, register)?))?;
        self.put(Instruction::with(Retnq))
    }

    fn count_turn(&mut self, turns: MemoryOperand) -> Result {
        /// The bytes of the short jump and of the call.
        const PAST_THE_CALL: u64 = 2 + 5;
        self.turns = Some(turns);
        self.put(Instruction::with2(Sub_rm32_imm8, turns, 1)?)?;
        self.put(Instruction::with_branch(Jne_rel8_64, PAST_THE_CALL)?)?;
        self.branch(Call_rel32_64, self.function.blocks.len())
    }

    /// The subroutine that loops call when their turns are spent. Saving registers here keeps that out of the loops.
    fn renew_turns(&mut self, turns: MemoryOperand, flushes: bool) -> Result {
        let width = self.function.width;
        let saved = width.registers().map(|register| {
            let slot = MemoryOperand::with_base_displ(RSP, (register.hw_enc() * width.bytes()) as i64);
            [Arg::Memory(slot), Arg::Fixed(width.choose(Register::YMM0, Register::ZMM0) + register.hw_enc() as u32)]
        });
        let saved: Vec<_> = saved.collect();
        let store = width.choose(VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm);
        let load = width.choose(VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512);
        self.put(Instruction::with2(Sub_rm64_imm32, RSP, SAVE_AREA)?)?;
        saved.iter().try_for_each(|args| self.plain(store, args, Masking::None, &[]))?;
        self.put(Instruction::with(VEX_Vzeroupper))?;
        if flushes {
            self.call_function(denormals::switch(false))?;
        }
        self.put(Instruction::with2(Mov_r64_rm64, RDI, R13)?)?;
        self.call_function(runtime::renew_turns as *const ())?;
        self.put(Instruction::with2(Cmp_rm32_imm8, turns, 0)?)?;
        self.branch(Je_rel32_64, self.function.blocks.len() + 1)?;
        if flushes {
            self.call_function(denormals::switch(true))?;
        }
        saved.iter().try_for_each(|&[slot, register]| self.plain(load, &[register, slot], Masking::None, &[]))?;
        self.put(Instruction::with2(Add_rm64_imm32, RSP, SAVE_AREA)?)?;
        self.put(Instruction::with(Retnq))
    }

    /// Returns from inside `renew_turns`, past the loop that called it.
    fn abandon(&mut self) -> Result {
        self.put(Instruction::with2(Add_rm64_imm32, RSP, SAVE_AREA + 8)?)?;
        self.leave()
    }

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result {
        let code = match (self.function.width, to.is_reg()) {
            (Width::Avx2, true) => VEX_Vmovaps_ymm_ymmm256,
            (Width::Avx2, false) => VEX_Vmovaps_ymmm256_ymm,
            (Width::Avx512, true) => EVEX_Vmovaps_zmm_k1z_zmmm512,
            (Width::Avx512, false) => EVEX_Vmovaps_zmmm512_k1z_zmm,
        };
        self.plain(code, &[self.place(to), self.place(from)], Masking::None, &[])
    }

    fn place(&self, allocation: Allocation) -> Arg {
        let width = self.function.width;
        match allocation.as_stack() {
            Some(slot) => Arg::Memory(MemoryOperand::with_base_displ(
                RBX,
                (self.first_spill + slot.index() * width.bytes()) as i64,
            )),
            None => Arg::Fixed(vector(width.choose(Register::YMM0, Register::ZMM0), allocation)),
        }
    }

    fn plain(&mut self, code: Code, args: &[Arg], masking: Masking, allocations: &[Allocation]) -> Result {
        let mut instruction = Instruction::new();
        instruction.set_code(code);
        let mut allocations = allocations.iter().copied();
        let mut next = || allocations.next().unwrap_or(Allocation::none());
        for (&arg, position) in args.iter().zip(0..) {
            let arg = match arg {
                Arg::Def(_) | Arg::Use(_) | Arg::Any(_) => self.place(next()),
                Arg::Update(..) => self.place([next(), next()][0]),
                Arg::Low(_) => Arg::Fixed(vector(Register::XMM0, next())),
                Arg::Indexed(base, _) => {
                    let first = self.function.width.choose(Register::YMM0, Register::ZMM0);
                    Arg::Memory(MemoryOperand::with_base_index(base, vector(first, next())))
                }
                _ => arg,
            };
            match arg {
                Arg::Memory(memory) => {
                    instruction.set_op_kind(position, OpKind::Memory);
                    instruction.set_memory_base(memory.base);
                    instruction.set_memory_index(memory.index);
                    instruction.set_memory_displacement64(memory.displacement as u64);
                    instruction.set_memory_displ_size(memory.displ_size);
                    instruction.set_is_broadcast(memory.is_broadcast);
                }
                Arg::Byte(byte) => {
                    instruction.set_op_kind(position, OpKind::Immediate8);
                    instruction.set_immediate8(byte);
                }
                Arg::Fixed(register) => instruction.set_op_register(position, register),
                _ => {}
            }
        }
        if masking != Masking::None {
            instruction.set_op_mask(K1);
            instruction.set_zeroing_masking(masking == Masking::Zero);
        }
        self.put(instruction)
    }
}

fn vector(first: Register, allocation: Allocation) -> Register {
    first + allocation.as_reg().map_or(0, |register| register.hw_enc() as u32)
}
