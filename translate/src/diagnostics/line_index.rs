//! Maps a byte offset to its line, column and source excerpt. The input is reread in blocks, never held whole.

use std::io;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;

use super::{ResolvedLabel, SourceLocation, locator, sanitize_control_characters};
use crate::input::SourceFile;

/// Newlines are counted in blocks of this size.
const BLOCK_BYTES: u64 = 1 << 18;
/// The maximum distance from an offset at which the start or end of its line is searched for.
const MAX_LINE_BYTES: u64 = 1 << 24;
/// The maximum length of an excerpt before the highlighted range.
const MAX_PREFIX_BYTES: usize = 60;
/// The maximum length of the highlighted range of an excerpt.
const MAX_HIGHLIGHT_BYTES: usize = 100;
/// The maximum length of an excerpt after the highlighted range.
const MAX_SUFFIX_BYTES: usize = 40;

/// A source line, truncated if it is long.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SourceExcerpt {
    pub text: String,
    /// The bytes of `text` to underline.
    pub highlight_range: Range<usize>,
}

impl SourceExcerpt {
    /// Returns the excerpt of `line` around the bytes in `highlight`. A truncated end is marked with `...`.
    pub fn new(line: &[u8], highlight: Range<usize>) -> SourceExcerpt {
        let floor_char_boundary = |mut index: usize| {
            while index > 0 && line.get(index).is_some_and(|&byte| is_utf8_continuation(byte)) {
                index -= 1;
            }
            index
        };
        let is_short = line.len() <= MAX_PREFIX_BYTES + MAX_HIGHLIGHT_BYTES + MAX_SUFFIX_BYTES;
        let get_limit = |max_bytes: usize| if is_short { line.len() } else { max_bytes };
        let highlight_end = highlight.end.min(highlight.start + get_limit(MAX_HIGHLIGHT_BYTES));
        let excerpt_start = floor_char_boundary(highlight.start.saturating_sub(get_limit(MAX_PREFIX_BYTES)));
        let excerpt_end = floor_char_boundary(line.len().min(highlight_end + get_limit(MAX_SUFFIX_BYTES)));
        let start = floor_char_boundary(highlight.start);
        let end = floor_char_boundary(highlight_end);

        let decode = |range: Range<usize>| sanitize_control_characters(&String::from_utf8_lossy(&line[range]));
        let get_ellipsis = |is_truncated: bool| if is_truncated { "..." } else { "" };
        let prefix = format!("{}{}", get_ellipsis(excerpt_start > 0), decode(excerpt_start..start));
        let highlighted = decode(start..end);
        // An empty range at the end of the line needs a character to underline.
        let suffix = if highlighted.is_empty() && end == excerpt_end { " ".into() } else { decode(end..excerpt_end) };
        let length = if highlighted.is_empty() { suffix.ceil_char_boundary(1) } else { highlighted.len() };
        SourceExcerpt {
            highlight_range: prefix.len()..prefix.len() + length,
            text: prefix + &highlighted + &suffix + get_ellipsis(excerpt_end < line.len()),
        }
    }
}

fn is_utf8_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// A lazily built index of the newlines of one file.
pub(super) struct LineIndex<'a> {
    file: &'a SourceFile<'a>,
    /// The number of newlines before each block that has been counted.
    cumulative_newline_counts: Vec<u64>,
    buffer: Vec<u8>,
}

impl<'a> LineIndex<'a> {
    pub fn new(file: &'a SourceFile<'a>) -> LineIndex<'a> {
        LineIndex { file, cumulative_newline_counts: vec![0], buffer: Vec::new() }
    }

    pub fn start_offset(&self) -> u64 {
        self.file.start_offset
    }

    /// Returns the location, excerpt and locator of `label`, whose span must start in this file.
    pub fn resolve_label(&mut self, label: &fircone_base::Label) -> io::Result<ResolvedLabel> {
        let offset = (label.span.start - self.file.start_offset).min(self.file.source.get_size());
        let line_number = self.count_newlines_before(offset)? + 1;
        let (line, start) = self.read_line_at(offset)?;
        let (statement, origin) = locator::split_locator(&line, start);
        let end = match label.span.length {
            0 => statement.len().max(start),
            length => line.len().min(start + length as usize),
        };
        let excerpt = SourceExcerpt::new(if end <= statement.len() { statement } else { &line }, start..end);
        let column = line[..start].iter().filter(|&&byte| !is_utf8_continuation(byte)).count() as u64 + 1;
        let location =
            SourceLocation { file: self.file.name.clone(), line: line_number, column, excerpt: Some(excerpt) };
        Ok(ResolvedLabel { place: location, length: end - start, message: label.message.clone(), origin })
    }

    fn count_newlines_before(&mut self, offset: u64) -> io::Result<u64> {
        let source = &self.file.source;
        let count_newlines =
            |buffer: &mut Vec<u8>, range| Ok(memchr_iter(b'\n', source.read_range(range, buffer)?).count() as u64);
        let counted_blocks = self.cumulative_newline_counts.len() as u64 - 1;
        let block = offset / BLOCK_BYTES;
        let blocks =
            (counted_blocks..block).into_par_iter().map(|block| block * BLOCK_BYTES..(block + 1) * BLOCK_BYTES);
        let mut total = self.cumulative_newline_counts[counted_blocks as usize];
        for newlines in blocks.map_init(Vec::new, count_newlines).collect::<io::Result<Vec<_>>>()? {
            total += newlines;
            self.cumulative_newline_counts.push(total);
        }
        Ok(self.cumulative_newline_counts[block as usize]
            + count_newlines(&mut self.buffer, block * BLOCK_BYTES..offset)?)
    }

    /// Returns the line that contains `offset`, without terminator or byte order mark, and the index of `offset` in it.
    fn read_line_at(&mut self, offset: u64) -> io::Result<(Vec<u8>, usize)> {
        let mut radius = 1 << 10;
        loop {
            let window_start = offset.saturating_sub(radius);
            let window = self.file.source.read_range(window_start..offset + radius, &mut self.buffer)?;
            let (before, after) = window.split_at((offset - window_start) as usize);
            let start = memrchr(b'\n', before);
            let end = memchr(b'\n', after);
            let is_complete =
                (start.is_some() || window_start == 0) && (end.is_some() || (after.len() as u64) < radius);
            if is_complete || radius >= MAX_LINE_BYTES {
                let before = &before[start.map_or(0, |newline| newline + 1)..];
                let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
                return Ok(([before, after[..end.unwrap_or(after.len())].trim_ascii_end()].concat(), before.len()));
            }
            radius *= 4;
        }
    }
}
