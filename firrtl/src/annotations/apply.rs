//! Applies annotations to modules, and collects their output requests.
//!
//! Targets resolve in parallel, to ids that stay valid when a module is cloned. The annotations then apply in order.

use std::path::{Component, Path};

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use fircone_hw::MemoryInitFile;
use rayon::prelude::*;

use super::target::{AnnotationTarget, FieldRef, TargetResolver};
use super::uniquify::PathUniquifier;
use super::{Annotation, AnnotationClass, FileReader, PendingAnnotations};
use crate::ir::{Circuit, ModuleKind, OpId, OpKind};

pub(super) fn apply_annotations(
    annotations: &[&Annotation],
    circuit: &mut Circuit,
    read_file: FileReader<'_>,
    errors: &mut DiagnosticSink,
) -> PendingAnnotations {
    let resolver = TargetResolver::new(circuit);
    let resolved: Vec<_> =
        annotations.par_iter().map(|annotation| resolve_targets(annotation, circuit, &resolver)).collect();
    let mut module_wide = Vec::new();
    let mut instance_specific = Vec::new();
    for (&annotation, targets) in annotations.iter().zip(resolved) {
        match errors.report_on_error(targets) {
            Some(targets) if is_instance_specific(annotation.class) && !targets[0].instance_path.is_empty() => {
                instance_specific.push((annotation, targets));
            }
            Some(targets) => module_wide.push((annotation, targets)),
            None => {}
        }
    }

    let mut pending = PendingAnnotations::default();
    for (annotation, targets) in module_wide {
        errors.report_on_error(apply_annotation(annotation, targets, circuit, read_file, &mut pending));
    }
    if !instance_specific.is_empty() {
        let mut post_order_indices = vec![0; circuit.modules.len()];
        for (index, module) in circuit.build_instance_graph().post_order().iter().enumerate() {
            post_order_indices[module.index()] = index;
        }
        instance_specific.sort_by_key(|(_, targets)| post_order_indices[targets[0].root_module.index()]);
        let mut uniquifier = PathUniquifier::new(circuit);
        for (annotation, mut targets) in instance_specific {
            targets[0].module = uniquifier.uniquify_path(circuit, &targets[0]);
            errors.report_on_error(apply_annotation(annotation, targets, circuit, read_file, &mut pending));
        }
        uniquifier.copy_targets(&mut pending.traces);
        uniquifier.copy_targets(&mut pending.forced_names);
    }
    for module in circuit.modules.values_mut() {
        let attributes = &mut module.annotations.dedup_key.signal_attributes;
        attributes.sort_by(|(lhs, lhs_text), (rhs, rhs_text)| {
            (lhs.op, lhs.range.start, lhs_text).cmp(&(rhs.op, rhs.range.start, rhs_text))
        });
        attributes.dedup();
    }
    pending
}

/// Returns `true` if `class` must not affect other instances of its target's module. `DontTouch` may: preserving a
/// signal in more instances is harmless.
fn is_instance_specific(class: AnnotationClass) -> bool {
    use AnnotationClass::*;
    matches!(class, Inline | Flatten | NoDedup | DedupGroup | Attribute | ForceName | Convention)
        || matches!(class, MemoryFileInline | MemoryFileBind | MemoryPrefix)
}

/// Returns the targets of `annotation`: none if it applies to the circuit, and several only for `MustDedup`.
fn resolve_targets(
    annotation: &Annotation,
    circuit: &Circuit,
    resolver: &TargetResolver<'_>,
) -> Result<Vec<AnnotationTarget>, Diagnostic> {
    use AnnotationClass::*;
    let get_target_text = || annotation.get_string("target");
    let target = match annotation.class {
        BlackBoxDirectory | DutHierarchy | HarnessHierarchy | MetadataDirectory | TestBenchDirectory => {
            return Ok(Vec::new());
        }
        MustDedup => {
            return annotation
                .get_string_array("modules")?
                .iter()
                .map(|text| resolver.resolve_module_target(annotation, text))
                .collect();
        }
        DontTouch => resolver.resolve_target(annotation, get_target_text()?)?.descend_into_port(circuit),
        Attribute | Trace => resolver.resolve_target(annotation, get_target_text()?)?.descend_into_instance(circuit),
        MemoryFileInline | MemoryFileBind | MemoryPrefix => resolver.resolve_field_target(annotation)?.0,
        ForceName => {
            let mut target = resolver.resolve_target(annotation, get_target_text()?)?;
            if let (None, Some(&instance)) = (&target.field_ref, target.instance_path.last()) {
                target.instance_path.pop();
                target.module = target.get_leaf_module(circuit);
                target.field_ref = Some(FieldRef::from_declaration(circuit, target.module, instance));
            }
            target
        }
        _ => resolver.resolve_module_target(annotation, get_target_text()?)?,
    };
    Ok(vec![target])
}

