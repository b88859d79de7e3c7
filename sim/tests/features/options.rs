//! Plusargs, layers, instance choices, and the size limit.

use std::fmt::Write;

use fircone_base::Code;
use fircone_hw::transform::FlattenOptions;
use fircone_sim::{SimulatorError, SimulatorOptions};

use crate::print_buffer::PrintBuffer;
use crate::{Testbench, compile_design, create_simulators, get_load_error, load_design};

#[test]
fn plusargs_reach_intrinsics_and_reader() {
    let design = compile_design(
        r#"
  extmodule Reader :
    output out : UInt<32>
    defname = plusarg_reader
    parameter FORMAT = "mask=%h"
    parameter DEFAULT = 9
    parameter WIDTH = 32
  public module Top :
    output is_verbose : UInt<1>
    output count : { found : UInt<1>, result : UInt<8> }
    output mask : UInt<32>
    inst reader of Reader
    connect mask, reader.out
    connect is_verbose, intrinsic(circt_plusargs_test<FORMAT = "verbose"> : UInt<1>)
    connect count, intrinsic(circt_plusargs_value<FORMAT = "count=%d"> : { found : UInt<1>, result : UInt<8> })"#,
    );
    let create_options = |plusargs: &str| SimulatorOptions {
        plusargs: plusargs.split(' ').map(String::from).collect(),
        ..Default::default()
    };
    for (plusargs, expected) in [
        ("verb counter=1", [0, 0, 0, 9]),
        ("verbose=0 count=12 count=13 mask=fF", [1, 1, 12, 255]),
        ("count=-1 mask=123456789", [0, 1, 255, 0x2345_6789]),
    ] {
        for mut simulator in create_simulators(&design, create_options(plusargs)) {
            let actual = ["is_verbose", "count_found", "count_result", "mask"].map(|name| simulator.get_signal(name));
            assert_eq!(actual, expected, "{plusargs}");
        }
    }
    let message = get_load_error(&design, &create_options("count=ten"));
    assert_eq!(message, "plusarg `+count=ten` does not match the format `count=%d`");
}

#[test]
fn disabled_layer_takes_its_nested_layers_and_instances() {
    let design = compile_design(
        r#"
  layer Outer, bind :
    layer Inner, inline :
  module Monitor :
    input clock : Clock
    printf(clock, UInt<1>(1), "monitor ")
  public module Top :
    input clock : Clock
    printf(clock, UInt<1>(1), "design ")
    layerblock Outer :
      inst monitor of Monitor
      connect monitor.clock, clock
      layerblock Inner :
        printf(clock, UInt<1>(1), "inner ")"#,
    );
    for (disabled_name, expected) in
        [("", &["design", "inner", "monitor"][..]), ("Inner", &["design", "monitor"]), ("Outer", &["design"])]
    {
        let disabled_layers = design.layers.keys().filter(|&id| design.layers[id].name == disabled_name).collect();
        let flatten = FlattenOptions { disabled_layers, ..FlattenOptions::default() };
        for mut simulator in create_simulators(&design, SimulatorOptions { flatten, ..Default::default() }) {
            let prints = PrintBuffer::attach_to(&mut simulator);
            simulator.run_cycles(1);
            let text = prints.get_text();
            let mut labels: Vec<&str> = text.split_whitespace().collect();
            labels.sort_unstable();
            assert_eq!(labels, expected);
        }
    }
}

#[test]
fn instance_choice_takes_selected_case_or_default() {
    let design = compile_design(
        "
  option Board :
    Fpga
    Asic
  module Slow :
    output speed : UInt<4>
    connect speed, UInt(1)
  module Fast :
    output speed : UInt<4>
    connect speed, UInt(2)
  public module Top :
    output speed : UInt<4>
    instchoice cell of Slow, Board :
      Fpga => Fast
    connect speed, cell.speed",
    );
    for (case, expected) in [(None, 1), (Some("Fpga"), 2), (Some("Asic"), 1)] {
        let selected_cases = case.map(|case| ("Board".into(), case.into())).into_iter().collect();
        let flatten = FlattenOptions { selected_cases, ..FlattenOptions::default() };
        for mut simulator in create_simulators(&design, SimulatorOptions { flatten, ..Default::default() }) {
            assert_eq!(simulator.get_signal("speed"), expected);
        }
    }
}

/// Asserts that a binary tree of `level_count` levels of instances, with one register of `width` bits in each leaf, is
/// rejected with a `limit` error.
fn assert_tree_exceeds_limit(level_count: u32, width: u32) {
    let ports = format!("    input clock : Clock\n    input x : UInt<{width}>\n    output y : UInt<{width}>");
    let mut body =
        format!("\n  module Level0 :\n{ports}\n    reg r : UInt<{width}>, clock\n    connect r, x\n    connect y, r\n");
    for level in 1..=level_count {
        let header = if level == level_count { "public module Top".into() } else { format!("module Level{level}") };
        writeln!(body, "  {header} :\n{ports}").unwrap();
        for (name, source) in [("first", "x"), ("second", "first.y")] {
            writeln!(body, "    inst {name} of Level{}", level - 1).unwrap();
            writeln!(body, "    connect {name}.clock, clock\n    connect {name}.x, {source}").unwrap();
        }
        writeln!(body, "    connect y, second.y").unwrap();
    }
    match load_design(&compile_design(&body), &SimulatorOptions::default()).err() {
        Some(SimulatorError::Transform(diagnostic)) => assert_eq!(diagnostic.code, Code::Limit),
        error => panic!("expected a `limit` error, found {error:?}"),
    }
}

#[test]
fn exponential_hierarchy_exceeds_limit() {
    assert_tree_exceeds_limit(40, 1);
}

#[test]
fn state_of_two_gibibytes_exceeds_limit() {
    assert_tree_exceeds_limit(11, 1 << 23);
}
