//! Inter-module liveness: finds the ports, probes and instances on which a design's outputs and side effects depend.
//!
//! Each module propagates liveness through its own [`LiveSet`], and sends a message when it reaches a module boundary.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use fircone_base::{InstanceGraph, SmallBatches};
use rayon::prelude::*;

use super::dataflow::{DataflowSolver, ModuleAnalysis, Outbox};
use super::has_local_side_effects;
use super::live_set::LiveSet;
use crate::{Design, Direction, Instance, InstanceId, ModuleId, Node, Value};

/// The live parts of one module. Each vector has a flag for each entry of the module's table of the same name.
pub struct Liveness {
    pub live_set: LiveSet,
    pub ports: Vec<bool>,
    pub probes: Vec<bool>,
    pub instances: Vec<bool>,
}

/// Returns the liveness of each module of `design`. All ports and probes of an ABI-visible module are live.
pub fn compute_liveness(design: &Design, instance_graph: &InstanceGraph, is_abi_visible: &[bool]) -> Vec<Liveness> {
    let has_side_effects = find_modules_with_side_effects(design, instance_graph);
    let solver = DataflowSolver::new(design.modules.len(), |module_id| LivenessAnalysis::new(design, module_id));
    solver.run_to_fixed_point(|analysis, outbox| {
        analysis.mark_roots(&has_side_effects, is_abi_visible[analysis.module_id.index()], outbox);
    });
    solver.into_analyses().map(|analysis| analysis.liveness).collect()
}

/// Returns, for each module, whether its instances must be preserved even if their outputs are unused.
fn find_modules_with_side_effects(design: &Design, instance_graph: &InstanceGraph) -> Vec<bool> {
    let modules = design.modules.values().as_slice();
    let mut has_side_effects: Vec<bool> = modules.par_iter().with_small_batches().map(has_local_side_effects).collect();
    for &module_id in instance_graph.post_order() {
        let mut instances = design.modules[module_id].instances.values();
        has_side_effects[module_id.index()] |=
            instances.any(|instance| is_instance_preserved(instance, &has_side_effects));
    }
    has_side_effects
}

fn is_instance_preserved(instance: &Instance, has_side_effects: &[bool]) -> bool {
    instance.keep || instance.choice.is_some() || has_side_effects[instance.module.index()]
}

/// A part of the receiving module that another module has found to be live.
enum LivenessMessage {
    /// An output port that a parent reads.
    Port(u32),
    /// A probe that a parent reads.
    Probe(u32),
    /// The driver of a live input of a child.
    Value(Value),
    /// An instance of the receiving module, with the parent that contains it.
    Instance(ModuleId, InstanceId),
}

struct LivenessAnalysis<'a> {
    design: &'a Design,
    module_id: ModuleId,
    liveness: Liveness,
    /// The parent and the port connections of each live instance of this module.
    live_instances: Vec<(ModuleId, &'a [PackedOption<Value>])>,
}

/// Sets `flag`, and returns `true` if it was clear.
fn set_flag(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

impl<'a> LivenessAnalysis<'a> {
    fn new(design: &'a Design, module_id: ModuleId) -> LivenessAnalysis<'a> {
        let module = &design.modules[module_id];
        let liveness = Liveness {
            live_set: LiveSet::new(module),
            ports: vec![false; module.ports.len()],
            probes: vec![false; module.probes.len()],
            instances: vec![false; module.instances.len()],
        };
        LivenessAnalysis { design, module_id, liveness, live_instances: Vec::new() }
    }

    /// Marks the ports, probes and instances that are live regardless of other modules.
    fn mark_roots(&mut self, has_side_effects: &[bool], is_abi_visible: bool, outbox: &mut Outbox<LivenessMessage>) {
        let module = &self.design.modules[self.module_id];
        for (port_index, port) in (0..).zip(&module.ports) {
            if is_abi_visible || port.is_preserved() || port.direction == Direction::InOut {
                self.mark_port_live(port_index, outbox);
            }
        }
        for port_index in module.aggregate_ports.iter().flat_map(|aggregate| aggregate.ports.clone()) {
            self.mark_port_live(port_index, outbox);
        }
        if is_abi_visible {
            for probe_index in 0..module.probes.len() as u32 {
                self.mark_probe_live(probe_index);
            }
        }
        for (instance_id, instance) in &module.instances {
            if is_instance_preserved(instance, has_side_effects) {
                self.mark_instance_live(instance_id, outbox);
            }
        }
    }

    fn mark_port_live(&mut self, port_index: u32, outbox: &mut Outbox<LivenessMessage>) {
        if !set_flag(&mut self.liveness.ports[port_index as usize]) {
            return;
        }
        let port = &self.design.modules[self.module_id].ports[port_index as usize];
        if port.direction == Direction::Output {
            self.liveness.live_set.mark_values(port.value.expand());
            return;
        }
        for &(parent, connections) in &self.live_instances {
            if let Some(driver) = connections[port_index as usize].expand() {
                outbox.push((parent, LivenessMessage::Value(driver)));
            }
        }
    }

    fn mark_probe_live(&mut self, probe_index: u32) {
        self.liveness.probes[probe_index as usize] = true;
        let probe = &self.design.modules[self.module_id].probes[probe_index as usize];
        self.liveness.live_set.mark_values(probe.value.expand());
    }

    /// Marks `instance` live, and returns the module that it instantiates.
    fn mark_instance_live(&mut self, instance: InstanceId, outbox: &mut Outbox<LivenessMessage>) -> ModuleId {
        let child = self.design.modules[self.module_id].instances[instance].module;
        if set_flag(&mut self.liveness.instances[instance.index()]) {
            outbox.push((child, LivenessMessage::Instance(self.module_id, instance)));
        }
        child
    }
}

impl ModuleAnalysis for LivenessAnalysis<'_> {
    type Message = LivenessMessage;

    fn handle_message(&mut self, message: &LivenessMessage, outbox: &mut Outbox<LivenessMessage>) {
        match *message {
            LivenessMessage::Port(port_index) => self.mark_port_live(port_index, outbox),
            LivenessMessage::Probe(probe_index) => self.mark_probe_live(probe_index),
            LivenessMessage::Value(value) => self.liveness.live_set.mark_value(value),
            LivenessMessage::Instance(parent, instance) => {
                let connections = &self.design.modules[parent].instances[instance].connections;
                self.live_instances.push((parent, connections));
                for (connection, &is_port_live) in connections.iter().zip(&self.liveness.ports) {
                    if is_port_live && let Some(driver) = connection.expand() {
                        outbox.push((parent, LivenessMessage::Value(driver)));
                    }
                }
            }
        }
    }

    fn propagate_changes(&mut self, outbox: &mut Outbox<LivenessMessage>) {
        let module = &self.design.modules[self.module_id];
        while let Some(boundary_node) = self.liveness.live_set.propagate_to_boundary(module) {
            let (instance, message) = match boundary_node {
                Node::InstanceOutput(instance, port_index) => (instance, LivenessMessage::Port(port_index)),
                Node::InstanceProbe(instance, probe_index) => (instance, LivenessMessage::Probe(probe_index)),
                Node::Input(port_index) => {
                    self.mark_port_live(port_index, outbox);
                    continue;
                }
                _ => continue,
            };
            let child = self.mark_instance_live(instance, outbox);
            outbox.push((child, message));
        }
    }
}
