//! Flags of firtool that no client needs, but that change the result.

use serde_json::json;

use crate::support::{INVERTER_PAIR, TestDirectory, assert_contains};

#[test]
fn disables_deduplication_with_dedup_false() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    assert_contains(&directory.run_command("firtool -dedup top.fir").expect_success(), &["!module Second"]);
    assert_contains(&directory.run_command("firtool top.fir --dedup=false").expect_success(), &["module Second"]);
}

#[test]
fn applies_last_locator_flag() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let compile = |flags: &str| directory.run_command(&format!("firtool top.fir -O=debug {flags}")).expect_success();
    assert_contains(&compile("--ignore-info-locators --prefer-info-locators"), &["Pair.scala"]);
    assert_contains(&compile("--ignore-info-locators --fuse-info-locators"), &["Pair.scala"]);
    assert_contains(&compile("--prefer-info-locators --ignore-info-locators"), &["!Pair.scala"]);
}

#[test]
fn rejects_statically_false_assertion_on_request() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    assert(clock, and(a, UInt<1>(0)), ENABLE, \"fails\") @[Top.scala 4:9]
";
    let directory = TestDirectory::with_circuit(&circuit.replace("ENABLE", "UInt<1>(1)"));
    directory
        .run_command("firtool top.fir --lint-static-asserts")
        .expect_failure("module `Top` is always false (Top.scala 4:9)");
    assert_contains(
        &directory.run_command("firtool top.fir --lint-static-asserts=false").expect_success(),
        &["assert ("],
    );
    TestDirectory::with_circuit(&circuit.replace("ENABLE", "a"))
        .run_command("firtool top.fir --lint-static-asserts")
        .expect_success();
}

#[test]
fn adds_wiring_port_to_public_module_on_request() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Child :
    output out : UInt<4>
    invalidate out
  public module Top :
    input in : UInt<4>
    output out : UInt<4>
    inst child of Child
    connect out, child.out
",
    );
    let annotations = json!([
        {"class": "firrtl.passes.wiring.SourceAnnotation", "target": "~Top|Top>in", "pin": "pin"},
        {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "~Top|Child>out", "pin": "pin"},
    ]);
    directory.run_annotated(annotations.clone(), "").expect_failure("`Child` is public");
    let verilog = directory.run_annotated(annotations, "--allow-adding-ports-on-public-modules").expect_success();
    assert_contains(&verilog, &["assign out = pin__bore;", ".pin__bore(in)"]);
}

#[test]
fn scalarizes_private_vector_ports_without_packed_arrays() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  module Child :
    input inner : UInt<4>[2]
    output out : UInt<4>
    connect out, xor(inner[0], inner[1])
  public module Top :
    input outer : UInt<4>[2]
    output out : UInt<4>
    inst child of Child
    connect child.inner, outer
    connect out, child.out
",
    );
    let compile = |flags: &str| {
        directory.run_command(&format!("firtool top.fir --preserve-aggregate=all {flags}")).expect_success()
    };
    assert_contains(&compile(""), &["[1:0][3:0] inner"]);
    assert_contains(&compile("--lowering-options=disallowPackedArrays"), &["inner_1", "!]["]);
    let verilog = compile("--lowering-options=disallowPackedArrays --scalarize-public-modules=false");
    assert_contains(&verilog, &["inner_1", "[1:0][3:0] outer"]);
}

#[test]
fn preserves_memories_in_old_full_reset_flow() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input reset : AsyncReset
    input address : UInt<2>
    output data : UInt<2>
    cmem words : UInt<2>[4]
    read mport reader = words[address], clock
    write mport writer = words[not(address)], clock
    connect writer, address
    connect data, reader
",
    );
    let reset = json!([{"class": "circt.FullResetAnnotation", "target": "~Top|Top>reset", "resetType": "async"}]);
    assert_contains(&directory.run_annotated(reset.clone(), "").expect_success(), &["words_3 <= 2'h0;", "!Memory["]);
    assert_contains(&directory.run_annotated(reset, "--use-new-full-reset-flow=false").expect_success(), &["Memory["]);
}

#[test]
fn rejects_unknown_intrinsic_in_removed_block() {
    for block in ["contract", "layerblock Debug"] {
        let circuit = format!(
            "FIRRTL version 7.0.0
circuit Top :
  layer Debug, bind :
  public module Top :
    input a : UInt<1>
    {block} :
      intrinsic(circt_verif_asert, a)
"
        );
        TestDirectory::with_circuit(&circuit)
            .run_command("firtool top.fir --disable-layers=Debug")
            .expect_failure("unknown intrinsic");
    }
}
