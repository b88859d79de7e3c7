//! `oracle`: checks a range of random circuits, and prints each failure as a small `.fir` file.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use fircone_oracle::Case;
use fircone_oracle::run::{BuildDirectory, Property, RunStatistics, Runner, Simulator};

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Check every property on the interpreter
    Interpreter,
    /// Run the native simulator, as bytecode and then as machine code
    Simulator,
    /// Run the Verilog in Verilator
    Verilator,
    /// Run the Verilog in Icarus
    Icarus,
    /// Run the netlist that Yosys makes of the Verilog
    Yosys,
    /// Only print the circuits
    Show,
}

/// Compares the compiler with a model of the FIRRTL specification on random circuits.
#[derive(Parser)]
struct Arguments {
    mode: Mode,
    /// The first circuit's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many circuits to check
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// How many failing circuits to shrink and print; later ones are only listed
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Simulate the Verilog of this program instead of ours
    #[arg(long)]
    firtool: Option<PathBuf>,
    /// The properties that the interpreter mode checks [default: all]
    #[arg(long = "property", value_name = "PROPERTY", value_delimiter = ',')]
    properties: Vec<Property>,
}

fn main() -> io::Result<ExitCode> {
    let Arguments { mode, seed, count, mut shrink, firtool, properties } = Arguments::parse();
    let seeds = seed..seed.saturating_add(count);
    // Waking worker threads costs more than compiling one of these circuits.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().map_err(io::Error::other)?;
    let runner = match mode {
        Mode::Interpreter if properties.is_empty() => Runner::Interpreter(Property::value_variants().to_vec()),
        Mode::Interpreter => Runner::Interpreter(properties),
        Mode::Simulator => Runner::Native(tempfile::tempdir()?),
        Mode::Verilator => Runner::Verilog(BuildDirectory::new(Simulator::Verilator)?, firtool),
        Mode::Icarus => Runner::Verilog(BuildDirectory::new(Simulator::Icarus)?, firtool),
        Mode::Yosys => Runner::Verilog(BuildDirectory::new(Simulator::Yosys)?, firtool),
        Mode::Show => {
            for seed in seeds {
                println!("{}", Case::new(seed));
            }
            return Ok(ExitCode::SUCCESS);
        }
    };
    let RunStatistics { circuit_count, failure_count, value_count, defined_value_count } =
        runner.check_seeds(seeds, |case, failure| {
            println!("seed {}: {:?}: {}", case.seed, failure.kind, failure.detail.lines().next().unwrap_or_default());
            if shrink > 0 {
                shrink -= 1;
                let (case, failure) = runner.shrink_case(case, failure)?;
                println!("{case}");
                for line in failure.detail.lines() {
                    println!("; {line}");
                }
            }
            Ok(())
        })?;
    println!(
        "{circuit_count} circuits, {failure_count} failures; \
         {defined_value_count} of {value_count} output values were defined"
    );
    Ok(if failure_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
