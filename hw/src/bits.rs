//! Bit vectors of any width, with the arithmetic that the constant folder and the interpreter share.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Sub};

use num_bigint::BigUint;

/// A signless bit vector of a fixed width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    width: u32,
    magnitude: Magnitude,
}

/// An unsigned value. It is `Large` only if it needs more than 64 bits, so each value has one representation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Magnitude {
    Small(u64),
    Large(Box<BigUint>),
}

/// Returns a mask of the low `width` bits, or of all 64 if `width` is larger.
pub(crate) fn get_low_mask(width: u32) -> u64 {
    if width < 64 { (1 << width) - 1 } else { u64::MAX }
}

impl Bits {
    /// Returns the low `width` bits of `number`.
    pub fn new(width: u32, number: u64) -> Bits {
        Bits { width, magnitude: Magnitude::Small(number & get_low_mask(width)) }
    }

    /// Returns `width` zero bits.
    pub fn zero(width: u32) -> Bits {
        Bits::new(width, 0)
    }

    /// Returns `width` one bits.
    pub fn ones(width: u32) -> Bits {
        if width <= 64 {
            Bits::new(width, u64::MAX)
        } else {
            Bits::from_big(width, (BigUint::from(1u8) << width) - 1u8)
        }
    }

    /// Returns the low `width` bits of `number`.
    pub fn from_big(width: u32, mut number: BigUint) -> Bits {
        if number.bits() > width.into() {
            number &= (BigUint::from(1u8) << width) - 1u8;
        }
        match u64::try_from(&number) {
            Ok(small) => Bits { width, magnitude: Magnitude::Small(small) },
            Err(_) => Bits { width, magnitude: Magnitude::Large(Box::new(number)) },
        }
    }

    /// Returns the number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Returns the unsigned value, or `None` if it needs more than 64 bits.
    pub fn to_u64(&self) -> Option<u64> {
        match self.magnitude {
            Magnitude::Small(number) => Some(number),
            Magnitude::Large(_) => None,
        }
    }

    /// Returns the unsigned value.
    pub fn to_big(&self) -> BigUint {
        match &self.magnitude {
            Magnitude::Small(number) => BigUint::from(*number),
            Magnitude::Large(number) => (**number).clone(),
        }
    }

    /// Returns `true` if no bit is set.
    pub fn is_zero(&self) -> bool {
        matches!(self.magnitude, Magnitude::Small(0))
    }

    /// Returns `true` if every bit is set.
    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    /// Returns the number of set bits.
    pub fn count_ones(&self) -> u32 {
        match &self.magnitude {
            Magnitude::Small(number) => number.count_ones(),
            Magnitude::Large(number) => number.count_ones() as u32,
        }
    }

    /// Returns the number of bits up to and including the most significant set bit.
    pub fn count_significant_bits(&self) -> u32 {
        match &self.magnitude {
            Magnitude::Small(number) => 64 - number.leading_zeros(),
            Magnitude::Large(number) => number.bits() as u32,
        }
    }

    /// Returns `true` if the bit at `index` is set.
    pub fn is_bit_set(&self, index: u32) -> bool {
        match &self.magnitude {
            Magnitude::Small(number) => index < 64 && number >> index & 1 == 1,
            Magnitude::Large(number) => number.bit(index.into()),
        }
    }

