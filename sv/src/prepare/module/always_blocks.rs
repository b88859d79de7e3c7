//! Groups registers and statements into `always` blocks, and reconstructs `if` statements from muxes and enables.
//!
//! The muxes of a register's next value become branches, shared with the other registers that test the same condition
//! in the same block. A statement's enable is split into its conjuncts, and consecutive statements nest under the
//! conjuncts that they have in common.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use fircone_hw::analysis::visit_root_operands;
use fircone_hw::{AssertionFlavor, AssertionKind, Module, Node, Register, Statement, StatementKind, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::clock_aliases::ClockAliases;
use super::layer_sink::{LayerAssignment, LayerScope};
use super::wire_spilling::is_connection;
use crate::options::{EmitOptions, VerificationFlavor};

/// The maximum nesting depth of `if` statements. Tools parse them recursively, and reject deep nesting.
const MAX_IF_DEPTH: u32 = 48;
/// The maximum number of conjuncts into which an enable is split.
const MAX_ENABLE_CONDITIONS: usize = 12;

/// An index into [`AlwaysBlocks::statements`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProceduralStatementId(u32);
entity_impl!(ProceduralStatementId);

/// An index into [`AlwaysBlocks::blocks`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProceduralBlockId(u32);
entity_impl!(ProceduralBlockId);

/// A range of [`AlwaysBlocks::conditions`] that represents their conjunction.
pub type ConditionRange = Range<u32>;

/// A procedural statement.
#[derive(Clone)]
pub enum ProceduralStatement {
    /// A nonblocking assignment of `value` to `register`.
    Assign { register: Value, value: Value },
    /// An `if` statement. Either block may be empty.
    If { conditions: ConditionRange, then_block: ProceduralBlockId, else_block: ProceduralBlockId, is_reset: bool },
    /// The module's statement at `index`, guarded by those of its conditions that no enclosing `if` tests.
    SideEffect { index: usize, conditions: ConditionRange },
    /// Statements that `SYNTHESIS` excludes, in an `always` block that also has assertions.
    SimulationOnly(ProceduralBlockId),
}

/// The event that triggers an [`AlwaysBlock`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EventControl {
    Clock(Value),
    ClockOrReset(Value, Value),
    Initial,
}

/// An `always` or `initial` block.
pub struct AlwaysBlock {
    pub scope: LayerScope,
    pub event_control: EventControl,
    /// Whether `SYNTHESIS` excludes the entire block.
    pub is_simulation_only: bool,
    pub body: ProceduralBlockId,
}

/// The procedural code of one module.
#[derive(Default)]
pub struct AlwaysBlocks {
    pub list: Vec<AlwaysBlock>,
    /// The indices of the statements outside every `always` block.
    pub module_level_statements: Vec<usize>,
    pub clock_aliases: ClockAliases,
    conditions: Vec<Value>,
    statements: PrimaryMap<ProceduralStatementId, LinkedStatement>,
    /// The statements of each block, or `None` if it is empty.
    blocks: PrimaryMap<ProceduralBlockId, Option<StatementList>>,
}

/// A node of a [`StatementList`].
struct LinkedStatement {
    statement: ProceduralStatement,
    next: PackedOption<ProceduralStatementId>,
}

/// A non-empty singly linked list of statements.
#[derive(Clone, Copy)]
struct StatementList {
    first: ProceduralStatementId,
    last: ProceduralStatementId,
}

/// Returns the flavor in which `statement` is emitted under `options`, or `None` if it is no verification statement.
pub fn get_assertion_flavor(statement: &Statement, options: &EmitOptions) -> Option<AssertionFlavor> {
    let StatementKind::Assertion { kind, flavor, .. } = statement.kind else { return None };
    Some(match (options.verification_flavor, flavor) {
        (_, AssertionFlavor::Property) => flavor,
        _ if statement.clock.is_none() => AssertionFlavor::Immediate,
        (Some(VerificationFlavor::IfElseFatal), _) if kind == AssertionKind::Assert => AssertionFlavor::IfElseFatal,
        (Some(VerificationFlavor::Immediate), _) => AssertionFlavor::Immediate,
        (Some(VerificationFlavor::Sva), _) => AssertionFlavor::Concurrent,
        _ => flavor,
    })
}

/// Returns `true` if `SYNTHESIS` excludes `statement`. Assertions remain, because formal tools define that macro.
fn is_excluded_from_synthesis(statement: &Statement, options: &EmitOptions) -> bool {
    matches!(get_assertion_flavor(statement, options), None | Some(AssertionFlavor::IfElseFatal))
}

