//! Checks that the declarations which share one Verilog module name can refer to one definition.

use fircone_base::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::Direction;

/// A public module, an external module or a library cell: a module whose Verilog name the compiler cannot change.
pub struct ModuleDeclaration<'a> {
    /// The noun phrase that describes the module in a diagnostic, such as "external module `Box`".
    pub description: String,
    /// The Verilog name.
    pub verilog_name: &'a str,
    /// The span of the declaration in the input, if there is one.
    pub span: Option<Span>,
    /// The ports, or `None` if the design defines the module.
    pub external_ports: Option<Vec<PortDeclaration>>,
    /// Whether it has parameters, on which the port widths may depend.
    pub has_parameters: bool,
}

/// One port of an external [`ModuleDeclaration`].
pub struct PortDeclaration {
    /// The Verilog name.
    pub name: String,
    /// The direction.
    pub direction: Direction,
    /// The width, or `None` if it is unknown and may be zero.
    pub width: Option<u32>,
}

/// Whether the port lists that [`verify_declarations`] compares include zero-width ports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ZeroWidthPorts {
    /// The lists include them, as in FIRRTL.
    Listed,
    /// The lists omit them, as in the HW IR, so any port of a parameterized module may be absent.
    Omitted,
}

/// Returns an error for each of `declarations` that contradicts another with the same Verilog name.
///
/// A module that the design defines shares its name with no other. External modules that share a name need the same
/// port names and directions, and also the same widths unless one of the two has parameters.
pub fn verify_declarations(
    declarations: &[ModuleDeclaration<'_>],
    zero_width_ports: ZeroWidthPorts,
) -> Vec<Diagnostic> {
    // The reference of a name is its first declaration without parameters, whose widths bind the others.
    let mut references: FxHashMap<&str, usize> = FxHashMap::default();
    for (index, declaration) in declarations.iter().enumerate() {
        let reference = references.entry(declaration.verilog_name).or_insert(index);
        if declarations[*reference].has_parameters && !declaration.has_parameters {
            *reference = index;
        }
    }
    let mut errors = Vec::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let reference_index = references[declaration.verilog_name];
        if reference_index == index {
            continue;
        }
        let reference = &declarations[reference_index];
        let Some(conflict) = find_conflict(declaration, reference, zero_width_ports) else { continue };
        let message = format!(
            "{} and {} are both the Verilog module `{}`, but {conflict}",
            declaration.description, reference.description, declaration.verilog_name
        );
        let mut error = Diagnostic::new(Code::DuplicateName, message);
        for conflicting_declaration in [declaration, reference] {
            if let Some(span) = conflicting_declaration.span {
                error = error.with_label(span, conflicting_declaration.description.as_str());
            }
        }
        errors.push(
            error.with_help("give different modules different Verilog names; `defname` sets an external module's"),
        );
    }
    errors
}

/// Returns the reason why `first` and `second` cannot be one Verilog module, if there is one.
fn find_conflict(
    first: &ModuleDeclaration<'_>,
    second: &ModuleDeclaration<'_>,
    zero_width_ports: ZeroWidthPorts,
) -> Option<String> {
    let (Some(first_ports), Some(second_ports)) = (&first.external_ports, &second.external_ports) else {
        return Some("a public module needs a name of its own".into());
    };
    let widths_may_differ = first.has_parameters || second.has_parameters;
    let ports_may_be_absent = widths_may_differ && zero_width_ports == ZeroWidthPorts::Omitted;
    for (owner, ports, other_ports) in [(first, first_ports, second_ports), (second, second_ports, first_ports)] {
        let mut counterparts: FxHashMap<&str, Vec<&PortDeclaration>> = FxHashMap::default();
        // Flattened names can repeat, and then they correspond in order.
        for port in other_ports.iter().rev() {
            counterparts.entry(&port.name).or_default().push(port);
        }
        for port in ports {
            let name = &port.name;
            let Some(counterpart) = counterparts.get_mut(name.as_str()).and_then(Vec::pop) else {
                if ports_may_be_absent || matches!(port.width, None | Some(0)) {
                    continue;
                }
                return Some(format!("only {} has the port `{name}`", owner.description));
            };
            if port.direction != counterpart.direction {
                return Some(format!("their port `{name}` has different directions"));
            }
            if let (Some(width), Some(other_width)) = (port.width, counterpart.width)
                && width != other_width
                && !widths_may_differ
            {
                return Some(format!("their port `{name}` has the widths {width} and {other_width}"));
            }
        }
    }
    None
}
