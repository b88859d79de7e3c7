//! The declarations in scope, and random references into them.

use super::Generator;
use crate::circuit::{Expr, Root, Type};

/// An index in the order of evaluation. Inputs and registers are read at rank 0.
pub type Rank = u32;

/// The specification's flows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Source,
    Sink,
    Duplex,
}

/// A declaration that a reference can name.
#[derive(Clone)]
pub struct Signal {
    pub root: Root,
    pub ty: Type,
    pub flow: Flow,
    /// The rank of its sinks.
    pub rank: Rank,
    /// The rank at which its source leaves are read, or `None` if no leaf may be read.
    pub source_rank: Option<Rank>,
    /// The number of conditions that enclose its declaration.
    pub depth: usize,
    pub is_read: bool,
}

/// A reference to a signal, or to one of its fields or elements.
#[derive(Clone)]
pub struct Reference {
    pub expr: Expr,
    pub ty: Type,
    pub flow: Flow,
    /// The rank of its signal's sinks.
    pub rank: Rank,
}

impl Signal {
    /// Returns a signal that is read and driven at `rank`.
    pub fn new(root: Root, ty: Type, flow: Flow, rank: Rank) -> Self {
        Self { root, ty, flow, rank, source_rank: Some(rank), depth: 0, is_read: false }
    }

    /// Returns a reference to the whole signal.
    pub fn to_reference(&self) -> Reference {
        Reference { expr: Expr::Ref(self.root), ty: self.ty.clone(), flow: self.flow, rank: self.rank }
    }
}

impl Reference {
    fn child_count(&self) -> usize {
        match &self.ty {
            Type::Bundle(fields) => fields.len(),
            Type::Vector(_, length) => *length,
            _ => 0,
        }
    }

    fn into_child(self, index: usize) -> Reference {
        match &self.ty {
            Type::Bundle(fields) => {
                let flow = match (self.flow, fields[index].flip) {
                    (Flow::Source, true) => Flow::Sink,
                    (Flow::Sink, true) => Flow::Source,
                    (flow, _) => flow,
                };
                Reference { expr: Expr::Field(Box::new(self.expr), index), ty: fields[index].ty.clone(), flow, ..self }
            }
            Type::Vector(element, _) => {
                Reference { expr: Expr::Index(Box::new(self.expr), index), ty: Type::clone(element), ..self }
            }
            _ => self,
        }
    }

    /// Returns references to the fields or elements.
    pub fn get_children(&self) -> Vec<Reference> {
        (0..self.child_count()).map(|index| self.clone().into_child(index)).collect()
    }
}

impl Generator {
    /// Adds `signal` to the scope, and returns a reference to it.
    pub(super) fn declare_signal(&mut self, signal: Signal) -> Reference {
        let whole = signal.to_reference();
        self.state.signals.push(Signal { depth: self.state.guards.len(), ..signal });
        whole
    }

    /// Selects random members of `reference` until `stop` holds or a leaf is reached. Returns the result, and the
    /// highest rank of its dynamic indices.
    pub(super) fn choose_subreference(
        &mut self,
        mut reference: Reference,
        rank_limit: Rank,
        stop: &impl Fn(&Type) -> bool,
    ) -> (Reference, Rank) {
        let mut rank = 0;
        while reference.ty.is_aggregate() && !stop(&reference.ty) {
            let count = reference.child_count();
            reference = reference.into_child(self.rng.usize(..count));
            if self.roll_percent(30)
                && self.state.index_depth < 4
                && let Expr::Index(vector, _) = reference.expr
            {
                self.state.index_depth += 1;
                let index = self.generate_index(count, rank_limit);
                self.state.index_depth -= 1;
                rank = index.rank.max(rank);
                reference.expr = Expr::Access(Box::new([*vector, index.expr]));
            }
        }
        (reference, rank)
    }

    /// Returns a reference whose type satisfies `predicate` and whose rank is below `rank_limit`, and that rank. Unread
    /// signals are preferred.
    pub(super) fn choose_source(
        &mut self,
        rank_limit: Rank,
        predicate: &impl Fn(&Type) -> bool,
    ) -> Option<(Reference, Rank)> {
        for attempt in 0..8 {
            let index = self.rng.usize(..self.state.signals.len());
            let signal = &self.state.signals[index];
            let Some(source_rank) = signal.source_rank.filter(|&rank| rank < rank_limit) else { continue };
            if (signal.is_read && attempt == 0) || !signal.ty.contains(predicate) {
                continue;
            }
            let (reference, index_rank) = self.choose_subreference(signal.to_reference(), rank_limit, predicate);
            let rank = index_rank.max(if reference.flow == Flow::Sink { reference.rank } else { source_rank });
            if predicate(&reference.ty) && rank < rank_limit {
                self.state.signals[index].is_read = true;
                return Some((reference, rank));
            }
        }
        None
    }

    /// Returns a reference that has a leaf which may be driven under the enclosing conditions.
    pub(super) fn choose_sink(&mut self) -> Option<Reference> {
        for _ in 0..12 {
            let signal = &self.state.signals[self.rng.usize(..self.state.signals.len())];
            let is_reachable = self.state.guards[signal.depth..].iter().all(|&guard| guard < signal.rank);
            if !is_reachable || (signal.flow == Flow::Source && signal.ty.is_passive()) {
                continue;
            }
            let whole = signal.to_reference();
            let max_leaf_count = self.rng.usize(1..6);
            let rank_limit = whole.rank;
            let (reference, _) = self
                .choose_subreference(whole, rank_limit, &|ty| ty.leaf_count() <= max_leaf_count && max_leaf_count > 1);
            if reference.flow != Flow::Source || !reference.ty.is_passive() {
                return Some(reference);
            }
        }
        None
    }
}
