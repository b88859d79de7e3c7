//! Checks that no signal crosses between two domains of one kind, such as two clock domains.
//!
//! Each kind of domain is checked on its own, bottom-up over the modules. Within a module, the operands and the result
//! of an operation share one domain, so the check is unification. Only `unsafe_domain_cast` changes a value's domain.
//! The check changes nothing in the circuit: domains generate no hardware.

mod body;
mod drivers;
mod ports;
mod unifier;

use cranelift_entity::SecondaryMap;
use fircone_base::DiagnosticSink;

use self::body::BodyChecker;
use crate::ir::{Circuit, ModuleKind};

/// Which ports may omit their domain associations, which are then inferred. Those of an external module never may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DomainMode {
    /// No port. Every domain port must also be driven explicitly.
    Check,
    /// The ports of private modules.
    Infer,
    /// The ports of private and public modules.
    InferAll,
}

/// Reports the illegal domain crossings and missing associations of `circuit`, except for the kinds in `skipped_kinds`.
///
/// Does nothing after an earlier error, since a rejected statement may have defined a domain.
pub fn check_domains(circuit: &Circuit, mode: DomainMode, skipped_kinds: &[String], errors: &mut DiagnosticSink) {
    let kinds = &circuit.declarations.domain_kinds;
    if kinds.is_empty() || errors.has_errors().is_some() {
        return;
    }
    let instance_graph = circuit.build_instance_graph();
    for kind in kinds.keys().filter(|kind| !skipped_kinds.contains(kind)) {
        let mut summaries = SecondaryMap::new();
        for &id in instance_graph.post_order() {
            let signature = &circuit.declarations[id];
            if matches!(signature.kind, ModuleKind::Module | ModuleKind::External(..)) {
                let mut checker = BodyChecker::new(circuit, id, kind, &summaries, errors);
                checker.check_body();
                summaries[id] = checker.check_ports(signature, mode);
            }
        }
    }
}
