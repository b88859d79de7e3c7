//! The command line of `firtool` and `circt-translate`, which share all flags but those for the output format.
//!
//! The subcommands of `fircone` take the same flags, and add their own.

mod allocator;
mod compat_flags;
#[cfg(unix)]
mod exec_command;
mod flags;
mod interrupt;
mod llvm_syntax;
mod out_of_memory;
mod output_context;
mod program;
mod progress;
#[cfg(unix)]
mod signals;
mod sim_command;
mod sim_console;
mod subcommands;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::FromArgMatches;
use clap::error::ErrorKind;
use fircone_base::{Code, Diagnostic};
use serde_json::json;

pub use allocator::HybridAllocator;
pub use program::Program;
pub use subcommands::run_subcommand;

use crate::diagnostics::{Diagnostics, SourceLocation};
use crate::output::InputFiles;
use crate::pass_timer::PassTimer;
use crate::translations::{Translation, VERILOG_TRANSLATION};
use crate::{Compilation, Error, Input, Options, explain};
use flags::CommandLineFlags;
use output_context::OutputContext;
use progress::ProgressIndicator;

/// The smallest input for which threads save more time than they take to start.
const MIN_PARALLEL_INPUT_BYTES: u64 = 16 << 10;

/// The size in bytes of the stack on which a program runs.
const STACK_SIZE: usize = 8 << 20;

/// Runs `program` on this process's arguments. Every failure has status 1.
pub fn run_program(program: Program) -> ExitCode {
    allocator::configure_system_allocator();
    run_with_arguments(program, std::env::args_os(), &OutputContext::default())
}

/// Runs `program` on `arguments`, the first of which is its name.
fn run_with_arguments(
    program: Program,
    arguments: impl Iterator<Item = OsString>,
    context: &OutputContext,
) -> ExitCode {
    let timer = PassTimer::default();
    timer.begin_phase("start");
    let (flags, translation) = match parse_arguments(program, arguments, &context.input_files) {
        Ok(request) => request,
        Err(error) => return report_usage_error(&error),
    };

    out_of_memory::install_handler(&flags, context);
    let progress = ProgressIndicator::spawn_thread(&timer);
    // The main thread's own stack grows on demand, which is a segmentation fault once the address space is exhausted.
    let outcome = stacker::grow(STACK_SIZE, || execute_command(program, &flags, translation, &timer, context));
    drop(progress);
    let (status, diagnostics) = match outcome {
        Ok(warnings) => (ExitCode::SUCCESS, warnings),
        // The reader of the only output stream has closed it, as `head` does.
        Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe && !flags.files.split_verilog => {
            return ExitCode::SUCCESS;
        }
        Err(error) => (ExitCode::FAILURE, error.into_reports()),
    };
    let mut messages = render_diagnostics(&diagnostics, status, &flags, context);
    if flags.diagnostics.timing {
        messages += &format_timing_report(&timer);
    }
    let _closed = io::stderr().write_all(messages.as_bytes());
    status
}

/// Prints `error`, which may be the help or the version, and returns its exit status.
fn report_usage_error(error: &clap::Error) -> ExitCode {
    let _closed = error.print();
    ExitCode::from(u8::from(error.use_stderr()))
}

/// Renders the `diagnostics` of a run with `status`. After a failure, also writes the error file that `flags` request.
fn render_diagnostics(
    diagnostics: &Diagnostics,
    status: ExitCode,
    flags: &CommandLineFlags,
    context: &OutputContext,
) -> String {
    let mut messages = diagnostics.render_to_string(flags.diagnostics.resolve_format());
    if let (Some(path), ExitCode::FAILURE) = (&flags.diagnostics.output_error_diagnostics, status)
        && let Err(error) = context.write_text(Some(path), |sink| sink(&format_error_file(diagnostics)))
    {
        messages += &error.into_reports().render_to_string(flags.diagnostics.resolve_format());
    }
    messages
}

/// Returns the options that `firtool` would use for `flags`.
///
/// # Errors
/// A flag is unknown, has an invalid value, or conflicts with another.
pub fn options<'a>(flags: impl IntoIterator<Item = &'a str>) -> Result<Options, Error> {
    let arguments = ["firtool", "-"].into_iter().chain(flags).map(OsString::from);
    let parsed = parse_arguments(Program::Firtool, arguments, &InputFiles::default());
    let (flags, _) =
        parsed.map_err(|error| Diagnostic::new(Code::Usage, error.to_string().trim_start_matches("error: ")))?;
    Ok(flags.to_options()?)
}

