//! A module: its operations, their source locations, and the results of inference and annotations.

use std::fmt::Write;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use fircone_base::{ModuleId, Span, StringId, StringPool};
use fircone_hw::{Bits, InnerSymbol, MemoryInitFile, ModuleAttributes};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::{
    Command, GroundKind, Instance, Intrinsic, Memory, MemoryPort, Op, OpId, OpKind, Poison, PrimOp, PropertyExpression,
    Type, TypeTable, UnknownWidth,
};

/// The definition of a module or class. Its signature is stored separately, because
/// other modules read the signature while this one is built.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The source offset of the module's declaration.
    pub source_offset: u64,
    /// The locator of the module's declaration.
    pub location: StringId,
    /// The operations. Structurally equivalent modules have equal bodies.
    pub(crate) body: ModuleBody,
    /// The property expressions, indexed by `OpKind::Property`.
    pub(crate) properties: Vec<PropertyExpression>,
    /// The domains that each port, wire and `unsafe_domain_cast` states. They do not affect deduplication.
    pub(crate) domain_associations: FxHashMap<OpId, Vec<OpId>>,
    /// The name and location of each port and statement.
    pub statements: Vec<StatementInfo>,
    /// The pool of names and locators.
    pub strings: StringPool,
    /// The inferred widths and reset kinds.
    pub inferred: InferenceResults,
    /// The effects of annotations on this module.
    pub(crate) annotations: ModuleAnnotations,
    /// The declarations and names that reported errors affect.
    pub(crate) poison: Poison,
}

/// A module's operations and their side tables, without signal names or locations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ModuleBody {
    pub ops: PrimaryMap<OpId, Op>,
    pub wide_literals: Vec<Bits>,
    pub instances: Vec<Instance>,
    pub memories: Vec<Memory>,
    pub memory_ports: Vec<MemoryPort>,
    pub commands: Vec<Command>,
    pub intrinsics: Vec<Intrinsic>,
    /// The literal segments of format strings.
    pub format_strings: StringPool,
    /// The targets of `rwprobe`.
    pub rwprobe_targets: Vec<LeafRange>,
}

/// The name and location of a port or statement.
#[derive(Clone, Copy, Debug, Default)]
pub struct StatementInfo {
    /// The declared name, or the label of a command.
    pub(crate) name: StringId,
    /// The locator, without its brackets.
    pub location: StringId,
    /// The source offset relative to [`Module::source_offset`].
    pub offset: u32,
}

/// A contiguous range of the leaves of a declaration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LeafRange {
    /// The declaration.
    pub op: OpId,
    /// The leaf indices within the declaration's type.
    pub range: Range<u32>,
}

/// The results of inference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InferenceResults {
    /// The width of each unsized leaf, sorted by declaration and canonical leaf index (see [`TypeTable::get_leaf`]).
    pub(crate) widths: Vec<((OpId, u32), u32)>,
    /// The register resets and intrinsics whose abstract `Reset` is inferred as asynchronous. Sorted.
    pub(crate) async_reset_ops: Vec<OpId>,
    /// The port leaves, by canonical leaf index, whose abstract `Reset` is inferred as asynchronous. Sorted.
    pub(crate) async_reset_ports: Vec<(OpId, u32)>,
    /// The operations that have a leaf with a placeholder width. Sorted.
    pub(crate) unknown_widths: Vec<(OpId, UnknownWidth)>,
}

/// The effects of annotations on one module.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModuleAnnotations {
    /// The effects that must be equal for two modules to merge.
    pub dedup_key: DedupKey,
    /// Whether the module is excluded from deduplication.
    pub no_dedup: bool,
    /// Whether a `MustDeduplicateAnnotation` targets the module.
    pub must_dedup: bool,
    /// Whether the module is a clone for an annotation on one instance path.
    pub is_clone: bool,
    /// Whether the module is inlined. Unlike the attribute in `dedup_key`, which an annotation on one instance path
    /// sets, it extends to the modules that merge with this one.
    pub inline: bool,
    /// Whether the hierarchy below the module is inlined. It extends to merged modules, like `inline`.
    pub flatten: bool,
    /// Whether a trace or a forced name refers to an instance of the module, which inlining would remove.
    pub has_named_instance: bool,
    /// The signals, instances and memories to preserve. Deduplication takes the union over the merged modules.
    pub dont_touch: Vec<LeafRange>,
    /// The symbol of each leaf that a target refers to. An instance or memory has one symbol, at leaf 0.
    pub symbols: FxHashMap<(OpId, u32), InnerSymbol>,
}

impl ModuleAnnotations {
    /// Adds the annotations of `duplicate`, a module that merges into this one.
    pub(crate) fn merge_duplicate(&mut self, duplicate: ModuleAnnotations) {
        self.dont_touch.extend(duplicate.dont_touch);
        self.inline |= duplicate.inline;
        self.flatten |= duplicate.flatten;
    }

    /// Adds `inline` and `flatten` to the module's attributes. Deduplication must have run.
    pub(crate) fn apply_inlining_flags(&mut self) {
        self.dedup_key.module_attributes.inline |= self.inline;
        self.dedup_key.module_attributes.flatten |= self.flatten;
    }
}

