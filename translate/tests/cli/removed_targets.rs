//! A trace or a forced name whose target is not in the Verilog is an error.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

#[test]
fn trace_of_an_inlined_module_is_an_error() {
    let directory = TestDirectory::with_circuit(
        "FIRRTL version 4.0.0
circuit Top :
  extmodule Box :
  module Child :
    inst box of Box
  public module Top :
    inst left of Child
    inst right of Child
",
    );
    let run_trace = |target: &str, class: &str, inlined: &str| {
        let trace =
            json!({"class": "chisel3.experimental.Trace$TraceAnnotation", "target": target, "chiselTarget": target});
        directory.run_annotated(json!([trace, {"class": class, "target": inlined}]), "")
    };
    let inline = "firrtl.passes.InlineAnnotation";
    for target in ["~|Child", "~|Top/left:Child", "~|Top>left"] {
        let message = format!("cannot trace `{target}`: the module is inlined");
        run_trace(target, inline, "~|Child").expect_failure(&message);
        run_trace(target, "firrtl.transforms.FlattenAnnotation", "~|Top").expect_failure(&message);
        let output = run_trace(target, inline, "~|Top/right:Child").expect_success();
        assert_contains(&output, &[&format!("\"chiselTarget\": \"{target}\"")]);
    }
}

#[test]
fn forced_name_in_an_unused_default_module_is_an_error() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  option Platform :
    FPGA
  extmodule Box :
  module Generic :
    inst box of Box
  module Special :
    inst first of Box
    inst second of Box
  public module Top :
    instchoice unit of Generic, Platform :
      FPGA => Special
";
    let annotations = json!([
        {"class": "chisel3.util.experimental.ForceNameAnnotation", "target": "~|Top/unit:Generic>box", "name": "chosen"}
    ]);
    for flags in ["", "--select-instance-choice=Platform=FPGA"] {
        let compile = |circuit: &str| TestDirectory::with_circuit(circuit).run_annotated(annotations.clone(), flags);
        compile(circuit).expect_failure("cannot force the name `chosen`");
        assert_contains(&compile(&circuit.replace("=> Special", "=> Generic")).expect_success(), &["Box chosen ("]);
    }
}
