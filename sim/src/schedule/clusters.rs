//! Merges each node into its only user where that lowers the expected cost, which gives fan-out-free cones.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::activity::{Activity, Signature};
use crate::graph::{Graph, Literal, NodeId, WordOp};

/// The cost of dispatching a partition, in instructions. It is mostly that of a mispredicted indirect branch.
pub const PARTITION_COST: u32 = 30;
/// The cost of storing a value that leaves its partition and of activating its readers, in instructions.
pub const OUTPUT_COST: u32 = 5;
/// The largest partition, in instructions. Cranelift's time for each instruction grows with the size of a function.
const MAX_PARTITION_SIZE: u32 = 600;
/// A merge can leave a node with one user cluster, which the next round then merges too.
const ROUND_COUNT: usize = 3;
const NO_CLUSTER: u32 = u32::MAX;
const SEVERAL_CLUSTERS: u32 = u32::MAX - 1;

/// What the cost model knows about a set of nodes that are evaluated together.
#[derive(Clone, Copy)]
pub struct Cluster {
    /// The cycles in which an input changes.
    pub trigger: Signature,
    pub guard: Option<Literal>,
    /// The size of `trigger` under `guard`.
    pub activity: u32,
    /// The number of instructions.
    pub size: u32,
    /// Whether the cluster calls the host, in which case it stays alone so that no other logic is kept from the JIT.
    pub is_host_call: bool,
}

impl Cluster {
    pub fn compute_cost(&self) -> i64 {
        i64::from(self.activity) * i64::from(PARTITION_COST + self.size)
    }

    /// Returns `self` with `other` added under the guard of `self`, and the cost that the merge saves.
    ///
    /// `saved_size` is the number of instructions that become unnecessary.
    #[inline]
    pub fn merge_with(&self, other: &Cluster, saved_size: u32, activity: &Activity) -> Option<(Cluster, i64)> {
        let size = self.size + other.size - saved_size;
        if self.is_host_call || other.is_host_call || size > MAX_PARTITION_SIZE {
            return None;
        }
        let trigger = self.trigger | other.trigger;
        let merged_activity = activity.apply_guard(trigger, self.guard).compute_activity();
        let merged = Cluster { trigger, activity: merged_activity, size, ..*self };
        Some((merged, self.compute_cost() + other.compute_cost() - merged.compute_cost()))
    }
}

/// The result of [`build_clusters`].
pub struct Clustering {
    pub clusters: Vec<Cluster>,
    /// The nodes that belong to a cluster, in topological order.
    pub nodes: Vec<NodeId>,
    /// The index in `clusters` of each node of the graph that belongs to one.
    pub cluster_indices: Vec<u32>,
}

/// Clusters the computed nodes among `live_nodes`, and the state nodes that are guards.
pub fn build_clusters(
    graph: &Graph,
    live_nodes: &[NodeId],
    guards: &SecondaryMap<NodeId, Option<Literal>>,
    activity: &Activity,
) -> Clustering {
    let mut guard_nodes = EntitySet::new();
    guard_nodes.extend(guards.values().flatten().map(|guard| guard.node));
    let nodes: Vec<NodeId> =
        live_nodes.iter().copied().filter(|&node| graph.is_computed(node) || guard_nodes.contains(node)).collect();
    let mut clustering = Clustering {
        clusters: nodes.iter().map(|&node| create_cluster(graph, node, guards, activity)).collect(),
        cluster_indices: vec![NO_CLUSTER; graph.nodes.len()],
        nodes,
    };
    for (index, node) in (0..).zip(&clustering.nodes) {
        clustering.cluster_indices[node.index()] = index;
    }
    for _ in 0..ROUND_COUNT {
        merge_into_only_users(graph, &mut clustering, activity);
    }
    clustering
}

/// Returns the cluster that holds only `node`.
fn create_cluster(
    graph: &Graph,
    node: NodeId,
    guards: &SecondaryMap<NodeId, Option<Literal>>,
    activity: &Activity,
) -> Cluster {
    let mut trigger = if graph.is_computed(node) { Signature::default() } else { activity.get_changes(node) };
    let mut size = 1 + OUTPUT_COST;
    graph.visit_operands(node, |operand| {
        trigger |= activity.apply_guard(activity.get_changes(operand), guards[operand])
    });
    if matches!(graph.nodes[node], WordOp::Select { .. } | WordOp::Lookup { .. }) {
        size += 1;
    }
    let guard = guards[node];
    let is_host_call = matches!(graph.nodes[node], WordOp::HostCall { .. });
    Cluster { trigger, guard, activity: activity.apply_guard(trigger, guard).compute_activity(), size, is_host_call }
}

/// Merges each cluster that only one other uses into that one. A cluster's index is greater than those of its operands.
fn merge_into_only_users(graph: &Graph, clustering: &mut Clustering, activity: &Activity) {
    let Clustering { clusters, nodes, cluster_indices } = clustering;
    let mut only_users = vec![NO_CLUSTER; clusters.len()];
    for &node in nodes.iter() {
        let user = cluster_indices[node.index()];
        graph.visit_operands(node, |operand| {
            let used = cluster_indices[operand.index()];
            if graph.is_computed(operand) && used != user {
                let only_user = &mut only_users[used as usize];
                *only_user = if *only_user == NO_CLUSTER || *only_user == user { user } else { SEVERAL_CLUSTERS };
            }
        });
    }
    // The runtime reads a root, and a guard precedes what it guards, so neither can move under a user's guard.
    let mut mark_external_use = |node: NodeId| {
        if let Some(only_user) = only_users.get_mut(cluster_indices[node.index()] as usize) {
            *only_user = SEVERAL_CLUSTERS;
        }
    };
    graph.visit_roots(&mut mark_external_use);
    for guard in clusters.iter().filter_map(|cluster| cluster.guard) {
        mark_external_use(guard.node);
    }

    // Operands come first, so each cone is complete when the cost model decides whether it stays apart.
    for (index, only_user) in only_users.iter_mut().enumerate() {
        let user = *only_user as usize;
        match clusters.get(user).and_then(|cluster| cluster.merge_with(&clusters[index], OUTPUT_COST, activity)) {
            Some((merged, 0..)) => clusters[user] = merged,
            _ => *only_user = NO_CLUSTER,
        }
    }

    let mut new_indices = vec![0; clusters.len()];
    let mut new_count = only_users.iter().filter(|&&user| user == NO_CLUSTER).count() as u32;
    for index in (0..clusters.len()).rev() {
        if only_users[index] == NO_CLUSTER {
            new_count -= 1;
            new_indices[index] = new_count;
        } else {
            new_indices[index] = new_indices[only_users[index] as usize];
        }
    }
    let mut is_kept = only_users.iter().map(|&user| user == NO_CLUSTER);
    clusters.retain(|_| is_kept.next() == Some(true));
    for node in nodes {
        cluster_indices[node.index()] = new_indices[cluster_indices[node.index()] as usize];
    }
}
