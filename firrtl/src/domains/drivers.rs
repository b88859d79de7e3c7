//! Tracks the last connect of each leaf, so that an overwritten connect constrains no domain.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::unifier::{Unifier, Variable};
use crate::ir::OpId;

/// The index of a leaf in a [`LeafTable`].
pub(super) type LeafId = usize;

/// The value that `connect` last gave to a leaf.
#[derive(Clone, Copy)]
pub(super) struct Driver {
    pub source: LeafId,
    pub connect: OpId,
}

/// Maps leaves to their drivers. `None` stands for an undriven or invalidated leaf.
type DriverMap = IndexMap<LeafId, Option<Driver>, FxBuildHasher>;

/// An open `when` or `match` arm.
struct ConditionalBlock {
    op: OpId,
    /// The domain of the conjunction of this block's condition and the enclosing ones.
    condition: Option<Variable>,
    /// The first leaf that is declared in the block.
    first_leaf: LeafId,
    /// The earlier driver of each outer leaf that the current branch drives.
    outer_drivers: DriverMap,
    /// The drivers at the end of the first branch, once the `else` branch is open.
    then_drivers: DriverMap,
}

/// The domain and the current driver of each leaf of a module.
#[derive(Default)]
pub(super) struct LeafTable {
    domains: Vec<Option<Variable>>,
    drivers: Vec<Option<Driver>>,
    blocks: Vec<ConditionalBlock>,
}

impl LeafTable {
    pub fn get_leaf_count(&self) -> usize {
        self.domains.len()
    }

    /// Appends an undriven leaf in `domain`, which is `None` for a constant.
    pub fn add_leaf(&mut self, domain: Option<Variable>) -> LeafId {
        self.domains.push(domain);
        self.drivers.push(None);
        self.domains.len() - 1
    }

    pub fn get_domain(&self, leaf: LeafId) -> Option<Variable> {
        self.domains[leaf]
    }

    pub fn is_driven(&self, leaf: LeafId) -> bool {
        self.drivers[leaf].is_some()
    }

    /// Returns the domain of the condition under which the current statement executes.
    pub fn get_condition(&self) -> Option<Variable> {
        self.blocks.last().and_then(|block| block.condition)
    }

    pub fn get_driver(&self, sink: LeafId) -> Option<Driver> {
        self.drivers[sink]
    }

    pub fn set_driver(&mut self, sink: LeafId, driver: Option<Driver>) {
        let previous = std::mem::replace(&mut self.drivers[sink], driver);
        if let Some(block) = self.blocks.last_mut()
            && sink < block.first_leaf
        {
            block.outer_drivers.entry(sink).or_insert(previous);
        }
    }

    /// Opens the block of `op`, whose own condition is in the domain `condition`.
    pub fn begin_block(&mut self, unifier: &mut Unifier<'_>, op: OpId, condition: Option<Variable>) {
        self.blocks.push(ConditionalBlock {
            op,
            condition: unifier.unify_domains(op, condition, self.get_condition()),
            first_leaf: self.get_leaf_count(),
            outer_drivers: DriverMap::default(),
            then_drivers: DriverMap::default(),
        });
    }

    pub fn begin_else(&mut self) {
        let block = self.blocks.last_mut().expect("an `else` follows a `when`");
        block.then_drivers = restore_drivers(&mut self.drivers, &mut block.outer_drivers);
    }

    /// Closes the innermost block, and merges the drivers of its branches.
    pub fn end_block(&mut self, unifier: &mut Unifier<'_>) {
        let mut block = self.blocks.pop().expect("the builder balances blocks");
        let last_drivers = restore_drivers(&mut self.drivers, &mut block.outer_drivers);
        let last_only_sinks = last_drivers.keys().filter(|&sink| !block.then_drivers.contains_key(sink));
        for &sink in block.then_drivers.keys().chain(last_only_sinks) {
            let get_driver = |drivers: &DriverMap| drivers.get(&sink).copied().unwrap_or(self.drivers[sink]);
            let branches = [get_driver(&last_drivers), get_driver(&block.then_drivers)];
            let driver = self.merge_drivers(unifier, block.op, block.condition, branches);
            self.set_driver(sink, driver);
        }
    }

    /// Returns the driver that selects one of `branches` by `condition`. As in lowering, no mux is needed if a branch
    /// is invalid or both are equal, and then the condition's domain is unconstrained.
    pub fn merge_drivers(
        &mut self,
        unifier: &mut Unifier<'_>,
        op: OpId,
        condition: Option<Variable>,
        branches: [Option<Driver>; 2],
    ) -> Option<Driver> {
        match branches {
            [Some(lhs), Some(rhs)] if lhs.source != rhs.source => {
                let connect = lhs.connect.max(rhs.connect);
                let data = unifier.unify_domains(connect, self.domains[lhs.source], self.domains[rhs.source]);
                Some(Driver { source: self.add_leaf(unifier.unify_domains(op, data, condition)), connect })
            }
            [lhs, rhs] => lhs.or(rhs),
        }
    }

    /// Unifies each leaf with its final driver, in the source order of the connects.
    pub fn unify_drivers(&self, unifier: &mut Unifier<'_>) {
        let mut drivers: Vec<(LeafId, Driver)> =
            self.drivers.iter().enumerate().filter_map(|(sink, &driver)| Some((sink, driver?))).collect();
        drivers.sort_by_key(|(_, driver)| driver.connect);
        for (sink, driver) in drivers {
            unifier.unify_domains(driver.connect, self.domains[sink], self.domains[driver.source]);
        }
    }
}

/// Moves `outer_drivers` back into `drivers`, and returns the drivers that they replace.
fn restore_drivers(drivers: &mut [Option<Driver>], outer_drivers: &mut DriverMap) -> DriverMap {
    outer_drivers.drain(..).map(|(sink, driver)| (sink, std::mem::replace(&mut drivers[sink], driver))).collect()
}
