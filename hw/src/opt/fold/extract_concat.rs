//! Folding rules for the operations that only rearrange bits: extraction, concatenation and replication.

use smallvec::SmallVec;

use super::FoldingBuilder;
use crate::analysis::demanded_bits::iter_overlapping_operands;
use crate::{Bits, Node, Value};

/// The maximum operand count of a concatenation that is split or searched for a bit range. One with up to half as many
/// operands is flattened into another.
const MAX_CONCAT_OPERANDS: usize = 128;
/// The maximum number of operands that are copied from a shared concatenation to avoid a wire for it.
const MAX_DUPLICATED_OPERANDS: usize = 3;
/// The maximum width of a coalesced constant. A chain of concatenations stores every intermediate constant.
const MAX_COALESCED_CONSTANT_WIDTH: u32 = 4096;

type ConcatOperands = SmallVec<[Value; 16]>;

/// The most or the least significant end of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum BitEnd {
    High,
    Low,
}

/// The widest bit range at one end of two values that lies within a single concatenation operand of each.
pub struct EndSegment {
    end: BitEnd,
    width: u32,
    /// For each of the two values, the operand that contains the segment.
    pub operands: [Value; 2],
    /// For each of the two values, the bits of the segment if they are constant.
    pub constants: [Option<Bits>; 2],
}

impl EndSegment {
    /// Returns `true` if the segment is known to be equal in both values.
    pub fn is_equal(&self) -> bool {
        self.operands[0] == self.operands[1] || (self.constants[0].is_some() && self.constants[0] == self.constants[1])
    }

    /// Returns `true` if the segment is constant in both values.
    pub fn is_constant(&self) -> bool {
        self.constants.iter().all(Option::is_some)
    }

    /// Returns the width of the segment in bits.
    pub fn width(&self) -> u32 {
        self.width
    }
}

impl FoldingBuilder {
    /// Builds `source[low +: width]`.
    pub fn build_extract(&mut self, source: Value, low: u32, width: u32) -> Value {
        if self.get_width(source) == width { source } else { self.build_node(Node::Extract(source, low), width) }
    }

    /// Builds the concatenation of `operands`, most significant first.
    ///
    /// Flattens nested concatenations (`{x, {y, z}} => {x, y, z}`) and coalesces adjacent operands.
    pub fn build_concat(&mut self, operands: &[Value]) -> Value {
        let mut flattened = ConcatOperands::new();
        for operand in operands {
            let inner_operands = self.get_concat_operands(operand);
            let is_padding = matches!(*inner_operands, [high, low] if self.is_constant(high) || self.is_constant(low));
            if !self.is_folding_enabled {
                flattened.push(*operand);
            } else if inner_operands.len() > 1
                && inner_operands.len() <= MAX_CONCAT_OPERANDS / 2
                && (is_padding || !self.is_shared(*operand))
            {
                for inner_operand in ConcatOperands::from_slice(inner_operands) {
                    self.add_uses(inner_operand, self.is_shared(*operand).into());
                    self.append_concat_operand(&mut flattened, inner_operand);
                }
            } else {
                self.append_concat_operand(&mut flattened, *operand);
            }
        }
        match flattened[..] {
            [only] => only,
            _ => {
                let width = operands.iter().map(|&operand| self.get_width(operand)).sum();
                self.intern_list_node(&flattened, width, Node::Concat)
            }
        }
    }

    /// Appends `low` to `operands`, or coalesces it with the last operand.
    fn append_concat_operand(&mut self, operands: &mut ConcatOperands, low: Value) {
        if let Some(high) = operands.last_mut()
            && let Some(coalesced) = self.coalesce_operands(*high, low)
        {
            *high = coalesced;
        } else {
            operands.push(low);
        }
    }

