//! Names from the circuit cannot add a line or an option to a file that lists paths or memories.

use serde_json::json;

use crate::support::{INVERTER_PAIR, ProcessOutput, TestDirectory};

fn compile_into(directory: &TestDirectory, module_directory: &str, flags: &str) -> ProcessOutput {
    let annotation = json!({"class": "circt.OutputDirAnnotation", "target": "~Top|Top", "dirname": module_directory});
    directory.run_annotated(json!([annotation]), flags)
}

#[test]
fn rejects_path_with_file_list_syntax() {
    let directory = TestDirectory::with_circuit(INVERTER_PAIR);
    for name in ["a\nb", "a\rb", "a\u{2028}b", "a\t-y", "a +define+B", "a -f b", "a\"b", "a/*b"] {
        compile_into(&directory, name, "--split-verilog -o gen").expect_failure("cannot be written to a file list");
        assert!(!directory.get_path("gen").exists());
    }
}

#[test]
fn prefixes_path_that_resembles_option_or_comment() {
    for (name, expected) in [
        ("-y", "./-y"),
        ("+define+A", "./+define+A"),
        ("./#a", "./#a"),
        ("a//b", "a/b"),
        ("my - project", "my - project"),
    ] {
        let directory = TestDirectory::with_circuit(INVERTER_PAIR);
        compile_into(&directory, name, "--split-verilog -o gen").expect_success();
        assert_eq!(directory.read_file("gen/filelist.f"), format!("{expected}/First.sv\n{expected}/Top.sv\n"));
        assert!(directory.get_path(&format!("gen/{expected}/Top.sv")).is_file());
    }
}

#[test]
fn removes_line_breaks_from_file_marker() {
    let verilog = compile_into(&TestDirectory::with_circuit(INVERTER_PAIR), "a\nb\rc\u{2028}d", "").expect_success();
    assert!(verilog.contains("\n// ----- 8< ----- FILE \"a b c d/Top.sv\" ----- 8< -----\n"), "{verilog}");
}

#[test]
fn sanitizes_name_in_memory_list() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input address : UInt<2>
    output data : UInt<2>
    smem table : UInt<2>[4]
    read mport reader = table[address], clock
    write mport writer = table[not(address)], clock
    connect writer, address
    connect data, reader
",
    );
    let prefix =
        json!({"class": "chisel3.ModulePrefixAnnotation", "target": "~Top|Top>table", "prefix": "a\nname ../b"});
    directory
        .run_annotated(json!([prefix]), "--repl-seq-mem --repl-seq-mem-file=m.conf --split-verilog -o gen")
        .expect_success();
    assert_eq!(directory.read_file("gen/m.conf"), "name a_name____btable_ext depth 4 width 2 ports write,read\n");
    assert_eq!(directory.read_file("gen/filelist.f"), "a_name____btable.sv\nTop.sv\n");
}