fn apply_annotation(
    annotation: &Annotation,
    mut targets: Vec<AnnotationTarget>,
    circuit: &mut Circuit,
    read_file: FileReader<'_>,
    pending: &mut PendingAnnotations,
) -> Result<(), Diagnostic> {
    let get_owned_string = |name| annotation.get_string(name).map(String::from);
    let requests = &mut pending.requests;
    match annotation.class {
        AnnotationClass::BlackBoxDirectory => {
            set_unique_value(&mut pending.black_box_directory, get_owned_string("targetDir")?, annotation)?
        }
        AnnotationClass::MetadataDirectory => {
            set_unique_value(&mut requests.metadata_directory, get_owned_string("dirname")?, annotation)?
        }
        AnnotationClass::TestBenchDirectory => {
            set_unique_value(&mut pending.test_bench_directory, get_owned_string("dirname")?, annotation)?
        }
        AnnotationClass::DutHierarchy => {
            push_unique_value(&mut requests.dut_hierarchy_files, get_owned_string("filename")?)
        }
        AnnotationClass::HarnessHierarchy => {
            push_unique_value(&mut requests.harness_hierarchy_files, get_owned_string("filename")?)
        }
        AnnotationClass::MustDedup => {
            for target in &targets {
                circuit.modules[target.module].annotations.must_dedup = true;
            }
            pending.must_dedup_groups.push((targets, annotation.make_error("is not met")));
        }
        AnnotationClass::MarkDut => {
            set_unique_value(&mut requests.dut, targets[0].module, annotation)?;
            let signature = &mut circuit.declarations[targets[0].module];
            signature.is_public |= signature.kind == ModuleKind::Module;
        }
        AnnotationClass::BlackBoxInline | AnnotationClass::BlackBoxPath => {
            add_black_box(annotation, targets[0].module, circuit, read_file, pending)?;
        }
        class => {
            match &targets[0].field_ref {
                Some(field_ref) => annotate_field(annotation, targets[0].module, field_ref, circuit)?,
                None => annotate_module(annotation, &targets[0], circuit)?,
            }
            match class {
                AnnotationClass::DontTouch => preserve_port_in_cases(&targets[0], circuit),
                AnnotationClass::Trace => pending.traces.push((targets.remove(0), get_owned_string("chiselTarget")?)),
                AnnotationClass::ForceName => pending.forced_names.push((targets.remove(0), get_owned_string("name")?)),
                _ => {}
            }
        }
    }
    Ok(())
}

/// If `target` is a port of an instance choice, preserves that port in the module of each case.
fn preserve_port_in_cases(target: &AnnotationTarget, circuit: &mut Circuit) {
    let (Some(field_ref), Some((&instance, path))) = (&target.field_ref, target.instance_path.split_last()) else {
        return;
    };
    let parent = &circuit.modules
        [AnnotationTarget { instance_path: path.to_vec(), field_ref: None, ..*target }.get_leaf_module(circuit)];
    if let OpKind::Instance(index) = parent.get_op_kind(instance)
        && let Some(choice) = parent.body.instances[index as usize].choice.clone()
        && let OpKind::Port { .. } = circuit.modules[target.module].get_op_kind(field_ref.op)
    {
        for (_, module) in choice.cases {
            circuit.modules[module].annotations.dont_touch.push(field_ref.to_leaf_range());
        }
    }
}

