//! Passes that change a design on request, rather than to optimize it.

mod clock_gates;
mod flatten;
mod lower_clock_gates;
mod lower_ltl;
mod lower_memories;
mod rename;

pub use clock_gates::{ClockGateNames, rename_clock_gates};
pub use flatten::{FlattenOptions, flatten_design};
pub use lower_clock_gates::lower_clock_gate_instances;
pub use lower_ltl::lower_temporal_assertions;
pub use lower_memories::lower_memory_latencies;
pub(crate) use rename::apply_forced_names;
