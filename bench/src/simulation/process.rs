//! Measures the CPU time and peak memory of a process and its children, and reads how a simulation has ended.

use std::ffi::OsStr;
use std::ops::Add;
use std::path::Path;
use std::process::{Command, Output};
use std::str::FromStr;
use std::{fmt, fs, io};

use crate::measure::GNU_TIME;

/// The user and system time of a process and its children, and the peak resident memory of the largest of them.
#[derive(Clone, Copy)]
pub struct CpuMeasurement {
    pub cpu_seconds: f64,
    mebibytes: f64,
}

/// Combines the measurements of two consecutive processes.
impl Add for CpuMeasurement {
    type Output = CpuMeasurement;

    fn add(self, other: CpuMeasurement) -> CpuMeasurement {
        CpuMeasurement {
            cpu_seconds: self.cpu_seconds + other.cpu_seconds,
            mebibytes: self.mebibytes.max(other.mebibytes),
        }
    }
}

impl fmt::Display for CpuMeasurement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.2} s, {:.0} MiB", self.cpu_seconds, self.mebibytes)
    }
}

/// Parses the report that [`measure_command_into`] requests from GNU `time`.
impl FromStr for CpuMeasurement {
    type Err = io::Error;

    fn from_str(report: &str) -> io::Result<CpuMeasurement> {
        let numbers: Result<Vec<f64>, _> = report.split_whitespace().map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[user, system, kibibytes]) => {
                Ok(CpuMeasurement { cpu_seconds: user + system, mebibytes: kibibytes / 1024.0 })
            }
            _ => Err(io::Error::other(format!("expected three numbers from GNU `time`, found {report:?}"))),
        }
    }
}

/// One run of a simulator, to a successful `stop` or to the cycle limit.
#[derive(Clone)]
pub struct SimulationRun {
    pub cost: CpuMeasurement,
    pub cycle_count: u64,
    pub stderr: String,
}

impl SimulationRun {
    /// Returns the one of `self` and `other` that took less CPU time.
    pub fn select_faster(self, other: SimulationRun) -> SimulationRun {
        if other.cost.cpu_seconds < self.cost.cpu_seconds { other } else { self }
    }
}

/// Runs `program` in `directory` with the arguments that `add_arguments` adds, and returns its cost and output.
pub fn measure_command(
    program: impl AsRef<OsStr>,
    directory: &Path,
    add_arguments: impl FnOnce(&mut Command),
) -> io::Result<(CpuMeasurement, Output)> {
    let report = tempfile::NamedTempFile::new()?;
    let output = measure_command_into(report.path(), program, directory, add_arguments)?;
    Ok((fs::read_to_string(report.path())?.parse()?, output))
}

/// Runs `program` as [`measure_command`] does, and writes its cost to `report_path`.
pub fn measure_command_into(
    report_path: &Path,
    program: impl AsRef<OsStr>,
    directory: &Path,
    add_arguments: impl FnOnce(&mut Command),
) -> io::Result<Output> {
    let mut command = Command::new(GNU_TIME);
    command.args(["-q", "-f", "%U %S %M", "-o"]).arg(report_path).arg(program).current_dir(directory);
    add_arguments(&mut command);
    command.output()
}

/// Returns the number of cycles of a run with the limit `max_cycle_count`, according to the last of its `messages`.
///
/// Returns an error with the run's `output` if it ended in any other way than a successful `stop` or that limit.
pub fn parse_cycle_count(messages: &str, output: &Output, max_cycle_count: u64) -> io::Result<u64> {
    let last_cycle =
        messages.lines().rev().find_map(|line| line.strip_prefix("finished in cycle ")?.parse::<u64>().ok());
    match last_cycle {
        Some(last_cycle) if output.status.success() => Ok(last_cycle + 1),
        _ if messages.contains("the design did not stop within") => Ok(max_cycle_count),
        _ => Err(describe_failure("the simulation", output)),
    }
}

/// Returns an error for the failure of `step`, with the exit status and the end of each stream in `output`.
pub fn describe_failure(step: &str, output: &Output) -> io::Error {
    const MAX_STREAM_BYTES: usize = 1000;
    let [stdout, stderr] = [&output.stdout, &output.stderr]
        .map(|stream| String::from_utf8_lossy(&stream[stream.len().saturating_sub(MAX_STREAM_BYTES)..]));
    io::Error::other(format!("{step} failed with {}: {stdout}{stderr}", output.status))
}
