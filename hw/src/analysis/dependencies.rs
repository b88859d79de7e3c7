//! Combinational dependencies: the values that affect a node's result without a clock edge in between.

use cranelift_entity::EntitySet;

use super::topological_sort::sort_topologically;
use crate::ir::{pure_node, temporal_node};
use crate::{Intrinsic, IntrinsicKind, Module, Node, Value};

/// Calls `visit` on each value of `module` on which `value` depends combinationally.
///
/// Paths through an instance are not included; [`comb_loops`](super::comb_loops) summarizes those. An asynchronous
/// reset updates a register's state, and is not a dependency either.
#[inline(always)]
pub fn visit_combinational_dependencies(module: &Module, value: Value, mut visit: impl FnMut(Value)) {
    match module.nodes[value] {
        Node::Input(_) | Node::InOutNet(_) | Node::Register(_) | Node::InstanceOutput(..) | Node::InstanceProbe(..) => {
        }
        Node::ReadData(memory, port_index) => {
            let memory = &module.memories[memory];
            if memory.read_latency == 0 {
                let port = &memory.ports[port_index as usize];
                visit(port.address);
                visit(port.enable);
                if let Some(write_mode) = port.write_mode {
                    visit(write_mode);
                }
            }
        }
        Node::Intrinsic(intrinsic) => {
            for &operand in get_combinational_operands(&module.intrinsics[intrinsic]) {
                visit(operand);
            }
        }
        pure_node!() | temporal_node!() | Node::KeptWire(_) | Node::LtlPast(..) => module.visit_operands(value, visit),
    }
}

/// Returns the operands that affect the result of `intrinsic` without a clock edge.
fn get_combinational_operands(intrinsic: &Intrinsic) -> &[Value] {
    match &intrinsic.kind {
        IntrinsicKind::DpiCall(call) if call.clocked => &[],
        IntrinsicKind::HasBeenReset { .. } => &intrinsic.operands[1..],
        IntrinsicKind::ClockGate => &intrinsic.operands[..1],
        IntrinsicKind::ClockDivider
        | IntrinsicKind::PlusargTest(_)
        | IntrinsicKind::PlusargValue(_)
        | IntrinsicKind::MuxCell
        | IntrinsicKind::View(_)
        | IntrinsicKind::DpiCall(_) => &intrinsic.operands,
    }
}

/// Returns every node of `module`, each after its [combinational dependencies](visit_combinational_dependencies) and
/// otherwise in index order. Returns `None` if the dependencies form a loop.
pub fn sort_by_combinational_dependencies(module: &Module) -> Option<Vec<Value>> {
    let indices = sort_topologically(module.nodes.len(), |index, worklist| {
        visit_combinational_dependencies(module, Value::from_u32(index), |source| worklist.push(source.as_u32()));
    });
    let order: Vec<Value> = indices.into_iter().map(Value::from_u32).collect();

    // The sort ignores back edges, so a loop shows as a node that precedes one of its dependencies.
    let mut sorted_values = EntitySet::with_capacity(order.len());
    for &value in &order {
        let mut has_back_edge = false;
        visit_combinational_dependencies(module, value, |source| has_back_edge |= !sorted_values.contains(source));
        if has_back_edge {
            return None;
        }
        sorted_values.insert(value);
    }
    Some(order)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;

    /// Returns a module whose node 0 is an intrinsic of `kind` with operand 1, and whose node 1 is `operand_node`.
    fn build_module(kind: IntrinsicKind, operand_node: Node) -> Module {
        let mut module = Module::default();
        let origin = Origin::default();
        let intrinsic = Intrinsic { kind, operands: vec![Value::from_u32(1)], layer: None, origin };
        let intrinsic = module.intrinsics.push(intrinsic);
        module.push_node(Node::Intrinsic(intrinsic), 1, origin);
        module.push_node(operand_node, 1, origin);
        module
    }

    #[test]
    fn sorts_intrinsic_after_its_operand() {
        let module = build_module(IntrinsicKind::ClockDivider, Node::Constant(0));
        assert_eq!(sort_by_combinational_dependencies(&module), Some([1, 0].map(Value::from_u32).to_vec()));
    }

    #[test]
    fn rejects_loop_through_intrinsic() {
        let module = build_module(IntrinsicKind::ClockDivider, Node::Not(Value::from_u32(0)));
        assert_eq!(sort_by_combinational_dependencies(&module), None);
    }
}
