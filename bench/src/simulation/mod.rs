//! Compares `fircone sim` with Verilator on Fircone's Verilog, and measures its start-up time.

mod circuits;
mod process;
mod verilator;

use std::path::{Path, PathBuf};
use std::{fs, io, path};

use crate::measure::{Benchmark, get_sibling_executable, measure_interleaved};
use process::{CpuMeasurement, SimulationRun, measure_command};
use verilator::VerilatorModel;

/// The rows of `fircone sim --timing` that the table of phases shows.
const PHASES: [&str; 4] = ["elaborate", "schedule", "profile", "jit"];

#[derive(clap::Args)]
pub struct SimulationOptions {
    /// Harness circuits, whose top module has the inputs `clock` and `reset`
    files: Vec<PathBuf>,
    /// Working directory of the run that measures the time to the result
    #[arg(long, default_value = ".")]
    directory: PathBuf,
    /// Working directory of a longer run, whose second half gives the cycles per second (default: --directory)
    #[arg(long, value_name = "DIRECTORY")]
    long_directory: Option<PathBuf>,
    /// Number of cycles in reset
    #[arg(long, value_name = "N", default_value_t = 100)]
    reset_cycles: u64,
    /// Number of cycles after which a run of one of the files ends, if it has not stopped
    #[arg(long, value_name = "N", default_value_t = 5_000_000)]
    max_cycles: u64,
    /// Verilog source of an external module, for Verilator
    #[arg(long, value_name = "FILE")]
    verilog: Vec<PathBuf>,
    /// Number of cycles of each generated circuit; 0 omits those circuits
    #[arg(long, value_name = "N", default_value_t = 20_000_000)]
    generated_cycles: u64,
    /// Number of repetitions of each run, of which the fastest counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Measure only `fircone sim`. Otherwise the variable VERILATOR names Verilator's executable
    #[arg(long)]
    alone: bool,
}

/// A circuit, and how to run it. All paths are absolute.
struct Workload {
    circuit: PathBuf,
    directory: PathBuf,
    long_directory: PathBuf,
    reset_cycle_count: u64,
    max_cycle_count: u64,
}

/// The runs of one simulator on one workload.
struct Runs {
    /// The run in the workload's `directory`.
    result: SimulationRun,
    /// The run in its `long_directory`.
    long: SimulationRun,
    /// The first half of `long`.
    first_half: SimulationRun,
}

impl Runs {
    /// Runs `workload` with `run_simulation`, which takes a working directory and a cycle limit.
    fn measure(
        workload: &Workload,
        run_simulation: impl Fn(&Path, u64) -> io::Result<SimulationRun>,
    ) -> io::Result<Runs> {
        let result = run_simulation(&workload.directory, workload.max_cycle_count)?;
        let long = if workload.long_directory == workload.directory {
            result.clone()
        } else {
            run_simulation(&workload.long_directory, workload.max_cycle_count)?
        };
        let first_half = run_simulation(&workload.long_directory, long.cycle_count.div_ceil(2))?;
        Ok(Runs { result, long, first_half })
    }

    /// Returns the faster of each pair of runs in `self` and `other`.
    fn select_fastest(self, other: Runs) -> Runs {
        Runs {
            result: self.result.select_faster(other.result),
            long: self.long.select_faster(other.long),
            first_half: self.first_half.select_faster(other.first_half),
        }
    }

    /// Returns the cycles per CPU second in the second half of the long run, or `None` if that is too short to measure.
    fn compute_cycles_per_second(&self) -> Option<f64> {
        /// Ten times the resolution of GNU `time`.
        const MIN_SECONDS: f64 = 0.1;
        let seconds = self.long.cost.cpu_seconds - self.first_half.cost.cpu_seconds;
        (seconds >= MIN_SECONDS).then(|| (self.long.cycle_count - self.first_half.cycle_count) as f64 / seconds)
    }
}

