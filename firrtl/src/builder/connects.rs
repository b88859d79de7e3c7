//! Builds the statements that drive signals, and checks their flow.

use fircone_base::Diagnostic;

use super::type_equivalence::EquivalenceMode;
use super::{DiagnosticResult, Flow, ModuleBuilder};
use crate::Code;
use crate::ir::{GroundKind, OpId, OpKind, RecursiveTypeProperties, TypeData};

impl ModuleBuilder<'_> {
    /// Builds `connect sink, source`. A connect of types with no leaves is checked, but appends no operation.
    pub fn build_connect(&mut self, sink: OpId, source: OpId) -> DiagnosticResult<()> {
        let sink_properties = self.types().get_recursive_properties(self.get_type(sink));
        let source_properties = self.types().get_recursive_properties(self.get_type(source));
        if (sink_properties | source_properties).has_any(RecursiveTypeProperties::NON_HARDWARE) {
            let invalid_operand =
                if sink_properties.has_any(RecursiveTypeProperties::NON_HARDWARE) { sink } else { source };
            let help = "use `define` for a probe, `read` for its value and `propassign` for a property, field by field";
            return Err(self.make_operand_type_error("`connect`", "a hardware type", invalid_operand).with_help(help));
        }
        self.check_types_equivalent("connect", sink, self.get_type(sink), source, EquivalenceMode::AnyWidth)?;
        if sink_properties.has_any(RecursiveTypeProperties::ALIGNED_LEAF) {
            self.check_drivable(sink, false)?;
        }
        if sink_properties.has_any(RecursiveTypeProperties::FLIPPED_LEAF) {
            self.check_drivable(source, true)?;
        }
        if sink_properties.has_any(RecursiveTypeProperties::CONST) {
            self.check_constant_conditions(sink)?;
        }
        if self.types().get_leaf_count(self.get_type(sink)) > 0 {
            self.push_statement(OpKind::Connect { sink, source });
        }
        Ok(())
    }

    /// Builds `sink <- source` as connects between the fields and elements that both operands have.
    pub fn build_partial_connect(&mut self, sink: OpId, source: OpId) -> DiagnosticResult<()> {
        let types = self.types();
        let sink_path = self.begin_access_path(sink);
        let source_path = self.begin_access_path(source);
        match (types.get_type_data(self.get_type(sink)), types.get_type_data(self.get_type(source))) {
            _ if self.get_type(sink) == self.get_type(source) => self.build_connect(sink, source),
            (Some(TypeData::Bundle(sink_fields)), Some(TypeData::Bundle(source_fields))) => {
                for (name, field) in sink_fields.iter().filter(|(name, _)| source_fields.contains_key(*name)) {
                    let sink_field = self.build_subfield(sink_path, name)?;
                    let source_field = self.build_subfield(source_path, name)?;
                    let sink_field = self.finish_access_path(sink_field);
                    let source_field = self.finish_access_path(source_field);
                    if field.is_flipped {
                        self.build_partial_connect(source_field, sink_field)?;
                    } else {
                        self.build_partial_connect(sink_field, source_field)?;
                    }
                }
                Ok(())
            }
            (Some(&TypeData::Vector { length, .. }), Some(&TypeData::Vector { length: source_length, .. })) => {
                // Elements without leaves connect nothing, so one pair suffices to check their types.
                let is_empty = [sink, source].iter().any(|&operand| types.get_leaf_count(self.get_type(operand)) == 0);
                let element_count = length.min(source_length).min(if is_empty { 1 } else { u32::MAX });
                for index in 0..u64::from(element_count) {
                    let sink_element = self.build_subindex(sink_path, index)?;
                    let source_element = self.build_subindex(source_path, index)?;
                    let sink_element = self.finish_access_path(sink_element);
                    let source_element = self.finish_access_path(source_element);
                    self.build_partial_connect(sink_element, source_element)?;
                }
                Ok(())
            }
            _ => self.build_connect(sink, source),
        }
    }

    /// Builds `invalidate target`, which ignores the leaves that cannot be driven.
    pub fn build_invalidate(&mut self, target: OpId) -> DiagnosticResult<()> {
        let properties = self.types().get_recursive_properties(self.get_type(target));
        let flow = self.get_value_info(target).flow;
        if (properties.has_any(RecursiveTypeProperties::ALIGNED_LEAF) && flow != Flow::Source)
            || (properties.has_any(RecursiveTypeProperties::FLIPPED_LEAF) && flow != Flow::Sink)
        {
            self.check_layer_isolation("invalidate", target)?;
            self.push_statement(OpKind::Invalidate(target));
        }
        Ok(())
    }

    /// Builds an `attach` of the analog `signals`, as one operation for each adjacent pair.
    pub fn build_attach(&mut self, signals: &[OpId]) -> DiagnosticResult<()> {
        for &signal in signals {
            if self.get_type(signal).ground_kind() != Some(GroundKind::Analog) {
                let error = self.make_operand_type_error("`attach`", "an `Analog`", signal);
                return Err(error.with_help("use `connect` for other types"));
            }
            self.check_types_equivalent(
                "attach",
                signals[0],
                self.get_type(signals[0]),
                signal,
                EquivalenceMode::SameWidth,
            )?;
            self.check_layer_isolation("attach", signal)?;
        }
        for pair in signals.windows(2) {
            self.push_statement(OpKind::Attach(pair[0], pair[1]));
        }
        Ok(())
    }

    /// Checks that the current statement can drive the flipped leaves of `op` if `is_flipped` is set, or else its
    /// aligned leaves.
    pub(super) fn check_drivable(&self, op: OpId, is_flipped: bool) -> DiagnosticResult<()> {
        self.check_sink_flow(op, is_flipped)?;
        self.check_layer_isolation("drive", op)
    }

    pub(super) fn check_sink_flow(&self, op: OpId, is_flipped: bool) -> DiagnosticResult<()> {
        if self.get_value_info(op).flow.flip_if(is_flipped) == Flow::Source {
            Err(self.make_flow_error(op, is_flipped))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn make_flow_error(&self, op: OpId, is_flipped: bool) -> Diagnostic {
        let mut first_leaf_index = None;
        self.types().visit_leaves(self.get_type(op), |leaf| {
            if first_leaf_index.is_none() && leaf.is_flipped == is_flipped {
                first_leaf_index = Some(leaf.index);
            }
        });
        let name = self.module.describe_leaf(self.types(), op, first_leaf_index.unwrap_or(0));
        let (description, help) = match self.module.get_op_kind(self.module.get_root_op(op).0) {
            OpKind::Port { .. } => ("an input of this module", "swap the operands, or make it an output"),
            OpKind::Instance(_) => {
                ("an output of the instance", "swap the operands, or make it an input of that module")
            }
            OpKind::Memory(_) => ("read data of a memory", "write through a `writer` port"),
            OpKind::Node(_) => {
                ("a node, which has source flow", "declare it as a `wire` (`Wire` or `WireDefault` in Chisel)")
            }
            _ => ("an expression with source flow", "drive a whole wire, register or port"),
        };
        self.label_declaration(
            self.make_error(Code::Flow, format!("cannot drive `{name}`: it is {description}")),
            op,
            "declared here",
        )
        .with_help(help)
    }
}
