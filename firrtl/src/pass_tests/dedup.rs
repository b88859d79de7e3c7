use super::infer_circuit;
use crate::deduplicate_modules;

/// Deduplicates `modules`, and asserts that the representatives, in source order, have the `expected` names.
#[track_caller]
fn assert_representatives(modules: &str, expected: &[&str]) {
    let mut circuit = infer_circuit(modules);
    let representatives = deduplicate_modules(&mut circuit);
    let names: Vec<&str> = representatives.iter().map(|&id| circuit.declarations.get_module_name(id)).collect();
    assert_eq!(names, expected);
    for module in circuit.modules.values() {
        assert!(module.iter_child_modules().all(|child| representatives.contains(&child)));
    }
}

#[test]
fn merges_parents_of_merged_children_into_first_in_instance_order() {
    let modules = "
  module LeafA :
    output x : UInt<1>
    node first = UInt<1>(0)
    connect x, first
  module LeafB :
    output x : UInt<1>
    node second = UInt<1>(0)
    connect x, second
  module ParentB :
    inst leaf of LeafB
  module ParentA :
    inst leaf of LeafA
  module Top :
    inst a of ParentA
    inst b of ParentB";
    assert_representatives(modules, &["LeafA", "LeafA", "ParentA", "ParentA", "Top"]);
    let different_leaves = modules.replace("second = UInt<1>(0)", "second = UInt<1>(1)");
    assert_representatives(&different_leaves, &["LeafA", "LeafB", "ParentB", "ParentA", "Top"]);
}

#[test]
fn distinguishes_inferred_widths() {
    let modules = "
  module A :
    input x : UInt
  module B :
    input x : UInt
  module Top :
    inst a of A
    inst b of B
    connect a.x, UInt<2>(0)
    connect b.x, UInt<3>(0)";
    assert_representatives(modules, &["A", "B", "Top"]);
    assert_representatives(&modules.replace("UInt<3>", "UInt<2>"), &["A", "A", "Top"]);
}

#[test]
fn distinguishes_port_names_of_external_modules() {
    let modules = "
  extmodule A :
    output first : UInt<1>
    defname = Cell
  extmodule B :
    output second : UInt<1>
    defname = Cell
  module Top :
    inst a of A
    inst b of B";
    assert_representatives(modules, &["A", "B", "Top"]);
    assert_representatives(&modules.replace("second", "first"), &["A", "A", "Top"]);
}

#[test]
fn ignores_port_names_of_children_and_field_names() {
    let modules = "
  module LeafA :
    output x : {first : UInt<1>}
    connect x.first, UInt<1>(0)
  module LeafB :
    output y : {second : UInt<1>}
    connect y.second, UInt<1>(0)
  module ParentA :
    inst leaf of LeafA
    node value = leaf.x
  module ParentB :
    inst leaf of LeafB
    node value = leaf.y
  module Top :
    inst a of ParentA
    inst b of ParentB";
    assert_representatives(modules, &["LeafA", "LeafA", "ParentA", "ParentA", "Top"]);
}

#[test]
fn merges_private_modules_into_first_public_module() {
    let modules = "
  module Private :
    input x : UInt<1>
  public module First :
    input y : UInt<1>
  public module Second :
    input y : UInt<1>
  module ParentOfFirst :
    inst child of First
  module ParentOfSecond :
    inst child of Second
  module ParentOfPrivate :
    inst child of Private
  module Top :
    skip";
    let expected = ["First", "First", "Second", "ParentOfFirst", "ParentOfSecond", "ParentOfFirst", "Top"];
    assert_representatives(modules, &expected);
}

#[test]
fn merges_parents_of_equal_intrinsic_modules() {
    let modules = r#"
  intmodule A :
    output found : UInt<1>
    intrinsic = circt_plusargs_test
    parameter FORMAT = "verbose"
  intmodule B :
    output found : UInt<1>
    intrinsic = circt_plusargs_test
    parameter FORMAT = "verbose"
  module ParentA :
    inst test of A
  module ParentB :
    inst test of B
  module Top :
    skip"#;
    assert_representatives(modules, &["A", "A", "ParentA", "ParentA", "Top"]);
    assert_representatives(&modules.replacen("verbose", "quiet", 1), &["A", "B", "ParentA", "ParentB", "Top"]);
}

#[test]
fn distinguishes_order_of_memory_port_names() {
    let memory = "
    mem m :
      data-type => UInt<1>
      depth => 2
      read-latency => 0
      write-latency => 1";
    let modules = format!(
        "
  module A :{memory}
      writer => a
      writer => b
  module B :{memory}
      writer => c
      writer => d
  module Top :
    skip"
    );
    assert_representatives(&modules, &["A", "A", "Top"]);
    assert_representatives(&modules.replace("=> c", "=> e"), &["A", "B", "Top"]);
}
