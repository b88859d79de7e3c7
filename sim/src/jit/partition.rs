//! Translates the bytecode of one partition to Cranelift IR.
//!
//! Temporaries become SSA values. The only branches lead to cold blocks for outputs that rarely change. All other flag updates
//! are accumulated in registers, and each flag word is written once.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use rustc_hash::FxHashMap;

use super::state_access::StateAccess;
use crate::bytecode::{ChangeTest, FlagMask, Instruction, Program, Slot};
use crate::graph::BinaryOp;

/// A loaded input stays in a register for this many instructions after each use.
const MAX_LOAD_REUSE_DISTANCE: usize = 12;

/// The pending update of one flag word.
struct FlagUpdate {
    /// The index of the last instruction that contributes to the update.
    last_instruction_index: usize,
    cleared_bits: u64,
    set_bits: Option<Value>,
}

struct PartitionTranslator<'a, 'f> {
    code: &'a mut StateAccess<'f>,
    program: &'a Program,
    temporaries: FxHashMap<Slot, Value>,
    /// Each slot that has been loaded, with the index of the last instruction that used the value.
    loaded_slots: FxHashMap<Slot, (Value, usize)>,
    flag_updates: FxHashMap<Slot, FlagUpdate>,
    instruction_index: usize,
}

/// Appends the partition of `program` at `partition_index` to `code`.
pub fn translate_partition(code: &mut StateAccess, program: &Program, partition_index: usize) {
    let instructions = program.get_instructions(partition_index);
    let mut flag_updates = FxHashMap::default();
    for (last_instruction_index, instruction) in instructions.iter().enumerate() {
        let flags = match instruction {
            Instruction::Store { test: ChangeTest::Branch, .. } => continue,
            Instruction::Store { flags, .. }
            | Instruction::SetFlags { flags }
            | Instruction::WriteFlags { flags, .. } => flags,
            _ => continue,
        };
        for flag in &program.flag_masks[flags.to_range()] {
            flag_updates.insert(flag.slot, FlagUpdate { last_instruction_index, cleared_bits: 0, set_bits: None });
        }
    }
    let temporaries = FxHashMap::default();
    let mut translator = PartitionTranslator {
        code,
        program,
        temporaries,
        loaded_slots: FxHashMap::default(),
        flag_updates,
        instruction_index: 0,
    };
    for &instruction in instructions {
        translator.translate_instruction(instruction);
        translator.instruction_index += 1;
    }
}

impl PartitionTranslator<'_, '_> {
    /// Returns the value in `slot`. An input is loaded again unless it was used recently, which is cheaper than a spill.
    fn read_slot(&mut self, slot: Slot) -> Value {
        if let Some(&value) = self.temporaries.get(&slot) {
            return value;
        }
        match self.program.get_constant(slot) {
            Some(constant) => self.code.build_constant(constant),
            None => {
                let value = match self.loaded_slots.get(&slot) {
                    Some(&(value, index)) if self.instruction_index - index <= MAX_LOAD_REUSE_DISTANCE => value,
                    _ => self.code.load_slot(slot),
                };
                self.loaded_slots.insert(slot, (value, self.instruction_index));
                value
            }
        }
    }

    fn translate_instruction(&mut self, instruction: Instruction) {
        let (result, value) = match instruction {
            Instruction::Binary { op, result, lhs, rhs } => {
                let lhs = self.read_slot(lhs);
                let rhs = self.read_slot(rhs);
                (result, self.translate_binary(op, lhs, rhs))
            }
            Instruction::CountOnes { result, operand } => {
                let operand = self.read_slot(operand);
                (result, self.code.cursor.ins().popcnt(operand))
            }
            Instruction::Select { result, condition, true_value, false_value } => {
                let [condition, true_value, false_value] =
                    [condition, true_value, false_value].map(|slot| self.read_slot(slot));
                (result, self.code.cursor.ins().select(condition, true_value, false_value))
            }
            Instruction::Load { result, base, index } => {
                let index = self.read_slot(index);
                (result, self.code.load_indexed_slot(base, index))
            }
            Instruction::CallHost { .. } => unreachable!("a partition that calls the host is interpreted"),
            Instruction::Store { value, target, previous, flags, test } => {
                return self.translate_store(value, target, previous, &self.program.flag_masks[flags.to_range()], test);
            }
            Instruction::SetFlags { flags } => {
                for flag in &self.program.flag_masks[flags.to_range()] {
                    let set_bits = self.code.build_constant(flag.mask);
                    self.accumulate_flags(flag.slot, set_bits);
                }
                return;
            }
            Instruction::WriteFlags { condition, polarity, flags } => {
                return self.translate_flag_write(condition, polarity, &self.program.flag_masks[flags.to_range()]);
            }
        };
        self.temporaries.insert(result, value);
    }

