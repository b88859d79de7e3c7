//! Reset inference. A *network* is a connected component of abstract resets, found with union-find. It takes the kind
//! of the concrete resets that connect to it, and is synchronous if there are none.

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use indexmap::IndexSet;
use petgraph::algo::astar;
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::constraints::{Constraints, LeafType};
use super::{GlobalOpId, InferenceVar, get_op_span};
use crate::Code;
use crate::builder::ABSTRACT_RESET_HELP;
use crate::ir::{Circuit, GroundKind, OpKind};

const MAX_CONFLICT_ERRORS: usize = 100;
/// The maximum number of connections that one conflict error labels.
const MAX_PATH_LABELS: usize = 8;

/// The first connection of a network to a concrete reset of each kind.
#[derive(Clone, Copy, Default)]
struct ResetKindSources {
    synchronous: Option<(NodeIndex, GlobalOpId)>,
    asynchronous: Option<(NodeIndex, GlobalOpId)>,
}

/// The abstract resets that are inferred as asynchronous, in source order.
#[derive(Default)]
pub struct AsyncResets {
    /// The operations that use such a reset.
    pub ops: Vec<GlobalOpId>,
    /// Every variable of an asynchronous network.
    pub variables: Vec<InferenceVar>,
}

/// The abstract resets of a circuit, partitioned into networks.
struct ResetNetworks {
    variables: IndexSet<InferenceVar, FxBuildHasher>,
    /// The connections between two variables.
    edges: Vec<(NodeIndex, NodeIndex, GlobalOpId)>,
    /// The representative of each variable's network.
    representatives: Vec<NodeIndex>,
    /// The concrete resets of each network that has any, by representative.
    sources: FxHashMap<NodeIndex, ResetKindSources>,
}

/// Infers the kind of each abstract reset. `module_constraints` is indexed by module.
pub fn solve_resets(circuit: &Circuit, module_constraints: &[Constraints], errors: &mut DiagnosticSink) -> AsyncResets {
    let networks = ResetNetworks::new(module_constraints);
    networks.report_conflicts(circuit, errors);
    let variables = networks.variables.iter().copied().filter(|&variable| networks.is_async(variable)).collect();
    let mut async_resets = AsyncResets { variables, ..AsyncResets::default() };
    for (module_index, constraints) in module_constraints.iter().enumerate() {
        for &port in &constraints.abi_reset_ports {
            if networks.get_sources(port).is_none() {
                errors.extend(check_uninferred_input(circuit, port));
            }
        }
        for &(op, variable) in &constraints.reset_users {
            if networks.is_async(variable) {
                async_resets.ops.push((ModuleId::new(module_index), op));
            }
        }
    }
    async_resets
}

impl ResetNetworks {
    fn new(module_constraints: &[Constraints]) -> ResetNetworks {
        let mut variables = IndexSet::<InferenceVar, FxBuildHasher>::default();
        let mut intern_leaf = |leaf: LeafType| match (leaf.ty.ground_kind(), leaf.variable) {
            (Some(GroundKind::Reset), Some(variable)) => Some(NodeIndex::new(variables.insert_full(variable).0)),
            _ => None,
        };
        let mut edges = Vec::new();
        let mut concrete_connections = Vec::new();
        for (module_index, constraints) in module_constraints.iter().enumerate() {
            for &(lhs, rhs, op) in &constraints.reset_equalities {
                let statement = (ModuleId::new(module_index), op);
                match (intern_leaf(lhs), intern_leaf(rhs)) {
                    (Some(lhs_node), Some(rhs_node)) => edges.push((lhs_node, rhs_node, statement)),
                    (Some(node), None) => concrete_connections.push((node, rhs.ty, statement)),
                    (None, Some(node)) => concrete_connections.push((node, lhs.ty, statement)),
                    (None, None) => {}
                }
            }
        }

        let mut union_find = UnionFind::<NodeIndex>::new(variables.len());
        for &(lhs_node, rhs_node, _) in &edges {
            union_find.union(lhs_node, rhs_node);
        }
        let representatives = union_find.into_labeling();

        let mut sources = FxHashMap::<NodeIndex, ResetKindSources>::default();
        for (node, ty, statement) in concrete_connections {
            let network = sources.entry(representatives[node.index()]).or_default();
            let is_async = ty.ground_kind() == Some(GroundKind::AsyncReset);
            let source = if is_async { &mut network.asynchronous } else { &mut network.synchronous };
            source.get_or_insert((node, statement));
        }
        ResetNetworks { variables, edges, representatives, sources }
    }

