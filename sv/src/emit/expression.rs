//! Emits expressions.
//!
//! An operator's operands are as wide as its result, so Verilog's width rules never extend an operand. Signedness would
//! propagate between operands, so a signed result is cast to unsigned before it becomes an operand.

use cranelift_entity::EntityRef;
use fircone_hw::{Bits, ICmpPredicate, Node, Value};

use super::ModuleEmitter;
use crate::line_writer::BreakKind;
use crate::prepare::module::name_queries::format_probe_path;
use crate::prepare::module::wire_spilling::{EmissionKind, match_bit_select};

/// The precedence of an expression's outermost operator, from tightest to loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Primary,
    Unary,
    Product,
    Sum,
    Reduction,
    Shift,
    BitAnd,
    BitXor,
    BitOr,
    Comparison,
    And,
    Or,
    Mux,
}

/// The position of an expression, which determines whether it is parenthesized, for syntax or for readability.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExpressionContext {
    /// The entire right-hand side of an assignment.
    Assignment,
    /// Any other position that accepts an arbitrary expression.
    List,
    /// An operand that needs no parentheses at this precedence or a tighter one.
    UpTo(Precedence),
    /// An operand in a chain of one operator.
    Chain(Precedence),
}

/// The context that parenthesizes everything but a primary expression.
pub const PRIMARY: ExpressionContext = ExpressionContext::UpTo(Precedence::Primary);

impl ExpressionContext {
    fn is_unparenthesized(self, precedence: Precedence) -> bool {
        match self {
            ExpressionContext::Assignment | ExpressionContext::List => true,
            ExpressionContext::UpTo(loosest) => precedence <= loosest,
            ExpressionContext::Chain(chain) if chain >= Precedence::And => {
                precedence == chain || precedence == Precedence::Comparison || precedence <= Precedence::Unary
            }
            ExpressionContext::Chain(chain) => precedence == chain || precedence <= Precedence::Unary,
        }
    }
}

