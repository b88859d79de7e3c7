//! Converts a memory of one word to a register, as firtool does. Such a memory gets no module and no SRAM macro.

use rustc_hash::FxHashMap;

use crate::{Memory, MemoryPort, MemoryWrite, Module, Node, Origin, ReadUnderWrite, Register, Value};

/// Converts each eligible memory of `module` to a register. Returns `true` if there was one, which leaves `module` raw.
pub fn convert_single_word_memories(module: &mut Module) -> bool {
    let mut read_data = FxHashMap::default();
    for id in module.memories.keys() {
        let Some(clock) = find_register_clock(&module.memories[id]) else { continue };
        let memory = module.memories[id].clone();
        let mut builder = WordBuilder { module, memory: &memory, clock };
        let word = builder.build_word();
        for (index, port) in (0..).zip(&memory.ports).filter(|(_, port)| port.has_read_data()) {
            read_data.insert((id, index), builder.build_read(port, word));
        }
        // DCE removes a memory that has no ports.
        module.memories[id].ports.clear();
    }
    if read_data.is_empty() {
        return false;
    }
    for node in module.nodes.values_mut() {
        if let Node::ReadData(id, index) = *node
            && let Some(&data) = read_data.get(&(id, index))
        {
            *node = Node::Wire(data);
        }
    }
    true
}

/// Returns the clock of the register for `memory`, or `None` unless it has one word and all clocked ports share a clock.
fn find_register_clock(memory: &Memory) -> Option<Value> {
    if memory.depth != 1 || memory.keep || memory.init_file.is_some() {
        return None;
    }
    let clock = memory.ports.iter().find(|port| port.write.is_some())?.clock;
    let is_clocked = |port: &&MemoryPort| port.write.is_some() || memory.read_latency > 0;
    memory.ports.iter().filter(is_clocked).all(|port| port.clock == clock).then_some(clock)
}

/// Appends the logic that replaces one memory.
struct WordBuilder<'a> {
    module: &'a mut Module,
    memory: &'a Memory,
    clock: Value,
}

impl WordBuilder<'_> {
    /// Returns the register that holds the word. A later write port has priority.
    fn build_word(&mut self) -> Value {
        let memory = self.memory;
        let word = self.build_register(memory.width, memory.origin);
        let mut next = word;
        for port in &memory.ports {
            if let Some(write) = port.write {
                next = self.build_write(port, write, next);
            }
        }
        self.set_next_value(word, next);
        word
    }

    /// Returns `previous` with the bits replaced that `port` writes.
    fn build_write(&mut self, port: &MemoryPort, write: MemoryWrite, previous: Value) -> Value {
        let Memory { width, mask_granularity, write_latency, .. } = *self.memory;
        let mut enable = self.build_node(Node::Not(port.address), 1);
        for condition in [port.enable].into_iter().chain(port.write_mode) {
            enable = self.build_node(Node::And(enable, condition), 1);
        }
        let data = self.build_delay(write.data, write_latency - 1, "write_data");
        let mut lanes = Vec::new();
        for lane in (0..width / mask_granularity).rev() {
            let mask_bit = self.build_node(Node::Extract(write.mask, lane), 1);
            let is_written = self.build_node(Node::And(enable, mask_bit), 1);
            let is_written = self.build_delay(is_written, write_latency - 1, "write_en");
            let new_bits = self.build_node(Node::Extract(data, lane * mask_granularity), mask_granularity);
            let old_bits = self.build_node(Node::Extract(previous, lane * mask_granularity), mask_granularity);
            lanes.push(self.build_node(Node::Mux(is_written, new_bits, old_bits), mask_granularity));
        }
        if let [lane] = lanes[..] {
            return lane;
        }
        let operands = self.module.push_list(lanes);
        self.build_node(Node::Concat(operands), width)
    }

    /// Returns the read data of `port`. Only a read of the old word needs a pipeline.
    fn build_read(&mut self, port: &MemoryPort, word: Value) -> Value {
        let Memory { width, read_latency, read_under_write, .. } = *self.memory;
        if read_latency == 0 || read_under_write != ReadUnderWrite::Old {
            return word;
        }
        let mut enable = port.enable;
        if let Some(write_mode) = port.write_mode {
            let is_read = self.build_node(Node::Not(write_mode), 1);
            enable = self.build_node(Node::And(enable, is_read), 1);
        }
        let sampled = self.build_pipeline_register(width, "read_data");
        let next = self.build_node(Node::Mux(enable, word, sampled), width);
        self.set_next_value(sampled, next);
        self.build_delay(sampled, read_latency - 1, "read_data")
    }

    /// Returns `value` delayed by `cycle_count` registers, whose names end in `suffix`.
    fn build_delay(&mut self, mut value: Value, cycle_count: u32, suffix: &str) -> Value {
        for _ in 0..cycle_count {
            let register = self.build_pipeline_register(self.module.width(value), suffix);
            self.set_next_value(register, value);
            value = register;
        }
        value
    }

    fn build_pipeline_register(&mut self, width: u32, suffix: &str) -> Value {
        let name = format!("{}_{suffix}", &self.module.texts[self.memory.origin.name]);
        let name = self.module.texts.add_string(&name);
        self.build_register(width, Origin { name, ..self.memory.origin })
    }

    /// Appends a register that holds its value until [`WordBuilder::set_next_value`] is called.
    fn build_register(&mut self, width: u32, origin: Origin) -> Value {
        let value = self.module.push_node(Node::Register(self.module.registers.next_key()), width, origin);
        self.module.registers.push(Register {
            value,
            clock: self.clock,
            next: value,
            reset: None,
            layer: self.memory.layer,
            keep: false,
            keep_declaration: false,
        });
        value
    }

    fn set_next_value(&mut self, register: Value, next: Value) {
        if let Node::Register(id) = self.module.nodes[register] {
            self.module.registers[id].next = next;
        }
    }

    fn build_node(&mut self, node: Node, width: u32) -> Value {
        self.module.push_node(node, width, Origin { location: self.memory.origin.location, ..Origin::default() })
    }
}
