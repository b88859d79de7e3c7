//! Routes signals between modules by inserting ports, wires and connections into a type-checked circuit.
//!
//! All insertions are planned first and applied together, because ports are the first operations of a module, so a new
//! port renumbers every later operation.

use cranelift_entity::{EntityRef, PrimaryMap};
use fircone_base::{Diagnostic, ModuleId, StringId};
use rayon::prelude::*;

use super::AnnotationOptions;
use super::target::FieldRef;
use crate::Code;
use crate::ir::{Circuit, CircuitDeclarations, FullReset, Module, Op, OpId, OpKind, StatementInfo, Type};

/// The kind of declaration of an inserted signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InsertedSignalKind {
    Input,
    Output,
    Wire,
}

/// A new port or wire that carries a routed signal within one module.
#[derive(Clone, Copy)]
pub(super) struct InsertedSignal {
    module: ModuleId,
    /// The index in [`ModuleInsertionPlan::signals`].
    index: usize,
}

struct SignalDeclaration {
    name: String,
    kind: InsertedSignalKind,
    ty: Type,
}

/// One side of a new connection.
#[derive(Clone)]
pub(super) enum ConnectionEndpoint {
    Inserted(InsertedSignal),
    /// An inserted port of a child module, accessed through this instance.
    InstancePort(OpId, InsertedSignal),
    Existing(FieldRef),
}

#[derive(Default)]
struct ModuleInsertionPlan {
    signals: Vec<SignalDeclaration>,
    /// An instance, an inserted input of its module, and the signal that drives that input. These connections directly
    /// follow the instance, so that they are in its layer.
    instance_connections: Vec<(OpId, InsertedSignal, InsertedSignal)>,
    /// Pairs of sink and source. These connections come last in the module, so that they override all others.
    trailing_connections: Vec<(ConnectionEndpoint, ConnectionEndpoint)>,
    /// The reset for registers that have none, and whether it is asynchronous.
    full_reset: Option<(InsertedSignal, bool)>,
    /// Whether no root module reaches this module. No signal is routed through it, so it invalidates the inserted
    /// inputs of its instances.
    is_unreachable: bool,
}

/// The planned insertions, indexed by module.
pub(super) struct InsertionPlan(Vec<ModuleInsertionPlan>);

/// Returns the instances of each module that are reachable from a root, as pairs of parent module and operation.
pub(super) fn collect_instances_by_module(circuit: &Circuit) -> Vec<Vec<(ModuleId, OpId)>> {
    let is_reachable = circuit.build_instance_graph().find_reachable_modules(circuit.iter_root_modules());
    let mut instances = vec![Vec::new(); circuit.modules.len()];
    for (parent, module) in circuit.modules.iter().filter(|(id, _)| is_reachable[id.index()]) {
        for (id, op) in &module.body.ops {
            if let OpKind::Instance(index) = op.kind {
                for child in module.body.instances[index as usize].iter_target_modules() {
                    instances[child.index()].push((parent, id));
                }
            }
        }
    }
    instances
}

/// Returns the reason that `module`, which has `instances`, cannot get a new port, or `None` if it can.
pub(super) fn get_port_insertion_error(
    circuit: &Circuit,
    module: ModuleId,
    instances: &[(ModuleId, OpId)],
    options: AnnotationOptions,
) -> Option<String> {
    let is_choice = |&(parent, op): &(ModuleId, OpId)| {
        let parent = &circuit.modules[parent];
        matches!(parent.get_op_kind(op), OpKind::Instance(index) if parent.body.instances[index as usize].choice.is_some())
    };
    let name = circuit.declarations.get_module_name(module);
    if (circuit.declarations[module].is_public && !options.public_port_insertion) || instances.is_empty() {
        Some(format!("`{name}` is public, so its ports cannot change"))
    } else {
        instances
            .iter()
            .any(is_choice)
            .then(|| format!("`{name}` is in an instance choice, so its ports cannot change"))
    }
}

