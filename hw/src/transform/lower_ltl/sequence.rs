//! Sequences as hash-consed regular expressions, and their partial derivatives (Antimirov, 1996).
//!
//! The constructors maintain one invariant: every sequence other than [`NEVER`] and [`EMPTY`] has a nonempty match on a
//! trace of [`Letter::Top`]. An attempt can therefore still match exactly if it has a derivative left.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::error::{LoweringResult, StepCounter};
use super::letter::{Letter, Literal};

/// An index into a [`SequencePool`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SequenceId(u32);

/// The sequence that has no match.
pub const NEVER: SequenceId = SequenceId(0);
/// The sequence that has only the empty match.
pub const EMPTY: SequenceId = SequenceId(1);
/// The Boolean constant 1, which matches any one tick.
pub const ANY_TICK: SequenceId = SequenceId(2);
/// The Boolean constant 0, which only [`Letter::Top`] satisfies.
pub const NO_TICK: SequenceId = SequenceId(3);

/// An inclusive range of repetition counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CountRange {
    pub min: u32,
    /// `None` if the range is unbounded.
    pub max: Option<u32>,
}

impl CountRange {
    /// Returns the counts that remain after one repetition. `max` must not be zero.
    pub fn decrement(self) -> CountRange {
        CountRange { min: self.min.saturating_sub(1), max: self.max.map(|max| max - 1) }
    }

