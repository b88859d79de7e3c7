//! Memory modules, SRAM macros and their ports have the names that the firtool for the circuit's version gives them.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

const REPLACE: &str = "--repl-seq-mem --repl-seq-mem-file=mems.conf";

/// Returns the ports and the statements for an `smem` called `name` with one read port and one write port.
fn build_memory(name: &str, element_type: &str, depth: &str) -> [String; 2] {
    let ports = format!("    input {name}_in : {element_type}\n    output {name}_out : {element_type}\n");
    let statements = format!(
        "    smem {name} : {element_type}{depth}
    node {name}_address = read_address
    read mport {name}_reader = {name}[{name}_address], clock
    connect {name}_out, {name}_reader
    when write :
      write mport {name}_writer = {name}[write_address], clock
      connect {name}_writer, {name}_in\n"
    );
    [ports, statements]
}

fn build_module(header: &str, memories: &[[String; 2]]) -> String {
    let mut module = format!(
        "  {header} :\n    input clock : Clock\n    input write : UInt<1>
    input read_address : UInt<4>\n    input write_address : UInt<4>\n"
    );
    for part in 0..2 {
        module.extend(memories.iter().map(|memory| memory[part].as_str()));
    }
    module
}

fn create_directory(version: &str, memories: &[[String; 2]]) -> TestDirectory {
    let module = build_module("public module Top", memories);
    TestDirectory::with_circuit(&format!("FIRRTL version {version}\ncircuit Top :\n{module}"))
}

/// Compiles `memories` with `flags`, directly and through textual HW IR, and returns the single output stream.
fn compile_memories(version: &str, memories: &[[String; 2]], flags: &str) -> String {
    let directory = create_directory(version, memories);
    let verilog = directory.run_command(&format!("firtool top.fir {flags}")).expect_success();
    directory.run_command(&format!("firtool top.fir --ir-hw -o top.mlir {flags}")).expect_success();
    assert_eq!(directory.run_command(&format!("firtool top.mlir {flags}")).expect_success(), verilog);
    verilog
}

#[test]
fn names_shared_model_after_common_prefix() {
    for (names, module) in [(["data_0", "data_1"], "data_16x8"), (["left", "right"], "mem_16x8")] {
        let verilog = compile_memories("7.0.0", &names.map(|name| build_memory(name, "UInt<8>", "[16]")), "");
        for name in names {
            assert_contains(&verilog, &[&format!("{module} {name}_ext (")]);
        }
    }
    let memories = [build_memory("data_0", "UInt<8>", "[16]"), build_memory("data_1", "UInt<8>", "[16], old")];
    assert_contains(&compile_memories("7.0.0", &memories, ""), &["module data_0_16x8(", "module data_1_16x8("]);
}

#[test]
fn gives_each_memory_a_wrapper_around_a_shared_macro() {
    let memories = ["table", "other"].map(|name| build_memory(name, "UInt<8>", "[16]"));
    for (version, instance) in [("3.3.0", "table_ext"), ("4.1.0", "other_ext")] {
        let verilog = compile_memories(version, &memories, REPLACE);
        assert_contains(&verilog, &["table_0 table_0 (", "other other (", "name table_ext depth 16 width 8"]);
        let wrapper = verilog.split("module other(").nth(1).unwrap().split("endmodule").next().unwrap();
        assert_contains(wrapper, &[&format!("table_ext {instance} (")]);
        assert_eq!(verilog.matches(" depth 16 ").count(), 1);
    }
}

#[test]
fn writes_conf_line_of_matching_release() {
    let memories = [build_memory("tags", "{way : UInt<8>[1]}", "[16], new")];
    for (version, line) in [
        ("3.3.0", "name tags_way_0_ext depth 16 width 8 ports write,read\n"),
        ("6.0.0", "name tags_way_0_ext depth 16 width 8 ports write,read ruw New\n"),
        ("7.0.0", "name tags_ext depth 16 width 8 ports write,read ruw New\n"),
    ] {
        let verilog = compile_memories(version, &memories, REPLACE);
        assert!(verilog.contains(line), "{verilog}");
    }
}

