//! Folding rules for muxes and array indexing. In the rules, `c` and `d` are conditions.

use smallvec::SmallVec;

use super::FoldingBuilder;
use super::bitwise::AndOr;
use crate::evaluate::select_element;
use crate::{Node, Value, get_index_width};

impl FoldingBuilder {
    /// Builds `condition ? true_value : false_value`.
    ///
    /// Set `is_register_hold` if the mux selects a register's own value. Such a mux is not rewritten to AND and OR, so
    /// that it can be emitted as the `if` of the source.
    pub fn build_mux(
        &mut self,
        condition: Value,
        true_value: Value,
        false_value: Value,
        is_register_hold: bool,
    ) -> Value {
        match self.get_node(condition) {
            Node::Constant(number) if self.is_folding_enabled => {
                if number == 0 {
                    false_value
                } else {
                    true_value
                }
            }
            _ => self
                .try_rule(|builder| builder.fold_mux(condition, true_value, false_value, is_register_hold))
                .unwrap_or_else(|| {
                    self.intern_node(Node::Mux(condition, true_value, false_value), self.get_width(true_value))
                }),
        }
    }

    pub(super) fn fold_mux(
        &mut self,
        condition: Value,
        true_value: Value,
        false_value: Value,
        is_register_hold: bool,
    ) -> Option<Value> {
        // c ? x : x => x
        if true_value == false_value {
            return Some(true_value);
        }
        match self.get_node(condition) {
            Node::Constant(_) => return Some(self.build_mux(condition, true_value, false_value, is_register_hold)),
            // ~c ? x : y => c ? y : x
            Node::Not(inverted) => {
                self.add_uses(inverted, self.is_shared(condition).into());
                return Some(self.build_mux(inverted, false_value, true_value, is_register_hold));
            }
            _ => {}
        }
        let simplified_true = self.simplify_under_condition(condition, true, true_value);
        let simplified_false = self.simplify_under_condition(condition, false, false_value);
        if (simplified_true, simplified_false) != (true_value, false_value) {
            return Some(self.build_mux(condition, simplified_true, simplified_false, is_register_hold));
        }
        if let Some(merged) = self.merge_mux_conditions(condition, true_value, false_value, is_register_hold) {
            return Some(merged);
        }
        let width = self.get_width(true_value);
        if width == 1 {
            return if is_register_hold { None } else { self.fold_mux_to_bitwise(condition, true_value, false_value) };
        }
        // c ? '1 : 0 => {n{c}}
        if self.is_ones(true_value) && self.is_zero(false_value) {
            return Some(self.build_node(Node::Replicate(condition), width));
        }
        // c ? {x, y} : {x, z} => {x, c ? y : z}, and likewise at the low end
        self.split_end_segment(
            Node::Mux(condition, true_value, false_value),
            [true_value, false_value],
            |_, segment| segment.is_equal(),
        )
    }

    /// Returns the value of the mux operand `arm`, given that `condition` equals `assumed`.
    fn simplify_under_condition(&mut self, condition: Value, assumed: bool, arm: Value) -> Value {
        match self.get_node(arm) {
            // c ? (c ? x : y) : z => c ? x : z
            Node::Mux(inner, true_value, false_value)
                if inner == condition || self.is_complement_of(inner, condition) =>
            {
                let selected = if assumed == (inner == condition) { true_value } else { false_value };
                self.add_uses(selected, self.is_shared(arm).into());
                selected
            }
            // c ? c : x => c ? 1 : x
            _ if arm == condition => self.build_small_constant(1, assumed.into()),
            // c ? ~c : x => c ? 0 : x
            Node::Not(inner) if inner == condition => self.build_small_constant(1, (!assumed).into()),
            _ => arm,
        }
    }

    /// Merges a mux with a nested mux that shares one of its data operands.
    fn merge_mux_conditions(
        &mut self,
        condition: Value,
        true_value: Value,
        false_value: Value,
        is_register_hold: bool,
    ) -> Option<Value> {
        // c ? (d ? x : y) : y => (c & d) ? x : y, with ~d if the inner operands are swapped
        if let Node::Mux(inner_condition, inner_true, inner_false) = self.get_node(true_value)
            && (inner_true == false_value || inner_false == false_value)
            && self.is_unnamed_single_use(true_value)
        {
            let inner_condition = self.build_not_if(inner_true == false_value, inner_condition);
            let conjunction = self.build_and_or(AndOr::And, condition, inner_condition);
            return Some(self.build_mux(
                conjunction,
                if inner_true == false_value { inner_false } else { inner_true },
                false_value,
                is_register_hold,
            ));
        }
        // c ? x : (d ? x : y) => (c | d) ? x : y, with ~d if the inner operands are swapped
        if let Node::Mux(inner_condition, inner_true, inner_false) = self.get_node(false_value)
            && (inner_true == true_value || inner_false == true_value)
            && self.is_unnamed_single_use(false_value)
        {
            let inner_condition = self.build_not_if(inner_false == true_value, inner_condition);
            let disjunction = self.build_and_or(AndOr::Or, condition, inner_condition);
            return Some(self.build_mux(
                disjunction,
                true_value,
                if inner_false == true_value { inner_true } else { inner_false },
                is_register_hold,
            ));
        }
        None
    }

