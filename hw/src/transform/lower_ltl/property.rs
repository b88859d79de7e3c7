//! Properties as formulas over obligations, and their derivatives: the transition function of an alternating automaton.
//!
//! A formula only has to detect failure on a finite trace, so strong and weak operators coincide. The constructors
//! maintain one invariant: every obligation holds on a trace of [`Letter::Top`]. An attempt has therefore failed exactly
//! if its formula is false.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::error::LoweringResult;
use super::letter::Letter;
use super::sequence::{SequenceId, SequencePool, has_nonempty_match};

/// An index into [`PropertyPool::formulas`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FormulaId(u32);

/// An elementary property, which starts at the next letter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obligation {
    /// `sequence |-> formula`: the formula holds from the last tick of every nonempty match.
    Implication(SequenceId, FormulaId),
    /// `sequence #-# formula`: the formula holds from the last tick of some nonempty match.
    FollowedBy(SequenceId, FormulaId),
    /// `lhs until rhs`.
    Until(FormulaId, FormulaId),
    /// The dual of `Until`: `rhs` holds up to and including a tick at which `lhs` holds.
    Release(FormulaId, FormulaId),
}

/// A disjunction of obligations.
type Clause = BTreeSet<Obligation>;

/// A conjunction of clauses. An empty clause is always the only one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Formula(BTreeSet<Clause>);

impl Formula {
    pub fn from_constant(is_true: bool) -> Formula {
        Formula(if is_true { BTreeSet::new() } else { BTreeSet::from([Clause::new()]) })
    }

    fn from_obligation(obligation: Obligation) -> Formula {
        Formula(BTreeSet::from([Clause::from([obligation])]))
    }

    pub fn is_true(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_false(&self) -> bool {
        self.0.first().is_some_and(Clause::is_empty)
    }

    /// Returns the only obligation, or `None` if there is not exactly one.
    pub fn as_obligation(&self) -> Option<Obligation> {
        if self.count_obligations() == 1 { self.0.first()?.first().copied() } else { None }
    }

    /// Returns a formula for each clause.
    pub fn into_conjuncts(self) -> Vec<Formula> {
        self.0.into_iter().map(|clause| Formula(BTreeSet::from([clause]))).collect()
    }

    fn count_obligations(&self) -> usize {
        self.0.iter().map(Clause::len).sum()
    }
}

/// The sequences and the nested formulas of one assertion.
#[derive(Default)]
pub struct PropertyPool {
    pub sequences: SequencePool,
    formulas: IndexSet<Formula, FxBuildHasher>,
}

impl PropertyPool {
    pub fn intern_formula(&mut self, formula: Formula) -> FormulaId {
        FormulaId(self.formulas.insert_full(formula).0 as u32)
    }

    pub fn get_formula(&self, id: FormulaId) -> &Formula {
        &self.formulas[id.0 as usize]
    }

    /// Returns `obligation` as a formula, which is a constant if no trace can change its result.
    pub fn build_obligation(&self, obligation: Obligation) -> Formula {
        let is_true = |id| self.get_formula(id).is_true();
        let is_false = |id| self.get_formula(id).is_false();
        match obligation {
            Obligation::Implication(sequence, body) if !has_nonempty_match(sequence) || is_true(body) => {
                Formula::from_constant(true)
            }
            Obligation::FollowedBy(sequence, body) if !has_nonempty_match(sequence) || is_false(body) => {
                Formula::from_constant(false)
            }
            Obligation::FollowedBy(sequence, _) if self.sequences.has_leading_unbounded_delay(sequence) => {
                Formula::from_constant(true)
            }
            Obligation::Until(lhs, rhs) if is_true(lhs) || is_true(rhs) => Formula::from_constant(true),
            Obligation::Until(lhs, rhs) if is_false(lhs) => self.get_formula(rhs).clone(),
            Obligation::Release(lhs, rhs) if is_false(lhs) || is_false(rhs) => Formula::from_constant(false),
            _ => Formula::from_obligation(obligation),
        }
    }

    pub fn build_and(&mut self, mut lhs: Formula, rhs: Formula) -> LoweringResult<Formula> {
        if lhs.is_false() || rhs.is_false() {
            return Ok(Formula::from_constant(false));
        }
        self.sequences.steps.add_steps(rhs.count_obligations())?;
        lhs.0.extend(rhs.0);
        Ok(lhs)
    }

    pub fn build_or(&mut self, lhs: Formula, rhs: Formula) -> LoweringResult<Formula> {
        if lhs.is_false() || rhs.is_false() {
            return Ok(if lhs.is_false() { rhs } else { lhs });
        }
        let mut clauses = BTreeSet::new();
        for lhs_clause in &lhs.0 {
            for rhs_clause in &rhs.0 {
                self.sequences.steps.add_steps(lhs_clause.len() * rhs_clause.len())?;
                // An obligation is redundant in a disjunction if it implies another.
                let mut clause = lhs_clause.clone();
                clause.retain(|&obligation| !self.implies_clause(obligation, rhs_clause));
                let rest: Vec<Obligation> =
                    rhs_clause.iter().copied().filter(|&other| !self.implies_clause(other, &clause)).collect();
                clause.extend(rest);
                clauses.insert(clause);
            }
        }
        self.remove_subsumed_clauses(Formula(clauses))
    }

