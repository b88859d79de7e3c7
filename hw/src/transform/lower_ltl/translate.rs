//! Translates the temporal nodes of an assertion to a formula, by the derived forms of IEEE 1800, annex F.

use rustc_hash::FxHashMap;

use super::error::{LoweringError, LoweringResult, MAX_NESTING_DEPTH};
use super::letter::Literal;
use super::property::{Formula, FormulaId, Obligation, PropertyPool};
use super::sequence::{ANY_TICK, CountRange, NEVER, NO_TICK, SequenceId};
use crate::{ClockEdge, Module, Node, Statement, UNBOUNDED, Value};

/// Whether a property is translated as it is, or negated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Polarity {
    Positive,
    Negative,
}

impl Polarity {
    fn invert(self) -> Polarity {
        if self == Polarity::Positive { Polarity::Negative } else { Polarity::Positive }
    }
}

/// The `property_spec` of an assertion: its outermost clock and disable conditions, and the property inside them.
pub struct PropertySpec {
    clocking: Option<(Value, ClockEdge)>,
    pub disable_conditions: Vec<Value>,
    pub body: Value,
}

impl PropertySpec {
    /// Decomposes the property of the assertion `statement`. An inner clock overrides an outer one.
    pub fn from_statement(module: &Module, statement: &Statement) -> PropertySpec {
        let mut clocking = statement.clock.map(|clock| (resolve_wires(module, clock), ClockEdge::Rising));
        let mut disable_conditions = Vec::new();
        let mut body = statement.arguments[0];
        loop {
            body = match module.nodes[body] {
                Node::Wire(source) => source,
                Node::LtlClock(input, clock, edge) => {
                    clocking = Some((resolve_wires(module, clock), edge));
                    input
                }
                Node::LtlDisable(input, condition) => {
                    disable_conditions.push(condition);
                    input
                }
                _ => return PropertySpec { clocking, disable_conditions, body },
            };
        }
    }
}

/// Returns the first value that is not a [`Node::Wire`] on the chain of wires from `value`.
pub fn resolve_wires(module: &Module, mut value: Value) -> Value {
    while let Node::Wire(source) = module.nodes[value] {
        value = source;
    }
    value
}

/// Returns the formula of the body of `spec` in `polarity`, and its only clock.
pub fn translate_property(
    module: &Module,
    spec: &PropertySpec,
    polarity: Polarity,
    pool: &mut PropertyPool,
) -> LoweringResult<(Formula, Option<(Value, ClockEdge)>)> {
    let mut translator = Translator {
        module,
        pool,
        terms: FxHashMap::default(),
        formulas: FxHashMap::default(),
        clocking: spec.clocking,
        multicycle_operation: None,
    };
    translator.visit_value(spec.body, 0)?;
    if let (None, Some(operation)) = (translator.clocking, translator.multicycle_operation) {
        return Err(LoweringError::MissingClock(operation));
    }
    Ok((translator.translate_formula(spec.body, polarity)?, translator.clocking))
}

/// The result of visiting a value.
#[derive(Clone, Copy)]
struct Term {
    /// The translation of a Boolean or a sequence. `None` for a property.
    sequence: Option<SequenceId>,
    /// The height of the expression tree.
    height: usize,
}

struct Translator<'a> {
    module: &'a Module,
    pool: &'a mut PropertyPool,
    terms: FxHashMap<Value, Term>,
    formulas: FxHashMap<(Value, Polarity), FormulaId>,
    clocking: Option<(Value, ClockEdge)>,
    /// An operation that needs a clock.
    multicycle_operation: Option<Value>,
}

fn make_count_range(min: u32, extra: u32) -> CountRange {
    CountRange { min, max: (extra != UNBOUNDED).then(|| min.saturating_add(extra)) }
}

