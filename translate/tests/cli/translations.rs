//! The outputs other than Verilog, and the inputs other than FIRRTL.

use crate::support::{INVERTER_PAIR, ProcessOutput, TestDirectory, assert_contains};

#[test]
fn composes_two_translation_flags() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let verilog = directory.run_command("circt-translate --emit-verilog top.fir").expect_success();
    for flag in ["--parse-fir", "-import-firrtl", "--emit-hw", "--emit-fir"] {
        let text = directory.run_command(&format!("circt-translate {flag} top.fir")).expect_success();
        assert_eq!(
            ProcessOutput::from_command(&mut directory.build_command("circt-translate --export-verilog"), &text)
                .expect_success(),
            verilog
        );
        assert_eq!(
            directory.run_command(&format!("circt-translate {flag} --emit-verilog top.fir")).expect_success(),
            verilog
        );
    }
    directory.run_command("firtool top.fir --ir-hw -o top.mlir").expect_success();
    assert_eq!(directory.run_command("firtool top.mlir").expect_success(), verilog);
    directory.run_command("circt-translate top.fir").expect_failure("--emit-dot");
    directory.run_command("circt-translate --emit-fir top.mlir").expect_failure("cannot be turned back");
}

#[test]
fn resolves_uninferred_ports_on_upgrade() {
    let old = "circuit Top :\n  module Top :\n    input r : Reset\n    input a : UInt<3>\n    output o : { y : UInt, r : AsyncReset }
    o.y <= validif(UInt(1), add(a, a))\n    o.r <= r\n";
    let new = TestDirectory::with_circuit(old).run_command("circt-translate --emit-fir top.fir").expect_success();
    assert_contains(&new, &["version 6.0.0", "input r : AsyncReset", "y : UInt<4>", "connect o.y, add(a, a)"]);
}

#[test]
fn exports_hierarchy_or_module_to_graphviz() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    assert_contains(
        &directory.run_command("circt-translate --emit-dot top.fir").expect_success(),
        &["digraph", "Top", "->"],
    );
    assert_contains(
        &directory.run_command("circt-translate --emit-dot --module Top top.fir").expect_success(),
        &["digraph", "->"],
    );
    directory.run_command("circt-translate --emit-dot --module Tpo top.fir").expect_failure("did you mean `Top`?");
}

#[test]
fn rejects_invalid_hw_ir() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    let format_module = |line: &str| {
        format!("hw.module @M(in %a : i4, in %b : i5, out y : i4) {{\n  {line}\n  hw.output %0 : i4\n}}\n")
    };
    for (line, message) in
        [("%0 = comb.add %a, %b : i4", "invalid.mlir:2:"), ("%0 = arith.addi %a, %a : i4", "arith.addi")]
    {
        directory.write_file("invalid.mlir", format_module(line));
        directory.run_command("firtool invalid.mlir").expect_failure(message);
    }
    for (start, length) in [(0, 3), (1, 2)] {
        let group = format!("{{name = \"v\", start = {start}, end = 3, shape = {{element = 4, length = {length}}}}}");
        let ports = "in %a : i4, in %b : i4, out y : i4";
        let text =
            format!("hw.module @M({ports}) attributes {{fircone.groups = [{group}]}} {{\n hw.output %a : i4\n}}");
        directory.write_file("invalid.mlir", text);
        directory.run_command("firtool invalid.mlir").expect_failure("an aggregate port must cover ports");
    }
}

#[test]
fn packs_memory_word_by_firrtl_version() {
    let word = "{a : UInt<2>[2], b : {c : UInt<1>, d : UInt<3>}}";
    let body = format!(
        "module Top :\n    input clock : Clock\n    input i : {word}\n    output o : {word}\n    cmem m : {word}[2]
    infer mport port = m[i.b.c], clock\n    connect port, i\n    connect o, port\n"
    );
    let compile_version = |header: &str| {
        TestDirectory::with_circuit(&format!("FIRRTL version {header}{body}"))
            .run_command("firtool top.fir")
            .expect_success()
    };
    assert_contains(
        &compile_version("3.3.0\ncircuit Top :\n  "),
        &["{i_b_d, i_b_c, i_a_1, i_a_0}", "o_b_d = m_R0_data[7:5]"],
    );
    assert_contains(
        &compile_version("4.1.0\ncircuit Top :\n  public "),
        &["{i_a_1, i_a_0, i_b_c, i_b_d}", "o_b_d = m_R0_data[2:0]"],
    );
}

#[test]
fn accepts_legacy_memory_port_outside_declaring_block() {
    let old = "circuit Top :\n  module Top :\n    input clock : Clock\n    input a : UInt<1>\n    input b : UInt<1>
    output out : UInt<1>\n    when a :\n      cmem flags : UInt<1>[2]\n      infer mport port = flags[a], clock
    when b :\n      port <= a\n    out <= port\n";
    assert_contains(
        &TestDirectory::with_circuit(old).run_command("firtool top.fir").expect_success(),
        &[".W0_en(b)", ".W0_data(a)"],
    );
}
