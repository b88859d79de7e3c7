//! Lowers one module: a single pass over its operations in order, then the steps that need every sink's driver.

use cranelift_entity::{EntityRef, EntitySet};
use fircone_base::{Code, StringId};
use fircone_hw::analysis::comb_loops::find_comb_loops;
use fircone_hw::{self as hw, LayerId, Value};

use super::LoweredInterface;
use super::barriers::{Barriers, finish_barriers};
use super::commands::LoweredCommand;
use super::context::LoweringContext;
use super::diagnostics::{report_combinational_loops, report_undriven_sinks};
use super::error_reporter::ErrorReporter;
use super::ltl::{LtlState, finish_ltl};
use super::memories::{ChirrtlMemories, MemoryLowering};
use super::ports::LoweredPort;
use super::raw_builder::RawBuilder;
use super::resets::{ResetState, finish_resets};
use super::slots::SlotTable;
use super::truncation::find_implicit_truncations;
use super::when_tree::WhenBlockId;
use crate::ir::{Module, ModuleKind, OpId, OpKind, TypeTable};

/// The state of the pass over one module's operations.
pub(super) struct ModuleLowering<'a> {
    pub(super) context: &'a LoweringContext<'a>,
    pub(super) types: &'a TypeTable,
    pub(super) source: &'a Module,

    pub(super) builder: RawBuilder,
    pub(super) slots: SlotTable,
    pub(super) errors: ErrorReporter<'a>,

    pub(super) memories: ChirrtlMemories,
    pub(super) resets: ResetState,
    pub(super) ltl: LtlState,
    pub(super) barriers: Barriers,
    pub(super) last_command: Option<LoweredCommand>,

    open_regions: Vec<OpenRegion>,
    /// Maps each locator in the source's string pool to its copy in the HW module's, or to the empty string.
    location_map: Vec<StringId>,
    /// A scratch buffer for scalarized names.
    pub(super) name_buffer: String,
}

/// A region that an [`OpKind::End`] closes.
enum OpenRegion {
    When,
    /// A `match` on `value`. Its arms are lowered as a chain of `when` and `else` blocks inside `outer_block`.
    Match {
        value: OpId,
        outer_block: WhenBlockId,
    },
    /// An arm of a `match`. The last arm has no condition, so it opens no `when` block.
    MatchArm {
        is_last: bool,
    },
    LayerBlock {
        outer_layer: Option<LayerId>,
    },
}

/// Lowers `context.source` to a raw HW module, and returns that with its interface.
pub(super) fn lower_module(context: &LoweringContext<'_>) -> (hw::Module, LoweredInterface) {
    let signature = &context.declarations[context.module_id];
    let mut lowering = ModuleLowering::new(context);
    let ports = lowering.lower_module_header();
    if signature.kind != ModuleKind::Module || context.specialization.is_module_disabled(signature) {
        return (lowering.builder.module, LoweredInterface { ports, ..LoweredInterface::default() });
    }
    lowering.lower_statements();
    lowering.as_memory_lowering().finish_memory_ports();
    finish_module(lowering, ports)
}

/// Installs the driver of each sink, then runs the checks and rewrites that depend on the drivers.
fn finish_module(lowering: ModuleLowering<'_>, ports: Vec<LoweredPort>) -> (hw::Module, LoweredInterface) {
    let ModuleLowering { context, mut builder, mut slots, mut errors, resets, ltl, barriers, .. } = lowering;
    let mut warnings = Vec::new();
    if context.options.warn_on_implicit_truncation {
        warnings = find_implicit_truncations(context, &slots, &builder);
    }
    let mut invalid_values = EntitySet::new();
    if !slots.drivers.install_drivers(&mut builder, &mut invalid_values) {
        report_undriven_sinks(context, &mut slots, &mut builder, &mut errors);
    }
    let (comb_paths, loops) = find_comb_loops(&builder.module, |child| &context.child_interfaces[child].comb_paths);
    if loops.is_empty() {
        finish_resets(context, &mut builder, &mut slots, &resets, &invalid_values, &mut errors);
        finish_ltl(context, &mut builder, &ltl, &mut errors);
        finish_barriers(&mut builder.module, barriers);
    } else {
        report_combinational_loops(context, &builder.module, &slots, &loops, &mut errors);
    }
    (builder.module, LoweredInterface { ports, comb_paths, errors: errors.into_sink(), warnings })
}

