//! Builds the circuit of an automaton: one register for each state, and the Boolean assertion that observes them.

use super::CompiledAssertion;
use super::automaton::{Automaton, Target};
use crate::{
    AssertionFlavor, AssertionKind, ClockEdge, LayerId, Module, Node, Origin, Register, Reset, Statement,
    StatementKind, Value,
};

/// Appends to `module` the monitor of `assertion` and the statements that replace its source, `statement`.
pub fn build_monitor(module: &mut Module, statement: &Statement, assertion: &CompiledAssertion) {
    let origin = Origin { location: statement.origin.location, ..Origin::default() };
    let mut builder = MonitorBuilder { module, origin, layer: statement.layer, clocks: Vec::new(), reset: None };
    builder.clocks = match assertion.clocking {
        None => Vec::new(),
        Some((clock, ClockEdge::Rising)) => vec![clock],
        Some((clock, ClockEdge::Falling)) => vec![builder.build_node(Node::Not(clock))],
        Some((clock, ClockEdge::Both)) => vec![clock, builder.build_node(Node::Not(clock))],
    };
    let mut lowered = statement.clone();
    for &condition in &assertion.disable_conditions {
        let is_enabled = builder.build_node(Node::Not(condition));
        lowered.enable = builder.build_node(Node::And(lowered.enable, is_enabled));
    }
    if builder.module.nodes[lowered.enable] != Node::Constant(1) {
        let signal = builder.build_node(Node::Not(lowered.enable));
        builder.reset = Some(Reset { signal, value: builder.build_node(Node::Constant(0)), asynchronous: true });
    }

    let rejects = builder.build_automaton(&assertion.automaton);
    let StatementKind::Assertion { kind, flavor, .. } = &mut lowered.kind else {
        unreachable!("only an assertion has a monitor")
    };
    lowered.arguments[0] = if *kind == AssertionKind::Cover { rejects } else { builder.build_node(Node::Not(rejects)) };
    if builder.clocks.is_empty() {
        *flavor = AssertionFlavor::Immediate;
        return builder.module.statements.push(lowered);
    }
    *flavor = AssertionFlavor::Concurrent;
    for clock in builder.clocks {
        builder.module.statements.push(Statement { clock: Some(clock), ..lowered.clone() });
    }
}

struct MonitorBuilder<'a> {
    module: &'a mut Module,
    origin: Origin,
    layer: Option<LayerId>,
    /// The signals whose rising edges are the ticks.
    clocks: Vec<Value>,
    reset: Option<Reset>,
}

impl MonitorBuilder<'_> {
    fn build_node(&mut self, node: Node) -> Value {
        self.module.push_node(node, 1, self.origin)
    }

    /// Returns the disjunction of `operands`.
    fn build_disjunction(&mut self, operands: &[Value]) -> Value {
        let result = operands.iter().copied().reduce(|lhs, rhs| self.build_node(Node::Or(lhs, rhs)));
        result.unwrap_or_else(|| self.build_node(Node::Constant(0)))
    }

    /// Builds the states and transitions of `automaton`, and returns the signal that is 1 when it rejects.
    fn build_automaton(&mut self, automaton: &Automaton) -> Value {
        let one = self.build_node(Node::Constant(1));
        // Whether each state is active. The wires are connected below.
        let state_wires: Vec<Value> = (0..automaton.state_count).map(|_| self.build_node(Node::Wire(one))).collect();
        let mut same_tick_conditions = vec![Vec::new(); automaton.state_count];
        let mut next_tick_conditions = vec![Vec::new(); automaton.state_count];
        let mut reject_conditions = Vec::new();
        for &state in &automaton.initial_states {
            same_tick_conditions[state].push(one);
        }
        for transition in &automaton.transitions {
            let mut condition = state_wires[transition.source];
            for literal in &transition.guard {
                let operand = if literal.level { literal.value } else { self.build_node(Node::Not(literal.value)) };
                condition = self.build_node(Node::And(condition, operand));
            }
            for &target in &transition.targets {
                match target {
                    Target::Reject => reject_conditions.push(condition),
                    Target::NextTick(state) => next_tick_conditions[state].push(condition),
                    Target::SameTick(state) => same_tick_conditions[state].push(condition),
                }
            }
        }
        for (state, mut conditions) in same_tick_conditions.into_iter().enumerate() {
            if !next_tick_conditions[state].is_empty() {
                let next = self.build_disjunction(&next_tick_conditions[state]);
                conditions.push(self.build_state_bit(next));
            }
            self.module.nodes[state_wires[state]] = Node::Wire(self.build_disjunction(&conditions));
        }
        self.build_disjunction(&reject_conditions)
    }

    /// Returns `next`, delayed by one tick. It is the exclusive or of one register per clock, as in a dual-edge flip-flop.
    fn build_state_bit(&mut self, next: Value) -> Value {
        let mut registers = Vec::new();
        for clock in self.clocks.clone() {
            let value = self.build_node(Node::Register(self.module.registers.next_key()));
            let register = Register {
                value,
                clock,
                next,
                reset: self.reset,
                layer: self.layer,
                keep: false,
                keep_declaration: false,
            };
            registers.push((self.module.registers.push(register), value));
        }
        match registers[..] {
            [(_, value)] => value,
            [(rising_id, rising), (falling_id, falling)] => {
                self.module.registers[rising_id].next = self.build_node(Node::Xor(next, falling));
                self.module.registers[falling_id].next = self.build_node(Node::Xor(next, rising));
                self.build_node(Node::Xor(rising, falling))
            }
            _ => unreachable!("a property that spans several ticks has one or two clock edges"),
        }
    }
}
