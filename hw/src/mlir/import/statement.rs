//! Imports statements, and the temporaries that they use.

use fircone_base::Code;
use fircone_base::mlir::{MlirToken, ParsedOperand, ParsedOperation};

use super::Result;
use super::body::{CoreBinding, CoreImporter};
use crate::mlir::format_string::parse_format_string;
use crate::mlir::op_formats::CoreBodyOp;
use crate::{AssertionFlavor, AssertionKind, FormatSegment, FormatString, Statement, StatementKind, Value};

impl<'a> CoreImporter<'a> {
    pub(super) fn import_statement(&mut self, opcode: CoreBodyOp, operation: &mut ParsedOperation<'a>) -> Result<()> {
        let mut arguments = self.resolve_operands(&operation.operands)?.to_vec();
        let binding = match opcode {
            CoreBodyOp::Signed => CoreBinding::Signed(arguments[0]),
            CoreBodyOp::Time => CoreBinding::Time,
            CoreBodyOp::Reference => CoreBinding::Value(arguments[0]),
            _ => {
                let unclocked_opcodes = [
                    CoreBodyOp::UnclockedAssertion,
                    CoreBodyOp::InitialForce,
                    CoreBodyOp::InitialRelease,
                    CoreBodyOp::Attach,
                ];
                let enable = arguments.remove(0);
                let is_clocked = !unclocked_opcodes.contains(&opcode) && get_property_assertion_kind(opcode).is_none();
                let clock = is_clocked.then(|| arguments.remove(0));
                let kind = self.import_statement_kind(opcode, operation, &mut arguments)?;
                let origin = self.take_origin(operation, "fircone.name")?;
                let layer = self.take_layer(operation)?;
                self.module.statements.push(Statement { origin, layer, clock, enable, kind, arguments });
                return operation.expect_result_count(0);
            }
        };
        self.bind_name(operation.get_result_names::<1>()?[0], binding)
    }

    fn import_statement_kind(
        &mut self,
        opcode: CoreBodyOp,
        operation: &mut ParsedOperation<'a>,
        arguments: &mut Vec<Value>,
    ) -> Result<StatementKind> {
        let [first, second, ..] = operation.attributes;
        let mut format_operands = operation.operand_list.iter().copied();
        let mut format = |text| self.import_format_string(text, &mut format_operands, arguments);
        let kind = match opcode {
            CoreBodyOp::Print => StatementKind::Print { file: None, message: format(first)? },
            CoreBodyOp::PrintToFile => StatementKind::Print { file: Some(format(first)?), message: format(second)? },
            CoreBodyOp::Flush => StatementKind::Flush { file: None },
            CoreBodyOp::FlushFile => StatementKind::Flush { file: Some(format(first)?) },
            CoreBodyOp::Stop if first.text == "sv.finish" => StatementKind::Stop { status: 0 },
            CoreBodyOp::Stop => {
                first.to_lexer().expect_literal("sv.fatal.procedural")?;
                StatementKind::Stop { status: operation.dictionary.take_attribute::<u32>("fircone.status")?.max(1) }
            }
            CoreBodyOp::Force | CoreBodyOp::InitialForce => StatementKind::Force,
            CoreBodyOp::Release | CoreBodyOp::InitialRelease => StatementKind::Release,
            CoreBodyOp::Attach => {
                arguments.extend(self.resolve_operands(&operation.operand_list)?);
                return Ok(StatementKind::Attach);
            }
            _ => {
                let (kind, flavor) = match get_property_assertion_kind(opcode) {
                    Some(kind) => (kind, AssertionFlavor::Property),
                    None if opcode == CoreBodyOp::Fatal => (AssertionKind::Assert, AssertionFlavor::IfElseFatal),
                    None if operation.dictionary.take_attribute("fircone.concurrent")? => {
                        (second.parse_as()?, AssertionFlavor::Concurrent)
                    }
                    None => (second.parse_as()?, AssertionFlavor::Immediate),
                };
                let message = if first.text.is_empty() { FormatString::new() } else { format(first)? };
                let guards: Vec<String> = operation.dictionary.take_attribute("fircone.guards")?;
                StatementKind::Assertion {
                    kind,
                    flavor,
                    message,
                    guards: guards.iter().map(|guard| self.module.texts.add_string(guard)).collect(),
                }
            }
        };
        if let Some(extra_operand) = format_operands.next() {
            return Err(extra_operand.name.make_error(Code::Format, "this argument has no format specifier"));
        }
        Ok(kind)
    }

    /// Parses the format string `text`, and moves the operands that it consumes from `format_operands` to `arguments`.
    fn import_format_string(
        &mut self,
        text: MlirToken<'a>,
        format_operands: &mut impl Iterator<Item = ParsedOperand<'a>>,
        arguments: &mut Vec<Value>,
    ) -> Result<FormatString> {
        let format = parse_format_string(&text.to_lexer().parse_string()?, &mut self.module.texts);
        let mut format =
            format.ok_or_else(|| text.make_error(Code::Format, "the format string has an invalid specifier"))?;
        for segment in
            format.iter_mut().filter(|segment| matches!(segment, FormatSegment::Argument { .. } | FormatSegment::Time))
        {
            let operand = format_operands
                .next()
                .ok_or_else(|| text.make_error(Code::Format, "the format string has more specifiers than arguments"))?;
            match (segment, *self.scope.get_slot_mut(operand.name.text)) {
                (FormatSegment::Time, Some(CoreBinding::Time)) => {}
                (FormatSegment::Time, _) => {
                    return Err(operand
                        .name
                        .make_error(Code::Format, "expected `sv.system.time` as the argument of `%0t`"));
                }
                (FormatSegment::Argument { signed, .. }, Some(CoreBinding::Signed(value))) => {
                    *signed = true;
                    arguments.push(value);
                }
                _ => arguments.push(self.resolve_operand(operand)?),
            }
        }
        Ok(format)
    }
}

fn get_property_assertion_kind(opcode: CoreBodyOp) -> Option<AssertionKind> {
    match opcode {
        CoreBodyOp::AssertProperty => Some(AssertionKind::Assert),
        CoreBodyOp::AssumeProperty => Some(AssertionKind::Assume),
        CoreBodyOp::CoverProperty => Some(AssertionKind::Cover),
        _ => None,
    }
}
