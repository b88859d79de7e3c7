//! Queries for the Verilog names and hierarchical paths of instances, signals and probes.

use cranelift_entity::EntityRef;
use fircone_hw::{InstanceId, ModuleId, Node, Signal, StringId};

use super::layer_sink::find_bound_layer;
use super::{AuxiliaryNames, PreparedModule, PreparedModules};
use crate::namespace::replace_illegal_characters;
use crate::prepare::design::PreparedDesign;
use crate::{ChildInstance, ChildInstanceKind};

/// Returns the instances in module `id` that are outside every bound layer.
pub fn collect_child_instances(
    design: &PreparedDesign<'_>,
    prepared_modules: &PreparedModules,
    id: ModuleId,
) -> Vec<ChildInstance> {
    let module = &design.ir.modules[id];
    if module.instances.is_empty() && module.memories.is_empty() && module.intrinsics.is_empty() {
        return Vec::new();
    }
    prepared_modules.with_module(design, id, |PreparedModule { names, scopes, .. }| {
        let mut children = Vec::new();
        let mut add_child = |scope, instance: StringId, module: &str, kind| {
            if find_bound_layer(&design.ir.layers, scope).is_none() {
                children.push(ChildInstance { instance: names.texts[instance].into(), module: module.into(), kind });
            }
        };
        for (instance_id, instance) in module.instances.iter() {
            for (name, child) in names.instances[instance_id].collect_variants(instance) {
                add_child(
                    scopes.get_instance_scope(instance_id),
                    name,
                    design.get_module_name(child),
                    ChildInstanceKind::Module(child),
                );
            }
        }
        for memory_id in module.memories.keys() {
            let memory = design.memories.get_module(id, memory_id);
            let kind = memory.replaced.clone().map_or(ChildInstanceKind::Leaf, ChildInstanceKind::ReplacedMemory);
            add_child(scopes.get_memory_scope(memory_id), names.memories[memory_id].name, &memory.name, kind);
        }
        for intrinsic_id in module.intrinsics.keys() {
            if let AuxiliaryNames::ClockGate { instance } = names.intrinsics[intrinsic_id].auxiliary {
                let scope = scopes.get_intrinsic_scope(intrinsic_id);
                add_child(scope, instance, &design.options.clock_gate.module, ChildInstanceKind::Leaf);
            }
        }
        children
    })
}

/// Returns the name and the module of each case of the instance choice `instance` in the module `id`.
pub fn list_choice_cases(
    design: &PreparedDesign<'_>,
    prepared_modules: &PreparedModules,
    id: ModuleId,
    instance: InstanceId,
) -> Vec<(String, ModuleId)> {
    prepared_modules.with_module(design, id, |prepared| {
        let scope = prepared.scopes.get_instance_scope(instance);
        let cases = prepared.names.instances[instance].collect_variants(&design.ir.modules[id].instances[instance]);
        cases
            .into_iter()
            .map(|(name, child)| (prepared.format_path(design, scope, &prepared.names.texts[name]), child))
            .collect()
    })
}

/// Returns the hierarchical path of `signal` within the module `prepared`, if it has a name.
pub fn get_signal_name(design: &PreparedDesign<'_>, prepared: &PreparedModule, signal: Signal) -> Option<String> {
    let PreparedModule { names, scopes, .. } = prepared;
    let (scope, name) = match signal {
        Signal::Port(index) => (None, names.ports[index]),
        Signal::Value(value) => (scopes.get_value_scope(value), names.values[value.index()]),
        Signal::Instance(id) => (scopes.get_instance_scope(id), names.instances[id].name),
        Signal::Memory(id) => (scopes.get_memory_scope(id), names.memories[id].name),
    };
    (!name.is_empty()).then(|| prepared.format_path(design, scope, &names.texts[name]))
}

/// Returns the hierarchical path from module `id` to the target of its probe at index `probe`.
pub fn format_probe_path(
    design: &PreparedDesign<'_>,
    prepared_modules: &PreparedModules,
    mut id: ModuleId,
    mut probe: usize,
) -> String {
    let mut path = String::new();
    loop {
        let module = &design.ir.modules[id];
        if let Some(external) = &module.external
            && let Some(internal_path) = external.probe_paths.get(&module.texts[module.probes[probe].name])
        {
            return path + internal_path;
        }
        let (Some(prepared), Some(value)) = (prepared_modules.get_cached(id), module.probes[probe].value.expand())
        else {
            return format!("{path}`{}", format_probe_macro(design, id, probe));
        };
        let scope = prepared.scopes.get_value_scope(value);
        let Node::InstanceProbe(instance, child_probe) = module.nodes[value] else {
            return path + &prepared.format_path(design, scope, prepared.names.get_value_name(value));
        };
        path += &prepared.format_path(design, scope, &prepared.names.texts[prepared.names.instances[instance].name]);
        path.push('.');
        id = module.instances[instance].module;
        probe = child_probe as usize;
    }
}

/// Returns the name of the ABI's macro for `probe` of the public or external module `id`.
pub fn format_probe_macro(design: &PreparedDesign<'_>, id: ModuleId, probe: usize) -> String {
    let module = &design.ir.modules[id];
    let owner = module.external.as_ref().map_or(design.get_module_name(id), |external| &external.defname);
    replace_illegal_characters(&format!("ref_{owner}_{}", &module.texts[module.probes[probe].name])).into_owned()
}
