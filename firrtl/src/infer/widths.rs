//! Width inference: solves the lower bounds one strongly connected component (SCC) at a time, in topological order.
//!
//! Widths start at zero and increase until every bound holds, which yields the least fixed point.

use std::cell::LazyCell;
use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ErrorReported, ModuleId};
use indexmap::IndexSet;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::constraints::{Constraints, LeafType, LowerBound};
use super::{GlobalOpId, InferenceVar, get_op_span};
use crate::Code;
use crate::ir::{Circuit, GroundKind, ModuleKind, OpKind, PrimOp, PrimOpTypeError, Type, UnknownWidth};

/// The maximum number of times that a `rem` on a cycle may increase. `rem` is the only operation that can bound a width
/// that has increased around a whole cycle.
const MAX_REMAINDER_STEPS: u32 = 1 << 20;

pub struct WidthSolution {
    /// The width of each unsized leaf of a declaration, in source order.
    pub widths: Vec<(InferenceVar, u32)>,
    /// The variables that have no solution, and therefore a placeholder width.
    pub unknown: FxHashMap<InferenceVar, UnknownWidth>,
}

/// The constraint graph, with an edge from each uninferred operand of a bound to the variable that it bounds. A bound
/// without uninferred operands is a self-loop.
struct WidthSolver<'a> {
    circuit: &'a Circuit,
    variables: IndexSet<InferenceVar, FxBuildHasher>,
    graph: DiGraph<VariableState, (&'a LowerBound, GlobalOpId)>,
}

#[derive(Clone, Copy, Default)]
struct VariableState {
    width: u32,
    /// The one-based index of the variable's SCC, or zero until that SCC is solved.
    scc_index: usize,
    is_queued: bool,
}

/// Infers the width of each unsized leaf. `module_constraints` is indexed by module.
pub fn solve_widths(
    circuit: &Circuit,
    module_constraints: &[Constraints],
    errors: &mut DiagnosticSink,
) -> WidthSolution {
    let mut solver = WidthSolver { circuit, variables: IndexSet::default(), graph: DiGraph::new() };
    let declared: Vec<NodeIndex> = module_constraints
        .iter()
        .flat_map(|constraints| &constraints.width_variables)
        .map(|&variable| solver.intern_variable(variable))
        .collect();
    for (module_index, constraints) in module_constraints.iter().enumerate() {
        for (variable, bound, op) in &constraints.lower_bounds {
            solver.add_lower_bound(*variable, bound, (ModuleId::new(module_index), *op));
        }
    }
    let mut unsolved = solver.report_unconstrained_widths(&declared, module_constraints, errors);
    for (scc_index, scc) in kosaraju_scc(&solver.graph).into_iter().rev().enumerate() {
        if let Err(error) = solver.solve_scc(&scc, scc_index + 1) {
            let cause = errors.report(error);
            for &node in &scc {
                solver.graph[node].width = 1;
            }
            unsolved.push((scc[0], UnknownWidth::Poisoned(cause)));
        }
    }
    WidthSolution {
        widths: declared.into_iter().map(|node| (solver.variables[node.index()], solver.graph[node].width)).collect(),
        unknown: solver.propagate_unknown_widths(unsolved),
    }
}

impl<'a> WidthSolver<'a> {
    fn intern_variable(&mut self, variable: InferenceVar) -> NodeIndex {
        match self.variables.insert_full(variable) {
            (_, true) => self.graph.add_node(VariableState::default()),
            (index, false) => NodeIndex::new(index),
        }
    }

    fn add_lower_bound(&mut self, variable: InferenceVar, bound: &'a LowerBound, statement: GlobalOpId) {
        let target = self.intern_variable(variable);
        let operands = match bound {
            LowerBound::Leaf(leaf_type) => std::slice::from_ref(leaf_type),
            LowerBound::PrimOp(_, operand_types) => operand_types,
        };
        let mut uninferred_operands = operands
            .iter()
            .filter(|leaf_type| leaf_type.ty.width().is_none())
            .filter_map(|leaf_type| leaf_type.variable)
            .peekable();
        let self_loop = uninferred_operands.peek().is_none().then_some(variable);
        for operand in uninferred_operands.chain(self_loop) {
            let source = self.intern_variable(operand);
            self.graph.add_edge(source, target, (bound, statement));
        }
    }

