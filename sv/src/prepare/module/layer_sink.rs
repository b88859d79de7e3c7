//! Sinks each value into the innermost layer that encloses all its users, by a backward worklist analysis.
//!
//! Registers, memories and instances without side effects sink too, but never leave the layer that declares them.

use cranelift_entity::EntityRef;
use fircone_hw::analysis::is_layer_nested_in;
use fircone_hw::{
    InstanceId, IntrinsicId, LayerId, Layers, MemoryId, Module, Node, Value, ValueAttribute, iter_enclosing_layers,
};
use rustc_hash::FxHashMap;

/// A layer, or `None` for the design outside every layer.
pub type LayerScope = Option<LayerId>;

/// The scope of each value, instance, memory and intrinsic of one module.
#[derive(Default)]
pub struct LayerAssignment {
    /// The scopes of the values, then of the instances, memories and intrinsics. Empty if the module uses no layer.
    scopes: Vec<LayerScope>,
    instance_offset: usize,
    memory_offset: usize,
    intrinsic_offset: usize,
}

/// Returns `true` if anything in `module` is declared in a layer.
pub fn has_layers(module: &Module) -> bool {
    module.iter_used_layers().chain(module.probes.iter().map(|probe| probe.layer)).any(|layer| layer.is_some())
}

/// Returns the innermost bound layer that is or encloses `scope`.
pub fn find_bound_layer(layers: &Layers, scope: LayerScope) -> LayerScope {
    iter_enclosing_layers(layers, scope).find(|&layer| !layers[layer].inline)
}

impl LayerAssignment {
    /// Assigns the scopes of `module`.
    ///
    /// `sinkable_modules` tells, by module index, whose instances may sink. If it is empty, no state sinks at all.
    pub fn new(module: &Module, layers: &Layers, sinkable_modules: &[bool]) -> LayerAssignment {
        if layers.is_empty() || !has_layers(module) {
            return LayerAssignment::default();
        }
        let instance_offset = module.nodes.len();
        let memory_offset = instance_offset + module.instances.len();
        let intrinsic_offset = memory_offset + module.memories.len();
        let offsets = LayerAssignment { scopes: Vec::new(), instance_offset, memory_offset, intrinsic_offset };
        let wire_layers = module.value_attributes.iter().filter_map(|(value, attribute)| match attribute {
            ValueAttribute::Layer(layer) => Some((*value, *layer)),
            ValueAttribute::SvAttribute(_) | ValueAttribute::Symbol(_) | ValueAttribute::OutputPort => None,
        });
        let analysis = LayerSinkAnalysis {
            module,
            layers,
            sinkable_modules,
            wire_layers: wire_layers.collect(),
            scopes: vec![None; intrinsic_offset + module.intrinsics.len()],
            worklist: Vec::new(),
            offsets: &offsets,
        };
        LayerAssignment { scopes: analysis.compute_scopes(), ..offsets }
    }

    fn get_scope_at(&self, index: usize) -> LayerScope {
        self.scopes.get(index).copied().flatten()
    }

    pub fn get_value_scope(&self, value: Value) -> LayerScope {
        self.get_scope_at(value.index())
    }

    pub fn get_instance_scope(&self, id: InstanceId) -> LayerScope {
        self.get_scope_at(self.instance_offset + id.index())
    }

    pub fn get_memory_scope(&self, id: MemoryId) -> LayerScope {
        self.get_scope_at(self.memory_offset + id.index())
    }

    pub fn get_intrinsic_scope(&self, id: IntrinsicId) -> LayerScope {
        self.get_scope_at(self.intrinsic_offset + id.index())
    }

    /// Returns the index of the instance, memory or intrinsic of which `node` is a result.
    fn get_owner_index(&self, node: Node) -> Option<usize> {
        match node {
            Node::InstanceOutput(id, _) | Node::InstanceProbe(id, _) => Some(self.instance_offset + id.index()),
            Node::ReadData(id, _) => Some(self.memory_offset + id.index()),
            Node::Intrinsic(id) => Some(self.intrinsic_offset + id.index()),
            _ => None,
        }
    }
}

