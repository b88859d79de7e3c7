//! Arithmetic of any width as operations on 64-bit words.
//!
//! A value is a list of words, least significant first, with the unused bits of the last word clear. One word is the
//! common case of the same code: the builder folds away what it does not need.

use smallvec::SmallVec;

use crate::graph::BinaryOp::{
    Add, And, Equal, Less, LessOrEqual, Mul, MulHigh, NotEqual, Or, ShiftLeft, ShiftRight, Sub, Xor,
};
use crate::graph::{BinaryOp, GraphBuilder, NodeId};
use crate::word_list::{count_words, get_word_mask};

/// The nodes of one value, least significant word first.
pub type WordNodes = SmallVec<[NodeId; 2]>;

impl GraphBuilder {
    /// Returns `width` zero bits.
    pub fn build_zeros(&mut self, width: u32) -> WordNodes {
        SmallVec::from_elem(self.build_constant(0), count_words(width))
    }

    /// Clears the bits of `words` from `width` upward.
    fn truncate_words(&mut self, mut words: WordNodes, width: u32) -> WordNodes {
        let last = words.len() - 1;
        words[last] = self.build_binary_with_constant(And, words[last], get_word_mask(width, last));
        words
    }

    /// Applies the bitwise `op` to each pair of words.
    pub fn build_bitwise(&mut self, op: BinaryOp, lhs: &[NodeId], rhs: &[NodeId]) -> WordNodes {
        lhs.iter().zip(rhs).map(|(&lhs, &rhs)| self.build_binary(op, lhs, rhs)).collect()
    }

    /// Returns `width` copies of the one-bit `bit`.
    pub fn build_bit_replication(&mut self, bit: NodeId, width: u32) -> WordNodes {
        let zero = self.build_constant(0);
        let mut words = WordNodes::new();
        for index in 0..count_words(width) {
            let ones = self.build_constant(get_word_mask(width, index));
            words.push(self.build_select(bit, ones, zero));
        }
        words
    }

    pub fn build_mux(&mut self, condition: NodeId, true_words: &[NodeId], false_words: &[NodeId]) -> WordNodes {
        let pairs = true_words.iter().zip(false_words);
        pairs.map(|(&true_word, &false_word)| self.build_select(condition, true_word, false_word)).collect()
    }

    /// Returns the `width` bits of `words` from bit `low` upward.
    pub fn build_extract(&mut self, words: &[NodeId], low: u32, width: u32) -> WordNodes {
        let offset = u64::from(low % 64);
        let mut result = WordNodes::new();
        for index in 0..count_words(width) {
            let source_index = low as usize / 64 + index;
            let mut word = self.build_binary_with_constant(ShiftRight, words[source_index], offset);
            let needs_next_word = get_word_mask(width, index).leading_zeros() < low % 64;
            if needs_next_word {
                let high_bits = self.build_binary_with_constant(ShiftLeft, words[source_index + 1], 64 - offset);
                word = self.build_binary(Or, word, high_bits);
            }
            result.push(word);
        }
        self.truncate_words(result, width)
    }

    /// Returns the one-bit node for bit `index` of `words`.
    pub fn build_bit(&mut self, words: &[NodeId], index: u32) -> NodeId {
        self.build_extract(words, index, 1)[0]
    }

    /// Sets the bits of `target` from bit `low` upward, which must be clear, to `words`.
    pub fn insert_bits(&mut self, target: &mut [NodeId], words: &[NodeId], low: u32) {
        let offset = u64::from(low % 64);
        for (target_index, &word) in (low as usize / 64..).zip(words) {
            let low_bits = self.build_binary_with_constant(ShiftLeft, word, offset);
            target[target_index] = self.build_binary(Or, target[target_index], low_bits);
            if offset > 0 && target_index + 1 < target.len() {
                let high_bits = self.build_binary_with_constant(ShiftRight, word, 64 - offset);
                target[target_index + 1] = self.build_binary(Or, target[target_index + 1], high_bits);
            }
        }
    }

    /// Returns the sum or the difference, as `op` says, modulo `2^width`.
    pub fn build_add_or_sub(&mut self, op: BinaryOp, lhs: &[NodeId], rhs: &[NodeId], width: u32) -> WordNodes {
        let mut carry = self.build_constant(0);
        let mut result = WordNodes::new();
        for (&lhs_word, &rhs_word) in lhs.iter().zip(rhs) {
            let partial = self.build_binary(op, lhs_word, rhs_word);
            let word = self.build_binary(op, partial, carry);
            result.push(word);
            if result.len() < lhs.len() {
                let overflows = if op == Add {
                    [self.build_binary(Less, partial, lhs_word), self.build_binary(Less, word, partial)]
                } else {
                    [self.build_binary(Less, lhs_word, rhs_word), self.build_binary(Less, partial, carry)]
                };
                carry = self.build_binary(Or, overflows[0], overflows[1]);
            }
        }
        self.truncate_words(result, width)
    }

