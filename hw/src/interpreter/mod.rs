//! The reference interpreter, which defines the semantics of a raw or canonical design. It is simple, and never tuned.
//!
//! Simulation is two-state, and every undefined value is zero. Every layer is enabled, no macro is defined, and each
//! instance choice selects its default. A delta cycle evaluates all nodes, and then updates all state whose clock has
//! risen at once. Delta cycles repeat until nothing changes, which orders derived clocks as Verilog does.

mod elaborate;
mod format_string;
mod memory;
mod state;
mod statements;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use cranelift_entity::EntityRef;

use self::elaborate::ElaboratedDesign;
pub use self::format_string::render_format_string;
use self::state::InterpreterState;
use crate::{Bits, Design, Direction, MemoryInitFile, ModuleId, Port, StatementKind};

/// The maximum number of delta cycles for one change of the inputs.
const MAX_DELTA_CYCLES: usize = 10_000;

/// The reason why a simulation has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SimulationOutcome {
    /// A stop statement was executed, with this status.
    Stopped(u32),
    /// An assertion or assumption was violated, with this message.
    Failed(String),
    /// The state did not converge, because it keeps changing its own clock or reset.
    Oscillates,
}

/// The error for a construct that the interpreter does not support.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsupportedConstruct {
    module: String,
    reason: &'static str,
}

impl fmt::Display for UnsupportedConstruct {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "module `{}` {}, so the interpreter cannot run it", self.module, self.reason)
    }
}

impl std::error::Error for UnsupportedConstruct {}

/// A simulation of a design.
pub struct Interpreter<'a> {
    design: ElaboratedDesign<'a>,
    state: InterpreterState<'a>,
}

impl<'a> Interpreter<'a> {
    /// Creates a simulation of `top` with every input zero. Time starts at the first [`Interpreter::settle_logic`].
    pub fn new(design: &'a Design, top: ModuleId) -> Result<Interpreter<'a>, UnsupportedConstruct> {
        Interpreter::with_memory_files(design, top, |_| None)
    }

    /// Creates a simulation as [`Interpreter::new`] does, and calls `read_words` for the initial words of each memory
    /// that loads a file. The design is unsupported if `read_words` returns `None`.
    pub fn with_memory_files(
        design: &'a Design,
        top: ModuleId,
        read_words: impl Fn(&MemoryInitFile) -> Option<Vec<Bits>>,
    ) -> Result<Interpreter<'a>, UnsupportedConstruct> {
        let elaborated_design = ElaboratedDesign::new(design, top)?;
        let mut state = InterpreterState::new(&elaborated_design);
        for (scope, memory_states) in elaborated_design.scopes.iter().zip(&mut state.memories) {
            for (memory, memory_state) in scope.module.memories.values().zip(memory_states) {
                let Some(init_file) = &memory.init_file else { continue };
                let Some(words) = read_words(init_file) else {
                    return Err(UnsupportedConstruct {
                        module: scope.module.name.clone(),
                        reason: "loads a memory from a file",
                    });
                };
                memory_state.load_words(&words);
            }
        }
        Ok(Interpreter { design: elaborated_design, state })
    }

    fn find_top_port(&self, name: &str) -> Option<&'a Port> {
        let top = self.design.scopes[0].module;
        top.ports.iter().find(|port| top.texts[port.origin.name] == *name)
    }

    /// Sets the input `name` to `bits`, truncated or zero-extended to its width. Returns `false` if there is no such
    /// input.
    pub fn poke(&mut self, name: &str, bits: &Bits) -> bool {
        let Some(port) = self.find_top_port(name).filter(|port| port.direction == Direction::Input) else {
            return false;
        };
        if let Some(value) = port.value.expand() {
            self.state.stored_values[value.index()] = bits.extract_bits(0, port.width);
        }
        true
    }

    /// Returns the value of the port or probe `name` as of the latest [`Interpreter::settle_logic`].
    pub fn peek(&self, name: &str) -> Option<&Bits> {
        let top = self.design.scopes[0].module;
        let find_probe = || top.probes.iter().find(|probe| top.texts[probe.name] == *name).map(|probe| probe.value);
        let value = self.find_top_port(name).map(|port| port.value).or_else(find_probe)?.expand()?;
        Some(&self.state.values[value.index()])
    }

    /// Runs delta cycles until the state converges. A clock that has risen samples the new values of the other inputs.
    pub fn settle_logic(&mut self) {
        for _ in 0..MAX_DELTA_CYCLES {
            self.state.evaluate_nodes(&self.design);
            if !self.state.update_state(&self.design) {
                return self.execute_unclocked_assertions();
            }
        }
        self.state.set_outcome(SimulationOutcome::Oscillates);
    }

    fn execute_unclocked_assertions(&mut self) {
        for scope in &self.design.scopes {
            for statement in &scope.module.statements {
                if statement.clock.is_none() && matches!(statement.kind, StatementKind::Assertion { .. }) {
                    self.state.execute_statement(&self.design, scope, statement);
                }
            }
        }
    }

    /// Settles the logic, and then raises and lowers the input `clock`, one time unit apart. Returns `false` if there
    /// is no such input.
    pub fn tick_clock(&mut self, clock: &str) -> bool {
        self.settle_logic();
        for level in [true, false] {
            self.state.time += 1;
            let has_clock = self.poke(clock, &level.into());
            self.settle_logic();
            if !has_clock {
                return false;
            }
        }
        true
    }

    /// Drives the inputs `clock` and `reset` of a self-checking circuit for at most `max_cycles` cycles. Prints and
    /// stops are disabled during the first `reset_cycles`. Returns the index of the cycle in which the simulation ends.
    pub fn run_until_stop(&mut self, reset_cycles: u64, max_cycles: u64) -> Option<u64> {
        for cycle in 0..max_cycles {
            self.state.in_reset = cycle < reset_cycles;
            self.poke("reset", &self.state.in_reset.into());
            self.tick_clock("clock");
            if self.state.outcome.is_some() {
                return Some(cycle);
            }
        }
        None
    }

    /// Returns the reason why the simulation has ended, if it has. It can still be driven further.
    pub fn outcome(&self) -> Option<&SimulationOutcome> {
        self.state.outcome.as_ref()
    }

    /// Returns the output to standard error, with invalid UTF-8 replaced.
    pub fn printed(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.state.printed)
    }

    /// Returns the bytes that were printed to each file, by file name.
    pub fn files(&self) -> &BTreeMap<String, Vec<u8>> {
        &self.state.files
    }
}
