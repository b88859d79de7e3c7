use super::{find_declaration, format_inferred_type, infer_circuit, run_inference};
use crate::Code;

/// Returns two instances of a module with an abstract reset, driven by inputs of `first_type` and `second_type`.
fn format_modules(first_type: &str, second_type: &str) -> String {
    format!(
        "
  module Child :
    input clock : Clock
    input reset : Reset
    regreset state : UInt<1>, clock, reset, UInt<1>(0)
  module Top :
    input first_reset : {first_type}
    input second_reset : {second_type}
    inst first of Child
    inst second of Child
    connect first.reset, first_reset
    connect second.reset, second_reset"
    )
}

#[test]
fn propagates_reset_kind_through_instances() {
    for (reset_type, expected_async) in [("UInt<1>", false), ("AsyncReset", true)] {
        let circuit = infer_circuit(&format_modules(reset_type, "Reset"));
        let (child, register) = find_declaration(&circuit, "Child.state");
        let reset = child.find_register_reset(register).unwrap();
        assert_eq!(child.inferred.async_reset_ops.contains(&reset), expected_async);
        assert_eq!(format_inferred_type(&circuit, "Top.second_reset"), reset_type);
    }
}

#[test]
fn rejects_network_with_both_reset_kinds() {
    let (_, codes) = run_inference(&format_modules("UInt<1>", "AsyncReset"));
    assert_eq!(codes, [Code::ResetConflict]);
}

#[test]
fn rejects_public_inputs_without_concrete_reset() {
    let (_, codes) = run_inference(&format_modules("Reset", "Reset"));
    assert_eq!(codes, [Code::OpenPort, Code::OpenPort]);
}

#[test]
fn defaults_to_synchronous_reset() {
    let circuit = infer_circuit(
        "
  module Top :
    output reset : Reset
    invalidate reset",
    );
    assert_eq!(format_inferred_type(&circuit, "Top.reset"), "UInt<1>");
}
