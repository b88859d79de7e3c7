//! Calls the compiler under test.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use fircone::hw::Design;
use fircone::{Compilation, Input, Options};
use tempfile::NamedTempFile;

use super::{Failure, FailureKind};
use crate::Case;

impl From<fircone::Error> for Failure {
    fn from(error: fircone::Error) -> Self {
        Self::new(FailureKind::Rejected, error)
    }
}

/// Calls `action`, and converts a panic into a failure.
pub fn catch_panic<T>(action: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure::new(FailureKind::Panic, message.unwrap_or_default()))
    })
}

/// Parses the command line of `case`.
pub fn parse_options(case: &Case) -> Result<Options, Failure> {
    let arguments = case.collect_arguments();
    // Building the command-line parser costs as much as a compilation.
    if arguments.is_empty() {
        return Ok(Options::default());
    }
    Ok(fircone::cli::options(arguments.iter().map(String::as_str))?)
}

/// Compiles the FIRRTL `source` to HW IR.
pub fn compile_design(source: &str, options: &Options) -> Result<Design, fircone::Error> {
    Compilation::new(&Input::text("Top.fir", source), options).design()
}

/// Returns the output of `--emit-fir` for the FIRRTL `source`.
pub fn emit_fir(source: &str) -> Result<String, fircone::Error> {
    Compilation::new(&Input::text("Top.fir", source), &Options::default()).run_translation("emit-fir")
}

/// Compiles `case` to a single stream of Verilog with the library.
pub fn compile_verilog(case: &Case) -> Result<String, Failure> {
    catch_panic(|| Ok(fircone::compile(&case.circuit.to_string(), &parse_options(case)?)?))
}

/// Compiles `case` to a single stream of Verilog with the `firtool` at `program`. An I/O error means that it did not
/// run.
pub fn compile_verilog_with(program: &Path, case: &Case) -> io::Result<Result<String, Failure>> {
    let mut file = NamedTempFile::with_suffix(".fir")?;
    file.write_all(case.circuit.to_string().as_bytes())?;
    let output = Command::new(program).arg(file.path()).args(case.collect_arguments()).output()?;
    Ok(if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(Failure::new(FailureKind::Rejected, String::from_utf8_lossy(&output.stderr)))
    })
}
