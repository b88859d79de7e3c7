//! Simulates self-checking circuits. Each has a module `Top` with `clock` and `reset`, and must `stop` with code 0.
//!
//! The directive `; prints: LINE` requires an output line, ignoring whitespace. `; fails with: TEXT` requires a failure
//! whose log contains `TEXT`.

use std::fs;
use std::path::Path;
use std::process::Command;

use fircone_hw::interpreter::{Interpreter, SimulationOutcome};

use crate::Case;

// Both constants must match `bench.cpp`.
pub const RESET_CYCLES: u64 = 4;
pub const CYCLE_LIMIT: u64 = 100_000;

/// The compiler flags of each optimization level.
pub const OPTIMIZATION_FLAGS: [&str; 3] = ["", "--disable-opt --no-dedup", "-O=debug --preserve-aggregate=all"];

/// Interprets the HW IR of `case` at each optimization level.
pub fn simulate_with_interpreter(case: &Case) {
    for flags in OPTIMIZATION_FLAGS {
        let (design, _) = case.compile(&case.parse_options(flags)).unwrap_or_else(|error| panic!("{error}"));
        let (top, _) = design.modules.iter().find(|(_, module)| module.name == "Top").unwrap();
        let mut simulation = Interpreter::new(&design, top).unwrap();
        simulation.run_until_stop(RESET_CYCLES, CYCLE_LIMIT);
        let outcome = simulation
            .outcome()
            .unwrap_or_else(|| panic!("no `stop` within {CYCLE_LIMIT} cycles with flags `{flags}`"));
        let log = format!("{}\n{outcome:?} with flags `{flags}`", simulation.printed());
        assert_expected_outcome(case, *outcome == SimulationOutcome::Stopped(0), &log);
    }
}

/// Simulates the Verilog of `case` in Verilator, with random initial values.
pub fn simulate_with_verilator(case: &Case) {
    let directory = tempfile::tempdir().unwrap();
    let (_, verilog) = case.compile(&case.parse_options("")).unwrap_or_else(|error| panic!("{error}"));
    fs::write(directory.path().join("top.sv"), verilog).unwrap();
    let mut build = Command::new("verilator");
    build.args("--cc --exe --build --assert --no-timing --top-module Top -Wno-UNOPTFLAT -Wno-MULTIDRIVEN".split(' '));
    build.args([
        "-MAKEFLAGS",
        "VM_PARALLEL_BUILDS=0 OPT_FAST=-O0 OPT_GLOBAL=-O0",
        "-DRANDOMIZE_REG_INIT",
        "-DRANDOMIZE_MEM_INIT",
    ]);
    build.args(["PRINTF", "STOP", "ASSERT_VERBOSE"].map(|kind| format!("-D{kind}_COND=!Top.reset")));
    build.arg("top.sv").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("runner/bench.cpp"));
    let (is_built, log) = run_command(build.current_dir(&directory));
    assert!(is_built, "{log}");
    let (is_success, log) = run_command(Command::new(directory.path().join("obj_dir/VTop")).current_dir(&directory));
    assert_expected_outcome(case, is_success, &log);
}

/// Runs `command`, and returns whether it succeeded, and its standard error followed by its standard output.
pub fn run_command(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    (output.status.success(), String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into())
}

/// Asserts that `is_success` and `log` satisfy the `fails with` and `prints` directives of `case`.
pub fn assert_expected_outcome(case: &Case, is_success: bool, log: &str) {
    match case.get_directives("fails with").next() {
        Some(text) => assert!(!is_success && log.contains(text), "expected a failure with `{text}`:\n{log}"),
        None => assert!(is_success, "{log}"),
    }
    let remove_whitespace = |line: &str| line.split_whitespace().collect::<String>();
    for line in case.get_directives("prints") {
        assert!(
            log.lines().any(|printed| remove_whitespace(printed) == remove_whitespace(line)),
            "expected the output line `{line}`:\n{log}"
        );
    }
}
