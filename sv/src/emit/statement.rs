//! Emits statements with side effects: prints, stops, verification statements, forces and releases.

use fircone_hw::{
    AssertionFlavor, AssertionKind, ClockEdge, FormatSegment, Node, Radix, Statement, StatementKind, StringId, Value,
};

use super::ModuleEmitter;
use super::always_block::ConditionTerm;
use super::expression::{ExpressionContext, Precedence};
use crate::line_writer::{BreakKind, emit_line};
use crate::macros::MacroSet;
use crate::namespace::legalize_identifier;
use crate::prepare::module::always_blocks::{EventControl, get_assertion_flavor};
use crate::prepare::module::get_assertion_keyword;
use crate::prepare::module::layer_sink::LayerScope;

const STDERR_DESCRIPTOR: &str = "32'h80000002";

/// The consumer of a format string.
#[derive(Clone, Copy, PartialEq)]
enum FormatUsage {
    /// A task that reads the current values of its arguments.
    Immediate,
    /// The `$error` of a concurrent assertion, whose arguments are wrapped in `$sampled`.
    SampledError,
}

impl<'a> ModuleEmitter<'a> {
    /// Emits the procedural statement at `index`, guarded by the conjunction of `conditions`.
    pub(super) fn emit_statement(&mut self, index: usize, conditions: &[Value]) {
        let statement = &self.module.statements[index];
        let terms = conditions.iter().map(|&condition| ConditionTerm::True(condition));
        let arguments = &statement.arguments[..];
        let with_macro_term = |name| [ConditionTerm::Macro(name)].into_iter().chain(terms.clone());
        match &statement.kind {
            StatementKind::Print { file, message } => {
                if file.is_some() {
                    self.emit_guarded(terms, statement, |this| this.emit_fwrite(file.as_deref(), message, arguments));
                } else {
                    self.out.used_macros |= MacroSet::PRINTF;
                    self.emit_guarded(with_macro_term("`PRINTF_COND_"), statement, |this| {
                        this.emit_fwrite(None, message, arguments)
                    });
                }
            }
            StatementKind::Flush { file } => self.emit_guarded(terms, statement, |this| {
                this.out.open_bracket("$fflush(");
                this.emit_file_descriptor(file.as_deref(), arguments);
                this.out.close_bracket(")");
            }),
            StatementKind::Stop { status } => {
                self.out.used_macros |= MacroSet::STOP;
                let task = if *status == 0 { "$finish" } else { "$fatal" };
                self.emit_guarded(with_macro_term("`STOP_COND_"), statement, |this| _ = this.out.write_str(task));
            }
            StatementKind::Assertion { kind, message, guards, .. } => self.emit_with_ifdefs(guards, |this| {
                if get_assertion_flavor(statement, this.emitter.design.options) == Some(AssertionFlavor::IfElseFatal) {
                    let can_hold = this.get_inline_node(arguments[0]) != Some(Node::Constant(0));
                    this.emit_if_else_fatal(
                        statement,
                        message,
                        terms.chain(can_hold.then_some(ConditionTerm::False(arguments[0]))),
                    );
                } else {
                    this.emit_guarded(terms, statement, |this| {
                        this.emit_immediate_assertion(index, *kind, arguments[0], message)
                    });
                }
            }),
            StatementKind::Force => self.emit_guarded(terms, statement, |this| {
                this.out.write_str("force ");
                this.emit_reference(arguments[0]);
                this.out.write_str(" = ");
                this.emit_operand(arguments[1], ExpressionContext::Assignment);
            }),
            StatementKind::Release => self.emit_guarded(terms, statement, |this| {
                this.out.write_str("release ");
                this.emit_reference(arguments[0]);
            }),
            StatementKind::Attach => {}
        }
    }

