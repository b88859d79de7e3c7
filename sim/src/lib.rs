//! A two-state simulator for the HW IR that needs no C++ build.
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | Flatten and optimize | `prepare` | One HW module |
//! | Lower | `lower` | The word `graph`: 64-bit operations, state words and actions |
//! | Schedule | `schedule` | Partitions, each evaluated only when an input has changed |
//! | Generate | `bytecode` | Instructions on one state vector |
//! | Execute | `runtime`, `jit` | An interpreter that starts at once, and machine code that takes over |
//!
//! `fircone_hw::interpreter` defines the semantics. This crate knows nothing of FIRRTL or SystemVerilog.

mod bytecode;
mod error;
mod graph;
mod jit;
mod lower;
mod options;
mod plusargs;
mod prepare;
mod runtime;
mod schedule;
mod simulator;
mod waveform;
mod word_list;

pub use error::SimulatorError;
pub use options::{
    DpiFunction, DpiProvider, ExecutionMode, ExternalInstance, ExternalModel, ModelConstructor, SimulatorOptions,
    StatementMask,
};
pub use runtime::{Outcome, Statistics, parse_memory_file};
pub use simulator::{SignalId, SignalInfo, Simulator, WritableSignal};
pub use waveform::VcdWriter;
