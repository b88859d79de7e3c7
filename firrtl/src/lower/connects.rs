//! Lowers dynamic accesses, and the statements that drive sinks: `connect`, `invalidate`, `define` and `attach`.

use fircone_base::Code;
use fircone_hw::{Node, StatementKind, Value};

use super::module::ModuleLowering;
use super::slots::{SlotRef, WriteSource};
use crate::ir::{GroundKind, OpId, TypeData};

impl ModuleLowering<'_> {
    /// Returns a reference to the slots of `base[index]`.
    pub(super) fn lower_dynamic_access(&mut self, base: OpId, index: OpId) -> SlotRef {
        let Some(&TypeData::Vector { element, length }) = self.types.get_type_data(self.source.get_type(base)) else {
            unreachable!("the base of a dynamic access is a vector")
        };
        let vector = self.slots.get_ref(base);
        let index = self.read_value(index);
        let stride = self.types.get_leaf_count(element);
        match self.builder.get_node(index) {
            Node::Constant(number) if number < length.into() => vector.offset_by_leaves(number as u32 * stride),
            _ if length == 0 => self.slots.add_zeros(self.types, element, &mut self.builder),
            _ => {
                let addressable_length = length.min(1 << self.builder.get_width(index).min(31));
                self.slots.add_dynamic_index(vector, index, stride, addressable_length)
            }
        }
    }

    /// Lowers `connect sink, source`.
    pub(super) fn lower_connect(&mut self, op: OpId, sink: OpId, source: OpId) {
        self.memories.record_address_driver(sink, self.slots.get_current_block());
        self.types.visit_leaves(self.source.get_type(sink), |leaf| {
            let (leaf_sink, leaf_source) = if leaf.is_flipped { (source, sink) } else { (sink, source) };
            let value = self.read_leaf(leaf_source, leaf.index);
            if leaf.ty.ground_kind() == Some(GroundKind::Analog) {
                let net = self.read_leaf(leaf_sink, leaf.index);
                self.lower_attach(op, net, value);
            } else {
                let slot_ref = self.slots.get_leaf_ref(leaf_sink, leaf.index);
                let source = WriteSource::Value { value, is_signed: leaf.ty.is_signed() };
                self.slots.write_slot(op, slot_ref, source, None, &mut self.builder);
            }
        });
    }

    /// Lowers `invalidate target`.
    pub(super) fn lower_invalidate(&mut self, op: OpId, target: OpId) {
        self.types.visit_leaves(self.source.get_type(target), |leaf| {
            if leaf.probe_layer.is_none() {
                let slot_ref = self.slots.get_leaf_ref(target, leaf.index);
                self.slots.write_slot(op, slot_ref, WriteSource::Invalid, None, &mut self.builder);
            }
        });
    }

    /// Lowers `define probe = source`.
    pub(super) fn lower_define(&mut self, op: OpId, probe: OpId, source: OpId) {
        for (leaf_index, value) in (0..).zip(self.read_leaf_values(source)) {
            let Some(sink) = self.slots.get_slot(probe, leaf_index).sink.expand() else { continue };
            let probe_width = self.builder.get_width(self.slots.drivers.sinks[sink].target);
            let source_width = self.builder.get_width(value);
            let value = self.builder.extend_or_truncate(value, probe_width, false);
            if !self.slots.drivers.define_probe(sink, value, op) {
                let message = format!("`{}` is defined twice", self.source.describe_op(self.types, probe));
                let first_define = self.source.get_span(self.slots.drivers.sinks[sink].last_connect);
                let error =
                    self.context.make_error(op, Code::Probe, message).with_label(first_define, "first defined here");
                self.errors.report_error(
                    error.with_help("a probe refers to one signal under every condition: keep one `define`"),
                );
                return;
            }
            if source_width != probe_width {
                let name = self.source.describe_op(self.types, probe);
                let message =
                    format!("probe `{name}` has width {probe_width}, but its target has width {source_width}");
                let error = self.context.make_error(op, Code::TypeMismatch, message);
                self.errors.report_operand_error(op, error.with_help("declare both with the same width"));
            }
        }
    }

    /// Attaches the analog nets `lhs` and `rhs`.
    pub(super) fn lower_attach(&mut self, op: OpId, lhs: Value, rhs: Value) {
        let lhs_width = self.builder.get_width(lhs);
        let rhs_width = self.builder.get_width(rhs);
        if lhs_width != rhs_width {
            let message = format!("expected attached signals of equal width, found {lhs_width} and {rhs_width}");
            let error = self.context.make_error(op, Code::TypeMismatch, message);
            self.errors.report_operand_error(op, error.with_help("declare all of them with the same width"));
        } else if lhs_width > 0 {
            let enable = self.builder.build_true();
            self.builder.add_statement(self.source.get_name(op), StatementKind::Attach, None, enable, vec![lhs, rhs]);
        }
    }
}
