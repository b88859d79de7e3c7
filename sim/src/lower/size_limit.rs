//! Estimates the size of the word graph before it is built, since a few wide operations can expand beyond any memory.

use fircone_base::{Code, Diagnostic};
use fircone_hw::analysis::visit_root_operands;
use fircone_hw::{Module, Node, Value};

use crate::word_list::count_words;

/// The maximum estimate. The real node count is a small multiple of it, which keeps slot indices within 32 bits.
const MAX_WORD_OPERATIONS: u64 = 1 << 25;

/// Checks the size of the flat `module`, in time linear in its node count.
///
/// # Errors
/// Returns a `limit` error if the estimate exceeds [`MAX_WORD_OPERATIONS`].
pub fn check_size_limit(module: &Module) -> Result<(), Diagnostic> {
    let mut operation_count: u64 = module.nodes.keys().map(|value| estimate_word_operations(module, value)).sum();
    visit_root_operands(module, |_, operand| operation_count += count_words(module.width(operand)) as u64);
    for port in module.memories.values().flat_map(|memory| &memory.ports) {
        operation_count += port.write.map_or(0, |write| u64::from(module.width(write.mask)));
    }
    if operation_count <= MAX_WORD_OPERATIONS {
        return Ok(());
    }
    let message = format!(
        "module `{}` is too large to simulate: expected at most {MAX_WORD_OPERATIONS} operations on 64-bit words, \
         found {operation_count}",
        module.name
    );
    Err(Diagnostic::new(Code::Limit, message))
}

fn estimate_word_operations(module: &Module, value: Value) -> u64 {
    let width = module.width(value);
    let word_count = count_words(width) as u64;
    match module.nodes[value] {
        Node::Compare(operand, ..) | Node::Parity(operand) => count_words(module.width(operand)) as u64,
        Node::Mul(..) if width <= super::expressions::MAX_INLINE_PRODUCT_WIDTH => word_count.pow(3),
        Node::ShiftLeft(_, amount) | Node::ShiftRight(_, amount) | Node::SignedShiftRight(_, amount) => {
            word_count * u64::from(word_count.ilog2() + 1) + count_words(module.width(amount)) as u64
        }
        Node::ArrayGet(_, elements) => word_count * u64::from(elements.length),
        Node::Concat(operands) => word_count + u64::from(operands.length),
        Node::Replicate(operand) if module.width(operand) > 1 => word_count + u64::from(width / module.width(operand)),
        _ => word_count,
    }
}
