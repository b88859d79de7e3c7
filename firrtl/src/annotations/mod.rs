//! Annotations: JSON objects, inline in the circuit or in separate files, that configure compilation.
//!
//! They apply at three points, in this order:
//!
//! 1. [`AnnotationList::apply_intrinsics`] and [`AnnotationList::apply_wiring`] add hardware, so they run before
//!    inference.
//! 2. [`AnnotationList::apply_to_circuit`] may clone a module for one instance, so it runs after inference, when a
//!    clone can no longer get different types.
//! 3. [`PendingAnnotations::resolve_after_dedup`] runs after deduplication, and stores the output requests.

mod apply;
mod class;
mod full_reset;
mod intrinsics;
mod output_requests;
mod parse;
mod port_insertion;
mod target;
mod uniquify;
mod wiring;

use std::io;

use fircone_base::{Diagnostic, DiagnosticSink};

use class::AnnotationClass;
pub use class::iter_class_names;
pub(crate) use class::{LEGACY_PACKING_TRANSFORM, RUN_TRANSFORM_CLASS};
pub use output_requests::PendingAnnotations;
use parse::Annotation;
pub use parse::AnnotationSource;

use crate::ir::Circuit;

/// Relaxations of the checks on annotations.
#[derive(Clone, Copy, Debug, Default)]
pub struct AnnotationOptions {
    /// Whether to ignore annotations of an unknown class.
    pub ignore_unknown: bool,
    /// Whether to ignore annotations without a class.
    pub ignore_classless: bool,
    /// Whether wiring and full reset may add ports to a public module that has instances.
    pub public_port_insertion: bool,
}

/// Reads the source of a black box, given the path in its annotation.
pub type FileReader<'a> = &'a dyn Fn(&str) -> io::Result<String>;

/// The annotations of one circuit, in source order.
#[derive(Default)]
pub struct AnnotationList {
    annotations: Vec<Annotation>,
    options: AnnotationOptions,
    /// One warning for each unknown class that was ignored.
    ignored_class_warnings: Vec<Diagnostic>,
}

impl AnnotationList {
    /// Parses the JSON array `array`, and appends its annotations.
    pub fn parse_array(
        &mut self,
        array: &AnnotationSource<'_>,
        options: AnnotationOptions,
        errors: &mut DiagnosticSink,
    ) {
        self.options = options;
        parse::parse_annotations(array, options, self, errors);
    }

    /// Converts the external modules that are marked as intrinsics to `intmodule`s.
    pub fn apply_intrinsics(&self, circuit: &mut Circuit, errors: &mut DiagnosticSink) {
        let annotations = self.filter_by_class(|class| class == AnnotationClass::Intrinsic);
        if !annotations.is_empty() {
            intrinsics::convert_external_modules(&annotations, circuit, errors);
        }
    }

    /// Returns `true` if there are annotations for [`AnnotationList::apply_wiring`].
    pub fn has_wiring(&self) -> bool {
        self.annotations
            .iter()
            .any(|annotation| matches!(annotation.class, AnnotationClass::WiringSource | AnnotationClass::WiringSink))
    }

    /// Connects each wiring source to its sinks through new ports.
    pub fn apply_wiring(&self, circuit: &mut Circuit, errors: &mut DiagnosticSink) {
        let endpoints =
            self.filter_by_class(|class| matches!(class, AnnotationClass::WiringSource | AnnotationClass::WiringSink));
        if !endpoints.is_empty() {
            wiring::apply_wiring(&endpoints, self.options, circuit, errors);
        }
    }

    /// Applies all annotations other than intrinsics and wiring to the modules, and returns those that must wait for deduplication.
    pub fn apply_to_circuit(
        self,
        circuit: &mut Circuit,
        read_file: FileReader<'_>,
        errors: &mut DiagnosticSink,
    ) -> PendingAnnotations {
        let resets = self.filter_by_class(AnnotationClass::is_full_reset);
        if !resets.is_empty() {
            full_reset::apply_full_resets(&resets, self.options, circuit, errors);
        }
        let transforms = self.filter_by_class(|class| class == AnnotationClass::RunTransform);
        circuit.declarations.is_legacy_packing_requested = transforms
            .iter()
            .any(|annotation| annotation.get_string("transform").ok() == Some(LEGACY_PACKING_TRANSFORM));
        let remaining = self.filter_by_class(|class| {
            !class.is_full_reset()
                && !matches!(
                    class,
                    AnnotationClass::WiringSource
                        | AnnotationClass::WiringSink
                        | AnnotationClass::RunTransform
                        | AnnotationClass::Intrinsic
                )
        });
        let mut pending = apply::apply_annotations(&remaining, circuit, read_file, errors);
        if !resets.is_empty() {
            full_reset::include_memories(circuit, pending.requests.dut);
        }
        pending.warnings = self.ignored_class_warnings;
        pending
    }

    fn filter_by_class(&self, predicate: impl Fn(AnnotationClass) -> bool) -> Vec<&Annotation> {
        self.annotations.iter().filter(|annotation| predicate(annotation.class)).collect()
    }
}
