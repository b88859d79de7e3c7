//! Lowers `mem`, `cmem` and `smem` declarations. The leaves of an element are packed into one word.
//!
//! A CHIRRTL memory (`cmem` or `smem`) has its ports declared by separate `mport` statements. Their directions, enables
//! and masks are inferred from their uses, so they are added to the memory at the end of the module.

use std::cmp::Reverse;

use fircone_base::{Code, StringId};
use fircone_hw::{self as hw, MAX_WIDTH, MemoryId, MemoryWrite, Node, Value};
use rustc_hash::FxHashMap;

use super::barriers::Barriers;
use super::context::LoweringContext;
use super::error_reporter::ErrorReporter;
use super::last_connect::Driver;
use super::memory_registers::is_memory_reset;
use super::raw_builder::RawBuilder;
use super::slots::{MemoryPortUse, SlotRef, SlotTable};
use super::when_tree::WhenBlockId;
use crate::ir::{Memory, MemoryPortKind, Module, OpId, OpKind, VersionGate};

/// The parts of a module's lowering state that memories use.
pub(super) struct MemoryLowering<'b, 'a> {
    pub(super) context: &'a LoweringContext<'a>,
    pub(super) builder: &'b mut RawBuilder,
    pub(super) slots: &'b mut SlotTable,
    pub(super) chirrtl: &'b mut ChirrtlMemories,
    pub(super) barriers: &'b mut Barriers,
    pub(super) errors: &'b mut ErrorReporter<'a>,
}

/// The CHIRRTL memories of one module.
pub(super) struct ChirrtlMemories {
    memories: FxHashMap<OpId, ChirrtlMemory>,
    ports: Vec<ChirrtlPort>,
    /// The blocks that drive each signal that is the address of an `mport`. They enable a synchronous read.
    address_blocks: FxHashMap<OpId, Vec<WhenBlockId>>,
    /// The read enables built so far, keyed by address signal and the memory's declaring block.
    read_enables: FxHashMap<(OpId, WhenBlockId), Value>,
}

#[derive(Clone)]
struct ChirrtlMemory {
    banks: Vec<MemoryBank>,
    /// The width of each leaf of an element.
    leaf_widths: Vec<u32>,
    declaring_block: WhenBlockId,
}

/// A HW memory that holds some or all leaves of each element of a FIRRTL memory.
#[derive(Clone)]
struct MemoryBank {
    memory: MemoryId,
    /// The leaves in a word, least significant first.
    leaf_indices: Vec<u32>,
}

/// An `mport`.
struct ChirrtlPort {
    op: OpId,
    /// The index into [`SlotTable::memory_port_uses`].
    index: u32,
    location: StringId,
    banks: Vec<BankAccess>,
    memory_block: WhenBlockId,
    port_block: WhenBlockId,
    address_op: OpId,
    address: Value,
    clock: Value,
}

/// The data signals of an `mport` for one bank.
struct BankAccess {
    memory: MemoryId,
    /// A placeholder for the word that is read.
    read_data: Value,
    write: MemoryWrite,
}

/// Returns the key that orders the ports of a memory from lowest to highest write priority.
///
/// FIRRTL leaves the result of two writes to one word undefined, but designs depend on it. As in firtool, the port whose
/// name sorts first has priority.
fn get_port_sort_key(name: &str) -> Reverse<&str> {
    Reverse(name)
}

/// Returns the entry for `memory` in `settings`, which is sorted by operation.
fn find_memory_setting<T>(settings: &[(OpId, T)], memory: OpId) -> Option<&T> {
    settings.binary_search_by_key(&memory, |&(op, _)| op).ok().map(|index| &settings[index].1)
}

impl ChirrtlMemories {
    pub(super) fn new(module: &Module) -> ChirrtlMemories {
        let is_signal =
            |op: &OpId| matches!(module.get_op_kind(*op), OpKind::Wire | OpKind::Register { .. } | OpKind::Node(_));
        let addresses = module.body.memory_ports.iter().map(|port| port.address).filter(is_signal);
        ChirrtlMemories {
            memories: FxHashMap::default(),
            ports: Vec::new(),
            read_enables: FxHashMap::default(),
            address_blocks: addresses.map(|op| (op, Vec::new())).collect(),
        }
    }

    /// Records that `signal` is driven in `block`, if `signal` is the address of an `mport`.
    pub(super) fn record_address_driver(&mut self, signal: OpId, block: WhenBlockId) {
        if let Some(blocks) = self.address_blocks.get_mut(&signal) {
            blocks.push(block);
        }
    }
}

