//! Demanded bits: a backward analysis that finds which bits of each node its users read.
//!
//! Canonicalization uses the result to build each operation only as wide as necessary. The demanded bits of a node are
//! approximated by one contiguous range.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::visit_root_operands;
use crate::{Module, Node, Value};

/// The bits of a node that its users read, with the other facts that flow from users to operands.
#[derive(Clone, Copy)]
pub struct DemandedBits {
    /// The index of the lowest demanded bit.
    pub low: u32,
    /// The index one past the highest demanded bit.
    pub high: u32,
    /// The number of uses, counted through wires. Zero means that the node is dead.
    pub use_count: u32,
    /// The register whose next value this node reaches through only wires and mux arms.
    pub register: PackedOption<Value>,
}

impl DemandedBits {
    fn set_full_range(&mut self, width: u32) {
        self.low = 0;
        self.high = width;
    }
}

/// Returns the demanded bits of each node of `module`, and the number of live nodes other than wires. `order` is a
/// topological order of the nodes. Unless `narrow` is `true`, all bits of a live node are demanded.
#[inline(never)]
pub fn compute_demanded_bits(module: &Module, order: &[Value], narrow: bool) -> (Vec<DemandedBits>, usize) {
    let unused = DemandedBits { low: u32::MAX, high: 0, use_count: 0, register: None.into() };
    let mut table = DemandedBitsTable(vec![unused; module.nodes.len()]);
    visit_root_operands(module, |_, value| table.add_demand(value, 0, module.width(value), 1));
    for register in module.registers.values() {
        table.0[register.next.index()].register = register.value.into();
    }
    let mut operation_count = 0;
    for &value in order.iter().rev() {
        if matches!(module.nodes[value], Node::KeptWire(_) | Node::Intrinsic(_)) {
            table.add_demand(value, 0, module.width(value), 1);
        }
        if table.0[value.index()].use_count > 0 && module.width(value) > 0 {
            table.propagate_to_operands(module, value, narrow);
            operation_count += usize::from(!matches!(module.nodes[value], Node::Wire(_)));
        }
    }
    (table.0, operation_count)
}

struct DemandedBitsTable(Vec<DemandedBits>);

impl DemandedBitsTable {
    fn add_demand(&mut self, value: Value, low: u32, high: u32, use_count: u32) {
        let demand = &mut self.0[value.index()];
        demand.low = demand.low.min(low);
        demand.high = demand.high.max(high);
        demand.use_count = demand.use_count.saturating_add(use_count);
    }

    /// Widens the demanded range of `value` to one that its operation can compute, and propagates it to the operands.
    fn propagate_to_operands(&mut self, module: &Module, value: Value, narrow: bool) {
        let node = module.nodes[value];
        let demand = &mut self.0[value.index()];
        match node {
            _ if !narrow => demand.set_full_range(module.width(value)),
            Node::Constant(_) | Node::WideConstant(_) | Node::Extract(..) | Node::Concat(_) => {}
            Node::Wire(_) | Node::And(..) | Node::Or(..) | Node::Xor(..) | Node::Not(_) => {}
            Node::Mux(..) | Node::ArrayGet(..) => {}
            Node::Add(..) | Node::Sub(..) | Node::Mul(..) | Node::ShiftLeft(..) => demand.low = 0,
            _ => demand.set_full_range(module.width(value)),
        }
        // A named signal may lose its high bits, but the remaining bits keep their source indices.
        if demand.low > 0 && !module.get_origin(value).name.is_empty() {
            demand.low = 0;
        }
        let DemandedBits { low, high, use_count, register } = *demand;
        match node {
            Node::Wire(source) => {
                self.add_demand(source, low, high, use_count);
                self.set_fed_register(source, register);
            }
            Node::Add(..)
            | Node::Sub(..)
            | Node::Mul(..)
            | Node::And(..)
            | Node::Or(..)
            | Node::Xor(..)
            | Node::Not(_) => {
                node.visit_operands(|operand| self.add_demand(operand, low, high, 1));
            }
            Node::ShiftLeft(input, amount) => {
                self.add_demand(input, low, high, 1);
                self.add_demand(amount, 0, module.width(amount), 1);
            }
            Node::Mux(condition, true_value, false_value) => {
                self.add_demand(condition, 0, 1, 1);
                for arm in [true_value, false_value] {
                    self.add_demand(arm, low, high, 1);
                    self.set_fed_register(arm, register);
                }
            }
            Node::ArrayGet(index, elements) => {
                self.add_demand(index, 0, module.width(index), 1);
                for &element in module.get_list(elements) {
                    self.add_demand(element, low, high, 1);
                }
            }
            Node::Extract(input, offset) => self.add_demand(input, offset + low, offset + high, 1),
            Node::Concat(parts) => {
                for (part, part_low, part_high) in iter_overlapping_operands(module, module.get_list(parts), low, high)
                {
                    self.add_demand(part, part_low, part_high, 1);
                }
            }
            _ => node.visit_operands(|operand| self.add_demand(operand, 0, module.width(operand), 1)),
        }
    }

    fn set_fed_register(&mut self, value: Value, register: PackedOption<Value>) {
        if register.is_some() {
            self.0[value.index()].register = register;
        }
    }
}

/// Iterates over the `parts` of a concatenation that overlap its bits `low..high`, least significant first. Yields each
/// part with the low and high index of the overlap within that part.
pub fn iter_overlapping_operands(
    module: &Module,
    parts: &[Value],
    low: u32,
    high: u32,
) -> impl Iterator<Item = (Value, u32, u32)> {
    let mut end = 0;
    parts.iter().rev().filter_map(move |&part| {
        let start = end;
        end += module.width(part);
        (start.max(low) < end.min(high)).then(|| (part, low.saturating_sub(start), end.min(high) - start))
    })
}
