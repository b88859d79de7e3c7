//! Import and export of HW IR as MLIR in CIRCT's `hw`, `comb`, `seq` and `sv` dialects.
//!
//! A round trip preserves the nodes and their order, and therefore the Verilog. Information that CIRCT's operations
//! cannot represent is stored in `fircone.*` attributes, which CIRCT ignores.

mod attributes;
mod export;
mod format_string;
mod import;
mod op_formats;
mod requests;

pub use attributes::ParameterList;
pub use export::export_design;
pub use format_string::print_format_string;
pub use import::import_design;
