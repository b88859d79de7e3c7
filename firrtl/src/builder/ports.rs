//! Builds the ports of a module.

use cranelift_entity::EntityRef;

use super::{DiagnosticResult, Flow, ModuleBuilder, convert_type_error, make_duplicate_name_error};
use crate::Code;
use crate::ir::{ModuleKind, OpId, OpKind, RecursiveTypeProperties, Type, TypeError, VersionGate};

/// The help for an abstract `Reset` whose concrete type cannot be inferred.
pub(crate) const ABSTRACT_RESET_HELP: &str = "declare it as `UInt<1>` or `AsyncReset`; \
    in Chisel, mix `RequireSyncReset` or `RequireAsyncReset` into the top module";

impl ModuleBuilder<'_> {
    /// Builds a port. Ports must precede all other operations, and each must have a name.
    pub fn build_port(&mut self, is_input: bool, ty: Type) -> DiagnosticResult<OpId> {
        let signature = &self.declarations[self.module_id];
        let properties = self.types().get_recursive_properties(ty);
        if signature.kind.is_class() && self.types().as_property(ty).is_none() {
            let error = self.make_error(Code::Property, "the ports of a class must be properties");
            return Err(error.with_help("declare hardware ports in a `module`"));
        }
        let mut has_input_probe = false;
        if properties.has_any(RecursiveTypeProperties::PROBE) {
            self.types()
                .visit_leaves(ty, |leaf| has_input_probe |= leaf.probe_layer.is_some() && leaf.is_flipped != is_input);
        }
        if has_input_probe {
            let error = self.make_error(Code::Probe, "a probe cannot be an input of a module");
            return Err(error.with_help("`read` the probe in the parent, and pass the value through a hardware port"));
        }
        let is_external = matches!(signature.kind, ModuleKind::External(..));
        if ty.has_uninferred()
            && self.declarations.version.has(VersionGate::EXPLICIT_ABI_PORT_TYPES)
            && (signature.is_public || is_external)
        {
            let module_kind = if is_external { "an external" } else { "a public" };
            if properties.has_any(RecursiveTypeProperties::UNINFERRED_WIDTH) {
                let error = self.make_error(Code::OpenPort, format!("a port of {module_kind} module requires a width"));
                return Err(error.with_help("specify the width, as in `UInt<8>` (`UInt(8.W)` in Chisel)"));
            }
            if !is_external {
                let error = self.make_error(Code::OpenPort, "a port of a public module cannot be an abstract `Reset`");
                return Err(error.with_help(ABSTRACT_RESET_HELP));
            }
        }
        Ok(self.push_op(OpKind::Port { is_input }, ty, Flow::from_port_direction(is_input), false))
    }

    /// Returns the bundle type of all ports, for
    /// [`ModuleSignature::ports_type`](crate::ir::ModuleSignature::ports_type).
    pub fn build_ports_type(&self) -> DiagnosticResult<Type> {
        let module = &self.module;
        let make_field = |port| {
            (module.get_name(port), module.get_op_kind(port) == OpKind::Port { is_input: true }, module.get_type(port))
        };
        let fields: Vec<_> = module.iter_ports().map(make_field).collect();
        self.types().intern_bundle(&fields).map_err(|error| match error {
            TypeError::DuplicateField(index) => {
                let name = fields[index].0;
                let first_index = fields.iter().position(|field| field.0 == name).unwrap_or(index);
                make_duplicate_name_error(
                    name,
                    module.get_span(OpId::new(index)),
                    module.get_span(OpId::new(first_index)),
                )
            }
            _ => self.label_current_statement(convert_type_error(error), "with this port"),
        })
    }
}
