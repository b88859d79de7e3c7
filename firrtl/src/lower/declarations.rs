//! Lowers wires, nodes, registers and instances to one HW value for each leaf.

use fircone_base::StringId;
use fircone_hw::{self as hw, Node, Value, ValueAttribute};

use super::PreserveValues;
use super::last_connect::Driver;
use super::module::ModuleLowering;
use super::ports::LoweredPortKind;
use super::slots::SlotRef;
use crate::ir::{GroundKind, ModuleKind, OpId, TypeLeaf};

/// How much of a wire or node is preserved in the output.
struct NamePreservation {
    /// Whether its name is given to its values.
    is_named: bool,
    /// Whether [`PreserveValues`] requires a wire for each of its leaves.
    is_kept: bool,
}

/// Returns `true` if `name` is compiler-generated, such as Chisel's `_T_12`, or `T_12` in its early versions.
pub(super) fn is_temporary_name(name: &[u8]) -> bool {
    name.starts_with(b"_") || name.strip_prefix(b"T_").is_some_and(|suffix| suffix.iter().all(u8::is_ascii_digit))
}

impl ModuleLowering<'_> {
    /// Calls `visit` on each leaf of the declaration `op`, with its scalarized name if `is_named` is set.
    pub(super) fn visit_declaration_leaves(
        &mut self,
        op: OpId,
        is_named: bool,
        mut visit: impl FnMut(&mut Self, TypeLeaf, &str),
    ) {
        let name = is_named.then(|| self.source.get_name(op));
        let mut name_buffer = std::mem::take(&mut self.name_buffer);
        self.types
            .visit_named_leaves(self.source.get_type(op), name, &mut name_buffer, |leaf, name| visit(self, leaf, name));
        self.name_buffer = name_buffer;
    }

    fn get_name_preservation(&self, op: OpId) -> NamePreservation {
        let is_kept = self.context.is_declaration_kept(op);
        let is_named = match self.context.options.preserve_values {
            PreserveValues::None => !is_temporary_name(self.context.get_name_bytes(op)),
            PreserveValues::Strip | PreserveValues::Named | PreserveValues::All => is_kept,
        };
        NamePreservation { is_named: is_named || self.context.preserved_leaves.has_preserved_leaf(op), is_kept }
    }

    pub(super) fn lower_wire(&mut self, op: OpId) {
        let NamePreservation { is_named, is_kept } = self.get_name_preservation(op);
        self.visit_declaration_leaves(op, is_named, |lowering, leaf, name| {
            lowering.lower_wire_leaf(op, leaf, name, is_kept)
        });
    }

    fn lower_wire_leaf(&mut self, op: OpId, leaf: TypeLeaf, name: &str, is_kept: bool) {
        let width = self.context.get_leaf_width(op, leaf);
        let is_disabled_probe =
            leaf.probe_layer.is_some_and(|layer| self.context.specialization.specialize_layer(layer).is_none());
        if width == 0 || is_disabled_probe {
            return self.slots.add_source(self.builder.build_zero(width));
        }
        if leaf.probe_layer.is_some() {
            let probe = self.builder.build_placeholder(width, StringId::EMPTY);
            return self.slots.add_sink(op, probe, Driver::new_undriven());
        }
        let name = self.builder.add_string(name);
        if leaf.ty.ground_kind() == Some(GroundKind::Analog) {
            let net = self.builder.build_inout_net(width, name);
            self.attach_symbol(net, op, leaf.index);
            return self.slots.add_source(net);
        }
        let wire = self.builder.build_placeholder(width, name);
        if is_kept || self.context.preserved_leaves.is_preserved(op, leaf.index) {
            self.keep_wire(wire, op, leaf.index);
            self.attach_symbol(wire, op, leaf.index);
        }
        self.slots.add_sink(op, wire, Driver::new_undriven());
    }

    /// Lowers `node op = expression`, and returns a reference to its slots, which are those of `expression` if possible.
    pub(super) fn lower_node(&mut self, op: OpId, expression: OpId) -> SlotRef {
        self.memories.record_address_driver(op, self.slots.get_current_block());
        let preserved_leaves = &self.context.preserved_leaves;
        let expression_ref = self.slots.get_ref(expression);
        let NamePreservation { is_named, is_kept } = self.get_name_preservation(op);
        let is_alias = expression_ref.is_static() && !is_kept && !preserved_leaves.has_preserved_leaf(op);
        let slot_ref = if is_alias { expression_ref } else { self.slots.get_next_ref() };
        if is_alias && !is_named {
            return slot_ref;
        }
        self.visit_declaration_leaves(op, is_named, |lowering, leaf, name| {
            let mut value = lowering.read_leaf(expression, leaf.index);
            let builder = &mut lowering.builder;
            let is_preserved = !is_alias && preserved_leaves.is_preserved(op, leaf.index);
            if (is_preserved || is_kept) && builder.get_width(value) > 0 && !builder.get_node(value).is_temporal() {
                let wire = lowering.build_kept_wire(value, op, leaf.index, name);
                lowering.attach_symbol(wire, op, leaf.index);
                // A constant that is kept only for debugging is still folded into its users.
                if is_preserved || !matches!(lowering.builder.get_node(value), Node::Constant(_)) {
                    value = wire;
                }
            } else if is_named && builder.is_nameable(value) {
                builder.set_name(value, name);
            }
            if !is_alias {
                lowering.slots.add_source(value);
            }
        });
        slot_ref
    }

    pub(super) fn lower_register(&mut self, op: OpId, clock: OpId) {
        let clock = self.read_value(clock);
        let is_kept = self.context.is_declaration_kept(op);
        self.visit_declaration_leaves(op, true, |lowering, leaf, name| {
            let width = lowering.context.get_leaf_width(op, leaf);
            if width == 0 {
                return lowering.slots.add_source(lowering.builder.build_zero(0));
            }
            let keep = lowering.context.preserved_leaves.is_preserved(op, leaf.index);
            let register = lowering.builder.build_register(clock, width, name, keep);
            if is_kept {
                lowering.builder.keep_register_declaration(register);
            }
            lowering.attach_sv_attributes(register, op, leaf.index);
            lowering.attach_symbol(register, op, leaf.index);
            lowering.slots.add_sink(op, register, Driver::Value(register));
        });
    }

    pub(super) fn lower_instance(&mut self, op: OpId, instance_index: u32) {
        let context = self.context;
        let (module, choice) =
            context.specialization.specialize_instance(&self.source.body.instances[instance_index as usize]);
        let ports = &context.child_interfaces[module].ports;
        if let ModuleKind::Intrinsic(name, parameters) = &context.declarations[module].kind {
            return self.lower_intrinsic_instance(op, name, parameters, ports);
        }
        let instance = self.builder.module.instances.next_key();
        let mut connections = Vec::with_capacity(ports.len());
        let mut probe_count = 0;
        for (leaf_index, port) in (0..).zip(ports) {
            let get_name = || context.flatten_leaf_name(op, leaf_index);
            let is_forceable = context.preserved_leaves.is_forceable(op, leaf_index);
            match port.kind {
                LoweredPortKind::Input => {
                    let mut value = self.builder.build_placeholder(port.width, StringId::EMPTY);
                    if is_forceable {
                        value = self.build_kept_wire(value, op, leaf_index, &get_name());
                    } else if port.keep {
                        value = self.barriers.add_barrier(value, &get_name(), None, &mut self.builder);
                    }
                    connections.push(value.into());
                    self.slots.add_placeholder_sink(op, value, &self.builder);
                }
                LoweredPortKind::Output => {
                    let mut value =
                        self.builder.push_node(Node::InstanceOutput(instance, connections.len() as u32), port.width);
                    if self.types.is_const_leaf(self.source.get_type(op), leaf_index) {
                        self.resets.constant_sources.insert(value);
                    }
                    if is_forceable {
                        value = self.build_kept_wire(value, op, leaf_index, &get_name());
                    }
                    connections.push(None.into());
                    self.slots.add_source(value);
                }
                LoweredPortKind::InOut => {
                    let name = self.builder.add_string(&get_name());
                    let net = self.builder.build_inout_net(port.width, name);
                    connections.push(net.into());
                    self.slots.add_source(net);
                }
                LoweredPortKind::Probe => {
                    self.slots
                        .add_source(self.builder.push_node(Node::InstanceProbe(instance, probe_count), port.width));
                    probe_count += 1;
                }
                LoweredPortKind::Erased => self.slots.add_source(self.builder.build_zero(port.width)),
            }
        }
        let origin = self.builder.make_origin(self.source.get_name(op));
        self.builder.module.instances.push(hw::Instance {
            origin,
            module,
            connections,
            choice,
            layer: self.builder.layer,
            keep: context.preserved_leaves.has_dont_touch(op),
            symbol: context.get_symbol(op, 0).into(),
        });
    }

    /// Builds a kept wire that `source` drives, for a leaf of the declaration `op`.
    pub(super) fn build_kept_wire(&mut self, source: Value, op: OpId, leaf_index: u32, name: &str) -> Value {
        let name = self.builder.add_string(name);
        let wire = self.builder.push_named_node(Node::Wire(source), self.builder.get_width(source), name);
        self.keep_wire(wire, op, leaf_index);
        wire
    }

    /// Converts `wire` to a kept wire in the current layer, with the attributes of a leaf of the declaration `op`.
    fn keep_wire(&mut self, wire: Value, op: OpId, leaf_index: u32) {
        if let Node::Wire(source) = self.builder.get_node(wire) {
            self.builder.module.nodes[wire] = Node::KeptWire(source);
        }
        if let Some(layer) = self.builder.layer {
            self.builder.module.value_attributes.push((wire, ValueAttribute::Layer(layer)));
        }
        self.attach_sv_attributes(wire, op, leaf_index);
    }

    /// Attaches the inner symbol of a leaf of the declaration `op`, if it has one, to `value`.
    fn attach_symbol(&mut self, value: Value, op: OpId, leaf_index: u32) {
        if let Some(symbol) = self.context.get_symbol(op, leaf_index) {
            self.builder.module.value_attributes.push((value, ValueAttribute::Symbol(symbol)));
        }
    }

    /// Attaches the SystemVerilog attributes of a leaf of the declaration `op` to `value`.
    fn attach_sv_attributes(&mut self, value: Value, op: OpId, leaf_index: u32) {
        for attribute in self.context.preserved_leaves.get_sv_attributes(op, leaf_index) {
            let attribute = ValueAttribute::SvAttribute(self.builder.add_string(attribute));
            self.builder.module.value_attributes.push((value, attribute));
        }
    }
}