impl<'a> ModuleLowering<'a> {
    fn new(context: &'a LoweringContext<'a>) -> Self {
        let source = context.source;
        let op_count = source.body.ops.len();
        let mut builder = RawBuilder::default();
        builder.module.nodes.reserve(op_count);
        builder.module.widths.reserve(op_count);
        builder.module.origins.reserve(op_count);
        builder.module.texts.reserve(source.strings.get_string_count(), source.strings.get_byte_count());
        ModuleLowering {
            context,
            types: context.types,
            source,
            slots: SlotTable::new(op_count, &mut builder),
            builder,
            errors: ErrorReporter::new(source),
            memories: ChirrtlMemories::new(source),
            resets: ResetState::default(),
            ltl: LtlState::default(),
            barriers: Barriers::default(),
            last_command: None,
            open_regions: Vec::new(),
            location_map: vec![StringId::EMPTY; source.strings.get_string_count()],
            name_buffer: String::new(),
        }
    }

    fn as_memory_lowering(&mut self) -> MemoryLowering<'_, 'a> {
        MemoryLowering {
            context: self.context,
            builder: &mut self.builder,
            slots: &mut self.slots,
            chirrtl: &mut self.memories,
            barriers: &mut self.barriers,
            errors: &mut self.errors,
        }
    }

    #[inline(never)]
    fn lower_statements(&mut self) {
        let mut op = OpId::new(self.source.iter_ports().count());
        while self.source.body.ops.is_valid(op) {
            self.update_location(op);
            let last_op = self.lower_op(op);
            op = OpId::new(last_op.index() + 1);
        }
    }

    /// Lowers `op` and records its slots. Returns the last operation consumed: `op`, or the end of a skipped region.
    #[inline(always)]
    fn lower_op(&mut self, op: OpId) -> OpId {
        let mut slot_ref = self.slots.get_next_ref();
        match self.source.get_op_kind(op) {
            OpKind::StaticAccess { base, first_leaf_index } => {
                slot_ref = self.slots.get_leaf_ref(base, first_leaf_index)
            }
            OpKind::DynamicAccess { base, index } => slot_ref = self.lower_dynamic_access(base, index),
            OpKind::Probe(signal) | OpKind::ProbeRead(signal) => slot_ref = self.slots.get_ref(signal),
            OpKind::Node(value) => slot_ref = self.lower_node(op, value),
            OpKind::MemoryPort(index) => slot_ref = self.as_memory_lowering().lower_memory_port(op, index),
            OpKind::PrimOp(prim_op) => self.lower_prim_op(op, prim_op),
            OpKind::Literal(number) => {
                let value = self.builder.build_integer(self.source.get_type(op).width().unwrap_or(0), number.into());
                self.slots.add_source(value);
            }
            OpKind::WideLiteral(index) => {
                let value = self.builder.build_constant(&self.source.body.wide_literals[index as usize]);
                self.slots.add_source(value);
            }
            OpKind::EnumCreate { variant_index, data } => self.lower_enum_create(op, variant_index, data),
            OpKind::EnumPayload { value, variant_index } => self.lower_enum_payload(value, variant_index),
            OpKind::Intrinsic(index) => self.lower_intrinsic_expression(op, index),
            OpKind::Wire => self.lower_wire(op),
            OpKind::Register { clock } => self.lower_register(op, clock),
            OpKind::Reset { register, signal, value } => self.lower_register_reset(op, register, signal, value),
            OpKind::Instance(index) => self.lower_instance(op, index),
            OpKind::Memory(index) => self.as_memory_lowering().lower_memory(op, index),
            OpKind::Connect { sink, source } => self.lower_connect(op, sink, source),
            OpKind::Invalidate(target) => self.lower_invalidate(op, target),
            OpKind::Define { sink, source } => self.lower_define(op, sink, source),
            OpKind::Attach(lhs, rhs) => {
                let lhs = self.read_value(lhs);
                let rhs = self.read_value(rhs);
                self.lower_attach(op, lhs, rhs);
            }
            OpKind::Command(index) => self.lower_command(op, index),
            OpKind::When(condition) => {
                let condition = self.read_condition(op, condition);
                self.slots.drivers.when_tree.begin_when(condition, op);
                self.open_regions.push(OpenRegion::When);
            }
            OpKind::Else => self.slots.drivers.when_tree.begin_else(),
            OpKind::Match(value) => {
                self.open_regions.push(OpenRegion::Match { value, outer_block: self.slots.get_current_block() });
            }
            OpKind::MatchArm(variant_index) => self.lower_match_arm(op, variant_index),
            OpKind::LayerBlock(layer)
                if let Some(layer) = self.context.specialization.specialize_layer(Some(layer)) =>
            {
                self.open_regions.push(OpenRegion::LayerBlock { outer_layer: self.builder.layer });
                self.builder.layer = layer;
            }
            OpKind::LayerBlock(_) | OpKind::Contract => return self.skip_region(op),
            OpKind::End => self.lower_region_end(),
            OpKind::Port { .. }
            | OpKind::Property(_)
            | OpKind::PropertyAssign { .. }
            | OpKind::PropertyAssert { .. } => {}
        }
        self.slots.set_ref(op, slot_ref);
        op
    }

