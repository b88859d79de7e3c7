//! Collects the width and reset constraints of one module.

use cranelift_entity::EntityRef;
use fircone_base::{ErrorReported, ModuleId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::InferenceVar;
use crate::ir::{
    Circuit, CommandKind, GroundKind, Module, ModuleKind, OpId, OpKind, PrimOp, Type, TypeData, TypeTable, UnknownWidth,
};

/// The type of a leaf of an operation, and its inference variable if that type is uninferred.
#[derive(Clone, Copy)]
pub struct LeafType {
    pub ty: Type,
    pub variable: Option<InferenceVar>,
}

/// A lower bound on the width of a variable.
pub enum LowerBound {
    Leaf(LeafType),
    /// The result width of an operation whose operand ids are indices into the list of leaves.
    PrimOp(PrimOp, SmallVec<[LeafType; 2]>),
}

/// The constraints of one module, in the order of its operations.
#[derive(Default)]
pub struct Constraints {
    /// The unsized leaves of declarations.
    pub width_variables: Vec<InferenceVar>,
    /// Lower bounds, each with its statement.
    pub lower_bounds: Vec<(InferenceVar, LowerBound, OpId)>,
    /// The variables that a rejected statement may have driven.
    pub poisoned: Vec<(InferenceVar, ErrorReported)>,
    /// The pairs of leaves that must have one reset kind, with the statement. At least one of each pair is abstract.
    pub reset_equalities: Vec<(LeafType, LeafType, OpId)>,
    /// The operations that depend on the kind of a reset.
    pub reset_users: Vec<(OpId, InferenceVar)>,
    /// The abstract resets among the ports, if the ports are ABI-visible.
    pub abi_reset_ports: Vec<InferenceVar>,
}

struct ConstraintCollector<'a> {
    circuit: &'a Circuit,
    types: &'a TypeTable,
    module_id: ModuleId,
    module: &'a Module,
    constraints: Constraints,
}

/// Returns the constraints of the module `id`.
pub fn collect_constraints(circuit: &Circuit, id: ModuleId) -> Constraints {
    let module = &circuit.modules[id];
    let mut collector = ConstraintCollector::new(circuit, id);
    // Every operand is an operation of this module, so a module without uninferred types has no constraints.
    if module.body.ops.values().any(|op| op.ty.has_uninferred()) {
        for op in module.body.ops.keys() {
            collector.visit_op(op);
        }
    }
    for &(op, cause) in &module.poison.declarations {
        collector.visit_op_leaves(op, |collector, _, leaf_type, _| {
            if let Some(variable) = leaf_type.variable {
                collector.constraints.poisoned.push((variable, cause));
            }
        });
    }
    collector.constraints
}

/// Returns the operations of the module `id` that have a leaf among the `unknown` variables.
pub fn collect_unknown_widths(
    circuit: &Circuit,
    id: ModuleId,
    unknown: &FxHashMap<InferenceVar, UnknownWidth>,
) -> Vec<(OpId, UnknownWidth)> {
    let module = &circuit.modules[id];
    let mut collector = ConstraintCollector::new(circuit, id);
    let mut ops = Vec::new();
    for op in module.body.ops.keys() {
        let mut cause = None;
        collector.visit_op_leaves(op, |_, _, leaf_type, _| {
            cause = cause.or(leaf_type.variable.and_then(|variable| unknown.get(&variable)))
        });
        ops.extend(cause.map(|&cause| (op, cause)));
    }
    ops
}

/// Returns the variable that determines the type of the leaf `leaf_index` of `op`, if that type is uninferred.
pub fn find_leaf_variable(circuit: &Circuit, module: ModuleId, op: OpId, leaf_index: u32) -> Option<InferenceVar> {
    ConstraintCollector::new(circuit, module).resolve_leaf_type(op, leaf_index).variable
}

impl<'a> ConstraintCollector<'a> {
    fn new(circuit: &'a Circuit, module_id: ModuleId) -> Self {
        ConstraintCollector {
            circuit,
            types: &circuit.declarations.types,
            module_id,
            module: &circuit.modules[module_id],
            constraints: Constraints::default(),
        }
    }

