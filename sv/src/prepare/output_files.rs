//! Lists the output files, and assigns each a name and a directory.

use cranelift_entity::EntityRef;
use fircone_hw::{Design, LayerId, ModuleId, format_layer_path, iter_enclosing_layers};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::namespace::{Namespace, replace_illegal_characters};
use crate::prepare::design::PreparedDesign;
use crate::prepare::module::PreparedModules;
use crate::prepare::module::layer_sink::{LayerScope, find_bound_layer};
use crate::{FileInfo, FileKind};

/// The name of the header for [`LoweringOptions::shared_header`](crate::LoweringOptions::shared_header).
pub const SHARED_HEADER_NAME: &str = "circt_header.svh";

/// One file of a split output, or one section of a single-file output.
pub struct OutputFile {
    pub info: FileInfo,
    pub content: FileContent,
    /// Whether single-file output has it among the design's modules, without a separator line.
    pub in_main_section: bool,
    /// Whether only bound layers need it.
    pub is_layer_only: bool,
}

/// The source of a file's text.
#[derive(Clone, Copy)]
pub enum FileContent {
    /// A module, or its part in a bound layer.
    Module(ModuleId, LayerScope),
    /// An index into the design's memory modules.
    Memory(usize),
    MemoryLoader(usize),
    Binds(ModuleId, LayerId),
    ProbeMacros(ModuleId),
    BlackBox(usize),
    Header,
}

/// The information needed to include one file of `bind` statements.
pub struct BindFile {
    pub name: String,
    pub guard: String,
    /// Whether another file has the same guard, so that it does not show whether this file has been included.
    pub is_guard_ambiguous: bool,
    /// The instantiated modules that have a file for the same layer, in the order of their first instances.
    pub included_children: Vec<ModuleId>,
}

/// All output files.
#[derive(Default)]
pub struct OutputFileTable {
    /// The files, each after those that it depends on. In single-file output, the main section is first.
    pub files: Vec<OutputFile>,
    /// The name of the Verilog module for each module's part in a bound layer.
    pub layer_modules: FxHashMap<(ModuleId, LayerId), String>,
    /// The generated bind files, and those that external modules provide.
    pub bind_files: IndexMap<(ModuleId, LayerId), BindFile>,
}

/// The output directory of a module, derived from all its instances.
#[derive(Clone, Copy)]
struct OutputPlacement<'a> {
    directory: &'a str,
    is_layer_only: bool,
}

const ROOT_PLACEMENT: OutputPlacement<'static> = OutputPlacement { directory: "", is_layer_only: false };

impl<'a> OutputPlacement<'a> {
    /// Sets `merged` to the deepest common ancestor directory of `merged` and `self`.
    fn merge_into(self, merged: &mut Option<OutputPlacement<'a>>) {
        let other = merged.unwrap_or(self);
        let shared = self.directory.split('/').zip(other.directory.split('/')).take_while(|(lhs, rhs)| lhs == rhs);
        let length = shared.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1);
        *merged = Some(OutputPlacement {
            directory: &self.directory[..length],
            is_layer_only: self.is_layer_only && other.is_layer_only,
        });
    }

    fn from_layer(design: &PreparedDesign<'a>, layer: LayerId) -> OutputPlacement<'a> {
        OutputPlacement { directory: design.ir.layers[layer].directory.as_deref().unwrap_or(""), is_layer_only: true }
    }
}

/// The placement of each live module and memory module, by index.
struct PlacementTable<'a> {
    modules: Vec<Option<OutputPlacement<'a>>>,
    memories: Vec<Option<OutputPlacement<'a>>>,
}

