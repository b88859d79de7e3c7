//! Reports the errors that are detectable only after last-connect resolution: undriven sinks and combinational loops.

use fircone_base::{Code, Diagnostic, ErrorReported};
use fircone_hw::analysis::is_bitwise_acyclic;
use fircone_hw::{self as hw, Value};
use indexmap::{IndexMap, IndexSet};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::context::LoweringContext;
use super::declarations::is_temporary_name;
use super::error_reporter::ErrorReporter;
use super::last_connect::{Driver, UndrivenCondition};
use super::raw_builder::RawBuilder;
use super::slots::SlotTable;
use super::switch_cases::{SwitchCase, match_switch_case};
use super::when_tree::{WhenBlock, WhenTree};
use crate::ir::{Module, OpId, OpKind, RecursiveTypeProperties};

/// The maximum number of leaves, conditions or labels that one diagnostic lists.
const MAX_LISTED_ITEMS: usize = 8;
/// The maximum number of signals in the printed path of a combinational loop.
const MAX_PATH_SIGNALS: usize = 32;
/// The maximum number of conditionally undriven leaves of one declaration that are grouped by condition.
const MAX_GROUPED_LEAVES: usize = 1000;

/// A leaf that has no driver when all of `conditions` hold.
struct UndrivenLeaf {
    index: u32,
    conditions: Vec<UndrivenCondition>,
}

/// A named leaf that can be part of a combinational loop.
#[derive(Clone, Copy)]
struct LoopSignal {
    declaration: OpId,
    leaf_index: u32,
    /// The last statement that drives the leaf, if it is a sink.
    last_connect: Option<OpId>,
}

impl LoopSignal {
    fn get_defining_op(&self) -> OpId {
        self.last_connect.unwrap_or(self.declaration)
    }
}

/// Joins the first [`MAX_LISTED_ITEMS`] of `items` with `separator`, and appends the number of the others.
fn join_truncated(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let omitted_count = items.len().saturating_sub(MAX_LISTED_ITEMS);
    let joined = items.take(MAX_LISTED_ITEMS).collect::<Vec<_>>().join(separator);
    if omitted_count > 0 { format!("{joined} and {omitted_count} more") } else { joined }
}

/// Iterates over the declarations in `source` that have slots.
fn iter_declarations(source: &Module, slots: &SlotTable) -> impl Iterator<Item = OpId> {
    source.body.ops.keys().filter(|&op| {
        let has_slots = match source.get_op_kind(op) {
            OpKind::Memory(index) => source.body.memories[index as usize].port_kinds.is_some(),
            kind => kind.is_declaration(),
        };
        has_slots && !slots.is_skipped(op)
    })
}

/// Reports one error for each declaration that has a leaf without a driver under some condition.
pub(super) fn report_undriven_sinks(
    context: &LoweringContext<'_>,
    slots: &mut SlotTable,
    builder: &mut RawBuilder,
    errors: &mut ErrorReporter<'_>,
) {
    let source = context.source;
    let poisoned: FxHashMap<OpId, ErrorReported> = source.poison.declarations.iter().copied().collect();
    let declarations: Vec<OpId> =
        iter_declarations(source, slots).filter(|&op| !matches!(source.get_op_kind(op), OpKind::Node(_))).collect();
    for op in declarations {
        let mut leaves = Vec::new();
        for index in 0..context.get_leaf_count(op) {
            if let Some(sink) = slots.get_slot(op, index).sink.expand()
                && let Driver::Undriven(head) = slots.drivers.resolve_driver(sink, builder)
            {
                let conditions = slots.drivers.iter_undriven_conditions(head).take(MAX_LISTED_ITEMS).collect();
                leaves.push(UndrivenLeaf { index, conditions });
            }
        }
        if !leaves.is_empty() {
            let error = make_uninitialized_error(context, &slots.drivers.when_tree, op, &leaves);
            errors.report_error(error.caused_by(poisoned.get(&op).copied()));
        }
    }
}

