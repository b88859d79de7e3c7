//! Checks each `defname` against the public modules and the other external modules.

use fircone_base::{DiagnosticSink, Span};
use fircone_hw::Direction;
use fircone_hw::external::{ModuleDeclaration, PortDeclaration, ZeroWidthPorts, verify_declarations};

use crate::ir::{Circuit, GroundKind, Module, ModuleKind, OpKind, TypeTable};

/// Adds to `errors` the conflicts between modules of `circuit` that have one Verilog name.
///
/// The Verilog emitter repeats this check for every input format. Only this check sees uninstantiated modules and
/// zero-width ports, which distinguish a parameterized width from a missing port.
pub fn check_external_modules(circuit: &Circuit, errors: &mut DiagnosticSink) {
    let mut declarations = Vec::new();
    for (id, module) in &circuit.modules {
        let signature = &circuit.declarations[id];
        let name = circuit.declarations.get_module_name(id);
        let span = Some(Span::from_statement_start(module.source_offset));
        match &signature.kind {
            _ if signature.poisoned.is_some() => {}
            ModuleKind::Module if signature.is_public => declarations.push(ModuleDeclaration {
                description: format!("public module `{name}`"),
                verilog_name: name,
                span,
                external_ports: None,
                has_parameters: false,
            }),
            ModuleKind::External(external, _) => declarations.push(ModuleDeclaration {
                description: format!("external module `{name}`"),
                verilog_name: &external.defname,
                span,
                external_ports: Some(flatten_ports(module, &circuit.declarations.types)),
                has_parameters: !external.parameters.is_empty(),
            }),
            _ => {}
        }
    }
    errors.extend(verify_declarations(&declarations, ZeroWidthPorts::Listed));
}

/// Returns the ground-typed leaves of the ports of `module`, without probes.
fn flatten_ports(module: &Module, types: &TypeTable) -> Vec<PortDeclaration> {
    let mut ports = Vec::new();
    for port in module.iter_ports() {
        let is_input = module.get_op_kind(port) == OpKind::Port { is_input: true };
        types.visit_named_leaves(
            module.get_type(port),
            Some(module.get_name(port)),
            &mut String::new(),
            |leaf, name| {
                let direction = match leaf.ty.ground_kind() {
                    _ if leaf.probe_layer.is_some() => return,
                    None => return,
                    Some(GroundKind::Analog) => Direction::InOut,
                    Some(_) if is_input == leaf.is_flipped => Direction::Output,
                    Some(_) => Direction::Input,
                };
                ports.push(PortDeclaration { name: name.into(), direction, width: leaf.ty.width() });
            },
        );
    }
    ports
}