    fn visit_op(&mut self, op: OpId) {
        let module = self.module;
        match module.get_op_kind(op) {
            OpKind::Connect { sink, source } | OpKind::Define { sink, source } => {
                self.constrain_connect(sink, source, op)
            }
            OpKind::Attach(lhs, rhs) => self.constrain_connect(lhs, rhs, op),
            OpKind::Reset { register, signal, value } => {
                self.constrain_connect(register, value, op);
                self.add_reset_user(op, signal);
            }
            OpKind::Invalidate(target) => self.visit_op_leaves(target, |collector, leaf_index, leaf_type, _| {
                if !collector.is_input_leaf(target, leaf_index) {
                    collector.add_lower_bound(leaf_type, LeafType { ty: Type::UNIT, variable: None }, op, false);
                }
            }),
            OpKind::Intrinsic(index) => {
                for &argument in &module.body.intrinsics[index as usize].arguments {
                    self.add_reset_user(op, argument);
                }
            }
            OpKind::Command(index) if let CommandKind::Force = module.body.commands[index as usize].kind => {
                let arguments = &module.body.commands[index as usize].arguments;
                self.visit_leaf_pairs(arguments[0], arguments[1], |collector, probe, value, _| {
                    collector.add_reset_equality(probe, value, op)
                });
            }
            _ if !module.get_type(op).has_uninferred() => {}
            OpKind::Node(value) => self.constrain_connect(op, value, op),
            OpKind::PrimOp(PrimOp::Mux(_, true_value, false_value)) => {
                self.constrain_connect(op, true_value, op);
                self.constrain_connect(op, false_value, op);
            }
            OpKind::PrimOp(PrimOp::ValidIf(_, value) | PrimOp::DomainCast(value)) => {
                self.constrain_connect(op, value, op)
            }
            OpKind::PrimOp(prim_op) => self.constrain_prim_op(op, prim_op),
            OpKind::Port { .. } | OpKind::Wire | OpKind::Register { .. } => self.declare_variables(op),
            OpKind::Memory(index) => self.constrain_memory(op, index),
            OpKind::Instance(index) => self.constrain_instance(op, index),
            _ => {}
        }
    }

    /// Returns `true` if the leaf `leaf_index` of `op` is an input of this module, which only an instance can drive.
    fn is_input_leaf(&self, op: OpId, leaf_index: u32) -> bool {
        let (root, first_leaf_index) = self.module.get_root_op(op);
        let OpKind::Port { is_input } = self.module.get_op_kind(root) else { return false };
        is_input != self.types.is_flipped_leaf(self.module.get_type(root), first_leaf_index + leaf_index)
    }

    fn declare_variables(&mut self, op: OpId) {
        let is_abi_port = self.circuit.declarations[self.module_id].is_abi_visible()
            && matches!(self.module.get_op_kind(op), OpKind::Port { .. });
        self.visit_op_leaves(op, |collector, _, leaf_type, _| match leaf_type.ty.ground_kind() {
            Some(GroundKind::Reset) if is_abi_port => collector.constraints.abi_reset_ports.extend(leaf_type.variable),
            Some(GroundKind::Reset) => {}
            _ => collector.constraints.width_variables.extend(leaf_type.variable),
        });
    }

    fn constrain_prim_op(&mut self, op: OpId, prim_op: PrimOp) {
        let mut operands = SmallVec::new();
        let prim_op = prim_op.map_operands(|operand| {
            operands.push(self.resolve_leaf_type(operand, 0));
            OpId::new(operands.len() - 1)
        });
        if !matches!(prim_op, PrimOp::AsReset(_)) {
            self.constraints.lower_bounds.push((
                InferenceVar { module: self.module_id, op, leaf_index: 0 },
                LowerBound::PrimOp(prim_op, operands),
                op,
            ));
        }
    }

