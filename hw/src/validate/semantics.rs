//! Applies to a complete design the checks that a front end applies while it builds a design.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_base::{Code, Diagnostic, DiagnosticSink, InstanceGraph, Span};

use crate::analysis::comb_loops::{self, CombPathSummary};
use crate::legality::{MAX_PAST_DELAY, MAX_TEMPORAL_COUNT, check_distinct_names, check_memory};
use crate::temporal::{OperandTypeError, find_operand_type_error, resolve_types};
use crate::{
    Design, Direction, Instance, IrStage, MAX_WIDTH, Module, ModuleId, Node, StatementKind, UNBOUNDED, Value,
    VerifierError, verify_design,
};

/// The maximum number of values that a combinational loop error labels.
const MAX_LOOP_LABELS: usize = 8;

/// Returns the source span of a value in a module, or of the module itself for `None`.
type SourceMap<'a> = dyn Fn(ModuleId, Option<Value>) -> Span + 'a;

/// Returns the errors of `design`, with labels from `source_map`. Operand ids and module ids must be in range.
pub(crate) fn check_design(design: &Design, stage: IrStage, source_map: &SourceMap<'_>) -> DiagnosticSink {
    let create_checker = |id: ModuleId| ModuleChecker {
        design,
        id,
        module: &design.modules[id],
        span: source_map(id, None),
        source_map,
    };
    let mut errors = DiagnosticSink::default();
    let children = design.modules.values().map(|module| module.instances.values().flat_map(Instance::iter_targets));
    let instance_graph = match InstanceGraph::new(children) {
        Ok(instance_graph) => instance_graph,
        Err(cycles) => {
            let first_members = cycles.into_iter().filter_map(|cycle| cycle.into_iter().min());
            errors.extend(first_members.map(|id| create_checker(id).create_recursion_error()));
            return errors;
        }
    };
    // The remaining checks rely on the indices that the verifier checks.
    if let Err(error) = verify_design(design, stage) {
        let id = design.find_module(&error.module).expect("a verifier error names a module of the design");
        errors.report(create_checker(id).convert_verifier_error(&error));
        return errors;
    }
    if !design.modules.values().any(|module| module.public)
        && let Some(last) = design.modules.keys().next_back()
    {
        let error = Diagnostic::new(Code::UnknownName, "the design has no public module");
        errors
            .report(error.with_label(create_checker(last).span, "").with_help("remove `private` from the top module"));
    }
    let mut summaries = vec![CombPathSummary::default(); design.modules.len()];
    for &id in instance_graph.post_order() {
        let checker = create_checker(id);
        let (summary, cycles) = comb_loops::find_in_unordered_module(checker.module, |child| &summaries[child.index()]);
        summaries[id.index()] = summary;
        errors.extend(cycles.iter().map(|cycle| checker.create_loop_error(cycle)));
        checker.check_declarations(&mut errors);
        checker.check_references(&mut errors);
        checker.check_temporal_counts(&mut errors);
        checker.check_temporal_types(&mut errors);
        checker.check_asynchronous_resets(&mut errors);
    }
    errors
}

struct ModuleChecker<'a> {
    design: &'a Design,
    id: ModuleId,
    module: &'a Module,
    /// The module's name in the source.
    span: Span,
    source_map: &'a SourceMap<'a>,
}

