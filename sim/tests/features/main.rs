//! Tests each feature of the simulator on a small FIRRTL circuit, as bytecode and as machine code.

mod foreign_code;
mod memories;
mod memory_files;
mod options;
#[path = "../common/print_buffer.rs"]
mod print_buffer;
mod state;
mod statements;

use fircone::{Compilation, Input, Options};
use fircone_hw::{Bits, Design};
use fircone_sim::{ExecutionMode, Simulator, SimulatorError, SimulatorOptions};

/// Bytecode alone, machine code from the start, and two switches during a short test.
const MODES: [ExecutionMode; 3] = [
    ExecutionMode::Interpret,
    ExecutionMode::CompileAfter { edge_count: 0 },
    ExecutionMode::CompileAfter { edge_count: 1 },
];

/// Compiles the circuit `Top`, whose text after `circuit Top :` is `body`.
fn compile_design(body: &str) -> Design {
    let source = format!("FIRRTL version 5.1.0\ncircuit Top :{body}\n");
    let input = Input::text("Top.fir", &source);
    Compilation::new(&input, &Options::default()).design().unwrap_or_else(|error| panic!("{error}"))
}

fn load_design(design: &Design, options: &SimulatorOptions) -> Result<Simulator, SimulatorError> {
    Simulator::new(design, design.find_module("Top").unwrap(), options)
}

/// Returns the message of the error that loading `design` must give.
fn get_load_error(design: &Design, options: &SimulatorOptions) -> String {
    load_design(design, options).err().expect("the design is rejected").to_string()
}

/// Returns one simulator of `design` for each of [`MODES`].
fn create_simulators(design: &Design, mut options: SimulatorOptions) -> [Simulator; 3] {
    MODES.map(|mode| {
        options.execution_mode = mode;
        load_design(design, &options).unwrap_or_else(|error| panic!("{error}"))
    })
}

/// Drives a simulator by signal name, with values of at most 64 bits.
trait Testbench {
    fn set_signals(&mut self, values: &[(&str, u64)]);
    fn get_signal(&mut self, name: &str) -> u64;
    /// Runs up to `cycle_count` cycles of the input `clock`, and returns the number that were completed.
    fn run_cycles(&mut self, cycle_count: u64) -> u64;
}

impl Testbench for Simulator {
    fn set_signals(&mut self, values: &[(&str, u64)]) {
        for &(name, value) in values {
            self.poke(&self.find_writable_signal(name).unwrap(), &Bits::new(64, value));
        }
    }

    fn get_signal(&mut self, name: &str) -> u64 {
        self.peek(self.find_signal(name).unwrap()).to_u64().unwrap()
    }

    fn run_cycles(&mut self, cycle_count: u64) -> u64 {
        self.step_cycles(&self.find_writable_signal("clock").unwrap(), cycle_count)
    }
}