    /// Returns a value equal to `{high, low}` that is not a concatenation, if a rule finds one.
    fn coalesce_operands(&mut self, high: Value, low: Value) -> Option<Value> {
        let width = self.get_width(high) + self.get_width(low);
        if self.can_coalesce(high, low) {
            return Some(match (self.get_constant(high), self.get_constant(low), self.get_node(low)) {
                // {C1, C2} => C
                (Some(high), Some(low), _) => self.build_constant(&high.concat_with(&low)),
                // {{m{x}}, {n{x}}} => {m + n{x}}
                _ if self.strip_replicate(high) == self.strip_replicate(low) => {
                    self.build_node(Node::Replicate(self.strip_replicate(low)), width)
                }
                // {x[7:4], x[3:2]} => x[7:2]
                (_, _, Node::Extract(inner_source, start)) => self.build_extract(inner_source, start, width),
                _ => return None,
            });
        }
        // The same operation on adjacent bit ranges becomes one operation on their union.
        let are_single_use = self.is_unnamed_single_use(high) && self.is_unnamed_single_use(low);
        match (self.get_node(high), self.get_node(low)) {
            // {~x[1], ~x[0]} => ~x[1:0]
            (Node::Not(high_operand), Node::Not(low_operand)) if self.can_coalesce(high_operand, low_operand) => {
                let operand = self.coalesce_operands(high_operand, low_operand)?;
                Some(self.build_not(operand))
            }
            _ if !are_single_use => None,
            // {z ? x[1] : y[1], z ? x[0] : y[0]} => z ? x[1:0] : y[1:0]
            (Node::Mux(condition, x1, y1), Node::Mux(low_condition, x0, y0)) if condition == low_condition => {
                let [true_value, false_value] = self.coalesce_operand_pairs([x1, y1], [x0, y0])?;
                Some(self.build_mux(condition, true_value, false_value, false))
            }
            // {x[1] & y[1], x[0] & y[0]} => x[1:0] & y[1:0], and likewise for | and ^
            (Node::And(x1, y1), Node::And(x0, y0)) => self.coalesce_binary(Node::And, [x1, y1], [x0, y0]),
            (Node::Or(x1, y1), Node::Or(x0, y0)) => self.coalesce_binary(Node::Or, [x1, y1], [x0, y0]),
            (Node::Xor(x1, y1), Node::Xor(x0, y0)) => self.coalesce_binary(Node::Xor, [x1, y1], [x0, y0]),
            _ => None,
        }
    }

    /// Builds `operation` on the coalesced operand pairs `high` and `low`, if both coalesce.
    fn coalesce_binary(
        &mut self,
        operation: fn(Value, Value) -> Node,
        high: [Value; 2],
        low: [Value; 2],
    ) -> Option<Value> {
        let [lhs, rhs] = self.coalesce_operand_pairs(high, low)?;
        Some(self.build_binary(operation, lhs, rhs))
    }

    /// Coalesces each of `high` with the corresponding element of `low`. Builds nothing unless both pairs coalesce.
    fn coalesce_operand_pairs(&mut self, high: [Value; 2], low: [Value; 2]) -> Option<[Value; 2]> {
        if !self.can_coalesce(high[0], low[0]) || !self.can_coalesce(high[1], low[1]) {
            return None;
        }
        Some([self.coalesce_operands(high[0], low[0])?, self.coalesce_operands(high[1], low[1])?])
    }

    /// Returns `true` if `high` and `low` are adjacent ranges of one value, constants, or replications of one value.
    fn can_coalesce(&self, high: Value, low: Value) -> bool {
        match (self.get_node(high), self.get_node(low)) {
            (Node::Extract(high_source, high_start), Node::Extract(low_source, low_start))
                if high_source == low_source && high_start == low_start + self.get_width(low) =>
            {
                true
            }
            _ if self.is_constant(high) && self.is_constant(low) => {
                self.is_zero(high) || self.get_width(high) + self.get_width(low) <= MAX_COALESCED_CONSTANT_WIDTH
            }
            _ => self.strip_replicate(high) == self.strip_replicate(low),
        }
    }

    /// Returns the operand of `value` if it is a replication, and otherwise `value`.
    pub(super) fn strip_replicate(&self, value: Value) -> Value {
        if let Node::Replicate(repeated) = self.get_node(value) { repeated } else { value }
    }

