//! The library's error type.

use std::io;
use std::path::Path;

use fircone_base::{Code, Diagnostic};

use crate::diagnostics::{DiagnosticFormat, Diagnostics, ResolvedDiagnostic, Severity};

/// The cause of a failed compilation.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input, the options or the result of a custom pass is invalid.
    #[error("{}", .0.render_to_string(DiagnosticFormat::Human))]
    Diagnostics(Diagnostics),
    /// A file or stream cannot be read or written.
    #[error("cannot {action} {target}: {}", format_io_error(.source))]
    Io {
        /// `read` or `write`.
        action: &'static str,
        /// The path in quotes, or the name of the stream.
        target: String,
        /// The operating system error.
        source: io::Error,
    },
}

/// Returns the message of `error` without the `(os error N)` suffix.
pub(crate) fn format_io_error(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(&*text, |(message, _)| message).into()
}

impl Error {
    /// Returns a function that converts a failure to read `path`.
    pub(crate) fn map_read_error(path: &Path) -> impl Fn(io::Error) -> Error {
        move |source| Error::Io { action: "read", target: format!("`{}`", path.display()), source }
    }

    /// Returns a function that converts a failure to write `path`.
    pub(crate) fn map_write_error(path: &Path) -> impl Fn(io::Error) -> Error {
        move |source| Error::Io { action: "write", target: format!("`{}`", path.display()), source }
    }

    /// Converts the error to diagnostics. An I/O error becomes one diagnostic with the code `io`.
    pub fn into_reports(self) -> Diagnostics {
        match self {
            Error::Diagnostics(diagnostics) => diagnostics,
            Error::Io { .. } => Error::from(Diagnostic::new(Code::Io, self.to_string())).into_reports(),
        }
    }
}

/// Converts a diagnostic that has no source location.
impl From<Diagnostic> for Error {
    fn from(mut diagnostic: Diagnostic) -> Error {
        diagnostic.resolve_suggestion();
        Error::Diagnostics(Diagnostics {
            shown: vec![ResolvedDiagnostic::from_diagnostic(&diagnostic, Severity::Error)],
            omitted: 0,
        })
    }
}
