//! Parses JSON text into annotations with a class and a source span.
//!
//! One sequential pass finds the boundaries of the objects, which are then parsed in parallel.

use fircone_base::{Diagnostic, DiagnosticSink, Span};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{AnnotationClass, AnnotationList, AnnotationOptions, iter_class_names};
use crate::Code;

/// The text of one array of annotations.
#[derive(Clone, Copy)]
pub struct AnnotationSource<'a> {
    /// The source offset of the first byte, for diagnostics.
    pub source_offset: u64,
    /// The JSON text.
    pub bytes: &'a [u8],
}

/// An annotation of a class that has an effect.
pub(super) struct Annotation {
    pub class: AnnotationClass,
    /// The span of the class name.
    pub span: Span,
    fields: Map<String, Value>,
}

impl Annotation {
    /// Returns the string in the field `name`.
    pub fn get_string(&self, name: &str) -> Result<&str, Diagnostic> {
        let text = self.fields.get(name).and_then(Value::as_str);
        text.ok_or_else(|| self.make_error(format!("expects a string in the field `{name}`")))
    }

    /// Returns the array of strings in the field `name`.
    pub fn get_string_array(&self, name: &str) -> Result<Vec<&str>, Diagnostic> {
        let items = self.fields.get(name).and_then(Value::as_array);
        let strings = items.and_then(|items| items.iter().map(Value::as_str).collect());
        strings.ok_or_else(|| self.make_error(format!("expects an array of strings in the field `{name}`")))
    }

    /// Returns the value that `choices` gives for the keyword in the field `name`.
    pub fn get_enum_field<T: Copy>(&self, name: &str, choices: [(&str, T); 2]) -> Result<T, Diagnostic> {
        let found = self.get_string(name)?;
        let [(first, _), (second, _)] = choices;
        let value = choices.iter().find(|(keyword, _)| *keyword == found).map(|&(_, value)| value);
        value.ok_or_else(|| {
            self.make_error(format!("expects `{first}` or `{second}` in the field `{name}`, found `{found}`"))
        })
    }

    /// Returns `true` if the field `name` is present and not null.
    pub fn has_field(&self, name: &str) -> bool {
        self.fields.get(name).is_some_and(|value| !value.is_null())
    }

    /// Returns an error whose message is the unqualified class name followed by `description`.
    #[cold]
    pub fn make_error(&self, description: impl std::fmt::Display) -> Diagnostic {
        let class = self.fields.get("class").and_then(Value::as_str).unwrap_or_default();
        let short_name = class.rsplit(['.', '$']).next().unwrap_or(class);
        Diagnostic::new(Code::Annotation, format!("`{short_name}` {description}"))
            .with_label(self.span, "")
            .with_help("correct the annotation, or the source code that generates it")
    }
}

enum ParsedAnnotation {
    Supported(Annotation),
    Ignored,
    UnknownClass(String, Span),
    MissingClass(Span),
}

pub(super) fn parse_annotations(
    json: &AnnotationSource<'_>,
    options: AnnotationOptions,
    list: &mut AnnotationList,
    errors: &mut DiagnosticSink,
) {
    let Some(objects) = errors.report_on_error(split_array(json)) else { return };
    let items: Vec<_> =
        objects.par_iter().with_min_len(128).map(|object| parse_annotation(json, object.get())).collect();
    let mut reported = FxHashSet::default();
    for item in items {
        match item {
            Ok(ParsedAnnotation::Supported(annotation)) => list.annotations.push(annotation),
            Ok(ParsedAnnotation::UnknownClass(class, span)) if reported.insert(class.clone()) => {
                let error = Diagnostic::new(Code::Annotation, format!("unknown annotation class `{class}`"));
                if !options.ignore_unknown {
                    let error = error.with_help("remove the annotation if it is meant for another tool");
                    errors.report(error.with_label(span, "").with_suggestion(&class, iter_class_names()));
                } else if list.ignored_class_warnings.iter().all(|warning| warning.message != error.message) {
                    list.ignored_class_warnings
                        .push(error.with_label(span, "annotations of this class have no effect"));
                }
            }
            Ok(ParsedAnnotation::MissingClass(span)) if !options.ignore_classless => {
                let error = Diagnostic::new(Code::Annotation, "this annotation has no `class`").with_label(span, "");
                errors.report(error.with_help("add a `class` field, or remove the annotation"));
            }
            Ok(_) => {}
            Err(error) => _ = errors.report(error),
        }
    }
}