/// Prints Markdown tables of the speed of each workload, its time by phase, and the start-up time.
pub fn print_tables(options: &SimulationOptions) -> io::Result<()> {
    let generated_directory = tempfile::tempdir()?;
    let mut phase_rows = String::new();
    println!(
        "| Design | Cycles | To result | Verilator | Speedup | Cycles/s | Verilator | Speedup |\n\
         |---|--:|--:|--:|--:|--:|--:|--:|"
    );
    for workload in collect_workloads(options, generated_directory.path())? {
        let name = workload.circuit.file_stem().unwrap_or_default().to_string_lossy();
        let native = print_speed_row(&name, &workload, options)?;
        let phase_times = PHASES.iter().map(|phase| find_timing_row(&native.result.stderr, phase));
        phase_rows += &format!("| `{name}` | {} |\n", phase_times.collect::<io::Result<Vec<_>>>()?.join(" | "));
    }
    println!("\n| Design | {} |\n|---|{}\n{phase_rows}", PHASES.join(" | "), "--:|".repeat(PHASES.len()));
    print_startup_table(generated_directory.path())
}

/// Returns the workloads for the files of `options`, and then for the generated circuits, which it writes to `directory`.
fn collect_workloads(options: &SimulationOptions, directory: &Path) -> io::Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for file in &options.files {
        workloads.push(Workload {
            circuit: path::absolute(file)?,
            directory: path::absolute(&options.directory)?,
            long_directory: path::absolute(options.long_directory.as_ref().unwrap_or(&options.directory))?,
            reset_cycle_count: options.reset_cycles,
            max_cycle_count: options.max_cycles,
        });
    }
    if options.generated_cycles > 0 {
        for (name, source) in circuits::generate_active_circuits(options.generated_cycles) {
            let circuit = directory.join(format!("{name}.fir"));
            fs::write(&circuit, source)?;
            workloads.push(Workload {
                circuit,
                directory: directory.into(),
                long_directory: directory.into(),
                reset_cycle_count: circuits::RESET_CYCLE_COUNT,
                max_cycle_count: options.generated_cycles.saturating_mul(2).max(circuits::RESET_CYCLE_COUNT + 1),
            });
        }
    }
    Ok(workloads)
}

/// Measures `workload` in each simulator in turn, prints its row, and returns the runs of `fircone sim`.
fn print_speed_row(name: &str, workload: &Workload, options: &SimulationOptions) -> io::Result<Runs> {
    let measure_native = || Runs::measure(workload, |directory, limit| run_native(workload, directory, limit));
    // This run comes first, so that an invalid workload fails before Verilator's long build.
    let mut native = measure_native()?;
    let model = (!options.alone).then(|| VerilatorModel::build(&workload.circuit, &options.verilog)).transpose()?;
    let mut verilator_rounds = Vec::new();
    for round_index in 0..options.rounds {
        if round_index > 0 {
            native = native.select_fastest(measure_native()?);
        }
        if let Some(model) = &model {
            let run_model =
                |directory: &Path, limit| model.run_simulation(directory, workload.reset_cycle_count, limit);
            verilator_rounds.push(Runs::measure(workload, run_model)?);
        }
    }
    let verilator = verilator_rounds.into_iter().reduce(Runs::select_fastest);
    if let Some(verilator) = &verilator {
        check_same_result(name, &native.result, &verilator.result)?;
        check_same_result(name, &native.long, &verilator.long)?;
    }

    let cost = native.result.cost;
    let verilator_cost = model.zip(verilator.as_ref()).map(|(model, runs)| model.build_cost + runs.result.cost);
    let turnaround_ratio = verilator_cost.map(|verilator_cost| verilator_cost.cpu_seconds / cost.cpu_seconds);
    let speed = native.compute_cycles_per_second();
    let verilator_speed = verilator.as_ref().and_then(Runs::compute_cycles_per_second);
    let cells = [
        verilator_cost.as_ref().map(CpuMeasurement::to_string),
        turnaround_ratio.filter(|ratio| ratio.is_finite()).map(|ratio| format!("{ratio:.1}x")),
        speed.map(|speed| format!("{speed:.0}")),
        verilator_speed.map(|speed| format!("{speed:.0}")),
        speed.zip(verilator_speed).map(|(speed, verilator_speed)| format!("{:.2}x", speed / verilator_speed)),
    ];
    let cells = cells.map(|cell| cell.unwrap_or_else(|| "n/a".into())).join(" | ");
    println!("| `{name}` | {} | {cost} | {cells} |", native.result.cycle_count);
    Ok(native)
}

