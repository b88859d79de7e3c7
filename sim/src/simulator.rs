//! The public handle of a running design.

use std::io::Write;
use std::time::Instant;

use fircone_hw::{Bits, Design, Direction, ModuleId};
use rustc_hash::FxHashMap;

use crate::graph::{StateId, StorageId};
use crate::lower::{LoweredDesign, NamedSignal, lower_module};
use crate::prepare::prepare_module;
use crate::runtime::{Engine, Outcome, Statistics};
use crate::word_list::{join_words, split_into_words};
use crate::{SimulatorError, SimulatorOptions, StatementMask};

/// A port or visible signal of a [`Simulator`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignalId(usize);

/// A signal that can be poked: an input, or a visible register.
#[derive(Clone, Debug)]
pub struct WritableSignal {
    width: u32,
    states: Vec<StateId>,
}

/// The declaration of a signal.
#[derive(Clone, Copy, Debug)]
pub struct SignalInfo<'a> {
    /// The port's name, or the dotted path from the top module.
    pub name: &'a str,
    /// The number of bits.
    pub width: u32,
    /// The direction, if the signal is a port of the top module.
    pub direction: Option<Direction>,
}

/// A running design.
pub struct Simulator {
    engine: Engine,
    signals: Vec<NamedSignal>,
    signal_ids: FxHashMap<String, SignalId>,
    /// Whether the logic reflects every poke and memory write so far.
    is_settled: bool,
}

impl Simulator {
    /// Loads the module `top` of the canonical `design`, with every input at zero.
    ///
    /// Time zero is the first [`Simulator::settle_logic`], so a clock that is poked high before it has no edge.
    ///
    /// # Errors
    /// Returns an error if the design needs a model, a DPI function or a memory file that is missing.
    pub fn new(design: &Design, top: ModuleId, options: &SimulatorOptions) -> Result<Simulator, SimulatorError> {
        let start = Instant::now();
        let prepared = prepare_module(design, top, options)?;
        let LoweredDesign { graph, host, signals } = lower_module(design, &prepared, options)?;
        drop(prepared);
        let elaboration_time = start.elapsed();

        let mut engine = Engine::new(graph, host, options.seed, options.execution_mode)?;
        engine.tiers.statistics.elaboration_time = elaboration_time;
        engine.host.guards_only_fatal_assertions = options.guards_only_fatal_assertions;
        let mut signal_ids = FxHashMap::default();
        for (index, signal) in signals.iter().enumerate() {
            signal_ids.entry(signal.name.clone()).or_insert(SignalId(index));
        }
        Ok(Simulator { engine, signals, signal_ids, is_settled: false })
    }

    /// Returns the ports in order, and then the visible signals.
    pub fn iter_signals(&self) -> impl Iterator<Item = (SignalId, SignalInfo<'_>)> {
        (0..self.signals.len()).map(SignalId).map(|signal| (signal, self.get_signal_info(signal)))
    }

