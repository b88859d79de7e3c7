//! Modules and layer files have the names that firtool gives them.

use crate::support::{TestDirectory, assert_contains};

#[test]
fn distinguishes_modules_by_inferred_reset_kind() {
    let mut circuit = "FIRRTL version 4.0.0\ncircuit Top :\n".to_owned();
    let mut top = "  public module Top :\n    input in : UInt<1>\n    output out : UInt<1>[3]\n".to_owned();
    for (index, reset) in ["in", "asAsyncReset(in)", "in"].into_iter().enumerate() {
        circuit += &format!(
            "  module Child{index} :\n    input reset : Reset\n    output out : UInt<1>\n    connect out, asUInt(reset)\n"
        );
        top += &format!(
            "    inst c{index} of Child{index}\n    connect c{index}.reset, {reset}\n    connect out[{index}], c{index}.out\n"
        );
    }
    let verilog = TestDirectory::with_circuit(&(circuit + &top)).run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["Child0 c0 (", "Child1 c1 (", "Child0 c2 ("]);
}

#[test]
fn writes_bind_file_for_enclosing_layer_of_private_module() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  layer A, bind :
    layer B, bind :
  module Child :
    input clock : Clock
    layerblock A :
      layerblock B :
        printf(clock, UInt<1>(1), \"text\")
  public module Top :
    input clock : Clock
    inst child of Child
    connect child.clock, clock
",
    );
    directory.run_command("firtool top.fir --split-verilog -o out").expect_success();
    assert_contains(&directory.read_file("out/layers-Child-A.sv"), &["`define layers_Child_A"]);
    assert_contains(&directory.read_file("out/layers-Child-A-B.sv"), &["`include \"layers-Child-A.sv\""]);
}

#[test]
fn names_merged_module_after_first_one_that_firtool_visits() {
    let body = "    input in : UInt<1>\n    output out : UInt<1>\n    connect out, not(in)\n";
    for (version, expected) in [("3.3.0", "Second"), ("6.0.0", "First")] {
        let circuit = format!(
            "FIRRTL version {version}\ncircuit Top :\n  module First :\n{body}  module Second :\n{body}  public module Top :
    input in : UInt<1>\n    output out : UInt<1>\n    inst a of Second\n    inst b of First
    connect a.in, in\n    connect b.in, a.out\n    connect out, b.out\n"
        );
        let verilog = TestDirectory::with_circuit(&circuit).run_command("firtool top.fir").expect_success();
        assert_contains(&verilog, &[&format!("{expected} a ("), &format!("{expected} b (")]);
    }
}
