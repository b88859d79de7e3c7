//! Lowers registers, and recovers the write enable of each word from the muxes that hold its value.

use super::WordLowering;
use crate::graph::{BinaryOp, GraphBuilder, NodeId, RegisterWord, WordOp};

/// The number of muxes that the search for one write enable visits. A mux beyond it counts as a write, which is slower
/// to simulate but equivalent.
const MAX_VISITED_MUXES: u32 = 96;

/// The write enable and write data that are equivalent to a tree of muxes.
struct ConditionalWrite {
    enable: NodeId,
    /// `None` if `enable` is constantly zero.
    data: Option<NodeId>,
}

impl WordLowering<'_> {
    pub(super) fn lower_registers(&mut self) {
        for register in self.module.registers.values() {
            let states = self.value_states[&register.value].clone();
            let is_forced = self.build_is_forced(register.value);
            let is_released = self.builder.build_not(is_forced);
            let next_words =
                self.builder.build_mux(is_forced, &self.value_words[register.value], &self.value_words[register.next]);
            let mut resets = vec![None; states.len()];
            if let Some(reset) = register.reset {
                let is_reset = self.builder.build_binary(BinaryOp::And, self.get_word(reset.signal), is_released);
                let reset_words = self.value_words[reset.value].clone();
                resets = reset_words.iter().map(|&word| Some((is_reset, word))).collect();
                if reset.asynchronous {
                    self.add_latch(is_reset, &states, &reset_words);
                }
            }

            let clock = self.get_word(register.clock);
            for ((state, next), reset) in states.into_iter().zip(next_words).zip(resets) {
                let current = self.builder.get_state_node(state);
                let mut fuel = MAX_VISITED_MUXES;
                let write = extract_write_enable(&mut self.builder, current, next, &mut fuel);
                let data = write.data.unwrap_or(current);
                self.builder.graph.registers.push(RegisterWord {
                    state,
                    clock,
                    next,
                    enable: write.enable,
                    data,
                    reset,
                });
            }
        }
    }
}

/// Splits `next` into the condition under which it does not select `current`, and the value that it selects then.
fn extract_write_enable(builder: &mut GraphBuilder, current: NodeId, next: NodeId, fuel: &mut u32) -> ConditionalWrite {
    if next == current {
        return ConditionalWrite { enable: builder.build_constant(0), data: None };
    }
    let (WordOp::Select { condition, true_value, false_value }, 1..) = (builder.graph.nodes[next], *fuel) else {
        return ConditionalWrite { enable: builder.build_constant(1), data: Some(next) };
    };
    *fuel -= 1;
    let false_write = extract_write_enable(builder, current, false_value, fuel);
    let true_write = extract_write_enable(builder, current, true_value, fuel);
    let enable = match (builder.graph.get_constant(true_write.enable), builder.graph.get_constant(false_write.enable)) {
        (Some(1), _) => builder.build_binary(BinaryOp::Or, condition, false_write.enable),
        (_, Some(0)) => builder.build_binary(BinaryOp::And, condition, true_write.enable),
        _ => builder.build_select(condition, true_write.enable, false_write.enable),
    };
    let data = match (true_write.data, false_write.data) {
        (Some(true_data), Some(false_data)) => Some(builder.build_select(condition, true_data, false_data)),
        (true_data, false_data) => true_data.or(false_data),
    };
    ConditionalWrite { enable, data }
}
