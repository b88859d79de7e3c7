//! Folding rules for NOT, AND, OR, XOR and parity.
//!
//! AND and OR share their rules by duality. Comments state the rule for AND.

use super::FoldingBuilder;
use super::compare::invert_comparison;
use super::extract_concat::EndSegment;
use crate::{Bits, ICmpPredicate, Node, Value};

/// A comparison of this width or more is not merged further, which bounds the size of the intermediate constants.
const MAX_MERGED_COMPARE_WIDTH: u32 = 1024;

/// Selects AND or its dual, OR.
#[derive(Clone, Copy, PartialEq)]
pub enum AndOr {
    And,
    Or,
}

impl AndOr {
    fn to_node_constructor(self) -> fn(Value, Value) -> Node {
        if self == AndOr::And { Node::And } else { Node::Or }
    }

    fn to_dual(self) -> AndOr {
        if self == AndOr::And { AndOr::Or } else { AndOr::And }
    }

    /// Returns the predicate of the comparisons that this operation can merge: `==` for AND, and `!=` for OR.
    fn to_predicate(self) -> ICmpPredicate {
        if self == AndOr::And { ICmpPredicate::Equal } else { ICmpPredicate::NotEqual }
    }

    /// Returns the constant of `width` bits that determines the result alone: zero for AND, and all ones for OR.
    fn get_absorbing_element(self, width: u32) -> Bits {
        if self == AndOr::And { Bits::zero(width) } else { Bits::ones(width) }
    }

    /// Returns the operation and the operands of `node`, if it is an AND or an OR.
    fn from_node(node: Node) -> Option<(AndOr, Value, Value)> {
        match node {
            Node::And(lhs, rhs) => Some((AndOr::And, lhs, rhs)),
            Node::Or(lhs, rhs) => Some((AndOr::Or, lhs, rhs)),
            _ => None,
        }
    }
}

/// A comparison of `source[low +: constant.width()]` with `constant`.
struct BitRangeCompare {
    source: Value,
    low: u32,
    constant: Bits,
}

impl FoldingBuilder {
    pub(super) fn build_not(&mut self, operand: Value) -> Value {
        self.build_node(Node::Not(operand), self.get_width(operand))
    }

    pub(super) fn build_not_if(&mut self, should_invert: bool, operand: Value) -> Value {
        if should_invert { self.build_not(operand) } else { operand }
    }

    pub(super) fn build_and_or(&mut self, gate: AndOr, lhs: Value, rhs: Value) -> Value {
        self.build_binary(gate.to_node_constructor(), lhs, rhs)
    }

    pub(super) fn fold_not(&mut self, operand: Value) -> Option<Value> {
        match self.get_node(operand) {
            // ~~x => x
            Node::Not(x) => {
                self.add_uses(x, self.is_shared(operand).into());
                Some(x)
            }
            _ if !self.is_unnamed_single_use(operand) => None,
            // ~(x < y) => y <= x, and likewise for the other predicates
            Node::Compare(x, y, predicate) => Some(self.build_node(invert_comparison(x, y, predicate), 1)),
            // ~(~x & y) => x | ~y
            node => {
                let (gate, lhs, rhs) = AndOr::from_node(node)?;
                let is_inverted = |value| matches!(self.get_node(value), Node::Not(_));
                if !is_inverted(lhs) && !is_inverted(rhs) {
                    return None;
                }
                let not_lhs = self.build_not(lhs);
                let not_rhs = self.build_not(rhs);
                Some(self.build_and_or(gate.to_dual(), not_lhs, not_rhs))
            }
        }
    }

    pub(super) fn fold_and_or(&mut self, gate: AndOr, lhs: Value, rhs: Value) -> Option<Value> {
        let width = self.get_width(lhs);
        // x & x => x
        if lhs == rhs {
            return Some(lhs);
        }
        for (x, y) in [(lhs, rhs), (rhs, lhs)] {
            // x & 0 => 0 and x & '1 => x
            if self.is_zero(y) || self.is_ones(y) {
                return Some(if self.is_zero(y) == (gate == AndOr::And) { y } else { x });
            }
            // x & y => x, if y is known to be one in every bit where x can be one
            if width <= 64 && self.get_known_bits(x).possible_ones & !self.get_known_bits(y).ones == 0 {
                return Some(if gate == AndOr::And { x } else { y });
            }
            if let Some(value) = self.fold_absorption(gate, x, y) {
                return Some(value);
            }
        }
        // x & ~x => 0
        if self.is_absorbing_pair(gate, lhs, rhs) {
            return Some(self.build_constant(&gate.get_absorbing_element(width)));
        }
        if width == 1 {
            return self.merge_range_compares(gate, lhs, rhs);
        }
        // {0, x} & y => {0, x & y[low bits]}, and likewise for other end segments that need no logic
        self.split_end_segment(gate.to_node_constructor()(lhs, rhs), [lhs, rhs], |builder, segment| {
            let is_absorbing =
                |side: usize| segment.constants[side] == Some(gate.get_absorbing_element(segment.width()));
            builder.is_trivial_segment(segment)
                || (is_absorbing(0) && builder.can_extract_without_wire(rhs))
                || (is_absorbing(1) && builder.can_extract_without_wire(lhs))
        })
    }

