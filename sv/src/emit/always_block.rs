//! Emits `always` and `initial` blocks, and the `if` statements within them.

use fircone_hw::Value;

use super::ModuleEmitter;
use super::expression::{ExpressionContext, Precedence};
use crate::line_writer::BreakKind;
use crate::prepare::module::always_blocks::{AlwaysBlock, EventControl, ProceduralBlockId, ProceduralStatement};
use crate::prepare::module::layer_sink::LayerScope;

/// One conjunct of an `if` condition.
#[derive(Clone, Copy)]
pub enum ConditionTerm {
    Macro(&'static str),
    True(Value),
    False(Value),
}

impl ModuleEmitter<'_> {
    pub(super) fn emit_always_blocks(&mut self, scope: LayerScope) {
        let always_blocks = &self.prepared.always_blocks;
        let members = self.prepared.members.get(scope);
        let scope_blocks = members.always_block_indices.iter().map(|&index| &always_blocks.list[index]);
        let blocks = scope_blocks.filter(|block| !always_blocks.is_block_empty(block.body));
        for block in blocks.clone().filter(|block| !block.is_simulation_only) {
            self.emit_always_block(block);
        }
        if blocks.clone().any(|block| block.is_simulation_only) {
            self.out.begin_simulation_only();
            for block in blocks.filter(|block| block.is_simulation_only) {
                self.emit_always_block(block);
            }
            self.out.write_endif();
        }
        for &index in &members.statement_indices {
            self.emit_module_level_assertion(index);
        }
    }

    fn emit_always_block(&mut self, block: &AlwaysBlock) {
        self.emit_event_control(block.event_control);
        self.out.write_str(" begin").end_line().increase_indent();
        for statement in self.prepared.always_blocks.iter_statements(block.body) {
            self.emit_procedural_statement(statement);
        }
        self.out.decrease_indent().write_line("end");
    }

    /// Begins a line with `initial`, or with `always` and the sensitivity list of `event_control`.
    pub(super) fn emit_event_control(&mut self, event_control: EventControl) {
        let (EventControl::Clock(clock) | EventControl::ClockOrReset(clock, _)) = event_control else {
            self.out.begin_line().write_str("initial");
            return;
        };
        self.out.begin_line().write_str("always @(posedge ");
        self.emit_operand(clock, ExpressionContext::UpTo(Precedence::Unary));
        if let EventControl::ClockOrReset(_, reset) = event_control {
            self.out.write_str(" or posedge ");
            self.emit_reference(reset);
        }
        self.out.write_str(")");
    }

    fn emit_procedural_statement(&mut self, statement: &ProceduralStatement) {
        match statement {
            &ProceduralStatement::Assign { register, value } => {
                self.out.begin_line();
                self.emit_nonblocking_assignment(register, value);
            }
            ProceduralStatement::If { .. } => self.emit_if_chain(statement),
            &ProceduralStatement::SimulationOnly(block) => {
                self.out.begin_simulation_only();
                for statement in self.prepared.always_blocks.iter_statements(block) {
                    self.emit_procedural_statement(statement);
                }
                self.out.write_endif();
            }
            ProceduralStatement::SideEffect { index, conditions } => {
                self.emit_statement(*index, self.prepared.always_blocks.get_conditions(conditions));
            }
        }
    }

    fn emit_nonblocking_assignment(&mut self, register: Value, value: Value) {
        self.out.write_str(self.names.get_value_name(register)).write_str(" <=").write_break(BreakKind::Clause);
        self.emit_operand(value, ExpressionContext::Assignment);
        let location = self.get_use_location(value);
        self.out.write_str(";").end_line_with_location(location);
    }

    /// Emits `first_if` and its `else if` chain.
    fn emit_if_chain(&mut self, first_if: &ProceduralStatement) {
        let always_blocks = &self.prepared.always_blocks;
        let mut statement = first_if;
        self.out.begin_line();
        while let &ProceduralStatement::If { ref conditions, then_block, else_block, is_reset } = statement {
            let conditions = always_blocks.get_conditions(conditions);
            let is_negated = always_blocks.is_block_empty(then_block);
            let term = if is_negated { ConditionTerm::False } else { ConditionTerm::True };
            self.emit_if_condition(conditions.iter().map(|&condition| term(condition)));
            let first_block = if is_negated { else_block } else { then_block };
            let needs_end = self.emit_branch(first_block, is_reset, Some(conditions[0]));
            if is_negated || always_blocks.is_block_empty(else_block) {
                return self.end_branch(needs_end);
            }
            self.out.begin_line().write_str(if needs_end { "end else" } else { "else" });
            match always_blocks.get_only_statement(else_block) {
                Some(next @ ProceduralStatement::If { .. }) if !is_reset => statement = next,
                _ => {
                    let needs_end = self.emit_branch(else_block, is_reset, None);
                    return self.end_branch(needs_end);
                }
            }
            self.out.write_str(" ");
        }
    }

    /// Emits `block` after its `if` or `else`. Returns `true` if the caller must emit `end`.
    ///
    /// The branches of a reset always have `begin`, so that adding a register changes no other line.
    fn emit_branch(&mut self, block: ProceduralBlockId, is_reset: bool, condition: Option<Value>) -> bool {
        let always_blocks = &self.prepared.always_blocks;
        match always_blocks.get_only_statement(block) {
            Some(&ProceduralStatement::Assign { register, value }) if !is_reset && !self.lowering.always_begin_end => {
                self.out.write_break(BreakKind::Statement);
                self.emit_nonblocking_assignment(register, value);
                false
            }
            _ => {
                let location = condition.map_or("", |condition| self.get_use_location(condition));
                self.out.write_str(" begin").end_line_with_location(location).increase_indent();
                for statement in always_blocks.iter_statements(block) {
                    self.emit_procedural_statement(statement);
                }
                self.out.decrease_indent();
                true
            }
        }
    }

    fn end_branch(&mut self, needs_end: bool) {
        if needs_end {
            self.out.write_line("end");
        }
    }

    /// Emits `if (...)` for the conjunction of `terms`. Returns `false`, and emits nothing, if there are no terms.
    pub(super) fn emit_if_condition(&mut self, terms: impl Iterator<Item = ConditionTerm>) -> bool {
        let mut terms = terms.peekable();
        let Some(first) = terms.next() else { return false };
        let context =
            if terms.peek().is_some() { ExpressionContext::Chain(Precedence::And) } else { ExpressionContext::List };
        self.out.open_bracket("if (");
        self.emit_condition_term(first, context);
        for term in terms {
            self.out.write_break(BreakKind::Term).write_str("&& ");
            self.emit_condition_term(term, context);
        }
        self.out.close_bracket(")");
        true
    }

    fn emit_condition_term(&mut self, term: ConditionTerm, context: ExpressionContext) {
        match term {
            ConditionTerm::Macro(name) if context == ExpressionContext::List => _ = self.out.write_str(name),
            ConditionTerm::Macro(name) => _ = self.out.write_str("(").write_str(name).write_str(")"),
            ConditionTerm::True(value) => self.emit_operand(value, context),
            ConditionTerm::False(value) => self.emit_negation(value, context),
        }
    }
}
