//! Evaluates each `propassert` with the properties that each instance of its module receives.
//!
//! A frame is a module with values for its inputs. Instances with equal inputs share one frame, so the cost depends
//! on the number of distinct inputs, not on the size of the instance tree.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use indexmap::IndexSet;
use num_bigint::{BigInt, Sign};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Code;
use crate::ir::{Circuit, Module, OpId, OpKind, PropertyExpression, PropertyOperator};

/// The maximum number of evaluation steps, in addition to one for each operation of the circuit.
const MAX_EXTRA_STEPS: usize = 1 << 22;
/// The number of bytes of a computed value that count as one step.
const BYTES_PER_STEP: usize = 32;
/// The maximum size of a computed value: bits for an integer, bytes for a string.
const MAX_VALUE_SIZE: u64 = 1 << 20;

/// A property that can be assigned: a leaf of a declaration, or an input of an object by index.
pub(crate) type PropertySink = (OpId, u32);
/// The `propassign` of each sink of a module.
pub(crate) type PropertyAssignments = BTreeMap<PropertySink, OpId>;

/// Returns the sink that `op` refers to.
pub(crate) fn get_sink(module: &Module, op: OpId) -> PropertySink {
    if let Some(&PropertyExpression::Field(object, index)) = module.get_property(op) {
        (object, index)
    } else {
        module.get_root_op(op)
    }
}

/// Reports each `propassert` that is false in its module alone or in any instance. `assignments` is indexed by module.
pub(crate) fn check_property_assertions(
    circuit: &Circuit,
    assignments: &[PropertyAssignments],
    errors: &mut DiagnosticSink,
) {
    if !circuit.modules.values().any(has_assertion) {
        return;
    }
    let op_count: usize = circuit.modules.values().map(|module| module.body.ops.len()).sum();
    let mut evaluator = PropertyEvaluator {
        circuit,
        assignments,
        recurrent_ops: circuit.modules.values().map(find_recurrent_ops).collect(),
        frames: PrimaryMap::new(),
        shared_frames: FxHashMap::default(),
        children: FxHashMap::default(),
        constants: IndexSet::default(),
        value_cache: FxHashMap::default(),
        remaining_steps: op_count + MAX_EXTRA_STEPS,
    };
    evaluator.check_all_frames(&collect_checked_ops(circuit), errors);
}

fn has_assertion(module: &Module) -> bool {
    module.body.ops.values().any(|op| matches!(op.kind, OpKind::PropertyAssert { .. }))
}

/// Returns the module of an instance or the class of an object. An unspecialized instance choice has none.
fn get_child_module(module: &Module, op: OpId) -> Option<ModuleId> {
    match (module.get_op_kind(op), module.get_property(op)) {
        (OpKind::Instance(index), _) => {
            let instance = &module.body.instances[index as usize];
            instance.choice.is_none().then_some(instance.module)
        }
        (_, Some(&PropertyExpression::Object(class))) => Some(class),
        _ => None,
    }
}

/// Returns, for each module, its assertions and those of its instances and objects that contain an assertion.
fn collect_checked_ops(circuit: &Circuit) -> Vec<Vec<OpId>> {
    let mut checked_ops = vec![Vec::new(); circuit.modules.len()];
    let mut users = vec![Vec::new(); circuit.modules.len()];
    let mut worklist = Vec::new();
    for (id, module) in &circuit.modules {
        for op in module.body.ops.keys() {
            if let Some(child) = get_child_module(module, op) {
                users[child.index()].push((id, op));
            } else if matches!(module.get_op_kind(op), OpKind::PropertyAssert { .. }) {
                worklist.push((id, op));
            }
        }
    }
    while let Some((id, op)) = worklist.pop() {
        checked_ops[id.index()].push(op);
        worklist.append(&mut users[id.index()]);
    }
    for ops in &mut checked_ops {
        ops.sort();
    }
    checked_ops
}

