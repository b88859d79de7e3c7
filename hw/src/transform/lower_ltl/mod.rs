//! Lowers temporal assertions to monitor circuits, for back ends that only have registers and Boolean assertions.
//!
//! Each assertion becomes a formula in negation normal form ([`translate`]). The derivatives of the formula
//! ([`property`], [`sequence`]) are the states of an automaton ([`automaton`]) with one register each ([`monitor`]).

mod automaton;
mod error;
mod letter;
mod monitor;
mod property;
mod sequence;
mod translate;

use fircone_base::Diagnostic;

use self::automaton::{Automaton, Branching};
use self::error::LoweringError;
use self::property::PropertyPool;
use self::translate::{Polarity, PropertySpec, resolve_wires, translate_property};
use crate::{AssertionKind, ClockEdge, Module, Node, Origin, Register, Statement, StatementKind, Value};

/// Replaces each temporal assertion of `module` by monitor registers and a Boolean assertion with the same origin,
/// layer, guards and kind, and each [`Node::LtlPast`] by a register chain. `module` is raw or canonical, and becomes raw.
///
/// **The new registers must start at zero.** They are appended to [`Module::registers`].
///
/// The semantics are those of IEEE 1800, clause 16 and annex F, on finite traces. An attempt starts at every tick.
/// - An `assert` or `assume` fails at the first tick at which an attempt fails even if every Boolean holds at every
///   later tick. An attempt that has failed may fail again.
/// - A `cover` holds at each tick at which an attempt succeeds, vacuously or not. An attempt succeeds at most once.
/// - Liveness is not checked: a pending `s_eventually`, or any other strong obligation, never fails. A proof of the
///   Boolean assertion only shows that the property has no finite counterexample.
/// - A disable condition, or an enable of zero, resets the monitor asynchronously. At a tick, it is read like any other
///   operand: with the value that it has before the registers update.
/// - A property on both edges of a clock becomes two statements, one for each edge.
///
/// # Errors
/// A property has several clocks, spans several cycles without a clock, or exceeds a size limit. `module` is unchanged.
pub fn lower_temporal_assertions(module: &mut Module) -> Result<(), Diagnostic> {
    let is_ltl_node = |node: &Node| node.is_temporal() || matches!(node, Node::LtlPast(..));
    let ltl_values: Vec<Value> = module.nodes.keys().filter(|&value| is_ltl_node(&module.nodes[value])).collect();
    if ltl_values.is_empty() {
        return Ok(());
    }

    let compiled: Vec<Option<CompiledAssertion>> =
        module.statements.iter().map(|statement| compile_assertion(module, statement)).collect::<Result<_, _>>()?;
    for (statement, assertion) in std::mem::take(&mut module.statements).into_iter().zip(compiled) {
        match assertion {
            Some(assertion) => monitor::build_monitor(module, &statement, &assertion),
            None => module.statements.push(statement),
        }
    }
    for value in ltl_values {
        module.nodes[value] = match module.nodes[value] {
            Node::LtlPast(input, clock, cycles) => Node::Wire(build_register_chain(module, input, clock, cycles)),
            // No statement uses a temporal value any more.
            _ => Node::Constant(0),
        };
    }
    Ok(())
}

/// A temporal assertion, in the form from which its monitor is built.
struct CompiledAssertion {
    /// Rejects when an attempt of an `assert` or `assume` fails, or when an attempt of a `cover` succeeds.
    automaton: Automaton,
    clocking: Option<(Value, ClockEdge)>,
    disable_conditions: Vec<Value>,
}

/// Compiles `statement`, or returns `None` if it is not a temporal assertion.
fn compile_assertion(module: &Module, statement: &Statement) -> Result<Option<CompiledAssertion>, Diagnostic> {
    let StatementKind::Assertion { kind, .. } = statement.kind else { return Ok(None) };
    if !module.nodes[resolve_wires(module, statement.arguments[0])].is_temporal() {
        return Ok(None);
    }
    let (polarity, branching) = match kind {
        AssertionKind::Assert | AssertionKind::Assume => (Polarity::Positive, Branching::Universal),
        // An attempt succeeds when its negation fails.
        AssertionKind::Cover => (Polarity::Negative, Branching::Deterministic),
    };
    let spec = PropertySpec::from_statement(module, statement);
    let to_diagnostic = |error: LoweringError| error.to_diagnostic(module, statement, spec.body);
    let mut pool = PropertyPool::default();
    let (formula, clocking) = translate_property(module, &spec, polarity, &mut pool).map_err(to_diagnostic)?;
    let automaton = Automaton::from_formula(formula, branching, &mut pool).map_err(to_diagnostic)?;
    Ok(Some(CompiledAssertion { automaton, clocking, disable_conditions: spec.disable_conditions }))
}

/// Returns `input`, delayed by `cycles` rising edges of `clock`.
fn build_register_chain(module: &mut Module, input: Value, clock: Value, cycles: u32) -> Value {
    let width = module.width(input);
    if width == 0 {
        return input;
    }
    let mut next = input;
    for _ in 0..cycles {
        let value = module.push_node(Node::Register(module.registers.next_key()), width, Origin::default());
        module.registers.push(Register {
            value,
            clock,
            next,
            reset: None,
            layer: None,
            keep: false,
            keep_declaration: false,
        });
        next = value;
    }
    next
}
