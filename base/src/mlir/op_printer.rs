//! Prints operations by interpreting their assembly formats.
//!
//! The caller adds the fields of a pending operation and then prints it with a format:
//! `printer.add_operands([value]).add_attribute(&3).print_operation(format, location)`.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::assembly_format::{FormatElement, find_anchor_element, parse_format_elements};
use super::{AssemblyFormat, Print};
use crate::{Location, StringId, StringPool};

/// The maximum indentation, which keeps the output size linear in the nesting depth.
const INDENT: &str = "                                                                ";

/// An SSA value in the output. Both ids refer to [`OpPrinter::strings`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PrintedValue {
    /// The name, including the `%`.
    pub name: StringId,
    /// The type.
    pub ty: StringId,
}

/// An MLIR output buffer, with the fields of the pending operation.
#[derive(Default)]
pub struct OpPrinter {
    /// The output so far.
    pub text: String,
    /// The names and types of the values.
    pub strings: StringPool,
    /// The region nesting depth of the next line.
    pub depth: usize,
    value_count: u32,
    /// The number of operations printed, which makes the names of their local values unique.
    operation_count: u32,
    results: Vec<PrintedValue>,
    operands: Vec<PrintedValue>,
    list_operands: Vec<PrintedValue>,
    list_ends: VecDeque<usize>,
    /// The range of `list_operands` whose names have been printed, but not their types.
    untyped_operands: Range<usize>,
    attributes: Vec<Range<usize>>,
    scratch: String,
    dictionary: String,
    /// The parsed elements of each syntax used so far, so that each is parsed only once.
    parsed_formats: FxHashMap<&'static str, Vec<FormatElement>>,
}

impl OpPrinter {
    /// Creates a printer at region nesting depth `depth`.
    pub fn new(depth: usize) -> OpPrinter {
        OpPrinter { depth, ..OpPrinter::default() }
    }

    /// Adds the text that `print` writes to the string pool, and returns its id.
    pub fn add_string(&mut self, print: impl FnOnce(&mut String)) -> StringId {
        let start = self.scratch.len();
        print(&mut self.scratch);
        let id = self.strings.add_string(&self.scratch[start..]);
        self.scratch.truncate(start);
        id
    }

    /// Creates a value whose name is `prefix` followed by a unique number.
    pub fn create_numbered_value(&mut self, prefix: &str, ty: StringId) -> PrintedValue {
        let number = self.value_count;
        self.value_count += 1;
        let name = self.add_string(|out| {
            out.push_str(prefix);
            number.print(out);
        });
        PrintedValue { name, ty }
    }

    /// Creates a value whose name is `parts` joined by dots.
    pub fn create_named_value(&mut self, parts: &[&str], ty: StringId) -> PrintedValue {
        let name = self.add_string(|out| {
            for (index, part) in parts.iter().enumerate() {
                out.push(if index == 0 { '%' } else { '.' });
                out.push_str(part);
            }
        });
        PrintedValue { name, ty }
    }

    /// Adds a result to the pending operation.
    pub fn add_result(&mut self, value: PrintedValue) -> &mut OpPrinter {
        self.results.push(value);
        self
    }

    /// Adds fixed operands to the pending operation.
    pub fn add_operands(&mut self, values: impl IntoIterator<Item = PrintedValue>) -> &mut OpPrinter {
        self.operands.extend(values);
        self
    }

    /// Adds a variadic operand list to the pending operation.
    pub fn add_operand_list(&mut self, values: impl IntoIterator<Item = PrintedValue>) -> &mut OpPrinter {
        self.list_operands.extend(values);
        self.list_ends.push_back(self.list_operands.len());
        self
    }

    /// Adds a positional attribute to the pending operation.
    pub fn add_attribute(&mut self, value: &(impl Print + ?Sized)) -> &mut OpPrinter {
        self.add_attribute_with(|out| value.print(out))
    }

