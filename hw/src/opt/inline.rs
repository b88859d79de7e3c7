//! The inliner: replaces instances by the bodies of their modules, as the `inline` and `flatten` attributes request.
//!
//! Inlining is top-down and always copies the original bodies, so its cost is linear in the result at any depth.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use fircone_base::Diagnostic;
use rayon::prelude::*;

use super::inline_limits::MAX_PREFIX_LENGTH;
use super::targets::{InlinedInstance, count_symbols, offset_symbol, update_targets};
use super::{Options, global_dce, simplify};
use crate::analysis::is_layer_nested_in;
use crate::{
    Design, Direction, InnerSymbol, Instance, InstanceId, LayerId, Layers, Module, ModuleId, Node, Origin, StringId,
    Value, ValueAttribute,
};

/// Inlines each module with the `inline` attribute, and everything below a module with the `flatten` attribute.
///
/// Only the modules that remain reachable are rewritten, in breadth-first order from the public modules.
///
/// # Errors
/// Every instance of a traced module is inlined.
pub fn inline_modules(design: &mut Design, options: &Options) -> Result<(), Diagnostic> {
    if !design.modules.values().any(|module| module.attributes.inline || module.attributes.flatten) {
        return Ok(());
    }
    let mut is_reached: Vec<bool> = design.modules.values().map(|module| module.public).collect();
    let mut frontier: Vec<ModuleId> = design.modules.keys().filter(|id| is_reached[id.index()]).collect();
    let mut new_modules = Vec::new();
    let mut inlined_instances = Vec::new();
    while !frontier.is_empty() {
        let inline_and_simplify = |id: ModuleId| {
            let mut result = inline_instances(design, &design.modules[id], '_');
            if let Some((module, _)) = &mut result {
                simplify(module, options);
            }
            (id, result)
        };
        let results: Vec<_> = frontier.par_drain(..).map(inline_and_simplify).collect();
        for (id, result) in results {
            let module = result.as_ref().map_or(&design.modules[id], |(module, _)| module);
            for child in module.instances.values().flat_map(Instance::iter_targets) {
                if !std::mem::replace(&mut is_reached[child.index()], true) {
                    frontier.push(child);
                }
            }
            if let Some((module, instances)) = result {
                new_modules.push((id, module));
                inlined_instances.extend(instances.into_iter().map(|instance| (id, instance)));
            }
        }
    }
    update_targets(design, &inlined_instances, &is_reached)?;
    for (id, module) in new_modules {
        design.modules[id] = module;
    }
    Ok(())
}

/// Returns a raw copy of `original` with its instances inlined transitively, and a record of each inlined instance.
/// `separator` follows each instance name in a copied name. Returns `None` if there is no instance to inline.
pub(crate) fn inline_instances(
    design: &Design,
    original: &Module,
    separator: char,
) -> Option<(Module, Vec<InlinedInstance>)> {
    let should_inline = |instance: &Instance, is_flattened: bool| {
        let child = &design.modules[instance.module];
        (is_flattened || child.attributes.inline) && can_inline(&design.layers, instance, child)
    };
    if !original.instances.values().any(|instance| should_inline(instance, original.attributes.flatten)) {
        return None;
    }
    let mut module = original.clone();
    // For each instance, whether it is below a module with the `flatten` attribute.
    let mut flatten_flags = vec![module.attributes.flatten; module.instances.len()];
    // For each visited instance, the index of the first node of its copy, or `None` if it is not inlined.
    let mut node_offsets: Vec<Option<usize>> = Vec::new();
    let mut inlined_instances = Vec::new();
    let mut symbol_offset = count_symbols(original);
    // Each copy appends the child's instances, which the loop then visits as well.
    while let Some(instance) = module.instances.get(InstanceId::new(node_offsets.len())) {
        let is_flattened = flatten_flags[node_offsets.len()];
        if !should_inline(instance, is_flattened) {
            node_offsets.push(None);
            continue;
        }
        node_offsets.push(Some(module.nodes.len()));
        let instance = instance.clone();
        let child = &design.modules[instance.module];
        InstanceInliner::new(&mut module, &instance, child, &design.layers, symbol_offset, separator).copy_body();
        inlined_instances.push(InlinedInstance { symbol: instance.symbol, module: instance.module, symbol_offset });
        symbol_offset += count_symbols(child);
        flatten_flags.resize(module.instances.len(), is_flattened || child.attributes.flatten);
    }
    replace_instance_results(design, &mut module, &node_offsets);
    global_dce::retain_instances(&mut module, |instance| node_offsets[instance.index()].is_none());
    Some((module, inlined_instances))
}

/// Replaces each output and probe of an inlined instance by a wire from its copy, which starts at `node_offsets`.
fn replace_instance_results(design: &Design, module: &mut Module, node_offsets: &[Option<usize>]) {
    let get_child = |instance: InstanceId| &design.modules[module.instances[instance].module];
    for node in module.nodes.values_mut() {
        match *node {
            Node::InstanceOutput(instance, port_index) if let Some(offset) = node_offsets[instance.index()] => {
                // The port wires of a copy follow its nodes.
                *node = Node::Wire(Value::new(offset + get_child(instance).nodes.len() + port_index as usize));
            }
            Node::InstanceProbe(instance, probe_index) if let Some(offset) = node_offsets[instance.index()] => {
                *node = match get_child(instance).probes[probe_index as usize].value.expand() {
                    Some(probed_value) => Node::Wire(offset_id(probed_value, offset)),
                    None => Node::Constant(0),
                };
            }
            _ => {}
        }
    }
}

