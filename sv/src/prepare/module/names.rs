//! The identifiers of one module, as [`super::legalize_names`] allocates them.

use cranelift_entity::{EntityRef, SecondaryMap};
use fircone_hw::{Instance, InstanceId, IntrinsicId, LayerId, MemoryId, ModuleId, StringId, StringPool, Value};
use rustc_hash::FxHashMap;

/// The identifiers of one module. Its bound layers share the namespace, so that no name shadows another.
#[derive(Default)]
pub struct ModuleNames {
    pub texts: StringPool,
    /// The expression by which the module refers to each scalar port.
    pub ports: Vec<StringId>,
    /// The name of each value, by value index. It is empty for a value without one.
    pub values: Vec<StringId>,
    pub lookup_arrays: Vec<StringId>,
    /// The function of each `case` lookup array that is not an `always_comb` block, by array index.
    pub lookup_functions: FxHashMap<usize, StringId>,
    pub instances: SecondaryMap<InstanceId, InstanceNames>,
    pub memories: SecondaryMap<MemoryId, InstanceNames>,
    pub intrinsics: SecondaryMap<IntrinsicId, IntrinsicNames>,
    /// The shift register of each `LtlPast` value.
    pub past_registers: FxHashMap<Value, StringId>,
    /// The wire of each [`super::WireDeclaration::KeptIndex`].
    pub kept_indices: FxHashMap<Value, StringId>,
    /// The result value of each intrinsic that has one.
    pub intrinsic_results: FxHashMap<IntrinsicId, Value>,
    /// The label of each statement that has one, by statement index.
    pub labels: FxHashMap<usize, StringId>,
    /// Under `noAlwaysComb`, the variable that triggers each unclocked assertion at time zero, by statement index.
    pub assertion_triggers: FxHashMap<usize, StringId>,
    /// Under `noAlwaysComb`, the variable that triggers each unclocked DPI call at time zero.
    pub call_triggers: FxHashMap<IntrinsicId, StringId>,
    /// The inout nets that need a declaration.
    pub nets: Vec<Value>,
    /// The groups of inout ports that are attached to each other.
    pub shorted_ports: Vec<Vec<Value>>,
    /// The name of the bound instance of each layer.
    pub(super) layer_instances: FxHashMap<LayerId, StringId>,
    /// The names with a lower index than this are ports.
    pub(super) port_count: usize,
}

/// The names of an instance or memory, and of its output wires.
#[derive(Clone, Default)]
pub struct InstanceNames {
    pub name: StringId,
    /// The instance's name in each case of its choice.
    pub cases: Vec<StringId>,
    /// The wire that each port drives, by port index. The name is empty if there is none.
    pub outputs: Vec<StringId>,
}

/// The names of an intrinsic.
#[derive(Clone, Default)]
pub struct IntrinsicNames {
    /// The name of the result, or of the outermost block of a view.
    pub result: StringId,
    pub auxiliary: AuxiliaryNames,
}

/// The names that an intrinsic declares besides its result, by kind of intrinsic.
#[derive(Clone, Default)]
pub enum AuxiliaryNames {
    #[default]
    None,
    /// `instance` is the instance of the clock gate cell.
    ClockGate {
        instance: StringId,
    },
    /// `seen` is the register that records a reset.
    HasBeenReset {
        seen: StringId,
    },
    /// `found` holds the result of `$test$plusargs`.
    PlusargTest {
        found: StringId,
    },
    /// `found` holds the result of `$value$plusargs`, and `value` the value that it parses.
    PlusargValue {
        found: StringId,
        value: StringId,
    },
    /// `signals` is the wire that concatenates the signals of the view.
    View {
        signals: StringId,
    },
    DpiCall(DpiCallNames),
}

/// The names that a DPI call declares besides its result.
#[derive(Clone)]
pub struct DpiCallNames {
    /// The Verilog name of the imported function.
    pub function: StringId,
    /// The variable that receives the output argument.
    pub output: StringId,
    /// The variable for each input. Only those for arrays are declared.
    pub inputs: Vec<StringId>,
}

impl InstanceNames {
    /// Returns the name and the module of `instance`, or of each case of its choice.
    pub fn collect_variants(&self, instance: &Instance) -> Vec<(StringId, ModuleId)> {
        match &instance.choice {
            Some(choice) => self.cases.iter().zip(&choice.cases).map(|(&name, &(_, module))| (name, module)).collect(),
            None => vec![(self.name, instance.module)],
        }
    }
}

impl ModuleNames {
    pub fn get_value_name(&self, value: Value) -> &str {
        &self.texts[self.values[value.index()]]
    }

    /// Returns the name of the bound instance of `layer`.
    pub fn get_layer_instance_name(&self, layer: LayerId) -> &str {
        &self.texts[self.layer_instances[&layer]]
    }

    /// Returns `true` if `name` is a port, and so needs no other declaration.
    pub fn is_port(&self, name: StringId) -> bool {
        name.index() < self.port_count
    }
}
