//! Runs `firtool` or `circt-translate` in a temporary directory, and asserts on the result.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use tempfile::TempDir;

/// A circuit with two structurally equivalent inverter modules in series.
pub const INVERTER_PAIR: &str = "FIRRTL version 4.0.0
circuit Top :
  module First :
    input in : UInt<4>
    output out : UInt<4>
    node flipped = not(in) @[Pair.scala 3:17]
    connect out, flipped
  module Second :
    input in : UInt<4>
    output out : UInt<4>
    node flipped = not(in) @[Pair.scala 3:17]
    connect out, flipped
  public module Top :
    input in : UInt<4>
    output out : UInt<4>
    inst first of First
    inst second of Second
    connect first.in, in
    connect second.in, first.out
    connect out, second.out
";

/// A temporary working directory. Its name contains spaces, to test the handling of such paths.
pub struct TestDirectory(TempDir);

/// The exit status and output streams of a finished process.
pub struct ProcessOutput {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    /// Creates a directory that contains `circuit` as `top.fir`.
    pub fn with_circuit(circuit: &str) -> TestDirectory {
        let directory = TestDirectory(TempDir::with_prefix("fircone test ").unwrap());
        directory.write_file("top.fir", circuit);
        directory
    }

    /// Returns the absolute path of `name` in the directory.
    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `content` to the file `name`, and creates its parent directories.
    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.get_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap_or_else(|error| {
            panic!("cannot read `{name}`: {error}; found {:?}", self.get_modification_times().keys())
        })
    }

    pub fn read_json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read_file(name)).unwrap()
    }

    /// Maps each relative path in the directory tree to its modification time. Only regular files have one.
    pub fn get_modification_times(&self) -> BTreeMap<PathBuf, Option<SystemTime>> {
        let mut times = BTreeMap::new();
        let mut worklist = vec![self.0.path().to_owned()];
        while let Some(path) = worklist.pop() {
            if let Ok(entries) = path.read_dir() {
                worklist.extend(entries.map(|entry| entry.unwrap().path()));
            }
            let time = path.is_file().then(|| path.metadata().unwrap().modified().unwrap());
            times.insert(path.strip_prefix(&self.0).unwrap().into(), time);
        }
        times
    }

    /// Builds a command with piped streams from `command_line`: a program name and arguments, separated by whitespace.
    pub fn build_command(&self, command_line: &str) -> Command {
        let mut tokens = command_line.split_whitespace();
        let program_directory = Path::new(env!("CARGO_BIN_EXE_firtool")).parent().unwrap();
        let mut command = Command::new(program_directory.join(tokens.next().unwrap()));
        command.args(tokens).current_dir(&self.0).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `command_line` with empty standard input.
    pub fn run_command(&self, command_line: &str) -> ProcessOutput {
        ProcessOutput::from_command(&mut self.build_command(command_line), "")
    }

    /// Writes `annotations` to `top.json`, and runs `firtool` on `top.fir` with that annotation file and `flags`.
    pub fn run_annotated(&self, annotations: serde_json::Value, flags: &str) -> ProcessOutput {
        self.write_file("top.json", format!("{annotations:#}"));
        self.run_command(&format!("firtool top.fir --annotation-file=top.json {flags}"))
    }
}

impl ProcessOutput {
    /// Runs `command` to completion with `stdin` as its standard input.
    pub fn from_command(command: &mut Command, stdin: &str) -> ProcessOutput {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        ProcessOutput {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts exit status 0 and empty standard error, and returns the standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    /// Asserts exit status 1 and empty standard output. Returns the standard error, which must contain `message`.
    #[track_caller]
    pub fn expect_failure(self, message: &str) -> String {
        assert_eq!((self.status, &*self.stdout), (Some(1), ""), "{}", self.stderr);
        assert_contains(&self.stderr, &[message]);
        self.stderr
    }
}

/// Asserts that `text` contains each of `patterns`. A leading `!` negates a pattern.
///
/// Consecutive spaces in `text` match a single space.
#[track_caller]
pub fn assert_contains(text: &str, patterns: &[&str]) {
    let normalized = text.split(' ').filter(|token| !token.is_empty()).collect::<Vec<_>>().join(" ");
    for pattern in patterns {
        match pattern.strip_prefix('!') {
            Some(forbidden) => assert!(!normalized.contains(forbidden), "unexpected `{forbidden}` in:\n{text}"),
            None => assert!(normalized.contains(pattern), "expected `{pattern}` in:\n{text}"),
        }
    }
}
