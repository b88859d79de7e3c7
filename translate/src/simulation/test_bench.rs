//! The test bench of `fircone sim`, which drives one clock and one reset, and holds every other input at zero.
//!
//! Cycle `n` begins with the clock low and the reset at its level for that cycle. Its rising edge follows.

use fircone_base::{Code, Diagnostic};
use fircone_hw::{Bits, Design, Direction, Module, ModuleId};
use fircone_sim::{Simulator, SimulatorOptions, StatementMask, WritableSignal};

use crate::{Compilation, Error};

const DEFAULT_RESET_PORT: &str = "reset";
const DEFAULT_RESET_CYCLE_COUNT: u64 = 10;

/// The ports that a [`TestBench`] drives.
pub(crate) struct TestBenchOptions<'a> {
    pub clock: &'a str,
    /// The reset port, or `None` for [`DEFAULT_RESET_PORT`] if the module has it.
    pub reset: Option<&'a str>,
    /// The length of the reset, or `None` for [`DEFAULT_RESET_CYCLE_COUNT`] if there is a reset port.
    pub reset_cycle_count: Option<u64>,
}

/// A simulator with a clock generator and a reset sequence.
pub(crate) struct TestBench {
    pub simulator: Simulator,
    clock: WritableSignal,
    reset: Option<WritableSignal>,
    reset_cycle_count: u64,
    cycle_count: u64,
}

impl TestBench {
    /// Loads the module `top` of `design`, which is the result of `compilation`, and asserts its reset.
    ///
    /// # Errors
    /// The module lacks a port that `options` name, or cannot be simulated.
    pub fn new(
        compilation: &Compilation<'_>,
        design: Design,
        top: ModuleId,
        mut simulator_options: SimulatorOptions,
        options: &TestBenchOptions<'_>,
    ) -> Result<TestBench, Error> {
        let module = &design.modules[top];
        let has_default_reset = iter_one_bit_inputs(module).any(|name| name == DEFAULT_RESET_PORT);
        let reset = options.reset.or(has_default_reset.then_some(DEFAULT_RESET_PORT));
        check_driven_port(module, options.clock, "clock")?;
        if let Some(reset) = reset {
            check_driven_port(module, reset, "reset")?;
            if reset == options.clock {
                let error = Diagnostic::new(Code::Usage, format!("`{reset}` cannot be both the clock and the reset"));
                return Err(error.with_help("name different ports with `--clock` and `--reset`").into());
            }
        }
        let connected_ports = std::iter::once(options.clock).chain(reset).map(String::from);
        simulator_options.flatten.connected_ports = Some(connected_ports.collect());

        let simulator = super::create_simulator(compilation, design, top, simulator_options)?;
        let default_cycle_count = if reset.is_some() { DEFAULT_RESET_CYCLE_COUNT } else { 0 };
        let mut bench = TestBench {
            clock: simulator.find_writable_signal(options.clock)?,
            reset: reset.map(|name| simulator.find_writable_signal(name)).transpose()?,
            simulator,
            reset_cycle_count: options.reset_cycle_count.unwrap_or(default_cycle_count),
            cycle_count: 0,
        };
        bench.set_reset(bench.reset_cycle_count > 0);
        Ok(bench)
    }

    /// Returns the number of complete cycles, which is the index of the cycle in which the simulation has ended.
    pub fn get_cycle_count(&self) -> u64 {
        self.cycle_count
    }

    /// Runs `cycle_count` more cycles, or until the simulation has an outcome.
    pub fn run_cycles(&mut self, cycle_count: u64) {
        let end = self.cycle_count + cycle_count;
        if self.cycle_count < self.reset_cycle_count && self.reset_cycle_count <= end {
            self.step_until(self.reset_cycle_count - 1);
            self.run_last_reset_cycle();
        }
        self.step_until(end);
    }

    fn step_until(&mut self, end_cycle_count: u64) {
        self.cycle_count += self.simulator.step_cycles(&self.clock, end_cycle_count - self.cycle_count);
    }

    /// Runs one cycle, and releases the reset together with its falling edge.
    fn run_last_reset_cycle(&mut self) {
        for level in [true, false] {
            if self.simulator.get_outcome().is_some() {
                return;
            }
            self.simulator.set_time(self.simulator.get_time() + 1);
            self.simulator.poke(&self.clock, &Bits::from(level));
            self.set_reset(level);
            self.simulator.settle_logic();
        }
        self.cycle_count += 1;
    }

    /// Sets the level of the reset. Prints, stops and assertions are off while it is asserted.
    fn set_reset(&mut self, is_asserted: bool) {
        if let Some(reset) = &self.reset {
            self.simulator.poke(reset, &Bits::from(is_asserted));
        }
        self.simulator.set_statement_mask(if is_asserted { StatementMask::NONE } else { StatementMask::ALL });
    }
}

fn iter_one_bit_inputs(module: &Module) -> impl Iterator<Item = &str> {
    let ports = module.ports.iter().filter(|port| port.direction == Direction::Input && port.width == 1);
    ports.map(|port| &module.texts[port.origin.name])
}

/// Returns an error unless `module` has a one-bit input `name`. `role` is the name of the flag that selects the port.
fn check_driven_port(module: &Module, name: &str, role: &str) -> Result<(), Diagnostic> {
    const MAX_LISTED_PORTS: usize = 8;
    if iter_one_bit_inputs(module).any(|input| input == name) {
        return Ok(());
    }
    let inputs: Vec<_> = iter_one_bit_inputs(module).take(MAX_LISTED_PORTS).map(|input| format!("`{input}`")).collect();
    let help = if inputs.is_empty() {
        format!("add a {role} port, or select another module with `--top`")
    } else {
        format!("name the port with `--{role}`; the one-bit inputs include {}", inputs.join(", "))
    };
    let message = format!("module `{}` has no one-bit input `{name}` to drive as its {role}", module.name);
    Err(Diagnostic::new(Code::Usage, message).with_help(help))
}
