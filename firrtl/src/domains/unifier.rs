//! Unifies the domains of the signals of one module, and explains a failed unification.

use std::collections::VecDeque;

use fircone_base::{Code, Diagnostic, DiagnosticSink};
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use crate::ir::{Module, OpId, TypeData, TypeTable};

/// The maximum number of crossings that are reported for one module. Each report searches the constraint graph.
const MAX_REPORTED_CROSSINGS: usize = 100;

/// An unknown domain: that of a hardware leaf, or the value of a leaf of a domain type.
pub(super) type Variable = NodeIndex;

/// The leaf that a variable belongs to.
#[derive(Clone, Copy)]
struct VariableSource {
    op: OpId,
    leaf_index: u32,
    /// Whether a declaration or a cast states the leaf's domain. Such a leaf can be one end of a crossing.
    is_associated: bool,
}

/// The equivalence classes of variables. A class contains at most one concrete domain.
pub(super) struct Unifier<'a> {
    module: &'a Module,
    types: &'a TypeTable,
    kind: &'a str,
    /// The variables, with an edge for each unification that merged two classes.
    constraints: UnGraph<VariableSource, ()>,
    classes: UnionFind<Variable>,
    /// The concrete domain of each class, indexed by its representative.
    concrete_domains: Vec<Option<Variable>>,
    /// The statements that have a reported crossing, by their source offset.
    reported_statements: FxHashSet<u64>,
    pub errors: &'a mut DiagnosticSink,
}

impl<'a> Unifier<'a> {
    pub fn new(module: &'a Module, types: &'a TypeTable, kind: &'a str, errors: &'a mut DiagnosticSink) -> Self {
        Unifier {
            module,
            types,
            kind,
            constraints: UnGraph::default(),
            classes: UnionFind::new(0),
            concrete_domains: Vec::new(),
            reported_statements: FxHashSet::default(),
            errors,
        }
    }

    /// Creates an unconstrained variable for the leaf `leaf_index` of `op`.
    pub fn create_variable(&mut self, op: OpId, leaf_index: u32) -> Variable {
        self.classes.new_set();
        self.concrete_domains.push(None);
        self.constraints.add_node(VariableSource { op, leaf_index, is_associated: false })
    }

    /// Makes `variable`, which is not unified yet, a concrete domain that differs from every other one.
    pub fn make_concrete(&mut self, variable: Variable) {
        self.concrete_domains[variable.index()] = Some(variable);
    }

    /// Records that the declaration or cast `op` puts `signal` in `domain`.
    pub fn associate_signal(&mut self, op: OpId, signal: Variable, domain: Variable) {
        self.constraints[signal].is_associated = true;
        self.unify_domains(op, Some(signal), Some(domain));
    }

    pub fn get_class(&self, variable: Variable) -> Variable {
        self.classes.find(variable)
    }

    pub fn get_concrete_domain(&self, variable: Variable) -> Option<Variable> {
        self.concrete_domains[self.get_class(variable).index()]
    }

    /// Unifies `lhs` with `rhs` because of `op`, and returns the common domain. `None` is the domain of a constant,
    /// which unifies with any other.
    ///
    /// Reports a crossing if the two are different concrete domains, and then returns `None`.
    pub fn unify_domains(&mut self, op: OpId, lhs: Option<Variable>, rhs: Option<Variable>) -> Option<Variable> {
        let (Some(lhs), Some(rhs)) = (lhs, rhs) else { return lhs.or(rhs) };
        let lhs_domain = self.get_concrete_domain(lhs);
        let rhs_domain = self.get_concrete_domain(rhs);
        if let (Some(lhs_domain), Some(rhs_domain)) = (lhs_domain, rhs_domain)
            && lhs_domain != rhs_domain
        {
            self.report_crossing(op, [(lhs, lhs_domain), (rhs, rhs_domain)]);
            return None;
        }
        if self.classes.union(lhs, rhs) {
            self.constraints.add_edge(lhs, rhs, ());
            let class = self.get_class(lhs);
            self.concrete_domains[class.index()] = lhs_domain.or(rhs_domain);
        }
        Some(lhs)
    }

    /// Returns the source name of `variable`.
    pub fn describe_variable(&self, variable: Variable) -> String {
        let VariableSource { op, leaf_index, .. } = self.constraints[variable];
        self.module.describe_leaf(self.types, op, leaf_index)
    }

    /// Reports that `op` joins two `operands`, each of which is a variable with its concrete domain.
    fn report_crossing(&mut self, op: OpId, operands: [(Variable, Variable); 2]) {
        let span = self.module.get_span(op);
        if self.reported_statements.len() >= MAX_REPORTED_CROSSINGS || !self.reported_statements.insert(span.start) {
            return;
        }
        let ends = operands.map(|(variable, domain)| (self.find_crossing_end(variable, domain), domain));
        let [lhs, rhs] = operands.map(|(variable, _)| self.describe_variable(variable));
        let [lhs_end, rhs_end] = ends.map(|(end, _)| self.describe_variable(end));
        // Test suites match on the first three words, which are also firtool's.
        let message = format!("illegal domain crossing between `{lhs_end}` and `{rhs_end}`");
        let mut error =
            Diagnostic::new(Code::Domain, message).with_label(span, format!("this joins `{lhs}` and `{rhs}`"));
        for (end, domain) in ends {
            let name = self.describe_variable(end);
            let VariableSource { op, leaf_index, .. } = self.constraints[end];
            let (ty, _) = self.types.get_leaf(self.module.get_type(op), leaf_index);
            let label = if matches!(self.types.get_type_data(ty), Some(TypeData::Domain(_))) {
                format!("the domain `{name}` is declared here")
            } else if end == domain {
                format!("`{name}` is in a `{}` that is internal to the instance", self.kind)
            } else {
                format!("`{name}` is in domain `{}` of kind `{}`", self.describe_variable(domain), self.kind)
            };
            error = error.with_label(self.module.get_span(op), label);
        }
        self.errors.report(error.with_help(
            "synchronize the signal, and mark the crossing with `unsafe_domain_cast` (`domain.unsafeCast` in Chisel)",
        ));
    }

    /// Returns the nearest variable that explains why `start` is in `domain`: an associated signal, or else `domain`.
    fn find_crossing_end(&self, start: Variable, domain: Variable) -> Variable {
        let mut visited = FxHashSet::from_iter([start]);
        let mut worklist = VecDeque::from([start]);
        while let Some(variable) = worklist.pop_front() {
            if variable == domain || self.constraints[variable].is_associated {
                return variable;
            }
            worklist.extend(self.constraints.neighbors(variable).filter(|&neighbor| visited.insert(neighbor)));
        }
        domain
    }
}
