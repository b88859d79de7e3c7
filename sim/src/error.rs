//! The errors of loading and driving a simulation.

use fircone_base::Diagnostic;

/// Why a design cannot be simulated, or why a request to a [`Simulator`](crate::Simulator) is invalid.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum SimulatorError {
    /// The design cannot be flattened or lowered.
    #[error(transparent)]
    Transform(#[from] Diagnostic),
    #[error("external module `{module}` of instance `{instance}` has no model")]
    MissingModel { module: String, instance: String },
    #[error("cannot simulate a probe of the external instance `{instance}`")]
    ExternalProbe { instance: String },
    #[error("no DPI library defines the function `{function}`")]
    MissingDpiFunction { function: String },
    #[error("the design has a combinational loop through a clock gate")]
    CombinationalLoop,
    #[error("plusarg `+{plusarg}` does not match the format `{format}`")]
    InvalidPlusarg { plusarg: String, format: String },
    #[error("cannot load `{path}` into memory `{memory}`: {reason}")]
    MemoryFile { path: String, memory: String, reason: String },
    #[error("the design has no visible signal `{name}`")]
    UnknownSignal { name: String },
    #[error("the design has no visible memory `{name}`")]
    UnknownMemory { name: String },
    #[error("cannot poke `{name}`: expected an input or a register")]
    NotWritable { name: String },
    #[error("address {address} is out of range for memory `{memory}` of depth {depth}")]
    AddressOutOfRange { memory: String, address: u64, depth: u64 },
}
