//! Decides which operations are referred to by a temporary name instead of being inlined.

use cranelift_entity::EntityRef;

use crate::ir::{CircuitDeclarations, Module, OpKind, RecursiveTypeProperties};

/// The nesting depth at which an expression is spilled to a node.
const MAX_INLINE_DEPTH: u8 = 100;
/// The maximum nesting depth of an index that is repeated at each of its uses.
const MAX_REPEATED_DEPTH: u8 = 1;

/// Returns, for each operation of `module`, whether it is spilled.
///
/// An expression is spilled to a node if it has several uses or nests too deeply. A register is spilled to a
/// placeholder wire if its own reset refers to it.
pub fn find_spilled_ops(declarations: &CircuitDeclarations, module: &Module) -> Vec<bool> {
    let is_storable = |op| {
        !declarations.types.get_recursive_properties(module.get_type(op)).has_any(RecursiveTypeProperties::NON_STORABLE)
    };
    let is_computed = |op| {
        matches!(
            module.get_op_kind(op),
            OpKind::PrimOp(_) | OpKind::Intrinsic(_) | OpKind::EnumCreate { .. } | OpKind::EnumPayload { .. }
        )
    };
    let op_count = module.body.ops.len();
    let mut is_used = vec![false; op_count];
    let mut depths = vec![0u8; op_count];
    let mut is_spilled = vec![false; op_count];
    for (id, op) in &module.body.ops {
        let mut max_operand_depth = 0;
        module.visit_operands(id, |operand| {
            let is_reused = std::mem::replace(&mut is_used[operand.index()], true);
            let depth = depths[operand.index()];
            is_spilled[operand.index()] |= match op.kind {
                OpKind::Reset { register, .. } if operand == register => is_reused,
                // An access path used as an index is only read, so a node can replace it. A short one is repeated.
                OpKind::DynamicAccess { index, .. } if operand == index && !is_computed(operand) => {
                    if is_reused {
                        depth > MAX_REPEATED_DEPTH
                    } else {
                        depth >= MAX_INLINE_DEPTH
                    }
                }
                _ => (is_reused || depth >= MAX_INLINE_DEPTH) && is_computed(operand) && is_storable(operand),
            };
            if !is_spilled[operand.index()] {
                max_operand_depth = max_operand_depth.max(depth);
            }
        });
        depths[id.index()] = if op.kind.is_declaration() { 0 } else { max_operand_depth.saturating_add(1) };
    }
    is_spilled
}
