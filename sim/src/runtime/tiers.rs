//! Decides when to profile, reschedule and compile.
//!
//! A simulation starts on the interpreter, with a baseline schedule from static estimates, and samples its first clock edges.
//! It then gets a schedule for the measured activity, which is compiled. Start-up is not typical of a long run, so this is
//! repeated a few times at growing intervals. Each switch happens at a fixed edge count, and does not depend on timing.
//!
//! Only the baseline computes every node in every cycle. It keeps its own slots, and is brought up to date for each sample.

use std::time::{Duration, Instant};

use crate::ExecutionMode;
use crate::bytecode::{Program, generate_program, interpret_partitions};
use crate::graph::Graph;
use crate::jit::CompiledProgram;
use crate::schedule::{Profile, SAMPLE_COUNT, schedule_graph};

/// The clock edge counts at which the design is rescheduled and compiled.
const COMPILATION_EDGE_COUNTS: [u64; 4] = [1 << 10, 1 << 15, 1 << 21, 1 << 27];
/// The number of edges at the start that are not sampled.
const RESET_EDGE_COUNT: u64 = 256;

/// Where a simulation has spent its time outside simulating, and what it is executing.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Flattening, optimizing and lowering the design.
    pub elaboration_time: Duration,
    /// Partitioning and bytecode generation, for all schedules.
    pub scheduling_time: Duration,
    /// Sampling the activity.
    pub profiling_time: Duration,
    /// Generating machine code.
    pub compilation_time: Duration,
    /// The number of bytecode instructions of the current schedule.
    pub instruction_count: usize,
    /// The number of its partitions.
    pub partition_count: usize,
    /// The size of its machine code, which is 0 while it is interpreted.
    pub code_byte_count: usize,
}

/// The current program, with what it takes to replace it by a faster one.
pub struct Tiers {
    pub graph: Graph,
    pub program: Program,
    pub compiled: Option<CompiledProgram>,
    pub statistics: Statistics,
    /// The first program, once `program` has replaced it.
    baseline: Option<Program>,
    /// The edge counts at which to compile, the next one last.
    compilation_edge_counts: Vec<u64>,
    edge_count: u64,
    /// The edge count at which the next sample begins or ends.
    next_sample_edge_count: u64,
    sample_period: u64,
    is_sample_open: bool,
    /// It is allocated at the first sample, which a short test never reaches.
    profile: Option<Profile>,
}

impl Tiers {
    pub fn new(graph: Graph, mode: ExecutionMode) -> Tiers {
        let mut tiers = Tiers {
            graph,
            program: Program::default(),
            compiled: None,
            statistics: Statistics::default(),
            baseline: None,
            compilation_edge_counts: match mode {
                ExecutionMode::Tiered => COMPILATION_EDGE_COUNTS.into_iter().rev().collect(),
                ExecutionMode::CompileAfter { edge_count } => vec![edge_count.saturating_mul(3), edge_count],
                ExecutionMode::Interpret => Vec::new(),
            },
            edge_count: 0,
            next_sample_edge_count: 0,
            sample_period: 0,
            is_sample_open: false,
            profile: None,
        };
        tiers.program = tiers.create_program(tiers.graph.memory_slot_count as usize);
        tiers.plan_samples();
        tiers
    }

    fn get_next_compilation_edge_count(&self) -> u64 {
        self.compilation_edge_counts.last().copied().unwrap_or(u64::MAX)
    }

    /// Spreads the samples evenly over the edges up to the next compilation, apart from those that are likely to be in reset.
    fn plan_samples(&mut self) {
        let end = self.get_next_compilation_edge_count();
        self.next_sample_edge_count = self.edge_count.max(RESET_EDGE_COUNT.min(end / 4));
        // An odd period does not lock onto a counter.
        self.sample_period =
            ((end.saturating_sub(self.next_sample_edge_count) / u64::from(SAMPLE_COUNT)).max(4) - 1) | 1;
        self.is_sample_open = false;
        if self.compilation_edge_counts.is_empty() {
            self.next_sample_edge_count = u64::MAX;
        }
    }

    /// Counts a delta cycle in which a clock rises. `state` has the settled values from before the edge.
    #[inline]
    pub fn observe_edge(&mut self, state: &mut [u64]) {
        if self.edge_count == self.next_sample_edge_count {
            self.sample_activity(state);
        }
        self.edge_count += 1;
    }

    /// Begins a sample, or ends the one that began at the previous edge.
    #[cold]
    fn sample_activity(&mut self, state: &mut [u64]) {
        let start = Instant::now();
        if let Some(baseline) = &self.baseline {
            for (id, layout) in self.program.states.iter() {
                baseline.write_state(id, state[layout.slot as usize], state);
            }
            interpret_partitions(baseline, 0..baseline.partitions.len(), state, None);
        }
        let node_slots = &self.baseline.as_ref().unwrap_or(&self.program).node_slots;
        let create_profile = || Profile::new(self.graph.nodes.keys().map(|node| node_slots[node]).collect());
        let profile = self.profile.get_or_insert_with(create_profile);
        if self.is_sample_open {
            profile.finish_sample(state);
            self.next_sample_edge_count += self.sample_period - 1;
        } else {
            profile.begin_sample(state);
            self.next_sample_edge_count += 1;
        }
        self.is_sample_open = !self.is_sample_open;
        self.statistics.profiling_time += start.elapsed();
    }

    #[inline]
    pub fn is_compilation_due(&self) -> bool {
        self.edge_count >= self.get_next_compilation_edge_count()
    }

    /// Reschedules for the profile and compiles. On a host without a JIT the interpreter runs the new schedule.
    pub fn compile_for_profile(&mut self) {
        let program = self.create_program(self.baseline.as_ref().unwrap_or(&self.program).slot_count);
        let old_program = std::mem::replace(&mut self.program, program);
        self.baseline.get_or_insert(old_program);
        let start = Instant::now();
        self.compiled = CompiledProgram::new(&self.program);
        self.statistics.compilation_time += start.elapsed();
        self.statistics.code_byte_count = self.compiled.as_ref().map_or(0, CompiledProgram::count_code_bytes);
        self.compilation_edge_counts.pop();
        self.plan_samples();
    }

    /// Returns a program for the current profile, whose slots start at `first_slot`.
    fn create_program(&mut self, first_slot: usize) -> Program {
        let start = Instant::now();
        let program = generate_program(&schedule_graph(&self.graph, self.profile.take()), first_slot);
        self.statistics.scheduling_time += start.elapsed();
        self.statistics.instruction_count = program.instructions.len();
        self.statistics.partition_count = program.partitions.len();
        program
    }
}
