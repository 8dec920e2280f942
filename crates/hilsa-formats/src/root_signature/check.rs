//! Direct3D 12's rules for a root signature, and whether one serves a shader.

use std::fmt;

use super::flags::*;
use super::*;

const DATA_FLAGS: u32 = DATA_VOLATILE | DATA_STATIC_WHILE_SET_AT_EXECUTE | DATA_STATIC;
/// Spaces from here on belong to the system.
const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;

/// Consecutive registers of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Registers {
    pub kind: RangeKind,
    pub space: u32,
    pub first: u32,
    pub last: u32,
}

impl Registers {
    /// A count of all ones is unbounded.
    pub fn new(kind: RangeKind, space: u32, first: u32, count: u32) -> Self {
        let last = if count == Range::UNBOUNDED { u32::MAX } else { first.saturating_add(count.saturating_sub(1)) };
        Self { kind, space, first, last }
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{} of space {}", self.kind.letter(), self.first, self.space)
    }
}

struct Bound {
    registers: Registers,
    visibility: Visibility,
    is_root_descriptor: bool,
}

impl RootSignature {
    fn bound(&self) -> Vec<Bound> {
        let mut all = Vec::new();
        for &Parameter { ref binding, visibility } in &self.parameters {
            let is_root_descriptor = matches!(binding, Binding::Descriptor { .. });
            let mut add = |registers| all.push(Bound { registers, visibility, is_root_descriptor });
            match *binding {
                Binding::Table(ref ranges) => {
                    ranges
                        .iter()
                        .for_each(|range| add(Registers::new(range.kind, range.space, range.register, range.count)));
                }
                Binding::Constants { register, space, .. } => add(Registers::new(RangeKind::Cbv, space, register, 1)),
                Binding::Descriptor { kind, register, space, .. } => add(Registers::new(kind, space, register, 1)),
            }
        }
        all.extend(self.samplers.iter().map(|sampler| Bound {
            registers: Registers::new(RangeKind::Sampler, sampler.space, sampler.register, 1),
            visibility: sampler.visibility,
            is_root_descriptor: false,
        }));
        all
    }

    /// Says which rule the root signature breaks, if any.
    pub fn check(&self) -> Result<(), String> {
        for parameter in &self.parameters {
            match parameter.binding {
                Binding::Table(ref ranges) => check_table(ranges)?,
                Binding::Descriptor { flags, .. } if flags & !DATA_FLAGS != 0 || flags.count_ones() > 1 => {
                    return Err("a root descriptor takes one `DATA_` flag at most, and no other".into());
                }
                _ => {}
            }
        }
        if self
            .samplers
            .iter()
            .any(|sampler| sampler.max_anisotropy > 16 || !(-16.0..=15.99).contains(&sampler.lod_bias))
        {
            return Err("a static sampler's anisotropy is 16 at most, and its bias is from -16 to 15.99".into());
        }
        let mut bound = self.bound();
        bound.sort_unstable_by_key(|entry| entry.registers);
        for group in
            bound.chunk_by(|a, b| (a.registers.kind, a.registers.space) == (b.registers.kind, b.registers.space))
        {
            if group[0].registers.space >= FIRST_RESERVED_SPACE {
                return Err(format!("space {:#x} is reserved", group[0].registers.space));
            }
            // The last register bound so far, for each visibility.
            let mut ends = [None; 8];
            for &Bound { registers, visibility, .. } in group {
                let rivals = if visibility == Visibility::All {
                    ends.iter().max().copied().flatten()
                } else {
                    ends[0].max(ends[visibility as usize])
                };
                if rivals >= Some(registers.first) {
                    return Err(format!("{registers} is bound twice"));
                }
                ends[visibility as usize] = Some(registers.last);
            }
        }
        Ok(())
    }

    /// Says why a stage cannot use these registers, if it cannot. Only buffers fit a root descriptor.
    pub fn check_use(&self, stage: Visibility, used: Registers, needs_table: bool) -> Result<(), String> {
        let deny_flag = match stage {
            Visibility::All => 0,
            Visibility::Amplification | Visibility::Mesh => 4 << stage as u32,
            _ => 1 << stage as u32,
        };
        if self.flags & deny_flag != 0 {
            return Err(format!("the shader uses {used}, but the root flags deny its stage access"));
        }
        let covers = |entry: &Bound| {
            let Registers { kind, space, first, last } = entry.registers;
            (kind, space) == (used.kind, used.space)
                && first <= used.first
                && used.last <= last
                && [Visibility::All, stage].contains(&entry.visibility)
        };
        match self.bound().into_iter().find(covers) {
            None => Err(format!("the shader uses {used}, which is not fully bound for its stage")),
            Some(entry) if entry.is_root_descriptor && needs_table => {
                Err(format!("{used} is typed or has a counter, so it cannot be a root descriptor"))
            }
            Some(_) => Ok(()),
        }
    }
}

fn check_table(ranges: &[Range]) -> Result<(), String> {
    let samplers = ranges.iter().filter(|range| range.kind == RangeKind::Sampler).count();
    if samplers != 0 && samplers != ranges.len() {
        return Err("a table cannot mix samplers with other descriptors".into());
    }
    let mut follows_unbounded = false;
    for range in ranges {
        let registers = Registers::new(range.kind, range.space, range.register, range.count);
        let (data, descriptors) = (range.flags & DATA_FLAGS, range.flags & !DATA_FLAGS);
        let is_unbounded = range.count == Range::UNBOUNDED;
        let fault = if range.count == 0 || (!is_unbounded && range.register.checked_add(range.count - 1).is_none()) {
            "is empty, or runs past the last register"
        } else if follows_unbounded && range.offset == Range::APPEND {
            "follows an unbounded range, so it needs an offset"
        } else if data.count_ones() > u32::from(samplers == 0)
            || descriptors.count_ones() > 1
            || (descriptors == DESCRIPTORS_VOLATILE && data == DATA_STATIC)
        {
            "has flags that contradict each other or its type"
        } else {
            follows_unbounded = is_unbounded;
            continue;
        };
        return Err(format!("the range at {registers} {fault}"));
    }
    Ok(())
}
