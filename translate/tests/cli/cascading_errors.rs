//! An error is suppressed only if it is the consequence of another error that is reported.

use serde_json::Value;

use crate::support::TestDirectory;

/// Modules that are legal as long as nothing instantiates them.
const UNINSTANTIATED_MODULES: [&str; 3] = [
    "  module Unused :\n    input x : UInt\n",
    "  module Unused :\n    input x : UInt\n    output y : UInt<8>\n    node n = tail(x, 2)\n    connect y, bits(n, 7, 0)\n",
    "  module Unused :\n    input x : UInt\n    inst child of Child\n    connect child.in, x\n",
];

/// Returns the error codes for a circuit with the extra `modules` and the statements `body` in its main module.
fn get_error_codes(modules: &str, body: &str, annotations: &str) -> Vec<String> {
    let statements: String = body.split("; ").map(|statement| format!("    {statement}\n")).collect();
    let circuit = format!(
        "FIRRTL version 4.0.0
circuit Top : %[[{annotations}]]
{modules}  module Child :
    input in : UInt
    output out : UInt
    connect out, in
  public module Top :
    input clock : Clock
    input a : UInt<4>
    inst child of Child
    connect child.in, a
{statements}"
    );
    let output =
        TestDirectory::with_circuit(&circuit).run_command("firtool top.fir --error-format=json --error-limit=0");
    let get_code = |line| serde_json::from_str::<Value>(line).unwrap()["code"].as_str().unwrap().to_owned();
    let codes: Vec<String> = output.stderr.lines().map(get_code).collect();
    assert_eq!(output.status, Some(i32::from(!codes.is_empty())), "{}", output.stderr);
    codes
}

#[test]
fn reports_same_errors_with_uninstantiated_module() {
    let cases: [(&str, &[&str]); 6] = [
        ("node n = bits(child.out, 3, 0)", &[]),
        ("node n = bits(child.out, 7, 0)", &["bit-range"]),
        ("when child.out : skip", &["operand-type"]),
        ("node n = intrinsic(circt_nonsense : UInt<1>, a)", &["intrinsic"]),
        ("intrinsic(circt_chisel_assert<format=\"%d %d\">, clock, orr(a), UInt<1>(1), a)", &["intrinsic"]),
        ("wire p : Probe<UInt<4>>; define p = probe(a); define p = probe(a)", &["probe"]),
    ];
    for (body, expected) in cases {
        for modules in [""].into_iter().chain(UNINSTANTIATED_MODULES) {
            assert_eq!(get_error_codes(modules, body, ""), expected, "{modules}{body}");
        }
    }
}

#[test]
fn suppresses_only_checks_of_derived_widths_after_width_error() {
    let causes: [(&str, &[&str]); 4] = [
        ("reg w : UInt, clock", &["unknown-width"]),
        ("reg w : UInt, clock; connect w, add(w, a)", &["unbounded-width"]),
        ("reg w : UInt, clock; connect w, a; connect w, missing", &["unknown-name"]),
        ("node w = tail(child.out, 5)", &["bit-range"]),
    ];
    for (cause, expected) in causes {
        let cascading = format!("{cause}; node derived = not(w); node n = bits(derived, 7, 0)");
        assert_eq!(get_error_codes("", &cascading, ""), expected, "{cause}");
        let independent = format!("{cascading}; node m = bits(child.out, 7, 0); intrinsic(circt_nonsense, w)");
        assert_eq!(get_error_codes("", &independent, ""), [expected, &["bit-range", "intrinsic"]].concat(), "{cause}");
    }
}

#[test]
fn checks_sibling_of_field_with_unknown_width() {
    let body =
        "reg r : { x : UInt, y : UInt }, clock; connect r.y, a; node n = bits(r.x, 7, 0); node m = bits(r.y, 7, 0)";
    assert_eq!(get_error_codes("", body, ""), ["unknown-width", "bit-range"]);
}

#[test]
fn reports_undriven_operand_of_rejected_node() {
    assert_eq!(
        get_error_codes("", "wire w : UInt<1>; node n = and(w, missing)", ""),
        ["uninitialised", "unknown-name"]
    );
}

#[test]
fn suppresses_annotation_error_only_for_rejected_target() {
    let dont_touch =
        |name| format!(r#"{{"class":"firrtl.transforms.DontTouchAnnotation","target":"~Top|Top>{name}"}}"#);
    assert_eq!(get_error_codes("", "node n = missing", &dont_touch("n")), ["unknown-name"]);
    assert_eq!(get_error_codes("", "node n = missing", &dont_touch("other")), ["annotation", "unknown-name"]);
}

#[test]
fn reports_per_module_error_limit() {
    let codes = get_error_codes("", &["connect child.in, missing"; 1100].join("; "), "");
    assert_eq!(codes.len(), 1001);
    assert_eq!(codes[1000], "limit");
}

#[test]
fn reports_misused_sequence_with_independent_error() {
    let body = "wire w : UInt<1>; node n = not(intrinsic(circt_ltl_delay<delay = 1, length = 0> : UInt<1>, orr(a)))";
    assert_eq!(get_error_codes("", body, ""), ["uninitialised", "intrinsic"]);
}
