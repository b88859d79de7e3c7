//! Lowers FIRRTL primitive operations. The operands of a HW node have the width of its result, so they are resized first.

use fircone_hw::shift_amount::narrow_shift_amount;
use fircone_hw::{Bits, ICmpPredicate, Node, Value};

use super::module::ModuleLowering;
use crate::builder::make_prim_op_error;
use crate::ir::{OpId, PrimOp, Type, UnknownWidth};

/// A constructor of a node with two operands, such as [`Node::Add`].
type BinaryNodeConstructor = fn(Value, Value) -> Node;

impl ModuleLowering<'_> {
    pub(super) fn lower_prim_op(&mut self, op: OpId, prim_op: PrimOp) {
        match prim_op {
            PrimOp::Mux(condition, true_value, false_value) => self.lower_mux(op, condition, true_value, false_value),
            PrimOp::ValidIf(_, operand) | PrimOp::DomainCast(operand) => {
                for value in self.read_leaf_values(operand) {
                    self.slots.add_source(value);
                }
            }
            _ => {
                let value = match self.get_result_width(op, prim_op) {
                    Ok(0) => self.builder.build_zero(0),
                    Ok(width) => self.lower_integer_op(prim_op, width),
                    Err(cause) => self.create_placeholder_result(op, cause),
                };
                self.slots.add_source(value);
            }
        }
    }

    fn lower_mux(&mut self, op: OpId, condition: OpId, true_value: OpId, false_value: OpId) {
        let condition = self.read_condition(op, condition);
        self.types.visit_leaves(self.source.get_type(op), |leaf| {
            let true_value = self.read_leaf(true_value, leaf.index);
            let false_value = self.read_leaf(false_value, leaf.index);
            let width = self.builder.get_width(true_value).max(self.builder.get_width(false_value));
            let true_value = self.builder.extend_or_truncate(true_value, width, leaf.ty.is_signed());
            let false_value = self.builder.extend_or_truncate(false_value, width, leaf.ty.is_signed());
            self.slots.add_source(self.builder.build_mux(condition, true_value, false_value));
        });
    }

    /// Returns a zero as the result of `op`, which `cause` prevents from being lowered.
    #[cold]
    fn create_placeholder_result(&mut self, op: OpId, cause: UnknownWidth) -> Value {
        let width = self.source.get_type(op).width();
        if width.is_none() {
            self.errors.record_unknown_width(op, cause);
        }
        self.builder.build_zero(width.unwrap_or(1))
    }

    /// Returns the width of `op`, or reports that the inferred widths of its operands violate the rule of `prim_op`.
    fn get_result_width(&mut self, op: OpId, prim_op: PrimOp) -> Result<u32, UnknownWidth> {
        let mut has_inferred_operand = false;
        prim_op.visit_operands(|operand| has_inferred_operand |= self.source.get_type(operand).has_uninferred());
        if !has_inferred_operand && let Some(width) = self.source.get_type(op).width() {
            return Ok(width);
        }
        let get_inferred_type = |operand: OpId| match self.source.get_type(operand).ground_kind() {
            Some(kind) => Type::new_ground(kind, Some(self.builder.get_width(self.slots.get_slot(operand, 0).value))),
            None => self.source.get_type(operand),
        };
        match prim_op.compute_result_type(self.types, get_inferred_type) {
            Ok(ty) => Ok(ty.width().unwrap_or(0)),
            Err(type_error) => {
                let (error, label) =
                    make_prim_op_error(self.context.declarations, self.source, prim_op, type_error, get_inferred_type);
                let error = error.with_label(self.source.get_span(op), format!("after inference, {label}"));
                Err(self.errors.report_operand_error(op, error))
            }
        }
    }

    /// Returns the value of `operand`, truncated or extended to `width` bits.
    fn read_resized_value(&mut self, operand: OpId, width: u32) -> Value {
        let value = self.read_value(operand);
        self.builder.extend_or_truncate(value, width, self.is_signed(operand))
    }

    fn is_signed(&self, operand: OpId) -> bool {
        self.source.get_type(operand).is_signed()
    }

    /// Lowers `prim_op`, whose result has a ground type and a nonzero `width`.
    fn lower_integer_op(&mut self, prim_op: PrimOp, width: u32) -> Value {
        use ICmpPredicate::{Equal, Less, LessOrEqual, NotEqual, SignedLess, SignedLessOrEqual};
        match prim_op {
            PrimOp::Add(lhs, rhs) => self.lower_binary_op(Node::Add, lhs, rhs, width),
            PrimOp::Sub(lhs, rhs) => self.lower_binary_op(Node::Sub, lhs, rhs, width),
            PrimOp::Mul(lhs, rhs) => self.lower_binary_op(Node::Mul, lhs, rhs, width),
            PrimOp::And(lhs, rhs) => self.lower_binary_op(Node::And, lhs, rhs, width),
            PrimOp::Or(lhs, rhs) => self.lower_binary_op(Node::Or, lhs, rhs, width),
            PrimOp::Xor(lhs, rhs) => self.lower_binary_op(Node::Xor, lhs, rhs, width),
            PrimOp::Div(lhs, rhs) if self.is_signed(lhs) => self.lower_division(Node::SignedDiv, lhs, rhs, width),
            PrimOp::Div(lhs, rhs) => self.lower_division(Node::Div, lhs, rhs, width),
            PrimOp::Rem(lhs, rhs) if self.is_signed(lhs) => self.lower_division(Node::SignedRem, lhs, rhs, width),
            PrimOp::Rem(lhs, rhs) => self.lower_division(Node::Rem, lhs, rhs, width),
            PrimOp::Lt(lhs, rhs) | PrimOp::Gt(rhs, lhs) => {
                let predicate = if self.is_signed(lhs) { SignedLess } else { Less };
                self.lower_comparison(predicate, lhs, rhs)
            }
            PrimOp::Leq(lhs, rhs) | PrimOp::Geq(rhs, lhs) => {
                let predicate = if self.is_signed(lhs) { SignedLessOrEqual } else { LessOrEqual };
                self.lower_comparison(predicate, lhs, rhs)
            }
            PrimOp::Eq(lhs, rhs) => self.lower_comparison(Equal, lhs, rhs),
            PrimOp::Neq(lhs, rhs) => self.lower_comparison(NotEqual, lhs, rhs),
            PrimOp::Not(operand) => {
                let value = self.read_value(operand);
                self.builder.build_not(value)
            }
            PrimOp::Neg(operand) => {
                let node = Node::Sub(self.builder.build_zero(width), self.read_resized_value(operand, width));
                self.builder.push_node(node, width)
            }
            PrimOp::AndR(operand) => self.lower_reduction(operand, Equal, Bits::ones),
            PrimOp::OrR(operand) => self.lower_reduction(operand, NotEqual, Bits::zero),
            PrimOp::XorR(operand) => {
                let value = self.read_value(operand);
                match self.builder.get_width(value) {
                    0 => self.builder.build_zero(1),
                    _ => self.builder.push_node(Node::Parity(value), 1),
                }
            }
            PrimOp::Cat(high, low) => {
                let parts = [self.read_value(high), self.read_value(low)];
                self.builder.build_concat(&parts)
            }
            PrimOp::Shl(operand, amount) => {
                let parts = [self.read_value(operand), self.builder.build_zero(amount)];
                self.builder.build_concat(&parts)
            }
            PrimOp::Bits(operand, _, low_bit) => {
                let value = self.read_value(operand);
                self.builder.build_extract(value, low_bit, width)
            }
            PrimOp::Head(operand, _) | PrimOp::Shr(operand, _) | PrimOp::TagExtract(operand) => {
                let value = self.read_value(operand);
                match self.builder.get_width(value) {
                    0 => self.builder.build_zero(width),
                    operand_width => self.builder.build_extract(value, operand_width - width, width),
                }
            }
            PrimOp::Dshl(operand, amount) | PrimOp::Dshlw(operand, amount) => {
                self.lower_dynamic_shift(Node::ShiftLeft, operand, amount, width)
            }
            PrimOp::Dshr(operand, amount) if self.is_signed(operand) => {
                self.lower_dynamic_shift(Node::SignedShiftRight, operand, amount, width)
            }
            PrimOp::Dshr(operand, amount) => self.lower_dynamic_shift(Node::ShiftRight, operand, amount, width),
            PrimOp::Tail(operand, _)
            | PrimOp::Pad(operand, _)
            | PrimOp::Cvt(operand)
            | PrimOp::AsUInt(operand)
            | PrimOp::AsSInt(operand)
            | PrimOp::AsClock(operand)
            | PrimOp::AsAsyncReset(operand)
            | PrimOp::AsReset(operand) => self.read_resized_value(operand, width),
            PrimOp::Mux(..) | PrimOp::ValidIf(..) | PrimOp::DomainCast(_) => {
                unreachable!("an operation on aggregates is lowered leaf by leaf")
            }
        }
    }

    fn lower_binary_op(&mut self, make_node: BinaryNodeConstructor, lhs: OpId, rhs: OpId, width: u32) -> Value {
        let node = make_node(self.read_resized_value(lhs, width), self.read_resized_value(rhs, width));
        self.builder.push_node(node, width)
    }

    /// Lowers a division or remainder. It depends on every operand bit, so only the result is truncated to `width`.
    fn lower_division(&mut self, make_node: BinaryNodeConstructor, lhs: OpId, rhs: OpId, width: u32) -> Value {
        let is_signed = self.is_signed(lhs);
        let lhs = self.read_value(lhs);
        let rhs = self.read_value(rhs);
        let full_width = width.max(self.builder.get_width(lhs)).max(self.builder.get_width(rhs));
        let lhs = self.builder.extend_or_truncate(lhs, full_width, is_signed);
        let rhs = self.builder.extend_or_truncate(rhs, full_width, is_signed);
        let result = self.builder.push_node(make_node(lhs, rhs), full_width);
        self.builder.build_extract(result, 0, width)
    }

    fn lower_comparison(&mut self, predicate: ICmpPredicate, lhs: OpId, rhs: OpId) -> Value {
        let is_signed = self.is_signed(lhs);
        let lhs = self.read_value(lhs);
        let rhs = self.read_value(rhs);
        self.builder.build_compare(lhs, rhs, predicate, is_signed)
    }

    /// Lowers a reduction to a comparison of `operand` with the constant that `make_constant` returns for its width.
    fn lower_reduction(&mut self, operand: OpId, predicate: ICmpPredicate, make_constant: fn(u32) -> Bits) -> Value {
        let value = self.read_value(operand);
        let constant = self.builder.build_constant(&make_constant(self.builder.get_width(value)));
        self.builder.build_compare(value, constant, predicate, false)
    }

    fn lower_dynamic_shift(
        &mut self,
        make_node: BinaryNodeConstructor,
        operand: OpId,
        amount: OpId,
        width: u32,
    ) -> Value {
        let value = self.read_resized_value(operand, width);
        let amount = self.read_value(amount);
        if self.builder.get_width(amount) == 0 {
            return value;
        }
        let amount = narrow_shift_amount(&mut self.builder.module, amount, width, self.builder.location);
        self.builder.push_node(make_node(value, amount), width)
    }
}