/// Parses `arguments`, and adds the response files among them to `input_files`.
fn parse_arguments(
    program: Program,
    arguments: impl Iterator<Item = OsString>,
    input_files: &InputFiles,
) -> Result<(CommandLineFlags, Option<&'static Translation>), clap::Error> {
    let mut command = program.build_command();
    let arguments = llvm_syntax::expand_response_files(arguments, input_files)
        .map_err(|message| command.error(ErrorKind::Io, message))?;
    let matches = command.try_get_matches_from_mut(llvm_syntax::normalize_arguments(arguments, &command))?;
    let flags = CommandLineFlags::from_arg_matches(&matches)?;
    let translation = program.select_translation(&matches, &flags).map_err(|(kind, text)| command.error(kind, text))?;
    Ok((flags, translation))
}

/// Runs the command that `flags` describe, and returns its warnings.
fn execute_command(
    program: Program,
    flags: &CommandLineFlags,
    translation: Option<&Translation>,
    timer: &PassTimer,
    context: &OutputContext,
) -> Result<Diagnostics, Error> {
    context.prepare(flags)?;
    let output = flags.get_output_path();
    if let Some(shell) = flags.completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut program.build_command(), program.name(), &mut script);
        context.write_text(output, |sink| sink(&String::from_utf8_lossy(&script)))?;
        return Ok(Diagnostics::default());
    }
    if let Some(code) = &flags.diagnostics.explain {
        let explanation = explain::format_explanation(code)?;
        context.write_text(output, |sink| sink(&explanation))?;
        return Ok(Diagnostics::default());
    }
    let options = flags.to_options()?;

    let input = open_input(flags, timer, context)?;
    let mut compilation = Compilation::new(&input, &options);
    compilation.timer = timer.clone();
    compilation.skip_destructors = true;
    let translation = translation.unwrap_or(&VERILOG_TRANSLATION);
    match output {
        _ if flags.files.disable_output => (translation.run)(&mut compilation, &mut |_| Ok(()))?,
        Some(directory) if flags.files.split_verilog => {
            let design = compilation.design()?;
            compilation.run_and_leak(design, |design| {
                compilation.write_split_verilog(design, directory, &context.temporary_paths)?;
                context.record_design.map_or(Ok(()), |record_design| record_design(&compilation, design, directory))
            })?;
        }
        _ => context.write_text(output, |sink| (translation.run)(&mut compilation, sink))?,
    }
    Ok(compilation.collect_warnings())
}

/// Opens the circuit and the annotation files that `flags` name, and starts as many threads as their size justifies.
fn open_input(flags: &CommandLineFlags, timer: &PassTimer, context: &OutputContext) -> Result<Input<'static>, Error> {
    timer.begin_phase("open");
    let mut input = match flags.get_input_path() {
        Some(path) => Input::file(path)?,
        None => Input::stdin()?,
    };
    input.files = context.input_files.clone();
    for path in &flags.annotations.annotation_file {
        input.add_annotation_file(path)?;
    }
    let thread_count = match flags.get_thread_count() {
        0 if input.get_circuit_file().source.get_size() < MIN_PARALLEL_INPUT_BYTES => 1,
        thread_count => thread_count,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).use_current_thread().build_global();
    pool.map_err(out_of_memory::build_thread_error)?;
    Ok(input)
}

/// Returns `diagnostics` in the JSON format of firtool's `--output-error-diagnostics`.
fn format_error_file(diagnostics: &Diagnostics) -> String {
    let errors = diagnostics.shown.iter().map(|diagnostic| {
        let location = diagnostic.get_primary_location().map(SourceLocation::to_json);
        json!({"message": diagnostic.message, "location": Vec::from_iter(location)})
    });
    format!("{:#}\n", serde_json::Value::from_iter(errors))
}

/// Returns the table of `--timing`: one row per phase, and the total.
fn format_timing_report(timer: &PassTimer) -> String {
    let mut rows = timer.get_phase_durations();
    rows.push(("total", rows.iter().map(|&(_, duration)| duration).sum()));
    rows.iter().map(|&(phase, duration)| format_timing_row(phase, duration)).collect()
}

fn format_timing_row(phase: &str, duration: Duration) -> String {
    format!("{phase:<12}{:>10.1} ms\n", duration.as_secs_f64() * 1e3)
}
