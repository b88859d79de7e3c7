use super::{format_inferred_type, infer_circuit, run_inference};
use crate::Code;

#[test]
fn infers_maximum_of_all_connections() {
    let circuit = infer_circuit(
        "
  module Top :
    input narrow : UInt<3>
    input wide : UInt<5>
    output sum : UInt
    output elements : UInt[2]
    connect sum, add(narrow, wide)
    connect sum, narrow
    connect elements[0], narrow
    connect elements[1], wide",
    );
    assert_eq!(format_inferred_type(&circuit, "Top.sum"), "UInt<6>");
    assert_eq!(format_inferred_type(&circuit, "Top.elements"), "UInt<5>[2]");
}

#[test]
fn infers_port_width_from_all_instances() {
    let circuit = infer_circuit(
        "
  module Child :
    output io : { flip request : SInt, response : SInt }
    connect io.response, shl(io.request, 2)
  module Top :
    inst first of Child
    inst second of Child
    connect first.io.request, SInt<7>(0)
    connect second.io.request, SInt<4>(0)",
    );
    assert_eq!(format_inferred_type(&circuit, "Child.io"), "{ flip request : SInt<7>, response : SInt<9> }");
}

/// Returns a module whose register `count` is driven by `next_value`.
fn format_counter(next_value: &str) -> String {
    format!(
        "
  module Top :
    input clock : Clock
    input step : UInt<4>
    reg count : UInt, clock
    connect count, {next_value}"
    )
}

#[test]
fn finds_least_fixed_point_of_cycle() {
    for (next_value, expected) in
        [("tail(add(count, step), 1)", "UInt<4>"), ("rem(add(count, step), UInt<20>(9))", "UInt<20>")]
    {
        let circuit = infer_circuit(&format_counter(next_value));
        assert_eq!(format_inferred_type(&circuit, "Top.count"), expected, "{next_value}");
    }
}

#[test]
fn rejects_diverging_cycle() {
    let (_, codes) = run_inference(&format_counter("add(count, step)"));
    assert_eq!(codes, [Code::UnboundedWidth]);
}

#[test]
fn reports_unconstrained_declaration_once() {
    let (_, codes) = run_inference(
        "
  module Top :
    input pair : { low : UInt, high : UInt }
    output result : UInt
    connect result, cat(pair.high, pair.low)",
    );
    assert_eq!(codes, [Code::UnknownWidth]);
}
