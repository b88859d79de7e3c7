//! The verifier: checks the invariants on which every pass and back end relies.
//!
//! It bounds-checks every index except string ids, so it can also verify IR that was imported from a file.

use std::fmt;

use cranelift_entity::EntityRef;
use fircone_base::SmallBatches;
use rayon::prelude::*;

use crate::{
    AggregateType, AssertionFlavor, Design, Direction, FormatSegment, Instance, Intrinsic, IntrinsicKind, MAX_WIDTH,
    Memory, Module, Node, Port, Register, RegisterId, Statement, StatementKind, TypeContext, Value,
};

/// The set of invariants that a module satisfies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrStage {
    /// The form that a front end builds.
    Raw,
    /// Operands precede their users, and there is no [`Node::Wire`] and no value of width zero.
    Canonical,
}

/// A violated invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifierError {
    /// The name of the module that violates it.
    pub module: String,
    /// The node that violates it, if there is one.
    pub value: Option<Value>,
    /// The description of the invariant.
    pub message: &'static str,
}

impl fmt::Display for VerifierError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let location = self.value.map_or(String::new(), |value| format!(", at {value}"));
        write!(formatter, "in module `{}`{location}: {}", self.module, self.message)
    }
}

impl std::error::Error for VerifierError {}

type VerifierResult = Result<(), &'static str>;

fn require_invariant(condition: bool, message: &'static str) -> VerifierResult {
    if condition { Ok(()) } else { Err(message) }
}

/// Verifies each module of `design` at `stage`, and that each instance matches its module.
///
/// # Errors
/// Returns the first violated invariant, in order of module id.
pub fn verify_design(design: &Design, stage: IrStage) -> Result<(), VerifierError> {
    let modules = design.modules.values().as_slice().par_iter().with_small_batches();
    modules.find_map_first(|module| verify_module_in_design(design, module, stage).err()).map_or(Ok(()), Err)
}

fn verify_module_in_design(design: &Design, module: &Module, stage: IrStage) -> Result<(), VerifierError> {
    verify_module(module, stage)?;
    let verifier = ModuleVerifier { module };
    for instance in module.instances.values() {
        verifier.verify_instance(design, instance).map_err(verifier.make_error(None))?;
    }
    let has_valid_layers = module.iter_used_layers().flatten().all(|layer| design.layers.is_valid(layer));
    require_invariant(has_valid_layers, "a layer must be declared").map_err(verifier.make_error(None))?;
    for value in module.nodes.keys() {
        verifier.verify_instance_result(design, value).map_err(verifier.make_error(Some(value)))?;
    }
    Ok(())
}

/// Verifies the invariants of `module` at `stage` that do not involve another module.
///
/// # Errors
/// Returns the first violated invariant.
pub fn verify_module(module: &Module, stage: IrStage) -> Result<(), VerifierError> {
    let verifier = ModuleVerifier { module };
    let node_count = module.nodes.len();
    let has_side_tables = module.widths.len() == node_count && module.origins.len() == node_count;
    require_invariant(has_side_tables, "each node must have a width and an origin")
        .map_err(verifier.make_error(None))?;
    for value in module.nodes.keys() {
        verifier.verify_node(value).map_err(verifier.make_error(Some(value)))?;
    }
    let mut is_defined = vec![false; node_count];
    for value in module.sort_nodes_topologically(stage) {
        verifier.verify_node_order(value, stage, &is_defined).map_err(verifier.make_error(Some(value)))?;
        is_defined[value.index()] = true;
    }
    verifier.verify_declarations().map_err(verifier.make_error(None))
}

#[derive(Clone, Copy)]
struct ModuleVerifier<'a> {
    module: &'a Module,
}

