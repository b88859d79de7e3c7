//! Narrows the amounts of dynamic shifts to a width that every simulator handles.
//!
//! Verilator 5.006 rejects a constant amount of more than 32 bits, and miscomputes a shift by any amount of more than 64.

use crate::{ICmpPredicate, Module, Node, Origin, StringId, Value, get_index_width};

/// The maximum width of a shift amount that is used unchanged.
const MAX_SHIFT_AMOUNT_WIDTH: u32 = 32;

/// Returns a value of at most 32 bits that shifts a value of `shifted_width` bits as `amount` does.
///
/// A wider `amount` saturates: its low bits are kept, below one bit that is the OR of the rest. The new nodes are
/// appended to the raw `module`, at `location`.
pub fn narrow_shift_amount(module: &mut Module, amount: Value, shifted_width: u32, location: StringId) -> Value {
    let amount_width = module.width(amount);
    if amount_width <= MAX_SHIFT_AMOUNT_WIDTH {
        return amount;
    }
    let origin = Origin { name: StringId::EMPTY, location };
    let low_width = get_index_width(shifted_width.into()).max(1);
    let high_width = amount_width - low_width;
    let high_bits = module.push_node(Node::Extract(amount, low_width), high_width, origin);
    let zero = module.push_node(Node::Constant(0), high_width, Origin::default());
    let is_saturated = module.push_node(Node::Compare(high_bits, zero, ICmpPredicate::NotEqual), 1, origin);
    let low_bits = module.push_node(Node::Extract(amount, 0), low_width, origin);
    let parts = module.push_list([is_saturated, low_bits]);
    module.push_node(Node::Concat(parts), low_width + 1, origin)
}
