//! Type-checks LTL sequences and properties, and guards the assertions of them that are inside a `when`.
//!
//! Both run after every wire has its driver, because a temporal value may pass through wires.

use fircone_base::{Code, Diagnostic, ErrorReported};
use fircone_hw::temporal::{OperandTypeError, find_operand_type_error, resolve_types};
use fircone_hw::{AssertionKind, IrStage, LayerId, Module, Node, StatementKind, Value, verify_module};
use rustc_hash::FxHashMap;

use super::context::LoweringContext;
use super::error_reporter::ErrorReporter;
use super::raw_builder::RawBuilder;
use crate::ir::OpId;

/// The temporal values, conditional property assertions and reset detectors of one module.
#[derive(Default)]
pub(super) struct LtlState {
    /// Each temporal value, with the intrinsic operation that defines it.
    pub(super) defining_ops: Vec<(Value, OpId)>,
    pub(super) conditional_assertions: Vec<ConditionalAssertion>,
    /// The result of each `has_been_reset` intrinsic, keyed by its operands and the layer that declares it.
    pub(super) reset_detectors: FxHashMap<(ResetDetector, Option<LayerId>), Value>,
}

/// The operands of a `has_been_reset` intrinsic.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ResetDetector {
    pub(super) clock: Value,
    pub(super) reset: Value,
    pub(super) asynchronous: bool,
}

/// A property assertion inside a `when`.
pub(super) struct ConditionalAssertion {
    pub(super) statement_index: usize,
    /// The path condition of the enclosing block.
    pub(super) condition: Value,
}

impl LtlState {
    /// Returns the first operation whose result is a node that satisfies `predicate`.
    ///
    /// Nodes are compared, not values, because type resolution replaces a wire by a copy of its temporal driver.
    fn find_defining_op(&self, module: &Module, predicate: impl Fn(Node) -> bool) -> Option<OpId> {
        self.defining_ops.iter().find(|&&(value, _)| predicate(module.nodes[value])).map(|&(_, op)| op)
    }
}

/// Resolves and checks the types of temporal values, and applies the condition of each conditional assertion.
pub(super) fn finish_ltl(
    context: &LoweringContext<'_>,
    builder: &mut RawBuilder,
    state: &LtlState,
    errors: &mut ErrorReporter<'_>,
) {
    let mut type_error: Option<ErrorReported> = None;
    if !state.defining_ops.is_empty() {
        resolve_types(&mut builder.module);
        if let Err(error) = check_operand_types(context, &builder.module, state) {
            type_error = Some(errors.report_error(error));
        }
    }
    for &ConditionalAssertion { statement_index, condition } in &state.conditional_assertions {
        let statement = &builder.module.statements[statement_index];
        let property = statement.arguments[0];
        let enable = statement.enable;
        let is_cover = matches!(statement.kind, StatementKind::Assertion { kind: AssertionKind::Cover, .. });
        if builder.get_node(property).is_temporal() {
            builder.module.statements[statement_index].arguments[0] =
                guard_property(builder, condition, property, is_cover);
        } else {
            builder.module.statements[statement_index].enable = builder.build_and(condition, enable);
        }
    }
    if let Err(error) = check_temporal_uses(context, &builder.module, state) {
        errors.report_error(error.caused_by(type_error));
    }
}

/// Returns an error for the first operand of a temporal intrinsic whose type SystemVerilog does not allow there.
fn check_operand_types(context: &LoweringContext<'_>, module: &Module, state: &LtlState) -> Result<(), Diagnostic> {
    let Some(OperandTypeError { value, expected, found }) = find_operand_type_error(module) else { return Ok(()) };
    let op = state.find_defining_op(module, |node| node == module.nodes[value]);
    let op = op.expect("an intrinsic defines every temporal node");
    let error = context.make_error(op, Code::Intrinsic, format!("expected {expected} as an operand, found {found}"));
    Err(error.with_help("SystemVerilog has no operator for this combination of types"))
}

/// Returns an error if a temporal value is used where a bit vector is required.
fn check_temporal_uses(context: &LoweringContext<'_>, module: &Module, state: &LtlState) -> Result<(), Diagnostic> {
    let Some(&(_, first_op)) = state.defining_ops.first() else { return Ok(()) };
    let Err(verifier_error) = verify_module(module, IrStage::Raw) else { return Ok(()) };
    let mut operands = Vec::new();
    if let Some(user) = verifier_error.value {
        module.visit_operands(user, |operand| operands.push(module.nodes[operand]));
    }
    let op = state.find_defining_op(module, |node| operands.contains(&node)).unwrap_or(first_op);
    let error = context.make_error(op, Code::Intrinsic, "a sequence or property is used as a plain value");
    Err(error.with_help("pass it only to `circt_ltl_*` and `circt_verif_*` intrinsics of the same module"))
}

/// Returns `property` restricted to the cycles in which `condition` is one. Its clock and disable nodes remain outermost.
fn guard_property(builder: &mut RawBuilder, condition: Value, mut property: Value, is_cover: bool) -> Value {
    let mut wrappers = Vec::new();
    while let wrapper @ (Node::LtlClock(inner, ..) | Node::LtlDisable(inner, _)) = builder.get_node(property) {
        wrappers.push(wrapper);
        property = inner;
    }
    let node = if is_cover { Node::LtlAnd(condition, property) } else { Node::LtlImplication(condition, property) };
    let mut guarded = builder.push_node(node, 1);
    for mut wrapper in wrappers.into_iter().rev() {
        if let Node::LtlClock(inner, ..) | Node::LtlDisable(inner, _) = &mut wrapper {
            *inner = guarded;
        }
        guarded = builder.push_node(wrapper, 1);
    }
    guarded
}