/// Returns the operations on a cycle of property dependencies, where each instance or object counts as one vertex.
fn find_recurrent_ops(module: &Module) -> FxHashSet<OpId> {
    let mut edges = Vec::new();
    for op in module.body.ops.keys() {
        match module.get_op_kind(op) {
            OpKind::PropertyAssign { sink, source } => {
                edges.push((get_sink(module, sink).0, module.get_root_op(source).0))
            }
            OpKind::Property(_) => module.visit_operands(op, |operand| edges.push((op, module.get_root_op(operand).0))),
            _ => {}
        }
    }
    let graph = DiGraph::<(), ()>::from_edges(edges.iter().map(|(user, operand)| (user.as_u32(), operand.as_u32())));
    let cycles = kosaraju_scc(&graph).into_iter().filter(|component| component.len() > 1);
    let self_loops = edges.iter().filter(|(user, operand)| user == operand).map(|&(user, _)| user);
    cycles.flatten().map(|node| OpId::new(node.index())).chain(self_loops).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FrameId(u32);
entity_impl!(FrameId);

/// An index into [`PropertyEvaluator::constants`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ConstantId(u32);
entity_impl!(ConstantId);

#[derive(PartialEq, Eq, Hash)]
enum Constant {
    Integer(BigInt),
    Bool(bool),
    String(String),
    Object(FrameId),
    /// A value that exceeds [`MAX_VALUE_SIZE`], or is computed from one.
    TooLarge,
}

#[derive(Clone, Copy)]
struct EvaluationFrame {
    module: ModuleId,
    /// The frame and the instance or object that provide the inputs. A shared frame has those of its first use.
    parent: Option<(FrameId, OpId)>,
    /// Whether an input may depend on an output, so that the inputs cannot be evaluated in advance.
    is_recurrent: bool,
}

/// A module, and the values of those leaves of its ports that are known inputs.
type FrameKey = (ModuleId, Box<[(u32, ConstantId)]>);

struct PropertyEvaluator<'a> {
    circuit: &'a Circuit,
    assignments: &'a [PropertyAssignments],
    recurrent_ops: Vec<FxHashSet<OpId>>,
    frames: PrimaryMap<FrameId, EvaluationFrame>,
    shared_frames: FxHashMap<FrameKey, FrameId>,
    /// The frame of each instance or object that has been evaluated.
    children: FxHashMap<(FrameId, OpId), FrameId>,
    constants: IndexSet<Constant, FxBuildHasher>,
    /// The value of each operation that has been evaluated, or `None` if it is unknown.
    value_cache: FxHashMap<(FrameId, OpId), Option<ConstantId>>,
    /// Once this is zero every further value is unknown, and the check ends with a `limit` error.
    remaining_steps: usize,
}

impl<'a> PropertyEvaluator<'a> {
    /// Checks each module with unknown inputs, and then each frame that `checked_ops` leads to.
    fn check_all_frames(&mut self, checked_ops: &[Vec<OpId>], errors: &mut DiagnosticSink) {
        let mut worklist = IndexSet::<FrameId, FxBuildHasher>::default();
        for module in self.circuit.modules.keys() {
            let frame = self.frames.push(EvaluationFrame { module, parent: None, is_recurrent: false });
            self.shared_frames.insert((module, Box::default()), frame);
            worklist.insert(frame);
        }
        let mut failed = FxHashSet::default();
        let mut next_index = 0;
        while let Some(&frame) = worklist.get_index(next_index) {
            next_index += 1;
            let id = self.frames[frame].module;
            let module = &self.circuit.modules[id];
            for &op in &checked_ops[id.index()] {
                match module.get_op_kind(op) {
                    OpKind::PropertyAssert { .. } if failed.contains(&(id, op)) => {}
                    OpKind::PropertyAssert { condition, message } => {
                        if let Some(error) = self.check_assertion(frame, op, condition, message) {
                            failed.insert((id, op));
                            errors.report(error);
                        }
                    }
                    _ => worklist.extend(self.get_child_frame(frame, op)),
                }
                if self.remaining_steps == 0 {
                    let message = format!("evaluating the property assertions takes more than {MAX_EXTRA_STEPS} steps");
                    let error = Diagnostic::new(Code::Limit, message)
                        .with_label(module.get_span(op), "the limit is reached here");
                    errors.report(error.with_help("assert on fewer instances with distinct property inputs"));
                    return;
                }
            }
        }
    }

