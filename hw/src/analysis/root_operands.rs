//! Root operands: the references to values from outside a module's node table.

use cranelift_entity::packed_option::PackedOption;

use crate::{Direction, Module, Value};

/// The kind of IR object that refers to a root operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootUser {
    /// An output port, which refers to its driver.
    OutputPort,
    /// A probe port, which refers to the probed signal.
    Probe,
    /// An instance, which refers to the drivers of its inputs and the nets of its inout ports.
    Instance,
    /// A register, which refers to its own node, its clock, its next value, and its reset signal and value.
    Register,
    /// A memory port.
    MemoryPort,
    /// An intrinsic.
    Intrinsic,
    /// A statement.
    Statement,
    /// An entry of [`Module::value_attributes`].
    ValueAttribute,
}

/// Calls `visit` on each root operand of `module`, with the kind of its user. The reference from an input or inout
/// port to its own node is not a root operand.
#[inline(always)]
pub fn visit_root_operands(module: &Module, mut visit: impl FnMut(RootUser, Value)) {
    // No `..`: a new table must be added here and in `visit_root_operands_mut`.
    #[rustfmt::skip]
    let Module {
        ports, probes, instances, registers, memories, intrinsics, statements, value_attributes,
        name: _, location: _, declaration: _, public: _, external: _, attributes: _, texts: _, aggregate_ports: _,
        nodes: _, widths: _, origins: _, list_pool: _, wide_constants: _,
    } = module;
    for port in ports {
        if port.direction == Direction::Output
            && let Some(driver) = port.value.expand()
        {
            visit(RootUser::OutputPort, driver);
        }
    }
    for value in probes.iter().filter_map(|probe| probe.value.expand()) {
        visit(RootUser::Probe, value);
    }
    for instance in instances.values() {
        for value in instance.connections.iter().filter_map(|connection| connection.expand()) {
            visit(RootUser::Instance, value);
        }
    }
    for register in registers.values() {
        visit(RootUser::Register, register.value);
        for operand in register.iter_operands() {
            visit(RootUser::Register, operand);
        }
    }
    for port in memories.values().flat_map(|memory| &memory.ports) {
        for operand in port.iter_operands() {
            visit(RootUser::MemoryPort, operand);
        }
    }
    for intrinsic in intrinsics.values() {
        for &operand in &intrinsic.operands {
            visit(RootUser::Intrinsic, operand);
        }
    }
    for statement in statements {
        for operand in statement.iter_operands() {
            visit(RootUser::Statement, operand);
        }
    }
    for &(value, _) in value_attributes {
        visit(RootUser::ValueAttribute, value);
    }
}

/// Calls `visit` on a mutable reference to each value that [`visit_root_operands`] visits, in the same order.
pub(crate) fn visit_root_operands_mut(module: &mut Module, mut visit: impl FnMut(&mut Value)) {
    let mut visit_optional = |operand: &mut PackedOption<Value>| {
        if let Some(mut value) = operand.expand() {
            visit(&mut value);
            *operand = value.into();
        }
    };
    for port in &mut module.ports {
        if port.direction == Direction::Output {
            visit_optional(&mut port.value);
        }
    }
    for probe in &mut module.probes {
        visit_optional(&mut probe.value);
    }
    for instance in module.instances.values_mut() {
        for connection in &mut instance.connections {
            visit_optional(connection);
        }
    }
    for register in module.registers.values_mut() {
        visit(&mut register.value);
        for operand in register.iter_operands_mut() {
            visit(operand);
        }
    }
    for port in module.memories.values_mut().flat_map(|memory| &mut memory.ports) {
        for operand in port.iter_operands_mut() {
            visit(operand);
        }
    }
    for intrinsic in module.intrinsics.values_mut() {
        for operand in &mut intrinsic.operands {
            visit(operand);
        }
    }
    for statement in &mut module.statements {
        for operand in statement.iter_operands_mut() {
            visit(operand);
        }
    }
    for (value, _) in &mut module.value_attributes {
        visit(value);
    }
}