impl AlwaysBlocks {
    pub fn new(module: &Module, scopes: &LayerAssignment, options: &EmitOptions) -> AlwaysBlocks {
        let empty = AlwaysBlocks { clock_aliases: ClockAliases::new(module), ..AlwaysBlocks::default() };
        if module.registers.is_empty() && module.statements.is_empty() {
            return empty;
        }
        let mut builder = AlwaysBlockBuilder {
            module,
            options,
            use_counts: count_data_uses(module),
            result: empty,
            bodies: FxHashMap::default(),
            branches: FxHashMap::default(),
        };
        for register in module.registers.values() {
            builder.add_register(register, scopes.get_value_scope(register.value));
        }
        builder.add_statements();
        builder.result
    }

    /// Returns the statements of `block`, in order.
    pub fn iter_statements(&self, block: ProceduralBlockId) -> impl Iterator<Item = &ProceduralStatement> {
        let first = self.blocks[block].map(|list| list.first);
        std::iter::successors(first, |&id| self.statements[id].next.expand()).map(|id| &self.statements[id].statement)
    }

    pub fn is_block_empty(&self, block: ProceduralBlockId) -> bool {
        self.blocks[block].is_none()
    }

    /// Returns the statement of `block`, if it has exactly one.
    pub fn get_only_statement(&self, block: ProceduralBlockId) -> Option<&ProceduralStatement> {
        self.blocks[block].filter(|list| list.first == list.last).map(|list| &self.statements[list.first].statement)
    }

    pub fn get_conditions(&self, range: &ConditionRange) -> &[Value] {
        &self.conditions[range.start as usize..range.end as usize]
    }

    /// Calls `visit` on each use of a value in an `always` block, except in its sensitivity list.
    pub fn visit_uses(&self, module: &Module, mut visit: impl FnMut(Value)) {
        for &condition in &self.conditions {
            visit(condition);
        }
        for LinkedStatement { statement, .. } in self.statements.values() {
            match *statement {
                ProceduralStatement::Assign { value, .. } => visit(value),
                ProceduralStatement::SideEffect { index, .. } => {
                    for &argument in &module.statements[index].arguments {
                        visit(argument);
                    }
                }
                ProceduralStatement::If { .. } | ProceduralStatement::SimulationOnly(_) => {}
            }
        }
    }

    fn append_statement(&mut self, block: ProceduralBlockId, statement: ProceduralStatement) {
        let id = self.statements.push(LinkedStatement { statement, next: None.into() });
        match &mut self.blocks[block] {
            Some(list) => {
                self.statements[list.last].next = id.into();
                list.last = id;
            }
            empty => *empty = Some(StatementList { first: id, last: id }),
        }
    }

    fn add_conditions(&mut self, conditions: impl IntoIterator<Item = Value>) -> ConditionRange {
        let start = self.conditions.len() as u32;
        self.conditions.extend(conditions);
        start..self.conditions.len() as u32
    }

    /// Appends an `if` on `conditions` to `block`. Returns its then block and its else block.
    fn append_if(
        &mut self,
        block: ProceduralBlockId,
        conditions: impl IntoIterator<Item = Value>,
        is_reset: bool,
    ) -> (ProceduralBlockId, ProceduralBlockId) {
        let conditions = self.add_conditions(conditions);
        let then_block = self.blocks.push(None);
        let else_block = self.blocks.push(None);
        self.append_statement(block, ProceduralStatement::If { conditions, then_block, else_block, is_reset });
        (then_block, else_block)
    }
}

/// Counts the uses of each value, saturating at 255. Uses by enables and by enable conjunctions are not counted.
fn count_data_uses(module: &Module) -> Vec<u8> {
    let mut uses = vec![0u8; module.nodes.len()];
    let add_use = |uses: &mut [u8], value: Value| uses[value.index()] = uses[value.index()].saturating_add(1);
    visit_root_operands(module, |user, value| {
        if is_connection(user) {
            add_use(&mut uses, value);
        }
    });
    let register_operands = module.registers.values().flat_map(Register::iter_operands);
    let statement_operands =
        module.statements.iter().flat_map(|statement| statement.clock.iter().chain(&statement.arguments).copied());
    for value in register_operands.chain(statement_operands) {
        add_use(&mut uses, value);
    }
    for value in module.nodes.keys().rev() {
        if !is_enable_conjunction(module, &uses, value) {
            module.visit_operands(value, |operand| add_use(&mut uses, operand));
        }
    }
    uses
}

