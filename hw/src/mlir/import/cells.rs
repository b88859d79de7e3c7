//! Imports instances, memories and intrinsics.

use cranelift_entity::packed_option::PackedOption;
use fircone_base::mlir::{MlirLexer, MlirToken, Parse, ParsedOperand, ParsedOperation, SymbolRef};
use fircone_base::{Code, Diagnostic};

use super::Result;
use super::body::{CoreBinding, CoreImporter, make_width_mismatch_error, parse_type_width};
use crate::mlir::attributes::{AsyncResetAttr, MemoryType, ParameterList};
use crate::mlir::op_formats::CoreBodyOp;
use crate::{
    Direction, DpiArgument, DpiCall, Instance, InstanceChoice, InstanceId, Intrinsic, IntrinsicKind, MacroConventions,
    Memory, MemoryPort, MemoryWrite, Module, Node, Value,
};

impl<'a> CoreImporter<'a> {
    pub(super) fn import_cell(
        &mut self,
        opcode: CoreBodyOp,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> Result<()> {
        let [first, second, ..] = operation.attributes;
        let (kind, width) = match opcode {
            CoreBodyOp::Instance => return self.import_instance(operation, lexer),
            CoreBodyOp::Unconnected => {
                return self.bind_name(operation.get_result_names::<1>()?[0], CoreBinding::Unconnected);
            }
            CoreBodyOp::Memory => return self.import_memory(operation),
            CoreBodyOp::ReadPort | CoreBodyOp::WritePort | CoreBodyOp::ReadWritePort => {
                return self.import_memory_port(operation);
            }
            CoreBodyOp::Array => {
                let elements = self.resolve_operands(&operation.operand_list)?;
                let array = self.module.push_list(elements.into_iter().rev());
                return self.bind_name(operation.get_result_names::<1>()?[0], CoreBinding::Array(array));
            }
            CoreBodyOp::ClockGate => (IntrinsicKind::ClockGate, Some(1)),
            CoreBodyOp::ClockDivider => (IntrinsicKind::ClockDivider, Some(1)),
            CoreBodyOp::HasBeenReset => {
                (IntrinsicKind::HasBeenReset { asynchronous: first.parse_as::<AsyncResetAttr>()?.0 }, Some(1))
            }
            CoreBodyOp::PlusargTest => (IntrinsicKind::PlusargTest(first.parse_as()?), Some(1)),
            CoreBodyOp::PlusargValue => {
                (IntrinsicKind::PlusargValue(first.parse_as()?), Some(parse_type_width(second)? + 1))
            }
            CoreBodyOp::View => (IntrinsicKind::View(operation.dictionary.take_attribute("fircone.view")?), None),
            CoreBodyOp::ArrayGet => (IntrinsicKind::MuxCell, Self::get_result_width(operation)?),
            CoreBodyOp::Call | CoreBodyOp::ClockedCall => {
                let make_missing_error =
                    || operation.name.make_error(Code::Unsupported, "the DPI call has no `fircone.call` attribute");
                let call: Box<DpiCall> =
                    operation.dictionary.take_token("fircone.call").ok_or_else(make_missing_error)?.parse_as()?;
                let width = call.output.as_ref().map(DpiArgument::get_total_width);
                operation.operands.reverse();
                (IntrinsicKind::DpiCall(call), width)
            }
            _ => return self.import_statement(opcode, operation),
        };
        let operands = if opcode == CoreBodyOp::ArrayGet {
            self.import_array_operands(operation)?.to_vec()
        } else {
            self.resolve_flattened_operands(operation)?
        };
        let layer = self.take_layer(operation)?;
        let origin = self.take_origin(operation, "sv.namehint")?;
        let id = self.module.intrinsics.push(Intrinsic { kind, operands, layer, origin });
        self.bind_results(operation, width.map(|width| (Node::Intrinsic(id), width)).as_slice())
    }

    /// Returns the fixed operands, followed by the variadic operands with each array flattened.
    fn resolve_flattened_operands(&mut self, operation: &ParsedOperation<'a>) -> Result<Vec<Value>> {
        let mut leaves = self.resolve_operands(&operation.operands)?.to_vec();
        for &operand in &operation.operand_list {
            match *self.scope.get_slot_mut(operand.name.text) {
                Some(CoreBinding::Array(elements)) => leaves.extend(self.module.get_list(elements)),
                _ => leaves.push(self.resolve_operand(operand)?),
            }
        }
        Ok(leaves)
    }

    /// Binds the results of `operation` to `nodes`, each with its width, as lazy nodes.
    fn bind_results(&mut self, operation: &ParsedOperation<'a>, nodes: &[(Node, u32)]) -> Result<()> {
        operation.expect_result_count(nodes.len())?;
        for (&name, &(node, width)) in operation.results.iter().zip(nodes) {
            self.bind_name(name, CoreBinding::LazyNode(node, width))?;
        }
        Ok(())
    }

    /// Parses `[parameters] "(" {name ":" value ":" type} ")" "->" "(" {name ":" type} ")" [dictionary] [location]`.
    fn import_instance(&mut self, operation: &mut ParsedOperation<'a>, lexer: &mut MlirLexer<'a>) -> Result<()> {
        let [name, _, module_name, ..] = operation.attributes;
        let module = self.design_importer.resolve_module(&module_name.parse_as::<SymbolRef>()?.0, module_name)?;
        let child = &self.design_importer.design.modules[module];
        let parameters = child.external.as_ref().map_or(&[][..], |external| &external.parameters);
        if ParameterList::parse(lexer)?.0 != parameters {
            let message = "the instance's parameters differ from the module's `fircone.parameters`";
            return Err(module_name.make_error(Code::Unsupported, message));
        }
        let connections = self.import_instance_inputs(child, lexer)?;
        let outputs = parse_instance_outputs(self.module.instances.next_key(), child, lexer)?;
        operation.parse_trailer(lexer)?;
        let choice = self.take_instance_choice(operation, module_name)?;
        let origin = self.make_origin(&name.to_lexer().parse_string()?, &operation.location);
        let layer = self.take_layer(operation)?;
        let keep = operation.dictionary.take_attribute("fircone.keep")?;
        let symbol = operation.dictionary.take_attribute::<Option<_>>("fircone.symbol")?.into();
        self.module.instances.push(Instance { origin, module, connections, choice, layer, keep, symbol });
        self.bind_results(operation, &outputs)
    }

    /// Parses `"(" {name ":" value ":" type} ")"`, and returns the connection of each port of `child`.
    fn import_instance_inputs(
        &mut self,
        child: &Module,
        lexer: &mut MlirLexer<'a>,
    ) -> Result<Vec<PackedOption<Value>>> {
        let mut connections = vec![None.into(); child.ports.len()];
        let inputs = child.ports.iter().zip(&mut connections).filter(|(port, _)| port.direction != Direction::Output);
        lexer.expect_literal("(")?;
        for (index, (port, connection)) in inputs.enumerate() {
            expect_port_name(lexer, &child.texts[port.origin.name], index)?;
            lexer.expect_literal(":")?;
            let name = lexer.lex_value_name()?;
            let ty = expect_port_type(lexer, port.width)?;
            if !matches!(self.scope.get_slot_mut(name.text), Some(CoreBinding::Unconnected)) {
                *connection = self.resolve_operand(ParsedOperand { name, ty: Some(ty) })?.into();
            }
        }
        lexer.expect_literal(")")?;
        Ok(connections)
    }

    /// Removes and resolves the `fircone.choice` attribute of `operation`. An unknown module is reported at `token`.
    fn take_instance_choice(
        &self,
        operation: &mut ParsedOperation<'a>,
        token: MlirToken<'a>,
    ) -> Result<Option<Box<InstanceChoice>>> {
        let attribute: Option<(String, Vec<(String, SymbolRef)>)> =
            operation.dictionary.take_attribute("fircone.choice")?;
        let Some((option, named_cases)) = attribute else { return Ok(None) };
        let mut cases = Vec::new();
        for (case, SymbolRef(module)) in named_cases {
            cases.push((case, self.design_importer.resolve_module(&module, token)?));
        }
        Ok(Some(Box::new(InstanceChoice { option, cases })))
    }

    fn import_memory(&mut self, operation: &mut ParsedOperation<'a>) -> Result<()> {
        let [_, name, read_latency, write_latency, read_under_write] = operation.attributes;
        let MemoryType { depth, width, mask_width } = operation.result_types[0].parse_as()?;
        let memory = Memory {
            origin: self.import_declaration_origin(operation, name)?,
            depth,
            width,
            mask_granularity: width.checked_div(mask_width).unwrap_or(0),
            read_latency: read_latency.parse_as()?,
            write_latency: write_latency.parse_as()?,
            read_under_write: read_under_write.parse_as()?,
            ports: Vec::new(),
            init_file: operation.dictionary.take_attribute("init")?,
            prefix: operation.dictionary.take_attribute("prefix")?,
            macro_conventions: MacroConventions {
                names_instance_after_macro: operation
                    .dictionary
                    .take_attribute("fircone.names_instance_after_macro")?,
                omits_read_under_write: operation.dictionary.take_attribute("fircone.omits_read_under_write")?,
                requires_unit_latency: operation.dictionary.take_attribute("fircone.requires_unit_latency")?,
                shares_only_in_dut: operation.dictionary.take_attribute("fircone.shares_only_in_dut")?,
            },
            layer: self.take_layer(operation)?,
            keep: operation.dictionary.take_attribute("fircone.keep")?,
            symbol: operation.dictionary.take_attribute::<Option<_>>("fircone.symbol")?.into(),
        };
        let id = self.module.memories.push(memory);
        self.bind_name(operation.results[0], CoreBinding::Memory(id))
    }

    fn import_memory_port(&mut self, operation: &ParsedOperation<'a>) -> Result<()> {
        let name = operation.operands[0].name;
        let CoreBinding::Memory(id) = self.scope.resolve_name(name)? else {
            return Err(name.make_error(Code::OperandType, format!("expected a memory, found `{}`", name.text)));
        };
        let values = self.resolve_operands(&operation.operands[1..])?;
        let write = values.get(4).map(|&mask| MemoryWrite { data: values[3], mask });
        let port = MemoryPort {
            address: values[0],
            enable: values[1],
            clock: values[2],
            write,
            write_mode: values.get(5).copied(),
        };
        let memory = &mut self.module.memories[id];
        let data = port.has_read_data().then_some((Node::ReadData(id, memory.ports.len() as u32), memory.width));
        memory.ports.push(port);
        self.bind_results(operation, data.as_slice())
    }
}

/// Parses `"->" "(" {name ":" type} ")"`, and returns the node and width of each output of instance `id`.
fn parse_instance_outputs(id: InstanceId, child: &Module, lexer: &mut MlirLexer<'_>) -> Result<Vec<(Node, u32)>> {
    let mut outputs = Vec::new();
    lexer.expect_literal("-> (")?;
    for (port_index, port) in (0..).zip(&child.ports).filter(|(_, port)| port.direction == Direction::Output) {
        expect_port_name(lexer, &child.texts[port.origin.name], outputs.len())?;
        expect_port_type(lexer, port.width)?;
        outputs.push((Node::InstanceOutput(id, port_index), port.width));
    }
    lexer.expect_literal(")")?;
    Ok(outputs)
}

/// Consumes the port name `expected`, and the comma before it unless its `index` in the list is zero.
fn expect_port_name(lexer: &mut MlirLexer<'_>, expected: &str, index: usize) -> Result<()> {
    let start = *lexer;
    if (index == 0 || lexer.eat_literal(",")) && lexer.parse_key().is_ok_and(|name| name == expected) {
        return Ok(());
    }
    let error = Diagnostic::from(start.make_expected_error("the next port of the instantiated module"));
    Err(error.with_help(format!("the next port is `{expected}`")))
}

/// Parses `":" type`, checks that the type has `width` bits, and returns its token.
fn expect_port_type<'a>(lexer: &mut MlirLexer<'a>, width: u32) -> Result<MlirToken<'a>> {
    lexer.expect_literal(":")?;
    let ty = lexer.lex_attribute_or_type("a type")?;
    if parse_type_width(ty)? == width { Ok(ty) } else { Err(make_width_mismatch_error(ty, width)) }
}
