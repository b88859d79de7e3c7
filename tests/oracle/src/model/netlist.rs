//! The flat netlist that the model simulates. It has no hierarchy, aggregates or conditions.

use ethnum::I256;

use super::ops::{GroundKind, GroundType};
use super::{ModelError, Value};
use crate::circuit::{MemoryFile, Name, Op, ReadUnderWrite};

/// An index into [`Netlist::gates`].
pub type Net = usize;

/// The driver of a net.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    /// A leaf of this port of the top module.
    Input(Name),
    Literal(I256),
    /// A value that the specification leaves undefined.
    Undefined,
    /// Another net's value, extended or truncated.
    Copy(Net),
    Op(Op, Net, Net),
    Mux(Net, Net, Net),
    /// The clock, then the enable, which is latched while the clock is low.
    GatedClock(Net, Net),
    /// Starts at 0, and toggles at each rising edge of the clock, with no delay.
    DividedClock(Net),
    /// The output of a register.
    State,
    Read {
        memory: usize,
        port: usize,
        leaf: usize,
    },
}

/// One leaf of a register.
pub struct Register {
    pub state: Net,
    pub next: Net,
    pub clock: Net,
    /// The signal and the value.
    pub reset: Option<(Net, Net)>,
    pub initial_value: Value,
}

/// A clocked assertion.
pub struct Assertion {
    pub clock: Net,
    /// 1 while the assertion is enabled and its predicate is false.
    pub violation: Net,
}

/// A memory of any kind.
pub struct Memory {
    pub depth: usize,
    pub read_latency: usize,
    pub write_latency: usize,
    pub read_under_write: ReadUnderWrite,
    pub ports: Vec<MemoryPort>,
    /// The initial value of each leaf of each word.
    pub initial_words: Vec<Vec<Value>>,
    /// The asynchronous full reset that clears every word.
    pub reset: Option<Net>,
}

/// A memory port of any direction. `reading` or `writing` is constant 0 if the port lacks that direction.
pub struct MemoryPort {
    pub clock: Net,
    pub address: Net,
    pub reading: Net,
    pub writing: Net,
    /// The data and the mask bit of each leaf.
    pub written: Vec<(Net, Net)>,
}

/// A net that a simulation drives or observes by name.
pub struct NamedNet {
    pub name: String,
    pub net: Net,
}

/// The whole elaborated design.
#[derive(Default)]
pub struct Netlist {
    pub gates: Vec<Gate>,
    pub types: Vec<GroundType>,
    pub registers: Vec<Register>,
    pub memories: Vec<Memory>,
    pub ports: Vec<NamedNet>,
    /// The top module's probe ports, except those of disabled layers.
    pub probes: Vec<NamedNet>,
    /// The leaves of traced signals, each named by its trace key.
    pub traced_leaves: Vec<NamedNet>,
    pub assertions: Vec<Assertion>,
    pub memory_files: Vec<MemoryFile>,
}

#[derive(Clone, Copy)]
enum Visit {
    Waiting,
    Started,
    Finished,
}

impl Netlist {
    /// Returns the width of the widest operand or result of a `div`, or 0 if there is none.
    pub fn get_max_division_width(&self) -> u32 {
        let mut max_width = 0;
        for (gate, result_type) in self.gates.iter().zip(&self.types) {
            if let Gate::Op(Op::Div, _, divisor) = *gate {
                max_width = max_width.max(result_type.width).max(self.types[divisor].width);
            }
        }
        max_width
    }

    /// Adds `gate`, and returns its net of type `ty`.
    pub fn add_gate(&mut self, gate: Gate, ty: GroundType) -> Net {
        self.gates.push(gate);
        self.types.push(ty);
        self.gates.len() - 1
    }

    /// Returns the nets in topological order of their combinational dependencies, or an error if they have a cycle.
    pub fn sort_topologically(&self) -> Result<Vec<Net>, ModelError> {
        let mut visits = vec![Visit::Waiting; self.gates.len()];
        let mut order = Vec::with_capacity(self.gates.len());
        (0..self.gates.len()).try_for_each(|net| self.visit_net(net, &mut visits, &mut order))?;
        Ok(order)
    }

    fn visit_net(&self, net: Net, visits: &mut [Visit], order: &mut Vec<Net>) -> Result<(), ModelError> {
        match visits[net] {
            Visit::Finished => return Ok(()),
            Visit::Started => return Err("a combinational loop"),
            Visit::Waiting => visits[net] = Visit::Started,
        }
        let operands: &[Net] = match self.gates[net] {
            Gate::Copy(a) | Gate::DividedClock(a) => &[a],
            Gate::Op(_, a, b) | Gate::GatedClock(a, b) => &[a, b],
            Gate::Mux(select, a, b) => &[select, a, b],
            Gate::Read { memory, port, .. } if self.memories[memory].read_latency == 0 => {
                let port = &self.memories[memory].ports[port];
                &[port.address, port.reading]
            }
            _ => &[],
        };
        operands.iter().try_for_each(|&operand| self.visit_net(operand, visits, order))?;
        visits[net] = Visit::Finished;
        order.push(net);
        Ok(())
    }

    /// Returns the source of `net` through wires and casts. The netlist must have no combinational loop.
    pub fn find_origin(&self, mut net: Net) -> Net {
        while let Gate::Copy(source) | Gate::Op(Op::AsUInt | Op::AsClock | Op::AsAsyncReset, source, _) =
            self.gates[net]
        {
            net = source;
        }
        net
    }

    /// Returns the signal and the value of the reset of `register`, if that is asynchronous.
    pub fn get_async_reset(&self, register: &Register) -> Option<(Net, Net)> {
        register.reset.filter(|&(signal, _)| self.types[signal].kind == GroundKind::AsyncReset)
    }
}
