//! Runs one pass of the optimizer in isolation, for testing and debugging.

use fircone_base::Diagnostic;

use super::{Options, canonicalize, const_prop, dce, find_abi_visible_modules, global_dce, inline, memories};
use crate::{Design, IrStage};

/// A pass of [`simplify`](super::simplify) or [`optimize_design`](super::optimize_design).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Folds, merges and narrows the nodes of raw modules. Includes DCE, which restores the invariants of the IR.
    Canonicalize,
    /// Removes the dead nodes and state of raw modules, without folding.
    Dce,
    /// Removes the dead ports, probes and instances of canonical modules, and then the unreachable modules.
    GlobalDce,
    /// Inlines the canonical modules that request it, and simplifies the modules that receive their bodies.
    Inline,
    /// Propagates constants across the ports and registers of canonical modules, and folds the modules that change.
    ConstProp,
    /// Removes the unread bits from the memory words of canonical modules, and leaves those modules raw.
    NarrowMemories,
}

/// Runs `pass` once on `design`, which must be at the stage that the pass names.
///
/// # Errors
/// Inlining removes a traced module.
pub fn run_pass(design: &mut Design, pass: Pass, options: &Options) -> Result<(), Diagnostic> {
    let definitions = design.modules.values_mut().filter(|module| module.external.is_none());
    match pass {
        Pass::Canonicalize => {
            for module in definitions {
                canonicalize::canonicalize_module(module, IrStage::Raw, options);
                dce::eliminate_dead_code(module);
            }
        }
        Pass::Dce => {
            for module in definitions {
                dce::eliminate_dead_code(module);
            }
        }
        Pass::NarrowMemories => {
            for module in definitions {
                memories::narrow_memories(module, options);
            }
        }
        Pass::Inline => inline::inline_modules(design, options)?,
        Pass::GlobalDce => {
            let instance_graph = design.build_instance_graph();
            let is_abi_visible = find_abi_visible_modules(design);
            global_dce::eliminate_dead_ports_and_instances(design, &instance_graph, &is_abi_visible);
            global_dce::remove_unreachable_modules(design);
        }
        Pass::ConstProp => {
            let instance_graph = design.build_instance_graph();
            let is_abi_visible = find_abi_visible_modules(design);
            let constants = const_prop::find_constants(design, &is_abi_visible);
            let needs_folding = vec![false; design.modules.len()];
            const_prop::apply_constants(design, &instance_graph, &constants, &is_abi_visible, &needs_folding, options);
        }
    }
    Ok(())
}
