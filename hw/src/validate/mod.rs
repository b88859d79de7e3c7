//! Validates a design that no front end has checked: one parsed from MLIR, or one that a custom pass has changed.
//!
//! The checks run in three steps, each of which relies on the one before: references between the design's tables,
//! the structural verifier, and the semantic rules, such as the absence of combinational loops.

mod references;
pub(crate) mod semantics;

use fircone_base::{Code, Diagnostic, Span};

use crate::{Design, IrStage, verify_design};

/// Checks that `design`, whose tables may have any content, is a legal design at `stage`.
///
/// # Errors
/// Returns the first structural error, or all semantic errors. A semantic error points at its module's declaration.
pub fn validate_design(design: &Design, stage: IrStage) -> Result<(), Vec<Diagnostic>> {
    references::check_references(design).map_err(|error| vec![error])?;
    if let Err(error) = verify_design(design, stage) {
        let mut diagnostic = Diagnostic::new(Code::OperandType, format!("invalid HW IR {error}"));
        if verify_design(design, IrStage::Raw).is_ok() {
            diagnostic = diagnostic.with_help("simplify each module that the pass has changed");
        }
        return Err(vec![diagnostic]);
    }
    let errors = semantics::check_design(design, stage, &|id, _| design.modules[id].declaration.unwrap_or_default());
    errors.into_result(()).map_err(|errors| errors.into_iter().map(relabel_module).collect())
}

/// Replaces the labels of `error`, which all have its module's span, with one. A module without a span gets none.
fn relabel_module(mut error: Diagnostic) -> Diagnostic {
    let labels = std::mem::take(&mut error.labels);
    match labels.first() {
        Some(label) if label.span != Span::default() => error.with_label(label.span, "in the HW IR of this module"),
        _ => error,
    }
}
