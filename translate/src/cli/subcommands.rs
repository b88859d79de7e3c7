//! The command line of `fircone`. Nothing in `firtool` or `circt-translate` calls this module, so neither links the simulator.

use std::process::ExitCode;

use clap::Command;
use clap::error::ErrorKind;

use super::output_context::OutputContext;
use super::{allocator, llvm_syntax, report_usage_error, sim_command};
use crate::output::InputFiles;
use crate::pass_timer::PassTimer;

/// Returns the subcommands and help text of `fircone`.
fn build_command() -> Command {
    let command = Command::new("fircone")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Tools for FIRRTL circuits. To compile one to SystemVerilog, use firtool")
        .max_term_width(120)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(sim_command::build_command());
    #[cfg(unix)]
    let command = command.subcommands(super::exec_command::build_commands());
    command
}

/// Runs the subcommand of `fircone` that this process's arguments name. Every failure has status 1.
pub fn run_subcommand() -> ExitCode {
    allocator::configure_system_allocator();
    #[cfg(unix)]
    if let Some(status) = super::exec_command::run_if_selected(build_command(), &Vec::from_iter(std::env::args_os())) {
        return status;
    }
    let timer = PassTimer::default();
    timer.begin_phase("start");
    let context = OutputContext::default();
    let status = parse_arguments(&context.input_files).and_then(|matches| match matches.subcommand() {
        Some(("sim", matches)) => sim_command::run_command(matches, &timer, &context),
        _ => unreachable!("clap requires a declared subcommand"),
    });
    status.unwrap_or_else(|error| report_usage_error(&error))
}

/// Parses this process's arguments, and adds the response files among them to `input_files`.
fn parse_arguments(input_files: &InputFiles) -> Result<clap::ArgMatches, clap::Error> {
    let mut command = build_command();
    let mut arguments = llvm_syntax::expand_response_files(std::env::args_os(), input_files)
        .map_err(|message| command.error(ErrorKind::Io, message))?;
    if let Some(subcommand) = arguments.get(1).and_then(|name| command.find_subcommand(name)) {
        arguments = llvm_syntax::normalize_arguments(arguments, subcommand);
    }
    command.try_get_matches_from(arguments)
}
