//! `fprintf`, the statement mask, and temporal assertions.

use fircone_hw::Design;
use fircone_sim::{Outcome, SimulatorOptions, StatementMask};

use crate::print_buffer::PrintBuffer;
use crate::{Testbench, compile_design, create_simulators};

#[test]
fn fprintf_writes_each_named_file_whatever_the_mask() {
    let directory = tempfile::tempdir().unwrap();
    let design = compile_design(&format!(
        r#"
  public module Top :
    input clock : Clock
    reg count : UInt<3>, clock
    connect count, add(count, UInt(1))
    fprintf(clock, UInt<1>(1), {:?}, bits(count, 0, 0), "%d;", count)
    printf(clock, UInt<1>(1), "%d;", count)
    stop(clock, UInt<1>(1), 3)"#,
        directory.path().join("unit%d.log")
    ));
    for mut simulator in create_simulators(&design, SimulatorOptions::default()) {
        let prints = PrintBuffer::attach_to(&mut simulator);
        simulator.set_statement_mask(StatementMask::NONE);
        assert_eq!(simulator.run_cycles(4), 4);
        simulator.set_statement_mask(StatementMask::ALL);
        assert_eq!(simulator.run_cycles(4), 0);
        simulator.flush_output();
        assert!(matches!(simulator.get_outcome(), Some(Outcome::Stop { exit_code: 3, .. })));
        assert_eq!(prints.get_text(), "4;");
        let contents =
            ["unit0.log", "unit1.log"].map(|name| std::fs::read_to_string(directory.path().join(name)).unwrap());
        assert_eq!(contents, ["0;2;4;", "1;3;"]);
    }

    directory.close().unwrap();
    for mut simulator in create_simulators(&design, SimulatorOptions::default()) {
        simulator.set_statement_mask(StatementMask::NONE);
        simulator.run_cycles(1);
        assert!(
            matches!(simulator.get_outcome(), Some(Outcome::OutputFailure { message }) if message.contains("unit0.log"))
        );
    }
}

/// Returns a design that asserts that `grant` follows each `request` after two or three cycles.
fn compile_handshake() -> Design {
    compile_design(
        "
  public module Top :
    input clock : Clock
    input request : UInt<1>
    input grant : UInt<1>
    input abort : UInt<1>
    node later = intrinsic(circt_ltl_delay<delay = 2, length = 1> : UInt<1>, grant)
    node implied = intrinsic(circt_ltl_implication : UInt<1>, request, later)
    intrinsic(circt_verif_assert, intrinsic(circt_ltl_clock : UInt<1>, implied, clock), not(abort)) @[Bus.scala 7:3]",
    )
}

#[test]
fn temporal_assertion_fails_in_the_cycle_of_its_deadline() {
    let design = compile_handshake();
    // Each letter is one cycle, with the initial of the input that is set.
    for (stimulus, expected_cycle) in
        [("r-g---", None), ("r--g--", None), ("rg----", Some(3)), ("r-a---", None), ("rr-g-r----", Some(8))]
    {
        for seed in [None, Some(1)] {
            for mut simulator in create_simulators(&design, SimulatorOptions { seed, ..Default::default() }) {
                let failing_cycle = stimulus.chars().position(|letter| {
                    simulator.set_signals(
                        &["request", "grant", "abort"].map(|name| (name, name.starts_with(letter).into())),
                    );
                    simulator.run_cycles(1) == 0
                });
                assert_eq!(failing_cycle, expected_cycle, "`{stimulus}` with seed {seed:?}");
                if let Some(outcome) = simulator.get_outcome() {
                    let Outcome::AssertionFailure { instance_path, location, .. } = outcome else {
                        panic!("{outcome:?}")
                    };
                    assert_eq!([instance_path, location], ["Top", "Bus.scala 7:3"]);
                }
            }
        }
    }
}

#[test]
fn seed_leaves_monitor_registers_at_zero() {
    let design = compile_handshake();
    for seed in 0..8 {
        for mut simulator in create_simulators(&design, SimulatorOptions { seed: Some(seed), ..Default::default() }) {
            assert_eq!(simulator.run_cycles(6), 6, "seed {seed}");
        }
    }
}