    fn translate_binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        match op {
            BinaryOp::And => self.code.cursor.ins().band(lhs, rhs),
            BinaryOp::Or => self.code.cursor.ins().bor(lhs, rhs),
            BinaryOp::Xor => self.code.cursor.ins().bxor(lhs, rhs),
            BinaryOp::Add => self.code.cursor.ins().iadd(lhs, rhs),
            BinaryOp::Sub => self.code.cursor.ins().isub(lhs, rhs),
            BinaryOp::Mul => self.code.cursor.ins().imul(lhs, rhs),
            BinaryOp::MulHigh => self.code.cursor.ins().umulhi(lhs, rhs),
            BinaryOp::Div | BinaryOp::Rem => {
                let one = self.code.build_constant(1);
                let divisor = self.code.cursor.ins().select(rhs, rhs, one);
                let builder = self.code.cursor.ins();
                let result = if op == BinaryOp::Div { builder.udiv(lhs, divisor) } else { builder.urem(lhs, divisor) };
                self.code.cursor.ins().select(rhs, result, rhs)
            }
            BinaryOp::ShiftLeft => self.code.cursor.ins().ishl(lhs, rhs),
            BinaryOp::ShiftRight => self.code.cursor.ins().ushr(lhs, rhs),
            BinaryOp::Equal => self.build_comparison(IntCC::Equal, lhs, rhs),
            BinaryOp::NotEqual => self.build_comparison(IntCC::NotEqual, lhs, rhs),
            BinaryOp::Less => self.build_comparison(IntCC::UnsignedLessThan, lhs, rhs),
            BinaryOp::LessOrEqual => self.build_comparison(IntCC::UnsignedLessThanOrEqual, lhs, rhs),
        }
    }

    fn build_comparison(&mut self, condition: IntCC, lhs: Value, rhs: Value) -> Value {
        let flag = self.code.cursor.ins().icmp(condition, lhs, rhs);
        self.code.cursor.ins().uextend(I64, flag)
    }

    fn translate_store(&mut self, value: Slot, target: Slot, previous: Slot, flags: &[FlagMask], test: ChangeTest) {
        let new_value = self.read_slot(value);
        if flags.is_empty() {
            return self.code.store_slot(target, new_value);
        }
        if test == ChangeTest::Branch {
            return self.translate_rare_store(new_value, target, previous, flags);
        }
        let old_value = self.code.load_slot(previous);
        let changed_bits = self.code.cursor.ins().bxor(new_value, old_value);
        self.code.store_slot(target, new_value);
        match (test, flags) {
            (ChangeTest::Boolean, _) => self.set_flags(changed_bits, flags),
            (_, [flag]) => {
                let mask = self.code.build_constant(flag.mask);
                let set_bits = self.code.cursor.ins().select(changed_bits, mask, changed_bits);
                self.accumulate_flags(flag.slot, set_bits);
            }
            _ => {
                let zero = self.code.build_constant(0);
                let has_changed = self.build_comparison(IntCC::NotEqual, changed_bits, zero);
                self.set_flags(has_changed, flags);
            }
        }
    }

    /// Stores `new_value` and sets `flags` in a cold block if it differs from the content of `previous`.
    fn translate_rare_store(&mut self, new_value: Value, target: Slot, previous: Slot, flags: &[FlagMask]) {
        if target != previous {
            self.code.store_slot(target, new_value);
        }
        let old_value = self.code.load_slot(previous);
        let has_changed = self.code.cursor.ins().icmp(IntCC::NotEqual, new_value, old_value);
        let [changed_block, next_block] = self.code.build_branch(has_changed);

        let was_cold = std::mem::replace(&mut self.code.is_cold, true);
        self.code.start_block(changed_block);
        if target == previous {
            self.code.store_slot(target, new_value);
        }
        for flag in flags {
            let set_bits = self.code.build_constant(flag.mask);
            self.update_flag_word(flag.slot, 0, set_bits);
        }
        self.code.cursor.ins().jump(next_block, &[]);
        self.code.is_cold = was_cold;
        self.code.start_block(next_block);
    }

    fn translate_flag_write(&mut self, condition: Slot, polarity: bool, flags: &[FlagMask]) {
        let mut condition = self.read_slot(condition);
        if !polarity {
            let one = self.code.build_constant(1);
            condition = self.code.cursor.ins().bxor(condition, one);
        }
        for flag in flags {
            self.get_flag_update(flag.slot).cleared_bits |= flag.mask;
        }
        self.set_flags(condition, flags);
    }

    fn get_flag_update(&mut self, slot: Slot) -> &mut FlagUpdate {
        self.flag_updates.get_mut(&slot).expect("each flag word of the partition has an update")
    }

    /// Sets `flags` if `condition`, which is 0 or 1, is set.
    fn set_flags(&mut self, condition: Value, flags: &[FlagMask]) {
        let mut all_ones = None;
        for flag in flags {
            let set_bits = if flag.mask.is_power_of_two() {
                let shift = self.code.build_constant(flag.mask.trailing_zeros().into());
                self.code.cursor.ins().ishl(condition, shift)
            } else if i32::try_from(flag.mask).is_ok() {
                let mask = self.code.build_constant(flag.mask);
                self.code.cursor.ins().imul(condition, mask)
            } else {
                let all_ones = *all_ones.get_or_insert_with(|| self.code.cursor.ins().ineg(condition));
                let mask = self.code.build_constant(flag.mask);
                self.code.cursor.ins().band(all_ones, mask)
            };
            self.accumulate_flags(flag.slot, set_bits);
        }
    }

    /// Adds `set_bits` to the update of the flag word in `slot`, and writes that word after its last update.
    fn accumulate_flags(&mut self, slot: Slot, mut set_bits: Value) {
        if let Some(earlier_bits) = self.get_flag_update(slot).set_bits {
            set_bits = self.code.cursor.ins().bor(earlier_bits, set_bits);
        }
        let instruction_index = self.instruction_index;
        let update = self.get_flag_update(slot);
        update.set_bits = Some(set_bits);
        if update.last_instruction_index == instruction_index {
            let cleared_bits = update.cleared_bits;
            self.update_flag_word(slot, cleared_bits, set_bits);
        }
    }

    fn update_flag_word(&mut self, slot: Slot, cleared_bits: u64, set_bits: Value) {
        let mut word = self.code.load_slot(slot);
        if cleared_bits != 0 {
            let kept_bits = self.code.build_constant(!cleared_bits);
            word = self.code.cursor.ins().band(word, kept_bits);
        }
        word = self.code.cursor.ins().bor(word, set_bits);
        self.code.store_slot(slot, word);
    }
}
