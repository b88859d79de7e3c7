//! Checks the ids that the structural verifier trusts: those of layers, modules and pooled strings.

use fircone_base::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::legality::check_layer;
use crate::{Design, Instance, Module, ValueAttribute};

/// Returns an error if `design` contains an invalid id, an illegal layer, or two modules with one name.
pub(super) fn check_references(design: &Design) -> Result<(), Diagnostic> {
    for (id, layer) in &design.layers {
        if layer.parent.is_some_and(|parent| parent >= id) {
            return Err(Diagnostic::new(Code::Layer, format!("layer `{}` must follow its parent", layer.name)));
        }
        check_layer(&design.layers, layer)?;
    }

    let requests = &design.requests;
    let targets = requests.traces.iter().chain(&requests.forced_names).flat_map(|group| &group.targets);
    let mut module_ids: Vec<_> = targets.map(|target| target.root).collect();
    module_ids.extend(requests.main_module);
    module_ids.extend(requests.dut);
    module_ids.extend(design.black_boxes.iter().flat_map(|black_box| &black_box.modules));
    if let Some(id) = module_ids.into_iter().find(|&id| !design.modules.is_valid(id)) {
        let message = format!("an output request or black box refers to module id {}, which is undefined", id.as_u32());
        return Err(Diagnostic::new(Code::UnknownName, message));
    }

    let mut names = FxHashSet::default();
    for module in design.modules.values() {
        if !names.insert(&module.name) {
            return Err(Diagnostic::new(Code::DuplicateName, format!("duplicate module `{}`", module.name)));
        }
        if let Some(kind) = find_undefined_reference(design, module) {
            let message = format!("module `{}` refers to an undefined {kind}", module.name);
            return Err(Diagnostic::new(Code::UnknownName, message));
        }
    }
    Ok(())
}

/// Returns the kind of entity for which `module` has an invalid id, if it has one.
fn find_undefined_reference(design: &Design, module: &Module) -> Option<&'static str> {
    let mut children = module.instances.values().flat_map(Instance::iter_targets);
    let known_layers = module.external.iter().flat_map(|external| external.known_layers.iter().copied());
    let mut layers = module.probes.iter().filter_map(|probe| probe.layer).chain(known_layers);
    if children.any(|child| !design.modules.is_valid(child)) {
        Some("module")
    } else if layers.any(|layer| !design.layers.is_valid(layer)) {
        Some("layer")
    } else if !has_valid_string_ids(module) {
        Some("string")
    } else {
        None
    }
}

/// Returns `true` if the string ids in `module` are in range for its pool. One copied from another module may not be.
fn has_valid_string_ids(module: &Module) -> bool {
    let mut origins = module.origins.clone();
    origins.extend(module.ports.iter().map(|port| port.origin));
    origins.extend(module.instances.values().map(|instance| instance.origin));
    origins.extend(module.memories.values().map(|memory| memory.origin));
    origins.extend(module.intrinsics.values().map(|intrinsic| intrinsic.origin));

    let mut ids = vec![module.location];
    ids.extend(origins.iter().flat_map(|origin| [origin.name, origin.location]));
    ids.extend(module.aggregate_ports.iter().map(|port| port.name));
    ids.extend(module.probes.iter().map(|probe| probe.name));
    for (_, attribute) in &module.value_attributes {
        if let ValueAttribute::SvAttribute(id) = *attribute {
            ids.push(id);
        }
    }
    for statement in &module.statements {
        ids.extend(statement.clone().iter_strings_mut().map(|id| *id));
    }
    ids.iter().all(|id| id.index() < module.texts.get_string_count())
}
