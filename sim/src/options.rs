//! The options of a simulation, and the traits through which a caller implements external modules and DPI functions.

use std::collections::BTreeMap;

use fircone_hw::transform::FlattenOptions;
use fircone_hw::{Bits, DpiCall, Parameter};

use crate::SimulatorError;

/// The options of a [`Simulator`](crate::Simulator). By default every layer is enabled and all state starts at zero.
#[derive(Default)]
pub struct SimulatorOptions {
    /// The layers, instance choices, tied inputs and visible signals.
    pub flatten: FlattenOptions,
    /// The seed from which registers and memories get random initial values.
    pub seed: Option<u64>,
    /// The plusargs, without their leading `+`.
    pub plusargs: Vec<String>,
    /// The macros that are defined, for assertions with guards.
    pub defined_macros: Vec<String>,
    /// Whether a [`StatementMask`] applies only to if-else-fatal assertions, as `STOP_COND` does in the Verilog.
    pub guards_only_fatal_assertions: bool,
    /// Whether a disabled read port returns data, in place of zero.
    pub ignore_read_enable: bool,
    /// The constructor of the model of each external module, by its Verilog name.
    pub models: BTreeMap<String, ModelConstructor>,
    /// The sources of DPI functions, which are searched in order.
    pub dpi_providers: Vec<Box<dyn DpiProvider>>,
    /// When machine code replaces bytecode.
    pub execution_mode: ExecutionMode,
}

/// When machine code replaces bytecode. Every mode gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExecutionMode {
    /// Interprets and profiles a few thousand cycles, and then compiles what is active.
    #[default]
    Tiered,
    /// Never compiles.
    Interpret,
    /// Compiles everything after a given warm-up, for testing the compiler.
    CompileAfter {
        /// The number of clock edges to interpret and profile first.
        edge_count: u64,
    },
}

/// Which statements take effect. A test bench usually disables all of them during reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatementMask {
    /// `printf`, but not `fprintf`.
    pub prints: bool,
    /// `stop`.
    pub stops: bool,
    /// `assert` and `assume`.
    pub assertions: bool,
}

impl StatementMask {
    /// Every statement takes effect.
    pub const ALL: StatementMask = StatementMask { prints: true, stops: true, assertions: true };
    /// Only `fprintf` takes effect.
    pub const NONE: StatementMask = StatementMask { prints: false, stops: false, assertions: false };
}

/// One instance of an external module.
#[derive(Clone, Debug)]
pub struct ExternalInstance {
    /// The dotted path from the top module.
    pub path: String,
    /// The name and value of each parameter.
    pub parameters: Vec<(String, Parameter)>,
    /// The name and width of each scalar input, in the order in which the model gets them.
    pub inputs: Vec<(String, u32)>,
    /// The name and width of each scalar output, in the same way.
    pub outputs: Vec<(String, u32)>,
}

/// The behavior of one instance of an external module.
pub trait ExternalModel {
    /// Updates `outputs` at time zero and whenever one of `inputs` has changed.
    ///
    /// The new outputs take effect like nonblocking assignments, so a model of a register may update its output as soon as it
    /// sees its clock input rise.
    fn update_outputs(&mut self, inputs: &[Bits], outputs: &mut [Bits]);
}

impl<F: FnMut(&[Bits], &mut [Bits])> ExternalModel for F {
    fn update_outputs(&mut self, inputs: &[Bits], outputs: &mut [Bits]) {
        self(inputs, outputs);
    }
}

/// Creates the model of one instance.
pub type ModelConstructor = Box<dyn Fn(&ExternalInstance) -> Box<dyn ExternalModel>>;

/// A DPI function. It takes the leaves of the inputs, and returns the packed output if the function has one.
pub type DpiFunction = Box<dyn FnMut(&[Bits]) -> Option<Bits>>;

/// A source of DPI functions.
pub trait DpiProvider {
    /// Returns the function that `call` names, or `None` if this source does not have it.
    ///
    /// # Errors
    /// Returns an error if the source has the function but cannot call it with that signature.
    fn find_function(&self, call: &DpiCall) -> Result<Option<DpiFunction>, SimulatorError>;
}
