//! Sparse conditional constant propagation (SCCP) across ports and registers.
//!
//! The analysis is optimistic: a value is assumed to be constant until it is shown to change, so it also finds state
//! that only feeds itself, such as the pointers of a queue that is never filled. That is sound because the initial
//! value of state is undefined, and may be chosen as the constant. A lattice value changes at most twice, so the time
//! is linear.

mod constant_registers;
mod solver;

use cranelift_entity::EntityRef;
use fircone_base::instance_graph::{ChildResults, InstanceGraph};
use rayon::prelude::*;

use self::solver::ConstPropSolver;
use super::{Options, recanonicalize};
use crate::analysis::dataflow::DataflowSolver;
use crate::{Bits, Design, IrStage, Module, ModuleId, Node, Port, Value};

/// The values of one module that are proven constant but are not yet constant nodes, each with its bits.
pub type FoundConstants = Vec<(Value, Bits)>;

/// Returns the constants of each module of `design`. The inputs of an ABI-visible module are overdefined.
pub fn find_constants(design: &Design, is_abi_visible: &[bool]) -> Vec<FoundConstants> {
    let mut dataflow = DataflowSolver::new(design.modules.len(), |id| ConstPropSolver::new(design, id, is_abi_visible));
    for parent in design.modules.keys() {
        for output in std::mem::take(&mut dataflow.get_analysis_mut(parent).child_outputs) {
            dataflow.get_analysis_mut(output.child).add_remote_user(output.driver, parent, output.result);
        }
    }
    dataflow.run_to_fixed_point(|_, _| {});
    dataflow.run_to_fixed_point(|solver, _| solver.resolve_unwritten_registers());
    dataflow.run_to_fixed_point(|solver, _| solver.resolve_unknown_conditions());
    dataflow.run_to_fixed_point(|solver, _| solver.mark_unknown_overdefined());
    dataflow.into_analyses().map(ConstPropSolver::into_constants).collect()
}

/// The result of [`apply_constants`] for one module.
struct RewriteResult {
    /// Whether a node was replaced by a constant.
    is_changed: bool,
    /// The constant that drives each port, if any. It is empty if no port has one.
    port_constants: Vec<Option<Bits>>,
}

/// Replaces the values in `constants`, which is indexed by module and may be empty, by constant nodes. Canonicalizes
/// each module that changes or `needs_folding`. Returns `true` if any node was replaced.
///
/// Modules are rewritten bottom-up, so an output that only folding shows to be constant reaches the parents at once.
pub fn apply_constants(
    design: &mut Design,
    instance_graph: &InstanceGraph,
    constants: &[FoundConstants],
    is_abi_visible: &[bool],
    needs_folding: &[bool],
    options: &Options,
) -> bool {
    let rewrite_module = |id: ModuleId, module: &mut Module, child_results: &ChildResults<RewriteResult>| {
        let local_constants = constants.get(id.index()).map_or(&[][..], Vec::as_slice);
        for (value, bits) in local_constants {
            replace_with_constant(module, *value, bits);
        }
        let has_replaced_outputs = replace_constant_instance_outputs(module, child_results);
        let is_changed = has_replaced_outputs || !local_constants.is_empty();
        if is_changed || needs_folding[id.index()] {
            recanonicalize(module, IrStage::Canonical, options);
        }
        let port_constants = if is_abi_visible[id.index()] { Vec::new() } else { collect_port_constants(module) };
        (RewriteResult { is_changed, port_constants }, || {})
    };
    instance_graph.map_bottom_up(design.modules.values_mut(), rewrite_module).any(|result| result.is_changed)
}

/// Replaces the node of `value` by `bits`. A register whose declaration is kept moves to a new node, which has no users.
fn replace_with_constant(module: &mut Module, value: Value, bits: &Bits) {
    if let node @ Node::Register(id) = module.nodes[value]
        && module.registers[id].keep_declaration
    {
        module.registers[id].value = module.push_node(node, module.width(value), module.get_origin(value));
    }
    module.nodes[value] = module.make_constant_node(bits);
}

/// Replaces each instance output of `module` that its child drives with a constant. Returns `true` if there was one.
fn replace_constant_instance_outputs(module: &mut Module, child_results: &ChildResults<RewriteResult>) -> bool {
    if module.instances.values().all(|instance| child_results[instance.module].port_constants.is_empty()) {
        return false;
    }
    let mut is_changed = false;
    for value in module.nodes.keys() {
        if let Node::InstanceOutput(instance, port_index) = module.nodes[value]
            && let child_result = &child_results[module.instances[instance].module]
            && let Some(Some(bits)) = child_result.port_constants.get(port_index as usize)
        {
            module.nodes[value] = module.make_constant_node(bits);
            is_changed = true;
        }
    }
    is_changed
}

/// Returns [`RewriteResult::port_constants`] for `module`. A preserved port has no constant.
fn collect_port_constants(module: &Module) -> Vec<Option<Bits>> {
    let get_constant_driver =
        |port: &Port| port.value.expand().filter(|&value| !port.keep && module.is_constant(value));
    if module.ports.iter().all(|port| get_constant_driver(port).is_none()) {
        return Vec::new();
    }
    module.ports.iter().map(|port| module.get_constant(get_constant_driver(port)?)).collect()
}