    /// Equates the data leaves of all ports of a `mem`.
    fn constrain_memory(&mut self, op: OpId, index: u32) {
        self.declare_variables(op);
        let memory = &self.module.body.memories[index as usize];
        let ports = self.types.get_fields(self.module.get_type(op)).into_iter().flat_map(|ports| ports.values());
        let data_indices = ports.zip(memory.port_kinds.iter().flatten()).flat_map(|(port, port_kind)| {
            let layout = port_kind.get_port_layout(self.types.get_leaf_count(memory.element_type));
            [layout.read_data_index, layout.write_data_index]
                .into_iter()
                .flatten()
                .map(|data| port.first_leaf_index + data)
        });
        for pair in data_indices.collect::<Vec<_>>().windows(2) {
            visit_uninferred_leaves(
                self.types,
                memory.element_type,
                memory.element_type,
                0,
                false,
                &mut |leaf_index, _| {
                    self.add_equality(
                        self.resolve_leaf_type(op, pair[0] + leaf_index),
                        self.resolve_leaf_type(op, pair[1] + leaf_index),
                        op,
                    );
                },
            );
        }
    }

    /// Equates the ports of the modules of an instance choice, and records the reset users of an `intmodule`.
    fn constrain_instance(&mut self, op: OpId, index: u32) {
        let instance = &self.module.body.instances[index as usize];
        let is_intrinsic = matches!(self.circuit.declarations[instance.module].kind, ModuleKind::Intrinsic(..));
        if !is_intrinsic && instance.choice.is_none() {
            return;
        }
        self.visit_op_leaves(op, |collector, leaf_index, leaf_type, _| {
            for other_module in instance.iter_target_modules().skip(1) {
                collector.add_equality(leaf_type, collector.get_port_leaf_type(other_module, leaf_index), op);
            }
            if is_intrinsic
                && leaf_type.ty.ground_kind() == Some(GroundKind::Reset)
                && let Some(variable) = leaf_type.variable
            {
                collector.constraints.reset_users.push((op, variable));
            }
        });
    }

    fn add_reset_user(&mut self, user: OpId, signal: OpId) {
        if self.module.get_type(signal).ground_kind() == Some(GroundKind::Reset) {
            self.constraints
                .reset_users
                .extend(self.resolve_leaf_type(signal, 0).variable.map(|variable| (user, variable)));
        }
    }

    fn constrain_connect(&mut self, sink: OpId, source: OpId, statement: OpId) {
        self.visit_leaf_pairs(sink, source, |collector, sink, source, is_flipped| {
            match (sink.ty.ground_kind(), is_flipped) {
                (Some(GroundKind::Analog), _) => collector.add_equality(sink, source, statement),
                (_, false) => collector.add_lower_bound(sink, source, statement, true),
                (_, true) => collector.add_lower_bound(source, sink, statement, true),
            }
        });
    }

    fn add_equality(&mut self, lhs: LeafType, rhs: LeafType, statement: OpId) {
        self.add_lower_bound(lhs, rhs, statement, true);
        self.add_lower_bound(rhs, lhs, statement, false);
    }

    /// Requires `sink` to be at least as wide as `source` and, if `unify_resets` is set, to have the same reset kind.
    fn add_lower_bound(&mut self, sink: LeafType, source: LeafType, statement: OpId, unify_resets: bool) {
        if let Some(variable) = sink.variable
            && sink.ty.width().is_none()
        {
            self.constraints.lower_bounds.push((variable, LowerBound::Leaf(source), statement));
        }
        if unify_resets {
            self.add_reset_equality(sink, source, statement);
        }
    }

    fn add_reset_equality(&mut self, lhs: LeafType, rhs: LeafType, statement: OpId) {
        if lhs.ty.ground_kind() == Some(GroundKind::Reset) || rhs.ty.ground_kind() == Some(GroundKind::Reset) {
            self.constraints.reset_equalities.push((lhs, rhs, statement));
        }
    }

    /// Calls `visit` on each pair of corresponding leaves of `lhs` and `rhs` of which one is uninferred, with its flip.
    fn visit_leaf_pairs(&mut self, lhs: OpId, rhs: OpId, mut visit: impl FnMut(&mut Self, LeafType, LeafType, bool)) {
        let lhs_type = self.module.get_type(lhs);
        let rhs_type = self.module.get_type(rhs);
        if lhs_type.has_uninferred() || rhs_type.has_uninferred() {
            visit_uninferred_leaves(self.types, lhs_type, rhs_type, 0, false, &mut |leaf_index, is_flipped| {
                visit(
                    self,
                    self.resolve_leaf_type(lhs, leaf_index),
                    self.resolve_leaf_type(rhs, leaf_index),
                    is_flipped,
                )
            });
        }
    }

