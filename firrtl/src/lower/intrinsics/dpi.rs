//! Lowers calls of C functions through the SystemVerilog DPI.

use fircone_base::pluralize;
use fircone_hw::{AggregateType, DpiArgument, DpiCall, IntrinsicKind, MAX_WIDTH, Value};

use super::signature::TypeConstraint;
use super::{CallOperand, IntrinsicCall, IntrinsicContext, IntrinsicError, IntrinsicResult};
use crate::ir::{Type, TypeData};

impl IntrinsicContext<'_> {
    /// Lowers a call whose operands are a clock (if it is clocked), an enable, and the inputs of the function.
    pub(super) fn lower_dpi_call(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let clocked = call.get_integer_parameter("isClocked", 1)? == 1;
        let enable_index = if clocked { 1 } else { 0 };
        let has_operand = |index: usize, constraint: TypeConstraint| {
            call.operands.get(index).is_some_and(|operand| {
                constraint.check_type(operand.ty, operand.get_first_leaf_width(self.builder)).is_ok()
            })
        };
        if (clocked && !has_operand(0, TypeConstraint::Clock)) || !has_operand(enable_index, TypeConstraint::Bit) {
            return Err("expects a `Clock` operand if `isClocked` is 1, and then a `UInt<1>` enable".into());
        }
        let inputs = self.lower_dpi_inputs(call, &call.operands[enable_index + 1..])?;
        let output_name = call.get_optional_string("outputName")?.unwrap_or("out_0");
        let function = call.get_required_string("functionName")?.into();
        let output = match &call.result {
            Some(result) => Some(self.lower_dpi_argument(output_name.into(), result.ty, &result.leaf_widths)?),
            None => None,
        };
        let mut operands: Vec<Value> = (0..=enable_index).map(|index| call.get_operand(index)).collect();
        operands[enable_index] = self.when_tree.build_enable(Some(operands[enable_index]), self.builder);
        for input in &call.operands[enable_index + 1..] {
            let (element, _) = self.split_dimensions(input.ty);
            let leaf_order = self.context.types.get_packed_leaf_order(element);
            for leaves in input.leaves.chunks(leaf_order.len()) {
                let parts: Vec<Value> = leaf_order.iter().map(|&(index, _)| leaves[index as usize]).collect();
                operands.push(self.builder.build_concat(&parts));
            }
        }
        let result_width: u64 = call.get_result_widths().iter().copied().map(u64::from).sum();
        if result_width > MAX_WIDTH.into() {
            let message = format!("expects a result of at most {MAX_WIDTH} bits, found {result_width} bits");
            return Err(IntrinsicError::from_limit(message));
        }
        let kind = IntrinsicKind::DpiCall(Box::new(DpiCall { function, clocked, inputs, output }));
        let packed = self.build_intrinsic(kind, operands, result_width as u32);
        Ok(match &call.result {
            Some(result) => self.unpack_leaves(packed, result.ty, &result.leaf_widths),
            None => Vec::new(),
        })
    }

    fn lower_dpi_inputs(
        &self,
        call: &IntrinsicCall<'_>,
        inputs: &[CallOperand],
    ) -> Result<Vec<DpiArgument>, IntrinsicError> {
        let names: Vec<String> = match call.get_optional_string("inputNames")? {
            Some(names) => names.split(';').map(String::from).collect(),
            None => (0..inputs.len()).map(|index| format!("in_{index}")).collect(),
        };
        if names.len() != inputs.len() {
            return Err(
                format!("expects {} in `inputNames`, found {}", pluralize(inputs.len(), "name"), names.len()).into()
            );
        }
        let lower_input = |(name, input): (String, &CallOperand)| {
            let leaf_widths: Vec<u32> = input.leaves.iter().map(|&leaf| self.builder.get_width(leaf)).collect();
            self.lower_dpi_argument(name, input.ty, &leaf_widths)
        };
        names.into_iter().zip(inputs).map(lower_input).collect()
    }

    /// Returns the DPI argument for a value of type `ty` whose leaves have `leaf_widths`.
    fn lower_dpi_argument(&self, name: String, ty: Type, leaf_widths: &[u32]) -> Result<DpiArgument, IntrinsicError> {
        let (element, lengths) = self.split_dimensions(ty);
        let Some(element) = self.lower_dpi_type(element, leaf_widths) else {
            let expected = "an integer of 1, 8, 16, 32 or at least 64 bits, or a nonempty vector or bundle of those";
            return Err(format!("cannot pass `{name}` to C: expected {expected}").into());
        };
        if element.get_packed_width() > MAX_WIDTH {
            let message = format!("cannot pass `{name}` to C: expected a bundle of at most {MAX_WIDTH} bits");
            return Err(IntrinsicError::from_limit(message));
        }
        Ok(DpiArgument { name, element, lengths })
    }

    /// Returns the innermost element type of `ty`, and the lengths of the vectors around it, outermost first.
    fn split_dimensions(&self, mut ty: Type) -> (Type, Vec<u32>) {
        let mut lengths = Vec::new();
        while let Some(&TypeData::Vector { element, length }) = self.context.types.get_type_data(ty) {
            lengths.push(length);
            ty = element;
        }
        (ty, lengths)
    }

    /// Returns the packed type for `ty`, whose leaves start `leaf_widths`, or `None` if C has no such type.
    fn lower_dpi_type(&self, ty: Type, leaf_widths: &[u32]) -> Option<AggregateType> {
        if self.context.types.get_leaf_count(ty) == 0 {
            return None;
        }
        let &first_width = leaf_widths.first()?;
        match self.context.types.get_type_data(ty) {
            None if matches!(first_width, 1 | 8 | 16 | 32 | 64..) => Some(AggregateType::Bits(first_width)),
            Some(&TypeData::Vector { element, length }) => {
                Some(AggregateType::Vector(Box::new(self.lower_dpi_type(element, leaf_widths)?), length))
            }
            Some(TypeData::Bundle(fields)) => {
                let mut field_types = Vec::new();
                for (name, field) in fields {
                    let field_widths = &leaf_widths[field.first_leaf_index as usize..];
                    field_types.push((name.to_string(), self.lower_dpi_type(field.ty, field_widths)?));
                }
                Some(AggregateType::Bundle(field_types))
            }
            _ => None,
        }
    }
}
