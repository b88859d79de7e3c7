//! Generates the instructions of each partition.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::layout::SlotLayout;
use super::{ActionCode, BLOCK_LENGTH, ChangeTest, FlagMask, Instruction, PartitionCode, Program, Slot, TableRange};
use crate::graph::{BinaryOp, Graph, Literal, NodeId, StateId, WordOp};
use crate::schedule::{Partition, Reader, Schedule, get_output};

struct CodeGenerator<'a> {
    schedule: &'a Schedule,
    graph: &'a Graph,
    layout: SlotLayout,
    /// The partitions that each literal guards, in increasing order.
    guarded_partitions: FxHashMap<Literal, Vec<u32>>,
    /// The temporary of each node whose instruction has been generated.
    temporaries: SecondaryMap<NodeId, Option<Slot>>,
    partition_index: u32,
    /// The flags that the current partition sets in each evaluation.
    unconditional_flags: BTreeMap<Slot, u64>,
}

/// Returns the program that executes `schedule` on the slots from `first_slot`.
pub fn generate_program(schedule: &Schedule, first_slot: usize) -> Program {
    let graph = &schedule.graph;
    let mut generator = CodeGenerator {
        schedule,
        graph,
        layout: SlotLayout::new(schedule, first_slot),
        guarded_partitions: FxHashMap::default(),
        temporaries: SecondaryMap::new(),
        partition_index: 0,
        unconditional_flags: BTreeMap::new(),
    };
    let mut unguarded_partitions = Vec::new();
    for (partition_index, partition) in (0..).zip(&schedule.partitions) {
        match partition.guard {
            Some(guard) => generator.guarded_partitions.entry(guard).or_default().push(partition_index),
            None => unguarded_partitions.push(partition_index),
        }
    }
    for partition in &schedule.partitions {
        generator.generate_partition(partition);
        generator.partition_index += 1;
    }
    generator.generate_state_readers();

    let mut program = generator.layout.program;
    let active_flags = iter_flag_masks(program.active_base, 0..generator.partition_index);
    for flag in active_flags.chain(iter_flag_masks(program.enabled_base, unguarded_partitions)) {
        program.initial_values.push((flag.slot, flag.mask));
    }
    for action in graph.actions.values() {
        let get_slot = |node: NodeId| program.node_slots[node].expect("a root has a slot");
        let guard = action.guard.map(|guard| (get_slot(guard.node), guard.polarity));
        let operands =
            TableRange::from_appended(&mut program.operand_slots, action.operands.iter().copied().map(get_slot));
        program.actions.push(ActionCode { guard, operands, kind: action.kind.clone() });
    }
    for (node, &temporary) in generator.temporaries.iter() {
        program.node_slots[node] = program.node_slots[node].or(temporary);
    }
    program
}

/// Returns the masks for the increasing `bit_indices` of the bit set that starts at slot `base`.
fn iter_flag_masks(base: Slot, bit_indices: impl IntoIterator<Item = u32>) -> impl Iterator<Item = FlagMask> {
    let mut bit_indices = bit_indices.into_iter().peekable();
    std::iter::from_fn(move || {
        let word_index = bit_indices.peek()? / 64;
        let mut mask = 0;
        while let Some(bit_index) = bit_indices.next_if(|bit_index| bit_index / 64 == word_index) {
            mask |= 1 << (bit_index % 64);
        }
        Some(FlagMask { slot: base + word_index, mask })
    })
}

