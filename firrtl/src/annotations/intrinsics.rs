//! The annotation with which Chisel 3.6 turns an external module into an `intmodule`.

use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use rustc_hash::FxHashSet;

use super::Annotation;
use super::target::TargetResolver;
use crate::ir::{Circuit, ModuleKind};

/// Converts the target of each of `annotations` to an `intmodule` with the external module's parameters.
pub(super) fn convert_external_modules(
    annotations: &[&Annotation],
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) {
    let resolver = TargetResolver::new(circuit);
    let resolve = |&annotation: &&Annotation| {
        let target = resolver.resolve_module_target(annotation, annotation.get_string("target")?)?;
        Ok(target.module)
    };
    let targets: Vec<Result<ModuleId, Diagnostic>> = annotations.iter().map(resolve).collect();
    let instances = circuit.modules.values().flat_map(|module| &module.body.instances);
    let choices = instances.filter(|instance| instance.choice.is_some());
    let choice_targets: FxHashSet<ModuleId> = choices.flat_map(|instance| instance.iter_target_modules()).collect();
    for (annotation, target) in annotations.iter().zip(targets) {
        errors.report_on_error(target.and_then(|module| convert_module(annotation, module, &choice_targets, circuit)));
    }
}

/// Converts `module`, which must be external and not among `choice_targets`, the modules of instance choices.
fn convert_module(
    annotation: &Annotation,
    module: ModuleId,
    choice_targets: &FxHashSet<ModuleId>,
    circuit: &mut Circuit,
) -> Result<(), Diagnostic> {
    // The annotation separates the parts of a name with periods, as in `circt.plusargs.value`.
    let intrinsic = annotation.get_string("intrinsic")?.replace('.', "_");
    let name = circuit.declarations.get_module_name(module);
    let parameters = match &circuit.declarations[module].kind {
        _ if choice_targets.contains(&module) => {
            return Err(annotation.make_error(format!("targets `{name}`, which is in an instance choice")));
        }
        ModuleKind::External(external, _) => external.parameters.clone(),
        // Build flows pass the same annotations both inline and in a file.
        ModuleKind::Intrinsic(existing, _) if *existing == intrinsic => return Ok(()),
        _ => return Err(annotation.make_error(format!("expects an external module as its target, found `{name}`"))),
    };
    circuit.declarations[module].kind = ModuleKind::Intrinsic(intrinsic, parameters);
    Ok(())
}
