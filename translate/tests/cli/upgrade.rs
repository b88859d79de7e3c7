//! Semantics that depend on the FIRRTL version, and their preservation by `--emit-fir`.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

/// Returns a directory with a circuit of `version` that reads the first field of a memory's word.
fn create_memory_circuit(version: &str, keyword: &str) -> TestDirectory {
    TestDirectory::with_circuit(&format!(
        "FIRRTL version {version}
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<1>
    input data : {{first : UInt<8>, second : UInt<8>}}
    output first : UInt<8>
    {keyword} m : {{first : UInt<8>, second : UInt<8>}}[2]
    write mport writer = m[address], clock
    connect writer, data
    read mport reader = m[not(address)], clock
    connect first, reader.first
"
    ))
}

fn create_load_annotation() -> serde_json::Value {
    json!([{"class": "firrtl.annotations.MemoryFileInlineAnnotation", "target": "~Top|Top>m", "filename": "m.hex"}])
}

/// Replaces `top.fir` by its upgrade, and returns that.
fn upgrade_circuit(directory: &TestDirectory) -> String {
    let upgraded = directory.run_command("circt-translate --emit-fir top.fir").expect_success();
    assert_contains(&upgraded, &["FIRRTL version 6.0.0"]);
    directory.write_file("top.fir", &upgraded);
    upgraded
}

#[test]
fn packs_first_field_into_high_bits_from_version_4_1() {
    for (version, bits) in [("3.3.0", "[7:0];"), ("4.0.0", "[7:0];"), ("4.1.0", "[15:8];"), ("6.0.0", "[15:8];")] {
        let verilog =
            create_memory_circuit(version, "cmem").run_annotated(create_load_annotation(), "").expect_success();
        assert_contains(&verilog, &[&format!("assign first = m_R0_data{bits}")]);
    }
}

#[test]
fn preserves_packing_of_loaded_and_replaced_memories() {
    let uses =
        [("cmem", create_load_annotation(), ""), ("smem", json!([]), "--repl-seq-mem --repl-seq-mem-file=m.conf")];
    for version in ["3.3.0", "4.0.0", "4.1.0"] {
        for (keyword, annotations, flags) in &uses {
            let directory = create_memory_circuit(version, keyword);
            let expected = directory.run_annotated(annotations.clone(), flags).expect_success();
            let upgraded = upgrade_circuit(&directory);
            assert_eq!(upgraded.contains("LegacyMemoryPacking"), version != "4.1.0");
            assert_eq!(directory.run_annotated(annotations.clone(), flags).expect_success(), expected);
            assert_eq!(upgrade_circuit(&directory), upgraded);
        }
    }
}

#[test]
fn preserves_literal_braces_in_intrinsic_formats() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input a : UInt<1>
    input b : UInt<2>
    intrinsic(circt_chisel_ifelsefatal<format = \"%d %% {{SimulationTime}} %x {{x}}\">, clock, a, a, a, b)
",
    );
    assert_contains(
        &upgrade_circuit(&directory),
        &["\"%d %% %c{SimulationTime}} %x %c{x}}\">, clock, a, a, a, UInt<8>(0h7b), b, UInt<8>(0h7b))"],
    );
    assert_contains(&directory.run_command("firtool top.fir").expect_success(), &["!$time"]);
}

#[test]
fn infers_public_port_widths_through_wiring_annotations() {
    let directory = TestDirectory::with_circuit(
        r#"FIRRTL version 3.3.0
circuit Top : %[[
  {"class": "firrtl.passes.wiring.SourceAnnotation", "target": "~Top|Top>source", "pin": "p"},
  {"class": "firrtl.passes.wiring.SinkAnnotation", "target": "~Top|Top>sink", "pin": "p"}
]]
  module Top :
    input source : UInt<8>
    output out : UInt
    wire sink : UInt
    connect sink, UInt<1>(0)
    connect out, sink
"#,
    );
    let expected = directory.run_command("firtool top.fir").expect_success();
    assert_contains(&upgrade_circuit(&directory), &["output out : UInt<8>"]);
    assert_eq!(directory.run_command("firtool top.fir").expect_success(), expected);
}
