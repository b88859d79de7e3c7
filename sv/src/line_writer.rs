//! A buffer of Verilog text that indents, wraps long lines, and escapes user-supplied strings.
//!
//! A line is written unwrapped while its break points are recorded. Only a line that exceeds the limit is rewritten.

use std::fmt::{Arguments, Write};

use fircone_base::{Location, byte_scan};
use fircone_hw::Bits;

use crate::macros::MacroSet;
use crate::options::{EmitOptions, LocationStyle};

/// Writes one line from a format string. It is too slow for text that is written once per node.
macro_rules! emit_line {
    ($out:expr, $($format:tt)*) => { $out.write_formatted_line(format_args!($($format)*)) };
}
pub(crate) use emit_line;

/// Wider literals are split into a concatenation, because tools limit token length and literal width.
const MAX_LITERAL_WIDTH: u32 = 4096;

/// Tools treat a comment that starts with one of these prefixes as a pragma.
const PRAGMA_PREFIXES: [&str; 8] = ["verilator", "synopsys", "synthesis", "pragma", "cadence", "ambit", "vcs", "slang"];

/// The kind of a break point. At equal bracket depth, an earlier variant is preferred.
#[derive(Clone, Copy)]
pub enum BreakKind {
    /// Between a condition and the statement that it guards.
    Statement,
    /// Between items, or before the last arm of a mux.
    Item,
    /// Before the first arm of a mux.
    Arm,
    /// Between the terms of a chain of one logical or bitwise operator.
    Term,
    /// Before any other binary operator.
    Operator,
    /// After an assignment operator.
    Clause,
}

#[derive(Clone, Copy)]
struct BreakPoint {
    column: usize,
    depth: u32,
    kind: BreakKind,
}

/// An output buffer with the state of its current line.
pub struct LineWriter {
    /// The text written so far.
    pub text: String,
    /// The macros that the text uses.
    pub used_macros: MacroSet,
    indent: usize,
    line_start: usize,
    breaks: Vec<BreakPoint>,
    bracket_depth: u32,
    max_line_length: usize,
    locations: LocationStyle,
    wrap_buffer: String,
}

impl LineWriter {
    pub fn new(options: &EmitOptions) -> LineWriter {
        LineWriter {
            text: String::new(),
            used_macros: MacroSet::empty(),
            indent: 0,
            line_start: 0,
            breaks: Vec::new(),
            bracket_depth: 0,
            max_line_length: if options.lowering.line_length == 0 { usize::MAX } else { options.lowering.line_length },
            locations: if options.locations { options.lowering.locations } else { LocationStyle::None },
            wrap_buffer: String::new(),
        }
    }

    #[inline(always)]
    pub fn write_str(&mut self, text: &str) -> &mut LineWriter {
        self.text.push_str(text);
        self
    }

    pub fn write_number(&mut self, number: impl itoa::Integer) -> &mut LineWriter {
        self.write_str(itoa::Buffer::new().format(number))
    }

    pub fn write_formatted(&mut self, text: Arguments<'_>) -> &mut LineWriter {
        self.text.write_fmt(text).expect("writing to a `String` cannot fail");
        self
    }

    /// Writes a space at which the line may break.
    pub fn write_break(&mut self, kind: BreakKind) -> &mut LineWriter {
        self.breaks.push(BreakPoint { column: self.text.len() - self.line_start, depth: self.bracket_depth, kind });
        self.write_str(" ")
    }

    /// Writes a comma and a break point.
    pub fn write_comma(&mut self) -> &mut LineWriter {
        self.write_str(",").write_break(BreakKind::Item)
    }

    /// Writes `text`, which ends in an opening bracket.
    pub fn open_bracket(&mut self, text: &str) -> &mut LineWriter {
        self.bracket_depth += 1;
        self.write_str(text)
    }

    /// Writes `text`, which starts with a closing bracket.
    pub fn close_bracket(&mut self, text: &str) -> &mut LineWriter {
        self.bracket_depth -= 1;
        self.write_str(text)
    }

    /// Begins a line at the current indentation.
    pub fn begin_line(&mut self) -> &mut LineWriter {
        self.line_start = self.text.len();
        self.write_spaces(self.indent)
    }

