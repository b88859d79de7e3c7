//! Builds, caches and runs a Verilator model of Fircone's Verilog.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, path};

use super::process::{
    CpuMeasurement, SimulationRun, describe_failure, measure_command, measure_command_into, parse_cycle_count,
};
use crate::measure::get_sibling_executable;
use crate::scale::find_circuit_name;

const DRIVER_SOURCE: &str = include_str!("verilator_driver.cpp");

/// The flags for the fastest single-threaded model that still checks assertions.
const FLAGS: &str = "--cc --exe --build -j 0 --prefix VTop -O3 --assert --no-timing -Wno-fatal -Wno-lint \
    --x-assign fast --x-initial fast --output-split 10000 --output-split-cfuncs 1000 -CFLAGS -march=native \
    -MAKEFLAGS OPT_FAST=-O2 -MAKEFLAGS OBJCACHE=";

/// The macros that disable prints, stops and assertion messages during reset, as `fircone sim` does.
const CONDITION_MACROS: [&str; 3] = ["PRINTF_COND", "STOP_COND", "ASSERT_VERBOSE_COND"];

/// An executable model of a circuit.
pub struct VerilatorModel {
    executable: PathBuf,
    /// The cost of getting from FIRRTL to `executable`. For a cached model, it includes the original build.
    pub build_cost: CpuMeasurement,
}

impl VerilatorModel {
    /// Returns the model of `circuit` and the Verilog files `external_paths`.
    ///
    /// It is cached in `bench-sim` in Cargo's target directory, by the hash of its sources, flags and Verilator version.
    pub fn build(circuit: &Path, external_paths: &[PathBuf]) -> io::Result<VerilatorModel> {
        let (compilation_cost, mut verilog) = compile_to_verilog(circuit)?;
        for path in external_paths {
            verilog += &fs::read_to_string(path)?;
        }
        let source = fs::read_to_string(circuit)?;
        let top_name = find_circuit_name(&source)?;
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(String::from).collect();
        flags.extend(["--top-module".into(), top_name.into()]);
        flags.extend(CONDITION_MACROS.map(|name| format!("-D{name}=!{top_name}.reset")));

        let verilator = find_verilator()?;
        let version = Command::new(&verilator).arg("--version").output().map_err(|error| {
            io::Error::other(format!("cannot run {}: {error}; set VERILATOR, or pass --alone", verilator.display()))
        })?;
        let mut hasher = DefaultHasher::new();
        (&verilog, DRIVER_SOURCE, &flags, version.stdout).hash(&mut hasher);
        let cache_directory = get_sibling_executable(&format!("../bench-sim/{:016x}", hasher.finish()))?;
        let executable = cache_directory.join("model");
        let report_path = cache_directory.join("build-cost");

        if !executable.exists() {
            fs::create_dir_all(&cache_directory)?;
            let build_directory = tempfile::tempdir_in(&cache_directory)?;
            fs::write(build_directory.path().join("design.sv"), verilog)?;
            fs::write(build_directory.path().join("driver.cpp"), DRIVER_SOURCE)?;
            let output = measure_command_into(&report_path, verilator, build_directory.path(), |command| {
                command.args(flags).args(["design.sv", "driver.cpp"]);
            })?;
            if !output.status.success() {
                return Err(describe_failure("Verilator", &output));
            }
            fs::rename(build_directory.path().join("obj_dir/VTop"), &executable)?;
        }
        Ok(VerilatorModel { executable, build_cost: compilation_cost + fs::read_to_string(report_path)?.parse()? })
    }

    /// Runs the model in `directory` for at most `max_cycle_count` cycles, the first `reset_cycle_count` of them in reset.
    pub fn run_simulation(
        &self,
        directory: &Path,
        reset_cycle_count: u64,
        max_cycle_count: u64,
    ) -> io::Result<SimulationRun> {
        let (cost, output) = measure_command(&self.executable, directory, |command| {
            command.arg(reset_cycle_count.to_string()).arg(max_cycle_count.to_string());
        })?;
        let cycle_count = parse_cycle_count(&String::from_utf8_lossy(&output.stdout), &output, max_cycle_count)?;
        Ok(SimulationRun { cost, cycle_count, stderr: String::from_utf8_lossy(&output.stderr).into_owned() })
    }
}

/// Returns the executable in `VERILATOR`, in a form that is independent of the working directory.
fn find_verilator() -> io::Result<PathBuf> {
    let program = PathBuf::from(env::var_os("VERILATOR").unwrap_or_else(|| "verilator".into()));
    if program.components().count() > 1 { path::absolute(program) } else { Ok(program) }
}

/// Compiles `circuit`, and returns the cost and the Verilog, without any file list or other side file.
fn compile_to_verilog(circuit: &Path) -> io::Result<(CpuMeasurement, String)> {
    let (cost, output) = measure_command(get_sibling_executable("firtool")?, Path::new("."), |command| {
        command.arg(circuit).arg("--lowering-options=locationInfoStyle=none");
    })?;
    if !output.status.success() {
        return Err(describe_failure("firtool", &output));
    }
    let mut verilog = String::new();
    let mut is_verilog_file = true;
    for line in String::from_utf8_lossy(&output.stdout).split_inclusive('\n') {
        if let Some(header) = line.strip_prefix("// ----- 8< ----- FILE ") {
            is_verilog_file = header.contains(".sv\" ") || header.contains(".v\" ");
        } else if is_verilog_file {
            verilog += line;
        }
    }
    Ok((cost, verilog))
}
