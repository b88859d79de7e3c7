//! Reports the connects that implicitly truncate their source.

use fircone_base::{Code, Diagnostic};

use super::context::LoweringContext;
use super::raw_builder::RawBuilder;
use super::slots::SlotTable;
use crate::ir::{OpId, OpKind};

/// Returns a warning for the first truncated leaf of each lowered connect in `context.source`.
pub(super) fn find_implicit_truncations(
    context: &LoweringContext<'_>,
    slots: &SlotTable,
    builder: &RawBuilder,
) -> Vec<Diagnostic> {
    let get_width = |op: OpId, leaf_index: u32| builder.get_width(slots.get_slot(op, leaf_index).value);
    let mut warnings = Vec::new();
    for op in context.source.body.ops.keys().filter(|&op| !slots.is_skipped(op)) {
        let OpKind::Connect { sink, source } = context.source.get_op_kind(op) else { continue };
        let mut first_message = None;
        context.types.visit_leaves(context.source.get_type(sink), |leaf| {
            let (leaf_sink, leaf_source) = if leaf.is_flipped { (source, sink) } else { (sink, source) };
            let sink_width = get_width(leaf_sink, leaf.index);
            let source_width = get_width(leaf_source, leaf.index);
            if source_width > sink_width && first_message.is_none() {
                let name = context.source.describe_op(context.types, leaf_sink);
                first_message = Some(format!(
                    "RHS width {source_width} exceeds LHS width {sink_width}, inserting implicit truncation for `{name}`"
                ));
            }
        });
        if let Some(message) = first_message {
            let warning = context.make_error(op, Code::ImplicitTruncation, message);
            warnings.push(warning.with_help("select the bits of the source explicitly, or widen the sink"));
        }
    }
    warnings
}
