//! The circuit-level requests of annotations, which are resolved after deduplication.

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId, Span};
use fircone_hw::{BlackBox, OutputRequests};

use super::target::AnnotationTarget;
use crate::ir::{Circuit, PathTarget, SymbolMap};

/// The annotations that are resolved after deduplication.
#[derive(Default)]
pub struct PendingAnnotations {
    pub(super) requests: OutputRequests,
    /// One warning for each unknown class that was ignored.
    pub(super) warnings: Vec<Diagnostic>,
    /// The output directory of the modules outside the design under test.
    pub(super) test_bench_directory: Option<String>,
    /// The text of each file, and the external modules that need it.
    pub(super) black_boxes: SymbolMap<(String, Vec<ModuleId>)>,
    pub(super) black_box_directory: Option<String>,
    /// The groups of modules that must merge, each with the error to report if they do not.
    pub(super) must_dedup_groups: Vec<(Vec<AnnotationTarget>, Diagnostic)>,
    pub(super) traces: Vec<(AnnotationTarget, String)>,
    pub(super) forced_names: Vec<(AnnotationTarget, String)>,
}

impl PendingAnnotations {
    /// Stores the black boxes and output requests in `circuit`, and checks that the modules that must merge have merged.
    /// Returns the warnings about ignored annotations.
    ///
    /// `representatives` is the result of deduplication, or `None` if deduplication was not run.
    pub fn resolve_after_dedup(
        self,
        circuit: &mut Circuit,
        representatives: Option<&[ModuleId]>,
        errors: &mut DiagnosticSink,
    ) -> Vec<Diagnostic> {
        let get_representative =
            |module: ModuleId| representatives.map_or(module, |representatives| representatives[module.index()]);
        let retarget = |target: AnnotationTarget| AnnotationTarget {
            root_module: get_representative(target.root_module),
            ..target
        };
        for module in circuit.modules.values_mut() {
            module.annotations.apply_inlining_flags();
        }
        if let (Some(dut), Some(directory)) = (self.requests.dut, &self.test_bench_directory) {
            assign_test_bench_directory(circuit, get_representative(dut), directory);
        }
        let name = |module| circuit.declarations.get_module_name(get_representative(module)).to_string();

        let must_merge = if representatives.is_some() { self.must_dedup_groups } else { Vec::new() };
        for (targets, mut error) in must_merge {
            let mut modules = targets.into_iter().map(|target| retarget(target).get_leaf_module(circuit));
            let Some(first) = modules.next() else { continue };
            if let Some(other) = modules.find(|&other| other != first) {
                error.message += &format!(": `{}` and `{}` do not merge", name(first), name(other));
                let error = error.caused_by(errors.has_errors().and_then(|_| circuit.find_poison([first, other])));
                let get_span = |module| Span::from_statement_start(circuit.modules[module].source_offset);
                let error = error
                    .with_label(get_span(first), "the first module")
                    .with_label(get_span(other), "not merged with the first module");
                let help = "modules merge when at most one is public, and they are in one group and equal in structure and write port order";
                errors.report(error.with_help(help));
            }
        }

        let convert = |(target, name): (AnnotationTarget, String)| {
            let leaves = target.field_ref.map(|field_ref| field_ref.to_leaf_range());
            (PathTarget { root: get_representative(target.root_module), path: target.instance_path, leaves }, name)
        };
        circuit.targets.traces = self.traces.into_iter().map(convert).collect();
        circuit.targets.forced_names = self.forced_names.into_iter().map(convert).collect();
        circuit.requests = OutputRequests { dut: self.requests.dut.map(get_representative), ..self.requests };
        let black_boxes = self.black_boxes.into_iter().map(|(file, (text, modules))| BlackBox {
            name: file,
            text,
            modules: modules.into_iter().map(get_representative).collect(),
            directory: self.black_box_directory.clone(),
        });
        circuit.black_boxes = black_boxes.collect();
        self.warnings
    }
}

/// Assigns `directory` to the public modules outside `dut`. The private modules that only they instantiate inherit it.
fn assign_test_bench_directory(circuit: &mut Circuit, dut: ModuleId, directory: &str) {
    let is_in_dut = circuit.build_instance_graph().find_reachable_modules([dut]);
    for module in circuit.iter_root_modules().filter(|module| !is_in_dut[module.index()]).collect::<Vec<_>>() {
        circuit.modules[module]
            .annotations
            .dedup_key
            .module_attributes
            .output_directory
            .get_or_insert_with(|| directory.into());
    }
}
