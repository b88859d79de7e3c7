//! Builds the automaton whose states are the derivatives of a formula.
//!
//! Attempts that are in the same state have the same future, so one bit per state tracks all overlapping attempts.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::error::{LoweringError, LoweringResult, MAX_STATE_COUNT};
use super::letter::{Assignment, Letter, Literal};
use super::property::{Formula, Obligation, PropertyPool};

/// How an automaton represents a conjunction. A disjunction is always one state, as in the subset construction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branching {
    /// An attempt is in one state for each conjunct. It may reject again after its first rejection.
    Universal,
    /// An attempt is in one state, and rejects at most once.
    Deterministic,
}

/// An automaton that rejects at the tick at which an attempt of a formula fails.
pub struct Automaton {
    pub state_count: usize,
    /// The states in which an attempt starts.
    pub initial_states: Vec<usize>,
    pub transitions: Vec<Transition>,
}

/// The effect of a tick at which the state `source` is active and every literal of `guard` holds.
pub struct Transition {
    pub source: usize,
    pub guard: Vec<Literal>,
    pub targets: Vec<Target>,
}

/// One effect of a [`Transition`].
#[derive(Clone, Copy)]
pub enum Target {
    Reject,
    /// The state is active at the next tick.
    NextTick(usize),
    /// The state is active at this tick. These edges form no cycle.
    SameTick(usize),
}

impl Automaton {
    /// Builds the automaton of `formula`, whose operands are in `pool`.
    pub fn from_formula(formula: Formula, branching: Branching, pool: &mut PropertyPool) -> LoweringResult<Automaton> {
        let mut builder = AutomatonBuilder { pool, branching, states: IndexSet::default() };
        let initial_states = builder.intern_states(formula)?;
        let mut transitions = Vec::new();
        let mut source = 0;
        while let Some(state) = builder.states.get_index(source).cloned() {
            let mut assignment = Assignment::default();
            loop {
                let targets = builder.compute_targets(&state, &mut Letter::Assigned(&mut assignment))?;
                if !targets.is_empty() {
                    let guard = assignment.to_literals();
                    builder.pool.sequences.steps.add_steps(guard.len())?;
                    transitions.push(Transition { source, guard, targets });
                }
                if !assignment.advance_path() {
                    break;
                }
            }
            source += 1;
        }
        Ok(Automaton { state_count: builder.states.len(), initial_states, transitions })
    }
}

struct AutomatonBuilder<'a> {
    pool: &'a mut PropertyPool,
    branching: Branching,
    states: IndexSet<Formula, FxBuildHasher>,
}

impl AutomatonBuilder<'_> {
    /// Returns the indices of the states that represent `formula`.
    fn intern_states(&mut self, formula: Formula) -> LoweringResult<Vec<usize>> {
        let states = match self.branching {
            Branching::Deterministic if !formula.is_true() => vec![self.pool.remove_subsumed_clauses(formula)?],
            _ => formula.into_conjuncts(),
        };
        self.pool.sequences.steps.add_steps(states.len())?;
        let indices = states.into_iter().map(|state| self.states.insert_full(state).0).collect();
        if self.states.len() > MAX_STATE_COUNT { Err(LoweringError::StateLimit) } else { Ok(indices) }
    }

    fn compute_targets(&mut self, state: &Formula, letter: &mut Letter) -> LoweringResult<Vec<Target>> {
        let mut targets = Vec::new();
        let derivative = match (self.branching, state.as_obligation()) {
            // Each conjunct of the consequent gets its own decision tree. A joint one would have exponential size.
            (Branching::Universal, Some(Obligation::Implication(antecedent, consequent))) => {
                let (pending, has_match) = self.pool.derive_antecedent(antecedent, consequent, letter)?;
                if has_match {
                    let consequent = self.pool.get_formula(consequent).clone();
                    targets.extend(self.intern_states(consequent)?.into_iter().map(Target::SameTick));
                }
                pending
            }
            _ => self.pool.derive_formula(state, letter)?,
        };
        if derivative.is_false() {
            targets.push(Target::Reject);
        } else {
            targets.extend(self.intern_states(derivative)?.into_iter().map(Target::NextTick));
        }
        Ok(targets)
    }
}