    fn lower_match_arm(&mut self, op: OpId, variant_index: u32) {
        let Some(&OpenRegion::Match { value, .. }) = self.open_regions.last() else {
            unreachable!("the parent region of a match arm is a `match`")
        };
        let next_op = OpId::new(self.source.find_block_end(op).index() + 1);
        let is_last = self.source.get_op_kind(next_op) == OpKind::End;
        if !is_last {
            let condition = self.build_tag_compare(value, variant_index);
            self.slots.drivers.when_tree.begin_when(condition, op);
        }
        self.open_regions.push(OpenRegion::MatchArm { is_last });
    }

    fn lower_region_end(&mut self) {
        let when_tree = &mut self.slots.drivers.when_tree;
        match self.open_regions.pop().expect("each `End` operation closes an open region") {
            OpenRegion::When => when_tree.end_block(),
            OpenRegion::Match { outer_block, .. } => {
                while when_tree.get_current_block() != outer_block {
                    when_tree.end_block();
                }
            }
            OpenRegion::MatchArm { is_last: false } => when_tree.begin_else(),
            OpenRegion::MatchArm { is_last: true } => {}
            OpenRegion::LayerBlock { outer_layer } => self.builder.layer = outer_layer,
        }
    }

    /// Skips the region that `op` opens, which produces no hardware. Returns the operation that closes it.
    fn skip_region(&mut self, op: OpId) -> OpId {
        let end = self.source.find_block_end(op);
        self.check_intrinsic_names(op, end);
        self.slots.mark_skipped(op, end);
        end
    }

    /// Sets the location of new nodes to that of `op`.
    #[inline(always)]
    pub(super) fn update_location(&mut self, op: OpId) {
        let location = self.source.get_statement_info(op).location;
        if self.location_map[location.index()].is_empty() && !location.is_empty() {
            self.copy_location(location);
        }
        self.builder.location = self.location_map[location.index()];
    }

    #[inline(never)]
    fn copy_location(&mut self, location: StringId) {
        self.location_map[location.index()] = self.builder.add_string(&self.source.strings[location]);
    }

    /// Returns the value of `op`, which has a ground type.
    pub(super) fn read_value(&mut self, op: OpId) -> Value {
        self.read_leaf(op, 0)
    }

    /// Returns the value of one leaf of `op`.
    pub(super) fn read_leaf(&mut self, op: OpId, leaf_index: u32) -> Value {
        self.slots.read_leaf(op, leaf_index, &mut self.builder)
    }

    /// Returns the values of all leaves of `op`.
    pub(super) fn read_leaf_values(&mut self, op: OpId) -> Vec<Value> {
        (0..self.context.get_leaf_count(op)).map(|leaf_index| self.read_leaf(op, leaf_index)).collect()
    }

    /// Returns the value of `condition`, an operand of `op`, as one bit. Reports an inferred width of more than one.
    pub(super) fn read_condition(&mut self, op: OpId, condition: OpId) -> Value {
        let value = self.read_value(condition);
        let width = self.builder.get_width(value);
        if width > 1 {
            self.report_wide_condition(op, condition, width);
        }
        self.builder.extend_or_truncate(value, 1, false)
    }

    #[cold]
    fn report_wide_condition(&mut self, op: OpId, condition: OpId, width: u32) {
        let name = self.source.describe_op(self.types, condition);
        let message = format!("expected a 1-bit condition, found `{name}` of {width} bits");
        let help = "the width is inferred from its drivers: declare it as `UInt<1>`, or use `orr`";
        let error = self.context.make_error(op, Code::OperandType, message).with_help(help);
        self.errors.report_width_error(op, &[condition], error);
    }
}
