//! Tests of the external modules that `fircone sim` implements, and of the error for any other.

use super::{build_circuit, expect_stop, run_simulation};
use crate::support::assert_contains;

const CLOCK_GATE: &str = "  extmodule Gate :
    input in : Clock
    input test_en : UInt<1>
    input en : UInt<1>
    output out : Clock
    defname = EICG_wrapper";

/// Counts the edges of a gated clock: four from the enable, and one from the test enable.
const GATED_COUNTER: &str = r#"inst gate of Gate
    connect gate.in, clock
    connect gate.en, bits(count, 0, 0)
    connect gate.test_en, eq(count, UInt(2))
    reg gated : UInt<4>, gate.out
    connect gated, tail(add(gated, UInt(1)), 1)
    printf(clock, eq(count, UInt(8)), "%x edges\n", gated)
    stop(clock, eq(count, UInt(8)), 0)"#;

#[test]
fn clock_gate_passes_enabled_edges() {
    let circuit = build_circuit(CLOCK_GATE, GATED_COUNTER);
    assert_contains(&expect_stop(run_simulation(&circuit, "")), &["5 edges"]);
    assert_contains(
        &expect_stop(run_simulation(&circuit, "--fixup-eicg-wrapper --ckg-name=ICG --ckg-input=CK")),
        &["5 edges"],
    );
}

#[test]
fn clock_gate_cell_is_named_by_flags() {
    let circuit = build_circuit(CLOCK_GATE, GATED_COUNTER).replace("EICG_wrapper", "ICG").replace(".out", ".Q");
    let circuit = circuit.replace("output out", "output Q");
    let lines: Vec<_> = circuit.lines().filter(|line| !line.contains("test_en")).collect();
    let output = run_simulation(&lines.join("\n"), "--ckg-name=ICG --ckg-output=Q --ckg-test-enable=");
    assert_contains(&expect_stop(output), &["4 edges"]);
}

#[test]
fn other_external_module_is_an_error() {
    let circuit = build_circuit(CLOCK_GATE, GATED_COUNTER);
    run_simulation(&circuit.replace("EICG_wrapper", "Pll"), "")
        .expect_failure("error[missing-model]: external module `Pll` of instance `gate` has no model");
    run_simulation(&circuit.replace("test_en", "invert"), "").expect_failure("`EICG_wrapper` of instance `gate`");
}

#[test]
fn plusarg_reader_takes_its_plusarg_or_default() {
    let reader = r#"  extmodule Reader :
    output out : UInt<32>
    defname = plusarg_reader
    parameter DEFAULT = 5
    parameter FORMAT = "last=%d"
    parameter WIDTH = 32"#;
    let circuit = build_circuit(reader, "inst reader of Reader\nstop(clock, eq(count, reader.out), 0)");
    assert_eq!(expect_stop(run_simulation(&circuit, "")), "finished in cycle 15\n");
    assert_eq!(expect_stop(run_simulation(&circuit, "+other --reset-cycles 1 +last=20")), "finished in cycle 21\n");
    run_simulation(&circuit, "+last=many").expect_failure("`+last=many` does not match the format `last=%d`");
}
