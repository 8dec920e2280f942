//! Where in the tree of regions each node stands.

use super::dominators::Analysis;
use super::{Graph, Lists, NONE};
use crate::Result;
use hilsa_ir::diagnostic::{Code, Diagnostic};

const MAX_LOOP_DEPTH: u32 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// The node in whose code this one is nested, or which it follows.
    parent: u32,
    /// It stands in an arm of its only predecessor's branch.
    pub is_inline: bool,
    /// The header of the innermost loop region around it, not counting its own.
    outer_loop: u32,
    /// How many loop regions are around it, its own included.
    loop_depth: u32,
    /// It and the nodes below it have the `size` numbers from `preorder` on.
    preorder: u32,
    pub size: u32,
}

/// A plan for the regions of a graph.
pub struct Structure<'a> {
    pub(super) graph: &'a Graph,
    pub(super) analysis: Analysis,
    pub(super) places: Vec<Placement>,
    /// For each node, those that come after its branch, in order.
    pub(super) after_branch: Lists,
    /// For each header, those that come after its loop, in order.
    pub(super) after_loop: Lists,
    /// For each node, the preorder numbers of its forward predecessors, ascending.
    sources: Lists,
}

impl<'a> Structure<'a> {
    pub fn new(graph: &'a Graph) -> Result<Self> {
        let analysis = Analysis::new(graph)?;
        let mut placer = Placer::new(graph, &analysis);
        analysis.order[1..].iter().try_for_each(|&node| placer.place(node))?;
        let Placer { mut places, after_branch, after_loop, .. } = placer;

        for &node in analysis.order[1..].iter().rev() {
            let Placement { parent, size, .. } = places[node as usize];
            places[parent as usize].size += size;
        }
        let mut numbered = vec![1; places.len()];
        for &node in &analysis.order[1..] {
            let Placement { parent, size, .. } = places[node as usize];
            places[node as usize].preorder = places[parent as usize].preorder + numbered[parent as usize];
            numbered[parent as usize] += size;
        }
        let edges = analysis.order.iter().flat_map(|&to| analysis.forward.of(to).iter().map(move |&from| (to, from)));
        let mut sources: Vec<_> = edges.map(|(to, from)| (to, places[from as usize].preorder)).collect();
        sources.sort_unstable();

        let [after_branch, after_loop, sources] =
            [after_branch, after_loop, sources].map(|pairs| Lists::new(places.len(), &pairs));
        Ok(Self { graph, analysis, places, after_branch, after_loop, sources })
    }

    pub fn has_loops(&self) -> bool {
        !self.analysis.latches.items.is_empty()
    }

    /// Whether every way from the entry to `user` passes `definition`.
    pub fn dominates(&self, definition: u32, user: u32) -> bool {
        self.analysis.rank[user as usize] == NONE
            || self.analysis.rank[definition as usize] != NONE
                && self.analysis.tree.common_ancestor(definition, user) == definition
    }

    /// The header of the outermost loop that ends between a definition and a use that it dominates. Such a value is
    /// out of sight at its use, and must travel in a local. A phi uses its values in its predecessors.
    pub fn loop_between(&self, definition: u32, user: u32) -> Option<u32> {
        if self.analysis.rank[definition as usize] == NONE || self.analysis.rank[user as usize] == NONE {
            return None;
        }
        let innermost = |node| if self.analysis.is_header(node) { node } else { self.places[node as usize].outer_loop };
        let depth = |header: u32| self.places.get(header as usize).map_or(0, |place| place.loop_depth);
        let (mut inner, mut other, mut left) = (innermost(definition), innermost(user), None);
        while inner != other && inner != NONE {
            if depth(other) > depth(inner) {
                other = self.places[other as usize].outer_loop;
            } else {
                left = Some(inner);
                inner = self.places[inner as usize].outer_loop;
            }
        }
        left
    }

