//! One set of inputs, as a recipe from which any of them can be drawn.

use super::numbers::Name;
use fastrand::Rng;

/// Older variations are forgotten, so that drawing a number stays cheap.
const MOST_VARIATIONS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Scenario {
    pub seed: u64,
    /// Keeps integers and sizes small, for shaders whose loops they bound.
    pub is_tame: bool,
    variations: Vec<Variation>,
    /// Inputs whose values were chosen to steer a comparison.
    pins: Vec<(Name, f64)>,
}

/// Draws a share of the inputs again.
#[derive(Clone, Copy, Debug)]
struct Variation {
    seed: u64,
    share: f32,
    is_tame: bool,
    takes_whole_groups: bool,
}

impl Scenario {
    pub fn new(seed: u64, is_tame: bool) -> Scenario {
        Scenario { seed, is_tame, variations: Vec::new(), pins: Vec::new() }
    }

    /// One that is near enough to reach the same code, most of the time.
    pub fn varied(&self, random: &mut Rng) -> Scenario {
        let mut varied = self.clone();
        if varied.variations.len() == MOST_VARIATIONS {
            varied.variations.pop();
        }
        let share = [0.05, 0.15, 0.3, 0.6][random.usize(..4)];
        let (seed, takes_whole_groups) = (random.u64(..), random.u8(..4) != 0);
        varied.variations.push(Variation { seed, share, is_tame: self.is_tame && random.bool(), takes_whole_groups });
        // A pinned word may hold other fields beside the one that was steered.
        if let Some((_, value)) = varied.pins.get_mut(random.usize(..=3 * self.pins.len())) {
            *value = match value.fract() {
                0.0 => (*value as i32 ^ (random.i32(..) << random.u32(..16))).into(),
                _ => *value * (4.0 * random.f64() - 2.0).exp2(),
            };
        }
        varied
    }

    pub fn pinning(&self, name: Name, value: f64) -> Scenario {
        let mut pinned = self.clone();
        pinned.pins.retain(|pin| pin.0 != name);
        pinned.pins.push((name, value));
        pinned
    }

    pub fn pinned(&self, name: Name) -> Option<f64> {
        self.pins.iter().find(|pin| pin.0 == name).map(|pin| pin.1)
    }

    /// The seed that an input is drawn with, and whether it is tame.
    pub fn seed_of(&self, group: Name, name: Name) -> (u64, bool) {
        let takes =
            |it: &&Variation| if it.takes_whole_groups { group } else { name }.random(!it.seed).f32() < it.share;
        self.variations.iter().rev().find(takes).map_or((self.seed, self.is_tame), |it| (it.seed, it.is_tame))
    }
}
