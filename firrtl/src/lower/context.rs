//! The read-only inputs to the lowering of one module, and queries on them.

use fircone_base::instance_graph::ChildResults;
use fircone_base::{Code, Diagnostic, ModuleId, Span};
use fircone_hw::InnerSymbol;
use rustc_hash::{FxHashMap, FxHashSet};

use super::specialize::Specialization;
use super::{LowerToHwOptions, LoweredInterface, PreserveValues};
use crate::ir::{CircuitDeclarations, GroundKind, LeafRange, Module, OpId, Type, TypeLeaf, TypeTable};

/// The inputs to the lowering of one module.
pub(super) struct LoweringContext<'a> {
    pub(super) declarations: &'a CircuitDeclarations,
    pub(super) types: &'a TypeTable,
    pub(super) options: &'a LowerToHwOptions,
    pub(super) specialization: &'a Specialization,
    pub(super) child_interfaces: &'a ChildResults<LoweredInterface>,
    pub(super) module_id: ModuleId,
    pub(super) source: &'a Module,
    pub(super) preserved_leaves: PreservedLeaves<'a>,
}

impl LoweringContext<'_> {
    /// Returns the number of leaves in the type of `op`.
    pub(super) fn get_leaf_count(&self, op: OpId) -> u32 {
        self.types.get_leaf_count(self.source.get_type(op))
    }

    /// Returns the declared or inferred width of `leaf` of `declaration`.
    pub(super) fn get_leaf_width(&self, declaration: OpId, leaf: TypeLeaf) -> u32 {
        match (leaf.ty.width(), leaf.ty.ground_kind()) {
            (Some(width), _) => width,
            (None, None) => self.types.packed_width(leaf.ty) as u32,
            (None, Some(_)) => self.source.get_inferred_width(self.types, declaration, leaf.index),
        }
    }

    pub(super) fn get_name_bytes(&self, op: OpId) -> &[u8] {
        self.source.strings.get_bytes(self.source.get_statement_info(op).name)
    }

    /// Returns `true` if [`PreserveValues`] requires the declaration `op` in the output.
    pub(super) fn is_declaration_kept(&self, op: OpId) -> bool {
        match self.options.preserve_values {
            PreserveValues::Strip | PreserveValues::None => false,
            PreserveValues::Named => !self.get_name_bytes(op).starts_with(b"_"),
            PreserveValues::All => true,
        }
    }

    /// Returns the scalarized name of a leaf of `declaration`, such as `io_data_0`.
    pub(super) fn flatten_leaf_name(&self, declaration: OpId, leaf_index: u32) -> String {
        self.source.describe_leaf(self.types, declaration, leaf_index).replace(['.', '['], "_").replace(']', "")
    }

    /// Returns the inner symbol of a leaf of `declaration`, if an annotation target refers to that leaf.
    pub(super) fn get_symbol(&self, declaration: OpId, leaf_index: u32) -> Option<InnerSymbol> {
        self.source.annotations.symbols.get(&(declaration, leaf_index)).copied()
    }

    /// Returns `true` if the reset operand of `op`, which has type `reset_type`, is asynchronous.
    pub(super) fn is_async_reset(&self, op: OpId, reset_type: Type) -> bool {
        match reset_type.ground_kind() {
            Some(GroundKind::Reset) => self.source.inferred.async_reset_ops.binary_search(&op).is_ok(),
            kind => kind == Some(GroundKind::AsyncReset),
        }
    }

    /// Returns the span of the module's header.
    pub(super) fn get_module_span(&self) -> Span {
        Span::from_statement_start(self.source.source_offset)
    }

    /// Creates an error at the statement that contains `op`.
    pub(super) fn make_error(&self, op: OpId, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, message).with_label(self.source.get_span(op), "")
    }
}

/// The leaves that an annotation or an `rwprobe` requires in the output. A leaf is a declaration and a leaf index.
pub(super) struct PreservedLeaves<'a> {
    dont_touch_leaves: FxHashSet<(OpId, u32)>,
    dont_touch_declarations: FxHashSet<OpId>,
    preserved_declarations: FxHashSet<OpId>,
    forceable_leaves: FxHashSet<(OpId, u32)>,
    sv_attributes: FxHashMap<(OpId, u32), Vec<&'a str>>,
}

impl<'a> PreservedLeaves<'a> {
    pub(super) fn new(module: &'a Module) -> PreservedLeaves<'a> {
        let iter_leaves = |leaves: &'a LeafRange| leaves.range.clone().map(|leaf_index| (leaves.op, leaf_index));
        let dont_touch = &module.annotations.dont_touch;
        let forceable = &module.body.rwprobe_targets;
        let mut preserved_declarations: FxHashSet<OpId> =
            dont_touch.iter().chain(forceable).map(|leaves| leaves.op).collect();
        let mut sv_attributes = FxHashMap::<_, Vec<&str>>::default();
        for (leaves, attribute) in &module.annotations.dedup_key.signal_attributes {
            preserved_declarations.insert(leaves.op);
            for leaf in iter_leaves(leaves) {
                sv_attributes.entry(leaf).or_default().push(attribute);
            }
        }
        PreservedLeaves {
            dont_touch_leaves: dont_touch.iter().flat_map(iter_leaves).collect(),
            dont_touch_declarations: dont_touch.iter().map(|leaves| leaves.op).collect(),
            preserved_declarations,
            forceable_leaves: forceable.iter().flat_map(iter_leaves).collect(),
            sv_attributes,
        }
    }

    /// Returns `true` if the leaf is marked DontTouch.
    pub(super) fn is_dont_touch(&self, declaration: OpId, leaf_index: u32) -> bool {
        self.dont_touch_leaves.contains(&(declaration, leaf_index))
    }

    /// Returns `true` if `declaration` or any part of it is marked DontTouch.
    pub(super) fn has_dont_touch(&self, declaration: OpId) -> bool {
        self.dont_touch_declarations.contains(&declaration)
    }

    /// Returns `true` if the leaf is the target of an `rwprobe`.
    pub(super) fn is_forceable(&self, declaration: OpId, leaf_index: u32) -> bool {
        self.forceable_leaves.contains(&(declaration, leaf_index))
    }

    /// Returns `true` if the leaf is marked DontTouch, is forceable, or has a SystemVerilog attribute.
    pub(super) fn is_preserved(&self, declaration: OpId, leaf_index: u32) -> bool {
        self.is_dont_touch(declaration, leaf_index)
            || self.is_forceable(declaration, leaf_index)
            || self.sv_attributes.contains_key(&(declaration, leaf_index))
    }

    /// Returns `true` if any leaf of `declaration` is preserved.
    pub(super) fn has_preserved_leaf(&self, declaration: OpId) -> bool {
        self.preserved_declarations.contains(&declaration)
    }

    /// Returns the SystemVerilog attributes of the leaf.
    pub(super) fn get_sv_attributes(&self, declaration: OpId, leaf_index: u32) -> &[&'a str] {
        self.sv_attributes.get(&(declaration, leaf_index)).map_or(&[], Vec::as_slice)
    }
}