impl InsertionPlan {
    pub fn new(circuit: &Circuit) -> InsertionPlan {
        let is_reachable = circuit.build_instance_graph().find_reachable_modules(circuit.iter_root_modules());
        let create_plan = |module: ModuleId| ModuleInsertionPlan {
            is_unreachable: !is_reachable[module.index()],
            ..Default::default()
        };
        InsertionPlan(circuit.modules.keys().map(create_plan).collect())
    }

    pub fn insert_signal(
        &mut self,
        module: ModuleId,
        name: &str,
        kind: InsertedSignalKind,
        ty: Type,
    ) -> InsertedSignal {
        let signals = &mut self.0[module.index()].signals;
        signals.push(SignalDeclaration { name: name.into(), kind, ty: ty.with_const(false) });
        InsertedSignal { module, index: signals.len() - 1 }
    }

    /// Drives the input `child` of `instance` from `source`, a signal of the module that contains `instance`.
    pub fn connect_instance_input(&mut self, instance: OpId, child: InsertedSignal, source: InsertedSignal) {
        self.0[source.module.index()].instance_connections.push((instance, child, source));
    }

    pub fn add_connection(&mut self, module: ModuleId, sink: ConnectionEndpoint, source: ConnectionEndpoint) {
        self.0[module.index()].trailing_connections.push((sink, source));
    }

    pub fn set_full_reset(&mut self, signal: InsertedSignal, is_async: bool) {
        self.0[signal.module.index()].full_reset = Some((signal, is_async));
    }

    /// Applies the planned insertions to `circuit`.
    pub fn apply_to_circuit(mut self, circuit: &mut Circuit) -> Result<(), Diagnostic> {
        let mut signatures = Vec::new();
        // For each module, the first leaf index of each inserted signal within the ports type.
        let mut signal_leaf_indices = Vec::new();
        for (module, plan) in circuit.modules.keys().zip(&mut self.0) {
            plan.instance_connections.sort_by_key(|&(instance, ..)| instance);
            let (ports, first_leaf_indices) = extend_ports_type(&circuit.declarations, module, &mut plan.signals)?;
            signatures.push(ports);
            signal_leaf_indices.push(first_leaf_indices);
        }
        for (module, ports) in circuit.modules.keys().zip(signatures) {
            circuit.declarations[module].ports_type = ports;
        }
        let declarations = &circuit.declarations;
        let plans = &self.0;
        circuit.modules.values_mut().into_slice().par_iter_mut().zip(plans).for_each(|(module, plan)| {
            let has_new_ports = |child: ModuleId| {
                plans[child.index()].signals.iter().any(|signal| signal.kind != InsertedSignalKind::Wire)
            };
            if plan.is_unreachable {
                // The cases of an instance choice must have the same ports, and this module is not emitted.
                for instance in &mut module.body.instances {
                    if instance.iter_target_modules().any(has_new_ports) {
                        instance.choice = None;
                    }
                }
            }
            if !plan.signals.is_empty() || module.iter_child_modules().any(has_new_ports) {
                ModuleRewriter {
                    declarations,
                    plans,
                    first_leaf_indices: &signal_leaf_indices,
                    op_id_map: Vec::new(),
                    signal_ops: Vec::new(),
                }
                .rewrite_module(module, plan);
            }
        });
        Ok(())
    }
}

