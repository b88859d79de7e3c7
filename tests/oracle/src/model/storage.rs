//! The state of a memory, and the reads and writes whose results the specification leaves undefined.

use std::collections::VecDeque;
use std::ops::Range;

use ethnum::I256;

use super::Value;
use super::netlist::{Memory, MemoryPort};
use crate::circuit::ReadUnderWrite;

/// A read request in the latency pipeline.
#[derive(Clone)]
struct Read {
    word: usize,
    tick: usize,
    /// The value of the word when the read was requested.
    old: Vec<Value>,
}

/// A write request whose enable is 1 or undefined.
struct Write {
    /// The addresses that it may write.
    words: Range<usize>,
    /// The data and the mask bit of each leaf, or `None` if the port's enable or address is undefined.
    leaves: Option<Vec<(Value, Value)>>,
}

/// The state of one memory.
pub struct Storage<'a> {
    memory: &'a Memory,
    words: Vec<Vec<Value>>,
    /// For each word, the first tick in which no write requested so far is active.
    first_idle_tick: Vec<usize>,
    /// For each port, its pending reads, oldest first.
    reads: Vec<VecDeque<Option<Read>>>,
    /// The pending writes, grouped by tick, oldest first.
    writes: VecDeque<Vec<Write>>,
    ticks: usize,
    /// Whether the clock has been undefined, after which every read is undefined.
    is_undefined: bool,
}

impl<'a> Storage<'a> {
    /// Returns the state of `memory` at time zero, when the contents of its write pipeline are undefined.
    pub fn new(memory: &'a Memory) -> Self {
        Self {
            memory,
            words: memory.initial_words.clone(),
            first_idle_tick: vec![0; memory.depth],
            reads: vec![vec![None; memory.read_latency].into(); memory.ports.len()],
            writes: (1..memory.write_latency).map(|_| vec![Write { words: 0..memory.depth, leaves: None }]).collect(),
            ticks: 0,
            is_undefined: false,
        }
    }

    /// Returns the address of `port` if it is defined and in range, and `enable` is 1.
    fn get_address(&self, port: &MemoryPort, enable: Value, values: &[Value]) -> Option<usize> {
        let address = usize::try_from(values[port.address]?).ok()?;
        (enable? == 1 && address < self.memory.depth).then_some(address)
    }

    /// Returns the current value of one `leaf` of the read data of `port`.
    pub fn read_leaf(&self, port: usize, leaf: usize, values: &[Value]) -> Value {
        if self.is_undefined {
            return None;
        }
        let Some(oldest) = self.reads[port].front() else {
            let port = &self.memory.ports[port];
            return self.words[self.get_address(port, values[port.reading], values)?][leaf];
        };
        let read = oldest.as_ref()?;
        match self.memory.read_under_write {
            ReadUnderWrite::Old => read.old[leaf],
            ReadUnderWrite::Undefined if self.first_idle_tick[read.word] > read.tick => None,
            ReadUnderWrite::New | ReadUnderWrite::Undefined => self.words[read.word][leaf],
        }
    }

    /// Clears every word if the full reset is asserted in `values`. Returns `true` if it is.
    pub fn apply_reset(&mut self, values: &[Value]) -> bool {
        let is_asserted = self.memory.reset.is_some_and(|reset| values[reset] == Some(I256::ONE));
        if is_asserted {
            for word in &mut self.words {
                word.fill(Some(I256::ZERO));
            }
        }
        is_asserted
    }

    /// Samples the ports from `values` and advances the pending requests, if `rising_edges` has an edge of the clock.
    pub fn apply_clock_edge(&mut self, values: &[Value], rising_edges: &[Option<bool>]) {
        let Some(first_port) = self.memory.ports.first() else { return };
        self.is_undefined |= rising_edges[first_port.clock].is_none();
        if rising_edges[first_port.clock] != Some(true) {
            return;
        }
        let mut writes = Vec::new();
        for (index, port) in self.memory.ports.iter().enumerate() {
            let word = self.get_address(port, values[port.reading], values);
            self.reads[index].push_back(word.map(|word| Read {
                word,
                tick: self.ticks,
                old: self.words[word].clone(),
            }));
            self.reads[index].pop_front();
            if values[port.writing] != Some(I256::ZERO) {
                let leaves = port.written.iter().map(|&(data, mask)| (values[data], values[mask]));
                let write = match self.get_address(port, values[port.writing], values) {
                    Some(word) => Write { words: word..word + 1, leaves: Some(leaves.collect()) },
                    None => Write { words: 0..self.memory.depth, leaves: None },
                };
                self.first_idle_tick[write.words.clone()].fill(self.ticks + self.memory.write_latency);
                writes.push(write);
            }
        }
        self.writes.push_back(writes);
        let completed_writes = self.writes.pop_front().unwrap_or_default();
        self.commit_writes(&completed_writes);
        self.apply_reset(values);
        self.ticks += 1;
    }

    fn commit_writes(&mut self, writes: &[Write]) {
        for (address, word) in self.words.iter_mut().enumerate() {
            let mut matching_writes = writes.iter().filter(|write| write.words.contains(&address));
            match (matching_writes.next(), matching_writes.next()) {
                (None, _) => {}
                (Some(Write { leaves: Some(leaves), .. }), None) => {
                    for (stored, &(data, mask)) in word.iter_mut().zip(leaves) {
                        *stored = mask.and_then(|mask| if mask == 1 { data } else { *stored });
                    }
                }
                _ => word.fill(None),
            }
        }
    }
}
