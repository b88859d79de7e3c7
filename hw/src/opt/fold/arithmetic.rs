//! Folding rules for addition, subtraction, multiplication, division and shifts.

use super::FoldingBuilder;
use crate::{Bits, ICmpPredicate, Node, Value};

impl FoldingBuilder {
    pub(super) fn fold_add(&mut self, lhs: Value, rhs: Value) -> Option<Value> {
        let (x, y) = self.order_constant_last(lhs, rhs);
        // x + 0 => x
        if self.is_zero(y) {
            return Some(x);
        }
        // x + y => x ^ y, for one bit
        if self.get_width(lhs) == 1 {
            return Some(self.build_binary(Node::Xor, lhs, rhs));
        }
        // x + x => x << 1
        if lhs == rhs {
            return Some(self.build_shift_left(lhs, 1));
        }
        if let Some(sum) = self.get_constant(y).and_then(|offset| self.combine_offsets(x, &offset)) {
            return Some(sum);
        }
        // {0, x} + {0, y} => {0, x + y}, with one more bit for the carry
        let result_width = self.get_unextended_width(lhs).max(self.get_unextended_width(rhs)) + 1;
        self.narrow_operation(Node::Add(lhs, rhs), self.get_width(lhs), result_width)
    }

    pub(super) fn fold_sub(&mut self, lhs: Value, rhs: Value) -> Option<Value> {
        match self.get_node(lhs) {
            // x - 0 => x
            _ if self.is_zero(rhs) => Some(lhs),
            // x - x => 0
            _ if lhs == rhs => Some(self.build_small_constant(self.get_width(lhs), 0)),
            // x - y => x ^ y, for one bit
            _ if self.get_width(lhs) == 1 => Some(self.build_binary(Node::Xor, lhs, rhs)),
            // '1 - x => ~x
            _ if self.is_ones(lhs) => Some(self.build_not(rhs)),
            // (x + y) - y => x
            Node::Add(x, y) if x == rhs || y == rhs => Some(if x == rhs { y } else { x }),
            // Treat x - C as x + (-C).
            _ => self.combine_offsets(lhs, &self.get_constant(rhs)?.negate_if(true)),
        }
    }

    /// Folds `value + offset` by `(x + C1) + C2 => x + (C1 + C2)` or `(x - C1) + C2 => x + (C2 - C1)`.
    ///
    /// A negative total offset becomes a subtraction. A name on `value` does not prevent this, because a small
    /// expression with one use gets no wire anyway.
    fn combine_offsets(&mut self, value: Value, offset: &Bits) -> Option<Value> {
        let (base, inner_offset) = match self.get_node(value) {
            _ if self.is_shared(value) => return None,
            Node::Add(lhs, rhs) => self.match_constant_operand(lhs, rhs)?,
            Node::Sub(lhs, rhs) => (lhs, self.get_constant(rhs)?.negate_if(true)),
            _ => return None,
        };
        let sum = offset + &inner_offset;
        let operation = if sum.is_negative() { Node::Sub } else { Node::Add };
        Some(self.build_binary_with_constant(operation, base, &sum.negate_if(sum.is_negative())))
    }

    pub(super) fn fold_mul(&mut self, lhs: Value, rhs: Value) -> Option<Value> {
        match self.match_constant_operand(lhs, rhs) {
            // x * 0 => 0
            Some((_, factor)) if factor.is_zero() => Some(self.build_constant(&factor)),
            // x * 2**n => x << n
            Some((x, factor)) if factor.count_ones() == 1 => {
                Some(self.build_shift_left(x, factor.count_significant_bits() - 1))
            }
            // x * y => x & y, for one bit
            _ if self.get_width(lhs) == 1 => Some(self.build_binary(Node::And, lhs, rhs)),
            // {0, x} * {0, y} => {0, x * y}
            _ => {
                let result_width = self.get_unextended_width(lhs) + self.get_unextended_width(rhs);
                self.narrow_operation(Node::Mul(lhs, rhs), self.get_width(lhs), result_width)
            }
        }
    }

