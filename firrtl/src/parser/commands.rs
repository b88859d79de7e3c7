//! Parses commands, the statements with side effects.

use std::borrow::Cow;

use fircone_hw::AssertionKind;

use super::lexer::TokenKind;
use super::module_body::ModuleParser;
use crate::Code;
use crate::builder::{DiagnosticResult, FormatArguments};
use crate::ir::{OpId, VersionGate};

/// A format string and its arguments, before the format specifiers are parsed.
struct ParsedFormatString<'a> {
    format_string: Cow<'a, str>,
    arguments: Vec<OpId>,
    has_substitutions: bool,
}

impl ParsedFormatString<'_> {
    fn as_format_arguments(&self) -> FormatArguments<'_> {
        FormatArguments {
            format_string: &self.format_string,
            arguments: &self.arguments,
            has_substitutions: self.has_substitutions,
        }
    }
}

impl<'a> ModuleParser<'a> {
    /// `command = keyword "(" command_arguments ")" [":" id]`, after the `keyword`.
    ///
    /// Returns `None` if `keyword` does not name a command.
    pub(super) fn parse_command(&mut self, keyword: &str) -> Option<DiagnosticResult<()>> {
        let parse_arguments: fn(&mut Self) -> DiagnosticResult<()> = match keyword {
            "assert" => |parser| parser.parse_assertion(AssertionKind::Assert),
            "assume" => |parser| parser.parse_assertion(AssertionKind::Assume),
            "cover" => |parser| parser.parse_assertion(AssertionKind::Cover),
            "printf" => |parser| parser.parse_printf(false),
            "fprintf" => |parser| parser.parse_printf(true),
            "fflush" => Self::parse_fflush,
            "stop" => Self::parse_stop,
            "force" => |parser| parser.parse_force(true),
            "force_initial" => |parser| parser.parse_force(false),
            "release" => |parser| parser.parse_release(true),
            "release_initial" => |parser| parser.parse_release(false),
            _ => return None,
        };
        Some(self.parse_command_operands(parse_arguments))
    }

    /// `"(" command_arguments ")" [":" id]`, where `parse_arguments` parses the arguments and builds the command.
    fn parse_command_operands(
        &mut self,
        parse_arguments: fn(&mut Self) -> DiagnosticResult<()>,
    ) -> DiagnosticResult<()> {
        self.tokens.expect_token(TokenKind::OpenParen)?;
        parse_arguments(self)?;
        self.tokens.expect_token(TokenKind::CloseParen)?;
        if self.tokens.eat_token(TokenKind::Colon) {
            self.builder.set_name(self.tokens.parse_identifier("a label")?);
        }
        Ok(())
    }

    /// `expr [","]`
    fn parse_command_argument(&mut self) -> DiagnosticResult<OpId> {
        let argument = self.parse_expression()?;
        self.tokens.skip_optional_comma();
        Ok(argument)
    }

    /// `clock_and_enable = expr "," expr [","]`
    fn parse_clock_and_enable(&mut self) -> DiagnosticResult<(OpId, OpId)> {
        Ok((self.parse_command_argument()?, self.parse_command_argument()?))
    }

    /// `format = string {"," expr}`
    fn parse_format_arguments(&mut self) -> DiagnosticResult<ParsedFormatString<'a>> {
        let format_string = self.tokens.parse_string()?;
        let mut arguments = Vec::new();
        self.tokens.skip_optional_comma();
        while !matches!(
            self.tokens.token,
            TokenKind::String | TokenKind::CloseParen | TokenKind::LineEnd | TokenKind::Locator | TokenKind::EndOfInput
        ) {
            arguments.push(self.parse_command_argument()?);
        }
        Ok(ParsedFormatString {
            format_string,
            arguments,
            has_substitutions: self.declarations.version.has(VersionGate::FORMAT_SUBSTITUTIONS),
        })
    }

    /// `clock_and_enable [format] format`, where the first `format` is the file name of an `fprintf`.
    fn parse_printf(&mut self, has_file: bool) -> DiagnosticResult<()> {
        let clock_and_enable = self.parse_clock_and_enable()?;
        let file = if has_file { Some(self.parse_format_arguments()?) } else { None };
        let message = self.parse_format_arguments()?;
        self.builder.build_printf(
            clock_and_enable,
            file.as_ref().map(ParsedFormatString::as_format_arguments),
            message.as_format_arguments(),
        )
    }

    /// `clock_and_enable [format]`
    fn parse_fflush(&mut self) -> DiagnosticResult<()> {
        let clock_and_enable = self.parse_clock_and_enable()?;
        let file = if self.tokens.token == TokenKind::String { Some(self.parse_format_arguments()?) } else { None };
        self.builder.build_fflush(clock_and_enable, file.as_ref().map(ParsedFormatString::as_format_arguments))
    }

    /// `clock_and_enable int`
    fn parse_stop(&mut self) -> DiagnosticResult<()> {
        let clock_and_enable = self.parse_clock_and_enable()?;
        let text = self.tokens.get_token_text();
        let number = self.tokens.parse_integer()?;
        // A negative exit code is stored in two's complement.
        let Ok(exit_code) = u32::try_from(&number).or_else(|_| i32::try_from(&number).map(i32::cast_unsigned)) else {
            let message = format!("expected an exit code from {} to {}", i32::MIN, u32::MAX);
            let error = self.tokens.make_error_at(text, Code::Limit, message);
            return Err(error.with_help("use 0 for success, or 1 for failure"));
        };
        self.builder.build_stop(clock_and_enable, exit_code)
    }

    /// `expr "," expr "," expr "," format`: the clock, predicate, enable and message.
    fn parse_assertion(&mut self, kind: AssertionKind) -> DiagnosticResult<()> {
        let clock = self.parse_command_argument()?;
        let predicate = self.parse_command_argument()?;
        let enable = self.parse_command_argument()?;
        let mut message = self.parse_format_arguments()?;
        // A `cover` message is literal text, as is every verification message before FIRRTL 4.0.0.
        if message.arguments.is_empty()
            && (kind == AssertionKind::Cover || !self.declarations.version.has(VersionGate::ASSERTION_FORMAT_STRINGS))
            && message.format_string.contains('%')
        {
            message.format_string = message.format_string.replace("%%", "%").replace('%', "%%").into();
        }
        self.builder.build_assertion(kind, (clock, enable), predicate, message.as_format_arguments())
    }

    /// `[clock_and_enable] expr "," expr`: the probe and the forced value.
    fn parse_force(&mut self, is_clocked: bool) -> DiagnosticResult<()> {
        let clock_and_enable = if is_clocked { Some(self.parse_clock_and_enable()?) } else { None };
        let probe = self.parse_command_argument()?;
        let value = self.parse_expression()?;
        self.builder.build_force(clock_and_enable, probe, value)
    }

    /// `[clock_and_enable] expr`
    fn parse_release(&mut self, is_clocked: bool) -> DiagnosticResult<()> {
        let clock_and_enable = if is_clocked { Some(self.parse_clock_and_enable()?) } else { None };
        let probe = self.parse_expression()?;
        self.builder.build_release(clock_and_enable, probe)
    }
}
