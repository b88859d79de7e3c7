//! Interprets bytecode.

use std::ops::Range;

use super::{Instruction, Program};
use crate::runtime::Host;

/// Evaluates each of `partitions` of `program` that is active and enabled, in order. A partition activates only later ones.
///
/// Without a `host`, a host call leaves its results as they are.
pub fn interpret_partitions(
    program: &Program,
    partitions: Range<usize>,
    state: &mut [u64],
    mut host: Option<&mut Host>,
) {
    let mut partition_index = partitions.start;
    while partition_index < partitions.end {
        let active_slot = program.active_base as usize + partition_index / 64;
        let enabled_slot = program.enabled_base as usize + partition_index / 64;
        let runnable = (state[active_slot] & state[enabled_slot]) >> (partition_index % 64);
        if runnable == 0 {
            partition_index = (partition_index + 1).next_multiple_of(64);
        } else if runnable & 1 == 0 {
            partition_index += runnable.trailing_zeros() as usize;
        } else {
            state[active_slot] &= !(1 << (partition_index % 64));
            interpret_instructions(program, partition_index, state, host.as_deref_mut());
            partition_index += 1;
        }
    }
}

fn interpret_instructions(program: &Program, partition_index: usize, state: &mut [u64], mut host: Option<&mut Host>) {
    for instruction in program.get_instructions(partition_index) {
        match *instruction {
            Instruction::Binary { op, result, lhs, rhs } => {
                state[result as usize] = op.evaluate_words(state[lhs as usize], state[rhs as usize]);
            }
            Instruction::CountOnes { result, operand } => {
                state[result as usize] = state[operand as usize].count_ones().into();
            }
            Instruction::Select { result, condition, true_value, false_value } => {
                let source = std::hint::select_unpredictable(state[condition as usize] != 0, true_value, false_value);
                state[result as usize] = state[source as usize];
            }
            Instruction::Load { result, base, index } => {
                state[result as usize] = state[base as usize + state[index as usize] as usize];
            }
            Instruction::CallHost { result, function, arguments } => {
                if let Some(host) = &mut host {
                    for (id, value) in host.call_function(function, &program.operand_slots[arguments.to_range()], state)
                    {
                        state[program.states[id].slot as usize] = value;
                    }
                }
                state[result as usize] += 1;
            }
            Instruction::Store { value, target, previous, flags, .. } => {
                let value = state[value as usize];
                if value != state[previous as usize] {
                    for flag in &program.flag_masks[flags.to_range()] {
                        state[flag.slot as usize] |= flag.mask;
                    }
                }
                state[target as usize] = value;
            }
            Instruction::SetFlags { flags } => {
                for flag in &program.flag_masks[flags.to_range()] {
                    state[flag.slot as usize] |= flag.mask;
                }
            }
            Instruction::WriteFlags { condition, polarity, flags } => {
                let set_bits = if state[condition as usize] == u64::from(polarity) { u64::MAX } else { 0 };
                for flag in &program.flag_masks[flags.to_range()] {
                    let word = &mut state[flag.slot as usize];
                    *word = (*word & !flag.mask) | (set_bits & flag.mask);
                }
            }
        }
    }
}