    fn visit_op_leaves(&mut self, op: OpId, mut visit: impl FnMut(&mut Self, u32, LeafType, bool)) {
        let ty = self.module.get_type(op);
        visit_uninferred_leaves(self.types, ty, ty, 0, false, &mut |leaf_index, is_flipped| {
            visit(self, leaf_index, self.resolve_leaf_type(op, leaf_index), is_flipped)
        });
    }

    /// Resolves the leaf `leaf_index` of `op` to the declaration or expression that determines its type.
    fn resolve_leaf_type(&self, mut op: OpId, mut leaf_index: u32) -> LeafType {
        loop {
            let (root, first_leaf_index) = self.module.get_root_op(op);
            leaf_index += first_leaf_index;
            op = match self.module.get_op_kind(root) {
                OpKind::Probe(target) | OpKind::ProbeRead(target) => target,
                OpKind::MemoryPort(index) => self.module.body.memory_ports[index as usize].memory,
                OpKind::Instance(index) => {
                    return self.get_port_leaf_type(self.module.body.instances[index as usize].module, leaf_index);
                }
                _ => return self.get_leaf_type(self.module_id, root, self.module.get_type(root), leaf_index),
            };
        }
    }

    fn get_port_leaf_type(&self, module: ModuleId, leaf_index: u32) -> LeafType {
        let ports = self
            .types
            .get_fields(self.circuit.declarations[module].ports_type)
            .expect("a module with a leaf has ports");
        let port_index = ports.partition_point(|_, port| port.first_leaf_index <= leaf_index) - 1;
        self.get_leaf_type(
            module,
            OpId::new(port_index),
            ports[port_index].ty,
            leaf_index - ports[port_index].first_leaf_index,
        )
    }

    fn get_leaf_type(&self, module: ModuleId, op: OpId, ty: Type, leaf_index: u32) -> LeafType {
        // An index into an empty vector gives leaves that do not exist.
        let (ty, leaf_index) = if leaf_index < self.types.get_leaf_count(ty) {
            self.types.get_leaf(ty, leaf_index)
        } else {
            (Type::UNIT, 0)
        };
        LeafType {
            ty: ty.with_const(false),
            variable: ty.has_uninferred().then_some(InferenceVar { module, op, leaf_index }),
        }
    }
}

/// Calls `visit` with the canonical index and the flip of each leaf that is uninferred in `lhs` or `rhs`, which have
/// the same shape.
fn visit_uninferred_leaves(
    types: &TypeTable,
    lhs: Type,
    rhs: Type,
    first_leaf_index: u32,
    is_flipped: bool,
    visit: &mut impl FnMut(u32, bool),
) {
    if !lhs.has_uninferred() && !rhs.has_uninferred() {
        return;
    }
    match (types.get_type_data(lhs), types.get_type_data(rhs)) {
        (Some(&TypeData::Probe { target, .. }), _) => {
            visit_uninferred_leaves(types, target, rhs, first_leaf_index, is_flipped, visit)
        }
        (_, Some(&TypeData::Probe { target, .. })) => {
            visit_uninferred_leaves(types, lhs, target, first_leaf_index, is_flipped, visit)
        }
        (Some(TypeData::Bundle(lhs_fields)), Some(TypeData::Bundle(rhs_fields))) => {
            for (lhs, rhs) in lhs_fields.values().zip(rhs_fields.values()) {
                visit_uninferred_leaves(
                    types,
                    lhs.ty,
                    rhs.ty,
                    first_leaf_index + lhs.first_leaf_index,
                    is_flipped != lhs.is_flipped,
                    visit,
                );
            }
        }
        (Some(&TypeData::Vector { element, length }), Some(&TypeData::Vector { element: rhs_element, .. })) => {
            if length > 0 {
                visit_uninferred_leaves(types, element, rhs_element, first_leaf_index, is_flipped, visit);
            }
        }
        _ => visit(first_leaf_index, is_flipped),
    }
}
