//! Fircone's HW IR, with its analyses, its optimizer, its reference interpreter and its MLIR syntax.
//!
//! This crate is independent of FIRRTL, of SystemVerilog emission and of the file system.

pub mod analysis;
mod bits;
mod evaluate;
pub mod external;
pub mod graphviz;
pub mod interpreter;
mod ir;
pub mod legality;
pub mod mlir;
pub mod opt;
pub mod shift_amount;
pub mod temporal;
pub mod transform;
mod validate;
mod verify;

pub use bits::Bits;
pub use fircone_base::{ModuleId, StringId, StringPool};
pub use ir::*;
pub use validate::validate_design;
pub use verify::{IrStage, VerifierError, verify_design, verify_module};
