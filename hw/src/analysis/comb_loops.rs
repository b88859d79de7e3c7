//! Finds the combinational loops of a raw module, including those that pass through its instances.
//!
//! Modules are analyzed bottom-up. The summary of a module records which inputs reach which outputs without a register
//! in between. It is a port-to-port table, or a graph with internal vertices where that is smaller, so that its size
//! stays bounded for both deep hierarchies and wide modules.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::visit_combinational_dependencies;
use crate::{Direction, InstanceId, Module, ModuleId, Node, Value};

/// The maximum number of loops that are reported for one module.
const MAX_REPORTED_LOOPS: usize = 100;
/// The maximum number of inputs for which a table is built. Building it takes one pass over the graph per 64 inputs.
const MAX_TABLE_INPUTS: usize = 4096;
const NO_VERTEX: u32 = u32::MAX;

/// The combinational paths through a module, as a graph in which each vertex lists its sources.
///
/// The *boundary* vertices come first: the ports, then the probes. Internal vertices follow in topological order.
#[derive(Clone, Default)]
pub struct CombPathSummary {
    port_count: u32,
    /// For each vertex, the start and end of its sources in `sources`.
    source_ranges: Vec<(u32, u32)>,
    sources: Vec<u32>,
}

impl CombPathSummary {
    fn get_sources(&self, vertex: u32) -> &[u32] {
        self.source_ranges.get(vertex as usize).map_or(&[], |&(start, end)| &self.sources[start as usize..end as usize])
    }

    /// Returns the transitive closure from the first `boundary_count` vertices to the inputs, or `None` if that has
    /// more edges than `self` or too many inputs.
    fn to_port_table(&self, boundary_count: usize) -> Option<CombPathSummary> {
        let mut inputs: Vec<u32> = self.sources.iter().copied().filter(|&source| source < self.port_count).collect();
        inputs.sort_unstable();
        inputs.dedup();
        if inputs.len() > MAX_TABLE_INPUTS {
            return None;
        }
        let merge_source_masks = |input_masks: &[u64], vertex: usize| {
            self.get_sources(vertex as u32).iter().fold(0, |mask, &source| mask | input_masks[source as usize])
        };
        let mut edges = Vec::new();
        // For each vertex, a bit for each input of the current chunk that reaches it.
        let mut input_masks = vec![0u64; self.source_ranges.len()];
        for chunk in inputs.chunks(64) {
            input_masks[..boundary_count].fill(0);
            for (bit_index, &input) in chunk.iter().enumerate() {
                input_masks[input as usize] = 1 << bit_index;
            }
            for vertex in boundary_count..input_masks.len() {
                input_masks[vertex] = merge_source_masks(&input_masks, vertex);
            }
            for vertex in 0..boundary_count {
                let mut mask = merge_source_masks(&input_masks, vertex);
                while mask != 0 {
                    edges.push((vertex, chunk[mask.trailing_zeros() as usize]));
                    mask &= mask - 1;
                }
            }
            if edges.len() > self.sources.len() {
                return None;
            }
        }
        edges.sort_by_key(|&(vertex, _)| vertex);
        let mut source_ranges = vec![(0, 0); boundary_count];
        let mut start = 0;
        for vertex_edges in edges.chunk_by(|(vertex, _), (next_vertex, _)| vertex == next_vertex) {
            let (vertex, _) = vertex_edges[0];
            let end = start + vertex_edges.len() as u32;
            source_ranges[vertex] = (start, end);
            start = end;
        }
        let sources = edges.into_iter().map(|(_, input)| input).collect();
        Some(CombPathSummary { port_count: self.port_count, source_ranges, sources })
    }
}

/// Returns the summary of `module` and its loops, given the summary of each child from `get_summary`.
///
/// In a loop each value depends on the next, and the last on the first. No value appears in two loops.
pub fn find_comb_loops<'a>(
    module: &'a Module,
    get_summary: impl Fn(ModuleId) -> &'a CombPathSummary,
) -> (CombPathSummary, Vec<Vec<Value>>) {
    // Every other node follows its operands, so a loop must pass through a wire.
    find_from_roots(module, get_summary, |node| matches!(node, Node::Wire(_) | Node::KeptWire(_)))
}

/// Returns the result of [`find_comb_loops`] for a `module` in which any node may precede its dependencies.
pub(crate) fn find_in_unordered_module<'a>(
    module: &'a Module,
    get_summary: impl Fn(ModuleId) -> &'a CombPathSummary,
) -> (CombPathSummary, Vec<Vec<Value>>) {
    find_from_roots(module, get_summary, |_| true)
}

