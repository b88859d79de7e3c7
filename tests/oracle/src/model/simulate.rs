//! Simulates a netlist cycle by cycle on seeded inputs.

use ethnum::I256;
use fastrand::Rng;

use super::clocks::ClockTree;
use super::netlist::{Gate, NamedNet, Net, Netlist};
use super::ops::{self, GroundKind};
use super::storage::Storage;
use super::{Trace, Value, Waveform};
use crate::circuit::{FIRST_DATA_NAME, Name};
use crate::random::generate_corner_value;

/// The number of cycles in every simulation.
pub const CYCLE_COUNT: usize = 16;

/// Returns the values of the clock or reset `port`, that of cycle 0 in the lowest bit.
///
/// They are the same for every circuit, which keeps the number of distinct events in a simulator's batch small.
pub fn get_control_pattern(port: Name) -> u16 {
    [0xffff, 0b0110_1011_0101_1011, 0b0000_0100_0000_0001, 0b0001_0000_0100_0001][port as usize]
}

/// Returns the values of the input `name`. They depend only on `seed`, `name` and `width`, so shrinking keeps them.
fn generate_stimulus(seed: u64, name: &str, width: u32) -> Vec<I256> {
    let mut rng = Rng::with_seed(name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(131) ^ u64::from(byte)));
    let value = |cycle| match rng.u8(..8) {
        // Inputs are often equal, so that comparisons have both results.
        0 => generate_corner_value(&mut Rng::with_seed(seed ^ cycle as u64), width),
        _ => generate_corner_value(&mut rng, width),
    };
    (0..CYCLE_COUNT).map(value).collect()
}

/// The state of a running netlist.
struct Simulation<'a> {
    netlist: &'a Netlist,
    /// Every net, each after its combinational dependencies.
    order: &'a [Net],
    values: Vec<Value>,
    memories: Vec<Storage<'a>>,
    clock_tree: ClockTree<'a>,
    /// For each register, whether its asynchronous reset takes effect. A reset that is asserted from time zero has no
    /// edge, so a simulator may apply it only at a clock edge.
    is_reset_armed: Vec<bool>,
    has_assertion_failed: Option<bool>,
}

/// Simulates `netlist`, whose nets are evaluated in `order`, on inputs drawn from `seed`.
pub fn simulate_netlist(netlist: &Netlist, order: &[Net], seed: u64) -> Trace {
    let mut trace = Trace {
        memory_files: netlist.memory_files.clone(),
        max_division_width: netlist.get_max_division_width(),
        ..Trace::default()
    };
    let has_bits = |named: &&NamedNet| netlist.types[named.net].width > 0;
    let mut clocks = Vec::new();
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    for top_port in netlist.ports.iter().filter(has_bits) {
        let Gate::Input(port) = netlist.gates[top_port.net] else {
            outputs.push(top_port);
            continue;
        };
        let ty = netlist.types[top_port.net];
        let values = if port < FIRST_DATA_NAME {
            (0..CYCLE_COUNT).map(|cycle| I256::from(get_control_pattern(port) >> cycle & 1)).collect()
        } else {
            generate_stimulus(seed, &top_port.name, ty.width)
        };
        let (drivers, waveforms) = match ty.kind {
            GroundKind::Clock => (&mut clocks, &mut trace.clocks),
            _ if port < FIRST_DATA_NAME => (&mut inputs, &mut trace.resets),
            _ => (&mut inputs, &mut trace.inputs),
        };
        drivers.push((top_port.net, values.clone()));
        waveforms.push(Waveform { name: top_port.name.clone(), width: ty.width, values });
    }
    let mut observed = Vec::new();
    for (named_nets, waveforms) in [
        (outputs, &mut trace.outputs),
        (netlist.probes.iter().filter(has_bits).collect(), &mut trace.probes),
        (netlist.traced_leaves.iter().filter(has_bits).collect(), &mut trace.traced_leaves),
    ] {
        for named in &named_nets {
            let width = netlist.types[named.net].width;
            waveforms.push(Waveform { name: named.name.clone(), width, values: Vec::with_capacity(CYCLE_COUNT) });
        }
        observed.extend(named_nets.iter().map(|named| named.net).zip(waveforms));
    }

    let mut simulation = Simulation::new(netlist, order);
    for cycle in 0..CYCLE_COUNT {
        for (net, values) in &inputs {
            simulation.set_value(*net, Some(values[cycle]));
        }
        simulation.settle_logic(cycle);
        for (net, waveform) in &mut observed {
            waveform.values.push(simulation.values[*net].map(|value| netlist.types[*net].get_bits(value)));
        }
        for is_rising in [true, false] {
            for (net, values) in &clocks {
                simulation.values[*net] = Some(if is_rising { values[cycle] } else { I256::ZERO });
            }
            simulation.apply_clock_edges(cycle);
        }
        trace.has_assertion_failed.push(simulation.has_assertion_failed);
    }
    trace
}

impl<'a> Simulation<'a> {
    fn new(netlist: &'a Netlist, order: &'a [Net]) -> Self {
        let mut values = vec![None; netlist.gates.len()];
        for register in &netlist.registers {
            values[register.state] = register.initial_value;
        }
        Self {
            netlist,
            order,
            clock_tree: ClockTree::new(netlist, order, &mut values),
            values,
            memories: netlist.memories.iter().map(Storage::new).collect(),
            is_reset_armed: netlist.registers.iter().map(|register| register.initial_value.is_some()).collect(),
            has_assertion_failed: Some(false),
        }
    }

