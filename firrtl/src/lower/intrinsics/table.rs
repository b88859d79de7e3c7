//! The table of supported intrinsics.

use fircone_hw::{AssertionFlavor, AssertionKind, Node};

use super::signature::ExtraOperands::{Fixed, Optional, Variadic};
use super::signature::IntrinsicInfo;
use super::signature::ResultConstraint::{NoResult, OptionalResult, Returns};
use super::signature::TypeConstraint::{Any, Bit, Clock, Ground, Reset};

/// Defines `INTRINSICS`. An entry lists the fields of [`IntrinsicInfo`] in order, with the name's `circt_` prefix omitted.
macro_rules! define_intrinsics {
    ($($name:literal [$($parameter:literal),*] [$($operand:expr),*] $extra:expr, $result:expr => $lower:expr;)*) => {
        pub(super) const INTRINSICS: &[IntrinsicInfo] = &[$(IntrinsicInfo {
            name: concat!("circt_", $name),
            parameter_names: &[$($parameter),*],
            required_operands: &[$($operand),*],
            extra_operands: $extra,
            result: $result,
            lower: $lower,
        }),*];
    };
}

define_intrinsics! {
    "chisel_ifelsefatal" ["format", "label", "guards"] [Clock, Bit, Bit] Variadic(Ground), NoResult
        => |context, call| context.lower_assertion(call, AssertionKind::Assert, AssertionFlavor::IfElseFatal);
    "chisel_assert" ["format", "label", "guards"] [Clock, Bit, Bit] Variadic(Ground), NoResult
        => |context, call| context.lower_assertion(call, AssertionKind::Assert, AssertionFlavor::Concurrent);
    "chisel_assume" ["format", "label", "guards"] [Clock, Bit, Bit] Variadic(Ground), NoResult
        => |context, call| context.lower_assertion(call, AssertionKind::Assume, AssertionFlavor::Concurrent);
    "chisel_cover" ["label", "guards"] [Clock, Bit, Bit] Fixed, NoResult
        => |context, call| context.lower_assertion(call, AssertionKind::Cover, AssertionFlavor::Concurrent);
    "unclocked_assume" ["format", "label", "guards"] [Bit, Bit] Variadic(Ground), NoResult
        => |context, call| context.lower_assertion(call, AssertionKind::Assume, AssertionFlavor::Immediate);
    "verif_assert" ["label"] [Bit] Optional(Bit), NoResult
        => |context, call| context.lower_property_assertion(call, AssertionKind::Assert);
    "verif_assume" ["label"] [Bit] Optional(Bit), NoResult
        => |context, call| context.lower_property_assertion(call, AssertionKind::Assume);
    "verif_cover" ["label"] [Bit] Optional(Bit), NoResult
        => |context, call| context.lower_property_assertion(call, AssertionKind::Cover);
    "verif_require" ["label"] [Bit] Optional(Bit), NoResult
        => |context, call| context.lower_property_assertion(call, AssertionKind::Assert);
    "verif_ensure" ["label"] [Bit] Optional(Bit), NoResult
        => |context, call| context.lower_property_assertion(call, AssertionKind::Assert);
    "ltl_and" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlAnd(call.get_operand(0), call.get_operand(1)));
    "ltl_or" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlOr(call.get_operand(0), call.get_operand(1)));
    "ltl_intersect" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlIntersect(call.get_operand(0), call.get_operand(1)));
    "ltl_until" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlUntil(call.get_operand(0), call.get_operand(1)));
    "ltl_concat" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlConcat(call.get_operand(0), call.get_operand(1)));
    "ltl_implication" [] [Bit, Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlImplication(call.get_operand(0), call.get_operand(1)));
    "ltl_disable" [] [Bit, Reset] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlDisable(call.get_operand(0), call.get_operand(1)));
    "ltl_not" [] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlNot(call.get_operand(0)));
    "ltl_eventually" [] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlEventually(call.get_operand(0)));
    "ltl_delay" ["delay", "length"] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(call.make_range_node(Node::LtlDelay, "delay", "length")?);
    "ltl_repeat" ["base", "more"] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(call.make_range_node(Node::LtlRepeat, "base", "more")?);
    "ltl_goto_repeat" ["base", "more"] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(call.make_range_node(Node::LtlGotoRepeat, "base", "more")?);
    "ltl_non_consecutive_repeat" ["base", "more"] [Bit] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(call.make_range_node(Node::LtlNonConsecutiveRepeat, "base", "more")?);
    "ltl_clock" ["edge"] [Bit, Clock] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_op(Node::LtlClock(call.get_operand(0), call.get_operand(1), call.get_clock_edge()?));
    "ltl_past" ["delay"] [Bit, Clock] Fixed, Returns(Bit)
        => |context, call| context.lower_ltl_past(call);
    "has_been_reset" [] [Clock, Reset] Fixed, Returns(Bit)
        => |context, call| context.lower_has_been_reset(call);
    "isX" [] [Any] Fixed, Returns(Bit)
        => |context, call| context.lower_is_x(call);
    "sizeof" [] [Any] Fixed, Returns(Ground)
        => |context, call| context.lower_sizeof(call);
    "plusargs_test" ["FORMAT"] [] Fixed, Returns(Bit)
        => |context, call| context.lower_plusargs_test(call);
    "plusargs_value" ["FORMAT"] [] Fixed, Returns(Any)
        => |context, call| context.lower_plusargs_value(call);
    "clock_gate" [] [Clock, Bit] Optional(Bit), Returns(Clock)
        => |context, call| context.lower_clock_gate(call);
    "clock_inv" [] [Clock] Fixed, Returns(Clock)
        => |context, call| Ok(vec![context.builder.build_not(call.get_operand(0))]);
    "clock_div" ["POW_2"] [Clock] Fixed, Returns(Clock)
        => |context, call| context.lower_clock_divider(call);
    "mux2cell" [] [Ground, Any, Any] Fixed, Returns(Any)
        => |context, call| context.lower_mux_cell(call);
    "mux4cell" [] [Ground, Any, Any, Any, Any] Fixed, Returns(Any)
        => |context, call| context.lower_mux_cell(call);
    "fpga_probe" [] [Any, Clock] Fixed, NoResult
        => |_, _| Ok(Vec::new());
    "view" ["name", "info", "yaml"] [] Variadic(Ground), NoResult
        => |context, call| context.lower_view(call);
    "dpi_call" ["functionName", "isClocked", "inputNames", "outputName"] [Ground] Variadic(Any), OptionalResult
        => |context, call| context.lower_dpi_call(call);
}
