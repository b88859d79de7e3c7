//! Parses and type-checks FIRRTL, and lowers it to the HW IR.
//!
//! The phases, in order, are [`parse_circuit`], [`infer_widths_and_resets`], [`check_external_modules`],
//! [`check_properties()`], [`check_domains`],
//! [`deduplicate_modules`] and [`lower_circuit`]; [`annotations`] apply between them. Each phase
//! reports to a [`DiagnosticSink`] and leaves a well-formed circuit, so one run finds every independent error.

pub mod annotations;
mod builder;
mod check_properties;
mod dedup;
mod domains;
mod emit;
mod external_modules;
mod infer;
pub mod ir;
mod lower;
pub mod mlir;
mod parser;
#[cfg(test)]
mod pass_tests;
mod property_assertions;

pub use check_properties::check_properties;
pub use dedup::deduplicate_modules;
pub use domains::{DomainMode, check_domains};
pub use emit::emit_circuit;
pub use external_modules::check_external_modules;
pub use fircone_base::{Code, DiagnosticSink};
pub use infer::infer_widths_and_resets;
pub use lower::{LayerSpecialization, LowerToHwOptions, PreserveAggregates, PreserveValues, lower_circuit};
pub use parser::parse_circuit;