    /// Returns `true` if the sign bit is set.
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.is_bit_set(self.width - 1)
    }

    /// Returns the `width` bits from index `low` upward. Bits beyond the width of `self` are zero.
    pub fn extract_bits(&self, low: u32, width: u32) -> Bits {
        match &self.magnitude {
            Magnitude::Small(number) => Bits::new(width, number.checked_shr(low).unwrap_or(0)),
            Magnitude::Large(number) => {
                // Only the digits in range are copied, so the cost is independent of the width of `self`.
                let digits = number.iter_u32_digits().skip(low as usize / 32).take(width as usize / 32 + 2);
                Bits::from_big(width, BigUint::new(digits.collect()) >> (low % 32))
            }
        }
    }

    /// Returns the concatenation of `self` and `low`, with `low` in the least significant bits.
    pub fn concat_with(&self, low: &Bits) -> Bits {
        let width = self.width + low.width;
        &self.extract_bits(0, width).shift_left(low.width) | &low.extract_bits(0, width)
    }

    /// Returns `self` repeated to fill `width` bits.
    pub fn replicate_to_width(&self, width: u32) -> Bits {
        let mut copies = self.clone();
        while 0 < copies.width && copies.width < width {
            copies = copies.concat_with(&copies);
        }
        copies.extract_bits(0, width)
    }

    /// Returns `self` shifted left by `amount`, at the same width.
    pub fn shift_left(&self, amount: u32) -> Bits {
        match self.magnitude {
            _ if amount >= self.width || self.is_zero() => Bits::zero(self.width),
            Magnitude::Small(number) if self.width <= 64 => Bits::new(self.width, number << amount),
            _ => Bits::from_big(self.width, self.to_big() << amount),
        }
    }

    /// Returns the arithmetic right shift of `self` by `amount`.
    pub fn shift_right_signed(&self, amount: u32) -> Bits {
        if self.is_negative() {
            !&(!self).extract_bits(amount, self.width)
        } else {
            self.extract_bits(amount, self.width)
        }
    }

    /// Returns the unsigned value, saturated to `u32::MAX`, for use as a shift amount or an index.
    pub fn to_u32_saturating(&self) -> u32 {
        self.to_u64().and_then(|number| number.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// Returns the unsigned quotient and remainder. Both are zero if `divisor` is zero, as in two-state simulators.
    pub fn divide_unsigned(&self, divisor: &Bits) -> (Bits, Bits) {
        let width = self.width;
        match (&self.magnitude, &divisor.magnitude) {
            (_, Magnitude::Small(0)) => (Bits::zero(width), Bits::zero(width)),
            (Magnitude::Small(lhs), Magnitude::Small(rhs)) => {
                (Bits::new(width, lhs / rhs), Bits::new(width, lhs % rhs))
            }
            _ => {
                let lhs = self.to_big();
                let rhs = divisor.to_big();
                (Bits::from_big(width, &lhs / &rhs), Bits::from_big(width, lhs % rhs))
            }
        }
    }

    /// Returns the signed quotient, rounded toward zero, and the remainder, which has the sign of `self`.
    pub fn divide_signed(&self, divisor: &Bits) -> (Bits, Bits) {
        let is_negative = self.is_negative();
        let is_divisor_negative = divisor.is_negative();
        let (quotient, remainder) =
            self.negate_if(is_negative).divide_unsigned(&divisor.negate_if(is_divisor_negative));
        (quotient.negate_if(is_negative != is_divisor_negative), remainder.negate_if(is_negative))
    }

    /// Returns the two's complement of `self` if `negate` is `true`, and otherwise a copy.
    pub fn negate_if(&self, negate: bool) -> Bits {
        if negate { &Bits::zero(self.width) - self } else { self.clone() }
    }

    /// Compares `self` and `other` as unsigned values.
    pub fn compare_unsigned(&self, other: &Bits) -> Ordering {
        self.magnitude.cmp(&other.magnitude)
    }

    /// Compares `self` and `other`, which have the same width, as signed values.
    pub fn compare_signed(&self, other: &Bits) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.compare_unsigned(other))
    }
}

impl From<bool> for Bits {
    fn from(is_set: bool) -> Bits {
        Bits::new(1, is_set.into())
    }
}

/// Implements a wrapping operator on two values of equal width, from a `u64` and a `BigUint` implementation.
macro_rules! impl_wrapping_operator {
    ($Trait:ident, $method:ident, $small:expr, $large:expr) => {
        impl $Trait for &Bits {
            type Output = Bits;

            fn $method(self, other: &Bits) -> Bits {
                match (&self.magnitude, &other.magnitude) {
                    (&Magnitude::Small(lhs), &Magnitude::Small(rhs)) if self.width <= 64 => {
                        Bits::new(self.width, $small(lhs, rhs))
                    }
                    _ => Bits::from_big(self.width, $large(self, other.to_big())),
                }
            }
        }
    };
}

