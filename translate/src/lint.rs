//! Optional checks of the optimized design.

use fircone_base::{Code, Diagnostic, DiagnosticSink};
use fircone_hw::{AssertionKind, Design, Node, StatementKind};

/// Reports each assertion in `design` that is always enabled and always false.
pub(crate) fn report_static_assertions(design: &Design, errors: &mut DiagnosticSink) {
    for module in design.modules.values() {
        for statement in &module.statements {
            if matches!(statement.kind, StatementKind::Assertion { kind: AssertionKind::Assert, .. })
                && module.nodes[statement.enable] == Node::Constant(1)
                && module.nodes[statement.arguments[0]] == Node::Constant(0)
            {
                let location = match &module.texts[statement.origin.location] {
                    "" => String::new(),
                    location => format!(" ({location})"),
                };
                let message = format!("an assertion in module `{}` is always false{location}", module.name);
                errors.report(
                    Diagnostic::new(Code::StaticAssertion, message).with_help("fix its predicate or its enable"),
                );
            }
        }
    }
}
