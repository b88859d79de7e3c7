//! Tests of single passes: each parses a circuit, runs the pass, and asserts on the IR.

mod dedup;
mod reset_inference;
mod width_inference;

use fircone_base::source::InMemorySource;
use fircone_base::{Code, DiagnosticSink};

use crate::ir::{Circuit, Module, OpId};
use crate::{infer_widths_and_resets, parse_circuit};

/// Parses `modules` as the body of the circuit `Top` and runs inference. Returns the circuit and inference's error codes.
fn run_inference(modules: &str) -> (Circuit, Vec<Code>) {
    let source = InMemorySource(format!("FIRRTL version 3.3.0\ncircuit Top :{modules}\n"));
    let mut errors = DiagnosticSink::default();
    let mut circuit = parse_circuit(&source, &mut errors);
    assert_eq!(errors.into_result(()), Ok(()));
    let mut errors = DiagnosticSink::default();
    infer_widths_and_resets(&mut circuit, &mut errors);
    let diagnostics = errors.into_result(()).err().unwrap_or_default();
    (circuit, diagnostics.iter().map(|diagnostic| diagnostic.code).collect())
}

/// Runs [`run_inference`], and asserts that it reports no error.
fn infer_circuit(modules: &str) -> Circuit {
    let (circuit, codes) = run_inference(modules);
    assert_eq!(codes, []);
    circuit
}

/// Returns the module and the declaration that `path`, of the form `Module.name`, refers to.
fn find_declaration<'a>(circuit: &'a Circuit, path: &str) -> (&'a Module, OpId) {
    let (module_name, name) = path.split_once('.').unwrap();
    let module = &circuit.modules[circuit.declarations.find_module(module_name).unwrap()];
    let mut ops = module.body.ops.keys();
    (module, ops.find(|&op| module.get_op_kind(op).is_declaration() && module.get_name(op) == name).unwrap())
}

/// Formats the inferred type of the declaration at `path`.
fn format_inferred_type(circuit: &Circuit, path: &str) -> String {
    let (module, op) = find_declaration(circuit, path);
    circuit.declarations.display_type(module.get_inferred_type(&circuit.declarations.types, op)).to_string()
}