impl ModuleVerifier<'_> {
    /// Returns a function that converts a message to an error at `value`.
    fn make_error(self, value: Option<Value>) -> impl Fn(&'static str) -> VerifierError {
        move |message| VerifierError { module: self.module.name.clone(), value, message }
    }

    /// Returns the width of `value`, or `None` if it does not exist or is temporal.
    fn get_width(self, value: Value) -> Option<u32> {
        self.module.nodes.get(value).filter(|node| !node.is_temporal()).map(|_| self.module.width(value))
    }

    fn has_width(self, width: u32, values: impl IntoIterator<Item = Value>) -> bool {
        values.into_iter().all(|value| self.get_width(value) == Some(width))
    }

    fn has_nonzero_width<'v>(self, values: impl IntoIterator<Item = &'v Value>) -> bool {
        values.into_iter().all(|&value| self.get_width(value) > Some(0))
    }

    fn verify_node(self, value: Value) -> VerifierResult {
        let module = self.module;
        let node = module.nodes[value];
        let width = module.width(value);
        let has_valid_references = match node {
            Node::WideConstant(id) => module.wide_constants.is_valid(id),
            Node::Input(port) => {
                module.ports.get(port as usize).is_some_and(|port| port.direction != Direction::Output)
            }
            Node::Register(id) => module.registers.get(id).is_some_and(|register| register.value == value),
            Node::InstanceOutput(id, _) | Node::InstanceProbe(id, _) => module.instances.is_valid(id),
            Node::ReadData(id, port) => module
                .memories
                .get(id)
                .and_then(|memory| memory.ports.get(port as usize))
                .is_some_and(|port| port.has_read_data()),
            Node::Intrinsic(id) => module.intrinsics.is_valid(id),
            _ => node
                .get_operand_list()
                .is_none_or(|list| list.start as usize + list.length as usize <= module.list_pool.len()),
        };
        require_invariant(has_valid_references, "the port, declaration or list that a node refers to must exist")?;
        let mut has_valid_operands = true;
        let mut total_operand_width = 0;
        module.visit_operands(value, |operand| {
            has_valid_operands &=
                self.get_width(operand).is_some() || (node.is_temporal() && module.nodes.is_valid(operand));
            total_operand_width += u64::from(self.get_width(operand).unwrap_or(0));
        });
        require_invariant(
            has_valid_operands,
            "the operands must exist, and only a temporal operation may have temporal operands",
        )?;
        let is_concat_too_wide = matches!(node, Node::Concat(_)) && total_operand_width > MAX_WIDTH.into();
        require_invariant(width <= MAX_WIDTH && !is_concat_too_wide, "the width of a value must not exceed the limit")?;
        let result = node.compute_result_type(TypeContext { module, width }, |operand| module.width(operand))?;
        require_invariant(result == width, "the width must be that of the operation's result")
    }

    fn verify_node_order(self, value: Value, stage: IrStage, is_defined: &[bool]) -> VerifierResult {
        let mut has_defined_operands = true;
        self.module.visit_operands(value, |operand| has_defined_operands &= is_defined[operand.index()]);
        if stage == IrStage::Raw {
            return require_invariant(has_defined_operands, "a value must not be part of a combinational loop");
        }
        require_invariant(has_defined_operands, "in optimized IR, an operand must precede its user")?;
        require_invariant(self.module.width(value) > 0, "in optimized IR, a value must be at least one bit wide")?;
        require_invariant(
            !matches!(self.module.nodes[value], Node::Wire(_)),
            "in optimized IR, a wire must be a kept wire",
        )
    }

    fn verify_declarations(self) -> VerifierResult {
        let module = self.module;
        self.verify_ports()?;
        require_invariant(
            has_valid_aggregate_ports(module),
            "an aggregate port must cover ports that have one direction, match its type and belong to no other aggregate",
        )?;
        for probe in &module.probes {
            require_invariant(
                self.is_driven(probe.value.expand(), probe.width),
                "a probe must refer to a value of its width",
            )?;
        }
        require_invariant(
            self.has_nonzero_width(module.value_attributes.iter().map(|(value, _)| value)),
            "a value attribute must refer to a value of nonzero width",
        )?;
        for (id, register) in &module.registers {
            self.verify_register(id, register)?;
        }
        for memory in module.memories.values() {
            self.verify_memory(memory)?;
        }
        for intrinsic in module.intrinsics.values() {
            self.verify_intrinsic(intrinsic)?;
        }
        for statement in &module.statements {
            self.verify_statement(statement)?;
        }
        Ok(())
    }

    /// Returns `true` if `driver` is `width` bits wide, or is absent in an external module.
    fn is_driven(self, driver: Option<Value>, width: u32) -> bool {
        match driver {
            Some(driver) => self.has_width(width, [driver]),
            None => self.module.external.is_some(),
        }
    }

    fn verify_ports(self) -> VerifierResult {
        let module = self.module;
        for (port_index, port) in (0..).zip(&module.ports) {
            require_invariant(port.width > 0, "a port must be at least one bit wide")?;
            if port.direction == Direction::Output {
                require_invariant(
                    self.is_driven(port.value.expand(), port.width),
                    "an output port must have a driver of its width",
                )?;
            } else if let Some(value) = port.value.expand() {
                require_invariant(
                    module.nodes.get(value) == Some(&Node::Input(port_index)),
                    "an input port must refer to its own input node",
                )?;
            }
        }
        for (value, node) in &module.nodes {
            if let Node::Input(port_index) = *node {
                let port = &module.ports[port_index as usize];
                require_invariant(port.value.expand() == Some(value), "an input node must be the value of its port")?;
            }
        }
        Ok(())
    }

    fn verify_register(self, id: RegisterId, register: &Register) -> VerifierResult {
        require_invariant(
            self.module.nodes.get(register.value) == Some(&Node::Register(id)),
            "a register must refer to its own node",
        )?;
        let width = self.module.width(register.value);
        require_invariant(width > 0, "a register must be at least one bit wide")?;
        let reset_value = register.reset.map(|reset| reset.value);
        require_invariant(
            self.has_width(width, [register.next]) && self.has_width(width, reset_value),
            "the next value and reset value of a register must have its width",
        )?;
        let reset_signal = register.reset.map(|reset| reset.signal);
        require_invariant(
            self.has_width(1, [register.clock]) && self.has_width(1, reset_signal),
            "the clock and reset signal of a register must be one bit wide",
        )
    }

    fn verify_memory(self, memory: &Memory) -> VerifierResult {
        require_invariant(
            memory.depth > 0 && memory.width > 0 && memory.write_latency > 0,
            "the depth, width and write latency of a memory must be nonzero",
        )?;
        require_invariant(
            memory.width.is_multiple_of(memory.mask_granularity),
            "the width of a memory must be a multiple of its mask granularity",
        )?;
        let mask_width = memory.width / memory.mask_granularity;
        for port in &memory.ports {
            require_invariant(
                self.has_width(1, [port.clock, port.enable]) && self.has_width(1, port.write_mode),
                "the clock, enable and write mode of a memory port must be one bit wide",
            )?;
            require_invariant(
                self.has_width(memory.get_address_width(), [port.address]),
                "the address width of a memory port must match the memory's depth",
            )?;
            match port.write {
                Some(write) => require_invariant(
                    self.has_width(memory.width, [write.data]) && self.has_width(mask_width, [write.mask]),
                    "the data and mask widths of a memory port must match the memory",
                )?,
                None => require_invariant(port.write_mode.is_none(), "a read port must not have a write mode")?,
            }
        }
        Ok(())
    }

    fn verify_intrinsic(self, intrinsic: &Intrinsic) -> VerifierResult {
        let operand_count = intrinsic.operands.len();
        let has_single_bit_operands = self.has_width(1, intrinsic.operands.iter().copied());
        let has_valid_operands = match &intrinsic.kind {
            IntrinsicKind::ClockGate => operand_count == 3 && has_single_bit_operands,
            IntrinsicKind::ClockDivider => operand_count == 1 && has_single_bit_operands,
            IntrinsicKind::HasBeenReset { .. } => operand_count == 2 && has_single_bit_operands,
            IntrinsicKind::PlusargTest(_) | IntrinsicKind::PlusargValue(_) => operand_count == 0,
            IntrinsicKind::View(paths) => operand_count == paths.len() && !paths.iter().any(Vec::is_empty),
            IntrinsicKind::MuxCell => operand_count == 3 || operand_count == 5,
            IntrinsicKind::DpiCall(call) => {
                let leaf_count: usize = call.inputs.iter().map(|input| input.get_element_count() as usize).sum();
                let mut arguments = call.inputs.iter().chain(&call.output);
                arguments.all(|argument| !argument.element.has_empty_part() && argument.get_element_count() > 0)
                    && operand_count == usize::from(call.clocked) + 1 + leaf_count
            }
        };
        require_invariant(
            has_valid_operands && self.has_nonzero_width(&intrinsic.operands),
            "the number and widths of an intrinsic's operands must match its kind",
        )
    }

    fn verify_statement(self, statement: &Statement) -> VerifierResult {
        require_invariant(
            self.has_width(1, statement.clock) && self.has_width(1, [statement.enable]),
            "a statement's clock and enable must be one bit wide",
        )?;
        let has_arguments = |values: &[Value], count: usize| values.len() == count && self.has_nonzero_width(values);
        let has_valid_arguments = match (&statement.kind, &statement.arguments[..]) {
            (StatementKind::Print { file, message }, arguments) => has_arguments(
                arguments,
                file.as_deref().map_or(0, count_format_arguments) + count_format_arguments(message),
            ),
            (StatementKind::Flush { file }, arguments) => {
                has_arguments(arguments, file.as_deref().map_or(0, count_format_arguments))
            }
            (StatementKind::Assertion { flavor, message, .. }, &[predicate, ref arguments @ ..]) => {
                let is_temporal_property = *flavor == AssertionFlavor::Property
                    && self.module.nodes.get(predicate).is_some_and(Node::is_temporal);
                (is_temporal_property || self.has_width(1, [predicate]))
                    && has_arguments(arguments, count_format_arguments(message))
            }
            (StatementKind::Force, &[target, value]) => {
                self.has_nonzero_width([&target]) && self.get_width(target) == self.get_width(value)
            }
            (StatementKind::Attach, nets) => self.has_nonzero_width(nets),
            (StatementKind::Release, arguments) => has_arguments(arguments, 1),
            (StatementKind::Stop { .. }, arguments) => arguments.is_empty(),
            (StatementKind::Assertion { .. } | StatementKind::Force, _) => false,
        };
        require_invariant(
            has_valid_arguments,
            "the number and widths of a statement's arguments must match its kind and format strings",
        )
    }

    fn verify_instance(self, design: &Design, instance: &Instance) -> VerifierResult {
        for target in instance.iter_targets() {
            let ports = &design.modules.get(target).ok_or("an instance's module must exist")?.ports;
            require_invariant(
                ports.len() == instance.connections.len(),
                "an instance must have one connection for each port of its module",
            )?;
            for (port, connection) in ports.iter().zip(&instance.connections) {
                let is_valid = match connection.expand() {
                    Some(value) => port.direction != Direction::Output && self.has_width(port.width, [value]),
                    None => port.direction != Direction::Input,
                };
                require_invariant(
                    is_valid,
                    "an instance must drive each input with a value of its width, and no output",
                )?;
            }
        }
        Ok(())
    }

    fn verify_instance_result(self, design: &Design, value: Value) -> VerifierResult {
        let get_child = |instance| &design.modules[self.module.instances[instance].module];
        let expected_width = match self.module.nodes[value] {
            Node::InstanceOutput(instance, port_index) => {
                let port = get_child(instance).ports.get(port_index as usize);
                port.filter(|port| port.direction == Direction::Output).map(|port| port.width)
            }
            Node::InstanceProbe(instance, probe_index) => {
                get_child(instance).probes.get(probe_index as usize).map(|probe| probe.width)
            }
            _ => return Ok(()),
        };
        require_invariant(
            expected_width == Some(self.module.width(value)),
            "an instance result must refer to an output or probe of the same width",
        )
    }
}

