//! Allocates a legal, distinct name for everything that a module declares.
//!
//! Source names are allocated first, and change only on a collision. Names derived from them follow, and then the
//! names of [`temporaries`].

mod temporaries;

use cranelift_entity::EntityRef;
use fircone_hw::{
    AssertionFlavor, AssertionKind, Direction, InstanceId, IntrinsicKind, Module, ModuleId, Node, StatementKind,
    StringId, Value,
};

use super::PreparedModule;
use super::always_blocks::get_assertion_flavor;
use super::names::{AuxiliaryNames, DpiCallNames, IntrinsicNames, ModuleNames};
use super::wire_spilling::EmissionKind;
use crate::namespace::{Namespace, replace_illegal_characters, strip_indices};
use crate::prepare::design::PreparedDesign;
use crate::prepare::design::memories::MemoryPortSignal;

/// Returns the names of module `id`. `prepared` must have its scopes, wires and declarations.
pub fn legalize_names(design: &PreparedDesign<'_>, id: ModuleId, prepared: &PreparedModule) -> ModuleNames {
    let module = &design.ir.modules[id];
    let port_names = &design.port_names[id.index()];
    let mut namespace = port_names.namespace.clone();
    namespace.reserve(prepared.declarations.len() + module.registers.len() + module.instances.len());
    let names = ModuleNames {
        values: vec![StringId::EMPTY; module.nodes.len()],
        lookup_arrays: vec![StringId::EMPTY; prepared.spilling.lookup_arrays.len()],
        port_count: namespace.get_name_count(),
        ..ModuleNames::default()
    };
    let mut legalizer = NameLegalizer { design, id, module, prepared, namespace, names, name_buffer: String::new() };
    if prepared.occupied_scopes.iter().any(Option::is_some) {
        // Bound layers refer to the module by name, in upward references.
        legalizer.namespace.try_allocate_name(design.get_module_name(id));
    }
    legalizer.name_ports();
    legalizer.allocate_source_names();
    legalizer.name_layer_instances();
    legalizer.name_instance_outputs();
    legalizer.name_intrinsics();
    legalizer.name_assertion_labels();
    if design.options.lowering.no_always_comb {
        legalizer.name_time_zero_triggers();
    }
    legalizer.name_temporaries();

    let mut names = ModuleNames { texts: legalizer.namespace.into_string_pool(), ..legalizer.names };
    names.ports = port_names.build_port_references(module, &mut names.texts);
    if !module.aggregate_ports.is_empty() {
        for (value, node) in module.nodes.iter() {
            if let Node::Input(port) = *node {
                names.values[value.index()] = names.ports[port as usize];
            }
        }
    }
    super::inout_nets::merge_attached_nets(module, &mut names);
    names
}

struct NameLegalizer<'a> {
    design: &'a PreparedDesign<'a>,
    id: ModuleId,
    module: &'a Module,
    prepared: &'a PreparedModule,
    namespace: Namespace,
    names: ModuleNames,
    name_buffer: String,
}

