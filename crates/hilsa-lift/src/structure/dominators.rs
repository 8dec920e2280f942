//! The order of a graph's nodes, their dominators and their natural loops.

use super::{Graph, Lists, NONE};
use crate::Result;
use hilsa_ir::diagnostic::{Code, Diagnostic};

/// Every table is by node. Nodes that cannot be reached have no rank and no predecessors.
pub(super) struct Analysis {
    /// The nodes in reverse postorder.
    pub order: Vec<u32>,
    pub rank: Vec<u32>,
    /// Distinct predecessors that come earlier in the order.
    pub forward: Lists,
    /// The other predecessors: the latches of a loop header.
    pub latches: Lists,
    pub tree: Tree,
    /// The header of the innermost natural loop around a node, not counting its own.
    pub outer_loop: Vec<u32>,
}

impl Analysis {
    pub fn new(graph: &Graph) -> Result<Self> {
        let count = graph.nodes.len();
        if count == 0 || graph.successors.iter().any(|&successor| successor as usize >= count) {
            return Err(Diagnostic::error(Code::BAD_BINARY, "a branch leads to a block that does not exist"));
        }
        let order = reverse_postorder(graph);
        let mut rank = vec![NONE; count];
        order.iter().zip(0..).for_each(|(&node, index)| rank[node as usize] = index);

        let (mut forward, mut backward) = (Vec::with_capacity(graph.successors.len()), Vec::new());
        let mut last_source = vec![NONE; count];
        for &from in &order {
            for &to in graph.successors(from) {
                if std::mem::replace(&mut last_source[to as usize], from) != from {
                    if rank[from as usize] < rank[to as usize] { &mut forward } else { &mut backward }.push((to, from));
                }
            }
        }
        let (forward, latches) = (Lists::new(count, &forward), Lists::new(count, &backward));

        let mut tree = Tree { parent: vec![0; count], skip: vec![0; count], depth: vec![0; count] };
        for &node in &order[1..] {
            let parent = forward.of(node).iter().copied().reduce(|a, b| tree.common_ancestor(a, b));
            tree.attach(node, parent.unwrap_or(0));
        }
        if let Some((header, _)) = backward.iter().find(|&&(to, from)| tree.common_ancestor(to, from) != to) {
            let message = format!("the control flow is irreducible: the loop at block {header} has a second entry");
            return Err(Diagnostic::unsupported(message));
        }
        let mut analysis = Self { order, rank, forward, latches, tree, outer_loop: vec![NONE; count] };
        if !backward.is_empty() {
            analysis.find_loops();
        }
        Ok(analysis)
    }

    pub fn is_header(&self, node: u32) -> bool {
        !self.latches.of(node).is_empty()
    }

    /// Walks back from the latches, inner loops first, stepping over each finished loop at once.
    fn find_loops(&mut self) {
        let mut outermost: Vec<u32> = (0..self.rank.len() as u32).collect();
        let mut work = Vec::new();
        for &header in self.order.iter().rev() {
            work.extend_from_slice(self.latches.of(header));
            while let Some(mut node) = work.pop() {
                while outermost[node as usize] != node {
                    outermost[node as usize] = outermost[outermost[node as usize] as usize];
                    node = outermost[node as usize];
                }
                if node != header {
                    (outermost[node as usize], self.outer_loop[node as usize]) = (header, header);
                    work.extend_from_slice(self.forward.of(node));
                }
            }
        }
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<u32> {
    let mut order = Vec::with_capacity(graph.nodes.len());
    let mut is_seen = vec![false; graph.nodes.len()];
    is_seen[0] = true;
    let mut path = vec![(0, graph.successors(0).iter())];
    while let Some((node, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(&next) if std::mem::replace(&mut is_seen[next as usize], true) => {}
            Some(&next) => path.push((next, graph.successors(next).iter())),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The dominators: a growing tree whose `skip` links, of skew-binary lengths, reach any ancestor in logarithmic time.
pub(super) struct Tree {
    pub parent: Vec<u32>,
    skip: Vec<u32>,
    depth: Vec<u32>,
}

impl Tree {
    fn attach(&mut self, node: u32, parent: u32) {
        let once = self.skip[parent as usize];
        let twice = self.skip[once as usize];
        let [here, middle, far] = [parent, once, twice].map(|node| self.depth[node as usize]);
        self.parent[node as usize] = parent;
        self.skip[node as usize] = if here - middle == middle - far { twice } else { parent };
        self.depth[node as usize] = here + 1;
    }

    pub fn common_ancestor(&self, a: u32, b: u32) -> u32 {
        let depth = self.depth[a as usize].min(self.depth[b as usize]);
        let [mut a, mut b] = [a, b].map(|mut node| {
            while self.depth[node as usize] > depth {
                let skip = self.skip[node as usize];
                node = if self.depth[skip as usize] >= depth { skip } else { self.parent[node as usize] };
            }
            node as usize
        });
        while a != b {
            let links = if self.skip[a] == self.skip[b] { &self.parent } else { &self.skip };
            (a, b) = (links[a] as usize, links[b] as usize);
        }
        a as u32
    }
}
