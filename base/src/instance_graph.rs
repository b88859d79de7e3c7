//! The module instance graph, and its parallel bottom-up traversal.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};

use cranelift_entity::{EntityRef, entity_impl};
use petgraph::Direction;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;

use crate::SmallBatches;

/// The index of a module in its circuit or design.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId, "module");

/// The instance graph, with one edge from each module to each module that it instantiates. It has no cycles.
pub struct InstanceGraph {
    graph: DiGraph<(), ()>,
    post_order: Vec<ModuleId>,
}

/// The results of a bottom-up traversal so far. Those of all descendants of the current module are present.
pub struct ChildResults<T>(Vec<OnceLock<T>>);

impl<T> std::ops::Index<ModuleId> for ChildResults<T> {
    type Output = T;

    fn index(&self, module: ModuleId) -> &T {
        self.0[module.index()].get().expect("a module is visited before its parents")
    }
}

fn to_node_index(module: ModuleId) -> NodeIndex {
    NodeIndex::new(module.index())
}

fn to_module_id(node: NodeIndex) -> ModuleId {
    ModuleId::new(node.index())
}

impl InstanceGraph {
    /// Builds the graph from `modules`, which yields the children of each module in id order.
    ///
    /// # Errors
    /// Returns the strongly connected components that contain a cycle, if there are any.
    pub fn new<C: IntoIterator<Item = ModuleId>>(
        modules: impl ExactSizeIterator<Item = C>,
    ) -> Result<InstanceGraph, Vec<Vec<ModuleId>>> {
        let mut graph = DiGraph::with_capacity(modules.len(), modules.len());
        for _ in 0..modules.len() {
            graph.add_node(());
        }
        let mut last_parent = vec![usize::MAX; modules.len()];
        for (parent, children) in modules.enumerate() {
            for child in children {
                if std::mem::replace(&mut last_parent[child.index()], parent) != parent {
                    graph.add_edge(NodeIndex::new(parent), to_node_index(child), ());
                }
            }
        }
        match toposort(&graph, None) {
            Ok(order) => Ok(InstanceGraph { post_order: order.into_iter().rev().map(to_module_id).collect(), graph }),
            Err(_) => {
                let components = kosaraju_scc(&graph).into_iter();
                let cycles = components
                    .filter(|component| component.len() > 1 || graph.contains_edge(component[0], component[0]));
                Err(cycles.map(|component| component.into_iter().map(to_module_id).collect()).collect())
            }
        }
    }

    /// Returns all modules in post-order: children before their parents.
    pub fn post_order(&self) -> &[ModuleId] {
        &self.post_order
    }

    /// Iterates over the distinct modules that `parent` instantiates.
    pub fn iter_children(&self, parent: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.graph.neighbors_directed(to_node_index(parent), Direction::Outgoing).map(to_module_id)
    }

    /// Iterates over the distinct modules that instantiate `child`.
    fn iter_parents(&self, child: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.graph.neighbors_directed(to_node_index(child), Direction::Incoming).map(to_module_id)
    }

    /// Returns, for each module index, whether the module is reachable from `roots`.
    pub fn find_reachable_modules(&self, roots: impl IntoIterator<Item = ModuleId>) -> Vec<bool> {
        let mut reachable = vec![false; self.post_order.len()];
        let mut worklist: Vec<ModuleId> = roots.into_iter().collect();
        while let Some(module) = worklist.pop() {
            if !std::mem::replace(&mut reachable[module.index()], true) {
                worklist.extend(self.iter_children(module));
            }
        }
        reachable
    }

    /// Calls `visit` on each module's element of `items` in parallel, once the results of its children are available.
    ///
    /// `visit` returns the result that the parents need, and a closure with deferred work that they do not wait for.
    /// The results are returned in id order.
    pub fn map_bottom_up<I: Send, T: Send + Sync, R: FnOnce()>(
        &self,
        items: impl IntoIterator<Item = I>,
        visit: impl Fn(ModuleId, I, &ChildResults<T>) -> (T, R) + Sync,
    ) -> impl Iterator<Item = T> {
        let count_children = |node| self.iter_children(to_module_id(node)).count() as u32;
        let traversal = BottomUpTraversal {
            instance_graph: self,
            pending_child_counts: self.graph.node_indices().map(|node| AtomicU32::new(count_children(node))).collect(),
            items: items.into_iter().map(|item| Mutex::new(Some(item))).collect(),
            results: ChildResults(self.graph.node_indices().map(|_| OnceLock::new()).collect()),
            visit,
        };
        let leaves: Vec<ModuleId> = self.graph.externals(Direction::Outgoing).map(to_module_id).collect();
        rayon::scope_fifo(|scope| {
            leaves.par_iter().with_small_batches().for_each(|&leaf| traversal.visit_module(scope, leaf))
        });
        traversal.results.0.into_iter().filter_map(OnceLock::into_inner)
    }
}

struct BottomUpTraversal<'a, I, T, F> {
    instance_graph: &'a InstanceGraph,
    pending_child_counts: Vec<AtomicU32>,
    items: Vec<Mutex<Option<I>>>,
    results: ChildResults<T>,
    visit: F,
}

impl<I: Send, T: Send + Sync, R: FnOnce(), F: Fn(ModuleId, I, &ChildResults<T>) -> (T, R) + Sync>
    BottomUpTraversal<'_, I, T, F>
{
    fn visit_module<'s>(&'s self, scope: &rayon::ScopeFifo<'s>, id: ModuleId) {
        let item = self.items[id.index()].lock().ok().and_then(|mut item| item.take());
        let (result, deferred_work) = (self.visit)(id, item.expect("each module is visited once"), &self.results);
        self.results.0[id.index()].get_or_init(|| result);
        for parent in self.instance_graph.iter_parents(id) {
            if self.pending_child_counts[parent.index()].fetch_sub(1, Ordering::AcqRel) == 1 {
                scope.spawn_fifo(move |scope| self.visit_module(scope, parent));
            }
        }
        deferred_work();
    }
}