    /// Ends the line, and wraps it if it is too long.
    pub fn end_line(&mut self) -> &mut LineWriter {
        self.end_line_with_location("")
    }

    /// Ends the line like [`LineWriter::end_line`], with `location` as a comment unless it is empty.
    pub fn end_line_with_location(&mut self, location: &str) -> &mut LineWriter {
        if self.text.len() - self.line_start > self.max_line_length && !self.breaks.is_empty() {
            self.wrap_line();
        }
        self.breaks.clear();
        if self.locations != LocationStyle::None && !location.is_empty() {
            self.write_location(location);
        }
        self.write_str("\n")
    }

    pub fn write_line(&mut self, text: &str) -> &mut LineWriter {
        self.begin_line().write_str(text).end_line()
    }

    pub fn write_formatted_line(&mut self, text: Arguments<'_>) -> &mut LineWriter {
        self.begin_line().write_formatted(text).end_line()
    }

    /// Indents the lines that follow.
    pub fn increase_indent(&mut self) -> &mut LineWriter {
        self.indent += 2;
        self
    }

    /// Reverts one [`LineWriter::increase_indent`].
    pub fn decrease_indent(&mut self) -> &mut LineWriter {
        self.indent -= 2;
        self
    }

    /// Begins a region that `SYNTHESIS` excludes.
    pub fn begin_simulation_only(&mut self) -> &mut LineWriter {
        self.write_line("`ifndef SYNTHESIS")
    }

    /// Ends a conditional compilation region.
    pub fn write_endif(&mut self) -> &mut LineWriter {
        self.write_line("`endif")
    }

    /// Begins a declaration with `keyword` and the range for `width` bits, up to its name.
    pub fn begin_declaration(&mut self, keyword: &str, width: u32) -> &mut LineWriter {
        self.begin_line().write_str(keyword);
        if width > 1 { self.write_str(" [").write_number(width - 1).write_str(":0] ") } else { self.write_str(" ") }
    }

    /// Writes the select of `width` bits that starts at bit `low`.
    pub fn write_bit_range(&mut self, low: u32, width: u32) -> &mut LineWriter {
        self.write_str("[");
        if width > 1 {
            self.write_number(low + width - 1).write_str(":");
        }
        self.write_number(low).write_str("]")
    }

    /// Writes `number` as a literal of `width` bits.
    pub fn write_constant(&mut self, width: u32, number: u64) -> &mut LineWriter {
        if width > MAX_LITERAL_WIDTH {
            return self.write_wide_constant(&Bits::new(width, number));
        }
        self.write_number(width).write_str("'h");
        for digit in (0..=number.checked_ilog2().unwrap_or(0) / 4).rev() {
            self.text.push(char::from(b"0123456789ABCDEF"[(number >> (digit * 4)) as usize & 15]));
        }
        self
    }

    /// Writes `bits` as a sized literal of any width.
    pub fn write_wide_constant(&mut self, bits: &Bits) -> &mut LineWriter {
        let width = bits.width();
        if width <= MAX_LITERAL_WIDTH {
            return self.write_formatted(format_args!("{width}'h{:X}", bits.to_big()));
        }
        let bytes = bits.to_big().to_bytes_le();
        let mut parts = bytes.chunks(MAX_LITERAL_WIDTH as usize / 8).rev();
        self.open_bracket("{");
        for index in (0..width.div_ceil(MAX_LITERAL_WIDTH)).rev() {
            let part = if (index as usize) < parts.len() { parts.next().unwrap_or_default() } else { &[] };
            let part_width = MAX_LITERAL_WIDTH.min(width - index * MAX_LITERAL_WIDTH);
            self.write_wide_constant(&Bits::from_big(part_width, num_bigint::BigUint::from_bytes_le(part)));
            if index > 0 {
                self.write_comma();
            }
        }
        self.close_bracket("}")
    }

