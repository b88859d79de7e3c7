//! Recognizes the conditions that Chisel generates for the cases of a `switch`, for use in diagnostics.

use num_bigint::BigInt;

use crate::ir::{Module, OpId, OpKind, PrimOp};

/// The maximum number of operations in the condition of one case.
const MAX_CONDITION_OPS: usize = 256;

/// The condition of an `is`, which holds if `subject` has one of the bit patterns in `values`.
pub(super) struct SwitchCase {
    pub subject: OpId,
    pub values: Vec<BigInt>,
}

/// Returns the case that `condition` tests, if it is a disjunction of `eq(literal, subject)`.
///
/// A `switch` puts the literal first, unlike the usual `when (subject === literal)`.
pub(super) fn match_switch_case(module: &Module, condition: OpId) -> Option<SwitchCase> {
    let mut case: Option<SwitchCase> = None;
    let mut worklist = vec![condition];
    for _ in 0..MAX_CONDITION_OPS {
        let Some(op) = worklist.pop() else { return case };
        match module.get_op_kind(skip_casts_and_temporaries(module, op)) {
            OpKind::PrimOp(PrimOp::Or(lhs, rhs)) => worklist.extend([rhs, lhs]),
            OpKind::PrimOp(PrimOp::Eq(literal, subject)) => {
                // Chisel compares unsigned values, whatever the type of the subject.
                if module.get_type(literal).is_signed() {
                    return None;
                }
                let value =
                    BigInt::from(module.get_literal_bits(skip_casts_and_temporaries(module, literal))?.to_big());
                let subject = skip_casts_and_temporaries(module, subject);
                let case = case.get_or_insert(SwitchCase { subject, values: Vec::new() });
                if !is_same_signal(module, case.subject, subject) {
                    return None;
                }
                case.values.push(value);
            }
            _ => return None,
        }
    }
    None
}

/// Returns `true` if `lhs` and `rhs` are one operation, or the same static access of one operation.
fn is_same_signal(module: &Module, lhs: OpId, rhs: OpId) -> bool {
    let kind = module.get_op_kind(lhs);
    lhs == rhs || (matches!(kind, OpKind::StaticAccess { .. }) && kind == module.get_op_kind(rhs))
}

/// Returns the value of `op` without temporary nodes, and without the casts that Chisel applies to an `SInt` or a `ChiselEnum`.
fn skip_casts_and_temporaries(module: &Module, mut op: OpId) -> OpId {
    loop {
        op = match module.get_op_kind(op) {
            OpKind::Node(value) if module.get_name(op).starts_with('_') => value,
            OpKind::PrimOp(PrimOp::AsUInt(value) | PrimOp::AsSInt(value)) => value,
            _ => return op,
        };
    }
}
