//! Expands combinational-read memories into registers, so that an asynchronous full reset clears them as in firtool.

use fircone_base::{Code, Diagnostic};
use fircone_hw::{self as hw, MemoryId, Node, Value};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::context::LoweringContext;
use super::error_reporter::ErrorReporter;
use super::raw_builder::RawBuilder;

/// The maximum, over the expanded memories of one module, of the sum of `depth * (port_count + 1)`.
const MAX_EXPANDED_SIZE: u64 = 1 << 19;

/// A write port after its latency: it stores `data` at `address` on the next clock edge if `enable` is one.
struct DelayedWrite {
    enable: Value,
    address: Value,
    data: Value,
}

struct ExpandedMemory {
    words: Vec<Value>,
    port_addresses: Vec<Value>,
}

/// Returns `true` if the module's full reset clears a memory with `read_latency`.
///
/// A memory that `is_loaded` from a file keeps its contents, which firtool discards.
pub(super) fn is_memory_reset(context: &LoweringContext<'_>, read_latency: u32, is_loaded: bool) -> bool {
    let full_reset = context.source.annotations.dedup_key.full_reset;
    let is_included = context.options.reset_memories && full_reset.is_some_and(|reset| reset.includes_memories);
    is_included && read_latency == 0 && !is_loaded
}

/// Replaces each memory that the full reset clears by registers, which have no reset yet.
pub(super) fn expand_reset_memories(
    context: &LoweringContext<'_>,
    builder: &mut RawBuilder,
    errors: &mut ErrorReporter<'_>,
) {
    let mut expanded_memories: FxHashMap<MemoryId, ExpandedMemory> = FxHashMap::default();
    let mut total_size = 0u64;
    for id in builder.module.memories.keys() {
        let memory = &builder.module.memories[id];
        if !is_memory_reset(context, memory.read_latency, memory.init_file.is_some()) {
            continue;
        }
        let memory = memory.clone();
        total_size = total_size.saturating_add(memory.depth.saturating_mul(memory.ports.len() as u64 + 1));
        if total_size > MAX_EXPANDED_SIZE {
            errors.report_error(make_limit_error(context, &builder.module.texts[memory.origin.name], memory.depth));
            break;
        }
        builder.layer = memory.layer;
        builder.location = memory.origin.location;
        let port_addresses = memory.ports.iter().map(|port| port.address).collect();
        expanded_memories.insert(id, ExpandedMemory { words: build_words(builder, &memory), port_addresses });
        // DCE removes a memory that has no ports and is not kept.
        builder.module.memories[id].ports.clear();
        builder.module.memories[id].keep = false;
    }
    if expanded_memories.is_empty() {
        return;
    }
    for value in builder.module.nodes.keys() {
        if let Node::ReadData(id, port_index) = builder.get_node(value)
            && let Some(memory) = expanded_memories.get(&id)
        {
            builder.location = builder.module.get_origin(value).location;
            let data = builder.build_array_get(memory.port_addresses[port_index as usize], &memory.words);
            builder.module.nodes[value] = Node::Wire(data);
        }
    }
}

/// Returns the value of each word of `memory`, which has a single mask bit.
///
/// A register has one clock. So each write clock gets a register per word, and the word is their XOR.
fn build_words(builder: &mut RawBuilder, memory: &hw::Memory) -> Vec<Value> {
    let name = builder.module.texts[memory.origin.name].to_owned();
    let writes_by_clock = build_writes(builder, memory, &name);
    let mut words = Vec::new();
    for address in 0..memory.depth {
        let name = format!("{name}_{address}");
        let clocks = writes_by_clock.keys();
        let registers: Vec<Value> =
            clocks.map(|&clock| builder.build_register(clock, memory.width, &name, memory.keep)).collect();
        let word = registers.iter().copied().reduce(|lhs, rhs| builder.build_xor(lhs, rhs));
        let word = word.unwrap_or_else(|| builder.build_zero(memory.width));
        for (&register, writes) in registers.iter().zip(writes_by_clock.values()) {
            let other_registers = (registers.len() > 1).then(|| builder.build_xor(word, register));
            let mut next = register;
            for write in writes {
                let is_addressed = builder.build_equals_constant(write.address, address);
                let is_written = builder.build_and(write.enable, is_addressed);
                let data = other_registers.map_or(write.data, |others| builder.build_xor(write.data, others));
                next = builder.build_mux(is_written, data, next);
            }
            builder.set_driver(register, next);
        }
        words.push(word);
    }
    words
}

/// Returns the writes of `memory` grouped by clock, from lowest to highest priority.
fn build_writes(builder: &mut RawBuilder, memory: &hw::Memory, name: &str) -> IndexMap<Value, Vec<DelayedWrite>> {
    let mut writes_by_clock: IndexMap<Value, Vec<DelayedWrite>> = IndexMap::new();
    // In firtool, the expansion reverses the priority of the ports: the name that sorts last has priority.
    for port in memory.ports.iter().rev() {
        let Some(write) = port.write else { continue };
        let mut enable = builder.build_and(port.enable, write.mask);
        if let Some(write_mode) = port.write_mode {
            enable = builder.build_and(enable, write_mode);
        }
        let mut delay_signal = |value, suffix| {
            build_delay(builder, value, port.clock, memory.write_latency - 1, &format!("{name}_write_{suffix}"))
        };
        let write = DelayedWrite {
            enable: delay_signal(enable, "en"),
            address: delay_signal(port.address, "addr"),
            data: delay_signal(write.data, "data"),
        };
        writes_by_clock.entry(builder.find_source(port.clock)).or_default().push(write);
    }
    writes_by_clock
}

/// Returns `value` delayed by `cycle_count` registers on `clock`.
fn build_delay(builder: &mut RawBuilder, mut value: Value, clock: Value, cycle_count: u32, name: &str) -> Value {
    for _ in 0..cycle_count {
        let register = builder.build_register(clock, builder.get_width(value), name, false);
        builder.set_driver(register, value);
        value = register;
    }
    value
}

fn make_limit_error(context: &LoweringContext<'_>, name: &str, depth: u64) -> Diagnostic {
    let message =
        format!("memory `{name}` of depth {depth} is too large to become registers for an asynchronous full reset");
    let label = format!("in one module, the sum of depth * (port count + 1) is at most {MAX_EXPANDED_SIZE}");
    Diagnostic::new(Code::Limit, message)
        .with_label(context.get_module_span(), label)
        .with_help("move the memory into a module with an `ExcludeFromFullResetAnnotation`")
}
