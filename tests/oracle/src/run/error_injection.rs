//! Injects errors into a legal circuit, and checks that an uninstantiated module removes none of them.

use fastrand::Rng;
use fircone::Options;

use super::compiler::compile_design;
use super::{Failure, FailureKind};
use crate::Case;
use crate::circuit::{Annotation, Circuit, FIRST_MEMORY_PORT_NAME, Module, Name, Stmt, TextStyle};
use crate::random::choose_item;

/// Statements that are an error in any module, in the order of the phases that report them.
const ILLEGAL_STATEMENTS: &[&str] = &[
    // Parsing and type checking
    "node bad = add(UInt<1>(0),",
    "node bad = undeclared",
    "node bad = add(UInt<1>(0), SInt<1>(0))",
    "node bad = UInt<1>(0)\nconnect bad, UInt<1>(1)",
    "inst bad of Undeclared",
    // Inference
    "reg bad : UInt, asClock(UInt<1>(0))",
    "reg bad : UInt, asClock(UInt<1>(0))\nconnect bad, add(bad, UInt<1>(1))",
    "wire bad : Reset\nconnect bad, UInt<1>(0)\nconnect bad, asAsyncReset(UInt<1>(0))",
    // Lowering
    "wire bad : UInt\nconnect bad, UInt<4>(0)\nnode bad_bits = bits(bad, 7, 0)",
    "wire bad : UInt\nconnect bad, UInt<4>(0)\nnode bad_head = head(bad, 5)",
    "wire bad : UInt\nconnect bad, UInt<2>(0)\nwhen bad :\n  skip",
    "node bad = intrinsic(circt_undeclared : UInt<1>)",
    "intrinsic(circt_chisel_assert<format = \"%d\">, asClock(UInt<1>(0)), UInt<1>(0), UInt<1>(1))",
    "wire bad : UInt<1>",
    "reg varying : UInt<1>, asClock(UInt<1>(0))\n\
     regreset bad : UInt<1>, asClock(UInt<1>(0)), asAsyncReset(UInt<1>(0)), varying",
    // Combinational loops
    "wire bad : UInt<1>\nconnect bad, not(bad)",
];

/// Bodies of uninstantiated modules whose types cannot be inferred.
const UNINFERRED_BODIES: &[&str] = &[
    "input unused : UInt",
    "input unused : Reset",
    "input unused : {a : SInt, flip b : SInt}[2]\nconnect unused[0].b, unused[1].a\nconnect unused[1].b, unused[0].a",
    "input unused : UInt\noutput slice : UInt\nconnect slice, bits(unused, 7, 0)",
];

/// A name that no generated module declares.
const UNDECLARED_NAME: Name = FIRST_MEMORY_PORT_NAME - 1;

/// Adds one error to a random instantiated module of `circuit`, and returns that module's index.
fn inject_error(circuit: &mut Circuit, rng: &mut Rng) -> usize {
    let mut index = rng.usize(..circuit.modules.len());
    if circuit.modules[index].is_uninstantiated {
        index = circuit.get_top_index();
    }
    let module = &mut circuit.modules[index];
    match ILLEGAL_STATEMENTS.get(rng.usize(..=ILLEGAL_STATEMENTS.len())) {
        Some(statement) => module.body.push(Stmt::Verbatim(statement)),
        None => module.annotations.push(Annotation::WiringSink(UNDECLARED_NAME)),
    }
    index
}

/// Returns a module that has uninferred types, has an error of its own, or is a duplicate of `erroneous`.
fn generate_uninstantiated_module(erroneous: &Module, rng: &mut Rng) -> Module {
    let has_instance = erroneous.collect_stmts().iter().any(|stmt| matches!(stmt, Stmt::Instance { .. }));
    let module = match rng.u8(..4) {
        // A further instance would take part in the inference of the instantiated module.
        0 if !has_instance => Module { annotations: Vec::new(), ..erroneous.clone() },
        1 => Module { body: vec![Stmt::Verbatim(choose_item(rng, ILLEGAL_STATEMENTS))], ..Module::default() },
        _ => Module { body: vec![Stmt::Verbatim(choose_item(rng, UNINFERRED_BODIES))], ..Module::default() },
    };
    Module { is_uninstantiated: true, ..module }
}

/// Returns the code and the message of each error in the FIRRTL `source`.
fn collect_errors(source: &str) -> Vec<String> {
    let Err(error) = compile_design(source, &Options { error_limit: 0, ..Options::default() }) else {
        return Vec::new();
    };
    error.into_reports().shown.iter().map(|report| format!("{}: {}", report.code, report.message)).collect()
}

/// Checks that an error injected into `case` is reported, with and without uninstantiated modules.
pub fn check_error_preservation(case: &Case) -> Result<(), Failure> {
    let mut rng = Rng::with_seed(!case.seed);
    let mut circuit = case.circuit.clone();
    let erroneous_index = inject_error(&mut circuit, &mut rng);
    let added = generate_uninstantiated_module(&circuit.modules[erroneous_index], &mut rng);
    circuit.modules.insert(circuit.get_top_index(), added);

    let base_source = circuit.format_text(TextStyle { omit_uninstantiated_modules: true, ..TextStyle::default() });
    let expected_errors = collect_errors(&base_source);
    if expected_errors.is_empty() {
        let failure = Failure::new(FailureKind::Mismatch, "the injected error is not reported");
        return Err(failure.with_attachment("the erroneous circuit", &base_source));
    }
    let source = circuit.to_string();
    let actual_errors = collect_errors(&source);
    match expected_errors.iter().find(|error| !actual_errors.contains(error)) {
        None => Ok(()),
        Some(error) => {
            let failure = Failure::new(FailureKind::Mismatch, format!("an uninstantiated module removes `{error}`"));
            Err(failure.with_attachment("the erroneous circuit", &source))
        }
    }
}
