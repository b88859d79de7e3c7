//! Records a two-state simulation of HW IR, by default on the compiler's own interpreter.

use ethnum::I256;
use fircone::hw::{Bits, Design, MemoryInitFile, ModuleId};
use fircone_hw::interpreter::{Interpreter, SimulationOutcome};

use super::{Failure, FailureKind, compare_assertions, compare_output};
use crate::model::{CYCLE_COUNT, Trace, Value, Waveform};

/// A two-state simulation that a [`Recording`] can drive.
pub trait Simulation {
    /// Sets the input `name` to `value`. Returns `None` if there is no such input.
    fn set_input(&mut self, name: &str, value: &Bits) -> Option<()>;
    fn settle_logic(&mut self);
    /// Returns the settled value of the port or probe `name`, if there is one.
    fn get_signal(&self, name: &str) -> Option<Bits>;
    fn has_assertion_failed(&self) -> bool;
}

impl Simulation for Interpreter<'_> {
    fn set_input(&mut self, name: &str, value: &Bits) -> Option<()> {
        self.poke(name, value).then_some(())
    }

    fn settle_logic(&mut self) {
        Interpreter::settle_logic(self);
    }

    fn get_signal(&self, name: &str) -> Option<Bits> {
        self.peek(name).cloned()
    }

    fn has_assertion_failed(&self) -> bool {
        matches!(self.outcome(), Some(SimulationOutcome::Failed(_)))
    }
}

/// Everything observable in a simulation. It has two states, so no value is undefined.
pub struct Recording {
    /// The outputs, then the probes, in the order of the model's trace.
    signals: Vec<Waveform<Value>>,
    /// For each cycle, whether an assertion has failed by its end.
    has_assertion_failed: Vec<bool>,
}

fn convert_to_bits(value: I256, width: u32) -> Bits {
    let get_word = |index: u32| Bits::new(64, (value >> (64 * index)).as_u64());
    (1..width.div_ceil(64)).fold(get_word(0), |low, index| get_word(index).concat_with(&low))
}

fn convert_from_bits(bits: &Bits) -> I256 {
    let set_indices = (0..bits.width().min(256)).filter(|&index| bits.is_bit_set(index));
    set_indices.fold(I256::ZERO, |value, index| value | I256::ONE << index)
}

/// Returns the words of the memory file that `contents` names, or `None` if `trace` has no such file.
fn load_memory_file(trace: &Trace, contents: &MemoryInitFile) -> Option<Vec<Bits>> {
    let mut files = trace.memory_files.iter();
    let file = files.find(|file| file.get_name() == contents.path && file.is_binary == contents.binary)?;
    let pack_word = |bits: &Vec<bool>| bits.iter().fold(Bits::zero(0), |low, &bit| Bits::from(bit).concat_with(&low));
    Some(file.generate_words().iter().map(pack_word).collect())
}

fn report_missing(name: &str) -> Failure {
    Failure::new(FailureKind::Mismatch, format!("the design has no `{name}`"))
}

fn set_input(simulation: &mut impl Simulation, input: &Waveform<I256>, value: I256) -> Result<(), Failure> {
    simulation.set_input(&input.name, &convert_to_bits(value, input.width)).ok_or_else(|| report_missing(&input.name))
}

/// Returns the module `Top` of `design`.
pub fn find_top_module(design: &Design) -> Result<ModuleId, Failure> {
    design.find_module("Top").ok_or_else(|| report_missing("Top"))
}

impl Recording {
    /// Interprets the module `Top` of `design` on the inputs of `trace`.
    pub fn new(design: &Design, trace: &Trace) -> Result<Self, Failure> {
        let top = find_top_module(design)?;
        let mut simulation = Interpreter::with_memory_files(design, top, |contents| load_memory_file(trace, contents))
            .map_err(|error| Failure::new(FailureKind::SimulatorError, error))?;
        Self::record_simulation(&mut simulation, trace)
    }

    /// Drives `simulation` with the inputs of `trace`.
    pub fn record_simulation(simulation: &mut impl Simulation, trace: &Trace) -> Result<Self, Failure> {
        let mut signals: Vec<_> = trace.outputs.iter().chain(&trace.probes).cloned().collect();
        let mut has_assertion_failed = Vec::new();
        for cycle in 0..CYCLE_COUNT {
            for input in trace.resets.iter().chain(&trace.inputs) {
                set_input(simulation, input, input.values[cycle])?;
            }
            simulation.settle_logic();
            for signal in &mut signals {
                let bits = simulation.get_signal(&signal.name).ok_or_else(|| report_missing(&signal.name))?;
                signal.values[cycle] = Some(convert_from_bits(&bits));
            }
            if !trace.clocks.is_empty() {
                for is_rising in [true, false] {
                    for clock in &trace.clocks {
                        set_input(simulation, clock, if is_rising { clock.values[cycle] } else { I256::ZERO })?;
                    }
                    simulation.settle_logic();
                }
            }
            has_assertion_failed.push(simulation.has_assertion_failed());
        }
        Ok(Self { signals, has_assertion_failed })
    }

    /// Compares the recording with the values that the model defines in `trace`.
    pub fn compare_with_model(&self, trace: &Trace) -> Result<(), Failure> {
        self.compare_signals(trace.outputs.iter().chain(&trace.probes), &trace.has_assertion_failed)
    }

    /// Compares every bit with `expected`, a recording on the same inputs.
    pub fn compare_with_recording(&self, expected: &Recording) -> Result<(), Failure> {
        let has_assertion_failed: Vec<_> = expected.has_assertion_failed.iter().copied().map(Some).collect();
        self.compare_signals(expected.signals.iter(), &has_assertion_failed)
    }

    fn compare_signals<'a>(
        &self,
        expected_signals: impl Iterator<Item = &'a Waveform<Value>> + Clone,
        expected_assertions: &[Option<bool>],
    ) -> Result<(), Failure> {
        for cycle in 0..CYCLE_COUNT {
            for (expected, actual) in expected_signals.clone().zip(&self.signals) {
                compare_output(expected, cycle, actual.values[cycle])?;
            }
        }
        compare_assertions(expected_assertions, &self.has_assertion_failed)
    }
}
