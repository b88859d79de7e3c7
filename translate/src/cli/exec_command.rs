//! `fircone exec` and `fircone env`, and the internal subcommand that their stand-ins run.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, ExitCode};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::output_context::OutputContext;
use super::{Program, STACK_SIZE, report_usage_error, run_with_arguments};
use crate::chiselsim::{self, INTERNAL_SUBCOMMAND, Mode};

/// Returns the flags and help text of `fircone exec` and `fircone env`.
pub(super) fn build_commands() -> [Command; 2] {
    let cross_check = Arg::new("cross-check")
        .long("cross-check")
        .action(ArgAction::SetTrue)
        .help("Also run each test in Verilator, and fail on the first reply that differs");
    let command = Arg::new("command")
        .value_name("COMMAND")
        .required(true)
        .num_args(1..)
        .trailing_var_arg(true)
        .value_parser(value_parser!(OsString))
        .help("Program to run and its arguments, such as sbt test");
    [
        Command::new("exec")
            .about("Runs a command whose ChiselSim tests use Fircone's compiler and simulator")
            .args([cross_check.clone(), command]),
        Command::new("env")
            .about("Prints the environment of `exec` for a shell: eval \"$(fircone env)\"")
            .arg(cross_check),
    ]
}

/// Runs the subcommand in `arguments` if it belongs to this module. They are passed on verbatim: `@FILE` is not expanded.
pub(super) fn run_if_selected(fircone: Command, arguments: &[OsString]) -> Option<ExitCode> {
    let result = match arguments.get(1)?.to_str()? {
        INTERNAL_SUBCOMMAND if arguments.get(2).is_some_and(|program| program == "firtool") => {
            let context = OutputContext { record_design: Some(chiselsim::record_design), ..OutputContext::default() };
            Ok(run_with_arguments(Program::Firtool, arguments[2..].iter().cloned(), &context))
        }
        INTERNAL_SUBCOMMAND => stacker::grow(STACK_SIZE, || chiselsim::run_internal_program(&arguments[2..])),
        "exec" | "env" => match fircone.try_get_matches_from(arguments) {
            Ok(matches) => run_command(&matches),
            Err(error) => Ok(report_usage_error(&error)),
        },
        _ => return None,
    };
    Some(result.unwrap_or_else(|error| {
        let _closed = writeln!(io::stderr(), "fircone: error: {error}");
        ExitCode::FAILURE
    }))
}

fn run_command(matches: &ArgMatches) -> Result<ExitCode, Box<dyn Error>> {
    let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
    let mode = if matches.get_flag("cross-check") { Mode::CrossCheck } else { Mode::Native };
    let variables = chiselsim::build_environment(mode)?;
    if name == "env" {
        for (variable, value) in variables {
            writeln!(io::stdout(), "export {variable}={}", chiselsim::quote_word(value)?)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut words = matches.get_many::<OsString>("command").into_iter().flatten();
    let program = words.next().expect("clap requires a command");
    let error = process::Command::new(program).args(words).envs(variables).exec();
    Err(format!("cannot run `{}`: {error}", program.display()).into())
}
