//! `bench`: prints the tables of `docs/performance.md`.
//!
//! Measures the Fircone executables in its own directory, and requires GNU `time`.

mod interfaces;
mod measure;
mod names;
mod scale;
mod simulation;
mod stress_circuits;
mod verilog_scan;

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Parser;

use measure::{Benchmark, get_sibling_executable, measure_interleaved};
use stress_circuits::STRESS_CIRCUITS;

#[global_allocator]
static ALLOCATOR: fircone::cli::HybridAllocator = fircone::cli::HybridAllocator;

/// Measures the run time and peak memory of Fircone.
#[derive(Parser)]
enum Subcommand {
    /// Compare each input and output mode with the official firtool
    Interfaces(interfaces::InterfaceOptions),
    /// Compare module names, instance paths, `.conf` lines and register names with those of the official firtool
    Names(names::NameOptions),
    /// Check for superlinear scaling: compile each stress circuit at sizes N and 10N
    Cliffs {
        /// Measure only the stress circuits whose names contain this substring
        #[arg(default_value = "")]
        filter: String,
    },
    /// Print the FIRRTL source of a stress circuit
    Shape {
        /// Name of the stress circuit, as printed by `bench cliffs`
        name: String,
        /// Size parameter N of the stress circuit
        size: usize,
    },
    /// Measure parallel speedup on a design, and throughput on a circuit built from copies of that design
    Scale {
        /// FIRRTL file of the design to replicate
        file: PathBuf,
        /// Size of the replicated circuit, in megabytes
        #[arg(long, default_value_t = 2500)]
        megabytes: u64,
    },
    /// Compare `fircone sim` with Verilator, on harness circuits and on generated ones, and measure its start-up time
    Sim(simulation::SimulationOptions),
    /// Compile a file with the library API
    #[command(hide = true)]
    Library { file: PathBuf },
}

fn main() -> io::Result<()> {
    match Subcommand::parse() {
        Subcommand::Interfaces(options) => interfaces::print_table(&options),
        Subcommand::Names(options) => names::print_table(&options),
        Subcommand::Cliffs { filter } => print_scaling_table(&filter),
        Subcommand::Shape { name, size } => print_stress_circuit(&name, size),
        Subcommand::Scale { file, megabytes } => scale::print_table(&file, megabytes * 1_000_000),
        Subcommand::Sim(options) => simulation::print_tables(&options),
        Subcommand::Library { file } => {
            let options = fircone::cli::options(["--disable-annotation-unknown"]).map_err(io::Error::other)?;
            fircone::compile(&fs::read_to_string(file)?, &options).map_err(io::Error::other)?;
            Ok(())
        }
    }
}

/// Prints the source of the stress circuit `name` at `size`. Returns an error if `name` is unknown.
fn print_stress_circuit(name: &str, size: usize) -> io::Result<()> {
    let Some(circuit) = STRESS_CIRCUITS.iter().find(|circuit| circuit.name == name) else {
        return Err(io::Error::other(format!("unknown stress circuit `{name}`")));
    };
    print!("{}", circuit.generate_source(size));
    Ok(())
}

/// Prints the growth in time, memory and output size from N to 10N for each stress circuit whose name contains `filter`.
fn print_scaling_table(filter: &str) -> io::Result<()> {
    let small_directory = tempfile::tempdir()?;
    let large_directory = tempfile::tempdir()?;
    println!("| Circuit | N | At 10N | Time | Memory | Output |\n|---|--:|--:|--:|--:|--:|");
    for circuit in STRESS_CIRCUITS.iter().filter(|circuit| circuit.name.contains(filter)) {
        let name = circuit.name;
        let size = circuit.base_size;
        let small_benchmark =
            prepare_benchmark(small_directory.path(), &circuit.generate_source(size), circuit.get_flags())?;
        let large_benchmark =
            prepare_benchmark(large_directory.path(), &circuit.generate_source(10 * size), circuit.get_flags())?;
        let [small, large] = measure_interleaved([&small_benchmark, &large_benchmark], 7)?;
        let time_ratio = large.seconds / small.seconds;
        let memory_ratio = large.mebibytes / small.mebibytes;
        let output_ratio = get_output_size(large_directory.path())? / get_output_size(small_directory.path())?;
        println!("| {name} | {size} | {large} | {time_ratio:.1}x | {memory_ratio:.1}x | {output_ratio:.1}x |");
    }
    Ok(())
}

/// Writes `source` to a file in `directory`, and returns a benchmark that compiles it with `flags` to the file `out`.
fn prepare_benchmark<'a>(directory: &'a Path, source: &str, flags: &str) -> io::Result<Benchmark<'a>> {
    fs::write(directory.join("in.fir"), source)?;
    Ok(Benchmark::new(get_sibling_executable("firtool")?, &format!("in.fir -o out {flags}"), directory))
}

/// Returns the size in bytes of the file `out` in `directory`.
fn get_output_size(directory: &Path) -> io::Result<f64> {
    Ok(fs::metadata(directory.join("out"))?.len() as f64)
}