    /// Returns the error if the assertion `op` is false in `frame`, or is too large to evaluate.
    fn check_assertion(&mut self, frame: FrameId, op: OpId, condition: OpId, message: OpId) -> Option<Diagnostic> {
        let span = self.get_module(frame).get_span(op);
        let condition = self.get_value(frame, condition)?;
        let error = match self.constants[condition.index()] {
            Constant::Bool(false) => {
                let text = match self.get_value(frame, message).map(|id| &self.constants[id.index()]) {
                    Some(Constant::String(text)) => text,
                    _ => "(no message)",
                };
                Diagnostic::new(Code::PropertyAssertion, format!("property assertion failed: {text}"))
                    .with_label(span, "this is false")
                    .with_help("change the properties that the assertion tests")
            }
            Constant::TooLarge => {
                let message =
                    format!("a computed integer has at most {MAX_VALUE_SIZE} bits, and a string as many bytes");
                Diagnostic::new(Code::Limit, message)
                    .with_label(span, "this depends on a larger property")
                    .with_help("test smaller values")
            }
            _ => return None,
        };
        Some(match self.frames[frame].parent {
            Some((parent, instance)) => {
                error.with_label(self.get_module(parent).get_span(instance), "with the properties given here")
            }
            None => error,
        })
    }

    fn get_module(&self, frame: FrameId) -> &'a Module {
        &self.circuit.modules[self.frames[frame].module]
    }

    /// Subtracts `step_count` from the remaining steps, and returns `None` if none remain.
    fn consume_steps(&mut self, step_count: usize) -> Option<()> {
        self.remaining_steps = self.remaining_steps.saturating_sub(step_count);
        (self.remaining_steps > 0).then_some(())
    }

    /// Returns the frame of `op` in `parent`, if that is an instance or an object.
    fn get_child_frame(&mut self, parent: FrameId, op: OpId) -> Option<FrameId> {
        if let Some(&child) = self.children.get(&(parent, op)) {
            return Some(child);
        }
        self.consume_steps(1)?;
        let module = get_child_module(self.get_module(parent), op)?;
        let parent_index = self.frames[parent].module.index();
        let inputs = self.assignments[parent_index].range((op, 0)..=(op, u32::MAX));
        let may_be_recurrent = self.frames[parent].is_recurrent || self.recurrent_ops[parent_index].contains(&op);
        let is_recurrent = may_be_recurrent && inputs.clone().next().is_some();
        let frame = EvaluationFrame { module, parent: Some((parent, op)), is_recurrent };
        let child = if is_recurrent {
            self.frames.push(frame)
        } else {
            let known_inputs =
                inputs.filter_map(|(&sink, _)| Some((sink.1, self.evaluate_sink(parent, sink)?))).collect();
            *self.shared_frames.entry((module, known_inputs)).or_insert_with(|| self.frames.push(frame))
        };
        self.children.insert((parent, op), child);
        Some(child)
    }

    /// Returns the memoized value of `op` in `frame`.
    fn get_value(&mut self, frame: FrameId, op: OpId) -> Option<ConstantId> {
        if let Some(&value) = self.value_cache.get(&(frame, op)) {
            return value;
        }
        self.consume_steps(1)?;
        // A property that depends on itself is unknown.
        self.value_cache.insert((frame, op), None);
        let value = stacker::maybe_grow(128 << 10, 4 << 20, || self.evaluate_op(frame, op));
        self.value_cache.insert((frame, op), value);
        value
    }

    fn evaluate_op(&mut self, frame: FrameId, op: OpId) -> Option<ConstantId> {
        let module = self.get_module(frame);
        let constant = match module.get_property(op) {
            Some(PropertyExpression::Integer(number)) => Constant::Integer(number.clone()),
            Some(&PropertyExpression::Bool(value)) => Constant::Bool(value),
            Some(PropertyExpression::String(text)) => Constant::String(text.clone()),
            Some(PropertyExpression::Object(_)) => Constant::Object(self.get_child_frame(frame, op)?),
            Some(&PropertyExpression::Field(object, port_index)) => {
                let object = self.get_value(frame, object)?;
                let Constant::Object(child) = self.constants[object.index()] else { return None };
                return self.evaluate_sink(child, (OpId::new(port_index as usize), 0));
            }
            Some(PropertyExpression::Apply(operator, operands)) => {
                let ids: Vec<_> =
                    operands.iter().map(|&operand| self.get_value(frame, operand)).collect::<Option<_>>()?;
                let operands: Vec<_> = ids.iter().map(|id| &self.constants[id.index()]).collect();
                let result = apply_operator(*operator, &operands)?;
                let byte_count = match &result {
                    Constant::Integer(number) => number.bits().div_ceil(8) as usize,
                    Constant::String(text) => text.len(),
                    _ => 0,
                };
                self.consume_steps(byte_count / BYTES_PER_STEP)?;
                result
            }
            Some(_) => return None,
            None => return self.evaluate_sink(frame, module.get_root_op(op)),
        };
        Some(ConstantId::new(self.constants.insert_full(constant).0))
    }

    fn evaluate_sink(&mut self, frame: FrameId, (op, leaf): PropertySink) -> Option<ConstantId> {
        let EvaluationFrame { module: id, parent, .. } = self.frames[frame];
        let module = self.get_module(frame);
        let declarations = &self.circuit.declarations;
        if let Some(&assignment) = self.assignments[id.index()].get(&(op, leaf))
            && let OpKind::PropertyAssign { source, .. } = module.get_op_kind(assignment)
        {
            return self.get_value(frame, source);
        }
        match module.body.ops.get(op)?.kind {
            OpKind::Instance(_) => {
                let child = self.get_child_frame(frame, op)?;
                let ports = declarations.types.get_fields(module.get_type(op))?;
                let port_index = ports.partition_point(|_, port| port.first_leaf_index <= leaf) - 1;
                self.evaluate_sink(child, (OpId::new(port_index), leaf - ports[port_index].first_leaf_index))
            }
            OpKind::Port { .. } => {
                let (parent, instance) = parent?;
                let sink = (
                    instance,
                    declarations.types.get_fields(declarations[id].ports_type)?[op.index()].first_leaf_index + leaf,
                );
                let is_input = self.assignments[self.frames[parent].module.index()].contains_key(&sink);
                if is_input { self.evaluate_sink(parent, sink) } else { None }
            }
            _ => None,
        }
    }
}

