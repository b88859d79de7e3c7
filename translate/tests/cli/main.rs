//! End-to-end tests of the `firtool` and `circt-translate` executables.

mod annotations;
mod arguments;
mod cascading_errors;
mod chisel_diagnostics;
mod compatibility_flags;
mod deduplication;
mod destinations;
mod external_names;
mod file_lists;
mod files;
mod full_reset;
mod help;
mod internal_bounds;
mod invalidated_widths;
mod ir_checks;
mod limits;
mod messages;
mod metadata;
mod removed_targets;
mod reset_domains;
mod stability;
mod support;
mod targets;
mod time_stamps;
mod translations;
mod upgrade;
