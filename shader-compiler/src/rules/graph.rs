//! The graph of WGSL's uniformity analysis. An edge says that its start is uniform only if its end is.

use naga::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) type Node = usize;

/// What a function's values and control flow depend on in the end.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// Something that may differ between invocations, and where it is read.
    NonUniform(Span),
    /// The control flow in which the function is called.
    CallSite,
    Argument(usize),
    /// What a pointer argument points to when the function is called.
    Contents(usize),
}

#[derive(Default)]
pub(super) struct Graph {
    edges: Vec<Vec<Node>>,
    sources: FxHashMap<Node, Source>,
}

impl Graph {
    pub fn node(&mut self, depends_on: impl IntoIterator<Item = Node>) -> Node {
        self.edges.push(depends_on.into_iter().collect());
        self.edges.len() - 1
    }

    pub fn source(&mut self, source: Source) -> Node {
        let node = self.node([]);
        self.sources.insert(node, source);
        node
    }

    pub fn add_edge(&mut self, from: Node, to: Node) {
        self.edges[from].push(to);
    }

    /// The sources that `start` depends on by way of nodes not yet `visited`. One non-uniform source stands for all.
    pub fn sources_of(&self, start: Node, visited: &mut FxHashSet<Node>) -> Vec<Source> {
        let (mut pending, mut found) = (vec![start], Vec::new());
        while let Some(node) = pending.pop() {
            if !visited.insert(node) {
                continue;
            }
            match self.sources.get(&node) {
                Some(&source @ Source::NonUniform(_)) => return vec![source],
                Some(&source) => found.push(source),
                None => pending.extend(&self.edges[node]),
            }
        }
        found
    }
}
