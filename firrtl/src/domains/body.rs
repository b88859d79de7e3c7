//! Collects the domain constraints of the operations of one module.

use cranelift_entity::SecondaryMap;
use fircone_base::{Code, Diagnostic, DiagnosticSink, ModuleId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::drivers::{Driver, LeafId, LeafTable};
use super::ports::PortSummary;
use super::unifier::{Unifier, Variable};
use crate::ir::{Circuit, Module, OpId, OpKind, PrimOp, PropertyExpression, Type, TypeData, TypeLeaf, TypeTable};

/// The leaves that an expression refers to.
#[derive(Clone, Default)]
struct LeafReference {
    /// The first leaf of each element that the expression may select. Only a dynamic index gives several.
    first_leaves: SmallVec<[LeafId; 1]>,
    /// The domain of the dynamic indices.
    selector: Option<Variable>,
}

/// The role of a leaf in the check of one kind of domain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LeafRole {
    Hardware,
    /// A domain of the checked kind.
    Domain,
    /// A property, or a domain of another kind.
    Ignored,
}

/// Checks one kind of domain in one module.
pub(super) struct BodyChecker<'a> {
    pub module: &'a Module,
    pub types: &'a TypeTable,
    pub kind: &'a str,
    summaries: &'a SecondaryMap<ModuleId, PortSummary>,
    pub unifier: Unifier<'a>,
    pub leaves: LeafTable,
    references: SecondaryMap<OpId, LeafReference>,
    /// The leaf of each literal, so that equal literals are equal drivers.
    literal_leaves: FxHashMap<(OpKind, Type), LeafId>,
    /// The operations that open the enclosing blocks.
    open_blocks: Vec<OpId>,
}

impl<'a> BodyChecker<'a> {
    /// Creates a checker for the domains of `kind` in the module `id`. `summaries` must include its children.
    pub fn new(
        circuit: &'a Circuit,
        id: ModuleId,
        kind: &'a str,
        summaries: &'a SecondaryMap<ModuleId, PortSummary>,
        errors: &'a mut DiagnosticSink,
    ) -> Self {
        let module = &circuit.modules[id];
        let types = &circuit.declarations.types;
        BodyChecker {
            module,
            types,
            kind,
            summaries,
            unifier: Unifier::new(module, types, kind, errors),
            leaves: LeafTable::default(),
            references: SecondaryMap::new(),
            literal_leaves: FxHashMap::default(),
            open_blocks: Vec::new(),
        }
    }

    /// Unifies the domains of all operations, and reports the crossings.
    pub fn check_body(&mut self) {
        let module = self.module;
        // A port may be associated with a later port.
        for port in module.iter_ports() {
            self.declare_leaves(port);
        }
        for op in module.body.ops.keys() {
            self.check_op(op);
        }
        self.leaves.unify_drivers(&mut self.unifier);
    }

    pub fn get_leaf_role(&self, ty: Type) -> LeafRole {
        match self.types.get_type_data(ty) {
            Some(TypeData::Domain(kind)) if **kind == *self.kind => LeafRole::Domain,
            Some(TypeData::Domain(_) | TypeData::Property(_)) => LeafRole::Ignored,
            _ => LeafRole::Hardware,
        }
    }

    pub fn collect_leaves(&self, op: OpId) -> Vec<TypeLeaf> {
        let mut leaves = Vec::new();
        self.types.visit_leaves(self.module.get_type(op), |leaf| leaves.push(leaf));
        leaves
    }

    /// Returns the leaf `leaf_index` of `declaration`.
    pub fn get_declared_leaf(&self, declaration: OpId, leaf_index: u32) -> LeafId {
        self.references[declaration].first_leaves[0] + leaf_index as usize
    }

    /// Returns the domains of the checked kind that the port, wire or cast `op` states.
    pub fn collect_stated_domains(&self, op: OpId) -> Vec<OpId> {
        let domains = self.module.get_domain_associations(op).iter().copied();
        domains.filter(|&domain| self.get_leaf_role(self.module.get_type(domain)) == LeafRole::Domain).collect()
    }