fn annotate_module(
    annotation: &Annotation,
    target: &AnnotationTarget,
    circuit: &mut Circuit,
) -> Result<(), Diagnostic> {
    let module = target.module;
    let is_module_wide = target.instance_path.is_empty();
    let get_owned_string = |name| annotation.get_string(name).map(String::from);
    let is_defined = circuit.declarations[module].kind == ModuleKind::Module;
    let module_annotations = &mut circuit.modules[module].annotations;
    let attributes = &mut module_annotations.dedup_key.module_attributes;
    match annotation.class {
        AnnotationClass::DedupGroup => {
            set_unique_value(&mut module_annotations.dedup_key.dedup_group, get_owned_string("group")?, annotation)?
        }
        AnnotationClass::NoDedup => module_annotations.no_dedup = true,
        AnnotationClass::Inline if is_module_wide => module_annotations.inline = is_defined,
        AnnotationClass::Flatten if is_module_wide => module_annotations.flatten = is_defined,
        AnnotationClass::Inline => attributes.inline = is_defined,
        AnnotationClass::Flatten => attributes.flatten = is_defined,
        AnnotationClass::Attribute => {
            push_unique_value(&mut attributes.sv_attributes, get_owned_string("description")?)
        }
        AnnotationClass::OutputDirectory => {
            set_unique_value(&mut attributes.output_directory, get_owned_string("dirname")?, annotation)?
        }
        AnnotationClass::Convention => {
            let scalarized = annotation.get_enum_field("convention", [("scalarized", true), ("internal", false)])?;
            set_unique_value(&mut module_annotations.dedup_key.scalarize_ports, scalarized, annotation)?;
        }
        AnnotationClass::Trace => module_annotations.has_named_instance = true,
        _ => return Err(annotation.make_error("expects a declaration as its target, found a module")),
    }
    Ok(())
}

fn annotate_field(
    annotation: &Annotation,
    module: ModuleId,
    field_ref: &FieldRef,
    circuit: &mut Circuit,
) -> Result<(), Diagnostic> {
    let get_owned_string = |name| annotation.get_string(name).map(String::from);
    if let (AnnotationClass::ForceName, OpKind::Instance(index)) =
        (annotation.class, circuit.modules[module].get_op_kind(field_ref.op))
    {
        let child = circuit.modules[module].body.instances[index as usize].module;
        circuit.modules[child].annotations.has_named_instance = true;
    }
    let module = &mut circuit.modules[module];
    let make_target_error = |expected: &str| {
        let error = annotation
            .make_error(format!("expects {expected} as its target, found `{}`", module.get_name(field_ref.op)));
        Err(error.with_label(module.get_span(field_ref.op), "declared here"))
    };
    match (annotation.class, module.get_op_kind(field_ref.op)) {
        (AnnotationClass::DontTouch, _) => module.annotations.dont_touch.push(field_ref.to_leaf_range()),
        (AnnotationClass::Trace, OpKind::Memory(_)) => {
            // A memory and its only port have the same leaves, so only the target string distinguishes them.
            let target = annotation.get_string("target")?;
            if target.rsplit_once('>').is_some_and(|(_, reference)| reference.contains(['.', '['])) {
                let error = annotation.make_error(format!("cannot trace `{target}`, which is a part of a memory"));
                return Err(error.with_help("trace the whole memory, or a wire that is connected to the port"));
            }
        }
        // Lowering preserves the target, in the module that its path resolves to after deduplication.
        (AnnotationClass::Trace, _) => {}
        (AnnotationClass::Attribute, OpKind::Wire | OpKind::Node(_) | OpKind::Register { .. }) => {
            module
                .annotations
                .dedup_key
                .signal_attributes
                .push((field_ref.to_leaf_range(), get_owned_string("description")?));
        }
        (AnnotationClass::Attribute, _) => return make_target_error("a module, wire, node or register"),
        // The same instance in an equivalent module must keep its own name.
        (AnnotationClass::ForceName, OpKind::Instance(_)) => module.annotations.no_dedup = true,
        (AnnotationClass::ForceName, _) => return make_target_error("an instance"),
        (AnnotationClass::MemoryPrefix, OpKind::Memory(_)) => {
            return set_declaration_value(
                &mut module.annotations.dedup_key.memory_prefixes,
                field_ref,
                get_owned_string("prefix")?,
                annotation,
            );
        }
        (class, OpKind::Memory(_)) => {
            let inline = class == AnnotationClass::MemoryFileInline;
            let path = get_owned_string(if inline { "filename" } else { "fileName" })?;
            let binary = annotation.has_field("hexOrBinary")
                && annotation.get_enum_field("hexOrBinary", [("h", false), ("b", true)])?;
            let contents = MemoryInitFile { path, binary, inline };
            return set_declaration_value(
                &mut module.annotations.dedup_key.memory_contents,
                field_ref,
                contents,
                annotation,
            );
        }
        _ => return make_target_error("a memory"),
    }
    Ok(())
}

