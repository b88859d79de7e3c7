//! Regroups each tree of `and`, `or` or `xor` nodes so that the operands that change least are combined first.
//!
//! In a chain, one active operand makes every later node active. After regrouping, as in a Huffman tree, the quiet operands
//! form subtrees that are rarely evaluated. Concatenations are `or` trees too.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, EntitySet};

use super::activity::Activity;
use crate::graph::{BinaryOp, Graph, NodeId, WordOp};

/// Regroups the trees among `live_nodes`, and returns the live nodes afterwards. Both lists are in topological order.
///
/// The root of a tree keeps its index, so its new operands have greater indices than it has.
pub fn reassociate_trees(graph: &mut Graph, live_nodes: &[NodeId], activity: &mut Activity) -> Vec<NodeId> {
    let interior_nodes = find_interior_nodes(graph, live_nodes);
    let mut order = Vec::with_capacity(live_nodes.len());
    for &node in live_nodes.iter().filter(|&&node| !interior_nodes.contains(node)) {
        if let Some(op) = get_associative_op(graph, node) {
            let leaves = collect_leaves(graph, node, &interior_nodes);
            if leaves.len() > 2 {
                graph.nodes[node] = build_huffman_tree(graph, op, leaves, activity, &mut order);
            }
        }
        order.push(node);
    }
    order
}

fn get_associative_op(graph: &Graph, node: NodeId) -> Option<BinaryOp> {
    match graph.nodes[node] {
        WordOp::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), ..) => Some(op),
        _ => None,
    }
}

/// Returns the nodes whose only use is by a node with the same associative operation.
///
/// A mask or inversion by a constant is left alone, so that the search for guards still recognizes it.
fn find_interior_nodes(graph: &Graph, live_nodes: &[NodeId]) -> EntitySet<NodeId> {
    let mut use_counts = vec![0u32; graph.nodes.len()];
    graph.visit_roots(|root| use_counts[root.index()] += 1);
    for action in graph.actions.values() {
        use_counts[action.enable.index()] += 1;
    }
    for &node in live_nodes {
        graph.visit_operands(node, |operand| use_counts[operand.index()] += 1);
    }
    let get_tree_op = |node: NodeId| {
        let mut has_constant = false;
        graph.visit_operands(node, |operand| has_constant |= graph.get_constant(operand).is_some());
        if has_constant { None } else { get_associative_op(graph, node) }
    };
    let mut interior_nodes = EntitySet::with_capacity(graph.nodes.len());
    for &node in live_nodes {
        let Some(op) = get_tree_op(node) else { continue };
        graph.visit_operands(node, |operand| {
            if use_counts[operand.index()] == 1 && get_tree_op(operand) == Some(op) {
                interior_nodes.insert(operand);
            }
        });
    }
    interior_nodes
}

fn collect_leaves(graph: &Graph, root: NodeId, interior_nodes: &EntitySet<NodeId>) -> Vec<NodeId> {
    let mut leaves = Vec::new();
    let mut stack = vec![root];
    while let Some(node) = stack.pop() {
        graph.visit_operands(node, |operand| {
            if interior_nodes.contains(operand) { stack.push(operand) } else { leaves.push(operand) }
        });
    }
    leaves
}

/// Returns the root of a new tree of `op` over `leaves`, and appends its other nodes to `graph` and to `order`.
fn build_huffman_tree(
    graph: &mut Graph,
    op: BinaryOp,
    leaves: Vec<NodeId>,
    activity: &mut Activity,
    order: &mut Vec<NodeId>,
) -> WordOp {
    // Among equally active operands the newest node goes first. That forms a chain, which needs the fewest registers.
    let get_priority = |activity: &Activity, node| (Reverse(activity.get_changes(node).count_samples()), node);
    let mut operands: BinaryHeap<_> = leaves.into_iter().map(|leaf| get_priority(activity, leaf)).collect();
    loop {
        let [lhs, rhs] = [(); 2].map(|()| operands.pop().expect("two operands remain").1);
        if operands.is_empty() {
            return WordOp::Binary(op, lhs, rhs);
        }
        let [lhs_ones, rhs_ones] = [lhs, rhs].map(|operand| graph.possible_ones[operand.index()]);
        let possible_ones = if op == BinaryOp::And { lhs_ones & rhs_ones } else { lhs_ones | rhs_ones };
        let node = graph.push_node(WordOp::Binary(op, lhs, rhs), possible_ones);
        activity.extend_to_new_nodes(graph);
        order.push(node);
        operands.push(get_priority(activity, node));
    }
}
