//! Imports connect-like statements and commands.

use fircone_base::mlir::{MlirToken, ParsedOperand, ParsedOperation};

use super::module::{Binding, FirrtlModuleImporter};
use crate::Code;
use crate::builder::{DiagnosticResult, FormatArguments};
use crate::ir::OpId;
use crate::mlir::op_formats::{ASSERTION_OPCODES, BodyOpcode, find_by_opcode};

/// A format string in FIRRTL syntax, with its arguments.
#[derive(Default)]
struct ImportedFormatString {
    format_string: String,
    arguments: Vec<OpId>,
    has_substitutions: bool,
}

impl ImportedFormatString {
    fn as_format_arguments(&self) -> FormatArguments<'_> {
        FormatArguments {
            format_string: &self.format_string,
            arguments: &self.arguments,
            has_substitutions: self.has_substitutions,
        }
    }
}

impl<'a> FirrtlModuleImporter<'a> {
    pub(super) fn import_statement(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
    ) -> DiagnosticResult<()> {
        let operands = self.resolve_operands(&operation.operands)?;
        match opcode {
            BodyOpcode::Connect => self.builder.build_connect(operands[0], operands[1]),
            BodyOpcode::Invalidate => self.builder.build_invalidate(operands[0]),
            BodyOpcode::RefDefine => self.builder.build_define(operands[0], operands[1]),
            BodyOpcode::PropertyAssign | BodyOpcode::DomainDefine => {
                self.builder.build_property_assign(operands[0], operands[1])
            }
            BodyOpcode::PropertyAssert => self.builder.build_property_assert(operands[0], operands[1]),
            BodyOpcode::Attach => {
                self.resolve_operands(&operation.operand_list).and_then(|signals| self.builder.build_attach(&signals))
            }
            _ => self.import_command(opcode, operation, &operands),
        }?;
        self.finish_statement(&operation.location);
        operation.expect_result_count(0)
    }

    fn import_command(
        &mut self,
        opcode: BodyOpcode,
        operation: &mut ParsedOperation<'a>,
        operands: &[OpId],
    ) -> DiagnosticResult<()> {
        self.builder.set_name(&operation.dictionary.take_attribute::<String>("name")?);
        let [first, second, ..] = operation.attributes;
        let format_operands = &operation.operand_list[..];
        match (opcode, operands) {
            (BodyOpcode::ForceInitial, &[probe, value]) => self.builder.build_force(None, probe, value),
            (BodyOpcode::ReleaseInitial, &[probe]) => self.builder.build_release(None, probe),
            (BodyOpcode::Force, &[clock, enable, probe, value]) => {
                self.builder.build_force(Some((clock, enable)), probe, value)
            }
            (BodyOpcode::Release, &[clock, enable, probe]) => self.builder.build_release(Some((clock, enable)), probe),
            (BodyOpcode::Stop, &[clock, enable]) => self.builder.build_stop((clock, enable), first.parse_as()?),
            (BodyOpcode::PrintToFile, &[clock, enable]) => {
                let (file_operands, message_operands) = format_operands
                    .split_at(format_operands.partition_point(|operand| operand.name.start < second.start));
                let file = self.import_format_string(first, file_operands)?;
                let message = self.import_format_string(second, message_operands)?;
                self.builder.build_printf(
                    (clock, enable),
                    Some(file.as_format_arguments()),
                    message.as_format_arguments(),
                )
            }
            (BodyOpcode::Flush, &[clock, enable]) if first.text.is_empty() => {
                self.builder.build_fflush((clock, enable), None)
            }
            _ => {
                let imported = self.import_format_string(first, format_operands)?;
                let clock_and_enable = (operands[0], operands[1]);
                match find_by_opcode(&ASSERTION_OPCODES, opcode) {
                    Some(kind) => self.builder.build_assertion(
                        kind,
                        clock_and_enable,
                        operands[2],
                        imported.as_format_arguments(),
                    ),
                    None if opcode == BodyOpcode::Flush => {
                        self.builder.build_fflush(clock_and_enable, Some(imported.as_format_arguments()))
                    }
                    None => self.builder.build_printf(clock_and_enable, None, imported.as_format_arguments()),
                }
            }
        }
    }

    /// Converts `format` to FIRRTL syntax. Each `{{}}` in it is replaced by the substitution that its operand denotes.
    fn import_format_string(
        &mut self,
        format: MlirToken<'a>,
        operands: &[ParsedOperand<'a>],
    ) -> DiagnosticResult<ImportedFormatString> {
        let text = format.to_lexer().parse_string()?;
        let mut imported = ImportedFormatString::default();
        let mut rest = &*text;
        for &operand in operands {
            let Binding::Substitution(name) = self.scope.resolve_name(operand.name)? else {
                imported.arguments.push(self.resolve_operand(operand)?);
                continue;
            };
            let Some((before, after)) = rest.split_once("{{}}") else {
                let message = format!("the format string has no `{{{{}}}}` for operand `{}`", operand.name.text);
                return Err(operand.name.make_error(Code::Format, message));
            };
            imported.format_string.extend([before, name]);
            imported.has_substitutions = true;
            rest = after;
        }
        imported.format_string.push_str(rest);
        Ok(imported)
    }
}