/// Returns the ports type of `module` extended with `signals`, and the first leaf index of each signal in that type.
/// Renames a signal whose name collides with a port.
fn extend_ports_type(
    declarations: &CircuitDeclarations,
    module: ModuleId,
    signals: &mut [SignalDeclaration],
) -> Result<(Type, Vec<u32>), Diagnostic> {
    let types = &declarations.types;
    let ports = declarations[module].ports_type;
    if signals.is_empty() {
        return Ok((ports, Vec::new()));
    }
    let old_fields = types.get_fields(ports).into_iter().flatten();
    let mut fields: Vec<_> = old_fields.map(|(name, field)| (&**name, field.is_flipped, field.ty)).collect();
    let mut used_names: rustc_hash::FxHashSet<String> = fields.iter().map(|&(name, ..)| name.into()).collect();
    let mut next_leaf_index: u32 = fields.iter().map(|&(.., ty)| types.get_leaf_count(ty)).sum();
    let mut first_leaf_indices = Vec::new();
    for SignalDeclaration { name, kind, ty } in signals {
        first_leaf_indices.push(next_leaf_index);
        if *kind != InsertedSignalKind::Wire {
            while !used_names.insert(name.clone()) {
                name.push('_');
            }
            fields.push((name, *kind == InsertedSignalKind::Input, *ty));
            next_leaf_index = next_leaf_index.saturating_add(types.get_leaf_count(*ty));
        }
    }
    let make_limit_error = |_| {
        Diagnostic::new(
            Code::Limit,
            format!("annotations give `{}` too many ports", declarations.get_module_name(module)),
        )
    };
    Ok((types.intern_bundle(&fields).map_err(make_limit_error)?, first_leaf_indices))
}

/// The new ids of an existing operation. They differ only for an instance that gains ports.
#[derive(Clone, Copy)]
struct RenumberedOp {
    /// The operation itself.
    op: OpId,
    /// The value with the operation's old type: for such an instance, an access to its old ports.
    value: OpId,
}

/// Applies the planned insertions to one module.
struct ModuleRewriter<'a> {
    declarations: &'a CircuitDeclarations,
    plans: &'a [ModuleInsertionPlan],
    first_leaf_indices: &'a [Vec<u32>],
    /// The new ids of each old operation.
    op_id_map: Vec<RenumberedOp>,
    signal_ops: Vec<OpId>,
}

