//! Known-bits analysis of the low 64 bits of each value, computed once when its node is built.

use cranelift_entity::EntityRef;

use super::FoldingBuilder;
use crate::bits::get_low_mask;
use crate::{Node, Value};

/// The known bits of a value. For a width of at most 64, the fields are also its unsigned minimum and maximum.
#[derive(Clone, Copy)]
pub struct KnownBits {
    /// The bits that are always set.
    pub ones: u64,
    /// The bits that may be set.
    pub possible_ones: u64,
}

impl KnownBits {
    /// Returns the bits that are known to have the same value in both `self` and `other`.
    fn join_with(self, other: KnownBits) -> KnownBits {
        KnownBits { ones: self.ones & other.ones, possible_ones: self.possible_ones | other.possible_ones }
    }

    /// Returns the known bits of a value that is unknown in the range `low..high` and zero elsewhere.
    fn from_bit_range(low: u32, high: u32) -> KnownBits {
        KnownBits { ones: 0, possible_ones: get_low_mask(high) & !get_low_mask(low) }
    }

    fn count_significant_bits(self) -> u32 {
        64 - self.possible_ones.leading_zeros()
    }
}

impl FoldingBuilder {
    pub(super) fn get_known_bits(&self, value: Value) -> KnownBits {
        self.known_bits[value.index()]
    }

    fn get_known_bits_pair(&self, lhs: Value, rhs: Value) -> [KnownBits; 2] {
        [self.get_known_bits(lhs), self.get_known_bits(rhs)]
    }

    /// Computes the known bits of `node` from those of its operands.
    pub(super) fn compute_known_bits(&self, node: Node, width: u32) -> KnownBits {
        let known = match node {
            Node::Constant(number) => KnownBits { ones: number, possible_ones: number },
            Node::And(lhs, rhs) => {
                let [lhs, rhs] = self.get_known_bits_pair(lhs, rhs);
                KnownBits { ones: lhs.ones & rhs.ones, possible_ones: lhs.possible_ones & rhs.possible_ones }
            }
            Node::Or(lhs, rhs) => {
                let [lhs, rhs] = self.get_known_bits_pair(lhs, rhs);
                KnownBits { ones: lhs.ones | rhs.ones, possible_ones: lhs.possible_ones | rhs.possible_ones }
            }
            Node::Xor(lhs, rhs) => {
                let [lhs, rhs] = self.get_known_bits_pair(lhs, rhs);
                KnownBits {
                    ones: (lhs.ones & !rhs.possible_ones) | (rhs.ones & !lhs.possible_ones),
                    possible_ones: (lhs.possible_ones | rhs.possible_ones) & !(lhs.ones & rhs.ones),
                }
            }
            Node::Not(operand) => {
                let operand = self.get_known_bits(operand);
                KnownBits { ones: !operand.possible_ones, possible_ones: !operand.ones }
            }
            Node::Mux(_, true_value, false_value) => {
                self.get_known_bits(true_value).join_with(self.get_known_bits(false_value))
            }
            Node::ArrayGet(_, elements) => {
                let mut known = KnownBits { ones: u64::MAX, possible_ones: 0 };
                for &element in self.module.get_list(elements) {
                    known = known.join_with(self.get_known_bits(element));
                }
                known
            }
            Node::Extract(source, low) if low + width <= 64 => {
                let source = self.get_known_bits(source);
                KnownBits { ones: source.ones >> low, possible_ones: source.possible_ones >> low }
            }
            Node::Concat(operands) => {
                let mut known = KnownBits { ones: 0, possible_ones: 0 };
                for &operand in self.module.get_list(operands) {
                    let shift_left = |bits: u64| bits.checked_shl(self.get_width(operand)).unwrap_or(0);
                    let low = self.get_known_bits(operand);
                    known.ones = shift_left(known.ones) | low.ones;
                    known.possible_ones = shift_left(known.possible_ones) | low.possible_ones;
                }
                known
            }
            // A sum keeps the trailing zeros that its operands share, and is at most the sum of their maxima.
            Node::Add(lhs, rhs) => {
                let [lhs, rhs] = self.get_known_bits_pair(lhs, rhs);
                let low = (lhs.possible_ones | rhs.possible_ones).trailing_zeros();
                let high = lhs.possible_ones.checked_add(rhs.possible_ones).map_or(64, |sum| 64 - sum.leading_zeros());
                KnownBits::from_bit_range(low, high)
            }
            Node::ShiftLeft(source, amount) => {
                let [source, amount] = self.get_known_bits_pair(source, amount);
                let high = source.count_significant_bits() + amount.possible_ones.min(64) as u32;
                KnownBits::from_bit_range(source.possible_ones.trailing_zeros(), high)
            }
            Node::ShiftRight(source, _) if width <= 64 => {
                KnownBits::from_bit_range(0, self.get_known_bits(source).count_significant_bits())
            }
            _ => KnownBits::from_bit_range(0, 64),
        };
        KnownBits { ones: known.ones & get_low_mask(width), possible_ones: known.possible_ones & get_low_mask(width) }
    }

    /// Returns `true` if the most significant bit of `value` is known to be zero.
    pub(super) fn is_known_non_negative(&self, value: Value) -> bool {
        let width = self.get_width(value);
        self.get_unextended_width(value) < width
            || (width <= 64 && self.get_known_bits(value).count_significant_bits() < width)
    }
}
