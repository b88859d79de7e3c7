//! Decides which values are spilled to a wire, and which are inlined into their users.
//!
//! A value is spilled if Verilog requires a name for it, if it is nontrivial and has several uses, or if its expression
//! exceeds a size limit.

use cranelift_entity::EntityRef;
use fircone_hw::analysis::{RootUser, visit_root_operands};
use fircone_hw::{IntrinsicKind, Module, Node, StatementKind, Value};
use rustc_hash::FxHashMap;

use super::always_blocks::{AlwaysBlocks, EventControl};
use super::layer_sink::{LayerAssignment, LayerScope};
use crate::options::{EmitOptions, LoweringOptions};

/// The maximum depth of an expression. The emitter and the tools both process expressions recursively.
const MAX_EXPRESSION_DEPTH: u8 = 64;
/// The maximum bit width of a lookup array. Yosys takes seconds at this width, and minutes at ten times it.
const MAX_LOOKUP_ARRAY_WIDTH: u64 = 2048;
/// A wider constant is inlined only if it has one use.
const MAX_DUPLICATED_CONSTANT_WIDTH: u32 = 4096;
/// A sequence or property of up to this many terms is duplicated at each use.
const MAX_DUPLICATED_TEMPORAL_TERMS: u32 = 64;
/// An expression with a source name and at least this many terms is spilled even if it has one use.
const MIN_NAMED_WIRE_TERMS: u32 = 8;

/// How a value is emitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EmissionKind {
    /// The value is not emitted.
    Unused,
    /// The expression is emitted at each use.
    Inline,
    /// The expression drives a wire, and each use names the wire.
    Wire,
    /// Each use names the port, register, net or cell output that defines the value.
    Declared,
}

/// The elements of one or more `ArrayGet` nodes, as a concatenation or as the items of a `case`.
pub struct LookupArray {
    /// The first `ArrayGet` that reads the array.
    pub first_user: Value,
    pub scope: LayerScope,
    /// Whether this is a `case`, whose variable holds only the element that its single user selects.
    pub is_case: bool,
}

/// The emission kind of each value of a module, and the module's lookup arrays.
pub struct WireSpilling {
    pub emission_kinds: Vec<EmissionKind>,
    /// The number of uses of each value, saturating at 255.
    pub use_counts: Vec<u8>,
    pub lookup_arrays: Vec<LookupArray>,
    /// The index of the lookup array of each `ArrayGet` that has one. The others are emitted as mux trees.
    pub lookup_array_indices: FxHashMap<Value, usize>,
}

/// Returns `true` if `user` is emitted outside `always` blocks: an output port, a probe or a cell.
pub fn is_connection(user: RootUser) -> bool {
    match user {
        RootUser::OutputPort | RootUser::Probe | RootUser::Instance | RootUser::MemoryPort | RootUser::Intrinsic => {
            true
        }
        RootUser::Register | RootUser::Statement | RootUser::ValueAttribute => false,
    }
}

/// The size of the expression that is emitted at each use of a value.
#[derive(Clone, Copy, Default)]
struct ExpressionSize {
    term_count: u32,
    depth: u8,
}

/// The number of uses of each value, and whether any of them requires a name.
struct UseCounts<'a> {
    module: &'a Module,
    options: &'a EmitOptions,
    counts: Vec<u8>,
    needs_name: Vec<bool>,
}