    fn check_op(&mut self, op: OpId) {
        let module = self.module;
        let kind = module.get_op_kind(op);
        if kind.is_block_start() {
            self.open_blocks.push(op);
        }
        match kind {
            OpKind::Port { .. } => self.associate_declaration(op),
            OpKind::Wire => {
                self.declare_leaves(op);
                self.associate_declaration(op);
            }
            OpKind::Register { clock } => self.check_register(op, clock),
            OpKind::Reset { register, signal, value } => {
                let signal = self.read_domain(op, signal);
                for (leaf, value) in self.read_leaves(op, register).zip(self.read_leaves(op, value)) {
                    let domain = self.unifier.unify_domains(op, self.leaves.get_domain(leaf), signal);
                    self.unifier.unify_domains(op, domain, self.leaves.get_domain(value));
                }
            }
            OpKind::Instance(index) => {
                self.declare_leaves(op);
                let summaries = self.summaries;
                self.apply_port_summary(op, &summaries[module.body.instances[index as usize].module]);
            }
            // All ports and words of a memory are in one domain.
            OpKind::Memory(_) => {
                let domain = self.unifier.create_variable(op, 0);
                self.define_uniform_leaves(op, Some(domain));
            }
            OpKind::MemoryPort(_) | OpKind::Command(_) => {
                let domain = self.unify_operands(op);
                let domain = self.unifier.unify_domains(op, domain, self.leaves.get_condition());
                self.define_uniform_leaves(op, domain);
                self.set_hold_drivers(op);
            }
            OpKind::Node(value)
            | OpKind::Probe(value)
            | OpKind::ProbeRead(value)
            | OpKind::PrimOp(PrimOp::ValidIf(_, value)) => {
                self.alias_leaves(op, value);
            }
            OpKind::Literal(_) => {
                let leaves = &mut self.leaves;
                let leaf =
                    self.literal_leaves.entry((kind, module.get_type(op))).or_insert_with(|| leaves.add_leaf(None));
                self.references[op].first_leaves = smallvec![*leaf];
            }
            OpKind::PrimOp(PrimOp::DomainCast(value)) => self.check_cast(op, value),
            OpKind::PrimOp(PrimOp::Mux(condition, true_value, false_value)) => {
                let condition = self.read_domain(op, condition);
                let operands = self.read_leaves(op, true_value).zip(self.read_leaves(op, false_value));
                self.references[op].first_leaves = smallvec![self.leaves.get_leaf_count()];
                for (lhs, rhs) in operands {
                    let data = self.unifier.unify_domains(op, self.leaves.get_domain(lhs), self.leaves.get_domain(rhs));
                    self.leaves.add_leaf(self.unifier.unify_domains(op, data, condition));
                }
            }
            OpKind::StaticAccess { base, first_leaf_index } => {
                let mut reference = self.references[base].clone();
                for leaf in &mut reference.first_leaves {
                    *leaf += first_leaf_index as usize;
                }
                self.references[op] = reference;
            }
            OpKind::DynamicAccess { base, index } => self.check_dynamic_access(op, base, index),
            OpKind::Property(_) if matches!(module.get_property(op), Some(PropertyExpression::Domain(_))) => {
                self.declare_leaves(op);
            }
            OpKind::Property(_) => self.define_uniform_leaves(op, None),
            OpKind::WideLiteral(_)
            | OpKind::PrimOp(_)
            | OpKind::EnumCreate { .. }
            | OpKind::EnumPayload { .. }
            | OpKind::Intrinsic(_)
            | OpKind::Attach(..) => {
                let domain = self.unify_operands(op);
                self.define_uniform_leaves(op, domain);
            }
            OpKind::Connect { sink, source } => self.check_connect(op, sink, source),
            OpKind::Invalidate(sink) => {
                for leaf in self.collect_leaves(sink) {
                    if self.get_leaf_role(leaf.ty) == LeafRole::Hardware {
                        self.drive_leaf(op, sink, leaf.index, None);
                    }
                }
            }
            OpKind::Define { sink, source } => {
                for (sink, source) in self.read_leaves(op, sink).zip(self.read_leaves(op, source)) {
                    self.unifier.unify_domains(op, self.leaves.get_domain(sink), self.leaves.get_domain(source));
                }
            }
            OpKind::PropertyAssign { sink, source } => self.check_domain_define(op, sink, source),
            OpKind::When(condition) | OpKind::Match(condition) => {
                let condition = self.read_domain(op, condition);
                self.leaves.begin_block(&mut self.unifier, op, condition);
            }
            // An arm inherits the condition of its `match`.
            OpKind::MatchArm(_) => self.leaves.begin_block(&mut self.unifier, op, None),
            OpKind::Else => self.leaves.begin_else(),
            OpKind::End => {
                let start = self.open_blocks.pop().expect("the builder balances blocks");
                if matches!(module.get_op_kind(start), OpKind::When(_) | OpKind::Match(_) | OpKind::MatchArm(_)) {
                    self.leaves.end_block(&mut self.unifier);
                }
            }
            OpKind::PropertyAssert { .. } | OpKind::LayerBlock(_) | OpKind::Contract => {}
        }
    }

