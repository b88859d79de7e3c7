//! The word graph: a flat design as operations on 64-bit words, with the state that they read and the actions that write it.
//!
//! Every operation is total, and its result has no bit set above the width that the lowering gave it. That holds for any
//! operand values, so a node may be evaluated on stale operands. Operands precede their users, until scheduling.

mod builder;

use cranelift_entity::{PrimaryMap, entity_impl};

pub use builder::GraphBuilder;

/// The index of a node in [`Graph::nodes`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

/// The index of a word in [`Graph::states`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u32);
entity_impl!(StateId, "state");

/// The index of an action in [`Graph::actions`]. Actions that fire together run in the order of their indices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActionId(u32);
entity_impl!(ActionId, "action");

/// The index of a memory in the runtime's table of memories.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StorageId(u32);
entity_impl!(StorageId, "storage");

/// The index of a function in the runtime's table of host functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HostFunctionId(u32);
entity_impl!(HostFunctionId, "function");

/// A range of [`Graph::operand_pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandRange {
    start: u32,
    length: u32,
}

/// An operation on two unsigned 64-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// The high 64 bits of the product.
    MulHigh,
    /// The quotient, or 0 for a divisor of 0.
    Div,
    /// The remainder, or 0 for a divisor of 0.
    Rem,
    /// A shift by the low 6 bits of the amount.
    ShiftLeft,
    /// A shift by the low 6 bits of the amount.
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

impl BinaryOp {
    /// Returns the result of the operation on `lhs` and `rhs`.
    #[inline(always)]
    pub fn evaluate_words(self, lhs: u64, rhs: u64) -> u64 {
        match self {
            BinaryOp::And => lhs & rhs,
            BinaryOp::Or => lhs | rhs,
            BinaryOp::Xor => lhs ^ rhs,
            BinaryOp::Add => lhs.wrapping_add(rhs),
            BinaryOp::Sub => lhs.wrapping_sub(rhs),
            BinaryOp::Mul => lhs.wrapping_mul(rhs),
            BinaryOp::MulHigh => ((u128::from(lhs) * u128::from(rhs)) >> 64) as u64,
            BinaryOp::Div => lhs.checked_div(rhs).unwrap_or(0),
            BinaryOp::Rem => lhs.checked_rem(rhs).unwrap_or(0),
            BinaryOp::ShiftLeft => lhs << (rhs & 63),
            BinaryOp::ShiftRight => lhs >> (rhs & 63),
            BinaryOp::Equal => u64::from(lhs == rhs),
            BinaryOp::NotEqual => u64::from(lhs != rhs),
            BinaryOp::Less => u64::from(lhs < rhs),
            BinaryOp::LessOrEqual => u64::from(lhs <= rhs),
        }
    }
}

/// A node of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordOp {
    Constant(u64),
    /// The current value of an input, register or latch.
    State(StateId),
    Binary(BinaryOp, NodeId, NodeId),
    CountOnes(NodeId),
    /// `true_value` if the one-bit `condition` is set, and otherwise `false_value`.
    Select {
        condition: NodeId,
        true_value: NodeId,
        false_value: NodeId,
    },
    /// The element at `index`. Every value that `index` can have is in range.
    Lookup {
        index: NodeId,
        elements: OperandRange,
    },
    /// The word in slot `base + address` of a dense memory. `version` changes with each write to the memory.
    ReadMemory {
        base: u32,
        address: NodeId,
        version: NodeId,
    },
    /// Calls `function`, which stores its results in state words. The node's value changes with each call.
    HostCall {
        function: HostFunctionId,
        arguments: OperandRange,
    },
    /// The word that `call` stored in `state`.
    HostResult {
        call: NodeId,
        state: StateId,
    },
    /// A sink that makes `value` the value of `state` after the next rising edge of `clock`.
    WriteNext {
        state: StateId,
        value: NodeId,
        clock: NodeId,
    },
    /// A sink that records whether `action` is enabled.
    WriteFlag {
        action: ActionId,
        enable: NodeId,
    },
}

/// A one-bit node or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub node: NodeId,
    /// The value of `node` for which the literal holds.
    pub polarity: bool,
}

/// One word of state.
#[derive(Clone, Copy)]
pub struct StateWord {
    /// Its [`WordOp::State`] node.
    pub node: NodeId,
    /// The bits that a seed initializes at random.
    pub random_mask: u64,
}

/// One word of a register, in two equivalent forms between which the scheduler chooses.
#[derive(Clone, Copy)]
pub struct RegisterWord {
    pub state: StateId,
    pub clock: NodeId,
    /// The value after each rising edge of `clock`.
    pub next: NodeId,
    /// One on each edge at which `next` can differ from the current value.
    pub enable: NodeId,
    /// The value of `next` while `enable` is one.
    pub data: NodeId,
    /// The signal and value of a reset that overrides both forms on the clock edge.
    pub reset: Option<(NodeId, NodeId)>,
}

