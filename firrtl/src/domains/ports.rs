//! Checks the domain associations of a module's ports, infers the missing ones, and applies them to its instances.

use fircone_base::{Code, Diagnostic};
use rustc_hash::{FxHashMap, FxHashSet};

use super::DomainMode;
use super::body::{BodyChecker, LeafRole};
use super::unifier::Variable;
use crate::ir::{ModuleKind, ModuleSignature, OpId, OpKind};

/// The domains of a module's ports, as its instances see them. A leaf is an index into the bundle of all ports.
#[derive(Clone, Default)]
pub(super) struct PortSummary {
    /// Pairs of a hardware leaf and the domain port that it is associated with.
    associations: Vec<(u32, u32)>,
    /// Pairs of hardware leaves that share a domain for which there is no port.
    equalities: Vec<(u32, u32)>,
    /// One hardware leaf of each domain that originates in the module and has no port.
    internal_domain_leaves: Vec<u32>,
}

/// A leaf of a port.
struct PortLeaf {
    port: OpId,
    /// The index in the bundle of all ports.
    index: u32,
    variable: Variable,
    role: LeafRole,
}

impl BodyChecker<'_> {
    /// Reports the associations and domain drivers that `mode` requires and that are missing, and returns the summary.
    pub fn check_ports(mut self, signature: &ModuleSignature, mode: DomainMode) -> PortSummary {
        let has_body = signature.kind == ModuleKind::Module;
        let is_inferred =
            has_body && (mode == DomainMode::InferAll || (mode == DomainMode::Infer && !signature.is_public));
        let leaves = self.collect_port_leaves();
        if has_body {
            // Inference adds an input for the domain of any hardware port that has no concrete domain.
            let inferred_leaves = leaves.iter().filter(|leaf| is_inferred && leaf.role == LeafRole::Hardware);
            let inferred_classes = inferred_leaves.map(|leaf| self.unifier.get_class(leaf.variable)).collect();
            self.check_domain_drivers(mode, &inferred_classes);
        }
        self.summarize_ports(&leaves, is_inferred)
    }

    /// Constrains the ports of `instance` as the `summary` of its module states.
    pub fn apply_port_summary(&mut self, instance: OpId, summary: &PortSummary) {
        let first_leaf = self.get_declared_leaf(instance, 0);
        let get_variable =
            |index: u32| self.leaves.get_domain(first_leaf + index as usize).expect("a summary lists no ignored leaf");
        for &index in &summary.internal_domain_leaves {
            self.unifier.make_concrete(get_variable(index));
        }
        for &(signal, domain) in &summary.associations {
            self.unifier.associate_signal(instance, get_variable(signal), get_variable(domain));
        }
        for &(lhs, rhs) in &summary.equalities {
            self.unifier.unify_domains(instance, Some(get_variable(lhs)), Some(get_variable(rhs)));
        }
    }

    fn collect_port_leaves(&self) -> Vec<PortLeaf> {
        let mut leaves = Vec::new();
        for port in self.module.iter_ports() {
            for leaf in self.collect_leaves(port) {
                // The ports' leaves are the first in the table, in the order of the bundle of all ports.
                let index = self.get_declared_leaf(port, leaf.index);
                if let Some(variable) = self.leaves.get_domain(index) {
                    leaves.push(PortLeaf { port, index: index as u32, variable, role: self.get_leaf_role(leaf.ty) });
                }
            }
        }
        leaves
    }

    /// Reports each undriven domain output of the module or input of an instance, unless `mode` can infer its value.
    fn check_domain_drivers(&mut self, mode: DomainMode, inferred_classes: &FxHashSet<Variable>) {
        let module = self.module;
        for op in module.body.ops.keys() {
            match module.get_op_kind(op) {
                OpKind::Port { .. } => {}
                OpKind::Instance(_) if mode == DomainMode::Check => {}
                _ => continue,
            }
            for leaf in self.collect_leaves(op) {
                let id = self.get_declared_leaf(op, leaf.index);
                let Some(variable) = self.leaves.get_domain(id) else { continue };
                if self.get_leaf_role(leaf.ty) != LeafRole::Domain
                    || !self.is_sink_leaf(op, leaf)
                    || self.leaves.is_driven(id)
                {
                    continue;
                }
                let has_solution = self.unifier.get_concrete_domain(variable).is_some()
                    || inferred_classes.contains(&self.unifier.get_class(variable));
                if mode == DomainMode::Check || !has_solution {
                    let message = format!("undriven domain port `{}`", self.unifier.describe_variable(variable));
                    let error = Diagnostic::new(Code::Domain, message).with_label(module.get_span(op), "declared here");
                    self.unifier
                        .errors
                        .report(error.with_help("drive it with `domain_define` (`domain.define` in Chisel)"));
                }
            }
        }
    }

    /// Returns the summary of `leaves`. Reports a port without an association, unless that `is_inferred` and unique.
    fn summarize_ports(&mut self, leaves: &[PortLeaf], is_inferred: bool) -> PortSummary {
        let mut domain_ports = FxHashMap::<Variable, Vec<&PortLeaf>>::default();
        for leaf in leaves.iter().filter(|leaf| leaf.role == LeafRole::Domain) {
            if let Some(domain) = self.unifier.get_concrete_domain(leaf.variable) {
                domain_ports.entry(domain).or_default().push(leaf);
            }
        }
        let mut summary = PortSummary::default();
        let mut first_leaves = FxHashMap::<Variable, u32>::default();
        let mut reported_port = None;
        for leaf in leaves.iter().filter(|leaf| leaf.role == LeafRole::Hardware) {
            if let Some(&domain) = self.collect_stated_domains(leaf.port).first() {
                summary.associations.push((leaf.index, self.get_declared_leaf(domain, 0) as u32));
                continue;
            }
            let domain = self.unifier.get_concrete_domain(leaf.variable);
            let candidates = domain.and_then(|domain| domain_ports.get(&domain)).map_or(&[][..], Vec::as_slice);
            if !is_inferred || candidates.len() > 1 {
                if reported_port.replace(leaf.port) != Some(leaf.port) {
                    self.report_association_error(leaf.port, if is_inferred { candidates } else { &[] });
                }
            } else if let [candidate] = candidates {
                summary.associations.push((leaf.index, candidate.index));
            } else {
                let first_leaf = *first_leaves.entry(self.unifier.get_class(leaf.variable)).or_insert(leaf.index);
                if first_leaf != leaf.index {
                    summary.equalities.push((leaf.index, first_leaf));
                } else if domain.is_some() {
                    summary.internal_domain_leaves.push(leaf.index);
                }
            }
        }
        summary
    }

    /// Reports that the association of `port` is missing, or is ambiguous between `candidates` if there are any.
    fn report_association_error(&mut self, port: OpId, candidates: &[&PortLeaf]) {
        let module = self.module;
        let problem = if candidates.is_empty() { "missing" } else { "ambiguous" };
        let message = format!("{problem} `{}` association for port `{}`", self.kind, module.get_name(port));
        let mut error = Diagnostic::new(Code::Domain, message).with_label(module.get_span(port), "declared here");
        for candidate in candidates.iter().take(2) {
            let name = self.unifier.describe_variable(candidate.variable);
            error = error.with_label(module.get_span(candidate.port), format!("`{name}` is the port's domain"));
        }
        self.unifier
            .errors
            .report(error.with_help("name the port's domain with `domains [...]` (`associate` in Chisel)"));
    }
}
