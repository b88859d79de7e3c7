//! Orders clusters by list scheduling, and merges those that are ready together and active in the same cycles.
//!
//! Each partition starts with the ready cluster that has the longest path to a sink. Clusters with slack wait in the ready
//! lists, where a later partition of similar activity absorbs them. Only ready clusters merge, so the order is topological.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Partition;
use super::activity::Activity;
use super::clusters::{Cluster, Clustering, OUTPUT_COST, PARTITION_COST};
use crate::graph::{Graph, Literal};

/// The number of unsuitable clusters after which the search of one ready list ends.
const MAX_REJECTED_CANDIDATES: usize = 96;
const UNSCHEDULED: u32 = u32::MAX;

/// The dependencies between clusters.
struct ClusterGraph {
    /// The successors of cluster `index` are `successors[starts[index]..starts[index + 1]]`.
    starts: Vec<u32>,
    successors: Vec<u32>,
    predecessor_counts: Vec<u32>,
}

impl ClusterGraph {
    fn new(graph: &Graph, clustering: &Clustering) -> ClusterGraph {
        let Clustering { clusters, nodes, cluster_indices } = clustering;
        let mut edges = Vec::new();
        for &node in nodes {
            let user = cluster_indices[node.index()];
            graph.visit_operands(node, |operand| {
                if graph.is_computed(operand) && cluster_indices[operand.index()] != user {
                    edges.push((cluster_indices[operand.index()], user));
                }
            });
        }
        for (user, cluster) in (0..).zip(clusters) {
            edges.extend(cluster.guard.map(|guard| (cluster_indices[guard.node.index()], user)));
        }
        edges.sort_unstable();
        edges.dedup();

        let mut starts = vec![0; clusters.len() + 1];
        let mut predecessor_counts = vec![0; clusters.len()];
        for &(source, user) in &edges {
            starts[source as usize + 1] += 1;
            predecessor_counts[user as usize] += 1;
        }
        for index in 0..clusters.len() {
            starts[index + 1] += starts[index];
        }
        ClusterGraph { starts, successors: edges.into_iter().map(|(_, user)| user).collect(), predecessor_counts }
    }

    fn get_successors(&self, index: u32) -> &[u32] {
        &self.successors[self.starts[index as usize] as usize..self.starts[index as usize + 1] as usize]
    }

    fn iter_sources(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.predecessor_counts).filter(|&(_, &count)| count == 0).map(|(index, _)| index)
    }

    /// Returns the length of the longest path from each cluster to a sink.
    fn compute_heights(&self) -> Vec<u32> {
        let mut pending_counts = self.predecessor_counts.clone();
        let mut order: Vec<u32> = self.iter_sources().collect();
        let mut visited_count = 0;
        while let Some(&index) = order.get(visited_count) {
            visited_count += 1;
            for &successor in self.get_successors(index) {
                pending_counts[successor as usize] -= 1;
                if pending_counts[successor as usize] == 0 {
                    order.push(successor);
                }
            }
        }
        assert_eq!(order.len(), pending_counts.len(), "data and guard edges form no cycle");
        let mut heights = vec![0; order.len()];
        for &index in order.iter().rev() {
            let successors = self.get_successors(index).iter();
            heights[index as usize] = successors.map(|&successor| heights[successor as usize] + 1).max().unwrap_or(0);
        }
        heights
    }
}

struct ListScheduler<'a> {
    clusters: &'a [Cluster],
    cluster_graph: &'a ClusterGraph,
    activity: &'a Activity,
    heights: Vec<u32>,
    pending_counts: Vec<u32>,
    /// The partition of each cluster, or [`UNSCHEDULED`].
    partition_indices: Vec<u32>,
    /// The finished partitions, followed by the one under construction.
    partitions: Vec<Cluster>,
    /// The ready clusters by height. Like `ready_lists`, it also holds clusters that have been scheduled since.
    seeds: BinaryHeap<(u32, u32)>,
    /// The ready clusters by guard and by the logarithm of their activity.
    ready_lists: FxHashMap<(Option<Literal>, u32), Vec<u32>>,
}

