//! Compute dispatches.

use crate::program::Session;
use crate::{Bindings, Inputs, Program, Shader, Stop, Value, WAVE_LANES};
use hilsa_ir::{Builtin, Effect, Stage};
use std::ops::Range;

const MOST_GROUPS: u32 = 65535;
/// The groups are shared out in at most this many runs.
const JOBS: u64 = 256;

/// The threads of one group, as the lanes of a batch.
pub struct ThreadGroup {
    id: [u32; 3],
    size: [u32; 3],
    /// Whether each four lanes are two by two threads, as derivatives in a two-dimensional group need.
    is_tiled: bool,
}

impl ThreadGroup {
    /// The group with this `SV_GroupID`, before it has run.
    pub fn new(shader: &Shader, id: [u32; 3]) -> Self {
        let module = shader.module();
        let size = module.interface.properties.thread_group;
        let has_derivatives =
            || module.functions.iter().flat_map(|it| it.insts()).any(|inst| inst.op.effect() == Effect::Derivative);
        Self { id, size, is_tiled: size[..2].iter().all(|extent| extent.is_multiple_of(2)) && has_derivatives() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.size.iter().fold(1, |product, &extent| product.saturating_mul(extent as usize))
    }

    #[cfg(feature = "jit")]
    pub(crate) fn is_tiled(&self) -> bool {
        self.is_tiled
    }

    fn thread(&self, lane: u32) -> [u32; 3] {
        let [width, height, _] = self.size;
        let (within, z) = (lane % (width * height), lane / (width * height));
        if !self.is_tiled {
            return [within % width, within / width, z];
        }
        let (quad, corner) = (within / 4, within % 4);
        [quad % (width / 2) * 2 + corner % 2, quad / (width / 2) * 2 + corner / 2, z]
    }
}

impl Inputs for ThreadGroup {
    fn lanes(&self) -> usize {
        self.threads()
    }

    fn builtin(&self, lane: usize, builtin: Builtin) -> Value {
        let thread = self.thread(lane as u32);
        let [x, y, z] = match builtin {
            Builtin::GroupId => self.id,
            Builtin::GroupThreadId => thread,
            Builtin::DispatchThreadId => {
                [0, 1, 2].map(|axis| self.id[axis].wrapping_mul(self.size[axis]).wrapping_add(thread[axis]))
            }
            Builtin::GroupIndex => [(thread[2] * self.size[1] + thread[1]) * self.size[0] + thread[0], 0, 0],
            _ => [0; 3],
        };
        [x, y, z, 0].map(u64::from)
    }
}

impl Program {
    fn check_wave_size(&self) -> Result<(), Stop> {
        let reads_size = [Builtin::WaveLaneCount, Builtin::WaveLaneIndex].iter().any(|&it| self.usage.reads(it));
        match self.interface().properties.wave_size {
            Some(size) if size as usize != WAVE_LANES && (reads_size || self.usage.sees_lanes) => {
                Err(Stop::Unsupported(format!("a shader that needs waves of {size} lanes, not {WAVE_LANES},")))
            }
            _ => Ok(()),
        }
    }

    /// Runs a compute shader on this many thread groups.
    pub fn dispatch(&self, [width, height, depth]: [u32; 3], bindings: &mut Bindings) -> Result<(), Stop> {
        if self.interface().stage != Stage::Compute {
            return Err(Stop::invalid("only a compute shader can be dispatched"));
        }
        if [width, height, depth].iter().any(|&count| count > MOST_GROUPS) {
            return Err(Stop::invalid(format!("at most {MOST_GROUPS} groups fit in each direction")));
        }
        self.check_wave_size()?;
        let session = Session::new(&[self], bindings)?;
        let [width, height, depth] = [width, height, depth].map(u64::from);
        let total = width * height * depth;
        let share = total.div_ceil(JOBS).max(1);
        let jobs = (0..total).step_by(share as usize).map(|first| first..total.min(first + share)).collect();
        let id = |number: u64| [number % width, number / width % height, number / width / height].map(|it| it as u32);
        #[cfg(feature = "jit")]
        if let Some((kernel, memory)) = session.compiled(self) {
            let run = |groups: &mut crate::jit::Groups, mut numbers: Range<u64>| {
                numbers.try_for_each(|it| groups.run(id(it)))
            };
            return session.for_each(jobs, || crate::jit::Groups::new(kernel, self, memory), run).map(drop);
        }
        let run = |_: &mut (), mut numbers: Range<u64>| {
            numbers.try_for_each(|number| session.run(self, &ThreadGroup::new(self.shader(), id(number))).map(drop))
        };
        session.for_each(jobs, || Ok(()), run).map(drop)
    }
}
