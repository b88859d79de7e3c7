//! Side effects and preservation: what must remain in the design even if nothing reads it.

use crate::ir::{pure_node, temporal_node};
use crate::{Intrinsic, IntrinsicKind, Module, Node, Port};

impl Intrinsic {
    /// Returns `true` if the intrinsic must be preserved even if its result is unused.
    pub fn has_side_effect(&self) -> bool {
        match self.kind {
            IntrinsicKind::DpiCall(_) | IntrinsicKind::View(_) => true,
            IntrinsicKind::ClockGate
            | IntrinsicKind::ClockDivider
            | IntrinsicKind::HasBeenReset { .. }
            | IntrinsicKind::PlusargTest(_)
            | IntrinsicKind::PlusargValue(_)
            | IntrinsicKind::MuxCell => false,
        }
    }
}

/// Returns `true` if `node`, which belongs to `module`, must be preserved even if it has no users.
#[inline(always)]
pub fn is_node_preserved(module: &Module, node: Node) -> bool {
    match node {
        Node::KeptWire(_) => true,
        Node::Register(register) => module.registers[register].is_preserved(),
        Node::Intrinsic(intrinsic) => module.intrinsics[intrinsic].has_side_effect(),
        Node::Input(_) | Node::InOutNet(_) | Node::InstanceOutput(..) | Node::InstanceProbe(..) => false,
        pure_node!() | temporal_node!() | Node::ReadData(..) | Node::LtlPast(..) => false,
    }
}

/// Returns `true` if an instance of `module` is observable other than through its ports and probes: the module is
/// external, has a side effect, or has a preserved declaration. The module's own instances are not considered.
pub fn has_local_side_effects(module: &Module) -> bool {
    module.external.is_some()
        || !module.statements.is_empty()
        || module.ports.iter().any(Port::is_preserved)
        || module.memories.values().any(|memory| memory.keep)
        || module.intrinsics.values().any(Intrinsic::has_side_effect)
        || module.nodes.values().any(|&node| is_node_preserved(module, node))
}