    fn get_statement_location(&self, statement: &Statement) -> &'a str {
        &self.module.texts[statement.origin.location]
    }

    /// Emits the statement that `emit_body` writes, under an `if` on `terms` unless there are none.
    fn emit_guarded(
        &mut self,
        terms: impl Iterator<Item = ConditionTerm>,
        statement: &Statement,
        emit_body: impl FnOnce(&mut Self),
    ) {
        self.out.begin_line();
        let has_condition = self.emit_if_condition(terms);
        let has_block = has_condition && self.lowering.always_begin_end;
        if has_block {
            self.out.write_str(" begin").end_line().increase_indent().begin_line();
        } else if has_condition {
            self.out.write_break(BreakKind::Statement);
        }
        emit_body(self);
        let location = self.get_statement_location(statement);
        self.out.write_str(";").end_line_with_location(location);
        if has_block {
            self.out.decrease_indent().write_line("end");
        }
    }

    fn emit_with_ifdefs(&mut self, guards: &[StringId], emit_body: impl FnOnce(&mut Self)) {
        for &guard in guards {
            emit_line!(self.out, "`ifdef {}", legalize_identifier(&self.module.texts[guard]));
        }
        emit_body(self);
        for _ in guards {
            self.out.write_endif();
        }
    }

    fn emit_fwrite(&mut self, file: Option<&[FormatSegment]>, message: &[FormatSegment], arguments: &[Value]) {
        self.out.open_bracket("$fwrite(");
        let arguments = self.emit_file_descriptor(file, arguments);
        self.out.write_str(", ");
        self.emit_format_string(message, arguments, FormatUsage::Immediate);
        self.out.close_bracket(")");
    }

    /// Emits the descriptor of the file `name`, or of standard error. Returns the unused `arguments`.
    fn emit_file_descriptor<'v>(&mut self, name: Option<&[FormatSegment]>, arguments: &'v [Value]) -> &'v [Value] {
        let Some(name) = name else {
            self.out.write_str(STDERR_DESCRIPTOR);
            return arguments;
        };
        self.out.used_macros |= MacroSet::FILES;
        self.out.open_bracket("`FILE_NAMED_($sformatf(");
        let remaining_arguments = self.emit_format_string(name, arguments, FormatUsage::Immediate);
        self.out.close_bracket("))");
        remaining_arguments
    }

    /// Emits the format string `segments` and its arguments. Returns the unused `arguments`.
    fn emit_format_string<'v>(
        &mut self,
        segments: &[FormatSegment],
        mut arguments: &'v [Value],
        usage: FormatUsage,
    ) -> &'v [Value] {
        self.out.write_str("\"");
        for segment in segments {
            match *segment {
                FormatSegment::Literal(text) => self.out.write_escaped(&self.module.texts[text], true),
                FormatSegment::Time => self.out.write_str("%0t"),
                FormatSegment::InstancePath => self.out.write_str("%m"),
                FormatSegment::Argument { radix, width, .. } => {
                    self.out.write_str("%");
                    if let Some(width) = width {
                        self.out.write_number(width);
                    }
                    self.out.write_str(match radix {
                        Radix::Binary => "b",
                        Radix::Decimal => "d",
                        Radix::Hexadecimal => "x",
                        Radix::Character => "c",
                    })
                }
            };
        }
        self.out.write_str("\"");
        for segment in segments {
            match *segment {
                FormatSegment::Time => _ = self.out.write_comma().write_str("$time"),
                FormatSegment::Argument { radix, signed, .. } => {
                    self.out.write_comma();
                    self.emit_format_argument(arguments[0], radix, signed, usage == FormatUsage::SampledError);
                    arguments = &arguments[1..];
                }
                FormatSegment::Literal(_) | FormatSegment::InstancePath => {}
            }
        }
        arguments
    }

    fn emit_format_argument(&mut self, value: Value, radix: Radix, signed: bool, is_sampled: bool) {
        let conversion = match radix {
            Radix::Decimal if signed => "$signed(",
            Radix::Character if self.module.width(value) > 8 => "8'(",
            _ => "",
        };
        self.out.write_str(conversion);
        if is_sampled {
            self.emit_call("$sampled(", value);
        } else {
            self.emit_operand(value, ExpressionContext::List);
        }
        self.out.write_str(if conversion.is_empty() { "" } else { ")" });
    }

    fn emit_if_else_fatal(
        &mut self,
        statement: &Statement,
        message: &[FormatSegment],
        terms: impl Iterator<Item = ConditionTerm>,
    ) {
        self.out.used_macros |= MacroSet::ASSERT_VERBOSE | MacroSet::STOP;
        let mut location = self.get_statement_location(statement);
        self.out.begin_line();
        let has_condition = self.emit_if_condition(terms);
        if has_condition {
            self.out
                .write_str(" begin")
                .end_line_with_location(std::mem::take(&mut location))
                .increase_indent()
                .begin_line();
        }
        self.out.open_bracket("if (`ASSERT_VERBOSE_COND_) $error(");
        self.emit_format_string(message, &statement.arguments[1..], FormatUsage::Immediate);
        self.out.close_bracket(");").end_line_with_location(location).write_line("if (`STOP_COND_) $fatal;");
        if has_condition {
            self.out.decrease_indent().write_line("end");
        }
    }

    fn emit_immediate_assertion(
        &mut self,
        index: usize,
        kind: AssertionKind,
        predicate: Value,
        message: &[FormatSegment],
    ) {
        let statement = &self.module.statements[index];
        match self.names.labels.get(&index).map(|&label| self.get_name(label)) {
            // Icarus cannot parse a label on an immediate assertion.
            Some(label) if !self.lowering.label_assertions => {
                self.out.write_str("`ifndef __ICARUS__ ").write_str(label).write_str(": `endif ");
            }
            _ => self.emit_label(index),
        }
        self.out.write_str(get_assertion_keyword(kind));
        if kind != AssertionKind::Cover && self.get_clocked_predicate(statement).is_none() {
            // Without a clock the assertion also runs at time zero, when its operands are still X.
            self.out.open_bracket(" (");
            self.emit_operand(predicate, ExpressionContext::UpTo(Precedence::Unary));
            self.out.close_bracket(" !== 1'h0)");
        } else {
            self.emit_call(" (", predicate);
        }
        if kind != AssertionKind::Cover && !message.is_empty() {
            // Yosys cannot parse an action block.
            self.out.write_break(BreakKind::Statement).write_str("`ifndef YOSYS ");
            self.emit_action_block(message, &statement.arguments[1..], FormatUsage::Immediate);
            self.out.write_str(" `endif");
        }
    }

    fn emit_label(&mut self, index: usize) {
        if let Some(&label) = self.names.labels.get(&index) {
            self.out.write_str(self.get_name(label)).write_str(": ");
        }
    }

    fn emit_action_block(&mut self, message: &[FormatSegment], arguments: &[Value], usage: FormatUsage) {
        self.out.open_bracket("else $error(");
        self.emit_format_string(message, arguments, usage);
        self.out.close_bracket(")");
    }

    /// Returns the clock and the predicate of the assertion `statement`, if it tests a Boolean on a rising edge.
    fn get_clocked_predicate(&self, statement: &Statement) -> Option<(Value, Value)> {
        let property = statement.arguments[0];
        let (clock, predicate) = match self.get_inline_node(property) {
            Some(Node::LtlClock(predicate, clock, ClockEdge::Rising)) => (clock, predicate),
            _ => (statement.clock?, property),
        };
        (!self.module.nodes[predicate].is_temporal()).then_some((clock, predicate))
    }

    /// Returns `true` if the module-level statement at `index` tests a Boolean on a rising edge.
    fn is_clocked_assertion(&self, index: usize) -> bool {
        self.get_clocked_predicate(&self.module.statements[index]).is_some()
    }

    /// Returns `true` if `scope` or one of its inline layers has a module-level assertion of a clocked Boolean.
    fn has_clocked_assertion(&self, scope: LayerScope) -> bool {
        let members = self.prepared.members.get(scope);
        members.statement_indices.iter().any(|&index| self.is_clocked_assertion(index))
            || members.inline_layers.iter().any(|&layer| self.has_clocked_assertion(Some(layer)))
    }

    /// Emits the module-level assertions of clocked Booleans in the current Verilog module twice: as concurrent
    /// assertions, and as immediate ones for Yosys, which cannot parse those.
    pub(super) fn emit_clocked_assertions(&mut self) {
        if self.has_clocked_assertion(self.bound_layer) {
            self.out.write_line("`ifndef YOSYS");
            self.emit_scope_assertions(self.bound_layer, Self::emit_concurrent_statement);
            self.out.write_line("`else");
            self.emit_scope_assertions(self.bound_layer, Self::emit_assertion_process);
            self.out.write_endif();
        }
    }

    /// Calls `emit_assertion` with the index of each assertion of a clocked Boolean in `scope` and its inline layers.
    fn emit_scope_assertions(&mut self, scope: LayerScope, emit_assertion: fn(&mut Self, usize)) {
        for &index in &self.prepared.members.get(scope).statement_indices {
            if let StatementKind::Assertion { guards, .. } = &self.module.statements[index].kind
                && self.is_clocked_assertion(index)
            {
                self.emit_with_ifdefs(guards, |this| emit_assertion(this, index));
            }
        }
        self.emit_inline_layers(scope, |this, layer| this.emit_scope_assertions(layer, emit_assertion));
    }

    /// Emits the verification statement at `index`, which is outside every `always` block, unless
    /// [`Self::emit_clocked_assertions`] does.
    pub(super) fn emit_module_level_assertion(&mut self, index: usize) {
        let statement = &self.module.statements[index];
        let StatementKind::Assertion { ref guards, .. } = statement.kind else { return };
        if self.is_clocked_assertion(index) {
            return;
        }
        self.emit_with_ifdefs(guards, |this| {
            if this.module.nodes[statement.arguments[0]].is_temporal() {
                this.emit_temporal_item(|this| this.emit_concurrent_statement(index));
            } else {
                this.emit_assertion_process(index);
            }
        });
    }

    /// Returns the enable of `statement`, or `None` if it is constant true.
    fn get_enable(&self, statement: &Statement) -> Option<Value> {
        Some(statement.enable).filter(|&enable| self.module.nodes[enable] != Node::Constant(1))
    }

    /// Emits the assertion of a Boolean at `index` as an immediate assertion in an `always` block of its own.
    fn emit_assertion_process(&mut self, index: usize) {
        let statement = &self.module.statements[index];
        let StatementKind::Assertion { kind, ref message, .. } = statement.kind else { return };
        let terms = self.get_enable(statement).map(ConditionTerm::True).into_iter();
        let emit_body = |this: &mut Self, predicate, message| {
            this.emit_guarded(terms, statement, |this| this.emit_immediate_assertion(index, kind, predicate, message));
            this.out.decrease_indent();
        };
        if let Some((clock, predicate)) = self.get_clocked_predicate(statement) {
            self.emit_event_control(EventControl::Clock(clock));
            self.out.end_line().increase_indent();
            emit_body(self, predicate, &[][..]);
        } else if let Some(&trigger) = self.names.assertion_triggers.get(&index) {
            self.begin_triggered_process(trigger);
            emit_body(self, statement.arguments[0], message);
            self.out.write_line("end");
        } else {
            self.out.begin_line().write_str(self.lowering.get_always_comb_keyword()).end_line().increase_indent();
            emit_body(self, statement.arguments[0], message);
        }
    }

    /// Emits the assertion at `index` as a concurrent assertion, with its action block.
    fn emit_concurrent_statement(&mut self, index: usize) {
        let statement = &self.module.statements[index];
        let StatementKind::Assertion { kind, ref message, .. } = statement.kind else { return };
        self.emit_concurrent_assertion(index, kind, self.get_enable(statement));
        if kind != AssertionKind::Cover && !message.is_empty() {
            self.out.write_break(BreakKind::Statement);
            self.emit_action_block(message, &statement.arguments[1..], FormatUsage::SampledError);
        }
        let location = self.get_statement_location(statement);
        self.out.write_str(";").end_line_with_location(location);
    }

    /// Opens an `always @(*)` block that also runs at time zero, as `always_comb` does.
    ///
    /// The block reads `trigger`, whose nonblocking assignment takes effect once every process has started.
    pub(super) fn begin_triggered_process(&mut self, trigger: StringId) {
        let trigger = self.get_name(trigger);
        emit_line!(self.out, "reg {trigger};");
        self.out.write_line("// verilator lint_save").write_line("// verilator lint_off INITIALDLY");
        emit_line!(self.out, "initial {trigger} <= 1'h1;");
        self.out.write_line("// verilator lint_restore").write_line("always @(*) begin").increase_indent();
        emit_line!(self.out, "if ({trigger}) begin end");
    }

    fn emit_concurrent_assertion(&mut self, index: usize, kind: AssertionKind, enable: Option<Value>) {
        let statement = &self.module.statements[index];
        let property = statement.arguments[0];
        match statement.clock {
            Some(clock) if self.lowering.no_clocked_assertions => {
                self.emit_event_control(EventControl::Clock(clock));
                self.out.write_break(BreakKind::Statement)
            }
            _ => self.out.begin_line(),
        };
        self.emit_label(index);
        self.out.write_str(get_assertion_keyword(kind)).open_bracket(" property (");
        if let Some(clock) = statement.clock
            && !self.lowering.no_clocked_assertions
        {
            self.emit_clocking_event("posedge", clock);
        }
        match enable {
            _ if self.module.nodes[property].is_temporal() => self.emit_property_spec(property, enable),
            Some(enable) if kind == AssertionKind::Cover => {
                self.emit_operand(enable, ExpressionContext::Chain(Precedence::And));
                self.out.write_break(BreakKind::Operator).write_str("&& ");
                self.emit_operand(property, ExpressionContext::Chain(Precedence::And));
            }
            Some(enable) => {
                self.emit_negation(enable, ExpressionContext::Chain(Precedence::Or));
                self.out.write_break(BreakKind::Operator).write_str("|| ");
                self.emit_operand(property, ExpressionContext::Chain(Precedence::Or));
            }
            None => self.emit_operand(property, ExpressionContext::List),
        }
        self.out.close_bracket(")");
    }
}
