//! `fircone sim`: its flags, and the steps from the input file to the exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use fircone_base::{Code, Diagnostic};
use fircone_sim::{SimulatorOptions, Statistics};

use super::flags::CommandLineFlags;
use super::interrupt::InterruptFlag;
use super::output_context::OutputContext;
use super::progress::ProgressIndicator;
use super::sim_console::Console;
use super::{STACK_SIZE, compat_flags, format_timing_report, open_input, out_of_memory, render_diagnostics};
use crate::pass_timer::PassTimer;
use crate::simulation::{self, DpiLibrary, TestBench, TestBenchOptions};
use crate::{Compilation, Error, LocationMode, Options};

const EXAMPLES: &str = "\
Examples:
  fircone sim Top.fir                                Run until a stop or a failed assertion
  fircone sim Top.fir --max-cycles 100000 +verbose   Fail after 100,000 cycles, and pass a plusarg
  fircone sim Top.fir --top Core --seed 1            Run one module, from a random initial state

The flags of firtool that only affect its Verilog are accepted, and have no effect.";

/// The flags of `firtool` that select an output.
const REJECTED_FLAGS: [&str; 6] = ["output", "split_verilog", "disable_output", "module", "completions", "explain"];

/// The flags of `firtool` that cannot affect a simulation, apart from those under the heading `Verilog`.
const HIDDEN_FLAGS: [&str; 10] = [
    "output_annotation_file",
    "export_module_hierarchy",
    "emit_all_bind_files",
    "disable_layer_sink",
    "select_default_for_unspecified_instance_choice",
    "repl_seq_mem",
    "repl_seq_mem_file",
    "add_mux_pragmas",
    "distributed_ram",
    "fixup_eicg_wrapper",
];

/// The number of cycles between two checks for a signal and for buffered prints.
const BATCH_CYCLE_COUNT: u64 = 256;

/// The largest input in which a statement without a locator gets its position in the file, which takes a second pass.
const MAX_LOCATED_INPUT_BYTES: u64 = 1 << 20;

#[derive(Args)]
struct SimulationFlags {
    /// Plusargs for the design, such as +verbose or +timeout=1000
    #[arg(value_name = "+PLUSARG", index = 2)]
    plusargs: Vec<OsString>,
    /// Module to simulate (default: the circuit's main module)
    #[arg(long, value_name = "NAME")]
    top: Option<String>,
    /// Input port to drive as the clock
    #[arg(long, value_name = "PORT", default_value = "clock")]
    clock: String,
    /// Input port to drive as the active-high reset (default: reset, if the module has it)
    #[arg(long, value_name = "PORT")]
    reset: Option<String>,
    /// Cycles with the reset high and prints, stops and assertions off (default: 10, or 0 without a reset port)
    #[arg(long, value_name = "N")]
    reset_cycles: Option<u64>,
    /// Fail if the design has not stopped after this many cycles, including those of the reset
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Start registers and memories at random values from this seed, instead of zero
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Define a macro, which enables the assertions that it guards
    #[arg(long, value_name = "NAME")]
    define: Vec<String>,
    /// Shared library that defines DPI functions; several are searched in order
    #[arg(long, value_name = "PATH")]
    dpi_library: Vec<PathBuf>,
}

/// Returns the flags and help text of `fircone sim`.
pub(super) fn build_command() -> Command {
    let command = SimulationFlags::augment_args(Command::new("sim").next_help_heading("Simulation"));
    CommandLineFlags::augment_args(command.next_help_heading(None))
        .args(compat_flags::build_compat_arguments())
        .mut_args(|argument| {
            let id = argument.get_id().as_str();
            if argument.is_positional() {
                let index = if id == "input" { 1 } else { 2 };
                argument.index(index).help_heading(None)
            } else if argument.get_help_heading() == Some("Verilog")
                || REJECTED_FLAGS.contains(&id)
                || HIDDEN_FLAGS.contains(&id)
            {
                argument.hide(true)
            } else {
                argument
            }
        })
        .about("Simulates a circuit: drives its clock and reset until it stops or fails")
        .long_about(None)
        .after_help(EXAMPLES)
        .args_override_self(true)
        .arg_required_else_help(io::stdin().is_terminal())
}

