//! Parses format strings into literal segments, format specifiers and substitutions.

use fircone_base::{Diagnostic, StringPool};
use fircone_hw::{FormatSegment, FormatString, Radix};

use crate::Code;

const FORMAT_SPECIFIER_HELP: &str =
    "the format specifiers are `%b`, `%d` and `%x` with an optional width, `%c`, and `%%` for a percent sign";

/// Parses `text`, and adds its literal segments to `strings`. `is_argument_signed` has one entry for each argument.
/// `{{...}}` is literal text unless `allow_substitutions` is set.
///
/// # Errors
/// `text` is malformed or does not match the argument count. The caller adds the source location.
pub(crate) fn parse_format_string(
    text: &str,
    is_argument_signed: &[bool],
    allow_substitutions: bool,
    strings: &mut StringPool,
) -> Result<FormatString, Diagnostic> {
    let mut segments = FormatString::new();
    let mut literal = String::new();
    let mut rest = text;
    let mut specifier_count = 0;
    while let Some(offset) = memchr::memchr2(b'%', b'{', rest.as_bytes()) {
        literal.push_str(&rest[..offset]);
        rest = &rest[offset..];
        let segment = if let Some(suffix) = rest.strip_prefix("%%") {
            literal.push('%');
            rest = suffix;
            continue;
        } else if let Some(specifier) = rest.strip_prefix('%') {
            specifier_count += 1;
            let (segment, suffix) =
                parse_format_specifier(specifier, is_argument_signed.get(specifier_count - 1) == Some(&true))?;
            rest = suffix;
            segment
        } else if allow_substitutions && let Some((name, suffix)) = split_substitution(rest) {
            rest = suffix;
            resolve_substitution(name)?
        } else {
            literal.push('{');
            rest = &rest[1..];
            continue;
        };
        if !literal.is_empty() {
            segments.push(FormatSegment::Literal(strings.add_string(&literal)));
            literal.clear();
        }
        segments.push(segment);
    }
    literal.push_str(rest);
    if !literal.is_empty() {
        segments.push(FormatSegment::Literal(strings.add_string(&literal)));
    }
    if specifier_count != is_argument_signed.len() {
        let message =
            format!("the format string takes {specifier_count} values, but is given {}", is_argument_signed.len());
        return Err(Diagnostic::new(Code::Format, message)
            .with_help("pass one argument for each format specifier; `%%` prints a percent sign"));
    }
    Ok(segments)
}

/// Parses the format specifier at the start of `specifier`, which follows a `%`. Also returns the remaining text.
fn parse_format_specifier(specifier: &str, signed: bool) -> Result<(FormatSegment, &str), Diagnostic> {
    let (digits, rest) = specifier.split_at(specifier.bytes().take_while(u8::is_ascii_digit).count());
    let width = digits.parse::<u16>().ok().map(u32::from);
    let is_width_valid = digits.is_empty() || width.is_some();
    let radix = match rest.chars().next() {
        Some('b') if is_width_valid => Radix::Binary,
        Some('d') if is_width_valid => Radix::Decimal,
        Some('x') if is_width_valid => Radix::Hexadecimal,
        Some('c') if digits.is_empty() => Radix::Character,
        _ => {
            let found: String = specifier.chars().take(digits.len() + 1).flat_map(char::escape_default).collect();
            return Err(Diagnostic::new(Code::Format, format!("unknown format specifier `%{found}`"))
                .with_help(FORMAT_SPECIFIER_HELP));
        }
    };
    Ok((FormatSegment::Argument { radix, width, signed }, &rest[1..]))
}

/// Returns the name in the `{{name}}` at the start of `text`, and the remaining text.
fn split_substitution(text: &str) -> Option<(&str, &str)> {
    let contents = text.strip_prefix("{{")?;
    let (name, rest) = contents.split_at(contents.bytes().take_while(u8::is_ascii_alphanumeric).count());
    if name.is_empty() {
        return None;
    }
    Some((name, rest.strip_prefix("}}")?))
}

fn resolve_substitution(name: &str) -> Result<FormatSegment, Diagnostic> {
    match name {
        "SimulationTime" => Ok(FormatSegment::Time),
        "HierarchicalModuleName" => Ok(FormatSegment::InstancePath),
        _ => Err(Diagnostic::new(Code::Format, format!("unknown substitution `{{{{{name}}}}}` in a format string"))
            .with_help("the substitutions are `{{SimulationTime}}` and `{{HierarchicalModuleName}}`")),
    }
}
