//! Tests of `fircone sim`: its test bench, flags, messages and exit statuses.

mod builtin_models;
mod dpi;
#[cfg(unix)]
mod termination;

use crate::support::{ProcessOutput, TestDirectory, assert_contains};

/// Returns a circuit with the `modules`, whose main module has a counter of the cycles since reset, and then `body`.
fn build_circuit(modules: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!(
        "FIRRTL version 4.0.0
circuit Top :
{modules}
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input data : UInt<8>
    regreset count : UInt<32>, clock, reset, UInt(0)
    connect count, tail(add(count, UInt(1)), 1)
{body}"
    )
}

fn run_simulation(circuit: &str, flags: &str) -> ProcessOutput {
    TestDirectory::with_circuit(circuit).run_command(&format!("fircone sim top.fir {flags}"))
}

/// Asserts exit status 0 and empty standard output, and returns the standard error.
#[track_caller]
fn expect_stop(output: ProcessOutput) -> String {
    assert_eq!((output.status, &*output.stdout), (Some(0), ""), "{}", output.stderr);
    output.stderr
}

fn build_counter(last_count: u32) -> String {
    build_circuit("", &format!("stop(clock, eq(count, UInt({last_count})), 0)"))
}

#[test]
fn prints_precede_the_final_message_and_other_inputs_are_zero() {
    let body = r#"printf(clock, UInt(1), "%x %x\n", count, data)
        stop(clock, eq(count, UInt(1)), 0)"#;
    let stderr = expect_stop(run_simulation(&build_circuit("", body), "--reset-cycles 3"));
    assert_eq!(stderr, "00000000 00\n00000001 00\nfinished in cycle 4\n");
}

#[test]
fn final_message_starts_on_its_own_line() {
    let circuit = build_circuit("", "printf(clock, UInt(1), \"partial\")\nstop(clock, UInt(1), 0)");
    assert_eq!(expect_stop(run_simulation(&circuit, "")), "partial\nfinished in cycle 10\n");
}

#[test]
fn cycles_count_from_zero_and_include_the_reset() {
    for reset_cycle_count in [0, 1, 255, 256, 257, 1000] {
        let output = run_simulation(&build_counter(300), &format!("--reset-cycles={reset_cycle_count}"));
        assert_eq!(expect_stop(output), format!("finished in cycle {}\n", reset_cycle_count + 300));
    }
}

#[test]
fn statements_are_off_during_reset() {
    let body = r#"printf(clock, reset, "in reset\n")
        stop(clock, reset, 1)
        assert(clock, not(reset), UInt(1), "in reset")
        stop(clock, UInt(1), 0)"#;
    assert_eq!(expect_stop(run_simulation(&build_circuit("", body), "")), "finished in cycle 10\n");
}

#[test]
fn max_cycles_is_a_failure() {
    let circuit = build_counter(5);
    assert_eq!(expect_stop(run_simulation(&circuit, "--max-cycles 16")), "finished in cycle 15\n");
    for limit in [0, 4, 15] {
        run_simulation(&circuit, &format!("--max-cycles {limit}"))
            .expect_failure(&format!("error[cycle-limit]: the design did not stop within {limit} cycles"));
    }
}

