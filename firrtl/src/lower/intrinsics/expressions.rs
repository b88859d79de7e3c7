//! Lowers the intrinsics that compute a value: clock cells, mux cells, plusargs and queries on an operand.

use fircone_base::pluralize;
use fircone_hw::{Intrinsic, IntrinsicKind, MAX_WIDTH, Node, Value};

use super::{IntrinsicCall, IntrinsicContext, IntrinsicError, IntrinsicResult};
use crate::ir::Type;
use crate::lower::declarations::is_temporary_name;
use crate::lower::ltl::ResetDetector;

/// The maximum base-2 logarithm of a clock divider's ratio.
const MAX_DIVIDER_STAGES: u32 = 64;

impl IntrinsicContext<'_> {
    /// Adds a HW intrinsic, and returns its result of `width` bits.
    pub(super) fn build_intrinsic(&mut self, kind: IntrinsicKind, operands: Vec<Value>, width: u32) -> Value {
        let name = self.context.source.get_name(self.op);
        let origin = self.builder.make_origin(if is_temporary_name(name.as_bytes()) { "" } else { name });
        let id = self.builder.module.intrinsics.push(Intrinsic { kind, operands, layer: self.builder.layer, origin });
        if width == 0 { self.builder.build_zero(0) } else { self.builder.push_node(Node::Intrinsic(id), width) }
    }

    /// Lowers `has_been_reset`, or reuses an equal one of the current layer or an enclosing one. Chisel writes one for
    /// each property, and each has a register.
    /// Returns the leaves of the value of type `ty` in the low bits of `packed`, given their `leaf_widths`.
    pub(super) fn unpack_leaves(&mut self, packed: Value, ty: Type, leaf_widths: &[u32]) -> Vec<Value> {
        let mut offsets = vec![0; leaf_widths.len()];
        let mut offset = 0;
        for (leaf_index, _) in self.context.types.get_packed_leaf_order(ty).into_iter().rev() {
            offsets[leaf_index as usize] = offset;
            offset += leaf_widths[leaf_index as usize];
        }
        offsets
            .into_iter()
            .zip(leaf_widths)
            .map(|(offset, &width)| self.builder.build_extract(packed, offset, width))
            .collect()
    }

    pub(super) fn lower_has_been_reset(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let asynchronous = self.context.is_async_reset(self.op, call.operands[1].ty);
        let detector = ResetDetector { clock: call.get_operand(0), reset: call.get_operand(1), asynchronous };
        for scope in self.context.specialization.iter_enclosing_scopes(self.builder.layer) {
            if let Some(&result) = self.ltl.reset_detectors.get(&(detector, scope)) {
                return Ok(vec![result]);
            }
        }
        let kind = IntrinsicKind::HasBeenReset { asynchronous };
        let result = self.build_intrinsic(kind, vec![detector.clock, detector.reset], 1);
        self.ltl.reset_detectors.insert((detector, self.builder.layer), result);
        Ok(vec![result])
    }

    /// Returns the sum of the widths of `values`, which must be less than [`MAX_WIDTH`].
    fn get_total_width(&self, values: &[Value]) -> Result<u32, IntrinsicError> {
        let total_width: u64 = values.iter().map(|&value| u64::from(self.builder.get_width(value))).sum();
        if total_width >= MAX_WIDTH.into() {
            let message = format!("expects an operand of fewer than {MAX_WIDTH} bits, found {total_width} bits");
            return Err(IntrinsicError::from_limit(message));
        }
        Ok(total_width as u32)
    }

    pub(super) fn lower_is_x(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let leaves = &call.operands[0].leaves;
        if self.get_total_width(leaves)? == 0 {
            return Ok(Vec::new());
        }
        let packed = self.builder.build_concat(leaves);
        Ok(vec![self.builder.push_node(Node::IsUnknown(packed), 1)])
    }

    pub(super) fn lower_sizeof(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let total_width = self.get_total_width(&call.operands[0].leaves)?;
        Ok(vec![self.builder.build_integer(32, total_width.into())])
    }

    pub(super) fn lower_plusargs_test(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let kind = IntrinsicKind::PlusargTest(call.get_required_string("FORMAT")?.into());
        Ok(vec![self.build_intrinsic(kind, Vec::new(), 1)])
    }

    pub(super) fn lower_plusargs_value(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let fields = call.result.as_ref().and_then(|result| self.context.types.get_fields(result.ty));
        let field_types: Vec<Type> = fields.into_iter().flatten().map(|(_, field)| field.ty).collect();
        let (result_type, leaf_widths) = match (&field_types[..], call.get_result_widths()) {
            (&[found_type, result_type], [1, leaf_widths @ ..]) if found_type.ground_kind().is_some() => {
                (result_type, leaf_widths)
            }
            _ => return Err("expects `{ found : UInt<1>, result : T }` as its result".into()),
        };
        let width = leaf_widths.iter().copied().fold(0, u32::saturating_add);
        if width >= MAX_WIDTH {
            return Err(IntrinsicError::from_limit(format!("expects a `result` of fewer than {MAX_WIDTH} bits")));
        }
        let kind = IntrinsicKind::PlusargValue(call.get_required_string("FORMAT")?.into());
        let packed = self.build_intrinsic(kind, Vec::new(), width + 1);
        let mut leaves = vec![self.builder.build_extract(packed, width, 1)];
        leaves.extend(self.unpack_leaves(packed, result_type, leaf_widths));
        Ok(leaves)
    }

    pub(super) fn lower_clock_gate(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let test_enable = if call.operands.len() > 2 { call.get_operand(2) } else { self.builder.build_zero(1) };
        let operands = vec![call.get_operand(0), call.get_operand(1), test_enable];
        Ok(vec![self.build_intrinsic(IntrinsicKind::ClockGate, operands, 1)])
    }

    pub(super) fn lower_clock_divider(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let mut clock = call.get_operand(0);
        for _ in 0..call.get_integer_parameter("POW_2", MAX_DIVIDER_STAGES)? {
            clock = self.build_intrinsic(IntrinsicKind::ClockDivider, vec![clock], 1);
        }
        Ok(vec![clock])
    }

    /// Lowers a selector and its inputs, highest index first, to one mux cell for each leaf of the result.
    pub(super) fn lower_mux_cell(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let inputs = &call.operands[1..];
        let selector_width = inputs.len().ilog2();
        let result_widths = call.get_result_widths();
        if self.builder.get_width(call.get_operand(0)) > selector_width
            || inputs.iter().any(|input| input.leaves.len() != result_widths.len())
        {
            return Err(format!(
                "expects a selector of {}, and inputs of the result type",
                pluralize(selector_width, "bit")
            )
            .into());
        }
        let selector = self.builder.extend_or_truncate(call.get_operand(0), selector_width, false);
        let mut signedness = Vec::new();
        self.context.types.visit_leaves(inputs[0].ty, |leaf| signedness.push(leaf.ty.is_signed()));
        let mut results = Vec::new();
        for (leaf_index, &width) in result_widths.iter().enumerate() {
            if width == 0 {
                results.push(self.builder.build_zero(0));
                continue;
            }
            let mut operands = vec![selector];
            for input in inputs.iter().rev() {
                operands.push(self.builder.extend_or_truncate(input.leaves[leaf_index], width, signedness[leaf_index]));
            }
            results.push(self.build_intrinsic(IntrinsicKind::MuxCell, operands, width));
        }
        Ok(results)
    }
}
