//! Width inference and reset inference.
//!
//! Only operations with an uninferred type take part. Constraints are collected per module in parallel, and solved for
//! the whole circuit. The results go into [`Module::inferred`](crate::ir::Module::inferred); types stay as written.

mod constraints;
mod resets;
mod widths;

use fircone_base::{DiagnosticSink, ModuleId, SmallBatches, Span};
use rayon::prelude::*;

use crate::ir::{Circuit, OpId, OpKind};

/// An uninferred leaf of an operation. All elements of a vector share one variable, as do a port and that port of
/// every instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct InferenceVar {
    module: ModuleId,
    op: OpId,
    leaf_index: u32,
}

/// An operation, qualified by its module.
type GlobalOpId = (ModuleId, OpId);

impl InferenceVar {
    fn format_name(self, circuit: &Circuit) -> String {
        circuit.modules[self.module].describe_leaf(&circuit.declarations.types, self.op, self.leaf_index)
    }

    fn get_span(self, circuit: &Circuit) -> Span {
        get_op_span(circuit, (self.module, self.op))
    }
}

fn get_op_span(circuit: &Circuit, (module, op): GlobalOpId) -> Span {
    circuit.modules[module].get_span(op)
}

/// Returns `true` if the leaf `leaf_index` of `op` is an abstract reset that was inferred as asynchronous. No port may
/// have been inserted since inference.
pub(crate) fn is_inferred_async_reset(circuit: &Circuit, module: ModuleId, op: OpId, leaf_index: u32) -> bool {
    constraints::find_leaf_variable(circuit, module, op, leaf_index).is_some_and(|variable| {
        circuit.async_reset_leaves.contains(&(variable.module, variable.op, variable.leaf_index))
    })
}

/// Infers the least widths that satisfy every connection, and makes each abstract reset synchronous or asynchronous.
pub fn infer_widths_and_resets(circuit: &mut Circuit, errors: &mut DiagnosticSink) {
    let modules: Vec<ModuleId> = circuit.modules.keys().collect();
    let module_constraints: Vec<constraints::Constraints> =
        modules.par_iter().with_small_batches().map(|&id| constraints::collect_constraints(circuit, id)).collect();
    let mut reset_errors = DiagnosticSink::default();
    let (widths, async_resets) = rayon::join(
        || widths::solve_widths(circuit, &module_constraints, errors),
        || resets::solve_resets(circuit, &module_constraints, &mut reset_errors),
    );
    errors.append(reset_errors);
    for (variable, width) in widths.widths {
        circuit.modules[variable.module].inferred.widths.push(((variable.op, variable.leaf_index), width));
    }
    for (module, op) in async_resets.ops {
        circuit.modules[module].inferred.async_reset_ops.push(op);
    }
    // The reset kinds of all ports take part in deduplication, as in firtool.
    for variable in &async_resets.variables {
        let module = &mut circuit.modules[variable.module];
        if matches!(module.get_op_kind(variable.op), OpKind::Port { .. }) {
            module.inferred.async_reset_ports.push((variable.op, variable.leaf_index));
        }
    }
    for module in circuit.modules.values_mut() {
        module.inferred.async_reset_ports.sort_unstable();
    }
    circuit.async_reset_leaves =
        async_resets.variables.iter().map(|variable| (variable.module, variable.op, variable.leaf_index)).collect();
    if !widths.unknown.is_empty() {
        for id in modules {
            circuit.modules[id].inferred.unknown_widths =
                constraints::collect_unknown_widths(circuit, id, &widths.unknown);
        }
    }
}
