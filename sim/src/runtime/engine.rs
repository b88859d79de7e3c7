//! The delta-cycle loop.
//!
//! A delta cycle evaluates the active partitions in order, and then updates all state whose clock has risen at once. That
//! is how SystemVerilog orders nonblocking assignments: a gated clock rises in the delta cycle of its source, and a clock
//! that comes from a register rises in the next.

use super::tiers::Tiers;
use super::{Host, Outcome};
use crate::bytecode::{ActionList, BLOCK_LENGTH, ClockDomain, Program, interpret_partitions};
use crate::graph::{ActionId, ActionKind, Graph, NodeId, StateId};
use crate::{ExecutionMode, SimulatorError};

/// The number of delta cycles after which a design that has not settled is taken to oscillate.
const MAX_DELTA_CYCLES: usize = 10_000;

/// The number of words of action flags that are tested at once.
const FLAG_CHUNK_LENGTH: usize = 8;

/// A running design.
pub struct Engine {
    pub host: Host,
    pub tiers: Tiers,
    pub state: Vec<u64>,
    /// Whether a partition may be active.
    has_activity: bool,
    /// The value of each domain's clock in the previous delta cycle. It starts high, so that no clock rises at time zero.
    clock_levels: Vec<u64>,
    /// Buffers that are empty between delta cycles.
    rising_domains: Vec<usize>,
    fired_actions: Vec<ActionId>,
    deferred_writes: Vec<(StateId, u64)>,
}

impl Engine {
    /// Returns an engine whose state is zero, or random if there is a `seed`.
    ///
    /// # Errors
    /// Returns an error if a memory's initialization file cannot be read.
    pub fn new(graph: Graph, host: Host, seed: Option<u64>, mode: ExecutionMode) -> Result<Engine, SimulatorError> {
        let mut engine = Engine {
            host,
            tiers: Tiers::new(graph, mode),
            state: Vec::new(),
            has_activity: true,
            clock_levels: Vec::new(),
            rising_domains: Vec::new(),
            fired_actions: Vec::new(),
            deferred_writes: Vec::new(),
        };
        engine.state = vec![0; engine.tiers.program.slot_count];
        let mut random = seed.map(fastrand::Rng::with_seed);
        let words = engine.tiers.graph.states.values();
        let values = words.map(|word| random.as_mut().map_or(0, |random| random.u64(..) & word.random_mask)).collect();
        engine.initialize_slots(values);
        for storage in engine.host.storages.values_mut() {
            storage.initialize_words(&mut engine.state, random.as_mut())?;
        }
        Ok(engine)
    }

    /// Sets every slot after the memories for a new program, given the `values` of the state words in order.
    fn initialize_slots(&mut self, values: Vec<u64>) {
        let program = &self.tiers.program;
        self.state.truncate(program.first_slot);
        self.state.resize(program.slot_count, 0);
        self.state[program.constant_base as usize..][..program.constants.len()].copy_from_slice(&program.constants);
        for &(slot, value) in &program.initial_values {
            self.state[slot as usize] = value;
        }
        for (layout, value) in program.states.values().zip(values) {
            self.state[layout.slot as usize] = value;
        }
        self.has_activity = true;
        self.clock_levels = vec![1; program.domains.len()];
    }

    /// Returns the value of the observed `node` as of the last [`Engine::settle_logic`].
    #[inline]
    pub fn read_node(&self, node: NodeId) -> u64 {
        self.state[self.tiers.program.node_slots[node].expect("an observed node has a slot") as usize]
    }

    /// Sets the word `id` to `value`, and activates its readers. Returns `true` if that changed it.
    #[inline]
    pub fn write_state(&mut self, id: StateId, value: u64) -> bool {
        let program = &self.tiers.program;
        let has_changed = program.write_state(id, value, &mut self.state);
        self.has_activity |= has_changed && !program.states[id].reader_flags.to_range().is_empty();
        has_changed
    }

