//! The mutable state of a simulation, and the two phases of a delta cycle.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::SimulationOutcome;
use super::elaborate::{ElaboratedDesign, InstanceScope};
use super::memory::MemoryState;
use crate::evaluate::{evaluate_node, select_element};
use crate::{Bits, Intrinsic, IntrinsicKind, Node, Register, StatementKind, Value};

/// The mutable state of a simulation.
#[derive(Default)]
pub struct InterpreterState<'a> {
    /// The current value of each slot.
    pub values: Vec<Bits>,
    /// For each slot, whether the latest evaluation changed its value from zero to nonzero.
    pub has_rising_edge: Vec<bool>,
    /// For each slot of an input, register, intrinsic or forced wire, the state that the next evaluation reads.
    pub stored_values: Vec<Bits>,
    /// The source slot of each forced slot.
    pub forces: BTreeMap<usize, usize>,
    /// The memories of each scope.
    pub memories: Vec<Vec<MemoryState<'a>>>,
    pub has_started: bool,
    pub time: u64,
    /// Whether prints, stops and fatal assertions are disabled, as in a test bench during reset.
    pub in_reset: bool,
    pub printed: Vec<u8>,
    pub files: BTreeMap<String, Vec<u8>>,
    pub outcome: Option<SimulationOutcome>,
}

impl<'a> InterpreterState<'a> {
    /// Creates the state of `design` with every value zero.
    pub fn new(design: &ElaboratedDesign<'a>) -> InterpreterState<'a> {
        let modules = design.scopes.iter().map(|scope| scope.module);
        let values: Vec<Bits> =
            modules.clone().flat_map(|module| &module.widths).map(|&width| Bits::zero(width)).collect();
        let memories = modules.map(|module| module.memories.values().map(MemoryState::new).collect()).collect();
        InterpreterState {
            has_rising_edge: vec![false; values.len()],
            stored_values: values.clone(),
            values,
            memories,
            ..InterpreterState::default()
        }
    }

    /// Evaluates every node from the inputs and the state.
    pub fn evaluate_nodes(&mut self, design: &ElaboratedDesign) {
        for slot in design.evaluation_order.iter().map(|&slot| slot as usize) {
            let flat_node = design.nodes[slot];
            let scope = &design.scopes[flat_node.scope];
            let module = scope.module;
            let get_value = |value| &self.values[scope.get_slot(value)];
            let bits = match (flat_node.alias_of, module.nodes[flat_node.value]) {
                (Some(source), _) => Some(self.values[source].clone()),
                (_, Node::KeptWire(source)) => (!self.forces.contains_key(&slot)).then(|| get_value(source).clone()),
                (_, Node::ReadData(id, port)) => {
                    Some(self.memories[flat_node.scope][id.index()].get_read_data(port as usize, get_value))
                }
                // A divided clock rises in the same pass as its source, so both clocks sample the same register values.
                (_, Node::Intrinsic(id)) if module.intrinsics[id].kind == IntrinsicKind::ClockDivider => {
                    let has_edge = self.has_rising_edge[scope.get_slot(module.intrinsics[id].operands[0])];
                    Some((self.values[slot].is_bit_set(0) != has_edge).into())
                }
                (_, Node::Intrinsic(id)) => {
                    evaluate_intrinsic(&module.intrinsics[id], &self.stored_values[slot], get_value)
                }
                (_, node) => evaluate_node(module, node, module.width(flat_node.value), |operand| {
                    Some(get_value(operand).clone())
                }),
            };
            let bits = bits.unwrap_or_else(|| self.stored_values[slot].clone());
            self.has_rising_edge[slot] = self.has_started && self.values[slot].is_zero() && !bits.is_zero();
            self.values[slot] = bits;
        }
    }

    /// Executes the triggered statements and updates all state. Returns `true` if the nodes must be evaluated again.
    pub fn update_state(&mut self, design: &ElaboratedDesign) -> bool {
        let is_time_zero = !std::mem::replace(&mut self.has_started, true);
        let old_forces = self.forces.clone();
        let mut is_changed = false;
        for (index, scope) in design.scopes.iter().enumerate() {
            for statement in &scope.module.statements {
                let is_initial =
                    is_time_zero && matches!(statement.kind, StatementKind::Force | StatementKind::Release);
                if statement.clock.map_or(is_initial, |clock| self.has_rising_edge[scope.get_slot(clock)]) {
                    self.execute_statement(design, scope, statement);
                }
            }
            for memory in &mut self.memories[index] {
                is_changed |= memory.advance_clock(
                    |value| self.has_rising_edge[scope.get_slot(value)],
                    |value| &self.values[scope.get_slot(value)],
                );
            }
        }
        for (slot, flat_node) in design.nodes.iter().enumerate() {
            let scope = &design.scopes[flat_node.scope];
            let next = match scope.module.nodes[flat_node.value] {
                Node::Register(_) | Node::KeptWire(_) if let Some(&source) = self.forces.get(&slot) => {
                    Some(self.values[source].clone())
                }
                Node::Register(id) => self.compute_next_value(scope, &scope.module.registers[id]),
                Node::Intrinsic(id) => self.compute_next_intrinsic_state(scope, &scope.module.intrinsics[id]),
                _ => None,
            };
            if let Some(next) = next.filter(|next| *next != self.stored_values[slot]) {
                self.stored_values[slot] = next;
                is_changed = true;
            }
        }
        is_changed || old_forces != self.forces
    }

    /// Returns the value that `register` loads in this delta cycle, or `None` if it holds.
    fn compute_next_value(&self, scope: &InstanceScope, register: &Register) -> Option<Bits> {
        let get_value = |value| &self.values[scope.get_slot(value)];
        let has_clock_edge = self.has_rising_edge[scope.get_slot(register.clock)];
        match register.reset {
            Some(reset) if get_value(reset.signal).is_bit_set(0) && (has_clock_edge || reset.asynchronous) => {
                Some(get_value(reset.value).clone())
            }
            _ => has_clock_edge.then(|| get_value(register.next).clone()),
        }
    }

    /// Returns the next state of the latch of a clock gate or the flag of a `HasBeenReset`, or `None` if it holds.
    fn compute_next_intrinsic_state(&self, scope: &InstanceScope, intrinsic: &Intrinsic) -> Option<Bits> {
        let is_set = |&value: &Value| self.values[scope.get_slot(value)].is_bit_set(0);
        match (&intrinsic.kind, &intrinsic.operands[..]) {
            (IntrinsicKind::ClockGate, [clock, enables @ ..]) if !is_set(clock) => {
                Some(enables.iter().any(is_set).into())
            }
            (&IntrinsicKind::HasBeenReset { asynchronous }, [clock, reset]) => {
                (is_set(reset) && (asynchronous || self.has_rising_edge[scope.get_slot(*clock)])).then(|| true.into())
            }
            _ => None,
        }
    }
}

/// Returns the result of `intrinsic`, or `None` if the result is `state` itself.
fn evaluate_intrinsic<'v>(intrinsic: &Intrinsic, state: &Bits, get_value: impl Fn(Value) -> &'v Bits) -> Option<Bits> {
    match (&intrinsic.kind, &intrinsic.operands[..]) {
        (IntrinsicKind::ClockGate, &[clock, ..]) => Some(state & get_value(clock)),
        (IntrinsicKind::HasBeenReset { .. }, &[_, reset]) => Some(state & &!get_value(reset)),
        (IntrinsicKind::MuxCell, &[index, ref inputs @ ..]) => {
            Some(get_value(select_element(inputs, get_value(index))).clone())
        }
        _ => None,
    }
}
