//! Finds a condition for each node without which nothing observes its value (its observability don't-care set).
//!
//! A mux arm is observed only under the mux's condition, one operand of a one-bit `and` only while the other is set, and an
//! action's operands only while it is enabled. The *context* of a node is a few literals that hold at all of its uses.
//!
//! A node under a false guard keeps a stale value. That is sound by induction: an observed node is up to date, because its
//! guard holds and is itself observed. The guard edges add no cycle, since demand-driven evaluation that takes conditions
//! first reaches each literal of a context before the node.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::activity::{Activity, SAMPLE_COUNT};
use crate::graph::{BinaryOp, Graph, Literal, NodeId, WordOp};

/// The number of literals that a context keeps.
const MAX_CONTEXT_LITERALS: usize = 4;
/// The number of conjuncts into which a condition is split.
const MAX_CONJUNCTS: usize = 12;
/// A literal that holds in more samples than this is not used as a guard.
const MAX_TRUE_SAMPLES: u32 = SAMPLE_COUNT * 3 / 4;
/// A literal is a guard only if it saves at least this many node evaluations over the profile.
const MIN_SAVED_EVALUATIONS: u64 = 2 * SAMPLE_COUNT as u64;
/// An action gets a guard of its own only if at least this many actions share that conjunct.
const MIN_ACTIONS_PER_GUARD: usize = 4;

/// Literals that all hold, each with the number of samples in which it does, the rarest first.
type Context = SmallVec<[(u32, Literal); MAX_CONTEXT_LITERALS]>;

struct ContextAnalysis<'a> {
    graph: &'a Graph,
    activity: &'a Activity,
    /// The intersection of the contexts of the uses seen so far, or `None` before the first.
    contexts: Vec<Option<Context>>,
}

/// Returns the guard of each of `live_nodes` that has one, and sets the guards of the actions of `graph`.
pub fn choose_guards(
    graph: &mut Graph,
    live_nodes: &[NodeId],
    activity: &Activity,
) -> SecondaryMap<NodeId, Option<Literal>> {
    choose_action_guards(graph, activity);
    let mut analysis = ContextAnalysis { graph, activity, contexts: vec![None; graph.nodes.len()] };
    analysis.add_root_uses();
    let cone_costs = estimate_cone_costs(graph, live_nodes, activity);
    for &node in live_nodes.iter().rev() {
        analysis.propagate_to_operands(node, &cone_costs);
    }

    let computed_nodes = || live_nodes.iter().copied().filter(|&node| graph.is_computed(node));
    let get_context = |node: NodeId| analysis.contexts[node.index()].iter().flatten().map(|&(_, literal)| literal);
    let mut savings: FxHashMap<Literal, u64> = FxHashMap::default();
    for node in computed_nodes() {
        let trigger = activity.compute_trigger(graph, node);
        for literal in get_context(node) {
            let guarded_count = activity.apply_guard(trigger, Some(literal)).count_samples();
            *savings.entry(literal).or_default() += u64::from(trigger.count_samples().saturating_sub(guarded_count));
        }
    }
    let mut guards = SecondaryMap::new();
    for node in computed_nodes() {
        guards[node] = get_context(node).find(|literal| savings[literal] >= MIN_SAVED_EVALUATIONS);
    }
    guards
}

/// Returns `literal` and the literals that it implies, through inversions and one-bit `and` and `or` nodes.
fn split_conjuncts(graph: &Graph, literal: Literal) -> SmallVec<[Literal; MAX_CONJUNCTS]> {
    let mut conjuncts = SmallVec::<[Literal; MAX_CONJUNCTS]>::from_slice(&[literal]);
    let mut index = 0;
    while index < conjuncts.len() && conjuncts.len() + 2 <= MAX_CONJUNCTS {
        let Literal { node, polarity } = conjuncts[index];
        match (graph.nodes[node], polarity) {
            (WordOp::Binary(BinaryOp::Xor, operand, one), _) if graph.get_constant(one) == Some(1) => {
                conjuncts[index] = Literal { node: operand, polarity: !polarity };
                continue;
            }
            (WordOp::Binary(BinaryOp::And, lhs, rhs), true) | (WordOp::Binary(BinaryOp::Or, lhs, rhs), false)
                if graph.is_boolean(lhs) && graph.is_boolean(rhs) =>
            {
                conjuncts.extend([Literal { node: lhs, polarity }, Literal { node: rhs, polarity }]);
            }
            _ => {}
        }
        index += 1;
    }
    conjuncts.retain(|conjunct| graph.get_constant(conjunct.node).is_none());
    conjuncts
}