    pub(super) fn fold_replicate(&mut self, operand: Value, width: u32) -> Option<Value> {
        match self.get_node(operand) {
            // {1{x}} => x
            _ if self.get_width(operand) == width => Some(operand),
            // {m{{n{x}}}} => {m * n{x}}
            Node::Replicate(repeated) => Some(self.build_node(Node::Replicate(repeated), width)),
            _ => None,
        }
    }

    /// Folds `source[low +: width]`. In the rules, `r` is that range.
    pub(super) fn fold_extract(&mut self, source: Value, low: u32, width: u32) -> Option<Value> {
        match self.get_node(source) {
            // x[7:2][3:1] => x[5:3]
            Node::Extract(inner_source, start) => Some(self.build_extract(inner_source, start + low, width)),
            // {x, y, z}[r] => the concatenation of the operand ranges that r overlaps
            Node::Concat(operands) if operands.length as usize <= MAX_CONCAT_OPERANDS => {
                let ranges: SmallVec<[_; 8]> =
                    iter_overlapping_operands(&self.module, self.module.get_list(operands), low, low + width).collect();
                if ranges.len() > MAX_DUPLICATED_OPERANDS && self.is_shared(source) {
                    return None;
                }
                let mut operands = ConcatOperands::new();
                for (operand, low, high) in ranges.into_iter().rev() {
                    self.add_uses(operand, self.is_shared(source).into());
                    operands.push(self.build_extract(operand, low, high - low));
                }
                Some(if let [only] = operands[..] { only } else { self.build_concat(&operands) })
            }
            // {n{x}}[r] => a range of x if r lies within one copy, or {m{x}} if r covers whole copies
            Node::Replicate(repeated) => {
                let period = self.get_width(repeated);
                let start = low % period;
                if start + width <= period {
                    Some(self.build_extract(repeated, start, width))
                } else if start == 0 && width.is_multiple_of(period) {
                    Some(self.build_node(Node::Replicate(repeated), width))
                } else {
                    None
                }
            }
            // (~x)[r] => ~x[r]
            Node::Not(operand) if !self.is_named(source) => {
                let range = self.build_extract(operand, low, width);
                Some(self.build_not(range))
            }
            // (x ? C1 : C2)[n] => x ? C1[n] : C2[n], for one bit
            Node::Mux(condition, true_value, false_value)
                if width == 1 && self.is_constant(true_value) && self.is_constant(false_value) =>
            {
                let true_bit = self.build_extract(true_value, low, 1);
                let false_bit = self.build_extract(false_value, low, 1);
                Some(self.build_mux(condition, true_bit, false_bit, false))
            }
            // (x & C)[r] => x[r] & C[r], and likewise for | and ^
            node @ (Node::And(lhs, rhs) | Node::Or(lhs, rhs) | Node::Xor(lhs, rhs)) => {
                let (operand, mask) = self.match_constant_operand(lhs, rhs)?;
                let mask = mask.extract_bits(low, width);
                let is_profitable = mask.is_zero()
                    || mask.is_ones()
                    || (!self.is_named(source) && self.can_extract_without_wire(operand));
                is_profitable.then(|| self.build_on_bit_range(node, low, width))
            }
            _ => None,
        }
    }

    /// Builds the bitwise operation or mux `node` on the range `[low +: width]` of its data operands.
    fn build_on_bit_range(&mut self, node: Node, low: u32, width: u32) -> Value {
        let node = match node {
            Node::Mux(condition, true_value, false_value) => Node::Mux(
                condition,
                self.build_extract(true_value, low, width),
                self.build_extract(false_value, low, width),
            ),
            _ => node.map_operands(|operand| self.build_extract(operand, low, width)),
        };
        self.build_node(node, width)
    }