    /// Activates the readers of the memory whose version is the word `version`.
    pub fn increment_version(&mut self, version: StateId) {
        let slot = self.tiers.program.states[version].slot;
        self.write_state(version, self.state[slot as usize] + 1);
    }

    /// Sets the word `clock` of a settled design to `level`, and settles the design again.
    #[inline(always)]
    pub fn drive_clock(&mut self, clock: StateId, level: u64) {
        self.write_state(clock, level);
        if level != 0 || self.has_activity {
            return self.settle_logic();
        }
        // No logic reads the clock, so its falling edge changes nothing else.
        for (domain, previous) in self.tiers.program.domains.iter().zip(&mut self.clock_levels) {
            *previous = self.state[domain.clock as usize];
        }
    }

    /// Runs delta cycles until no state changes.
    pub fn settle_logic(&mut self) {
        for _ in 0..MAX_DELTA_CYCLES {
            self.evaluate_partitions();
            if !self.update_state() {
                collect_enabled_actions(&self.tiers.program.settled_actions, &self.state, &mut self.fired_actions);
                self.execute_fired_actions();
                if self.tiers.is_compilation_due() {
                    self.switch_to_machine_code();
                }
                return;
            }
        }
        self.host.set_outcome(Outcome::Oscillation { delta_cycle_count: MAX_DELTA_CYCLES });
    }

    /// Replaces the program. The new one recomputes all logic from the state words and the memories.
    #[cold]
    fn switch_to_machine_code(&mut self) {
        let values = self.tiers.program.states.values().map(|layout| self.state[layout.slot as usize]).collect();
        self.tiers.compile_for_profile();
        self.initialize_slots(values);
        self.evaluate_partitions();
        self.find_rising_domains();
    }

    /// Evaluates each partition that is active and enabled, in order. A partition activates only later ones.
    #[inline(always)]
    fn evaluate_partitions(&mut self) {
        if !std::mem::take(&mut self.has_activity) {
            return;
        }
        let program = &self.tiers.program;
        match &self.tiers.compiled {
            Some(compiled) => compiled.evaluate_partitions(program, &mut self.state, &mut self.host),
            None => interpret_partitions(program, 0..program.partitions.len(), &mut self.state, Some(&mut self.host)),
        }
    }

    /// Fills `rising_domains`.
    #[inline(always)]
    fn find_rising_domains(&mut self) {
        let domains = &self.tiers.program.domains;
        for (domain_index, (domain, previous)) in domains.iter().zip(&mut self.clock_levels).enumerate() {
            let level = self.state[domain.clock as usize];
            if level > std::mem::replace(previous, level) {
                self.rising_domains.push(domain_index);
            }
        }
    }

    /// Ends a delta cycle. Returns `true` if any state may have changed.
    #[inline]
    fn update_state(&mut self) -> bool {
        self.find_rising_domains();
        let program = &self.tiers.program;
        for &domain_index in &self.rising_domains {
            collect_enabled_actions(&program.domains[domain_index].actions, &self.state, &mut self.fired_actions);
        }
        collect_enabled_actions(&program.level_actions, &self.state, &mut self.fired_actions);
        if self.rising_domains.is_empty() && self.fired_actions.is_empty() {
            return false;
        }
        if !self.rising_domains.is_empty() {
            self.tiers.observe_edge(&mut self.state);
        }

        self.execute_fired_actions();
        let mut has_changed = self.has_activity;
        while let Some(domain_index) = self.rising_domains.pop() {
            let program = &self.tiers.program;
            has_changed |= commit_registers(program, &program.domains[domain_index], &mut self.state);
        }
        self.has_activity = has_changed;
        for write_index in 0..self.deferred_writes.len() {
            let (id, value) = self.deferred_writes[write_index];
            has_changed |= self.write_state(id, value);
        }
        self.deferred_writes.clear();
        has_changed
    }

