//! Module deduplication: merges modules that differ only in locations and in names that are not observable.
//!
//! Modules are partitioned by a structural hash that excludes instance targets, and then compared in post-order, so that
//! the children of two candidates have already been replaced by their representatives.

mod name_key;
mod name_order;
mod structure;

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::EntityRef;
use fircone_base::{ModuleId, SmallBatches};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use self::structure::StructuralTypes;
use crate::ir::{Circuit, Module, ModuleKind, OpKind, Type};

/// Merges each class of equivalent modules into one member, and returns the representative of each module.
///
/// That member is the first public module, or else the first in firtool's order. Further public modules are their own
/// representatives.
///
/// Module ids do not change; a merged module is left empty. Inference must have run, because modules with equal source
/// text can have different inferred types.
pub fn deduplicate_modules(circuit: &mut Circuit) -> Vec<ModuleId> {
    if circuit.declarations.types.has_properties() {
        // Properties are not lowered, so objects of different classes do not distinguish modules.
        let ops = circuit.modules.values_mut().flat_map(|module| module.body.ops.values_mut());
        for op in ops {
            if matches!(op.kind, OpKind::Property(_)) {
                op.ty = Type::UNIT;
            }
        }
    }
    let instance_graph = circuit.build_instance_graph();
    let name_order = name_order::sort_by_name_priority(circuit);
    let structural_types = StructuralTypes::new(&circuit.declarations.types);
    let hashes = compute_structural_hashes(circuit, &structural_types);
    let partitions = name_key::partition_modules(circuit, &instance_graph, &hashes);
    let mut representatives: Vec<ModuleId> = circuit.modules.keys().collect();
    let mut classes: FxHashMap<(usize, u64), Vec<ModuleId>> = FxHashMap::default();
    // The member that supplies the name of each class, by the class's first member in post-order.
    let mut named_members = FxHashMap::default();
    for &id in instance_graph.post_order() {
        retarget_instances(&mut circuit.modules[id], &representatives);
        let Some(partition) = partitions[id.index()] else { continue };
        let candidates =
            classes.entry((partition, FxBuildHasher.hash_one(&circuit.modules[id].body.instances))).or_default();
        let equivalent = candidates
            .iter()
            .copied()
            .find(|&candidate| is_structurally_equivalent(circuit, &structural_types, id, candidate));
        if equivalent.is_none() {
            candidates.push(id);
        }
        let class = equivalent.unwrap_or(id);
        if !circuit.declarations[id].is_public || *named_members.entry(class).or_insert(id) == id {
            representatives[id.index()] = class;
        }
    }

    for id in name_order {
        named_members.entry(representatives[id.index()]).or_insert(id);
    }
    let representatives: Vec<ModuleId> = representatives.iter().map(|class| named_members[class]).collect();
    for id in circuit.modules.keys() {
        if representatives[id.index()] == id {
            retarget_instances(&mut circuit.modules[id], &representatives);
        } else {
            let annotations = std::mem::take(&mut circuit.modules[id]).annotations;
            circuit.modules[representatives[id.index()]].annotations.merge_duplicate(annotations);
        }
    }
    for test in &mut circuit.tests {
        test.module = representatives[test.module.index()];
    }
    representatives
}

/// Returns the hash of each module's structure without its instance targets, or `None` if the module cannot merge.
fn compute_structural_hashes(circuit: &Circuit, structural_types: &StructuralTypes) -> Vec<Option<u64>> {
    let mut counts_by_size: FxHashMap<usize, u32> = FxHashMap::default();
    for module in circuit.modules.values() {
        *counts_by_size.entry(module.body.ops.len()).or_default() += 1;
    }
    let hash = |(index, module): (usize, &Module)| {
        let signature = &circuit.declarations[ModuleId::new(index)];
        let mut hasher = FxHasher::default();
        match &signature.kind {
            ModuleKind::Module => {}
            ModuleKind::External(external, requirements) => {
                (external, requirements, signature.ports_type).hash(&mut hasher)
            }
            ModuleKind::Intrinsic(name, parameters) => (name, parameters, signature.ports_type).hash(&mut hasher),
            ModuleKind::Class | ModuleKind::ExternalClass => return None,
        }
        let Module { body, annotations, .. } = module;
        let is_unique = signature.poisoned.is_some()
            || annotations.no_dedup
            || module.poison.get_error().is_some()
            || counts_by_size[&body.ops.len()] == 1;
        if is_unique {
            return None;
        }
        // Modules that differ only in something that is not hashed are compared pairwise, in quadratic time.
        structural_types.hash_body(body, &mut hasher);
        (&module.inferred, &annotations.dedup_key, &signature.enabled_layers).hash(&mut hasher);
        Some(hasher.finish())
    };
    circuit.modules.values().as_slice().par_iter().with_small_batches().enumerate().map(hash).collect()
}

fn is_structurally_equivalent(
    circuit: &Circuit,
    structural_types: &StructuralTypes,
    lhs_id: ModuleId,
    rhs_id: ModuleId,
) -> bool {
    let lhs_signature = &circuit.declarations[lhs_id];
    let rhs_signature = &circuit.declarations[rhs_id];
    let lhs = &circuit.modules[lhs_id];
    let rhs = &circuit.modules[rhs_id];
    // The port names of an external module are ABI-visible.
    let has_compatible_ports =
        lhs_signature.kind == ModuleKind::Module || lhs_signature.ports_type == rhs_signature.ports_type;
    has_compatible_ports
        && lhs_signature.kind == rhs_signature.kind
        && lhs_signature.enabled_layers == rhs_signature.enabled_layers
        && structural_types.are_bodies_equivalent(&lhs.body, &rhs.body)
        && lhs.inferred == rhs.inferred
        && lhs.annotations.dedup_key == rhs.annotations.dedup_key
}

fn retarget_instances(module: &mut Module, representatives: &[ModuleId]) {
    for instance in &mut module.body.instances {
        for target in instance.iter_target_modules_mut() {
            *target = representatives[target.index()];
        }
    }
}