    /// Whether `node`, or one below it, has a forward edge to `target`.
    pub(super) fn leads_to(&self, node: u32, target: u32) -> bool {
        let Placement { preorder, size, .. } = self.places[node as usize];
        let sources = self.sources.of(target);
        sources
            .get(sources.partition_point(|&source| source < preorder))
            .is_some_and(|&source| source < preorder + size)
    }
}

struct Placer<'a> {
    graph: &'a Graph,
    analysis: &'a Analysis,
    places: Vec<Placement>,
    /// For each header, the highest number of a node in its natural loop.
    last_member: Vec<u32>,
    after_branch: Vec<(u32, u32)>,
    after_loop: Vec<(u32, u32)>,
}

impl<'a> Placer<'a> {
    fn new(graph: &'a Graph, analysis: &'a Analysis) -> Self {
        let count = graph.nodes.len();
        let mut last_member: Vec<u32> = (0..count as u32).collect();
        for &node in analysis.order.iter().rev() {
            let last = last_member[node as usize];
            if let Some(outer) = last_member.get_mut(analysis.outer_loop[node as usize] as usize) {
                *outer = last.max(*outer);
            }
        }
        let mut places = vec![Placement { outer_loop: NONE, size: 1, ..Placement::default() }; count];
        places[0].loop_depth = analysis.is_header(0).into();
        Self { graph, analysis, places, last_member, after_branch: Vec::new(), after_loop: Vec::new() }
    }

    fn place(&mut self, node: u32) -> Result<()> {
        let analysis = self.analysis;
        let dominator = analysis.tree.parent[node as usize];
        let (mut region, mut natural) = match analysis.is_header(dominator) {
            true => (dominator, dominator),
            false => (self.places[dominator as usize].outer_loop, analysis.outer_loop[dominator as usize]),
        };
        // Where the two differ, the dominator itself is code before a `break`, and takes this node along.
        let mut left = None;
        while region != analysis.outer_loop[node as usize] && region == natural && !self.stays_in(node, region) {
            left = Some(region);
            (region, natural) = (self.places[region as usize].outer_loop, analysis.outer_loop[region as usize]);
        }
        let is_inline = left.is_none() && analysis.forward.of(node).len() == 1;
        match left {
            Some(header) => self.after_loop.push((header, node)),
            None if is_inline => {}
            None => self.after_branch.push((dominator, node)),
        }
        let loop_depth = self.loop_depth(region) + u32::from(analysis.is_header(node));
        if loop_depth > MAX_LOOP_DEPTH {
            return Err(Diagnostic::error(Code::LIMIT, format!("loops are nested more than {MAX_LOOP_DEPTH} deep")));
        }
        let parent = left.unwrap_or(dominator);
        self.places[node as usize] =
            Placement { parent, is_inline, outer_loop: region, loop_depth, preorder: 0, size: 1 };
        Ok(())
    }

    fn loop_depth(&self, header: u32) -> u32 {
        self.places.get(header as usize).map_or(0, |place| place.loop_depth)
    }

    /// Whether a node that never returns to a loop's header still belongs in the loop's region.
    fn stays_in(&self, node: u32, header: u32) -> bool {
        let analysis = self.analysis;
        let sources = analysis.forward.of(node);
        if let ([_], &[next]) = (sources, self.graph.successors(node))
            && self.graph.nodes[node as usize].is_empty
        {
            // It only names the values for a phi, so running it early changes nothing, and saves a region.
            return analysis.forward.of(next).len() > 1;
        }
        let is_loop_condition = |&source: &u32| self.graph.successors(source).contains(&header);
        (header..self.last_member[header as usize]).contains(&node)
            && sources.iter().all(|source| !is_loop_condition(source) && self.is_placed_in(*source, header))
    }

    fn is_placed_in(&self, mut node: u32, header: u32) -> bool {
        while node != header && self.loop_depth(node) >= self.loop_depth(header) {
            node = self.places[node as usize].outer_loop;
        }
        node == header
    }
}
