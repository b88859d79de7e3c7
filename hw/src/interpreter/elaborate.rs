//! Elaboration: expands a module hierarchy into one scope per instance, and assigns a *slot* to each node of each
//! scope.

use cranelift_entity::EntityRef;

use super::UnsupportedConstruct;
use crate::analysis::topological_sort::{Worklist, sort_topologically};
use crate::analysis::visit_combinational_dependencies;
use crate::{Design, InstanceId, IntrinsicKind, Module, ModuleId, Node, Value};

/// One instance of a module.
pub struct InstanceScope<'a> {
    pub module: &'a Module,
    /// The hierarchical name of the instance, starting with the name of the top module.
    pub path: String,
    first_slot: usize,
    /// The index of the scope of the module's first instance. The scopes of its other instances follow.
    first_child: usize,
    parent: Option<(usize, InstanceId)>,
}

impl InstanceScope<'_> {
    /// Returns the slot of `value` in this scope.
    pub fn get_slot(&self, value: Value) -> usize {
        self.first_slot + value.index()
    }
}

/// A node within a scope.
#[derive(Clone, Copy)]
pub struct FlatNode {
    pub scope: usize,
    pub value: Value,
    /// The slot of which this node is a copy, which may be in another scope.
    pub alias_of: Option<usize>,
}

/// The part of a simulation that never changes.
pub struct ElaboratedDesign<'a> {
    /// The scopes in breadth-first order, starting with the top module.
    pub scopes: Vec<InstanceScope<'a>>,
    /// The node of each slot.
    pub nodes: Vec<FlatNode>,
    /// The slots, each after its combinational dependencies.
    pub evaluation_order: Vec<u32>,
}

impl<'a> ElaboratedDesign<'a> {
    /// Elaborates `top` and all instances below it.
    pub fn new(design: &'a Design, top: ModuleId) -> Result<ElaboratedDesign<'a>, UnsupportedConstruct> {
        let module = &design.modules[top];
        let mut scopes =
            vec![InstanceScope { module, path: module.name.clone(), first_slot: 0, first_child: 0, parent: None }];
        let mut scope_index = 0;
        let mut slot_count = 0;
        while let Some(&InstanceScope { module, .. }) = scopes.get(scope_index) {
            check_supported(module)?;
            scopes[scope_index].first_slot = slot_count;
            scopes[scope_index].first_child = scopes.len();
            for (id, instance) in &module.instances {
                let path = format!("{}.{}", scopes[scope_index].path, &module.texts[instance.origin.name]);
                let module = &design.modules[instance.module];
                scopes.push(InstanceScope {
                    module,
                    path,
                    first_slot: 0,
                    first_child: 0,
                    parent: Some((scope_index, id)),
                });
            }
            scope_index += 1;
            slot_count += module.nodes.len();
        }
        let mut nodes = Vec::with_capacity(slot_count);
        for (index, scope) in scopes.iter().enumerate() {
            let make_node =
                |value| FlatNode { scope: index, value, alias_of: find_alias_source(&scopes, scope, value) };
            nodes.extend(scope.module.nodes.keys().map(make_node));
        }
        let evaluation_order = sort_topologically(slot_count, |slot, worklist| {
            let node = nodes[slot as usize];
            push_dependencies(&scopes[node.scope], node, worklist);
        });
        Ok(ElaboratedDesign { scopes, nodes, evaluation_order })
    }

    /// Returns the slot that `slot` refers to through wires, ports and probes.
    pub fn resolve_alias(&self, slot: usize) -> usize {
        std::iter::successors(Some(slot), |&slot| self.nodes[slot].alias_of).last().unwrap_or(slot)
    }
}

/// Returns the slot of which `value` in `scope` is a copy, if it is a wire or crosses a module boundary.
fn find_alias_source(scopes: &[InstanceScope], scope: &InstanceScope, value: Value) -> Option<usize> {
    let get_child_scope = |instance: InstanceId| &scopes[scope.first_child + instance.index()];
    let (owner, driver) = match scope.module.nodes[value] {
        Node::Wire(source) => (scope, source.into()),
        Node::Input(port) => {
            let (parent, instance) = scope.parent?;
            (&scopes[parent], scopes[parent].module.instances[instance].connections[port as usize])
        }
        Node::InstanceOutput(instance, port) => {
            (get_child_scope(instance), get_child_scope(instance).module.ports[port as usize].value)
        }
        Node::InstanceProbe(instance, probe) => {
            (get_child_scope(instance), get_child_scope(instance).module.probes[probe as usize].value)
        }
        _ => return None,
    };
    driver.map(|driver| owner.get_slot(driver))
}

fn push_dependencies(scope: &InstanceScope, node: FlatNode, worklist: &mut Worklist) {
    if let Some(source) = node.alias_of {
        return worklist.push(source as u32);
    }
    visit_combinational_dependencies(scope.module, node.value, |value| worklist.push(scope.get_slot(value) as u32));
}

fn check_supported(module: &Module) -> Result<(), UnsupportedConstruct> {
    let reason = if module.external.is_some() {
        "is external"
    } else if module.intrinsics.values().any(|intrinsic| matches!(intrinsic.kind, IntrinsicKind::DpiCall(_))) {
        "calls a foreign function"
    } else if module.nodes.values().any(|node| node.is_temporal() || matches!(node, Node::LtlPast(..))) {
        "has a temporal property"
    } else {
        return Ok(());
    };
    Err(UnsupportedConstruct { module: module.name.clone(), reason })
}
