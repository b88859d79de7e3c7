//! Under a memory cap, a run succeeds or reports a `limit` error. It never aborts, and leaves no temporary file.
#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};

use crate::support::{ProcessOutput, TestDirectory};

const HEADER: &str = "FIRRTL version 4.0.0\ncircuit Top :\n";
const TOP: &str = "  public module Top :\n    input a : UInt<1>\n    output y : UInt<1>\n    connect y, a\n";

/// Runs `circt-translate top.fir` with `flags` in `directory`, under `ulimit` with `limit`, which is in KiB.
fn run_capped(directory: &TestDirectory, limit: &str, flags: &str) -> ProcessOutput {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("ulimit {limit} && exec \"$0\" top.fir {flags}"));
    command.arg(env!("CARGO_BIN_EXE_circt-translate")).current_dir(directory.get_path(""));
    ProcessOutput::from_command(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), "")
}

#[test]
fn reports_allocation_failure_in_selected_format() {
    let directory =
        TestDirectory::with_circuit(&format!("{HEADER}{TOP}    wire w : UInt<1>[16777216]\n    invalidate w\n"));
    for limit in ["-d 100000", "-v 200000"] {
        run_capped(&directory, limit, "--emit-verilog").expect_failure("error[limit]: out of memory");
    }
    let flags = "--emit-hw --error-format=json --output-error-diagnostics errors.json";
    let stderr = run_capped(&directory, "-d 100000", flags).expect_failure("out of memory");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&stderr).unwrap()["code"], "limit");
    assert_eq!(directory.read_json("errors.json")[0]["message"], "out of memory");
}

#[test]
fn removes_partial_output_on_allocation_failure() {
    // The first module overflows the write buffer. The indentation of the second one then exhausts the memory.
    let wires: String = (0..10_000).map(|index| format!("    wire w{index} : Analog<1>\n")).collect();
    let whens = "when a : ".repeat(20_000);
    let directory = TestDirectory::with_circuit(&format!("{HEADER}  module First :\n{wires}{TOP}    {whens}skip\n"));
    directory.write_file("out.fir", "earlier output");
    let expected_files = directory.get_modification_times();
    run_capped(&directory, "-d 100000", "--emit-fir -j 1 -o out.fir").expect_failure("error[limit]: out of memory");
    assert_eq!(directory.get_modification_times(), expected_files);
}

#[test]
fn reports_stack_or_thread_allocation_failure() {
    let expression = format!("{}a{}", "not(".repeat(99_000), ")".repeat(99_000));
    let directory = TestDirectory::with_circuit(&format!("{HEADER}{TOP}    connect y, {expression}\n"));
    run_capped(&directory, "-d 50000", "--emit-verilog -j 1").expect_failure("error[limit]: out of memory");
    run_capped(&directory, "-d 100000", "--emit-verilog -j 200").expect_failure("error[limit]");
}
