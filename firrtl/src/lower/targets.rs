//! Lowers the targets of trace and forced-name annotations to paths of inner symbols, which survive optimization.

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic, DiagnosticSink, ModuleId};
use fircone_hw::{InnerSymbol, Target, TargetGroup};

use super::specialize::Specialization;
use crate::ir::{Circuit, LeafRange, OpId, OpKind, PathTarget};

/// Moves the requests in `circuit.targets` to `circuit.requests`, and adds their symbols to the modules' annotations.
pub(super) fn lower_targets(circuit: &mut Circuit, specialization: &Specialization, errors: &mut DiagnosticSink) {
    let requests = std::mem::take(&mut circuit.targets);
    for (target, name) in requests.traces {
        let Some(targets) = lower_target(circuit, specialization, &target, true) else {
            let message = format!("cannot trace `{name}`: the selected instance choice does not contain it");
            errors.report(Diagnostic::new(Code::Annotation, message).with_help("trace a port of the instance choice"));
            continue;
        };
        circuit.requests.traces.push(TargetGroup { name, targets });
    }
    for (target, name) in requests.forced_names {
        let Some(targets) = lower_target(circuit, specialization, &target, false) else {
            let message =
                format!("cannot force the name `{name}`: the selected instance choice does not contain its target");
            errors.report(
                Diagnostic::new(Code::Annotation, message).with_help("target an instance in the module of a case"),
            );
            continue;
        };
        circuit.requests.forced_names.push(TargetGroup { name, targets });
    }
}

/// Returns one target for each leaf of `target`, or `None` if its path leaves the specialized design.
/// If `preserve` is set, marks the referenced instance or leaves as DontTouch.
fn lower_target(
    circuit: &mut Circuit,
    specialization: &Specialization,
    target: &PathTarget,
    preserve: bool,
) -> Option<Vec<Target>> {
    let mut module = target.root;
    let mut path = Vec::new();
    // The modules of an instance choice have only their ports in common.
    let mut is_other_case = false;
    for (index, &op) in target.path.iter().enumerate() {
        if is_other_case {
            return None;
        }
        path.push(get_or_add_symbol(circuit, module, op, 0));
        let parent = &mut circuit.modules[module];
        if preserve && target.leaves.is_none() && index + 1 == target.path.len() {
            parent.annotations.dont_touch.push(LeafRange { op, range: 0..0 });
        }
        let OpKind::Instance(instance_index) = parent.get_op_kind(op) else { return None };
        let instance = &parent.body.instances[instance_index as usize];
        module = specialization.specialize_instance(instance).0;
        is_other_case = module != instance.module;
    }
    let Some(LeafRange { op, range }) = target.leaves.clone() else {
        return Some(vec![Target { root: target.root, path, signal: None }]);
    };
    let parent = &mut circuit.modules[module];
    let kind = parent.body.ops.get(op)?.kind;
    if is_other_case && !matches!(kind, OpKind::Port { .. }) {
        return None;
    }
    let has_single_symbol = matches!(kind, OpKind::Instance(_) | OpKind::Memory(_));
    if preserve {
        parent.annotations.dont_touch.push(LeafRange { op, range: range.clone() });
    }
    let build_target = |leaf_index| {
        let signal = Some(get_or_add_symbol(circuit, module, op, leaf_index));
        Target { root: target.root, path: path.clone(), signal }
    };
    let leaf_indices = if has_single_symbol { 0..1 } else { range };
    Some(leaf_indices.map(build_target).collect())
}

fn get_or_add_symbol(circuit: &mut Circuit, module: ModuleId, op: OpId, leaf_index: u32) -> InnerSymbol {
    let symbols = &mut circuit.modules[module].annotations.symbols;
    let next_symbol = InnerSymbol::new(symbols.len());
    *symbols.entry((op, leaf_index)).or_insert(next_symbol)
}