    /// Returns the declaration of `signal`.
    pub fn get_signal_info(&self, signal: SignalId) -> SignalInfo<'_> {
        let signal = &self.signals[signal.0];
        SignalInfo { name: &signal.name, width: signal.width, direction: signal.direction }
    }

    /// Returns the port `name`, or the visible signal with the dotted path `name`.
    ///
    /// # Errors
    /// Returns an error if there is none.
    pub fn find_signal(&self, name: &str) -> Result<SignalId, SimulatorError> {
        self.signal_ids.get(name).copied().ok_or_else(|| SimulatorError::UnknownSignal { name: name.into() })
    }

    /// Returns the input or visible register `name`.
    ///
    /// # Errors
    /// Returns an error if there is no such signal, or if logic drives it.
    pub fn find_writable_signal(&self, name: &str) -> Result<WritableSignal, SimulatorError> {
        let signal = &self.signals[self.find_signal(name)?.0];
        let states = signal.states.clone().ok_or_else(|| SimulatorError::NotWritable { name: name.into() })?;
        Ok(WritableSignal { width: signal.width, states })
    }

    /// Sets `signal` to `value`, truncated or zero-extended to its width. The logic reacts at the next settling.
    pub fn poke(&mut self, signal: &WritableSignal, value: &Bits) {
        for (&state, word) in signal.states.iter().zip(split_into_words(value, signal.width)) {
            self.is_settled &= !self.engine.write_state(state, word & self.get_state_mask(state));
        }
    }

    /// Returns the bits of `state` that can be set. Machine code relies on them, even if a signal is another simulator's.
    fn get_state_mask(&self, state: StateId) -> u64 {
        let graph = &self.engine.tiers.graph;
        graph.possible_ones[graph.states[state].node.as_u32() as usize]
    }

    /// Settles the logic, and returns the value of `signal`.
    pub fn peek(&mut self, signal: SignalId) -> Bits {
        self.settle_logic();
        self.get_last_value(signal)
    }

    /// Returns the value of `signal` without settling the logic: that of the last settling, or a later poke of it.
    pub fn get_last_value(&self, signal: SignalId) -> Bits {
        let signal = &self.signals[signal.0];
        join_words(&mut signal.words.iter().map(|&node| self.engine.read_node(node)), signal.width)
    }

    /// Lets the pokes take effect. A clock that has risen samples the other inputs' new values.
    #[inline]
    pub fn settle_logic(&mut self) {
        if !std::mem::replace(&mut self.is_settled, true) {
            self.engine.settle_logic();
        }
    }

    /// Raises and lowers `clock` up to `cycle_count` times, and advances the time by one before each change.
    ///
    /// Returns the number of cycles that were completed before the simulation had an [`Outcome`].
    pub fn step_cycles(&mut self, clock: &WritableSignal, cycle_count: u64) -> u64 {
        self.settle_logic();
        for cycle_index in 0..cycle_count {
            for level in [1, 0] {
                if self.engine.host.outcome.is_some() {
                    return cycle_index;
                }
                self.engine.host.time += 1;
                self.engine.drive_clock(clock.states[0], level);
            }
        }
        cycle_count
    }

    /// Returns why the simulation has ended, if it has.
    pub fn get_outcome(&self) -> Option<&Outcome> {
        self.engine.host.outcome.as_ref()
    }

    /// Returns and clears the outcome, so that the simulation can go on.
    pub fn take_outcome(&mut self) -> Option<Outcome> {
        self.engine.host.outcome.take()
    }

    /// Returns the word at `address` of the memory with the dotted path `memory`.
    ///
    /// # Errors
    /// Returns an error if there is no such memory or address.
    pub fn read_memory(&self, memory: &str, address: u64) -> Result<Bits, SimulatorError> {
        let storage = &self.engine.host.storages[self.find_memory_word(memory, address)?];
        Ok(join_words(&mut storage.read_words(address, &self.engine.state), storage.width))
    }

    /// Sets the word at `address` of the memory with the dotted path `memory` to `value`, truncated or zero-extended.
    ///
    /// # Errors
    /// Returns an error if there is no such memory or address.
    pub fn write_memory(&mut self, memory: &str, address: u64, value: &Bits) -> Result<(), SimulatorError> {
        let id = self.find_memory_word(memory, address)?;
        let storage = &mut self.engine.host.storages[id];
        storage.write_words(address, split_into_words(value, storage.width), &mut self.engine.state);
        let version = storage.version;
        self.engine.increment_version(version);
        self.is_settled = false;
        Ok(())
    }

    fn find_memory_word(&self, name: &str, address: u64) -> Result<StorageId, SimulatorError> {
        match self.engine.host.storages.iter().find(|(_, storage)| storage.is_preserved && storage.name == name) {
            Some((id, storage)) if address < storage.depth => Ok(id),
            Some((_, storage)) => {
                Err(SimulatorError::AddressOutOfRange { memory: name.into(), address, depth: storage.depth })
            }
            None => Err(SimulatorError::UnknownMemory { name: name.into() }),
        }
    }

    /// Sets which statements take effect from now on.
    pub fn set_statement_mask(&mut self, mask: StatementMask) {
        self.engine.host.statement_mask = mask;
    }

    /// Returns the simulation time that prints show.
    pub fn get_time(&self) -> u64 {
        self.engine.host.time
    }

    /// Sets the simulation time that prints show.
    pub fn set_time(&mut self, time: u64) {
        self.engine.host.time = time;
    }

    /// Sends the output of `printf` to `output`, in place of standard error.
    pub fn set_print_output(&mut self, output: Box<dyn Write>) {
        self.engine.host.output = output;
    }

    /// Flushes the output of `printf` and `fprintf`. A failure becomes the outcome.
    pub fn flush_output(&mut self) {
        self.engine.host.flush_streams();
    }

    /// Returns the time spent on each phase so far, and the size of the code.
    pub fn get_statistics(&self) -> &Statistics {
        &self.engine.tiers.statistics
    }
}
