//! Executes prints, stops and failed verification statements.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use fircone_hw::interpreter::render_format_string;
use fircone_hw::{AssertionFlavor, AssertionKind, StatementKind, StringId};

use super::Host;
use super::host::read_values;
use crate::bytecode::Slot;

/// Why a simulation has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A `stop` was executed.
    Stop {
        /// The exit code: 0 for success.
        exit_code: u32,
        /// The dotted path of the instance that holds the statement, starting with the top module's name.
        instance_path: String,
        /// The statement's source locator, which may be empty.
        location: String,
    },
    /// An assertion or assumption did not hold.
    AssertionFailure {
        /// Whether it was an assertion or an assumption.
        kind: AssertionKind,
        /// The formatted message, which may be empty.
        message: String,
        /// The dotted path of the instance that holds the statement, starting with the top module's name.
        instance_path: String,
        /// The statement's source locator, which may be empty.
        location: String,
    },
    /// State kept changing its own clock or reset.
    Oscillation {
        /// The number of delta cycles that were run.
        delta_cycle_count: usize,
    },
    /// The output of `printf` or `fprintf` could not be written.
    OutputFailure {
        /// The file's name and the operating system's error.
        message: String,
    },
}

impl Outcome {
    /// Returns `true` for a `stop` with exit code 0.
    pub fn is_success(&self) -> bool {
        matches!(self, Outcome::Stop { exit_code: 0, .. })
    }
}

/// A statement of the flat design.
pub struct HostStatement {
    pub kind: StatementKind,
    /// The widths of the arguments of its format strings.
    pub argument_widths: Vec<u32>,
    pub instance_path: StringId,
    pub location: StringId,
}

impl Host {
    /// Records `outcome` unless an earlier failure or an equally successful outcome is recorded.
    pub fn set_outcome(&mut self, outcome: Outcome) {
        if self.outcome.as_ref().is_none_or(|earlier| earlier.is_success() && !outcome.is_success()) {
            self.outcome = Some(outcome);
        }
    }

    /// Executes the statement at `index`, whose format arguments are in `argument_slots` of `state`.
    #[cold]
    pub fn execute_statement(&mut self, index: usize, argument_slots: &[Slot], state: &[u64]) {
        let statement = &self.statements[index];
        let arguments = read_values(&statement.argument_widths, argument_slots, state);
        let mut arguments = arguments.iter();
        let instance_path = &self.strings[statement.instance_path];
        let location = &self.strings[statement.location];
        let mut render = |format| render_format_string(format, &self.strings, instance_path, self.time, &mut arguments);
        match &statement.kind {
            StatementKind::Print { file, message } if file.is_some() || self.statement_mask.prints => {
                let file_name = file.as_deref().map(&mut render);
                let text = render(message);
                self.write_to_stream(file_name, |stream| stream.write_all(&text));
            }
            StatementKind::Flush { file } => {
                let file_name = file.as_deref().map(render);
                self.write_to_stream(file_name, |stream| stream.flush());
            }
            &StatementKind::Stop { status: exit_code } if self.statement_mask.stops => {
                self.set_outcome(Outcome::Stop {
                    exit_code,
                    instance_path: instance_path.into(),
                    location: location.into(),
                });
            }
            StatementKind::Assertion { kind, flavor, message, .. }
                if self.statement_mask.assertions
                    || (self.guards_only_fatal_assertions && *flavor != AssertionFlavor::IfElseFatal) =>
            {
                let message = String::from_utf8_lossy(&render(message)).into_owned();
                let instance_path = instance_path.into();
                self.set_outcome(Outcome::AssertionFailure {
                    kind: *kind,
                    message,
                    instance_path,
                    location: location.into(),
                });
            }
            _ => {}
        }
    }

    /// Calls `write` on the file `file_name`, which is created on first use, or on the `printf` output if there is no name.
    fn write_to_stream(&mut self, file_name: Option<Vec<u8>>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let file_name = file_name.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let result = match file_name.clone().map(|name| self.files.entry(name)) {
            None => write(&mut self.output),
            Some(Entry::Occupied(entry)) => write(entry.into_mut()),
            Some(Entry::Vacant(entry)) => {
                File::create(entry.key()).and_then(|file| write(entry.insert(BufWriter::new(file))))
            }
        };
        if let Err(error) = result {
            let stream_name = file_name.map_or("the output of `printf`".into(), |name| format!("`{name}`"));
            self.set_outcome(Outcome::OutputFailure { message: format!("cannot write {stream_name}: {error}") });
        }
    }

    /// Flushes the `printf` output and every open file.
    pub fn flush_streams(&mut self) {
        self.write_to_stream(None, |stream| stream.flush());
        for file_name in self.files.keys().cloned().collect::<Vec<_>>() {
            self.write_to_stream(Some(file_name.into_bytes()), |stream| stream.flush());
        }
    }
}
