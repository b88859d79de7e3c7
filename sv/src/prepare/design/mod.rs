//! Computes what must be known across modules before any module is prepared: names, memory modules and liveness.

pub mod memories;
pub mod memory_modules;
pub mod ports;

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic, SmallBatches};
use fircone_hw::analysis::has_local_side_effects;
use fircone_hw::{Design, Module, ModuleId, Node};
use rayon::prelude::*;

use crate::namespace::{Namespace, escape_identifier};
use crate::nested_binds::find_modules_under_bind;
use crate::options::EmitOptions;
use crate::prepare::module::layer_sink::has_layers;
use crate::prepare::output_files::list_fixed_file_stems;
use memory_modules::MemoryModules;
use ports::PortNames;

/// The design-wide inputs to the preparation of a module. Each table is indexed by module.
pub struct PreparedDesign<'a> {
    pub ir: &'a Design,
    pub options: &'a EmitOptions,
    /// The modules reachable from a public module, each after those that it instantiates.
    pub post_order: Vec<ModuleId>,
    /// The same modules, in source order.
    pub source_order: Vec<ModuleId>,
    pub port_names: Vec<PortNames>,
    pub memories: MemoryModules,
    /// Whether instances of each module may sink into a layer. Empty if sinking of state is disabled.
    pub sinkable_modules: Vec<bool>,
    module_names: Vec<String>,
}

impl<'a> PreparedDesign<'a> {
    /// Prepares `design`, and allocates the name of every module in `namespace`.
    ///
    /// # Errors
    /// Returns an error if a module reads a probe through an instance choice.
    pub fn new(
        design: &'a Design,
        options: &'a EmitOptions,
        namespace: &mut Namespace,
    ) -> Result<PreparedDesign<'a>, Diagnostic> {
        let instance_graph = design.build_instance_graph();
        let is_live =
            instance_graph.find_reachable_modules(design.modules.keys().filter(|&id| design.modules[id].public));
        let post_order: Vec<_> = instance_graph.post_order().iter().copied().filter(|id| is_live[id.index()]).collect();
        let source_order: Vec<_> = design.modules.keys().filter(|id| is_live[id.index()]).collect();
        for &id in &source_order {
            verify_instance_choices(&design.modules[id])?;
        }
        let module_names = name_modules(design, options, &source_order, namespace);
        let under_bind = find_modules_under_bind(design, &post_order);
        Ok(PreparedDesign {
            ir: design,
            options,
            port_names: design
                .modules
                .values()
                .as_slice()
                .par_iter()
                .with_small_batches()
                .map(|module| PortNames::new(module, options))
                .collect(),
            memories: MemoryModules::new(design, options, &source_order, &under_bind, namespace),
            sinkable_modules: if options.sink_into_layers {
                find_sinkable_modules(design, &post_order)
            } else {
                Vec::new()
            },
            post_order,
            source_order,
            module_names,
        })
    }

    /// Returns the Verilog name of `module`.
    pub fn get_module_name(&self, module: ModuleId) -> &str {
        &self.module_names[module.index()]
    }
}

/// Returns the Verilog name of each module. ABI-visible names have priority over those of private modules.
fn name_modules(
    design: &Design,
    options: &EmitOptions,
    live_modules: &[ModuleId],
    namespace: &mut Namespace,
) -> Vec<String> {
    let mut names = vec![String::new(); design.modules.len()];
    namespace.is_abi_visible = true;
    let public_modules = || design.modules.iter().filter(|(_, module)| module.public && module.external.is_none());
    for (id, module) in public_modules() {
        if namespace.try_allocate_name(&module.name).is_some() {
            names[id.index()].clone_from(&module.name);
        }
    }
    for (id, module) in design.modules.iter() {
        if let Some(external) = &module.external {
            namespace.try_allocate_name(&external.defname);
            names[id.index()] = escape_identifier(&external.defname).into_owned();
        }
    }
    namespace.try_allocate_name(&options.clock_gate.module);
    // A public module whose name is a keyword gets a suffix, as in firtool. The result must not be ABI-visible already.
    for (id, module) in public_modules() {
        if names[id.index()].is_empty() {
            names[id.index()] = namespace.allocate_owned_name(&module.name);
        }
    }
    for (id, _) in public_modules() {
        namespace.try_allocate_name(&format!("ref_{}", names[id.index()]));
    }
    if options.split {
        namespace.require_distinct_file_stems(list_fixed_file_stems(design, &names));
    }
    namespace.is_abi_visible = false;
    for &id in live_modules {
        if names[id.index()].is_empty() && namespace.try_allocate_name(&design.modules[id].name).is_some() {
            names[id.index()].clone_from(&design.modules[id].name);
        }
    }
    for (id, module) in design.modules.iter() {
        if names[id.index()].is_empty() {
            names[id.index()] = namespace.allocate_owned_name(&module.name);
        }
    }
    names
}

/// Returns, for each module, whether its instances may sink: whether only its outputs are observable.
fn find_sinkable_modules(design: &Design, post_order: &[ModuleId]) -> Vec<bool> {
    let mut is_sinkable = vec![false; design.modules.len()];
    if design.layers.is_empty() {
        return is_sinkable;
    }
    for &id in post_order {
        let module = &design.modules[id];
        is_sinkable[id.index()] = !has_local_side_effects(module)
            && !has_layers(module)
            && module.memories.values().all(|memory| memory.init_file.is_none())
            && module
                .instances
                .values()
                .all(|instance| !instance.keep && instance.iter_targets().all(|child| is_sinkable[child.index()]));
    }
    is_sinkable
}

/// Checks that `module` reads no probe of an instance choice, which has no single hierarchical path.
fn verify_instance_choices(module: &Module) -> Result<(), Diagnostic> {
    if module.instances.values().all(|instance| instance.choice.is_none()) {
        return Ok(());
    }
    for node in module.nodes.values() {
        if let Node::InstanceProbe(id, _) = *node
            && module.instances[id].choice.is_some()
        {
            let instance = &module.texts[module.instances[id].origin.name];
            let message = format!("module `{}` uses a probe of the instance choice `{instance}`", module.name);
            let help = "a probe needs a single hierarchical path: specialize the instance choice, or use a port";
            return Err(Diagnostic::new(Code::ProbeThroughChoice, message).with_help(help));
        }
    }
    Ok(())
}
