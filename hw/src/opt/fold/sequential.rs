//! Folding rules for registers, memories and statements.

use num_integer::gcd;

use super::FoldingBuilder;
use super::bitwise::AndOr;
use crate::opt::Options;
use crate::{
    AssertionKind, Memory, MemoryPort, Module, Node, ReadUnderWrite, Statement, StatementKind, StringId, Value,
};

/// A contiguous range of `length` write mask bits that all equal the one-bit value `bit`.
struct MaskBitRange {
    bit: Value,
    length: u32,
}

impl FoldingBuilder {
    /// Simplifies the registers, memories and statements of `module`, which must already refer to this builder's
    /// values.
    pub fn fold_sequential(&mut self, module: &mut Module, options: &Options) {
        self.location = StringId::EMPTY;
        for register in module.registers.values_mut() {
            match register.reset {
                Some(reset) if self.is_zero(reset.signal) => register.reset = None,
                Some(reset) if self.is_ones(reset.signal) && !reset.asynchronous => {
                    register.next = reset.value;
                    register.reset = None;
                }
                _ => {}
            }
        }
        for memory in module.memories.values_mut() {
            let mut masks = memory.ports.iter().filter_map(|port| port.write).map(|write| write.mask);
            let is_replaced = options.replace_sequential_memories && memory.is_replaceable();
            if !is_replaced || masks.all(|mask| self.is_ones(mask)) {
                self.coarsen_mask_granularity(memory);
            }
            self.fold_writes(memory);
            // DCE would not remove the former write port of a preserved memory.
            if is_replaced && !memory.keep && (memory.read_latency, memory.write_latency) == (1, 1) {
                self.merge_read_write_ports(memory);
            }
        }
        module.statements.retain(|statement| !self.is_dead_statement(statement));
    }

    /// Returns `true` if `statement` never runs, is a `cover` that never holds, or is an assertion that always holds.
    fn is_dead_statement(&self, statement: &Statement) -> bool {
        let is_disabled = self.is_zero(statement.enable) || statement.clock.is_some_and(|clock| self.is_zero(clock));
        match statement.kind {
            StatementKind::Assertion { kind: AssertionKind::Cover, .. } => {
                is_disabled || self.is_zero(statement.arguments[0])
            }
            StatementKind::Assertion { .. } => {
                let mut predicate = statement.arguments[0];
                while let Node::LtlClock(inner, ..) | Node::LtlDisable(inner, _) = self.get_node(predicate) {
                    predicate = inner;
                }
                is_disabled || self.is_ones(predicate)
            }
            _ => is_disabled,
        }
    }

    /// Folds each one-bit write mask into its port's write mode or enable, and removes writes that are never enabled.
    fn fold_writes(&mut self, memory: &mut Memory) {
        for port in &mut memory.ports {
            let Some(write) = &mut port.write else { continue };
            let control = port.write_mode.as_mut().unwrap_or(&mut port.enable);
            if self.get_width(write.mask) == 1 {
                *control = self.build_and_or(AndOr::And, *control, write.mask);
                write.mask = self.build_small_constant(1, 1);
            }
            if !memory.keep && [*control, write.mask, port.enable].iter().any(|&value| self.is_zero(value)) {
                port.write = None;
                port.write_mode = None;
            }
        }
    }

    /// Merges the only read port with the only write port if their enables are mutually exclusive, since a single-port
    /// SRAM is smaller. As in firtool, a memory with more ports keeps them.
    fn merge_read_write_ports(&mut self, memory: &mut Memory) {
        let is_enabled = |index: &usize| !self.is_zero(memory.ports[*index].enable);
        let mut indices: Vec<usize> = (0..memory.ports.len()).filter(is_enabled).collect();
        indices.sort_by_key(|&index| memory.ports[index].write.is_some());
        let [read_index, write_index] = indices[..] else { return };
        let reader = memory.ports[read_index];
        let writer = memory.ports[write_index];
        let can_merge = reader.write.is_none()
            && !writer.has_read_data()
            && writer.clock == reader.clock
            && self.is_mutually_exclusive(reader.enable, writer.enable);
        if !can_merge {
            return;
        }
        memory.ports[read_index] = MemoryPort {
            enable: self.build_and_or(AndOr::Or, reader.enable, writer.enable),
            address: self.build_mux(writer.enable, writer.address, reader.address, false),
            write_mode: Some(writer.enable),
            ..writer
        };
        // The write port is now a disabled port with no users, which DCE removes.
        memory.ports[write_index].write = None;
        memory.ports[write_index].enable = self.build_small_constant(1, 0);
        memory.read_under_write = ReadUnderWrite::Undefined;
    }