/// Returns the result of `operator`, or `None` if it is undefined for `operands`.
fn apply_operator(operator: PropertyOperator, operands: &[&Constant]) -> Option<Constant> {
    use Constant::{Bool, Integer, TooLarge};
    if operands.contains(&&TooLarge) {
        return Some(TooLarge);
    }
    let result = match (operator, operands) {
        (PropertyOperator::Add, [Integer(lhs), Integer(rhs)]) => Integer(lhs + rhs),
        (PropertyOperator::Mul, [Integer(lhs), Integer(rhs)]) => Integer(lhs * rhs),
        // A larger shift amount would give the same result: zero, minus one, or a value that is too large.
        (PropertyOperator::Shl, [Integer(lhs), Integer(rhs)]) => {
            Integer(lhs << clamp_shift_amount(rhs, MAX_VALUE_SIZE)?)
        }
        (PropertyOperator::Shr, [Integer(lhs), Integer(rhs)]) => Integer(lhs >> clamp_shift_amount(rhs, lhs.bits())?),
        (PropertyOperator::Equal, [lhs, rhs]) => Bool(lhs == rhs),
        (PropertyOperator::And, [Bool(lhs), Bool(rhs)]) => Bool(lhs & rhs),
        (PropertyOperator::Or, [Bool(lhs), Bool(rhs)]) => Bool(lhs | rhs),
        (PropertyOperator::Xor, [Bool(lhs), Bool(rhs)]) => Bool(lhs ^ rhs),
        (PropertyOperator::StringConcat, parts) => {
            let mut text = String::new();
            for part in parts {
                let Constant::String(part) = part else { return None };
                text.push_str(part);
                if text.len() as u64 > MAX_VALUE_SIZE {
                    return Some(TooLarge);
                }
            }
            Constant::String(text)
        }
        _ => return None,
    };
    Some(if matches!(&result, Integer(number) if number.bits() > MAX_VALUE_SIZE) { TooLarge } else { result })
}

/// Returns the smaller of `amount` and `max_amount`, or `None` if `amount` is negative.
fn clamp_shift_amount(amount: &BigInt, max_amount: u64) -> Option<u64> {
    (amount.sign() != Sign::Minus).then(|| u64::try_from(amount).map_or(max_amount, |amount| amount.min(max_amount)))
}