    /// Folds `lhs` combined with `rhs` by `gate`, where `rhs` is itself an AND or an OR.
    fn fold_absorption(&mut self, gate: AndOr, lhs: Value, rhs: Value) -> Option<Value> {
        let (inner_gate, first, second) = AndOr::from_node(self.get_node(rhs))?;
        for (first, second) in [(first, second), (second, first)] {
            // x & (x & y) => x & y and x & (x | y) => x
            if first == lhs {
                return Some(if inner_gate == gate { rhs } else { lhs });
            }
            // x & (~x & y) => 0
            if inner_gate == gate && self.is_absorbing_pair(gate, lhs, first) {
                return Some(self.build_constant(&gate.get_absorbing_element(self.get_width(lhs))));
            }
            // x & (~x | y) => x & y
            if inner_gate != gate && self.is_unnamed_single_use(rhs) && self.is_complement_of(lhs, first) {
                return Some(self.build_and_or(gate, lhs, second));
            }
            // C1 & (C2 & x) => x & (C1 & C2)
            if inner_gate == gate && self.is_constant(lhs) && self.is_constant(first) && !self.is_named(rhs) {
                let constant = self.build_and_or(gate, lhs, first);
                return Some(self.build_and_or(gate, second, constant));
            }
        }
        None
    }

    /// Returns `true` if one of `lhs` and `rhs` is the NOT of the other, or if they are inverse comparisons.
    pub(super) fn is_complement_of(&self, lhs: Value, rhs: Value) -> bool {
        match (self.get_node(lhs), self.get_node(rhs)) {
            (Node::Not(x), _) if x == rhs => true,
            (_, Node::Not(y)) => y == lhs,
            (Node::Compare(x, y, predicate), other @ Node::Compare(..)) => invert_comparison(x, y, predicate) == other,
            _ => false,
        }
    }

    /// Returns `true` if `gate` on `lhs` and `rhs` always yields the absorbing element: `x & ~x`, or `x == C1 & x ==
    /// C2` for distinct constants.
    fn is_absorbing_pair(&self, gate: AndOr, lhs: Value, rhs: Value) -> bool {
        match (self.get_node(lhs), self.get_node(rhs)) {
            (Node::Compare(x, x_constant, x_predicate), Node::Compare(y, y_constant, y_predicate))
                if x == y && x_predicate == y_predicate =>
            {
                x_predicate == gate.to_predicate()
                    && x_constant != y_constant
                    && self.is_constant(x_constant)
                    && self.is_constant(y_constant)
            }
            _ => self.is_complement_of(lhs, rhs),
        }
    }

    /// Returns `true` if a bitwise operation on `segment` needs no logic, and splits only constant operands.
    fn is_trivial_segment(&self, segment: &EndSegment) -> bool {
        let is_uniform_mask = |side: usize| {
            let is_uniform = segment.constants[side].as_ref().is_some_and(|bits| bits.is_zero() || bits.is_ones());
            is_uniform && self.get_width(segment.operands[1 - side]) == segment.width()
        };
        segment.is_equal() || segment.is_constant() || is_uniform_mask(0) || is_uniform_mask(1)
    }

    /// Merges comparisons of adjacent bit ranges of one value: `x[2] & ~x[1] => x[2:1] == 2`.
    fn merge_range_compares(&mut self, gate: AndOr, lhs: Value, rhs: Value) -> Option<Value> {
        let first = self.match_range_compare(gate, lhs)?;
        let second = self.match_range_compare(gate, rhs)?;
        let (lower, upper) = if first.low < second.low { (first, second) } else { (second, first) };
        if lower.source != upper.source || lower.low + lower.constant.width() != upper.low {
            return None;
        }
        let bits = upper.constant.concat_with(&lower.constant);
        let range = self.build_extract(lower.source, lower.low, bits.width());
        let constant = self.build_constant(&bits);
        Some(self.build_node(Node::Compare(range, constant, gate.to_predicate()), 1))
    }

