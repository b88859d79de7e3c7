//! The HW IR: a design is a set of modules, and a module is flat tables of SSA nodes and of the state that they drive.
//!
//! A value is a signless bit vector; each operation defines how it interprets its operands. Clocks and resets are
//! one-bit values. State and side effects belong to a layer. Combinational nodes do not: the emitter places each in the
//! innermost layer that encloses its users.
//!
//! A module is *raw* as a front end builds it: a [`Node::Wire`] may refer to a later node, values may have width zero,
//! and nothing is folded. It is *canonical* after [`simplify`](crate::opt::simplify): operands precede their users,
//! equal nodes are merged, and every node is live. Ports, registers and memories never have width zero.

mod design;
mod memory;
mod module;
mod node;
mod node_classes;
mod requests;
mod statement;
mod symbols;

pub use design::*;
pub use memory::*;
pub use module::*;
pub use node::*;
pub(crate) use node_classes::{pure_node, temporal_node};
pub use requests::*;
pub use statement::*;
pub use symbols::*;
