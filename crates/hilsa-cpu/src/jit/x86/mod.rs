//! The back end for AVX2, where a value is two vectors, and for AVX-512, where it is one.
//!
//! Only vector registers are allocated. `rbx` holds the frame, `r12` the table of addresses, `r13` the runtime's
//! context and `r14` the constants. Spilled registers go to rows at the end of the frame.

mod encode;
mod machine;
mod select;

use super::failure;
use super::lanes::Code;
use crate::batch::Row;
use crate::{Engine, Stop};
use regalloc2::{MachineEnv, PReg, RegClass, RegallocOptions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Avx2,
    Avx512,
}

impl Width {
    /// The widest vectors that the engine and the processor both allow.
    pub fn best(engine: Engine) -> Option<Width> {
        match engine {
            Engine::Jit if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq") => {
                Some(Width::Avx512)
            }
            Engine::Jit | Engine::Avx2 => is_x86_feature_detected!("avx2").then_some(Width::Avx2),
            _ => None,
        }
    }

    fn choose<T>(self, avx2: T, avx512: T) -> T {
        if self == Width::Avx2 { avx2 } else { avx512 }
    }

    fn bytes(self) -> usize {
        self.choose(32, 64)
    }

    /// With AVX2 the last register is kept for gathers, which destroy their mask.
    fn registers(self) -> impl Iterator<Item = PReg> {
        (0..self.choose(15, 32)).map(|number| PReg::new(number, RegClass::Vector))
    }
}

pub(super) struct Compiled {
    pub bytes: Vec<u8>,
    /// The code holds its address.
    pub pool: Box<[Row]>,
    /// How many rows the frame needs.
    pub rows: usize,
}

/// The rows from `first_free_row` on are the back end's.
pub(super) fn compile(code: &Code, width: Width, first_free_row: usize) -> Result<Compiled, Stop> {
    let (function, pool) = select::select(code, width, first_free_row);
    if function.is_too_large() {
        return Err(failure("it is too large"));
    }
    let registers = MachineEnv {
        preferred_regs_by_class: [Vec::new(), Vec::new(), width.registers().collect()],
        non_preferred_regs_by_class: Default::default(),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let allocation = regalloc2::run(&function, &registers, &RegallocOptions::default()).map_err(failure)?;
    let spills = first_free_row + select::SCRATCH_ROWS;
    let bytes = encode::encode(&function, &allocation, spills * size_of::<Row>(), pool.as_ptr() as u64, code.flushes)
        .map_err(failure)?;
    Ok(Compiled { bytes, pool, rows: spills + (allocation.num_spillslots * width.bytes()).div_ceil(size_of::<Row>()) })
}
