//! Builds the top module of a `formal` or `simulation` test.

use fircone_hw::{Direction, Instance, InstanceId, Module, Node, Origin, Port};

use crate::ir::TestDeclaration;

/// Returns a public module named after `test` that instantiates `tested_module` and forwards all of its ports.
pub(super) fn build_test_top(test: &TestDeclaration, tested_module: &Module) -> Module {
    let mut module = Module { name: test.name.clone(), public: true, ..Module::default() };
    let mut connections = Vec::new();
    for (index, port) in (0..).zip(&tested_module.ports) {
        let origin =
            Origin { name: module.texts.add_string(&tested_module.texts[port.origin.name]), ..Origin::default() };
        let is_output = port.direction == Direction::Output;
        let node = if is_output { Node::InstanceOutput(InstanceId::from_u32(0), index) } else { Node::Input(index) };
        let value = module.push_node(node, port.width, origin);
        module.ports.push(Port { origin, value: value.into(), keep: false, symbol: None.into(), ..*port });
        connections.push((!is_output).then_some(value).into());
    }
    let origin = Origin { name: module.texts.add_string(&tested_module.name), ..Origin::default() };
    module.instances.push(Instance {
        origin,
        module: test.module,
        connections,
        choice: None,
        layer: None,
        keep: true,
        symbol: None.into(),
    });
    module
}