    /// Adds a positional attribute to the pending operation. `None` omits its optional group.
    pub fn add_optional_attribute(&mut self, value: Option<impl Print>) -> &mut OpPrinter {
        self.add_attribute_with(|out| {
            if let Some(value) = value {
                value.print(out);
            }
        })
    }

    /// Adds the positional attribute that `print` writes to the pending operation.
    pub fn add_attribute_with(&mut self, print: impl FnOnce(&mut String)) -> &mut OpPrinter {
        let start = self.scratch.len();
        print(&mut self.scratch);
        self.attributes.push(start..self.scratch.len());
        self
    }

    /// Adds the entry `key` to the pending dictionary, unless `value` is the default.
    pub fn add_dictionary_entry(&mut self, key: &str, value: &(impl Print + ?Sized)) -> &mut OpPrinter {
        if !value.is_default() {
            self.dictionary.extend([if self.dictionary.is_empty() { "{" } else { ", " }, key, " = "]);
            value.print(&mut self.dictionary);
        }
        self
    }

    /// Prints the pending operation in `format`, followed by `location` and a newline.
    pub fn print_operation(&mut self, format: impl Into<AssemblyFormat>, location: &str) {
        self.begin_operation(format).print_location(location).write_str("\n");
    }

    /// Prints the pending operation in `format`, leaving the line open for custom syntax.
    pub fn begin_operation(&mut self, format: impl Into<AssemblyFormat>) -> &mut OpPrinter {
        let AssemblyFormat(head, syntax) = format.into();
        self.write_indent();
        if head.starts_with('%') {
            self.print_syntax(head);
        } else {
            if !self.results.is_empty() {
                write_comma_separated(&mut self.text, &self.strings, self.results.iter().map(|value| value.name));
                self.write_str(" = ");
            }
            self.write_str(head);
        }
        self.write_str(" ").print_syntax(syntax);
        self.text.truncate(self.text.trim_ascii_end().len());
        self.results.clear();
        self.operands.clear();
        self.list_operands.clear();
        self.list_ends.clear();
        self.attributes.clear();
        self.scratch.clear();
        self.untyped_operands = 0..0;
        self.operation_count += 1;
        self
    }

    fn print_syntax(&mut self, text: &'static str) {
        let mut parsed_formats = std::mem::take(&mut self.parsed_formats);
        self.print_elements(parsed_formats.entry(text).or_insert_with(|| parse_format_elements(text)));
        self.parsed_formats = parsed_formats;
    }

    fn print_elements(&mut self, elements: &[FormatElement]) {
        for element in elements {
            let OpPrinter { text, strings, untyped_operands: untyped, .. } = self;
            match *element {
                FormatElement::Literal(line) if line.ends_with('\n') => _ = self.write_str(line).write_indent(),
                // Avoid a double space around an omitted group.
                FormatElement::Literal(" ") if text.ends_with(' ') => {}
                FormatElement::Literal(" ") => text.push(' '),
                FormatElement::Literal(literal) => text.push_str(literal),
                FormatElement::Operand(index) => text.push_str(&strings[self.operands[index].name]),
                FormatElement::OperandType(index) => text.push_str(&strings[self.operands[index].ty]),
                FormatElement::LocalValue(letter) => {
                    text.extend(['%', '.', char::from(letter)]);
                    self.operation_count.print(text);
                }
                FormatElement::OperandList => {
                    let list = untyped.end..self.list_ends.pop_front().unwrap_or(untyped.end);
                    untyped.end = list.end;
                    write_comma_separated(text, strings, self.list_operands[list].iter().map(|value| value.name));
                }
                FormatElement::OperandListTypes => {
                    write_comma_separated(
                        text,
                        strings,
                        self.list_operands[untyped.clone()].iter().map(|value| value.ty),
                    );
                    untyped.start = untyped.end;
                }
                FormatElement::Results => {
                    write_comma_separated(text, strings, self.results.iter().map(|value| value.name))
                }
                FormatElement::ResultTypes => {
                    write_comma_separated(text, strings, self.results.iter().map(|value| value.ty))
                }
                FormatElement::Attribute(index) => text.push_str(&self.scratch[self.attributes[index].clone()]),
                FormatElement::Dictionary => {
                    text.truncate(text.trim_end_matches(' ').len());
                    self.print_dictionary(" ");
                }
                FormatElement::Optional(ref group) => match find_anchor_element(group) {
                    Some(FormatElement::OperandList)
                        if self.list_ends.front().is_none_or(|&end| end == untyped.end) =>
                    {
                        self.list_ends.pop_front();
                    }
                    Some(FormatElement::Results | FormatElement::ResultTypes) if self.results.is_empty() => {}
                    Some(&FormatElement::OperandType(index)) if self.operands[index].ty == self.operands[0].ty => {}
                    Some(FormatElement::OperandListTypes) if untyped.start == untyped.end => {}
                    Some(&FormatElement::Attribute(index))
                        if self.attributes.get(index).is_none_or(Range::is_empty) => {}
                    _ => self.print_elements(group),
                },
            }
        }
    }

