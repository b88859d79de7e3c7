//! Renders format strings as Verilog's `$fwrite` does.

use crate::{Bits, FormatSegment, Radix, StringPool};

/// Returns the bytes that `format` prints, and consumes one of `arguments` for each [`FormatSegment::Argument`].
///
/// `strings` holds the literals of `format`. `instance_path` and `time` are the values of `%m` and `%t`. The result need
/// not be UTF-8, since `%c` prints the low byte of its argument.
///
/// # Panics
/// Panics if `arguments` has too few items.
pub fn render_format_string<'a>(
    format: &[FormatSegment],
    strings: &StringPool,
    instance_path: &str,
    time: u64,
    arguments: &mut impl Iterator<Item = &'a Bits>,
) -> Vec<u8> {
    let mut output = Vec::new();
    for &segment in format {
        match segment {
            FormatSegment::Literal(literal) => output.extend(strings[literal].bytes()),
            FormatSegment::Argument { radix, width, signed } => {
                let argument = arguments.next().expect("each format specifier has an argument");
                output.extend(format_argument(argument, radix, width, signed));
            }
            FormatSegment::Time => output.extend(time.to_string().bytes()),
            FormatSegment::InstancePath => output.extend(instance_path.bytes()),
        }
    }
    output
}

/// Formats `bits`, padded on the left to `field_width`, which defaults to the length of the longest value of its width.
fn format_argument(bits: &Bits, radix: Radix, field_width: Option<u32>, is_signed: bool) -> Vec<u8> {
    let field_width = match field_width {
        Some(field_width) => field_width as usize,
        None if radix == Radix::Decimal && is_signed => {
            let min_signed = Bits::from(true).concat_with(&Bits::zero(bits.width() - 1));
            format_digits(&min_signed, radix, is_signed).len()
        }
        None => format_digits(&Bits::ones(bits.width()), radix, is_signed).len(),
    };
    let digits = format_digits(bits, radix, is_signed);
    let padding = if matches!(radix, Radix::Binary | Radix::Hexadecimal) { b'0' } else { b' ' };
    let mut output = vec![padding; field_width.saturating_sub(digits.len())];
    output.extend(digits);
    output
}

/// Formats `bits` in `radix` without padding.
fn format_digits(bits: &Bits, radix: Radix, is_signed: bool) -> Vec<u8> {
    match radix {
        Radix::Binary => format!("{:b}", bits.to_big()).into_bytes(),
        Radix::Hexadecimal => format!("{:x}", bits.to_big()).into_bytes(),
        Radix::Decimal if is_signed && bits.is_negative() => format!("-{}", bits.negate_if(true).to_big()).into_bytes(),
        Radix::Decimal => bits.to_big().to_string().into_bytes(),
        Radix::Character => vec![bits.extract_bits(0, 8).to_u32_saturating() as u8],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pads_numbers_like_verilog() {
        assert_eq!(format_argument(&Bits::new(10, 7), Radix::Decimal, None, false), b"   7");
        assert_eq!(format_argument(&Bits::new(8, 0xfd), Radix::Decimal, None, true), b"  -3");
        assert_eq!(format_argument(&Bits::new(8, 0xfd), Radix::Decimal, Some(0), false), b"253");
        assert_eq!(format_argument(&Bits::new(9, 0xa), Radix::Hexadecimal, None, false), b"00a");
        assert_eq!(format_argument(&Bits::new(8, 5), Radix::Binary, Some(4), true), b"0101");
        assert_eq!(format_argument(&Bits::new(16, 0x1243), Radix::Character, None, false), b"C");
    }

    #[test]
    fn renders_character_as_one_byte() {
        let mut strings = StringPool::default();
        let format = [
            FormatSegment::InstancePath,
            FormatSegment::Literal(strings.add_string("@")),
            FormatSegment::Time,
            FormatSegment::Argument { radix: Radix::Character, width: None, signed: false },
        ];
        let arguments = [Bits::new(8, 0xe9)];
        assert_eq!(render_format_string(&format, &strings, "Top.child", 7, &mut arguments.iter()), b"Top.child@7\xe9");
    }
}
