//! Executes a program: evaluates partitions, detects clock edges, runs actions, and moves between execution tiers.

mod engine;
mod host;
mod memory_file;
mod statements;
mod storage;
mod tiers;

pub use engine::Engine;
pub use host::{Host, HostFunction, HostFunctionBody};
pub use memory_file::parse_memory_file;
pub use statements::{HostStatement, Outcome};
pub use storage::{Storage, StorageLayout};
pub use tiers::Statistics;
