//! Full reset: one signal resets every register that has no reset of its own, in its module and all descendants.
//!
//! This pass routes the signal to each such module and records it there. Lowering adds the resets to the registers.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};

use super::port_insertion::{
    ConnectionEndpoint, InsertedSignal, InsertedSignalKind, InsertionPlan, collect_instances_by_module,
    get_port_insertion_error,
};
use super::target::{FieldRef, TargetResolver};
use super::{Annotation, AnnotationClass, AnnotationOptions};
use crate::infer::is_inferred_async_reset;
use crate::ir::{Circuit, GroundKind, ModuleKind, OpId, OpKind, Type};

/// A signal that resets a subtree of the instance graph.
struct ResetDomain<'a> {
    annotation: &'a Annotation,
    module: ModuleId,
    signal: FieldRef,
    /// The name of `signal`'s declaration, which the inserted ports take.
    name: &'a str,
    is_async: bool,
}

impl ResetDomain<'_> {
    /// Returns `true` if one inserted port can carry the reset of either domain.
    fn has_same_port(&self, other: &ResetDomain<'_>) -> bool {
        self.name == other.name && self.is_async == other.is_async
    }
}

/// The role that a module's own annotations give it. `Root` holds the index of a [`ResetDomain`].
#[derive(Clone, Copy, PartialEq)]
enum ResetDomainRole {
    Inherited,
    Excluded,
    Root(usize),
}

pub(super) fn apply_full_resets(
    annotations: &[&Annotation],
    options: AnnotationOptions,
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) {
    if let Err(error) = plan_reset_ports(annotations, options, circuit).and_then(|plan| plan.apply_to_circuit(circuit))
    {
        // The reset domains depend on the whole hierarchy.
        errors.report(error.caused_by(circuit.find_poison(circuit.iter_root_modules())));
    }
}

/// Extends each asynchronous full reset to memories, in the modules that firtool counts as the design: those below
/// `dut`, or else below any public module, with no layer block on the path.
pub(super) fn include_memories(circuit: &mut Circuit, dut: Option<ModuleId>) {
    let mut worklist: Vec<ModuleId> = dut.map_or_else(|| circuit.iter_root_modules().collect(), |dut| vec![dut]);
    let mut visited = EntitySet::new();
    while let Some(id) = worklist.pop() {
        if !visited.insert(id) {
            continue;
        }
        let module = &mut circuit.modules[id];
        if let Some(reset) = &mut module.annotations.dedup_key.full_reset {
            // Modules without memories stay equal for deduplication.
            reset.includes_memories = reset.is_async && !module.body.memories.is_empty();
        }
        // For each open block, whether it is a layer block or lies in one.
        let mut blocks: Vec<bool> = Vec::new();
        for op in module.body.ops.values() {
            let is_in_layer = blocks.last() == Some(&true);
            match op.kind {
                OpKind::Instance(index) if !is_in_layer => {
                    worklist.extend(module.body.instances[index as usize].iter_target_modules())
                }
                OpKind::End => _ = blocks.pop(),
                kind if kind.is_block_start() => blocks.push(is_in_layer || matches!(kind, OpKind::LayerBlock(_))),
                _ => {}
            }
        }
    }
}

fn plan_reset_ports(
    annotations: &[&Annotation],
    options: AnnotationOptions,
    circuit: &Circuit,
) -> Result<InsertionPlan, Diagnostic> {
    let (domains, roles) = collect_reset_domains(annotations, circuit)?;
    let instances = collect_instances_by_module(circuit);
    let mut plan = InsertionPlan::new(circuit);
    // The domain index of each module, and the inserted signal that carries the reset there.
    let mut module_resets: Vec<Option<(usize, InsertedSignal)>> = vec![None; circuit.modules.len()];
    for &module in circuit.build_instance_graph().post_order().iter().rev() {
        let instances = &instances[module.index()];
        let mut parent_domains =
            instances.iter().map(|&(parent, _)| module_resets[parent.index()].map(|(domain, _)| domain));
        let index = match roles[module.index()] {
            _ if circuit.declarations[module].kind != ModuleKind::Module => continue,
            ResetDomainRole::Excluded => continue,
            ResetDomainRole::Root(index) => index,
            ResetDomainRole::Inherited => match parent_domains.clone().flatten().next() {
                None => continue,
                Some(index)
                    if parent_domains
                        .all(|other| other.is_some_and(|other| domains[other].has_same_port(&domains[index]))) =>
                {
                    index
                }
                Some(index) => {
                    let name = circuit.declarations.get_module_name(module);
                    let error = domains[index].annotation.make_error(format!("covers only some instances of `{name}`"));
                    let help = format!(
                        "give `{name}` a full reset of its own, exclude it, or cover its other instances with a reset of the same name and type"
                    );
                    return Err(error.with_help(help));
                }
            },
        };
        let domain = &domains[index];
        let name = domain.name;
        let ty = if domain.is_async { Type::ASYNC_RESET } else { Type::BIT };
        let existing_signal = if module == domain.module {
            Some(domain.signal.clone())
        } else {
            find_matching_port(circuit, module, name, ty)
        };
        let inserted = plan.insert_signal(
            module,
            name,
            if existing_signal.is_some() { InsertedSignalKind::Wire } else { InsertedSignalKind::Input },
            ty,
        );
        if let Some(signal) = existing_signal {
            plan.add_connection(module, ConnectionEndpoint::Inserted(inserted), ConnectionEndpoint::Existing(signal));
        } else if let Some(reason) = get_port_insertion_error(circuit, module, instances, options) {
            return Err(domain.annotation.make_error(format!("needs a new port, but {reason}")));
        } else {
            for &(parent, op) in instances {
                if let Some((_, source)) = module_resets[parent.index()] {
                    plan.connect_instance_input(op, inserted, source);
                }
            }
        }
        plan.set_full_reset(inserted, domain.is_async);
        module_resets[module.index()] = Some((index, inserted));
    }
    Ok(plan)
}