/// The entity at one index of [`LayerAssignment::scopes`].
enum SinkCandidate<'a> {
    Value(Value),
    Instance(&'a fircone_hw::Instance),
    Memory(&'a fircone_hw::Memory),
    Intrinsic(&'a fircone_hw::Intrinsic),
}

/// The scope that declares an entity, and whether the entity may sink into a nested layer.
#[derive(Clone, Copy)]
struct DeclaredScope {
    scope: LayerScope,
    can_sink: bool,
}

struct LayerSinkAnalysis<'a> {
    module: &'a Module,
    layers: &'a Layers,
    sinkable_modules: &'a [bool],
    offsets: &'a LayerAssignment,
    wire_layers: FxHashMap<Value, LayerId>,
    /// The current scope of each entity, or `None` while no user is known.
    scopes: Vec<Option<LayerScope>>,
    worklist: Vec<usize>,
}

impl<'a> LayerSinkAnalysis<'a> {
    fn compute_scopes(mut self) -> Vec<LayerScope> {
        let module = self.module;
        for value in module.ports.iter().filter_map(|port| port.value.expand()) {
            self.add_user_scope(value.index(), None);
        }
        self.assign_declared_scopes(false);
        for statement in &module.statements {
            self.add_operand_users(statement.iter_operands(), statement.layer);
        }
        for probe in &module.probes {
            self.add_operand_users(probe.value.expand(), probe.layer);
        }
        self.propagate_scopes();
        self.assign_declared_scopes(true);
        let get_owner =
            |index| module.nodes.get(Value::new(index)).and_then(|&node| self.offsets.get_owner_index(node));
        (0..self.scopes.len()).map(|index| self.scopes[get_owner(index).unwrap_or(index)].flatten()).collect()
    }

    /// Assigns its declared scope to each entity that has no scope yet and whose `can_sink` equals the argument.
    fn assign_declared_scopes(&mut self, can_sink: bool) {
        for index in 0..self.scopes.len() {
            if let Some(declared) = self.get_declared_scope(index)
                && declared.can_sink == can_sink
                && self.scopes[index].is_none()
            {
                self.add_user_scope(index, declared.scope);
            }
        }
        self.propagate_scopes();
    }

    fn get_candidate(&self, index: usize) -> SinkCandidate<'a> {
        let module = self.module;
        let LayerAssignment { instance_offset, memory_offset, intrinsic_offset, .. } = *self.offsets;
        match index {
            _ if index < instance_offset => SinkCandidate::Value(Value::new(index)),
            _ if index < memory_offset => {
                SinkCandidate::Instance(&module.instances[InstanceId::new(index - instance_offset)])
            }
            _ if index < intrinsic_offset => {
                SinkCandidate::Memory(&module.memories[MemoryId::new(index - memory_offset)])
            }
            _ => SinkCandidate::Intrinsic(&module.intrinsics[IntrinsicId::new(index - intrinsic_offset)]),
        }
    }

    /// Returns the declared scope of the entity at `index`, or `None` for combinational logic, which has none.
    fn get_declared_scope(&self, index: usize) -> Option<DeclaredScope> {
        let (scope, can_sink) = match self.get_candidate(index) {
            SinkCandidate::Value(value) => match self.module.nodes[value] {
                Node::Input(_) | Node::InOutNet(_) => (None, false),
                Node::KeptWire(_) => (self.wire_layers.get(&value).copied(), false),
                Node::Register(id) => (self.module.registers[id].layer, !self.module.registers[id].is_preserved()),
                _ => return None,
            },
            SinkCandidate::Instance(instance) => (
                instance.layer,
                !instance.keep
                    && instance.iter_targets().all(|id| self.sinkable_modules.get(id.index()) == Some(&true)),
            ),
            SinkCandidate::Memory(memory) => (memory.layer, !memory.keep && memory.init_file.is_none()),
            SinkCandidate::Intrinsic(intrinsic) => (intrinsic.layer, !intrinsic.has_side_effect()),
        };
        Some(DeclaredScope { scope, can_sink: can_sink && !self.sinkable_modules.is_empty() })
    }

    /// Records a user in the scope `user` for each of `operands`.
    fn add_operand_users(&mut self, operands: impl IntoIterator<Item = Value>, user: LayerScope) {
        for operand in operands {
            self.add_user_scope(operand.index(), user);
        }
    }

    /// Records that the entity at `index` has a user in the scope `user`.
    ///
    /// A scope only widens, so an entity enters the worklist at most once per level of layer nesting.
    fn add_user_scope(&mut self, index: usize, user: LayerScope) {
        let old_scope = self.scopes[index];
        if old_scope == Some(None) || old_scope == Some(user) {
            return;
        }
        let required_scope = match self.get_declared_scope(index) {
            Some(declared) if !(declared.can_sink && is_layer_nested_in(self.layers, user, declared.scope)) => {
                declared.scope
            }
            _ => user,
        };
        let find_common_ancestor = |old_scope| {
            iter_enclosing_layers(self.layers, old_scope)
                .find(|&layer| is_layer_nested_in(self.layers, required_scope, Some(layer)))
        };
        let new_scope = Some(old_scope.map_or(required_scope, find_common_ancestor));
        if new_scope != old_scope {
            self.scopes[index] = new_scope;
            self.worklist.push(index);
        }
    }

    fn propagate_scopes(&mut self) {
        let module = self.module;
        let offsets = self.offsets;
        while let Some(index) = self.worklist.pop() {
            let scope = self.scopes[index].flatten();
            match self.get_candidate(index) {
                SinkCandidate::Value(value) => {
                    match (module.nodes[value], offsets.get_owner_index(module.nodes[value])) {
                        (Node::Register(id), _) => self.add_operand_users(module.registers[id].iter_operands(), scope),
                        (_, Some(owner)) => self.add_user_scope(owner, scope),
                        _ => module.visit_operands(value, |operand| self.add_user_scope(operand.index(), scope)),
                    }
                }
                SinkCandidate::Instance(instance) => self
                    .add_operand_users(instance.connections.iter().filter_map(|connection| connection.expand()), scope),
                SinkCandidate::Memory(memory) => {
                    self.add_operand_users(memory.ports.iter().flat_map(|port| port.iter_operands()), scope)
                }
                SinkCandidate::Intrinsic(intrinsic) => {
                    self.add_operand_users(intrinsic.operands.iter().copied(), scope)
                }
            }
        }
    }
}
