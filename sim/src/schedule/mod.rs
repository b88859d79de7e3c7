//! Divides the word graph into partitions, each of which is evaluated only when one of its inputs has changed.
//!
//! Every decision minimizes one cost model over an [`Activity`] estimate. The first schedule estimates activity from the
//! graph's structure. The second uses a [`Profile`] of the running design, which also allows guards: a guarded partition
//! is skipped while a condition shows that nothing observes its results.

mod activation;
mod activity;
mod clusters;
mod guards;
mod list_scheduling;
mod reassociate;
mod sinks;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::graph::{Graph, Literal, NodeId, WordOp};
pub use activation::get_output;
use activity::{Activity, Signature};
pub use activity::{Profile, SAMPLE_COUNT};

/// Nodes that are evaluated together.
pub struct Partition {
    /// The nodes in topological order. A state node is among them only if it is another partition's guard.
    pub nodes: Vec<NodeId>,
    /// The condition without which the partition is not evaluated. An earlier partition holds its node.
    pub guard: Option<Literal>,
    /// The readers that each evaluation activates, whether or not an output has changed, in increasing order.
    pub unconditional_readers: Vec<Reader>,
    /// The cycles in which the partition is evaluated.
    active_cycles: Signature,
    /// The cost of one evaluation, in instructions.
    cost: u32,
}

impl Partition {
    /// Returns the estimated share of the cycles in which the partition is evaluated.
    pub fn get_active_probability(&self) -> f32 {
        (self.active_cycles.count_samples() + 1) as f32 / (SAMPLE_COUNT + 1) as f32
    }
}

/// A partition that another one activates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reader {
    /// The clock after whose next edge the partition is activated, or `None` for the current delta cycle.
    pub clock: Option<NodeId>,
    /// The index of the partition.
    pub index: u32,
}

/// The result of [`schedule_graph`].
pub struct Schedule {
    /// The scheduled graph, extended by its sinks and by the actions that write registers.
    pub graph: Graph,
    /// The partitions in topological order.
    pub partitions: Vec<Partition>,
    /// The actions below this index must run in order. The others only write distinct registers.
    pub ordered_action_count: usize,
    /// The partition that computes each node.
    pub partition_indices: SecondaryMap<NodeId, Option<u32>>,
    /// The partitions that read each node without computing it, in increasing order.
    pub readers: SecondaryMap<NodeId, SmallVec<[u32; 4]>>,
    /// The outputs and next-value sinks that stay the same in most evaluations of their partitions.
    pub rarely_changing_nodes: EntitySet<NodeId>,
}

/// Schedules `graph` for the activity in `profile`, or for a static estimate if there is none.
pub fn schedule_graph(graph: &Graph, profile: Option<Profile>) -> Schedule {
    let mut graph = graph.clone();
    let mut activity = Activity::new(&graph, profile);
    let ordered_action_count = sinks::add_sinks(&mut graph, &mut activity);

    let mut live_nodes = collect_live_nodes(&graph);
    let guards = if activity.is_measured() {
        live_nodes = reassociate::reassociate_trees(&mut graph, &live_nodes, &mut activity);
        guards::choose_guards(&mut graph, &live_nodes, &activity)
    } else {
        SecondaryMap::new()
    };
    let clusters = clusters::build_clusters(&graph, &live_nodes, &guards, &activity);
    let partitions = list_scheduling::schedule_clusters(&graph, clusters, &activity);
    let mut schedule = Schedule {
        graph,
        partitions,
        ordered_action_count,
        partition_indices: SecondaryMap::new(),
        readers: SecondaryMap::new(),
        rarely_changing_nodes: EntitySet::new(),
    };
    activation::find_readers(&mut schedule);
    if activity.is_measured() {
        activation::choose_activations(&mut schedule, &activity);
    }
    schedule
}

/// Returns the nodes on which a sink or a root depends, in increasing order.
fn collect_live_nodes(graph: &Graph) -> Vec<NodeId> {
    let mut live = EntitySet::with_capacity(graph.nodes.len());
    graph.visit_roots(|root| _ = live.insert(root));
    let mut live_nodes = Vec::new();
    for (node, op) in graph.nodes.iter().rev() {
        if live.contains(node) || matches!(op, WordOp::WriteNext { .. } | WordOp::WriteFlag { .. }) {
            graph.visit_operands(node, |operand| _ = live.insert(operand));
            live_nodes.push(node);
        }
    }
    live_nodes.reverse();
    live_nodes
}