fn offset_id<Id: EntityRef>(id: Id, offset: usize) -> Id {
    Id::new(offset + id.index())
}

/// Returns whichever of `first` and `second` is nested in the other, or `None` if the layers are unrelated.
fn find_innermost_layer(layers: &Layers, first: Option<LayerId>, second: Option<LayerId>) -> Option<Option<LayerId>> {
    if is_layer_nested_in(layers, first, second) {
        Some(first)
    } else {
        is_layer_nested_in(layers, second, first).then_some(second)
    }
}

/// Returns `true` if the body of `child` is known, and each of its declarations has a layer when copied to `instance`.
fn can_inline(layers: &Layers, instance: &Instance, child: &Module) -> bool {
    let mut used_layers = child.iter_used_layers();
    child.external.is_none()
        && instance.choice.is_none()
        && (instance.layer.is_none()
            || used_layers.all(|layer| find_innermost_layer(layers, layer, instance.layer).is_some()))
}

/// Returns the prefix for the names in a copy of the instance `instance_name`.
///
/// Unbounded prefixes would make a deep hierarchy quadratic. The tail of a long name is replaced by `copy_number`.
fn build_name_prefix(instance_name: &str, copy_number: usize, separator: char) -> String {
    if instance_name.len() < MAX_PREFIX_LENGTH {
        return format!("{instance_name}{separator}");
    }
    let head = &instance_name[..instance_name.floor_char_boundary(MAX_PREFIX_LENGTH / 4)];
    format!("{head}_{copy_number}{separator}")
}

/// Appends the body of one instance to its parent: the child's nodes in order, and then a wire for each port.
struct InstanceInliner<'a> {
    parent: &'a mut Module,
    instance: &'a Instance,
    child: &'a Module,
    layers: &'a Layers,
    first_node: usize,
    /// The offset that is added to each symbol of the child.
    symbol_offset: usize,
    /// The instance's name and the separator, followed by scratch space.
    name: String,
    prefix_length: usize,
    /// For each string of the child, its id in the parent, or the empty string if it is not yet copied.
    string_map: Vec<StringId>,
}

impl<'a> InstanceInliner<'a> {
    fn new(
        parent: &'a mut Module,
        instance: &'a Instance,
        child: &'a Module,
        layers: &'a Layers,
        symbol_offset: usize,
        separator: char,
    ) -> Self {
        let name = build_name_prefix(&parent.texts[instance.origin.name], parent.nodes.len(), separator);
        let first_node = parent.nodes.len();
        let string_map = vec![StringId::EMPTY; child.texts.get_string_count()];
        InstanceInliner {
            parent,
            instance,
            child,
            layers,
            first_node,
            symbol_offset,
            prefix_length: name.len(),
            name,
            string_map,
        }
    }

    fn map_value(&self, value: Value) -> Value {
        Value::new(self.first_node + value.index())
    }

    fn map_symbol(&self, symbol: PackedOption<InnerSymbol>) -> PackedOption<InnerSymbol> {
        symbol.map(|symbol| offset_symbol(symbol, self.symbol_offset)).into()
    }

