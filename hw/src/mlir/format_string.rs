//! Format strings with specifiers such as `%4x`, shared by the `sv` and `firrtl` dialects.

use fircone_base::mlir::Print;

use crate::{FormatSegment, FormatString, Radix, StringId, StringPool};

const RADIX_SPECIFIERS: [(char, Radix); 4] =
    [('b', Radix::Binary), ('d', Radix::Decimal), ('x', Radix::Hexadecimal), ('c', Radix::Character)];

/// Returns the text of `format`. `time` and `path` are the specifiers for the simulation time and the instance path.
pub fn print_format_string(format: &[FormatSegment], pool: &StringPool, [time, path]: [&str; 2]) -> String {
    let mut text = String::new();
    for segment in format {
        match *segment {
            FormatSegment::Literal(literal) => text.push_str(&pool[literal].replace('%', "%%")),
            FormatSegment::Argument { radix, width, .. } => {
                text.push('%');
                if let Some(width) = width {
                    width.print(&mut text);
                }
                text.extend(RADIX_SPECIFIERS.iter().filter(|entry| entry.1 == radix).map(|entry| entry.0));
            }
            FormatSegment::Time => text.push_str(time),
            FormatSegment::InstancePath => text.push_str(path),
        }
    }
    text
}

/// Parses the Verilog format string `text`, marking every argument as unsigned. Returns `None` if a specifier is
/// malformed.
pub fn parse_format_string(mut text: &str, pool: &mut StringPool) -> Option<FormatString> {
    let mut format = FormatString::new();
    let mut literal = String::new();
    while let Some((before, specifier)) = text.split_once('%') {
        let (digits, rest) = specifier.split_at(specifier.find(|character: char| !character.is_ascii_digit())?);
        literal.push_str(before);
        text = rest.get(1..)?;
        let segment = match (digits, &rest[..1]) {
            ("", "%") => {
                literal.push('%');
                continue;
            }
            ("0", "t") => FormatSegment::Time,
            ("", "m") => FormatSegment::InstancePath,
            _ => {
                let &(_, radix) = RADIX_SPECIFIERS.iter().find(|entry| rest.starts_with(entry.0))?;
                let width = if digits.is_empty() { None } else { Some(digits.parse::<u16>().ok()?.into()) };
                FormatSegment::Argument { radix, width, signed: false }
            }
        };
        format.extend([FormatSegment::Literal(pool.add_string(&std::mem::take(&mut literal))), segment]);
    }
    format.push(FormatSegment::Literal(pool.add_string(&(literal + text))));
    format.retain(|&segment| segment != FormatSegment::Literal(StringId::EMPTY));
    Some(format)
}