fn collect_reset_domains<'a>(
    annotations: &[&'a Annotation],
    circuit: &'a Circuit,
) -> Result<(Vec<ResetDomain<'a>>, Vec<ResetDomainRole>), Diagnostic> {
    let resolver = TargetResolver::new(circuit);
    let mut domains = Vec::<ResetDomain<'a>>::new();
    let mut roles = vec![ResetDomainRole::Inherited; circuit.modules.len()];
    for &annotation in annotations {
        let target = match annotation.class {
            AnnotationClass::ExcludeFromFullReset => {
                resolver.resolve_module_target(annotation, annotation.get_string("target")?)?
            }
            _ => resolver.resolve_field_target(annotation)?.0,
        };
        if !target.instance_path.is_empty() {
            return Err(
                annotation.make_error("applies to every instance of a module, so its target can have no instances")
            );
        }
        let role = &mut roles[target.module.index()];
        match (*role, target.field_ref) {
            (ResetDomainRole::Inherited | ResetDomainRole::Excluded, None) => *role = ResetDomainRole::Excluded,
            (ResetDomainRole::Root(index), Some(signal)) if domains[index].signal == signal => {}
            (ResetDomainRole::Inherited, Some(signal)) => {
                let is_async = annotation.class == AnnotationClass::FullAsyncReset
                    || annotation.get_enum_field("resetType", [("sync", false), ("async", true)])?;
                let expected_type = if is_async { Type::ASYNC_RESET } else { Type::BIT };
                if get_inferred_reset_type(circuit, target.module, &signal) != expected_type {
                    let expected_type = circuit.declarations.format_type_truncated(expected_type);
                    let error =
                        annotation.make_error(format!("expects a port, wire or node of type `{expected_type}`"));
                    return Err(error.with_label(circuit.modules[target.module].get_span(signal.op), "declared here"));
                }
                *role = ResetDomainRole::Root(domains.len());
                let name = circuit.modules[target.module].get_name(signal.op);
                domains.push(ResetDomain { annotation, module: target.module, signal, name, is_async });
            }
            _ => return Err(annotation.make_error("contradicts an earlier annotation on the resets of that module")),
        }
    }
    Ok((domains, roles))
}

/// Returns the input of `module` with the reset's `name` and type `ty`. As in firtool, it is reused instead of a new port.
fn find_matching_port(circuit: &Circuit, module: ModuleId, name: &str, ty: Type) -> Option<FieldRef> {
    let port_index =
        circuit.declarations.types.get_fields(circuit.declarations[module].ports_type)?.get_index_of(name)?;
    let port = FieldRef::from_declaration(circuit, module, OpId::new(port_index));
    let is_input = circuit.modules[module].get_op_kind(port.op) == OpKind::Port { is_input: true };
    (is_input && get_inferred_reset_type(circuit, module, &port) == ty).then_some(port)
}

/// Returns the type of `signal` after reset inference.
fn get_inferred_reset_type(circuit: &Circuit, module: ModuleId, signal: &FieldRef) -> Type {
    match signal.ty.ground_kind() {
        _ if matches!(circuit.modules[module].get_op_kind(signal.op), OpKind::Memory(_) | OpKind::MemoryPort(_)) => {
            Type::UNIT
        }
        Some(GroundKind::Reset) if is_inferred_async_reset(circuit, module, signal.op, signal.leaf_range.start) => {
            Type::ASYNC_RESET
        }
        Some(GroundKind::Reset) => Type::BIT,
        _ => signal.ty.with_const(false),
    }
}
