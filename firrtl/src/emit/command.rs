//! Emits commands and their format strings.

use fircone_base::StringPool;
use fircone_hw::mlir::print_format_string;
use fircone_hw::{AssertionKind, FormatSegment, FormatString, Radix};

use super::module::FirEmitter;
use super::upgrade::BRACE_LITERAL;
use super::{StringLiteralDisplay, append_format};
use crate::ir::{Command, CommandKind, OpId};

impl FirEmitter<'_> {
    /// Emits a command without its closing parenthesis.
    pub fn emit_command(&mut self, Command { kind, clock_and_enable, arguments }: &Command) -> &mut Self {
        let mut operands = clock_and_enable.map_or(Vec::new(), |(clock, enable)| vec![clock, enable]);
        let mut arguments = arguments.iter().copied();
        let (keyword, formats) = match kind {
            CommandKind::Print { file: None, message } => ("printf", [Some(message), None]),
            CommandKind::Print { file, message } => ("fprintf", [file.as_ref(), Some(message)]),
            CommandKind::Flush { file } => ("fflush", [file.as_ref(), None]),
            CommandKind::Stop { exit_code } => {
                return self.begin_line("stop(").emit_operands(&operands).emit_str(", ").emit_integer(*exit_code);
            }
            CommandKind::Assertion { kind, message } => {
                operands.splice(1..1, arguments.next());
                let keyword = match kind {
                    AssertionKind::Assert => "assert",
                    AssertionKind::Assume => "assume",
                    AssertionKind::Cover => "cover",
                };
                (keyword, [Some(message), None])
            }
            CommandKind::Force | CommandKind::Release => {
                operands.extend(&mut arguments);
                (if *kind == CommandKind::Force { "force" } else { "release" }, [None; 2])
            }
        };
        self.begin_line(keyword)
            .emit_str(if clock_and_enable.is_some() { "(" } else { "_initial(" })
            .emit_operands(&operands);
        for format in formats.into_iter().flatten() {
            self.emit_format_string(format, &mut arguments);
        }
        self
    }

    /// Emits `format` and the `arguments` that it consumes.
    ///
    /// `{{` is literal text in old FIRRTL versions but now starts a substitution, so `%c` prints its first brace.
    fn emit_format_string(&mut self, format: &FormatString, arguments: &mut impl Iterator<Item = OpId>) {
        const BRACE_SPECIFIER: FormatSegment =
            FormatSegment::Argument { radix: Radix::Character, width: None, signed: false };
        let mut literals = StringPool::default();
        let mut segments = FormatString::new();
        // `None` is the operand of a `%c` that prints a brace.
        let mut operands = Vec::new();
        for &segment in format {
            let FormatSegment::Literal(text) = segment else {
                segments.push(segment);
                if matches!(segment, FormatSegment::Argument { .. }) {
                    operands.push(arguments.next());
                }

                continue;
            };
            let mut rest = &self.module.body.format_strings[text];
            while let Some(offset) = rest.find("{{") {
                segments.extend([FormatSegment::Literal(literals.add_string(&rest[..offset])), BRACE_SPECIFIER]);
                operands.push(None);
                rest = &rest[offset + 1..];
            }
            segments.push(FormatSegment::Literal(literals.add_string(rest)));
        }
        let text = print_format_string(&segments, &literals, ["{{SimulationTime}}", "{{HierarchicalModuleName}}"]);
        append_format!(&mut self.output, ", {}", StringLiteralDisplay(&text, '"'));
        for operand in operands {
            match operand {
                Some(argument) => self.emit_str(", ").emit_expression(argument),
                None => self.emit_str(", ").emit_str(BRACE_LITERAL),
            };
        }
    }
}