impl MemoryLowering<'_, '_> {
    /// Lowers the declaration `op` of the memory with `memory_index`.
    pub(super) fn lower_memory(&mut self, op: OpId, memory_index: u32) {
        let context = self.context;
        let memory = &context.source.body.memories[memory_index as usize];
        let mut leaf_widths = Vec::new();
        context
            .types
            .visit_leaves(context.source.get_type(op), |leaf| leaf_widths.push(context.get_leaf_width(op, leaf)));
        if let Some(port_kinds) = &memory.port_kinds {
            self.lower_memory_with_ports(op, memory, port_kinds, &leaf_widths);
        } else {
            let banks = self.add_memory_banks(op, memory, &leaf_widths);
            let declaring_block = self.slots.get_current_block();
            self.chirrtl.memories.insert(op, ChirrtlMemory { banks, leaf_widths, declaring_block });
        }
    }

    /// Lowers a `mem`, whose type is a bundle of its ports with leaves of `leaf_widths`.
    fn lower_memory_with_ports(
        &mut self,
        op: OpId,
        memory: &Memory,
        port_kinds: &[MemoryPortKind],
        leaf_widths: &[u32],
    ) {
        let types = self.context.types;
        let element_leaf_count = types.get_leaf_count(memory.element_type);
        let layouts = port_kinds.iter().map(|kind| kind.get_port_layout(element_leaf_count));
        let fields = types.get_fields(self.context.source.get_type(op)).into_iter().flatten();
        let mut ports: Vec<_> = fields.zip(layouts).collect();
        let Some((_, first_layout)) = ports.first() else { return };
        let data_index = first_layout.read_data_index.or(first_layout.write_data_index).unwrap_or(0);
        let element_widths = &leaf_widths[data_index as usize..][..element_leaf_count as usize];
        let banks = self.add_memory_banks(op, memory, element_widths);
        let start_index = self.slots.get_next_index();
        self.add_port_slots(op, leaf_widths);
        ports.sort_by_key(|&((name, _), _)| get_port_sort_key(name));
        for bank in banks {
            for (port_index, &((_, field), layout)) in (0..).zip(&ports) {
                let port_start = start_index + field.first_leaf_index;
                let [address, enable, clock] = [0, 1, 2].map(|leaf_index| self.slots[port_start + leaf_index].value);
                let write = layout.write_data_index.map(|data_index| {
                    let data = self.collect_bank_values(&bank, port_start + data_index);
                    let masks = self.collect_bank_values(&bank, port_start + data_index + element_leaf_count);
                    self.pack_write_data(bank.memory, data, &masks)
                });
                let write_mode = layout.write_mode_index.map(|leaf_index| self.slots[port_start + leaf_index].value);
                let hw_memory = &mut self.builder.module.memories[bank.memory];
                hw_memory.ports.push(hw::MemoryPort { clock, enable, address, write, write_mode });
                let word_width = hw_memory.width;
                if let Some(data_index) = layout.read_data_index {
                    let word = self.builder.push_node(Node::ReadData(bank.memory, port_index), word_width);
                    self.unpack_read_data(word, &bank, element_widths, port_start + data_index);
                }
            }
        }
    }

    /// Adds a slot for each leaf of the ports of the `mem` `op`: a sink for an input, and zero for read data.
    fn add_port_slots(&mut self, op: OpId, leaf_widths: &[u32]) {
        let context = self.context;
        let is_dont_touch = |leaf_index| context.preserved_leaves.is_dont_touch(op, leaf_index);
        // An annotation on the whole memory preserves its contents, not the signals of its ports.
        let is_whole_memory_preserved = (0..context.get_leaf_count(op)).all(is_dont_touch);
        context.types.visit_leaves(context.source.get_type(op), |leaf| {
            let width = leaf_widths[leaf.index as usize];
            if width == 0 || !leaf.is_flipped {
                return self.slots.add_source(self.builder.build_zero(width));
            }
            let mut input = self.builder.build_placeholder(width, StringId::EMPTY);
            if !is_whole_memory_preserved && is_dont_touch(leaf.index) {
                input =
                    self.barriers.add_barrier(input, &context.flatten_leaf_name(op, leaf.index), None, self.builder);
            }
            self.slots.add_placeholder_sink(op, input, self.builder);
        });
    }

