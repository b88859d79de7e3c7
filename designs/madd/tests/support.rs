//! Runs the compiler, the `run` script and external tools as child processes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::{env, fs};

use tempfile::TempDir;

/// The exit status and captured output of a terminated process.
pub struct ProcessOutput {
    pub status: Option<i32>,
    pub stdout_bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    /// Asserts that the process exited with `expected_status`, and returns `self`.
    #[track_caller]
    pub fn assert_status(self, expected_status: i32) -> Self {
        assert_eq!(self.status, Some(expected_status), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the process exited with `expected_status` and that its stderr contains `expected_message`.
    #[track_caller]
    pub fn assert_error(self, expected_status: i32, expected_message: &str) {
        assert!(self.stderr.contains(expected_message), "expected {expected_message:?} in stderr:\n{}", self.stderr);
        self.assert_status(expected_status);
    }
}

/// Runs `command` to completion and captures its output. Panics if the process cannot be spawned.
pub fn run_command(command: &mut Command) -> ProcessOutput {
    let output = command.output().unwrap_or_else(|error| panic!("cannot spawn {command:?}: {error}"));
    ProcessOutput {
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).into(),
        stdout_bytes: output.stdout,
    }
}

/// A temporary directory. Its name contains spaces, which tests the quoting of paths.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("madd test ").unwrap())
    }

    /// Returns the path of `file_name` in this directory.
    pub fn get_path(&self, file_name: &str) -> PathBuf {
        self.0.path().join(file_name)
    }

    /// Writes `contents` to `file_name` in this directory, and returns the file's path.
    pub fn write_file(&self, file_name: &str, contents: &str) -> PathBuf {
        let path = self.get_path(file_name);
        fs::write(&path, contents).unwrap();
        path
    }

    /// Splits `command_line` at whitespace, and returns it as a command with this working directory.
    pub fn create_command(&self, command_line: &str) -> Command {
        let mut arguments = command_line.split_whitespace();
        let mut command = Command::new(arguments.next().unwrap());
        command.args(arguments).current_dir(&self.0);
        command
    }

    /// Compiles `{file_stem}.fir` in `designs/madd` to `{file_stem}.sv` in this directory, and asserts that the
    /// compiler reports no diagnostics.
    pub fn emit_verilog(&self, file_stem: &str) {
        let input_path = get_design_path(&format!("{file_stem}.fir"));
        let output_path = self.get_path(&format!("{file_stem}.sv"));
        let mut command = Command::new(find_compiler());
        command.arg("--emit-verilog").arg(input_path).arg("-o").arg(output_path);
        assert_eq!(run_command(&mut command).assert_status(0).stderr, "");
    }
}

/// Resolves `relative_path` against `designs/madd`.
pub fn get_design_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

/// Returns the path in `CIRCT_TRANSLATE`, or by default that of `circt-translate` in the current Cargo profile.
fn find_compiler() -> PathBuf {
    if let Some(path) = env::var_os("CIRCT_TRANSLATE") {
        return path.into();
    }
    let path = env::current_exe().unwrap().ancestors().nth(2).unwrap().join("circt-translate");
    assert!(path.exists(), "{} does not exist: run `cargo build` first", path.display());
    path
}

/// Returns a command for the `run` script, without arguments.
pub fn create_script_command() -> Command {
    let mut command = Command::new(get_design_path("run"));
    command.env("CIRCT_TRANSLATE", find_compiler()).env("MADD_SIM", env!("CARGO_BIN_EXE_madd-sim"));
    command
}

/// Runs `program` on the core, passing `options` to the `run` script.
pub fn run_program(program: &Path, options: &[&str]) -> ProcessOutput {
    // Populate the model cache first, so that concurrent tests do not each build a Verilator model.
    static BUILD_MODEL: Once = Once::new();
    if options.contains(&"--verilator") {
        BUILD_MODEL.call_once(|| {
            run_command(create_script_command().arg(get_design_path("examples/hello.c")).arg("--verilator"));
        });
    }
    run_command(create_script_command().arg(program).args(options))
}

/// Runs `program` as [`run_program`] does, and asserts that each of `simulator_flags` gives the same output and status.
pub fn run_in_simulators(program: &Path, options: &[&str], simulator_flags: &[&str]) -> ProcessOutput {
    let native = run_program(program, options);
    for flag in simulator_flags {
        let output = run_program(program, &[&[*flag], options].concat());
        assert_eq!(
            (output.status, &output.stdout, &output.stderr),
            (native.status, &native.stdout, &native.stderr),
            "{flag} differs from the native simulator on {}",
            program.display()
        );
    }
    native
}

/// Compiles `source` and runs it on the core. The extension of `file_name` selects the source language.
pub fn run_source(file_name: &str, source: &str, options: &[&str]) -> ProcessOutput {
    run_program(&TestDirectory::new().write_file(file_name, source), options)
}
