//! Runs unchanged ChiselSim tests on the native simulator, by standing in for the programs that Chisel starts.
//!
//! | Chisel runs | Module | Effect |
//! |---|---|---|
//! | `which verilator` | `environment` | Finds the stand-in, in a private directory on `PATH` |
//! | `firtool` | `record` | Also saves the HW IR, and a hash of each output file |
//! | `verilator` | `stand_in`, `request`, `loader` | Writes `simulation` as a script, or else runs the real Verilator |
//! | `simulation` | `server`, `protocol`, `execution_script`, `reference` | Serves the commands of Chisel's `svsim` library |

mod environment;
mod execution_script;
mod loader;
mod protocol;
mod record;
mod reference;
mod request;
mod server;
mod stand_in;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub(crate) use environment::{build_environment, quote_word};
pub(crate) use record::record_design;

/// The first argument with which the generated scripts run `fircone`. The second is the name of the program to act as.
pub(crate) const INTERNAL_SUBCOMMAND: &str = "chiselsim-internal";

/// A failure, or a reason to use Verilator. Either is only ever displayed.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Which simulators run a test that the native simulator supports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Native,
    /// Also Verilator, whose replies must be the same.
    CrossCheck,
}

impl Mode {
    fn get_name(self) -> &'static str {
        match self {
            Mode::Native => "native",
            Mode::CrossCheck => "cross-check",
        }
    }
}

/// Acts as `verilator` or `simulation`. `arguments` are that name, the name of a [`Mode`], and the program's own.
pub(crate) fn run_internal_program(arguments: &[OsString]) -> Result<ExitCode> {
    let [program, mode_name, arguments @ ..] = arguments else { return Err("expected a program and a mode".into()) };
    let mode = [Mode::Native, Mode::CrossCheck].into_iter().find(|mode| mode_name == mode.get_name());
    match (program.to_str(), mode, arguments) {
        (Some("verilator"), Some(mode), _) => stand_in::run_verilator(mode, arguments),
        (Some("simulation"), Some(mode), [directory, plusargs @ ..]) => {
            server::serve_commands(mode, Path::new(directory), plusargs)
        }
        _ => Err("expected `verilator MODE` or `simulation MODE DIRECTORY`".into()),
    }
}

/// Returns the contents of the file at `path`, or an error that names it.
fn read_text(path: &Path) -> Result<String> {
    Ok(std::fs::read_to_string(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?)
}
