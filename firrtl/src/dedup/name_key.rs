//! The part of the deduplication key that depends on names.
//!
//! A [`ModuleBody`](crate::ir::ModuleBody) holds no names, but some names affect behavior or are visible to other tools.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use fircone_base::InstanceGraph;
use fircone_hw::{FormatSegment, Parameter};
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Circuit, Command, CommandKind, Module, OpId, OpKind, Type, TypeTable};

/// The names and orderings that must be equal, in addition to the structure, for two modules to merge.
#[derive(PartialEq, Eq, Hash)]
struct NameKey<'a> {
    /// The written `mport`s, sorted by memory and name. Lowering derives write priority from this order.
    write_order: Vec<OpId>,
    /// The port indices of each `mem`, sorted by port name, which likewise determines write priority.
    port_order: Vec<usize>,
    /// The names that a test bench, a coverage tool or a reader of the simulation log can see.
    visible_names: Vec<&'a str>,
    /// The types of the preserved declarations, whose field names are part of their scalarized names.
    visible_types: Vec<Type>,
    /// The `inline` and `flatten` flags, if inlining could remove an instance that an annotation names.
    inlining: Option<(bool, bool)>,
}

/// The modules that have one structural hash.
#[derive(Default)]
struct HashGroup {
    module_count: usize,
    /// Whether an annotation requires some of them to merge, which takes precedence over their visible names.
    must_merge: bool,
    /// Whether a trace or a forced name refers to an instance of one of them, or of a descendant.
    has_named_instance: bool,
    /// The declarations whose name must be preserved in at least one of them.
    preserved: BTreeSet<OpId>,
}

