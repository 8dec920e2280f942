//! Machine code flushes denormals by switching the processor's floating-point mode, which costs nothing in each
//! operation. Rust must never run in that mode, so the code switches back before each call and before it returns.

use super::lanes::{Code, Exit, Inst};

/// Adds the switches. Code flushes wherever it passes from block to block; within a block it switches only as needed.
pub(super) fn flush(code: &mut Code) {
    code.flushes = code.blocks.iter().flat_map(|block| &block.insts).any(|&value| code.inst(value).reads_floats());
    if !code.flushes {
        return;
    }
    let switches = [false, true].map(|flushes| code.define(Inst::FlushDenormals(flushes), None));
    for (index, block) in code.blocks.iter_mut().enumerate() {
        let (mut flushes, mut insts) = (index > 0, Vec::with_capacity(block.insts.len() + 2));
        let mut switch =
            |wanted: bool| (std::mem::replace(&mut flushes, wanted) != wanted).then_some(switches[usize::from(wanted)]);
        for &value in &block.insts {
            insts.extend(match code.values[value.index()] {
                Inst::Call(_) => switch(false),
                inst if inst.reads_floats() || matches!(inst, Inst::CountTurn(_)) => switch(true),
                _ => None,
            });
            insts.push(value);
        }
        insts.extend(switch(!matches!(block.exit, Exit::Return)));
        block.insts = insts;
    }
}

pub(super) use switches::*;

#[cfg(target_arch = "x86_64")]
mod switches {
    use std::arch::naked_asm;

    pub const CAN_FLUSH: bool = true;

    /// The value of `MXCSR`: every exception masked and already raised, since raising one anew is slow; and for
    /// flushing, the bits `FTZ` and `DAZ`.
    pub const fn control_word(flushes: bool) -> u32 {
        if flushes { 0x9fff } else { 0x1fbf }
    }

    #[unsafe(naked)]
    unsafe extern "C" fn start() {
        naked_asm!("push {}", "ldmxcsr [rsp]", "pop rax", "ret", const control_word(true))
    }

    #[unsafe(naked)]
    unsafe extern "C" fn stop() {
        naked_asm!("push {}", "ldmxcsr [rsp]", "pop rax", "ret", const control_word(false))
    }

    /// A function without arguments that sets the mode. Only machine code may call it.
    pub fn switch(flushes: bool) -> *const () {
        if flushes { start as *const () } else { stop as *const () }
    }
}

#[cfg(target_arch = "aarch64")]
mod switches {
    use std::arch::naked_asm;

    pub const CAN_FLUSH: bool = true;

    // Bit 24 of `FPCR` is `FZ`.
    #[unsafe(naked)]
    unsafe extern "C" fn start() {
        naked_asm!("mrs x9, fpcr", "orr x9, x9, #0x1000000", "msr fpcr, x9", "ret")
    }

    #[unsafe(naked)]
    unsafe extern "C" fn stop() {
        naked_asm!("mrs x9, fpcr", "and x9, x9, #0xfffffffffeffffff", "msr fpcr, x9", "ret")
    }

    /// A function without arguments that sets the mode. Only machine code may call it.
    pub fn switch(flushes: bool) -> *const () {
        if flushes { start as *const () } else { stop as *const () }
    }
}

/// Other processors have no such mode, and are left to the interpreter.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod switches {
    pub const CAN_FLUSH: bool = false;

    pub fn switch(_flushes: bool) -> *const () {
        unreachable!("no machine code is made for this processor")
    }
}
