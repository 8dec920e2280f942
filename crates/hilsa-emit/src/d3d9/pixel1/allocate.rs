//! Pairing instructions of the two pipes, and finding registers.

use hilsa_formats::d3d9::{File, Opcode, Register};
use hilsa_ir::CompactSort;
use hilsa_ir::diagnostic::{Code, Diagnostic};

use super::{ALPHA_MASK, Base, OUTPUT, Phase, Step, Value};
use crate::Result;
use crate::d3d9::{Profile, limits};

/// The search for registers gives up after this many choices.
const MOST_CHOICES: u32 = 20_000;
/// The registers of one file that a pair of instructions can read.
const PAIR_PORTS: usize = 3;

/// A colour instruction and an alpha instruction that run together, or one instruction. Empty between phases.
pub(super) type Slot<'a> = Vec<&'a Step>;

/// The slots in order, and the register of each value.
pub(super) fn arrange<'a>(
    phases: &'a [Phase],
    values: &[Value],
    profile: &Profile,
) -> Result<(Vec<Slot<'a>>, Vec<Register>)> {
    let attempt = |pairs: bool| {
        let mut slots: Vec<Slot> = Vec::new();
        for (number, phase) in phases.iter().enumerate() {
            let arithmetic = schedule(&phase.arithmetic, values, pairs, profile);
            let is_double = |slot: &&Slot| slot[0].opcode == Opcode::Cmp && !profile.has_phases();
            let count = arithmetic.len() + arithmetic.iter().filter(is_double).count();
            limits::at_most(5608, count as u32, profile.slots, "arithmetic instruction slots", profile)?;
            limits::at_most(5609, phase.textures.len() as u32, profile.samplers, "texture instruction slots", profile)?;
            slots.extend((number > 0).then(Vec::new));
            slots.extend(phase.textures.iter().map(|step| vec![step]).chain(arithmetic));
        }
        let homes = Search::new(&slots, values, profile).run().ok_or_else(|| {
            Diagnostic::error(
                Code(limits::TEMPORARIES),
                format!("the shader needs more registers than {} has", profile.name),
            )
        })?;
        Ok((slots, homes))
    };
    attempt(true).or_else(|error| attempt(false).map_err(|_| error))
}

fn constant_ports(slot: &[&Step]) -> usize {
    // The literals at one place of both instructions share a register.
    let reads = slot.iter().flat_map(|step| step.reads.iter().enumerate()).filter(|(_, read)| read.is_constant());
    let mut ports: Vec<_> = reads
        .map(|(place, read)| if let Base::Register(it) = read.base { (it.number, 0) } else { (0, place + 1) })
        .collect();
    ports.compact_sort();
    ports.dedup();
    ports.len()
}

/// Each pipe keeps its order.
fn schedule<'a>(steps: &'a [Step], values: &[Value], pairs: bool, profile: &Profile) -> Vec<Slot<'a>> {
    let (mut waiting, mut slots): (Vec<&Step>, _) = (steps.iter().collect(), Vec::new());
    while !waiting.is_empty() {
        let first = waiting[0];
        let is_alone = |step: &Step| step.opcode == Opcode::Cmp && !profile.has_phases();
        let partner =
            waiting.iter().position(|step| (step.mask == ALPHA_MASK) != (first.mask == ALPHA_MASK)).filter(|&place| {
                let (step, passed) = (waiting[place], &waiting[..place]);
                let is_early =
                    passed.iter().any(|other| step.values_read().any(|value| other.results.contains(&value)));
                // It must not overwrite a fixed register that an instruction left behind still reads.
                let home = |value: usize| values[value].register.map(|register| (register, values[value].is_alpha));
                let mut needed = passed[1..].iter().flat_map(|other| other.values_read());
                let overwrites = home(step.results[0]).is_some_and(|own| needed.any(|value| home(value) == Some(own)));
                pairs
                    && !is_early
                    && !overwrites
                    && !is_alone(first)
                    && !is_alone(step)
                    && constant_ports(&[first, step]) <= PAIR_PORTS
            });
        let mut slot: Slot =
            partner.map(|place| waiting.remove(place)).into_iter().chain([waiting.remove(0)]).collect();
        slot.compact_sort_by_key(|step| step.mask);
        slots.push(slot);
    }
    slots
}

