//! Packing literals into the constant registers that no uniform takes.

use hilsa_formats::d3d9::Source;

/// For each place of a swizzle that matters: a literal's bits, or a register's component.
pub(super) type Wanted<T> = [Option<T>; 4];

/// The swizzles of `ps_2_0`.
const FEW_SWIZZLES: [[u8; 4]; 8] =
    [Source::IDENTITY, [0; 4], [1; 4], [2; 4], [3; 4], [1, 2, 0, 3], [2, 0, 1, 3], [3, 2, 1, 0]];
const SIGN: u32 = 1 << 31;

/// A swizzle that the profile has and that reads the wanted components.
pub(super) fn swizzle_for(wanted: Wanted<u8>, has_any: bool) -> Option<[u8; 4]> {
    let fits = |swizzle: &[u8; 4]| wanted.iter().zip(swizzle).all(|(wanted, lane)| wanted.is_none_or(|it| it == *lane));
    let mut order = [1, 2, 3, 4, 0, 5, 6, 7].into_iter().map(|index| FEW_SWIZZLES[index]);
    let found = order.find(fits).filter(|found| !has_any || *found == Source::IDENTITY || *found == [found[0]; 4]);
    found.or_else(|| has_any.then(|| std::array::from_fn(|place| wanted[place].unwrap_or(place as u8))))
}

#[derive(Default)]
pub(super) struct Literals {
    pub registers: Vec<Wanted<u32>>,
}

/// How a source reads its literal: the swizzle, and whether it is negated.
pub(super) type Reading = ([u8; 4], bool);

fn free_lanes(register: &Wanted<u32>) -> usize {
    register.iter().filter(|lane| lane.is_none()).count()
}

/// `register` with the literal in it, in the way that takes the fewest lanes.
fn fit(register: Wanted<u32>, literal: Wanted<u32>, has_any: bool) -> Option<(Wanted<u32>, Reading)> {
    let attempt = |swizzle: Option<[u8; 4]>, negate: bool| {
        let (mut filled, mut lanes) = (register, [None; 4]);
        for (place, word) in literal.iter().enumerate().filter_map(|(place, word)| Some((place, (*word)?))) {
            let word = if negate && word != 0 { word ^ SIGN } else { word };
            let any = || {
                filled.iter().position(|&held| held == Some(word)).or_else(|| filled.iter().position(Option::is_none))
            };
            let lane = swizzle.map_or_else(any, |swizzle| Some(swizzle[place].into()))?;
            (*filled[lane].get_or_insert(word) == word).then_some(())?;
            lanes[place] = Some(lane as u8);
        }
        Some((filled, (swizzle_for(lanes, has_any)?, negate)))
    };
    let swizzles = FEW_SWIZZLES.map(Some).into_iter().filter(|_| !has_any).chain(has_any.then_some(None));
    let attempts = swizzles.flat_map(|swizzle| [false, true].map(|negate| attempt(swizzle, negate)));
    attempts.flatten().min_by_key(|(filled, _)| 4 - free_lanes(filled))
}

impl Literals {
    /// One register for all the literals of an instruction, and how each is read. `None` if they cannot share one.
    pub fn place(&mut self, literals: &[Wanted<u32>], has_any: bool) -> Option<(usize, Vec<Reading>)> {
        let attempt = |(number, &register): (usize, &Wanted<u32>)| {
            let (mut filled, mut readings) = (register, Vec::new());
            for &literal in literals {
                let reading;
                (filled, reading) = fit(filled, literal, has_any)?;
                readings.push(reading);
            }
            Some((free_lanes(&register) - free_lanes(&filled), number, filled, readings))
        };
        // A long shader looks only at its latest registers.
        let candidates =
            self.registers.iter().chain([&[None; 4]]).enumerate().skip(self.registers.len().saturating_sub(256));
        let (_, number, filled, readings) = candidates.filter_map(attempt).min_by_key(|found| (found.0, found.1))?;
        self.registers.resize(self.registers.len().max(number + 1), [None; 4]);
        self.registers[number] = filled;
        Some((number, readings))
    }

    /// A register that holds exactly these four words.
    pub fn whole(&mut self, words: [u32; 4]) -> usize {
        self.registers.iter().position(|&register| register == words.map(Some)).unwrap_or_else(|| {
            self.registers.push(words.map(Some));
            self.registers.len() - 1
        })
    }
}
