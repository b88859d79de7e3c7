//! Collects the diagnostics of one module, and suppresses cascading width errors.
//!
//! An operation whose width could not be determined gets a placeholder width. A width check reports an error only if
//! none of the widths involved derives from a placeholder.

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ErrorReported};
use rustc_hash::FxHashMap;

use crate::ir::{Module, OpId, OpKind, UnknownWidth};

/// The diagnostic sink of one module.
pub(super) struct ErrorReporter<'a> {
    source: &'a Module,
    sink: DiagnosticSink,
    /// The cause of each placeholder width.
    unknown_widths: FxHashMap<OpId, UnknownWidth>,
    /// The number of operations that `unknown_widths` has been propagated to.
    propagated_count: usize,
}

impl<'a> ErrorReporter<'a> {
    pub(super) fn new(source: &'a Module) -> ErrorReporter<'a> {
        let unknown_widths = source.inferred.unknown_widths.iter().copied().collect();
        ErrorReporter { source, sink: DiagnosticSink::default(), unknown_widths, propagated_count: 0 }
    }

    pub(super) fn into_sink(self) -> DiagnosticSink {
        self.sink
    }

    /// Reports `error`, which depends on no inferred width.
    #[cold]
    pub(super) fn report_error(&mut self, error: Diagnostic) -> ErrorReported {
        self.sink.report(error)
    }

    /// Reports `error`, found at `op`, about the widths of `checked_ops`, unless one of those is a placeholder.
    ///
    /// Returns the reason why lowering may continue with a placeholder result.
    #[cold]
    pub(super) fn report_width_error(&mut self, op: OpId, checked_ops: &[OpId], error: Diagnostic) -> UnknownWidth {
        self.propagate_unknown_widths(op);
        match self.find_cause(checked_ops) {
            Some(cause) => cause,
            None => UnknownWidth::Poisoned(self.report_error(error)),
        }
    }

    /// Calls [`Self::report_width_error`] for the widths of `op` and its operands.
    #[cold]
    pub(super) fn report_operand_error(&mut self, op: OpId, error: Diagnostic) -> UnknownWidth {
        let mut checked_ops = self.collect_operands(op);
        checked_ops.push(op);
        self.report_width_error(op, &checked_ops, error)
    }

    /// Records that the width of `op` is a placeholder.
    pub(super) fn record_unknown_width(&mut self, op: OpId, cause: UnknownWidth) {
        self.unknown_widths.insert(op, cause);
    }

    /// Marks each expression before `end` whose width derives from a placeholder.
    fn propagate_unknown_widths(&mut self, end: OpId) {
        for op in (self.propagated_count..end.index()).map(OpId::new) {
            if self.source.get_type(op).has_uninferred()
                && matches!(self.source.get_op_kind(op), OpKind::PrimOp(_) | OpKind::Node(_))
                && let Some(cause) = self.find_cause(&self.collect_operands(op))
            {
                self.record_unknown_width(op, cause);
            }
        }
        self.propagated_count = self.propagated_count.max(end.index());
    }

    fn find_cause(&self, ops: &[OpId]) -> Option<UnknownWidth> {
        ops.iter().find_map(|op| self.unknown_widths.get(op).copied())
    }

    fn collect_operands(&self, op: OpId) -> Vec<OpId> {
        let mut operands = Vec::new();
        self.source.visit_operands(op, |operand| operands.push(operand));
        operands
    }
}
