//! The FIRRTL IR: each module is one flat list of typed operations, in source order.
//!
//! Declarations, expressions and statements share the list, and an operand always precedes its user, so a pass is a
//! loop. Marker operations delimit blocks. Types stay as written; inference stores its results in a side table.

mod circuit;
mod format_string;
mod leaves;
mod module;
mod op;
mod operands;
mod poison;
mod prim_op;
mod requests;
mod type_display;
mod type_table;
mod types;
mod version;

pub(crate) use circuit::*;
pub use circuit::{Circuit, CircuitDeclarations, ModuleSignature};
pub(crate) use format_string::*;
pub(crate) use leaves::*;
pub(crate) use module::*;
pub use module::{InferenceResults, Module, StatementInfo};
pub(crate) use op::*;
pub(crate) use poison::*;
pub(crate) use prim_op::*;
pub(crate) use requests::*;
pub(crate) use type_display::*;
pub(crate) use type_table::*;
pub use types::Type;
pub(crate) use types::*;
pub(crate) use version::*;
