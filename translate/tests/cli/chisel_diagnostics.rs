//! The diagnostics of circuits that Chisel generates, which show Scala source and Chisel's constructs.

use crate::support::{TestDirectory, assert_contains};

const SCALA_SOURCE: &str = "class Top extends RawModule {
  val out = IO(Output(UInt(4.W)))
  switch (state) {
";

/// Compiles a module whose statements are `body`, with `Top.scala` in `sources/`, and returns its errors.
fn get_errors(body: &str) -> String {
    let directory = TestDirectory::with_circuit(&format!(
        "FIRRTL version 4.0.0
circuit Top :
  module Buffer :
    input in : UInt<1>
    output out : UInt<1>
    connect out, in
  public module Top :
    input state : UInt<2>
    input enable : UInt<1>
    output out : UInt<4> @[Top.scala 2:15]
{body}"
    ));
    directory.write_file("sources/Top.scala", SCALA_SOURCE);
    directory.run_command("firtool top.fir --include-dir sources").expect_failure("error")
}

/// Returns a `switch` on `state` with the four cases, each of which has the statement that `get_statement` returns.
fn format_switch(get_statement: impl Fn(usize) -> &'static str) -> String {
    let mut text = String::new();
    for value in 0..4 {
        let indent = "  ".repeat(value + 2);
        if value > 0 {
            text += &format!("{}else :\n", &indent[2..]);
        }
        text += &format!("{indent}node _T_{value} = eq(UInt<2>({value}), asUInt(state)) @[Top.scala 3:3]\n");
        text += &format!("{indent}when _T_{value} : @[Top.scala 3:3]\n{indent}  {}\n", get_statement(value));
    }
    text
}

#[test]
fn shows_scala_line_of_every_label_with_resolved_path() {
    let errors = get_errors(&format_switch(|_| "connect out, state"));
    assert!(errors.starts_with("sources/Top.scala:2:15: error"), "{errors}");
    let expected = ["sink \"out\" not fully initialized", "2 │ val out = IO", "[sources/Top.scala:3:3]", "3 │ switch"];
    assert_contains(&errors, &expected);
    assert_contains(&errors, &["!top.fir", "!_T", "!eq("]);
}

#[test]
fn suggests_default_before_switch() {
    let errors = get_errors(&format_switch(|_| "connect out, state"));
    assert_contains(&errors, &["when `state` is none of 0, 1, 2, 3", "a default before the `switch`", "!`else`"]);
}

#[test]
fn recognizes_switch_case_with_casts_and_several_values() {
    let errors = get_errors(
        "    node _T = asUInt(asSInt(UInt<2>(1)))
    node _T_1 = eq(_T, asUInt(state))
    node _T_2 = eq(asUInt(UInt<2>(2)), asUInt(state))
    node _T_3 = or(_T_1, _T_2)
    when _T_3 :
      connect out, state
",
    );
    assert_contains(&errors, &["when `state` is none of 1, 2", "a default before the `switch`"]);
}

#[test]
fn suggests_else_for_when() {
    let errors = get_errors("    when eq(state, UInt(0)) :\n      connect out, state\n");
    assert_contains(&errors, &["add an `else`", "!switch`"]);
}

#[test]
fn names_no_temporary_in_deep_condition() {
    let nodes: String = (1..9).map(|index| format!("    node _T_{index} = not(_T_{})\n", index - 1)).collect();
    let body = format!("    node _T_0 = enable\n{nodes}    when _T_8 : @[Top.scala 3:3]\n      connect out, state\n");
    assert_contains(&get_errors(&body), &["nothing drives `out` when `not(", "!_T"]);
}

#[test]
fn names_no_generated_wire() {
    let wire = "    wire _out_WIRE_1 : UInt<4> @[Top.scala 3:3]\n    connect out, _out_WIRE_1 @[Top.scala 2:15]\n";
    assert_contains(&get_errors(wire), &["sink \"(unnamed wire)\"", "!_WIRE"]);
    let errors = get_errors(&format!("{wire}    connect _out_WIRE_1, out\n"));
    assert_contains(&errors, &["loop: out -> out", "!_WIRE"]);
}

#[test]
fn suggests_splitting_wire_if_no_bit_depends_on_itself() {
    let bodies = [
        "connect out, cat(and(bits(out, 2, 0), state), enable)",
        "connect out, or(shr(out, 1), state)",
        "connect out, cat(tail(add(bits(out, 2, 0), state), 1), enable)",
        "connect out, cat(mux(bits(out, 0, 0), state, UInt<3>(0)), enable)",
        "inst buffer of Buffer\n    connect buffer.in, bits(out, 0, 0)\n    connect out, cat(buffer.out, enable)",
    ];
    for body in bodies {
        assert_contains(&get_errors(&format!("    {body}\n")), &["into a `Vec` or separate wires", "!register"]);
    }
}

#[test]
fn suggests_register_if_a_bit_depends_on_itself() {
    let bodies = [
        "connect out, cat(bits(out, 2, 0), bits(out, 3, 3))",
        "connect out, cat(orr(out), enable)",
        "connect out, or(shr(out, 1), shl(bits(out, 2, 0), 1))",
        "connect out, shr(add(out, state), 1)",
        "inst buffer of Buffer\n    connect buffer.in, bits(out, 1, 1)\n    connect out, cat(buffer.out, enable)",
    ];
    for body in bodies {
        assert_contains(&get_errors(&format!("    {body}\n")), &["put a register on the path", "!`Vec`"]);
    }
}
