//! IR text gets the same checks as FIRRTL. Each test makes one edit to the IR text of a legal circuit.

use crate::support::TestDirectory;

const CIRCUIT: &str = "FIRRTL version 4.1.0
circuit Top :
  layer A, bind :
    layer B, inline :
  layer B, inline :
  option Target :
    X
    Y
  extmodule Pad :
    input in : UInt<1>
    output out : UInt<2>
    output pin : Analog<1>
    parameter P = 1
    parameter Q = 2
  module Buffer :
    input in : UInt<1>
    output out : UInt<1>
    connect out, in
  module Inverter :
    input in : UInt<1>
    output out : UInt<1>
    connect out, not(in)
  public module Wide :
    input in : UInt<1>
    output out : UInt<2>
    connect out, in
  public module Top :
    input clock : Clock
    input reset : AsyncReset
    input a : UInt<1>
    input pin : Analog<1>
    output out : UInt<1>
    inst pad of Pad
    connect pad.in, a
    attach(pad.pin, pin)
    wire w : UInt<1>
    connect w, a
    force(clock, a, rwprobe(w), a)
    instchoice choice of Buffer, Target :
      X => Inverter
      Y => Buffer
    connect choice.in, w
    regreset q : UInt<1>, clock, reset, UInt(0)
    wire chosen : UInt<1>
    connect chosen, choice.out
    release(clock, a, rwprobe(chosen))
    connect q, chosen
    smem m : UInt<1>[4]
    infer mport port = m[pad.out], clock
    when a : connect port, q
    connect out, port
    layerblock A :
      layerblock B :
        intrinsic(circt_verif_assert, intrinsic(circt_ltl_delay<delay = 1, length = 2> : UInt<1>, q))
        printf(clock, a, \"%d\", q)
  formal Check of Buffer :
    bound = 1
";

/// Asserts that `text` compiles, and that it gets the error `code` with each `old` replaced by its `new`.
#[track_caller]
fn assert_edits_are_rejected(text: &str, edits: &[(&str, &str, &str)]) {
    let directory = TestDirectory::with_circuit(text);
    directory.run_command("circt-translate top.fir --emit-verilog").expect_success();
    for (old, new, code) in edits {
        assert!(text.contains(old), "expected `{old}` in:\n{text}");
        directory.write_file("top.fir", text.replace(old, new));
        let output = directory.run_command("circt-translate top.fir --emit-verilog");
        assert!(output.stderr.contains(&format!("error[{code}]")), "expected `{code}` for `{new}`: {}", output.stderr);
        assert_eq!(output.status, Some(1));
    }
}

#[test]
fn verifies_optimized_and_unoptimized_hw_ir() {
    let optimized =
        TestDirectory::with_circuit(CIRCUIT).run_command("circt-translate top.fir --emit-hw").expect_success();
    let edits = [
        ("(in: %w: i1)", "(in: %chosen: i1)", "combinational-loop"),
        ("hw.wire %a", "hw.wire %w", "combinational-loop"),
        ("[\"X\", @Inverter]", "[\"X\", @Top]", "recursive-instance"),
        ("[\"X\", @Inverter]", "[\"X\", @Wide]", "instance"),
        ("[\"X\", @Inverter]", "[\"Y\", @Inverter]", "duplicate-name"),
        ("name = \"B\", parent = unit", "name = \"A\", parent = unit", "duplicate-name"),
        ("inline = false, directory = unit", "inline = false, directory = \"\"", "layer"),
        ("seq.firmem 1, 1", "seq.firmem 4000000000, 1", "limit"),
        ("ltl.delay %q, 1, 2", "ltl.delay %q, 4000000000, 4000000000", "limit"),
        ("\"%d\"", "\"%99999999999d\"", "format"),
        ("fircone.target = \"%w\"", "fircone.target = \"%a\"", "probe"),
        ("%pad_pin, %pin", "%pad_pin, %a", "operand-type"),
        ("async %reset, ", "async %reset, %q : i1 // ", "not-constant"),
        ("hw.output %in : i1", "hw.output %in : i1\nhw.output %in : i1", "syntax"),
        ("hw.module @", "hw.module private @", "unknown-name"),
    ];
    assert_edits_are_rejected(&optimized, &edits);
    assert_edits_are_rejected(&optimized.replace("fircone.optimised = true, ", ""), &edits);
}

#[test]
fn rejects_loop_through_inlined_instance() {
    let text = "module {
  hw.module private @Child(in %in : i1, out out : i1) attributes {fircone.inline = true} {
    hw.output %in : i1
  }
  hw.module @Top(in %a : i1, out out : i1) {
    %child.out = hw.instance \"child\" @Child(in: %x: i1) -> (out: i1)
    %x = comb.xor %a, %a : i1
    hw.output %a : i1
  }
}";
    assert_edits_are_rejected(text, &[("comb.xor %a", "comb.xor %child.out", "combinational-loop")]);
}

#[test]
fn verifies_firrtl_dialect() {
    let text = TestDirectory::with_circuit(CIRCUIT).run_command("circt-translate top.fir --parse-fir").expect_success();
    let edits = [
        ("%choice.in, %w", "%choice.in, %choice.out", "combinational-loop"),
        ("{name = \"port\"}", "{name = \"w\"}", "duplicate-name"),
        ("Q: ui32", "P: ui32", "duplicate-name"),
        ("length: ui32", "delay: ui32", "duplicate-name"),
        ("@Y -> @Buffer", "@X -> @Buffer", "duplicate-name"),
        ("option_case @Y", "option_case @X", "duplicate-name"),
        ("firrtl.formal @Check", "firrtl.formal @Top", "duplicate-name"),
        ("firrtl.layerblock @A::@B", "firrtl.layerblock @B", "layer"),
    ];
    assert_edits_are_rejected(&text, &edits);
}

#[test]
fn verifies_temporal_operand_types() {
    let text = "module {
  hw.module @Top(in %a : i1) {
    %true = hw.constant 1 : i1
    %property = ltl.not %a : i1
    %delayed = ltl.delay %a, 1, 2 : i1
    verif.assert %delayed if %true : !ltl.sequence
    hw.output
  }
}";
    assert_edits_are_rejected(text, &[("%a, 1, 2 : i1", "%property, 1, 2 : !ltl.property", "operand-type")]);
}

#[test]
fn rejects_export_of_name_that_firrtl_cannot_express() {
    let text = TestDirectory::with_circuit(CIRCUIT).run_command("circt-translate top.fir --parse-fir").expect_success();
    TestDirectory::with_circuit(&text).run_command("circt-translate top.fir --emit-fir").expect_success();
    for (old, new) in [("name = \"port\"", "name = \"a`b\""), ("@Check", "@\"a`b\""), ("\"Pad\"", "\"a`b\"")] {
        let output =
            TestDirectory::with_circuit(&text.replace(old, new)).run_command("circt-translate top.fir --emit-fir");
        output.expect_failure("FIRRTL source cannot express the name \"a`b\"");
    }
}