/// A parsed command line, whose positional arguments are split into the input file and the plusargs.
struct SimulationCommand {
    compiler: CommandLineFlags,
    simulation: SimulationFlags,
    /// The plusargs, without their leading `+`.
    plusargs: Vec<String>,
}

/// Runs `fircone sim` with the arguments in `matches`.
///
/// # Errors
/// Returns an error if the command line is invalid. Any other failure is reported, and gives status 1.
pub(super) fn run_command(
    matches: &ArgMatches,
    timer: &PassTimer,
    context: &OutputContext,
) -> Result<ExitCode, clap::Error> {
    let command = SimulationCommand::from_matches(matches)?;
    let flags = &command.compiler;
    context.protect_inputs(flags);
    out_of_memory::install_handler(flags, context);
    let mut interrupt = None;
    let mut statistics_report = String::new();
    let result = stacker::grow(STACK_SIZE, || {
        let (mut bench, options) = command.load_test_bench(timer, context)?;
        timer.begin_phase("simulate");
        let result = command.run_test_bench(&mut bench, &options, interrupt.insert(InterruptFlag::install()?));
        statistics_report = format_statistics(bench.simulator.get_statistics(), bench.get_cycle_count());
        result
    });
    let (status, mut messages) = match result {
        Ok(message) => (ExitCode::SUCCESS, message),
        Err(error) => (ExitCode::FAILURE, render_diagnostics(&error.into_reports(), ExitCode::FAILURE, flags, context)),
    };
    if flags.diagnostics.timing {
        messages += &format_timing_report(timer);
        messages += &statistics_report;
    }
    let _closed = io::stderr().write_all(messages.as_bytes());
    if let Some(interrupt) = interrupt {
        interrupt.terminate_if_set();
    }
    Ok(status)
}

impl SimulationCommand {
    fn from_matches(matches: &ArgMatches) -> Result<SimulationCommand, clap::Error> {
        let make_error = |kind, message: String| build_command().bin_name("fircone sim").error(kind, message);
        if let Some(message) = compat_flags::check_unsupported_flags(matches) {
            return Err(make_error(ErrorKind::UnknownArgument, message));
        }
        if let Some(id) = REJECTED_FLAGS.iter().find(|id| matches.value_source(id) == Some(ValueSource::CommandLine)) {
            let message = format!("`--{}` is a flag of `firtool`, not of `fircone sim`", id.replace('_', "-"));
            return Err(make_error(ErrorKind::UnknownArgument, message));
        }
        let mut compiler = CommandLineFlags::from_arg_matches(matches)?;
        let mut simulation = SimulationFlags::from_arg_matches(matches)?;
        let first_argument = compiler.files.input.take().map(OsString::from);
        let mut plusargs = Vec::new();
        for argument in first_argument.into_iter().chain(simulation.plusargs.drain(..)) {
            let text = argument.to_string_lossy();
            if let Some(plusarg) = text.strip_prefix('+') {
                plusargs.push(plusarg.to_owned());
            } else if compiler.files.input.is_none() {
                compiler.files.input = Some(argument.into());
            } else {
                let message = format!("expected one input file and plusargs that start with `+`, found `{text}`");
                return Err(make_error(ErrorKind::UnknownArgument, message));
            }
        }
        Ok(SimulationCommand { compiler, simulation, plusargs })
    }