    /// Returns `true` if the bits `lhs` and `rhs` are provably never both one.
    ///
    /// Assumes that both are one, propagates that through AND, OR and NOT, and searches for a contradiction.
    fn is_mutually_exclusive(&self, lhs: Value, rhs: Value) -> bool {
        const MAX_IMPLIED_TERMS: usize = 64;
        let mut implications = vec![(lhs, true), (rhs, true)];
        let mut next_index = 0;
        while next_index < MAX_IMPLIED_TERMS
            && let Some(&(value, level)) = implications.get(next_index)
        {
            match (self.get_node(value), level) {
                (Node::And(x, y), true) | (Node::Or(x, y), false) => implications.extend([(x, level), (y, level)]),
                (Node::Not(x), _) => implications.push((x, !level)),
                _ => {}
            }
            next_index += 1;
        }
        let is_implied = |value: Value, level: bool| {
            implications.iter().any(|&(other, other_level)| {
                if other_level == level { other == value } else { self.is_complement_of(other, value) }
            })
        };
        implications.iter().any(|&(value, level)| match (self.get_node(value), level) {
            _ if is_implied(value, !level) => true,
            (Node::And(x, y), false) | (Node::Or(x, y), true) => is_implied(x, !level) && is_implied(y, !level),
            _ => false,
        })
    }

    /// Multiplies the mask granularity of `memory` by the largest factor for which each group of adjacent mask bits is
    /// one value on every port.
    fn coarsen_mask_granularity(&mut self, memory: &mut Memory) {
        let masks = memory.ports.iter().filter_map(|port| port.write).map(|write| self.split_mask_ranges(write.mask));
        let Some(masks) = masks.collect::<Option<Vec<Vec<MaskBitRange>>>>() else { return };
        let mask_width = memory.width / memory.mask_granularity;
        let factor = masks.iter().flatten().map(|range| range.length).fold(mask_width, gcd);
        if factor == 1 {
            return;
        }
        memory.mask_granularity *= factor;
        for (write, ranges) in memory.ports.iter_mut().filter_map(|port| port.write.as_mut()).zip(masks) {
            let operands: Vec<Value> =
                ranges.iter().map(|range| self.build_node(Node::Replicate(range.bit), range.length / factor)).collect();
            write.mask = self.build_concat(&operands);
        }
    }

    /// Splits `mask` into ranges of equal bits, most significant first.
    ///
    /// Returns `None` if `mask` contains a multi-bit value whose bits may all differ.
    fn split_mask_ranges(&mut self, mask: Value) -> Option<Vec<MaskBitRange>> {
        let mut ranges: Vec<MaskBitRange> = Vec::new();
        let mut worklist = vec![mask];
        while let Some(value) = worklist.pop() {
            let width = self.get_width(value);
            let repeated = self.strip_replicate(value);

            match (self.get_node(value), ranges.last_mut()) {
                (_, Some(range)) if range.bit == repeated => range.length += width,
                _ if self.get_width(repeated) == 1 => ranges.push(MaskBitRange { bit: repeated, length: width }),
                (Node::Concat(operands), _) => worklist.extend(self.module.get_list(operands).iter().rev()),
                _ if self.is_constant(value) => {
                    worklist.extend((0..width).map(|bit| self.build_extract(value, bit, 1)))
                }
                _ => return None,
            }
        }
        Some(ranges)
    }
}
