//! Rejects a forced instance name that the Verilog cannot use unchanged.

use fircone_base::{Code, Diagnostic};
use fircone_hw::{InstanceId, ModuleId, Signal, SymbolTable};
use indexmap::IndexMap;

use crate::external_names::label_module;
use crate::prepare::design::PreparedDesign;
use crate::prepare::module::PreparedModules;
use crate::prepare::module::name_queries::list_choice_cases;

/// Checks that each instance with a forced name has exactly that name in the Verilog.
///
/// # Errors
/// A forced name is a keyword, is not an identifier, or conflicts with a port or another forced name, or its path goes
/// through the unused default module of an instance choice.
pub fn verify_forced_names(design: &PreparedDesign<'_>, prepared_modules: &PreparedModules) -> Result<(), Diagnostic> {
    let ir = design.ir;
    if ir.requests.forced_names.is_empty() {
        return Ok(());
    }
    let symbols = SymbolTable::new(ir);
    let mut expected_names = IndexMap::<ModuleId, Vec<(InstanceId, &str)>>::new();
    for group in &ir.requests.forced_names {
        for resolved in group.targets.iter().filter_map(|target| symbols.resolve_target(target)) {
            for &(parent, instance) in &resolved.path {
                if !is_default_module_instantiated(design, prepared_modules, parent, instance) {
                    let message = format!(
                        "cannot force the name `{}`: no case of the instance choice instantiates its default module",
                        group.name
                    );
                    return Err(label_module(Diagnostic::new(Code::Annotation, message), &ir.modules[parent])
                        .with_help("target an instance in the module of a case"));
                }
            }
            if let &[Signal::Instance(instance)] = resolved.signals {
                expected_names.entry(resolved.module).or_default().push((instance, &group.name));
            }
        }
    }
    for (id, instances) in expected_names {
        let mismatch = prepared_modules.with_module(design, id, |prepared| {
            let names = &prepared.names;
            instances.iter().copied().find(|&(instance, name)| &names.texts[names.instances[instance].name] != name)
        });
        if let Some((instance, name)) = mismatch {
            let module = &ir.modules[id];
            let child_name = &ir.modules[module.instances[instance].module].name;
            let message =
                format!("cannot force the name `{name}` on an instance of `{child_name}` in module `{}`", module.name);
            return Err(label_module(Diagnostic::new(Code::Annotation, message), module).with_help(
                "force one name per instance: an identifier that is not a keyword, a port or another forced name",
            ));
        }
    }
    Ok(())
}

/// Returns `false` if `instance` of `parent` is an instance choice whose default module is not in the Verilog there.
fn is_default_module_instantiated(
    design: &PreparedDesign<'_>,
    prepared_modules: &PreparedModules,
    parent: ModuleId,
    instance: InstanceId,
) -> bool {
    let declaration = &design.ir.modules[parent].instances[instance];
    declaration.choice.is_none()
        || list_choice_cases(design, prepared_modules, parent, instance)
            .iter()
            .any(|&(_, child)| child == declaration.module)
}