/// Returns `true` if `value` is an unnamed `And` that only enables use.
fn is_enable_conjunction(module: &Module, uses: &[u8], value: Value) -> bool {
    uses[value.index()] == 0 && matches!(module.nodes[value], Node::And(..)) && module.get_origin(value).name.is_empty()
}

/// The conjuncts of an enable.
type Conditions = SmallVec<[Value; MAX_ENABLE_CONDITIONS]>;

/// A statement of the module, with the conditions that no enclosing `if` tests yet.
struct GuardedStatement {
    index: usize,
    conditions: Conditions,
}

struct AlwaysBlockBuilder<'a> {
    module: &'a Module,
    options: &'a EmitOptions,
    use_counts: Vec<u8>,
    result: AlwaysBlocks,
    /// The body of the `always` block for the registers with each scope and event control.
    bodies: FxHashMap<(LayerScope, EventControl), ProceduralBlockId>,
    /// The then block and else block of the `if` on each condition in each block.
    branches: FxHashMap<(ProceduralBlockId, Value), (ProceduralBlockId, ProceduralBlockId)>,
}

impl AlwaysBlockBuilder<'_> {
    fn create_always_block(
        &mut self,
        scope: LayerScope,
        event_control: EventControl,
        is_simulation_only: bool,
    ) -> ProceduralBlockId {
        let body = self.result.blocks.push(None);
        self.result.list.push(AlwaysBlock { scope, event_control, is_simulation_only, body });
        body
    }

    fn add_register(&mut self, register: &Register, scope: LayerScope) {
        let event_control = match register.reset {
            Some(reset) if reset.asynchronous => EventControl::ClockOrReset(register.clock, reset.signal),
            _ => EventControl::Clock(register.clock),
        };
        let mut block = match self.bodies.get(&(scope, event_control)) {
            Some(&body) if !self.options.separate_always_blocks => body,
            _ => self.create_always_block(scope, event_control, false),
        };
        self.bodies.insert((scope, event_control), block);
        if let Some(reset) = register.reset {
            let (then_block, else_block) = self.get_or_create_if(block, reset.signal, true);
            self.result.append_statement(
                then_block,
                ProceduralStatement::Assign { register: register.value, value: reset.value },
            );
            block = else_block;
        }
        self.add_assignment(block, register.value, register.next, 0);
    }

    /// Returns the then block and else block of the `if` on `condition` in `block`.
    ///
    /// A register is assigned once on each path, so the order within a block is irrelevant and the `if` can be shared.
    fn get_or_create_if(
        &mut self,
        block: ProceduralBlockId,
        condition: Value,
        is_reset: bool,
    ) -> (ProceduralBlockId, ProceduralBlockId) {
        *self.branches.entry((block, condition)).or_insert_with(|| self.result.append_if(block, [condition], is_reset))
    }

    /// Appends the assignment of `value` to `register`, with an `if` for each mux that has a path holding the register.
    fn add_assignment(&mut self, block: ProceduralBlockId, register: Value, value: Value, depth: u32) {
        match self.match_single_use_mux(value, depth) {
            _ if value == register => {}
            Some((condition, true_value, false_value)) if self.has_hold_path(register, value, depth) => {
                let (then_block, else_block) = self.get_or_create_if(block, condition, false);
                self.add_assignment(then_block, register, true_value, depth + 1);
                self.add_assignment(else_block, register, false_value, depth + 1);
            }
            _ => self.result.append_statement(block, ProceduralStatement::Assign { register, value }),
        }
    }

    /// Returns the operands of `value` if it is a mux with one use and `depth` allows another `if`.
    fn match_single_use_mux(&self, value: Value, depth: u32) -> Option<(Value, Value, Value)> {
        match self.module.nodes[value] {
            Node::Mux(condition, true_value, false_value)
                if self.use_counts[value.index()] == 1 && depth < MAX_IF_DEPTH =>
            {
                Some((condition, true_value, false_value))
            }
            _ => None,
        }
    }

    /// Returns `true` if some path through the single-use muxes from `value` leaves `register` unchanged.
    fn has_hold_path(&self, register: Value, value: Value, depth: u32) -> bool {
        let has_holding_arm = |(_, true_value, false_value)| {
            self.has_hold_path(register, false_value, depth + 1) || self.has_hold_path(register, true_value, depth + 1)
        };
        value == register || self.match_single_use_mux(value, depth).is_some_and(has_holding_arm)
    }

    /// Adds one `always` block for the procedural statements with each layer and clock.
    fn add_statements(&mut self) {
        let mut groups: IndexMap<_, (EventControl, Vec<GuardedStatement>), FxBuildHasher> = IndexMap::default();
        for (index, statement) in self.module.statements.iter().enumerate() {
            let event_control = match (get_assertion_flavor(statement, self.options), statement.clock) {
                _ if statement.kind == StatementKind::Attach => continue,
                (Some(AssertionFlavor::Property | AssertionFlavor::Concurrent), _) | (Some(_), None) => None,
                (_, clock) => Some(clock.map_or(EventControl::Initial, EventControl::Clock)),
            };
            match event_control {
                Some(event_control) => {
                    let separate_index = self.options.separate_always_blocks.then_some(index);
                    let clock_source = statement.clock.map(|clock| self.result.clock_aliases.get_source(clock));
                    let (_, group) = groups
                        .entry((statement.layer, clock_source, separate_index))
                        .or_insert((event_control, Vec::new()));
                    group.push(GuardedStatement { index, conditions: self.split_enable(statement.enable) });
                }
                None => self.result.module_level_statements.push(index),
            }
        }
        for ((scope, ..), (event_control, mut statements)) in groups {
            self.add_statement_process(scope, event_control, &mut statements);
        }
    }

    /// Adds an `always` or `initial` block that executes `statements` in order.
    fn add_statement_process(
        &mut self,
        scope: LayerScope,
        event_control: EventControl,
        statements: &mut [GuardedStatement],
    ) {
        let AlwaysBlockBuilder { module, options, .. } = *self;
        let is_excluded =
            |guarded: &GuardedStatement| is_excluded_from_synthesis(&module.statements[guarded.index], options);
        let is_simulation_only = statements.iter().all(is_excluded);
        let body = self.create_always_block(scope, event_control, is_simulation_only);
        for chunk in statements.chunk_by_mut(|first, second| is_excluded(first) == is_excluded(second)) {
            let mut block = body;
            if !is_simulation_only && is_excluded(&chunk[0]) {
                block = self.result.blocks.push(None);
                self.result.append_statement(body, ProceduralStatement::SimulationOnly(block));
            }
            self.nest_statements(block, chunk);
        }
    }

    /// Returns the distinct conjuncts of `enable`, from left to right.
    fn split_enable(&self, enable: Value) -> Conditions {
        let mut conditions = Conditions::new();
        let mut worklist = Conditions::from_slice(&[enable]);
        let mut remaining_splits = MAX_ENABLE_CONDITIONS - 1;
        while let Some(value) = worklist.pop() {
            match self.module.nodes[value] {
                Node::Constant(1) => {}
                Node::And(lhs, rhs)
                    if remaining_splits > 0 && is_enable_conjunction(self.module, &self.use_counts, value) =>
                {
                    remaining_splits -= 1;
                    worklist.extend([rhs, lhs]);
                }
                _ if conditions.contains(&value) => {}
                _ => conditions.push(value),
            }
        }
        conditions
    }

    /// Appends `statements` to `block` in order, with one `if` around each longest prefix that shares a condition.
    fn nest_statements(&mut self, block: ProceduralBlockId, mut statements: &mut [GuardedStatement]) {
        while let Some(first) = statements.first() {
            let count_sharing =
                |condition| statements.iter().take_while(|other| other.conditions.contains(condition)).count();
            let prefix_length = first.conditions.iter().map(count_sharing).max().unwrap_or(1);
            let (prefix, suffix) = statements.split_at_mut(prefix_length);
            if let [only] = prefix {
                let conditions = self.result.add_conditions(only.conditions.iter().copied());
                self.result.append_statement(block, ProceduralStatement::SideEffect { index: only.index, conditions });
            } else {
                let mut shared = prefix[0].conditions.clone();
                shared.retain(|condition| prefix.iter().all(|statement| statement.conditions.contains(condition)));
                for statement in prefix.iter_mut() {
                    statement.conditions.retain(|condition| !shared.contains(condition));
                }
                let (then_block, _) = self.result.append_if(block, shared, false);
                self.nest_statements(then_block, prefix);
            }
            statements = suffix;
        }
    }
}