impl<'a> PlacementTable<'a> {
    fn new(design: &PreparedDesign<'a>, prepared_modules: &PreparedModules) -> PlacementTable<'a> {
        let ir = design.ir;
        let mut modules = vec![None; ir.modules.len()];
        let mut memories = vec![None; design.memories.modules.len()];
        for &id in design.post_order.iter().rev() {
            let module = &ir.modules[id];
            let inherited = if module.public { None } else { modules[id.index()] };
            let mut placement = inherited.unwrap_or(ROOT_PLACEMENT);
            placement.directory = module.attributes.output_directory.as_deref().unwrap_or(placement.directory);
            modules[id.index()] = Some(placement);
            let scopes = prepared_modules.get_cached(id).map(|prepared| &prepared.scopes);
            let get_site_placement = |scope| {
                find_bound_layer(&ir.layers, scope)
                    .map_or(placement, |layer| OutputPlacement::from_layer(design, layer))
            };
            for (instance_id, instance) in module.instances.iter() {
                let site_placement =
                    get_site_placement(scopes.and_then(|scopes| scopes.get_instance_scope(instance_id)));
                for child in instance.iter_targets() {
                    site_placement.merge_into(&mut modules[child.index()]);
                }
            }
            for memory in module.memories.keys() {
                let site_placement = get_site_placement(scopes.and_then(|scopes| scopes.get_memory_scope(memory)));
                site_placement.merge_into(&mut memories[design.memories.get_module_index(id, memory)]);
            }
        }
        PlacementTable { modules, memories }
    }
}

impl OutputFileTable {
    /// Lists the files of `design`, and allocates the names of layer modules in the module `namespace`.
    pub fn new(
        design: &PreparedDesign<'_>,
        prepared_modules: &PreparedModules,
        namespace: &mut Namespace,
    ) -> OutputFileTable {
        let placements = PlacementTable::new(design, prepared_modules);
        let mut file_table = OutputFileTable::default();
        if design.options.split && design.options.lowering.shared_header {
            file_table.add_file(ROOT_PLACEMENT, SHARED_HEADER_NAME, FileKind::Header, FileContent::Header);
        }
        // Any module may read a probe through these macros.
        for &id in &design.source_order {
            let module = &design.ir.modules[id];
            if module.public && module.external.is_none() && !module.probes.is_empty() {
                let placement = placements.modules[id.index()].unwrap_or(ROOT_PLACEMENT);
                let name = design.get_module_name(id);
                file_table.add_file(
                    placement,
                    &format!("ref_{name}.sv"),
                    FileKind::ProbeMacros,
                    FileContent::ProbeMacros(id),
                );
            }
        }
        file_table.add_modules(design, prepared_modules, &placements, namespace);
        file_table.add_bind_files(design, prepared_modules);
        file_table.allocate_guards(design);
        file_table.add_black_boxes(design, &placements);
        if !design.options.split {
            file_table.files.sort_by_key(|file| !file.in_main_section);
        }
        file_table
    }

    fn add_file(&mut self, placement: OutputPlacement<'_>, name: &str, kind: FileKind, content: FileContent) {
        let directory = placement.directory.trim_start_matches("./");
        let path = match directory {
            "" | "." => name.to_owned(),
            _ => format!("{}/{name}", directory.trim_end_matches('/')),
        };
        let in_main_section = path == name && matches!(content, FileContent::Module(_, None) | FileContent::Memory(_));
        self.files.push(OutputFile {
            info: FileInfo { path, kind },
            content,
            in_main_section,
            is_layer_only: placement.is_layer_only,
        });
    }

    fn add_modules(
        &mut self,
        design: &PreparedDesign<'_>,
        prepared_modules: &PreparedModules,
        placements: &PlacementTable<'_>,
        namespace: &mut Namespace,
    ) {
        let mut memory_placements = placements.memories.clone();
        for &id in design.source_order.iter().filter(|&&id| design.ir.modules[id].external.is_none()) {
            for index in
                design.ir.modules[id].memories.keys().map(|memory| design.memories.get_module_index(id, memory))
            {
                let Some(placement) = memory_placements[index].take() else { continue };
                let memory = &design.memories.modules[index];
                self.add_file(placement, &format!("{}.sv", memory.name), FileKind::Module, FileContent::Memory(index));
                if let Some(loader) = &memory.loader {
                    self.add_file(
                        placement,
                        &format!("{loader}.sv"),
                        FileKind::MemoryLoader,
                        FileContent::MemoryLoader(index),
                    );
                }
            }
            let placement = placements.modules[id.index()].unwrap_or(ROOT_PLACEMENT);
            let name = design.get_module_name(id);
            self.add_file(placement, &format!("{name}.sv"), FileKind::Module, FileContent::Module(id, None));
            for layer in prepared_modules.collect_bound_layers(design, id) {
                let name = namespace
                    .allocate_owned_name(&format!("{name}_{}", format_layer_path(&design.ir.layers, layer, "_")));
                let content = FileContent::Module(id, Some(layer));
                self.add_file(
                    OutputPlacement::from_layer(design, layer),
                    &format!("{name}.sv"),
                    FileKind::Module,
                    content,
                );
                self.layer_modules.insert((id, layer), name);
            }
        }
    }