impl Translator<'_> {
    /// Checks the clocks and translates the sequences in `value`, which is nested in `depth` operations.
    fn visit_value(&mut self, value: Value, depth: usize) -> LoweringResult<Term> {
        let value = resolve_wires(self.module, value);
        let known_term = self.terms.get(&value).copied();
        if depth + known_term.map_or(0, |term| term.height) > MAX_NESTING_DEPTH {
            return Err(LoweringError::NestingLimit);
        }
        if let Some(term) = known_term {
            return Ok(term);
        }
        let mut operands = Vec::new();
        if self.module.nodes[value].is_temporal() {
            self.module.visit_operands(value, |operand| operands.push(operand));
        }
        let mut height = 0;
        for operand in operands {
            height = height.max(self.visit_value(operand, depth + 1)?.height + 1);
        }
        self.check_clocking(value)?;
        let term = Term { sequence: self.translate_sequence(value)?, height };
        self.terms.insert(value, term);
        Ok(term)
    }

    fn check_clocking(&mut self, value: Value) -> LoweringResult<()> {
        match self.module.nodes[value] {
            Node::LtlClock(_, clock, edge) => {
                let clocking = (resolve_wires(self.module, clock), edge);
                if *self.clocking.get_or_insert(clocking) != clocking {
                    return Err(LoweringError::MultipleClocks(value));
                }
            }
            Node::LtlDelay(..)
            | Node::LtlRepeat(..)
            | Node::LtlGotoRepeat(..)
            | Node::LtlNonConsecutiveRepeat(..)
            | Node::LtlUntil(..)
            | Node::LtlEventually(_) => self.multicycle_operation = Some(value),
            _ => {}
        }
        Ok(())
    }

    /// Returns the sequence of the visited `value`. Fails if it is a property.
    fn get_sequence(&self, value: Value) -> LoweringResult<SequenceId> {
        let value = resolve_wires(self.module, value);
        self.terms[&value].sequence.ok_or(LoweringError::OperandType(value))
    }

    /// Returns the sequence of `value`, whose operands have been visited, or `None` if it is a property.
    fn translate_sequence(&mut self, value: Value) -> LoweringResult<Option<SequenceId>> {
        let is_property = |operand| self.get_sequence(operand).is_err();
        let sequence = match self.module.nodes[value] {
            Node::LtlImplication(..) | Node::LtlUntil(..) | Node::LtlNot(_) | Node::LtlEventually(_) => {
                return Ok(None);
            }
            Node::LtlAnd(lhs, rhs) | Node::LtlOr(lhs, rhs) if is_property(lhs) || is_property(rhs) => return Ok(None),
            Node::LtlClock(input, ..) | Node::LtlDelay(input, _, 0) if is_property(input) => return Ok(None),
            Node::LtlDisable(..) => return Err(LoweringError::OperandType(value)),
            Node::LtlClock(input, ..) => self.get_sequence(input)?,
            Node::LtlAnd(lhs, rhs) => self.pool.sequences.build_and(self.get_sequence(lhs)?, self.get_sequence(rhs)?),
            Node::LtlOr(lhs, rhs) => self.pool.sequences.build_or(self.get_sequence(lhs)?, self.get_sequence(rhs)?),
            Node::LtlIntersect(lhs, rhs) => {
                self.pool.sequences.build_intersect(self.get_sequence(lhs)?, self.get_sequence(rhs)?)?
            }
            Node::LtlConcat(lhs, rhs) => self.translate_concat(lhs, rhs)?,
            Node::LtlDelay(input, min, extra) => {
                self.build_delay(make_count_range(min, extra), self.get_sequence(input)?)
            }
            Node::LtlRepeat(input, min, extra) => {
                self.pool.sequences.build_repeat(self.get_sequence(input)?, make_count_range(min, extra))
            }
            Node::LtlGotoRepeat(input, min, extra) => self.build_goto_repeat(input, make_count_range(min, extra))?,
            Node::LtlNonConsecutiveRepeat(input, min, extra) => {
                let matches = self.build_goto_repeat(input, make_count_range(min, extra))?;
                let tail = self.build_false_interval(input)?;
                self.pool.sequences.build_concat(matches, tail)
            }
            _ => self.translate_boolean(value, true)?,
        };
        Ok(Some(sequence))
    }

    /// Returns the sequence that matches one tick at which `value` is at `level`.
    fn translate_boolean(&mut self, value: Value, level: bool) -> LoweringResult<SequenceId> {
        let value = resolve_wires(self.module, value);
        match self.module.nodes[value] {
            Node::Constant(number) => Ok(if (number != 0) == level { ANY_TICK } else { NO_TICK }),
            node if node.is_temporal() => Err(LoweringError::OperandType(value)),
            _ => Ok(self.pool.sequences.build_boolean(Literal { value, level })),
        }
    }

    /// Translates `lhs ##0 rhs`, or `lhs ##[min:max] input` if `rhs` is a delay, as the SystemVerilog emitter does. The
    /// two readings of a delay differ if `lhs` admits an empty match.
    fn translate_concat(&mut self, lhs: Value, rhs: Value) -> LoweringResult<SequenceId> {
        let lhs = self.get_sequence(lhs)?;
        let Node::LtlDelay(input, min, extra) = self.module.nodes[resolve_wires(self.module, rhs)] else {
            return Ok(self.pool.sequences.build_fusion(lhs, self.get_sequence(rhs)?));
        };
        let input = self.get_sequence(input)?;
        let delays = make_count_range(min, extra);
        let overlapping = if min == 0 { self.pool.sequences.build_fusion(lhs, input) } else { NEVER };
        if delays.max == Some(0) {
            return Ok(overlapping);
        }
        let delayed = self.build_delay(delays.decrement(), input);
        let consecutive = self.pool.sequences.build_concat(lhs, delayed);
        Ok(self.pool.sequences.build_or(overlapping, consecutive))
    }

    /// Returns `1[*delays] ##1 sequence`.
    fn build_delay(&mut self, delays: CountRange, sequence: SequenceId) -> SequenceId {
        let ticks = self.pool.sequences.build_repeat(ANY_TICK, delays);
        self.pool.sequences.build_concat(ticks, sequence)
    }

    /// Returns `!value[*0:$]`.
    fn build_false_interval(&mut self, value: Value) -> LoweringResult<SequenceId> {
        let is_false = self.translate_boolean(value, false)?;
        Ok(self.pool.sequences.build_repeat(is_false, CountRange { min: 0, max: None }))
    }

    /// Returns `(!value[*0:$] ##1 value)[*counts]`.
    fn build_goto_repeat(&mut self, value: Value, counts: CountRange) -> LoweringResult<SequenceId> {
        let interval = self.build_false_interval(value)?;
        let next_match = self.pool.sequences.build_concat(interval, self.get_sequence(value)?);
        Ok(self.pool.sequences.build_repeat(next_match, counts))
    }

    fn translate_formula(&mut self, value: Value, polarity: Polarity) -> LoweringResult<Formula> {
        let id = self.translate_operand(value, polarity)?;
        Ok(self.pool.get_formula(id).clone())
    }

    /// Returns the interned formula of the visited `value` in `polarity`.
    fn translate_operand(&mut self, value: Value, polarity: Polarity) -> LoweringResult<FormulaId> {
        let value = resolve_wires(self.module, value);
        if let Some(&id) = self.formulas.get(&(value, polarity)) {
            return Ok(id);
        }
        let formula = self.translate_property_operation(value, polarity)?;
        let id = self.pool.intern_formula(formula);
        self.formulas.insert((value, polarity), id);
        Ok(id)
    }

    fn translate_property_operation(&mut self, value: Value, polarity: Polarity) -> LoweringResult<Formula> {
        let is_positive = polarity == Polarity::Positive;
        if let Ok(sequence) = self.get_sequence(value) {
            let body = self.pool.intern_formula(Formula::from_constant(is_positive));
            let make_obligation = if is_positive { Obligation::FollowedBy } else { Obligation::Implication };
            return Ok(self.pool.build_obligation(make_obligation(sequence, body)));
        }
        let obligation = match self.module.nodes[value] {
            Node::LtlClock(input, ..) => return self.translate_formula(input, polarity),
            Node::LtlNot(input) => return self.translate_formula(input, polarity.invert()),
            node @ (Node::LtlAnd(lhs, rhs) | Node::LtlOr(lhs, rhs)) => {
                let lhs = self.translate_formula(lhs, polarity)?;
                let rhs = self.translate_formula(rhs, polarity)?;
                let is_conjunction = matches!(node, Node::LtlAnd(..)) == is_positive;
                return if is_conjunction { self.pool.build_and(lhs, rhs) } else { self.pool.build_or(lhs, rhs) };
            }
            Node::LtlImplication(antecedent, consequent) => {
                let make_obligation = if is_positive { Obligation::Implication } else { Obligation::FollowedBy };
                make_obligation(self.get_sequence(antecedent)?, self.translate_operand(consequent, polarity)?)
            }
            Node::LtlUntil(lhs, rhs) => {
                let make_obligation = if is_positive { Obligation::Until } else { Obligation::Release };
                make_obligation(self.translate_operand(lhs, polarity)?, self.translate_operand(rhs, polarity)?)
            }
            // `nexttime [cycles] input`, which is its own dual.
            Node::LtlDelay(input, cycles, _) => {
                let ticks = self.build_delay(make_count_range(cycles, 0), ANY_TICK);
                Obligation::FollowedBy(ticks, self.translate_operand(input, polarity)?)
            }
            Node::LtlEventually(input) => {
                let input = self.translate_operand(input, polarity)?;
                if is_positive {
                    // After any finite trace, `input` can still hold, unless it never can.
                    return Ok(Formula::from_constant(!self.pool.get_formula(input).is_false()));
                }
                Obligation::Until(input, self.pool.intern_formula(Formula::from_constant(false)))
            }
            node => unreachable!("`{}` is not a property", node.mnemonic()),
        };
        Ok(self.pool.build_obligation(obligation))
    }
}