/// Runs `workload` in `fircone sim`, in `directory`, for at most `max_cycle_count` cycles.
fn run_native(workload: &Workload, directory: &Path, max_cycle_count: u64) -> io::Result<SimulationRun> {
    let (cost, output) = measure_command(get_sibling_executable("fircone")?, directory, |command| {
        command.arg("sim").arg(&workload.circuit).arg("--timing");
        command.arg(format!("--reset-cycles={}", workload.reset_cycle_count));
        command.arg(format!("--max-cycles={max_cycle_count}"));
    })?;
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    let cycle_count = process::parse_cycle_count(&stderr, &output, max_cycle_count)?;
    Ok(SimulationRun { cost, cycle_count, stderr })
}

/// Returns an error unless the `native` run of the design `name` has the cycle count and the prints of the `verilator` run.
fn check_same_result(name: &str, native: &SimulationRun, verilator: &SimulationRun) -> io::Result<()> {
    // `fircone sim` also writes its status and `--timing` report to standard error.
    if native.cycle_count == verilator.cycle_count && native.stderr.contains(&verilator.stderr) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "`{name}`: expected Verilator's {} cycles and prints {:?}, found {} cycles and {:?}",
        verilator.cycle_count, verilator.stderr, native.cycle_count, native.stderr
    )))
}

/// Returns the time, with its unit, in the row `phase` of the `--timing` report at the end of `stderr`.
fn find_timing_row<'a>(stderr: &'a str, phase: &str) -> io::Result<&'a str> {
    let row = stderr.lines().rev().find_map(|line| line.strip_prefix(phase)?.strip_prefix(' '));
    row.map(str::trim).ok_or_else(|| io::Error::other(format!("expected the row `{phase}` in the `--timing` report")))
}

/// Prints the wall-clock time of a few cycles of a 100-line pipeline, and of longer ones with N and 10N stages.
fn print_startup_table(directory: &Path) -> io::Result<()> {
    const SMALL_STAGE_COUNT: usize = 44;
    const BASE_STAGE_COUNT: usize = 5_000;
    let create_benchmark = |stage_count: usize| {
        let source = circuits::generate_pipeline(stage_count);
        fs::write(directory.join(format!("{stage_count}.fir")), &source)?;
        let benchmark =
            Benchmark::new(get_sibling_executable("fircone")?, &format!("sim {stage_count}.fir"), directory);
        io::Result::Ok((benchmark, source.lines().count()))
    };
    let (small_benchmark, small_line_count) = create_benchmark(SMALL_STAGE_COUNT)?;
    let (base_benchmark, base_line_count) = create_benchmark(BASE_STAGE_COUNT)?;
    let (large_benchmark, large_line_count) = create_benchmark(10 * BASE_STAGE_COUNT)?;
    let small = small_benchmark.measure_median(25)?;
    let [base, large] = measure_interleaved([&base_benchmark, &large_benchmark], 5)?;

    println!("| Lines | Start-up | Time growth | Memory growth |\n|--:|--:|--:|--:|");
    println!("| {small_line_count} | {small} | | |\n| {base_line_count} | {base} | | |");
    let time_ratio = large.seconds / base.seconds;
    let memory_ratio = large.mebibytes / base.mebibytes;
    println!("| {large_line_count} | {large} | {time_ratio:.1}x | {memory_ratio:.1}x |");
    Ok(())
}