/// Gives each action the rarest conjunct of its enable that other actions share, such as the `valid` of a monitored bus.
fn choose_action_guards(graph: &mut Graph, activity: &Activity) {
    let mut action_counts: FxHashMap<Literal, usize> = FxHashMap::default();
    for action in graph.actions.values() {
        for conjunct in split_conjuncts(graph, Literal { node: action.enable, polarity: true }) {
            *action_counts.entry(conjunct).or_default() += 1;
        }
    }
    for id in graph.actions.keys() {
        let conjuncts = split_conjuncts(graph, Literal { node: graph.actions[id].enable, polarity: true });
        let shared = conjuncts.into_iter().skip(1).filter(|conjunct| action_counts[conjunct] >= MIN_ACTIONS_PER_GUARD);
        graph.actions[id].guard = shared
            .filter(|&conjunct| activity.count_true_samples(conjunct) <= MAX_TRUE_SAMPLES)
            .max_by_key(|conjunct| {
                action_counts[conjunct] as u64 * u64::from(SAMPLE_COUNT - activity.count_true_samples(*conjunct))
            });
    }
}

/// Returns for each node the evaluations in its fan-in cone, with a shared node divided among its users.
fn estimate_cone_costs(graph: &Graph, live_nodes: &[NodeId], activity: &Activity) -> Vec<f32> {
    let mut use_counts = vec![0u32; graph.nodes.len()];
    for &node in live_nodes {
        graph.visit_operands(node, |operand| use_counts[operand.index()] += 1);
    }
    let mut costs = vec![0.0; graph.nodes.len()];
    for &node in live_nodes {
        let mut cost = activity.compute_trigger(graph, node).count_samples() as f32;
        graph.visit_operands(node, |operand| cost += costs[operand.index()]);
        costs[node.index()] = cost / use_counts[node.index()].max(1) as f32;
    }
    costs
}

impl ContextAnalysis<'_> {
    fn add_root_uses(&mut self) {
        let graph = self.graph;
        graph.visit_unconditional_roots(|root| self.add_use(root, &Context::new()));
        for action in graph.actions.values() {
            let context = self.extend_context(&self.get_action_context(action.guard), action.enable, true);
            for &operand in &action.operands {
                self.add_use(operand, &context);
            }
        }
    }

    fn get_action_context(&self, guard: Option<Literal>) -> Context {
        guard.map(|guard| (self.activity.count_true_samples(guard), guard)).into_iter().collect()
    }

    /// Records a use of `node` that is observed only in `context`.
    fn add_use(&mut self, node: NodeId, context: &Context) {
        match &mut self.contexts[node.index()] {
            Some(common) => common.retain(|literal| context.contains(literal)),
            unused => *unused = Some(context.clone()),
        }
    }

    /// Returns the rarest literals among `context` and those that `condition == polarity` implies.
    fn extend_context(&self, context: &Context, condition: NodeId, polarity: bool) -> Context {
        let mut literals = SmallVec::<[_; MAX_CONJUNCTS + MAX_CONTEXT_LITERALS]>::from_slice(context);
        for conjunct in split_conjuncts(self.graph, Literal { node: condition, polarity }) {
            let true_count = self.activity.count_true_samples(conjunct);
            if true_count <= MAX_TRUE_SAMPLES {
                literals.push((true_count, conjunct));
            }
        }
        literals.sort_unstable();
        literals.dedup();
        literals.into_iter().take(MAX_CONTEXT_LITERALS).collect()
    }

    /// Records the uses by `node`, all of whose users have been visited.
    fn propagate_to_operands(&mut self, node: NodeId, cone_costs: &[f32]) {
        let graph = self.graph;
        if let WordOp::WriteFlag { action, .. } = graph.nodes[node] {
            self.contexts[node.index()] = Some(self.get_action_context(graph.actions[action].guard));
        }
        let context = self.contexts[node.index()].clone().unwrap_or_default();
        match graph.nodes[node] {
            WordOp::Select { condition, true_value, false_value } => {
                self.add_use(condition, &context);
                self.add_conditional_use(true_value, &context, condition, true);
                self.add_conditional_use(false_value, &context, condition, false);
            }
            WordOp::Binary(op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs)
                if graph.is_boolean(lhs) && graph.is_boolean(rhs) =>
            {
                let polarity = op == BinaryOp::And;
                let estimate_saving = |condition: NodeId, guarded: NodeId| {
                    let true_count = self.activity.count_true_samples(Literal { node: condition, polarity });
                    (SAMPLE_COUNT - true_count) as f32 * cone_costs[guarded.index()]
                };
                let is_lhs_condition = estimate_saving(lhs, rhs) >= estimate_saving(rhs, lhs);
                let (condition, guarded) = if is_lhs_condition { (lhs, rhs) } else { (rhs, lhs) };
                self.add_use(condition, &context);
                self.add_conditional_use(guarded, &context, condition, polarity);
            }
            _ => graph.visit_operands(node, |operand| self.add_use(operand, &context)),
        }
    }

    /// Records a use of `node` that is observed only in `context` and while `condition == polarity`.
    fn add_conditional_use(&mut self, node: NodeId, context: &Context, condition: NodeId, polarity: bool) {
        let has_empty_context = self.contexts[node.index()].as_ref().is_some_and(Context::is_empty);
        if self.graph.is_computed(node) && !has_empty_context {
            self.add_use(node, &self.extend_context(context, condition, polarity));
        }
    }
}
