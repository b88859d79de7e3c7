//! A fast FIRRTL-to-SystemVerilog compiler and drop-in firtool.
//!
//! ```
//! let source = "circuit Top :\n  module Top :\n    output one : UInt<1>\n    one <= UInt(1)\n";
//! let verilog = fircone::compile(source, &fircone::Options::default())?;
//! assert!(verilog.contains("module Top("));
//! # Ok::<(), fircone::Error>(())
//! ```
//!
//! A [`Compilation`] offers the same work in steps, so that a custom pass can run on the HW IR between them.

#[cfg(unix)]
mod chiselsim;
pub mod cli;
pub mod diagnostics;
mod error;
mod explain;
mod file_list;
mod input;
mod lint;
mod locations;
mod metadata;
mod options;
mod output;
mod pass_timer;
mod pipeline;
mod simulation;
mod translations;
mod verilog;

pub use error::Error;
pub use explain::Explanation;
pub use input::Input;
pub use options::{LocationMode, Options};
pub use pipeline::Compilation;

/// The types of [`Options::annotations`] and [`Options::lower`].
pub mod firrtl {
    pub use fircone_firrtl::{DomainMode, LayerSpecialization, LowerToHwOptions, PreserveAggregates, PreserveValues};

    /// The type of [`Options::annotations`](crate::Options::annotations).
    pub mod annotations {
        pub use fircone_firrtl::annotations::AnnotationOptions;
    }
}

/// The HW IR, on which a custom pass operates.
pub mod hw {
    pub use fircone_hw::{
        AggregatePort, AggregateType, AssertionFlavor, AssertionKind, Bits, BlackBox, ClockEdge, Design, Direction,
        DpiArgument, DpiCall, ExternalModule, FormatSegment, ICmpPredicate, InnerSymbol, Instance, InstanceChoice,
        InstanceId, Intrinsic, IntrinsicId, IntrinsicKind, Layer, LayerId, Memory, MemoryId, MemoryInitFile,
        MemoryPort, MemoryWrite, Module, ModuleAttributes, ModuleId, Node, Origin, OutputRequests, Parameter, Port,
        ProbePort, Radix, ReadUnderWrite, Register, RegisterId, Reset, Statement, StatementKind, StringId, StringPool,
        Target, TargetGroup, Value, ValueAttribute, ValueList, WideConstantId,
    };

    /// Canonicalization of one module.
    pub mod opt {
        pub use fircone_hw::opt::{Options, simplify};
    }
}

/// The simulator. [`load_simulator`](sim::load_simulator) compiles a circuit and loads it in one call.
pub mod sim {
    pub use fircone_hw::Bits;
    pub use fircone_hw::transform::FlattenOptions;
    pub use fircone_sim::{
        DpiFunction, DpiProvider, ExecutionMode, ExternalInstance, ExternalModel, ModelConstructor, Outcome, SignalId,
        SignalInfo, Simulator, SimulatorError, SimulatorOptions, StatementMask, Statistics, VcdWriter, WritableSignal,
    };

    pub use crate::simulation::{DpiLibrary, load_simulator};
}

/// The types of [`Options::verilog`].
pub mod sv {
    pub use fircone_sv::{ClockGateCell, EmitOptions, LocationStyle, LoweringOptions, VerificationFlavor};
}

/// Compiles FIRRTL text to one SystemVerilog string.
///
/// # Errors
/// The circuit has errors. The result contains all of them, and displays them with their source lines.
pub fn compile(source: &str, options: &Options) -> Result<String, Error> {
    let input = Input::text("<input>", source);
    let mut compilation = Compilation::new(&input, options);
    let design = compilation.design()?;
    output::collect_to_string(|sink| compilation.stream_verilog(&design, sink))
}