    /// Returns the two's complement of `words` if the one-bit `condition` is set, and otherwise `words`.
    pub fn build_negate_if(&mut self, condition: NodeId, words: &[NodeId], width: u32) -> WordNodes {
        let zeros = self.build_zeros(width);
        let negated = self.build_add_or_sub(Sub, &zeros, words, width);
        self.build_mux(condition, &negated, words)
    }

    /// Returns the product modulo `2^width`, by long multiplication. The node count is quadratic in the word count.
    pub fn build_product(&mut self, lhs: &[NodeId], rhs: &[NodeId], width: u32) -> WordNodes {
        let mut product = self.build_zeros(width);
        for (lhs_index, &lhs_word) in lhs.iter().enumerate() {
            for (op, first_index) in [(Mul, lhs_index), (MulHigh, lhs_index + 1)] {
                let mut row = self.build_zeros(width);
                for (row_word, &rhs_word) in row[first_index..].iter_mut().zip(rhs) {
                    *row_word = self.build_binary(op, lhs_word, rhs_word);
                }
                product = self.build_add_or_sub(Add, &product, &row, width);
            }
        }
        product
    }

    /// Returns `words` shifted by `amount`, filled with zeros. `op` is `ShiftLeft` or `ShiftRight`.
    pub fn build_shift(&mut self, op: BinaryOp, words: &[NodeId], amount: &[NodeId], width: u32) -> WordNodes {
        let zero = self.build_constant(0);
        let get_source = |words: &[NodeId], index: usize, distance: usize| {
            let source_index = if op == ShiftLeft { index.checked_sub(distance) } else { Some(index + distance) };
            source_index.and_then(|source_index| words.get(source_index).copied()).unwrap_or(zero)
        };

        // A barrel shifter moves whole words, with one stage for each bit of `amount` above the low 6.
        let stage_count = words.len().next_power_of_two().ilog2();
        let mut words = WordNodes::from_slice(words);
        for stage in 0..stage_count {
            let condition = self.build_bit(amount, 6 + stage);
            let moved: WordNodes = (0..words.len()).map(|index| get_source(&words, index, 1 << stage)).collect();
            words = self.build_mux(condition, &moved, &words);
        }

        let opposite_op = if op == ShiftLeft { ShiftRight } else { ShiftLeft };
        let complement = self.build_binary_with_constant(Xor, amount[0], 63);
        let mut shifted = WordNodes::new();
        for index in 0..words.len() {
            let own_bits = self.build_binary(op, words[index], amount[0]);
            // Two shifts make up `64 - amount`, which is out of range for one shift when `amount` is 0.
            let adjacent = self.build_binary_with_constant(opposite_op, get_source(&words, index, 1), 1);
            let adjacent_bits = self.build_binary(opposite_op, adjacent, complement);
            shifted.push(self.build_binary(Or, own_bits, adjacent_bits));
        }
        let shifted = self.truncate_words(shifted, width);

        let mut excess = WordNodes::from_slice(amount);
        excess[0] = self.build_binary_with_constant(ShiftRight, amount[0], u64::from(6 + stage_count));
        let is_out_of_range = self.build_is_nonzero(&excess);
        let zeros = self.build_zeros(width);
        self.build_mux(is_out_of_range, &zeros, &shifted)
    }

    /// Returns `op` applied across all of `words`.
    pub fn build_reduction(&mut self, op: BinaryOp, words: &[NodeId]) -> NodeId {
        words[1..].iter().fold(words[0], |result, &word| self.build_binary(op, result, word))
    }

    fn build_is_nonzero(&mut self, words: &[NodeId]) -> NodeId {
        let set_bits = self.build_reduction(Or, words);
        self.build_binary_with_constant(NotEqual, set_bits, 0)
    }

    /// Returns the unsigned comparison `op` of two values of one width.
    pub fn build_comparison(&mut self, op: BinaryOp, lhs: &[NodeId], rhs: &[NodeId]) -> NodeId {
        debug_assert!(matches!(op, Equal | NotEqual | Less | LessOrEqual));
        let mut result = self.build_binary(op, lhs[0], rhs[0]);
        for (&lhs_word, &rhs_word) in lhs.iter().zip(rhs).skip(1) {
            let word_result = self.build_binary(op, lhs_word, rhs_word);
            result = match op {
                Equal => self.build_binary(And, result, word_result),
                NotEqual => self.build_binary(Or, result, word_result),
                _ => {
                    let is_tied = self.build_binary(Equal, lhs_word, rhs_word);
                    self.build_select(is_tied, result, word_result)
                }
            };
        }
        result
    }

    /// Returns `words` with the sign bit inverted, which maps the signed order to the unsigned order.
    pub fn build_sign_flip(&mut self, words: &[NodeId], width: u32) -> WordNodes {
        let mut words = WordNodes::from_slice(words);
        let last = words.len() - 1;
        words[last] = self.build_binary_with_constant(Xor, words[last], 1 << ((width - 1) % 64));
        words
    }
}
