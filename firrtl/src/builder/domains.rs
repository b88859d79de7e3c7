//! Builds the associations of ports, wires and casts with domains.

use fircone_base::Diagnostic;

use super::{DiagnosticResult, ModuleBuilder};
use crate::Code;
use crate::ir::{OpId, PrimOp, TypeData};

impl ModuleBuilder<'_> {
    /// Associates the port, wire or cast `op` with `domains`, each of which must have a domain type.
    pub fn associate_domains(&mut self, op: OpId, domains: Vec<OpId>) -> DiagnosticResult<()> {
        for &domain in &domains {
            if !matches!(self.types().get_type_data(self.get_type(domain)), Some(TypeData::Domain(_))) {
                let ty = self.declarations.format_type_truncated(self.get_type(domain));
                let message = format!("expected a domain, but `{}` is a `{ty}`", self.describe_op(domain));
                let error = Diagnostic::new(Code::Domain, message).with_label(self.module.get_span(op), "");
                return Err(self
                    .label_declaration(error, domain, "declared here")
                    .with_help("name a port or wire of a `Domain` type"));
            }
        }
        if !domains.is_empty() {
            self.module.domain_associations.insert(op, domains);
        }
        Ok(())
    }

    /// Builds `unsafe_domain_cast(value, domains)`.
    pub fn build_domain_cast(&mut self, value: OpId, domains: Vec<OpId>) -> DiagnosticResult<OpId> {
        let cast = self.build_prim_op(PrimOp::DomainCast(value))?;
        self.associate_domains(cast, domains)?;
        Ok(cast)
    }
}
