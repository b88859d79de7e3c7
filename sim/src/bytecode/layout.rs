//! Assigns slots to flags, state words, constants and the values that leave their partitions.
//!
//! Slots are assigned in the order in which the most active partitions use them, so that a cycle touches few cache lines.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{ActionList, BLOCK_LENGTH, ClockDomain, Program, Slot};
use crate::graph::{ActionId, Graph, NodeId, StateId, Trigger, WordOp};
use crate::schedule::{Partition, Schedule};

/// A program without instructions, and what generating them needs to know.
pub struct SlotLayout {
    pub program: Program,
    /// The index in [`Program::domains`] of each clock.
    pub domain_indices: FxHashMap<NodeId, usize>,
    /// The first word of the flags of each action's list, and the action's index in that list.
    pub action_flags: SecondaryMap<ActionId, (Slot, u32)>,
}

impl Program {
    /// Reserves `count` consecutive slots, and returns the first.
    pub(super) fn allocate_slots(&mut self, count: usize) -> Slot {
        self.slot_count += count;
        (self.slot_count - count) as Slot
    }
}

impl SlotLayout {
    pub fn new(schedule: &Schedule, first_slot: usize) -> SlotLayout {
        let graph = &schedule.graph;
        let mut layout = SlotLayout {
            program: Program {
                first_slot,
                slot_count: first_slot,
                ordered_action_count: schedule.ordered_action_count,
                ..Program::default()
            },
            domain_indices: FxHashMap::default(),
            action_flags: SecondaryMap::new(),
        };
        let partition_word_count = schedule.partitions.len().div_ceil(64);
        layout.program.active_base = layout.program.allocate_slots(partition_word_count);
        layout.program.enabled_base = layout.program.allocate_slots(partition_word_count);

        let mut partitions: Vec<&Partition> = schedule.partitions.iter().collect();
        partitions.sort_by_key(|partition| (partition.get_active_probability().recip() as u32).ilog(4));
        let scheduled_nodes = || partitions.iter().flat_map(|partition| &partition.nodes).copied();
        layout.assign_action_flags(graph, scheduled_nodes());
        layout.assign_register_blocks(graph, scheduled_nodes(), partition_word_count);
        layout.assign_output_slots(schedule, scheduled_nodes());
        layout.assign_constant_slots(graph, scheduled_nodes());
        for (&clock, &domain_index) in &layout.domain_indices {
            layout.program.domains[domain_index].clock = layout.program.node_slots[clock].expect("a clock is a root");
        }
        layout
    }

    fn get_domain_index(&mut self, clock: NodeId) -> usize {
        *self.domain_indices.entry(clock).or_insert_with(|| {
            self.program.domains.push(ClockDomain::default());
            self.program.domains.len() - 1
        })
    }

    fn assign_action_flags(&mut self, graph: &Graph, nodes: impl Iterator<Item = NodeId>) {
        for node in nodes {
            let WordOp::WriteFlag { action, .. } = graph.nodes[node] else { continue };
            let list = match graph.actions[action].trigger {
                Trigger::RisingEdge(clock) => {
                    let domain_index = self.get_domain_index(clock);
                    &mut self.program.domains[domain_index].actions
                }
                Trigger::Level => &mut self.program.level_actions,
                Trigger::Settled => &mut self.program.settled_actions,
            };
            list.actions.push(action);
        }
        let Program { domains, level_actions, settled_actions, slot_count, .. } = &mut self.program;
        let domain_lists = domains.iter_mut().map(|domain| &mut domain.actions);
        for ActionList { flag_base, actions } in domain_lists.chain([level_actions, settled_actions]) {
            *flag_base = *slot_count as Slot;
            *slot_count += actions.len().div_ceil(64);
            for (flag_index, &action) in (0..).zip(actions.iter()) {
                self.action_flags[action] = (*flag_base, flag_index);
            }
        }
    }

    /// Gives each register with a next-value sink its slots in the blocks of its clock domain.
    fn assign_register_blocks(
        &mut self,
        graph: &Graph,
        nodes: impl Iterator<Item = NodeId>,
        partition_word_count: usize,
    ) {
        let mut domain_states: Vec<Vec<StateId>> = Vec::new();
        for node in nodes {
            if let WordOp::WriteNext { state, clock, .. } = graph.nodes[node] {
                let domain_index = self.get_domain_index(clock);
                domain_states.resize(self.program.domains.len(), Vec::new());
                domain_states[domain_index].push(state);
            }
        }
        let program = &mut self.program;
        for (domain_index, states) in domain_states.iter().enumerate() {
            let block_count = states.len().div_ceil(BLOCK_LENGTH);
            let pending_base = program.allocate_slots(partition_word_count);
            let dirty_base = program.allocate_slots(block_count.div_ceil(64));
            let current_base = program.allocate_slots(block_count * BLOCK_LENGTH);
            let next_base = program.allocate_slots(block_count * BLOCK_LENGTH);
            let domain = &mut program.domains[domain_index];
            *domain = ClockDomain {
                current_base,
                next_base,
                block_count,
                dirty_base,
                pending_base,
                ..std::mem::take(domain)
            };
            for (slot, &state) in (current_base..).zip(states) {
                program.node_slots[graph.states[state].node] = Some(slot);
            }
        }
    }

    /// Gives a slot to each other state word, and to each computed node that another partition, a lookup or the runtime reads.
    fn assign_output_slots(&mut self, schedule: &Schedule, nodes: impl Iterator<Item = NodeId> + Clone) {
        let graph = &schedule.graph;
        let mut stored_nodes = EntitySet::with_capacity(graph.nodes.len());
        graph.visit_roots(|root| _ = stored_nodes.insert(root));
        for node in nodes.clone() {
            if let WordOp::Lookup { elements, .. } = graph.nodes[node] {
                stored_nodes.extend(graph.get_operands(elements).iter().copied());
            }
        }
        let program = &mut self.program;
        let mut assign_slot = |node: NodeId| {
            let needs_slot = match graph.nodes[node] {
                WordOp::Constant(_) => false,
                WordOp::State(_) => true,
                _ => stored_nodes.contains(node) || !schedule.readers[node].is_empty(),
            };
            if needs_slot && program.node_slots[node].is_none() {
                program.node_slots[node] = Some(program.allocate_slots(1));
            }
        };
        for node in nodes {
            graph.visit_operands(node, &mut assign_slot);
            assign_slot(node);
        }
        for word in graph.states.values() {
            assign_slot(word.node);
        }
        for (state, word) in &graph.states {
            program.states[state].slot = program.node_slots[word.node].expect("each state word has a slot");
        }
    }

    fn assign_constant_slots(&mut self, graph: &Graph, nodes: impl Iterator<Item = NodeId>) {
        let program = &mut self.program;
        program.constant_base = program.slot_count as Slot;
        let mut assign_slot = |node: NodeId| {
            if let Some(value) = graph.get_constant(node)
                && program.node_slots[node].is_none()
            {
                program.node_slots[node] = Some(program.allocate_slots(1));
                program.constants.push(value);
            }
        };
        graph.visit_roots(&mut assign_slot);
        for node in nodes {
            graph.visit_operands(node, &mut assign_slot);
        }
    }
}
