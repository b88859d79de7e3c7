//! The bytecode of a schedule, and the layout of the state vector on which it runs.
//!
//! All state is one vector of 64-bit *slots*: dense memories first, then flags, state words, the values that leave their
//! partitions, constants and temporaries. The interpreter and the JIT execute the same instructions on the same slots, so
//! execution can switch between them at any partition.

mod generate;
mod interpret;
mod layout;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::graph::{ActionId, ActionKind, BinaryOp, HostFunctionId, NodeId, StateId};
pub use generate::generate_program;
pub use interpret::interpret_partitions;

/// The index of a word in the state vector.
pub type Slot = u32;

/// The number of register words that the runtime copies at once.
pub const BLOCK_LENGTH: usize = 8;

/// Some bits of one flag word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FlagMask {
    pub slot: Slot,
    pub mask: u64,
}

/// A range of one of the tables of a [`Program`].
#[derive(Clone, Copy, Debug, Default)]
pub struct TableRange {
    start: u32,
    end: u32,
}

impl TableRange {
    /// Appends `entries` to `table`, and returns their range.
    fn from_appended<T>(table: &mut Vec<T>, entries: impl IntoIterator<Item = T>) -> TableRange {
        let start = table.len() as u32;
        table.extend(entries);
        TableRange { start, end: table.len() as u32 }
    }

    #[inline]
    pub fn to_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The fastest way for machine code to test whether a stored value has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeTest {
    /// A branch, since the value rarely changes.
    Branch,
    /// An exclusive or, since the value is 0 or 1.
    Boolean,
    /// A comparison without a branch.
    Compare,
}

/// One step of a partition. `result` is a temporary that only later instructions of the same partition read.
#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Binary {
        op: BinaryOp,
        result: Slot,
        lhs: Slot,
        rhs: Slot,
    },
    CountOnes {
        result: Slot,
        operand: Slot,
    },
    Select {
        result: Slot,
        condition: Slot,
        true_value: Slot,
        false_value: Slot,
    },
    /// Reads slot `base` plus the value in slot `index`.
    Load {
        result: Slot,
        base: Slot,
        index: Slot,
    },
    /// Calls a host function with the slots in the range `arguments` of [`Program::operand_slots`].
    CallHost {
        result: Slot,
        function: HostFunctionId,
        arguments: TableRange,
    },
    /// Copies `value` to `target`. If it differs from the earlier content of `previous`, sets the `flags` in
    /// [`Program::flag_masks`].
    Store {
        value: Slot,
        target: Slot,
        previous: Slot,
        flags: TableRange,
        test: ChangeTest,
    },
    /// Sets `flags`.
    SetFlags {
        flags: TableRange,
    },
    /// Sets `flags` if the value in `condition` is `polarity`, and clears them otherwise.
    WriteFlags {
        condition: Slot,
        polarity: bool,
        flags: TableRange,
    },
}

/// A partition's code.
pub struct PartitionCode {
    pub instructions: TableRange,
    /// The share of the profiled cycles in which the partition was evaluated.
    pub active_probability: f32,
    pub has_guard: bool,
}

/// Where a state word is stored.
#[derive(Clone, Copy, Default)]
pub struct StateLayout {
    pub slot: Slot,
    /// The flags of the partitions to activate when the runtime changes the word.
    pub reader_flags: TableRange,
}

/// The actions that have one trigger.
#[derive(Default)]
pub struct ActionList {
    /// The first of the words with one bit for each action, which is set while the action is enabled.
    pub flag_base: Slot,
    pub actions: Vec<ActionId>,
}

/// An action with its operands as slots.
pub struct ActionCode {
    /// A slot and the value that it must have, besides the action's flag.
    pub guard: Option<(Slot, bool)>,
    pub operands: TableRange,
    pub kind: ActionKind,
}

/// Everything that happens on the rising edge of one clock.
#[derive(Default)]
pub struct ClockDomain {
    pub clock: Slot,
    pub actions: ActionList,
    /// The first of the domain's register words, which take `block_count` blocks.
    pub current_base: Slot,
    /// The first of their next values, in the same order.
    pub next_base: Slot,
    pub block_count: usize,
    /// The first of the words with one bit for each block in which a next value may differ from the current one.
    pub dirty_base: Slot,
    /// The first of the words with one bit for each partition that the next edge activates.
    pub pending_base: Slot,
}

/// An executable schedule.
#[derive(Default)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub flag_masks: Vec<FlagMask>,
    pub operand_slots: Vec<Slot>,
    pub partitions: Vec<PartitionCode>,
    /// The first of the words with one bit for each partition that has a changed input.
    pub active_base: Slot,
    /// The first of the words with one bit for each partition whose guard holds.
    pub enabled_base: Slot,
    pub domains: Vec<ClockDomain>,
    pub level_actions: ActionList,
    pub settled_actions: ActionList,
    pub actions: PrimaryMap<ActionId, ActionCode>,
    pub states: SecondaryMap<StateId, StateLayout>,
    /// The slot of each live node, in which its value is visible outside its partition if it is a root.
    pub node_slots: SecondaryMap<NodeId, Option<Slot>>,
    /// The content of each slot that does not start at zero, apart from state words and memories.
    pub initial_values: Vec<(Slot, u64)>,
    /// The slots that hold constants, with their values. They follow all slots that are written outside a partition.
    pub constant_base: Slot,
    pub constants: Vec<u64>,
    /// The first slot that is not a memory word and belongs to this program.
    pub first_slot: usize,
    /// One more than its last slot.
    pub slot_count: usize,
    /// The actions below this index must run in order. The others only write distinct registers.
    pub ordered_action_count: usize,
}

impl Program {
    pub fn get_instructions(&self, partition_index: usize) -> &[Instruction] {
        &self.instructions[self.partitions[partition_index].instructions.to_range()]
    }

    /// Returns the number of words in a set of partitions.
    #[inline]
    pub fn count_partition_words(&self) -> usize {
        self.partitions.len().div_ceil(64)
    }

    /// Sets the word `id` in `state` to `value`, and activates its readers. Returns `true` if that changed it.
    #[inline]
    pub fn write_state(&self, id: StateId, value: u64, state: &mut [u64]) -> bool {
        let layout = self.states[id];
        if std::mem::replace(&mut state[layout.slot as usize], value) == value {
            return false;
        }
        for flag in &self.flag_masks[layout.reader_flags.to_range()] {
            state[flag.slot as usize] |= flag.mask;
        }
        true
    }

    /// Returns the value in `slot` if it holds a constant.
    pub fn get_constant(&self, slot: Slot) -> Option<u64> {
        self.constants.get(slot.checked_sub(self.constant_base)? as usize).copied()
    }
}
