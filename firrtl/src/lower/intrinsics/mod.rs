//! Lowers CIRCT's intrinsics, whether they appear as expressions, as statements or as instances of an `intmodule`.
//!
//! Each form becomes an [`IntrinsicCall`], which is checked against its entry in [`INTRINSICS`] and then lowered in an
//! [`IntrinsicContext`].

mod call;
mod dpi;
mod expressions;
mod signature;
mod table;
mod verif;
mod views;

use cranelift_entity::EntityRef;
use fircone_base::{Code, Diagnostic, StringId};
use fircone_hw::{Parameter, Value};

use self::call::{CallOperand, CallResult, IntrinsicCall, IntrinsicError, IntrinsicResult};
use self::table::INTRINSICS;
use super::context::LoweringContext;
use super::last_connect::Driver;
use super::ltl::LtlState;
use super::module::ModuleLowering;
use super::ports::{LoweredPort, LoweredPortKind};
use super::raw_builder::RawBuilder;
use super::when_tree::WhenTree;
use crate::ir::{OpId, OpKind, UnknownWidth};

/// The parts of a module's lowering state that one intrinsic uses.
struct IntrinsicContext<'a> {
    context: &'a LoweringContext<'a>,
    /// The intrinsic expression, or the instance of the `intmodule`.
    op: OpId,
    builder: &'a mut RawBuilder,
    when_tree: &'a mut WhenTree,
    ltl: &'a mut LtlState,
}

impl ModuleLowering<'_> {
    pub(super) fn lower_intrinsic_expression(&mut self, op: OpId, intrinsic_index: u32) {
        let intrinsic = &self.source.body.intrinsics[intrinsic_index as usize];
        let read_operand =
            |&operand: &OpId| CallOperand { ty: self.source.get_type(operand), leaves: self.read_leaf_values(operand) };
        let operands = intrinsic.arguments.iter().map(read_operand).collect();
        let ty = self.source.get_type(op);
        let mut leaf_widths = Vec::new();
        self.types.visit_leaves(ty, |leaf| leaf_widths.push(self.types.packed_width(leaf.ty) as u32));
        let result = intrinsic.has_result.then_some(CallResult { ty, leaf_widths });
        let call = IntrinsicCall { parameters: &intrinsic.parameters, operands, result };
        for value in self.lower_intrinsic_call(op, &intrinsic.name, &call) {
            self.slots.add_source(value);
        }
    }

    /// Lowers the instance `op` of an `intmodule`. Its inputs are the operands, and its outputs together are the result.
    pub(super) fn lower_intrinsic_instance(
        &mut self,
        op: OpId,
        name: &str,
        parameters: &[(String, Parameter)],
        port_leaves: &[LoweredPort],
    ) {
        let mut call = IntrinsicCall { parameters, operands: Vec::new(), result: None };
        let mut output_slots = Vec::new();
        let mut output_fields = Vec::new();
        for (port_name, port) in self.types.get_fields(self.source.get_type(op)).into_iter().flatten() {
            let start_index = self.slots.get_next_index();
            let leaves = &port_leaves[port.first_leaf_index as usize..][..self.types.get_leaf_count(port.ty) as usize];
            for leaf in leaves {
                if leaf.kind == LoweredPortKind::Input {
                    let input = self.builder.build_placeholder(leaf.width, StringId::EMPTY);
                    self.slots.add_sink(op, input, Driver::new_undriven());
                } else {
                    self.slots.add_source(self.builder.build_zero(leaf.width));
                }
            }
            let slot_indices = start_index..self.slots.get_next_index();
            if port.is_flipped {
                let leaves = slot_indices.map(|index| self.slots[index].value).collect();
                call.operands.push(CallOperand { ty: port.ty, leaves });
            } else {
                let result = call.result.get_or_insert(CallResult { ty: port.ty, leaf_widths: Vec::new() });
                result.leaf_widths.extend(leaves.iter().map(|leaf| leaf.width));
                output_slots.extend(slot_indices);
                output_fields.push((&**port_name, false, port.ty));
            }
        }
        if let Some(result) = &mut call.result
            && output_fields.len() > 1
        {
            result.ty = self.types.intern_bundle(&output_fields).expect("a subset of the ports is a valid bundle");
        }
        for (slot_index, value) in output_slots.into_iter().zip(self.lower_intrinsic_call(op, name, &call)) {
            self.slots[slot_index].value = value;
        }
    }

    /// Returns the leaves of the result of `call` at their declared widths. They are zero if the call is rejected.
    fn lower_intrinsic_call(&mut self, op: OpId, name: &str, call: &IntrinsicCall<'_>) -> Vec<Value> {
        let values = self.dispatch_intrinsic(op, name, call).unwrap_or_default();
        let resize_leaf = |(leaf_index, &width): (usize, &u32)| match values.get(leaf_index) {
            Some(&value) => self.builder.extend_or_truncate(value, width, false),
            None => self.builder.build_zero(width),
        };
        call.get_result_widths().iter().enumerate().map(resize_leaf).collect()
    }

    /// Returns the leaves of the result of `call`, or reports why the intrinsic `name` rejects it.
    fn dispatch_intrinsic(
        &mut self,
        op: OpId,
        name: &str,
        call: &IntrinsicCall<'_>,
    ) -> Result<Vec<Value>, UnknownWidth> {
        let Some(info) = INTRINSICS.iter().find(|info| info.name == name) else {
            let error = make_unknown_intrinsic_error(self.context, op, name);
            return Err(UnknownWidth::Poisoned(self.errors.report_error(error)));
        };
        let mut intrinsic_context = IntrinsicContext {
            context: self.context,
            op,
            builder: &mut self.builder,
            when_tree: &mut self.slots.drivers.when_tree,
            ltl: &mut self.ltl,
        };
        let result =
            info.check_call(call, intrinsic_context.builder).and_then(|()| (info.lower)(&mut intrinsic_context, call));
        result.map_err(|IntrinsicError { code, message }| {
            let help = "the language documentation lists each intrinsic's parameters and operands";
            let error = self.context.make_error(op, code, format!("`{name}` {message}")).with_help(help);
            self.errors.report_operand_error(op, error)
        })
    }

    /// Reports the unknown intrinsics in `start..end`, a region that is skipped rather than lowered.
    pub(super) fn check_intrinsic_names(&mut self, start: OpId, end: OpId) {
        for op in (start.index()..end.index()).map(OpId::new) {
            let OpKind::Intrinsic(index) = self.source.get_op_kind(op) else { continue };
            let name = &self.source.body.intrinsics[index as usize].name;
            if !INTRINSICS.iter().any(|info| info.name == name) {
                self.errors.report_error(make_unknown_intrinsic_error(self.context, op, name));
            }
        }
    }
}

fn make_unknown_intrinsic_error(context: &LoweringContext<'_>, op: OpId, name: &str) -> Diagnostic {
    context
        .make_error(op, Code::Intrinsic, format!("unknown intrinsic `{name}`"))
        .with_help("the language documentation lists the intrinsics")
        .with_suggestion(name, INTRINSICS.iter().map(|info| info.name))
}