/// The effects of annotations that distinguish structurally equivalent modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DedupKey {
    /// Modules merge only within a group.
    pub dedup_group: Option<String>,
    /// The attributes that are copied to the HW module.
    pub module_attributes: ModuleAttributes,
    /// Whether to scalarize the ports, or `None` to follow the lowering options.
    pub scalarize_ports: Option<bool>,
    /// The SystemVerilog attributes of wires, nodes and registers.
    pub signal_attributes: Vec<(LeafRange, String)>,
    /// The initialization file of each memory that has one.
    pub memory_contents: Vec<(OpId, MemoryInitFile)>,
    /// The name prefix of each memory's generated module.
    pub memory_prefixes: Vec<(OpId, String)>,
    /// The reset of the registers that have no reset of their own.
    pub full_reset: Option<FullReset>,
}

/// A reset for every register that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FullReset {
    /// A port or wire that is declared before every register.
    pub signal: OpId,
    /// Whether the reset is asynchronous.
    pub is_async: bool,
    /// Whether the reset also clears memories with a read latency of zero.
    pub includes_memories: bool,
}

impl Module {
    /// Returns the result type of `op`.
    pub(crate) fn get_type(&self, op: OpId) -> Type {
        self.body.ops[op].ty
    }

    /// Returns the kind of `op`.
    pub(crate) fn get_op_kind(&self, op: OpId) -> OpKind {
        self.body.ops[op].kind
    }

    /// Returns the name and location of the statement that contains `op`.
    pub(crate) fn get_statement_info(&self, op: OpId) -> StatementInfo {
        self.statements[self.body.ops[op].statement_index as usize]
    }

    /// Returns the name of the declaration `op`.
    pub(crate) fn get_name(&self, op: OpId) -> &str {
        &self.strings[self.get_statement_info(op).name]
    }

    /// Returns the source span of the statement that contains `op`.
    pub(crate) fn get_span(&self, op: OpId) -> Span {
        Span::from_statement_start(self.source_offset + u64::from(self.get_statement_info(op).offset))
    }

    /// Returns the ports, in declaration order.
    pub(crate) fn iter_ports(&self) -> impl Iterator<Item = OpId> {
        self.body.ops.iter().take_while(|(_, op)| matches!(op.kind, OpKind::Port { .. })).map(|(id, _)| id)
    }

    /// Returns the operations from `first` on. Unlike `skip` on the table's iterator, it starts in constant time.
    pub(crate) fn iter_ops_from(&self, first: OpId) -> impl Iterator<Item = (OpId, &Op)> {
        (first.index()..self.body.ops.len()).map(OpId::new).map(|id| (id, &self.body.ops[id]))
    }