/// When an enabled action fires.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trigger {
    /// On each rising edge of the node.
    RisingEdge(NodeId),
    /// In each delta cycle.
    Level,
    /// Whenever the design has settled.
    Settled,
}

/// What an action does with its operands.
#[derive(Clone)]
pub enum ActionKind {
    /// Writes each operand to the state word at the same index, at the end of the delta cycle.
    Assign(Vec<StateId>),
    /// Writes a memory word. The operands are the address, and then the data and the bit mask of each 64-bit column.
    WriteMemory(StorageId),
    /// Executes the statement with this index in the runtime's table of statements.
    Statement(usize),
    /// Calls the function, and writes its results at the end of the delta cycle.
    Call(HostFunctionId),
}

/// A side effect or state update that the runtime executes.
#[derive(Clone)]
pub struct Action {
    pub trigger: Trigger,
    pub enable: NodeId,
    /// A conjunct of `enable` that the runtime tests too, so that `enable` may be stale while it does not hold.
    pub guard: Option<Literal>,
    pub operands: Vec<NodeId>,
    pub kind: ActionKind,
}

/// A flat design.
#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: PrimaryMap<NodeId, WordOp>,
    /// The bits of each node that can be set.
    pub possible_ones: Vec<u64>,
    /// The operands of the nodes that have any number of them.
    pub operand_pool: Vec<NodeId>,
    pub states: PrimaryMap<StateId, StateWord>,
    pub registers: Vec<RegisterWord>,
    pub actions: PrimaryMap<ActionId, Action>,
    /// The nodes whose values must be up to date whenever the design has settled.
    pub observed: Vec<NodeId>,
    /// The number of slots that dense memories occupy, at the start of the state vector.
    pub memory_slot_count: u32,
}

impl Graph {
    /// Appends `op`, of whose result only the bits in `possible_ones` can be set.
    pub fn push_node(&mut self, op: WordOp, possible_ones: u64) -> NodeId {
        self.possible_ones.push(possible_ones);
        self.nodes.push(op)
    }

    /// Returns the operands in `range`.
    pub fn get_operands(&self, range: OperandRange) -> &[NodeId] {
        &self.operand_pool[range.start as usize..][..range.length as usize]
    }

    /// Returns the value of `node` if it is a constant.
    pub fn get_constant(&self, node: NodeId) -> Option<u64> {
        match self.nodes[node] {
            WordOp::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Returns `true` if `node` is always 0 or 1.
    pub fn is_boolean(&self, node: NodeId) -> bool {
        self.possible_ones[node.as_u32() as usize] <= 1
    }

    /// Returns `true` if `node` takes an instruction, unlike a constant or a state word.
    pub fn is_computed(&self, node: NodeId) -> bool {
        !matches!(self.nodes[node], WordOp::Constant(_) | WordOp::State(_))
    }

    /// Calls `visit` on each node whose value `node` depends on.
    #[inline]
    pub fn visit_operands(&self, node: NodeId, mut visit: impl FnMut(NodeId)) {
        match self.nodes[node] {
            WordOp::Constant(_) | WordOp::State(_) => {}
            WordOp::CountOnes(operand)
            | WordOp::HostResult { call: operand, .. }
            | WordOp::WriteNext { value: operand, .. }
            | WordOp::WriteFlag { enable: operand, .. } => visit(operand),
            WordOp::Binary(_, first, second) | WordOp::ReadMemory { address: first, version: second, .. } => {
                visit(first);
                visit(second);
            }
            WordOp::Select { condition, true_value, false_value } => {
                visit(condition);
                visit(true_value);
                visit(false_value);
            }
            WordOp::Lookup { index, elements } => {
                visit(index);
                for &element in self.get_operands(elements) {
                    visit(element);
                }
            }
            WordOp::HostCall { arguments, .. } => {
                for &argument in self.get_operands(arguments) {
                    visit(argument);
                }
            }
        }
    }

    /// Calls `visit` on each node that the runtime reads whether or not any action is enabled.
    pub fn visit_unconditional_roots(&self, mut visit: impl FnMut(NodeId)) {
        for &node in &self.observed {
            visit(node);
        }
        for register in &self.registers {
            visit(register.clock);
        }
        for action in self.actions.values() {
            if let Trigger::RisingEdge(clock) = action.trigger {
                visit(clock);
            }
            if let Some(guard) = action.guard {
                visit(guard.node);
            }
        }
    }

    /// Calls `visit` on each node that the runtime reads.
    pub fn visit_roots(&self, mut visit: impl FnMut(NodeId)) {
        self.visit_unconditional_roots(&mut visit);
        for &operand in self.actions.values().flat_map(|action| &action.operands) {
            visit(operand);
        }
    }
}
