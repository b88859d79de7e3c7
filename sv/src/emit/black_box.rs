//! Emits the source files of external modules.
//!
//! Single-file output must compile without any other file. There, an `include` of another black box is replaced by that
//! black box's text, and a file that is not a Verilog source of its own becomes a comment.

use std::ffi::OsStr;
use std::path::Path;

use fircone_hw::BlackBox;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::line_writer::LineWriter;

/// The maximum nesting depth of expanded `include` directives. A deeper directive is emitted unchanged.
const MAX_INCLUDE_DEPTH: usize = 64;

/// The maximum number of bytes that are included into one file, as a multiple of the size of all black boxes. Any
/// further directive is emitted unchanged.
const MAX_EXPANSION_FACTOR: usize = 64;

/// Emits `text` unchanged, with a final newline.
pub fn emit_verbatim_text(out: &mut LineWriter, text: &str) {
    out.write_str(text).write_str(if text.ends_with('\n') { "" } else { "\n" });
}

/// The `include` directives between the black boxes of a design.
pub struct IncludeTable<'a> {
    black_boxes: &'a [BlackBox],
    indices_by_name: FxHashMap<&'a str, usize>,
    /// The names in all `include` directives.
    included_names: FxHashSet<&'a str>,
    total_byte_count: usize,
}

impl<'a> IncludeTable<'a> {
    pub fn new(black_boxes: &'a [BlackBox]) -> IncludeTable<'a> {
        let lines = black_boxes.iter().flat_map(|black_box| black_box.text.lines());
        IncludeTable {
            black_boxes,
            indices_by_name: black_boxes.iter().zip(0..).map(|(black_box, index)| (&*black_box.name, index)).collect(),
            included_names: lines.filter_map(parse_include_directive).map(|(name, _)| name).collect(),
            total_byte_count: black_boxes.iter().map(|black_box| black_box.text.len()).sum(),
        }
    }

    /// Emits the black box at `index` as a section of single-file output.
    pub fn emit_stream_section(&self, out: &mut LineWriter, index: usize) {
        let black_box = &self.black_boxes[index];
        if self.is_verilog_source(black_box) {
            let mut remaining_byte_count = self.total_byte_count * MAX_EXPANSION_FACTOR;
            return self.emit_expanded_text(out, index, &mut Vec::new(), &mut remaining_byte_count);
        }
        for line in black_box.text.lines().flat_map(|line| line.split('\r')) {
            // The bar prevents a tool from reading the line as a pragma.
            out.write_str("// | ").write_str(line).write_str("\n");
        }
    }

    /// Returns `true` if `black_box` is Verilog, other than a header that is emitted in place of its directives.
    fn is_verilog_source(&self, black_box: &BlackBox) -> bool {
        let extension = Path::new(&black_box.name).extension().and_then(OsStr::to_str);
        match extension {
            Some("v" | "sv") => true,
            _ if self.included_names.contains(&*black_box.name) => false,
            Some("vh" | "svh") => true,
            _ => black_box.text.split_whitespace().any(|token| matches!(token, "endmodule" | "endpackage")),
        }
    }

    /// Emits the black box at `index` with its directives expanded. `include_stack` lists the files that include it.
    fn emit_expanded_text(
        &self,
        out: &mut LineWriter,
        index: usize,
        include_stack: &mut Vec<usize>,
        remaining_byte_count: &mut usize,
    ) {
        include_stack.push(index);
        for line in self.black_boxes[index].text.split_inclusive('\n') {
            if let Some((name, trailing_text)) = parse_include_directive(line)
                && let Some(&header_index) = self.indices_by_name.get(name)
                && include_stack.len() < MAX_INCLUDE_DEPTH
                && let Some(byte_count) = remaining_byte_count.checked_sub(self.black_boxes[header_index].text.len())
            {
                *remaining_byte_count = byte_count;
                // A recursive directive is legal only if an include guard makes it empty.
                if !include_stack.contains(&header_index) {
                    self.emit_expanded_text(out, header_index, include_stack, remaining_byte_count);
                }
                emit_verbatim_text(out, trailing_text);
            } else {
                emit_verbatim_text(out, line);
            }
        }
        include_stack.pop();
    }
}

/// Returns the file name and the trailing text of the `include` directive that starts `line`, if there is one.
fn parse_include_directive(line: &str) -> Option<(&str, &str)> {
    let operand = line.trim_start().strip_prefix("`include")?.trim_start().strip_prefix('"')?;
    operand.trim_start_matches("./").split_once('"')
}
