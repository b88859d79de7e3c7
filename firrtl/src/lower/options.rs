//! The options for lowering FIRRTL to the HW IR.

use fircone_hw::opt;

/// The options of [`lower_circuit`](crate::lower_circuit).
#[derive(Clone, Debug)]
pub struct LowerToHwOptions {
    /// The specialization of individual layers, each named by a path such as `A.B`.
    pub layer_specializations: Vec<(String, LayerSpecialization)>,
    /// The specialization of the layers that `layer_specializations` does not name.
    pub default_layer_specialization: LayerSpecialization,
    /// The instance choice options to specialize, each with its case, or `None` for the default module.
    /// An option whose name ends in `?` need not be declared.
    pub instance_choices: Vec<(String, Option<String>)>,
    /// Whether the options that `instance_choices` does not name select their default module.
    /// Otherwise they remain unspecialized until the Verilog is elaborated.
    pub select_default_choices: bool,
    /// The wires, nodes, registers and aggregate ports to preserve.
    pub preserve_values: PreserveValues,
    /// Whether every memory is preserved, as if it had a `DontTouchAnnotation`, so that a test bench can access it.
    pub preserve_memories: bool,
    /// The aggregate port types to preserve in modules that are not scalarized.
    pub preserve_aggregates: PreserveAggregates,
    /// Whether the ports of public modules are scalarized regardless of `preserve_aggregates`.
    pub scalarize_public: bool,
    /// Whether the ports of external modules are scalarized regardless of `preserve_aggregates`.
    pub scalarize_external: bool,
    /// Whether the ports of private modules are scalarized regardless of `preserve_aggregates`.
    pub scalarize_internal: bool,
    /// Whether the ports of private modules may be packed arrays.
    pub internal_packed_arrays: bool,
    /// Whether an asynchronous full reset also clears the memories that have combinational reads.
    pub reset_memories: bool,
    /// Whether a memory of aggregates becomes one memory for each leaf.
    pub split_memories: bool,
    /// Whether a connect whose source is wider than its sink gets a warning.
    pub warn_on_implicit_truncation: bool,
    /// The options for canonicalizing each lowered module.
    pub simplify: opt::Options,
}

impl Default for LowerToHwOptions {
    fn default() -> LowerToHwOptions {
        LowerToHwOptions {
            layer_specializations: Vec::new(),
            default_layer_specialization: LayerSpecialization::Keep,
            instance_choices: Vec::new(),
            select_default_choices: false,
            preserve_values: PreserveValues::None,
            preserve_memories: false,
            preserve_aggregates: PreserveAggregates::None,
            scalarize_public: true,
            scalarize_external: true,
            scalarize_internal: false,
            internal_packed_arrays: true,
            reset_memories: true,
            split_memories: false,
            warn_on_implicit_truncation: false,
            simplify: opt::Options::default(),
        }
    }
}

/// The compile-time specialization of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerSpecialization {
    /// The layer remains, and can be enabled or disabled after compilation.
    Keep,
    /// The layer's contents are merged into its parent layer, or into the design.
    Enable,
    /// The layer is removed, with its contents and its child layers.
    Disable,
}

/// The wires, nodes, registers and aggregate ports that are preserved in the Verilog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreserveValues {
    /// No value is preserved, and source names are discarded.
    Strip,
    /// No value is preserved, but a value that needs a wire uses its source name.
    None,
    /// Values whose names have no leading `_` are preserved.
    Named,
    /// All values are preserved, including temporaries.
    All,
}

/// The aggregate port types that are preserved instead of scalarized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreserveAggregates {
    /// No aggregate type.
    None,
    /// Vectors of ground types.
    OneDimensionalVectors,
    /// Vectors that contain no bundle.
    Vectors,
    /// Vectors and bundles.
    All,
}
