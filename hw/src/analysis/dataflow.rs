//! A parallel fixed-point solver for inter-module dataflow analyses.
//!
//! The solver is bulk-synchronous: in each round the modules propagate changes in parallel, and the messages that they
//! send are delivered in the next round. The delivery order is independent of the thread count, and so is the result.

use std::sync::{Mutex, PoisonError};

use cranelift_entity::EntityRef;
use fircone_base::SmallBatches;
use rayon::prelude::*;

use crate::ModuleId;

/// The minimum number of messages for which a round runs in parallel.
const MIN_PARALLEL_MESSAGES: usize = 64;

/// Messages, each with the module that receives it.
pub type Outbox<Message> = Vec<(ModuleId, Message)>;

/// The state and the transfer functions of an analysis for one module.
pub trait ModuleAnalysis: Send {
    /// The information that crosses a module boundary.
    type Message: Send + Sync;

    /// Applies `message` from another module to this module's state, and appends any resulting messages to `outbox`.
    fn handle_message(&mut self, message: &Self::Message, outbox: &mut Outbox<Self::Message>);

    /// Propagates pending changes to a fixed point within the module, and appends any resulting messages to `outbox`.
    fn propagate_changes(&mut self, outbox: &mut Outbox<Self::Message>);
}

/// An analysis of a whole design.
pub struct DataflowSolver<Analysis> {
    /// The state of each module. The locks are never contended, since a module runs at most once in a round.
    analyses: Vec<Mutex<Analysis>>,
}

impl<Analysis: ModuleAnalysis> DataflowSolver<Analysis> {
    /// Calls `create_analysis` in parallel for each of `module_count` modules.
    pub fn new(module_count: usize, create_analysis: impl Fn(ModuleId) -> Analysis + Sync) -> Self {
        let indices = (0..module_count).into_par_iter().with_small_batches();
        DataflowSolver { analyses: indices.map(|index| Mutex::new(create_analysis(ModuleId::new(index)))).collect() }
    }

    /// Returns the state of `module`.
    pub fn get_analysis_mut(&mut self, module: ModuleId) -> &mut Analysis {
        self.analyses[module.index()].get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `initialize` on every module, and then runs rounds until no module sends a message.
    pub fn run_to_fixed_point(&self, initialize: impl Fn(&mut Analysis, &mut Outbox<Analysis::Message>) + Sync) {
        let mut active_modules: Vec<ModuleId> = (0..self.analyses.len()).map(ModuleId::new).collect();
        let mut messages = self.run_round(&active_modules, true, |_, analysis, outbox| initialize(analysis, outbox));
        let mut inboxes: Vec<Vec<Analysis::Message>> = self.analyses.iter().map(|_| Vec::new()).collect();
        while !messages.is_empty() {
            let is_parallel = messages.len() >= MIN_PARALLEL_MESSAGES;
            for module in active_modules.drain(..) {
                inboxes[module.index()].clear();
            }
            for (module, message) in messages {
                let inbox = &mut inboxes[module.index()];
                if inbox.is_empty() {
                    active_modules.push(module);
                }
                inbox.push(message);
            }
            messages = self.run_round(&active_modules, is_parallel, |module, analysis, outbox| {
                for message in &inboxes[module.index()] {
                    analysis.handle_message(message, outbox);
                }
            });
        }
    }

    /// Returns the state of each module, in order of module id.
    pub fn into_analyses(self) -> impl IndexedParallelIterator<Item = Analysis> {
        self.analyses.into_par_iter().map(|analysis| analysis.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Calls `update` on each of `active_modules`, and propagates its changes. Returns the messages that the modules
    /// send, in the order of `active_modules`.
    fn run_round(
        &self,
        active_modules: &[ModuleId],
        is_parallel: bool,
        update: impl Fn(ModuleId, &mut Analysis, &mut Outbox<Analysis::Message>) + Sync,
    ) -> Outbox<Analysis::Message> {
        let run_module = |mut outbox: Outbox<Analysis::Message>, &module: &ModuleId| {
            let mut analysis = self.analyses[module.index()].lock().unwrap_or_else(PoisonError::into_inner);
            update(module, &mut analysis, &mut outbox);
            analysis.propagate_changes(&mut outbox);
            outbox
        };
        if !is_parallel {
            return active_modules.iter().fold(Vec::new(), run_module);
        }
        let outboxes: Vec<_> = active_modules.par_iter().with_small_batches().fold(Vec::new, run_module).collect();
        let mut messages = Vec::with_capacity(outboxes.iter().map(Vec::len).sum());
        for mut outbox in outboxes {
            messages.append(&mut outbox);
        }
        messages
    }
}
