//! Builds `probe`, `rwprobe`, `read` and `define`, and checks their layer colors.

use fircone_hw::{LayerId, format_layer_path};

use super::type_equivalence::EquivalenceMode;
use super::{DiagnosticResult, Flow, ModuleBuilder, build_probe_type};
use crate::Code;
use crate::ir::{LeafRange, OpId, OpKind, RecursiveTypeProperties, Type};

impl ModuleBuilder<'_> {
    /// Builds `probe(target)`, or `rwprobe(target)` if `is_writable` is set.
    pub fn build_probe(&mut self, target: OpId, is_writable: bool) -> DiagnosticResult<OpId> {
        let (base, first_leaf_index) = self.split_static_access(target);
        let kind = self.module.get_op_kind(base);
        let types = self.types();
        let ty = self.get_type(target);
        if !kind.is_declaration() || types.get_recursive_properties(ty).has_any(RecursiveTypeProperties::NON_HARDWARE) {
            let error = self.make_error(Code::Probe, format!("cannot probe `{}`", self.describe_op(target)));
            return Err(
                error.with_help("probe a port, wire, node or register, or a field or constant-index element of one")
            );
        }
        let probe = build_probe_type(types, types.get_passive_type(ty), is_writable, None)
            .map_err(|error| self.label_current_statement(error, ""))?;
        if is_writable {
            let unforceable_kind = match kind {
                OpKind::Port { .. } if self.declarations[self.module_id].is_public => Some("a port of a public module"),
                OpKind::Memory(_) | OpKind::MemoryPort(_) => Some("a port of a memory"),
                _ => None,
            };
            if let Some(description) = unforceable_kind {
                let error = self.make_error(
                    Code::Probe,
                    format!("`{}` cannot be forced: it is {description}", self.describe_op(target)),
                );
                return Err(error.with_help("pass it through a wire, and probe the wire"));
            }
            let range = first_leaf_index..first_leaf_index + types.get_leaf_count(ty);
            self.module.body.rwprobe_targets.push(LeafRange { op: base, range });
        }
        Ok(self.push_op(OpKind::Probe(target), probe, Flow::Source, false))
    }

    /// Builds `read(probe)`.
    pub fn build_probe_read(&mut self, probe: OpId) -> DiagnosticResult<OpId> {
        let target = self.check_probe_accessible("`read`", probe, false)?;
        Ok(self.push_op(OpKind::ProbeRead(probe), target, Flow::Source, false))
    }

    /// Builds `define sink = source`.
    pub fn build_define(&mut self, sink: OpId, source: OpId) -> DiagnosticResult<()> {
        let (sink_target, is_writable, sink_color) = self.check_probe_type("`define`", sink, false)?;
        let (source_target, _, source_color) = self.check_probe_type("this `define`", source, is_writable)?;
        self.check_sink_flow(sink, false)?;
        if let Some(mismatch) = self.find_type_mismatch(sink_target, source_target, false, EquivalenceMode::SameWidth) {
            let sink = self.describe_op(sink);
            let source = self.describe_op(source);
            let message = format!("cannot define `{sink}`: {}", mismatch.format_message(&sink, &source));
            return Err(self.make_error(Code::TypeMismatch, message).with_help(mismatch.help));
        }
        let mut required_layers = source_color.into_iter().chain(self.get_current_layer());
        if let Some(layer) =
            required_layers.find(|&layer| !self.is_layer_implied(layer, [sink_color, self.get_declaring_layer(sink)]))
        {
            let layer = format_layer_path(&self.declarations.layers, layer, ".");
            let error = self.make_error(
                Code::Layer,
                format!("`{}` would dangle while layer `{layer}` is disabled", self.describe_op(sink)),
            );
            let error = self.label_declaration(error, sink, "declared here");
            return Err(error.with_help(format!("add the layer color to its type, as in `Probe<..., {layer}>`")));
        }
        self.push_statement(OpKind::Define { sink, source });
        Ok(())
    }

    /// Checks that `op` is a probe, and an `RWProbe` if `is_writable` is set. Returns its target type, writability and
    /// layer color.
    fn check_probe_type(
        &self,
        construct: &str,
        op: OpId,
        is_writable: bool,
    ) -> DiagnosticResult<(Type, bool, Option<LayerId>)> {
        let (expected, mnemonic) = if is_writable { ("an `RWProbe`", "rwprobe") } else { ("a probe", "probe") };
        let probe = self.types().as_probe(self.get_type(op)).filter(|&(_, is_rwprobe, _)| is_rwprobe || !is_writable);
        probe.ok_or_else(|| {
            self.make_operand_type_error(construct, expected, op)
                .with_help(format!("`{mnemonic}(x)` creates a probe of the signal `x`"))
        })
    }

    /// Checks that `op` is a probe whose layer is enabled at the current statement, and returns its target type.
    pub(super) fn check_probe_accessible(
        &self,
        construct: &str,
        op: OpId,
        is_writable: bool,
    ) -> DiagnosticResult<Type> {
        let (target, _, layer_color) = self.check_probe_type(construct, op, is_writable)?;
        if let Some(layer) = layer_color.filter(|&layer| !self.is_layer_enabled(layer)) {
            let layer = format_layer_path(&self.declarations.layers, layer, ".");
            let error = self.make_error(
                Code::Layer,
                format!("`{}` requires layer `{layer}`, which may be disabled here", self.describe_op(op)),
            );
            return Err(
                error.with_help(format!("use it in that layer's block, or add `enablelayer {layer}` to this module"))
            );
        }
        Ok(target)
    }
}
