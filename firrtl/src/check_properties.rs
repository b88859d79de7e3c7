//! Checks that each property is assigned exactly once, and that no `propassert` is false.

use fircone_base::{Diagnostic, DiagnosticSink, ErrorReported, ModuleId};
use rustc_hash::FxHashMap;

use crate::Code;
use crate::ir::{Circuit, Module, ModuleKind, OpId, OpKind, PropertyExpression, RecursiveTypeProperties};
use crate::property_assertions::{PropertyAssignments, check_property_assertions, get_sink};

/// Reports the properties that are assigned twice or never, and the assertions that are false.
pub fn check_properties(circuit: &Circuit, errors: &mut DiagnosticSink) {
    if !circuit.declarations.types.has_properties() {
        return;
    }
    let assignments: Vec<_> = circuit.modules.keys().map(|id| collect_assignments(circuit, id, errors)).collect();
    check_property_assertions(circuit, &assignments, errors);
}

/// Returns the assignments of the module `id`, and reports its duplicate and missing assignments.
fn collect_assignments(circuit: &Circuit, id: ModuleId, errors: &mut DiagnosticSink) -> PropertyAssignments {
    let module = &circuit.modules[id];
    let types = &circuit.declarations.types;
    let mut assignments = PropertyAssignments::default();
    for op in module.body.ops.keys() {
        if let OpKind::PropertyAssign { sink: target, .. } = module.get_op_kind(op)
            && types.as_property(module.get_type(target)).is_some()
            && let Some(previous) = assignments.insert(get_sink(module, target), op)
        {
            let error =
                Diagnostic::new(Code::Property, format!("`{}` is assigned twice", module.describe_op(types, target)));
            let error =
                error.with_label(module.get_span(op), "").with_label(module.get_span(previous), "first assigned here");
            errors.report(error.with_help("a property has one value: keep one `propassign`"));
        }
    }
    if matches!(circuit.declarations[id].kind, ModuleKind::Module | ModuleKind::Class) {
        let poisoned: FxHashMap<OpId, ErrorReported> = module.poison.declarations.iter().copied().collect();
        let property_ops = module
            .body
            .ops
            .iter()
            .filter(|(_, op)| types.get_recursive_properties(op.ty).has_any(RecursiveTypeProperties::PROPERTY));
        for (op, _) in property_ops {
            if let Some(name) = find_unassigned_property(circuit, module, op, &assignments) {
                let error = Diagnostic::new(Code::Uninitialised, format!("the property `{name}` is not initialized"))
                    .caused_by(poisoned.get(&op).copied());
                errors.report(
                    error
                        .with_label(module.get_span(op), "no `propassign` assigns this property")
                        .with_help("assign a value with `propassign`"),
                );
            }
        }
    }
    assignments
}

/// Returns the name of the first property leaf of `op` that is a sink and has no assignment.
fn find_unassigned_property(
    circuit: &Circuit,
    module: &Module,
    op: OpId,
    assignments: &PropertyAssignments,
) -> Option<String> {
    let types = &circuit.declarations.types;
    // The flip of the leaves that are sinks, or `None` if every leaf is a sink.
    let sink_flip = match (module.get_op_kind(op), module.get_property(op)) {
        (OpKind::Port { is_input }, _) => Some(is_input),
        (OpKind::Instance(_), _) => Some(true),
        (OpKind::Wire, _) => None,
        (_, Some(&PropertyExpression::Object(class))) => {
            let mut ports = (0..).zip(types.get_fields(circuit.declarations[class].ports_type)?);
            let (_, (name, _)) = ports
                .find(|&(port_index, (_, port))| port.is_flipped && !assignments.contains_key(&(op, port_index)))?;
            return Some(format!("{}.{name}", module.get_name(op)));
        }
        _ => return None,
    };
    let mut missing = None;
    types.visit_leaves(module.get_type(op), |leaf| {
        let is_sink =
            types.as_property(leaf.ty).is_some() && sink_flip.is_none_or(|is_flipped| is_flipped == leaf.is_flipped);
        if missing.is_none() && is_sink && !assignments.contains_key(&(op, leaf.index)) {
            missing = Some(leaf.index);
        }
    });
    missing.map(|leaf| module.describe_leaf(types, op, leaf))
}
