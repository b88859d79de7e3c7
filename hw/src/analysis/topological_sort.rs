//! Topological sorting by an iterative depth-first search.

use crate::{IrStage, Module, Value};

/// Returns the vertices `0..vertex_count`, each after the dependencies that `push_dependencies` pushes for it, and
/// otherwise in ascending order. The back edges of a cyclic graph are ignored.
pub(crate) fn sort_topologically(vertex_count: usize, push_dependencies: impl Fn(u32, &mut Worklist)) -> Vec<u32> {
    let mut worklist = Worklist { states: vec![SortState::Unvisited; vertex_count], stack: Vec::new() };
    let mut order = Vec::with_capacity(vertex_count);
    for root in 0..vertex_count as u32 {
        let mut next_vertex = Some(root);
        while let Some(vertex) = next_vertex {
            let stack_length = worklist.stack.len();
            if worklist.states[vertex as usize] == SortState::Unvisited {
                worklist.states[vertex as usize] = SortState::OnStack;
                push_dependencies(vertex, &mut worklist);
            }
            if worklist.stack.len() > stack_length {
                // Visit the dependencies in the order in which they were pushed, and then `vertex` again.
                worklist.stack.push(vertex);
                worklist.stack[stack_length..].reverse();
            } else if worklist.states[vertex as usize] == SortState::OnStack {
                worklist.states[vertex as usize] = SortState::Sorted;
                order.push(vertex);
            }
            next_vertex = worklist.stack.pop();
        }
    }
    order
}

#[derive(Clone, Copy, PartialEq)]
enum SortState {
    Unvisited,
    OnStack,
    Sorted,
}

/// The vertices that remain to be sorted before the current root.
pub(crate) struct Worklist {
    states: Vec<SortState>,
    stack: Vec<u32>,
}

impl Worklist {
    /// Records `vertex` as a dependency of the current vertex.
    pub(crate) fn push(&mut self, vertex: u32) {
        if self.states[vertex as usize] == SortState::Unvisited {
            self.stack.push(vertex);
        }
    }
}

impl Module {
    /// Returns every node, each after its operands and otherwise in index order.
    #[inline(never)]
    pub(crate) fn sort_nodes_topologically(&self, stage: IrStage) -> Vec<Value> {
        if stage == IrStage::Canonical {
            return self.nodes.keys().collect();
        }
        let indices = sort_topologically(self.nodes.len(), |index, worklist| {
            self.visit_operands(Value::from_u32(index), |operand| worklist.push(operand.as_u32()));
        });
        indices.into_iter().map(Value::from_u32).collect()
    }
}
