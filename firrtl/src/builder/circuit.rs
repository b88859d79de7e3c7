//! Checks on circuit-level declarations: the main module, layers and tests.

use fircone_base::{Diagnostic, ModuleId, Span};
use fircone_hw::legality::check_layer;
use fircone_hw::{Layer, LayerId};

use super::DiagnosticResult;
use crate::Code;
use crate::ir::{Circuit, CircuitDeclarations, ModuleKind};

/// Checks that `circuit` has a public module. `name_span` locates the circuit name.
pub fn check_main_module(circuit: &Circuit, name_span: Span) -> DiagnosticResult<()> {
    let signatures = &circuit.declarations.signatures;
    if signatures.values().any(|signature| signature.is_public) {
        return Ok(());
    }
    let message = format!("the circuit has no module named `{}` and no public module", circuit.name);
    let error = Diagnostic::new(Code::UnknownName, message).with_label(name_span, "");
    Err(error
        .with_help("name the circuit after its top module")
        .with_suggestion(&circuit.name, signatures.keys().map(String::as_str)))
}

/// Adds `layer` to `declarations`. A returned error has no source location.
pub fn add_layer(declarations: &mut CircuitDeclarations, layer: Layer) -> DiagnosticResult<LayerId> {
    if declarations.find_layer(layer.parent, &layer.name).is_some() {
        let error = Diagnostic::new(Code::DuplicateName, format!("duplicate declaration of `{}`", layer.name));
        return Err(error.with_help("rename one of the declarations"));
    }
    check_layer(&declarations.layers, &layer)?;
    declarations.layer_ids.insert((layer.parent, layer.name.clone()), declarations.layers.next_key());
    Ok(declarations.layers.push(layer))
}

/// Checks that a test can instantiate `module`. A returned error has no source location.
pub fn check_test_module(declarations: &CircuitDeclarations, module: ModuleId) -> DiagnosticResult<()> {
    if matches!(declarations[module].kind, ModuleKind::Module | ModuleKind::External(..)) {
        return Ok(());
    }
    Err(Diagnostic::new(Code::Instance, "the target of a test must be a module")
        .with_help("name a `module` or an `extmodule`"))
}
