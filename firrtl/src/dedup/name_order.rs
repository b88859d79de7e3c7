//! The order that decides which of several equivalent modules supplies the name: that of firtool's instance graph walk.

use cranelift_entity::EntityRef;
use fircone_base::ModuleId;

use crate::ir::{Circuit, VersionGate};

/// Returns all modules in depth-first order, with the children of a module in the order of its instances.
///
/// Clones come last, since their names are not in the source.
pub(super) fn sort_by_name_priority(circuit: &Circuit) -> Vec<ModuleId> {
    let mut worklist: Vec<ModuleId> = circuit.modules.keys().rev().collect();
    if !circuit.declarations.version.has(VersionGate::DEDUP_STARTS_AT_FIRST_MODULE) {
        worklist.extend(circuit.declarations.find_module(&circuit.name));
    }
    let mut is_visited = vec![false; circuit.modules.len()];
    let mut order = Vec::with_capacity(circuit.modules.len());
    while let Some(id) = worklist.pop() {
        if !std::mem::replace(&mut is_visited[id.index()], true) {
            order.push(id);
            let first_child_index = worklist.len();
            worklist.extend(circuit.modules[id].iter_child_modules());
            worklist[first_child_index..].reverse();
        }
    }
    order.sort_by_key(|&id| circuit.modules[id].annotations.is_clone);
    order
}
