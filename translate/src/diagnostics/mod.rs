//! Resolves the spans of diagnostics to source locations, and renders diagnostics as text or JSON.

mod flag_hints;
mod human;
mod line_index;
mod locator;

use std::fmt::Write;

use fircone_base::Diagnostic;
use serde_json::json;

use crate::{Input, LocationMode, Options};
use line_index::{LineIndex, SourceExcerpt};

/// The maximum number of diagnostics that get a spelling suggestion, each of which searches all names in scope.
const MAX_SUGGESTIONS: usize = 100;

/// The output format of diagnostics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticFormat {
    /// Plain text with source excerpts and help.
    Human,
    /// [`DiagnosticFormat::Human`] with ANSI colors.
    Color,
    /// One line per diagnostic: `file:line:column: error: text`.
    Short,
    /// One JSON object per line.
    Json,
}

/// Whether a diagnostic fails the compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Severity {
    Error,
    Warning,
}

/// The diagnostics of one compilation, in source order.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// The first diagnostics, up to [`Options::error_limit`].
    pub shown: Vec<ResolvedDiagnostic>,
    /// The number of diagnostics beyond that limit.
    pub omitted: usize,
}

/// An error or warning with its source locations resolved, which can be rendered without the input.
#[derive(Clone, Debug)]
pub struct ResolvedDiagnostic {
    /// The stable diagnostic code, such as `unknown-name`.
    pub code: &'static str,
    /// Whether this is an error or a warning.
    pub severity: Severity,
    /// The description of the problem.
    pub message: String,
    /// The suggested fix.
    pub help: Option<String>,
    /// The related source ranges. The first is the primary one.
    pub labels: Vec<ResolvedLabel>,
}

/// A range of the input, with a message.
#[derive(Clone, Debug)]
pub struct ResolvedLabel {
    /// The start of the range.
    pub place: SourceLocation,
    /// The length of the range in bytes.
    pub length: usize,
    /// The label text, which may be empty.
    pub message: String,
    /// The location in the generator's source, such as a Scala file, that the statement's `@[...]` locator names.
    pub origin: Option<SourceLocation>,
}

/// A position in a source file. Lines and columns count from one, and columns count characters.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct SourceLocation {
    pub file: String,
    pub line: u64,
    pub column: u64,
    /// The source text at this position, if the file can be read.
    excerpt: Option<SourceExcerpt>,
}

impl Diagnostics {
    /// Sorts `diagnostics`, removes duplicates, and resolves those within the error limit against `input`.
    pub(crate) fn new(
        mut diagnostics: Vec<Diagnostic>,
        severity: Severity,
        input: &Input<'_>,
        options: &Options,
    ) -> Diagnostics {
        // The message breaks ties, since threads report errors in any order.
        diagnostics.sort_by(|lhs, rhs| {
            (lhs.get_primary_offset(), &lhs.message).cmp(&(rhs.get_primary_offset(), &rhs.message))
        });
        diagnostics.dedup();
        let total_count = diagnostics.len();
        if options.error_limit > 0 {
            diagnostics.truncate(options.error_limit);
        }
        for diagnostic in &mut diagnostics {
            flag_hints::apply_flag_hint(diagnostic);
        }
        for diagnostic in diagnostics.iter_mut().take(MAX_SUGGESTIONS) {
            diagnostic.resolve_suggestion();
        }
        let mut line_indexes: Vec<_> = input.sources().iter().map(LineIndex::new).collect();
        let shown = diagnostics.iter().map(|diagnostic| ResolvedDiagnostic {
            labels: resolve_labels(diagnostic, &mut line_indexes, options),
            ..ResolvedDiagnostic::from_diagnostic(diagnostic, severity)
        });
        Diagnostics { shown: shown.collect(), omitted: total_count - diagnostics.len() }
    }

    /// Returns the error `diagnostic`, which has no span, at the first source location of `locator` if it has one.
    pub(crate) fn from_locator(diagnostic: &Diagnostic, locator: &str, options: &Options) -> Diagnostics {
        let mut resolved = ResolvedDiagnostic::from_diagnostic(diagnostic, Severity::Error);
        if let Some(mut location) = locator::parse_first_location(locator) {
            locator::resolve_source_file(&mut location, &options.include_directories);
            let length = location.excerpt.as_ref().map_or(0, |excerpt| excerpt.highlight_range.len());
            resolved.labels.push(ResolvedLabel { place: location, length, message: String::new(), origin: None });
        }
        Diagnostics { shown: vec![resolved], omitted: 0 }
    }