fn add_black_box(
    annotation: &Annotation,
    module: ModuleId,
    circuit: &Circuit,
    read_file: FileReader<'_>,
    pending: &mut PendingAnnotations,
) -> Result<(), Diagnostic> {
    if !matches!(circuit.declarations[module].kind, ModuleKind::External(..)) {
        let name = circuit.declarations.get_module_name(module);
        return Err(annotation.make_error(format!("expects an external module as its target, found `{name}`")));
    }
    let file_contents;
    let (name, text) = if annotation.class == AnnotationClass::BlackBoxInline {
        (annotation.get_string("name")?, annotation.get_string("text")?)
    } else {
        let path = annotation.get_string("path")?;
        file_contents = read_file(path).map_err(|error| {
            let error = annotation.make_error(format!("names `{path}`, which cannot be read: {error}"));
            error.with_help(
                "a relative path starts from the black box directory, which defaults to the input's directory",
            )
        })?;
        (Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path), &*file_contents)
    };
    let is_inside_directory =
        Path::new(name).components().all(|component| matches!(component, Component::Normal(_) | Component::CurDir));
    if !is_inside_directory || Path::new(name).file_name().is_none() || name.contains(char::is_control) {
        let error = annotation.make_error(format!("has the name {name:?}, which is not a file inside its directory"));
        return Err(error.with_help("give a plain file name, and choose the directory with `BlackBoxTargetDirAnno`"));
    }
    let (existing_text, modules) = pending.black_boxes.entry(name.into()).or_insert_with(|| (text.into(), Vec::new()));
    if existing_text.trim_end_matches('\n') != text.trim_end_matches('\n') {
        let error = annotation.make_error(format!("gives `{name}` other text than an earlier annotation does"));
        return Err(error.with_help("give each version of the source its own file name"));
    }
    modules.push(module);
    Ok(())
}

/// Sets `current` to `value`, or returns an error if it has a different value. An equal value is not a conflict,
/// because build flows pass the same annotations both inline and in a file.
fn set_unique_value<T: PartialEq>(
    current: &mut Option<T>,
    value: T,
    annotation: &Annotation,
) -> Result<(), Diagnostic> {
    if current.as_ref().is_some_and(|previous| *previous != value) {
        return Err(annotation.make_error("contradicts an earlier annotation of the same class"));
    }
    *current = Some(value);
    Ok(())
}

fn set_declaration_value<T: PartialEq>(
    table: &mut Vec<(OpId, T)>,
    field_ref: &FieldRef,
    value: T,
    annotation: &Annotation,
) -> Result<(), Diagnostic> {
    // The table is sorted, so that deduplication does not depend on the order of annotations.
    match table.binary_search_by_key(&field_ref.op, |&(op, _)| op) {
        Ok(index) => set_unique_value(&mut Some(&table[index].1), &value, annotation),
        Err(index) => {
            table.insert(index, (field_ref.op, value));
            Ok(())
        }
    }
}

fn push_unique_value<T: PartialEq>(list: &mut Vec<T>, value: T) {
    if !list.contains(&value) {
        list.push(value);
    }
}