impl UseCounts<'_> {
    fn add_use(&mut self, value: Value) {
        self.counts[value.index()] = self.counts[value.index()].saturating_add(1);
    }

    fn add_repeated_use(&mut self, value: Value) {
        self.add_use(value);
        self.add_use(value);
    }

    fn add_named_use(&mut self, value: Value) {
        self.add_use(value);
        self.needs_name[value.index()] = true;
    }

    /// Adds a use that accepts a name or a part-select of a name, but no other expression.
    fn add_index_use(&mut self, value: Value) {
        if matches!(self.module.nodes[value], Node::Extract(..)) {
            self.add_repeated_use(value)
        } else {
            self.add_named_use(value)
        }
    }

    /// Adds a use in a sensitivity list or a clocking event.
    fn add_event_use(&mut self, value: Value) {
        let is_constant = matches!(self.module.nodes[value], Node::Constant(_));
        if self.options.lowering.expressions_in_events && !is_constant {
            self.add_use(value)
        } else {
            self.add_named_use(value)
        }
    }

    /// Adds the uses by everything other than nodes.
    fn count_root_uses(&mut self, always_blocks: &AlwaysBlocks) {
        let module = self.module;
        visit_root_operands(module, |user, value| {
            if is_connection(user) {
                self.add_use(value);
            }
            match user {
                RootUser::Probe => self.add_named_use(value),
                RootUser::Instance | RootUser::MemoryPort => {
                    // Yosys 0.23 crashes on a port connection that casts a signed result to unsigned.
                    let is_signed = matches!(
                        module.nodes[value],
                        Node::SignedDiv(..) | Node::SignedRem(..) | Node::SignedShiftRight(..)
                    );
                    self.needs_name[value.index()] |= is_signed || self.options.lowering.no_expressions_in_ports;
                }
                _ => {}
            }
        });
        always_blocks.visit_uses(module, |value| self.add_use(value));
        for block in &always_blocks.list {
            match block.event_control {
                EventControl::Clock(clock) => self.add_event_use(clock),
                EventControl::ClockOrReset(clock, reset) => {
                    self.add_event_use(clock);
                    self.add_named_use(reset);
                }
                EventControl::Initial => {}
            }
        }
        // These are emitted more than once: again in the `initial` block, or in each case of an instance choice.
        for reset in module.registers.values().filter_map(|register| register.reset) {
            if reset.asynchronous {
                self.add_use(reset.value);
            }
        }
        for instance in module.instances.values().filter(|instance| instance.choice.is_some()) {
            for value in instance.connections.iter().filter_map(|connection| connection.expand()) {
                self.add_use(value);
            }
        }
        for statement in always_blocks.module_level_statements.iter().map(|&index| &module.statements[index]) {
            if let Some(clock) = statement.clock {
                self.add_event_use(clock);
            }
            self.add_use(statement.enable);
            for &argument in &statement.arguments {
                self.add_use(argument);
            }
        }
        for statement in &module.statements {
            if matches!(statement.kind, StatementKind::Force | StatementKind::Release) {
                self.add_named_use(statement.arguments[0]);
            }
        }
        for intrinsic in module.intrinsics.values() {
            let named_operand_count = match &intrinsic.kind {
                IntrinsicKind::HasBeenReset { .. } | IntrinsicKind::MuxCell => intrinsic.operands.len(),
                IntrinsicKind::ClockGate if self.options.lowering.no_expressions_in_ports => intrinsic.operands.len(),
                IntrinsicKind::ClockDivider => 1,
                IntrinsicKind::DpiCall(call) => call.clocked.into(),
                _ => 0,
            };
            for &operand in &intrinsic.operands[..named_operand_count] {
                self.add_named_use(operand);
            }
        }
    }
}

impl WireSpilling {
    pub fn new(
        module: &Module,
        scopes: &LayerAssignment,
        always_blocks: &AlwaysBlocks,
        options: &EmitOptions,
    ) -> WireSpilling {
        let node_count = module.nodes.len();
        let mut uses = UseCounts { module, options, counts: vec![0; node_count], needs_name: vec![false; node_count] };
        uses.count_root_uses(always_blocks);
        let mut spilling = WireSpilling {
            emission_kinds: Vec::new(),
            use_counts: Vec::new(),
            lookup_arrays: Vec::new(),
            lookup_array_indices: FxHashMap::default(),
        };
        spilling.count_operand_uses(&mut uses, scopes);
        spilling.choose_emission_kinds(&uses);
        WireSpilling { use_counts: uses.counts, ..spilling }
    }

