//! Writes the execution script: the numbered commands and replies of a run, from which `make replay` repeats it.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::Result;

pub(super) struct ExecutionScript {
    output: Box<dyn Write>,
    /// The maximum number of commands, and of replies, to write.
    limit: u64,
    command_count: u64,
    reply_count: u64,
}

impl ExecutionScript {
    /// Creates the script that the environment requests, or one that discards its lines.
    pub fn create_from_environment() -> Result<ExecutionScript> {
        let mut script = ExecutionScript { output: Box::new(io::sink()), limit: 0, command_count: 0, reply_count: 0 };
        if let Some(path) = env::var_os("SVSIM_EXECUTION_SCRIPT") {
            script.output = Box::new(BufWriter::new(File::create(path)?));
            script.limit = match env::var("SVSIM_EXECUTION_SCRIPT_LIMIT") {
                Ok(text) => text.parse().map_err(|_| format!("invalid execution script limit `{text}`"))?,
                Err(_) => u64::MAX,
            };
        }
        Ok(script)
    }

    pub fn write_command(&mut self, command: &str) -> io::Result<()> {
        self.command_count += 1;
        let index = self.command_count;
        if index <= self.limit {
            writeln!(self.output, "{index}> {command}")?;
        }
        if index == self.limit.max(1) {
            let limit = self.limit;
            writeln!(self.output, "# Execution script limited to {limit} commands (not counting implicit 'Done').")?;
            writeln!(self.output, "{}> D", limit + 1)?;
        }
        Ok(())
    }

    pub fn write_reply(&mut self, reply: &str) -> io::Result<()> {
        if self.reply_count < self.limit {
            writeln!(self.output, "{}< {reply}", self.reply_count)?;
        }
        self.reply_count += 1;
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
