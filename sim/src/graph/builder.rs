//! Builds the word graph with constant folding and hash-consing.
//!
//! The lowering masks every result and handles every width by the same code. The builder tracks which bits of each node can
//! be set, and removes the masks, carries and range checks that these make redundant.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{BinaryOp, Graph, HostFunctionId, NodeId, OperandRange, StateId, StateWord, WordOp};

/// A graph under construction.
#[derive(Default)]
pub struct GraphBuilder {
    pub graph: Graph,
    interned_nodes: FxHashMap<WordOp, NodeId>,
}

/// Returns the smallest mask of low bits that contains `bits`.
fn fill_below_highest_bit(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl GraphBuilder {
    /// Returns the bits of `node` that can be set.
    pub fn get_possible_ones(&self, node: NodeId) -> u64 {
        self.graph.possible_ones[node.index()]
    }

    /// Adds a state word in which only the bits in `mask` can be set. A seed initializes it if `is_random` is set.
    pub fn add_state(&mut self, mask: u64, is_random: bool) -> StateId {
        let node = self.graph.push_node(WordOp::State(self.graph.states.next_key()), mask);
        self.graph.states.push(StateWord { node, random_mask: if is_random { mask } else { 0 } })
    }

    /// Returns the node that reads `state`.
    pub fn get_state_node(&self, state: StateId) -> NodeId {
        self.graph.states[state].node
    }

    /// Returns the bits of `state` that can be set.
    pub fn get_state_mask(&self, state: StateId) -> u64 {
        self.get_possible_ones(self.get_state_node(state))
    }

    pub fn build_constant(&mut self, value: u64) -> NodeId {
        let op = WordOp::Constant(value);
        *self.interned_nodes.entry(op).or_insert_with(|| self.graph.push_node(op, value))
    }

    pub fn build_binary(&mut self, op: BinaryOp, mut lhs: NodeId, mut rhs: NodeId) -> NodeId {
        use BinaryOp::{Add, And, Equal, Mul, MulHigh, NotEqual, Or, Xor};
        let is_commutative = matches!(op, And | Or | Xor | Add | Mul | MulHigh | Equal | NotEqual);
        match (self.graph.get_constant(lhs), self.graph.get_constant(rhs)) {
            (Some(lhs), Some(rhs)) => return self.build_constant(op.evaluate_words(lhs, rhs)),
            (Some(_), None) if is_commutative => std::mem::swap(&mut lhs, &mut rhs),
            _ => {}
        }
        if let Some(folded) = self.fold_binary(op, lhs, rhs) {
            return folded;
        }
        self.intern_node(WordOp::Binary(op, lhs, rhs), self.compute_possible_ones(op, lhs, rhs))
    }

    pub fn build_binary_with_constant(&mut self, op: BinaryOp, lhs: NodeId, rhs: u64) -> NodeId {
        let rhs = self.build_constant(rhs);
        self.build_binary(op, lhs, rhs)
    }

    /// Returns the complement of the one-bit `operand`.
    pub fn build_not(&mut self, operand: NodeId) -> NodeId {
        self.build_binary_with_constant(BinaryOp::Xor, operand, 1)
    }

    pub fn build_count_ones(&mut self, operand: NodeId) -> NodeId {
        self.intern_node(WordOp::CountOnes(operand), 127)
    }

    pub fn build_select(&mut self, condition: NodeId, true_value: NodeId, false_value: NodeId) -> NodeId {
        match self.graph.nodes[condition] {
            WordOp::Constant(0) => return false_value,
            WordOp::Constant(_) => return true_value,
            _ if true_value == false_value => return true_value,
            WordOp::Binary(BinaryOp::Xor, inverse, one) if self.graph.get_constant(one) == Some(1) => {
                return self.build_select(inverse, false_value, true_value);
            }
            _ => {}
        }
        if self.graph.get_constant(true_value) == Some(1) && self.graph.get_constant(false_value) == Some(0) {
            return condition;
        }
        let possible_ones = self.get_possible_ones(true_value) | self.get_possible_ones(false_value);
        self.intern_node(WordOp::Select { condition, true_value, false_value }, possible_ones)
    }

    /// Returns the element at `index`, or the first element where `index` is out of range.
    pub fn build_lookup(&mut self, index: NodeId, mut elements: Vec<NodeId>) -> NodeId {
        elements.resize(self.get_possible_ones(index) as usize + 1, elements[0]);
        if let Some(index) = self.graph.get_constant(index) {
            return elements[index as usize];
        }
        if elements.iter().all(|&element| element == elements[0]) {
            return elements[0];
        }
        if let [false_value, true_value] = elements[..] {
            return self.build_select(index, true_value, false_value);
        }
        let possible_ones = elements.iter().fold(0, |bits, &element| bits | self.get_possible_ones(element));
        let elements = self.push_operands(&elements);
        self.graph.push_node(WordOp::Lookup { index, elements }, possible_ones)
    }

    /// Returns the word at `address` in the memory column that starts at slot `base`, whose words fit in `mask`.
    pub fn build_memory_read(&mut self, base: u32, address: NodeId, version: NodeId, mask: u64) -> NodeId {
        self.intern_node(WordOp::ReadMemory { base, address, version }, mask)
    }

    /// Returns the node that calls `function`, and the nodes that read its `results`.
    pub fn build_host_call(
        &mut self,
        function: HostFunctionId,
        arguments: &[NodeId],
        results: &[StateId],
    ) -> (NodeId, Vec<NodeId>) {
        let arguments = self.push_operands(arguments);
        let call = self.graph.push_node(WordOp::HostCall { function, arguments }, u64::MAX);
        let mut result_nodes = Vec::new();
        for &state in results {
            let possible_ones = self.get_state_mask(state);
            result_nodes.push(self.graph.push_node(WordOp::HostResult { call, state }, possible_ones));
        }
        (call, result_nodes)
    }

    fn push_operands(&mut self, operands: &[NodeId]) -> OperandRange {
        let start = self.graph.operand_pool.len() as u32;
        self.graph.operand_pool.extend(operands);
        OperandRange { start, length: operands.len() as u32 }
    }

    fn intern_node(&mut self, op: WordOp, possible_ones: u64) -> NodeId {
        if possible_ones == 0 {
            return self.build_constant(0);
        }
        *self.interned_nodes.entry(op).or_insert_with(|| self.graph.push_node(op, possible_ones))
    }

    /// Returns a simpler equivalent of `op` on `lhs` and `rhs`, if there is one. A commutative `op` has its constant last.
    fn fold_binary(&mut self, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> Option<NodeId> {
        use BinaryOp::{Add, And, Equal, Less, LessOrEqual, Mul, NotEqual, Or, ShiftLeft, ShiftRight, Sub, Xor};
        if lhs == rhs {
            return match op {
                And | Or => Some(lhs),
                Xor | Sub | NotEqual | Less => Some(self.build_constant(0)),
                Equal | LessOrEqual => Some(self.build_constant(1)),
                _ => None,
            };
        }
        let Some(constant) = self.graph.get_constant(rhs) else {
            return if op == And { self.fold_masking(lhs, rhs).or_else(|| self.fold_masking(rhs, lhs)) } else { None };
        };
        let lhs_ones = self.get_possible_ones(lhs);
        match (op, constant) {
            (Or | Xor | Add | Sub | ShiftLeft | ShiftRight, 0) | (Mul, 1) => Some(lhs),
            (And, _) if lhs_ones & !constant == 0 => Some(lhs),
            (Or, _) if lhs_ones & !constant == 0 => Some(rhs),
            (NotEqual, 0) | (Equal, 1) if lhs_ones == 1 => Some(lhs),
            (Equal | NotEqual, _) if constant & !lhs_ones != 0 => Some(self.build_constant(u64::from(op == NotEqual))),
            (Less, _) if constant == 0 || lhs_ones < constant => Some(self.build_constant(u64::from(constant != 0))),
            (And | Xor, _) => match self.graph.nodes[lhs] {
                WordOp::Binary(inner_op, operand, inner) if inner_op == op => {
                    let combined = op.evaluate_words(constant, self.graph.get_constant(inner)?);
                    Some(self.build_binary_with_constant(op, operand, combined))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Rewrites `(condition ? all ones : 0) & data` to `condition ? data : 0`, which shows when `data` is unobserved.
    fn fold_masking(&mut self, mask: NodeId, data: NodeId) -> Option<NodeId> {
        let WordOp::Select { condition, true_value, false_value } = self.graph.nodes[mask] else { return None };
        let keeps_all_bits = self.get_possible_ones(data) & !self.graph.get_constant(true_value)? == 0;
        if keeps_all_bits && self.graph.get_constant(false_value) == Some(0) {
            Some(self.build_select(condition, data, false_value))
        } else {
            None
        }
    }

    fn compute_possible_ones(&self, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> u64 {
        let lhs_ones = self.get_possible_ones(lhs);
        let rhs_ones = self.get_possible_ones(rhs);
        let is_constant_rhs = self.graph.get_constant(rhs).is_some();
        match op {
            BinaryOp::And => lhs_ones & rhs_ones,
            BinaryOp::Or | BinaryOp::Xor => lhs_ones | rhs_ones,
            BinaryOp::Add => fill_below_highest_bit(lhs_ones.saturating_add(rhs_ones)),
            BinaryOp::Mul => fill_below_highest_bit(lhs_ones.saturating_mul(rhs_ones)),
            BinaryOp::MulHigh => fill_below_highest_bit(op.evaluate_words(lhs_ones, rhs_ones)),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight if is_constant_rhs => op.evaluate_words(lhs_ones, rhs_ones),
            BinaryOp::ShiftLeft => fill_below_highest_bit(lhs_ones.saturating_mul(1 << (rhs_ones & 63))),
            BinaryOp::ShiftRight | BinaryOp::Div | BinaryOp::Rem => fill_below_highest_bit(lhs_ones),
            BinaryOp::Sub => u64::MAX,
            BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Less | BinaryOp::LessOrEqual => 1,
        }
    }
}
