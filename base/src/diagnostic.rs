//! Diagnostics with source spans and help text. The driver attaches the source text and renders them.

use crate::{Candidates, Code, ErrorReported};

/// A range of bytes in the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u64,
    /// The length in bytes. Zero denotes the statement at `start`: the rest of the line, up to its locator.
    pub length: u32,
}

impl Span {
    /// Returns the span of the statement or declaration at offset `start`.
    pub fn from_statement_start(start: u64) -> Span {
        Span { start, length: 0 }
    }
}

/// A message attached to a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The labeled bytes.
    pub span: Span,
    /// The label text, which may be empty.
    pub message: String,
}

/// An error in the input. The data is boxed to keep `Result<T, Diagnostic>` small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<DiagnosticData>);

/// The fields of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiagnosticData {
    /// The kind of error.
    pub code: Code,
    /// The description of the error, using source names.
    pub message: String,
    /// The labeled spans. The first is the primary location.
    pub labels: Vec<Label>,
    /// A suggested fix.
    pub help: Option<String>,
    /// The reported error that this one is a consequence of.
    cause: Option<ErrorReported>,
    /// An unknown name and the candidates for a spelling suggestion.
    misspelling: Option<(Box<str>, Candidates)>,
}

impl Diagnostic {
    /// Creates a diagnostic without labels.
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(DiagnosticData {
            code,
            message: message.into(),
            labels: Vec::new(),
            help: None,
            cause: None,
            misspelling: None,
        }))
    }

    /// Adds a label with `message` at `span`.
    #[cold]
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.0.labels.push(Label { span, message: message.into() });
        self
    }

    /// Sets the help text.
    #[cold]
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help = Some(help.into());
        self
    }

    /// Marks the error as a consequence of `cause`, if that is present. A sink does not record such an error.
    #[cold]
    pub fn caused_by(mut self, cause: Option<ErrorReported>) -> Diagnostic {
        self.0.cause = self.0.cause.or(cause);
        self
    }

    pub(crate) fn is_cascading(&self) -> bool {
        self.cause.is_some()
    }

    /// Calls [`Diagnostic::suggest_from`] with a copy of `names`, which must be few unless the error ends the phase.
    #[cold]
    pub fn with_suggestion<'a>(self, unknown_name: &str, names: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        self.suggest_from(unknown_name, names.into_iter().collect())
    }

    /// Records that `written` may misspell one of `candidates`, for [`Diagnostic::resolve_suggestion`].
    #[cold]
    pub fn suggest_from(mut self, unknown_name: &str, candidates: Candidates) -> Diagnostic {
        self.0.misspelling = Some((unknown_name.into(), candidates));
        self
    }

    /// Replaces the help with the closest candidate for the unknown name, if one is close enough.
    pub fn resolve_suggestion(&mut self) {
        if let Some((unknown_name, candidates)) = self.0.misspelling.take()
            && let Some(name) = candidates.find_closest(&unknown_name, self.get_primary_offset())
        {
            self.0.help = Some(format!("did you mean `{name}`?"));
        }
    }

    /// Returns the offset of the primary label, or zero if there is none, for sorting into source order.
    pub fn get_primary_offset(&self) -> u64 {
        self.labels.first().map_or(0, |label| label.span.start)
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = DiagnosticData;

    fn deref(&self) -> &DiagnosticData {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut DiagnosticData {
        &mut self.0
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Formats `count` followed by the singular or plural of `noun`, as in "1 bit" and "2 bits".
pub fn pluralize<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
