//! Chooses how each register is written, and adds the sinks through which the graph reaches the runtime.
//!
//! A register that is written in most cycles gets a next-value sink, and the runtime copies next values in blocks. Registers
//! that share a rarely set enable become one action, so that they cost nothing while their data changes unobserved. So do
//! the registers that share a reset, which keeps a mux out of each one's logic.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::activity::Activity;
use crate::graph::{Action, ActionKind, BinaryOp, Graph, Literal, NodeId, RegisterWord, Trigger, WordOp};

/// The cost of firing an action, in instructions.
const ACTION_COST: u32 = 40;
/// The cost of one register in an action, in instructions.
const ASSIGNMENT_COST: u32 = 14;
/// The cost of evaluating a sink together with the mux before it, in instructions.
const SINK_COST: u32 = 8;

/// A reset becomes an action if it is set in at most this many samples.
const MAX_RESET_SAMPLES: u32 = 1;

/// Adds a sink or an action for each register of `graph`, and a sink for each action's enable.
///
/// Returns the number of actions whose order matters. The actions that write registers follow them.
pub fn add_sinks(graph: &mut Graph, activity: &mut Activity) -> usize {
    let mut registers = graph.registers.clone();
    apply_resets(graph, &mut registers, activity);
    activity.extend_to_new_nodes(graph);
    let ordered_action_count = graph.actions.len();

    registers.retain(|register| graph.get_constant(register.enable) != Some(0));
    registers.sort_by_key(|register| (register.clock, register.enable));
    for group in registers.chunk_by(|first, second| (first.clock, first.enable) == (second.clock, second.enable)) {
        if is_cheaper_as_action(graph, group, activity) {
            graph.actions.push(Action {
                trigger: Trigger::RisingEdge(group[0].clock),
                enable: group[0].enable,
                guard: None,
                operands: group.iter().map(|register| register.data).collect(),
                kind: ActionKind::Assign(group.iter().map(|register| register.state).collect()),
            });
            continue;
        }
        for &RegisterWord { state, clock, next, .. } in group {
            graph.push_node(WordOp::WriteNext { state, value: next, clock }, 0);
        }
    }
    for action in graph.actions.keys() {
        graph.push_node(WordOp::WriteFlag { action, enable: graph.actions[action].enable }, 0);
    }
    activity.extend_to_new_nodes(graph);
    ordered_action_count
}

/// Makes each reset that is rarely set one action, which overrides the other writes. Any other becomes a mux in `registers`.
fn apply_resets(graph: &mut Graph, registers: &mut [RegisterWord], activity: &Activity) {
    let get_domain = |register: &RegisterWord| (register.clock, register.reset.map(|(signal, _)| signal));
    registers.sort_by_key(get_domain);
    for group in registers.chunk_by_mut(|first, second| get_domain(first) == get_domain(second)) {
        let (clock, Some(signal)) = get_domain(&group[0]) else { continue };
        let values: Vec<NodeId> = group.iter().filter_map(|register| register.reset).map(|(_, value)| value).collect();
        if activity.count_true_samples(Literal { node: signal, polarity: true }) <= MAX_RESET_SAMPLES {
            let kind = ActionKind::Assign(group.iter().map(|register| register.state).collect());
            graph.actions.push(Action {
                trigger: Trigger::RisingEdge(clock),
                enable: signal,
                guard: None,
                operands: values,
                kind,
            });
            continue;
        }
        let mut enables = FxHashMap::default();
        for (register, value) in group.iter_mut().zip(values) {
            let mask = graph.possible_ones[graph.states[register.state].node.index()];
            for form in [&mut register.next, &mut register.data] {
                *form =
                    graph.push_node(WordOp::Select { condition: signal, true_value: value, false_value: *form }, mask);
            }
            if graph.get_constant(register.enable) != Some(1) {
                let op = WordOp::Binary(BinaryOp::Or, signal, register.enable);
                register.enable = *enables.entry(register.enable).or_insert_with(|| graph.push_node(op, 1));
            }
        }
    }
}

/// Returns `true` if the registers in `group`, which share their clock and enable, are cheaper to write by an action.
fn is_cheaper_as_action(graph: &Graph, group: &[RegisterWord], activity: &Activity) -> bool {
    let enable = group[0].enable;
    if graph.get_constant(enable).is_some() {
        return false;
    }
    // The first schedule computes every enable, so that the profile has them.
    if !activity.is_measured() {
        return true;
    }
    let enable_changes = activity.get_changes(enable);
    let write_count = activity.count_true_samples(Literal { node: enable, polarity: true });
    let action_cost = u64::from(write_count)
        * (u64::from(ACTION_COST) + u64::from(ASSIGNMENT_COST) * group.len() as u64)
        + u64::from(enable_changes.count_samples() * SINK_COST);
    let mut sink_cost = 0;
    for register in group {
        let state_changes = activity.get_changes(graph.states[register.state].node);
        let trigger = enable_changes | state_changes | activity.get_changes(register.data);
        sink_cost += u64::from(trigger.count_samples() * SINK_COST);
    }
    action_cost <= sink_cost
}
