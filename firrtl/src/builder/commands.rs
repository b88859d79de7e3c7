//! Builds commands, the statements with side effects.

use fircone_hw::{AssertionKind, FormatString};

use super::type_equivalence::EquivalenceMode;
use super::{DiagnosticResult, ModuleBuilder};
use crate::ir::{Command, CommandKind, GroundKind, OpId, OpKind, Type, parse_format_string};

/// A format string with its arguments.
#[derive(Clone, Copy)]
pub struct FormatArguments<'a> {
    /// The string, with its backslash escapes resolved.
    pub format_string: &'a str,
    /// One value for each format specifier that takes an argument.
    pub arguments: &'a [OpId],
    /// Whether `{{...}}` denotes a substitution instead of literal text.
    pub has_substitutions: bool,
}

impl ModuleBuilder<'_> {
    /// Builds a `printf`, or an `fprintf` if `file` is given.
    pub fn build_printf(
        &mut self,
        clock_and_enable: (OpId, OpId),
        file: Option<FormatArguments<'_>>,
        message: FormatArguments<'_>,
    ) -> DiagnosticResult<()> {
        let arguments = [file.map_or(&[][..], |file| file.arguments), message.arguments].concat();
        let kind = CommandKind::Print {
            file: file.map(|file| self.build_format_string(file)).transpose()?,
            message: self.build_format_string(message)?,
        };
        self.build_command("a print statement", kind, Some(clock_and_enable), arguments)
    }

    /// Builds an `fflush` of `file`, or of the default output if `file` is `None`.
    pub fn build_fflush(
        &mut self,
        clock_and_enable: (OpId, OpId),
        file: Option<FormatArguments<'_>>,
    ) -> DiagnosticResult<()> {
        let kind = CommandKind::Flush { file: file.map(|file| self.build_format_string(file)).transpose()? };
        self.build_command(
            "`fflush`",
            kind,
            Some(clock_and_enable),
            file.map_or(Vec::new(), |file| file.arguments.into()),
        )
    }

    /// Builds a `stop` that ends the simulation with `exit_code`.
    pub fn build_stop(&mut self, clock_and_enable: (OpId, OpId), exit_code: u32) -> DiagnosticResult<()> {
        self.build_command("`stop`", CommandKind::Stop { exit_code }, Some(clock_and_enable), Vec::new())
    }

    /// Builds an `assert`, `assume` or `cover` of `predicate`.
    pub fn build_assertion(
        &mut self,
        kind: AssertionKind,
        clock_and_enable: (OpId, OpId),
        predicate: OpId,
        message: FormatArguments<'_>,
    ) -> DiagnosticResult<()> {
        self.check_condition("a verification statement", predicate)?;
        let kind = CommandKind::Assertion { kind, message: self.build_format_string(message)? };
        self.build_command(
            "a verification statement",
            kind,
            Some(clock_and_enable),
            [&[predicate], message.arguments].concat(),
        )
    }

    /// Builds a `force`, or a `force_initial` if `clock_and_enable` is `None`.
    pub fn build_force(
        &mut self,
        clock_and_enable: Option<(OpId, OpId)>,
        probe: OpId,
        value: OpId,
    ) -> DiagnosticResult<()> {
        let target_type = self.check_probe_accessible("`force`", probe, true)?;
        self.check_types_equivalent("force", probe, target_type, value, EquivalenceMode::AnyWidth)?;
        self.build_command("`force`", CommandKind::Force, clock_and_enable, vec![probe, value])
    }

    /// Builds a `release`, or a `release_initial` if `clock_and_enable` is `None`.
    pub fn build_release(&mut self, clock_and_enable: Option<(OpId, OpId)>, probe: OpId) -> DiagnosticResult<()> {
        self.check_probe_accessible("`release`", probe, true)?;
        self.build_command("`release`", CommandKind::Release, clock_and_enable, vec![probe])
    }

    fn build_format_string(&mut self, message: FormatArguments<'_>) -> DiagnosticResult<FormatString> {
        let is_printable = |ty: Type| {
            ty.ground_kind().is_some_and(|kind| kind != GroundKind::Analog) || self.types().get_variants(ty).is_some()
        };
        if let Some(&invalid_argument) =
            message.arguments.iter().find(|&&argument| !is_printable(self.get_type(argument)))
        {
            let error = self.make_operand_type_error(
                "a format string",
                "an integer, clock, reset or enumeration",
                invalid_argument,
            );
            return Err(error.with_help("print its fields or elements individually"));
        }
        let signedness: Vec<bool> =
            message.arguments.iter().map(|&argument| self.get_type(argument).is_signed()).collect();
        let format_strings = &mut self.module.body.format_strings;
        let result = parse_format_string(message.format_string, &signedness, message.has_substitutions, format_strings);
        result.map_err(|error| self.label_current_statement(error, ""))
    }

    fn build_command(
        &mut self,
        construct: &str,
        kind: CommandKind,
        clock_and_enable: Option<(OpId, OpId)>,
        arguments: Vec<OpId>,
    ) -> DiagnosticResult<()> {
        self.check_hardware_allowed("command")?;
        if let Some((clock, enable)) = clock_and_enable {
            self.check_clock(construct, clock)?;
            self.check_condition(construct, enable)?;
        }
        self.module.body.commands.push(Command { kind, clock_and_enable, arguments });
        self.push_statement(OpKind::Command(self.module.body.commands.len() as u32 - 1));
        Ok(())
    }
}
