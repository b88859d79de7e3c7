//! Canonicalization: rebuilds the live nodes of a module in topological order through the folding builder, each
//! narrowed to its demanded bits.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;

use super::Options;
use super::fold::FoldingBuilder;
use crate::analysis::demanded_bits::{DemandedBits, compute_demanded_bits, iter_overlapping_operands};
use crate::analysis::visit_root_operands_mut;
use crate::{IrStage, Module, Node, Value};

/// The replacement of a node of the source module.
#[derive(Clone, Copy)]
struct MappedValue {
    value: Value,
    /// The index of the bit of the old node that is bit 0 of `value`.
    low: u32,
    /// Whether it is a mux that can select the current value of the register that it drives.
    is_register_hold: bool,
}

struct Canonicalizer<'input> {
    source: &'input Module,
    demanded_bits: Vec<DemandedBits>,
    value_map: Vec<MappedValue>,
    builder: FoldingBuilder,
    operand_buffer: Vec<Value>,
}

/// Replaces the nodes of `module`, which is at `stage`, by canonical ones. DCE must run next: it removes the nodes that
/// folding has made dead, and links the input ports to their new nodes.
pub fn canonicalize_module(module: &mut Module, stage: IrStage, options: &Options) {
    let order = module.sort_nodes_topologically(stage);
    let (demanded_bits, operation_count) = compute_demanded_bits(module, &order, options.optimize);
    let builder = FoldingBuilder::new(operation_count, options.optimize);
    let unmapped = MappedValue { value: Value::reserved_value(), low: 0, is_register_hold: false };
    let value_map = vec![unmapped; order.len()];
    let mut canonicalizer =
        Canonicalizer { source: module, demanded_bits, value_map, builder, operand_buffer: Vec::new() };
    for value in order {
        if canonicalizer.demanded_bits[value.index()].use_count > 0 {
            canonicalizer.value_map[value.index()] = canonicalizer.canonicalize_node(value);
        }
    }
    let Canonicalizer { value_map, mut builder, .. } = canonicalizer;
    visit_root_operands_mut(module, |value| *value = value_map[value.index()].value);
    if options.optimize {
        builder.fold_sequential(module, options);
    }
    builder.move_nodes_into(module);
}

impl Canonicalizer<'_> {
    /// Returns the new value for the bits `low..high` of `old_value`.
    fn map_bit_range(&mut self, old_value: Value, low: u32, high: u32) -> Value {
        let mapped = self.value_map[old_value.index()];
        self.builder.build_extract(mapped.value, low - mapped.low, high - low)
    }

    fn map_value(&self, old_value: Value) -> Value {
        self.value_map[old_value.index()].value
    }

    /// Builds the replacement of `old_value`, whose operands are already mapped.
    fn canonicalize_node(&mut self, old_value: Value) -> MappedValue {
        let node = self.source.nodes[old_value];
        let origin = self.source.get_origin(old_value);
        if self.source.width(old_value) == 0 {
            return MappedValue { value: self.builder.build_small_constant(0, 0), low: 0, is_register_hold: false };
        }
        if let Node::Wire(source) = node {
            let mapped = self.value_map[source.index()];
            if !origin.name.is_empty() {
                self.builder.assign_name(mapped.value, origin);
            }
            return mapped;
        }
        let DemandedBits { low, high, use_count, register } = self.demanded_bits[old_value.index()];
        let width = high - low;
        let mut is_register_hold = false;
        self.builder.location = origin.location;
        let value = match node {
            Node::Constant(number) => self.builder.build_small_constant(width, number.checked_shr(low).unwrap_or(0)),
            Node::WideConstant(id) => {
                self.builder.build_constant(&self.source.wide_constants[id].extract_bits(low, width))
            }
            Node::KeptWire(source) => self.builder.build_unique(Node::KeptWire(self.map_value(source)), width, origin),
            Node::Register(_) | Node::InOutNet(_) => self.builder.build_unique(node, width, origin),
            Node::Input(_) => self.builder.build_input(node, width, origin),
            Node::Add(..)
            | Node::Sub(..)
            | Node::Mul(..)
            | Node::And(..)
            | Node::Or(..)
            | Node::Xor(..)
            | Node::Not(_) => {
                let node = node.map_operands(|operand| self.map_bit_range(operand, low, high));
                self.builder.build_node(node, width)
            }
            Node::ShiftLeft(input, amount)
            | Node::ShiftRight(input, amount)
            | Node::SignedShiftRight(input, amount)
                if self.source.width(amount) == 0 =>
            {
                self.map_bit_range(input, low, high)
            }
            Node::ShiftLeft(input, amount) => {
                let input = self.map_bit_range(input, low, high);
                self.builder.build_node(Node::ShiftLeft(input, self.map_value(amount)), width)
            }
            Node::Mux(condition, true_value, false_value) => {
                is_register_hold = register.expand().is_some_and(|register| {
                    let arms = [true_value, false_value].map(|arm| self.value_map[arm.index()]);
                    arms.iter().any(|arm| arm.is_register_hold || arm.value == self.map_value(register))
                });
                let true_value = self.map_bit_range(true_value, low, high);
                let false_value = self.map_bit_range(false_value, low, high);
                self.builder.build_mux(self.map_value(condition), true_value, false_value, is_register_hold)
            }
            Node::Extract(input, offset) => self.map_bit_range(input, offset + low, offset + high),
            Node::ArrayGet(index, elements) => {
                self.map_bit_ranges(self.source.get_list(elements).iter().map(|&element| (element, low, high)));
                self.builder.build_array_get(self.map_value(index), &self.operand_buffer)
            }
            Node::Concat(parts) => {
                let parts = self.source.get_list(parts);
                self.map_bit_ranges(iter_overlapping_operands(self.source, parts, low, high));
                self.operand_buffer.reverse();
                self.builder.build_concat(&self.operand_buffer)
            }
            _ => self.builder.build_node(node.map_operands(|operand| self.map_value(operand)), width),
        };
        self.builder.add_uses(value, use_count - 1);
        if !origin.name.is_empty() {
            self.builder.assign_name(value, origin);
        }
        MappedValue { value, low, is_register_hold }
    }

    /// Fills `operand_buffer` with the new value for each `(old_value, low, high)` in `ranges`.
    fn map_bit_ranges(&mut self, ranges: impl Iterator<Item = (Value, u32, u32)>) {
        self.operand_buffer.clear();
        for (old_value, low, high) in ranges {
            let value = self.map_bit_range(old_value, low, high);
            self.operand_buffer.push(value);
        }
    }
}
