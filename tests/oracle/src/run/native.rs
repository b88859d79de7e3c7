//! Runs HW IR on the native simulator, and compares it with the model and with the interpreter.

use std::io;
use std::path::Path;

use fastrand::Rng;
use fircone::hw::{Bits, Design};
use fircone_sim::{ExecutionMode, Outcome, Simulator, SimulatorOptions};

use super::compiler::{catch_panic, compile_design, parse_options};
use super::interpreter::{Recording, Simulation, find_top_module};
use super::{Failure, FailureKind};
use crate::Case;
use crate::model::CYCLE_COUNT;

impl Simulation for Simulator {
    fn set_input(&mut self, name: &str, value: &Bits) -> Option<()> {
        self.find_writable_signal(name).ok().map(|signal| self.poke(&signal, value))
    }

    fn settle_logic(&mut self) {
        Simulator::settle_logic(self);
    }

    fn get_signal(&self, name: &str) -> Option<Bits> {
        Some(self.get_last_value(self.find_signal(name).ok()?))
    }

    fn has_assertion_failed(&self) -> bool {
        matches!(self.get_outcome(), Some(Outcome::AssertionFailure { .. }))
    }
}

/// Checks `case` on the native simulator. Its memory files are written to `directory`, which may cause an I/O error.
pub fn check_case(case: &Case, directory: &Path) -> io::Result<Result<(), Failure>> {
    for file in &case.trace.memory_files {
        std::fs::write(directory.join(file.get_name()), file.format_contents())?;
    }
    let result = catch_panic(|| compare_simulations(case, directory));
    for file in &case.trace.memory_files {
        // Several memories may load one file.
        let _ = std::fs::remove_file(directory.join(file.get_name()));
    }
    Ok(result)
}

fn compare_simulations(case: &Case, directory: &Path) -> Result<(), Failure> {
    let mut design = compile_design(&case.circuit.to_string(), &parse_options(case)?)?;
    let expected = Recording::new(&design, &case.trace)?;
    resolve_memory_files(&mut design, directory);

    let edge_count = choose_compilation_edge(case);
    let options = SimulatorOptions { execution_mode: ExecutionMode::CompileAfter { edge_count }, ..Default::default() };
    let mut simulator = Simulator::new(&design, find_top_module(&design)?, &options)
        .map_err(|error| Failure::new(FailureKind::SimulatorError, error))?;
    let actual = Recording::record_simulation(&mut simulator, &case.trace)?;
    let add_context =
        |failure: Failure, reference| failure.with_context(&format!("against {reference}, JIT from edge {edge_count}"));
    actual.compare_with_model(&case.trace).map_err(|failure| add_context(failure, "the model"))?;
    if has_single_word_memory(&design) {
        return Ok(());
    }
    actual.compare_with_recording(&expected).map_err(|failure| add_context(failure, "the interpreter"))
}

/// Returns whether `design` has a memory that the simulator may convert to a register. An out-of-range read of it is
/// undefined: the interpreter returns 0, and the register returns the word.
fn has_single_word_memory(design: &Design) -> bool {
    design.modules.values().flat_map(|module| module.memories.values()).any(|memory| memory.depth == 1)
}

/// Returns a random number of clock edges to run as bytecode, which is 0 for a circuit without a clock.
fn choose_compilation_edge(case: &Case) -> u64 {
    if case.trace.clocks.is_empty() { 0 } else { Rng::with_seed(!case.seed).u64(..CYCLE_COUNT as u64 * 3 / 4) }
}

/// Makes the path of each memory file of `design` refer to `directory`.
fn resolve_memory_files(design: &mut Design, directory: &Path) {
    let memories = design.modules.values_mut().flat_map(|module| module.memories.values_mut());
    for file in memories.filter_map(|memory| memory.init_file.as_mut()) {
        file.path = directory.join(&file.path).display().to_string();
    }
}