    /// Adds the HW memories for the declaration `op`: a single one, or one for each leaf of an element.
    fn add_memory_banks(&mut self, op: OpId, memory: &Memory, leaf_widths: &[u32]) -> Vec<MemoryBank> {
        let context = self.context;
        let name = context.source.get_name(op);
        // An initialization file holds whole words.
        let is_loaded = find_memory_setting(&context.source.annotations.dedup_key.memory_contents, op).is_some();
        // A single word becomes registers, which are then named after its leaves. If its name is kept, it
        // becomes one register of that name.
        let is_single_word = memory.depth == 1
            && memory.read_latency == 0
            && !context.preserved_leaves.has_dont_touch(op)
            && !context.is_declaration_kept(op);
        let is_reset = is_memory_reset(context, memory.read_latency, is_loaded);
        let is_named_after_leaf =
            leaf_widths.len() == 1 && !context.declarations.version.has(VersionGate::SINGLE_LEAF_MEMORY_KEEPS_NAME);
        let is_split =
            is_named_after_leaf || (!is_loaded && (context.options.split_memories || is_single_word || is_reset));
        let mut banks = Vec::new();
        if is_split {
            context.types.visit_named_leaves(memory.element_type, Some(name), &mut String::new(), |leaf, name| {
                if let Some(memory) = self.add_memory(op, memory, name, &[leaf_widths[leaf.index as usize]]) {
                    banks.push(MemoryBank { memory, leaf_indices: vec![leaf.index] });
                }
            });
        } else if let Some(id) = self.add_memory(op, memory, name, leaf_widths) {
            banks.push(MemoryBank { memory: id, leaf_indices: self.get_word_leaf_order(memory) });
        }
        banks
    }

    /// Returns the leaf indices of a word, least significant first. An initialization file must use the same order.
    ///
    /// The first field of a bundle is most significant from FIRRTL 4.1.0, and least significant in earlier versions.
    fn get_word_leaf_order(&self, memory: &Memory) -> Vec<u32> {
        let types = self.context.types;
        if self.context.declarations.has_legacy_memory_packing() {
            return (0..types.get_leaf_count(memory.element_type)).collect();
        }
        types.get_packed_leaf_order(memory.element_type).into_iter().rev().map(|(leaf_index, _)| leaf_index).collect()
    }

    /// Adds a HW memory without ports. Returns `None` if the sum of `leaf_widths` is zero or exceeds the width limit.
    fn add_memory(&mut self, op: OpId, memory: &Memory, name: &str, leaf_widths: &[u32]) -> Option<MemoryId> {
        let width: u64 = leaf_widths.iter().copied().map(u64::from).sum();
        if width > MAX_WIDTH.into() {
            let message = format!("expected a memory element of at most {MAX_WIDTH} bits, found {width} bits");
            let error = self.context.make_error(op, Code::Limit, message);
            self.errors.report_operand_error(op, error.with_help("use a deeper memory with narrower elements"));
            return None;
        }
        if width == 0 {
            return None;
        }
        let annotations = &self.context.source.annotations.dedup_key;
        let memory = hw::Memory {
            origin: self.builder.make_origin(name),
            depth: memory.depth,
            width: width as u32,
            mask_granularity: leaf_widths.iter().copied().fold(0, num_integer::gcd),
            read_latency: memory.read_latency,
            write_latency: memory.write_latency,
            read_under_write: memory.read_under_write,
            ports: Vec::new(),
            init_file: find_memory_setting(&annotations.memory_contents, op).cloned(),
            prefix: find_memory_setting(&annotations.memory_prefixes, op).cloned().unwrap_or_default(),
            macro_conventions: self.get_macro_conventions(memory),
            layer: self.builder.layer,
            keep: self.context.options.preserve_memories || self.context.preserved_leaves.has_dont_touch(op),
            symbol: self.context.get_symbol(op, 0).into(),
        };
        Some(self.builder.module.memories.push(memory))
    }

    /// Returns the conventions for replacing `memory` in the firtool release that goes with the circuit's version.
    fn get_macro_conventions(&self, memory: &Memory) -> hw::MacroConventions {
        if memory.read_latency == 0 {
            return hw::MacroConventions::default();
        }
        let version = self.context.declarations.version;
        hw::MacroConventions {
            names_instance_after_macro: !version.has(VersionGate::MACRO_INSTANCE_NAMED_AFTER_MEMORY),
            omits_read_under_write: !version.has(VersionGate::READ_UNDER_WRITE_IN_CONF),
            requires_unit_latency: !version.has(VersionGate::MACROS_OF_ANY_LATENCY),
            shares_only_in_dut: !version.has(VersionGate::MACROS_SHARED_OUTSIDE_DUT),
        }
    }

