//! Clock trees: which ones the model supports, and when their nets have a rising edge.

use ethnum::I256;

use super::netlist::{Gate, Net, Netlist};
use super::ops::GroundKind;
use super::{ModelError, Value};
use crate::circuit::Op;

/// How a clock derives from the top module's clock inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClockClass {
    /// An input, possibly gated or divided. It starts low, and rises only with the input.
    InPhase,
    /// A clock with an inverter in its path. A simulator may see an edge of it at time zero.
    Inverted,
    /// The output of a register.
    Register,
}

impl Netlist {
    /// Returns the class of `clock`, or an error if its behavior in Verilog depends on the order of events.
    fn classify_clock(&self, clock: Net) -> Result<ClockClass, ModelError> {
        let origin = self.find_origin(clock);
        let is_clock = self.types[origin].kind == GroundKind::Clock;
        match self.gates[origin] {
            Gate::Input(_) if is_clock => Ok(ClockClass::InPhase),
            Gate::State => Ok(ClockClass::Register),
            Gate::DividedClock(source) => self.require_in_phase_clock(source).map(|()| ClockClass::InPhase),
            Gate::GatedClock(source, _) | Gate::Op(Op::Not, source, _) if is_clock => {
                match self.classify_clock(source)? {
                    ClockClass::Register => Err("a clock gate or inverter after a register"),
                    class if matches!(self.gates[origin], Gate::GatedClock(..)) => Ok(class),
                    _ => Ok(ClockClass::Inverted),
                }
            }
            _ => Err("a clock that can glitch"),
        }
    }

    fn require_in_phase_clock(&self, clock: Net) -> Result<(), ModelError> {
        match self.classify_clock(clock)? {
            ClockClass::InPhase => Ok(()),
            _ => Err("an inverted or register-driven clock where only an in-phase clock is supported"),
        }
    }

    /// Returns `true` if `net` is the state of a register that changes only at an edge of a clock input.
    fn is_synchronous_register(&self, net: Net) -> bool {
        self.registers.iter().any(|register| {
            register.state == net
                && self.get_async_reset(register).is_none()
                && self.require_in_phase_clock(register.clock).is_ok()
        })
    }

    /// Checks that no clock or asynchronous reset can glitch, so that every order of events gives the same result.
    pub fn check_timing(&self) -> Result<(), ModelError> {
        for memory in &self.memories {
            for port in &memory.ports {
                self.require_in_phase_clock(port.clock)?;
                if self.find_origin(port.clock) != self.find_origin(memory.ports[0].clock) {
                    return Err("a memory whose ports have different clocks");
                }
            }
        }
        for assertion in &self.assertions {
            self.require_in_phase_clock(assertion.clock)?;
        }
        let has_register_clock =
            self.registers.iter().any(|register| self.classify_clock(register.clock) == Ok(ClockClass::Register));
        for register in &self.registers {
            let clock_class = self.classify_clock(register.clock)?;
            if clock_class == ClockClass::Register && !self.is_synchronous_register(self.find_origin(register.clock)) {
                return Err("a clock from a register that is not synchronous to a clock input");
            }
            if register.initial_value.is_some() {
                self.require_in_phase_clock(register.clock)?;
            }
            let Some((signal, value)) = self.get_async_reset(register) else { continue };
            let signal = self.find_origin(signal);
            let is_glitch_free = match self.gates[signal] {
                Gate::Input(_) | Gate::Literal(_) => true,
                // A register-driven clock could sample the register between its update and its reset.
                _ if has_register_clock => false,
                // The driving register's value before its first write could corrupt an initial value.
                _ => register.initial_value.is_none() && self.is_synchronous_register(signal),
            };
            if !is_glitch_free || !matches!(self.gates[self.find_origin(value)], Gate::Literal(_)) {
                return Err("an asynchronous reset that can glitch, or whose value is not constant");
            }
        }
        Ok(())
    }
}

/// The nets that carry clocks, and their latest transitions.
pub struct ClockTree<'a> {
    netlist: &'a Netlist,
    /// The clock nets, each after its source.
    nets: Vec<Net>,
    /// For each clock net, its value after the latest [`ClockTree::propagate`].
    levels: Vec<Value>,
    /// For each clock net, whether it rose in the latest [`ClockTree::propagate`], or `None` if that is undefined.
    pub rising_edges: Vec<Option<bool>>,
    pub has_inverted_clock: bool,
    pub has_register_clock: bool,
}

impl<'a> ClockTree<'a> {
    /// Finds the clock nets among `order`, and stores their initial levels in `values`.
    pub fn new(netlist: &'a Netlist, order: &[Net], values: &mut [Value]) -> Self {
        let is_clock = |net: Net| netlist.types[net].kind == GroundKind::Clock;
        let carries_clock = |&net: &Net| match netlist.gates[net] {
            Gate::Op(Op::AsUInt, source, _) => is_clock(source),
            _ => is_clock(net),
        };
        let nets: Vec<Net> = order.iter().copied().filter(carries_clock).collect();
        let has_class =
            |class| netlist.registers.iter().any(|register| netlist.classify_clock(register.clock) == Ok(class));
        for &net in &nets {
            if matches!(netlist.gates[net], Gate::Input(_) | Gate::DividedClock(_)) {
                values[net] = Some(I256::ZERO);
            }
        }
        let mut tree = Self {
            netlist,
            nets,
            levels: vec![None; values.len()],
            rising_edges: vec![Some(false); values.len()],
            has_inverted_clock: has_class(ClockClass::Inverted),
            has_register_clock: has_class(ClockClass::Register),
        };
        tree.propagate_clocks(values);
        tree
    }

    /// Updates the clock nets in `values` from the clock inputs and registers, and records the rising edges.
    pub fn propagate_clocks(&mut self, values: &mut [Value]) {
        for &net in &self.nets {
            let level = match self.netlist.gates[net] {
                Gate::Op(Op::Not, source, _) => values[source].map(|level| level ^ 1),
                Gate::Copy(source) | Gate::Op(_, source, _) => values[source],
                Gate::GatedClock(source, _) if values[source] == Some(I256::ZERO) => Some(I256::ZERO),
                // An undefined source may be low, so the output cannot keep its level.
                Gate::GatedClock(source, _) if values[source].is_none() => None,
                Gate::GatedClock(source, enable) => {
                    self.rising_edges[source].and_then(|has_risen| values[if has_risen { enable } else { net }])
                }
                Gate::DividedClock(source) => {
                    values[net].zip(self.rising_edges[source]).map(|(level, has_risen)| level ^ I256::from(has_risen))
                }
                _ => values[net],
            };
            self.rising_edges[net] = match (self.levels[net].map(|level| level != 0), level.map(|level| level != 0)) {
                (Some(false), Some(true)) => Some(true),
                (Some(true), _) | (_, Some(false)) => Some(false),
                _ => None,
            };
            self.levels[net] = level;
            values[net] = level;
        }
    }
}
