//! Loads and calls generated code. This is the simulator's only `unsafe` code.

#![allow(unsafe_code)]

use memmap2::{Mmap, MmapMut};

/// Cranelift aligns the constants that follow a function to at most this many bytes.
const FUNCTION_ALIGNMENT: usize = 16;

/// Functions in executable memory, each of which takes the address of the state vector.
pub struct ExecutableCode {
    mapping: Mmap,
    /// The offset of each function in `mapping`.
    offsets: Vec<usize>,
    /// The length of the state vector that the functions use.
    slot_count: usize,
}

impl ExecutableCode {
    /// Copies `functions`, which the JIT compiled for a program with `slot_count` slots, to executable memory.
    pub(super) fn new(functions: &[Vec<u8>], slot_count: usize) -> std::io::Result<ExecutableCode> {
        let mut offsets = Vec::new();
        let mut length = 0;
        for function in functions {
            offsets.push(length);
            length += function.len().next_multiple_of(FUNCTION_ALIGNMENT);
        }
        let mut mapping = MmapMut::map_anon(length.max(1))?;
        for (&offset, function) in offsets.iter().zip(functions) {
            mapping[offset..][..function.len()].copy_from_slice(function);
        }
        Ok(ExecutableCode { mapping: mapping.make_exec()?, offsets, slot_count })
    }

    /// Calls the function at `function_index` on `state`.
    #[inline]
    pub(super) fn call_function(&self, function_index: usize, state: &mut [u64]) {
        assert!(state.len() >= self.slot_count);
        let entry = self.mapping[self.offsets[function_index]..].as_ptr();
        // SAFETY: `entry` is a function that Cranelift compiled with this signature and the host's calling convention. It
        // accesses only slots of its program. A computed index is in range because every writer of a slot keeps the value
        // within the possible ones of its node, for which each table and memory column is sized.
        unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut u64)>(entry)(state.as_mut_ptr()) }
    }

    pub fn count_bytes(&self) -> usize {
        self.mapping.len()
    }
}
