//! What compiled code expects around it.
//!
//! A frame is rows: those of the batch, a hull shader's patch constants, the count of turns, operands and results of
//! runtime calls, private arrays, and last the words that stay the same for a whole draw.

use super::lower::word_places;
use crate::batch::{LANES, Layout};
use crate::{Register, Shader, ThreadGroup};
use hilsa_ir::{Inst, Stage, Type};
use rustc_hash::FxHashMap;

/// The mask of the active lanes, and eight operands of four 64-bit lanes.
const OPERAND_ROWS: usize = 1 + 8 * 8;
const RESULT_ROWS: usize = 8;

/// Memory that the code reaches by address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    /// A constant array.
    Table(u32),
    Buffer(Register),
}

/// A word that is looked up once for a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fixed {
    /// A buffer's, in bytes.
    Size(Register),
    /// The word at this byte of a constant buffer.
    Constant(Register, usize),
}

/// An instruction that the runtime carries out.
pub(super) struct Site {
    pub inst: Inst,
    /// Of the operands; void for one that is left out.
    pub types: Vec<Type>,
    /// Where each operand starts among the rows of the call, and where the last one ends.
    pub first_rows: Vec<usize>,
    /// The first two operands, if they are constants.
    pub handles: [Option<u32>; 2],
    /// Lane 0 stands for all.
    pub is_uniform: bool,
}

pub(super) struct Plan {
    pub layout: Layout,
    /// The batches in a thread group; 1 in other stages.
    pub batches: usize,
    /// No lane is ever idle.
    pub fills_batches: bool,
    /// Lanes take a group's threads in the order of `SV_GroupIndex`.
    pub is_in_thread_order: bool,
    /// The row of the frame that counts loop turns until the time limit is next checked.
    pub turns: usize,
    /// The first of the rows in which operands and results pass to and from calls into Rust.
    pub scratch: usize,
    /// The first row of each private array.
    pub arrays: Vec<usize>,
    /// The row at which the words that are the same for a whole draw or dispatch begin.
    pub fixed_words: usize,
    pub fixed: FxHashMap<Fixed, u32>,
    pub bases: Vec<Base>,
    pub sites: Vec<Site>,
}

impl Plan {
    pub fn new(shader: &Shader) -> Plan {
        let (module, interface) = (shader.module(), &shader.module().interface);
        let group = (interface.stage == Stage::Compute).then(|| ThreadGroup::new(shader, [0; 3]));
        let threads = group.as_ref().map_or(1, ThreadGroup::threads);
        let layout = Layout::of(interface);
        let turns = layout.rows() + 4 * interface.patch_constants.len();
        let mut next = turns + 1 + OPERAND_ROWS + RESULT_ROWS;
        let place = |array: &hilsa_ir::Array| {
            let rows =
                if array.contents.is_some() { 0 } else { array.length as usize * word_places(array.element).count() };
            next += rows;
            next - rows
        };
        Plan {
            layout,
            batches: threads.div_ceil(LANES),
            fills_batches: threads.is_multiple_of(LANES),
            is_in_thread_order: group.is_some_and(|group| !group.is_tiled()),
            turns,
            scratch: turns + 1,
            arrays: module.arrays.iter().map(place).collect(),
            fixed_words: next,
            fixed: FxHashMap::default(),
            bases: Vec::new(),
            sites: Vec::new(),
        }
    }

    pub fn patch_constant(&self, element: usize) -> usize {
        self.layout.rows() + 4 * element
    }

    pub fn results(&self) -> usize {
        self.scratch + OPERAND_ROWS
    }

    /// There is always one more, so that even an empty array has a first word.
    pub fn rows(&self) -> usize {
        self.fixed_words + self.fixed.len() / LANES + 1
    }

    pub fn fixed(&mut self, word: Fixed) -> u32 {
        let next = self.fixed.len() as u32;
        *self.fixed.entry(word).or_insert(next)
    }

    pub fn base(&mut self, base: Base) -> u32 {
        let known = self.bases.iter().position(|&other| other == base);
        self.bases.extend(known.is_none().then_some(base));
        known.unwrap_or(self.bases.len() - 1) as u32
    }
}
