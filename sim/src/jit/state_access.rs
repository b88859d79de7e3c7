//! Appends Cranelift instructions that access the state vector.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use crate::bytecode::Slot;

/// The end of a function whose only parameter is the address of the state vector.
pub struct StateAccess<'a> {
    pub cursor: FuncCursor<'a>,
    /// Whether new blocks are laid out after the frequently executed code.
    pub is_cold: bool,
    state_address: Value,
}

fn get_byte_offset(slot: Slot) -> i32 {
    i32::try_from(u64::from(slot) * 8).expect("the state vector is smaller than 2 GiB")
}

impl<'a> StateAccess<'a> {
    pub fn new(cursor: FuncCursor<'a>, state_address: Value) -> StateAccess<'a> {
        StateAccess { cursor, is_cold: false, state_address }
    }

    pub fn build_constant(&mut self, constant: u64) -> Value {
        self.cursor.ins().iconst(I64, constant as i64)
    }

    pub fn load_slot(&mut self, slot: Slot) -> Value {
        self.cursor.ins().load(I64, MemFlagsData::trusted(), self.state_address, get_byte_offset(slot))
    }

    /// Loads slot `base + index`.
    pub fn load_indexed_slot(&mut self, base: Slot, index: Value) -> Value {
        let shift = self.build_constant(3);
        let offset = self.cursor.ins().ishl(index, shift);
        let address = self.cursor.ins().iadd(self.state_address, offset);
        self.cursor.ins().load(I64, MemFlagsData::trusted(), address, get_byte_offset(base))
    }

    pub fn store_slot(&mut self, slot: Slot, value: Value) {
        self.cursor.ins().store(MemFlagsData::trusted(), value, self.state_address, get_byte_offset(slot));
    }

    /// Ends the current block with a branch on `condition`. Returns the new blocks for nonzero and for zero.
    pub fn build_branch(&mut self, condition: Value) -> [Block; 2] {
        let blocks = [self.cursor.func.dfg.make_block(), self.cursor.func.dfg.make_block()];
        self.cursor.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
        blocks
    }

    pub fn start_block(&mut self, block: Block) {
        self.cursor.insert_block(block);
        if self.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
    }
}
