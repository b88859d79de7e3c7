//! The wiring annotations of Chisel's legacy `BoringUtils`: a source drives each sink with the same pin name.
//!
//! The signal is routed up from the source through output ports, which requires each module on the way to have exactly
//! one instance, and then down through input ports to every instance of each sink.

use std::cell::OnceCell;
use std::ops::Range;

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use rustc_hash::FxHashMap;

use super::port_insertion::{
    ConnectionEndpoint, InsertedSignal, InsertedSignalKind, InsertionPlan, collect_instances_by_module,
    get_port_insertion_error,
};
use super::target::{FieldRef, TargetResolver};
use super::{Annotation, AnnotationClass, AnnotationOptions};
use crate::ir::{
    Circuit, GroundKind, Module, ModuleKind, OpId, OpKind, RecursiveTypeProperties, SymbolMap, Type, TypeTable,
};

/// A source or a sink.
struct WiringEndpoint<'a> {
    annotation: &'a Annotation,
    module: ModuleId,
    field_ref: FieldRef,
}

#[derive(Default)]
struct WiringProblem<'a> {
    source: Option<WiringEndpoint<'a>>,
    sinks: Vec<WiringEndpoint<'a>>,
}

struct WiringSolver<'a> {
    circuit: &'a Circuit,
    instances: Vec<Vec<(ModuleId, OpId)>>,
    /// The outermost layer blocks of each module.
    layer_blocks: Vec<OnceCell<Vec<Range<OpId>>>>,
    plan: InsertionPlan,
    options: AnnotationOptions,
}

pub(super) fn apply_wiring(
    annotations: &[&Annotation],
    options: AnnotationOptions,
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) {
    // A route depends on the whole hierarchy.
    let cause = circuit.find_poison(circuit.iter_root_modules());
    let resolver = TargetResolver::new(circuit);
    let layer_blocks = circuit.modules.keys().map(|_| OnceCell::new()).collect();
    let mut solver = WiringSolver {
        circuit,
        instances: collect_instances_by_module(circuit),
        layer_blocks,
        plan: InsertionPlan::new(circuit),
        options,
    };
    let mut pins = SymbolMap::<WiringProblem<'_>>::default();
    let mut is_complete = true;
    for annotation in annotations {
        is_complete &= errors.report_on_error(solver.add_endpoint(annotation, &resolver, &mut pins)).is_some();
    }
    // A source that was rejected must not be reported again as missing.
    pins.retain(|_, pin| !pin.sinks.is_empty() && (is_complete || pin.source.is_some()));
    for (name, pin) in &pins {
        is_complete &=
            errors.report_on_error(solver.route_pin(name, pin).map_err(|error| error.caused_by(cause))).is_some();
    }
    if is_complete {
        let plan = solver.plan;
        errors.report_on_error(plan.apply_to_circuit(circuit));
    }
}