fn subtract_wrapping(lhs: &Bits, rhs: BigUint) -> BigUint {
    (BigUint::from(1u8) << lhs.width) + lhs.to_big() - rhs
}

impl_wrapping_operator!(Add, add, u64::wrapping_add, |lhs: &Bits, rhs| lhs.to_big() + rhs);
impl_wrapping_operator!(Sub, sub, u64::wrapping_sub, subtract_wrapping);
impl_wrapping_operator!(Mul, mul, u64::wrapping_mul, |lhs: &Bits, rhs| lhs.to_big() * rhs);
impl_wrapping_operator!(BitAnd, bitand, u64::bitand, |lhs: &Bits, rhs| lhs.to_big() & rhs);
impl_wrapping_operator!(BitOr, bitor, u64::bitor, |lhs: &Bits, rhs| lhs.to_big() | rhs);
impl_wrapping_operator!(BitXor, bitxor, u64::bitxor, |lhs: &Bits, rhs| lhs.to_big() ^ rhs);

impl Not for &Bits {
    type Output = Bits;

    fn not(self) -> Bits {
        self ^ &Bits::ones(self.width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with `u128` arithmetic, on the boundary values of each width.
    #[test]
    fn matches_machine_integer_arithmetic() {
        for width in [1, 2, 5, 31, 32, 33, 63, 64, 65, 100, 127] {
            let mask = (1u128 << width) - 1;
            let sign = 1u128 << (width - 1);
            let to_bits = |number: u128| Bits::from_big(width, number.into());
            let to_signed = |number: u128| (number ^ sign).wrapping_sub(sign) as i128;
            let numbers =
                [0, 1, 3, 64, sign - 1, sign, sign + 1, mask - 1, mask, mask / 3, 1 << 64].map(|number| number & mask);
            for (lhs_number, rhs_number) in
                numbers.iter().flat_map(|&lhs_number| numbers.map(|rhs_number| (lhs_number, rhs_number)))
            {
                let lhs = to_bits(lhs_number);
                let rhs = to_bits(rhs_number);
                let amount = rhs_number.min(127) as u32;
                assert_eq!(
                    [&lhs + &rhs, &lhs - &rhs, &lhs * &rhs],
                    [lhs_number + rhs_number, lhs_number.wrapping_sub(rhs_number), lhs_number.wrapping_mul(rhs_number)]
                        .map(to_bits)
                );
                assert_eq!(
                    [&lhs & &rhs, &lhs | &rhs, &lhs ^ &rhs, !&lhs],
                    [lhs_number & rhs_number, lhs_number | rhs_number, lhs_number ^ rhs_number, !lhs_number]
                        .map(to_bits)
                );
                assert_eq!(
                    (lhs.compare_unsigned(&rhs), lhs.compare_signed(&rhs)),
                    (lhs_number.cmp(&rhs_number), to_signed(lhs_number).cmp(&to_signed(rhs_number)))
                );
                assert_eq!(
                    [lhs.shift_left(amount), lhs.extract_bits(amount, width)],
                    [lhs_number << amount, lhs_number >> amount].map(to_bits)
                );
                assert_eq!(lhs.shift_right_signed(amount), to_bits((to_signed(lhs_number) >> amount) as u128));
                assert_eq!(
                    (lhs.count_ones(), lhs.count_significant_bits()),
                    (lhs_number.count_ones(), 128 - lhs_number.leading_zeros())
                );
                assert_eq!(lhs.concat_with(&rhs).to_big(), (BigUint::from(lhs_number) << width) + rhs_number);
                if !rhs.is_zero() {
                    assert_eq!(
                        lhs.divide_unsigned(&rhs),
                        (to_bits(lhs_number / rhs_number), to_bits(lhs_number % rhs_number))
                    );
                    let lhs_number = to_signed(lhs_number);
                    let rhs_number = to_signed(rhs_number);
                    assert_eq!(
                        lhs.divide_signed(&rhs),
                        (to_bits((lhs_number / rhs_number) as u128), to_bits((lhs_number % rhs_number) as u128))
                    );
                }
            }
        }
    }
}
