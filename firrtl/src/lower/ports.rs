//! Lowers the header of a module: its name, attributes, scalarized ports and probes.

use fircone_hw::{
    AggregatePort, AggregateType, Direction, ExternalModule, Node, Port, ProbePort, StringId, Value, ValueAttribute,
};

use super::PreserveAggregates;
use super::last_connect::Driver;
use super::module::ModuleLowering;
use crate::ir::{GroundKind, ModuleKind, OpId, OpKind, Type, TypeData, TypeLeaf};

/// The result of lowering one leaf of a module's ports.
#[derive(Clone, Copy)]
pub(super) struct LoweredPort {
    pub(super) kind: LoweredPortKind,
    pub(super) width: u32,
    /// Whether the port is marked DontTouch, so that no constant propagates through it.
    pub(super) keep: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoweredPortKind {
    Input,
    Output,
    InOut,
    Probe,
    /// A zero-width leaf, a property, or a probe into a disabled layer.
    Erased,
}

impl LoweredPortKind {
    /// Returns the direction of the HW port, or `None` if the leaf does not become a port.
    fn to_direction(self) -> Option<Direction> {
        match self {
            LoweredPortKind::Input => Some(Direction::Input),
            LoweredPortKind::Output => Some(Direction::Output),
            LoweredPortKind::InOut => Some(Direction::InOut),
            LoweredPortKind::Probe | LoweredPortKind::Erased => None,
        }
    }
}

impl ModuleLowering<'_> {
    /// Lowers everything but the module's statements, and returns one entry for each leaf of its ports.
    pub(super) fn lower_module_header(&mut self) -> Vec<LoweredPort> {
        let context = self.context;
        let signature = &context.declarations[context.module_id];
        let module = &mut self.builder.module;
        module.name = context.declarations.get_module_name(context.module_id).into();
        module.location = module.texts.add_string(&self.source.strings[self.source.location]);
        module.declaration = Some(context.get_module_span());
        module.public = signature.is_public;
        module.attributes = self.source.annotations.dedup_key.module_attributes.clone();
        if let ModuleKind::External(external, _) = &signature.kind {
            let specialize_layer = |&layer: &_| context.specialization.specialize_layer(Some(layer)).flatten();
            let known_layers = external.known_layers.iter().filter_map(specialize_layer).collect();
            module.external = Some(ExternalModule { known_layers, ..external.clone() });
        }
        let mut leaves = Vec::with_capacity(self.types.get_leaf_count(signature.ports_type) as usize);
        for op in self.source.iter_ports() {
            self.update_location(op);
            self.slots.set_ref(op, self.slots.get_next_ref());
            let first_leaf_index = leaves.len();
            let mut port_index = self.builder.module.ports.len() as u32;
            self.visit_declaration_leaves(op, true, |lowering, leaf, name| {
                leaves.push(lowering.lower_port(op, leaf, name))
            });
            if self.is_preserving_aggregates() {
                self.add_aggregate_ports(
                    self.source.get_type(op),
                    self.source.get_name(op),
                    &leaves[first_leaf_index..],
                    &mut port_index,
                );
            }
        }
        leaves
    }

    fn lower_port(&mut self, op: OpId, leaf: TypeLeaf, name: &str) -> LoweredPort {
        let width = self.context.get_leaf_width(op, leaf);
        let keep = self.context.preserved_leaves.is_dont_touch(op, leaf.index);
        let port = LoweredPort { kind: self.classify_port(op, leaf, width), width, keep };
        let origin = self.builder.make_origin(name);
        let has_body = self.builder.module.external.is_none();
        let value = has_body.then(|| self.add_port_slot(op, leaf.index, port, name, origin.name)).into();
        if let Some(direction) = port.kind.to_direction() {
            let symbol = self.context.get_symbol(op, leaf.index).into();
            // In firtool, an aggregate port or a port of an inlined module becomes a wire of the same name.
            let has_wire = self.source.get_type(op).ground_kind().is_none() || self.builder.module.attributes.inline;
            let keep_declaration = has_wire && self.context.is_declaration_kept(op);
            self.builder.module.ports.push(Port { origin, direction, width, value, keep, keep_declaration, symbol });
        } else if port.kind == LoweredPortKind::Probe {
            let layer = self.context.specialization.specialize_layer(leaf.probe_layer.flatten()).flatten();
            self.builder.module.probes.push(ProbePort { name: origin.name, width, value, layer });
        }
        port
    }

    fn classify_port(&self, op: OpId, leaf: TypeLeaf, width: u32) -> LoweredPortKind {
        match leaf.probe_layer {
            _ if width == 0 => LoweredPortKind::Erased,
            Some(layer) if self.context.specialization.specialize_layer(layer).is_none() => LoweredPortKind::Erased,
            Some(_) => LoweredPortKind::Probe,
            None if leaf.ty.ground_kind() == Some(GroundKind::Analog) => LoweredPortKind::InOut,
            None if self.source.get_op_kind(op) == (OpKind::Port { is_input: leaf.is_flipped }) => {
                LoweredPortKind::Output
            }
            None => LoweredPortKind::Input,
        }
    }