    /// Returns the values of the leaves in `bank`, for the element whose slots begin at `start_index`.
    fn collect_bank_values(&self, bank: &MemoryBank, start_index: u32) -> Vec<Value> {
        bank.leaf_indices.iter().map(|leaf_index| self.slots[start_index + leaf_index].value).collect()
    }

    /// Packs one value of `data` and one bit of `masks` for each leaf, least significant first, into a word and its mask.
    fn pack_write_data(&mut self, memory: MemoryId, mut data: Vec<Value>, masks: &[Value]) -> MemoryWrite {
        let granularity = self.builder.module.memories[memory].mask_granularity;
        let mut mask_parts = Vec::with_capacity(masks.len());
        for (&value, &mask_bit) in data.iter().zip(masks).rev() {
            mask_parts.push(self.builder.build_replicate(mask_bit, self.builder.get_width(value) / granularity));
        }
        data.reverse();
        MemoryWrite { data: self.builder.build_concat(&data), mask: self.builder.build_concat(&mask_parts) }
    }

    /// Sets each leaf in `bank` to its bits of `word`, for the element whose slots begin at `start_index`.
    fn unpack_read_data(&mut self, word: Value, bank: &MemoryBank, leaf_widths: &[u32], start_index: u32) {
        let mut low_bit = 0;
        for &leaf_index in &bank.leaf_indices {
            let width = leaf_widths[leaf_index as usize];
            self.slots[start_index + leaf_index].value = self.builder.build_extract(word, low_bit, width);
            low_bit += width;
        }
    }

    /// Lowers the `mport` `op`, which has `port_index` in the source, and returns a reference to its data.
    pub(super) fn lower_memory_port(&mut self, op: OpId, port_index: u32) -> SlotRef {
        let context = self.context;
        let port = context.source.body.memory_ports[port_index as usize];
        let address = self.slots.read_leaf(port.address, 0, self.builder);
        let clock = self.slots.read_leaf(port.clock, 0, self.builder);
        let memory = self.chirrtl.memories[&port.memory].clone();
        let index = self.slots.memory_port_uses.len() as u32;
        let data = self.slots.add_zeros(context.types, context.source.get_type(op), self.builder);
        let zero = Driver::Value(self.builder.build_zero(1));
        let banks = memory
            .banks
            .iter()
            .map(|bank| self.build_bank_access(op, index, &memory, bank, data.start_index))
            .collect();
        for (leaf_index, &width) in (0..).zip(&memory.leaf_widths) {
            if width > 0 && context.preserved_leaves.is_dont_touch(op, leaf_index) {
                let name = context.flatten_leaf_name(op, leaf_index);
                let symbol = context.get_symbol(op, leaf_index).map(hw::ValueAttribute::Symbol);
                let slot = &mut self.slots[data.start_index + leaf_index];
                slot.value = self.barriers.add_barrier(slot.value, &name, symbol, self.builder);
            }
        }
        self.chirrtl.ports.push(ChirrtlPort {
            op,
            index,
            location: self.builder.location,
            banks,
            memory_block: memory.declaring_block,
            port_block: self.slots.get_current_block(),
            address_op: port.address,
            address,
            clock,
        });
        let write_mode = self.builder.build_placeholder(1, StringId::EMPTY);
        let write_mode = self.slots.drivers.add_sink(write_mode, memory.declaring_block, zero, op);
        self.slots.add_memory_port(data, write_mode)
    }

