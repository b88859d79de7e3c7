//! Builds wires, nodes and registers.

use fircone_base::{Diagnostic, Span};

use super::type_equivalence::EquivalenceMode;
use super::{DiagnosticResult, Flow, ModuleBuilder};
use crate::Code;
use crate::ir::{GroundKind, OpId, OpKind, RecursiveTypeProperties, Type};

/// Creates the error for `name`, which is declared at `first_span` and again at `duplicate_span`.
pub fn make_duplicate_name_error(name: &str, duplicate_span: Span, first_span: Span) -> Diagnostic {
    let error = Diagnostic::new(Code::DuplicateName, format!("duplicate declaration of `{name}`"));
    error
        .with_label(duplicate_span, "declared again here")
        .with_label(first_span, "first declared here")
        .with_help("rename one of the declarations")
}

impl ModuleBuilder<'_> {
    /// Builds a wire of the type `ty`.
    pub fn build_wire(&mut self, ty: Type) -> DiagnosticResult<OpId> {
        if self.types().as_property(ty).is_none() {
            self.check_hardware_allowed("wire")?;
        }
        Ok(self.push_op(OpKind::Wire, ty, Flow::Duplex, false))
    }

    /// Builds a node that names `value`.
    pub fn build_node(&mut self, value: OpId) -> DiagnosticResult<OpId> {
        let ty = self.get_type(value);
        let forbidden = RecursiveTypeProperties::FLIP | RecursiveTypeProperties::NON_HARDWARE;
        if ty.ground_kind() == Some(GroundKind::Analog) || self.types().get_recursive_properties(ty).has_any(forbidden)
        {
            let error =
                self.make_operand_type_error("a node", "a value with no flip, probe, property or `Analog`", value);
            return Err(error.with_help("name one of its fields, or declare a `wire` of this type"));
        }
        Ok(self.push_op(OpKind::Node(value), ty, Flow::Source, self.get_value_info(value).is_constant))
    }

    /// Builds a register without a reset.
    pub fn build_register(&mut self, ty: Type, clock: OpId) -> DiagnosticResult<OpId> {
        self.check_storable_type("register", ty)?;
        self.check_clock("a register", clock)?;
        Ok(self.push_op(OpKind::Register { clock }, ty, Flow::Duplex, false))
    }

    /// Adds the reset `signal` and the reset `value` to `register`, which the current statement declares.
    pub fn build_register_reset(&mut self, register: OpId, signal: OpId, value: OpId) -> DiagnosticResult<()> {
        if !self.get_type(signal).is_reset_type() {
            let error =
                self.make_operand_type_error("a register's reset", "a `UInt<1>`, `Reset` or `AsyncReset`", signal);
            return Err(error.with_help("the order is clock, reset signal, reset value"));
        }
        self.check_types_equivalent("reset", register, self.get_type(register), value, EquivalenceMode::AnyWidth)?;
        self.push_statement(OpKind::Reset { register, signal, value });
        Ok(())
    }

    /// Checks that a register or memory, named by `construct`, can store values of the type `ty`.
    pub(super) fn check_storable_type(&self, construct: &str, ty: Type) -> DiagnosticResult<()> {
        self.check_hardware_allowed(construct)?;
        let forbidden = RecursiveTypeProperties::NON_STORABLE | RecursiveTypeProperties::CONST;
        if self.types().get_recursive_properties(ty).has_any(forbidden) {
            let error = self.make_error(
                Code::IllegalType,
                format!("a {construct} cannot store a `{}`", self.declarations.format_type_truncated(ty)),
            );
            return Err(error.with_help(
                "store a type with no flip, `const`, probe, property or `Analog` (`Output(...)` in Chisel)",
            ));
        }
        Ok(())
    }

    /// Checks that the module under construction is not a class, which cannot contain the hardware `construct`.
    pub(super) fn check_hardware_allowed(&self, construct: &str) -> DiagnosticResult<()> {
        if self.declarations[self.module_id].kind.is_class() {
            let error = self.make_error(Code::Property, format!("a class cannot contain hardware: found {construct}"));
            return Err(error.with_help("move it to a `module`"));
        }
        Ok(())
    }
}
