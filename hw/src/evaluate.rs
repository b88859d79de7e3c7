//! The semantics of the combinational operations, shared by the constant folder, SCCP and the interpreter.

use crate::{Bits, ICmpPredicate, Module, Node, Value};

impl ICmpPredicate {
    /// Returns `true` if `lhs` and `rhs` satisfy the predicate.
    pub fn is_satisfied_by(self, lhs: &Bits, rhs: &Bits) -> bool {
        match self {
            ICmpPredicate::Equal => lhs == rhs,
            ICmpPredicate::NotEqual => lhs != rhs,
            ICmpPredicate::Less => lhs.compare_unsigned(rhs).is_lt(),
            ICmpPredicate::LessOrEqual => lhs.compare_unsigned(rhs).is_le(),
            ICmpPredicate::SignedLess => lhs.compare_signed(rhs).is_lt(),
            ICmpPredicate::SignedLessOrEqual => lhs.compare_signed(rhs).is_le(),
        }
    }
}

/// Returns the element that a [`Node::ArrayGet`] selects with `index`.
pub(crate) fn select_element(elements: &[Value], index: &Bits) -> Value {
    *elements.get(index.to_u32_saturating() as usize).unwrap_or(&elements[0])
}

/// Evaluates `node`, whose operand lists and wide constants are in `module`, to a result of `width` bits.
///
/// Returns `None` if `get_bits` returns `None` for a required operand, or if `node` is not a function of its operands.
pub(crate) fn evaluate_node(
    module: &Module,
    node: Node,
    width: u32,
    get_bits: impl Fn(Value) -> Option<Bits>,
) -> Option<Bits> {
    Some(match node {
        Node::Constant(number) => Bits::new(width, number),
        Node::WideConstant(id) => module.wide_constants[id].clone(),
        Node::Wire(source) => get_bits(source)?,
        Node::Add(lhs, rhs) => &get_bits(lhs)? + &get_bits(rhs)?,
        Node::Sub(lhs, rhs) => &get_bits(lhs)? - &get_bits(rhs)?,
        Node::Mul(lhs, rhs) => &get_bits(lhs)? * &get_bits(rhs)?,
        Node::Div(lhs, rhs) => get_bits(lhs)?.divide_unsigned(&get_bits(rhs)?).0,
        Node::SignedDiv(lhs, rhs) => get_bits(lhs)?.divide_signed(&get_bits(rhs)?).0,
        Node::Rem(lhs, rhs) => get_bits(lhs)?.divide_unsigned(&get_bits(rhs)?).1,
        Node::SignedRem(lhs, rhs) => get_bits(lhs)?.divide_signed(&get_bits(rhs)?).1,
        Node::And(lhs, rhs) => &get_bits(lhs)? & &get_bits(rhs)?,
        Node::Or(lhs, rhs) => &get_bits(lhs)? | &get_bits(rhs)?,
        Node::Xor(lhs, rhs) => &get_bits(lhs)? ^ &get_bits(rhs)?,
        Node::Not(input) => !&get_bits(input)?,
        Node::ShiftLeft(input, amount) => get_bits(input)?.shift_left(get_bits(amount)?.to_u32_saturating()),
        Node::ShiftRight(input, amount) => get_bits(input)?.extract_bits(get_bits(amount)?.to_u32_saturating(), width),
        Node::SignedShiftRight(input, amount) => {
            get_bits(input)?.shift_right_signed(get_bits(amount)?.to_u32_saturating())
        }
        Node::Compare(lhs, rhs, predicate) => predicate.is_satisfied_by(&get_bits(lhs)?, &get_bits(rhs)?).into(),
        Node::Parity(input) => Bits::new(1, get_bits(input)?.count_ones().into()),
        Node::Mux(condition, true_value, false_value) => {
            get_bits(if get_bits(condition)?.is_zero() { false_value } else { true_value })?
        }
        Node::ArrayGet(index, elements) => get_bits(select_element(module.get_list(elements), &get_bits(index)?))?,
        Node::Extract(input, low) => get_bits(input)?.extract_bits(low, width),
        Node::Concat(parts) => evaluate_concat(module.get_list(parts), &get_bits)?,
        Node::Replicate(input) => get_bits(input)?.replicate_to_width(width),
        Node::IsUnknown(input) => get_bits(input).map(|_| false.into())?,
        _ => return None,
    })
}

/// Concatenates `parts` by divide and conquer, so that a long list does not take time quadratic in its width.
fn evaluate_concat(parts: &[Value], get_bits: &impl Fn(Value) -> Option<Bits>) -> Option<Bits> {
    match parts {
        [] => Some(Bits::zero(0)),
        [part] => get_bits(*part),
        _ => {
            let (high, low) = parts.split_at(parts.len() / 2);
            Some(evaluate_concat(high, get_bits)?.concat_with(&evaluate_concat(low, get_bits)?))
        }
    }
}
