//! Inter-module dead code elimination: removes dead ports, probes and instances, and unreachable modules.

use cranelift_entity::EntityRef;
use fircone_base::{InstanceGraph, SmallBatches};
use rayon::prelude::*;

use super::dce::{REMOVED, eliminate_dead_code, retain_and_renumber, retain_entities};
use crate::analysis::liveness::{Liveness, compute_liveness};
use crate::{Design, InstanceId, Module, ModuleId, Node, Target};

/// Removes the modules that are unreachable from every public module, and renumbers the others.
pub fn remove_unreachable_modules(design: &mut Design) {
    let public_modules = design.modules.iter().filter(|(_, module)| module.public).map(|(id, _)| id);
    let is_reachable = design.build_instance_graph().find_reachable_modules(public_modules);
    if !is_reachable.contains(&false) {
        return;
    }
    let new_indices = retain_entities(&mut design.modules, |id, _| is_reachable[id.index()]);
    for instance in design.modules.values_mut().flat_map(|module| module.instances.values_mut()) {
        for target in instance.iter_targets_mut() {
            *target = ModuleId::from_u32(new_indices[target.index()]);
        }
    }
    let renumber = |id: ModuleId| is_reachable[id.index()].then(|| ModuleId::from_u32(new_indices[id.index()]));
    for black_box in &mut design.black_boxes {
        black_box.modules = black_box.modules.iter().copied().filter_map(renumber).collect();
    }
    let requests = &mut design.requests;
    requests.main_module = requests.main_module.and_then(renumber);
    requests.dut = requests.dut.and_then(renumber);
    for group in requests.iter_target_groups_mut() {
        let targets = std::mem::take(&mut group.targets).into_iter();
        group.targets = targets.filter_map(|target| Some(Target { root: renumber(target.root)?, ..target })).collect();
    }
}

/// Removes dead ports, probes and instances, and the logic that only they used. The ports and probes of an ABI-visible
/// module are preserved.
///
/// Returns, for each module, whether it has lost a node, which may enable more folding.
pub fn eliminate_dead_ports_and_instances(
    design: &mut Design,
    instance_graph: &InstanceGraph,
    is_abi_visible: &[bool],
) -> Vec<bool> {
    let liveness = compute_liveness(design, instance_graph, is_abi_visible);
    let renumbering = InterfaceRenumbering { modules: liveness.par_iter().map(InterfaceIndices::new).collect() };
    let modules = design.modules.values_mut().into_slice().par_iter_mut().enumerate();
    modules
        .zip(liveness)
        .with_small_batches()
        .map(|((index, module), liveness)| sweep_module(ModuleId::new(index), module, &liveness, &renumbering))
        .collect()
}

/// The new index of each port and probe of one module, or [`REMOVED`].
struct InterfaceIndices {
    ports: Vec<u32>,
    probes: Vec<u32>,
}

impl InterfaceIndices {
    /// Returns `None` if every port and probe is live.
    fn new(liveness: &Liveness) -> Option<InterfaceIndices> {
        if !liveness.ports.contains(&false) && !liveness.probes.contains(&false) {
            return None;
        }
        let renumber = |is_live: &[bool]| retain_and_renumber(&mut vec![(); is_live.len()], |index, ()| is_live[index]);
        Some(InterfaceIndices { ports: renumber(&liveness.ports), probes: renumber(&liveness.probes) })
    }
}

/// The new port and probe indices of all modules.
struct InterfaceRenumbering {
    /// The indices of each module, or `None` if they are unchanged.
    modules: Vec<Option<InterfaceIndices>>,
}

impl InterfaceRenumbering {
    fn is_changed(&self, module: ModuleId) -> bool {
        self.modules[module.index()].is_some()
    }

    fn map_port(&self, module: ModuleId, old_index: u32) -> u32 {
        self.modules[module.index()].as_ref().map_or(old_index, |indices| indices.ports[old_index as usize])
    }

    fn map_probe(&self, module: ModuleId, old_index: u32) -> u32 {
        self.modules[module.index()].as_ref().map_or(old_index, |indices| indices.probes[old_index as usize])
    }
}

/// Removes the parts of `module` that are dead in `liveness`, and applies `renumbering` to its ports and instances.
/// Returns `true` if a node was removed.
fn sweep_module(id: ModuleId, module: &mut Module, liveness: &Liveness, renumbering: &InterfaceRenumbering) -> bool {
    let is_affected = renumbering.is_changed(id)
        || liveness.instances.contains(&false)
        || module.instances.values().any(|instance| renumbering.is_changed(instance.module));
    if !is_affected {
        return false;
    }
    for (value, node) in module.nodes.iter_mut() {
        match node {
            // The port or instance may be removed, so the node must not refer to it until DCE removes the node.
            Node::Input(_) | Node::InstanceOutput(..) | Node::InstanceProbe(..)
                if !liveness.live_set.is_live(value) =>
            {
                *node = Node::Constant(0);
            }
            Node::Input(port_index) => *port_index = renumbering.map_port(id, *port_index),
            Node::InstanceOutput(instance, port_index) => {
                *port_index = renumbering.map_port(module.instances[*instance].module, *port_index);
            }
            Node::InstanceProbe(instance, probe_index) => {
                *probe_index = renumbering.map_probe(module.instances[*instance].module, *probe_index);
            }
            _ => {}
        }
    }
    retain_and_renumber(&mut module.ports, |index, _| liveness.ports[index]);
    retain_and_renumber(&mut module.probes, |index, _| liveness.probes[index]);
    for aggregate in &mut module.aggregate_ports {
        if !aggregate.ports.is_empty() {
            let first_port = renumbering.map_port(id, aggregate.ports.start);
            let last_port = renumbering.map_port(id, aggregate.ports.end - 1);
            aggregate.ports = first_port..last_port + 1;
        }
    }
    for instance in module.instances.values_mut() {
        let child = instance.module;
        if renumbering.is_changed(child) {
            retain_and_renumber(&mut instance.connections, |index, _| {
                renumbering.map_port(child, index as u32) != REMOVED
            });
        }
    }
    retain_instances(module, |instance| liveness.instances[instance.index()]);
    let old_node_count = module.nodes.len();
    eliminate_dead_code(module);
    module.nodes.len() < old_node_count
}

/// Retains the instances of `module` for which `is_retained` returns `true`. No node may refer to any other instance.
pub fn retain_instances(module: &mut Module, is_retained: impl Fn(InstanceId) -> bool) {
    let new_indices = retain_entities(&mut module.instances, |instance, _| is_retained(instance));
    if new_indices.contains(&REMOVED) {
        for node in module.nodes.values_mut() {
            if let Node::InstanceOutput(instance, _) | Node::InstanceProbe(instance, _) = node {
                *instance = InstanceId::from_u32(new_indices[instance.index()]);
            }
        }
    }
}
