//! Parses the `@[Foo.scala 12:3]` locator at the end of a statement, and reads the source line that it names.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use fircone_base::Location;

use super::{SourceExcerpt, SourceLocation};

/// Splits `line` into its statement and the location in its locator. Ignores a locator or comment before `start`.
pub(super) fn split_locator(line: &[u8], start: usize) -> (&[u8], Option<SourceLocation>) {
    let mut quote = None;
    let mut escaped = false;
    for (index, &byte) in line.iter().enumerate() {
        match (quote, byte) {
            _ if std::mem::take(&mut escaped) => {}
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) if byte == open => quote = None,
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b';') if index > start => return (line[..index].trim_ascii_end(), None),
            (None, b'@') if index >= start && line.get(index + 1) == Some(&b'[') => {
                return (
                    line[..index].trim_ascii_end(),
                    parse_first_location(&String::from_utf8_lossy(&line[index + 2..])),
                );
            }
            _ => {}
        }
    }
    (line, None)
}

/// Returns the first location of `locator`, which is source text and so still has its escapes.
pub(super) fn parse_first_location(locator: &str) -> Option<SourceLocation> {
    let Location { file, line, column } = Location::parse_first(locator)?;
    let file = file.replace("\\]", "]").replace("\\\\", "\\");
    let line = line.parse::<u64>().ok().filter(|&line| line > 0)?;
    let column = column.unwrap_or("1").parse::<u64>().ok()?;
    Some(SourceLocation { file, line, column: column.max(1), excerpt: None })
}

/// Searches for the file of `location` in the working directory, and then in `directories`.
///
/// If the file is found, sets the path of `location` to one that opens from the working directory, and reads its excerpt.
pub(super) fn resolve_source_file(location: &mut SourceLocation, directories: &[PathBuf]) {
    let candidates = directories.iter().map(|directory| directory.join(&location.file));
    if let Some(path) = std::iter::once(PathBuf::from(&location.file)).chain(candidates).find(|path| path.is_file()) {
        location.excerpt = read_excerpt(&path, location);
        location.file = path.to_string_lossy().into();
    }
}

/// Returns the line of `location` in the file at `path`.
fn read_excerpt(path: &Path, location: &SourceLocation) -> Option<SourceExcerpt> {
    let line = BufReader::new(File::open(path).ok()?).split(b'\n').nth(location.line as usize - 1)?.ok()?;
    let line = String::from_utf8_lossy(line.trim_ascii_end());
    let start = line.char_indices().nth(location.column as usize - 1).map_or(line.len(), |(index, _)| index);
    // The column is that of the operator or method that generated the statement, so highlight that token.
    let is_identifier_character = |character: char| character.is_alphanumeric() || character == '_';
    let is_identifier = line[start..].starts_with(is_identifier_character);
    let is_token_end = |character: char| {
        is_identifier_character(character) != is_identifier
            || character.is_whitespace()
            || "()[]{},".contains(character)
    };
    let length = line[start..].find(is_token_end).unwrap_or(line.len() - start);
    Some(SourceExcerpt::new(line.as_bytes(), start..start + length))
}
