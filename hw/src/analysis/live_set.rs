//! Liveness within one module: a worklist traversal from live values to their operands.

use cranelift_entity::EntityRef;

use super::is_node_preserved;
use crate::{MemoryId, Module, Node, Value};

/// The nodes and memories of one module that are known to be live so far.
pub struct LiveSet {
    nodes: Vec<bool>,
    memories: Vec<bool>,
    /// The live values whose operands are not yet marked.
    worklist: Vec<Value>,
}

impl LiveSet {
    /// Creates the set for `module` with its side effects and preserved declarations marked. Ports, probes and
    /// instances are left to the caller.
    pub fn new(module: &Module) -> LiveSet {
        let mut live_set = LiveSet {
            nodes: vec![false; module.nodes.len()],
            memories: vec![false; module.memories.len()],
            worklist: Vec::new(),
        };
        for (value, &node) in &module.nodes {
            if is_node_preserved(module, node) {
                live_set.mark_value(value);
            }
        }
        for statement in &module.statements {
            live_set.mark_values(statement.iter_operands());
        }
        // An intrinsic without a result has no node.
        for intrinsic in module.intrinsics.values() {
            if intrinsic.has_side_effect() {
                live_set.mark_values(intrinsic.operands.iter().copied());
            }
        }
        for (id, memory) in &module.memories {
            if memory.keep {
                live_set.mark_memory(module, id);
            }
        }
        live_set
    }

    /// Returns `true` if `value` is marked live.
    pub fn is_live(&self, value: Value) -> bool {
        self.nodes[value.index()]
    }

    /// Returns `true` if `memory` is marked live.
    pub fn is_memory_live(&self, memory: MemoryId) -> bool {
        self.memories[memory.index()]
    }

    /// Marks `value` live. [`LiveSet::propagate_to_boundary`] marks its operands.
    pub fn mark_value(&mut self, value: Value) {
        let is_new = !std::mem::replace(&mut self.nodes[value.index()], true);
        if is_new {
            self.worklist.push(value);
        }
    }

    /// Marks each of `values` live.
    pub fn mark_values(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.mark_value(value);
        }
    }

    /// Marks the memory `id` live, with the operands of its write ports, or of all ports if it is preserved.
    fn mark_memory(&mut self, module: &Module, id: MemoryId) {
        if std::mem::replace(&mut self.memories[id.index()], true) {
            return;
        }
        let memory = &module.memories[id];
        for port in &memory.ports {
            if memory.keep || port.write.is_some() {
                self.mark_values(port.iter_operands());
            }
        }
    }

    /// Marks the transitive operands of live values, until it reaches a node whose value comes from another module.
    /// Returns that node, or `None` once the worklist is empty.
    #[inline(always)]
    pub fn propagate_to_boundary(&mut self, module: &Module) -> Option<Node> {
        while let Some(value) = self.worklist.pop() {
            match module.nodes[value] {
                Node::Register(register) => self.mark_values(module.registers[register].iter_operands()),
                Node::Intrinsic(intrinsic) => self.mark_values(module.intrinsics[intrinsic].operands.iter().copied()),
                Node::ReadData(memory, port_index) => {
                    self.mark_memory(module, memory);
                    self.mark_values(module.memories[memory].ports[port_index as usize].iter_operands());
                }
                node @ (Node::Input(_) | Node::InstanceOutput(..) | Node::InstanceProbe(..)) => return Some(node),
                _ => module.visit_operands(value, |operand| self.mark_value(operand)),
            }
        }
        None
    }
}
