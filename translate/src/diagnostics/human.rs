//! Renders a diagnostic with its source excerpts, using miette.

use std::fmt::Display;

use fircone_base::Code;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use super::{ResolvedDiagnostic, Severity, SourceLocation, sanitize_control_characters};

/// The errors in the FIRRTL text itself, which the generator's source line alone does not explain.
const FIRRTL_TEXT_CODES: [Code; 4] = [Code::Syntax, Code::Indentation, Code::UnknownName, Code::DuplicateName];

/// Returns `diagnostic` as multi-line text, with ANSI colors if `use_color` is set.
pub(super) fn render_diagnostic(diagnostic: &ResolvedDiagnostic, use_color: bool) -> String {
    let mut theme = if use_color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    // Replace miette's icon with the `file:line:column: error` prefix that editors parse.
    let prefix = sanitize_control_characters(&diagnostic.format_location_prefix());
    theme.characters.error = format!("{prefix}{}[{}]:", diagnostic.severity.as_str(), diagnostic.code);
    theme.characters.warning.clone_from(&theme.characters.error);
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).without_cause_chain();
    let mut text = String::new();
    let _infallible = handler.render_report(&mut text, &SnippetSource::new(diagnostic));
    text.trim_start().into()
}

/// The excerpts of one diagnostic, concatenated into the single source that miette expects.
#[derive(Debug, thiserror::Error)]
#[error("{}", sanitize_control_characters(&diagnostic.message))]
struct SnippetSource<'a> {
    diagnostic: &'a ResolvedDiagnostic,
    lines: Vec<SnippetLine<'a>>,
    labels: Vec<LabeledSpan>,
}

/// One excerpt, which starts at `start_offset` of the concatenated source.
#[derive(Debug)]
struct SnippetLine<'a> {
    start_offset: usize,
    text: &'a str,
    location: &'a SourceLocation,
}

impl<'a> SnippetSource<'a> {
    fn new(diagnostic: &'a ResolvedDiagnostic) -> SnippetSource<'a> {
        let mut source = SnippetSource { diagnostic, lines: Vec::new(), labels: Vec::new() };
        let needs_firrtl_line = FIRRTL_TEXT_CODES.iter().any(|code| code.name() == diagnostic.code);
        for (index, label) in diagnostic.labels.iter().enumerate() {
            match &label.origin {
                Some(origin) if origin.excerpt.is_some() && needs_firrtl_line => {
                    source.add_label(origin, "");
                    source.add_label(&label.place, &label.message);
                }
                Some(origin) if origin.excerpt.is_some() => source.add_label(origin, &label.message),
                // The first label's origin is already the prefix of the message.
                Some(origin) if index > 0 => {
                    source.add_label(&label.place, format!("{} ({origin})", label.message).trim_start());
                }
                _ => source.add_label(&label.place, &label.message),
            }
        }
        source
    }

    /// Adds a label at `location`, and its excerpt unless that is the previous label's. Does nothing without an excerpt.
    fn add_label(&mut self, location: &'a SourceLocation, message: &str) {
        let Some(excerpt) = &location.excerpt else { return };
        let start = match self.lines.last() {
            Some(last)
                if (&last.location.file, last.location.line, last.text)
                    == (&location.file, location.line, &excerpt.text) =>
            {
                last.start_offset
            }
            last => {
                let start = last.map_or(0, |last| last.start_offset + last.text.len() + 1);
                self.lines.push(SnippetLine { start_offset: start, text: &excerpt.text, location });
                start
            }
        };
        let message = (!message.is_empty()).then(|| sanitize_control_characters(message));
        let span = &excerpt.highlight_range;
        self.labels.push(LabeledSpan::new(message, start + span.start, span.len()));
    }
}

impl SourceCode for SnippetSource<'_> {
    /// Returns the line that contains `span`. Rejecting a multi-line span prevents miette from merging snippets.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let line = &self.lines[self.lines.partition_point(|line| line.start_offset <= span.offset()) - 1];
        if span.offset() + span.len() > line.start_offset + line.text.len() {
            return Err(MietteError::OutOfBounds);
        }
        let file_name = sanitize_control_characters(&line.location.file);
        let line_span = (line.start_offset, line.text.len()).into();
        let line_index = line.location.line as usize - 1;
        let column_index = line.location.column as usize - 1;
        let data = line.text.as_bytes();
        Ok(Box::new(MietteSpanContents::new_named(file_name, data, line_span, line_index, column_index, 1)))
    }
}

impl miette::Diagnostic for SnippetSource<'_> {
    fn severity(&self) -> Option<miette::Severity> {
        (self.diagnostic.severity == Severity::Warning).then_some(miette::Severity::Warning)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        let lines = self.diagnostic.help.as_ref()?.lines().map(sanitize_control_characters);
        Some(Box::new(lines.collect::<Vec<_>>().join("\n")))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}
