//! Runs cases through a compiler, and compares the results with the model and with each other.

mod compiler;
mod error_injection;
mod interpreter;
mod native;
mod options;
mod properties;
mod simulator;
mod testbench;
mod verilog;

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Case;
use crate::model::{CYCLE_COUNT, Value, Waveform};

pub use options::choose_options;
use options::get_lint_waivers;
pub use properties::Property;
pub use simulator::{BuildDirectory, Simulator};
use verilog::CompiledCircuit;

/// The kind of a failure, which shrinking preserves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FailureKind {
    Rejected,
    Panic,
    /// A simulator disagrees with the model or the interpreter.
    Mismatch,
    /// A property does not hold on the interpreter.
    Violated(Property),
    SimulatorError,
    Lint,
}

/// How a case failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub detail: String,
}

impl Failure {
    fn new(kind: FailureKind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string() }
    }

    fn with_context(self, context: &str) -> Self {
        Self { detail: format!("{context}: {}", self.detail), ..self }
    }

    fn with_attachment(self, title: &str, contents: &str) -> Self {
        Self { detail: format!("{}\n{title}:\n{contents}", self.detail), ..self }
    }
}

/// Compares `actual` with the value of `waveform` in `cycle`, unless that is undefined.
fn compare_output(waveform: &Waveform<Value>, cycle: usize, actual: Value) -> Result<(), Failure> {
    let Some(expected) = waveform.values[cycle].filter(|&expected| Some(expected) != actual) else { return Ok(()) };
    let actual = actual.map_or("X".into(), |actual| format!("{actual:#x}"));
    let detail = format!("`{}` in cycle {cycle}: expected {expected:#x}, found {actual}", waveform.name);
    Err(Failure::new(FailureKind::Mismatch, detail))
}

/// Compares whether an assertion has failed by the end of each cycle, except where `expected` is undefined.
fn compare_assertions(expected: &[Option<bool>], actual: &[bool]) -> Result<(), Failure> {
    let Some(cycle) = (0..CYCLE_COUNT).find(|&cycle| expected[cycle] == Some(!actual[cycle])) else { return Ok(()) };
    let detail = if actual[cycle] {
        "expected no failed assertion, found one"
    } else {
        "expected a failed assertion, found none"
    };
    Err(Failure::new(FailureKind::Mismatch, format!("cycle {cycle}: {detail}")))
}

/// What runs the compiled circuits.
pub enum Runner {
    /// Checks these properties on the compiler's interpreter.
    Interpreter(Vec<Property>),
    /// Runs the HW IR on the native simulator, with its memory files in this directory.
    Native(TempDir),
    /// Runs the Verilog in a simulator. The Verilog comes from the library, or from the given `firtool`.
    Verilog(BuildDirectory, Option<PathBuf>),
}

impl Runner {
    /// Returns the number of cases to check at once.
    fn get_batch_size(&self) -> usize {
        if matches!(self, Self::Verilog(..)) { 250 } else { 1 }
    }

    /// Returns the result of each of `cases`. An I/O error means that a tool did not run.
    fn check_cases(&self, cases: &[Case]) -> io::Result<Vec<Result<(), Failure>>> {
        let (build_directory, program) = match self {
            Self::Interpreter(properties) => {
                return Ok(cases.iter().map(|case| properties::check_properties(case, properties)).collect());
            }
            Self::Native(directory) => {
                return cases.iter().map(|case| native::check_case(case, directory.path())).collect();
            }
            Self::Verilog(build_directory, program) => (build_directory, program),
        };
        let mut results = vec![Ok(()); cases.len()];
        let mut circuits = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let output = match program {
                Some(program) => compiler::compile_verilog_with(program, case)?,
                None => compiler::compile_verilog(case).map(|output| get_lint_waivers(case).to_owned() + &output),
            };
            match output.and_then(|output| CompiledCircuit::new(index, &output, &case.trace)) {
                Ok(circuit) => circuits.push(circuit),
                Err(failure) => results[index] = Err(failure),
            }
        }
        for (result, circuit) in build_directory.check_circuits(&circuits)?.into_iter().zip(&circuits) {
            results[circuit.id] = result;
        }
        Ok(results)
    }

    /// Returns a minimal variant of `case` that has the same kind of `failure`, and that variant's failure.
    pub fn shrink_case(&self, case: Case, mut failure: Failure) -> io::Result<(Case, Failure)> {
        let case = crate::shrink::shrink_case(case, self.get_batch_size().min(40), |cases| {
            for (index, result) in self.check_cases(cases)?.into_iter().enumerate() {
                if let Err(found) = result
                    && found.kind == failure.kind
                {
                    failure = found;
                    return Ok(Some(index));
                }
            }
            io::Result::Ok(None)
        })?;
        Ok((case, failure))
    }

    /// Checks the case of each of `seeds`, and calls `report_failure` for each that fails.
    pub fn check_seeds(
        &self,
        seeds: Range<u64>,
        mut report_failure: impl FnMut(Case, Failure) -> io::Result<()>,
    ) -> io::Result<RunStatistics> {
        let mut statistics = RunStatistics::default();
        for first_seed in seeds.clone().step_by(self.get_batch_size()) {
            let cases = (first_seed..seeds.end).take(self.get_batch_size()).map(Case::new);
            let cases: Vec<_> = match self {
                Self::Interpreter(_) | Self::Native(_) => cases.collect(),
                Self::Verilog(build_directory, _) => {
                    cases.filter_map(|case| build_directory.adapt_case(case)).collect()
                }
            };
            for (result, case) in self.check_cases(&cases)?.into_iter().zip(cases) {
                statistics.circuit_count += 1;
                statistics.value_count += case.trace.outputs.len() * CYCLE_COUNT;
                statistics.defined_value_count += case.trace.count_defined_values();
                if let Err(failure) = result {
                    statistics.failure_count += 1;
                    report_failure(case, failure)?;
                }
            }
        }
        Ok(statistics)
    }
}

/// The totals of [`Runner::check_seeds`].
#[derive(Default, Debug)]
pub struct RunStatistics {
    pub circuit_count: usize,
    pub failure_count: usize,
    /// One for each output leaf in each cycle.
    pub value_count: usize,
    /// The values that the model defines.
    pub defined_value_count: usize,
}
