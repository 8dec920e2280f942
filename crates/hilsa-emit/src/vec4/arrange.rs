//! Choosing which components hold the lanes of each vector, for a target that has few swizzles.

use smallvec::SmallVec;

use super::{Inst, Operand, Program, Slot};

/// Each round can only use what the one before it has made possible, and few chains are longer.
const ROUNDS: usize = 3;

/// Every order of the four components, with the identity first.
fn permutations() -> impl Iterator<Item = [u8; 4]> {
    let orders = (0..=255u8).map(|bits| [6, 4, 2, 0].map(|shift| bits >> shift & 3));
    orders.filter(|order| order.iter().fold(0, |seen, component| seen | 1 << component) == 15)
}

fn permute<O>(inst: &mut Inst<O>, temp: u32, order: [u8; 4]) {
    let mut home =
        |slot: Slot| if slot.temp() == temp { Slot::new(temp, order[usize::from(slot.lane())]) } else { slot };
    inst.operands.iter_mut().for_each(|operand| operand.rename(&mut home));
}

impl<O: Clone> Program<O> {
    /// `extra` tells how many more instructions it takes to encode one.
    pub fn arrange_lanes(&mut self, extra: impl Fn(&Inst<O>) -> u32) {
        let mut users = vec![SmallVec::<[usize; 4]>::new(); self.temps.len()];
        for (at, inst) in self.insts.iter().enumerate() {
            for temp in inst.operands.iter().filter_map(Operand::temp) {
                let users = &mut users[temp as usize];
                users.extend((users.last() != Some(&at)).then_some(at));
            }
        }
        for _ in 0..ROUNDS {
            for (temp, users) in
                (0..users.len() as u32).zip(&users).rev().filter(|(temp, _)| !self.temps[*temp as usize].pinned)
            {
                if users.iter().all(|&at| extra(&self.insts[at]) == 0) {
                    continue;
                }
                let cost = |&order: &[u8; 4]| {
                    let permuted = |&at: &usize| {
                        let mut inst = self.insts[at].clone();
                        permute(&mut inst, temp, order);
                        extra(&inst)
                    };
                    users.iter().map(permuted).sum::<u32>()
                };
                let best = permutations().min_by_key(cost).unwrap_or([0, 1, 2, 3]);
                users.iter().for_each(|&at| permute(&mut self.insts[at], temp, best));
            }
        }
    }
}