    /// Returns the target modules of all instances, with duplicates.
    pub(crate) fn iter_child_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.body.instances.iter().flat_map(Instance::iter_target_modules)
    }

    /// Returns the expression of `op`, if `op` is a property.
    pub(crate) fn get_property(&self, op: OpId) -> Option<&PropertyExpression> {
        if let OpKind::Property(index) = self.get_op_kind(op) { Some(&self.properties[index as usize]) } else { None }
    }

    /// Returns the domains that the port, wire or cast `op` states.
    pub(crate) fn get_domain_associations(&self, op: OpId) -> &[OpId] {
        self.domain_associations.get(&op).map_or(&[], Vec::as_slice)
    }

    /// Returns the bits of `op`, if `op` is a literal.
    pub(crate) fn get_literal_bits(&self, op: OpId) -> Option<Bits> {
        match self.get_op_kind(op) {
            OpKind::Literal(number) => Some(Bits::new(self.get_type(op).width()?, number.into())),
            OpKind::WideLiteral(index) => Some(self.body.wide_literals[index as usize].clone()),
            _ => None,
        }
    }

    /// Returns the inferred width of the unsized leaf `leaf_index` of the declaration `op`.
    pub(crate) fn get_inferred_width(&self, types: &TypeTable, op: OpId, leaf_index: u32) -> u32 {
        let (_, canonical_index) = types.get_leaf(self.get_type(op), leaf_index);
        let widths = &self.inferred.widths;
        widths.binary_search_by_key(&(op, canonical_index), |&(key, _)| key).map_or(0, |index| widths[index].1)
    }

    /// Returns the type of `port`, a port of a public or external module, with its inferred widths and reset kinds.
    pub(crate) fn get_inferred_type(&self, types: &TypeTable, port: OpId) -> Type {
        types.map_leaves(self.get_type(port), &|ty, leaf_index| match (ty.ground_kind(), ty.width()) {
            (Some(GroundKind::Reset), _)
                if self.inferred.async_reset_ports.binary_search(&(port, leaf_index)).is_ok() =>
            {
                Type::ASYNC_RESET
            }
            (Some(GroundKind::Reset), _) => Type::BIT,
            (Some(kind), None) => Type::new_ground(kind, Some(self.get_inferred_width(types, port, leaf_index))),
            _ => ty,
        })
    }

    /// Returns the integer value of `op`, if `op` is a literal.
    pub(crate) fn get_literal_value(&self, op: OpId) -> Option<BigInt> {
        let bits = self.get_literal_bits(op)?;
        let is_negative = self.get_type(op).is_signed() && bits.is_negative();
        let magnitude = BigInt::from(bits.negate_if(is_negative).to_big());
        Some(if is_negative { -magnitude } else { magnitude })
    }

    /// Returns the [`OpKind::Reset`] of `register`, if it has one.
    pub(crate) fn find_register_reset(&self, register: OpId) -> Option<OpId> {
        let statement_index = self.body.ops[register].statement_index;
        self.iter_ops_from(register)
            .skip(1)
            .take_while(|(_, op)| op.statement_index == statement_index)
            .find(|(_, op)| matches!(op.kind, OpKind::Reset { register: target, .. } if target == register))
            .map(|(id, _)| id)
    }

    /// Returns the declaration or expression at the root of the access path `op`, and the index of the path's first leaf
    /// in that root. A dynamic index counts as zero.
    pub(crate) fn get_root_op(&self, mut op: OpId) -> (OpId, u32) {
        let mut root_leaf_index = 0;
        loop {
            match self.get_op_kind(op) {
                OpKind::StaticAccess { base, first_leaf_index } => {
                    op = base;
                    root_leaf_index += first_leaf_index;
                }
                OpKind::DynamicAccess { base, .. } => op = base,
                _ => return (op, root_leaf_index),
            }
        }
    }

    /// Returns the [`OpKind::End`] of the block that `block_start` opens, skipping any `else`.
    pub(crate) fn find_block_end(&self, block_start: OpId) -> OpId {
        let mut depth = 0usize;
        for (id, op) in self.iter_ops_from(block_start) {
            if op.kind.is_block_start() {
                depth += 1;
            } else if op.kind == OpKind::End {
                depth -= 1;
            }
            if depth == 0 {
                return id;
            }
        }
        unreachable!("the builder closes every block")
    }

    /// Returns `true` if `op` is a wire that has a locator and a name that Chisel generates, such as `_sum_WIRE_1`.
    pub(crate) fn is_generated_wire(&self, op: OpId) -> bool {
        let name = self.get_name(op);
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '_');
        self.get_op_kind(op) == OpKind::Wire
            && !self.get_statement_info(op).location.is_empty()
            && name.starts_with('_')
            && (stem.ends_with("_WIRE") || stem.ends_with("_T"))
    }

    /// Formats `op` as source text for a diagnostic, such as `io.out.bits[2]` or `add(a, ...)`.
    pub(crate) fn describe_op(&self, types: &TypeTable, op: OpId) -> String {
        self.describe_op_to_depth(types, op, 4)
    }

    /// Formats the leaf `leaf_index` of `op` for a diagnostic.
    pub(crate) fn describe_leaf(&self, types: &TypeTable, op: OpId, leaf_index: u32) -> String {
        let steps = types.get_access_steps(self.get_type(op), leaf_index, None);
        steps.iter().fold(self.describe_op(types, op), |text, (step, _)| format!("{text}{step}"))
    }

    fn describe_op_to_depth(&self, types: &TypeTable, op: OpId, depth: u32) -> String {
        let describe_operand =
            |op| if depth == 0 { "...".into() } else { self.describe_op_to_depth(types, op, depth - 1) };
        match self.get_op_kind(op) {
            // Chisel generates the names that start with `_`, so show the node's value instead.
            OpKind::Node(value) if self.get_name(op).starts_with('_') => describe_operand(value),
            OpKind::Wire if self.is_generated_wire(op) => "(unnamed wire)".into(),
            OpKind::StaticAccess { base, first_leaf_index } => {
                let mut text = self.describe_op_to_depth(types, base, depth);
                for (step, _) in types.get_access_steps(self.get_type(base), first_leaf_index, Some(self.get_type(op)))
                {
                    let _infallible = write!(text, "{step}");
                }
                text
            }
            OpKind::DynamicAccess { base, index } => format!("{}[{}]", describe_operand(base), describe_operand(index)),
            OpKind::Literal(value) if !self.get_type(op).is_signed() => value.to_string(),
            OpKind::PrimOp(PrimOp::Bits(input, high, low)) => {
                format!("bits({}, {high}, {low})", describe_operand(input))
            }
            OpKind::PrimOp(prim_op) => {
                let mut operands = Vec::new();
                prim_op.visit_operands(|operand| operands.push(describe_operand(operand)));
                format!("{}({})", prim_op.mnemonic(), operands.join(", "))
            }
            OpKind::Probe(target) => format!("probe({})", describe_operand(target)),
            OpKind::ProbeRead(probe) => format!("read({})", describe_operand(probe)),
            OpKind::Property(index) => match self.properties[index as usize] {
                PropertyExpression::Object(_) | PropertyExpression::Domain(_) => self.get_name(op).into(),
                _ => "...".into(),
            },
            kind if kind.is_declaration() => self.get_name(op).into(),
            _ => "...".into(),
        }
    }
}
