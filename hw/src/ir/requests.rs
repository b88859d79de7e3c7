//! The output that annotations request in addition to the Verilog.

use fircone_base::ModuleId;

use super::Target;

/// The output requests of a design. Every pass that removes or inlines modules keeps these ids valid.
#[derive(Clone, Debug, Default)]
pub struct OutputRequests {
    /// The module that the circuit is named after, if there is one.
    pub main_module: Option<ModuleId>,
    /// The design under test, if one is marked.
    pub dut: Option<ModuleId>,
    /// The files that list the instances below the design under test.
    pub dut_hierarchy_files: Vec<String>,
    /// The files that list the instances below the main module.
    pub harness_hierarchy_files: Vec<String>,
    /// The directory for the description of the replaced memories.
    pub metadata_directory: Option<String>,
    /// The targets whose Verilog names are requested, each group under Chisel's name for it.
    pub traces: Vec<TargetGroup>,
    /// The instances to rename after inlining, each group with its new name.
    pub forced_names: Vec<TargetGroup>,
}

/// The targets of one annotation: one for each leaf of a signal, and one for each inlined copy of its module.
#[derive(Clone, Debug)]
pub struct TargetGroup {
    /// The name that the annotation specifies.
    pub name: String,
    /// The targets that remain.
    pub targets: Vec<Target>,
}

impl OutputRequests {
    /// Iterates over the traces and the forced names.
    pub fn iter_target_groups_mut(&mut self) -> impl Iterator<Item = &mut TargetGroup> {
        self.traces.iter_mut().chain(&mut self.forced_names)
    }
}
