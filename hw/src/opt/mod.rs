//! The optimizer: [`simplify`] for one module, and [`optimize_design`] for a whole design.
//!
//! Every rewrite of logic is in the folding builder (`fold`). A pass edits a module in place, by replacing a node with
//! a constant or a wire, and then canonicalizes the module again.

mod canonicalize;
mod const_prop;
mod dce;
mod fold;
pub(crate) mod global_dce;
pub(crate) mod inline;
mod inline_limits;
mod memories;
mod single_pass;
mod single_word_memories;
mod targets;

use cranelift_entity::EntityRef;
use fircone_base::Diagnostic;

pub use inline_limits::check_inlining_limits;
pub use single_pass::{Pass, run_pass};

use crate::verify::verify_module;
use crate::{Design, IrStage, Module, verify_design};

/// The maximum number of rounds of SCCP and inter-module DCE. A third round finds almost nothing.
const MAX_ROUNDS: usize = 2;

/// The configuration of the optimizer. The default enables every optimization.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether folding and inter-module optimization are enabled. Without them the optimizer still removes wires and
    /// dead nodes, merges equal nodes, and inlines the modules that request it.
    pub optimize: bool,
    /// Whether sequential memories are replaced by external modules. Those memories keep their width and mask bits, and
    /// a read port and a write port with mutually exclusive enables are merged.
    pub replace_sequential_memories: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { optimize: true, replace_sequential_memories: false }
    }
}

/// Brings `module` into canonical form, with folding, common subexpression elimination and DCE. `module` may be raw,
/// but must have no combinational loop.
pub fn simplify(module: &mut Module, options: &Options) {
    debug_assert_eq!(verify_module(module, IrStage::Raw), Ok(()));
    module.texts.shrink_to_fit();
    recanonicalize(module, IrStage::Raw, options);
    // Equal clocks and equal mask bits are single values only in canonical form.
    if options.optimize && single_word_memories::convert_single_word_memories(module) {
        recanonicalize(module, IrStage::Raw, options);
    }
}

/// Canonicalizes `module`, which is at `stage`, and removes its dead code and unread memory bits. The nodes of its
/// inputs and registers may have been replaced by constants.
fn recanonicalize(module: &mut Module, stage: IrStage, options: &Options) {
    if module.external.is_none() {
        canonicalize::canonicalize_module(module, stage, options);
        dce::eliminate_dead_code(module);
        if options.optimize && memories::narrow_memories(module, options) {
            canonicalize::canonicalize_module(module, IrStage::Raw, options);
            dce::eliminate_dead_code(module);
        }
        debug_assert_eq!(verify_module(module, IrStage::Canonical), Ok(()));
    }
}

/// Inlines and optimizes across the module boundaries of `design`, whose modules must be canonical. Removing unreachable
/// modules changes the ids of the others.
///
/// # Errors
/// Every instance of a traced module is inlined.
pub fn optimize_design(design: &mut Design, options: &Options) -> Result<(), Diagnostic> {
    debug_assert_canonical(design);
    inline::inline_modules(design, options)?;
    crate::transform::apply_forced_names(design);
    global_dce::remove_unreachable_modules(design);
    debug_assert_canonical(design);
    if options.optimize {
        memories::preserve_replaced_memories(design, options);
        run_inter_module_passes(design, options);
        global_dce::remove_unreachable_modules(design);
    }
    Ok(())
}

/// Alternates SCCP and inter-module DCE until neither makes progress, for at most [`MAX_ROUNDS`] rounds.
fn run_inter_module_passes(design: &mut Design, options: &Options) {
    let is_abi_visible = find_abi_visible_modules(design);
    // The passes only remove instances, so the post-order of this graph remains valid.
    let instance_graph = design.build_instance_graph();
    let mut needs_folding = vec![false; design.modules.len()];
    for round in 0..MAX_ROUNDS {
        let constants = const_prop::find_constants(design, &is_abi_visible);
        let has_new_constants =
            const_prop::apply_constants(design, &instance_graph, &constants, &is_abi_visible, &needs_folding, options);
        if round > 0 && !has_new_constants && !needs_folding.contains(&true) {
            break;
        }
        debug_assert_canonical(design);
        needs_folding = global_dce::eliminate_dead_ports_and_instances(design, &instance_graph, &is_abi_visible);
        debug_assert_canonical(design);
        if !has_new_constants && !needs_folding.contains(&true) {
            break;
        }
    }
    if needs_folding.contains(&true) {
        const_prop::apply_constants(design, &instance_graph, &[], &is_abi_visible, &needs_folding, options);
    }
}

#[track_caller]
fn debug_assert_canonical(design: &Design) {
    debug_assert_eq!(verify_design(design, IrStage::Canonical), Ok(()));
}

/// Returns, for each module, whether its ports must not change: it is public, external, or part of an instance choice.
fn find_abi_visible_modules(design: &Design) -> Vec<bool> {
    let mut is_abi_visible: Vec<bool> =
        design.modules.values().map(|module| module.public || module.external.is_some()).collect();
    for instance in design.modules.values().flat_map(|module| module.instances.values()) {
        if instance.choice.is_some() {
            for target in instance.iter_targets() {
                is_abi_visible[target.index()] = true;
            }
        }
    }
    is_abi_visible
}
