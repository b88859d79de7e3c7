//! Emits LTL operations as SystemVerilog Assertions (SVA) sequences and properties.

use cranelift_entity::EntityRef;
use fircone_hw::{ClockEdge, Node, UNBOUNDED, Value};

use super::ModuleEmitter;
use super::expression::{ExpressionContext, PRIMARY, Precedence};
use crate::line_writer::BreakKind;
use crate::macros::MacroSet;
use crate::prepare::module::always_blocks::EventControl;

/// Parenthesizes every compound operand, because the precedence of temporal operators is little known.
const TEMPORAL_OPERAND: ExpressionContext = ExpressionContext::UpTo(Precedence::Unary);

impl ModuleEmitter<'_> {
    /// Calls `emit_item` to emit a temporal assertion or declaration, which Yosys cannot parse. Synthesis with Yosys
    /// skips the item, unless the output is for formal tools.
    pub(super) fn emit_temporal_item(&mut self, emit_item: impl FnOnce(&mut Self)) {
        if self.emitter.design.options.has_formal_flavor() {
            return emit_item(self);
        }
        self.out.used_macros |= MacroSet::YOSYS_SYNTHESIS;
        self.out.write_line("`ifndef YOSYS_SYNTHESIS_");
        emit_item(self);
        self.out.write_endif();
    }

    /// Emits the `property_spec` of an assertion: the clock, at most one `disable iff`, and then `property`.
    ///
    /// `disable iff` is legal nowhere else. The negation of `enable` is one of its conditions.
    pub(super) fn emit_property_spec(&mut self, mut property: Value, enable: Option<Value>) {
        let mut clocking = None;
        let mut disable_conditions = Vec::new();
        loop {
            match self.get_inline_node(property) {
                Some(Node::LtlClock(inner, clock, edge)) => {
                    property = inner;
                    clocking = Some((clock, edge));
                }
                Some(Node::LtlDisable(inner, condition)) => {
                    property = inner;
                    disable_conditions.push(condition);
                }
                _ => break,
            }
        }
        if let Some((clock, edge)) = clocking {
            self.emit_clocking_event(get_edge_keyword(edge), clock);
        }
        if enable.is_some() || !disable_conditions.is_empty() {
            self.out.open_bracket("disable iff (");
            if let Some(enable) = enable {
                self.emit_negation(enable, ExpressionContext::Chain(Precedence::Or));
            }
            for (index, condition) in disable_conditions.into_iter().enumerate() {
                self.out.write_str(if index > 0 || enable.is_some() { " || " } else { "" });
                self.emit_operand(condition, ExpressionContext::Chain(Precedence::Or));
            }
            self.out.close_bracket(")").write_break(BreakKind::Clause);
        }
        self.emit_operand(property, ExpressionContext::List);
    }

    pub(super) fn emit_clocking_event(&mut self, edge: &str, clock: Value) {
        self.out.write_str("@(").write_str(edge).write_str(" ");
        self.emit_operand(clock, TEMPORAL_OPERAND);
        self.out.write_str(")").write_break(BreakKind::Clause);
    }

    pub(super) fn emit_temporal_expression(&mut self, value: Value, context: ExpressionContext) {
        self.emit_parenthesized(Precedence::Mux, context, |this| match this.module.nodes[value] {
            Node::LtlAnd(lhs, rhs) => this.emit_temporal_binary(lhs, "and ", rhs),
            Node::LtlOr(lhs, rhs) => this.emit_temporal_binary(lhs, "or ", rhs),
            Node::LtlIntersect(lhs, rhs) => this.emit_temporal_binary(lhs, "intersect ", rhs),
            Node::LtlUntil(lhs, rhs) => this.emit_temporal_binary(lhs, "until ", rhs),
            Node::LtlConcat(lhs, rhs) if matches!(this.get_inline_node(rhs), Some(Node::LtlDelay(..))) => {
                this.emit_operand(lhs, TEMPORAL_OPERAND);
                this.out.write_break(BreakKind::Operator);
                this.emit_temporal_expression(rhs, ExpressionContext::List);
            }
            Node::LtlConcat(lhs, rhs) => this.emit_temporal_binary(lhs, "##0 ", rhs),
            Node::LtlImplication(lhs, rhs) => match (this.strip_trailing_cycle(lhs), this.get_inline_node(rhs)) {
                (Some(lhs), _) => this.emit_temporal_binary(lhs, "|=> ", rhs),
                // `a |-> ##1 b` differs from `a |=> b` if either operand admits an empty match. A Boolean admits none.
                (_, Some(Node::LtlDelay(rhs, 1, 0))) if this.is_boolean(lhs) && this.is_boolean(rhs) => {
                    this.emit_temporal_binary(lhs, "|=> ", rhs)
                }
                _ => this.emit_temporal_binary(lhs, "|-> ", rhs),
            },
            Node::LtlNot(operand) => this.emit_temporal_prefix("not ", operand),
            Node::LtlEventually(operand) => this.emit_temporal_prefix("s_eventually ", operand),
            Node::LtlDelay(operand, min_count, 0) if this.is_property(operand) => {
                this.emit_temporal_prefix(&format!("nexttime [{min_count}] "), operand)
            }
            Node::LtlDelay(operand, min_count, 0) => this.emit_temporal_prefix(&format!("##{min_count} "), operand),
            Node::LtlDelay(operand, min_count, extra_count) => {
                this.emit_temporal_prefix(&format!("##[{}] ", format_cycle_range(min_count, extra_count)), operand)
            }
            Node::LtlRepeat(operand, min_count, extra_count) => {
                this.emit_repetition(operand, "*", min_count, extra_count)
            }
            Node::LtlGotoRepeat(operand, min_count, extra_count) => {
                this.emit_repetition(operand, "->", min_count, extra_count)
            }
            Node::LtlNonConsecutiveRepeat(operand, min_count, extra_count) => {
                this.emit_repetition(operand, "=", min_count, extra_count)
            }
            _ => this.emit_property_spec(value, None),
        });
    }

    fn is_boolean(&self, value: Value) -> bool {
        !self.module.nodes[value].is_temporal()
    }

    /// Returns the `a` of `a ##1 1`. IEEE 1800 defines `a |=> b` as `a ##1 1 |-> b`, for empty matches too.
    fn strip_trailing_cycle(&self, sequence: Value) -> Option<Value> {
        let Node::LtlConcat(start, end) = self.get_inline_node(sequence)? else { return None };
        let Node::LtlDelay(last, 1, 0) = self.module.nodes[end] else { return None };
        (self.module.nodes[last] == Node::Constant(1)).then_some(start)
    }

    fn emit_temporal_binary(&mut self, lhs: Value, operator: &str, rhs: Value) {
        self.emit_operand(lhs, TEMPORAL_OPERAND);
        self.out.write_break(BreakKind::Operator).write_str(operator);
        self.emit_operand(rhs, TEMPORAL_OPERAND);
    }

    fn emit_temporal_prefix(&mut self, operator: &str, operand: Value) {
        self.out.write_str(operator);
        self.emit_operand(operand, TEMPORAL_OPERAND);
    }

    fn emit_repetition(&mut self, operand: Value, operator: &str, min_count: u32, extra_count: u32) {
        self.emit_operand(operand, PRIMARY);
        self.out
            .write_str(" [")
            .write_str(operator)
            .write_str(&format_cycle_range(min_count, extra_count))
            .write_str("]");
    }

    /// Declares `value` as a named sequence or property.
    pub(super) fn emit_temporal_declaration(&mut self, value: Value) {
        let keyword = if self.is_property(value) { "property" } else { "sequence" };
        if keyword == "property" {
            self.properties.insert(value);
        }
        self.out
            .begin_line()
            .write_str(keyword)
            .write_str(" ")
            .write_str(self.names.get_value_name(value))
            .write_str(";")
            .write_break(BreakKind::Clause);
        match self.module.nodes[value] {
            Node::LtlClock(inner, clock, edge) => {
                self.emit_clocking_event(get_edge_keyword(edge), clock);
                self.emit_operand(inner, ExpressionContext::List);
            }
            Node::LtlDisable(inner, condition) => {
                self.emit_call("disable iff (", condition);
                self.emit_temporal_prefix(" ", inner);
            }
            _ => self.emit_temporal_expression(value, ExpressionContext::List),
        }
        self.out.write_str("; end").write_str(keyword).end_line();
    }

    /// Returns `true` if `value` is a property rather than a sequence or a Boolean.
    fn is_property(&self, value: Value) -> bool {
        let is_property_operand = |operand: Value| {
            self.properties.contains(&operand) || (self.get_inline_node(operand).is_some() && self.is_property(operand))
        };
        match self.module.nodes[value] {
            Node::LtlAnd(lhs, rhs) | Node::LtlOr(lhs, rhs) => is_property_operand(lhs) || is_property_operand(rhs),
            Node::LtlClock(operand, ..) | Node::LtlDelay(operand, ..) => is_property_operand(operand),
            Node::LtlImplication(..) | Node::LtlUntil(..) | Node::LtlDisable(..) => true,
            Node::LtlNot(_) | Node::LtlEventually(_) => true,
            _ => false,
        }
    }

    /// Emits `value`, which is `source` delayed by `cycles`, as a shift register. Few tools support a clock in `$past`.
    pub(super) fn emit_past_register(&mut self, value: Value, source: Value, clock: Value, cycles: u32) {
        let width = self.module.width(value);
        let history = self.get_name(self.names.past_registers[&value]);
        if cycles == 0 {
            self.begin_wire_assignment(self.names.values[value.index()], width);
            self.emit_operand(source, ExpressionContext::Assignment);
            return self.end_statement(value);
        }
        let retained_width = u64::from(width) * u64::from(cycles - 1);
        self.out
            .begin_line()
            .write_formatted(format_args!("reg [{}:0] {history};", retained_width + u64::from(width) - 1))
            .end_line();
        self.emit_event_control(EventControl::Clock(clock));
        self.out.write_str(" ").write_str(history).write_str(" <= {");
        if retained_width > 0 {
            self.out.write_formatted(format_args!("{history}[{}:0], ", retained_width - 1));
        }
        self.emit_operand(source, ExpressionContext::List);
        self.out.write_str("};").end_line();
        self.begin_wire_assignment(self.names.values[value.index()], width);
        self.out.write_formatted(format_args!("{history}[{retained_width} +: {width}]"));
        self.end_statement(value);
    }
}

fn get_edge_keyword(edge: ClockEdge) -> &'static str {
    match edge {
        ClockEdge::Rising => "posedge",
        ClockEdge::Falling => "negedge",
        ClockEdge::Both => "edge",
    }
}

fn format_cycle_range(min_count: u32, extra_count: u32) -> String {
    match extra_count {
        0 => min_count.to_string(),
        UNBOUNDED => format!("{min_count}:$"),
        _ => format!("{min_count}:{}", u64::from(min_count) + u64::from(extra_count)),
    }
}