    /// Counts the uses by nodes in reverse topological order, so that uses by dead nodes are not counted.
    fn count_operand_uses(&mut self, uses: &mut UseCounts<'_>, scopes: &LayerAssignment) {
        let module = uses.module;
        let mut array_indices = FxHashMap::default();
        // Yosys 0.23 extends the expression around a cast to the width of the cast's operand, so a cast is inlined
        // only as an entire expression or as a condition.
        let mut may_be_cast: Vec<bool> = uses.counts.iter().map(|&count| count > 0).collect();
        for (value, node) in module.nodes.iter().rev() {
            match *node {
                Node::KeptWire(source) => {
                    uses.add_named_use(value);
                    uses.add_use(source);
                }
                _ if uses.counts[value.index()] == 0 => {}
                // A cast truncates any expression. Several uses of `value` would duplicate that expression.
                Node::Extract(source, 0) if uses.counts[value.index()] == 1 && is_arithmetic(module.nodes[source]) => {
                    uses.add_use(source);
                    if let Some((vector, index)) = match_bit_select(module, value) {
                        uses.add_named_use(vector);
                        uses.add_index_use(index);
                    } else if !may_be_cast[value.index()] {
                        uses.needs_name[value.index()] = true;
                    }
                }
                Node::Extract(source, _) => uses.add_named_use(source),
                Node::LtlPast(operand, clock, _) => {
                    uses.add_use(operand);
                    uses.add_event_use(clock);
                }
                // These operations are duplicated at each use (see `is_merged_into_user`), and so are their operands.
                Node::LtlClock(operand, ..) | Node::LtlDisable(operand, _) | Node::LtlDelay(operand, ..) => {
                    if uses.counts[value.index()] > 1 {
                        uses.add_repeated_use(operand);
                    } else {
                        uses.add_use(operand);
                    }
                    match *node {
                        Node::LtlClock(_, clock, _) => uses.add_event_use(clock),
                        Node::LtlDisable(_, condition) => uses.add_use(condition),
                        _ => {}
                    }
                }
                Node::ArrayGet(index, list) => {
                    let elements = module.get_list(list);
                    let scope = scopes.get_value_scope(value);
                    let fits = can_use_lookup_array(module, elements);
                    let lowering = &uses.options.lowering;
                    let is_case = (!fits || lowering.no_packed_arrays) && can_use_case(module, lowering, elements);
                    if fits || is_case {
                        uses.add_index_use(index);
                        let key = (elements, scope, is_case.then_some(value));
                        let array_index = *array_indices.entry(key).or_insert(self.lookup_arrays.len());
                        self.lookup_array_indices.insert(value, array_index);
                        if let Some(shared) = self.lookup_arrays.get_mut(array_index) {
                            shared.first_user = value;
                            continue;
                        }
                        self.lookup_arrays.push(LookupArray { first_user: value, scope, is_case });
                    } else {
                        uses.add_named_use(index);
                    }
                    for &element in elements {
                        uses.add_use(element);
                    }
                    if !elements.len().is_power_of_two() {
                        uses.add_use(elements[0]);
                    }
                }
                Node::Mux(condition, true_value, false_value) => {
                    may_be_cast[condition.index()] = true;
                    for operand in [condition, true_value, false_value] {
                        uses.add_use(operand);
                    }
                }
                _ => {
                    let is_logical =
                        matches!(node, Node::And(..) | Node::Or(..) | Node::Not(_)) && module.width(value) == 1;
                    module.visit_operands(value, |operand| {
                        may_be_cast[operand.index()] = is_logical;
                        uses.add_use(operand);
                    });
                }
            }
        }
    }

    /// Chooses the emission kind of each value, in topological order.
    fn choose_emission_kinds(&mut self, uses: &UseCounts<'_>) {
        let module = uses.module;
        let mut sizes = vec![ExpressionSize { term_count: 1, depth: 0 }; module.nodes.len()];
        self.emission_kinds.reserve_exact(module.nodes.len());
        for (value, node) in module.nodes.iter() {
            let use_count = uses.counts[value.index()];
            let kind = match node {
                Node::Input(_) | Node::Register(_) | Node::InOutNet(_) => EmissionKind::Declared,
                _ if use_count == 0 => EmissionKind::Unused,
                Node::InstanceOutput(..) | Node::ReadData(..) | Node::InstanceProbe(..) | Node::Intrinsic(_) => {
                    EmissionKind::Declared
                }
                Node::LtlPast(..) => EmissionKind::Wire,
                _ if uses.needs_name[value.index()] => EmissionKind::Wire,
                Node::Constant(_) if module.width(value) <= MAX_DUPLICATED_CONSTANT_WIDTH => EmissionKind::Inline,
                _ => {
                    let size = self.measure_operands(module, value, &sizes);
                    if self.should_spill(module, &uses.options.lowering, value, use_count, size) {
                        EmissionKind::Wire
                    } else {
                        sizes[value.index()] =
                            ExpressionSize { term_count: size.term_count.max(1), depth: size.depth + 1 };
                        EmissionKind::Inline
                    }
                }
            };
            self.emission_kinds.push(kind);
        }
    }

    /// Returns the total term count and the maximum depth of the operands that the expression for `value` contains.
    fn measure_operands(&self, module: &Module, value: Value, sizes: &[ExpressionSize]) -> ExpressionSize {
        let mut total = ExpressionSize::default();
        let reads_lookup_array =
            matches!(module.nodes[value], Node::ArrayGet(..)) && self.lookup_array_indices.contains_key(&value);
        if !reads_lookup_array {
            module.visit_operands(value, |operand| {
                let size = sizes[operand.index()];
                total.term_count = total.term_count.saturating_add(size.term_count);
                total.depth = total.depth.max(size.depth);
            });
        }
        total
    }

