//! The `simulation` program: it executes commands from standard input, and replies on standard output.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, LineWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::parent_id;
use std::path::Path;
use std::process::ExitCode;

use fircone_hw::Bits;
use fircone_sim::{Outcome, StatementMask, VcdWriter};

use super::execution_script::ExecutionScript;
use super::loader::{Guard, LoadedDesign, load_design};
use super::protocol::{Command, Tick, format_bits_reply, parse_command};
use super::reference::ReferenceSimulation;
use super::request::TEST_BENCH_MODULE;
use super::stand_in::ARGUMENTS_FILE;
use super::{Mode, Result, read_text};

const ACKNOWLEDGEMENT: &str = "k ack";

/// The number of cycles of one command between two checks that the client is alive.
const PARENT_CHECK_INTERVAL: u64 = 1024;

/// Serves the build in `directory`. `arguments` are the plusargs.
pub(super) fn serve_commands(mode: Mode, directory: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let mut connection = Connection {
        commands: BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?)),
        replies: BufWriter::new(File::from(io::stdout().as_fd().try_clone_to_owned()?)),
        script: ExecutionScript::create_from_environment()?,
    };
    let result = Session::start(mode, directory, arguments).and_then(|mut session| {
        let result = session.execute_commands(&mut connection);
        session.flush_files()?;
        result
    });
    if let Err(error) = &result {
        let _closed = connection.send_reply(&format!("e {}", error.to_string().replace('\n', " ")));
    }
    connection.flush()?;
    result
}

/// The pipes to the client.
struct Connection {
    commands: BufReader<File>,
    replies: BufWriter<File>,
    script: ExecutionScript,
}

impl Connection {
    /// Returns `true` if [`Connection::read_command`] may block, so the client may be waiting for buffered output.
    fn is_idle(&self) -> bool {
        !self.commands.buffer().contains(&b'\n')
    }

    fn read_command(&mut self) -> Result<String> {
        let mut line = String::new();
        self.commands.read_line(&mut line)?;
        if line.pop() != Some('\n') {
            return Err("unexpected end of input".into());
        }
        self.script.write_command(&line)?;
        Ok(line)
    }

    fn send_reply(&mut self, reply: &str) -> io::Result<()> {
        self.script.write_reply(reply)?;
        writeln!(self.replies, "{reply}")
    }

    fn flush(&mut self) -> io::Result<()> {
        self.script.flush()?;
        self.replies.flush()
    }
}

struct Session {
    design: LoadedDesign,
    reference: Option<ReferenceSimulation>,
    log_writer: File,
    log_reader: File,
    vcd_writer: Option<VcdWriter<BufWriter<File>>>,
    is_tracing: bool,
    client_process_id: u32,
}

impl Session {
    fn start(mode: Mode, directory: &Path, arguments: &[OsString]) -> Result<Session> {
        let client_process_id = parent_id();
        let log_path = env::var_os("SVSIM_SIMULATION_LOG").unwrap_or("simulation-log.txt".into());
        let log_writer =
            File::create(&log_path).map_err(|error| format!("cannot write `{}`: {error}", log_path.display()))?;
        redirect_stdout(&log_writer)?;
        let plusargs = arguments.iter().filter_map(|text| Some(text.to_string_lossy().strip_prefix('+')?.to_owned()));
        let build_arguments: Vec<String> = serde_json::from_str(&read_text(&directory.join(ARGUMENTS_FILE))?)?;
        let mut design = load_design(directory, &build_arguments, plusargs.collect())?;
        design.simulator.set_print_output(Box::new(LineWriter::new(io::stderr())));
        let reference = match mode {
            Mode::Native => None,
            Mode::CrossCheck => Some(ReferenceSimulation::spawn_process(directory, arguments)?),
        };
        let log_reader = File::open(log_path)?;
        Ok(Session {
            design,
            reference,
            log_writer,
            log_reader,
            vcd_writer: None,
            is_tracing: false,
            client_process_id,
        })
    }

    /// Executes commands until `D`, or until the design fails, which the log reports in place of a reply.
    fn execute_commands(&mut self, connection: &mut Connection) -> Result<ExitCode> {
        // The test bench starts with every input at zero, so the first poke of a clock can be an edge.
        self.run_timesteps(0)?;
        connection.send_reply("r ready")?;
        let mut is_finished = false;
        loop {
            if connection.is_idle() {
                self.design.simulator.flush_output();
                connection.flush()?;
            }
            let line = connection.read_command()?;
            let command = parse_command(&line, &self.design.ports).map_err(|error| format!("in `{line}`: {error}"))?;
            let is_compared = !matches!(command, Command::ReadLog | Command::Trace { .. });
            let reply = match command {
                Command::Done => return Ok(ExitCode::SUCCESS),
                _ if is_finished => return Err("the simulation has already finished, and accepts only `D`".into()),
                command => self.execute_command(command)?,
            };
            let outcome = self.design.simulator.take_outcome();
            let has_failed = outcome.as_ref().is_some_and(|outcome| !outcome.is_success());
            if is_compared && let Some(reference) = &mut self.reference {
                reference.check_command(&line, if has_failed { None } else { Some(&reply) })?;
            }
            if let Some(outcome) = outcome {
                self.log_outcome(&outcome)?;
                is_finished = true;
            }
            if has_failed {
                return Ok(ExitCode::FAILURE);
            }
            connection.send_reply(&reply)?;
        }
    }

