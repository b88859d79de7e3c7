//! Retargets external clock gate modules to another cell, by renaming their definition and their ports.

use fircone_base::{Code, Diagnostic};

use crate::Design;

/// The Verilog names of a clock gate cell.
#[derive(Clone, Copy, Debug)]
pub struct ClockGateNames<'a> {
    /// The module name.
    pub module: &'a str,
    /// The clock input, clock output, enable and test enable. An empty name means that the cell has no such port.
    pub ports: [&'a str; 4],
}

/// Gives `new_names` to each external module of `design` whose definition is `old_names.module`.
///
/// # Errors
/// Such a module has a port that is not in `old_names`, or that the new cell lacks.
pub fn rename_clock_gates(
    design: &mut Design,
    old_names: ClockGateNames<'_>,
    new_names: ClockGateNames<'_>,
) -> Result<(), Diagnostic> {
    for module in design.modules.values_mut() {
        let Some(external) = module.external.as_mut().filter(|external| external.defname == old_names.module) else {
            continue;
        };
        external.defname = new_names.module.into();
        for port in &mut module.ports {
            let old_name = &module.texts[port.origin.name];
            let index = old_names.ports.iter().position(|&name| name == old_name);
            let Some(new_name) = index.map(|index| new_names.ports[index]).filter(|name| !name.is_empty()) else {
                let message = format!("port `{old_name}` of `{}` is not a clock gate port", module.name);
                return Err(Diagnostic::new(Code::Usage, message));
            };
            port.origin.name = module.texts.add_string(new_name);
        }
    }
    Ok(())
}
