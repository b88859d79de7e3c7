//! The stand-in for `verilator`: it builds a ChiselSim test natively if it can, and forwards every other call.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use super::environment::{find_verilator, quote_word, write_launcher, write_script};
use super::loader::load_design;
use super::request::TEST_BENCH_MODULE;
use super::{Mode, Result};

/// The file in the working directory that has the arguments of a native build, as a JSON array.
pub(super) const ARGUMENTS_FILE: &str = "fircone-arguments.json";

/// The file in the working directory to which Verilator's executable is renamed.
pub(super) const VERILATED_EXECUTABLE: &str = "simulation-verilator";

/// Acts as `verilator` with `arguments`.
pub(super) fn run_verilator(mode: Mode, arguments: &[OsString]) -> Result<ExitCode> {
    let is_test_build = arguments.windows(2).any(|pair| pair == ["--top-module", TEST_BENCH_MODULE])
        && arguments.windows(2).any(|pair| pair == ["-o", "../simulation"]);
    if !is_test_build {
        let verilator = find_verilator().ok_or("`verilator` is not on `PATH`, and this call is not ChiselSim's")?;
        return Err(Command::new(verilator).args(arguments).exec().into());
    }
    let directory = env::current_dir()?;
    let script_path = directory.join("simulation");
    match prepare_native_build(mode, &directory, arguments) {
        Ok(native_arguments) => {
            log_build(&directory, mode.get_name())?;
            if mode == Mode::CrossCheck {
                build_with_verilator(&native_arguments, "`--cross-check` was requested")?;
            }
            fs::write(ARGUMENTS_FILE, serde_json::to_string(&native_arguments)?)?;
            let directory = directory.to_str().ok_or("the path of the working directory is not valid UTF-8")?;
            write_launcher(&script_path, &["simulation", mode.get_name(), directory])?;
        }
        Err(reason) => {
            log_build(&directory, &format!("verilator: {reason}"))?;
            build_with_verilator(arguments, &reason.to_string())?;
            // Chisel hides the output of a successful build, but not that of the simulation.
            let note = quote_word(format!("fircone: simulating with Verilator, because {reason}"))?;
            let executable = quote_word(directory.join(VERILATED_EXECUTABLE))?;
            write_script(&script_path, &format!("printf '%s\\n' {note} >&2\nexec {executable} \"$@\""))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the arguments for the native simulator, or the reason why it cannot run the design.
fn prepare_native_build(mode: Mode, directory: &Path, arguments: &[OsString]) -> Result<Vec<String>> {
    let arguments = arguments.iter().map(|argument| argument.to_str().map(String::from));
    let mut arguments: Vec<String> = arguments.collect::<Option<_>>().ok_or("an argument is not valid UTF-8")?;
    if mode == Mode::CrossCheck {
        // The simulators have different random generators, so both start from zero.
        arguments
            .retain(|argument| !matches!(&**argument, "+define+RANDOMIZE_REG_INIT" | "+define+RANDOMIZE_MEM_INIT"));
    }
    // Plusargs are arguments of the simulation, which only the `replay` rule reveals at this point.
    if fs::read_to_string("Makefile").is_ok_and(|makefile| makefile.contains("'+verilator+")) {
        return Err("a `+verilator+` plusarg is not supported natively".into());
    }
    load_design(directory, &arguments, Vec::new())?;
    Ok(arguments)
}

/// Runs the real Verilator, which is needed for `reason`, and renames its result to [`VERILATED_EXECUTABLE`].
fn build_with_verilator(arguments: &[impl AsRef<std::ffi::OsStr>], reason: &str) -> Result<()> {
    let verilator =
        find_verilator().ok_or_else(|| format!("`verilator` is not on `PATH`, and is needed because {reason}"))?;
    let status = Command::new(verilator).args(arguments).status()?;
    if !status.success() {
        return Err(format!("Verilator failed with {status}. It is needed because {reason}").into());
    }
    Ok(fs::rename("simulation", VERILATED_EXECUTABLE)?)
}

/// Appends `directory` and its `backend` to the file that `FIRCONE_CHISELSIM_LOG` names, if any.
fn log_build(directory: &Path, backend: &str) -> Result<()> {
    let Some(path) = env::var_os("FIRCONE_CHISELSIM_LOG") else { return Ok(()) };
    // One write, so that the lines of parallel tests do not interleave.
    let line = format!("{}\t{}\n", directory.display(), backend.replace('\n', " "));
    let result = fs::File::options().create(true).append(true).open(&path);
    let result = result.and_then(|mut file| file.write_all(line.as_bytes()));
    Ok(result.map_err(|error| format!("cannot write `{}`: {error}", path.display()))?)
}
