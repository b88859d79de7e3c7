//! Exports `connect` and `invalidate`, split into subfields where CIRCT requires it.
//!
//! `firrtl.connect` does not truncate, and `firrtl.invalidvalue` cannot drive a type with a flipped field.

use super::module::{ExportedValue, FirrtlModuleExporter};
use crate::ir::{GroundKind, OpId, OpKind, PrimOp, RecursiveTypeProperties, Type, TypeData};
use crate::mlir::op_formats::BodyOpcode;

/// A subfield of `base` whose access operations are not printed until it is used.
#[derive(Clone)]
pub struct DeferredSubfield {
    base: ExportedValue,
    indices: smallvec::SmallVec<[u32; 8]>,
    ty: Type,
}

impl From<ExportedValue> for DeferredSubfield {
    fn from(parent: ExportedValue) -> DeferredSubfield {
        DeferredSubfield { base: parent, indices: Default::default(), ty: parent.ty }
    }
}

impl DeferredSubfield {
    fn is_multi_result(&self) -> bool {
        self.base.is_multi_result && self.indices.is_empty()
    }
}

impl<'a> FirrtlModuleExporter<'a> {
    /// Returns the index of each field or element of `ty`, and whether it is flipped.
    fn iter_subfields(&self, ty: Type) -> impl Iterator<Item = (u32, bool)> + use<'a> {
        let fields =
            self.types.get_fields(ty).into_iter().flat_map(|fields| fields.values().map(|field| field.is_flipped));
        let length = if let Some(&TypeData::Vector { length, .. }) = self.types.get_type_data(ty) { length } else { 0 };
        (0..).zip(fields.chain(std::iter::repeat_n(false, length as usize)))
    }

    /// Returns `true` if connecting `source` to `sink` drives any leaf from a wider leaf.
    fn is_truncating(&self, sink: Type, source: Type) -> bool {
        match (self.types.get_type_data(sink), self.types.get_type_data(source)) {
            _ if sink == source => false,
            (Some(TypeData::Bundle(sinks)), Some(TypeData::Bundle(sources))) => {
                sinks.values().zip(sources.values()).any(|(sink, source)| {
                    if sink.is_flipped {
                        self.is_truncating(source.ty, sink.ty)
                    } else {
                        self.is_truncating(sink.ty, source.ty)
                    }
                })
            }
            (Some(&TypeData::Vector { element: sink, .. }), Some(&TypeData::Vector { element: source, .. })) => {
                self.is_truncating(sink, source)
            }
            _ => sink.width().zip(source.width()).is_some_and(|(sink, source)| sink < source),
        }
    }

    /// Prints the operations that connect `source` to `sink`. Analog leaves are attached.
    pub fn export_connect(&mut self, sink: DeferredSubfield, source: DeferredSubfield, location: &str) {
        // Adjacent subfields without leaves are indistinguishable, and connecting them has no effect.
        if self.types.get_leaf_count(sink.ty) == 0 {
            return;
        }
        let is_truncating = self.is_truncating(sink.ty, source.ty);
        let is_analog = self.types.get_recursive_properties(sink.ty).has_any(RecursiveTypeProperties::ANALOG);
        if sink.ty.ground_kind().is_none()
            && (is_truncating || is_analog || sink.is_multi_result() || source.is_multi_result())
        {
            for (index, is_flipped) in self.iter_subfields(sink.ty) {
                let sink_field = self.append_access_step(sink.clone(), index);
                let source_field = self.append_access_step(source.clone(), index);
                if is_flipped {
                    self.export_connect(source_field, sink_field, location)
                } else {
                    self.export_connect(sink_field, source_field, location)
                }
            }
            return;
        }
        // Operations are printed in the order in which an import followed by an export would print them.
        if !is_truncating {
            self.materialize_access(&sink);
        }
        let mut source = self.materialize_access(&source);
        if is_truncating
            && let Some(width) = sink.ty.width()
            && let Some(source_width) = source.ty.width()
        {
            // `tail` returns a `UInt`, so a signed source is cast back.
            let placeholder = OpId::from_u32(0);
            let is_signed = source.ty.is_signed();
            source = self.emit_unary_op(
                PrimOp::Tail(placeholder, source_width - width),
                source,
                Type::new_ground(GroundKind::UInt, Some(width)),
            );
            if is_signed {
                source = self.emit_unary_op(
                    PrimOp::AsSInt(placeholder),
                    source,
                    Type::new_ground(GroundKind::SInt, Some(width)),
                );
            }
        }
        match [self.materialize_access(&sink).printed, source.printed] {
            operands if is_analog => {
                self.printer.add_operand_list(operands).print_operation(BodyOpcode::Attach, location)
            }
            operands => self.printer.add_operands(operands).print_operation(BodyOpcode::Connect, location),
        }
    }

    /// Prints `prim_op` with `operand` as its only operand. The result has type `ty`, and is `const` if `operand` is.
    fn emit_unary_op(&mut self, prim_op: PrimOp, operand: ExportedValue, ty: Type) -> ExportedValue {
        prim_op.add_to_printer(&mut self.printer, |_| operand.printed);
        let format = prim_op.get_format().expect("every primitive operation has an assembly format");
        self.emit_expression(format, ty.with_const(operand.ty.is_const()))
    }

    /// Returns the access path of `op`, without printing the static accesses at its end.
    pub fn defer_access(&mut self, op: OpId) -> DeferredSubfield {
        let base = if let OpKind::StaticAccess { base, .. } = self.module.get_op_kind(op) { base } else { op };
        let parent = DeferredSubfield::from(self.export_value(base));
        self.iter_access_steps(op).fold(parent, |access, (index, _)| self.append_access_step(access, index))
    }

    fn append_access_step(&self, mut access: DeferredSubfield, index: u32) -> DeferredSubfield {
        access.ty = self.get_subfield_type(access.ty, index);
        access.indices.push(index);
        access
    }

    /// Prints the subfield operations of `access`, and returns the last result.
    fn materialize_access(&mut self, access: &DeferredSubfield) -> ExportedValue {
        access.indices.iter().fold(access.base, |parent, &index| self.export_subfield(parent, index))
    }

    /// Returns whether the aligned leaves of `op` are sinks, or `None` if `op` has duplex flow.
    pub fn get_sink_flow(&self, op: OpId) -> Option<bool> {
        match self.module.get_op_kind(op) {
            OpKind::StaticAccess { base, .. } => {
                let is_base_sink = self.get_sink_flow(base)?;
                Some(self.iter_access_steps(op).fold(is_base_sink, |is_sink, (_, is_flipped)| is_sink != is_flipped))
            }
            OpKind::DynamicAccess { base, .. } => self.get_sink_flow(base),
            OpKind::Port { is_input } => Some(!is_input),
            OpKind::Wire | OpKind::Register { .. } | OpKind::MemoryPort(_) => None,
            _ => Some(false),
        }
    }

    /// Returns `true` if `ty` has a leaf to invalidate. `is_sink` is the result of [`Self::get_sink_flow`].
    pub fn has_drivable_leaves(&self, ty: Type, is_sink: Option<bool>) -> bool {
        let properties = self.types.get_recursive_properties(ty);
        let may_contain_hardware =
            self.iter_subfields(ty).next().is_some() || !properties.has_any(RecursiveTypeProperties::NON_HARDWARE);
        may_contain_hardware
            && self.types.get_leaf_count(ty) > 0
            && ((properties.has_any(RecursiveTypeProperties::ALIGNED_LEAF) && is_sink != Some(false))
                || (properties.has_any(RecursiveTypeProperties::FLIPPED_LEAF) && is_sink != Some(true)))
    }

    /// Prints the operations that invalidate the drivable leaves of `target`.
    pub fn export_invalidate(&mut self, target: ExportedValue, is_sink: Option<bool>, location: &str) {
        if !target.is_multi_result
            && !self.types.get_recursive_properties(target.ty).has_any(RecursiveTypeProperties::NON_STORABLE)
        {
            return self.printer.add_operands([target.printed]).print_operation(BodyOpcode::Invalidate, location);
        }
        for (index, is_flipped) in self.iter_subfields(target.ty) {
            let ty = self.get_subfield_type(target.ty, index);
            let is_sink = is_sink.map(|is_sink| is_sink != is_flipped);
            if self.has_drivable_leaves(ty, is_sink) {
                let subfield = self.export_subfield(target, index);
                self.export_invalidate(subfield, is_sink, location);
            }
        }
    }

    /// Returns the type of the field or element at `index` of `parent`, which passes on its `const`.
    pub fn get_subfield_type(&self, parent: Type, index: u32) -> Type {
        let ty = match self.types.get_type_data(parent) {
            Some(TypeData::Bundle(fields)) => fields[index as usize].ty,
            Some(&TypeData::Vector { element, .. }) => element,
            _ => unreachable!("expected a bundle or vector type"),
        };
        ty.with_const(ty.is_const() || parent.is_const())
    }
}
