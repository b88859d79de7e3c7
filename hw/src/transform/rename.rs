//! Applies the instance names that annotations force. It runs after inlining, which prefixes instance names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Design, InstanceId, Module, ModuleId, Signal, SymbolTable};

/// Renames the instances in `design.requests.forced_names`. The list remains, so that the emitter can check the names.
pub(crate) fn apply_forced_names(design: &mut Design) {
    let groups = design.requests.forced_names.clone();
    if groups.is_empty() {
        return;
    }
    let symbols = SymbolTable::new(design);
    let mut renames = FxHashMap::<ModuleId, FxHashMap<InstanceId, &str>>::default();
    for group in &groups {
        for resolved in group.targets.iter().filter_map(|target| symbols.resolve_target(target)) {
            if let &[Signal::Instance(instance)] = resolved.signals {
                renames.entry(resolved.module).or_default().insert(instance, &group.name);
            }
        }
    }
    for (module, names) in renames {
        rename_instances(&mut design.modules[module], &names);
    }
}

/// Renames instances of `module` to their forced `names`. Another instance that has one of these names gains a suffix.
fn rename_instances(module: &mut Module, names: &FxHashMap<InstanceId, &str>) {
    let forced_names: FxHashSet<&str> = names.values().copied().collect();
    for (id, instance) in &mut module.instances {
        if let Some(name) = names.get(&id) {
            instance.origin.name = module.texts.add_string(name);
        } else if forced_names.contains(&module.texts[instance.origin.name]) {
            let mut name = module.texts[instance.origin.name].to_owned();
            while forced_names.contains(name.as_str()) {
                name.push_str("_0");
            }
            instance.origin.name = module.texts.add_string(&name);
        }
    }
}