    /// Matches the bit `value` as a comparison of a bit range with a constant, by the predicate of `gate`.
    ///
    /// Returns `None` if merging the comparison would lose a name or duplicate a comparator.
    fn match_range_compare(&self, gate: AndOr, value: Value) -> Option<BitRangeCompare> {
        let (range, constant) = match self.get_node(value) {
            Node::Extract(..) => (value, Bits::from(gate == AndOr::And)),
            Node::Not(bit) => (bit, Bits::from(gate == AndOr::Or)),
            Node::Compare(range, constant, predicate) if predicate == gate.to_predicate() && !self.is_shared(value) => {
                (range, self.get_constant(constant).filter(|constant| constant.width() < MAX_MERGED_COMPARE_WIDTH)?)
            }
            _ => return None,
        };
        let Node::Extract(source, low) = self.get_node(range) else { return None };
        if self.is_named(value) || self.is_named(range) {
            return None;
        }
        Some(BitRangeCompare { source, low, constant })
    }

    pub(super) fn fold_xor(&mut self, lhs: Value, rhs: Value) -> Option<Value> {
        let width = self.get_width(lhs);
        let (x, y) = self.order_constant_last(lhs, rhs);
        match (self.get_node(x), self.get_constant(y)) {
            // x ^ x => 0
            _ if x == y => Some(self.build_small_constant(width, 0)),
            // x ^ ~x => '1
            _ if self.is_complement_of(x, y) => Some(self.build_constant(&Bits::ones(width))),
            // x ^ 0 => x and x ^ '1 => ~x
            (_, Some(mask)) if mask.is_zero() || mask.is_ones() => Some(self.build_not_if(mask.is_ones(), x)),
            // ~x ^ C => x ^ ~C
            (Node::Not(inner), Some(mask)) if !self.is_named(x) => {
                Some(self.build_binary_with_constant(Node::Xor, inner, &!&mask))
            }
            // (x ^ C1) ^ C2 => x ^ (C1 ^ C2)
            (Node::Xor(inner, other), Some(mask))
                if let Some((inner, inner_mask)) = self.match_constant_operand(inner, other) =>
            {
                Some(self.build_binary_with_constant(Node::Xor, inner, &(&mask ^ &inner_mask)))
            }
            // {x, y} ^ {x, z} => {0, y ^ z}, and likewise for other end segments that need no logic
            _ => self.split_end_segment(Node::Xor(lhs, rhs), [lhs, rhs], FoldingBuilder::is_trivial_segment),
        }
    }

    pub(super) fn fold_parity(&mut self, operand: Value) -> Option<Value> {
        let width = self.get_width(operand);
        let (inner, should_invert) = match self.get_node(operand) {
            // ^x => x, for one bit
            _ if width == 1 => return Some(operand),
            // ^(~x) => ^x, inverted if the width is odd
            Node::Not(inner) if !self.is_named(operand) => (inner, width % 2 == 1),
            // ^{n{x}} => ^x if n is odd, and 0 if n is even
            Node::Replicate(repeated) if (width / self.get_width(repeated)) % 2 == 1 => (repeated, false),
            Node::Replicate(_) => return Some(self.build_small_constant(1, 0)),
            // ^{x, C} => ^x, inverted if C has odd parity
            Node::Concat(_) if self.is_unnamed_single_use(operand) => {
                let (constants, variables): (Vec<Value>, Vec<Value>) =
                    self.get_concat_operands(&operand).iter().partition(|&&value| self.is_constant(value));
                if constants.is_empty() || variables.is_empty() {
                    return None;
                }
                let constant_bits = constants.iter().filter_map(|&constant| self.get_constant(constant));
                let one_count: u32 = constant_bits.map(|bits| bits.count_ones()).sum();
                (self.build_concat(&variables), one_count % 2 == 1)
            }
            // ^{0, x} => ^x
            _ => (self.strip_zero_extension(operand), false),
        };
        if inner == operand {
            return None;
        }
        let parity = self.build_node(Node::Parity(inner), 1);
        Some(self.build_not_if(should_invert, parity))
    }
}
