//! `$test$plusargs` and `$value$plusargs` (IEEE 1800-2023, 21.6). Plusargs are stored without their leading `+`.

use fircone_hw::Bits;
use num_bigint::{BigInt, BigUint, Sign};

use crate::SimulatorError;

/// Returns `true` if one of `plusargs` starts with `prefix`.
pub fn has_plusarg(plusargs: &[String], prefix: &str) -> bool {
    plusargs.iter().any(|plusarg| plusarg.starts_with(prefix))
}

/// Returns the low `width` bits of the value of the first plusarg that starts with the text of `format` before its `%`.
///
/// # Errors
/// Returns an error if a plusarg matches and either `format` or the plusarg's value is malformed.
pub fn parse_plusarg_value(plusargs: &[String], format: &str, width: u32) -> Result<Option<Bits>, SimulatorError> {
    let (prefix, specifier) = format.split_once('%').unwrap_or((format, ""));
    let Some(text) = plusargs.iter().find_map(|plusarg| plusarg.strip_prefix(prefix)) else { return Ok(None) };
    let parse_integer = |radix| match text {
        "" => Some(BigInt::ZERO),
        _ => BigInt::parse_bytes(text.as_bytes(), radix),
    };
    let value = match specifier.trim_start_matches('0').to_ascii_lowercase().as_str() {
        "d" => parse_integer(10),
        "h" | "x" => parse_integer(16),
        "o" => parse_integer(8),
        "b" => parse_integer(2),
        "s" => Some(BigUint::from_bytes_be(text.as_bytes()).into()),
        _ => None,
    };
    match value {
        Some(value) => Ok(Some(wrap_integer(&value, width))),
        None => Err(SimulatorError::InvalidPlusarg { plusarg: format!("{prefix}{text}"), format: format.into() }),
    }
}

/// Returns the low `width` bits of the two's complement of `value`.
pub fn wrap_integer(value: &BigInt, width: u32) -> Bits {
    Bits::from_big(width, value.magnitude().clone()).negate_if(value.sign() == Sign::Minus)
}
