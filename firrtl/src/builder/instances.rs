//! Builds instances, and rejects recursive instantiation.

use fircone_base::{Diagnostic, DiagnosticSink, InstanceGraph, ModuleId};
use fircone_hw::{InstanceChoice, format_layer_path};
use rustc_hash::FxHashSet;

use super::{DiagnosticResult, Flow, ModuleBuilder, poisoned_use_error};
use crate::Code;
use crate::ir::{Circuit, Instance, Module, ModuleKind, OpId, OpKind, PropertyExpression};

impl ModuleBuilder<'_> {
    /// Builds an instance of `module`. If `choice` is given, `module` is the default target of an instance choice.
    pub fn build_instance(&mut self, module: ModuleId, choice: Option<Box<InstanceChoice>>) -> DiagnosticResult<OpId> {
        self.check_hardware_allowed("instance")?;
        self.check_instantiable(module)?;
        let declarations = self.declarations;
        let ports_type = self.declarations[module].ports_type;
        for &(_, alternative) in choice.iter().flat_map(|choice| &choice.cases) {
            self.check_instantiable(alternative)?;
            let is_intrinsic = |id: ModuleId| matches!(declarations[id].kind, ModuleKind::Intrinsic(..));
            if declarations[alternative].ports_type != ports_type || is_intrinsic(alternative) || is_intrinsic(module) {
                let alternative = declarations.get_module_name(alternative);
                let default = declarations.get_module_name(module);
                let error = self.make_error(
                    Code::Instance,
                    format!("`{alternative}` is not a valid alternative to the default module `{default}`"),
                );
                return Err(error.with_help("the choices must be modules with the same ports, in the same order"));
            }
        }
        self.module.body.instances.push(Instance { module, choice });
        Ok(self.push_op(OpKind::Instance(self.module.body.instances.len() as u32 - 1), ports_type, Flow::Source, false))
    }

    fn check_instantiable(&self, module: ModuleId) -> DiagnosticResult<()> {
        let signature = &self.declarations[module];
        let name = self.declarations.get_module_name(module);
        if let Some(cause) = signature.poisoned {
            return Err(poisoned_use_error(name, cause));
        }
        if signature.kind.is_class() {
            let error = self.make_error(Code::Instance, format!("`{name}` is a class, not a module"));
            return Err(error.with_help("instantiate a class with `object`"));
        }
        if let Some(&layer) = signature.enabled_layers.iter().find(|&&layer| !self.is_layer_enabled(layer)) {
            let layer = format_layer_path(&self.declarations.layers, layer, ".");
            let error =
                self.make_error(Code::Layer, format!("`{name}` requires layer `{layer}`, which may be disabled here"));
            return Err(error.with_help(format!(
                "put the instance in that layer's block, or add `enablelayer {layer}` to this module"
            )));
        }
        Ok(())
    }
}

/// Reports each cyclic strongly connected component of the instance graph, and breaks its cycles.
///
/// A recursive instance becomes a poisoned wire, and a recursive object an unknown property.
pub fn remove_recursive_instances(circuit: &mut Circuit, errors: &mut DiagnosticSink) {
    let children = circuit.modules.values().map(|module| {
        let get_class = |property: &PropertyExpression| match *property {
            PropertyExpression::Object(class) => Some(class),
            _ => None,
        };
        module.iter_child_modules().chain(module.properties.iter().filter_map(get_class))
    });
    let Err(cyclic_components) = InstanceGraph::new(children) else { return };
    for mut component in cyclic_components {
        component.sort();
        let members: FxHashSet<ModuleId> = component.iter().copied().collect();
        let name = circuit.declarations.get_module_name(component[0]).to_owned();
        let mut error =
            Diagnostic::new(Code::RecursiveInstance, format!("recursive instance: `{name}` contains itself"));
        let mut removed = Vec::new();
        for &id in component.iter().rev() {
            for (op, child) in remove_instances_of(&mut circuit.modules[id], &members) {
                removed.push((id, op));
                let label = format!(
                    "`{}` contains `{}`",
                    circuit.declarations.get_module_name(id),
                    circuit.declarations.get_module_name(child)
                );
                error = error.with_label(circuit.modules[id].get_span(op), label);
            }
        }
        let cause = errors.report(error.with_help("remove an instance to break the cycle"));
        for (id, op) in removed {
            circuit.modules[id].poison.declarations.push((op, cause));
        }
    }
}

/// Removes the instances and objects of `members` from `module`. Returns each affected operation with its target.
fn remove_instances_of(module: &mut Module, members: &FxHashSet<ModuleId>) -> Vec<(OpId, ModuleId)> {
    let mut removed = Vec::new();
    let instances = std::mem::take(&mut module.body.instances);
    for (id, op) in module.body.ops.iter_mut() {
        match op.kind {
            OpKind::Instance(index) => {
                let instance = &instances[index as usize];
                if let Some(child) = instance.iter_target_modules().find(|child| members.contains(child)) {
                    removed.push((id, child));
                    op.kind = OpKind::Wire;
                } else {
                    op.kind = OpKind::Instance(module.body.instances.len() as u32);
                    module.body.instances.push(instance.clone());
                }
            }
            OpKind::Property(index)
                if let PropertyExpression::Object(class) = module.properties[index as usize]
                    && members.contains(&class) =>
            {
                removed.push((id, class));
                module.properties[index as usize] = PropertyExpression::Unknown;
            }
            _ => {}
        }
    }
    removed
}
