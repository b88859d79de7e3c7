//! Finds the kept wires that are copies of one clock. Side effects and memory writes on such clocks share an `always`
//! block, because Verilog does not order the blocks of one time step.

use fircone_hw::{Module, Node, Statement, StatementKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Maps each one-bit kept wire to the value that it always equals.
#[derive(Default)]
pub struct ClockAliases(FxHashMap<Value, Value>);

impl ClockAliases {
    /// Finds the aliases in `module`. A wire that a statement or a probe port can force is not an alias.
    pub fn new(module: &Module) -> ClockAliases {
        let statement_clocks = module.statements.iter().filter_map(|statement| statement.clock);
        let intrinsic_clocks = module.intrinsics.values().filter_map(|intrinsic| intrinsic.operands.first().copied());
        let memory_clocks = module.memories.values().flat_map(|memory| &memory.ports).map(|port| port.clock);
        let mut clocks = statement_clocks.chain(intrinsic_clocks).chain(memory_clocks);
        if !clocks.any(|clock| matches!(module.nodes[clock], Node::KeptWire(_))) {
            return ClockAliases::default();
        }
        let is_force = |statement: &&Statement| statement.kind == StatementKind::Force;
        let forced_values = module.statements.iter().filter(is_force).map(|statement| statement.arguments[0]);
        let probed_values = module.probes.iter().filter_map(|probe| probe.value.expand());
        let forceable_values: FxHashSet<Value> = forced_values.chain(probed_values).collect();

        let mut aliases = ClockAliases::default();
        for (value, &node) in &module.nodes {
            if let Node::KeptWire(source) = node
                && module.width(value) == 1
                && !forceable_values.contains(&value)
            {
                aliases.0.insert(value, aliases.get_source(source));
            }
        }
        aliases
    }

    /// Returns the value of which `clock` is an alias, or `clock` itself.
    pub fn get_source(&self, clock: Value) -> Value {
        self.0.get(&clock).copied().unwrap_or(clock)
    }
}
