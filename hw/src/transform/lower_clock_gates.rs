//! Replaces instances of the external clock gate cell with the intrinsic, whose behavior is defined.

use cranelift_entity::SecondaryMap;

use super::ClockGateNames;
use crate::opt::global_dce;
use crate::{
    Bits, Design, Direction, Instance, InstanceId, Intrinsic, IntrinsicId, IntrinsicKind, Module, Node, Value,
};

/// Replaces each instance in `module` of an external module of `design` that is the cell `names`. The result is raw.
///
/// The cell may lack the test enable. An external module with any other difference in its ports is not the cell.
pub fn lower_clock_gate_instances(module: &mut Module, design: &Design, names: ClockGateNames<'_>) {
    let mut gates: SecondaryMap<InstanceId, Option<IntrinsicId>> = SecondaryMap::new();
    for id in module.instances.keys() {
        let instance = &module.instances[id];
        let Some(mut operands) = find_gate_operands(instance, &design.modules[instance.module], names) else {
            continue;
        };
        let Instance { layer, origin, .. } = *instance;
        if operands.len() == 2 {
            operands.push(module.push_constant(&Bits::zero(1)));
        }
        gates[id] = Some(module.intrinsics.push(Intrinsic { kind: IntrinsicKind::ClockGate, operands, layer, origin }));
    }
    for node in module.nodes.values_mut() {
        if let Node::InstanceOutput(instance, _) = *node
            && let Some(gate) = gates[instance]
        {
            *node = Node::Intrinsic(gate);
        }
    }
    global_dce::retain_instances(module, |id| gates[id].is_none());
}

/// Returns the clock, the enable and any test enable of `instance`, if its module `cell` is the clock gate `names`.
fn find_gate_operands(instance: &Instance, cell: &Module, names: ClockGateNames<'_>) -> Option<Vec<Value>> {
    if cell.external.as_ref()?.defname != names.module || !cell.probes.is_empty() {
        return None;
    }
    let find_port = |name: &str, direction| {
        let mut ports = cell.ports.iter();
        ports.position(|port| &cell.texts[port.origin.name] == name && port.direction == direction && port.width == 1)
    };
    let find_input = |name| instance.connections[find_port(name, Direction::Input)?].expand();
    let [input, output, enable, test_enable] = names.ports;
    find_port(output, Direction::Output)?;
    let mut operands = vec![find_input(input)?, find_input(enable)?];
    operands.extend(find_input(test_enable));
    (cell.ports.len() == operands.len() + 1).then_some(operands)
}