/// Partitions the modules by structural hash and [`NameKey`], and returns the index of each module's partition.
///
/// `hashes` and the result are indexed by module, and hold `None` for a module that merges with no other.
pub(super) fn partition_modules(
    circuit: &Circuit,
    instance_graph: &InstanceGraph,
    hashes: &[Option<u64>],
) -> Vec<Option<usize>> {
    let groups = collect_groups(circuit, instance_graph, hashes);
    let prints_path = find_instance_path_users(circuit, instance_graph);
    let modules = circuit.modules.values().as_slice().par_iter().zip(hashes);
    let keys: Vec<Option<(u64, NameKey<'_>)>> = modules
        .map(|(module, &hash)| {
            let hash = hash.filter(|hash| groups[hash].module_count > 1)?;
            Some((hash, NameKey::new(module, &circuit.declarations.types, &groups[&hash], &prints_path)))
        })
        .collect();
    let mut partitions = IndexSet::with_hasher(FxBuildHasher);
    keys.into_iter().map(|key| Some(partitions.insert_full(key?).0)).collect()
}

fn collect_groups(
    circuit: &Circuit,
    instance_graph: &InstanceGraph,
    hashes: &[Option<u64>],
) -> FxHashMap<u64, HashGroup> {
    let must_merge = instance_graph
        .find_reachable_modules(circuit.modules.keys().filter(|&id| circuit.modules[id].annotations.must_dedup));
    let has_named_instance = circuit.modules.values().map(|module| module.annotations.has_named_instance).collect();
    let has_named_instance = propagate_to_ancestors(instance_graph, has_named_instance);
    let mut groups = FxHashMap::<u64, HashGroup>::default();
    for (id, module) in &circuit.modules {
        let Some(hash) = hashes[id.index()] else { continue };
        let group = groups.entry(hash).or_default();
        group.module_count += 1;
        group.must_merge |= must_merge[id.index()];
        group.has_named_instance |= has_named_instance[id.index()];
        group.preserved.extend(module.annotations.dont_touch.iter().map(|leaves| leaves.op));
        group.preserved.extend(module.annotations.dedup_key.signal_attributes.iter().map(|(leaves, _)| leaves.op));
    }
    // The top module of a test takes its port names from the module that the test runs.
    for test in &circuit.tests {
        if let Some(hash) = hashes[test.module.index()] {
            groups.entry(hash).or_default().preserved.extend(circuit.modules[test.module].iter_ports());
        }
    }
    groups
}

impl<'a> NameKey<'a> {
    /// Builds the key of `module`, a member of `group`. `prints_path` is the result of [`find_instance_path_users`].
    fn new(module: &'a Module, types: &TypeTable, group: &HashGroup, prints_path: &[bool]) -> NameKey<'a> {
        let body = &module.body;
        let mut written_ports = BTreeSet::new();
        let mut port_order = Vec::new();
        let mut visible_names = Vec::new();
        for (id, op) in &body.ops {
            match op.kind {
                OpKind::Connect { sink, .. } | OpKind::Invalidate(sink) if body.memory_ports.len() > 1 => {
                    let (port, _) = module.get_root_op(sink);
                    if let OpKind::MemoryPort(index) = module.get_op_kind(port) {
                        written_ports.insert((body.memory_ports[index as usize].memory, module.get_name(port), port));
                    }
                }
                OpKind::Memory(index) if body.memories[index as usize].port_kinds.is_some() => {
                    let names = types.get_fields(op.ty).into_iter().flat_map(|ports| ports.keys());
                    let indices_by_name: BTreeMap<_, usize> = names.zip(0..).collect();
                    port_order.extend(indices_by_name.into_values());
                }
                OpKind::Command(index)
                    if matches!(body.commands[index as usize].kind, CommandKind::Assertion { .. }) =>
                {
                    visible_names.push(module.get_name(id));
                }
                OpKind::Instance(index)
                    if body.instances[index as usize].iter_target_modules().any(|child| prints_path[child.index()]) =>
                {
                    visible_names.push(module.get_name(id));
                }
                _ => {}
            }
        }
        // After a hash collision, a group can hold an id that `module` does not have.
        let preserved = group.preserved.iter().filter(|&&op| body.ops.is_valid(op));
        let mut visible_types: Vec<Type> = preserved.clone().map(|&op| module.get_type(op)).collect();
        visible_names.extend(preserved.map(|&op| module.get_name(op)));
        if group.must_merge {
            visible_names.clear();
            visible_types.clear();
        }
        NameKey {
            write_order: written_ports.into_iter().map(|(_, _, port)| port).collect(),
            port_order,
            visible_names,
            visible_types,
            inlining: group.has_named_instance.then_some((module.annotations.inline, module.annotations.flatten)),
        }
    }
}

/// Returns, for each module, whether it or a descendant prints its instance path.
fn find_instance_path_users(circuit: &Circuit, instance_graph: &InstanceGraph) -> Vec<bool> {
    let prints_path = circuit.modules.values().as_slice().par_iter().map(has_instance_path).collect();
    propagate_to_ancestors(instance_graph, prints_path)
}

/// Returns `flags`, which is indexed by module, with the flag set for every ancestor of a flagged module.
fn propagate_to_ancestors(instance_graph: &InstanceGraph, mut flags: Vec<bool>) -> Vec<bool> {
    for &id in instance_graph.post_order() {
        flags[id.index()] |= instance_graph.iter_children(id).any(|child| flags[child.index()]);
    }
    flags
}

/// Returns `true` if a format string of `module` has the substitution for the instance path.
fn has_instance_path(module: &Module) -> bool {
    let is_in_command = |command: &Command| {
        let formats = match &command.kind {
            CommandKind::Print { file, message } => [file.as_ref(), Some(message)],
            CommandKind::Flush { file } => [file.as_ref(), None],
            CommandKind::Assertion { message, .. } => [None, Some(message)],
            CommandKind::Stop { .. } | CommandKind::Force | CommandKind::Release => [None, None],
        };
        formats.into_iter().flatten().any(|format| format.contains(&FormatSegment::InstancePath))
    };
    // The format string of an intrinsic is not parsed until lowering.
    let mut parameters = module.body.intrinsics.iter().flat_map(|intrinsic| &intrinsic.parameters);
    module.body.commands.iter().any(is_in_command)
        || parameters
            .any(|(_, value)| matches!(value, Parameter::String(text) if text.contains("{{HierarchicalModuleName}}")))
}
