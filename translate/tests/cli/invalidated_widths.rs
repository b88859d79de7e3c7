//! `invalidate` gives width 0 to the leaves that it drives, but not to an input of the module.

use crate::support::{ProcessOutput, TestDirectory, assert_contains};

fn compile_modules(modules: &str) -> ProcessOutput {
    TestDirectory::with_circuit(&format!("FIRRTL version 4.0.0\ncircuit Top :{modules}\n"))
        .run_command("firtool top.fir")
}

#[test]
fn source_leaf_of_an_uninstantiated_module_keeps_an_unknown_width() {
    for port in ["output io : { flip a : UInt, b : UInt }[2]", "input io : { a : UInt, flip b : UInt }[2]"] {
        for target in ["io", "io[1]", "io[index]"] {
            let modules = format!(
                "
  module Unused :
    input index : UInt<1>
    {port}
    invalidate {target}
    connect io[0].b, bits(io[0].a, 3, 0)
    connect io[1].b, UInt(0)
  public module Top :"
            );
            assert_contains(&compile_modules(&modules).expect_success(), &["module Top", "!Unused"]);
        }
    }
}

#[test]
fn driven_leaves_get_width_zero() {
    let modules = "
  module Child :
    input in : UInt
    output io : { flip a : UInt, b : UInt }
    invalidate io
  public module Top :
    output out : UInt<4>
    inst child of Child
    invalidate child
    wire w : { flip a : UInt, b : UInt }
    invalidate w
    connect out, cat(UInt<1>(1), cat(cat(w.a, w.b), cat(child.in, cat(child.io.a, child.io.b))))";
    assert_contains(&compile_modules(modules).expect_success(), &["assign out = 4'h1;"]);
}