fn make_uninitialized_error(
    context: &LoweringContext<'_>,
    when_tree: &WhenTree,
    declaration: OpId,
    leaves: &[UndrivenLeaf],
) -> Diagnostic {
    let source = context.source;
    let quote_leaf =
        |leaf: &UndrivenLeaf| format!("`{}`", source.describe_leaf(context.types, declaration, leaf.index));
    let list_leaves = |leaves: &[&UndrivenLeaf]| join_truncated(leaves.iter().copied().map(quote_leaf), ", ");
    let (never_driven, partly_driven): (Vec<_>, Vec<_>) = leaves.iter().partition(|leaf| leaf.conditions.is_empty());

    let subject = match leaves {
        [leaf] => source.describe_leaf(context.types, declaration, leaf.index),
        _ => source.describe_op(context.types, declaration),
    };
    let label = if never_driven.is_empty() {
        "declared here".into()
    } else {
        format!("nothing drives {}", list_leaves(&never_driven))
    };
    // Test suites match on this phrase, which is also firtool's.
    let mut error = Diagnostic::new(Code::Uninitialised, format!("sink \"{subject}\" not fully initialized"))
        .with_label(source.get_span(declaration), label);

    let mut leaves_by_condition = IndexMap::<(OpId, String), Vec<&UndrivenLeaf>>::new();
    let mut has_switch = false;
    for &leaf in partly_driven.iter().take(MAX_GROUPED_LEAVES) {
        let (op, description) = describe_conditions(context, when_tree, &leaf.conditions);
        has_switch |=
            matches!(source.get_op_kind(op), OpKind::When(condition) if match_switch_case(source, condition).is_some());
        leaves_by_condition.entry((op, description)).or_default().push(leaf);
    }
    for ((op, condition), leaves) in leaves_by_condition.into_iter().take(MAX_LISTED_ITEMS) {
        error =
            error.with_label(source.get_span(op), format!("nothing drives {} when {condition}", list_leaves(&leaves)));
    }
    error.with_help(if is_probe_leaf(context, declaration, leaves[0].index) {
        "give the probe a signal with `define`"
    } else if partly_driven.is_empty() {
        "connect it, or `invalidate` it if its value is irrelevant (`:= DontCare` in Chisel)"
    } else if has_switch {
        "connect a default before the `switch` (`WireDefault` or `:= DontCare`), even if its cases cover every value"
    } else {
        "connect a default before the `when` (`WireDefault` or `:= DontCare` in Chisel), or add an `else`"
    })
}

fn is_probe_leaf(context: &LoweringContext<'_>, declaration: OpId, leaf_index: u32) -> bool {
    let ty = context.source.get_type(declaration);
    let mut is_probe = false;
    if context.types.get_recursive_properties(ty).has_any(RecursiveTypeProperties::PROBE) {
        context.types.visit_leaves(ty, |leaf| is_probe |= leaf.index == leaf_index && leaf.probe_layer.is_some());
    }
    is_probe
}

/// One term of the conjunction under which a leaf is undriven.
#[derive(PartialEq, Eq, Hash)]
enum ConditionTerm {
    Text(String),
    /// The named subject of a `switch` equals one of the values, or none of them.
    SwitchCase {
        subject: String,
        values: Vec<BigInt>,
        is_match: bool,
    },
}

impl std::fmt::Display for ConditionTerm {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ConditionTerm::Text(text) => formatter.write_str(text),
            ConditionTerm::SwitchCase { subject, values, is_match } => {
                let relation = match (is_match, values.len()) {
                    (true, 1) => "is",
                    (true, _) => "is one of",
                    (false, 1) => "is not",
                    (false, _) => "is none of",
                };
                let values = join_truncated(values.iter().map(BigInt::to_string), ", ");
                write!(formatter, "`{subject}` {relation} {values}")
            }
        }
    }
}

/// Combines the consecutive `terms` that are cases of one `switch`.
fn merge_switch_cases(terms: IndexSet<ConditionTerm>) -> Vec<ConditionTerm> {
    let mut merged = Vec::new();
    for mut term in terms {
        if let ConditionTerm::SwitchCase { subject, values, is_match } = &mut term
            && let Some(ConditionTerm::SwitchCase { subject: last_subject, values: last_values, is_match: false }) =
                merged.last_mut()
            && last_subject == subject
        {
            // A match implies that the earlier cases do not match.
            if !*is_match {
                values.splice(..0, last_values.drain(..));
            }
            merged.pop();
        }
        merged.push(term);
    }
    merged
}

/// Returns the statement that tests the last of `conditions`, and a description of their conjunction.
fn describe_conditions(
    context: &LoweringContext<'_>,
    when_tree: &WhenTree,
    conditions: &[UndrivenCondition],
) -> (OpId, String) {
    let mut descriptions = IndexSet::new();
    let mut last_op = None;
    for &condition in conditions {
        match condition {
            UndrivenCondition::DynamicIndex(connect) => {
                last_op = Some(connect);
                descriptions.insert(ConditionTerm::Text("the index selects another element".into()));
            }
            UndrivenCondition::BlockPath { outer, inner, is_taken } => {
                last_op = Some(when_tree[inner].region_op);
                let path: Vec<_> = when_tree.iter_blocks_between(outer, inner).take(MAX_LISTED_ITEMS).collect();
                for block in path.into_iter().rev() {
                    descriptions.insert(describe_block_condition(
                        context,
                        when_tree[block],
                        is_taken || block != inner,
                    ));
                }
            }
        }
    }
    let terms = merge_switch_cases(descriptions);
    (last_op.expect("`conditions` is not empty"), join_truncated(terms.iter().map(ConditionTerm::to_string), " and "))
}

