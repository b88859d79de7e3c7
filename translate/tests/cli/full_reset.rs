//! The conditions under which a full reset converts a memory to registers. `tests/simulation` covers behavior.

use serde_json::{Value, json};

use crate::support::{ProcessOutput, TestDirectory, assert_contains};

/// Compiles a module `Store` with `memory` below a full reset of `reset_type`. `block` contains its instance.
fn compile_store(memory: &str, reset_type: &str, block: &str, other_annotations: &[Value]) -> ProcessOutput {
    let port_type = if reset_type == "async" { "AsyncReset" } else { "UInt<1>" };
    let directory = TestDirectory::with_circuit(&format!(
        "FIRRTL version 4.0.0
circuit Top :
  layer A, bind :
  module Dut :
  module Store :
    input clock : Clock
    input address : UInt<1>
    {memory}
    write mport writer = m[address], clock
    connect writer, address
    read mport reader = m[not(address)], clock
    printf(clock, UInt<1>(1), \"%d\", reader)
  public module Top :
    input clock : Clock
    input reset : {port_type}
    input address : UInt<1>
    inst dut of Dut
    {block} :
      inst store of Store
      connect store.clock, clock
      connect store.address, address
"
    ));
    let reset = json!({"class": "circt.FullResetAnnotation", "target": "~Top|Top>reset", "resetType": reset_type});
    directory.run_annotated(json!([&[reset], other_annotations].concat()), "")
}

#[test]
fn converts_only_combinational_dut_memories_under_asynchronous_reset() {
    const COMBINATIONAL: &str = "cmem m : UInt<1>[2]";
    const ALWAYS: &str = "when UInt<1>(1)";
    assert_contains(&compile_store(COMBINATIONAL, "async", ALWAYS, &[]).expect_success(), &["m_1 <= 1'h0", "!Memory["]);
    let load = json!({"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "~Top|Store>m", "filename": "m.hex"});
    let dut = json!({"class": "sifive.enterprise.firrtl.MarkDUTAnnotation", "target": "~Top|Dut"});
    let unchanged = [
        compile_store(COMBINATIONAL, "sync", ALWAYS, &[]),
        compile_store("smem m : UInt<1>[2]", "async", ALWAYS, &[]),
        compile_store(COMBINATIONAL, "async", "layerblock A", &[]),
        compile_store(COMBINATIONAL, "async", ALWAYS, &[load]),
        compile_store(COMBINATIONAL, "async", ALWAYS, &[dut]),
    ];
    for output in unchanged {
        assert_contains(&output.expect_success(), &["Memory[0:1]"]);
    }
}

#[test]
fn rejects_memory_too_large_for_registers() {
    let output = compile_store("cmem m : UInt<1>[4000000000]", "async", "when UInt<1>(1)", &[]);
    output.expect_failure("error[limit]: memory `m` of depth 4000000000");
}