    /// Folds `node`, a signed or unsigned quotient or remainder. Division by zero is undefined, and folds to zero.
    pub(super) fn fold_division(&mut self, node: Node, lhs: Value, rhs: Value) -> Option<Value> {
        let width = self.get_width(lhs);
        let is_quotient = matches!(node, Node::Div(..) | Node::SignedDiv(..));
        let is_signed = matches!(node, Node::SignedDiv(..) | Node::SignedRem(..));
        let exponent = self
            .get_constant(rhs)
            .filter(|divisor| divisor.count_ones() == 1)
            .map(|divisor| divisor.count_significant_bits() - 1);
        match exponent {
            // 0 / x => 0 and x / 0 => 0, and likewise for %
            _ if self.is_zero(lhs) || self.is_zero(rhs) => Some(self.build_small_constant(width, 0)),
            // x % x => 0
            _ if lhs == rhs && !is_quotient => Some(self.build_small_constant(width, 0)),
            // x / x => x != 0
            _ if lhs == rhs => {
                let zero = self.build_small_constant(width, 0);
                let is_nonzero = self.build_node(Node::Compare(lhs, zero, ICmpPredicate::NotEqual), 1);
                Some(self.build_zero_extension(is_nonzero, width))
            }
            // x / 1 => x and x % 1 => 0
            Some(0) => Some(if is_quotient { lhs } else { self.build_small_constant(width, 0) }),
            // A signed operation on non-negative operands is unsigned.
            _ if is_signed && self.is_known_non_negative(lhs) && self.is_known_non_negative(rhs) => {
                Some(self.build_binary(if is_quotient { Node::Div } else { Node::Rem }, lhs, rhs))
            }
            _ if is_signed => None,
            // x / 2**n => x >> n
            Some(exponent) if is_quotient => Some(self.build_shift_right(lhs, exponent)),
            // x % 2**n => {0, x[n - 1:0]}
            Some(exponent) => {
                let low_bits = self.build_extract(lhs, 0, exponent);
                Some(self.build_zero_extension(low_bits, width))
            }
            // {0, x} / {0, y} => {0, x / y}, and likewise for %
            None => {
                let result_width = self.get_unextended_width(lhs).max(self.get_unextended_width(rhs));
                self.narrow_operation(node, width, result_width)
            }
        }
    }

    /// Builds `node` on the low `narrow_width` bits of its operands, and zero-extends the result to `width`.
    ///
    /// Returns `None` unless `narrow_width` is less than `width`.
    fn narrow_operation(&mut self, node: Node, width: u32, narrow_width: u32) -> Option<Value> {
        if narrow_width >= width {
            return None;
        }
        let node = node.map_operands(|operand| self.build_extract(operand, 0, narrow_width));
        let narrow_result = self.build_node(node, narrow_width);
        Some(self.build_zero_extension(narrow_result, width))
    }

    pub(super) fn fold_shift(&mut self, node: Node, source: Value, amount: Value) -> Option<Value> {
        let width = self.get_width(source);
        // x >>> y => x >> y, if x is non-negative
        let operation = match node {
            Node::ShiftLeft(..) => Node::ShiftLeft,
            Node::SignedShiftRight(..) if !self.is_known_non_negative(source) => Node::SignedShiftRight,
            _ => Node::ShiftRight,
        };
        let narrow_amount = self.strip_zero_extension(amount);
        let unextended_width = self.get_unextended_width(source);
        let constant_amount = self.get_constant(amount).map(|amount| amount.to_u32_saturating());
        match (operation(source, narrow_amount), constant_amount) {
            // 0 << y => 0, and likewise for the right shifts
            _ if self.is_zero(source) => Some(source),
            (Node::ShiftLeft(..), Some(amount)) => Some(self.build_shift_left(source, amount)),
            (Node::ShiftRight(..), Some(amount)) => Some(self.build_shift_right(source, amount)),
            // x >>> y => x, if x is one bit
            (Node::SignedShiftRight(..), _) if width == 1 => Some(source),
            // x >>> C => {{C{x[msb]}}, x[msb:C]}
            (_, Some(amount)) => {
                let amount = amount.min(width - 1);
                let sign = self.build_extract(source, width - 1, 1);
                let high_bits = self.build_extract(source, amount, width - amount);
                if amount == 0 {
                    return Some(high_bits);
                }
                let sign_bits = self.build_node(Node::Replicate(sign), amount);
                Some(self.build_concat(&[sign_bits, high_bits]))
            }
            // {0, x} >> y => {0, x >> y}
            (Node::ShiftRight(..), None) if unextended_width < width => {
                let source = self.build_extract(source, 0, unextended_width);
                let shifted = self.build_binary(Node::ShiftRight, source, narrow_amount);
                Some(self.build_zero_extension(shifted, width))
            }
            // x << {0, y} => x << y, and likewise for the right shifts
            (simplified, None) => (simplified != node).then(|| self.build_node(simplified, width)),
        }
    }

    /// Builds `source << amount` as `{source[msb - amount:0], 0}`.
    fn build_shift_left(&mut self, source: Value, amount: u32) -> Value {
        let width = self.get_width(source);
        match amount {
            0 => source,
            _ if amount >= width => self.build_small_constant(width, 0),
            _ => {
                let operands = [self.build_extract(source, 0, width - amount), self.build_small_constant(amount, 0)];
                self.build_concat(&operands)
            }
        }
    }

    /// Builds `source >> amount` as `{0, source[msb:amount]}`.
    fn build_shift_right(&mut self, source: Value, amount: u32) -> Value {
        let width = self.get_width(source);
        if amount >= width {
            return self.build_small_constant(width, 0);
        }
        let high_bits = self.build_extract(source, amount, width - amount);
        self.build_zero_extension(high_bits, width)
    }
}
