//! Keeps `bind` statements out of bound instances, where IEEE 1800, 23.11, forbids them.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_base::{Code, Diagnostic};
use fircone_hw::{Design, LayerId, ModuleId, format_layer_path};

use crate::external_names::label_module;
use crate::prepare::design::PreparedDesign;
use crate::prepare::module::PreparedModules;
use crate::prepare::module::layer_sink::find_bound_layer;

/// Returns the modules that have an instance in a bound layer, at any depth. `post_order` lists the live modules.
pub fn find_modules_under_bind(design: &Design, post_order: &[ModuleId]) -> EntitySet<ModuleId> {
    let mut under_bind = EntitySet::new();
    for &id in post_order.iter().rev() {
        for instance in design.modules[id].instances.values() {
            if under_bind.contains(id) || find_bound_layer(&design.layers, instance.layer).is_some() {
                for child in instance.iter_targets() {
                    under_bind.insert(child);
                }
            }
        }
    }
    under_bind
}

/// Checks that no instance in a bound layer contains, at any depth, a module with a bound layer.
///
/// # Errors
/// Returns an error that names the first such instance and the module that it contains.
pub fn verify_bind_nesting(design: &PreparedDesign<'_>, prepared_modules: &PreparedModules) -> Result<(), Diagnostic> {
    let ir = design.ir;
    // For each module, the target and the layer of one `bind` in it or below it.
    let mut binds: Vec<Option<(ModuleId, LayerId)>> = vec![None; ir.modules.len()];
    for &id in &design.post_order {
        let module = &ir.modules[id];
        let mut bind = prepared_modules.collect_bound_layers(design, id).first().map(|&layer| (id, layer));
        for instance in module.instances.values() {
            let Some((target, inner_layer)) = instance.iter_targets().find_map(|child| binds[child.index()]) else {
                continue;
            };
            if let Some(outer_layer) = find_bound_layer(&ir.layers, instance.layer) {
                let message = format!(
                    "instance `{}` in module `{}` is in the bound layer `{}`, but contains the bound layer `{}` of module `{}`",
                    &module.texts[instance.origin.name],
                    module.name,
                    format_layer_path(&ir.layers, outer_layer, "."),
                    format_layer_path(&ir.layers, inner_layer, "."),
                    ir.modules[target].name
                );
                let error = label_module(Diagnostic::new(Code::Layer, message), module);
                return Err(label_module(error, &ir.modules[target]).with_help(
                    "SystemVerilog forbids a `bind` under a `bind`: make one of the layers `inline`, or specialize it",
                ));
            }
            bind.get_or_insert((target, inner_layer));
        }
        binds[id.index()] = bind;
    }
    Ok(())
}
