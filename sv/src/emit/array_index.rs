//! Emits `ArrayGet` as a part-select of a lookup array, a `case`, or a mux tree.

use fircone_hw::{Node, Value};
use indexmap::IndexMap;

use super::ModuleEmitter;
use super::expression::{ExpressionContext, PRIMARY};
use crate::line_writer::{BreakKind, emit_line};
use crate::prepare::module::wire_spilling::get_element_stride;

impl ModuleEmitter<'_> {
    /// Declares the lookup array at `array_index`.
    pub(super) fn emit_lookup_array(&mut self, array_index: usize) {
        let module = self.module;
        let array = &self.prepared.spilling.lookup_arrays[array_index];
        let name = self.names.lookup_arrays[array_index];
        let Node::ArrayGet(index, elements) = module.nodes[array.first_user] else {
            unreachable!("the first user of a lookup array must be an `ArrayGet`")
        };
        let elements = module.get_list(elements);
        let width = module.width(array.first_user);
        let index_width = module.width(index);
        if let Some(&function) = self.names.lookup_functions.get(&array_index) {
            // Unlike `always @(*)`, a continuous assignment is evaluated at time zero. It is sensitive only to the
            // function's argument, so the elements are literals even if they have a name.
            let function = self.get_name(function);
            emit_line!(self.out, "function [{}:0] {function}(input [{}:0] index);", width - 1, index_width - 1);
            self.out.increase_indent().write_line("case (index)");
            self.emit_case_items(function, index_width, elements, Self::emit_expression);
            self.out.decrease_indent().write_line("endfunction");
            self.begin_wire_assignment(name, width);
            self.out.write_str(function);
            self.emit_call("(", index);
            self.end_statement(array.first_user);
        } else if array.is_case {
            let name = self.get_name(name);
            self.out.begin_declaration("reg", width).write_str(name);
            self.end_statement(array.first_user);
            self.out.begin_line();
            self.emit_call("always_comb case (", index);
            self.out.end_line();
            self.emit_case_items(name, index_width, elements, Self::emit_operand);
        } else {
            self.begin_wire_assignment(name, elements.len().next_power_of_two() as u32 * get_element_stride(width));
            self.emit_array_concat(elements);
            self.end_statement(array.first_user);
        }
    }

    /// Emits the items and the end of a `case` that assigns one of `elements` to `target`. The most frequent element
    /// is the default.
    fn emit_case_items(
        &mut self,
        target: &str,
        index_width: u32,
        elements: &[Value],
        emit_element: fn(&mut Self, Value, ExpressionContext),
    ) {
        let entries =
            || (0..1u64 << index_width).map(|index| (index, *elements.get(index as usize).unwrap_or(&elements[0])));
        let mut counts = IndexMap::<Value, usize>::new();
        for (_, element) in entries() {
            *counts.entry(element).or_default() += 1;
        }
        let default_element =
            counts.into_iter().max_by_key(|&(_, count)| count).map_or(elements[0], |(element, _)| element);
        let emit_item_body = |this: &mut Self, element| {
            this.out.write_str(": ").write_str(target).write_str(" =").write_break(BreakKind::Clause);
            emit_element(this, element, ExpressionContext::Assignment);
            this.out.write_str(";").end_line();
        };
        self.out.increase_indent();
        for (index, element) in entries().filter(|&(_, element)| element != default_element) {
            self.out.begin_line().write_constant(index_width, index);
            emit_item_body(self, element);
        }
        self.out.begin_line().write_str("default");
        emit_item_body(self, default_element);
        self.out.decrease_indent().write_line("endcase");
    }

    /// Emits the concatenation of `elements`, with element 0 in the low bits and repeated for each out-of-range index.
    fn emit_array_concat(&mut self, elements: &[Value]) {
        self.out.open_bracket("{");
        let padding_count = elements.len().next_power_of_two() - elements.len();
        match padding_count {
            0 => {}
            1 => self.emit_array_element(elements[0]),
            _ => self.emit_replication(padding_count, |this| this.emit_array_element(elements[0])),
        }
        for (index, &element) in elements.iter().rev().enumerate() {
            if index + padding_count > 0 {
                self.out.write_comma();
            }
            self.emit_array_element(element);
        }
        self.out.close_bracket("}");
    }

    fn emit_array_element(&mut self, element: Value) {
        let width = self.module.width(element);
        match self.get_inline_node(element) {
            Some(Node::Constant(number)) => _ = self.out.write_constant(get_element_stride(width), number),
            _ => {
                if get_element_stride(width) > width {
                    self.out.write_constant(get_element_stride(width) - width, 0).write_str(", ");
                }
                self.emit_operand(element, ExpressionContext::List);
            }
        }
    }

    pub(super) fn emit_array_get(
        &mut self,
        value: Value,
        index: Value,
        elements: &[Value],
        context: ExpressionContext,
    ) {
        let Some(&array_index) = self.prepared.spilling.lookup_array_indices.get(&value) else {
            return self.emit_mux_tree(index, self.module.width(index), elements, elements[0], context);
        };
        self.emit_scope_prefix(self.prepared.spilling.lookup_arrays[array_index].scope);
        self.out.write_str(self.get_name(self.names.lookup_arrays[array_index]));
        if self.prepared.spilling.lookup_arrays[array_index].is_case {
            return;
        }
        self.out.write_str("[");
        match self.names.kept_indices.get(&value) {
            Some(&kept_index) => {
                self.emit_scope_prefix(self.prepared.scopes.get_value_scope(value));
                self.out.write_str(self.get_name(kept_index));
            }
            None => self.emit_operand(index, PRIMARY),
        }
        if let width @ 2.. = self.module.width(value) {
            self.out.write_str(" * ").write_number(get_element_stride(width)).write_str(" +: ").write_number(width);
        }
        self.out.write_str("]");
    }

    /// Emits a mux tree that selects from `elements` by the low `bit_count` bits of `index`. An out-of-range index
    /// selects `default_element`.
    fn emit_mux_tree(
        &mut self,
        index: Value,
        bit_count: u32,
        elements: &[Value],
        default_element: Value,
        context: ExpressionContext,
    ) {
        let uniform_element = if elements.len() == 1 << bit_count { elements[0] } else { default_element };
        if elements.iter().all(|&element| element == uniform_element) {
            return self.emit_operand(uniform_element, context);
        }
        let (low, high) = elements.split_at(elements.len().min(1 << (bit_count - 1)));
        let emit_condition = |this: &mut Self, _| {
            this.emit_reference(index);
            if this.module.width(index) > 1 {
                this.out.write_bit_range(bit_count - 1, 1);
            }
        };
        self.emit_mux(
            context,
            emit_condition,
            |this, context| this.emit_mux_tree(index, bit_count - 1, high, default_element, context),
            |this, context| this.emit_mux_tree(index, bit_count - 1, low, default_element, context),
        );
    }
}
