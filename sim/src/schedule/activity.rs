//! Estimates in which cycles each node changes, and what it costs to evaluate a set of nodes together.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use cranelift_entity::EntityRef;

use crate::graph::{BinaryOp, Graph, Literal, NodeId, WordOp};

/// A profile has 64 samples for each of these words.
const SAMPLE_WORD_COUNT: usize = 4;
/// The weight of one sample in an activity, relative to one bit of the structural estimate.
const SAMPLE_WEIGHT: u32 = 64;
/// The number of cycles in a profile.
pub const SAMPLE_COUNT: u32 = 64 * SAMPLE_WORD_COUNT as u32;

/// One bit for each sampled cycle.
pub type Samples = [u64; SAMPLE_WORD_COUNT];

fn count_samples(samples: Samples) -> u32 {
    samples.iter().map(|word| word.count_ones()).sum()
}

/// What each node did in the sampled cycles.
pub struct Profile {
    /// For each word of samples, one entry for each node: the cycles in which the node changed.
    changed: Vec<Vec<u64>>,
    /// For each word of samples, one entry for each node: the cycles in which the node was not zero.
    nonzero: Vec<Vec<u64>>,
    /// The slot of each node, or `None` for a node that the profiled program does not compute.
    slots: Vec<Option<u32>>,
    previous_values: Vec<u64>,
    sample_count: u32,
}

impl Profile {
    pub fn new(slots: Vec<Option<u32>>) -> Profile {
        let create_table = || (0..SAMPLE_WORD_COUNT).map(|_| vec![0; slots.len()]).collect();
        let previous_values = vec![0; slots.len()];
        Profile { changed: create_table(), nonzero: create_table(), previous_values, slots, sample_count: 0 }
    }

    /// Records the values in the cycle before a sample.
    pub fn begin_sample(&mut self, state: &[u64]) {
        for (previous, slot) in self.previous_values.iter_mut().zip(&self.slots) {
            *previous = state[slot.unwrap_or(0) as usize];
        }
    }

    /// Records how `state` differs from that at [`Profile::begin_sample`].
    pub fn finish_sample(&mut self, state: &[u64]) {
        if self.sample_count == SAMPLE_COUNT {
            return;
        }
        let word_index = self.sample_count as usize / 64;
        let words = self.changed[word_index].iter_mut().zip(&mut self.nonzero[word_index]);
        for ((changed, nonzero), (slot, &previous)) in words.zip(self.slots.iter().zip(&self.previous_values)) {
            let value = state[slot.unwrap_or(0) as usize];
            *changed = *changed << 1 | u64::from(value != previous);
            *nonzero = *nonzero << 1 | u64::from(value != 0);
        }
        self.sample_count += 1;
    }

    fn has_node(&self, node: NodeId) -> bool {
        self.slots.get(node.index()).is_some_and(Option::is_some)
    }
}

/// A set of cycles.
#[derive(Clone, Copy, Default)]
pub struct Signature {
    samples: Samples,
    /// A hash of the state words that the signal depends on. It groups the logic that no sample saw active.
    support: u64,
}

impl BitOr for Signature {
    type Output = Signature;

    #[inline]
    fn bitor(self, other: Signature) -> Signature {
        let samples = std::array::from_fn(|index| self.samples[index] | other.samples[index]);
        Signature { samples, support: self.support | other.support }
    }
}

impl BitAnd for Signature {
    type Output = Signature;

    fn bitand(self, other: Signature) -> Signature {
        let samples = std::array::from_fn(|index| self.samples[index] & other.samples[index]);
        Signature { samples, support: self.support & other.support }
    }
}

impl BitOrAssign for Signature {
    #[inline]
    fn bitor_assign(&mut self, other: Signature) {
        *self = *self | other;
    }
}

impl Signature {
    /// Returns the cycles that are in `self` and not in `other`.
    pub fn subtract(self, other: Signature) -> Signature {
        self & Signature { samples: other.samples.map(|word| !word), support: !other.support }
    }

    /// Returns the number of sampled cycles in the set.
    pub fn count_samples(self) -> u32 {
        count_samples(self.samples)
    }

    /// Returns the size of the set, in units of one bit of the structural estimate.
    #[inline]
    pub fn compute_activity(self) -> u32 {
        self.count_samples() * SAMPLE_WEIGHT + self.support.count_ones()
    }
}

/// The estimate for every node of a graph.
pub struct Activity {
    changes: Vec<Signature>,
    /// For each node, the samples in which it was not zero, where they are known. It is empty without a profile.
    nonzero_samples: Vec<Option<Samples>>,
}

