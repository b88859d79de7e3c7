//! Tests `--warn-on-implicit-truncation`.

use crate::support::{TestDirectory, assert_contains};

const CIRCUIT: &str = "FIRRTL version 4.0.0
circuit Top :
  layer Trace, bind :
  public module Top :
    input address : UInt<40>
    input index : UInt<1>
    input request : {flip data : UInt<4>}
    output response : {flip data : UInt<6>}
    output words : UInt<32>[2]
    output wide : UInt<48>
    wire inferred : UInt
    connect inferred, address
    connect wide, inferred
    invalidate words
    connect words[index], add(inferred, inferred)
    connect response, request
    layerblock Trace :
      wire low : UInt<8>
      connect low, address
";

#[test]
fn warns_about_each_truncating_connect_on_request() {
    let directory = TestDirectory::with_circuit(CIRCUIT);
    let verilog = directory.run_command("firtool top.fir").expect_success();
    let output = directory.run_command("firtool top.fir --warn-on-implicit-truncation");
    assert_eq!((output.status, output.stdout), (Some(0), verilog));
    let messages =
        ["width 41 exceeds LHS width 32", "width 6 exceeds LHS width 4", "width 40 exceeds LHS width 8", "top.fir:15:"];
    assert_contains(&output.stderr, &messages);
    assert_eq!(output.stderr.matches("exceeds").count(), 3, "{}", output.stderr);
}

#[test]
fn ignores_connects_in_disabled_layers() {
    let directory = TestDirectory::with_circuit(CIRCUIT);
    let output = directory.run_command("firtool top.fir --warn-on-implicit-truncation --disable-layers=Trace");
    assert_eq!((output.status, output.stderr.matches("exceeds").count()), (Some(0), 2), "{}", output.stderr);
}
