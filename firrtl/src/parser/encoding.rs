//! Decodes the source as UTF-8, and diagnoses input in any other format.

use std::ops::Range;

use fircone_base::{Diagnostic, Source, Span};

use crate::Code;
use crate::builder::DiagnosticResult;

/// Converts an I/O error on the source to a diagnostic.
pub fn make_read_error(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::NotFirrtl, format!("cannot read the input: {error}"))
}

/// Reads `range` of `source` as UTF-8, using `buffer` as storage if needed.
pub fn read_utf8<'a>(source: &'a dyn Source, range: Range<u64>, buffer: &'a mut Vec<u8>) -> DiagnosticResult<&'a str> {
    let start = range.start;
    if range.end - start > u64::from(u32::MAX >> 1) {
        let error = Diagnostic::new(Code::Limit, "module source exceeds the limit of 2 GiB");
        return Err(error
            .with_label(Span::from_statement_start(start), "")
            .with_help("split the module into several modules"));
    }
    str::from_utf8(source.read_range(range, buffer).map_err(make_read_error)?).map_err(|error| {
        let span = Span { start: start + error.valid_up_to() as u64, length: 1 };
        Diagnostic::new(Code::NotFirrtl, "invalid UTF-8 byte").with_label(span, "").with_help("save the file as UTF-8")
    })
}

/// Checks from its first bytes that `source` can be FIRRTL, and returns the offset after any byte order mark.
pub fn check_encoding(source: &dyn Source) -> DiagnosticResult<u64> {
    let mut buffer = Vec::new();
    let prefix = source.read_range(0..4096, &mut buffer).map_err(make_read_error)?;
    let (description, help) = match prefix {
        [] => ("empty", "check that the generator of the input has run"),
        [0x1f, 0x8b, ..] => ("compressed with gzip", "decompress the file, or pipe it from `zcat`"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", "decompress the file, or pipe it from `xzcat`"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with zstd", "decompress the file, or pipe it from `zstdcat`"),
        [b'B', b'Z', b'h', ..] => ("compressed with bzip2", "decompress the file, or pipe it from `bzcat`"),
        [b'P', b'K', 3, 4, ..] => ("a zip archive", "extract the `.fir` file"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => ("UTF-16 text", "save the file as UTF-8"),
        _ if prefix.contains(&0) => ("binary data, not FIRRTL text", "pass the `.fir` file that Chisel writes"),
        _ if prefix.trim_ascii_end().contains(&b'\r') && !prefix.trim_ascii_end().contains(&b'\n') => {
            ("text with CR-only line endings", "save the file with LF or CRLF line endings")
        }
        _ => return Ok(if prefix.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }),
    };
    Err(Diagnostic::new(Code::NotFirrtl, format!("the input is {description}")).with_help(help))
}
