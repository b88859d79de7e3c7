//! Specializes layers and instance choices at compile time, as the options request.

use cranelift_entity::PrimaryMap;
use fircone_base::{Code, Diagnostic, DiagnosticSink, ModuleId};
use fircone_hw::{InstanceChoice, Layer, LayerId, Layers, format_layer_path};
use rustc_hash::FxHashMap;

use super::{LayerSpecialization, LowerToHwOptions};
use crate::ir::{CircuitDeclarations, Instance, ModuleSignature};

/// The resolved specialization options of a circuit.
pub(super) struct Specialization {
    /// The result of [`Self::specialize_layer`] for each declared layer.
    layer_map: PrimaryMap<LayerId, Option<Option<LayerId>>>,
    /// The parent of each layer that remains in the design.
    parent_layers: PrimaryMap<LayerId, Option<LayerId>>,
    /// The case of each specialized option, or `None` for its default.
    selected_cases: FxHashMap<String, Option<String>>,
}

impl Specialization {
    /// Resolves `options` against `declarations`. Also returns the layers that remain in the design.
    pub(super) fn new(
        declarations: &CircuitDeclarations,
        options: &LowerToHwOptions,
        errors: &mut DiagnosticSink,
    ) -> (Self, Layers) {
        let modes = resolve_layer_specializations(declarations, options, errors);
        let mut layer_map = PrimaryMap::<LayerId, Option<Option<LayerId>>>::new();
        let mut remaining_layers = Layers::new();
        // The prefix for the names of each layer's children: the enabled layers up to the nearest remaining ancestor.
        let mut prefixes = PrimaryMap::<LayerId, String>::new();
        for (layer, mode) in declarations.layers.values().zip(modes) {
            let specialized_parent = layer.parent.map_or(Some(None), |parent| layer_map[parent]);
            let name = format!("{}{}", layer.parent.map_or("", |parent| &prefixes[parent]), layer.name);
            prefixes.push(if mode == LayerSpecialization::Enable { format!("{name}_") } else { String::new() });
            layer_map.push(specialized_parent.and_then(|parent| match mode {
                LayerSpecialization::Keep => Some(Some(remaining_layers.push(Layer { name, parent, ..layer.clone() }))),
                LayerSpecialization::Enable => Some(parent),
                LayerSpecialization::Disable => None,
            }));
        }
        let selected_cases = resolve_option_cases(declarations, options, errors);
        let parent_layers = remaining_layers.values().map(|layer| layer.parent).collect();
        (Specialization { layer_map, parent_layers, selected_cases }, remaining_layers)
    }

    /// Returns the layer of the design that receives the contents of `layer`, or `None` if `layer` is disabled.
    ///
    /// `Some(None)` means that the contents are outside every layer.
    pub(super) fn specialize_layer(&self, layer: Option<LayerId>) -> Option<Option<LayerId>> {
        layer.map_or(Some(None), |layer| self.layer_map[layer])
    }

    /// Returns `layer` of the design and each layer that encloses it, followed by `None` for the design itself.
    pub(super) fn iter_enclosing_scopes(&self, layer: Option<LayerId>) -> impl Iterator<Item = Option<LayerId>> {
        std::iter::successors(Some(layer), |scope| scope.map(|layer| self.parent_layers[layer]))
    }

    /// Returns `true` if the module with `signature` requires a disabled layer.
    pub(super) fn is_module_disabled(&self, signature: &ModuleSignature) -> bool {
        signature.enabled_layers.iter().any(|&layer| self.specialize_layer(Some(layer)).is_none())
    }

    /// Returns the module that `instance` instantiates, and its instance choice if that remains unspecialized.
    pub(super) fn specialize_instance(&self, instance: &Instance) -> (ModuleId, Option<Box<InstanceChoice>>) {
        let Some(choice) = &instance.choice else { return (instance.module, None) };
        let Some(selected_case) = self.selected_cases.get(&choice.option) else {
            return (instance.module, Some(choice.clone()));
        };
        let alternative = choice.cases.iter().find(|(case, _)| Some(case) == selected_case.as_ref());
        (alternative.map_or(instance.module, |&(_, module)| module), None)
    }
}

/// Returns the requested specialization of each declared layer, and reports undeclared layers.
fn resolve_layer_specializations(
    declarations: &CircuitDeclarations,
    options: &LowerToHwOptions,
    errors: &mut DiagnosticSink,
) -> Vec<LayerSpecialization> {
    let layers = &declarations.layers;
    let paths: Vec<String> = layers.keys().map(|layer| format_layer_path(layers, layer, ".")).collect();
    let mut modes = vec![None; layers.len()];
    for (path, mode) in &options.layer_specializations {
        let Some(index) = paths.iter().position(|declared_path| declared_path == path) else {
            errors.report(make_unknown_name_error("layer", path, paths.iter()));
            continue;
        };
        // Disabling takes precedence, as it does when a layer's parent is disabled.
        if modes[index] != Some(LayerSpecialization::Disable) {
            modes[index] = Some(*mode);
        }
    }
    modes.into_iter().map(|mode| mode.unwrap_or(options.default_layer_specialization)).collect()
}

/// Returns the selected case of each specialized option, and reports undeclared options and cases.
fn resolve_option_cases(
    declarations: &CircuitDeclarations,
    options: &LowerToHwOptions,
    errors: &mut DiagnosticSink,
) -> FxHashMap<String, Option<String>> {
    let mut selected_cases = FxHashMap::default();
    if options.select_default_choices {
        selected_cases.extend(declarations.choice_options.keys().map(|option| (option.clone(), None)));
    }
    for (requested_option, case) in &options.instance_choices {
        let option = requested_option.trim_end_matches('?');
        let Some(declared_cases) = declarations.choice_options.get(option) else {
            if !requested_option.ends_with('?') {
                errors.report(make_unknown_name_error("option", option, declarations.choice_options.keys()));
            }
            continue;
        };
        if let Some(case) = case
            && !declared_cases.contains(case)
        {
            errors.report(make_unknown_name_error("case", case, declared_cases.iter()));
        } else {
            selected_cases.insert(option.into(), case.clone());
        }
    }
    selected_cases
}

fn make_unknown_name_error<'a>(kind: &str, name: &str, declared_names: impl Iterator<Item = &'a String>) -> Diagnostic {
    let declared_names: Vec<&str> = declared_names.map(String::as_str).collect();
    let help = if declared_names.is_empty() {
        format!("the circuit declares no {kind}s")
    } else {
        format!("choose from {}", declared_names.join(", "))
    };
    let message = format!("cannot specialize the {kind} `{name}`, which the circuit does not declare");
    Diagnostic::new(Code::UnknownName, message).with_help(help).with_suggestion(name, declared_names)
}
