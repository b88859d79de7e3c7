//! Parses the files of `$readmemh` and `$readmemb` (IEEE 1800-2023, 21.4).

use fircone_hw::Bits;
use num_bigint::BigUint;

/// The number of characters of a malformed token that an error shows.
const MAX_SHOWN_CHARACTERS: usize = 40;

/// Calls `write_word` with the address and the low `width` bits of each word of `text`. An `x` or `z` digit is zero.
///
/// # Errors
/// Returns a message with the line number if a token is not a number in `radix` or an address is not below `depth`.
pub fn parse_memory_file(
    text: &str,
    radix: u32,
    depth: u64,
    width: u32,
    mut write_word: impl FnMut(u64, &Bits),
) -> Result<(), String> {
    let is_separator = |character: char| character.is_whitespace() || character == '\u{feff}';
    let mut address = 0;
    let mut rest = text.trim_start_matches(is_separator);
    while !rest.is_empty() {
        let make_error = |reason: String| {
            let line_number = text[..text.len() - rest.len()].matches('\n').count() + 1;
            format!("line {line_number}: {reason}")
        };
        let token_length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").ok_or_else(|| make_error("expected `*/` to close the comment".into()))? + "/**/".len()
        } else {
            let ends_token =
                |&(offset, character): &(usize, char)| is_separator(character) || (character == '/' && offset > 0);
            let token = &rest[..rest.char_indices().find(ends_token).map_or(rest.len(), |(offset, _)| offset)];
            if let Some(digits) = token.strip_prefix('@') {
                address = parse_number(digits, 16).map_err(make_error)?.try_into().unwrap_or(u64::MAX);
            } else if address < depth {
                write_word(address, &Bits::from_big(width, parse_number(token, radix).map_err(make_error)?));
                address += 1;
            } else {
                return Err(make_error(format!("expected an address below the depth {depth}, found {address}")));
            }
            token.len()
        };
        rest = rest[token_length..].trim_start_matches(is_separator);
    }
    Ok(())
}

fn parse_number(token: &str, radix: u32) -> Result<BigUint, String> {
    let digits = token.replace('_', "").replace(['x', 'X', 'z', 'Z', '?'], "0");
    let is_valid = digits.chars().all(|digit| digit.is_digit(radix));
    is_valid.then(|| BigUint::parse_bytes(digits.as_bytes(), radix)).flatten().ok_or_else(|| {
        let shown: String = token.chars().take(MAX_SHOWN_CHARACTERS).collect();
        format!("expected a number in base {radix}, found `{}`", shown.escape_debug())
    })
}
