//! The Verilated simulation with which `--cross-check` compares each reply.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use super::Result;
use super::stand_in::VERILATED_EXECUTABLE;

pub(super) struct ReferenceSimulation {
    process: Child,
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl ReferenceSimulation {
    /// Starts the executable in `directory` with `arguments`, and waits until it is ready.
    pub fn spawn_process(directory: &Path, arguments: &[OsString]) -> Result<ReferenceSimulation> {
        let mut process = Command::new(directory.join(VERILATED_EXECUTABLE))
            .args(arguments)
            .env("SVSIM_SIMULATION_LOG", directory.join("simulation-log-verilator.txt"))
            .env_remove("SVSIM_EXECUTION_SCRIPT")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let commands = process.stdin.take().expect("stdin is piped");
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let mut simulation = ReferenceSimulation { process, commands, replies };
        simulation.expect_reply("the start", Some("r ready"))?;
        Ok(simulation)
    }

    /// Sends `command`, and returns an error unless the reply is `native_reply`. `None` is the end of a failed run.
    pub fn check_command(&mut self, command: &str, native_reply: Option<&str>) -> Result<()> {
        // A process that has exited shows as a missing reply.
        let _closed = self.commands.write_all(format!("{command}\n").as_bytes());
        self.expect_reply(&format!("`{command}`"), native_reply)
    }

    fn expect_reply(&mut self, event: &str, native_reply: Option<&str>) -> Result<()> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        let reply = line.strip_suffix('\n');
        if reply == native_reply {
            return Ok(());
        }
        let [native, verilator] =
            [native_reply, reply].map(|reply| reply.map_or("failed".into(), |text| format!("replied `{text}`")));
        Err(format!("cross-check failed at {event}: Fircone {native}, and Verilator {verilator}").into())
    }
}

impl Drop for ReferenceSimulation {
    fn drop(&mut self) {
        let _exited = self.process.kill();
        let _status = self.process.wait();
    }
}
