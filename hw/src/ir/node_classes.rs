//! Patterns for the large classes of [`Node`](super::Node) variants, which keep a `match` short and still exhaustive.

/// Expands to a pattern for the nodes whose result is a function of their operands alone.
macro_rules! pure_node {
    () => {
        Node::Constant(_)
            | Node::WideConstant(_)
            | Node::Wire(_)
            | Node::Add(..)
            | Node::Sub(..)
            | Node::Mul(..)
            | Node::Div(..)
            | Node::SignedDiv(..)
            | Node::Rem(..)
            | Node::SignedRem(..)
            | Node::And(..)
            | Node::Or(..)
            | Node::Xor(..)
            | Node::Not(_)
            | Node::ShiftLeft(..)
            | Node::ShiftRight(..)
            | Node::SignedShiftRight(..)
            | Node::Compare(..)
            | Node::Parity(_)
            | Node::Mux(..)
            | Node::ArrayGet(..)
            | Node::Extract(..)
            | Node::Concat(_)
            | Node::Replicate(_)
            | Node::IsUnknown(_)
    };
}

/// Expands to a pattern for the nodes whose result is a sequence or a property.
macro_rules! temporal_node {
    () => {
        Node::LtlAnd(..)
            | Node::LtlOr(..)
            | Node::LtlIntersect(..)
            | Node::LtlUntil(..)
            | Node::LtlConcat(..)
            | Node::LtlImplication(..)
            | Node::LtlNot(_)
            | Node::LtlEventually(_)
            | Node::LtlDelay(..)
            | Node::LtlRepeat(..)
            | Node::LtlGotoRepeat(..)
            | Node::LtlNonConsecutiveRepeat(..)
            | Node::LtlClock(..)
            | Node::LtlDisable(..)
    };
}

pub(crate) use {pure_node, temporal_node};