impl WiringSolver<'_> {
    fn add_endpoint<'a>(
        &self,
        annotation: &'a Annotation,
        resolver: &TargetResolver<'_>,
        pins: &mut SymbolMap<WiringProblem<'a>>,
    ) -> Result<(), Diagnostic> {
        let (target, field_ref) = resolver.resolve_field_target(annotation)?;
        let name = annotation.get_string("pin")?;
        let endpoint = WiringEndpoint { annotation, module: target.module, field_ref };
        let mut module = target.module;
        for _ in &target.instance_path {
            match self.instances[module.index()][..] {
                [(parent, _)] => module = parent,
                [] => break,
                _ => return Err(annotation.make_error("cannot wire one of several instances of a module")),
            }
        }
        self.check_endpoint(&endpoint)?;
        let pin = pins.entry(name.into()).or_default();
        let is_instantiated =
            !self.instances[endpoint.module.index()].is_empty() || self.circuit.declarations[endpoint.module].is_public;
        match (annotation.class, &pin.source) {
            (AnnotationClass::WiringSink, _) if is_instantiated => pin.sinks.push(endpoint),
            (AnnotationClass::WiringSink, _) => {}
            (_, Some(first)) if (first.module, &first.field_ref) != (endpoint.module, &endpoint.field_ref) => {
                let error = annotation.make_error(format!("is a second source for the pin `{name}`"));
                return Err(error.with_label(first.annotation.span, "the first source"));
            }
            _ => pin.source = Some(endpoint),
        }
        Ok(())
    }

    fn check_endpoint(
        &self,
        &WiringEndpoint { annotation, module: id, ref field_ref }: &WiringEndpoint<'_>,
    ) -> Result<(), Diagnostic> {
        let module = &self.circuit.modules[id];
        let is_drivable = match module.get_op_kind(field_ref.op) {
            OpKind::Wire | OpKind::Register { .. } => true,
            OpKind::Port { is_input } => is_input == field_ref.is_flipped,
            OpKind::Instance(_) => field_ref.is_flipped,
            _ => false,
        };
        let reason = if self.circuit.declarations[id].kind != ModuleKind::Module {
            "belongs to an external module"
        } else if matches!(module.get_op_kind(field_ref.op), OpKind::Memory(_) | OpKind::MemoryPort(_)) {
            "is a memory or one of its ports"
        } else if self
            .circuit
            .declarations
            .types
            .get_recursive_properties(field_ref.ty)
            .has_any(RecursiveTypeProperties::NON_STORABLE)
        {
            "contains a flipped field, an analog signal, a probe or a property"
        } else if annotation.class == AnnotationClass::WiringSink && !is_drivable {
            "cannot be driven"
        } else if self.is_in_layer(id, field_ref.op) {
            "lies in a layer"
        } else {
            return Ok(());
        };
        let error = annotation.make_error(format!("cannot wire `{}`, which {reason}", module.get_name(field_ref.op)));
        Err(error.with_label(module.get_span(field_ref.op), "declared here"))
    }

    fn route_pin(&mut self, name: &str, pin: &WiringProblem<'_>) -> Result<(), Diagnostic> {
        let make_error = |reason: String| {
            pin.sinks[0].annotation.make_error(format!("cannot be reached from the pin `{name}`: {reason}"))
        };
        let source = pin.source.as_ref().ok_or_else(|| make_error("no `SourceAnnotation` has that pin".into()))?;
        if let Some(sink) = pin.sinks.iter().find(|endpoint| {
            !is_compatible_type(&self.circuit.declarations.types, endpoint.field_ref.ty, source.field_ref.ty)
        }) {
            let [sink_type, source_type] =
                [sink, source].map(|endpoint| self.circuit.declarations.format_type_truncated(endpoint.field_ref.ty));
            let error =
                sink.annotation.make_error(format!("has type `{sink_type}`, but its source has `{source_type}`"));
            return Err(error.with_label(source.annotation.span, "the source"));
        }

        // The source's module and its ancestors, each with its instance of the previous module.
        let mut ancestors = vec![(source.module, None)];
        while let [(parent, op)] = self.instances[ancestors[ancestors.len() - 1].0.index()][..] {
            ancestors.push((parent, Some(op)));
        }
        let levels: FxHashMap<_, _> =
            ancestors.iter().enumerate().map(|(level, &(module, _))| (module, level)).collect();

        let port_name = format!("{name}__bore");
        let mut signals = FxHashMap::<ModuleId, InsertedSignal>::default();
        let mut input_modules = Vec::new();
        let mut top_level = 0;
        let mut worklist: Vec<ModuleId> = pin.sinks.iter().map(|sink| sink.module).collect();
        while let Some(module) = worklist.pop() {
            if let Some(&level) = levels.get(&module) {
                top_level = top_level.max(level);
            } else if let std::collections::hash_map::Entry::Vacant(entry) = signals.entry(module) {
                if let Some(reason) =
                    get_port_insertion_error(self.circuit, module, &self.instances[module.index()], self.options)
                {
                    let help = "the source must have exactly one instance below a module that also holds the sinks";
                    return Err(make_error(reason).with_help(help));
                }
                entry.insert(self.plan.insert_signal(
                    module,
                    &port_name,
                    InsertedSignalKind::Input,
                    source.field_ref.ty,
                ));
                input_modules.push(module);
                worklist.extend(self.instances[module.index()].iter().map(|&(parent, _)| parent));
            }
        }

        let mut child_signal = None;
        for (level, &(module, instance)) in ancestors.iter().enumerate().take(top_level + 1) {
            let kind = if level < top_level { InsertedSignalKind::Output } else { InsertedSignalKind::Wire };
            if level < top_level
                && let Some(reason) =
                    get_port_insertion_error(self.circuit, module, &self.instances[module.index()], self.options)
            {
                return Err(make_error(reason));
            }
            if instance.is_some_and(|op| self.is_in_layer(module, op)) {
                return Err(make_error("the source lies in a layer".into()));
            }
            let signal = self.plan.insert_signal(module, &port_name, kind, source.field_ref.ty);
            let driver = instance
                .zip(child_signal)
                .map_or(ConnectionEndpoint::Existing(source.field_ref.clone()), |(op, signal)| {
                    ConnectionEndpoint::InstancePort(op, signal)
                });
            self.plan.add_connection(module, ConnectionEndpoint::Inserted(signal), driver);
            signals.insert(module, signal);
            child_signal = Some(signal);
        }
        for module in input_modules {
            for &(parent, op) in &self.instances[module.index()] {
                self.plan.connect_instance_input(op, signals[&module], signals[&parent]);
            }
        }
        for sink in &pin.sinks {
            self.plan.add_connection(
                sink.module,
                ConnectionEndpoint::Existing(sink.field_ref.clone()),
                ConnectionEndpoint::Inserted(signals[&sink.module]),
            );
        }
        Ok(())
    }

    fn is_in_layer(&self, module: ModuleId, op: OpId) -> bool {
        let blocks =
            self.layer_blocks[module.index()].get_or_init(|| collect_layer_blocks(&self.circuit.modules[module]));
        blocks.get(blocks.partition_point(|block| block.end < op)).is_some_and(|block| block.contains(&op))
    }
}

fn collect_layer_blocks(module: &Module) -> Vec<Range<OpId>> {
    let mut blocks: Vec<Range<OpId>> = Vec::new();
    for (id, op) in &module.body.ops {
        if matches!(op.kind, OpKind::LayerBlock(_)) && blocks.last().is_none_or(|outer| outer.end < id) {
            blocks.push(id..module.find_block_end(id));
        }
    }
    blocks
}

/// Returns `true` if `sink` and `source` have the same shape and compatible leaf kinds, regardless of widths.
fn is_compatible_type(types: &TypeTable, sink: Type, source: Type) -> bool {
    let is_leaf_compatible = |leaf_index| {
        let (sink_leaf, _) = types.get_leaf(sink, leaf_index);
        let (source_leaf, _) = types.get_leaf(source, leaf_index);
        match (sink_leaf.ground_kind(), source_leaf.ground_kind()) {
            (None, _) => sink_leaf.with_const(false) == source_leaf.with_const(false),
            (Some(GroundKind::Reset), Some(GroundKind::AsyncReset | GroundKind::UInt))
            | (Some(GroundKind::AsyncReset | GroundKind::UInt), Some(GroundKind::Reset)) => true,
            (sink_kind, source_kind) => sink_kind == source_kind,
        }
    };
    types.get_mask_type(sink) == types.get_mask_type(source) && (0..types.get_leaf_count(sink)).all(is_leaf_compatible)
}
