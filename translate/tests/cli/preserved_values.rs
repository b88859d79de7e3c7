//! Tests the registers, wires and ports that `-O=debug` and `--preserve-values` keep.

use crate::support::{TestDirectory, assert_contains};

const CIRCUIT: &str = "FIRRTL version 4.0.0
circuit Top :
  layer Trace, bind :
  module Counter :
    input clock : Clock
    input step : UInt<8>
    reg unread_count : UInt<8>, clock
    connect unread_count, tail(add(unread_count, step), 1)
  module Child :
    input clock : Clock
    input unread_scalar : UInt<8>
    output io : {flip in : UInt<8>, flip tied : UInt<8>, flip unread : UInt<8>, out : UInt<8>, unused : UInt<8>}
    reg _temporary : UInt<8>, clock
    connect _temporary, io.in
    node T_1 = not(io.in)
    reg constant : UInt<8>, clock
    when bits(io.in, 0, 0) :
      connect constant, io.tied
    connect io.out, xor(io.in, constant)
    connect io.unused, io.in
  public module Top :
    input clock : Clock
    input in : UInt<8>
    output out : UInt<8>
    inst counter of Counter
    connect counter.clock, clock
    connect counter.step, in
    inst child of Child
    connect child.clock, clock
    connect child.unread_scalar, in
    connect child.io.in, in
    connect child.io.tied, UInt(5)
    connect child.io.unread, in
    connect out, child.io.out
    reg traced : UInt<8>, clock
    connect traced, in
    layerblock Trace :
      printf(clock, UInt<1>(1), \"%d\", traced)
";

fn compile_circuit(flags: &str) -> String {
    TestDirectory::with_circuit(CIRCUIT).run_command(&format!("firtool top.fir {flags}")).expect_success()
}

#[test]
fn debug_mode_keeps_named_declarations() {
    for flags in ["-O=debug", "--preserve-values=named"] {
        let verilog = compile_circuit(flags);
        assert_contains(&verilog, &["Counter counter (", "reg [7:0] unread_count;", "T_1 = ~io_in;", "!_temporary"]);
        assert_contains(&verilog, &[".io_tied(8'h5)", ".io_unread(in)", "output [7:0] io_unused", "!unread_scalar"]);
    }
}

#[test]
fn preserving_all_values_keeps_temporary_registers() {
    assert_contains(&compile_circuit("--preserve-values=all"), &["reg [7:0] _temporary;"]);
}

#[test]
fn release_mode_removes_unread_declarations() {
    assert_contains(&compile_circuit("-O=release"), &["!Counter", "!constant", "!T_1", "!io_tied", "!io_unread"]);
}

#[test]
fn users_of_kept_constant_register_read_its_constant() {
    assert_contains(&compile_circuit("-O=debug"), &["reg [7:0] constant;", "io_out = io_in ^ 8'h5;"]);
}

#[test]
fn kept_register_does_not_sink_into_layer() {
    let directory = TestDirectory::with_circuit(CIRCUIT);
    directory.run_command("firtool top.fir -O=debug --split-verilog -o out").expect_success();
    assert_contains(&directory.read_file("out/Top.sv"), &["reg [7:0] traced;"]);
}

#[test]
fn kept_declarations_round_trip_through_hw_ir() {
    let directory = TestDirectory::with_circuit(CIRCUIT);
    directory.run_command("firtool top.fir -O=debug --ir-hw -o top.mlir").expect_success();
    assert_eq!(directory.run_command("firtool top.mlir").expect_success(), compile_circuit("-O=debug"));
}

#[test]
fn register_keeps_its_name_against_later_wire() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  public module Top :
    input clock : Clock
    input in : UInt<4>
    reg entry : {valid : UInt<4>}, clock
    connect entry.valid, in
    node entry_valid = not(entry.valid)
",
    );
    let verilog = directory.run_command("firtool top.fir -O=debug").expect_success();
    assert_contains(&verilog, &["reg [3:0] entry_valid;", "entry_valid_0 = ~entry_valid;"]);
}

#[test]
fn ports_of_inlined_module_become_wires() {
    let annotations = serde_json::json!([{"class": "firrtl.passes.InlineAnnotation", "target": "~Top|Child"}]);
    let verilog = TestDirectory::with_circuit(CIRCUIT).run_annotated(annotations, "-O=debug").expect_success();
    assert_contains(&verilog, &["child_io_unread = in;", "child_unread_scalar = in;", "child_io_unused ="]);
}

#[test]
fn single_word_memory_becomes_one_register() {
    let directory = TestDirectory::with_circuit(include_str!("../../../tests/simulation/memory-single-word-kept.fir"));
    let verilog = directory.run_command("firtool top.fir -O=debug").expect_success();
    assert_contains(&verilog, &["reg [11:0] word;", "!word_low", "!word_ext"]);
}
