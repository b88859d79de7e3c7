//! Translates a range of partitions to one function, which tests each partition's flags and holds its code inline.
//!
//! Direct branches are much cheaper than an indirect call for each partition. The tests form a tree, so that one test skips a
//! run of partitions that are rarely active, and the code of those lies out of line.

use std::ops::Range;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, Function, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;

use super::partition::translate_partition;
use super::state_access::StateAccess;
use crate::bytecode::{Program, Slot};

/// Partitions share a test while the probability that any of them is active stays below this.
const MAX_SHARED_TEST_PROBABILITY: f32 = 0.3;
/// Code that runs with a lower probability than this is laid out after the rest.
const MAX_COLD_PROBABILITY: f32 = 0.03;
/// The number of tests under one shared test.
const MAX_TEST_FANOUT: usize = 6;

struct SegmentTranslator<'a> {
    code: StateAccess<'a>,
    program: &'a Program,
}

/// Fills the empty `function` with the code that evaluates the runnable ones among `partitions` of `program`.
pub fn translate_segment(function: &mut Function, call_conv: CallConv, program: &Program, partitions: Range<usize>) {
    function.signature = Signature::new(call_conv);
    function.signature.params.push(AbiParam::new(I64));
    let entry_block = function.dfg.make_block();
    let state_address = function.dfg.append_block_param(entry_block, I64);
    let mut cursor = FuncCursor::new(function);
    cursor.insert_block(entry_block);

    let mut translator = SegmentTranslator { code: StateAccess::new(cursor, state_address), program };
    let mut start = partitions.start;
    while start < partitions.end {
        let end = (start + 1).next_multiple_of(64).min(partitions.end);
        translator.translate_flag_word(start..end);
        start = end;
    }
    translator.code.cursor.ins().return_(&[]);
}

/// Returns the flags of `partitions`, which share a flag word.
fn get_flag_mask(partitions: &Range<usize>) -> u64 {
    u64::MAX >> (64 - partitions.len()) << (partitions.start % 64)
}

impl SegmentTranslator<'_> {
    fn get_probability(&self, partition_index: usize) -> f32 {
        self.program.partitions[partition_index].active_probability
    }

    fn has_guard(&self, partitions: &Range<usize>) -> bool {
        self.program.partitions[partitions.clone()].iter().any(|partition| partition.has_guard)
    }

    /// Evaluates `partitions`, which share a flag word, and then clears the active flags of those that were enabled.
    fn translate_flag_word(&mut self, partitions: Range<usize>) {
        let mut start = partitions.start;
        while start < partitions.end {
            let mut end = start + 1;
            let mut probability = self.get_probability(start);
            while end < partitions.end && probability + self.get_probability(end) < MAX_SHARED_TEST_PROBABILITY {
                probability += self.get_probability(end);
                end += 1;
            }
            self.translate_test_tree(start..end);
            start = end;
        }

        let word_index = (partitions.start / 64) as Slot;
        let enabled = self.code.load_slot(self.program.enabled_base + word_index);
        let mask = self.code.build_constant(get_flag_mask(&partitions));
        let evaluated = self.code.cursor.ins().band(enabled, mask);
        let unevaluated = self.code.cursor.ins().bnot(evaluated);
        let active = self.code.load_slot(self.program.active_base + word_index);
        let still_active = self.code.cursor.ins().band(active, unevaluated);
        self.code.store_slot(self.program.active_base + word_index, still_active);
    }

    /// Evaluates `partitions` under one test of all their flags.
    fn translate_test_tree(&mut self, partitions: Range<usize>) {
        let probability: f32 = partitions.clone().map(|index| self.get_probability(index)).sum();
        let was_cold = self.code.is_cold;
        let runnable = self.build_runnable_flags(&partitions);
        let [taken_block, next_block]: [Block; 2] = self.code.build_branch(runnable);
        self.code.is_cold |= probability < MAX_COLD_PROBABILITY;
        self.code.start_block(taken_block);
        if partitions.len() == 1 {
            translate_partition(&mut self.code, self.program, partitions.start);
        } else {
            let step = partitions.len().div_ceil(MAX_TEST_FANOUT);
            for start in partitions.clone().step_by(step) {
                self.translate_test_tree(start..partitions.end.min(start + step));
            }
        }
        self.code.cursor.ins().jump(next_block, &[]);
        self.code.is_cold = was_cold;
        self.code.start_block(next_block);
    }

    /// Returns a value that is not zero if one of `partitions` is both active and enabled.
    fn build_runnable_flags(&mut self, partitions: &Range<usize>) -> Value {
        let word_index = (partitions.start / 64) as Slot;
        let mut flags = self.code.load_slot(self.program.active_base + word_index);
        if self.has_guard(partitions) {
            let enabled = self.code.load_slot(self.program.enabled_base + word_index);
            flags = self.code.cursor.ins().band(flags, enabled);
        }
        let mask = self.code.build_constant(get_flag_mask(partitions));
        self.code.cursor.ins().band(flags, mask)
    }
}
