//! Chooses how each partition activates its readers.
//!
//! Comparing an output with its previous value often costs more than it saves. A reader that would nearly always run anyway,
//! or whose guard nearly always stops it, is activated unconditionally. An output that rarely changes is compared by a
//! predictable branch, and any other without a branch.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::activity::{Activity, SAMPLE_COUNT};
use super::{Partition, Reader, Schedule};
use crate::graph::{NodeId, WordOp};

/// The cost of activating the readers in one flag word without a branch, in instructions.
const FLAG_COST: u32 = 2;
/// The cost of a mispredicted branch, in instructions.
const MISPREDICTION_COST: u32 = 48;

/// Fills in the partition of each node of `schedule`, and the other partitions that read it.
pub fn find_readers(schedule: &mut Schedule) {
    let Schedule { graph, partitions, partition_indices, readers, .. } = schedule;
    for (partition_index, partition) in (0..).zip(partitions) {
        for &node in &partition.nodes {
            let mut add_reader = |operand: NodeId| {
                let is_local = partition_indices[operand] == Some(partition_index);
                let is_constant = graph.get_constant(operand).is_some();
                if !is_local && !is_constant && readers[operand].last() != Some(&partition_index) {
                    readers[operand].push(partition_index);
                }
            };
            graph.visit_operands(node, &mut add_reader);
            if graph.is_computed(node) {
                partition_indices[node] = Some(partition_index);
            } else {
                // The partition writes the flags that this state word guards.
                add_reader(node);
            }
        }
    }
}

/// Returns the node whose readers `node` activates, and the clock at whose next edge it does so if it is a register's sink.
pub fn get_output(schedule: &Schedule, node: NodeId) -> Option<(NodeId, Option<NodeId>)> {
    match schedule.graph.nodes[node] {
        WordOp::WriteNext { state, clock, .. } => Some((schedule.graph.states[state].node, Some(clock))),
        WordOp::State(_) => None,
        _ => Some((node, None)),
    }
}

/// Chooses the unconditional readers of each partition of `schedule`, and the outputs that rarely change.
pub fn choose_activations(schedule: &mut Schedule, activity: &Activity) {
    for partition_index in 0..schedule.partitions.len() {
        let partition = &schedule.partitions[partition_index];
        let active_count = partition.active_cycles.count_samples();
        if active_count == 0 {
            continue;
        }
        let mut outputs = Vec::new();
        let mut output_counts: BTreeMap<Reader, u32> = BTreeMap::new();
        for &node in &partition.nodes {
            let Some((output, clock)) = get_output(schedule, node) else { continue };
            outputs.push((node, output));
            for &index in &schedule.readers[output] {
                *output_counts.entry(Reader { clock, index }).or_default() += 1;
            }
        }

        let active_cycles = partition.active_cycles;
        let guard = partition.guard;
        for (reader, output_count) in output_counts {
            let Partition { guard, active_cycles: reader_cycles, cost, .. } =
                &mut schedule.partitions[reader.index as usize];
            let idle_cycles = activity.get_enabled_cycles(*guard).subtract(*reader_cycles);
            // The samples are not consecutive, so a register's readers are taken to be independent of its writer.
            let wasted_count = match reader.clock {
                None => (idle_cycles & active_cycles).count_samples(),
                Some(_) => (idle_cycles.count_samples() * active_count).div_ceil(SAMPLE_COUNT),
            };
            if u64::from(wasted_count) * u64::from(*cost) <= u64::from(active_count * output_count * FLAG_COST) {
                if reader.clock.is_none() {
                    *reader_cycles |= idle_cycles & active_cycles;
                }
                schedule.partitions[partition_index].unconditional_readers.push(reader);
            }
        }

        for (node, output) in outputs {
            let mut changes = activity.get_changes(output);
            if node == output {
                changes = activity.apply_guard(changes, guard);
            }
            let branchless_cost = active_count * FLAG_COST * (1 + count_flag_words(&schedule.readers, output));
            if changes.count_samples() * MISPREDICTION_COST <= branchless_cost {
                schedule.rarely_changing_nodes.insert(node);
            }
        }
    }
}

fn count_flag_words(readers: &SecondaryMap<NodeId, SmallVec<[u32; 4]>>, node: NodeId) -> u32 {
    readers[node].chunk_by(|first, second| first / 64 == second / 64).count() as u32
}