    /// Returns `formula` without the clauses that another clause implies.
    pub fn remove_subsumed_clauses(&mut self, formula: Formula) -> LoweringResult<Formula> {
        if formula.0.len() < 2 {
            return Ok(formula);
        }
        self.sequences.steps.add_steps(formula.count_obligations().saturating_pow(2))?;
        let implies = |lhs: &Clause, rhs: &Clause| lhs.iter().all(|&obligation| self.implies_clause(obligation, rhs));
        let mut clauses = BTreeSet::new();
        for clause in formula.0 {
            if !clauses.iter().any(|other| implies(other, &clause)) {
                clauses.retain(|other| !implies(&clause, other));
                clauses.insert(clause);
            }
        }
        Ok(Formula(clauses))
    }

    /// Returns `true` if a syntactic test shows that `premise` implies an obligation of `clause`.
    fn implies_clause(&self, premise: Obligation, clause: &Clause) -> bool {
        clause.iter().any(|&conclusion| match (premise, conclusion) {
            (Obligation::FollowedBy(subset, body), Obligation::FollowedBy(superset, other_body))
            | (Obligation::Implication(superset, body), Obligation::Implication(subset, other_body)) => {
                body == other_body && self.sequences.is_subsumed_by(subset, superset)
            }
            _ => premise == conclusion,
        })
    }

    /// Returns the formula that must hold after `letter` for `formula` to hold from `letter`.
    pub fn derive_formula(&mut self, formula: &Formula, letter: &mut Letter) -> LoweringResult<Formula> {
        let mut conjunction = Formula::from_constant(true);
        for clause in &formula.0 {
            let mut disjunction = Formula::from_constant(false);
            for &obligation in clause {
                let derivative = self.derive_obligation(obligation, letter)?;
                disjunction = self.build_or(disjunction, derivative)?;
                if disjunction.is_true() {
                    break;
                }
            }
            conjunction = self.build_and(conjunction, disjunction)?;
            if conjunction.is_false() {
                break;
            }
        }
        Ok(conjunction)
    }

    fn derive_nested_formula(&mut self, id: FormulaId, letter: &mut Letter) -> LoweringResult<Formula> {
        let formula = self.get_formula(id).clone();
        self.sequences.steps.add_steps(formula.count_obligations())?;
        self.derive_formula(&formula, letter)
    }

    /// Returns the implications that remain of `antecedent |-> consequent` after `letter`, and whether a match of
    /// `antecedent` ends at `letter`.
    pub fn derive_antecedent(
        &mut self,
        antecedent: SequenceId,
        consequent: FormulaId,
        letter: &mut Letter,
    ) -> LoweringResult<(Formula, bool)> {
        let rests = self.sequences.derive_sequence(antecedent, letter)?;
        let mut pending = Formula::from_constant(true);
        for &rest in &rests {
            pending = self.build_and(pending, self.build_obligation(Obligation::Implication(rest, consequent)))?;
        }
        Ok((pending, rests.iter().any(|&rest| self.sequences.is_nullable(rest))))
    }

    fn derive_obligation(&mut self, obligation: Obligation, letter: &mut Letter) -> LoweringResult<Formula> {
        match obligation {
            Obligation::Implication(antecedent, consequent) => {
                let (pending, has_match) = self.derive_antecedent(antecedent, consequent, letter)?;
                if !has_match {
                    return Ok(pending);
                }
                let started = self.derive_nested_formula(consequent, letter)?;
                self.build_and(pending, started)
            }
            Obligation::FollowedBy(sequence, body) => {
                let rests = self.sequences.derive_sequence(sequence, letter)?;
                let mut derivative = Formula::from_constant(false);
                if rests.iter().any(|&rest| self.sequences.is_nullable(rest)) {
                    derivative = self.derive_nested_formula(body, letter)?;
                }
                for rest in rests {
                    derivative =
                        self.build_or(derivative, self.build_obligation(Obligation::FollowedBy(rest, body)))?;
                }
                Ok(derivative)
            }
            Obligation::Until(lhs, rhs) => {
                let lhs = self.derive_nested_formula(lhs, letter)?;
                let rhs = self.derive_nested_formula(rhs, letter)?;
                let postponed = self.build_and(lhs, Formula::from_obligation(obligation))?;
                self.build_or(rhs, postponed)
            }
            Obligation::Release(lhs, rhs) => {
                let lhs = self.derive_nested_formula(lhs, letter)?;
                let rhs = self.derive_nested_formula(rhs, letter)?;
                let released = self.build_or(lhs, Formula::from_obligation(obligation))?;
                self.build_and(rhs, released)
            }
        }
    }
}
