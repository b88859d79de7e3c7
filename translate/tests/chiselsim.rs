//! Tests `fircone exec` by acting as Chisel: compiles a circuit, calls `verilator`, and sends commands to `simulation`.
//!
//! A shell script replaces the real Verilator, so the tests need only Rust.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const COUNTER: &str = r#"FIRRTL version 4.0.0
circuit Top :
  layer Checks, bind :
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input in : SInt<70>
    output out : SInt<70>
    output count : UInt<8>
    regreset counter : UInt<8>, clock, reset, UInt(0)
    connect counter, tail(add(counter, UInt(1)), 1)
    connect count, counter
    connect out, in
    printf(clock, eq(in, SInt(2)), "count is %x\n", counter)
    stop(clock, and(eq(in, SInt(3)), eq(counter, UInt(4))), 0)
    assert(clock, neq(in, SInt(14)), UInt(1), "in is 14")
    layerblock Checks :
      intrinsic(circt_chisel_ifelsefatal<format = "in is 13">, clock, neq(in, SInt(13)), UInt<1>(1))
"#;

/// The lines of Chisel's test bench that Fircone reads. The ports are not in declaration order.
const TEST_BENCH: &str = "Top dut (
  // Port 0: clock
  // Port 1: reset
  // Port 2: count
  // Port 3: out
  // Port 4: in
  task simulation_final();
";

const BIND_FILE: &str = "../primary-sources/layers-Top-Checks.sv";
const RESET_GUARDS: [&str; 3] = [
    "+define+PRINTF_COND=!svsimTestbench.reset",
    "+define+STOP_COND=!svsimTestbench.reset",
    "+define+ASSERT_VERBOSE_COND=!svsimTestbench.reset",
];

/// A Verilator that records its arguments, and builds a simulation that acknowledges every command.
const MOCK_VERILATOR: &str = r#"#!/bin/sh
echo "$@" > verilator-arguments.txt
printf '#!/bin/sh\necho r ready\nwhile read -r line; do echo k ack; done\n' > simulation
/bin/chmod +x simulation
"#;

/// A ChiselSim workspace, whose directory `bin` is all of `PATH`.
struct Workspace {
    root: TempDir,
    exec_flags: &'static [&'static str],
}

impl Workspace {
    /// Compiles `circuit`, and moves its Verilog as Chisel does.
    fn compile_circuit(circuit: &str) -> Workspace {
        let workspace = Workspace { root: TempDir::with_prefix("fircone-test").unwrap(), exec_flags: &[] };
        for name in ["bin", "primary-sources", "generated-sources", "workdir"] {
            fs::create_dir(workspace.get_path(name)).unwrap();
        }
        workspace.write_file("top.fir", circuit);
        workspace.write_file("generated-sources/testbench.sv", TEST_BENCH);
        workspace.write_file("generated-sources/simulation-driver.cpp", "");
        workspace.write_file("generated-sources/c-dpi-bridge.cpp", "");
        assert_success(&workspace.run_exec(&["firtool", "../top.fir", "--split-verilog", "-o=../support-artifacts"]));
        for entry in fs::read_dir(workspace.get_path("support-artifacts")).unwrap() {
            let entry = entry.unwrap();
            if entry.path().extension().is_some_and(|extension| extension == "sv") {
                fs::rename(entry.path(), workspace.get_path("primary-sources").join(entry.file_name())).unwrap();
            }
        }
        workspace
    }

    /// Returns the workspace of [`COUNTER`], built with `arguments`.
    fn build_counter(arguments: &[&str]) -> Workspace {
        let workspace = Workspace::compile_circuit(COUNTER);
        assert_success(&workspace.run_verilator(arguments));
        workspace
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.get_path(name), text).unwrap();
    }

    fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Installs [`MOCK_VERILATOR`]. A child writes it: a descriptor that a parallel test inherits would make it busy.
    fn install_verilator(&self) {
        let path = self.get_path("bin/verilator");
        let arguments = ["-c", r#"printf %s "$1" > "$2""#, "sh", MOCK_VERILATOR];
        assert_success(&Command::new("/bin/sh").args(arguments).arg(&path).output().unwrap());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn create_command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.get_path("workdir")).env_clear().env("PATH", self.get_path("bin"));
        command.env("XDG_CACHE_HOME", self.get_path("cache"));
        command
    }

    fn run_exec(&self, words: &[&str]) -> Output {
        let mut command = self.create_command(env!("CARGO_BIN_EXE_fircone"));
        command.arg("exec").args(self.exec_flags).arg("--").args(words).output().unwrap()
    }

    fn run_verilator(&self, arguments: &[&str]) -> Output {
        let common =
            ["verilator", "-o", "../simulation", "--top-module", "svsimTestbench", "../primary-sources/Top.sv"];
        self.run_exec(&[&common, arguments].concat())
    }

    /// Runs `simulation` on `commands`, which are separated by `; `, and then closes its standard input.
    fn run_simulation(&self, commands: &str) -> Output {
        let mut command = self.create_command(self.get_path("workdir/simulation"));
        command.env("SVSIM_EXECUTION_SCRIPT", "script.txt");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all((commands.replace("; ", "\n") + "\n").as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }
}