#[test]
fn converts_single_word_to_register() {
    for depth in ["[1]", "[1], old"] {
        let verilog = compile_memories("3.3.0", &[build_memory("word", "UInt<8>[2]", depth)], REPLACE);
        assert_contains(&verilog, &["reg [15:0] word;"]);
        assert!(!verilog.contains("word_ext"), "{verilog}");
    }
}

#[test]
fn numbers_ports_of_macro_and_model_in_opposite_orders() {
    let [mut ports, mut statements] = build_memory("ram", "UInt<8>", "[16]");
    ports += "    input last_address : UInt<4>\n    output last_out : UInt<8>\n";
    statements += "    read mport z = ram[last_address], clock\n    connect last_out, z\n";
    let memories = [[ports, statements]];
    assert_contains(&compile_memories("7.0.0", &memories, ""), &[".R0_addr(last_address)"]);
    assert_contains(&compile_memories("7.0.0", &memories, REPLACE), &[".R1_addr(last_address)"]);
}

#[test]
fn preserves_unused_macro_and_shares_it_with_harness_from_version_7() {
    let dut = build_module("module Dut", &[build_memory("inner", "UInt<8>", "[16]")]);
    // The extra node prevents deduplication with `Dut`.
    let unused =
        build_module("module Unused", &[build_memory("outer", "UInt<8>", "[16]")]) + "    node extra = not(write)\n";
    let mut top = build_module("public module Top", &[]);
    for (module, memory) in [("Dut", "inner"), ("Unused", "outer")] {
        top += &format!("    inst {memory} of {module}\n    invalidate {memory}.{memory}_in\n");
        for port in ["clock", "write", "read_address", "write_address"] {
            top += &format!("    connect {memory}.{port}, {port}\n");
        }
    }
    let annotations = json!([{"class": "sifive.enterprise.firrtl.MarkDUTAnnotation", "target": "~Top|Dut"}]);
    for (version, macro_name) in [("6.0.0", "outer_ext"), ("7.0.0", "inner_ext")] {
        let circuit = format!("FIRRTL version {version}\ncircuit Top :\n{dut}{unused}{top}");
        let verilog =
            TestDirectory::with_circuit(&circuit).run_annotated(annotations.clone(), REPLACE).expect_success();
        assert_contains(&verilog, &[&format!("{macro_name} outer_ext (")]);
    }
}

#[test]
fn shares_model_between_memories_that_load_one_file() {
    let names = ["memory1", "memory2"];
    let annotations = names.map(|name| {
        let target = format!("Top.Top.{name}");
        json!({"class": "firrtl.annotations.LoadMemoryAnnotation", "target": target, "fileName": "mem.hex", "hexOrBinary": "h"})
    });
    let directory = create_directory("7.0.0", &names.map(|name| build_memory(name, "UInt<8>", "[16]")));
    let verilog = directory.run_annotated(json!(annotations), "").expect_success();
    assert_contains(&verilog, &["module memory_16x8(", "module memory_16x8_init("]);
    assert_eq!(verilog.matches("$readmemh").count(), 1);
}

#[test]
fn merges_exclusive_ports_only_if_there_are_two() {
    let [mut ports, mut statements] = build_memory("ram", "UInt<8>", "[16]");
    statements = statements.replace("node ram_address = read_address", "wire ram_address : UInt<4>");
    statements += "    invalidate ram_address\n    when not(write) :\n      connect ram_address, read_address\n";
    let verilog = compile_memories("7.0.0", &[[ports.clone(), statements.clone()]], REPLACE);
    assert_contains(&verilog, &["ports rw"]);
    ports += "    output last_out : UInt<8>\n";
    statements += "    read mport z = ram[read_address], clock\n    connect last_out, z\n";
    assert_contains(&compile_memories("7.0.0", &[[ports, statements]], REPLACE), &["ports write,read,read"]);
}
