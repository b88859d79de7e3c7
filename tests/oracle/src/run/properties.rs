//! The properties that each case is checked for on the interpreter.
//!
//! The differential properties compare two compilations of one circuit on every output bit, including the bits that
//! the model leaves undefined.

use clap::ValueEnum;
use fircone::Options;

use super::compiler::{catch_panic, compile_design, emit_fir, parse_options};
use super::error_injection::check_error_preservation;
use super::interpreter::Recording;
use super::{Failure, FailureKind};
use crate::Case;
use crate::circuit::TextStyle;

/// A property of the compiler.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum Property {
    /// The outputs that the model defines have its values, before and after optimization
    Model,
    /// Deduplication changes no output
    Deduplication,
    /// Renaming modules and declarations changes no output
    Renaming,
    /// Compiling the output of `--emit-fir` changes no output
    EmitFir,
    /// Adding an uninstantiated module removes no error
    ErrorPreservation,
}

impl Property {
    /// Checks the property for `case`, whose command line has been parsed into `options`.
    fn check_case(self, case: &Case, options: &Options) -> Result<(), Failure> {
        match self {
            Self::Model => check_model(case, options),
            Self::Deduplication => check_deduplication(case, options),
            Self::Renaming => check_renaming(case, options),
            Self::EmitFir => check_emit_fir(case, options),
            Self::ErrorPreservation => check_error_preservation(case),
        }
    }
}

/// Checks `case` for each of `properties`, and returns the first failure.
pub fn check_properties(case: &Case, properties: &[Property]) -> Result<(), Failure> {
    let options = parse_options(case)?;
    for &property in properties {
        catch_panic(|| property.check_case(case, &options)).map_err(|failure| {
            let kind =
                if failure.kind == FailureKind::Mismatch { FailureKind::Violated(property) } else { failure.kind };
            Failure { kind, ..failure }
        })?;
    }
    Ok(())
}

fn record_source(source: &str, options: &Options, case: &Case) -> Result<Recording, Failure> {
    Recording::new(&compile_design(source, options)?, &case.trace)
}

/// Returns `options` without optimization. An optimization may choose another value for an undefined one, depending on
/// which modules are shared and which names are preserved.
fn disable_optimization(options: &Options) -> Options {
    let mut options = options.clone();
    options.lower.simplify.optimize = false;
    options
}

fn check_model(case: &Case, options: &Options) -> Result<(), Failure> {
    let source = case.circuit.to_string();
    let unoptimized = Options { deduplicate: false, ..disable_optimization(options) };
    let recording = record_source(&source, &unoptimized, case)?;
    recording.compare_with_model(&case.trace).map_err(|failure| failure.with_context("before optimization"))?;
    record_source(&source, options, case)?.compare_with_model(&case.trace)
}

fn check_deduplication(case: &Case, options: &Options) -> Result<(), Failure> {
    // Deduplication needs two modules besides the top module.
    if case.circuit.modules.len() < 3 {
        return Ok(());
    }
    let source = case.circuit.to_string();
    let record = |deduplicate| record_source(&source, &Options { deduplicate, ..disable_optimization(options) }, case);
    record(true)?.compare_with_recording(&record(false)?)
}

fn check_renaming(case: &Case, options: &Options) -> Result<(), Failure> {
    // Names decide which values some options preserve, and which modules are deduplicated. Both affect constant
    // propagation, so optimization is checked only without them.
    let options = &if case.options.is_empty() {
        Options { deduplicate: false, ..options.clone() }
    } else {
        disable_optimization(options)
    };
    let style = TextStyle { name_seed: (case.seed % 63) as u32 + 1, ..TextStyle::default() };
    let renamed = case.circuit.format_text(style);
    let expected = record_source(&case.circuit.to_string(), options, case)?;
    let result = record_source(&renamed, options, case).and_then(|actual| actual.compare_with_recording(&expected));
    result.map_err(|failure| failure.with_attachment("the renamed circuit", &renamed))
}

fn check_emit_fir(case: &Case, options: &Options) -> Result<(), Failure> {
    let source = case.circuit.to_string();
    let emitted = emit_fir(&source)?;
    let expected = record_source(&source, options, case)?;
    let result = record_source(&emitted, options, case).and_then(|actual| actual.compare_with_recording(&expected));
    result.map_err(|failure| failure.with_attachment("the output of `--emit-fir`", &emitted))
}
