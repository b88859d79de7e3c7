//! The output requests of annotations, with targets expressed as FIRRTL operations.

use fircone_base::ModuleId;

use super::{LeafRange, OpId};

/// A module or a part of a declaration, at the end of an instance path.
///
/// Copies of a module, and modules that merge, have equal operation ids, so only `root` ever needs an update.
#[derive(Clone, Debug)]
pub(crate) struct PathTarget {
    /// The module in which the path starts.
    pub root: ModuleId,
    /// The instances from `root` downward.
    pub path: Vec<OpId>,
    /// The leaves in the last module, or `None` for that module itself.
    pub leaves: Option<LeafRange>,
}

/// The requests whose targets become symbols during lowering.
#[derive(Clone, Debug, Default)]
pub(crate) struct TargetRequests {
    /// The targets whose Verilog names are requested, each with Chisel's name for it.
    pub traces: Vec<(PathTarget, String)>,
    /// The instances to rename, each with its new name.
    pub forced_names: Vec<(PathTarget, String)>,
}
