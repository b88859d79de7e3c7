//! Finds the modules that need a waiver of Verilator's warnings about constant comparisons.

use cranelift_entity::EntityRef;
use fircone_hw::{ICmpPredicate, Module, Node};

/// Returns `true` if an unsigned `<` or `<=` in `module` depends on a kept constant or a probe.
///
/// Verilator propagates constants through both, which the optimizer must not do, and by default it rejects a comparison
/// with a constant result.
pub fn may_compare_with_constant(module: &Module) -> bool {
    let hides_constant = |node: &Node| match *node {
        Node::KeptWire(source) => module.is_constant(source),
        Node::InstanceProbe(..) => true,
        _ => false,
    };
    if !module.nodes.values().any(hides_constant) {
        return false;
    }
    let mut is_dependent = vec![false; module.nodes.len()];
    module.nodes.iter().any(|(value, node)| {
        let mut may_be_constant = hides_constant(node);
        module.visit_operands(value, |operand| may_be_constant |= is_dependent[operand.index()]);
        is_dependent[value.index()] = may_be_constant;
        may_be_constant && matches!(node, Node::Compare(_, _, ICmpPredicate::Less | ICmpPredicate::LessOrEqual))
    })
}
