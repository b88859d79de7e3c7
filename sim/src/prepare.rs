//! Turns a design into the flat, canonical module that the lowering takes.

use fircone_hw::{Design, Module, ModuleId, Node, StatementKind, opt, transform};

use crate::{SimulatorError, SimulatorOptions};

/// rocket-chip's clock gate, which is built in unless it has a model.
const CLOCK_GATE_CELL: transform::ClockGateNames<'static> =
    transform::ClockGateNames { module: "EICG_wrapper", ports: ["in", "out", "en", "test_en"] };

/// A flat module without temporal operations, whose memories have combinational reads and single-cycle writes.
pub struct PreparedModule {
    pub module: Module,
    /// The number of registers at the end of the module that belong to assertion monitors, and must start at zero.
    pub monitor_register_count: usize,
}

/// Flattens and optimizes the module `top` of `design`.
///
/// Constant propagation through registers is left out, since it would choose their initial values.
///
/// # Errors
/// Returns an error if the design is too large to flatten, or has a temporal property that no monitor can check.
pub fn prepare_module(
    design: &Design,
    top: ModuleId,
    options: &SimulatorOptions,
) -> Result<PreparedModule, SimulatorError> {
    let mut module = transform::flatten_design(design, top, &options.flatten)?;
    if !options.models.contains_key(CLOCK_GATE_CELL.module) {
        transform::lower_clock_gate_instances(&mut module, design, CLOCK_GATE_CELL);
    }
    transform::lower_memory_latencies(&mut module, options.ignore_read_enable);
    remove_folding_barriers(&mut module);
    opt::simplify(&mut module, &opt::Options::default());

    let register_count = module.registers.len();
    let has_temporal_node = module.nodes.values().any(|node| node.is_temporal() || matches!(node, Node::LtlPast(..)));
    transform::lower_temporal_assertions(&mut module)?;
    for register in module.registers.values_mut().skip(register_count) {
        register.keep = true;
    }
    let monitor_register_count = module.registers.len() - register_count;
    if has_temporal_node {
        // An optimization could turn a memory into a register, which would follow those of the monitors.
        opt::simplify(&mut module, &opt::Options { optimize: false, ..opt::Options::default() });
    }
    Ok(PreparedModule { module, monitor_register_count })
}

/// Makes each kept wire a plain one, unless `module` has a statement that could force it.
fn remove_folding_barriers(module: &mut Module) {
    let mut statements = module.statements.iter();
    if statements.any(|statement| matches!(statement.kind, StatementKind::Force | StatementKind::Release)) {
        return;
    }
    for node in module.nodes.values_mut() {
        if let Node::KeptWire(source) = *node {
            *node = Node::Wire(source);
        }
    }
}
