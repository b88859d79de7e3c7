//! An internal bound either leaves the result unchanged or gives a `limit` error.

use crate::support::{ProcessOutput, TestDirectory, assert_contains};

fn compile_modules(modules: &str) -> ProcessOutput {
    TestDirectory::with_circuit(&format!("FIRRTL version 6.0.0\ncircuit Top :\n{modules}"))
        .run_command("firtool top.fir")
}

/// Returns a binary tree of `depth` levels with the input `in` and the output `out`, and a root module `Level0`.
///
/// The two instances of a level receive `in` and `right_input`. Each leaf asserts that `in` is not 7, and outputs 1.
fn create_instance_tree(depth: u32, right_input: &str) -> String {
    let header = |level| format!("  module Level{level} :\n    input in : Integer\n    output out : Integer\n");
    let mut modules = String::new();
    for level in 0..depth {
        let child = level + 1;
        modules += &header(level);
        modules +=
            &format!("    inst left of Level{child}\n    inst right of Level{child}\n    propassign left.in, in\n");
        modules += &format!("    propassign right.in, {}\n", right_input.replace("LEVEL", &level.to_string()));
        modules += "    propassign out, integer_add(left.out, right.out)\n";
    }
    modules
        + &header(depth)
        + "    propassign out, Integer(1)\n    propassert bool_xor(prop_eq(in, Integer(7)), Bool(true)), \"seven\"\n"
}

#[test]
fn evaluates_propassert_in_2_to_the_40_instances() {
    let compile_tree = |right_input: &str, input: u32, expected_leaf_count: u64| {
        compile_modules(&format!(
            "{}  public module Top :\n    inst root of Level0\n    propassign root.in, Integer({input})\n    \
             propassert prop_eq(root.out, Integer({expected_leaf_count})), \"leaf count\"\n",
            create_instance_tree(40, right_input)
        ))
    };
    let increment = "integer_add(in, Integer(1))";
    assert_contains(&compile_tree(increment, 8, 1 << 40).expect_success(), &["module Top("]);
    compile_tree(increment, 0, 1 << 40).expect_failure("property assertion failed: seven");
    compile_tree("in", 8, 1 << 39).expect_failure("property assertion failed: leaf count");
}

#[test]
fn evaluates_propassert_with_instance_feedback() {
    let modules = "  module Child :
    input first : Bool
    input second : Bool
    output out : Bool
    propassign out, first
    propassert second, \"second is false\"
  public module Top :
    inst child of Child
    propassign child.first, Bool(false)
    propassign child.second, child.out
";
    compile_modules(modules).expect_failure("property assertion failed: second is false");
    assert_contains(&compile_modules(&modules.replace("Bool(false)", "Bool(true)")).expect_success(), &["module Top("]);
}

#[test]
fn evaluates_or_rejects_propassert_on_huge_integer() {
    let compile_assertion = |operator: &str| {
        let shifted = format!("{operator}(Integer(1), Integer(99999999999999999999))");
        compile_modules(&format!("  public module Top :\n    propassert prop_eq({shifted}, Integer(1)), \"not one\"\n"))
    };
    compile_assertion("integer_shl").expect_failure("error[limit]");
    compile_assertion("integer_shr").expect_failure("property assertion failed: not one");
}

#[test]
fn parses_long_module_name() {
    let name = "M".repeat(200_000);
    let modules = format!("  module {name} :\n    skip\n  public module Top :\n    inst child of {name}\n");
    assert_contains(&compile_modules(&modules).expect_success(), &["module Top("]);
}

#[test]
fn suggests_names_for_shown_errors_among_many() {
    let declarations: String = (0..3000).map(|index| format!("    node declared_{index} = a\n")).collect();
    let uses: String = (0..3000).map(|index| format!("    node use_{index} = not(declaredd_{index})\n")).collect();
    let errors = compile_modules(&format!("  public module Top :\n    input a : UInt<1>\n{declarations}{uses}"));
    assert_contains(
        &errors.expect_failure("did you mean `declared_0`?"),
        &["did you mean `declared_19`?", "!`declared_20`"],
    );
}

#[test]
fn suggests_only_names_in_scope() {
    let errors = compile_modules(
        "  public module Top :
    input a : UInt<1>
    when a :
      node inner = a
      node first = innner
    node second = iner
    node third = latter
    node later = a
",
    )
    .expect_failure("did you mean `inner`?");
    assert_eq!(errors.matches("did you mean").count(), 1, "{errors}");
}