    fn map_values<'v>(&self, values: impl Iterator<Item = &'v mut Value>) {
        for value in values {
            *value = self.map_value(*value);
        }
    }

    fn map_string(&mut self, string: StringId) -> StringId {
        if self.string_map[string.index()].is_empty() {
            self.string_map[string.index()] = self.parent.texts.add_string(&self.child.texts[string]);
        }
        self.string_map[string.index()]
    }

    fn map_origin(&mut self, origin: Origin) -> Origin {
        self.name.truncate(self.prefix_length);
        self.name.push_str(&self.child.texts[origin.name]);
        let name = if origin.name.is_empty() { StringId::EMPTY } else { self.parent.texts.add_string(&self.name) };
        Origin { name, location: self.map_string(origin.location) }
    }

    fn map_layer(&self, layer: Option<LayerId>) -> Option<LayerId> {
        find_innermost_layer(self.layers, layer, self.instance.layer)
            .expect("`can_inline` checks that the layers are nested")
    }

    fn copy_body(mut self) {
        self.copy_nodes();
        self.add_port_wires();
        self.copy_value_attributes();
        let child = self.child;
        for mut register in child.registers.values().copied() {
            self.map_values(register.iter_operands_mut());
            register.value = self.map_value(register.value);
            register.layer = self.map_layer(register.layer);
            self.parent.registers.push(register);
        }
        for mut instance in child.instances.values().cloned() {
            for connection in &mut instance.connections {
                *connection = connection.map(|value| self.map_value(value)).into();
            }
            instance.origin = self.map_origin(instance.origin);
            instance.layer = self.map_layer(instance.layer);
            instance.symbol = self.map_symbol(instance.symbol);
            self.parent.instances.push(instance);
        }
        for mut memory in child.memories.values().cloned() {
            self.map_values(memory.ports.iter_mut().flat_map(|port| port.iter_operands_mut()));
            memory.origin = self.map_origin(memory.origin);
            memory.layer = self.map_layer(memory.layer);
            memory.symbol = self.map_symbol(memory.symbol);
            self.parent.memories.push(memory);
        }
        for mut intrinsic in child.intrinsics.values().cloned() {
            self.map_values(intrinsic.operands.iter_mut());
            intrinsic.origin = self.map_origin(intrinsic.origin);
            intrinsic.layer = self.map_layer(intrinsic.layer);
            self.parent.intrinsics.push(intrinsic);
        }
        for mut statement in child.statements.iter().cloned() {
            let origin = self.map_origin(statement.origin);
            self.map_values(statement.iter_operands_mut());
            for string in statement.iter_strings_mut() {
                *string = self.map_string(*string);
            }
            statement.origin = origin;
            statement.layer = self.map_layer(statement.layer);
            self.parent.statements.push(statement);
        }
    }

    fn copy_nodes(&mut self) {
        let child = self.child;
        let first_node = self.first_node;
        for (value, node) in &child.nodes {
            let origin = self.map_origin(child.get_origin(value));
            let parent = &mut *self.parent;
            let mut node = match *node {
                Node::Input(port) => Node::Wire(Value::new(first_node + child.nodes.len() + port as usize)),
                Node::WideConstant(id) => {
                    Node::WideConstant(parent.wide_constants.push(child.wide_constants[id].clone()))
                }
                Node::InOutNet(_) => Node::InOutNet(parent.nodes.len() as u32),
                Node::Register(id) => Node::Register(offset_id(id, parent.registers.len())),
                Node::InstanceOutput(id, port) => Node::InstanceOutput(offset_id(id, parent.instances.len()), port),
                Node::InstanceProbe(id, probe) => Node::InstanceProbe(offset_id(id, parent.instances.len()), probe),
                Node::ReadData(id, port) => Node::ReadData(offset_id(id, parent.memories.len()), port),
                Node::Intrinsic(id) => Node::Intrinsic(offset_id(id, parent.intrinsics.len())),
                node => node.map_operands(|operand| offset_id(operand, first_node)),
            };
            if let Some(list) = node.get_operand_list_mut() {
                *list = parent.push_list(child.get_list(*list).iter().map(|&operand| offset_id(operand, first_node)));
            }
            parent.push_node(node, child.width(value), origin);
        }
    }

    fn add_port_wires(&mut self) {
        let output_port_wires = self.child.find_output_port_wires();
        for (index, (port, connection)) in self.child.ports.iter().zip(&self.instance.connections).enumerate() {
            let driver = if port.direction == Direction::Output {
                port.value.map(|driver| self.map_value(driver))
            } else {
                connection.expand()
            };
            // A preserved output that the child reads already has a kept wire.
            let output_port_wire = output_port_wires.get(&index).map(|&wire| self.map_value(wire));
            let node = match (driver, port.direction) {
                (None, Direction::InOut) => Node::InOutNet(self.parent.nodes.len() as u32),
                (None, _) => Node::Constant(0),
                (Some(driver), Direction::Input | Direction::Output)
                    if port.is_preserved() && output_port_wire.is_none() =>
                {
                    Node::KeptWire(driver)
                }
                (Some(driver), _) => Node::Wire(driver),
            };
            let origin = self.map_origin(port.origin);
            let wire = self.parent.push_node(node, port.width, origin);
            if let Some(symbol) = self.map_symbol(port.symbol).expand()
                && port.direction != Direction::InOut
            {
                self.parent.value_attributes.push((output_port_wire.unwrap_or(wire), ValueAttribute::Symbol(symbol)));
            }
        }
    }

    /// Copies the value attributes, and assigns each copied kept wire to its layer in the parent.
    fn copy_value_attributes(&mut self) {
        let mut layers = vec![self.instance.layer; self.parent.nodes.len() - self.first_node];
        for (value, attribute) in &self.child.value_attributes {
            match *attribute {
                ValueAttribute::Layer(layer) => layers[value.index()] = self.map_layer(Some(layer)),
                ValueAttribute::SvAttribute(string) => {
                    let attribute = (self.map_value(*value), ValueAttribute::SvAttribute(self.map_string(string)));
                    self.parent.value_attributes.push(attribute);
                }
                ValueAttribute::Symbol(symbol) => {
                    let attribute =
                        (self.map_value(*value), ValueAttribute::Symbol(offset_symbol(symbol, self.symbol_offset)));
                    self.parent.value_attributes.push(attribute);
                }
                ValueAttribute::OutputPort => {}
            }
        }
        for (index, layer) in layers.into_iter().enumerate() {
            let value = self.map_value(Value::new(index));
            if let (Node::KeptWire(_), Some(layer)) = (self.parent.nodes[value], layer) {
                self.parent.value_attributes.push((value, ValueAttribute::Layer(layer)));
            }
        }
    }
}