#[track_caller]
fn assert_success(output: &Output) {
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
fn assert_contains(text: impl AsRef<[u8]>, expected: &str) {
    let text = String::from_utf8_lossy(text.as_ref());
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

/// Returns the replies in `output` other than `r ready` and `k ack`.
fn collect_replies(output: &Output) -> Vec<&str> {
    str::from_utf8(&output.stdout).unwrap().lines().filter(|line| !matches!(*line, "r ready" | "k ack")).collect()
}

#[test]
fn pokes_and_peeks_wide_signed_values() {
    let output = Workspace::build_counter(&[]).run_simulation("S 4 -1a; R 0; G s 3; G u 3; D");
    assert_success(&output);
    assert_eq!(collect_replies(&output), ["b 00000046 -00000000000000001A", "b 00000046 3FFFFFFFFFFFFFFFE6"]);
}

#[test]
fn ticks_until_the_cycle_count_or_the_sentinel() {
    let output = Workspace::build_counter(&[]).run_simulation("T 0 0,1-5*3; G u 2; T 0 0,1-5*ff 2=10; G u 2; D");
    let expected = ["b 00000040 0000000000000003", "b 00000008 03", "b 00000040 000000000000000D", "b 00000008 10"];
    assert_eq!(collect_replies(&output), expected);
}

#[test]
fn writes_the_execution_script() {
    let workspace = Workspace::build_counter(&[]);
    assert_success(&workspace.run_simulation("G u 2; D"));
    assert_eq!(workspace.read_file("workdir/script.txt"), "0< r ready\n1> G u 2\n1< b 00000008 00\n2> D\n");
}

#[test]
fn answers_the_command_that_a_stop_interrupts() {
    let workspace = Workspace::build_counter(&[]);
    let output = workspace.run_simulation("S 4 3; T 0 0,1-5*ff; D");
    assert_success(&output);
    assert_eq!(collect_replies(&output), ["b 00000040 0000000000000004"]);
    assert_contains(
        workspace.run_simulation("S 4 3; T 0 0,1-5*ff; R 0").stdout,
        "e the simulation has already finished",
    );
}

#[test]
fn logs_a_failed_assertion_only_in_an_enabled_layer() {
    let commands = "S 4 d; T 0 0,1-5*1; D";
    assert_success(&Workspace::build_counter(&[]).run_simulation(commands));
    let workspace = Workspace::build_counter(&[BIND_FILE]);
    let output = workspace.run_simulation(commands);
    assert!(!output.status.success() && collect_replies(&output).is_empty(), "{output:?}");
    assert_contains(
        workspace.read_file("workdir/simulation-log.txt"),
        "Assertion failed in svsimTestbench.dut: in is 13",
    );
}

#[test]
fn guards_prints_and_only_fatal_assertions() {
    let workspace = Workspace::build_counter(&[&RESET_GUARDS[..], &[BIND_FILE]].concat());
    let output = workspace.run_simulation("S 1 1; S 4 d; T 0 0,1-5*1; S 4 2; T 0 0,1-5*1; S 1 0; T 0 0,1-5*1; D");
    assert_success(&output);
    assert_eq!(output.stderr, b"count is 00\n");
    assert!(!workspace.run_simulation("S 1 1; S 4 e; T 0 0,1-5*1; D").status.success());
    assert_contains(workspace.read_file("workdir/simulation-log.txt"), "in is 14");
}

#[test]
fn randomizes_registers_reproducibly() {
    let workspace = Workspace::build_counter(&["+define+RANDOMIZE_REG_INIT", "+define+RANDOMIZE_MEM_INIT"]);
    let output = workspace.run_simulation("G u 2; D");
    assert_success(&output);
    assert_ne!(collect_replies(&output), ["b 00000008 00"]);
    assert_eq!(workspace.run_simulation("G u 2; D"), output);
}

#[test]
fn writes_a_vcd_in_the_precision_of_the_timescale() {
    let arguments = ["--trace", "--timescale", "1ns/100ps", "+define+SVSIM_ENABLE_VCD_TRACING_SUPPORT"];
    let workspace = Workspace::build_counter(&arguments);
    assert_success(&workspace.run_simulation("W 1; T 0 0,1-5*2; W 0; T 0 0,1-5*2; D"));
    let trace = workspace.read_file("workdir/trace.vcd");
    for expected in ["100 ps", " counter ", "#15\n"] {
        assert_contains(&trace, expected);
    }
    assert!(!trace.contains("#20\n"), "{trace}");
}

#[test]
fn replies_with_an_error_to_a_malformed_command_or_closed_input() {
    let workspace = Workspace::build_counter(&[]);
    for (commands, expected) in [
        ("X", "unknown command"),
        ("", "unknown command"),
        ("S 2 1", "port 2 is not an input"),
        ("S 1 100", "exceeds 1 bits"),
        ("S 1 zz", "expected a hexadecimal value"),
        ("G u 5", "there is no port 5"),
        ("G x 0", "expected `s` or `u`"),
        ("R -1", "expected a 32-bit hexadecimal number"),
        ("T 0 0,1-5", "expected `*`"),
        ("T 0 0,1-5*0", "greater than 0"),
        ("W 1", "not compiled to support them"),
        ("R 0", "unexpected end of input"),
    ] {
        let output = workspace.run_simulation(commands);
        let replies = collect_replies(&output);
        assert!(!output.status.success() && replies.len() == 1 && replies[0].starts_with("e "), "{output:?}");
        assert_contains(replies[0], expected);
    }
}

#[test]
fn forwards_unsupported_arguments_to_verilator_with_the_reason() {
    let workspace = Workspace::compile_circuit(COUNTER);
    workspace.install_verilator();
    for (argument, reason) in [
        ("--coverage", "the flag `--coverage`"),
        ("--trace-fst", "the flag `--trace-fst`"),
        ("+define+SYNTHESIS", "the macro `SYNTHESIS`"),
        ("+define+RANDOM=1", "the macro `RANDOM` is `1`"),
        ("+define+PRINTF_COND=svsimTestbench.count", "the macro `PRINTF_COND`"),
        ("+define+RANDOMIZE_REG_INIT", "only one of registers and memories"),
        (RESET_GUARDS[1], "the macros `ASSERT_VERBOSE_COND` and `STOP_COND` differ"),
        ("../top.fir", "`top.fir` was edited or added"),
    ] {
        assert_success(&workspace.run_verilator(&[argument]));
        assert_contains(workspace.read_file("workdir/verilator-arguments.txt"), &format!("Top.sv {argument}\n"));
        assert_contains(workspace.run_simulation("D").stderr, &format!("with Verilator, because {reason}"));
    }
}

#[test]
fn needs_verilator_for_edited_verilog() {
    for (path, reason) in [
        ("primary-sources/Top.sv", "`Top.sv` was edited"),
        ("generated-sources/testbench.sv", "`generated-sources` was edited"),
    ] {
        let workspace = Workspace::build_counter(&[]);
        workspace.write_file(path, &(workspace.read_file(path) + "\n"));
        let output = workspace.run_verilator(&[]);
        assert!(!output.status.success());
        assert_contains(&output.stderr, "`verilator` is not on `PATH`");
        assert_contains(&output.stderr, reason);
    }
}

#[test]
fn names_the_external_module_that_needs_verilator() {
    let circuit = COUNTER.replace("  public module", "  extmodule Pad :\n    output out : UInt<1>\n  public module");
    let output = Workspace::compile_circuit(&(circuit + "    inst pad of Pad\n    printf(clock, pad.out, \"\")\n"))
        .run_verilator(&[]);
    assert!(!output.status.success());
    assert_contains(output.stderr, "external module `Pad`");
}

#[test]
fn needs_verilator_for_a_force_or_the_time() {
    for (statement, reason) in [
        ("force_initial(rwprobe(counter), UInt<8>(1))", "module `Top` forces a signal"),
        (r#"printf(clock, reset, "{{SimulationTime}}")"#, "module `Top` prints the time"),
    ] {
        let circuit = format!("{COUNTER}    {statement}\n").replace("4.0.0", "5.0.0");
        let output = Workspace::compile_circuit(&circuit).run_verilator(&[]);
        assert!(!output.status.success());
        assert_contains(output.stderr, reason);
    }
}

#[test]
fn cross_check_fails_on_the_first_differing_reply() {
    let workspace = Workspace { exec_flags: &["--cross-check"], ..Workspace::compile_circuit(COUNTER) };
    workspace.install_verilator();
    assert_success(&workspace.run_verilator(&[]));
    assert_success(&workspace.run_simulation("S 4 1; R 0; D"));
    let output = workspace.run_simulation("S 4 1; G u 2; G u 3; D");
    assert!(!output.status.success());
    let expected = "e cross-check failed at `G u 2`: Fircone replied `b 00000008 00`, and Verilator replied `k ack`";
    assert_eq!(collect_replies(&output), [expected]);
}

#[test]
fn forwards_other_calls_arguments_and_the_exit_status() {
    let workspace = Workspace::compile_circuit(COUNTER);
    workspace.install_verilator();
    assert_success(&workspace.run_exec(&[env!("CARGO_BIN_EXE_fircone"), "exec", "verilator", "--lint-only", "@file"]));
    assert_eq!(workspace.read_file("workdir/verilator-arguments.txt"), "--lint-only @file\n");
    assert_eq!(workspace.run_exec(&["/bin/sh", "-c", "exit 7"]).status.code(), Some(7));
}

#[test]
fn prints_the_environment_for_a_shell() {
    let workspace = Workspace::compile_circuit(COUNTER);
    let script = r#"eval "$("$0" env)" && test "$(command -v verilator)" = "$CHISEL_FIRTOOL_PATH/verilator""#;
    let mut command = workspace.create_command("/bin/sh");
    assert_success(&command.args(["-c", script, env!("CARGO_BIN_EXE_fircone")]).output().unwrap());
}
