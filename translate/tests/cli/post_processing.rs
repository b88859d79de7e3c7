//! Tests the properties of the Verilog text that post-processing scripts and single-file flows depend on.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

const CIRCUIT: &str = r#"FIRRTL version 4.0.0
circuit Top :
  extmodule Cell :
    output out : UInt<1>
    parameter FORMAT = "timeout=%d"
    parameter WIDTH = 1
  public module Top :
    input clock : Clock
    input enable : UInt<1>
    inst box of Cell
    assert(clock, box.out, enable, "immediate\n")
    intrinsic(circt_chisel_ifelsefatal<format = "fatal\n">, clock, box.out, enable)
    intrinsic(circt_chisel_assert<format = "concurrent\n">, clock, box.out, enable)
"#;

/// Compiles [`CIRCUIT`] with `flags`, and with a black box for each name and text in `files`.
fn compile_with_black_boxes(directory: &TestDirectory, files: &[(&str, &str)], flags: &str) -> String {
    let class = "firrtl.transforms.BlackBoxInlineAnno";
    let annotations =
        files.iter().map(|(name, text)| json!({"class": class, "target": "~Top|Cell", "name": name, "text": text}));
    directory.run_annotated(annotations.collect(), flags).expect_success()
}

#[test]
fn parameter_list_opens_at_end_of_line() {
    let verilog = TestDirectory::with_circuit(CIRCUIT).run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["\n Cell #(\n .FORMAT(\"timeout=%d\"),\n .WIDTH(1)\n ) box (\n"]);
}

#[test]
fn assertion_message_keeps_its_newline() {
    let verilog = TestDirectory::with_circuit(CIRCUIT).run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &[r#"$error("immediate\n")"#, r#"$error("fatal\n")"#, r#"$error("concurrent\n")"#]);
}

#[test]
fn stream_expands_includes_and_comments_out_other_languages() {
    let files = [
        ("Cell.v", "module Cell(output out);\n  `include \"body.vh\" // body\n`include \"external.vh\"\nendmodule"),
        ("body.vh", "`include \"./one.h\"\nassign out = `ONE;"),
        ("one.h", "`ifndef ONE\n`define ONE 1\n`include \"one.h\"\n`endif\n"),
        ("model.cc", "#include <cstdio>\n"),
    ];
    let directory = TestDirectory::with_circuit(CIRCUIT);
    let expanded = "module Cell(output out);\n`ifndef ONE\n`define ONE 1\n\n`endif\n\nassign out = `ONE;\n // body\n";
    assert_contains(
        &compile_with_black_boxes(&directory, &files, ""),
        &[expanded, "\n`include \"external.vh\"\n", "\n// | assign out", "\n// | #include <cstdio>\n"],
    );
    compile_with_black_boxes(&directory, &files, "--split-verilog -o out");
    for (name, text) in files {
        assert_eq!(directory.read_file(&format!("out/{name}")).trim_end(), text.trim_end());
    }
}

#[test]
fn stream_bounds_exponential_includes() {
    let format_directive = |level: usize| format!("`include \"{level}.sv\"\n");
    let files: Vec<_> = (0..50).map(|level| (format!("{level}.sv"), format_directive(level + 1).repeat(2))).collect();
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let verilog = compile_with_black_boxes(&TestDirectory::with_circuit(CIRCUIT), &files, "");
    assert!(verilog.len() < 10_000_000, "found {} bytes", verilog.len());
}

#[test]
fn unclocked_dpi_call_assigns_its_variables_on_every_path() {
    let directory = TestDirectory::with_circuit(
        r#"FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input enable : UInt<1>
    input in : UInt<8>[2]
    output out : UInt<8>
    connect out, intrinsic(circt_dpi_call<functionName = "lookup", isClocked = 0> : UInt<8>, enable, in)
"#,
    );
    let verilog = directory.run_command("firtool top.fir").expect_success();
    let (unconditional, _) = verilog.split_once("if (enable)").unwrap();
    assert_contains(unconditional, &["lookup_result = 'x;", "lookup_result_out = '0;", "[1] = in_1;"]);
}