    /// Returns the concrete resets of the network of `variable`, if it has any.
    fn get_sources(&self, variable: InferenceVar) -> Option<&ResetKindSources> {
        self.sources.get(&self.representatives[self.variables.get_index_of(&variable)?])
    }

    fn is_async(&self, variable: InferenceVar) -> bool {
        self.get_sources(variable).is_some_and(|sources| sources.asynchronous.is_some())
    }

    /// Reports the networks that connect to concrete resets of both kinds.
    fn report_conflicts(&self, circuit: &Circuit, errors: &mut DiagnosticSink) {
        let conflicts: Vec<_> =
            self.sources.values().filter_map(|sources| sources.synchronous.zip(sources.asynchronous)).collect();
        if conflicts.is_empty() {
            return;
        }
        let mut graph = UnGraph::with_capacity(self.variables.len(), self.edges.len());
        for &variable in &self.variables {
            graph.add_node(variable);
        }
        for &(lhs_node, rhs_node, statement) in &self.edges {
            graph.add_edge(lhs_node, rhs_node, statement);
        }
        for (synchronous, asynchronous) in conflicts.into_iter().take(MAX_CONFLICT_ERRORS) {
            errors.report(make_reset_conflict_error(circuit, &graph, synchronous, asynchronous));
        }
    }
}

/// Returns an error if `variable`, whose network has no concrete reset, is an input of a public module. The environment
/// may drive that input with either kind of reset, so a default could change the design's behavior.
fn check_uninferred_input(circuit: &Circuit, variable: InferenceVar) -> Option<Diagnostic> {
    let module = &circuit.modules[variable.module];
    let is_input = module.get_op_kind(variable.op) == OpKind::Port { is_input: true }
        && module.get_type(variable.op).ground_kind().is_some();
    let is_public = circuit.declarations[variable.module].is_public;
    (is_input && is_public).then(|| {
        let message =
            format!("nothing decides whether `{}` is synchronous or asynchronous", variable.format_name(circuit));
        let error = Diagnostic::new(Code::OpenPort, message)
            .with_label(variable.get_span(circuit), "an input of the top module");
        error.with_help(ABSTRACT_RESET_HELP)
    })
}

fn make_reset_conflict_error(
    circuit: &Circuit,
    graph: &UnGraph<InferenceVar, GlobalOpId>,
    (sync_node, sync_statement): (NodeIndex, GlobalOpId),
    (async_node, async_statement): (NodeIndex, GlobalOpId),
) -> Diagnostic {
    let (_, path) = astar(graph, sync_node, |node| node == async_node, |_| 1, |_| 0).unwrap_or_default();
    let format_node = |node: NodeIndex| {
        format!("{}.{}", circuit.declarations.get_module_name(graph[node].module), graph[node].format_name(circuit))
    };
    let mut error = Diagnostic::new(
        Code::ResetConflict,
        format!("the reset `{}` would have to be both synchronous and asynchronous", format_node(async_node)),
    )
    .with_label(get_op_span(circuit, async_statement), "this connection makes the reset asynchronous")
    .with_label(get_op_span(circuit, sync_statement), format!("this makes `{}` synchronous", format_node(sync_node)));
    for pair in path.windows(2).take(MAX_PATH_LABELS) {
        if let Some(edge) = graph.find_edge(pair[0], pair[1]) {
            error = error.with_label(
                get_op_span(circuit, graph[edge]),
                format!("this joins `{}` to `{}`", format_node(pair[0]), format_node(pair[1])),
            );
        }
    }
    error.with_help("convert one side with `asAsyncReset` or `asUInt` (`.asAsyncReset` or `.asBool` in Chisel), or use a module for each kind")
}
