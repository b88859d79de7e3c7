//! Lowers the nodes of the HW IR.

use cranelift_entity::EntityRef;
use fircone_hw::{Bits, ICmpPredicate, Node, Value};
use smallvec::smallvec;

use super::{WordLowering, WordNodes};
use crate::SimulatorError;
use crate::graph::{BinaryOp, NodeId};
use crate::runtime::HostFunctionBody;
use crate::word_list::{count_words, split_into_words};

/// A wider product is a host call, since long multiplication takes a quadratic number of nodes.
pub const MAX_INLINE_PRODUCT_WIDTH: u32 = 512;

impl WordLowering<'_> {
    /// Returns the nodes of `value`, whose operands have been lowered.
    pub(super) fn lower_value(&mut self, value: Value) -> Result<WordNodes, SimulatorError> {
        let module = self.module;
        let width = module.width(value);
        let words = &self.value_words;
        let builder = &mut self.builder;
        Ok(match module.nodes[value] {
            Node::Constant(number) => self.lower_constant(&Bits::new(width, number)),
            Node::WideConstant(id) => self.lower_constant(&module.wide_constants[id]),
            node @ (Node::Input(_) | Node::Register(_)) => {
                let is_random = matches!(node, Node::Register(id) if id.index() < self.design_register_count);
                let states = self.add_states(width, is_random);
                let nodes = self.get_state_nodes(&states);
                self.value_states.insert(value, states);
                nodes
            }
            Node::Wire(source) | Node::KeptWire(source) => self.lower_wire(value, source),
            // No FIRRTL operation drives an analog net, and two-state values are never unknown.
            Node::InOutNet(_) | Node::IsUnknown(_) => builder.build_zeros(width),
            Node::InstanceOutput(instance, port) => self.lower_external_output(instance, port, width)?,
            Node::InstanceProbe(instance, _) => {
                let instance = module.texts[module.instances[instance].origin.name].to_owned();
                return Err(SimulatorError::ExternalProbe { instance });
            }
            Node::ReadData(memory, port) => self.lower_memory_read(memory, port),
            Node::Intrinsic(id) => self.lower_intrinsic(id, width)?,
            Node::Add(lhs, rhs) => builder.build_add_or_sub(BinaryOp::Add, &words[lhs], &words[rhs], width),
            Node::Sub(lhs, rhs) => builder.build_add_or_sub(BinaryOp::Sub, &words[lhs], &words[rhs], width),
            Node::Mul(lhs, rhs) if width <= MAX_INLINE_PRODUCT_WIDTH => {
                builder.build_product(&words[lhs], &words[rhs], width)
            }
            Node::Mul(lhs, rhs) => self.call_arithmetic(|lhs, rhs| lhs * rhs, &self.collect_words(&[lhs, rhs]), width),
            Node::Div(lhs, rhs) => self.lower_division(BinaryOp::Div, &self.collect_words(&[lhs, rhs]), width),
            Node::Rem(lhs, rhs) => self.lower_division(BinaryOp::Rem, &self.collect_words(&[lhs, rhs]), width),
            Node::SignedDiv(lhs, rhs) => self.lower_signed_division(BinaryOp::Div, lhs, rhs),
            Node::SignedRem(lhs, rhs) => self.lower_signed_division(BinaryOp::Rem, lhs, rhs),
            Node::And(lhs, rhs) => builder.build_bitwise(BinaryOp::And, &words[lhs], &words[rhs]),
            Node::Or(lhs, rhs) => builder.build_bitwise(BinaryOp::Or, &words[lhs], &words[rhs]),
            Node::Xor(lhs, rhs) => builder.build_bitwise(BinaryOp::Xor, &words[lhs], &words[rhs]),
            Node::Not(operand) => {
                let one = builder.build_constant(1);
                let ones = builder.build_bit_replication(one, width);
                builder.build_bitwise(BinaryOp::Xor, &words[operand], &ones)
            }
            Node::ShiftLeft(operand, amount) => {
                builder.build_shift(BinaryOp::ShiftLeft, &words[operand], &words[amount], width)
            }
            Node::ShiftRight(operand, amount) => {
                builder.build_shift(BinaryOp::ShiftRight, &words[operand], &words[amount], width)
            }
            Node::SignedShiftRight(operand, amount) => {
                // For a negative operand, the arithmetic shift is the complement of the logical shift of the complement.
                let sign = builder.build_bit(&words[operand], width - 1);
                let signs = builder.build_bit_replication(sign, width);
                let magnitude = builder.build_bitwise(BinaryOp::Xor, &words[operand], &signs);
                let shifted = builder.build_shift(BinaryOp::ShiftRight, &magnitude, &words[amount], width);
                builder.build_bitwise(BinaryOp::Xor, &shifted, &signs)
            }
            Node::Compare(lhs, rhs, predicate) => smallvec![self.lower_comparison(lhs, rhs, predicate)],
            Node::Parity(operand) => {
                let folded = builder.build_reduction(BinaryOp::Xor, &words[operand]);
                let count = builder.build_count_ones(folded);
                smallvec![builder.build_binary_with_constant(BinaryOp::And, count, 1)]
            }
            Node::Mux(condition, true_value, false_value) => {
                builder.build_mux(words[condition][0], &words[true_value], &words[false_value])
            }
            Node::ArrayGet(index, elements) => self.lower_array_get(index, module.get_list(elements)),
            Node::Extract(operand, low) => builder.build_extract(&words[operand], low, width),
            Node::Concat(operands) => self.lower_concat(module.get_list(operands).iter().copied(), width),
            Node::Replicate(bit) if module.width(bit) == 1 => builder.build_bit_replication(words[bit][0], width),
            Node::Replicate(operand) => {
                self.lower_concat(std::iter::repeat_n(operand, (width / module.width(operand)) as usize), width)
            }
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
            | Node::LtlPast(..)
            | Node::LtlClock(..)
            | Node::LtlDisable(..) => unreachable!("temporal operations were lowered to monitors"),
        })
    }

    pub(super) fn lower_constant(&mut self, bits: &Bits) -> WordNodes {
        split_into_words(bits, bits.width()).map(|word| self.builder.build_constant(word)).collect()
    }

    pub(super) fn lower_array_get(&mut self, index: Value, elements: &[Value]) -> WordNodes {
        let mut result = WordNodes::new();
        for word_index in 0..self.value_words[elements[0]].len() {
            let column = elements.iter().map(|&element| self.value_words[element][word_index]).collect();
            result.push(self.builder.build_lookup(self.get_word(index), column));
        }
        result
    }

    /// Returns the concatenation of `operands`, the first one highest.
    fn lower_concat(&mut self, operands: impl DoubleEndedIterator<Item = Value>, width: u32) -> WordNodes {
        let mut result = self.builder.build_zeros(width);
        let mut low = 0;
        for operand in operands.rev() {
            self.builder.insert_bits(&mut result, &self.value_words[operand], low);
            low += self.module.width(operand);
        }
        result
    }

    fn lower_comparison(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate) -> NodeId {
        let (op, is_signed) = match predicate {
            ICmpPredicate::Equal => (BinaryOp::Equal, false),
            ICmpPredicate::NotEqual => (BinaryOp::NotEqual, false),
            ICmpPredicate::Less => (BinaryOp::Less, false),
            ICmpPredicate::LessOrEqual => (BinaryOp::LessOrEqual, false),
            ICmpPredicate::SignedLess => (BinaryOp::Less, true),
            ICmpPredicate::SignedLessOrEqual => (BinaryOp::LessOrEqual, true),
        };
        if !is_signed {
            return self.builder.build_comparison(op, &self.value_words[lhs], &self.value_words[rhs]);
        }
        let width = self.module.width(lhs);
        let lhs_words = self.builder.build_sign_flip(&self.value_words[lhs], width);
        let rhs_words = self.builder.build_sign_flip(&self.value_words[rhs], width);
        self.builder.build_comparison(op, &lhs_words, &rhs_words)
    }

    /// Returns the unsigned quotient or remainder. `operands` holds the words of the dividend and then of the divisor.
    fn lower_division(&mut self, op: BinaryOp, operands: &[NodeId], width: u32) -> WordNodes {
        match op {
            _ if count_words(width) == 1 => smallvec![self.builder.build_binary(op, operands[0], operands[1])],
            BinaryOp::Div => self.call_arithmetic(|lhs, rhs| lhs.divide_unsigned(rhs).0, operands, width),
            _ => self.call_arithmetic(|lhs, rhs| lhs.divide_unsigned(rhs).1, operands, width),
        }
    }

    fn lower_signed_division(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> WordNodes {
        let width = self.module.width(lhs);
        let lhs_sign = self.builder.build_bit(&self.value_words[lhs], width - 1);
        let rhs_sign = self.builder.build_bit(&self.value_words[rhs], width - 1);
        let mut magnitudes = self.builder.build_negate_if(lhs_sign, &self.value_words[lhs], width);
        magnitudes.extend(self.builder.build_negate_if(rhs_sign, &self.value_words[rhs], width));
        let result = self.lower_division(op, &magnitudes, width);
        let is_negative = match op {
            BinaryOp::Div => self.builder.build_binary(BinaryOp::Xor, lhs_sign, rhs_sign),
            _ => lhs_sign,
        };
        self.builder.build_negate_if(is_negative, &result, width)
    }

    /// Returns `compute` of the two values in `operands`, as a host call.
    fn call_arithmetic(&mut self, compute: fn(&Bits, &Bits) -> Bits, operands: &[NodeId], width: u32) -> WordNodes {
        let closure = move |arguments: &[Bits]| Some(vec![compute(&arguments[0], &arguments[1])]);
        self.build_host_call(HostFunctionBody::Closure(Box::new(closure)), operands, vec![width; 2], width).1
    }
}