    /// Writes `text` escaped for a string literal. If `in_format` is set, `%` is doubled.
    ///
    /// Backticks and `/*` are escaped too, because Icarus interprets them in the strings of a skipped `ifdef` branch.
    pub fn write_escaped(&mut self, mut text: &str, in_format: bool) -> &mut LineWriter {
        let is_special = |byte: u8| !(b' '..=b'~').contains(&byte) || matches!(byte, b'"' | b'\\' | b'%' | b'`' | b'/');
        while let Some(index) = text.bytes().position(is_special) {
            let (plain, rest) = text.split_at(index);
            let (special, rest) = rest.split_at(rest.ceil_char_boundary(1));
            self.write_str(plain);
            match special {
                "\n" => self.write_str("\\n"),
                "\t" => self.write_str("\\t"),
                "\"" | "\\" => self.write_str("\\").write_str(special),
                "%" => self.write_str(if in_format { "%%" } else { "%" }),
                "/" if !rest.starts_with('*') => self.write_str("/"),
                _ => special.bytes().fold(&mut *self, |out, byte| out.write_formatted(format_args!("\\{byte:03o}"))),
            };
            text = rest;
        }
        self.write_str(text)
    }

    /// Writes `text` as a string literal.
    pub fn write_quoted(&mut self, text: &str) -> &mut LineWriter {
        self.write_str("\"").write_escaped(text, false).write_str("\"")
    }

    /// Writes an attribute instance on its own line. `text` is user-supplied Verilog, and is not escaped.
    pub fn write_attribute(&mut self, text: &str) -> &mut LineWriter {
        self.begin_line().write_str("(* ").write_str(text).write_str(" *)").end_line()
    }

    fn write_spaces(&mut self, mut count: usize) -> &mut LineWriter {
        const SPACES: &str = "                                ";
        while count > SPACES.len() {
            self.write_str(SPACES);
            count -= SPACES.len();
        }
        self.write_str(&SPACES[..count])
    }

    fn write_location(&mut self, location: &str) {
        let start = location.trim_ascii_start().as_bytes();
        // Comparing the first letter rejects nearly every prefix.
        let initial = start.first().map(u8::to_ascii_lowercase);
        let is_pragma = |prefix: &&str| {
            prefix.bytes().next() == initial
                && start.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
        };
        let is_bracketed = self.locations == LocationStyle::Bracketed
            || PRAGMA_PREFIXES.iter().any(is_pragma)
            || location.ends_with('\\');
        self.write_str("\t// ");
        if is_bracketed {
            self.write_str("@[");
        }
        // Editors and terminals follow `file:line:column`.
        let parsed = Location::parse(location);
        let file = parsed.map_or(location, |parsed| parsed.file);
        if byte_scan::is_all_matching(file, |bytes| bytes.match_range(b' '..=u8::MAX)) {
            self.write_str(file);
        } else {
            self.text.extend(file.chars().map(|character| if character < ' ' { ' ' } else { character }));
        }
        if let Some(Location { line, column, .. }) = parsed {
            self.write_str(":").write_str(line);
            if let Some(column) = column {
                self.write_str(":").write_str(column);
            }
        }
        if is_bracketed {
            self.write_str("]");
        }
    }

    /// Wraps the current line greedily, at the outermost break point that fills at least a third of the width.
    fn wrap_line(&mut self) {
        let mut line = std::mem::take(&mut self.wrap_buffer);
        let breaks = std::mem::take(&mut self.breaks);
        line.clear();
        line.push_str(&self.text[self.line_start..]);
        self.text.truncate(self.line_start);
        let mut start = 0;
        let mut remaining_breaks = &breaks[..];
        let mut available_width = self.max_line_length;
        while line.len() - start > available_width && !remaining_breaks.is_empty() {
            let fitting_count =
                remaining_breaks.iter().take_while(|point| point.column - start <= available_width).count().max(1);
            let rank = |point: &BreakPoint| (point.column - start < available_width / 3, point.depth, point.kind as u8);
            let best_index = (0..fitting_count).rev().min_by_key(|&index| rank(&remaining_breaks[index])).unwrap_or(0);
            let indent = self.indent + 2 + 2 * remaining_breaks[best_index].depth.min(3) as usize;
            self.write_str(&line[start..remaining_breaks[best_index].column]).write_str("\n").write_spaces(indent);
            available_width = self.max_line_length.saturating_sub(indent).max(self.max_line_length / 2);
            start = remaining_breaks[best_index].column + 1;
            remaining_breaks = &remaining_breaks[best_index + 1..];
        }
        self.write_str(&line[start..]);
        self.wrap_buffer = line;
        self.breaks = breaks;
    }
}
