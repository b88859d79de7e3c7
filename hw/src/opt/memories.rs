//! Memory optimizations: narrows words to the bits that are read, except in the memories that SRAM macros replace.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::Options;
use crate::analysis::visit_root_operands;
use crate::{Design, Memory, MemoryId, Module, Node, Origin, Value};

/// Returns `true` if the unread bits of the words of `memory` may be removed: nothing outside the IR observes their
/// layout, and the mask has one bit.
fn is_narrowable(memory: &Memory, options: &Options) -> bool {
    let is_replaced = options.replace_sequential_memories && memory.is_replaceable();
    !memory.keep && memory.init_file.is_none() && !is_replaced && memory.mask_granularity == memory.width
}

/// Marks each memory of `design` that an SRAM macro replaces as preserved.
///
/// firtool replaces memories before it optimizes across modules, so a macro remains even if no parent uses its data.
pub fn preserve_replaced_memories(design: &mut Design, options: &Options) {
    if options.replace_sequential_memories {
        for memory in design.modules.values_mut().flat_map(|module| module.memories.values_mut()) {
            memory.keep |= memory.is_replaceable();
        }
    }
}

/// The bits of a memory's words that are preserved, and their positions in the narrowed word.
struct WordLayout {
    /// The preserved bit ranges, which are sorted and neither overlap nor touch.
    ranges: Vec<Range<u32>>,
    /// The offset of each range in the narrowed word.
    offsets: Vec<u32>,
    /// The width of the narrowed word.
    width: u32,
}

impl WordLayout {
    /// Returns the layout that packs the union of `ranges`.
    fn new(mut ranges: Vec<Range<u32>>) -> WordLayout {
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|range, previous| {
            let can_merge = range.start <= previous.end;
            if can_merge {
                previous.end = previous.end.max(range.end);
            }
            can_merge
        });
        let mut offsets = Vec::with_capacity(ranges.len());
        let mut width = 0;
        for range in &ranges {
            offsets.push(width);
            width += range.end - range.start;
        }
        WordLayout { ranges, offsets, width }
    }

    /// Returns the index in the narrowed word of the preserved bit `old_index`.
    fn map_bit_index(&self, old_index: u32) -> u32 {
        let range_index = self.ranges.partition_point(|range| range.start <= old_index) - 1;
        self.offsets[range_index] + old_index - self.ranges[range_index].start
    }
}

/// Removes the unread bits from the words of each memory of the canonical `module`. Returns `true` if there were any,
/// which leaves `module` raw.
pub fn narrow_memories(module: &mut Module, options: &Options) -> bool {
    if !module.memories.values().any(|memory| is_narrowable(memory, options)) {
        return false;
    }
    // The new layout of each memory, or `None` if all its bits are preserved.
    let mut layouts = Vec::with_capacity(module.memories.len());
    for (memory, ranges) in module.memories.values().zip(collect_read_ranges(module, options)) {
        let layout = WordLayout::new(ranges);
        layouts.push((layout.width < memory.width).then_some(layout));
    }
    if layouts.iter().all(Option::is_none) {
        return false;
    }
    for value in module.nodes.keys() {
        match module.nodes[value] {
            Node::ReadData(memory, _) if let Some(layout) = &layouts[memory.index()] => {
                module.widths[value.index()] = layout.width;
            }
            Node::Extract(word, low)
                if let Node::ReadData(memory, _) = module.nodes[word]
                    && let Some(layout) = &layouts[memory.index()] =>
            {
                module.nodes[value] = Node::Extract(word, layout.map_bit_index(low));
            }
            _ => {}
        }
    }
    for (memory, layout) in module.memories.keys().zip(layouts) {
        if let Some(layout) = layout {
            narrow_write_ports(module, memory, &layout);
            module.memories[memory].width = layout.width;
            module.memories[memory].mask_granularity = layout.width;
        }
    }
    true
}

/// Replaces the data of each write port of `memory` by the concatenation of the ranges in `layout`.
fn narrow_write_ports(module: &mut Module, memory: MemoryId, layout: &WordLayout) {
    let mut ports = std::mem::take(&mut module.memories[memory].ports);
    for write in ports.iter_mut().filter_map(|port| port.write.as_mut()) {
        let origin = Origin { location: module.get_origin(write.data).location, ..Origin::default() };
        let mut slices = Vec::with_capacity(layout.ranges.len());
        for range in layout.ranges.iter().rev() {
            slices.push(module.push_node(Node::Extract(write.data, range.start), range.end - range.start, origin));
        }
        let parts = module.push_list(slices);
        write.data = module.push_node(Node::Concat(parts), layout.width, origin);
    }
    module.memories[memory].ports = ports;
}

/// Returns, for each memory of `module`, the bit ranges that are read or observable.
fn collect_read_ranges(module: &Module, options: &Options) -> Vec<Vec<Range<u32>>> {
    let mut ranges = vec![Vec::new(); module.memories.len()];
    for (id, memory) in &module.memories {
        if !is_narrowable(memory, options) {
            ranges[id.index()].push(0..memory.width);
        }
    }
    // A `range` of `None` represents all bits of `operand`.
    let mut record_use = |operand: Value, range: Option<Range<u32>>| {
        if let Node::ReadData(memory, _) = module.nodes[operand] {
            ranges[memory.index()].push(range.unwrap_or(0..module.width(operand)));
        }
    };
    visit_root_operands(module, |_, operand| record_use(operand, None));
    for (value, &node) in &module.nodes {
        match node {
            Node::Extract(operand, low) => record_use(operand, Some(low..low + module.width(value))),
            _ => module.visit_operands(value, |operand| record_use(operand, None)),
        }
    }
    ranges
}