    /// Executes `command`, and returns its reply.
    fn execute_command(&mut self, command: Command) -> Result<String> {
        match command {
            Command::Done => {}
            Command::Set { port, value } => self.set_input(port, &value),
            Command::Run { timestep_count } => self.run_timesteps(timestep_count)?,
            Command::Trace { is_enabled } => self.set_tracing(is_enabled)?,
            Command::Get { port, is_signed } => return Ok(format_bits_reply(&self.get_value(port), is_signed)),
            Command::Tick(tick) => return Ok(format_bits_reply(&Bits::new(64, self.run_cycles(&tick)?), false)),
            Command::ReadLog => {
                flush_c_streams();
                let mut bytes = Vec::new();
                self.log_reader.read_to_end(&mut bytes)?;
                let text = String::from_utf8_lossy(&bytes);
                return Ok(format!("l {:08X} {text}", text.len()));
            }
        }
        Ok(ACKNOWLEDGEMENT.into())
    }

    fn get_value(&self, port: usize) -> Bits {
        self.design.simulator.get_last_value(self.design.ports[port].signal)
    }

    fn set_input(&mut self, port: usize, value: &Bits) {
        let input = self.design.ports[port].input.as_ref().expect("`parse_command` accepts only inputs");
        self.design.simulator.poke(input, value);
    }

    /// Evaluates the design, and then advances the time by `timestep_count`.
    fn run_timesteps(&mut self, timestep_count: u64) -> Result<()> {
        let LoadedDesign { simulator, test_bench, print_guard, stop_guard, .. } = &mut self.design;
        let evaluate_guard = |guard: Guard| simulator.get_last_value(guard.signal).is_zero() == guard.is_negated;
        let prints = print_guard.is_none_or(evaluate_guard);
        let stops = stop_guard.is_none_or(evaluate_guard);
        simulator.set_statement_mask(StatementMask { prints, stops, assertions: stops });
        simulator.settle_logic();
        if let (Some(writer), true) = (&mut self.vcd_writer, self.is_tracing) {
            writer.write_changes(simulator)?;
        }
        if !test_bench.is_chisel7
            && let Some(outcome) = simulator.get_outcome().filter(|outcome| outcome.is_success()).cloned()
        {
            simulator.take_outcome();
            self.log_outcome(&outcome)?;
        }
        let simulator = &mut self.design.simulator;
        if simulator.get_outcome().is_none() {
            simulator.set_time(simulator.get_time() + timestep_count);
        }
        Ok(())
    }

    /// Runs `tick`, and returns the number of complete cycles.
    fn run_cycles(&mut self, tick: &Tick) -> Result<u64> {
        for cycle_index in 0..tick.max_cycle_count {
            if tick.sentinel.as_ref().is_some_and(|(port, value)| self.get_value(*port) == *value) {
                return Ok(cycle_index);
            }
            for value in &tick.phase_values {
                self.set_input(tick.port, value);
                self.run_timesteps(tick.timestep_count)?;
                if self.design.simulator.get_outcome().is_some() {
                    return Ok(cycle_index);
                }
            }
            if (cycle_index + 1) % PARENT_CHECK_INTERVAL == 0 && parent_id() != self.client_process_id {
                return Err("the client process has exited".into());
            }
        }
        Ok(tick.max_cycle_count)
    }

    fn set_tracing(&mut self, is_enabled: bool) -> Result<()> {
        match self.design.vcd_timestep {
            Some(timestep) if is_enabled && self.vcd_writer.is_none() => {
                let mut path = env::var_os("SVSIM_SIMULATION_TRACE").unwrap_or("trace".into());
                path.push(".vcd");
                let file =
                    File::create(&path).map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
                let simulator = &self.design.simulator;
                self.vcd_writer = Some(VcdWriter::with_timestep(BufWriter::new(file), simulator, "dut", timestep)?);
            }
            // Chisel's tests match the text of this error.
            None if self.design.test_bench.is_chisel7 => {
                return Err("Cannot enable traces as simulator was not compiled to support them".into());
            }
            _ => {}
        }
        self.is_tracing = is_enabled;
        Ok(())
    }

    /// Logs `outcome`. Chisel reports each line that contains `Assertion failed in` to the test.
    fn log_outcome(&mut self, outcome: &Outcome) -> Result<()> {
        let time = self.design.simulator.get_time();
        let format_failure = |location: &str, instance_path: &str, message: &str| {
            let path = instance_path.strip_prefix(&self.design.test_bench.top_name).unwrap_or(instance_path);
            format!("[{time}] %Error: {location}: Assertion failed in {TEST_BENCH_MODULE}.dut{path}: {message}")
        };
        let line = match outcome {
            Outcome::Stop { exit_code: 0, location, .. } => format!("- {location}: Verilog $finish"),
            Outcome::Stop { exit_code, instance_path, location } => {
                format_failure(location, instance_path, &format!("stop with code {exit_code}"))
            }
            Outcome::AssertionFailure { message, instance_path, location, .. } => {
                format_failure(location, instance_path, message)
            }
            Outcome::Oscillation { delta_cycle_count } => {
                return Err(format!("the design did not settle within {delta_cycle_count} delta cycles").into());
            }
            Outcome::OutputFailure { message } => return Err(message.as_str().into()),
        };
        flush_c_streams();
        Ok(writeln!(self.log_writer, "{line}")?)
    }

    fn flush_files(&mut self) -> Result<()> {
        if let Some(writer) = &mut self.vcd_writer {
            writer.flush()?;
        }
        self.design.simulator.flush_output();
        match self.design.simulator.take_outcome() {
            Some(Outcome::OutputFailure { message }) => Err(message.into()),
            _ => Ok(()),
        }
    }
}

/// Makes `file` the standard output, so that what a DPI function prints goes to the log and not into the replies.
#[allow(unsafe_code)]
fn redirect_stdout(file: &File) -> io::Result<()> {
    // SAFETY: Both descriptors are open, and stay open.
    if unsafe { libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Flushes what DPI functions have printed.
#[allow(unsafe_code)]
fn flush_c_streams() {
    // SAFETY: A null stream selects every output stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}
