//! Groups the contents of a module by scope, so that emitting a layer takes time proportional to that layer alone.

use fircone_hw::{
    InstanceId, IntrinsicId, LayerId, Layers, MemoryId, Module, RegisterId, StringId, Value, ValueAttribute,
    iter_enclosing_layers,
};
use rustc_hash::FxHashMap;

use super::PreparedModule;
use super::layer_sink::LayerScope;

/// The direct members of one scope, except wires. Each list is in index order.
#[derive(Default)]
pub struct ScopeMembers {
    pub registers: Vec<RegisterId>,
    pub nets: Vec<Value>,
    pub instances: Vec<InstanceId>,
    pub memories: Vec<MemoryId>,
    pub intrinsics: Vec<IntrinsicId>,
    /// Indices into [`super::AlwaysBlocks::list`].
    pub always_block_indices: Vec<usize>,
    /// The indices of the statements outside every `always` block.
    pub statement_indices: Vec<usize>,
    /// Each SystemVerilog attribute, with the value that it applies to.
    pub attributes: Vec<(Value, StringId)>,
    /// The inline child layers that contain something emitted in the same Verilog module.
    pub inline_layers: Vec<LayerId>,
}

/// The members of each scope of one module.
#[derive(Default)]
pub struct MembersByScope {
    outside_layers: ScopeMembers,
    by_layer: FxHashMap<LayerId, ScopeMembers>,
    empty: ScopeMembers,
}

impl MembersByScope {
    /// Groups the contents of `module`. `prepared` must have its scopes, `always` blocks and names.
    pub fn new(module: &Module, layers: &Layers, prepared: &PreparedModule) -> MembersByScope {
        let scopes = &prepared.scopes;
        let mut members = MembersByScope::default();
        for (id, register) in &module.registers {
            members.get_mut(scopes.get_value_scope(register.value)).registers.push(id);
        }
        for &net in &prepared.names.nets {
            members.get_mut(scopes.get_value_scope(net)).nets.push(net);
        }
        for id in module.instances.keys() {
            members.get_mut(scopes.get_instance_scope(id)).instances.push(id);
        }
        for id in module.memories.keys() {
            members.get_mut(scopes.get_memory_scope(id)).memories.push(id);
        }
        for id in module.intrinsics.keys() {
            members.get_mut(scopes.get_intrinsic_scope(id)).intrinsics.push(id);
        }
        for (index, block) in prepared.always_blocks.list.iter().enumerate() {
            members.get_mut(block.scope).always_block_indices.push(index);
        }
        for &index in &prepared.always_blocks.module_level_statements {
            members.get_mut(module.statements[index].layer).statement_indices.push(index);
        }
        for (value, attribute) in &module.value_attributes {
            if let ValueAttribute::SvAttribute(text) = *attribute {
                members.get_mut(scopes.get_value_scope(*value)).attributes.push((*value, text));
            }
        }
        let mut inline_layers: Vec<LayerId> = Vec::new();
        for &scope in &prepared.occupied_scopes {
            inline_layers.extend(iter_enclosing_layers(layers, scope).take_while(|&layer| layers[layer].inline));
        }
        inline_layers.sort();
        inline_layers.dedup();
        for layer in inline_layers {
            members.get_mut(layers[layer].parent).inline_layers.push(layer);
        }
        members
    }

    pub fn get(&self, scope: LayerScope) -> &ScopeMembers {
        scope.map_or(&self.outside_layers, |layer| self.by_layer.get(&layer).unwrap_or(&self.empty))
    }

    fn get_mut(&mut self, scope: LayerScope) -> &mut ScopeMembers {
        match scope {
            Some(layer) => self.by_layer.entry(layer).or_default(),
            None => &mut self.outside_layers,
        }
    }
}