    /// Compiles the input and prints its warnings. Returns its test bench, and the options that it was compiled with.
    fn load_test_bench(&self, timer: &PassTimer, context: &OutputContext) -> Result<(TestBench, Options), Error> {
        let SimulationCommand { compiler, simulation: flags, plusargs } = self;
        let progress = ProgressIndicator::spawn_thread(timer);
        let mut options = compiler.to_options()?;
        let input = open_input(compiler, timer, context)?;
        if options.location_mode == LocationMode::Locators
            && input.get_circuit_file().source.get_size() <= MAX_LOCATED_INPUT_BYTES
        {
            options.location_mode = LocationMode::LocatorsOrFirrtl;
        }
        let mut simulator_options = SimulatorOptions {
            seed: flags.seed,
            plusargs: plusargs.clone(),
            defined_macros: flags.define.clone(),
            ..SimulatorOptions::default()
        };
        for path in &flags.dpi_library {
            simulator_options.dpi_providers.push(Box::new(DpiLibrary::open_for_user(path)?));
        }

        let mut compilation = Compilation::new(&input, &options);
        compilation.timer = timer.clone();
        let (design, top) = simulation::compile_top_module(&mut compilation, flags.top.as_deref())?;
        let bench_options = TestBenchOptions {
            clock: &flags.clock,
            reset: flags.reset.as_deref(),
            reset_cycle_count: flags.reset_cycles,
        };
        let bench = TestBench::new(&compilation, design, top, simulator_options, &bench_options)?;
        drop(progress);
        let warnings = render_diagnostics(&compilation.collect_warnings(), ExitCode::SUCCESS, compiler, context);
        let _closed = io::stderr().write_all(warnings.as_bytes());
        Ok((bench, options))
    }

    /// Runs `bench` until it ends, and returns the message for a success.
    fn run_test_bench(
        &self,
        bench: &mut TestBench,
        options: &Options,
        interrupt: &InterruptFlag,
    ) -> Result<String, Error> {
        let mut console = Console::attach_to(&mut bench.simulator);
        let max_cycle_count = self.simulation.max_cycles.unwrap_or(u64::MAX);
        while bench.simulator.get_outcome().is_none()
            && bench.get_cycle_count() < max_cycle_count
            && !interrupt.is_set()
        {
            bench.run_cycles(BATCH_CYCLE_COUNT.min(max_cycle_count - bench.get_cycle_count()));
            console.refresh_if_due(bench);
        }
        simulation::flush_c_streams();
        console.finish_output(&mut bench.simulator);

        let cycle = bench.get_cycle_count();
        match bench.simulator.get_outcome() {
            Some(outcome) if outcome.is_success() => Ok(format!("finished in cycle {cycle}\n")),
            Some(outcome) => Err(simulation::convert_outcome(outcome, cycle, options)),
            None if interrupt.is_set() => Ok(format!("interrupted in cycle {cycle}\n")),
            None => {
                let message = format!("the design did not stop within {}", fircone_base::pluralize(cycle, "cycle"));
                Err(Diagnostic::new(Code::CycleLimit, message).with_help("raise `--max-cycles`, or omit it").into())
            }
        }
    }
}

/// Returns the rows that `--timing` adds for a simulation of `cycle_count` cycles.
fn format_statistics(statistics: &Statistics, cycle_count: u64) -> String {
    let durations: [(&str, Duration); 4] = [
        ("elaborate", statistics.elaboration_time),
        ("schedule", statistics.scheduling_time),
        ("profile", statistics.profiling_time),
        ("jit", statistics.compilation_time),
    ];
    let counts = [
        ("cycles", cycle_count),
        ("instructions", statistics.instruction_count as u64),
        ("partitions", statistics.partition_count as u64),
        ("code bytes", statistics.code_byte_count as u64),
    ];
    let duration_rows = durations.map(|(phase, duration)| super::format_timing_row(phase, duration)).concat();
    let count_rows = counts.map(|(name, count)| format!("{name:<12}{count:>10}\n")).concat();
    format!("\nWithin `load` and `simulate`:\n{duration_rows}\n{count_rows}")
}