    /// Adds the slot through which the body accesses a leaf of the port `op`, and returns the value of the HW port.
    fn add_port_slot(&mut self, op: OpId, leaf_index: u32, port: LoweredPort, name: &str, name_id: StringId) -> Value {
        let is_forceable = self.context.preserved_leaves.is_forceable(op, leaf_index);
        match port.kind {
            LoweredPortKind::Input | LoweredPortKind::InOut => {
                let port_index = self.builder.module.ports.len() as u32;
                let input = self.builder.push_named_node(Node::Input(port_index), port.width, name_id);
                let is_input = port.kind == LoweredPortKind::Input;
                if is_input && self.types.is_const_leaf(self.source.get_type(op), leaf_index) {
                    self.resets.constant_sources.insert(input);
                }
                let read_value =
                    if is_input && is_forceable { self.build_kept_wire(input, op, leaf_index, name) } else { input };
                self.slots.add_source(read_value);
                input
            }
            LoweredPortKind::Output => {
                let mut output = self.builder.build_placeholder(port.width, StringId::EMPTY);
                if is_forceable {
                    output = self.build_kept_wire(output, op, leaf_index, name);
                } else if port.keep {
                    output =
                        self.barriers.add_barrier(output, name, Some(ValueAttribute::OutputPort), &mut self.builder);
                }
                self.slots.add_placeholder_sink(op, output, &self.builder);
                output
            }
            LoweredPortKind::Probe => {
                let probe = self.builder.build_placeholder(port.width, StringId::EMPTY);
                self.slots.add_sink(op, probe, Driver::new_undriven());
                probe
            }
            LoweredPortKind::Erased => {
                let zero = self.builder.build_zero(port.width);
                self.slots.add_source(zero);
                zero
            }
        }
    }

    fn is_preserving_aggregates(&self) -> bool {
        let options = self.context.options;
        let is_scalarized_by_default = match self.builder.module.external {
            Some(_) => options.scalarize_external,
            None if self.builder.module.public => options.scalarize_public,
            None => options.scalarize_internal,
        };
        options.preserve_aggregates != PreserveAggregates::None
            && !self.source.annotations.dedup_key.scalarize_ports.unwrap_or(is_scalarized_by_default)
    }

    /// Adds an aggregate port for each maximal part of a port of type `ty` that need not be scalarized.
    ///
    /// `port_index` is the index of the first HW port among `leaves`, and is advanced past the last.
    fn add_aggregate_ports(&mut self, ty: Type, name: &str, leaves: &[LoweredPort], port_index: &mut u32) {
        let has_only_kind = |kind| leaves.iter().all(|leaf| leaf.kind == kind);
        let is_unidirectional = has_only_kind(LoweredPortKind::Input) || has_only_kind(LoweredPortKind::Output);
        let preserved_type = if is_unidirectional { self.get_preserved_type(ty, leaves) } else { None };
        match (self.types.get_type_data(ty), preserved_type) {
            (Some(TypeData::Vector { .. } | TypeData::Bundle(_)), Some(ty)) => {
                let name = self.builder.add_string(name);
                let ports = *port_index..*port_index + leaves.len() as u32;
                *port_index = ports.end;
                self.builder.module.aggregate_ports.push(AggregatePort { name, ports, ty });
            }
            (Some(TypeData::Bundle(fields)), None) => {
                for (field_name, field) in fields {
                    let leaves =
                        &leaves[field.first_leaf_index as usize..][..self.types.get_leaf_count(field.ty) as usize];
                    self.add_aggregate_ports(field.ty, &format!("{name}_{field_name}"), leaves, port_index);
                }
            }
            (Some(&TypeData::Vector { element, .. }), None) => {
                for (index, leaves) in leaves.chunks(self.types.get_leaf_count(element).max(1) as usize).enumerate() {
                    self.add_aggregate_ports(element, &format!("{name}_{index}"), leaves, port_index);
                }
            }
            _ => *port_index += leaves.iter().filter(|leaf| leaf.kind.to_direction().is_some()).count() as u32,
        }
    }

    /// Returns the HW type for `ty`, or `None` if the options require it to be scalarized.
    fn get_preserved_type(&self, ty: Type, leaves: &[LoweredPort]) -> Option<AggregateType> {
        let mode = self.context.options.preserve_aggregates;
        let first_leaf = leaves.first()?;
        match self.types.get_type_data(ty) {
            Some(&TypeData::Vector { element, length }) => {
                let element =
                    self.get_preserved_type(element, &leaves[..self.types.get_leaf_count(element) as usize])?;
                let is_allowed =
                    mode != PreserveAggregates::OneDimensionalVectors || matches!(element, AggregateType::Bits(_));
                let is_abi_visible = self.builder.module.public || self.builder.module.external.is_some();
                let can_pack = is_abi_visible || self.context.options.internal_packed_arrays;
                (is_allowed && can_pack).then(|| AggregateType::Vector(Box::new(element), length))
            }
            Some(TypeData::Bundle(fields)) if mode == PreserveAggregates::All => {
                let mut field_types = Vec::new();
                for (name, field) in fields {
                    let leaves =
                        &leaves[field.first_leaf_index as usize..][..self.types.get_leaf_count(field.ty) as usize];
                    field_types.push((name.to_string(), self.get_preserved_type(field.ty, leaves)?));
                }
                Some(AggregateType::Bundle(field_types))
            }
            Some(TypeData::Bundle(_)) => None,
            _ => Some(AggregateType::Bits(first_leaf.width)),
        }
    }
}