/// Searches from the outputs and probes of `module`, and from each node for which `is_root` returns `true`.
#[inline(never)]
fn find_from_roots<'a>(
    module: &'a Module,
    get_summary: impl Fn(ModuleId) -> &'a CombPathSummary,
    is_root: impl Fn(&Node) -> bool,
) -> (CombPathSummary, Vec<Vec<Value>>) {
    let graph = DependencyGraph::new(module, get_summary);
    let mut search = CycleSearch {
        graph: &graph,
        states: vec![VisitState::Unvisited; graph.vertex_count],
        stack: Vec::new(),
        loops: Vec::new(),
    };
    let boundary_count = module.ports.len() + module.probes.len();
    let mut summary = CombPathSummary {
        port_count: module.ports.len() as u32,
        source_ranges: vec![(0, 0); boundary_count],
        sources: Vec::new(),
    };
    // For each vertex on which an output depends, the vertex of `summary` that the same inputs reach.
    let mut representatives = vec![NO_VERTEX; graph.vertex_count];
    let output_drivers =
        module.ports.iter().map(|port| if port.direction == Direction::Output { port.value.expand() } else { None });
    let probed_values = module.probes.iter().map(|probe| probe.value.expand());
    for (boundary_index, driver) in output_drivers.chain(probed_values).enumerate() {
        let Some(driver) = driver else { continue };
        search.search_from(driver.as_u32(), |vertex| {
            representatives[vertex as usize] = graph.summarize_vertex(vertex, &representatives, &mut summary);
        });
        if representatives[driver.index()] != NO_VERTEX {
            let start = summary.sources.len() as u32;
            summary.source_ranges[boundary_index] = (start, start + 1);
            summary.sources.push(representatives[driver.index()]);
        }
    }
    for (value, node) in &module.nodes {
        if is_root(node) {
            search.search_from(value.as_u32(), |_| {});
        }
    }
    remove_overlapping_loops(&mut search.loops);
    (summary.to_port_table(boundary_count).unwrap_or(summary), search.loops)
}

/// Removes each of `loops` that shares a value with an earlier one, whether or not that one is removed.
fn remove_overlapping_loops(loops: &mut Vec<Vec<Value>>) {
    let mut seen_values = FxHashSet::default();
    loops.retain(|values| {
        let mut is_disjoint = true;
        for &value in values {
            is_disjoint &= seen_values.insert(value);
        }
        is_disjoint
    });
}

/// The summary of one target of an instance, embedded in the parent's [`DependencyGraph`].
struct ChildSummary<'a> {
    /// The vertex of the parent's graph that represents vertex 0 of `summary`.
    first_vertex: u32,
    instance: InstanceId,
    summary: &'a CombPathSummary,
}

/// A graph whose vertices are the nodes of a module, followed by the vertices of each child's summary.
struct DependencyGraph<'a> {
    module: &'a Module,
    /// The summaries, in order of instance and therefore of first vertex.
    child_summaries: Vec<ChildSummary<'a>>,
    /// For each instance, the index of its first entry in `child_summaries`; then the number of entries.
    first_summary_indices: Vec<usize>,
    vertex_count: usize,
}