impl Activity {
    /// Without a profile, each state word changes in a few pseudo-random cycles, and each other node whenever an operand does.
    pub fn new(graph: &Graph, profile: Option<Profile>) -> Activity {
        // The words that one enable writes tend to change together.
        let mut hash_keys: Vec<u64> = (0..graph.states.len() as u64).map(|index| !index).collect();
        for register in graph.registers.iter().filter(|register| graph.is_computed(register.enable)) {
            hash_keys[register.state.index()] = register.enable.index() as u64;
        }

        let mut activity = Activity { changes: Vec::with_capacity(graph.nodes.len()), nonzero_samples: Vec::new() };
        for (node, op) in &graph.nodes {
            let mut signature = activity.compute_trigger(graph, node);
            if let WordOp::State(state) = op {
                let mut random = fastrand::Rng::with_seed(hash_keys[state.index()]);
                signature.support = 1 << random.u32(..64);
                signature.samples = std::array::from_fn(|_| 1 << random.u32(..64));
            }
            if let Some(profile) = &profile {
                let mut nonzero = None;
                if profile.has_node(node) {
                    signature.samples = std::array::from_fn(|index| profile.changed[index][node.index()]);
                    nonzero = Some(std::array::from_fn(|index| profile.nonzero[index][node.index()]));
                }
                activity.nonzero_samples.push(nonzero);
            }
            activity.changes.push(signature);
        }
        activity
    }

    /// Adds an estimate for each node that was appended to `graph`.
    pub fn extend_to_new_nodes(&mut self, graph: &Graph) {
        for node in (self.changes.len()..graph.nodes.len()).map(NodeId::new) {
            let mut signature = self.compute_trigger(graph, node);
            if self.is_measured() {
                let simulated = self.simulate_boolean_node(graph, node);
                if let Some([previous, current]) = simulated {
                    signature.samples = std::array::from_fn(|index| previous[index] ^ current[index]);
                }
                self.nonzero_samples.push(simulated.map(|[_, current]| current));
            }
            self.changes.push(signature);
        }
    }

    /// Returns the values of `node` before and in each sample, if it is a bitwise operation on profiled one-bit nodes.
    fn simulate_boolean_node(&self, graph: &Graph, node: NodeId) -> Option<[Samples; 2]> {
        let WordOp::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), lhs, rhs) = graph.nodes[node] else {
            return None;
        };
        if !graph.is_boolean(lhs) || !graph.is_boolean(rhs) {
            return None;
        }
        let get_values = |operand: NodeId| {
            let current = self.nonzero_samples[operand.index()]?;
            let changes = self.get_changes(operand).samples;
            Some([std::array::from_fn(|index| current[index] ^ changes[index]), current])
        };
        let lhs_values: [Samples; 2] = get_values(lhs)?;
        let rhs_values = get_values(rhs)?;
        Some([0, 1].map(|time| {
            std::array::from_fn(|index| op.evaluate_words(lhs_values[time][index], rhs_values[time][index]))
        }))
    }

    pub fn is_measured(&self) -> bool {
        !self.nonzero_samples.is_empty()
    }

    /// Returns the cycles in which `node` changes.
    #[inline]
    pub fn get_changes(&self, node: NodeId) -> Signature {
        self.changes[node.index()]
    }

    /// Returns the cycles in which an operand of `node` changes.
    pub fn compute_trigger(&self, graph: &Graph, node: NodeId) -> Signature {
        let mut trigger = Signature::default();
        graph.visit_operands(node, |operand| trigger |= self.get_changes(operand));
        trigger
    }

    /// Returns the samples in which `literal` holds: all of them if its node was not profiled.
    fn get_true_samples(&self, literal: Literal) -> Samples {
        match self.nonzero_samples.get(literal.node.index()) {
            Some(&Some(nonzero)) if literal.polarity => nonzero,
            Some(&Some(nonzero)) => nonzero.map(|word| !word),
            _ => [u64::MAX; SAMPLE_WORD_COUNT],
        }
    }

    /// Returns the sampled cycles in which a partition under `guard` can be evaluated.
    pub fn get_enabled_cycles(&self, guard: Option<Literal>) -> Signature {
        let samples = guard.map_or([u64::MAX; SAMPLE_WORD_COUNT], |guard| self.get_true_samples(guard));
        Signature { samples, support: 0 }
    }

    /// Returns the number of samples in which `literal` holds, out of [`SAMPLE_COUNT`].
    pub fn count_true_samples(&self, literal: Literal) -> u32 {
        count_samples(self.get_true_samples(literal))
    }

    /// Returns the cycles in which logic under `guard` is evaluated, given the cycles in which its inputs change.
    #[inline]
    pub fn apply_guard(&self, trigger: Signature, guard: Option<Literal>) -> Signature {
        let Some(guard) = guard else { return trigger };
        if trigger.samples == [0; SAMPLE_WORD_COUNT] {
            return trigger;
        }
        // Changes accumulate while the guard is false, so the logic is likely to be evaluated when it becomes true.
        let guard_changes = self.get_changes(guard.node).samples;
        let true_samples = self.get_true_samples(guard);
        let samples =
            std::array::from_fn(|index| (trigger.samples[index] | guard_changes[index]) & true_samples[index]);
        Signature { samples, support: trigger.support }
    }
}
