//! `madd-sim CORE.fir +PLUSARG...`: runs a program on the MADD core in Fircone's simulator. `designs/madd/run` calls it.
//!
//! The plusargs, output and exit statuses are those of the Verilog testbench in `sim/`.

mod core_model;
mod machine;
mod plusargs;
mod ram;

use std::error::Error;
use std::io::{self, BufWriter, ErrorKind};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use core_model::CoreModel;
use machine::{FAULT_STATUS, Machine};
use plusargs::Plusargs;
use ram::Ram;

/// The status that a shell reports for a process that `SIGPIPE` terminated.
const BROKEN_PIPE_STATUS: u8 = 141;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    ExitCode::from(run_program().unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return BROKEN_PIPE_STATUS;
        }
        eprintln!("error: {error}");
        FAULT_STATUS
    }))
}

/// Simulates the core and program that the command line names, and returns the exit status.
fn run_program() -> Result<u8> {
    let mut arguments = env::args_os().skip(1);
    let core_path = arguments.next().ok_or("expected the arguments CORE.fir +image=FILE +entry=HEX +max_cycles=N")?;
    let plusargs = Plusargs::parse(arguments)?;
    let image = fs::read_to_string(&plusargs.image_path)
        .map_err(|error| format!("cannot read {}: {error}", plusargs.image_path.display()))?;

    let mut machine = Machine::new(Ram::from_image(&image)?, &plusargs, BufWriter::new(io::stdout().lock()));
    let mut core = CoreModel::new(Path::new(&core_path), plusargs.vcd_path.as_deref())?;
    core.apply_reset(plusargs.entry)?;
    loop {
        let outputs = core.sample_outputs()?;
        let termination = machine.run_cycle(&outputs)?;
        core.raise_clock(machine.read_data)?;
        if let Some(termination) = termination {
            core.flush_output()?;
            return Ok(machine.report_termination(termination)?);
        }
    }
}