    /// Gives each leaf of the declaration `op` a variable. A domain that the module cannot drive is concrete.
    fn declare_leaves(&mut self, op: OpId) {
        self.references[op].first_leaves = smallvec![self.leaves.get_leaf_count()];
        for leaf in self.collect_leaves(op) {
            let role = self.get_leaf_role(leaf.ty);
            let variable = (role != LeafRole::Ignored).then(|| self.unifier.create_variable(op, leaf.index));
            if let Some(variable) = variable
                && role == LeafRole::Domain
                && !self.is_sink_leaf(op, leaf)
            {
                self.unifier.make_concrete(variable);
            }
            self.leaves.add_leaf(variable);
        }
    }

    /// Returns `true` if this module can drive `leaf` of `declaration`.
    pub fn is_sink_leaf(&self, declaration: OpId, leaf: TypeLeaf) -> bool {
        match self.module.get_op_kind(declaration) {
            OpKind::Port { is_input } => leaf.is_flipped == is_input,
            OpKind::Instance(_) => leaf.is_flipped,
            OpKind::Property(_) => false,
            _ => true,
        }
    }

    /// Puts every leaf of `op` in `domain`.
    fn define_uniform_leaves(&mut self, op: OpId, domain: Option<Variable>) {
        self.references[op].first_leaves = smallvec![self.leaves.get_leaf_count()];
        for _ in 0..self.types.get_leaf_count(self.module.get_type(op)) {
            self.leaves.add_leaf(domain);
        }
    }

    fn alias_leaves(&mut self, op: OpId, value: OpId) {
        self.references[op].first_leaves = smallvec![self.read_leaves(op, value).start];
    }

    /// Returns the leaves of `value`, which `user` reads. Reading through a dynamic index unifies all elements.
    fn read_leaves(&mut self, user: OpId, value: OpId) -> std::ops::Range<LeafId> {
        let leaf_count = self.types.get_leaf_count(self.module.get_type(value)) as usize;
        let LeafReference { first_leaves, selector } = &self.references[value];
        if let (&[first_leaf], None) = (first_leaves.as_slice(), selector) {
            return first_leaf..first_leaf + leaf_count;
        }
        let start = self.leaves.get_leaf_count();
        for offset in 0..leaf_count {
            let mut domain = *selector;
            for first_leaf in first_leaves {
                domain = self.unifier.unify_domains(user, domain, self.leaves.get_domain(first_leaf + offset));
            }
            self.leaves.add_leaf(domain);
        }
        start..start + leaf_count
    }

    /// Unifies all leaves of `value`, which `user` reads, and returns their domain.
    fn read_domain(&mut self, user: OpId, value: OpId) -> Option<Variable> {
        let mut domain = None;
        for leaf in self.read_leaves(user, value) {
            domain = self.unifier.unify_domains(user, domain, self.leaves.get_domain(leaf));
        }
        domain
    }

    /// Unifies all operands of `op`, and returns their domain.
    fn unify_operands(&mut self, op: OpId) -> Option<Variable> {
        let mut domain = None;
        self.module.visit_operands(op, |operand| {
            let operand_domain = self.read_domain(op, operand);
            domain = self.unifier.unify_domains(op, domain, operand_domain);
        });
        domain
    }

    /// Puts the hardware leaves of `op`, which are declared already, in `domain`.
    fn associate_leaves(&mut self, op: OpId, domain: OpId) {
        let Some(domain) = self.read_domain(op, domain) else { return };
        for leaf in self.collect_leaves(op) {
            if self.get_leaf_role(leaf.ty) == LeafRole::Hardware
                && let Some(signal) = self.leaves.get_domain(self.get_declared_leaf(op, leaf.index))
            {
                self.unifier.associate_signal(op, signal, domain);
            }
        }
    }

    fn associate_declaration(&mut self, op: OpId) {
        let domains = self.collect_stated_domains(op);
        if let Some(&domain) = domains.first() {
            self.associate_leaves(op, domain);
        }
        if let [first, second, ..] = domains[..] {
            let [name, first, second] = [op, first, second].map(|op| self.module.describe_op(self.types, op));
            let error = Diagnostic::new(Code::Domain, format!("duplicate `{}` association for `{name}`", self.kind))
                .with_label(self.module.get_span(op), format!("associated with both `{first}` and `{second}`"));
            self.unifier.errors.report(error.with_help("keep one domain of each kind"));
        }
    }