    /// Rewrites a one-bit mux as a bitwise operation.
    fn fold_mux_to_bitwise(&mut self, condition: Value, true_value: Value, false_value: Value) -> Option<Value> {
        let (gate, should_invert, operand) = match (self.get_node(true_value), self.get_node(false_value)) {
            // c ? x : 0 => c & x
            (_, Node::Constant(0)) => (AndOr::And, false, true_value),
            // c ? 1 : x => c | x
            (Node::Constant(1), _) => (AndOr::Or, false, false_value),
            // c ? 0 : x => ~c & x
            (Node::Constant(0), _) => (AndOr::And, true, false_value),
            // c ? x : 1 => ~c | x
            (_, Node::Constant(1)) => (AndOr::Or, true, true_value),
            // c ? ~x : x => c ^ x
            (Node::Not(x), _) if x == false_value => return Some(self.build_binary(Node::Xor, condition, false_value)),
            _ => return None,
        };
        let condition = self.build_not_if(should_invert, condition);
        Some(self.build_and_or(gate, condition, operand))
    }

    /// Builds `elements[index]`. An out-of-range `index` selects the first element.
    pub fn build_array_get(&mut self, index: Value, elements: &[Value]) -> Value {
        self.try_rule(|builder| builder.fold_array_get(index, elements)).unwrap_or_else(|| {
            self.intern_list_node(elements, self.get_width(elements[0]), |list| Node::ArrayGet(index, list))
        })
    }

    fn fold_array_get(&mut self, index: Value, elements: &[Value]) -> Option<Value> {
        if let Some(index) = self.get_constant(index) {
            return Some(select_element(elements, &index));
        }
        // [x, x, x][i] => x
        if elements.iter().all(|&element| element == elements[0]) {
            return Some(elements[0]);
        }
        // [x, y][i] => i ? y : x
        if let [false_value, true_value] = *elements {
            return Some(self.build_mux(index, true_value, false_value, false));
        }
        if let Some(value) = self.drop_index_bit(index, elements) {
            return Some(value);
        }
        // [{0, x}, {0, y}, {0, z}][i] => {0, [x, y, z][i]}, except for a table of constants
        let width = self.get_width(elements[0]);
        let narrow_width = elements.iter().map(|&element| self.get_unextended_width(element)).max()?;
        if narrow_width >= width || elements.iter().all(|&element| self.is_constant(element)) {
            return None;
        }
        let narrow_elements: Vec<Value> =
            elements.iter().map(|&element| self.build_extract(element, 0, narrow_width)).collect();
        let narrow_result = self.build_array_get(index, &narrow_elements);
        Some(self.build_zero_extension(narrow_result, width))
    }

    /// Halves the array, if the highest or the lowest bit of `index` is constant or never affects the selected element.
    fn drop_index_bit(&mut self, index: Value, elements: &[Value]) -> Option<Value> {
        let index_width = self.get_width(index);
        let known = self.get_known_bits(index);
        let get_element = |number: u64| *elements.get(number as usize).unwrap_or(&elements[0]);
        let is_known = |bit: u32| (known.ones ^ known.possible_ones) >> bit & 1 == 0;
        let affects_result =
            |bit: u32| (0..1 << index_width).any(|number| get_element(number) != get_element(number ^ 1 << bit));
        let dropped_bit = [index_width - 1, 0]
            .into_iter()
            .find(|&bit| is_known(bit) || (self.can_extract_without_wire(index) && !affects_result(bit)))?;

        let dropped_value = known.ones & 1 << dropped_bit;
        let low = u32::from(dropped_bit == 0);
        let narrow_width = index_width - 1;
        let mut remaining: SmallVec<[Value; 16]> =
            (0..1 << narrow_width).map(|number| get_element(number << low | dropped_value)).collect();
        // An out-of-range index selects the first element, so trailing copies of that element are redundant.
        while remaining.last() == remaining.first() && get_index_width(remaining.len() as u64 - 1) == narrow_width {
            remaining.pop();
        }
        let narrow_index = self.build_extract(index, low, narrow_width);
        Some(self.build_array_get(narrow_index, &remaining))
    }
}
