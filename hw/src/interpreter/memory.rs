//! The simulation state of a memory: its words, and the read and write pipelines of its ports.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::{Bits, Memory, MemoryPort, ReadUnderWrite, Value};

/// One memory of one scope. An undefined word reads as zero.
pub struct MemoryState<'a> {
    memory: &'a Memory,
    words: FxHashMap<u64, Bits>,
    /// For each port, the read requests of its latest clock edges, oldest first. `None` is an edge without a request.
    reads: Vec<VecDeque<Option<PendingRead>>>,
    /// For each port, the write requests, in the same form.
    writes: Vec<VecDeque<Option<PendingWrite>>>,
}

struct PendingRead {
    address: u64,
    /// The word as it was when the read began.
    old_data: Bits,
}

struct PendingWrite {
    address: u64,
    data: Bits,
    mask: Bits,
}

impl<'a> MemoryState<'a> {
    /// Creates the state of `memory` with every word zero.
    pub fn new(memory: &'a Memory) -> MemoryState<'a> {
        let reads = memory.ports.iter().map(|_| VecDeque::new()).collect();
        let writes = memory.ports.iter().map(|_| VecDeque::new()).collect();
        MemoryState { memory, words: FxHashMap::default(), reads, writes }
    }

    /// Stores `words` from address 0, truncated or zero-extended to the memory's width.
    pub fn load_words(&mut self, words: &[Bits]) {
        for (address, word) in (0..self.memory.depth).zip(words) {
            self.words.insert(address, word.extract_bits(0, self.memory.width));
        }
    }

    /// Returns the current read data of the port `port_index`. `get_value` returns the value of a node of the module.
    pub fn get_read_data<'v>(&self, port_index: usize, get_value: impl Fn(Value) -> &'v Bits) -> Bits {
        let reads = &self.reads[port_index];
        let latency = self.memory.read_latency as usize;
        match reads.front() {
            _ if latency == 0 => self.read_word(get_enabled_address(&self.memory.ports[port_index], false, get_value)),
            Some(Some(read)) if reads.len() == latency => match self.memory.read_under_write {
                ReadUnderWrite::Old => read.old_data.clone(),
                ReadUnderWrite::New | ReadUnderWrite::Undefined => self.read_word(Some(read.address)),
            },
            _ => self.read_word(None),
        }
    }

    /// Advances the pipeline of each port whose clock `has_rising_edge`. Returns `true` if there is such a port.
    pub fn advance_clock<'v>(
        &mut self,
        has_rising_edge: impl Fn(Value) -> bool,
        get_value: impl Fn(Value) -> &'v Bits + Copy,
    ) -> bool {
        let memory = self.memory;
        let clocked_ports = memory.ports.iter().enumerate().filter(|(_, port)| has_rising_edge(port.clock));
        for (index, port) in clocked_ports.clone().filter(|(_, port)| port.has_read_data()) {
            let read = get_enabled_address(port, false, get_value)
                .map(|address| PendingRead { address, old_data: self.read_word(Some(address)) });
            self.reads[index].push_back(read);
            if self.reads[index].len() > memory.read_latency as usize {
                self.reads[index].pop_front();
            }
        }
        for (index, port) in clocked_ports.clone() {
            let Some(write) = port.write else { continue };
            let make_request = |address| PendingWrite {
                address,
                data: get_value(write.data).clone(),
                mask: get_value(write.mask).clone(),
            };
            self.writes[index].push_back(get_enabled_address(port, true, get_value).map(make_request));
            if self.writes[index].len() == memory.write_latency as usize
                && let Some(Some(write)) = self.writes[index].pop_front()
            {
                self.apply_write(&write);
            }
        }
        clocked_ports.count() > 0
    }

    fn read_word(&self, address: Option<u64>) -> Bits {
        address.and_then(|address| self.words.get(&address)).cloned().unwrap_or(Bits::zero(self.memory.width))
    }

    fn apply_write(&mut self, write: &PendingWrite) {
        if write.address < self.memory.depth {
            let mut mask = Bits::zero(0);
            for index in 0..write.mask.width() {
                let lane_mask = write.mask.extract_bits(index, 1).replicate_to_width(self.memory.mask_granularity);
                mask = lane_mask.concat_with(&mask);
            }
            let unwritten_bits = &self.read_word(Some(write.address)) & &!&mask;
            self.words.insert(write.address, &unwritten_bits | &(&write.data & &mask));
        }
    }
}

/// Returns the address of `port` if it is enabled for a write (if `is_write`) or for a read (otherwise).
fn get_enabled_address<'v>(port: &MemoryPort, is_write: bool, get_value: impl Fn(Value) -> &'v Bits) -> Option<u64> {
    let is_enabled = get_value(port.enable).is_bit_set(0)
        && port.write_mode.is_none_or(|mode| get_value(mode).is_bit_set(0) == is_write);
    if is_enabled { get_value(port.address).to_u64() } else { None }
}
