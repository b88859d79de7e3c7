//! Which signal a full reset uses, and which registers and instances it reaches.

use serde_json::{Value, json};

use crate::support::{TestDirectory, assert_contains};

/// `Child` has an abstract port that is named like the synchronous reset, but inferred as asynchronous.
const ABSTRACT_PORT: &str = "FIRRTL version 4.0.0
circuit Top :
  module Child :
    input clock : Clock
    input reset : Reset
    output out : UInt<4>
    node copy = reset
    wire resets : { unused : UInt<1>, all : Reset[2] }
    connect resets.unused, UInt(0)
    connect resets.all[0], reset
    connect resets.all[1], reset
    reg r : UInt<4>, clock
    connect r, not(r)
    connect out, r
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    input async_reset : AsyncReset
    output out : UInt<4>
    inst child of Child
    connect child.clock, clock
    connect child.reset, async_reset
    connect out, child.out
";

fn build_full_reset(target: &str, reset_type: &str) -> Value {
    json!([{"class": "circt.FullResetAnnotation", "target": target, "resetType": reset_type}])
}

#[test]
fn abstract_port_of_the_other_kind_is_not_reused() {
    let directory = TestDirectory::with_circuit(ABSTRACT_PORT);
    let output = directory.run_annotated(build_full_reset("~|Top>reset", "sync"), "").expect_success();
    assert_contains(&output, &[".reset_(reset)", "if (reset_)", "!if (reset)"]);
}

#[test]
fn abstract_port_of_the_same_kind_is_reused() {
    let directory = TestDirectory::with_circuit(&ABSTRACT_PORT.replace("reset : UInt<1>", "reset : AsyncReset"));
    let output = directory.run_annotated(build_full_reset("~|Top>reset", "async"), "").expect_success();
    assert_contains(&output, &[".reset(async_reset)", "posedge reset)", "!.reset_("]);
}

#[test]
fn abstract_target_has_its_inferred_kind() {
    let directory = TestDirectory::with_circuit(ABSTRACT_PORT);
    for target in ["~|Child>reset", "~|Child>copy", "~|Child>resets.all[1]"] {
        let output = directory.run_annotated(build_full_reset(target, "async"), "").expect_success();
        assert_contains(&output, &["posedge clock or posedge", "r <= 4'h0"]);
        directory.run_annotated(build_full_reset(target, "sync"), "").expect_failure("of type `UInt<1>`");
    }
}

#[test]
fn unreachable_parent_needs_no_driver_for_an_inserted_port() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  option Platform :
    FPGA
  module Child :
    input clock : Clock
    output out : UInt<1>
    wire sink : UInt<1>
    invalidate sink
    reg r : UInt<1>, clock
    connect r, xor(not(r), sink)
    connect out, r
  module Other :
    input clock : Clock
    output out : UInt<1>
    connect out, UInt(0)
  public module Top :
    input clock : Clock
    input reset : UInt<1>
    output out : UInt<1>
    inst child of Child
    connect child.clock, clock
    connect out, child.out
";
    let wiring = json!([
        {"class": "firrtl.passes.wiring.SourceAnnotation", "target": "~|Top>reset", "pin": "pin"},
        {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "~|Child>sink", "pin": "pin"},
    ]);
    let instances = [
        "inst child of Child",
        "instchoice child of Child, Platform :\n      FPGA => Other",
        "instchoice child of Other, Platform :\n      FPGA => Child",
    ];
    for annotations in [build_full_reset("~|Top>reset", "sync"), wiring] {
        for flags in ["", "--select-instance-choice=Platform=FPGA"] {
            let compile = |circuit: &str| {
                TestDirectory::with_circuit(circuit).run_annotated(annotations.clone(), flags).expect_success()
            };
            let expected = compile(circuit);
            for instance in instances {
                let unused = format!(
                    "  module Unused :\n    input clock : Clock\n    output out : UInt<1>\n    {instance}
    connect child.clock, clock\n    connect out, child.out\n"
                );
                assert_eq!(compile(&format!("{circuit}{unused}")), expected, "{instance}");
            }
        }
    }
}

#[test]
fn reset_to_an_invalid_value_counts_as_a_reset() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input sync : UInt<1>
    input async : AsyncReset
    input in : UInt<4>
    output out : UInt<8>
    wire value : UInt<4>
    invalidate value
    regreset with_sync : UInt<4>, clock, UInt<1>(0), value
    regreset with_async : UInt<4>, clock, asAsyncReset(UInt<1>(0)), value
    connect with_sync, in
    connect with_async, not(in)
    connect out, cat(with_sync, with_async)
",
    );
    let output = directory.run_annotated(build_full_reset("~|Top>sync", "sync"), "").expect_success();
    assert_contains(&output, &["with_sync <= in", "!with_sync <= 4'h0", "!with_async <= 4'h0"]);
    let output = directory.run_annotated(build_full_reset("~|Top>async", "async"), "").expect_success();
    assert_contains(&output, &["with_sync <= 4'h0", "with_async <= ~in", "!with_async <= 4'h0"]);
}