    /// Renders the diagnostics in `format`. Each one ends in a newline.
    pub fn render_to_string(&self, format: DiagnosticFormat) -> String {
        let rendered = self.shown.iter().map(|diagnostic| match format {
            DiagnosticFormat::Human | DiagnosticFormat::Color => {
                human::render_diagnostic(diagnostic, format == DiagnosticFormat::Color)
            }
            DiagnosticFormat::Short => diagnostic.format_short() + "\n",
            DiagnosticFormat::Json => diagnostic.to_json().to_string() + "\n",
        });
        let is_human = matches!(format, DiagnosticFormat::Human | DiagnosticFormat::Color);
        let mut text = rendered.collect::<Vec<_>>().join(if is_human { "\n" } else { "" });
        if self.omitted > 0 && is_human {
            let _infallible = writeln!(text, "\nnote: {} more not shown; `--error-limit=0` shows all", self.omitted);
        }
        text
    }
}

/// Resolves the labels of `diagnostic` in `line_indexes`, one per input file. Skips a label whose file is unreadable.
fn resolve_labels(
    diagnostic: &Diagnostic,
    line_indexes: &mut [LineIndex<'_>],
    options: &Options,
) -> Vec<ResolvedLabel> {
    let mut labels = Vec::new();
    for label in &diagnostic.labels {
        if let Some(line_index) = line_indexes.iter_mut().rfind(|index| index.start_offset() <= label.span.start)
            && let Ok(mut resolved) = line_index.resolve_label(label)
        {
            if options.location_mode == LocationMode::Firrtl {
                resolved.origin = None;
            }
            if let Some(origin) = &mut resolved.origin {
                locator::resolve_source_file(origin, &options.include_directories);
            }
            labels.push(resolved);
        }
    }
    labels
}

impl ResolvedDiagnostic {
    /// Converts `diagnostic` without its labels.
    pub(crate) fn from_diagnostic(diagnostic: &Diagnostic, severity: Severity) -> ResolvedDiagnostic {
        ResolvedDiagnostic {
            code: diagnostic.code.name(),
            severity,
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            labels: Vec::new(),
        }
    }

    /// Returns the location of the primary label: the one in its `@[...]` locator if it has one, or else in the input.
    pub fn get_primary_location(&self) -> Option<&SourceLocation> {
        self.labels.first().map(|label| label.origin.as_ref().unwrap_or(&label.place))
    }

    /// Returns `file:line:column: ` for the primary location, or an empty string if there is none.
    fn format_location_prefix(&self) -> String {
        self.get_primary_location().map_or(String::new(), |location| format!("{location}: "))
    }

    fn format_short(&self) -> String {
        let prefix = self.format_location_prefix();
        sanitize_control_characters(&format!("{prefix}{}: {}", self.severity.as_str(), self.message))
    }

    fn to_json(&self) -> serde_json::Value {
        let labels = self.labels.iter().map(|label| {
            let mut object = label.place.to_json();
            object["length"] = json!(label.length);
            object["message"] = json!(label.message);
            object["origin"] = json!(label.origin.as_ref().map(SourceLocation::to_json));
            object
        });
        json!({
            "code": self.code,
            "severity": self.severity.as_str(),
            "message": self.message,
            "help": self.help,
            "labels": labels.collect::<Vec<_>>(),
        })
    }
}

impl SourceLocation {
    pub(crate) fn to_json(&self) -> serde_json::Value {
        json!({"file": self.file, "line": self.line, "column": self.column})
    }
}

impl Severity {
    fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

impl std::fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Returns `text` on one line, without control characters, which a terminal would interpret.
fn sanitize_control_characters(text: &str) -> String {
    let sanitize = |character: char| match character {
        _ if !character.is_control() => character,
        _ if character.is_whitespace() => ' ',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(sanitize).collect()
}