impl ModuleRewriter<'_> {
    fn rewrite_module(mut self, module: &mut Module, plan: &ModuleInsertionPlan) {
        let port_count = module.iter_ports().count();
        let old_ops = std::mem::replace(&mut module.body.ops, PrimaryMap::new());
        let mut instance_connections = plan.instance_connections.iter().peekable();
        for &port in old_ops.values().take(port_count) {
            let id = module.body.ops.push(port);
            self.op_id_map.push(RenumberedOp { op: id, value: id });
        }
        self.declare_signals(module, plan);
        for (old_id, &op) in old_ops.iter().skip(port_count) {
            let kind = match op.kind {
                OpKind::StaticAccess { .. } => op.kind.map_operands(|base| self.op_id_map[base.index()].op),
                kind => kind.map_operands(|operand| self.op_id_map[operand.index()].value),
            };
            let ty = match kind {
                OpKind::Instance(index) => self.declarations[module.body.instances[index as usize].module].ports_type,
                _ => op.ty,
            };
            let id = module.body.ops.push(Op { kind, ty, ..op });
            let old_ports = Op { kind: OpKind::StaticAccess { base: id, first_leaf_index: 0 }, ..op };
            let value = if ty == op.ty { id } else { module.body.ops.push(old_ports) };
            self.op_id_map.push(RenumberedOp { op: id, value });
            if plan.is_unreachable
                && let OpKind::Instance(index) = kind
            {
                let child = module.body.instances[index as usize].module;
                self.invalidate_inserted_inputs(module, old_id, child);
            }
            while let Some(&(_, child, source)) = instance_connections.next_if(|&&(instance, ..)| instance == old_id) {
                self.build_connect(
                    module,
                    &ConnectionEndpoint::InstancePort(old_id, child),
                    &ConnectionEndpoint::Inserted(source),
                );
            }
        }
        self.remap_side_tables(module);
        for (sink, source) in &plan.trailing_connections {
            self.build_connect(module, sink, source);
        }
        if let Some((signal, is_async)) = plan.full_reset {
            module.annotations.dedup_key.full_reset =
                Some(FullReset { signal: self.signal_ops[signal.index], is_async, includes_memories: false });
        }
    }

    fn declare_signals(&mut self, module: &mut Module, plan: &ModuleInsertionPlan) {
        self.signal_ops = vec![OpId::new(0); plan.signals.len()];
        let (wires, ports): (Vec<_>, Vec<_>) =
            plan.signals.iter().enumerate().partition(|(_, signal)| signal.kind == InsertedSignalKind::Wire);
        for (index, SignalDeclaration { name, kind, ty }) in ports.into_iter().chain(wires) {
            let (kind, name) = match kind {
                InsertedSignalKind::Wire => (OpKind::Wire, StringId::EMPTY),
                _ => (OpKind::Port { is_input: *kind == InsertedSignalKind::Input }, module.strings.add_string(name)),
            };
            self.signal_ops[index] =
                module.body.ops.push(Op { kind, ty: *ty, statement_index: module.statements.len() as u32 });
            module.statements.push(StatementInfo { name, location: module.location, offset: 0 });
        }
    }

    /// Invalidates each inserted input of `instance`, which instantiates `child`.
    fn invalidate_inserted_inputs(&self, module: &mut Module, instance: OpId, child: ModuleId) {
        for (index, signal) in self.plans[child.index()].signals.iter().enumerate() {
            if signal.kind == InsertedSignalKind::Input {
                let endpoint = ConnectionEndpoint::InstancePort(instance, InsertedSignal { module: child, index });
                let input = self.build_endpoint(module, &endpoint);
                let statement_index = module.body.ops[input].statement_index;
                module.body.ops.push(Op { kind: OpKind::Invalidate(input), ty: Type::UNIT, statement_index });
            }
        }
    }

    fn build_connect(&self, module: &mut Module, sink: &ConnectionEndpoint, source: &ConnectionEndpoint) {
        let sink = self.build_endpoint(module, sink);
        let source = self.build_endpoint(module, source);
        let statement_index = module.body.ops[sink].statement_index;
        module.body.ops.push(Op { kind: OpKind::Connect { sink, source }, ty: Type::UNIT, statement_index });
    }

    fn build_endpoint(&self, module: &mut Module, endpoint: &ConnectionEndpoint) -> OpId {
        let (base, first_leaf_index, ty) = match *endpoint {
            ConnectionEndpoint::Inserted(signal) => return self.signal_ops[signal.index],
            ConnectionEndpoint::InstancePort(instance, InsertedSignal { module: child, index }) => {
                (instance, self.first_leaf_indices[child.index()][index], self.plans[child.index()].signals[index].ty)
            }
            ConnectionEndpoint::Existing(ref field_ref) => (field_ref.op, field_ref.leaf_range.start, field_ref.ty),
        };
        let base = self.op_id_map[base.index()].op;
        let base_op = module.body.ops[base];
        if base_op.ty == ty {
            base
        } else {
            module.body.ops.push(Op { kind: OpKind::StaticAccess { base, first_leaf_index }, ty, ..base_op })
        }
    }

    fn remap_side_tables(&self, module: &mut Module) {
        module.map_side_table_operands(|operand| self.op_id_map[operand.index()].value);

        let Module { body, inferred, poison, .. } = module;
        let forceable = body.rwprobe_targets.iter_mut().map(|leaves| &mut leaves.op);
        let widths = inferred.widths.iter_mut().map(|((op, _), _)| op);
        let poisoned = poison.declarations.iter_mut().map(|(op, _)| op);
        let unknown_widths = inferred.unknown_widths.iter_mut().map(|(op, _)| op);
        let declarations =
            forceable.chain(widths).chain(&mut inferred.async_reset_ops).chain(poisoned).chain(unknown_widths);
        for declaration in declarations {
            *declaration = self.op_id_map[declaration.index()].op;
        }
    }
}
