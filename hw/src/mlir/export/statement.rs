//! Exports each statement as its own procedural block. CIRCT merges the blocks of one clock in order.

use cranelift_entity::EntityRef;
use fircone_base::mlir::PrintedValue;

use super::CoreExporter;
use crate::mlir::attributes::CoreType;
use crate::mlir::op_formats::CoreBodyOp;
use crate::mlir::print_format_string;
use crate::{AssertionFlavor, AssertionKind, FormatSegment, FormatString, Statement, StatementKind, Value};

impl CoreExporter<'_> {
    pub(super) fn export_statement(&mut self, statement: &Statement) {
        let Statement { origin, layer, clock, enable, kind, arguments } = statement;
        let texts = &self.module.texts;
        let mut arguments = arguments.iter().copied();
        let mut operands: Vec<PrintedValue> =
            [*enable].iter().chain(clock).map(|value| self.values[value.index()]).collect();
        let opcode = match kind {
            StatementKind::Print { file, message } => {
                self.export_format_strings(file.iter().chain([message]), arguments);
                if file.is_some() { CoreBodyOp::PrintToFile } else { CoreBodyOp::Print }
            }
            StatementKind::Flush { file } => {
                self.export_format_strings(file, arguments);
                if file.is_some() { CoreBodyOp::FlushFile } else { CoreBodyOp::Flush }
            }
            StatementKind::Stop { status } => {
                let name = if *status == 0 { "sv.finish" } else { "sv.fatal.procedural" };
                self.printer.add_attribute_with(|out| out.push_str(name));
                self.printer.add_dictionary_entry("fircone.status", &(*status > 1).then_some(status));
                CoreBodyOp::Stop
            }
            StatementKind::Assertion { kind, flavor, message, guards } => {
                operands.extend(arguments.next().map(|predicate| self.values[predicate.index()]));
                let opcode = self.export_assertion(*kind, *flavor, clock.is_some(), message, arguments);
                self.printer.add_dictionary_entry(
                    "fircone.guards",
                    &guards.iter().map(|&guard| &texts[guard]).collect::<Vec<_>>(),
                );
                opcode
            }
            StatementKind::Force | StatementKind::Release => {
                operands.extend(arguments.next().map(|target| self.export_force_target(target)));
                operands.extend(arguments.map(|value| self.values[value.index()]));
                match (kind, clock) {
                    (StatementKind::Force, Some(_)) => CoreBodyOp::Force,
                    (StatementKind::Force, None) => CoreBodyOp::InitialForce,
                    (_, Some(_)) => CoreBodyOp::Release,
                    (_, None) => CoreBodyOp::InitialRelease,
                }
            }
            StatementKind::Attach => {
                self.printer.add_operand_list(arguments.map(|net| self.values[net.index()]));
                CoreBodyOp::Attach
            }
        };
        self.add_layer_attribute(*layer).add_dictionary_entry("fircone.name", &texts[origin.name]);
        self.printer.add_operands(operands).print_operation(opcode, &texts[origin.location]);
    }

    fn export_assertion(
        &mut self,
        kind: AssertionKind,
        flavor: AssertionFlavor,
        is_clocked: bool,
        message: &FormatString,
        arguments: impl Iterator<Item = Value>,
    ) -> CoreBodyOp {
        match (flavor, kind) {
            (AssertionFlavor::Property, AssertionKind::Assert) => return CoreBodyOp::AssertProperty,
            (AssertionFlavor::Property, AssertionKind::Assume) => return CoreBodyOp::AssumeProperty,
            (AssertionFlavor::Property, AssertionKind::Cover) => return CoreBodyOp::CoverProperty,
            (AssertionFlavor::IfElseFatal, _) => {
                self.export_format_strings([message], arguments);
                return CoreBodyOp::Fatal;
            }
            // A cover never prints its message.
            (_, AssertionKind::Cover) => _ = self.printer.add_optional_attribute(None::<u32>),
            _ if message.is_empty() => _ = self.printer.add_optional_attribute(None::<u32>),
            _ => self.export_format_strings([message], arguments),
        }
        self.printer
            .add_attribute(&kind)
            .add_dictionary_entry("fircone.concurrent", &(flavor == AssertionFlavor::Concurrent));
        if is_clocked { CoreBodyOp::Assertion } else { CoreBodyOp::UnclockedAssertion }
    }

    /// Adds each of `formats` to the pending operation, as an attribute and a list of its `arguments`.
    fn export_format_strings<'f>(
        &mut self,
        formats: impl IntoIterator<Item = &'f FormatString>,
        mut arguments: impl Iterator<Item = Value>,
    ) {
        // Temporaries are separate operations, so they must all be printed before the pending operation gets a field.
        let mut exported = Vec::new();
        for format in formats {
            let values: Vec<PrintedValue> =
                format.iter().filter_map(|&segment| self.export_format_argument(segment, &mut arguments)).collect();
            exported.push((format, values));
        }
        for (format, values) in exported {
            self.printer
                .add_attribute(&print_format_string(format, &self.module.texts, ["%0t", "%m"]))
                .add_operand_list(values);
        }
    }

    /// Returns the operand for `segment`, if it takes one, after printing any `$signed` or `$time` call that it needs.
    fn export_format_argument(
        &mut self,
        segment: FormatSegment,
        arguments: &mut impl Iterator<Item = Value>,
    ) -> Option<PrintedValue> {
        let (opcode, width) = match segment {
            FormatSegment::Literal(_) | FormatSegment::InstancePath => return None,
            FormatSegment::Argument { signed: false, .. } => return Some(self.values[arguments.next()?.index()]),
            FormatSegment::Argument { .. } => {
                let value = arguments.next()?;
                self.printer.add_operands([self.values[value.index()]]);
                (CoreBodyOp::Signed, self.module.width(value))
            }
            FormatSegment::Time => (CoreBodyOp::Time, 64),
        };
        let temporary = self.create_temporary(CoreType::from_width(width));
        self.printer.add_result(temporary).print_operation(opcode, "");
        Some(temporary)
    }

    /// Prints an `sv.xmr.ref` to `target`, and returns the inout value that can be forced.
    fn export_force_target(&mut self, target: Value) -> PrintedValue {
        let value = self.values[target.index()];
        let ty = self.get_net_value(target).ty;
        let reference = self.printer.create_numbered_value("%.", ty);
        self.export_hierarchical_path(target)
            .add_result(reference)
            .add_operands([value])
            .print_operation(CoreBodyOp::Reference, "");
        reference
    }
}
