//! Exports statements and regions.

use cranelift_entity::EntityRef;
use fircone_base::mlir::{AttributeKey, PrintedValue};
use fircone_hw::mlir::print_format_string;
use fircone_hw::{FormatSegment, FormatString};

use super::module::{ExportedRegion, ExportedValue, FirrtlModuleExporter, PORT_HANDLE_INDEX};
use crate::ir::{Command, CommandKind, OpId, OpKind, PropertyExpression};
use crate::mlir::op_formats::{ASSERTION_OPCODES, BodyOpcode, find_opcode};

impl FirrtlModuleExporter<'_> {
    /// Prints `op` and records its result, if any.
    pub fn export_op(&mut self, op: OpId) {
        if let Some(value) = self.export_value_op(op) {
            self.values[op.index()] = value;
            return;
        }
        let module = self.module;
        let location = self.get_location(op);
        match module.get_op_kind(op) {
            OpKind::Register { clock } if module.find_register_reset(op).is_none() => {
                self.add_operands([clock]);
                self.values[op.index()] = self.emit_declaration(op, BodyOpcode::Register, module.get_type(op));
            }
            OpKind::Reset { register, signal, value }
                if let OpKind::Register { clock } = module.get_op_kind(register) =>
            {
                self.add_operands([clock, signal, value]);
                let result = self.emit_declaration(register, BodyOpcode::RegisterWithReset, module.get_type(register));
                let placeholder = std::mem::replace(&mut self.values[register.index()], result);
                if !placeholder.printed.name.is_empty() {
                    self.export_connect(placeholder.into(), result.into(), "");
                }
            }
            OpKind::MemoryPort(index) => {
                let port = module.body.memory_ports[index as usize];
                let data = self.values[op.index()];
                let operands = self.export_operands(&[port.address, port.clock]);
                self.printer
                    .add_operands([self.subfield_cache[&(data.printed.name, PORT_HANDLE_INDEX)].printed])
                    .add_operands(operands)
                    .print_operation(BodyOpcode::MemoryPortAccess, location);
            }
            OpKind::EnumPayload { .. } => {
                let arm = self.open_regions.last().expect("an enumeration payload is inside a match arm").op;
                self.values[op.index()] = self.values[arm.index()];
            }
            OpKind::Connect { sink, source } => {
                let sink = self.defer_access(sink);
                let source = self.defer_access(source);
                self.export_connect(sink, source, location);
            }
            OpKind::Invalidate(target)
                if self.has_drivable_leaves(module.get_type(target), self.get_sink_flow(target)) =>
            {
                let value = self.export_value(target);
                self.export_invalidate(value, self.get_sink_flow(target), location);
            }
            kind @ (OpKind::Define { sink, source } | OpKind::PropertyAssign { sink, source }) => {
                let sink = self.export_value(sink);
                let source = self.export_cast(source, sink.ty);
                let is_property = self.types.as_property(sink.ty).is_some();
                let opcode = match kind {
                    OpKind::Define { .. } => BodyOpcode::RefDefine,
                    _ if is_property => BodyOpcode::PropertyAssign,
                    _ => BodyOpcode::DomainDefine,
                };
                self.printer.add_operands([sink.printed, source]).print_operation(opcode, location);
            }
            OpKind::PropertyAssert { condition, message } => {
                // CIRCT accepts only a constant message. The `fircone.message` attribute refers to the actual operand.
                let text = if let Some(PropertyExpression::String(text)) = module.get_property(message) {
                    text.as_str()
                } else {
                    ""
                };
                self.add_operands([condition, message]);
                self.printer.add_attribute(text).print_operation(BodyOpcode::PropertyAssert, location);
            }
            OpKind::Attach(lhs, rhs) => {
                let signals = self.export_operands(&[lhs, rhs]);
                self.printer.add_operand_list(signals).print_operation(BodyOpcode::Attach, location);
            }
            OpKind::Command(index) => {
                let opcode = self.export_command(&module.body.commands[index as usize]);
                self.printer.add_dictionary_entry("name", module.get_name(op)).print_operation(opcode, location);
            }
            OpKind::Else => {
                self.subfield_cache.truncate(self.open_regions.last().map_or(0, |region| region.cache_checkpoint));
                self.printer.close_region().write_str(" else").open_region();
            }
            OpKind::End if let Some(region) = self.open_regions.pop() => {
                let is_arm = matches!(module.get_op_kind(region.op), OpKind::MatchArm(_));
                let location = if is_arm { "" } else { self.get_location(region.op) };
                self.subfield_cache.truncate(region.cache_checkpoint);
                self.printer.close_region().print_location(location).write_str("\n");
            }
            kind if kind.is_block_start() => self.export_block_start(op),
            _ => {}
        }
    }

    fn export_block_start(&mut self, op: OpId) {
        let module = self.module;
        match module.get_op_kind(op) {
            OpKind::When(condition) => {
                self.add_operands([condition]);
                self.printer.begin_operation(BodyOpcode::When)
            }
            OpKind::Match(value) => {
                [self.values[op.index()]] = self.add_operands([value]);
                self.printer.begin_operation(BodyOpcode::Match)
            }
            OpKind::MatchArm(variant_index) => {
                let matched =
                    self.open_regions.last().map_or(ExportedValue::NONE, |region| self.values[region.op.index()]);
                let variant = &self.types.get_variants(matched.ty).unwrap_or_default()[variant_index as usize];
                let data =
                    self.create_value(&[], variant.ty.with_const(variant.ty.is_const() || matched.ty.is_const()));
                self.values[op.index()] = data;
                self.printer
                    .add_attribute(&AttributeKey(&variant.name))
                    .begin_operation(BodyOpcode::MatchArm)
                    .write_str("(")
                    .write_pooled_str(data.printed.name)
                    .write_str(")")
            }
            OpKind::LayerBlock(layer) => self
                .printer
                .add_attribute(&self.declarations.get_layer_path(layer))
                .begin_operation(BodyOpcode::LayerBlock),
            _ => self.printer.begin_operation(BodyOpcode::Contract),
        }
        .open_region();
        self.open_regions.push(ExportedRegion { op, cache_checkpoint: self.subfield_cache.len() });
    }

    /// Adds the operands and attributes of a command to the printer, and returns its opcode.
    fn export_command(&mut self, Command { kind, clock_and_enable, arguments }: &Command) -> BodyOpcode {
        let mut operands =
            clock_and_enable.map_or(Vec::new(), |(clock, enable)| self.export_operands(&[clock, enable]));
        let mut arguments = self.export_operands(arguments).into_iter();
        let (opcode, formats) = match kind {
            CommandKind::Print { file: None, message } => (BodyOpcode::Print, [Some(message), None]),
            CommandKind::Print { file, message } => (BodyOpcode::PrintToFile, [file.as_ref(), Some(message)]),
            CommandKind::Flush { file } => (BodyOpcode::Flush, [file.as_ref(), None]),
            CommandKind::Stop { exit_code } => {
                self.printer.add_attribute(exit_code);
                (BodyOpcode::Stop, [None; 2])
            }
            CommandKind::Assertion { kind, message } => {
                operands.extend(arguments.next());
                (find_opcode(&ASSERTION_OPCODES, *kind), [Some(message), None])
            }
            CommandKind::Force => {
                (if clock_and_enable.is_some() { BodyOpcode::Force } else { BodyOpcode::ForceInitial }, [None; 2])
            }
            CommandKind::Release => {
                (if clock_and_enable.is_some() { BodyOpcode::Release } else { BodyOpcode::ReleaseInitial }, [None; 2])
            }
        };
        let mut export_arguments = |format: &FormatString| {
            format.iter().filter_map(|&segment| self.export_format_argument(segment, &mut arguments)).collect()
        };
        let formats: Vec<(_, Vec<PrintedValue>)> =
            formats.into_iter().flatten().map(|format| (format, export_arguments(format))).collect();
        for (format, values) in formats {
            self.printer
                .add_attribute(&print_format_string(format, &self.module.body.format_strings, ["{{}}"; 2]))
                .add_operand_list(values);
        }
        self.printer.add_operands(operands).add_operands(arguments);
        opcode
    }

    /// Returns the operand for `segment`: the next of `arguments`, a new `!firrtl.fstring` value, or `None` for a
    /// literal.
    fn export_format_argument(
        &mut self,
        segment: FormatSegment,
        arguments: &mut impl Iterator<Item = PrintedValue>,
    ) -> Option<PrintedValue> {
        let opcode = match segment {
            FormatSegment::Literal(_) => return None,
            FormatSegment::Argument { .. } => return arguments.next(),
            FormatSegment::Time => BodyOpcode::Time,
            FormatSegment::InstancePath => BodyOpcode::InstancePath,
        };
        let ty = self.printer.add_string(|out| out.push_str("!firrtl.fstring"));
        let value = self.printer.create_numbered_value("%", ty);
        self.printer.add_result(value).print_operation(opcode, "");
        Some(value)
    }
}