    fn get_width(&self, leaf_type: LeafType) -> u32 {
        let get_solved_width =
            || Some(self.graph[NodeIndex::new(self.variables.get_index_of(&leaf_type.variable?)?)].width);
        leaf_type.ty.width().or_else(get_solved_width).unwrap_or(0)
    }

    /// Evaluates `bound` with the current widths. Returns `None` if the result exceeds the maximum width.
    fn evaluate_bound(&self, bound: &LowerBound) -> Option<u32> {
        match bound {
            LowerBound::Leaf(leaf_type) => Some(self.get_width(*leaf_type)),
            LowerBound::PrimOp(prim_op, operand_types) => {
                let get_sized_type = |leaf_type: LeafType| {
                    leaf_type.ty.ground_kind().map_or(leaf_type.ty, |kind: GroundKind| {
                        Type::new_ground(kind, Some(self.get_width(leaf_type)))
                    })
                };
                match prim_op.compute_result_type(&self.circuit.declarations.types, |operand| {
                    get_sized_type(operand_types[operand.index()])
                }) {
                    Err(PrimOpTypeError::ResultTooWide) => None,
                    // Lowering reports an operand that ends up too narrow.
                    result => Some(result.ok().and_then(Type::width).unwrap_or(0)),
                }
            }
        }
    }

