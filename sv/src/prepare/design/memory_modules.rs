//! Assigns each memory a module. Modules are shared and named as in firtool, since constraints and SRAM generators
//! refer to them by name.
//!
//! Memories with equal configurations share one behavioral model, named after the common prefix of their names. A
//! replaced memory has a wrapper of its own, around a macro that is named after the first memory that uses it.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_hw::{Design, Memory, MemoryId, ModuleId};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memories::{MemoryConfig, MemoryModulePortKind, sort_ports_by_kind};
use crate::ReplacedMemory;
use crate::namespace::Namespace;
use crate::options::EmitOptions;
use crate::prepare::module::clock_aliases::ClockAliases;
use crate::prepare::module::layer_sink::find_bound_layer;

/// The modules for all memories of a design.
#[derive(Default)]
pub struct MemoryModules {
    pub modules: Vec<MemoryModule>,
    pub replaced: Vec<ReplacedMemory>,
    module_indices: FxHashMap<(ModuleId, MemoryId), usize>,
}

/// A behavioral model, or the wrapper of a replaced memory.
pub struct MemoryModule {
    pub name: String,
    pub config: MemoryConfig,
    /// The instance that this module wraps, if the memory is replaced.
    pub replaced: Option<MacroInstance>,
    /// The name of the module that is bound into this one to load its init file.
    pub loader: Option<String>,
}

/// The instance of the external module that replaces a memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroInstance {
    /// The name of the instance.
    pub name: String,
    /// The index into [`Emitter::get_replaced_memories`](crate::Emitter::get_replaced_memories).
    pub memory_index: usize,
}

impl MemoryModule {
    /// Returns the indices of the ports of `memory`, in the order in which this module declares them.
    pub fn sort_ports(&self, memory: &Memory) -> Vec<usize> {
        sort_ports_by_kind(memory, self.replaced.is_some())
    }
}

/// The name prefix and the configuration that memories must have in common to share a module.
type SharingKey<'a> = (&'a str, MemoryConfig);

/// The memories that share one behavioral model.
struct ModelGroup<'a> {
    members: Vec<(ModuleId, MemoryId)>,
    common_name: &'a str,
    config: MemoryConfig,
}

/// The module names before legalization. firtool numbers equal names first, and renames keywords afterward.
struct SourceNames {
    allocated: FxHashSet<String>,
    next_numbers: FxHashMap<String, u32>,
}

impl SourceNames {
    /// Allocates the first free name of `<stem><suffix>`, `<stem>_0<suffix>`, `<stem>_1<suffix>` and so on.
    fn allocate_name(&mut self, stem: &str, suffix: &str) -> String {
        let mut name = format!("{stem}{suffix}");
        let next_number = self.next_numbers.entry(name.clone()).or_default();
        while !self.allocated.insert(name.clone()) {
            name = format!("{stem}_{next_number}{suffix}");
            *next_number += 1;
        }
        name
    }
}

struct MemoryModuleBuilder<'a> {
    result: MemoryModules,
    namespace: &'a mut Namespace,
    source_names: SourceNames,
    /// The index into [`MemoryModules::replaced`] of each macro that later memories may share.
    shared_macros: FxHashMap<SharingKey<'a>, usize>,
}