    /// Executes and clears `fired_actions`. Their writes to state words are deferred, so all see the same values.
    #[inline]
    fn execute_fired_actions(&mut self) {
        if self.fired_actions.is_empty() {
            return;
        }
        // Register writes commute, but statements and memory writes have an order.
        let mut ordered_count = 0;
        for fired_index in 0..self.fired_actions.len() {
            let id = self.fired_actions[fired_index];
            if (id.as_u32() as usize) < self.tiers.program.ordered_action_count {
                self.fired_actions[ordered_count] = id;
                ordered_count += 1;
            } else {
                self.execute_action(id);
            }
        }
        self.fired_actions[..ordered_count].sort_unstable();
        for fired_index in 0..ordered_count {
            self.execute_action(self.fired_actions[fired_index]);
        }
        self.fired_actions.clear();
    }

    #[inline]
    fn execute_action(&mut self, id: ActionId) {
        let program = &self.tiers.program;
        let action = &program.actions[id];
        let state = &mut self.state[..];
        if action.guard.is_some_and(|(slot, polarity)| state[slot as usize] != u64::from(polarity)) {
            return;
        }
        let operands = &program.operand_slots[action.operands.to_range()];
        match &action.kind {
            ActionKind::Assign(targets) => {
                self.deferred_writes
                    .extend(targets.iter().zip(operands).map(|(&id, &slot)| (id, state[slot as usize])));
            }
            ActionKind::WriteMemory(storage) => {
                let storage = &mut self.host.storages[*storage];
                if storage.write_masked(operands, state) {
                    let version = storage.version;
                    self.increment_version(version);
                }
            }
            ActionKind::Statement(index) => self.host.execute_statement(*index, operands, state),
            ActionKind::Call(function) => {
                self.deferred_writes.extend(self.host.call_function(*function, operands, state))
            }
        }
    }
}

/// Calls `visit` on the index of each set bit of `word`, which is the word at `word_index` of a bit set.
#[inline(always)]
fn visit_set_bits(word_index: usize, mut word: u64, mut visit: impl FnMut(usize)) {
    while word != 0 {
        visit(word_index * 64 + word.trailing_zeros() as usize);
        word &= word - 1;
    }
}

#[inline(always)]
fn collect_enabled_actions(list: &ActionList, state: &[u64], fired_actions: &mut Vec<ActionId>) {
    let flag_words = &state[list.flag_base as usize..][..list.actions.len().div_ceil(64)];
    // Most flags belong to assertions, which are never set.
    for (chunk_index, chunk) in flag_words.chunks(FLAG_CHUNK_LENGTH).enumerate() {
        if chunk
            .first_chunk::<FLAG_CHUNK_LENGTH>()
            .is_some_and(|words| words.iter().fold(0, |bits, word| bits | word) == 0)
        {
            continue;
        }
        for (word_index, &word) in (chunk_index * FLAG_CHUNK_LENGTH..).zip(chunk) {
            visit_set_bits(word_index, word, |flag_index| fired_actions.push(list.actions[flag_index]));
        }
    }
}

/// Copies the dirty blocks of next values to the registers of `domain`, and activates the readers of those that changed.
/// Returns `true` if there was a dirty block.
#[inline]
fn commit_registers(program: &Program, domain: &ClockDomain, state: &mut [u64]) -> bool {
    let mut has_dirty_block = false;
    for word_index in 0..domain.block_count.div_ceil(64) {
        let dirty_word = std::mem::take(&mut state[domain.dirty_base as usize + word_index]);
        has_dirty_block |= dirty_word != 0;
        visit_set_bits(word_index, dirty_word, |block_index| {
            let offset = block_index * BLOCK_LENGTH;
            let block: [u64; BLOCK_LENGTH] =
                *state[domain.next_base as usize + offset..].first_chunk().expect("blocks are whole");
            *state[domain.current_base as usize + offset..].first_chunk_mut().expect("blocks are whole") = block;
        });
    }
    if has_dirty_block {
        let (earlier_slots, pending_words) = state.split_at_mut(domain.pending_base as usize);
        let active_words = &mut earlier_slots[program.active_base as usize..][..program.count_partition_words()];
        for (active, pending) in active_words.iter_mut().zip(pending_words) {
            *active |= std::mem::take(pending);
        }
    }
    has_dirty_block
}