#[test]
fn failed_assertion_has_message_cycle_path_and_source_line() {
    let checker = r#"  module Checker :
    input clock : Clock
    input value : UInt<32>
    assert(clock, lt(value, UInt(3)), UInt(1), "too large: %x", value) @[Checker.scala 2:3]"#;
    let body = "inst checker of Checker\nconnect checker.clock, clock\nconnect checker.value, count";
    let directory = TestDirectory::with_circuit(&build_circuit(checker, body));
    directory.write_file("Checker.scala", "class Checker {\n  assert(value < 3.U)\n}\n");
    let stderr = directory.run_command("fircone sim top.fir").expect_failure(
        "Checker.scala:2:3: error[simulation]: assertion failed in cycle 13 in `Top.checker`: too large: 00000003",
    );
    assert_contains(&stderr, &["assert(value < 3.U)"]);

    let output = directory.run_command("fircone sim top.fir --error-format=json --output-error-diagnostics=e.json");
    output.expect_failure(r#""code":"simulation""#);
    assert_eq!(directory.read_json("e.json")[0]["location"][0]["line"], 2);
}

#[test]
fn nonzero_stop_without_locator_has_its_firrtl_position() {
    run_simulation(&build_circuit("", "stop(clock, UInt(1), 3)"), "")
        .expect_failure("top.fir:10:5: error[simulation]: stop with code 3 in cycle 10 in `Top`");
}

#[test]
fn seed_determines_the_initial_state() {
    let body = r#"reg state : UInt<64>, clock
        connect state, not(state)
        printf(clock, UInt(1), "%x\n", state)
        stop(clock, UInt(1), 0)"#;
    let run = |flags| expect_stop(run_simulation(&build_circuit("", body), flags));
    assert_contains(&run(""), &["0000000000000000\n"]);
    assert_eq!(run("--seed 1"), run("--seed 1"));
    assert_ne!(run("--seed 1"), run("--seed 2"));
}

#[test]
fn top_is_independent_of_its_instances_and_duplicates() {
    let module = "
    input clock : Clock
    input reset : Reset
    input limit : UInt
    regreset count : UInt<8>, clock, reset, UInt(0)
    connect count, tail(add(count, UInt(1)), 1)
    stop(clock, eq(count, limit), 0)";
    let instantiate = |name: &str, module| {
        format!(
            "inst {name} of {module}\nconnect {name}.clock, clock\nconnect {name}.reset, reset\nconnect {name}.limit, UInt(7)\n"
        )
    };
    let modules = format!("  module First :{module}\n  module Second :{module}");
    let circuit = build_circuit(&modules, &(instantiate("first", "First") + &instantiate("second", "Second")));
    assert_eq!(expect_stop(run_simulation(&circuit, "")), "finished in cycle 17\n");
    assert_eq!(expect_stop(run_simulation(&circuit, "--top Second")), "finished in cycle 10\n");
    let stderr = run_simulation(&circuit, "--top Secnd").expect_failure("defines no module `Secnd`");
    assert_contains(&stderr, &["`Second`"]);

    let directory = TestDirectory::with_circuit(&circuit);
    directory.run_command("firtool top.fir --ir-hw -o top.mlir").expect_success();
    directory.run_command("fircone sim top.mlir --top First").expect_failure("has already been optimized");
}

#[test]
fn clock_and_reset_are_selected_by_name() {
    let circuit = build_counter(2).replace("clock", "clk").replace(" reset", " rst");
    let stderr = run_simulation(&circuit, "").expect_failure("no one-bit input `clock` to drive as its clock");
    assert_contains(&stderr, &["`--clock`", "`clk`, `rst`"]);
    assert_eq!(expect_stop(run_simulation(&circuit, "--clock clk")), "finished in cycle 2\n");
    assert_eq!(expect_stop(run_simulation(&circuit, "--clock clk --reset rst")), "finished in cycle 12\n");
    run_simulation(&circuit, "--clock clk --reset data").expect_failure("no one-bit input `data`");
    run_simulation(&circuit, "--clock clk --reset clk").expect_failure("both the clock and the reset");
}

#[test]
fn input_is_firrtl_or_ir_text_from_a_file_or_stdin() {
    let directory = TestDirectory::with_circuit(&build_counter(2));
    let translate = |flag| directory.run_command(&format!("circt-translate top.fir {flag}")).expect_success();
    for text in [build_counter(2), translate("--parse-fir"), translate("--emit-hw")] {
        let output = ProcessOutput::from_command(&mut directory.build_command("fircone sim +unused"), &text);
        assert_eq!(expect_stop(output), "finished in cycle 12\n");
    }
}

#[test]
fn layers_are_enabled_unless_a_flag_disables_them() {
    let circuit = build_circuit("  layer Checks, bind :", "stop(clock, UInt(1), 0)")
        + "    layerblock Checks :\n      assert(clock, UInt(0), UInt(1), \"layered\")\n";
    run_simulation(&circuit, "").expect_failure("layered");
    expect_stop(run_simulation(&circuit, "-disable-layers=Checks --lowering-options=noAlwaysComb"));
}

#[test]
fn define_enables_a_guarded_assertion() {
    let body = r#"intrinsic(circt_chisel_assert<format = "guarded", guards = "STRICT">, clock, UInt<1>(0), UInt<1>(1))
        stop(clock, UInt(1), 0)"#;
    expect_stop(run_simulation(&build_circuit("", body), ""));
    run_simulation(&build_circuit("", body), "--define STRICT").expect_failure("guarded");
}

#[test]
fn timing_has_the_phases_of_the_simulator() {
    let stderr = expect_stop(run_simulation(&build_counter(2), "--timing"));
    let rows = ["\nparse ", "\nload ", "\nsimulate ", "\nelaborate ", "\nschedule ", "\njit ", "\ncycles 12\n"];
    assert_contains(&stderr, &rows);
}

#[test]
fn invalid_command_lines_and_circuits_are_errors() {
    let directory = TestDirectory::with_circuit(&build_circuit("", "stop(clock, missing, 0)"));
    directory.run_command("fircone sim top.fir").expect_failure("error[unknown-name]");
    directory.run_command("fircone sim absent.fir").expect_failure("cannot read `absent.fir`");
    directory.run_command("fircone sim top.fir verbose").expect_failure("start with `+`, found `verbose`");
    directory.run_command("fircone sim top.fir -o top.sv").expect_failure("`--output` is a flag of `firtool`");
    directory.run_command("fircone sim top.fir --seed=x").expect_failure("--seed");
    directory.run_command("fircone top.fir").expect_failure("unrecognized subcommand");
    let help = directory.run_command("fircone sim --help").expect_success();
    assert_contains(&help, &["--reset-cycles", "--enable-layers", "!--split-verilog", "!--lowering-options"]);
}
