//! Sixteen invocations side by side: how the pipeline hands inputs to a shader and takes its outputs.

use crate::{Inputs, Location, Outputs, Value};
use hilsa_ir::{Builtin, Interface};

pub(crate) const LANES: usize = 16;

/// One word in each lane. A mask has every bit of a lane set, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub(crate) struct Row(pub [u32; LANES]);

impl Row {
    pub const fn splat(word: u32) -> Row {
        Row([word; LANES])
    }

    #[inline]
    pub fn from_fn(lane: impl FnMut(usize) -> u32) -> Row {
        Row(std::array::from_fn(lane))
    }

    #[inline]
    pub fn quads(&self) -> &[[u32; 4]] {
        self.0.as_chunks().0
    }

    #[inline]
    pub fn quads_mut(&mut self) -> &mut [[u32; 4]] {
        self.0.as_chunks_mut().0
    }

    /// A mask of the first `count` lanes.
    #[inline]
    pub fn first(count: usize) -> Row {
        Row::from_fn(|lane| if lane < count { u32::MAX } else { 0 })
    }
}

/// What each row of a batch holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    inputs: usize,
    outputs: usize,
}

impl Layout {
    /// The mask of the lanes that run.
    pub const ACTIVE: usize = 0;
    /// The mask of the helper lanes; after the run, of those that discarded as well.
    pub const DROPPED: usize = 1;
    const FIRST_INPUT: usize = 2 + 3 * Builtin::ALL.len();

    pub fn of(interface: &Interface) -> Layout {
        Layout { inputs: interface.inputs.len(), outputs: interface.outputs.len() }
    }

    /// The first of three rows.
    pub const fn builtin(builtin: Builtin) -> usize {
        2 + 3 * builtin as usize
    }

    /// The first of four rows, as for `output`.
    pub const fn input(element: usize) -> usize {
        Self::FIRST_INPUT + 4 * element
    }

    pub const fn output(self, element: usize) -> usize {
        Self::input(self.inputs + element)
    }

    pub const fn rows(self) -> usize {
        self.output(self.outputs)
    }
}

/// Shows the rows of a batch to the interpreter. The active lanes must be whole quads, or the first ones.
pub(crate) struct RowInputs<'a> {
    rows: &'a [Row],
    active: Vec<usize>,
    /// Answers what the rows do not hold.
    others: &'a dyn Inputs,
}

impl<'a> RowInputs<'a> {
    pub fn new(rows: &'a [Row], others: &'a dyn Inputs) -> Self {
        Self { rows, active: (0..LANES).filter(|&lane| rows[Layout::ACTIVE].0[lane] != 0).collect(), others }
    }

    fn read(&self, lane: usize, first_row: usize, count: usize) -> Value {
        let mut value = Value::default();
        for (bits, row) in value.iter_mut().zip(&self.rows[first_row..][..count]) {
            *bits = row.0[self.active[lane]].into();
        }
        value
    }
}

/// The way back from [`RowInputs`].
pub(crate) fn store_outputs(outputs: &Outputs, layout: Layout, rows: &mut [Row]) {
    let active = rows[Layout::ACTIVE];
    for (index, lane) in (0..LANES).filter(|&lane| active.0[lane] != 0).enumerate() {
        rows[Layout::DROPPED].0[lane] = u32::from(outputs.is_dropped[index]).wrapping_neg();
        for (row, &bits) in rows[layout.output(0)..].iter_mut().zip(outputs.of(index).as_flattened()) {
            row.0[lane] = bits as u32;
        }
    }
}

impl Inputs for RowInputs<'_> {
    fn lanes(&self) -> usize {
        self.active.len()
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        self.read(lane, Layout::builtin(builtin), 3)
    }

    fn input(&self, lane: usize, element: usize, vertex: u32) -> Value {
        match vertex {
            0 => self.read(lane, Layout::input(element), 4),
            _ => self.others.input(self.active[lane], element, vertex),
        }
    }

    fn interpolate(&self, lane: usize, element: usize, at: Location) -> Value {
        self.others.interpolate(self.active[lane], element, at)
    }

    fn is_helper(&self, lane: usize) -> bool {
        self.rows[Layout::DROPPED].0[self.active[lane]] != 0
    }

    fn sample_count(&self) -> u32 {
        self.others.sample_count()
    }
}

/// For a stage that finds all that it reads in its rows.
pub(crate) struct OnlyRows {
    pub samples: u32,
}

impl Inputs for OnlyRows {
    fn lanes(&self) -> usize {
        LANES
    }

    fn builtin(&self, _lane: usize, _builtin: Builtin) -> Value {
        Value::default()
    }

    fn sample_count(&self) -> u32 {
        self.samples
    }
}