/// Returns the partitions of `clustering` in topological order.
pub fn schedule_clusters(graph: &Graph, clustering: Clustering, activity: &Activity) -> Vec<Partition> {
    let cluster_graph = ClusterGraph::new(graph, &clustering);
    let mut scheduler = ListScheduler {
        clusters: &clustering.clusters,
        cluster_graph: &cluster_graph,
        activity,
        heights: cluster_graph.compute_heights(),
        pending_counts: cluster_graph.predecessor_counts.clone(),
        partition_indices: vec![UNSCHEDULED; clustering.clusters.len()],
        partitions: Vec::new(),
        seeds: BinaryHeap::new(),
        ready_lists: FxHashMap::default(),
    };
    for source in cluster_graph.iter_sources() {
        scheduler.add_ready_cluster(source);
    }
    while let Some((_, seed)) = scheduler.seeds.pop() {
        if scheduler.partition_indices[seed as usize] == UNSCHEDULED {
            scheduler.build_partition(seed);
        }
    }

    let mut partitions = Vec::new();
    for cluster in &scheduler.partitions {
        partitions.push(Partition {
            nodes: Vec::new(),
            guard: cluster.guard,
            unconditional_readers: Vec::new(),
            active_cycles: activity.apply_guard(cluster.trigger, cluster.guard),
            cost: PARTITION_COST + cluster.size,
        });
    }
    for &node in &clustering.nodes {
        let partition_index = scheduler.partition_indices[clustering.cluster_indices[node.index()] as usize];
        partitions[partition_index as usize].nodes.push(node);
    }
    partitions
}

fn get_activity_class(cluster: &Cluster) -> u32 {
    (cluster.activity + 1).ilog2()
}

impl ListScheduler<'_> {
    fn add_ready_cluster(&mut self, index: u32) {
        let cluster = &self.clusters[index as usize];
        self.seeds.push((self.heights[index as usize], index));
        self.ready_lists.entry((cluster.guard, get_activity_class(cluster))).or_default().push(index);
    }

    /// Starts a partition with `seed`, and adds ready clusters while that lowers the cost.
    fn build_partition(&mut self, seed: u32) {
        let seed_cluster = self.clusters[seed as usize];
        self.partitions.push(seed_cluster);
        self.schedule_with_successors(seed);

        let class = get_activity_class(&seed_cluster);
        for class in [class, class.wrapping_sub(1), class + 1, class.wrapping_sub(2)] {
            let key = (seed_cluster.guard, class);
            let Some(mut candidates) = self.ready_lists.get_mut(&key).map(std::mem::take) else { continue };
            let mut rejected = Vec::new();
            while rejected.len() < MAX_REJECTED_CANDIDATES
                && let Some(candidate) = candidates.pop()
            {
                if self.partition_indices[candidate as usize] != UNSCHEDULED {
                    continue;
                }
                if self.try_merge(candidate, 0) {
                    self.schedule_with_successors(candidate);
                } else {
                    rejected.push(candidate);
                }
            }
            candidates.extend(rejected.into_iter().rev());
            let ready_list = self.ready_lists.entry(key).or_default();
            candidates.append(ready_list);
            *ready_list = candidates;
        }
    }

    /// Assigns `first` to the current partition, along with each successor that becomes ready and is worth merging.
    fn schedule_with_successors(&mut self, first: u32) {
        let mut merged = vec![first];
        while let Some(index) = merged.pop() {
            self.partition_indices[index as usize] = self.partitions.len() as u32 - 1;
            let successors = self.cluster_graph.get_successors(index);
            let saved_size = if successors.len() == 1 { OUTPUT_COST } else { 1 };
            for &successor in successors {
                self.pending_counts[successor as usize] -= 1;
                if self.pending_counts[successor as usize] > 0 {
                    continue;
                }
                if self.try_merge(successor, saved_size) {
                    merged.push(successor);
                } else {
                    self.add_ready_cluster(successor);
                }
            }
        }
    }

    /// Adds the cost of the cluster at `index` to the current partition if that saves enough, and returns whether it did.
    fn try_merge(&mut self, index: u32, saved_size: u32) -> bool {
        let cluster = &self.clusters[index as usize];
        let partition = self.partitions.last_mut().expect("a partition starts with its seed");
        // A cluster may lose its guard, but never gain another.
        if partition.guard.is_some() && partition.guard != cluster.guard {
            return false;
        }
        // A cluster that gains little here is likely to gain more in a later partition.
        let min_saving = i64::from(cluster.activity.min(partition.activity)) * i64::from(PARTITION_COST) / 2;
        match partition.merge_with(cluster, saved_size, self.activity) {
            Some((merged, saving)) if saving >= min_saving => {
                *partition = merged;
                true
            }
            _ => false,
        }
    }
}
