//! Lowers `force` and `release`.
//!
//! As in SystemVerilog, a forced signal follows its source continuously, and a released register keeps the forced value
//! until its next write.

use fircone_hw::{StatementKind, Value};

use super::{WordLowering, WordNodes};
use crate::graph::{BinaryOp, NodeId, StateId};

/// A wire or register that is the target of a `force` or `release`.
#[derive(Clone)]
pub struct ForcedSignal {
    /// One more than the index of the statement that forces the signal, or 0 while it is released.
    selector: StateId,
    /// The value of `selector` after the statements of the current delta cycle.
    next_selector: NodeId,
    /// The forced value of a wire. A register holds that in its own state.
    wire_states: Vec<StateId>,
}

impl WordLowering<'_> {
    pub(super) fn declare_forced_signals(&mut self) {
        for statement in &self.module.statements {
            if matches!(statement.kind, StatementKind::Force | StatementKind::Release) {
                let target = statement.arguments[0];
                if !self.forced_signals.contains_key(&target) {
                    let selector = self.builder.add_state(u64::MAX, false);
                    let next_selector = self.builder.get_state_node(selector);
                    let wire_states = self.add_states(self.module.width(target), false);
                    self.forced_signals.insert(target, ForcedSignal { selector, next_selector, wire_states });
                }
            }
        }
    }

    /// Returns the one-bit node that is set if `register` is forced after the statements of the current delta cycle.
    pub(super) fn build_is_forced(&mut self, register: Value) -> NodeId {
        match self.forced_signals.get(&register) {
            Some(signal) => self.builder.build_binary_with_constant(BinaryOp::NotEqual, signal.next_selector, 0),
            None => self.builder.build_constant(0),
        }
    }

    /// Returns the nodes of `wire`, which `source` drives unless it is forced.
    pub(super) fn lower_wire(&mut self, wire: Value, source: Value) -> WordNodes {
        let Some(signal) = self.forced_signals.get(&wire) else { return self.value_words[source].clone() };
        let forced_words = self.get_state_nodes(&signal.wire_states);
        let selector = self.builder.get_state_node(signal.selector);
        let is_forced = self.builder.build_binary_with_constant(BinaryOp::NotEqual, selector, 0);
        self.builder.build_mux(is_forced, &forced_words, &self.value_words[source])
    }

    /// Lowers all `force` and `release` statements.
    ///
    /// They are logic rather than actions, because a register sees their effect on the clock edge that executes them.
    pub(super) fn lower_forces(&mut self) {
        let mut sources = Vec::new();
        for (tag, statement) in (1..).zip(&self.module.statements) {
            if !matches!(statement.kind, StatementKind::Force | StatementKind::Release) {
                continue;
            }
            let is_triggered = match statement.clock {
                Some(clock) => self.build_rising_edge(self.get_word(clock)),
                None => self.is_time_zero,
            };
            let is_executed = self.builder.build_binary(BinaryOp::And, is_triggered, self.get_word(statement.enable));
            let target = statement.arguments[0];
            let source = statement.arguments.get(1);
            let selector = self.builder.build_constant(if source.is_some() { tag } else { 0 });
            let signal = self.forced_signals.get_mut(&target).expect("each target has been declared");
            signal.next_selector = self.builder.build_select(is_executed, selector, signal.next_selector);
            sources.extend(source.map(|&source| (target, selector, source)));
        }

        let one = self.builder.build_constant(1);
        for (target, selector, source) in sources {
            let signal = self.forced_signals[&target].clone();
            let states = self.value_states.get(&target).cloned().unwrap_or(signal.wire_states);
            let is_selected = self.builder.build_binary(BinaryOp::Equal, signal.next_selector, selector);
            self.add_latch(is_selected, &states, &self.value_words[source].clone());
        }
        for signal in self.forced_signals.clone().into_values() {
            self.add_latch(one, &[signal.selector], &[signal.next_selector]);
        }
    }
}
