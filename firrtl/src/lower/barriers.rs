//! Blocks constant propagation to the readers of a DontTouch port, in the module that drives the port.
//!
//! Reading a sink returns its driver, which bypasses the port. So readers get a copy of the driver, and the copy becomes
//! a kept wire if it has any reader.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_hw::{Module, Node, StringId, Value, ValueAttribute};

use super::raw_builder::RawBuilder;

/// The optimization barriers of one module.
#[derive(Default)]
pub(super) struct Barriers(Vec<Barrier>);

/// A plain wire that becomes a kept wire with `name` and `attributes` if it is read.
struct Barrier {
    wire: Value,
    name: StringId,
    attributes: Vec<ValueAttribute>,
}

impl Barriers {
    /// Returns a copy of `source` that becomes a kept wire with `name` and `attribute` if it is read.
    pub(super) fn add_barrier(
        &mut self,
        source: Value,
        name: &str,
        attribute: Option<ValueAttribute>,
        builder: &mut RawBuilder,
    ) -> Value {
        let wire = builder.push_node(Node::Wire(source), builder.get_width(source));
        let name = builder.add_string(name);
        let attributes = builder.layer.map(ValueAttribute::Layer).into_iter().chain(attribute).collect();
        self.0.push(Barrier { wire, name, attributes });
        wire
    }
}

/// Converts each of `barriers` that is read into a kept wire. Every sink of `module` must have its driver.
pub(super) fn finish_barriers(module: &mut Module, Barriers(barriers): Barriers) {
    if barriers.is_empty() {
        return;
    }
    let read_values = find_read_values(module);
    for Barrier { wire, name, attributes } in barriers {
        if let Node::Wire(source) = module.nodes[wire]
            && read_values.contains(wire)
        {
            module.nodes[wire] = Node::KeptWire(source);
            module.origins[wire.index()].name = name;
            module.value_attributes.extend(attributes.into_iter().map(|attribute| (wire, attribute)));
        }
    }
}

/// Returns the values that are read. Ports and instances do not count: they refer only to their own sinks.
fn find_read_values(module: &Module) -> EntitySet<Value> {
    let mut values = EntitySet::new();
    for value in module.nodes.keys() {
        module.visit_operands(value, |operand| _ = values.insert(operand));
    }
    values.extend(module.registers.values().flat_map(|register| register.iter_operands()));
    values.extend(module.memories.values().flat_map(|memory| &memory.ports).flat_map(|port| port.iter_operands()));
    values.extend(module.intrinsics.values().flat_map(|intrinsic| intrinsic.operands.iter().copied()));
    values.extend(module.statements.iter().flat_map(|statement| statement.iter_operands()));
    values
}
