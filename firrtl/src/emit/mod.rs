//! Emits a circuit as FIRRTL source in the current version, regardless of the version of the input.
//!
//! Modules are emitted in parallel. [`upgrade`] preserves the semantics that differ between versions.

mod command;
mod declaration;
mod expression;
mod module;
mod spilling;
mod upgrade;

use std::fmt::{self, Display};

use cranelift_entity::EntityRef;
use fircone_base::{ModuleId, map_parallel_ordered};
use fircone_hw::{Parameter, iter_enclosing_layers};

use self::module::FirEmitter;
use crate::ir::{Circuit, CircuitDeclarations, FirrtlVersion, IdentifierDisplay, TestParameter};

/// Appends to a string, like `write!`.
macro_rules! append_format {
    ($out:expr, $($format:tt)*) => { fircone_base::mlir::Print::print(&format_args!($($format)*), $out) };
}
use append_format;

/// Emits `circuit` and its `annotations` as FIRRTL source, and passes the text to `sink` in chunks.
///
/// Before version 4.0.0, public and external modules could have ports of uninferred type. Run inference on such a
/// circuit first.
///
/// # Errors
/// Returns the first error of `sink`.
pub fn emit_circuit<E: Send>(
    circuit: &Circuit,
    annotations: &[serde_json::Value],
    mut sink: impl FnMut(&str) -> Result<(), E> + Send,
) -> Result<(), E> {
    let declarations = &circuit.declarations;
    let out = &mut String::new();
    // A newer version is preserved, since Chisel's language extensions require it.
    let FirrtlVersion(major, minor, patch) = declarations.version.max(crate::mlir::CURRENT_VERSION);
    append_format!(out, "FIRRTL version {major}.{minor}.{patch}\ncircuit {} :", IdentifierDisplay(&circuit.name));
    let packing = upgrade::create_packing_annotation(circuit).filter(|packing| !annotations.contains(packing));
    let annotations: Vec<_> = annotations.iter().chain(&packing).collect();
    for (index, annotation) in annotations.iter().enumerate() {
        append_format!(out, "{}\n  {annotation}", if index > 0 { "," } else { "%[[" });
    }
    out.push_str(if annotations.is_empty() { "" } else { "\n]]" });
    emit_line_end(out, &circuit.location);
    emit_declarations(declarations, out);
    sink(&std::mem::take(out))?;
    map_parallel_ordered(
        circuit.modules.len(),
        |index| FirEmitter::new(circuit, ModuleId::new(index)).emit_module(),
        |text| sink(&text),
    )?;
    for test in &circuit.tests {
        let keyword = if test.is_formal { "formal" } else { "simulation" };
        let module = declarations.get_module_name(test.module);
        append_format!(out, "\n  {keyword} {} of {} :\n", IdentifierDisplay(&test.name), IdentifierDisplay(module));
        for (name, value) in &test.parameters {
            append_format!(out, "    {} = {value}\n", IdentifierDisplay(name));
        }
    }
    sink(out)
}

/// Emits the layers, instance choice options and domain kinds of a circuit.
fn emit_declarations(declarations: &CircuitDeclarations, out: &mut String) {
    for (id, layer) in &declarations.layers {
        let indent = "  ".repeat(iter_enclosing_layers(&declarations.layers, Some(id)).count());
        append_format!(
            out,
            "{indent}layer {}, {}",
            IdentifierDisplay(&layer.name),
            if layer.inline { "inline" } else { "bind" }
        );
        if let Some(directory) = &layer.directory {
            append_format!(out, ", {}", StringLiteralDisplay(directory, '"'));
        }
        out.push_str(" :\n");
    }
    for (name, cases) in &declarations.choice_options {
        append_format!(out, "  option {} :\n", IdentifierDisplay(name));
        for case in cases {
            append_format!(out, "    {}\n", IdentifierDisplay(case));
        }
    }
    for (name, fields) in &declarations.domain_kinds {
        append_format!(out, "  domain {} :\n", IdentifierDisplay(name));
        for (name, &ty) in fields {
            append_format!(out, "    {} : {}\n", IdentifierDisplay(name), declarations.display_type(ty));
        }
    }
}

/// Appends `locator`, unless it is empty, and a newline.
fn emit_line_end(out: &mut String, locator: &str) {
    if !locator.is_empty() {
        if memchr::memchr2(b']', b'\\', locator.as_bytes()).is_some() {
            out.extend([" @[", &locator.replace('\\', "\\\\").replace(']', "\\]"), "]"]);
        } else {
            out.extend([" @[", locator, "]"]);
        }
    }
    out.push('\n');
}

/// Displays a string literal with escapes. The second field is the quote character.
struct StringLiteralDisplay<'a>(&'a str, char);

impl Display for StringLiteralDisplay<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self.1 {
            '"' => self
                .0
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
                .replace('\t', "\\t")
                .replace('\r', "\\r"),
            _ => self.0.replace('\'', "\\'"),
        };
        write!(out, "{0}{text}{0}", self.1)
    }
}

/// Displays the value of a parameter.
struct ParameterDisplay<'a>(&'a Parameter);

impl Display for ParameterDisplay<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Parameter::Integer(number) => number.fmt(out),
            Parameter::Real(number) => number.fmt(out),
            Parameter::String(text) => StringLiteralDisplay(text, '"').fmt(out),
            Parameter::Verbatim(text) => StringLiteralDisplay(text, '\'').fmt(out),
        }
    }
}

impl Display for TestParameter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TestParameter::Scalar(value) => ParameterDisplay(value).fmt(out),
            TestParameter::Array(elements) => {
                write!(out, "[{}]", elements.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
            }
            TestParameter::Dictionary(entries) => {
                let entries: Vec<_> =
                    entries.iter().map(|(name, value)| format!("{} = {value}", IdentifierDisplay(name))).collect();
                write!(out, "{{{}}}", entries.join(", "))
            }
        }
    }
}