impl NameLegalizer<'_> {
    /// Names the inputs, and gives the driver of an output the port's name unless its source name must be preserved.
    fn name_ports(&mut self) {
        let module = self.module;
        let prepared = self.prepared;
        let port_wires = module.find_output_port_wires();
        let mut port_names = vec![StringId::EMPTY; module.ports.len()];
        for declared in &self.design.port_names[self.id.index()].ports {
            let port_range = match declared.aggregate_index {
                Some(index) => module.aggregate_ports[index as usize].ports.clone(),
                None => declared.first_port..declared.first_port + 1,
            };
            for index in port_range {
                port_names[index as usize] = declared.name;
            }
            let port = &module.ports[declared.first_port as usize];
            if port.direction != Direction::Output || declared.aggregate_index.is_some() {
                continue;
            }
            let Some(value) = port.value.expand() else { continue };
            let source_name = &module.texts[module.get_origin(value).name];
            let has_no_distinct_name = source_name.is_empty() || source_name == &self.namespace[declared.name];
            let has_one_use = prepared.spilling.use_counts[value.index()] == 1;
            let can_be_port = match module.nodes[value] {
                Node::InstanceOutput(..) | Node::ReadData(..) => has_one_use || (has_no_distinct_name && !port.keep),
                Node::KeptWire(_) => port_wires.contains_key(&(declared.first_port as usize)),
                _ => {
                    prepared.get_emission_kind(value) == EmissionKind::Wire
                        && has_no_distinct_name
                        && (has_one_use || !port.keep)
                }
            };
            if can_be_port
                && prepared.scopes.get_value_scope(value).is_none()
                && self.names.values[value.index()].is_empty()
            {
                self.names.values[value.index()] = declared.name;
            }
        }
        for (value, node) in module.nodes.iter() {
            if let Node::Input(port) = *node {
                self.names.values[value.index()] = port_names[port as usize];
            }
        }
    }

    /// Allocates the source names in two passes: first each that is available unchanged, then the rest with a suffix.
    ///
    /// In one pass, a suffixed name could take the source name of a later declaration.
    fn allocate_source_names(&mut self) {
        let module = self.module;
        let prepared = self.prepared;
        // Lower is earlier: preserved names, then other state, then wires.
        let get_priority = |value: Value| match module.nodes[value] {
            Node::KeptWire(_) => self.names.values[value.index()].is_empty().then_some(0),
            Node::Register(id) => Some(if module.registers[id].is_preserved() { 0 } else { 1 }),
            Node::InOutNet(_) => Some(1),
            Node::Input(_) | Node::InstanceProbe(..) | Node::Intrinsic(_) => None,
            _ if module.get_origin(value).name.is_empty() || !self.names.values[value.index()].is_empty() => None,
            _ => matches!(prepared.get_emission_kind(value), EmissionKind::Wire | EmissionKind::Declared).then_some(2),
        };
        let mut values_by_priority: [Vec<Value>; 3] = Default::default();
        for value in module.nodes.keys() {
            if let Some(priority) = get_priority(value) {
                values_by_priority[priority].push(value);
            }
        }

        for is_exact_pass in [true, false] {
            let mut allocate = |slot: &mut StringId, name: &str, fallback: &str| {
                if is_exact_pass {
                    *slot = self.namespace.try_allocate_name(name).unwrap_or_default();
                } else if slot.is_empty() {
                    *slot = self.namespace.allocate_name(if name.is_empty() { fallback } else { name });
                }
            };
            for (id, instance) in module.instances.iter() {
                allocate(&mut self.names.instances[id].name, &module.texts[instance.origin.name], "instance");
            }
            for &value in values_by_priority.iter().flatten() {
                let fallback = if matches!(module.nodes[value], Node::Register(_)) { "_state" } else { "_wire" };
                allocate(&mut self.names.values[value.index()], &module.texts[module.get_origin(value).name], fallback);
            }
        }
        for (id, memory) in module.memories.iter() {
            let suffix = if self.design.memories.get_module(self.id, id).replaced.is_some() { "" } else { "_ext" };
            self.names.memories[id].name =
                self.namespace.allocate_name(&format!("{}{suffix}", &module.texts[memory.origin.name]));
        }
    }

    fn name_layer_instances(&mut self) {
        for layer in self.prepared.collect_bound_layers(self.design) {
            let path = fircone_hw::iter_enclosing_layers(&self.design.ir.layers, Some(layer));
            let mut parts: Vec<String> = path.map(|outer| self.design.ir.layers[outer].name.clone()).collect();
            for initial in parts.iter_mut().filter_map(|part| part.get_mut(..1)) {
                initial.make_ascii_lowercase();
            }
            parts.reverse();
            self.names.layer_instances.insert(layer, self.namespace.allocate_name(&parts.join("_")));
        }
    }

    /// Allocates the name `<owner>_<suffix>`.
    fn allocate_suffixed_name(&mut self, owner: StringId, suffix: &str) -> StringId {
        self.name_buffer.clear();
        self.name_buffer.extend([&self.namespace[owner], "_", suffix]);
        self.namespace.allocate_name(&self.name_buffer)
    }

    /// Names the cases of instance choices, and the wire on each output as `<instance>_<port>`.
    fn name_instance_outputs(&mut self) {
        let module = self.module;
        let design = self.design;
        for (id, instance) in module.instances.iter() {
            self.names.instances[id].outputs = vec![StringId::EMPTY; instance.connections.len()];
            let name = self.names.instances[id].name;
            let cases = instance.choice.iter().flat_map(|choice| &choice.cases);
            self.names.instances[id].cases = cases.map(|(case, _)| self.allocate_suffixed_name(name, case)).collect();
        }
        // For each memory, the configuration of each port, by port index.
        let mut port_configs = Vec::new();
        for (id, memory) in module.memories.iter() {
            self.names.memories[id].outputs = vec![StringId::EMPTY; memory.ports.len()];
            let memory_module = design.memories.get_module(self.id, id);
            let declared_configs = &memory_module.config.ports;
            let mut configs = declared_configs.clone();
            for (port_index, &config) in memory_module.sort_ports(memory).into_iter().zip(declared_configs) {
                configs[port_index] = config;
            }
            port_configs.push(configs);
        }
        for (value, node) in
            module.nodes.iter().filter(|&(value, _)| self.prepared.get_emission_kind(value) == EmissionKind::Declared)
        {
            let mut name = self.names.values[value.index()];
            match *node {
                Node::InstanceOutput(id, port) => {
                    if name.is_empty() {
                        name = self.name_instance_output(id, port as usize);
                    }
                    self.names.instances[id].outputs[port as usize] = name;
                }
                Node::ReadData(id, port) => {
                    if name.is_empty() {
                        let signal =
                            port_configs[id.index()][port as usize].format_signal_name(MemoryPortSignal::ReadData);
                        name = self
                            .namespace
                            .allocate_name(&format!("{}_{signal}", &module.texts[module.memories[id].origin.name]));
                    }
                    self.names.memories[id].outputs[port as usize] = name;
                }
                _ => continue,
            }
            self.names.values[value.index()] = name;
        }
        // An aggregate port is connected as a whole, so each of its output leaves needs a wire.
        for (id, instance) in module.instances.iter() {
            let child = &design.ir.modules[instance.module];
            for port in
                child.aggregate_ports.iter().flat_map(|aggregate| aggregate.ports.clone()).map(|port| port as usize)
            {
                if instance.connections[port].is_none() && self.names.instances[id].outputs[port].is_empty() {
                    self.names.instances[id].outputs[port] = self.name_instance_output(id, port);
                }
            }
        }
    }

    fn name_instance_output(&mut self, id: InstanceId, port: usize) -> StringId {
        let child = &self.design.ir.modules[self.module.instances[id].module];
        self.allocate_suffixed_name(self.names.instances[id].name, &child.texts[child.ports[port].origin.name])
    }

    fn name_intrinsics(&mut self) {
        let module = self.module;
        if module.intrinsics.is_empty() {
            return;
        }
        for (id, intrinsic) in module.intrinsics.iter() {
            let fallback = match &intrinsic.kind {
                IntrinsicKind::ClockGate => "gated_clock".into(),
                IntrinsicKind::ClockDivider => "divided_clock".into(),
                IntrinsicKind::HasBeenReset { .. } => "has_been_reset".into(),
                IntrinsicKind::PlusargTest(format) | IntrinsicKind::PlusargValue(format) => {
                    format!(
                        "plusarg_{}",
                        replace_illegal_characters(format.split(['=', '%']).next().unwrap_or_default())
                    )
                }
                IntrinsicKind::MuxCell => "mux_cell".into(),
                IntrinsicKind::View(paths) => paths.first().map_or("view", |path| &path[0]).into(),
                IntrinsicKind::DpiCall(call) => format!("{}_result", call.function),
            };
            let source_name = &module.texts[intrinsic.origin.name];
            let result = self.namespace.allocate_name(if source_name.is_empty() { &fallback } else { source_name });
            let auxiliary = self.allocate_auxiliary_names(&intrinsic.kind, result);
            self.names.intrinsics[id] = IntrinsicNames { result, auxiliary };
        }
        for (value, node) in module.nodes.iter() {
            if let Node::Intrinsic(id) = *node {
                self.names.values[value.index()] = self.names.intrinsics[id].result;
                self.names.intrinsic_results.insert(id, value);
            }
        }
    }

    fn allocate_auxiliary_names(&mut self, kind: &IntrinsicKind, result: StringId) -> AuxiliaryNames {
        match kind {
            IntrinsicKind::ClockGate => AuxiliaryNames::ClockGate { instance: self.namespace.allocate_name("ckg") },
            IntrinsicKind::HasBeenReset { .. } => {
                AuxiliaryNames::HasBeenReset { seen: self.allocate_suffixed_name(result, "seen") }
            }
            IntrinsicKind::PlusargTest(_) => {
                AuxiliaryNames::PlusargTest { found: self.allocate_suffixed_name(result, "found") }
            }
            IntrinsicKind::PlusargValue(_) => AuxiliaryNames::PlusargValue {
                found: self.allocate_suffixed_name(result, "found"),
                value: self.allocate_suffixed_name(result, "value"),
            },
            IntrinsicKind::View(_) => AuxiliaryNames::View { signals: self.allocate_suffixed_name(result, "signals") },
            IntrinsicKind::DpiCall(call) => AuxiliaryNames::DpiCall(DpiCallNames {
                function: self.namespace.allocate_name(&call.function),
                output: self.allocate_suffixed_name(result, "out"),
                inputs: call.inputs.iter().map(|input| self.allocate_suffixed_name(result, &input.name)).collect(),
            }),
            IntrinsicKind::MuxCell | IntrinsicKind::ClockDivider => AuxiliaryNames::None,
        }
    }

    fn name_assertion_labels(&mut self) {
        for (index, statement) in self.module.statements.iter().enumerate() {
            let StatementKind::Assertion { kind, .. } = statement.kind else { continue };
            let keyword = get_assertion_keyword(kind);
            let flavor = get_assertion_flavor(statement, self.design.options);
            let source_name = &self.module.texts[statement.origin.name];
            // Chisel gives unnamed verification statements names such as `assert_1`.
            let is_unnamed = source_name.is_empty() || strip_indices(source_name) == keyword;
            let label = match flavor {
                Some(AssertionFlavor::IfElseFatal) => continue,
                _ if is_unnamed && !self.design.options.lowering.label_assertions => continue,
                Some(AssertionFlavor::Property) if !source_name.is_empty() => source_name.to_owned(),
                _ if source_name.is_empty() => keyword.to_owned(),
                _ => format!("{keyword}__{source_name}"),
            };
            self.names.labels.insert(index, self.namespace.allocate_name(&label));
        }
    }

    fn name_time_zero_triggers(&mut self) {
        const NAME: &str = "_time_zero";
        for (index, statement) in self.module.statements.iter().enumerate() {
            if matches!(statement.kind, StatementKind::Assertion { .. }) && statement.clock.is_none() {
                self.names.assertion_triggers.insert(index, self.namespace.allocate_name(NAME));
            }
        }
        for (id, intrinsic) in self.module.intrinsics.iter() {
            if matches!(&intrinsic.kind, IntrinsicKind::DpiCall(call) if !call.clocked) {
                self.names.call_triggers.insert(id, self.namespace.allocate_name(NAME));
            }
        }
    }
}

/// Returns the SystemVerilog keyword for `kind`.
pub fn get_assertion_keyword(kind: AssertionKind) -> &'static str {
    match kind {
        AssertionKind::Assert => "assert",
        AssertionKind::Assume => "assume",
        AssertionKind::Cover => "cover",
    }
}