    /// Stores `value`, wrapped to the type of `net`. A zero-width value is never undefined.
    fn set_value(&mut self, net: Net, value: Value) {
        let ty = self.netlist.types[net];
        self.values[net] = if ty.width == 0 { Some(I256::ZERO) } else { value.map(|value| ty.wrap_value(value)) };
    }

    fn evaluate_mux(&self, condition: Net, true_value: Net, false_value: Net) -> Value {
        self.values[if self.values[condition]? != 0 { true_value } else { false_value }]
    }

    fn evaluate_net(&self, net: Net) -> Value {
        let get_operand = |net: Net| Some((self.values[net]?, self.netlist.types[net]));
        match self.netlist.gates[net] {
            Gate::Input(_) | Gate::State | Gate::Undefined | Gate::GatedClock(..) | Gate::DividedClock(_) => {
                self.values[net]
            }
            Gate::Literal(value) => Some(value),
            Gate::Copy(source) => self.values[source],
            Gate::Op(op, a, b) => ops::evaluate_op(op, get_operand(a)?, get_operand(b)?),
            Gate::Mux(condition, true_value, false_value) => self.evaluate_mux(condition, true_value, false_value),
            Gate::Read { memory, port, leaf } => self.memories[memory].read_leaf(port, leaf, &self.values),
        }
    }

    fn evaluate_all_nets(&mut self) {
        for &net in self.order {
            self.set_value(net, self.evaluate_net(net));
        }
    }

    /// Evaluates the combinational logic, and applies the asynchronous resets.
    fn settle_logic(&mut self, cycle: usize) {
        self.evaluate_all_nets();
        let mut has_changed = false;
        for (index, register) in self.netlist.registers.iter().enumerate() {
            let Some((signal, value)) = self.netlist.get_async_reset(register) else { continue };
            self.is_reset_armed[index] |= self.values[signal] == Some(I256::ZERO);
            if self.is_reset_armed[index] {
                let previous = self.values[register.state];
                self.set_value(register.state, self.evaluate_mux(signal, value, register.state));
                has_changed |= self.values[register.state] != previous;
            }
        }
        // The reset of a memory is the top module's input, which is asserted from time zero only in cycle 0.
        if cycle > 0 {
            for memory in &mut self.memories {
                has_changed |= memory.apply_reset(&self.values);
            }
        }
        if has_changed {
            self.evaluate_all_nets();
        }
    }

    /// Propagates a change of the clock inputs, and updates the state whose clock rises.
    fn apply_clock_edges(&mut self, cycle: usize) {
        self.clock_tree.propagate_clocks(&mut self.values);
        let sampled = self.clock_tree.has_register_clock.then(|| self.values.clone());
        self.check_assertions();
        for memory in &mut self.memories {
            memory.apply_clock_edge(&self.values, &self.clock_tree.rising_edges);
        }
        for (state, value) in self.collect_register_updates() {
            self.set_value(state, value);
        }
        if self.clock_tree.has_inverted_clock || self.clock_tree.has_register_clock {
            self.settle_logic(cycle);
        }
        if let Some(sampled) = sampled {
            self.apply_register_clock_edges(&sampled);
            self.settle_logic(cycle);
        }
    }

    /// Updates the registers whose clock is another register. In Verilog their edge races with the logic after every
    /// state element that has changed since `previous_values`, so they sample that logic as undefined.
    fn apply_register_clock_edges(&mut self, previous_values: &[Value]) {
        self.clock_tree.propagate_clocks(&mut self.values);
        let settled_values = self.values.clone();
        for &net in self.order {
            let value = match self.netlist.gates[net] {
                Gate::State | Gate::Read { .. } if settled_values[net] != previous_values[net] => None,
                _ => self.evaluate_net(net),
            };
            self.set_value(net, value);
        }
        let updates = self.collect_register_updates();
        self.values = settled_values;
        for (state, value) in updates {
            self.set_value(state, value);
        }
    }

    /// Returns the state net and the next value of each register whose clock may have risen.
    fn collect_register_updates(&mut self) -> Vec<(Net, Value)> {
        let mut updates = Vec::new();
        for (index, register) in self.netlist.registers.iter().enumerate() {
            let next = match register.reset {
                Some((signal, value)) => self.evaluate_mux(signal, value, register.next),
                None => self.values[register.next],
            };
            match self.clock_tree.rising_edges[register.clock] {
                Some(true) => {
                    self.is_reset_armed[index] = true;
                    updates.push((register.state, next));
                }
                None if next != self.values[register.state] => updates.push((register.state, None)),
                _ => {}
            }
        }
        updates
    }

    fn check_assertions(&mut self) {
        for assertion in &self.netlist.assertions {
            let is_violated = self.values[assertion.violation].map(|violation| violation != 0);
            self.has_assertion_failed = match (self.clock_tree.rising_edges[assertion.clock], is_violated) {
                (Some(false), _) | (_, Some(false)) => continue,
                (Some(true), Some(true)) => Some(true),
                _ => self.has_assertion_failed.filter(|&has_failed| has_failed),
            };
        }
    }
}
