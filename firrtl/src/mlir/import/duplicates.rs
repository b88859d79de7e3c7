//! Finds the duplicate names in a module that MLIR's syntax allows and FIRRTL does not.

use fircone_base::{DiagnosticSink, Span};
use fircone_hw::legality::check_distinct_names;
use rustc_hash::FxHashMap;

use crate::builder::make_duplicate_name_error;
use crate::ir::{Module, ModuleKind, OpKind};

/// Returns an error for each repeated name of a declaration, a parameter or a case in `module`, whose kind is `kind`.
pub(super) fn find_duplicate_names(module: &Module, kind: &ModuleKind) -> DiagnosticSink {
    let mut errors = DiagnosticSink::default();
    let parameters = match kind {
        ModuleKind::External(external, _) => &external.parameters[..],
        ModuleKind::Intrinsic(_, parameters) => parameters,
        _ => &[],
    };
    if let Err(error) = check_distinct_names("parameter", parameters) {
        errors.report(error.with_label(Span::from_statement_start(module.source_offset), ""));
    }
    let mut declarations = FxHashMap::default();
    for op in module.body.ops.keys() {
        let result = match module.get_op_kind(op) {
            OpKind::Intrinsic(index) => {
                check_distinct_names("parameter", &module.body.intrinsics[index as usize].parameters)
            }
            OpKind::Instance(index) if let Some(choice) = &module.body.instances[index as usize].choice => {
                check_distinct_names("case", &choice.cases)
            }
            _ => Ok(()),
        };
        errors.extend(result.err().map(|error| error.with_label(module.get_span(op), "")));
        if module.get_op_kind(op).is_declaration()
            && !module.get_name(op).is_empty()
            && let Some(first) = declarations.insert(module.get_name(op), op)
        {
            errors.report(make_duplicate_name_error(module.get_name(op), module.get_span(op), module.get_span(first)));
        }
    }
    errors
}