    fn check_register(&mut self, op: OpId, clock: OpId) {
        let clock = self.read_domain(op, clock);
        self.declare_leaves(op);
        for leaf in self.read_leaves(op, op) {
            self.unifier.unify_domains(op, self.leaves.get_domain(leaf), clock);
        }
        self.set_hold_drivers(op);
    }

    /// Makes each leaf of `op` its own driver: a register or memory word holds its value unless it is connected.
    fn set_hold_drivers(&mut self, op: OpId) {
        for leaf in self.read_leaves(op, op) {
            self.leaves.set_driver(leaf, Some(Driver { source: leaf, connect: op }));
        }
    }

    fn check_cast(&mut self, op: OpId, value: OpId) {
        match self.collect_stated_domains(op).last() {
            Some(&domain) => {
                self.declare_leaves(op);
                self.associate_leaves(op, domain);
            }
            None => self.alias_leaves(op, value),
        }
    }

    fn check_dynamic_access(&mut self, op: OpId, base: OpId, index: OpId) {
        let index = self.read_domain(op, index);
        let stride = self.types.get_leaf_count(self.module.get_type(op)) as usize;
        let vector_leaf_count = self.types.get_leaf_count(self.module.get_type(base)) as usize;
        let LeafReference { first_leaves, selector } = &self.references[base];
        let iter_elements = |&first_leaf: &LeafId| (first_leaf..first_leaf + vector_leaf_count).step_by(stride.max(1));
        self.references[op] = LeafReference {
            first_leaves: first_leaves.iter().flat_map(iter_elements).collect(),
            selector: self.unifier.unify_domains(op, *selector, index),
        };
    }

    fn check_connect(&mut self, op: OpId, sink: OpId, source: OpId) {
        let leaves = self.collect_leaves(sink);
        for (target, value, is_flipped) in [(sink, source, false), (source, sink, true)] {
            let mut driven_leaves = leaves.iter().filter(|leaf| leaf.is_flipped == is_flipped).peekable();
            if driven_leaves.peek().is_none() {
                continue;
            }
            let first_source = self.read_leaves(op, value).start;
            for leaf in driven_leaves {
                self.drive_leaf(op, target, leaf.index, Some(first_source + leaf.index as usize));
            }
        }
    }

    /// Makes `source` the driver of the leaf `leaf_index` of `target`, or invalidates that leaf if `source` is `None`.
    fn drive_leaf(&mut self, connect: OpId, target: OpId, leaf_index: u32, source: Option<LeafId>) {
        let LeafReference { first_leaves, selector } = &self.references[target];
        for first_leaf in first_leaves {
            let sink = first_leaf + leaf_index as usize;
            let mut driver = source.map(|source| Driver { source, connect });
            if first_leaves.len() > 1 {
                let branches = [driver, self.leaves.get_driver(sink)];
                driver = self.leaves.merge_drivers(&mut self.unifier, connect, *selector, branches);
            }
            self.leaves.set_driver(sink, driver);
        }
    }

    /// Checks the `propassign` or `domain_define` `op`, if `sink` is a domain of the checked kind.
    fn check_domain_define(&mut self, op: OpId, sink: OpId, source: OpId) {
        let module = self.module;
        if self.get_leaf_role(module.get_type(sink)) != LeafRole::Domain {
            return;
        }
        let name = module.describe_op(self.types, sink);
        if self.get_leaf_role(module.get_type(source)) != LeafRole::Domain {
            let source = module.describe_op(self.types, source);
            let error = Diagnostic::new(Code::Domain, format!("`{name}` is a `{}`, but `{source}` is not", self.kind));
            self.unifier
                .errors
                .report(error.with_label(module.get_span(op), "").with_help("use a domain of the same kind"));
        }
        let sink = self.read_leaves(op, sink).start;
        let source = self.read_leaves(op, source).start;
        if let Some(previous) = self.leaves.get_driver(sink) {
            let error = Diagnostic::new(Code::Domain, format!("the domain `{name}` is defined twice"))
                .with_label(module.get_span(op), "")
                .with_label(module.get_span(previous.connect), "first defined here");
            self.unifier.errors.report(error.with_help("keep one `domain_define`"));
            return;
        }
        // Unifying now, before the connects, locates a crossing at the connect that causes it.
        self.unifier.unify_domains(op, self.leaves.get_domain(sink), self.leaves.get_domain(source));
        self.leaves.set_driver(sink, Some(Driver { source, connect: op }));
    }
}
