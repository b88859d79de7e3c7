//! Exports and imports a checked circuit as MLIR text in CIRCT's `firrtl` dialect.
//!
//! Importing exported text yields a circuit that lowers to the same HW IR and exports to the same text.

mod annotations;
mod class_limits;
mod export;
mod identifiers;
mod import;
mod op_formats;
mod types;

pub use annotations::convert_annotations_to_json;
pub use class_limits::check_class_types;
pub use export::export_circuit;
pub use identifiers::check_identifiers;
pub use import::import_circuit;

/// The version of the specification that Fircone implements.
pub(crate) const CURRENT_VERSION: crate::ir::FirrtlVersion = crate::ir::FirrtlVersion(6, 0, 0);