    /// Writes the indentation of the current depth.
    fn write_indent(&mut self) -> &mut OpPrinter {
        self.write_str(&INDENT[..INDENT.len().min(self.depth * 2)])
    }

    /// Writes `text` verbatim.
    #[inline(always)]
    pub fn write_str(&mut self, text: &str) -> &mut OpPrinter {
        self.text.push_str(text);
        self
    }

    /// Writes `value` directly to the output.
    pub fn print_attribute(&mut self, value: &(impl Print + ?Sized)) -> &mut OpPrinter {
        value.print(&mut self.text);
        self
    }

    /// Writes the pooled string `id`, such as the name or type of a value.
    pub fn write_pooled_str(&mut self, id: StringId) -> &mut OpPrinter {
        self.text.push_str(&self.strings[id]);
        self
    }

    /// Writes `open`, the comma-separated `elements`, and `close`.
    pub fn print_delimited_list<T>(
        &mut self,
        [open, close]: [&str; 2],
        elements: impl IntoIterator<Item = T>,
        mut print_item: impl FnMut(&mut OpPrinter, T),
    ) -> &mut OpPrinter {
        self.write_str(open);
        for (index, element) in elements.into_iter().enumerate() {
            print_item(self.write_str(if index > 0 { ", " } else { "" }), element);
        }
        self.write_str(close)
    }

    /// Writes `prefix` and the pending dictionary, unless the dictionary is empty.
    pub fn print_dictionary(&mut self, prefix: &str) -> &mut OpPrinter {
        if !self.dictionary.is_empty() {
            self.text.extend([prefix, &self.dictionary, "}"]);
            self.dictionary.clear();
        }
        self
    }

    /// Writes `locator` as a file, line and column location if it has exactly that syntax, and otherwise as a name
    /// location.
    pub fn print_location(&mut self, locator: &str) -> &mut OpPrinter {
        if locator.is_empty() {
            return self;
        }
        // MLIR reads a line or column number into 32 bits.
        const MAX_DIGITS: usize = 9;
        self.write_str(" loc(");
        match Location::parse(locator) {
            Some(Location { file, line, column: Some(column) }) if line.len().max(column.len()) <= MAX_DIGITS => {
                self.print_attribute(file).write_str(":").write_str(line).write_str(":").write_str(column)
            }
            _ => self.print_attribute(locator),
        };
        self.write_str(")")
    }

    /// Writes the opening brace of a region and a newline, and increments the depth.
    pub fn open_region(&mut self) -> &mut OpPrinter {
        self.depth += 1;
        self.write_str(" {\n")
    }

    /// Decrements the depth, and writes the indented closing brace of a region.
    pub fn close_region(&mut self) -> &mut OpPrinter {
        self.depth -= 1;
        self.write_indent().write_str("}")
    }
}

fn write_comma_separated(text: &mut String, strings: &StringPool, parts: impl Iterator<Item = StringId>) {
    for (index, part) in parts.enumerate() {
        if index > 0 {
            text.push_str(", ");
        }
        text.push_str(&strings[part]);
    }
}
