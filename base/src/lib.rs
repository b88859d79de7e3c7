//! Infrastructure shared by all Fircone crates: source input, diagnostics, string pools, operation tables, MLIR syntax
//! and the instance graph.
//!
//! This crate is independent of any hardware language.

pub mod byte_scan;
pub mod diagnostic;
mod diagnostic_code;
mod diagnostic_sink;
pub mod instance_graph;
mod location;
pub mod mlir;
pub mod op_table;
mod parallel;
pub mod source;
mod spelling;
pub mod string_pool;

pub use diagnostic::{Diagnostic, Label, Span, pluralize};
pub use diagnostic_code::Code;
pub use diagnostic_sink::{DiagnosticSink, ErrorReported};
pub use instance_graph::{InstanceGraph, ModuleId};
pub use location::Location;
pub use parallel::{SmallBatches, map_parallel_ordered};
pub use source::Source;
pub use spelling::{CandidateCache, Candidates};
pub use string_pool::{StringId, StringInterner, StringMap, StringPool};