fn count_format_arguments(format: &[FormatSegment]) -> usize {
    format.iter().filter(|segment| matches!(segment, FormatSegment::Argument { .. })).count()
}

/// Returns `true` if each aggregate port of `module` covers its own range of inputs or of outputs, of matching widths.
fn has_valid_aggregate_ports(module: &Module) -> bool {
    let mut is_covered = vec![false; module.ports.len()];
    module.aggregate_ports.iter().filter(|aggregate| !aggregate.ports.is_empty()).all(|aggregate| {
        let range = aggregate.ports.start as usize..aggregate.ports.end as usize;
        let Some(ports) = module.ports.get(range.clone()) else { return false };
        let direction = ports[0].direction;
        let has_one_direction = direction != Direction::InOut && ports.iter().all(|port| port.direction == direction);
        let is_disjoint = !is_covered[range.clone()].contains(&true);
        is_covered[range].fill(true);
        has_one_direction && is_disjoint && consume_leaf_ports(&aggregate.ty, ports).is_some_and(<[Port]>::is_empty)
    })
}

/// Matches each leaf of `ty` with a port of the same width, and returns the remaining `ports`. Returns `None` on a
/// mismatch, or if any part of `ty` has no leaves.
fn consume_leaf_ports<'a>(ty: &AggregateType, ports: &'a [Port]) -> Option<&'a [Port]> {
    let remaining_ports = match ty {
        AggregateType::Bits(width) => ports.split_first().filter(|(port, _)| port.width == *width)?.1,
        AggregateType::Vector(element, length) => {
            (0..*length).try_fold(ports, |remaining_ports, _| consume_leaf_ports(element, remaining_ports))?
        }
        AggregateType::Bundle(fields) => {
            fields.iter().try_fold(ports, |remaining_ports, (_, field)| consume_leaf_ports(field, remaining_ports))?
        }
    };
    (remaining_ports.len() < ports.len()).then_some(remaining_ports)
}
