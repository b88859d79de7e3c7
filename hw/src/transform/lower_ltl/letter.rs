//! Letters: the values of a property's Boolean operands at one tick.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Value;

/// The condition that the one-bit `value` is at `level`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Literal {
    pub value: Value,
    pub level: bool,
}

/// The input of one transition.
pub enum Letter<'a> {
    /// The letter ⊤ of IEEE 1800, annex F, which satisfies every Boolean. It represents the unknown future of a trace.
    Top,
    /// The letters that agree with an assignment.
    Assigned(&'a mut Assignment),
}

/// A path in a decision tree. An operand is assigned when it is first read, so only relevant operands cause a branch.
#[derive(Default)]
pub struct Assignment(IndexMap<Value, bool, FxBuildHasher>);

impl Assignment {
    /// Returns `true` if `literal` holds. Assigns `false` to its value if that is unassigned.
    pub fn evaluate_literal(&mut self, literal: Literal) -> bool {
        *self.0.entry(literal.value).or_insert(false) == literal.level
    }

    /// Returns the literals whose conjunction is the path condition.
    pub fn to_literals(&self) -> Vec<Literal> {
        self.0.iter().map(|(&value, &level)| Literal { value, level }).collect()
    }

    /// Backtracks to the next path of the decision tree. Returns `false` if there is none.
    pub fn advance_path(&mut self) -> bool {
        while let Some((value, level)) = self.0.pop() {
            if !level {
                self.0.insert(value, true);
                return true;
            }
        }
        false
    }
}
