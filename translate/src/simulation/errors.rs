//! Converts the errors and the failing outcomes of a simulation to diagnostics.

use fircone_base::{Code, Diagnostic};
use fircone_hw::AssertionKind;
use fircone_sim::{Outcome, SimulatorError};

use crate::diagnostics::Diagnostics;
use crate::{Error, Options};

/// Returns `error` with its diagnostic code and help.
pub(super) fn convert_simulator_error(error: SimulatorError) -> Diagnostic {
    let message = error.to_string();
    let (code, help) = match error {
        SimulatorError::Transform(diagnostic) => return diagnostic,
        SimulatorError::MissingModel { .. } => (
            Code::MissingModel,
            "only `plusarg_reader` and the clock gate are built in: define the module in FIRRTL, or register a model in \
             `SimulatorOptions::models` of the library",
        ),
        SimulatorError::MissingDpiFunction { .. } => {
            (Code::MissingModel, "pass a shared library that exports it with `--dpi-library`, as `extern \"C\"` in C++")
        }
        SimulatorError::ExternalProbe { .. } => (Code::Unsupported, "read the signal through a port"),
        SimulatorError::CombinationalLoop => {
            (Code::CombinationalLoop, "the clock input of a gate must not depend on its output")
        }
        SimulatorError::InvalidPlusarg { .. } => {
            (Code::Usage, "write the value without a prefix: in decimal for `%d`, and in hexadecimal for `%h` or `%x`")
        }
        SimulatorError::MemoryFile { .. } => (
            Code::Io,
            "expected the format of `$readmemh` or `$readmemb`; a relative path starts from the working directory",
        ),
        SimulatorError::UnknownSignal { .. } | SimulatorError::UnknownMemory { .. } => {
            (Code::UnknownName, "a name is a dotted path from the top module, with `_` before a field or index")
        }
        SimulatorError::NotWritable { .. } => (Code::Usage, "poke the inputs or registers that drive the signal"),
        SimulatorError::AddressOutOfRange { .. } => (Code::IndexRange, "addresses count words from 0"),
    };
    Diagnostic::new(code, message).with_help(help)
}

impl From<SimulatorError> for Error {
    fn from(error: SimulatorError) -> Error {
        convert_simulator_error(error).into()
    }
}

/// Returns the error for the failing `outcome` of `cycle`. `options` say where to find the generator's source files.
pub(crate) fn convert_outcome(outcome: &Outcome, cycle: u64, options: &Options) -> Error {
    let (message, locator) = match outcome {
        Outcome::Stop { exit_code, instance_path, location } => {
            (format!("stop with code {exit_code} in cycle {cycle} in `{instance_path}`"), location)
        }
        Outcome::AssertionFailure { kind, message, instance_path, location } => {
            let noun = if *kind == AssertionKind::Assume { "assumption" } else { "assertion" };
            let text = message.split_whitespace().collect::<Vec<_>>().join(" ");
            let separator = if text.is_empty() { "" } else { ": " };
            (format!("{noun} failed in cycle {cycle} in `{instance_path}`{separator}{text}"), location)
        }
        Outcome::Oscillation { delta_cycle_count } => {
            let message = format!("the design did not settle within {delta_cycle_count} delta cycles in cycle {cycle}");
            let error = Diagnostic::new(Code::Simulation, message);
            return error.with_help("look for a register that drives its own clock or asynchronous reset").into();
        }
        Outcome::OutputFailure { message } => return Diagnostic::new(Code::Io, message).into(),
    };
    Error::Diagnostics(Diagnostics::from_locator(&Diagnostic::new(Code::Simulation, message), locator, options))
}
