//! The limits and declaration rules that all input formats share. The caller adds a source location to each error.

use fircone_base::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::{Layer, Layers, iter_enclosing_layers};

/// The maximum nesting depth of layers.
const MAX_LAYER_DEPTH: usize = 100;
/// The maximum read or write latency of a memory, in clock edges.
const MAX_MEMORY_LATENCY: u32 = 1 << 12;

/// The maximum number of cycles or repetitions in a temporal operation.
pub const MAX_TEMPORAL_COUNT: u32 = 1 << 30;
/// The maximum delay of `ltl.past`, which needs one register per cycle.
pub const MAX_PAST_DELAY: u32 = 1 << 16;
/// The maximum number of digits in a decimal literal, which takes quadratic time to parse.
pub const MAX_DECIMAL_DIGITS: usize = 400_000;

/// Checks the directory and the nesting depth of `layer`, whose parent is among `layers`.
pub fn check_layer(layers: &Layers, layer: &Layer) -> Result<(), Diagnostic> {
    if layer.directory.as_deref() == Some("") {
        let error = Diagnostic::new(Code::Layer, "a layer's directory cannot be empty");
        return Err(error.with_help("specify a directory, or omit the string"));
    }
    if iter_enclosing_layers(layers, layer.parent).count() >= MAX_LAYER_DEPTH {
        let error = Diagnostic::new(Code::Limit, format!("layers nest at most {MAX_LAYER_DEPTH} deep"));
        return Err(error.with_help("reduce the nesting depth of the layer"));
    }
    Ok(())
}

/// Checks the depth and the latencies of a memory.
pub fn check_memory(depth: u64, read_latency: u32, write_latency: u32) -> Result<(), Diagnostic> {
    if depth == 0 || write_latency == 0 {
        let parameter = if depth == 0 { "depth" } else { "write latency" };
        let error = Diagnostic::new(Code::Memory, format!("a memory's {parameter} cannot be zero"));
        return Err(error.with_help(format!("set the {parameter} to at least 1")));
    }
    if read_latency.max(write_latency) > MAX_MEMORY_LATENCY {
        let error = Diagnostic::new(Code::Limit, format!("a memory's latency is at most {MAX_MEMORY_LATENCY}"));
        return Err(error.with_help("delay the data in a second memory"));
    }
    Ok(())
}

/// Checks that the names of `entries` are distinct. `kind` is what the error calls an entry, such as `parameter`.
pub fn check_distinct_names<T>(kind: &str, entries: &[(String, T)]) -> Result<(), Diagnostic> {
    let mut seen_names = FxHashSet::default();
    match entries.iter().find(|(name, _)| !seen_names.insert(name)) {
        Some((name, _)) => Err(Diagnostic::new(Code::DuplicateName, format!("duplicate {kind} `{name}`"))
            .with_help("remove or rename one of the duplicates")),
        None => Ok(()),
    }
}
