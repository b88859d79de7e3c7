//! Determines whether a combinational loop between values is also a loop between single bits.
//!
//! A carry chain in one wire depends on itself as a value, although each bit depends only on lower bits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::visit_combinational_dependencies;
use crate::{Module, Node, Value};

/// The maximum number of steps in the search of one loop.
const MAX_SEARCH_STEPS: usize = 1 << 20;

/// A vertex of the bit-level dependency graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Vertex {
    Bit(Value, u32),
    /// Depends on every bit of the value, which keeps the number of edges linear.
    AllBits(Value),
}

/// The dependencies of a module, with the paths through instances that one loop takes.
struct LoopGraph<'a> {
    module: &'a Module,
    /// The value that each value of the loop depends on.
    loop_sources: FxHashMap<Value, Value>,
}

/// Returns `true` if no bit depends on itself in `loop_values`, a loop that
/// [`find_comb_loops`](super::comb_loops::find_comb_loops) found in `module`.
///
/// Returns `false` if the search exceeds its bound.
pub fn is_bitwise_acyclic(module: &Module, loop_values: &[Value]) -> bool {
    let sources = loop_values.iter().copied().cycle().skip(1);
    let graph = LoopGraph { module, loop_sources: loop_values.iter().copied().zip(sources).collect() };
    let component = graph.collect_component(loop_values[0]);

    // A depth-first search. A vertex is open from its first visit until all of its sources are finished.
    let mut is_open = FxHashMap::<Vertex, bool>::default();
    let mut worklist: Vec<_> = loop_values.iter().map(|&value| (Vertex::AllBits(value), false)).collect();
    let mut step_count = 0;
    while let Some((vertex, is_finished)) = worklist.pop() {
        if is_finished {
            is_open.insert(vertex, false);
            continue;
        }
        match is_open.get(&vertex) {
            Some(true) => return false,
            Some(false) => continue,
            None => is_open.insert(vertex, true),
        };
        worklist.push((vertex, true));
        graph.visit_bit_sources(vertex, |source| {
            let (Vertex::Bit(value, _) | Vertex::AllBits(value)) = source;
            step_count += 1;
            if step_count <= MAX_SEARCH_STEPS && component.contains(&value) {
                worklist.push((source, false));
            }
        });
        if step_count > MAX_SEARCH_STEPS {
            return false;
        }
    }
    true
}

impl LoopGraph<'_> {
    fn visit_value_sources(&self, value: Value, mut visit: impl FnMut(Value)) {
        visit_combinational_dependencies(self.module, value, &mut visit);
        if let Some(&source) = self.loop_sources.get(&value) {
            visit(source);
        }
    }

    /// Returns the strongly connected component of `start`.
    fn collect_component(&self, start: Value) -> FxHashSet<Value> {
        let mut users = FxHashMap::from_iter([(start, Vec::new())]);
        let mut worklist = vec![start];
        while let Some(value) = worklist.pop() {
            self.visit_value_sources(value, |source| {
                if !users.contains_key(&source) {
                    worklist.push(source);
                }
                users.entry(source).or_default().push(value);
            });
        }
        let mut component = FxHashSet::default();
        worklist.push(start);
        while let Some(value) = worklist.pop() {
            if component.insert(value) {
                worklist.extend(&users[&value]);
            }
        }
        component
    }

    /// Calls `visit` on each vertex that `vertex` depends on.
    fn visit_bit_sources(&self, vertex: Vertex, mut visit: impl FnMut(Vertex)) {
        let module = self.module;
        let (value, index) = match vertex {
            Vertex::Bit(value, index) => (value, index),
            Vertex::AllBits(value) => {
                for index in 0..module.width(value) {
                    visit(Vertex::Bit(value, index));
                }
                return;
            }
        };
        match module.nodes[value] {
            Node::Wire(_) | Node::KeptWire(_) | Node::Not(_) | Node::And(..) | Node::Or(..) | Node::Xor(..) => {
                module.visit_operands(value, |operand| visit(Vertex::Bit(operand, index)));
            }
            Node::Add(..) | Node::Sub(..) | Node::Mul(..) => {
                module.visit_operands(value, |operand| visit(Vertex::Bit(operand, index)));
                if index > 0 {
                    visit(Vertex::Bit(value, index - 1));
                }
            }
            Node::Mux(condition, true_value, false_value) => {
                visit(Vertex::AllBits(condition));
                visit(Vertex::Bit(true_value, index));
                visit(Vertex::Bit(false_value, index));
            }
            Node::Extract(input, low) => visit(Vertex::Bit(input, low + index)),
            Node::Replicate(input) => visit(Vertex::Bit(input, index % module.width(input))),
            Node::Concat(parts) => {
                let mut part_index = index;
                for &part in module.get_list(parts).iter().rev() {
                    if part_index < module.width(part) {
                        return visit(Vertex::Bit(part, part_index));
                    }
                    part_index -= module.width(part);
                }
            }
            _ => self.visit_value_sources(value, |source| visit(Vertex::AllBits(source))),
        }
    }
}
