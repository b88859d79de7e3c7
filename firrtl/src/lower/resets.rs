//! Lowers register resets, and applies the module's full reset once every wire has its driver.

use cranelift_entity::EntitySet;
use fircone_base::{Code, Diagnostic};
use fircone_hw::{Module, Node, RegisterId, Reset, Value};

use super::context::LoweringContext;
use super::error_reporter::ErrorReporter;
use super::memory_registers::expand_reset_memories;
use super::module::ModuleLowering;
use super::raw_builder::RawBuilder;
use super::slots::SlotTable;
use crate::ir::{OpId, OpKind};

/// The inputs to the check that asynchronous reset values are constant.
#[derive(Default)]
pub(super) struct ResetState {
    /// The input ports and instance outputs that have a `const` type.
    pub(super) constant_sources: EntitySet<Value>,
    /// The [`OpKind::Reset`] operations that are asynchronous.
    async_reset_ops: Vec<OpId>,
}

impl ModuleLowering<'_> {
    pub(super) fn lower_register_reset(&mut self, op: OpId, register: OpId, signal: OpId, reset_value: OpId) {
        let asynchronous = self.context.is_async_reset(op, self.source.get_type(signal));
        let signal = self.read_condition(op, signal);
        if asynchronous {
            self.resets.async_reset_ops.push(op);
        }
        self.types.visit_leaves(self.source.get_type(register), |leaf| {
            let register = self.read_leaf(register, leaf.index);
            if let Node::Register(id) = self.builder.get_node(register) {
                let value = self.read_leaf(reset_value, leaf.index);
                let value =
                    self.builder.extend_or_truncate(value, self.builder.get_width(register), leaf.ty.is_signed());
                self.builder.module.registers[id].reset = Some(Reset { signal, value, asynchronous });
            }
        });
    }
}

/// Removes the resets to one of `invalid_values`, checks asynchronous reset values, and applies the full reset.
pub(super) fn finish_resets(
    context: &LoweringContext<'_>,
    builder: &mut RawBuilder,
    slots: &mut SlotTable,
    state: &ResetState,
    invalid_values: &EntitySet<Value>,
    errors: &mut ErrorReporter<'_>,
) {
    let full_reset = context.source.annotations.dedup_key.full_reset;
    // The registers whose declared reset is removed, but still takes precedence over the full reset.
    let mut exempt_registers = EntitySet::new();
    for id in builder.module.registers.keys() {
        let register = builder.module.registers[id];
        let Some(reset) = register.reset else { continue };
        let reset_value = builder.find_source(reset.value);
        if invalid_values.contains(reset_value) {
            builder.module.registers[id].reset = None;
            if full_reset.is_some_and(|full_reset| !is_replaced_by_full_reset(reset, full_reset.is_async)) {
                exempt_registers.insert(id);
            }
        } else if reset.asynchronous && reset_value == register.value {
            move_reset_into_next(builder, id);
        }
    }
    check_async_reset_values(context, &builder.module, slots, state, errors);
    if let Some(full_reset) = full_reset {
        let signal = slots.read_leaf(full_reset.signal, 0, builder);
        expand_reset_memories(context, builder, errors);
        apply_full_reset(builder, signal, full_reset.is_async, &exempt_registers);
    }
}

/// Returns `true` if `reset` is synchronous and the full reset is not.
fn is_replaced_by_full_reset(reset: Reset, is_full_reset_async: bool) -> bool {
    is_full_reset_async && !reset.asynchronous
}

/// Resets to zero each register that has no reset, or whose reset is synchronous while `signal` is `asynchronous`,
/// except for `exempt_registers`.
fn apply_full_reset(
    builder: &mut RawBuilder,
    signal: Value,
    asynchronous: bool,
    exempt_registers: &EntitySet<RegisterId>,
) {
    for id in builder.module.registers.keys() {
        let register = builder.module.registers[id];
        if !exempt_registers.contains(id)
            && register.reset.is_none_or(|reset| is_replaced_by_full_reset(reset, asynchronous))
        {
            move_reset_into_next(builder, id);
            let value = builder.build_zero(builder.get_width(register.value));
            builder.module.registers[id].reset = Some(Reset { signal, value, asynchronous });
        }
    }
}

/// Replaces the reset of the register `id` by a mux in its next value.
fn move_reset_into_next(builder: &mut RawBuilder, id: RegisterId) {
    if let Some(reset) = builder.module.registers[id].reset.take() {
        let next = builder.build_mux(reset.signal, reset.value, builder.module.registers[id].next);
        builder.module.registers[id].next = next;
    }
}

/// Reports each asynchronous reset whose value is not constant. Such a reset can only clear or set a flip-flop.
fn check_async_reset_values(
    context: &LoweringContext<'_>,
    module: &Module,
    slots: &SlotTable,
    state: &ResetState,
    errors: &mut ErrorReporter<'_>,
) {
    // Shared by all registers, so that the check takes linear time.
    let mut visited = EntitySet::new();
    let mut worklist = Vec::new();
    for &op in &state.async_reset_ops {
        let OpKind::Reset { register, value, .. } = context.source.get_op_kind(op) else { continue };
        for leaf_index in 0..context.get_leaf_count(register) {
            if let Node::Register(id) = module.nodes[slots.get_slot(register, leaf_index).value]
                && let Some(reset) = module.registers[id].reset
            {
                worklist.push(reset.value);
            }
        }
        let mut is_constant = true;
        while let Some(dependency) = worklist.pop() {
            if !visited.insert(dependency) || state.constant_sources.contains(dependency) {
                continue;
            }
            match module.nodes[dependency] {
                Node::Input(_)
                | Node::InstanceOutput(..)
                | Node::InstanceProbe(..)
                | Node::InOutNet(_)
                | Node::Register(_)
                | Node::ReadData(..)
                | Node::Intrinsic(_) => is_constant = false,
                _ => module.visit_operands(dependency, |operand| worklist.push(operand)),
            }
        }
        if !is_constant {
            let name = context.source.get_name(register);
            let message = format!("register `{name}` has an asynchronous reset, so its reset value must be constant");
            let label = format!("`{}` is not constant", context.source.describe_op(context.types, value));
            let error = Diagnostic::new(Code::NotConstant, message).with_label(context.source.get_span(op), label);
            errors.report_error(error.with_help("reset it to a literal, or use a synchronous reset"));
        }
    }
}
