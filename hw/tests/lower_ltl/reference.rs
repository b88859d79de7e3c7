//! A direct evaluator of the trace semantics of IEEE 1800, annex F, which uses no automaton.

use crate::expression::{BinaryOperator, Expression, UnaryOperator};
use fircone_hw::UNBOUNDED;

/// The number of positions in a word, with its suffix. It exceeds the trace length plus the length of any match needed.
const POSITION_COUNT: usize = 64;

/// For each start position, the bit set of the exclusive end positions of the matches.
type Matches = [u64; POSITION_COUNT];

/// A finite prefix, followed by ⊤ forever or by ⊥ forever. Bit `i` of a letter is the value of input `i`.
#[derive(Clone, Copy)]
struct Word<'a> {
    prefix: &'a [u64],
    has_top_suffix: bool,
}

/// Returns, for the attempt that starts at each tick of `trace`, the tick at which its result becomes `result`.
pub fn find_decision_ticks(property: &Expression, trace: &[u64], result: bool) -> Vec<Option<usize>> {
    let mut decision_ticks = vec![None; trace.len()];
    for tick in 0..trace.len() {
        let results = Word { prefix: &trace[..=tick], has_top_suffix: !result }.evaluate_property(property);
        for start in (0..=tick).filter(|&start| results[start] == result) {
            decision_ticks[start].get_or_insert(tick);
        }
    }
    decision_ticks
}

fn iter_positions(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(position)
    })
}

fn unite_matches(lhs: &Matches, rhs: &Matches) -> Matches {
    std::array::from_fn(|start| lhs[start] | rhs[start])
}

fn remove_empty_matches(matches: &Matches) -> Matches {
    std::array::from_fn(|start| matches[start] & !(1 << start))
}

/// `lhs ##1 rhs`.
fn concatenate_matches(lhs: &Matches, rhs: &Matches) -> Matches {
    lhs.map(|ends| iter_positions(ends).fold(0, |set, end| set | rhs[end]))
}

/// `lhs ##0 rhs`.
fn fuse_matches(lhs: &Matches, rhs: &Matches) -> Matches {
    concatenate_matches(&remove_empty_matches(lhs).map(|ends| ends >> 1), &remove_empty_matches(rhs))
}

/// `body[*min:min+extra]`.
fn repeat_matches(body: &Matches, min: u32, extra: u32) -> Matches {
    let mut matches: Matches = std::array::from_fn(|start| 1 << start);
    for _ in 0..min {
        matches = concatenate_matches(body, &matches);
    }
    if extra == UNBOUNDED {
        for start in (0..POSITION_COUNT).rev() {
            matches[start] = iter_positions(body[start]).fold(matches[start], |set, end| set | matches[end]);
        }
        return matches;
    }
    for _ in 0..extra {
        matches = unite_matches(&matches, &concatenate_matches(body, &matches));
    }
    matches
}

