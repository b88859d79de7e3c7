//! Measures the wall-clock time and peak resident memory of a process.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, fs, io};

/// The path of GNU `time`.
pub const GNU_TIME: &str = "/usr/bin/time";

/// Returns the path of the executable `name` in the directory that contains `bench`.
pub fn get_sibling_executable(name: &str) -> io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// The wall-clock time and peak resident memory of one run.
#[derive(Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    pub mebibytes: f64,
}

impl fmt::Display for Measurement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = if self.seconds < 0.02 { 4 } else { 3 };
        write!(formatter, "{:.precision$} s, {:.0} MiB", self.seconds, self.mebibytes)
    }
}

/// A command line to measure. Its output path is `out` in `working_directory`, which is deleted before each run.
pub struct Benchmark<'a> {
    program: PathBuf,
    /// Whitespace-separated arguments. An argument `<FILE` redirects stdin from `FILE`.
    arguments: String,
    working_directory: &'a Path,
    /// Whether the expected exit status is 1 instead of 0.
    pub expects_failure: bool,
    /// Whether a second process runs the same command line concurrently.
    pub runs_two_processes: bool,
}

impl<'a> Benchmark<'a> {
    pub fn new(program: PathBuf, arguments: &str, working_directory: &'a Path) -> Benchmark<'a> {
        Benchmark {
            program,
            arguments: arguments.into(),
            working_directory,
            expects_failure: false,
            runs_two_processes: false,
        }
    }

    /// Runs the benchmark `run_count` times, and returns the measurement with the median time.
    pub fn measure_median(&self, run_count: usize) -> io::Result<Measurement> {
        measure_interleaved([self], run_count).map(|[measurement]| measurement)
    }

    /// Runs the benchmark under GNU `time`, which reports the peak memory.
    fn measure_once(&self) -> io::Result<Measurement> {
        /// GNU `time` adds about 1 ms, so a run that is shorter than this is timed again without it.
        const MIN_SECONDS_WITH_GNU_TIME: f64 = 0.05;
        let mut command = Command::new(GNU_TIME);
        command.args(["-q", "-f", "%M", "-o", "peak"]).arg(&self.program);
        let mut seconds = self.time_command(command)?;
        if seconds < MIN_SECONDS_WITH_GNU_TIME {
            seconds = self.time_command(Command::new(&self.program))?;
        }
        let peak_memory = fs::read_to_string(self.working_directory.join("peak"))?;
        let kibibytes: f64 = peak_memory.trim().parse().map_err(io::Error::other)?;
        Ok(Measurement { seconds, mebibytes: kibibytes / 1024.0 })
    }

    /// Runs `command` with `self.arguments` appended, and returns the elapsed seconds.
    ///
    /// Returns an error if the exit status differs from the expected status.
    fn time_command(&self, mut command: Command) -> io::Result<f64> {
        const MAX_STDERR_BYTES: usize = 300;
        let output_path = self.working_directory.join("out");
        if output_path.is_dir() {
            fs::remove_dir_all(output_path)?;
        } else if output_path.exists() {
            fs::remove_file(output_path)?;
        }
        command.current_dir(self.working_directory).stdout(Stdio::null());
        for argument in self.arguments.split_whitespace() {
            match argument.strip_prefix('<') {
                Some(file_name) => command.stdin(fs::File::open(self.working_directory.join(file_name))?),
                None => command.arg(argument),
            };
        }

        let start = Instant::now();
        let second_process = if self.runs_two_processes { Some(command.spawn()?) } else { None };
        let output = command.output()?;
        if let Some(mut process) = second_process {
            process.wait()?;
        }
        let seconds = start.elapsed().as_secs_f64();

        let expected_status = i32::from(self.expects_failure);
        if output.status.code() != Some(expected_status) {
            let stderr = String::from_utf8_lossy(&output.stderr[..output.stderr.len().min(MAX_STDERR_BYTES)]);
            return Err(io::Error::other(format!(
                "`{}`: expected exit status {expected_status}, found {}: {stderr}",
                self.arguments, output.status
            )));
        }
        Ok(seconds)
    }
}

/// Runs each of `benchmarks` `run_count` times, and returns the measurement with the median time for each.
///
/// The runs are interleaved, so that a change in machine load affects all benchmarks equally.
pub fn measure_interleaved<const N: usize>(
    benchmarks: [&Benchmark<'_>; N],
    run_count: usize,
) -> io::Result<[Measurement; N]> {
    let mut samples = benchmarks.map(|_| Vec::new());
    for _ in 0..run_count {
        for (measurements, benchmark) in samples.iter_mut().zip(benchmarks) {
            measurements.push(benchmark.measure_once()?);
        }
    }
    Ok(samples.map(|mut measurements| {
        measurements.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
        measurements[run_count / 2]
    }))
}