    /// Splits `node`, a bitwise operation or a mux on `lhs` and `rhs`, into an end segment and the remaining bits.
    ///
    /// Returns `None` unless `will_fold` reports that the operation on one of the two end segments folds away.
    pub(super) fn split_end_segment(
        &mut self,
        node: Node,
        [lhs, rhs]: [Value; 2],
        will_fold: impl Fn(&FoldingBuilder, &EndSegment) -> bool,
    ) -> Option<Value> {
        let mut segments =
            [BitEnd::High, BitEnd::Low].into_iter().filter_map(|end| self.find_end_segment(lhs, rhs, end));
        let segment = segments.find(|segment| will_fold(self, segment))?;
        let width = self.get_width(lhs);
        let split_index = if segment.end == BitEnd::High { width - segment.width } else { segment.width };
        let operands = [
            self.build_on_bit_range(node, split_index, width - split_index),
            self.build_on_bit_range(node, 0, split_index),
        ];
        Some(self.build_concat(&operands))
    }

    /// Returns the segment at `end` of `lhs` and `rhs`, or `None` if neither is a concatenation or one has too many
    /// operands to split.
    pub(super) fn find_end_segment(&self, lhs: Value, rhs: Value, end: BitEnd) -> Option<EndSegment> {
        let lists = [self.get_concat_operands(&lhs), self.get_concat_operands(&rhs)];
        let can_split = |value, operands: &[Value]| {
            operands.len() <= if self.is_shared(value) { MAX_DUPLICATED_OPERANDS + 1 } else { MAX_CONCAT_OPERANDS }
        };
        if lists[0].len() + lists[1].len() == 2 || !can_split(lhs, lists[0]) || !can_split(rhs, lists[1]) {
            return None;
        }
        let operands = lists.map(|list| if end == BitEnd::High { list[0] } else { list[list.len() - 1] });
        let width = self.get_width(operands[0]).min(self.get_width(operands[1]));
        let constants = operands.map(|operand| {
            let low = if end == BitEnd::High { self.get_width(operand) - width } else { 0 };
            self.get_constant(operand).map(|bits| bits.extract_bits(low, width))
        });
        Some(EndSegment { end, width, operands, constants })
    }

    /// Builds the bits of `value` that lie outside `segment`.
    pub(super) fn remove_end_segment(&mut self, value: Value, segment: &EndSegment) -> Value {
        let low = if segment.end == BitEnd::High { 0 } else { segment.width };
        self.build_extract(value, low, self.get_width(value) - segment.width)
    }

    /// Returns the operands of `value` if it is a concatenation, and otherwise a slice of `value` alone.
    pub(super) fn get_concat_operands<'a>(&'a self, value: &'a Value) -> &'a [Value] {
        if let Node::Concat(operands) = self.get_node(*value) {
            self.module.get_list(operands)
        } else {
            std::slice::from_ref(value)
        }
    }

    /// Returns `true` if `value` is an extraction, a concatenation or a replication.
    pub(super) fn is_bit_rearrangement(&self, value: Value) -> bool {
        matches!(self.get_node(value), Node::Extract(..) | Node::Concat(_) | Node::Replicate(_))
    }

    /// Returns `true` if extracting from `value` adds no wire to the SystemVerilog, where a part-select needs a name.
    pub(super) fn can_extract_without_wire(&self, value: Value) -> bool {
        let mut is_leaf = true;
        self.get_node(value).visit_operands(|_| is_leaf = false);
        is_leaf || self.is_bit_rearrangement(value) || !self.is_unnamed_single_use(value)
    }

    /// Returns the width of `value` without the leading zeros of a constant or a zero extension. The result is at least
    /// 1.
    pub(super) fn get_unextended_width(&self, value: Value) -> u32 {
        let first_operand = self.get_concat_operands(&value)[0];
        let zero_count =
            self.get_constant(first_operand).map_or(0, |bits| bits.width() - bits.count_significant_bits());
        (self.get_width(value) - zero_count).max(1)
    }

    /// Truncates `value` to its unextended width.
    pub(super) fn strip_zero_extension(&mut self, value: Value) -> Value {
        self.build_extract(value, 0, self.get_unextended_width(value))
    }

    /// Zero-extends `value` to `width`.
    pub(super) fn build_zero_extension(&mut self, value: Value, width: u32) -> Value {
        if self.get_width(value) == width {
            return value;
        }
        let zeros = self.build_small_constant(width - self.get_width(value), 0);
        self.build_concat(&[zeros, value])
    }
}
