//! Modules are deduplicated only if the names that affect their behavior, or that are externally visible, are equal.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

/// Builds a circuit with modules `A` and `B`, whose statements are `body` with `$0` and `$1` replaced by their `names`.
fn build_circuit(body: &str, names: [[&str; 2]; 2]) -> String {
    let mut circuit = "FIRRTL version 5.0.0
circuit Top :
  module Logger :
    input clock : Clock
    printf(clock, UInt<1>(1), \"{{HierarchicalModuleName}}\")
  module Silent :
    input clock : Clock
    printf(clock, UInt<1>(1), \"text\")
"
    .to_owned();
    let ports = "    input clock : Clock\n    input in : UInt<1>\n";
    for (module, [first, second]) in ["A", "B"].into_iter().zip(names) {
        circuit += &format!("  module {module} :\n{ports}    output out : UInt<1>\n    connect out, in\n");
        for line in body.replace("$0", first).replace("$1", second).lines() {
            circuit += &format!("    {}\n", line.trim());
        }
    }
    circuit += &format!("  public module Top :\n{ports}    output a_out : UInt<1>\n    output b_out : UInt<1>\n");
    for (instance, module) in [("a", "A"), ("b", "B")] {
        circuit += &format!(
            "    inst {instance} of {module}
    connect {instance}.clock, clock
    connect {instance}.in, in
    connect {instance}_out, {instance}.out
"
        );
    }
    circuit
}

/// Returns `true` if `B` is merged into `A`.
fn is_merged(body: &str, names: [[&str; 2]; 2], annotations: serde_json::Value) -> bool {
    let verilog =
        TestDirectory::with_circuit(&build_circuit(body, names)).run_annotated(annotations, "").expect_success();
    assert_contains(&verilog, &["module A("]);
    !verilog.contains("module B(")
}

const SAME_NAMES: [[&str; 2]; 2] = [["p", "q"], ["p", "q"]];
const SWAPPED_NAMES: [[&str; 2]; 2] = [["p", "q"], ["q", "p"]];

#[test]
fn distinguishes_modules_by_write_priority() {
    let body = "cmem m : UInt<1>[2][2]
        infer mport $0 = m[in], clock
        connect $0[0], UInt<1>(0)
        write mport $1 = m[in], clock
        connect $1[in], UInt<1>(1)
        read mport r = m[in], clock
        connect out, r[0]";
    assert!(!is_merged(body, SWAPPED_NAMES, json!([])));
    assert!(is_merged(body, [["p", "q"], ["x", "y"]], json!([])));
    let must_merge = json!([{"class": "firrtl.transforms.MustDeduplicateAnnotation", "modules": ["~|A", "~|B"]}]);
    TestDirectory::with_circuit(&build_circuit(body, SWAPPED_NAMES))
        .run_annotated(must_merge, "")
        .expect_failure("do not merge");
}

#[test]
fn distinguishes_modules_by_visible_names_unless_deduplication_is_required() {
    let must_merge = json!({"class": "firrtl.transforms.MustDeduplicateAnnotation", "modules": ["~|A", "~|B"]});
    let dont_touch = json!({"class": "firrtl.transforms.DontTouchAnnotation", "target": "~|B>q"});
    for (body, mut annotations) in [
        ("inst $0 of Logger\nconnect $0.clock, clock", vec![]),
        ("cover(clock, in, UInt<1>(1), \"\") : $0", vec![]),
        ("node $0 = not(in)\nnode $1 = in", vec![dont_touch]),
    ] {
        assert!(is_merged(body, SAME_NAMES, json!(annotations)), "{body}");
        assert!(!is_merged(body, SWAPPED_NAMES, json!(annotations)), "{body}");
        annotations.push(must_merge.clone());
        assert!(is_merged(body, SWAPPED_NAMES, json!(annotations)), "{body}");
    }
    assert!(is_merged("inst $0 of Silent\nconnect $0.clock, clock\nnode $1 = in", SWAPPED_NAMES, json!([])));
}

#[test]
fn preserves_port_names_of_formal_test_module() {
    let circuit = "FIRRTL version 4.0.0
circuit Top :
  module A :
    input first : UInt<1>
  module B :
    input second : UInt<1>
  public module Top :
    inst a of A
    connect a.first, UInt<1>(0)
  formal check of B :
";
    let verilog = TestDirectory::with_circuit(circuit).run_command("firtool top.fir").expect_success();
    assert_contains(&verilog, &["module check(\n input second"]);
}
