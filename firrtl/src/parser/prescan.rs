//! Finds the source range of each top-level declaration, so that modules can be parsed in parallel.
//!
//! The source is scanned in fixed-size chunks, in parallel. Only the start of each line is examined.

use std::io;
use std::ops::Range;

use fircone_base::{Source, byte_scan};
use rayon::prelude::*;

use super::lexer::measure_indentation;

const CHUNK_BYTES: u64 = 128 << 10;
/// The initial number of bytes read past a chunk. It doubles while the chunk's last line header is truncated.
const CHUNK_OVERLAP_BYTES: u64 = 8 << 10;

/// The keywords that start a module or class.
pub const MODULE_KEYWORDS: [&str; 6] = ["module", "extmodule", "intmodule", "class", "extclass", "public"];
/// The keywords that start any other top-level declaration.
pub const NON_MODULE_KEYWORDS: [&str; 7] = ["layer", "declgroup", "type", "option", "formal", "simulation", "domain"];

/// The location of a top-level declaration.
pub struct DeclarationRange {
    /// The source offsets of the declaration, in whole lines.
    pub range: Range<u64>,
    /// The indentation of the first line.
    pub indent: u32,
    /// An upper bound on the source offset at which the ports end.
    pub ports_end_offset: u64,
    /// The first line, if the declaration is a module or class.
    pub module_line: Option<String>,
}

enum PrescannedLine {
    Module { indent: u32, header: String },
    OtherDeclaration { indent: u32 },
    Statement,
}

/// Returns the top-level declarations of `source` in order. Each range extends to the start of the next.
pub fn prescan_declarations(source: &dyn Source) -> io::Result<Vec<DeclarationRange>> {
    let chunks = (0..source.get_size().div_ceil(CHUNK_BYTES)).into_par_iter();
    let lines_by_chunk: Vec<_> = chunks
        .map_init(Vec::new, |buffer, chunk_index| scan_chunk(source, chunk_index * CHUNK_BYTES, buffer))
        .collect::<io::Result<_>>()?;
    let mut declarations: Vec<DeclarationRange> = Vec::new();
    // A non-module keyword indented deeper than the current declaration is nested in that declaration.
    let mut current_indent = u32::MAX;
    for (offset, line) in lines_by_chunk.into_iter().flatten() {
        if matches!(line, PrescannedLine::Statement)
            && let Some(last) = declarations.last_mut()
        {
            last.ports_end_offset = last.ports_end_offset.min(offset);
        }
        let (indent, module_line) = match line {
            PrescannedLine::Module { indent, header } => (indent, Some(header)),
            PrescannedLine::OtherDeclaration { indent } if indent <= current_indent => (indent, None),
            _ => continue,
        };
        current_indent = indent;
        if let Some(last) = declarations.last_mut() {
            last.range.end = offset;
            last.ports_end_offset = last.ports_end_offset.min(offset);
        }
        declarations.push(DeclarationRange {
            range: offset..source.get_size(),
            indent,
            ports_end_offset: source.get_size(),
            module_line,
        });
    }
    Ok(declarations)
}

/// Classifies the lines that follow a line break in the chunk at `start`, and returns them with their source offsets.
///
/// Of consecutive statements, only the first is returned.
fn scan_chunk(source: &dyn Source, start: u64, buffer: &mut Vec<u8>) -> io::Result<Vec<(u64, PrescannedLine)>> {
    let mut overlap = CHUNK_OVERLAP_BYTES;
    let bytes = loop {
        let end = start + CHUNK_BYTES + overlap;
        let bytes = source.read_range(start..end, buffer)?;
        if end >= source.get_size() || !is_last_header_truncated(bytes) {
            break bytes;
        }
        overlap *= 2;
    };
    let mut lines = Vec::new();
    let chunk = &bytes[..bytes.len().min(CHUNK_BYTES as usize)];
    let find_line_break = |position: usize| {
        let distance = byte_scan::count_matching_prefix(&chunk[position..], |block| !block.match_byte(b'\n'));
        if position + distance < chunk.len() { Some(position + distance) } else { None }
    };
    for line_break in std::iter::successors(find_line_break(0), |&line_break| find_line_break(line_break + 1)) {
        let include_statements = !matches!(lines.last(), Some((_, PrescannedLine::Statement)));
        if let Some(line) = classify_line(&bytes[line_break + 1..], include_statements) {
            lines.push((start + line_break as u64 + 1, line));
        }
    }
    Ok(lines)
}

/// Returns `true` if the last line that starts in the chunk has no colon or line break within `bytes`.
fn is_last_header_truncated(bytes: &[u8]) -> bool {
    let line_break = memchr::memrchr(b'\n', &bytes[..CHUNK_BYTES as usize]);
    line_break.is_some_and(|index| memchr::memchr2(b'\n', b':', &bytes[index + 1..]).is_none())
}

/// Classifies `line` by its first keyword. Statements are recognized only if `include_statements` is set.
fn classify_line(line: &[u8], include_statements: bool) -> Option<PrescannedLine> {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let (indent_bytes, indent) = measure_indentation(line);
    let text = &line[indent_bytes..];
    // Fast path: no declaration starts like `node`, `wire`, `when`, `connect` or a temporary's name.
    if !include_statements && matches!(text, [b'n' | b'w' | b'_', ..] | [b'c', b'o', ..]) {
        return None;
    }
    let (keyword, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_lowercase()).count());
    // A keyword used as a signal name is not followed by an identifier.
    let after_keyword = &rest[rest.iter().take_while(is_blank).count()..];
    let has_identifier =
        after_keyword.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'`'));
    if after_keyword.len() == rest.len() || !has_identifier || after_keyword.starts_with(b"is invalid") {
        return None;
    }
    let is_one_of = |keywords: &[&str]| keywords.iter().any(|candidate| candidate.as_bytes() == keyword);
    if is_one_of(&MODULE_KEYWORDS) {
        let length = memchr::memchr2(b'\n', b':', text).unwrap_or(text.len());
        let header = String::from_utf8_lossy(&line[..indent_bytes + length]).into();
        Some(PrescannedLine::Module { indent, header })
    } else if is_one_of(&NON_MODULE_KEYWORDS) {
        Some(PrescannedLine::OtherDeclaration { indent })
    } else if include_statements && is_one_of(&["node", "wire", "inst", "reg", "connect", "when"]) {
        Some(PrescannedLine::Statement)
    } else {
        None
    }
}