/// Describes the condition under which `block` is entered if `is_entered` is set, or else its negation.
fn describe_block_condition(context: &LoweringContext<'_>, block: WhenBlock, is_entered: bool) -> ConditionTerm {
    let condition_value = is_entered == block.then_block.is_none();
    match context.source.get_op_kind(block.region_op) {
        OpKind::When(condition)
            if let Some(SwitchCase { subject, values }) = match_switch_case(context.source, condition) =>
        {
            let subject = context.source.describe_op(context.types, subject);
            ConditionTerm::SwitchCase { subject, values, is_match: condition_value }
        }
        OpKind::When(condition) => ConditionTerm::Text(format!(
            "`{}` is {condition_value}",
            context.source.describe_op(context.types, condition)
        )),
        _ => ConditionTerm::Text(format!(
            "this arm of the `match` is {}",
            if condition_value { "taken" } else { "not taken" }
        )),
    }
}

/// Reports one error for each of `loops` of `module`, in which each value depends on the next.
pub(super) fn report_combinational_loops(
    context: &LoweringContext<'_>,
    module: &hw::Module,
    slots: &SlotTable,
    loops: &[Vec<Value>],
    errors: &mut ErrorReporter<'_>,
) {
    let signals = collect_named_signals(context, slots);
    for values in loops {
        let mut path: Vec<LoopSignal> = values.iter().rev().filter_map(|value| signals.get(value).copied()).collect();
        let is_named = |signal: &LoopSignal| !context.source.is_generated_wire(signal.declaration);
        if path.iter().any(is_named) {
            path.retain(is_named);
        }
        // The path starts at the connect that closes the loop, which is the last one in the source.
        let start_index =
            (0..path.len()).max_by_key(|&index| (path[index].last_connect.is_some(), path[index].get_defining_op()));
        path.rotate_left(start_index.unwrap_or(0));
        let help = if is_bitwise_acyclic(module, values) {
            "no bit on this path depends on itself, but loops are checked per signal: \
             split the wire into a `Vec` or separate wires, and read only the parts that each one needs"
        } else {
            "put a register on the path (`RegNext` in Chisel), or drive one of the signals from elsewhere"
        };
        errors.report_error(make_loop_error(context, &path).with_help(help));
    }
}

/// Maps each value to the first declared leaf that has it, ignoring temporary nodes.
fn collect_named_signals(context: &LoweringContext<'_>, slots: &SlotTable) -> FxHashMap<Value, LoopSignal> {
    let mut signals = FxHashMap::default();
    for declaration in iter_declarations(context.source, slots) {
        let is_node = matches!(context.source.get_op_kind(declaration), OpKind::Node(_));
        if is_node && is_temporary_name(context.source.get_name(declaration).as_bytes()) {
            continue;
        }
        for leaf_index in 0..context.get_leaf_count(declaration) {
            let slot = slots.get_slot(declaration, leaf_index);
            // A node may alias the slots of a sink, but is not a sink itself.
            let sink = if is_node { None } else { slot.sink.expand() };
            let last_connect = sink.map(|sink| slots.drivers.sinks[sink].last_connect);
            signals.entry(slot.value).or_insert(LoopSignal { declaration, leaf_index, last_connect });
        }
    }
    signals
}

/// Creates the error for the loop `path`, in which each signal depends on the previous one.
fn make_loop_error(context: &LoweringContext<'_>, path: &[LoopSignal]) -> Diagnostic {
    let source = context.source;
    let get_name = |signal: &LoopSignal| source.describe_leaf(context.types, signal.declaration, signal.leaf_index);
    let Some(first_signal) = path.first() else {
        return Diagnostic::new(Code::CombinationalLoop, "combinational loop through unnamed values")
            .with_label(context.get_module_span(), "in this module");
    };
    let mut names: Vec<String> = path.iter().take(MAX_PATH_SIGNALS).map(get_name).collect();
    if path.len() > MAX_PATH_SIGNALS {
        names.push("...".into());
    }
    names.push(get_name(first_signal));
    let mut error = Diagnostic::new(Code::CombinationalLoop, format!("combinational loop: {}", names.join(" -> ")));
    for (index, signal) in path.iter().enumerate().take(MAX_LISTED_ITEMS) {
        let name = get_name(signal);
        let predecessor = get_name(&path[(index + path.len() - 1) % path.len()]);
        let label = match (source.get_op_kind(signal.declaration), signal.last_connect) {
            (OpKind::Instance(instance_index), None) => {
                let child = context.declarations.get_module_name(source.body.instances[instance_index as usize].module);
                format!("`{name}` depends on `{predecessor}` through module `{child}`")
            }
            (OpKind::Memory(_) | OpKind::MemoryPort(_), None) => {
                format!("`{name}` depends on `{predecessor}` through a combinational read")
            }
            _ => format!("`{name}` depends on `{predecessor}`"),
        };
        error = error.with_label(source.get_span(signal.get_defining_op()), label);
    }
    error
}
