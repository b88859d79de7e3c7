//! Analyses of the HW IR. None of them changes a module.
//!
//! Each fact that several passes or back ends need is stated here once, with an exhaustive `match` or pattern, so that
//! a new operation or table does not compile until every fact covers it.

mod bit_loops;
pub mod comb_loops;
pub(crate) mod dataflow;
pub(crate) mod demanded_bits;
mod dependencies;
mod layers;
pub(crate) mod live_set;
pub(crate) mod liveness;
mod root_operands;
mod side_effects;
pub(crate) mod topological_sort;

pub use bit_loops::is_bitwise_acyclic;
pub use dependencies::{sort_by_combinational_dependencies, visit_combinational_dependencies};
pub use layers::is_layer_nested_in;
pub(crate) use root_operands::visit_root_operands_mut;
pub use root_operands::{RootUser, visit_root_operands};
pub use side_effects::{has_local_side_effects, is_node_preserved};
