//! Control-flow graphs to regions, for every input that has branches and phis.
//!
//! This follows the dominator tree, as in Ramsey's *Beyond Relooper* (2022), and duplicates no code. A node with one
//! predecessor stands in that branch's arm; one with several stands after a block around its dominator's branch; one
//! that leaves a loop stands after the loop, unless the source had it inside. Phis are the values that exits carry.
//! Nothing recurses, and the time is near linear.

mod build;
mod dominators;
mod placement;
#[cfg(test)]
mod tests;

pub use build::Source;
pub use placement::Structure;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    successors_end: u32,
    is_switch: bool,
    is_empty: bool,
}

/// The basic blocks of a function, in the order of the input. Node 0 is the entry.
///
/// The order matters in one way: a node that leads out of a loop, and comes before the loop's last node, is taken to be
/// code before a `break`, and so runs with the lanes of its own turn.
#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    successors: Vec<u32>,
}

impl Graph {
    /// Adds a node that returns (no successor), jumps (one), branches (where true, where false) or switches (the
    /// default, then one for each label). `is_empty` says that it holds nothing but phis and its branch.
    pub fn add(&mut self, successors: impl IntoIterator<Item = u32>, is_switch: bool, is_empty: bool) {
        self.successors.extend(successors);
        self.nodes.push(Node { successors_end: self.successors.len() as u32, is_switch, is_empty });
    }

    fn successors(&self, node: u32) -> &[u32] {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before as usize].successors_end);
        &self.successors[start as usize..self.nodes[node as usize].successors_end as usize]
    }
}

/// A list of numbers for each node.
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// From pairs of an owner and an item. Each list keeps the order of the pairs.
    fn new(owners: usize, pairs: &[(u32, u32)]) -> Self {
        let mut starts = vec![0; owners + 1];
        pairs.iter().for_each(|&(owner, _)| starts[owner as usize] += 1);
        (1..=owners).for_each(|owner| starts[owner] += starts[owner - 1]);
        let mut items = vec![0; pairs.len()];
        for &(owner, item) in pairs.iter().rev() {
            starts[owner as usize] -= 1;
            items[starts[owner as usize] as usize] = item;
        }
        Self { starts, items }
    }

    fn of(&self, owner: u32) -> &[u32] {
        &self.items[self.starts[owner as usize] as usize..self.starts[owner as usize + 1] as usize]
    }
}
