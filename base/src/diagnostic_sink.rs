//! Collects the errors of a compilation, and proves to later phases that one has been reported.
//!
//! Only a [`DiagnosticSink`] can create an [`ErrorReported`], and suppressing a cascading error requires one. A
//! compilation that suppresses an error, or continues with a placeholder value, is therefore certain to fail.

use crate::Diagnostic;

/// Proof that a [`DiagnosticSink`] has recorded an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ErrorReported(());

/// The errors of a compilation. Each parallel task fills its own sink, which the caller then appends.
#[derive(Debug, Default)]
#[must_use = "append the sink to another, or take its errors"]
pub struct DiagnosticSink {
    errors: Vec<Diagnostic>,
    /// Also set by a cascading error, whose cause may be in another task's sink.
    reported: Option<ErrorReported>,
}

impl DiagnosticSink {
    /// Records `error`, unless [`Diagnostic::caused_by`] marked it as the consequence of a reported error.
    #[cold]
    pub fn report(&mut self, error: Diagnostic) -> ErrorReported {
        if !error.is_cascading() {
            self.errors.push(error);
        }
        *self.reported.insert(ErrorReported(()))
    }

    /// Returns the value of `result`, or reports its error.
    pub fn report_on_error<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.report(error)).ok()
    }

    /// Moves the errors of `other` into this sink.
    pub fn append(&mut self, mut other: DiagnosticSink) {
        self.errors.append(&mut other.errors);
        self.reported = self.reported.or(other.reported);
    }

    /// Returns the proof if any error has been reported to this sink.
    pub fn has_errors(&self) -> Option<ErrorReported> {
        self.reported
    }

    /// Returns the number of recorded errors.
    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    /// Returns `value` if no error has been reported.
    ///
    /// # Errors
    /// The recorded errors, in the order of reporting.
    pub fn into_result<T>(self, value: T) -> Result<T, Vec<Diagnostic>> {
        if self.reported.is_none() { Ok(value) } else { Err(self.errors) }
    }
}

impl Extend<Diagnostic> for DiagnosticSink {
    fn extend<Errors: IntoIterator<Item = Diagnostic>>(&mut self, errors: Errors) {
        for error in errors {
            self.report(error);
        }
    }
}
