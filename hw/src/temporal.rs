//! The types of temporal values: a Boolean is also a sequence, and a sequence is also a property (IEEE 1800, 16.7 and 16.12).

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{IrStage, Module, Node, Value};

/// The type of an operand of a temporal operation. An operation that accepts one type accepts all earlier ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum TemporalType {
    #[default]
    Boolean,
    Sequence,
    Property,
    /// A property with a `disable iff` clause, which cannot be nested in an operator.
    DisabledProperty,
}

impl TemporalType {
    fn get_description(self) -> &'static str {
        match self {
            TemporalType::Boolean => "a Boolean",
            TemporalType::Sequence => "a sequence",
            TemporalType::Property => "a property",
            TemporalType::DisabledProperty => "a property with a disable condition",
        }
    }
}

/// An operand of a temporal operation whose type SystemVerilog does not allow there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandTypeError {
    /// The operation.
    pub value: Value,
    /// The description of the most general type that is allowed.
    pub expected: &'static str,
    /// The description of the operand's type.
    pub found: &'static str,
}

impl Node {
    /// Returns the Boolean equivalent of an `and`, `or` or `intersect` that has no temporal operand in `module`.
    /// Returns any other node unchanged.
    pub(crate) fn to_boolean_operation(self, module: &Module) -> Node {
        let is_boolean = |value: Value| !module.nodes[value].is_temporal();
        match self {
            Node::LtlAnd(lhs, rhs) | Node::LtlIntersect(lhs, rhs) if is_boolean(lhs) && is_boolean(rhs) => {
                Node::And(lhs, rhs)
            }
            Node::LtlOr(lhs, rhs) if is_boolean(lhs) && is_boolean(rhs) => Node::Or(lhs, rhs),
            _ => self,
        }
    }
}

/// Replaces each wire of a temporal value by a copy of its source, and each temporal operation that is Boolean by its
/// Boolean equivalent. `module` is raw and has no combinational loop.
pub fn resolve_types(module: &mut Module) {
    for value in module.sort_nodes_topologically(IrStage::Raw) {
        module.nodes[value] = match module.nodes[value] {
            Node::Wire(source) | Node::KeptWire(source) if module.nodes[source].is_temporal() => module.nodes[source],
            node => node.to_boolean_operation(module),
        };
    }
    module.value_attributes.retain(|&(value, _)| !module.nodes[value].is_temporal());
}

/// Returns the first operand of a wrong type among the temporal operations that the statements of `module` use.
/// Call [`resolve_types`] first.
pub fn find_operand_type_error(module: &Module) -> Option<OperandTypeError> {
    let mut order = module.sort_nodes_topologically(IrStage::Raw);
    order.retain(|&value| module.nodes[value].is_temporal());
    let mut live_values = EntitySet::new();
    for &argument in module.statements.iter().flat_map(|statement| &statement.arguments) {
        live_values.insert(argument);
    }
    for &value in order.iter().rev() {
        if live_values.contains(value) {
            module.visit_operands(value, |operand| _ = live_values.insert(operand));
        }
    }

    let mut types = SecondaryMap::<Value, TemporalType>::new();
    for value in order.into_iter().filter(|&value| live_values.contains(value)) {
        let node = module.nodes[value];
        let mut operand_types = Vec::new();
        node.visit_operands(|operand| operand_types.push(types[operand]));
        for (&found, expected) in operand_types.iter().zip(get_operand_types(node)) {
            if found > expected {
                return Some(OperandTypeError {
                    value,
                    expected: expected.get_description(),
                    found: found.get_description(),
                });
            }
        }
        types[value] = match node {
            Node::LtlDisable(..) => TemporalType::DisabledProperty,
            Node::LtlImplication(..) | Node::LtlUntil(..) | Node::LtlNot(_) | Node::LtlEventually(_) => {
                TemporalType::Property
            }
            _ => operand_types.into_iter().fold(TemporalType::Sequence, Ord::max),
        };
    }
    None
}

/// Returns the most general type of the first and the second operand of the temporal `node`.
fn get_operand_types(node: Node) -> [TemporalType; 2] {
    use TemporalType::{Boolean, DisabledProperty, Property, Sequence};
    match node {
        Node::LtlGotoRepeat(..) | Node::LtlNonConsecutiveRepeat(..) => [Boolean; 2],
        // A property that starts after a fixed number of cycles is a `nexttime`.
        Node::LtlDelay(_, _, 0) => [Property; 2],
        Node::LtlIntersect(..) | Node::LtlConcat(..) | Node::LtlDelay(..) | Node::LtlRepeat(..) => [Sequence; 2],
        Node::LtlImplication(..) => [Sequence, Property],
        Node::LtlClock(..) | Node::LtlDisable(..) => [DisabledProperty, Boolean],
        _ => [Property; 2],
    }
}
