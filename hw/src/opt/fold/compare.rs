//! Folding rules for comparisons.
//!
//! The canonical form of `==` and `!=` has its constant on the right. Comments state the rule for `==`.

use super::FoldingBuilder;
use super::extract_concat::BitEnd;
use crate::{Bits, ICmpPredicate, Node, Value};

/// Returns the comparison that is true exactly when `lhs predicate rhs` is false.
pub fn invert_comparison(lhs: Value, rhs: Value, predicate: ICmpPredicate) -> Node {
    match predicate {
        ICmpPredicate::Equal => Node::Compare(lhs, rhs, ICmpPredicate::NotEqual),
        ICmpPredicate::NotEqual => Node::Compare(lhs, rhs, ICmpPredicate::Equal),
        ICmpPredicate::Less => Node::Compare(rhs, lhs, ICmpPredicate::LessOrEqual),
        ICmpPredicate::LessOrEqual => Node::Compare(rhs, lhs, ICmpPredicate::Less),
        ICmpPredicate::SignedLess => Node::Compare(rhs, lhs, ICmpPredicate::SignedLessOrEqual),
        ICmpPredicate::SignedLessOrEqual => Node::Compare(rhs, lhs, ICmpPredicate::SignedLess),
    }
}

impl FoldingBuilder {
    fn build_compare(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate) -> Value {
        self.build_node(Node::Compare(lhs, rhs, predicate), 1)
    }

    fn build_compare_with_constant(&mut self, lhs: Value, rhs: &Bits, predicate: ICmpPredicate) -> Value {
        let rhs = self.build_constant(rhs);
        self.build_compare(lhs, rhs, predicate)
    }

    fn build_bool(&mut self, value: bool) -> Value {
        self.build_small_constant(1, value.into())
    }

    pub(super) fn fold_compare(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate) -> Option<Value> {
        // x op x => 0 op 0
        if lhs == rhs {
            return Some(self.build_bool(predicate.is_satisfied_by(&false.into(), &false.into())));
        }
        match predicate {
            ICmpPredicate::SignedLess => return self.fold_signed_inequality(lhs, rhs, true),
            ICmpPredicate::SignedLessOrEqual => return self.fold_signed_inequality(lhs, rhs, false),
            // C == x => x == C
            ICmpPredicate::Equal | ICmpPredicate::NotEqual if self.is_constant(lhs) => {
                return Some(self.build_compare(rhs, lhs, predicate));
            }
            _ => {}
        }
        let is_equality = matches!(predicate, ICmpPredicate::Equal | ICmpPredicate::NotEqual);
        for end in [BitEnd::High, BitEnd::Low] {
            let Some(segment) = self.find_end_segment(lhs, rhs, end) else { break };
            // {x, y} op {x, z} => y op z, and likewise at the low end
            if segment.is_equal() {
                let lhs = self.remove_end_segment(lhs, &segment);
                let rhs = self.remove_end_segment(rhs, &segment);
                return Some(self.build_compare(lhs, rhs, predicate));
            }
            // {C1, x} op {C2, y} => C1 op C2, for distinct constants. An equality is also decided at the low end.
            if let [Some(lhs_bits), Some(rhs_bits)] = &segment.constants
                && (is_equality || end == BitEnd::High)
            {
                return Some(self.build_bool(predicate.is_satisfied_by(lhs_bits, rhs_bits)));
            }
        }
        if is_equality {
            self.fold_equality(lhs, rhs, predicate)
        } else {
            self.fold_unsigned_inequality(lhs, rhs, predicate == ICmpPredicate::Less)
        }
    }

    /// Folds `lhs == rhs` or `lhs != rhs`, as `predicate` selects.
    fn fold_equality(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate) -> Option<Value> {
        let is_not_equal = predicate == ICmpPredicate::NotEqual;
        let lhs_known = self.get_known_bits(lhs);
        let rhs_known = self.get_known_bits(rhs);
        // x == y => 0, if a bit is known to differ
        if lhs_known.ones & !rhs_known.possible_ones != 0 || rhs_known.ones & !lhs_known.possible_ones != 0 {
            return Some(self.build_bool(is_not_equal));
        }
        let constant = self.get_constant(rhs)?;
        match self.get_node(lhs) {
            // x == 1 => x and x == 0 => ~x, for one bit
            _ if constant.width() == 1 => Some(self.build_not_if(constant.is_zero() != is_not_equal, lhs)),
            // {n{x}} == {n{C}} => x == C. No other constant can be equal.
            Node::Replicate(repeated) => {
                let pattern = constant.extract_bits(0, self.get_width(repeated));
                let is_periodic = pattern.replicate_to_width(constant.width()) == constant;
                Some(if is_periodic {
                    self.build_compare_with_constant(repeated, &pattern, predicate)
                } else {
                    self.build_bool(is_not_equal)
                })
            }
            // (x ? C1 : C2) == C => x ? C1 == C : C2 == C
            Node::Mux(condition, true_value, false_value)
                if self.is_constant(true_value) && self.is_constant(false_value) =>
            {
                let true_result = self.build_compare(true_value, rhs, predicate);
                let false_result = self.build_compare(false_value, rhs, predicate);
                Some(self.build_mux(condition, true_result, false_result, false))
            }
            _ if self.is_named(lhs) => None,
            // ~x == C => x == ~C
            Node::Not(x) => Some(self.build_compare_with_constant(x, &!&constant, predicate)),
            Node::Xor(first, second) => match self.match_constant_operand(first, second) {
                // (x ^ C1) == C2 => x == (C1 ^ C2)
                Some((x, xor_mask)) => Some(self.build_compare_with_constant(x, &(&constant ^ &xor_mask), predicate)),
                // (x ^ y) == 0 => x == y
                None if constant.is_zero() && !self.is_shared(lhs) => {
                    Some(self.build_compare(first, second, predicate))
                }
                None => None,
            },
            Node::And(first, second) => {
                let (x, mask) = self.match_constant_operand(first, second)?;
                self.fold_masked_equality(x, &mask, &constant, predicate)
            }
            _ => None,
        }
    }

