//! Flattens a hierarchy into one raw module, for a simulator or a model checker.
//!
//! Each module is first specialized once: layers and instance choices are resolved, and the names that are not needed are
//! removed. The inliner then copies the specialized bodies, and joins instance names with dots.

use fircone_base::{Code, Diagnostic, SmallBatches};
use rayon::prelude::*;

use crate::opt::{check_inlining_limits, global_dce, inline};
use crate::{
    Bits, Design, Direction, Instance, IntrinsicKind, LayerId, Module, ModuleId, Node, ProbePort, StringId,
    iter_enclosing_layers,
};

/// The name that each statement gets before inlining, so that its name afterwards is its instance path and this suffix.
const STATEMENT_NAME: &str = "statement";

/// What [`flatten_design`] resolves and keeps.
#[derive(Clone, Debug, Default)]
pub struct FlattenOptions {
    /// The layers to remove, along with the layers nested in them. Every other layer becomes part of the design.
    pub disabled_layers: Vec<LayerId>,
    /// The selected case of each option, as pairs of names. Any other instance choice takes its default module.
    pub selected_cases: Vec<(String, String)>,
    /// The ports of the top module that are in use, or `None` for all. Any other input or output is tied to zero.
    pub connected_ports: Option<Vec<String>>,
    /// Whether every named value becomes a probe under its dotted path, and every register and memory is preserved.
    pub exposes_signals: bool,
}

/// Returns the module `top` of `design` with every instance inlined, apart from those of external modules.
///
/// The result is raw and has no layers. The name of an instance or memory is its dotted path from `top`. The name of a
/// statement is the dotted path of its instance, starting with the name of `top`.
///
/// # Errors
/// Returns an error if `top` is external, or if the result would exceed the limits of inlining.
pub fn flatten_design(design: &Design, top: ModuleId, options: &FlattenOptions) -> Result<Module, Diagnostic> {
    let top_name = &design.modules[top].name;
    if design.modules[top].external.is_some() {
        return Err(Diagnostic::new(Code::Usage, format!("the top module `{top_name}` is external")));
    }
    let modules = design.modules.values().as_slice().par_iter().with_small_batches();
    let modules: Vec<Module> = modules.map(|module| specialize_module(design, module, options)).collect();
    let mut specialized = Design { modules: modules.into(), ..Design::default() };
    specialized.modules[top].public = true;
    specialized.modules[top].attributes.flatten = true;
    check_inlining_limits(&specialized)?;

    let inlined = inline::inline_instances(&specialized, &specialized.modules[top], '.');
    let mut module = inlined.map_or_else(|| std::mem::take(&mut specialized.modules[top]), |(module, _)| module);
    for statement in &mut module.statements {
        let relative_path = module.texts[statement.origin.name].strip_suffix(STATEMENT_NAME).unwrap_or_default();
        let path = format!("{top_name}.{relative_path}");
        statement.origin.name = module.texts.add_string(&path[..path.len() - 1]);
    }
    if let Some(connected_ports) = &options.connected_ports {
        tie_off_ports(&mut module, connected_ports);
        module.probes.clear();
    }
    if options.exposes_signals {
        add_probes_for_names(&mut module);
    }
    Ok(module)
}

/// Returns a private copy of `original` without layers and instance choices.
fn specialize_module(design: &Design, original: &Module, options: &FlattenOptions) -> Module {
    let is_disabled =
        |layer| iter_enclosing_layers(&design.layers, layer).any(|id| options.disabled_layers.contains(&id));
    let mut module = Module { public: false, value_attributes: Vec::new(), ..original.clone() };

    module.statements.retain(|statement| !is_disabled(statement.layer));
    let statement_name = module.texts.add_string(STATEMENT_NAME);
    for statement in &mut module.statements {
        statement.layer = None;
        statement.origin.name = statement_name;
    }
    for node in module.nodes.values_mut() {
        let layer = match *node {
            Node::InstanceOutput(id, _) | Node::InstanceProbe(id, _) => module.instances[id].layer,
            Node::Intrinsic(id) => module.intrinsics[id].layer,
            _ => None,
        };
        if is_disabled(layer) {
            *node = Node::Constant(0);
        }
    }
    global_dce::retain_instances(&mut module, |id| !is_disabled(original.instances[id].layer));
    for instance in module.instances.values_mut() {
        instance.module = select_module(instance, &options.selected_cases);
        instance.choice = None;
        instance.layer = None;
    }
    for intrinsic in module.intrinsics.values_mut() {
        if is_disabled(intrinsic.layer.take()) {
            intrinsic.kind = IntrinsicKind::View(Vec::new());
            intrinsic.operands.clear();
        }
    }
    for register in module.registers.values_mut() {
        register.layer = None;
        register.keep |= options.exposes_signals;
    }
    for memory in module.memories.values_mut() {
        memory.layer = None;
        memory.keep |= options.exposes_signals;
    }
    if !options.exposes_signals {
        for origin in &mut module.origins {
            origin.name = StringId::EMPTY;
        }
    }
    module
}

/// Returns the module that `instance` instantiates under `selected_cases`.
fn select_module(instance: &Instance, selected_cases: &[(String, String)]) -> ModuleId {
    let Some(choice) = &instance.choice else { return instance.module };
    let is_selected =
        |case: &String| selected_cases.iter().any(|selected| (&selected.0, &selected.1) == (&choice.option, case));
    choice.cases.iter().find(|(case, _)| is_selected(case)).map_or(instance.module, |&(_, module)| module)
}

/// Ties each port of `module` to zero whose name is not among `connected_ports`.
fn tie_off_ports(module: &mut Module, connected_ports: &[String]) {
    for port_index in 0..module.ports.len() {
        let port = &mut module.ports[port_index];
        if connected_ports.iter().any(|name| *name == module.texts[port.origin.name]) {
            continue;
        }
        if port.direction == Direction::Output {
            let zero = Bits::zero(port.width);
            module.ports[port_index].value = module.push_constant(&zero).into();
        } else if let Some(input) = port.value.take() {
            module.nodes[input] = Node::Constant(0);
        }
    }
}

fn add_probes_for_names(module: &mut Module) {
    for (value, node) in &module.nodes {
        let name = module.get_origin(value).name;
        let width = module.width(value);
        if !name.is_empty() && width > 0 && !node.is_temporal() && !matches!(node, Node::Input(_)) {
            module.probes.push(ProbePort { name, width, value: value.into(), layer: None });
        }
    }
}