    /// Increases the widths in `scc` until its bounds hold, or returns an error if they diverge.
    ///
    /// As in Bellman-Ford, a change reaches every variable within `scc.len()` rounds. A change that propagates for longer
    /// has increased around a cycle, and would do so forever.
    fn solve_scc(&mut self, scc: &[NodeIndex], scc_index: usize) -> Result<(), Diagnostic> {
        for &node in scc {
            let bounds = self.graph.edges_directed(node, Incoming).map(|edge| self.evaluate_bound(edge.weight().0));
            // Outside a cycle, lowering reports an operation that is too wide.
            let width = bounds.flatten().max().unwrap_or(0);
            self.graph[node] = VariableState { width, scc_index, is_queued: true };
        }
        let mut queue: VecDeque<(NodeIndex, usize)> = scc.iter().map(|&node| (node, 0)).collect();
        let mut remainder_step_count = 0;
        while let Some((node, round)) = queue.pop_front() {
            self.graph[node].is_queued = false;
            let mut users = self.graph.neighbors_directed(node, Outgoing).detach();
            while let Some((edge, user)) = users.next(&self.graph) {
                let (bound, _) = self.graph[edge];
                let state = self.graph[user];
                if state.scc_index != scc_index {
                    continue;
                }
                let width = match self.evaluate_bound(bound) {
                    Some(width) if round <= scc.len() + 1 => width,
                    _ if remainder_step_count < MAX_REMAINDER_STEPS => return Err(self.make_unbounded_width_error(scc)),
                    _ => return Err(self.make_step_limit_error(scc)),
                };
                if width > state.width {
                    let is_remainder = matches!(bound, LowerBound::PrimOp(PrimOp::Rem(..), _))
                        && remainder_step_count < MAX_REMAINDER_STEPS;
                    remainder_step_count += u32::from(is_remainder);
                    self.graph[user] = VariableState { width, is_queued: true, ..state };
                    match (state.is_queued, is_remainder) {
                        (false, _) => queue.push_back((user, if is_remainder { 0 } else { round + 1 })),
                        (true, true) => {
                            for (_, queued_round) in &mut queue {
                                *queued_round = 0;
                            }
                        }
                        (true, false) => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn make_step_limit_error(&self, scc: &[NodeIndex]) -> Diagnostic {
        let variable = self.variables[scc.iter().min().map_or(0, |node| node.index())];
        let name = variable.format_name(self.circuit);
        Diagnostic::new(
            Code::Limit,
            format!("inferring the width of `{name}` takes more than {MAX_REMAINDER_STEPS} steps"),
        )
        .with_label(variable.get_span(self.circuit), "its width depends on itself through `rem`")
        .with_help(format!("give `{name}` a width"))
    }

    /// Returns the `unsolved` variables and every variable whose width derives from one.
    fn propagate_unknown_widths(
        &self,
        mut unsolved: Vec<(NodeIndex, UnknownWidth)>,
    ) -> FxHashMap<InferenceVar, UnknownWidth> {
        let mut unknown = FxHashMap::default();
        if unsolved.is_empty() {
            return unknown;
        }
        let is_instantiated =
            self.circuit.build_instance_graph().find_reachable_modules(self.circuit.iter_root_modules());
        while let Some((node, cause)) = unsolved.pop() {
            let variable = self.variables[node.index()];
            // The instances in the design determine the widths of an instantiated module.
            if unknown.contains_key(&variable)
                || (cause == UnknownWidth::Uninstantiated && is_instantiated[variable.module.index()])
            {
                continue;
            }
            unknown.insert(variable, cause);
            unsolved.extend(self.graph.neighbors_directed(node, Outgoing).map(|user| (user, cause)));
        }
        unknown
    }

    /// Reports the declarations that have a leaf with no bound. Returns those leaves and the poisoned ones.
    fn report_unconstrained_widths(
        &self,
        declared: &[NodeIndex],
        module_constraints: &[Constraints],
        errors: &mut DiagnosticSink,
    ) -> Vec<(NodeIndex, UnknownWidth)> {
        let circuit = self.circuit;
        let poisoned: FxHashMap<InferenceVar, ErrorReported> =
            module_constraints.iter().flat_map(|constraints| &constraints.poisoned).copied().collect();
        let is_instantiated =
            LazyCell::new(|| circuit.build_instance_graph().find_reachable_modules(circuit.iter_root_modules()));
        let mut unsolved = Vec::new();
        let mut last_error: Option<(GlobalOpId, ErrorReported)> = None;
        for &node in declared {
            let variable = self.variables[node.index()];
            let cause = match last_error {
                _ if let Some(&cause) = poisoned.get(&variable) => UnknownWidth::Poisoned(cause),
                _ if self.graph.edges_directed(node, Incoming).next().is_some() => continue,
                _ if !is_instantiated[variable.module.index()] => UnknownWidth::Uninstantiated,
                // One error covers all leaves of a declaration.
                Some((declaration, cause)) if declaration == (variable.module, variable.op) => {
                    UnknownWidth::Poisoned(cause)
                }
                _ => {
                    let cause = errors.report(make_unknown_width_error(circuit, variable));
                    last_error = Some(((variable.module, variable.op), cause));
                    UnknownWidth::Poisoned(cause)
                }
            };
            unsolved.push((node, cause));
        }
        unsolved
    }

    fn make_unbounded_width_error(&self, scc: &[NodeIndex]) -> Diagnostic {
        let circuit = self.circuit;
        let scc_index = self.graph[scc[0]].scc_index;
        // Declarations are interned first, so the lowest index is a declaration.
        let variable = self.variables[scc.iter().min().map_or(0, |node| node.index())];
        let name = variable.format_name(circuit);
        let mut error =
            Diagnostic::new(Code::UnboundedWidth, format!("the width of `{name}` would have to be larger than itself"))
                .with_label(variable.get_span(circuit), "declared without a width");
        let edges = scc.iter().flat_map(|&node| self.graph.edges_directed(node, Incoming));
        let mut cycle_edges: Vec<_> = edges
            .filter(|edge| self.graph[edge.source()].scc_index == scc_index && edge.source() != edge.target())
            .collect();
        cycle_edges.sort_by_key(|edge| (get_op_span(circuit, edge.weight().1), edge.id()));
        cycle_edges.dedup_by_key(|edge| get_op_span(circuit, edge.weight().1));
        for edge in cycle_edges.into_iter().take(8) {
            let label = format!(
                "`{}` grows with `{}`",
                self.variables[edge.target().index()].format_name(circuit),
                self.variables[edge.source().index()].format_name(circuit)
            );
            error = error.with_label(get_op_span(circuit, edge.weight().1), label);
        }
        error.with_help(format!(
            "give `{name}` a width, or drop the carry with `tail` (`+%` in place of `+&` in Chisel)"
        ))
    }
}

fn make_unknown_width_error(circuit: &Circuit, variable: InferenceVar) -> Diagnostic {
    let signature = &circuit.declarations[variable.module];
    let label = match circuit.modules[variable.module].get_op_kind(variable.op) {
        OpKind::Port { .. } if signature.kind != ModuleKind::Module || signature.is_public => {
            "this port is driven from outside the circuit"
        }
        _ => "no connection drives this declaration",
    };
    Diagnostic::new(Code::UnknownWidth, format!("cannot infer the width of `{}`", variable.format_name(circuit)))
        .with_label(variable.get_span(circuit), label)
        .with_help("declare a width, as in `UInt<8>` (`UInt(8.W)` in Chisel)")
}