impl ModuleEmitter<'_> {
    /// Emits a use of `value`: its expression if it is inlined, and otherwise its name.
    pub(super) fn emit_operand(&mut self, value: Value, context: ExpressionContext) {
        if self.prepared.get_emission_kind(value) == EmissionKind::Inline {
            self.emit_expression(value, context);
        } else {
            self.emit_reference(value);
        }
    }

    /// Emits the name of `value`, or its hierarchical path.
    pub(super) fn emit_reference(&mut self, value: Value) {
        self.emit_scope_prefix(self.prepared.scopes.get_value_scope(value));
        let name = self.names.values[value.index()];
        if name.is_empty() {
            self.emit_probe_path(value);
        } else {
            self.out.write_str(self.get_name(name));
        }
    }

    #[cold]
    fn emit_probe_path(&mut self, value: Value) {
        let Node::InstanceProbe(instance, probe) = self.module.nodes[value] else {
            unreachable!("a referenced value without a name must be an instance probe")
        };
        let child = self.module.instances[instance].module;
        let path = format_probe_path(&self.emitter.design, &self.emitter.modules, child, probe as usize);
        self.out.write_str(self.get_name(self.names.instances[instance].name)).write_str(".").write_str(&path);
    }

    /// Emits the logical negation of the one-bit `value`.
    pub(super) fn emit_negation(&mut self, value: Value, context: ExpressionContext) {
        match self.get_inline_node(value) {
            Some(Node::Not(operand)) => self.emit_operand(operand, context),
            Some(Node::Compare(lhs, rhs, predicate)) => match predicate {
                ICmpPredicate::Equal => self.emit_comparison(lhs, rhs, ICmpPredicate::NotEqual, context),
                ICmpPredicate::NotEqual => self.emit_comparison(lhs, rhs, ICmpPredicate::Equal, context),
                ICmpPredicate::Less => self.emit_comparison(rhs, lhs, ICmpPredicate::LessOrEqual, context),
                ICmpPredicate::LessOrEqual => self.emit_comparison(rhs, lhs, ICmpPredicate::Less, context),
                ICmpPredicate::SignedLess => self.emit_comparison(rhs, lhs, ICmpPredicate::SignedLessOrEqual, context),
                ICmpPredicate::SignedLessOrEqual => self.emit_comparison(rhs, lhs, ICmpPredicate::SignedLess, context),
            },
            _ => self.emit_unary("!", value, Precedence::Unary, context),
        }
    }

    /// Returns the node of `value` if it is inlined into its users.
    pub(super) fn get_inline_node(&self, value: Value) -> Option<Node> {
        (self.prepared.get_emission_kind(value) == EmissionKind::Inline).then(|| self.module.nodes[value])
    }

    /// Emits the operation that defines `value`, even if `value` has a name.
    pub(super) fn emit_expression(&mut self, value: Value, context: ExpressionContext) {
        let module = self.module;
        let width = self.module.width(value);
        match module.nodes[value] {
            Node::Constant(number) => _ = self.out.write_constant(width, number),
            Node::WideConstant(id) => _ = self.out.write_wide_constant(&module.wide_constants[id]),
            Node::Wire(source) | Node::KeptWire(source) => self.emit_operand(source, context),
            Node::Sub(lhs, rhs) if module.nodes[lhs] == Node::Constant(0) => {
                self.emit_unary("-", rhs, Precedence::Unary, context)
            }
            Node::Add(lhs, rhs) => self.emit_arithmetic(lhs, "+ ", rhs, Precedence::Sum, context),
            Node::Sub(lhs, rhs) => self.emit_arithmetic(lhs, "- ", rhs, Precedence::Sum, context),
            Node::Mul(lhs, rhs) => self.emit_arithmetic(lhs, "* ", rhs, Precedence::Product, context),
            Node::Div(lhs, rhs) => self.emit_arithmetic(lhs, "/ ", rhs, Precedence::Product, context),
            Node::Rem(lhs, rhs) => self.emit_arithmetic(lhs, "% ", rhs, Precedence::Product, context),
            Node::SignedDiv(lhs, rhs) => {
                self.emit_unsigned_cast(context, |this| this.emit_signed_operands(lhs, "/ ", rhs))
            }
            Node::SignedRem(lhs, rhs) => {
                self.emit_unsigned_cast(context, |this| this.emit_signed_operands(lhs, "% ", rhs))
            }
            Node::And(lhs, rhs) if width == 1 => self.emit_operator_chain(lhs, "&& ", rhs, Precedence::And, context),
            Node::Or(lhs, rhs) if width == 1 => self.emit_operator_chain(lhs, "|| ", rhs, Precedence::Or, context),
            Node::And(lhs, rhs) => self.emit_operator_chain(lhs, "& ", rhs, Precedence::BitAnd, context),
            Node::Or(lhs, rhs) => self.emit_operator_chain(lhs, "| ", rhs, Precedence::BitOr, context),
            Node::Xor(lhs, rhs) => self.emit_operator_chain(lhs, "^ ", rhs, Precedence::BitXor, context),
            Node::Not(operand) if width == 1 => self.emit_negation(operand, context),
            Node::Not(operand) => self.emit_unary("~", operand, Precedence::Unary, context),
            Node::Parity(operand) => self.emit_unary("^", operand, Precedence::Reduction, context),
            Node::ShiftLeft(lhs, amount) => {
                self.emit_binary(lhs, "<< ", amount, Precedence::Unary, Precedence::Shift, context)
            }
            Node::ShiftRight(lhs, amount) => {
                self.emit_binary(lhs, ">> ", amount, Precedence::Unary, Precedence::Shift, context)
            }
            Node::SignedShiftRight(lhs, amount) => self.emit_unsigned_cast(context, |this| {
                this.emit_call("$signed(", lhs);
                this.out.write_break(BreakKind::Operator).write_str(">>> ");
                this.emit_operand(amount, ExpressionContext::UpTo(Precedence::Unary));
            }),
            Node::Compare(lhs, rhs, predicate) => self.emit_comparison(lhs, rhs, predicate, context),
            Node::IsUnknown(operand) => self.emit_parenthesized(Precedence::Comparison, context, |this| {
                this.emit_operand(operand, ExpressionContext::UpTo(Precedence::Unary));
                this.out.write_str(" === ").write_number(module.width(operand)).write_str("'bx");
            }),
            Node::Mux(condition, true_value, false_value) => self.emit_mux(
                context,
                |this, context| this.emit_operand(condition, context),
                |this, context| this.emit_operand(true_value, context),
                |this, context| this.emit_operand(false_value, context),
            ),
            Node::ArrayGet(index, elements) => self.emit_array_get(value, index, module.get_list(elements), context),
            Node::Extract(source, _) if module.width(source) == width => self.emit_operand(source, context),
            Node::Extract(source, _) if self.prepared.get_emission_kind(source) == EmissionKind::Inline => {
                self.emit_truncation(value, source, context)
            }
            Node::Extract(source, low) => {
                self.emit_reference(source);
                self.out.write_bit_range(low, width);
            }
            Node::Concat(operands) => self.emit_concat(module.get_list(operands).iter().copied()),
            Node::Replicate(operand) => self.emit_replication((width / module.width(operand)) as usize, |this| {
                this.emit_operand(operand, ExpressionContext::List)
            }),
            node if node.is_temporal() => self.emit_temporal_expression(value, context),
            _ => self.emit_reference(value),
        }
    }

    /// Calls `emit_inner`, within parentheses if `context` requires them for `precedence`.
    pub(super) fn emit_parenthesized(
        &mut self,
        precedence: Precedence,
        context: ExpressionContext,
        emit_inner: impl FnOnce(&mut Self),
    ) {
        let needs_parentheses = !context.is_unparenthesized(precedence);
        if needs_parentheses {
            self.out.open_bracket("(");
        }
        emit_inner(self);
        if needs_parentheses {
            self.out.close_bracket(")");
        }
    }

    /// Emits `opening`, which ends in `(`, followed by `argument` and `)`.
    pub(super) fn emit_call(&mut self, opening: &str, argument: Value) {
        self.out.open_bracket(opening);
        self.emit_operand(argument, ExpressionContext::List);
        self.out.close_bracket(")");
    }

    /// Emits a size cast to `width`. It has unary precedence, because Yosys parses `!4'(a)` as `(!4)'(a)`.
    fn emit_cast(&mut self, width: u32, context: ExpressionContext, emit_inner: impl FnOnce(&mut Self)) {
        self.emit_parenthesized(Precedence::Unary, context, |this| {
            this.out.write_number(width).open_bracket("'(");
            emit_inner(this);
            this.out.close_bracket(")");
        });
    }

    /// Emits `value`, the low bits of the inlined expression `source`, as a size cast or a bit select.
    fn emit_truncation(&mut self, value: Value, source: Value, context: ExpressionContext) {
        let Some((vector, index)) = match_bit_select(self.module, value) else {
            return self.emit_cast(self.module.width(value), context, |this| {
                this.emit_operand(source, ExpressionContext::List)
            });
        };
        self.emit_reference(vector);
        self.out.write_str("[");
        self.emit_operand(index, ExpressionContext::List);
        self.out.write_str("]");
    }

    fn emit_unary(&mut self, operator: &str, operand: Value, precedence: Precedence, context: ExpressionContext) {
        self.emit_parenthesized(precedence, context, |this| {
            this.out.write_str(operator);
            this.emit_operand(operand, PRIMARY);
        });
    }

    fn emit_operand_pair(
        &mut self,
        lhs: Value,
        lhs_context: ExpressionContext,
        operator: &str,
        rhs: Value,
        rhs_context: ExpressionContext,
    ) {
        self.emit_operand(lhs, lhs_context);
        let break_kind =
            if matches!(lhs_context, ExpressionContext::Chain(_)) { BreakKind::Term } else { BreakKind::Operator };
        self.out.write_break(break_kind).write_str(operator);
        self.emit_operand(rhs, rhs_context);
    }

    fn emit_binary(
        &mut self,
        lhs: Value,
        operator: &str,
        rhs: Value,
        operand_precedence: Precedence,
        precedence: Precedence,
        context: ExpressionContext,
    ) {
        let operand_context = ExpressionContext::UpTo(operand_precedence);
        self.emit_parenthesized(precedence, context, |this| {
            this.emit_operand_pair(lhs, operand_context, operator, rhs, operand_context)
        });
    }

    fn emit_operator_chain(
        &mut self,
        lhs: Value,
        operator: &str,
        rhs: Value,
        precedence: Precedence,
        context: ExpressionContext,
    ) {
        let operand_context = ExpressionContext::Chain(precedence);
        self.emit_parenthesized(precedence, context, |this| {
            this.emit_operand_pair(lhs, operand_context, operator, rhs, operand_context)
        });
    }

    fn emit_arithmetic(
        &mut self,
        lhs: Value,
        operator: &str,
        rhs: Value,
        precedence: Precedence,
        context: ExpressionContext,
    ) {
        let rhs_precedence = if precedence == Precedence::Sum { Precedence::Product } else { Precedence::Unary };
        let rhs_context = ExpressionContext::UpTo(rhs_precedence);
        if self.lowering.explicit_casts {
            self.emit_cast(self.module.width(lhs), context, |this| {
                this.emit_operand_pair(lhs, ExpressionContext::UpTo(precedence), operator, rhs, rhs_context)
            });
        } else {
            self.emit_parenthesized(precedence, context, |this| {
                this.emit_operand_pair(lhs, ExpressionContext::UpTo(precedence), operator, rhs, rhs_context)
            });
        }
    }

    fn emit_signed_operands(&mut self, lhs: Value, operator: &str, rhs: Value) {
        self.emit_call("$signed(", lhs);
        self.out.write_break(BreakKind::Operator).write_str(operator);
        self.emit_call("$signed(", rhs);
    }

    /// Calls `emit_inner` to emit a signed result, within `$unsigned` unless it is an entire right-hand side.
    fn emit_unsigned_cast(&mut self, context: ExpressionContext, emit_inner: impl FnOnce(&mut Self)) {
        let (opening, closing) = if context == ExpressionContext::Assignment { ("", "") } else { ("$unsigned(", ")") };
        self.out.open_bracket(opening);
        emit_inner(self);
        self.out.close_bracket(closing);
    }

    fn emit_comparison(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate, context: ExpressionContext) {
        let module = self.module;
        if predicate == ICmpPredicate::SignedLessOrEqual
            && let Some(bound) = module.get_constant(lhs)
        {
            return self.emit_signed_greater_or_equal(rhs, &bound, context);
        }
        // Verilator 5.006 folds a signed `<=` of two signals, and so a negated signed `>`, as if it were `<`.
        let is_swapped =
            module.is_constant(lhs) || (predicate == ICmpPredicate::SignedLessOrEqual && !module.is_constant(rhs));
        let (lhs, rhs) = if is_swapped { (rhs, lhs) } else { (lhs, rhs) };
        let operator = match predicate {
            ICmpPredicate::NotEqual if module.nodes[rhs] == Node::Constant(0) && module.width(lhs) > 1 => {
                return self.emit_unary("|", lhs, Precedence::Reduction, context);
            }
            ICmpPredicate::Equal
                if module.width(lhs) > 8 && module.get_constant(rhs).is_some_and(|bits| bits.is_ones()) =>
            {
                return self.emit_unary("&", lhs, Precedence::Reduction, context);
            }
            ICmpPredicate::Equal => "== ",
            ICmpPredicate::NotEqual => "!= ",
            ICmpPredicate::Less | ICmpPredicate::SignedLess if is_swapped => "> ",
            ICmpPredicate::Less | ICmpPredicate::SignedLess => "< ",
            ICmpPredicate::LessOrEqual | ICmpPredicate::SignedLessOrEqual if is_swapped => ">= ",
            ICmpPredicate::LessOrEqual | ICmpPredicate::SignedLessOrEqual => "<= ",
        };
        if matches!(predicate, ICmpPredicate::SignedLess | ICmpPredicate::SignedLessOrEqual) {
            self.emit_parenthesized(Precedence::Comparison, context, |this| {
                this.emit_signed_operands(lhs, operator, rhs)
            });
        } else {
            self.emit_binary(lhs, operator, rhs, Precedence::Sum, Precedence::Comparison, context);
        }
    }

    /// Emits signed `lhs >= bound` as `lhs > bound - 1`, because Verilator rewrites `>=` to the `<=` that it misfolds.
    fn emit_signed_greater_or_equal(&mut self, lhs: Value, bound: &Bits, context: ExpressionContext) {
        let predecessor = bound + &Bits::ones(bound.width());
        if bound.is_negative() && !predecessor.is_negative() {
            self.out.write_constant(1, 1);
            return;
        }
        self.emit_parenthesized(Precedence::Comparison, context, |this| {
            this.emit_call("$signed(", lhs);
            this.out
                .write_break(BreakKind::Operator)
                .write_str("> $signed(")
                .write_wide_constant(&predecessor)
                .write_str(")");
        });
    }

    pub(super) fn emit_mux(
        &mut self,
        context: ExpressionContext,
        emit_condition: impl FnOnce(&mut Self, ExpressionContext),
        emit_true_value: impl FnOnce(&mut Self, ExpressionContext),
        emit_false_value: impl FnOnce(&mut Self, ExpressionContext),
    ) {
        self.emit_parenthesized(Precedence::Mux, context, |this| {
            emit_condition(this, ExpressionContext::UpTo(Precedence::Or));
            this.out.write_break(BreakKind::Arm).write_str("? ");
            emit_true_value(this, ExpressionContext::UpTo(Precedence::Or));
            this.out.write_break(BreakKind::Item).write_str(": ");
            emit_false_value(this, ExpressionContext::List);
        });
    }

    pub(super) fn emit_concat(&mut self, operands: impl Iterator<Item = Value>) {
        self.out.open_bracket("{");
        self.emit_operand_list(operands);
        self.out.close_bracket("}");
    }

    pub(super) fn emit_operand_list(&mut self, values: impl Iterator<Item = Value>) {
        for (index, value) in values.enumerate() {
            if index > 0 {
                self.out.write_comma();
            }
            self.emit_operand(value, ExpressionContext::List);
        }
    }

    pub(super) fn emit_replication(&mut self, count: usize, emit_inner: impl FnOnce(&mut Self)) {
        self.out.open_bracket("{").write_number(count).write_str("{");
        emit_inner(self);
        self.out.close_bracket("}}");
    }
}