impl CodeGenerator<'_> {
    /// Generates the nodes of `partition` depth first, which keeps few temporaries live at once.
    fn generate_partition(&mut self, partition: &Partition) {
        let start = self.layout.program.instructions.len() as u32;
        let mut stack: Vec<(NodeId, bool)> = partition.nodes.iter().map(|&node| (node, false)).collect();
        while let Some((node, has_operands)) = stack.pop() {
            if self.temporaries[node].is_some() {
                continue;
            }
            if has_operands {
                self.generate_node(node);
                continue;
            }
            stack.push((node, true));
            self.graph.visit_operands(node, |operand| {
                if self.is_local(operand) {
                    stack.push((operand, false));
                }
            });
        }
        if !self.unconditional_flags.is_empty() {
            let masks =
                std::mem::take(&mut self.unconditional_flags).into_iter().map(|(slot, mask)| FlagMask { slot, mask });
            let flags = TableRange::from_appended(&mut self.layout.program.flag_masks, masks);
            self.push_instruction(Instruction::SetFlags { flags });
        }
        let instructions = TableRange { start, end: self.layout.program.instructions.len() as u32 };
        self.layout.program.partitions.push(PartitionCode {
            instructions,
            active_probability: partition.get_active_probability(),
            has_guard: partition.guard.is_some(),
        });
    }

    /// Returns `true` if the current partition computes `node`.
    fn is_local(&self, node: NodeId) -> bool {
        self.schedule.partition_indices[node] == Some(self.partition_index)
    }

    /// Returns the slot from which the current partition reads `node`.
    fn get_slot(&self, node: NodeId) -> Slot {
        let slot = if self.is_local(node) { self.temporaries[node] } else { self.layout.program.node_slots[node] };
        slot.expect("an operand precedes its user")
    }

    fn push_instruction(&mut self, instruction: Instruction) {
        self.layout.program.instructions.push(instruction);
    }

    fn generate_node(&mut self, node: NodeId) {
        if self.graph.is_computed(node) {
            let result = self.layout.program.allocate_slots(1);
            self.temporaries[node] = Some(result);
            let instruction = self.select_instruction(node, result);
            self.push_instruction(instruction);

            if let Some(target) = self.layout.program.node_slots[node] {
                let masks = self.split_reader_flags(node, self.layout.program.active_base);
                let flags = TableRange::from_appended(&mut self.layout.program.flag_masks, masks);
                let test = self.choose_change_test(node, node);
                self.push_instruction(Instruction::Store { value: result, target, previous: target, flags, test });
            }
        }
        for polarity in [false, true] {
            if let Some(partitions) = self.guarded_partitions.remove(&Literal { node, polarity }) {
                let program = &mut self.layout.program;
                let masks = iter_flag_masks(program.enabled_base, partitions);
                let flags = TableRange::from_appended(&mut program.flag_masks, masks);
                self.push_instruction(Instruction::WriteFlags { condition: self.get_slot(node), polarity, flags });
            }
        }
    }

    /// Returns the instruction that computes `node` into `result`.
    fn select_instruction(&mut self, node: NodeId, result: Slot) -> Instruction {
        match self.graph.nodes[node] {
            WordOp::Constant(_) | WordOp::State(_) => unreachable!("constants and state words take no instruction"),
            WordOp::Binary(op, lhs, rhs) => {
                Instruction::Binary { op, result, lhs: self.get_slot(lhs), rhs: self.get_slot(rhs) }
            }
            WordOp::CountOnes(operand) => Instruction::CountOnes { result, operand: self.get_slot(operand) },
            WordOp::Select { condition, true_value, false_value } => Instruction::Select {
                result,
                condition: self.get_slot(condition),
                true_value: self.get_slot(true_value),
                false_value: self.get_slot(false_value),
            },
            WordOp::Lookup { index, elements } => self.select_lookup(result, index, self.graph.get_operands(elements)),
            WordOp::ReadMemory { base, address, .. } => {
                Instruction::Load { result, base, index: self.get_slot(address) }
            }
            WordOp::HostCall { function, arguments } => {
                let slots: Vec<Slot> =
                    self.graph.get_operands(arguments).iter().map(|&node| self.get_slot(node)).collect();
                let arguments = TableRange::from_appended(&mut self.layout.program.operand_slots, slots);
                Instruction::CallHost { result, function, arguments }
            }
            WordOp::HostResult { state, .. } => {
                let slot = self.layout.program.states[state].slot;
                Instruction::Binary { op: BinaryOp::Or, result, lhs: slot, rhs: slot }
            }
            WordOp::WriteNext { state, value, clock } => self.select_next_store(node, state, value, clock),
            WordOp::WriteFlag { action, enable } => {
                let (flag_base, flag_index) = self.layout.action_flags[action];
                let masks = iter_flag_masks(flag_base, [flag_index]);
                let flags = TableRange::from_appended(&mut self.layout.program.flag_masks, masks);
                Instruction::WriteFlags { condition: self.get_slot(enable), polarity: true, flags }
            }
        }
    }

    /// Returns a load from a table of constants, or else from the slot that a table of slot numbers gives.
    fn select_lookup(&mut self, result: Slot, index: NodeId, elements: &[NodeId]) -> Instruction {
        let index = self.get_slot(index);
        let program = &mut self.layout.program;
        let constants: Option<Vec<u64>> = elements.iter().map(|&element| self.graph.get_constant(element)).collect();
        let base = program.allocate_slots(elements.len());
        if let Some(constants) = constants {
            program.initial_values.extend((base..).zip(constants));
            return Instruction::Load { result, base, index };
        }
        for (entry, &element) in (base..).zip(elements) {
            let element_slot = program.node_slots[element].expect("an element has a slot");
            program.initial_values.push((entry, element_slot.into()));
        }
        let element_slot = program.allocate_slots(1);
        self.push_instruction(Instruction::Load { result: element_slot, base, index });
        Instruction::Load { result, base: 0, index: element_slot }
    }

    /// Returns the flags from slot `base` that a change of the output of `node` sets, and records those that are always set.
    fn split_reader_flags(&mut self, node: NodeId, base: Slot) -> Vec<FlagMask> {
        let (output, clock) = get_output(self.schedule, node).expect("a computed node is an output");
        let unconditional_readers = &self.schedule.partitions[self.partition_index as usize].unconditional_readers;
        let (unconditional, conditional): (Vec<u32>, Vec<u32>) = self.schedule.readers[output]
            .iter()
            .partition(|&&index| unconditional_readers.binary_search(&Reader { clock, index }).is_ok());
        for flag in iter_flag_masks(base, unconditional) {
            *self.unconditional_flags.entry(flag.slot).or_default() |= flag.mask;
        }
        iter_flag_masks(base, conditional).collect()
    }

    /// Returns the test for the store by `node` of a value with the range of `stored`.
    fn choose_change_test(&self, node: NodeId, stored: NodeId) -> ChangeTest {
        if self.schedule.rarely_changing_nodes.contains(node) {
            ChangeTest::Branch
        } else if self.graph.is_boolean(stored) {
            ChangeTest::Boolean
        } else {
            ChangeTest::Compare
        }
    }

    /// Returns the store of the sink `node`, which marks the block of `state` as dirty and its readers as pending.
    fn select_next_store(&mut self, node: NodeId, state: StateId, value: NodeId, clock: NodeId) -> Instruction {
        let program = &self.layout.program;
        let domain = &program.domains[self.layout.domain_indices[&clock]];
        let previous = program.states[state].slot;
        let word_index = previous - domain.current_base;
        let target = domain.next_base + word_index;
        let dirty_masks = iter_flag_masks(domain.dirty_base, [word_index / BLOCK_LENGTH as u32]);
        let mut masks = self.split_reader_flags(node, domain.pending_base);
        let test = self.choose_change_test(node, self.graph.states[state].node);
        for flag in dirty_masks {
            if test == ChangeTest::Branch && !masks.is_empty() {
                masks.push(flag);
            } else {
                *self.unconditional_flags.entry(flag.slot).or_default() |= flag.mask;
            }
        }
        let flags = TableRange::from_appended(&mut self.layout.program.flag_masks, masks);
        Instruction::Store { value: self.get_slot(value), target, previous, flags, test }
    }

    /// Records the partitions to activate when the runtime writes a state word.
    fn generate_state_readers(&mut self) {
        // A next-value sink compares with the current value, so it reads the word too.
        let mut sink_partitions = SecondaryMap::<StateId, Option<u32>>::new();
        for (node, op) in &self.graph.nodes {
            if let &WordOp::WriteNext { state, .. } = op {
                sink_partitions[state] = self.schedule.partition_indices[node];
            }
        }
        let program = &mut self.layout.program;
        for (state, word) in &self.graph.states {
            let mut readers = self.schedule.readers[word.node].clone();
            readers.extend(sink_partitions[state]);
            readers.sort_unstable();
            let masks = iter_flag_masks(program.active_base, readers);
            program.states[state].reader_flags = TableRange::from_appended(&mut program.flag_masks, masks);
        }
    }
}
