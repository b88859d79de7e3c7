//! Very large and deeply nested circuits compile, and those that exceed a limit are rejected.

mod expansion;
mod memory_cap;

use crate::support::{ProcessOutput, TestDirectory, assert_contains};

fn compile_body(body: &str, flags: &str) -> ProcessOutput {
    let ports = "    input clock : Clock\n    input a : UInt<64>\n    input c : UInt<1>\n    output y : UInt<64>\n";
    TestDirectory::with_circuit(&format!("circuit Top :\n  module Top :\n{ports}{body}\n"))
        .run_command(&format!("circt-translate top.fir {flags}"))
}

const OUTPUT_FLAGS: [&str; 5] = ["--emit-verilog", "--parse-fir", "--emit-fir", "--emit-hw", "--emit-dot --module Top"];

#[test]
fn compiles_expressions_and_whens_of_depth_20_000() {
    let expression = format!("    connect y, {}a{}", "xor(tail(add(".repeat(7000), ", a), 1), a)".repeat(7000));
    let chain: String = (0..20_000)
        .map(|index| format!("    else when eq(a, UInt({index})) :\n      connect y, UInt({})\n", index * 3))
        .collect();
    for body in [expression, format!("    connect y, a\n    when c :\n      skip\n{chain}")] {
        for flags in OUTPUT_FLAGS {
            assert_contains(&compile_body(&body, flags).expect_success(), &["Top"]);
        }
    }
}

#[test]
fn compiles_hierarchy_of_depth_10_000() {
    let format_level = |index: u32| {
        format!(
            "    inst i of M{index}\n    i.a <= a\n    y <= not(i.y)\n  module M{index} :\n    input a : UInt<64>\n    output y : UInt<64>\n"
        )
    };
    let body = (0..10_000).map(format_level).collect::<String>() + "    y <= a";
    assert_contains(&compile_body(&body, "--emit-verilog").expect_success(), &["module M9999("]);
}

#[test]
fn compiles_very_wide_register_and_very_deep_memory() {
    let wide = "    reg r : UInt<1000000>, clock\n    connect r, cat(not(r), a)\n    connect y, head(r, 64)";
    assert_contains(&compile_body(wide, "--emit-verilog").expect_success(), &["reg [999999:0] r;"]);
    let deep = "    cmem m : UInt<64>[2147483648]\n    infer mport w = m[a], clock\n    w <= a\n    infer mport r = m[c], clock\n    y <= r";
    assert_contains(&compile_body(deep, "--emit-verilog").expect_success(), &["Memory[0:2147483647]"]);
}

#[test]
fn rejects_excessive_width_length_and_depth() {
    let too_deep = format!("connect y, {}a{}", "not(".repeat(100_001), ")".repeat(100_001));
    for line in
        ["wire w : UInt<99999999999>", "wire w : UInt<1>[1000000000][1000000000]", "connect y, dshl(a, a)", &too_deep]
    {
        compile_body(&format!("    {line}"), "--emit-verilog").expect_failure("error[limit]");
    }
}

#[test]
fn rejects_out_of_range_integer_parameters() {
    for statement in [
        "stop(clock, c, 4294967296)",
        "stop(clock, c, -2147483649)",
        "node n = intrinsic(circt_clock_div<POW_2 = 65> : Clock, clock)",
        "node n = intrinsic(circt_ltl_delay<delay = 4294967297> : UInt<1>, c)",
        "node n = intrinsic(circt_ltl_repeat<base = 1, more = 1073741825> : UInt<1>, c)",
    ] {
        compile_body(&format!("    connect y, a\n    {statement}"), "--emit-verilog").expect_failure("[limit]");
    }
    assert_contains(
        &compile_body("    connect y, a\n    stop(clock, c, -1)", "--emit-verilog").expect_success(),
        &["$fatal"],
    );
    assert_contains(
        &compile_body("    connect y, a\n    stop(clock, c, 4294967295)", "--emit-fir").expect_success(),
        &["4294967295"],
    );
}