impl ModuleChecker<'_> {
    fn get_span(&self, value: Value) -> Span {
        (self.source_map)(self.id, Some(value))
    }

    fn create_recursion_error(&self) -> Diagnostic {
        let message = format!("module `{}` instantiates itself", self.module.name);
        Diagnostic::new(Code::RecursiveInstance, message).with_label(self.span, "")
    }

    /// Returns the error for `cycle`, in which each value depends on the next.
    fn create_loop_error(&self, cycle: &[Value]) -> Diagnostic {
        let message = format!("combinational loop in module `{}`", self.module.name);
        let mut error = Diagnostic::new(Code::CombinationalLoop, message);
        for &value in cycle.iter().take(MAX_LOOP_LABELS) {
            error = error.with_label(self.get_span(value), "this value depends on itself");
        }
        error.with_help("put a register on the path, or drive one of the values from elsewhere")
    }

    /// Converts a verifier error, for which a cycle of operands is the more useful explanation if there is one.
    fn convert_verifier_error(&self, error: &VerifierError) -> Diagnostic {
        let mut defined = EntitySet::new();
        for value in self.module.sort_nodes_topologically(IrStage::Raw) {
            let mut is_on_cycle = false;
            self.module.visit_operands(value, |operand| is_on_cycle |= !defined.contains(operand));
            if is_on_cycle {
                return self.create_loop_error(&[value]);
            }
            defined.insert(value);
        }
        let span = error.value.map_or(self.span, |value| self.get_span(value));
        let is_too_wide = error.value.is_some_and(|value| self.module.width(value) > MAX_WIDTH);
        Diagnostic::new(if is_too_wide { Code::Limit } else { Code::OperandType }, error.message).with_label(span, "")
    }

    fn check_declarations(&self, errors: &mut DiagnosticSink) {
        let mut results = Vec::new();
        results.extend(
            self.module.external.iter().map(|external| check_distinct_names("parameter", &external.parameters)),
        );
        for memory in self.module.memories.values() {
            results.push(check_memory(memory.depth, memory.read_latency, memory.write_latency));
            if memory.width > MAX_WIDTH {
                let message = format!("expected a memory width of at most {MAX_WIDTH}, found {}", memory.width);
                results.push(Err(Diagnostic::new(Code::Limit, message)));
            }
        }
        if let Some(probe) = self.module.probes.iter().find(|probe| probe.width > MAX_WIDTH) {
            let message = format!("expected a probe width of at most {MAX_WIDTH}, found {}", probe.width);
            results.push(Err(Diagnostic::new(Code::Limit, message)));
        }
        for instance in self.module.instances.values() {
            if let Some(choice) = &instance.choice {
                results.push(check_distinct_names("case", &choice.cases));
                results.extend(choice.cases.iter().map(|&(_, other)| self.check_alternative(instance.module, other)));
            }
        }
        errors.extend(
            results.into_iter().filter_map(Result::err).map(|error| error.with_label(self.span, "in this module")),
        );
    }

    /// Checks that the module `other` has the interface of `default`, the default of an instance choice.
    fn check_alternative(&self, default: ModuleId, other: ModuleId) -> Result<(), Diagnostic> {
        let describe_interface = |id: ModuleId| {
            let module = &self.design.modules[id];
            let ports: Vec<_> = module.ports.iter().map(|port| (port.direction, port.width)).collect();
            (ports, module.probes.iter().map(|probe| probe.width).collect::<Vec<_>>())
        };
        if describe_interface(default) == describe_interface(other) {
            return Ok(());
        }
        let modules = &self.design.modules;
        let message = format!(
            "the ports of `{}` differ from those of the default module `{}`",
            modules[other].name, modules[default].name
        );
        Err(Diagnostic::new(Code::Instance, message)
            .with_help("the choices must be modules with the same ports, in the same order"))
    }

    /// Checks the operands that must name a signal: those of `force`, `release`, `attach` and inout ports.
    fn check_references(&self, errors: &mut DiagnosticSink) {
        let module = self.module;
        let mut nets = Vec::new();
        for instance in module.instances.values() {
            let ports = self.design.modules[instance.module].ports.iter().zip(&instance.connections);
            let inouts = ports.filter(|(port, _)| port.direction == Direction::InOut);
            nets.extend(inouts.filter_map(|(_, connection)| connection.expand()));
        }
        for statement in &module.statements {
            match statement.kind {
                StatementKind::Attach => nets.extend(&statement.arguments),
                StatementKind::Force | StatementKind::Release if !self.is_forceable(statement.arguments[0]) => {
                    let message =
                        "the target of a force or release must be a probe, or a wire or register with a symbol";
                    errors.report(
                        Diagnostic::new(Code::Probe, message).with_label(self.get_span(statement.arguments[0]), ""),
                    );
                }
                _ => {}
            }
        }
        for value in nets.into_iter().filter(|&value| !self.is_net(value)) {
            let message = "only an `sv.wire` or an inout port can be attached or connected to an inout port";
            errors.report(Diagnostic::new(Code::OperandType, message).with_label(self.get_span(value), ""));
        }
    }

    fn is_forceable(&self, value: Value) -> bool {
        match self.module.nodes[value] {
            Node::Register(id) => self.module.registers[id].keep,
            node => matches!(node, Node::KeptWire(_) | Node::InstanceProbe(..)) || self.is_net(value),
        }
    }

    fn is_net(&self, value: Value) -> bool {
        match self.module.nodes[value] {
            Node::Input(port) => self.module.ports[port as usize].direction == Direction::InOut,
            node => matches!(node, Node::InOutNet(_)),
        }
    }

    fn check_temporal_counts(&self, errors: &mut DiagnosticSink) {
        for (value, &node) in &self.module.nodes {
            let (count, max_count) = match node {
                Node::LtlDelay(_, base, extra)
                | Node::LtlRepeat(_, base, extra)
                | Node::LtlGotoRepeat(_, base, extra)
                | Node::LtlNonConsecutiveRepeat(_, base, extra) => {
                    (base.max(if extra == UNBOUNDED { 0 } else { extra }), MAX_TEMPORAL_COUNT)
                }
                Node::LtlPast(_, _, delay) => (delay, MAX_PAST_DELAY),
                _ => continue,
            };
            if count > max_count {
                let message = format!("expected a count of at most {max_count}, found {count}");
                errors.report(Diagnostic::new(Code::Limit, message).with_label(self.get_span(value), ""));
            }
        }
    }

    fn check_temporal_types(&self, errors: &mut DiagnosticSink) {
        if !self.module.nodes.values().any(Node::is_temporal) {
            return;
        }
        let mut resolved = self.module.clone();
        resolve_types(&mut resolved);
        if let Some(OperandTypeError { value, expected, found }) = find_operand_type_error(&resolved) {
            let message = format!("expected {expected} as an operand, found {found}");
            errors.report(Diagnostic::new(Code::OperandType, message).with_label(self.get_span(value), ""));
        }
    }

    /// Checks that no asynchronous reset value depends on state. A port or an instance's output may have been `const`.
    fn check_asynchronous_resets(&self, errors: &mut DiagnosticSink) {
        let mut visited = EntitySet::new();
        for register in self.module.registers.values() {
            let mut worklist =
                Vec::from_iter(register.reset.filter(|reset| reset.asynchronous).map(|reset| reset.value));
            while let Some(value) = worklist.pop() {
                if !visited.insert(value) {
                    continue;
                }
                if matches!(self.module.nodes[value], Node::Register(_) | Node::ReadData(..)) {
                    let message = "this register has an asynchronous reset, so its reset value must be constant";
                    let error =
                        Diagnostic::new(Code::NotConstant, message).with_label(self.get_span(register.value), "");
                    errors.report(error.with_label(self.get_span(value), "this value is not constant"));
                    break;
                }
                self.module.visit_operands(value, |operand| worklist.push(operand));
            }
        }
    }
}