    /// Builds the read data, write data and mask of the `mport` `op` for `bank`, and binds the slots from `start_index`.
    fn build_bank_access(
        &mut self,
        op: OpId,
        port_index: u32,
        memory: &ChirrtlMemory,
        bank: &MemoryBank,
        start_index: u32,
    ) -> BankAccess {
        let read_data =
            self.builder.build_placeholder(self.builder.module.memories[bank.memory].width, StringId::EMPTY);
        self.unpack_read_data(read_data, bank, &memory.leaf_widths, start_index);
        let zero = Driver::Value(self.builder.build_zero(1));
        let mut data = Vec::new();
        let mut masks = Vec::new();
        for &leaf_index in &bank.leaf_indices {
            let width = memory.leaf_widths[leaf_index as usize];
            if width == 0 {
                continue;
            }
            let value = self.builder.build_placeholder(width, StringId::EMPTY);
            let mask_bit = self.builder.build_placeholder(1, StringId::EMPTY);
            // `SlotTable::write_slot` relies on the sink of a mask bit directly following the sink of its data.
            let drivers = &mut self.slots.drivers;
            let data_sink = drivers.add_sink(value, memory.declaring_block, Driver::Invalid, op);
            let mask_sink = drivers.add_sink(mask_bit, memory.declaring_block, Driver::Invalid, op);
            drivers.sinks[data_sink].memory_port_index = Some(port_index);
            drivers.drive_sink(mask_sink, zero, None, op, self.builder);
            self.slots[start_index + leaf_index].sink = data_sink.into();
            data.push(value);
            masks.push(mask_bit);
        }
        BankAccess { memory: bank.memory, read_data, write: self.pack_write_data(bank.memory, data, &masks) }
    }

    /// Adds each `mport` that is read or written to its HW memories.
    pub(super) fn finish_memory_ports(&mut self) {
        let context = self.context;
        let mut ports = std::mem::take(&mut self.chirrtl.ports);
        ports.sort_by_key(|port| get_port_sort_key(context.source.get_name(port.op)));
        for port in ports {
            self.builder.location = port.location;
            let port_use = self.slots.memory_port_uses[port.index as usize];
            let has_symbol = |leaf_index| context.get_symbol(port.op, leaf_index).is_some();
            if !port_use.is_read && (0..context.get_leaf_count(port.op)).any(has_symbol) {
                let message =
                    format!("cannot trace the `mport` `{}`, which is never read", context.source.get_name(port.op));
                let error = context.make_error(port.op, Code::Annotation, message);
                self.errors.report_error(error.with_help("trace the memory, or the value that is written"));
            }
            for bank in &port.banks {
                self.add_bank_port(&port, port_use, bank);
            }
        }
    }

    fn add_bank_port(&mut self, port: &ChirrtlPort, port_use: MemoryPortUse, bank: &BankAccess) {
        let MemoryPortUse { write_mode, is_read, is_written } = port_use;
        let memory = &self.builder.module.memories[bank.memory];
        let is_synchronous = memory.read_latency > 0;
        let address = self.builder.extend_or_truncate(port.address, memory.get_address_width(), false);
        let hw_port = hw::MemoryPort {
            clock: port.clock,
            enable: self.build_port_enable(port, is_synchronous && !is_written),
            address,
            write: is_written.then_some(bank.write),
            write_mode: (is_read && is_written).then(|| self.slots.drivers.sinks[write_mode].target),
        };
        let ports = &mut self.builder.module.memories[bank.memory].ports;
        self.builder.module.nodes[bank.read_data] =
            if is_read { Node::ReadData(bank.memory, ports.len() as u32) } else { Node::Constant(0) };
        if is_read && is_written && !is_synchronous {
            // A combinational read stays enabled while the word is written, as in `p := p + 1`.
            ports.push(hw::MemoryPort { write: None, write_mode: None, ..hw_port });
            ports.push(hw::MemoryPort { write_mode: None, ..hw_port });
        } else if is_read || is_written {
            ports.push(hw_port);
        }
    }

    /// Returns the enable of `port`, which is the condition of the block that declares it.
    ///
    /// A synchronous read whose address is a wire, register or node is instead enabled in the blocks that drive the address.
    fn build_port_enable(&mut self, port: &ChirrtlPort, is_synchronous_read: bool) -> Value {
        let when_tree = &mut self.slots.drivers.when_tree;
        if is_synchronous_read
            && let Some(blocks) = self.chirrtl.address_blocks.get(&port.address_op)
            && let [first_block, other_blocks @ ..] = blocks.as_slice()
        {
            return *self.chirrtl.read_enables.entry((port.address_op, port.memory_block)).or_insert_with(|| {
                let mut enable = when_tree.get_path_condition(port.memory_block, *first_block, self.builder);
                for &block in other_blocks {
                    let is_reached = when_tree.get_path_condition(port.memory_block, block, self.builder);
                    enable = self.builder.push_node(Node::Or(enable, is_reached), 1);
                }
                enable
            });
        }
        when_tree.get_path_condition(port.memory_block, port.port_block, self.builder)
    }
}