impl AnnotationSource<'_> {
    /// Returns every annotation in the array as a JSON object, regardless of its class.
    ///
    /// # Errors
    /// The text is not a JSON array of objects.
    pub fn parse_objects(&self) -> Result<Vec<Value>, Diagnostic> {
        split_array(self)?
            .par_iter()
            .with_min_len(128)
            .map(|object| parse_object(self, object.get()).map(Value::Object))
            .collect()
    }
}

fn parse_object(json: &AnnotationSource<'_>, object: &str) -> Result<Map<String, Value>, Diagnostic> {
    serde_json::from_str(object)
        .map_err(|error| make_json_error(json, object, &error, "an annotation must be a JSON object"))
}

/// Returns the unparsed elements of the array.
fn split_array<'a>(json: &AnnotationSource<'a>) -> Result<Vec<&'a RawValue>, Diagnostic> {
    let text = str::from_utf8(json.bytes).map_err(|error| {
        Diagnostic::new(Code::Annotation, "the annotations are not UTF-8 text")
            .with_label(Span { start: json.source_offset + error.valid_up_to() as u64, length: 1 }, "")
    })?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_json::from_str(text)
        .map_err(|error| make_json_error(json, text, &error, "annotations must be in a JSON array"))
}

fn parse_annotation(json: &AnnotationSource<'_>, object: &str) -> Result<ParsedAnnotation, Diagnostic> {
    let fields = parse_object(json, object)?;
    let Some(name) = fields.get("class").and_then(Value::as_str) else {
        return Ok(ParsedAnnotation::MissingClass(Span { start: get_source_offset(json, object), length: 1 }));
    };
    let (offset, length) = object.find(name).map_or((0, 1), |offset| (offset, name.len().max(1)));
    let span = Span { start: get_source_offset(json, &object[offset..]), length: length as u32 };
    match AnnotationClass::from_name(name) {
        None => Ok(ParsedAnnotation::UnknownClass(name.into(), span)),
        Some(AnnotationClass::Ignored) => Ok(ParsedAnnotation::Ignored),
        Some(AnnotationClass::Unsupported) => {
            Err(Diagnostic::new(Code::Annotation, format!("Fircone does not implement `{name}`"))
                .with_label(span, "")
                .with_help("remove the annotation if the design does not depend on its effect"))
        }
        Some(class) => Ok(ParsedAnnotation::Supported(Annotation { class, span, fields })),
    }
}

/// Returns the source offset of `substring`, which is a slice of `json`.
fn get_source_offset(json: &AnnotationSource<'_>, substring: &str) -> u64 {
    json.source_offset + (substring.as_ptr().addr() - json.bytes.as_ptr().addr()) as u64
}

#[cold]
fn make_json_error(
    json: &AnnotationSource<'_>,
    text: &str,
    error: &serde_json::Error,
    type_error_message: &str,
) -> Diagnostic {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let start = get_source_offset(json, text) + (line_start + error.column().saturating_sub(1)) as u64;
    let cause = error.to_string();
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    let message = match error.classify() {
        serde_json::error::Category::Data => type_error_message.into(),
        _ if text.trim().is_empty() => format!("{type_error_message}, but there is no text"),
        serde_json::error::Category::Eof => "unexpected end of JSON input in the annotations".into(),
        _ => format!("the annotations are not valid JSON: {cause}"),
    };
    Diagnostic::new(Code::Annotation, message).with_label(Span { start, length: 1 }, "")
}