impl MemoryModules {
    /// Creates the memory modules for `modules`, and allocates their names in the module `namespace`.
    pub fn new(
        design: &Design,
        options: &EmitOptions,
        modules: &[ModuleId],
        under_bind: &EntitySet<ModuleId>,
        namespace: &mut Namespace,
    ) -> MemoryModules {
        let allocated = design.modules.values().map(|module| module.name.clone()).collect();
        let mut builder = MemoryModuleBuilder {
            result: MemoryModules::default(),
            namespace,
            source_names: SourceNames { allocated, next_numbers: FxHashMap::default() },
            shared_macros: FxHashMap::default(),
        };
        let dut_modules = design.requests.dut.map(|dut| design.build_instance_graph().find_reachable_modules([dut]));
        let mut groups = IndexMap::<SharingKey<'_>, ModelGroup<'_>>::new();
        for &owner in modules.iter().filter(|&&owner| !design.modules[owner].memories.is_empty()) {
            let module = &design.modules[owner];
            let aliases = ClockAliases::new(module);
            for (id, memory) in module.memories.iter() {
                let name = &module.texts[memory.origin.name];
                if options.replace_sequential_memories && memory.is_replaceable() {
                    let is_in_dut = dut_modules.as_ref().is_none_or(|is_reachable| is_reachable[owner.index()]);
                    let index = builder.add_wrapper(memory, name, is_in_dut, &aliases);
                    builder.result.module_indices.insert((owner, id), index);
                    continue;
                }
                // No loader can be bound into an instance that is itself under a `bind`.
                let is_bound = under_bind.contains(owner) || find_bound_layer(&design.layers, memory.layer).is_some();
                let [key_config, config] = [false, memory.read_latency > 0].map(|shares_read_clocks| {
                    let can_share_clock = |kind| shares_read_clocks || kind != MemoryModulePortKind::Read;
                    let mut config = MemoryConfig::new(memory, &aliases, can_share_clock);
                    if let Some(init_file) = &mut config.init_file {
                        init_file.inline |= is_bound;
                    }
                    config
                });
                let group = groups.entry((&memory.prefix, key_config.clone())).or_insert_with(|| ModelGroup {
                    members: Vec::new(),
                    common_name: name,
                    config: config.clone(),
                });
                group.members.push((owner, id));
                group.common_name = get_common_prefix(group.common_name, name);
                // A read port uses the clock of another port only if those clocks are equal in every member.
                if group.config != config {
                    group.config = key_config;
                }
            }
        }
        for ((prefix, _), group) in groups {
            builder.add_model(prefix, group);
        }
        builder.result
    }

    /// Returns the index into [`MemoryModules::modules`] for `memory` of the module `owner`.
    pub fn get_module_index(&self, owner: ModuleId, memory: MemoryId) -> usize {
        self.module_indices[&(owner, memory)]
    }

    pub fn get_module(&self, owner: ModuleId, memory: MemoryId) -> &MemoryModule {
        &self.modules[self.get_module_index(owner, memory)]
    }
}

impl<'a> MemoryModuleBuilder<'a> {
    fn allocate_module_name(&mut self, stem: &str, suffix: &str) -> String {
        self.namespace.allocate_owned_name(&self.source_names.allocate_name(stem, suffix))
    }

    /// Adds the wrapper for the replaced `memory` called `memory_name`, and returns its index.
    fn add_wrapper(&mut self, memory: &'a Memory, memory_name: &str, is_in_dut: bool, aliases: &ClockAliases) -> usize {
        let conventions = memory.macro_conventions;
        let stem = format!("{}{memory_name}", memory.prefix);
        let name = self.allocate_module_name(&stem, "");
        let config = MemoryConfig::new(memory, aliases, |kind| kind == MemoryModulePortKind::Write);
        let next_index = self.result.replaced.len();
        let memory_index = if is_in_dut || !conventions.shares_only_in_dut {
            *self.shared_macros.entry((&memory.prefix, config.clone())).or_insert(next_index)
        } else {
            next_index
        };
        if memory_index == next_index {
            let macro_name = self.allocate_module_name(&stem, "_ext");
            self.result.replaced.push(config.to_replaced_memory(macro_name, conventions));
        }
        let instance_name = if conventions.names_instance_after_macro {
            self.result.replaced[memory_index].name.clone()
        } else {
            Namespace::default().allocate_owned_name(&format!("{memory_name}_ext"))
        };
        let replaced = Some(MacroInstance { name: instance_name, memory_index });
        self.result.modules.push(MemoryModule { name, config, replaced, loader: None });
        self.result.modules.len() - 1
    }

    /// Adds the behavioral model for `group`, with a name that starts with `prefix`.
    fn add_model(&mut self, prefix: &str, group: ModelGroup<'_>) {
        let ModelGroup { members, common_name, config } = group;
        let stem = match common_name.trim_end_matches('_') {
            "" => "mem",
            stem => stem,
        };
        let name = self.allocate_module_name(&format!("{prefix}{stem}_{}x{}", config.depth, config.width), "");
        let needs_loader = config.init_file.as_ref().is_some_and(|init_file| !init_file.inline);
        let loader = needs_loader.then(|| self.allocate_module_name(&format!("{name}_init"), ""));
        let index = self.result.modules.len();
        self.result.module_indices.extend(members.into_iter().map(|member| (member, index)));
        self.result.modules.push(MemoryModule { name, config, replaced: None, loader });
    }
}

/// Returns the longest prefix of `lhs` with which `rhs` starts.
fn get_common_prefix<'a>(lhs: &'a str, rhs: &str) -> &'a str {
    let common_characters = lhs.chars().zip(rhs.chars()).take_while(|(left, right)| left == right);
    &lhs[..common_characters.map(|(character, _)| character.len_utf8()).sum()]
}