impl<'a> DependencyGraph<'a> {
    fn new(module: &'a Module, get_summary: impl Fn(ModuleId) -> &'a CombPathSummary) -> DependencyGraph<'a> {
        let mut child_summaries = Vec::new();
        let mut first_summary_indices = vec![0];
        let mut vertex_count = module.nodes.len();
        for (instance_id, instance) in &module.instances {
            for summary in instance.iter_targets().map(&get_summary) {
                child_summaries.push(ChildSummary {
                    first_vertex: vertex_count as u32,
                    instance: instance_id,
                    summary,
                });
                vertex_count += summary.source_ranges.len();
            }
            first_summary_indices.push(child_summaries.len());
        }
        DependencyGraph { module, child_summaries, first_summary_indices, vertex_count }
    }

    fn get_child_summaries(&self, instance: InstanceId) -> &[ChildSummary<'a>] {
        let start = self.first_summary_indices[instance.index()];
        let end = self.first_summary_indices[instance.index() + 1];
        &self.child_summaries[start..end]
    }

    /// Calls `visit` on each vertex on which `vertex` depends directly.
    fn visit_sources(&self, vertex: u32, mut visit: impl FnMut(u32)) {
        let value = Value::from_u32(vertex);
        match self.module.nodes.get(value) {
            Some(&Node::InstanceOutput(instance, port_index)) => {
                for child in self.get_child_summaries(instance) {
                    self.visit_child_sources(child, port_index, &mut visit);
                }
            }
            Some(&Node::InstanceProbe(instance, probe_index)) => {
                for child in self.get_child_summaries(instance) {
                    self.visit_child_sources(child, child.summary.port_count + probe_index, &mut visit);
                }
            }
            Some(_) => visit_combinational_dependencies(self.module, value, |source| visit(source.as_u32())),
            None => {
                let child_index = self.child_summaries.partition_point(|child| child.first_vertex <= vertex) - 1;
                let child = &self.child_summaries[child_index];
                self.visit_child_sources(child, vertex - child.first_vertex, &mut visit);
            }
        }
    }

    /// Calls `visit` on each source of `child_vertex`, which is a vertex of `child.summary`. A source that is a port is
    /// replaced by its driver in this module.
    fn visit_child_sources(&self, child: &ChildSummary, child_vertex: u32, visit: &mut impl FnMut(u32)) {
        let connections = &self.module.instances[child.instance].connections;
        for &source in child.summary.get_sources(child_vertex) {
            if source < child.summary.port_count
                && let Some(connection) = connections.get(source as usize)
            {
                if let Some(driver) = connection.expand() {
                    visit(driver.as_u32());
                }
            } else {
                visit(child.first_vertex + source);
            }
        }
    }

    /// Returns the vertex of `summary` that the same inputs reach as `vertex`, or [`NO_VERTEX`] if no input does. Adds
    /// an internal vertex only if the sources of `vertex` have several `representatives`.
    fn summarize_vertex(&self, vertex: u32, representatives: &[u32], summary: &mut CombPathSummary) -> u32 {
        if let Some(&Node::Input(port_index)) = self.module.nodes.get(Value::from_u32(vertex)) {
            let is_input = self.module.ports[port_index as usize].direction == Direction::Input;
            return if is_input { port_index } else { NO_VERTEX };
        }
        let start = summary.sources.len();
        self.visit_sources(vertex, |source| {
            let representative = representatives[source as usize];
            if representative != NO_VERTEX && summary.sources[start..].last() != Some(&representative) {
                summary.sources.push(representative);
            }
        });
        if summary.sources.len() <= start + 1 {
            return summary.sources.drain(start..).next().unwrap_or(NO_VERTEX);
        }
        summary.source_ranges.push((start as u32, summary.sources.len() as u32));
        summary.source_ranges.len() as u32 - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum VisitState {
    Unvisited,
    /// On the path from the root to the current vertex.
    OnStack,
    Finished,
}

/// A pending step of a [`CycleSearch`].
#[derive(Clone, Copy)]
struct SearchStep {
    vertex: u32,
    /// Whether the search leaves `vertex` rather than enters it. These steps form the path to the current vertex.
    is_exit: bool,
}

/// An iterative depth-first search that records a loop for each back edge.
struct CycleSearch<'a> {
    graph: &'a DependencyGraph<'a>,
    states: Vec<VisitState>,
    stack: Vec<SearchStep>,
    loops: Vec<Vec<Value>>,
}

impl CycleSearch<'_> {
    /// Calls `visit` in post-order on each unvisited vertex that is reachable from `root`.
    fn search_from(&mut self, root: u32, mut visit: impl FnMut(u32)) {
        if self.states[root as usize] != VisitState::Unvisited {
            return;
        }
        self.stack.push(SearchStep { vertex: root, is_exit: false });
        while let Some(SearchStep { vertex, is_exit }) = self.stack.pop() {
            if is_exit {
                self.states[vertex as usize] = VisitState::Finished;
                visit(vertex);
            } else if self.states[vertex as usize] == VisitState::Unvisited {
                self.states[vertex as usize] = VisitState::OnStack;
                self.stack.push(SearchStep { vertex, is_exit: true });
                self.graph.visit_sources(vertex, |source| match self.states[source as usize] {
                    VisitState::Unvisited => self.stack.push(SearchStep { vertex: source, is_exit: false }),
                    VisitState::OnStack => self.record_loop(source),
                    VisitState::Finished => {}
                });
            }
        }
    }

    /// Records the nodes on the path from `first_vertex` to the current vertex as a loop.
    #[cold]
    fn record_loop(&mut self, first_vertex: u32) {
        if self.loops.len() < MAX_REPORTED_LOOPS {
            let path = self.stack.iter().filter(|step| step.is_exit).map(|step| step.vertex);
            let cycle = path.skip_while(|&vertex| vertex != first_vertex).map(Value::from_u32);
            self.loops.push(cycle.filter(|&value| self.graph.module.nodes.is_valid(value)).collect());
        }
    }
}
