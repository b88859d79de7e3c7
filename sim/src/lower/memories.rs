//! Lowers memories with combinational reads and single-cycle writes.

use cranelift_entity::EntityRef;
use fircone_hw::{Memory, MemoryId, MemoryWrite};

use super::{WordLowering, WordNodes};
use crate::graph::{ActionKind, StorageId, Trigger};
use crate::runtime::{HostFunctionBody, Storage, StorageLayout};
use crate::word_list::{count_words, get_word_mask};

/// A memory with more slots than this is sparse.
const MAX_DENSE_SLOTS_PER_MEMORY: u64 = 1 << 22;
/// Once dense memories have this many slots in all, the rest are sparse. Generated code uses 32-bit byte offsets.
const MAX_DENSE_SLOTS: u64 = 1 << 26;

impl WordLowering<'_> {
    /// Creates the storage of each memory, with the memory's index.
    pub(super) fn declare_memories(&mut self) {
        for memory in self.module.memories.values() {
            let base = self.builder.graph.memory_slot_count;
            // A column has a slot for every address, so that a read needs no range check.
            let column_length = 1u64.checked_shl(memory.get_address_width()).unwrap_or(u64::MAX);
            let slot_count = column_length.saturating_mul(count_words(memory.width) as u64);
            let layout = if slot_count <= MAX_DENSE_SLOTS_PER_MEMORY && u64::from(base) < MAX_DENSE_SLOTS {
                self.builder.graph.memory_slot_count += slot_count as u32;
                StorageLayout::Dense { base, column_length: column_length as u32 }
            } else {
                StorageLayout::Sparse(Default::default())
            };
            self.host.storages.push(Storage {
                name: self.module.texts[memory.origin.name].to_owned(),
                is_preserved: memory.keep || memory.init_file.is_some(),
                depth: memory.depth,
                width: memory.width,
                init_file: memory.init_file.clone(),
                version: self.builder.add_state(u64::MAX, false),
                seed: None,
                layout,
            });
        }
    }

    pub(super) fn lower_memory_read(&mut self, id: MemoryId, port_index: u32) -> WordNodes {
        let memory = &self.module.memories[id];
        let address = self.get_word(memory.ports[port_index as usize].address);
        let storage_id = StorageId::new(id.index());
        let storage = &self.host.storages[storage_id];
        let version = self.builder.get_state_node(storage.version);
        let StorageLayout::Dense { base, column_length } = storage.layout else {
            let body = HostFunctionBody::ReadMemory(storage_id);
            return self.build_host_call(body, &[address, version], vec![64; 2], memory.width).1;
        };
        let mut words = WordNodes::new();
        for column in 0..count_words(memory.width) {
            let column_base = base + column as u32 * column_length;
            let mask = get_word_mask(memory.width, column);
            words.push(self.builder.build_memory_read(column_base, address, version, mask));
        }
        words
    }

    pub(super) fn lower_memory_writes(&mut self) {
        for (id, memory) in &self.module.memories {
            for port in &memory.ports {
                let Some(write) = port.write else { continue };
                let mut operands = vec![self.get_word(port.address)];
                for (column, bit_mask) in self.expand_write_mask(memory, write).into_iter().enumerate() {
                    operands.extend([self.value_words[write.data][column], bit_mask]);
                }
                let trigger = Trigger::RisingEdge(self.get_word(port.clock));
                let kind = ActionKind::WriteMemory(StorageId::new(id.index()));
                self.add_action(trigger, self.get_word(port.enable), operands, kind);
            }
        }
    }

    /// Returns the mask of `write` with one bit for each bit of a memory word.
    fn expand_write_mask(&mut self, memory: &Memory, write: MemoryWrite) -> WordNodes {
        if memory.mask_granularity == 1 {
            return self.value_words[write.mask].clone();
        }
        let mut bit_mask = self.builder.build_zeros(memory.width);
        for lane_index in 0..memory.width / memory.mask_granularity {
            let lane_enable = self.builder.build_bit(&self.value_words[write.mask], lane_index);
            let lane_mask = self.builder.build_bit_replication(lane_enable, memory.mask_granularity);
            self.builder.insert_bits(&mut bit_mask, &lane_mask, lane_index * memory.mask_granularity);
        }
        bit_mask
    }
}
