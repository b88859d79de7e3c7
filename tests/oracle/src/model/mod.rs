//! A reference model of the FIRRTL specification, which checks a circuit and computes its outputs.
//!
//! It shares no code with the compiler, not even its integer library, and it does not optimize. A value is either an
//! integer or *undefined*: an invalid value, a register before its first write, a division by zero, an access out of
//! range, a disabled or colliding memory access, or any result of one of those.

mod annotations;
mod clocks;
mod elaborate;
mod expr;
mod intrinsics;
mod memory;
mod netlist;
pub mod ops;
mod simulate;
mod storage;

use ethnum::I256;

use crate::circuit::{Circuit, MemoryFile};

pub use simulate::{CYCLE_COUNT, get_control_pattern};

/// The reason that a circuit is illegal, or is not supported by the model.
pub type ModelError = &'static str;

/// A value, or `None` where the specification leaves it undefined.
pub type Value = Option<I256>;

/// A named signal, with its value in each cycle.
#[derive(Clone, Debug)]
pub struct Waveform<T> {
    pub name: String,
    pub width: u32,
    pub values: Vec<T>,
}

/// The result of a simulation. In each cycle the inputs change, the outputs are sampled, and the clocks rise and fall.
#[derive(Clone, Default, Debug)]
pub struct Trace {
    /// A clock is 1 in the cycles at whose end it rises.
    pub clocks: Vec<Waveform<I256>>,
    pub resets: Vec<Waveform<I256>>,
    pub inputs: Vec<Waveform<I256>>,
    pub outputs: Vec<Waveform<Value>>,
    /// The probe ports of the top module.
    pub probes: Vec<Waveform<Value>>,
    /// The leaves of traced signals, each named by its trace key.
    pub traced_leaves: Vec<Waveform<Value>>,
    /// For each cycle, whether an assertion has failed by its end, or `None` if that is undefined.
    pub has_assertion_failed: Vec<Option<bool>>,
    /// The files that the circuit's memories load.
    pub memory_files: Vec<MemoryFile>,
    /// The width of the widest operand or result of a `div`.
    pub max_division_width: u32,
}

/// Simulates `circuit` on inputs drawn from `seed`. `has_plusargs` says whether the simulator is given plusargs.
pub fn run_circuit(circuit: &Circuit, seed: u64, has_plusargs: bool) -> Result<Trace, ModelError> {
    for (index, module) in circuit.modules.iter().enumerate() {
        if module.is_uninstantiated {
            let netlist = elaborate::elaborate_circuit(circuit, index, has_plusargs)?;
            netlist.sort_topologically()?;
            netlist.check_timing()?;
        }
    }
    let netlist = elaborate::elaborate_circuit(circuit, circuit.get_top_index(), has_plusargs)?;
    let order = netlist.sort_topologically()?;
    netlist.check_timing()?;
    Ok(simulate::simulate_netlist(&netlist, &order, seed))
}

impl Trace {
    /// Returns the number of defined output values over all cycles.
    pub fn count_defined_values(&self) -> usize {
        self.outputs.iter().map(|waveform| waveform.values.iter().flatten().count()).sum()
    }
}