    /// Adds a bind file for each module and each bound layer that is used in or below it.
    ///
    /// In a split output, a public module gets a file for every bound layer.
    fn add_bind_files(&mut self, design: &PreparedDesign<'_>, prepared_modules: &PreparedModules) {
        let layers = &design.ir.layers;
        let bound_layers: Vec<LayerId> = layers.keys().filter(|&layer| !layers[layer].inline).collect();
        if bound_layers.is_empty() {
            return;
        }
        let has_all_files = |id: ModuleId| {
            let module = &design.ir.modules[id];
            module.external.is_none() && ((module.public && design.options.split) || design.options.all_bind_files)
        };
        let mut used_layers: Vec<Vec<LayerId>> = vec![Vec::new(); design.ir.modules.len()];
        for &id in &design.post_order {
            let module = &design.ir.modules[id];
            let known_layers = module.external.iter().flat_map(|external| &external.known_layers);
            let mut module_layers = prepared_modules.collect_bound_layers(design, id);
            // In a split output, each enclosing layer has a file too, as in firtool.
            let nested_layers = if design.options.split { module_layers.clone() } else { Vec::new() };
            module_layers.extend(
                known_layers
                    .chain(&nested_layers)
                    .flat_map(|&layer| iter_enclosing_layers(layers, Some(layer)))
                    .filter(|&layer| !layers[layer].inline),
            );
            let children: IndexSet<ModuleId> =
                module.instances.values().flat_map(|instance| instance.iter_targets()).collect();
            let mut children_by_layer = FxHashMap::<LayerId, Vec<ModuleId>>::default();
            for child in children {
                module_layers.extend(&used_layers[child.index()]);
                for &layer in if has_all_files(child) { &bound_layers } else { &used_layers[child.index()] } {
                    children_by_layer.entry(layer).or_default().push(child);
                }
            }
            module_layers.sort();
            module_layers.dedup();
            for &layer in if has_all_files(id) { &bound_layers } else { &module_layers } {
                let owner = replace_illegal_characters(
                    module.external.as_ref().map_or(design.get_module_name(id), |external| &external.defname),
                );
                let path: Vec<String> = format_layer_path(layers, layer, "\n")
                    .lines()
                    .map(|part| replace_illegal_characters(part).into())
                    .collect();
                let name = format!("layers-{owner}-{}.sv", path.join("-"));
                let guard = format!("layers_{owner}_{}", path.join("_"));
                if module.external.is_none() {
                    self.add_file(
                        OutputPlacement::from_layer(design, layer),
                        &name,
                        FileKind::Binds,
                        FileContent::Binds(id, layer),
                    );
                }
                let included_children = children_by_layer.remove(&layer).unwrap_or_default();
                self.bind_files
                    .insert((id, layer), BindFile { name, guard, is_guard_ambiguous: false, included_children });
            }
            used_layers[id.index()] = module_layers;
        }
    }

    /// Makes the guard of each generated bind file distinct from all others.
    ///
    /// Another compilation defines the guards of external modules and tests those of public modules, so these have
    /// priority.
    fn allocate_guards(&mut self, design: &PreparedDesign<'_>) {
        let modules = &design.ir.modules;
        let (external_files, mut own_files): (Vec<_>, Vec<_>) =
            self.bind_files.iter_mut().partition(|((id, _), _)| modules[*id].external.is_some());
        let mut guards = Namespace::new(false);
        let mut names_by_guard: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
        for (_, file) in &external_files {
            guards.try_allocate_name(&file.guard);
            names_by_guard.entry(file.guard.clone()).or_default().insert(file.name.clone());
        }
        for (_, file) in external_files {
            file.is_guard_ambiguous = names_by_guard[&file.guard].len() > 1;
        }
        own_files.sort_by_key(|((id, _), _)| !modules[*id].public);
        for (_, file) in own_files {
            file.guard = guards.allocate_owned_name(&file.guard);
        }
    }

    fn add_black_boxes(&mut self, design: &PreparedDesign<'_>, placements: &PlacementTable<'_>) {
        let ir = design.ir;
        if ir.black_boxes.is_empty() {
            return;
        }
        let mut files: IndexMap<_, (usize, Option<OutputPlacement<'_>>)> = IndexMap::new();
        for (index, black_box) in ir.black_boxes.iter().enumerate() {
            let (_, placement) =
                files.entry((&black_box.name, &black_box.directory, &black_box.text)).or_insert((index, None));
            let users = black_box.modules.iter().filter_map(|module| placements.modules[module.index()]);
            for user in users {
                user.merge_into(placement);
            }
        }
        for ((name, directory, _), (index, placement)) in files {
            let Some(placement) = placement else { continue };
            let placement = OutputPlacement {
                directory: directory.as_deref().unwrap_or(placement.directory),
                is_layer_only: false,
            };
            self.add_file(placement, name, FileKind::BlackBox, FileContent::BlackBox(index));
        }
    }
}

/// Returns the stems of the `.sv` files that the ABI or an annotation names. `module_names` is indexed by module.
pub fn list_fixed_file_stems(design: &Design, module_names: &[String]) -> Vec<String> {
    let mut stems = Vec::new();
    for (module, name) in design.modules.values().zip(module_names) {
        if module.public && module.external.is_none() {
            stems.extend([name.clone(), format!("ref_{name}")]);
        } else if module.external.as_ref().is_some_and(|external| !external.known_layers.is_empty()) {
            // Its name is part of the names of its bind files.
            stems.push(name.clone());
        }
    }
    for black_box in &design.black_boxes {
        let file_name = black_box.name.rsplit('/').next().unwrap_or_default().to_lowercase();
        stems.extend(file_name.strip_suffix(".sv").map(String::from));
    }
    stems
}
