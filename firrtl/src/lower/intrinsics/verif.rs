//! Lowers the verification intrinsics: assertions, and the LTL sequences and properties that they check.

use fircone_hw::legality::MAX_PAST_DELAY;
use fircone_hw::{AssertionFlavor, AssertionKind, Node, StatementKind};

use super::{IntrinsicCall, IntrinsicContext, IntrinsicError, IntrinsicResult};
use crate::ir::{VersionGate, parse_format_string};
use crate::lower::ltl::ConditionalAssertion;

impl IntrinsicContext<'_> {
    /// Lowers an assertion whose operands are a clock (unless it is immediate), a predicate, an enable and format arguments.
    pub(super) fn lower_assertion(
        &mut self,
        call: &IntrinsicCall<'_>,
        kind: AssertionKind,
        flavor: AssertionFlavor,
    ) -> IntrinsicResult {
        let clock = (flavor != AssertionFlavor::Immediate).then(|| call.get_operand(0));
        let predicate_index = if clock.is_some() { 1 } else { 0 };
        let format_arguments = &call.operands[predicate_index + 2..];
        let signedness: Vec<bool> = format_arguments.iter().map(|argument| argument.ty.is_signed()).collect();
        let has_substitutions = self.context.declarations.version.has(VersionGate::FORMAT_SUBSTITUTIONS);
        let format = call.get_optional_string("format")?.unwrap_or("");
        let message = parse_format_string(format, &signedness, has_substitutions, &mut self.builder.module.texts)
            .map_err(|error| format!("has an invalid `format`: {error}"))?;
        let guards = call.get_optional_string("guards")?.unwrap_or("").split(';');
        let guards = guards.filter(|guard| !guard.is_empty()).map(|guard| self.builder.add_string(guard)).collect();
        let mut arguments = Vec::with_capacity(1 + format_arguments.len());
        arguments.push(call.get_operand(predicate_index));
        for argument in format_arguments {
            arguments.push(self.builder.extend_zero_width(argument.leaves[0]));
        }
        let enable = self.when_tree.build_enable(Some(call.get_operand(predicate_index + 1)), self.builder);
        let assertion = StatementKind::Assertion { kind, flavor, message, guards };
        self.builder.add_statement(get_label(call)?, assertion, clock, enable, arguments);
        Ok(Vec::new())
    }

    /// Lowers an assertion whose operands are a property and an optional enable.
    pub(super) fn lower_property_assertion(
        &mut self,
        call: &IntrinsicCall<'_>,
        kind: AssertionKind,
    ) -> IntrinsicResult {
        let label = get_label(call)?;
        let enable = if call.operands.len() > 1 { call.get_operand(1) } else { self.builder.build_true() };
        let condition = self.when_tree.build_enable(None, self.builder);
        if self.builder.get_node(condition) != Node::Constant(1) {
            let statement_index = self.builder.module.statements.len();
            self.ltl.conditional_assertions.push(ConditionalAssertion { statement_index, condition });
        }
        let assertion = StatementKind::Assertion {
            kind,
            flavor: AssertionFlavor::Property,
            message: Vec::new(),
            guards: Vec::new(),
        };
        self.builder.add_statement(label, assertion, None, enable, vec![call.get_operand(0)]);
        Ok(Vec::new())
    }

    pub(super) fn lower_ltl_op(&mut self, node: Node) -> IntrinsicResult {
        let value = self.builder.push_node(node, 1);
        self.ltl.defining_ops.push((value, self.op));
        Ok(vec![value])
    }

    pub(super) fn lower_ltl_past(&mut self, call: &IntrinsicCall<'_>) -> IntrinsicResult {
        let value = match call.get_integer_parameter("delay", MAX_PAST_DELAY)? {
            0 => call.get_operand(0),
            delay => self.builder.push_node(Node::LtlPast(call.get_operand(0), call.get_operand(1), delay), 1),
        };
        Ok(vec![value])
    }
}

/// Returns the `label` parameter of `call`, or the empty string if there is none.
fn get_label<'a>(call: &'a IntrinsicCall<'_>) -> Result<&'a str, IntrinsicError> {
    Ok(call.get_optional_string("label")?.unwrap_or(""))
}