    /// Returns `true` if `value`, whose operands have the total `size`, gets a wire although no user requires a name.
    fn should_spill(
        &self,
        module: &Module,
        lowering: &LoweringOptions,
        value: Value,
        use_count: u8,
        size: ExpressionSize,
    ) -> bool {
        let ExpressionSize { term_count, depth } = size;
        let node = module.nodes[value];
        let is_named = !module.get_origin(value).name.is_empty();
        let min_named_terms = if lowering.spill_named { lowering.min_named_spill_terms } else { MIN_NAMED_WIRE_TERMS };
        match node {
            // Every other operand is spilled before this depth, so only a long chain of these nodes reaches it.
            _ if is_merged_into_user(node) => depth >= 2 * MAX_EXPRESSION_DEPTH,
            // Verilator does not support named sequences.
            _ if node.is_temporal() => {
                depth >= MAX_EXPRESSION_DEPTH || (use_count > 1 && term_count > MAX_DUPLICATED_TEMPORAL_TERMS)
            }
            _ if use_count > 1 => is_named || !self.is_cheap_to_duplicate(module, value),
            Node::Mux(..) | Node::ArrayGet(..) if lowering.no_inline_muxes => true,
            _ if is_named && term_count >= min_named_terms => true,
            _ => term_count > lowering.max_expression_terms || depth >= MAX_EXPRESSION_DEPTH,
        }
    }

    /// Returns `true` if the expression for `value` is about as short as a name, and more informative.
    fn is_cheap_to_duplicate(&self, module: &Module, value: Value) -> bool {
        let is_constant = |value: Value| matches!(module.nodes[value], Node::Constant(_));
        let is_named = |value: Value| self.emission_kinds[value.index()] != EmissionKind::Inline;
        let is_name_or_select = |value: Value| {
            is_named(value) || matches!(module.nodes[value], Node::Extract(operand, _) if is_named(operand))
        };
        match module.nodes[value] {
            Node::Extract(..) => true,
            Node::Not(operand) | Node::Replicate(operand) => is_name_or_select(operand),
            Node::Compare(lhs, rhs, _) => {
                (is_name_or_select(lhs) && is_constant(rhs)) || (is_constant(lhs) && is_name_or_select(rhs))
            }
            Node::Concat(parts) => {
                matches!(*module.get_list(parts), [high, low] if is_constant(high) && is_name_or_select(low))
            }
            _ => false,
        }
    }
}

/// Returns the number of bits that an element of `width` occupies in a lookup array.
///
/// Yosys synthesizes muxes for a stride that is odd or a power of two, and a barrel shifter for any other.
pub fn get_element_stride(width: u32) -> u32 {
    if width.is_multiple_of(2) { width.next_power_of_two() } else { width }
}

fn can_use_lookup_array(module: &Module, elements: &[Value]) -> bool {
    let array_width =
        elements.len().next_power_of_two() as u64 * u64::from(get_element_stride(module.width(elements[0])));
    elements.len() > 2 && array_width <= MAX_LOOKUP_ARRAY_WIDTH
}

/// Returns `true` if a `case` may select from `elements`. Only `disallowPackedArrays` extends that to signals, whose
/// `case` needs `always_comb` to have a value at time zero.
fn can_use_case(module: &Module, lowering: &LoweringOptions, elements: &[Value]) -> bool {
    let allows_signals = lowering.no_packed_arrays && !lowering.no_always_comb;
    elements.len() > 2 && (allows_signals || elements.iter().all(|&element| module.is_constant(element)))
}

/// Returns the vector and the index if `value` is bit 0 of a right shift whose amount is always in range.
pub fn match_bit_select(module: &Module, value: Value) -> Option<(Value, Value)> {
    let Node::Extract(shift, 0) = module.nodes[value] else { return None };
    let Node::ShiftRight(vector, index) = module.nodes[shift] else { return None };
    let is_exact = 1u32.checked_shl(module.width(index)) == Some(module.width(vector));
    (module.width(value) == 1 && is_exact).then_some((vector, index))
}

/// Returns `true` if `node` is part of the syntax of its user, so that a name for it would change the meaning.
///
/// `disable iff` is legal only at the top of an assertion, after the clock. `a ##1 b` differs from `a ##0 (##1 b)` if
/// `a` admits an empty match.
fn is_merged_into_user(node: Node) -> bool {
    matches!(node, Node::LtlClock(..) | Node::LtlDisable(..) | Node::LtlDelay(..))
}

fn is_arithmetic(node: Node) -> bool {
    use Node::{Add, ArrayGet, Div, Mul, Rem, ShiftLeft, ShiftRight, Sub};
    matches!(node, Add(..) | Sub(..) | Mul(..) | Div(..) | Rem(..) | ShiftLeft(..) | ShiftRight(..) | ArrayGet(..))
}