struct Search<'a> {
    slots: &'a [Slot<'a>],
    values: &'a [Value],
    profile: &'a Profile,
    /// From the first write of each value to its last use, in half slots: reads come before writes.
    lives: Vec<(usize, usize)>,
    homes: Vec<Option<Register>>,
    choices: u32,
}

impl<'a> Search<'a> {
    fn new(slots: &'a [Slot<'a>], values: &'a [Value], profile: &'a Profile) -> Self {
        let mut lives = vec![(usize::MAX, 0); values.len()];
        for (time, step) in
            slots.iter().enumerate().flat_map(|(time, slot)| slot.iter().map(move |step| (2 * time, step)))
        {
            // Before `ps_1_4`, `cmp` must not write a register that it reads.
            let is_apart = step.opcode == Opcode::Cmp && !profile.has_phases();
            step.values_read().for_each(|value| lives[value].1 = time + usize::from(is_apart));
            step.results.iter().for_each(|&value| lives[value] = (lives[value].0.min(time + 1), time + 1));
        }
        // A register serves only one instruction in a block of texture instructions, and `texkill` counts.
        for (time, slot) in slots.iter().enumerate() {
            let end = time
                + slots[time..].iter().take_while(|it| it.first().is_some_and(|it| it.opcode.is_texture())).count();
            for step in slot.iter().filter(|step| step.opcode.is_texture()) {
                let held =
                    step.results.iter().copied().chain(step.values_read().filter(|_| step.opcode == Opcode::TexKill));
                held.for_each(|value| lives[value].1 = lives[value].1.max(2 * end - 1));
            }
        }
        for is_alpha in [false, true] {
            let output = values.iter().rposition(|value| (value.is_alpha, value.register) == (is_alpha, Some(OUTPUT)));
            output.into_iter().for_each(|value| lives[value].1 = usize::MAX);
        }
        Self { slots, values, profile, lives, homes: vec![None; values.len()], choices: 0 }
    }

    fn run(mut self) -> Option<Vec<Register>> {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        order.compact_sort_by_key(|&value| (self.values[value].register.is_none(), self.lives[value]));
        self.place(&order).then(|| self.homes.into_iter().flatten().collect())
    }

    fn place(&mut self, order: &[usize]) -> bool {
        let Some((&value, rest)) = order.split_first() else { return true };
        // In the register of its partner, two instructions may become one.
        let slot = &self.slots[self.lives[value].0 / 2];
        let partner = slot.iter().flat_map(|step| &step.results).find_map(|&other| self.homes[other]);
        let temps = (0..self.profile.temps as u16).map(|number| Register::new(File::Temp, number));
        let stages =
            (0..if self.profile.has_phases() { 0 } else { 4 }).map(|number| Register::new(File::Texture, number));
        let free = partner.into_iter().chain(temps.chain(stages).filter(|&it| Some(it) != partner));
        for register in self.values[value].register.map_or_else(|| free.collect(), |fixed| vec![fixed]) {
            self.choices += 1;
            self.homes[value] = Some(register);
            if self.choices < MOST_CHOICES && self.is_allowed(value) && self.place(rest) {
                return true;
            }
        }
        self.homes[value] = None;
        false
    }

    fn is_allowed(&self, value: usize) -> bool {
        let (start, end) = self.lives[value];
        let clashes = |other: usize| {
            let is_same_half =
                (self.homes[other], self.values[other].is_alpha) == (self.homes[value], self.values[value].is_alpha);
            other != value && is_same_half && self.lives[other].0 <= end && start <= self.lives[other].1
        };
        let Some(Register { file, .. }) = self.homes[value] else { return false };
        let ports = |steps: &[&Step]| {
            let registers = steps.iter().flat_map(|step| step.values_read()).filter_map(|value| self.homes[value]);
            registers.filter(|register| register.file == file).fold(0u8, |mask, it| mask | 1 << it.number).count_ones()
                as usize
        };
        let most = if self.profile.version.minor == 1 { 2 } else { 3 };
        let is_apart = |step: &&Step| {
            let own = step.results.first().and_then(|&value| self.homes[value]);
            step.opcode != Opcode::Cmp
                || self.profile.has_phases()
                || own.is_none()
                || step.values_read().all(|it| self.homes[it] != own)
        };
        let fits =
            |slot: &Slot| ports(slot) <= PAIR_PORTS && slot.iter().all(|step| ports(&[step]) <= most && is_apart(step));
        !(0..self.values.len()).any(clashes) && self.slots.iter().all(fits)
    }
}