    fn contains(self, other: CountRange) -> bool {
        self.min <= other.min && self.max.unwrap_or(u32::MAX) >= other.max.unwrap_or(u32::MAX)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sequence {
    Never,
    Empty,
    Constant(bool),
    Boolean(Literal),
    /// `lhs ##1 rhs`.
    Concat(SequenceId, SequenceId),
    /// `lhs ##0 rhs`.
    Fusion(SequenceId, SequenceId),
    Or(SequenceId, SequenceId),
    And(SequenceId, SequenceId),
    Intersect(SequenceId, SequenceId),
    Repeat(SequenceId, CountRange),
}

/// The sequences of one assertion.
pub struct SequencePool {
    /// Each sequence, and whether it is nullable.
    sequences: IndexMap<Sequence, bool, FxBuildHasher>,
    /// The known results of [`SequencePool::has_common_length`].
    common_lengths: FxHashMap<(SequenceId, SequenceId), bool>,
    pub steps: StepCounter,
}

impl Default for SequencePool {
    fn default() -> SequencePool {
        let constants = [Sequence::Never, Sequence::Empty, Sequence::Constant(true), Sequence::Constant(false)];
        SequencePool {
            sequences: constants.into_iter().map(|sequence| (sequence, sequence == Sequence::Empty)).collect(),
            common_lengths: FxHashMap::default(),
            steps: StepCounter::default(),
        }
    }
}

/// Returns `true` if `sequence` has a match of at least one tick.
pub fn has_nonempty_match(sequence: SequenceId) -> bool {
    sequence != NEVER && sequence != EMPTY
}

impl SequencePool {
    fn intern_sequence(&mut self, sequence: Sequence, is_nullable: bool) -> SequenceId {
        SequenceId(self.sequences.insert_full(sequence, is_nullable).0 as u32)
    }

    fn get_sequence(&self, id: SequenceId) -> Sequence {
        *self.sequences.get_index(id.0 as usize).expect("the id is from this pool").0
    }

    /// Returns `true` if `sequence` admits the empty match.
    pub fn is_nullable(&self, sequence: SequenceId) -> bool {
        self.sequences[sequence.0 as usize]
    }

    pub fn build_boolean(&mut self, literal: Literal) -> SequenceId {
        self.intern_sequence(Sequence::Boolean(literal), false)
    }

    pub fn build_concat(&mut self, lhs: SequenceId, rhs: SequenceId) -> SequenceId {
        match (lhs, rhs) {
            (NEVER, _) | (_, NEVER) => NEVER,
            (EMPTY, other) | (other, EMPTY) => other,
            _ => self.intern_sequence(Sequence::Concat(lhs, rhs), self.is_nullable(lhs) && self.is_nullable(rhs)),
        }
    }

    pub fn build_fusion(&mut self, lhs: SequenceId, rhs: SequenceId) -> SequenceId {
        if has_nonempty_match(lhs) && has_nonempty_match(rhs) {
            self.intern_sequence(Sequence::Fusion(lhs, rhs), false)
        } else {
            NEVER
        }
    }

    pub fn build_or(&mut self, lhs: SequenceId, rhs: SequenceId) -> SequenceId {
        match (lhs, rhs) {
            (NEVER, other) | (other, NEVER) => other,
            _ if lhs == rhs => lhs,
            _ => self.intern_sequence(Sequence::Or(lhs, rhs), self.is_nullable(lhs) || self.is_nullable(rhs)),
        }
    }

    pub fn build_and(&mut self, lhs: SequenceId, rhs: SequenceId) -> SequenceId {
        match (lhs, rhs) {
            (NEVER, _) | (_, NEVER) => NEVER,
            (EMPTY, other) | (other, EMPTY) => other,
            _ => self.intern_sequence(Sequence::And(lhs, rhs), self.is_nullable(lhs) && self.is_nullable(rhs)),
        }
    }

    pub fn build_intersect(&mut self, lhs: SequenceId, rhs: SequenceId) -> LoweringResult<SequenceId> {
        let is_nullable = self.is_nullable(lhs) && self.is_nullable(rhs);
        if self.has_common_length(lhs, rhs)? {
            return Ok(self.intern_sequence(Sequence::Intersect(lhs, rhs), is_nullable));
        }
        Ok(if is_nullable { EMPTY } else { NEVER })
    }

    pub fn build_repeat(&mut self, body: SequenceId, mut counts: CountRange) -> SequenceId {
        if body == NEVER && counts.min > 0 {
            return NEVER;
        }
        if !has_nonempty_match(body) || counts.max == Some(0) {
            return EMPTY;
        }
        if self.is_nullable(body) {
            counts.min = 0;
        }
        self.intern_sequence(Sequence::Repeat(body, counts), counts.min == 0)
    }

    /// Returns the sequences whose union matches the rest of each match of `sequence` that starts with `letter`.
    pub fn derive_sequence(&mut self, sequence: SequenceId, letter: &mut Letter) -> LoweringResult<Vec<SequenceId>> {
        let mut derivatives = Vec::new();
        match self.get_sequence(sequence) {
            Sequence::Never | Sequence::Empty => {}
            Sequence::Constant(level) => derivatives.extend((level || matches!(letter, Letter::Top)).then_some(EMPTY)),
            Sequence::Boolean(literal) => {
                let is_satisfied = match letter {
                    Letter::Top => true,
                    Letter::Assigned(assignment) => assignment.evaluate_literal(literal),
                };
                derivatives.extend(is_satisfied.then_some(EMPTY));
            }
            Sequence::Concat(lhs, rhs) => {
                for rest in self.derive_sequence(lhs, letter)? {
                    derivatives.push(self.build_concat(rest, rhs));
                }
                if self.is_nullable(lhs) {
                    derivatives.extend(self.derive_sequence(rhs, letter)?);
                }
            }
            Sequence::Fusion(lhs, rhs) => {
                let rests = self.derive_sequence(lhs, letter)?;
                if rests.iter().any(|&rest| self.is_nullable(rest)) {
                    derivatives = self.derive_sequence(rhs, letter)?;
                }
                derivatives.extend(rests.into_iter().map(|rest| self.build_fusion(rest, rhs)));
            }
            Sequence::Or(lhs, rhs) => {
                derivatives = self.derive_sequence(lhs, letter)?;
                derivatives.extend(self.derive_sequence(rhs, letter)?);
            }
            Sequence::And(lhs, rhs) => {
                for (lhs_rest, rhs_rest) in self.derive_pair(lhs, rhs, letter)? {
                    derivatives.push(self.build_and(lhs_rest, rhs_rest));
                }
                for (finished, other) in [(lhs, rhs), (rhs, lhs)] {
                    if self.is_nullable(finished) {
                        derivatives.extend(self.derive_sequence(other, letter)?);
                    }
                }
            }
            Sequence::Intersect(lhs, rhs) => {
                for (lhs_rest, rhs_rest) in self.derive_pair(lhs, rhs, letter)? {
                    derivatives.push(self.build_intersect(lhs_rest, rhs_rest)?);
                }
            }
            Sequence::Repeat(body, counts) => {
                let later_repetitions = self.build_repeat(body, counts.decrement());
                for rest in self.derive_sequence(body, letter)? {
                    derivatives.push(self.build_concat(rest, later_repetitions));
                }
            }
        }
        self.steps.add_steps(1 + derivatives.len())?;
        derivatives.retain(|&derivative| derivative != NEVER);
        derivatives.sort_unstable();
        derivatives.dedup();
        Ok(derivatives)
    }

    /// Returns the Cartesian product of the derivatives of `lhs` and of `rhs`.
    fn derive_pair(
        &mut self,
        lhs: SequenceId,
        rhs: SequenceId,
        letter: &mut Letter,
    ) -> LoweringResult<Vec<(SequenceId, SequenceId)>> {
        let lhs_rests = self.derive_sequence(lhs, letter)?;
        if lhs_rests.is_empty() {
            return Ok(Vec::new());
        }
        let rhs_rests = self.derive_sequence(rhs, letter)?;
        self.steps.add_steps(lhs_rests.len() * rhs_rests.len())?;
        Ok(lhs_rests.iter().flat_map(|&lhs| rhs_rests.iter().map(move |&rhs| (lhs, rhs))).collect())
    }

    /// Returns `true` if `lhs` and `rhs` have nonempty matches of the same length, by a search of their product.
    fn has_common_length(&mut self, lhs: SequenceId, rhs: SequenceId) -> LoweringResult<bool> {
        let mut predecessors = FxHashMap::from_iter([((lhs, rhs), None)]);
        let mut worklist = vec![(lhs, rhs)];
        while let Some(pair) = worklist.pop() {
            let known_result = self.common_lengths.get(&pair).copied();
            let successors = match known_result {
                Some(_) => Vec::new(),
                None => self.derive_pair(pair.0, pair.1, &mut Letter::Top)?,
            };
            if known_result == Some(true)
                || successors.iter().any(|&(lhs, rhs)| self.is_nullable(lhs) && self.is_nullable(rhs))
            {
                let path = std::iter::successors(Some(pair), |pair| predecessors[pair]);
                self.common_lengths.extend(path.map(|pair| (pair, true)));
                return Ok(true);
            }
            for successor in successors {
                predecessors.entry(successor).or_insert_with(|| {
                    worklist.push(successor);
                    Some(pair)
                });
            }
        }
        self.common_lengths.extend(predecessors.into_keys().map(|pair| (pair, false)));
        Ok(false)
    }

    /// Returns `true` if `sequence` starts with `##[min:$]`, so that it can still match after any finite trace.
    pub fn has_leading_unbounded_delay(&self, sequence: SequenceId) -> bool {
        match self.get_sequence(sequence) {
            Sequence::Concat(head, _) | Sequence::Fusion(head, _) => self.has_leading_unbounded_delay(head),
            Sequence::Repeat(body, counts) => body == ANY_TICK && counts.max.is_none(),
            _ => false,
        }
    }

    /// Returns `true` if `subset` is `superset` with a narrower range in its leading repetition, or the same range.
    pub fn is_subsumed_by(&self, subset: SequenceId, superset: SequenceId) -> bool {
        match (self.get_sequence(subset), self.get_sequence(superset)) {
            _ if subset == superset => true,
            (Sequence::Concat(head, tail), Sequence::Concat(other_head, other_tail))
            | (Sequence::Fusion(head, tail), Sequence::Fusion(other_head, other_tail)) => {
                tail == other_tail && self.is_subsumed_by(head, other_head)
            }
            (Sequence::Repeat(body, counts), Sequence::Repeat(other_body, other_counts)) => {
                body == other_body && other_counts.contains(counts)
            }
            _ => false,
        }
    }
}