impl Word<'_> {
    fn to_dual(self) -> Self {
        Word { has_top_suffix: !self.has_top_suffix, ..self }
    }

    fn match_boolean(self, boolean: &Expression, level: bool) -> Matches {
        std::array::from_fn(|start| {
            let is_satisfied = self.prefix.get(start).map_or(self.has_top_suffix, |letter| match *boolean {
                Expression::Constant(constant) => constant == level,
                Expression::Input(index) => (letter >> index & 1 == 1) == level,
                _ => panic!("expected a Boolean, found {boolean:?}"),
            });
            u64::from(is_satisfied) << start << 1
        })
    }

    fn match_ticks(self, min: u32, extra: u32) -> Matches {
        repeat_matches(&self.match_boolean(&Expression::Constant(true), true), min, extra)
    }

    fn match_sequence(self, sequence: &Expression) -> Matches {
        match sequence {
            Expression::Constant(_) | Expression::Input(_) => self.match_boolean(sequence, true),
            Expression::Unary(operator, operand) => {
                let matches = self.match_sequence(operand);
                let match_gap = || repeat_matches(&self.match_boolean(operand, false), 0, UNBOUNDED);
                let match_goto = |min, extra| repeat_matches(&concatenate_matches(&match_gap(), &matches), min, extra);
                match *operator {
                    UnaryOperator::Delay(min, extra) => concatenate_matches(&self.match_ticks(min, extra), &matches),
                    UnaryOperator::Repeat(min, extra) => repeat_matches(&matches, min, extra),
                    UnaryOperator::GotoRepeat(min, extra) => match_goto(min, extra),
                    UnaryOperator::NonConsecutiveRepeat(min, extra) => {
                        concatenate_matches(&match_goto(min, extra), &match_gap())
                    }
                    _ => panic!("expected a sequence, found {sequence:?}"),
                }
            }
            Expression::Binary(BinaryOperator::Concat, lhs, rhs) => self.match_concat(&self.match_sequence(lhs), rhs),
            Expression::Binary(operator, lhs, rhs) => {
                let lhs = self.match_sequence(lhs);
                let rhs = self.match_sequence(rhs);
                let select_from_first = |ends: u64, other: u64| ends & (other | other.wrapping_neg());
                std::array::from_fn(|start| match operator {
                    BinaryOperator::Or => lhs[start] | rhs[start],
                    BinaryOperator::Intersect => lhs[start] & rhs[start],
                    BinaryOperator::And => {
                        select_from_first(lhs[start], rhs[start]) | select_from_first(rhs[start], lhs[start])
                    }
                    _ => panic!("expected a sequence, found {sequence:?}"),
                })
            }
        }
    }

    /// `lhs ##[min:max] operand` if `rhs` is a delay of `operand`, and otherwise `lhs ##0 rhs`.
    fn match_concat(self, lhs: &Matches, rhs: &Expression) -> Matches {
        let (min, extra, operand) = match rhs {
            Expression::Unary(UnaryOperator::Delay(min, extra), operand) => (*min, *extra, &**operand),
            _ => (0, 0, rhs),
        };
        let operand = self.match_sequence(operand);
        let match_with_gap =
            |min, extra| concatenate_matches(lhs, &concatenate_matches(&self.match_ticks(min, extra), &operand));
        match (min, extra) {
            (0, 0) => fuse_matches(lhs, &operand),
            (0, UNBOUNDED) => unite_matches(&fuse_matches(lhs, &operand), &match_with_gap(0, UNBOUNDED)),
            (0, _) => unite_matches(&fuse_matches(lhs, &operand), &match_with_gap(0, extra - 1)),
            _ => match_with_gap(min - 1, extra),
        }
    }

    /// Returns whether `property` holds from each position of the prefix and, last, from any position of the suffix.
    fn evaluate_property(self, property: &Expression) -> Vec<bool> {
        let last = self.prefix.len();
        let starts = 0..=last;
        if property.is_sequence() {
            let matches = remove_empty_matches(&self.match_sequence(property));
            return starts.map(|start| matches[start] != 0).collect();
        }
        match property {
            Expression::Unary(UnaryOperator::Not, operand) => {
                self.to_dual().evaluate_property(operand).into_iter().map(|holds| !holds).collect()
            }
            Expression::Unary(UnaryOperator::Eventually, operand) => {
                let operand = self.evaluate_property(operand);
                starts.map(|start| operand[start..].contains(&true)).collect()
            }
            Expression::Unary(UnaryOperator::Delay(cycles, 0), operand) => {
                let operand = self.evaluate_property(operand);
                starts.map(|start| operand[last.min(start + *cycles as usize)]).collect()
            }
            Expression::Binary(BinaryOperator::Implication, antecedent, consequent) => {
                let matches = remove_empty_matches(&self.to_dual().match_sequence(antecedent));
                let consequent = self.evaluate_property(consequent);
                starts.map(|start| iter_positions(matches[start]).all(|end| consequent[last.min(end - 1)])).collect()
            }
            Expression::Binary(operator, lhs, rhs) => {
                let lhs = self.evaluate_property(lhs);
                let rhs = self.evaluate_property(rhs);
                let evaluate_from = |start: usize| match operator {
                    BinaryOperator::And => lhs[start] && rhs[start],
                    BinaryOperator::Or => lhs[start] || rhs[start],
                    BinaryOperator::Until => (start..=last).all(|tick| lhs[tick] || rhs[start..=tick].contains(&true)),
                    _ => panic!("expected a property, found {property:?}"),
                };
                starts.map(evaluate_from).collect()
            }
            _ => panic!("expected a property, found {property:?}"),
        }
    }
}
