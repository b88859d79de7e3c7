//! Reduces every memory to combinational read ports and single-cycle write ports, with registers for the latencies.

use rustc_hash::FxHashMap;

use crate::{Bits, MemoryId, MemoryPort, MemoryWrite, Module, Node, Origin, ReadUnderWrite, Register, Value};

/// Builds the pipeline of one memory port.
struct PortPipeline<'a> {
    module: &'a mut Module,
    clock: Value,
}

/// Rewrites the memories of `module`, which is raw afterwards.
///
/// Each port then either reads or writes, and each read port is always enabled. A disabled read gives zero, or data if
/// `ignore_read_enable` is set. Write ports keep their order.
pub fn lower_memory_latencies(module: &mut Module, ignore_read_enable: bool) {
    let old_values = module.nodes.keys();
    let mut read_results = FxHashMap::default();
    for id in module.memories.keys() {
        for (port_index, port) in (0..).zip(std::mem::take(&mut module.memories[id].ports)) {
            let mut pipeline = PortPipeline { module, clock: port.clock };
            if port.has_read_data() {
                read_results
                    .insert(Node::ReadData(id, port_index), pipeline.add_read_port(id, port, ignore_read_enable));
            }
            if let Some(write) = port.write {
                pipeline.add_write_port(id, port, write);
            }
        }
        module.memories[id].read_latency = 0;
        module.memories[id].write_latency = 1;
    }
    for value in old_values {
        if let node @ Node::ReadData(..) = module.nodes[value] {
            module.nodes[value] = Node::Wire(read_results[&node]);
        }
    }
}

impl PortPipeline<'_> {
    fn push_node(&mut self, node: Node, width: u32) -> Value {
        self.module.push_node(node, width, Origin::default())
    }

    /// Returns `source` after `cycle_count` rising edges. The first stage loads only while `enable` is set.
    fn delay_value(&mut self, mut source: Value, cycle_count: u32, mut enable: Option<Value>) -> Value {
        let width = self.module.width(source);
        for _ in 0..cycle_count {
            let value = self.push_node(Node::Register(self.module.registers.next_key()), width);
            let next = enable.take().map_or(source, |enable| self.push_node(Node::Mux(enable, source, value), width));
            self.module.registers.push(Register {
                value,
                clock: self.clock,
                next,
                reset: None,
                layer: None,
                keep: false,
                keep_declaration: false,
            });
            source = value;
        }
        source
    }

    /// Adds the reading half of `port` to the memory `id`, and returns its data.
    fn add_read_port(&mut self, id: MemoryId, port: MemoryPort, ignore_read_enable: bool) -> Value {
        let mut enable = port.enable;
        if let Some(write_mode) = port.write_mode {
            let read_mode = self.push_node(Node::Not(write_mode), 1);
            enable = self.push_node(Node::And(enable, read_mode), 1);
        }
        let memory = &self.module.memories[id];
        let width = memory.width;
        let latency = memory.read_latency;
        let data_latency = if memory.read_under_write == ReadUnderWrite::Old { latency } else { 0 };

        let address = self.delay_value(port.address, latency - data_latency, Some(enable));
        let always = self.module.push_constant(&true.into());
        let ports = &mut self.module.memories[id].ports;
        let port_index = ports.len() as u32;
        ports.push(MemoryPort { clock: port.clock, enable: always, address, write: None, write_mode: None });
        let word = self.push_node(Node::ReadData(id, port_index), width);
        let data = self.delay_value(word, data_latency, Some(enable));
        if ignore_read_enable {
            return data;
        }
        let is_valid = self.delay_value(enable, latency, None);
        let zero = self.module.push_constant(&Bits::zero(width));
        self.push_node(Node::Mux(is_valid, data, zero), width)
    }

    /// Adds the writing half of `port` to the memory `id`.
    fn add_write_port(&mut self, id: MemoryId, port: MemoryPort, write: MemoryWrite) {
        let enable = port.write_mode.map_or(port.enable, |mode| self.push_node(Node::And(port.enable, mode), 1));
        let cycle_count = self.module.memories[id].write_latency - 1;
        let [enable, address, data, mask] =
            [enable, port.address, write.data, write.mask].map(|value| self.delay_value(value, cycle_count, None));
        let write = Some(MemoryWrite { data, mask });
        self.module.memories[id].ports.push(MemoryPort { clock: port.clock, enable, address, write, write_mode: None });
    }
}