    /// Folds `(source & mask) == constant`, the usual form of address and instruction decoders.
    fn fold_masked_equality(
        &mut self,
        source: Value,
        mask: &Bits,
        constant: &Bits,
        predicate: ICmpPredicate,
    ) -> Option<Value> {
        // (x & mask) == C => 0, if C has a one outside the mask
        if !(constant & &!mask).is_zero() {
            return Some(self.build_bool(predicate == ICmpPredicate::NotEqual));
        }
        // ((x ^ C1) & mask) == C2 => (x & mask) == (C2 ^ (C1 & mask))
        if let Node::Xor(lhs, rhs) = self.get_node(source)
            && let Some((source, xor_mask)) = self.match_constant_operand(lhs, rhs)
        {
            let masked = self.build_binary_with_constant(Node::And, source, mask);
            return Some(self.build_compare_with_constant(masked, &(constant ^ &(&xor_mask & mask)), predicate));
        }
        // (x & mask) == C => x[high:low] == C[high:low], if the mask is one contiguous range
        let width = mask.count_ones();
        let low = mask.count_significant_bits() - width;
        if width == 0 || !mask.extract_bits(low, width).is_ones() || !self.can_extract_without_wire(source) {
            return None;
        }
        let range = self.build_extract(source, low, width);
        Some(self.build_compare_with_constant(range, &constant.extract_bits(low, width), predicate))
    }

    /// Folds the unsigned comparison `lhs < rhs` if `is_strict` is set, and `lhs <= rhs` otherwise.
    fn fold_unsigned_inequality(&mut self, lhs: Value, rhs: Value, is_strict: bool) -> Option<Value> {
        // The known bits bound each operand, and the bounds may decide the comparison.
        if self.get_width(lhs) <= 64 {
            let compare = |lhs: u64, rhs: u64| if is_strict { lhs < rhs } else { lhs <= rhs };
            let lhs_known = self.get_known_bits(lhs);
            let rhs_known = self.get_known_bits(rhs);
            if compare(lhs_known.possible_ones, rhs_known.ones) || !compare(lhs_known.ones, rhs_known.possible_ones) {
                return Some(self.build_bool(compare(lhs_known.possible_ones, rhs_known.ones)));
            }
        }
        let is_one = |value| self.get_node(value) == Node::Constant(1);
        let zero = Bits::zero(self.get_width(lhs));
        if self.is_zero(lhs) || self.is_ones(rhs) {
            // 0 < x => 0 != x and 0 <= x => 1, and likewise for x < '1 and x <= '1
            Some(if is_strict { self.build_compare(lhs, rhs, ICmpPredicate::NotEqual) } else { self.build_bool(true) })
        } else if self.is_ones(lhs) || self.is_zero(rhs) {
            // x < 0 => 0 and x <= 0 => x == 0, and likewise for '1 < x and '1 <= x
            Some(if is_strict { self.build_bool(false) } else { self.build_compare(lhs, rhs, ICmpPredicate::Equal) })
        } else if is_strict && is_one(rhs) {
            // x < 1 => x == 0
            Some(self.build_compare_with_constant(lhs, &zero, ICmpPredicate::Equal))
        } else if !is_strict && is_one(lhs) {
            // 1 <= x => x != 0
            Some(self.build_compare_with_constant(rhs, &zero, ICmpPredicate::NotEqual))
        } else {
            None
        }
    }

    /// Folds the signed comparison `lhs < rhs` if `is_strict` is set, and `lhs <= rhs` otherwise.
    fn fold_signed_inequality(&mut self, lhs: Value, rhs: Value, is_strict: bool) -> Option<Value> {
        // A signed comparison of non-negative operands is unsigned.
        if self.is_known_non_negative(lhs) && self.is_known_non_negative(rhs) {
            let predicate = if is_strict { ICmpPredicate::Less } else { ICmpPredicate::LessOrEqual };
            return Some(self.build_compare(lhs, rhs, predicate));
        }
        // `lhs <= rhs` is `~(rhs < lhs)`, so the remaining rules are those of `value < bound`.
        let (value, bound) = if is_strict { (lhs, rhs) } else { (rhs, lhs) };
        // x < MIN => 0 and MAX < x => 0
        let signed_min = Bits::from(true).concat_with(&Bits::zero(self.get_width(lhs) - 1));
        if self.get_constant(bound).is_some_and(|bits| bits == signed_min)
            || self.get_constant(value).is_some_and(|bits| !&bits == signed_min)
        {
            return Some(self.build_bool(!is_strict));
        }
        // x < 0 => x[msb]
        if self.is_zero(bound) {
            let sign = self.build_extract(value, self.get_width(value) - 1, 1);
            return Some(self.build_not_if(!is_strict, sign));
        }
        None
    }
}
