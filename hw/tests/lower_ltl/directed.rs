//! The forms that Chisel emits, the size of monitors, and the diagnostics.

use fircone_base::Code;
use fircone_hw::AssertionKind::{Assert, Assume, Cover};
use fircone_hw::ClockEdge::{Falling, Rising};
use fircone_hw::interpreter::Interpreter;
use fircone_hw::transform::lower_temporal_assertions;
use fircone_hw::{AssertionFlavor, AssertionKind, LayerId, Node, StatementKind, UNBOUNDED};

use crate::expression::BinaryOperator::{And, Concat, Implication, Intersect, Or, Until};
use crate::expression::Expression;
use crate::expression::UnaryOperator::{Delay, Eventually, GotoRepeat, Not, Repeat};
use crate::testbench::{Stimulus, Testbench, find_reported_ticks};

const A: Expression = Expression::Input(0);
const B: Expression = Expression::Input(1);
const C: Expression = Expression::Input(2);

/// `lhs ##[min:min+extra] rhs`.
fn build_delay(lhs: Expression, min: u32, extra: u32, rhs: Expression) -> Expression {
    lhs.apply_binary(Concat, rhs.apply_unary(Delay(min, extra)))
}

/// `antecedent |=> consequent`, as Chisel emits it.
fn build_next_implication(antecedent: Expression, consequent: Expression) -> Expression {
    build_delay(antecedent, 1, 0, Expression::Constant(true)).apply_binary(Implication, consequent)
}

fn build_testbench(kind: AssertionKind, property: &Expression) -> Testbench {
    let mut testbench = Testbench::new(64);
    testbench.add_clocked_assertion(kind, Rising, property);
    testbench
}

/// Returns the reported ticks. Each word of `trace` is a tick, and lists the inputs among `a`, `b` and `c` that are 1.
fn run_trace(testbench: Testbench, trace: &str) -> Vec<usize> {
    let parse_tick = |word: &str| Stimulus {
        letter: word.chars().filter_map(|name| "abc".find(name)).map(|index| 1 << index).sum(),
        ..Stimulus::default()
    };
    let stimuli: Vec<Stimulus> = trace.split(' ').map(parse_tick).collect();
    find_reported_ticks(&testbench.into_design(), Rising, &stimuli)
}

fn count_registers(kind: AssertionKind, property: &Expression) -> usize {
    let mut module = build_testbench(kind, property).module;
    lower_temporal_assertions(&mut module).unwrap();
    module.registers.len()
}

#[track_caller]
fn assert_diagnostic(mut testbench: Testbench, code: Code, operator: &str, reason: &str) {
    let nodes = testbench.module.nodes.clone();
    let error = lower_temporal_assertions(&mut testbench.module).unwrap_err();
    assert_eq!(error.code, code);
    assert_eq!(
        error.message,
        format!("cannot lower `{operator}` in the assertion `label` at Top.scala 12:3: {reason}")
    );
    assert!(testbench.module.nodes == nodes, "the module must be unchanged");
}

#[test]
fn common_properties_report_at_the_expected_ticks() {
    let response = A.apply_binary(Implication, B.apply_unary(Delay(1, 2)));
    let second_match = build_delay(B.apply_unary(GotoRepeat(2, 0)), 1, 0, C);
    let unequal_lengths = B.apply_unary(Repeat(2, 0)).apply_binary(Intersect, B.apply_unary(Repeat(3, 0)));
    let cases: [(AssertionKind, Expression, &str, &[usize]); 12] = [
        (Assert, A.apply_binary(Implication, B), "ab - a b", &[2]),
        (Assume, build_next_implication(A, B), "a ab - b", &[2]),
        (Assert, response.clone(), "a a - b a - - - b", &[7]),
        (Assert, response, "a ab - - -", &[4]),
        (Assert, A.apply_binary(Implication, B.apply_unary(Eventually)), "a - - - -", &[]),
        (Assert, A.apply_binary(Implication, B.apply_unary(Delay(1, UNBOUNDED))), "a - - - -", &[]),
        (Assert, A.apply_binary(Implication, B.apply_binary(Until, C)), "ab b c ab b -", &[5]),
        (Assert, build_next_implication(A, second_match), "a b - b c a b b -", &[8]),
        (Assert, build_delay(A, 1, 0, B).apply_unary(Not), "a - b a b", &[4]),
        (Assert, A.apply_binary(Implication, unequal_lengths), "- ab b b", &[1]),
        (Cover, build_delay(A, 1, 2, B), "a b b b a - b", &[1, 6]),
        (Cover, build_delay(A.apply_unary(Repeat(0, 1)), 1, 0, B), "b - a b", &[0, 3]),
    ];
    for (kind, property, trace, expected) in cases {
        assert_eq!(run_trace(build_testbench(kind, &property), trace), expected, "{property:?} on `{trace}`");
    }
}

#[test]
fn past_becomes_a_register_chain() {
    let mut testbench = Testbench::new(3);
    let past = testbench.add_node(Node::LtlPast(testbench.inputs[1], testbench.clock, 2));
    let implication = testbench.add_node(Node::LtlImplication(testbench.inputs[0], past));
    let property = testbench.add_node(Node::LtlClock(implication, testbench.clock, Rising));
    testbench.add_assertion(Assert, property);
    assert_eq!(run_trace(testbench, "a b - a ab a a"), [0, 4, 5]);
}

#[test]
fn unclocked_boolean_property_becomes_an_unclocked_assertion() {
    let mut testbench = Testbench::new(3);
    let implication = testbench.add_expression(&A.apply_binary(Implication, B));
    let property = testbench.add_node(Node::LtlDisable(implication, testbench.disable));
    testbench.add_assertion(Assert, property);
    let design = testbench.into_design();
    let mut interpreter = Interpreter::new(&design, design.find_module("Top").unwrap()).unwrap();
    for (name, level) in [("enable", true), ("disable", true), ("input0", true), ("disable", false)] {
        assert_eq!(interpreter.outcome(), None);
        interpreter.poke(name, &level.into());
        interpreter.settle_logic();
    }
    assert!(interpreter.outcome().is_some());
}

#[test]
fn statement_keeps_its_origin_layer_guards_and_kind() {
    let mut module = build_testbench(Assume, &build_next_implication(A, B)).module;
    let guards = vec![module.texts.add_string("GUARD")];
    let make_kind =
        |flavor| StatementKind::Assertion { kind: Assume, flavor, message: Vec::new(), guards: guards.clone() };
    let layer = Some(LayerId::from_u32(0));
    let origin = module.statements[0].origin;
    module.statements[0].kind = make_kind(AssertionFlavor::Property);
    module.statements[0].layer = layer;
    lower_temporal_assertions(&mut module).unwrap();
    let [statement] = &module.statements[..] else { panic!("expected 1 statement, found {:?}", module.statements) };
    assert_eq!((statement.origin, statement.layer), (origin, layer));
    assert_eq!(statement.kind, make_kind(AssertionFlavor::Concurrent));
    assert!(module.registers.values().all(|register| register.layer == layer && !register.keep));
}

#[test]
fn monitors_have_linear_size() {
    assert_eq!(count_registers(Assert, &A.apply_binary(Implication, B.apply_unary(Delay(1000, 0)))), 1000);
    assert_eq!(count_registers(Assert, &A.apply_binary(Implication, B.apply_unary(Delay(1, 999)))), 1000);
    assert_eq!(count_registers(Assert, &build_delay(A, 1, 999, B).apply_binary(Implication, C)), 1000);
    assert_eq!(count_registers(Cover, &build_delay(A, 1, 999, B)), 1000);
    assert_eq!(count_registers(Assert, &build_delay(build_delay(A, 1, UNBOUNDED, B), 1000, 0, C)), 0);
    let conjuncts =
        (1..32).map(|index| build_next_implication(Expression::Input(index), Expression::Input(index + 32)));
    let conjunction = conjuncts.reduce(|lhs, rhs| lhs.apply_binary(And, rhs)).unwrap();
    assert_eq!(count_registers(Assert, &A.apply_binary(Implication, conjunction)), 31);
}

#[test]
fn consecutive_delay_ranges_have_polynomial_size() {
    let sequence = build_delay(build_delay(A, 1, 29, B), 1, 29, C);
    for kind in [Assert, Cover] {
        let register_count = count_registers(kind, &sequence);
        assert!(register_count <= 30 * 30 * 2, "{kind:?} has {register_count} registers");
    }
}

#[test]
fn several_clocks_or_no_clock_are_unsupported() {
    let mut testbench = Testbench::new(3);
    let consequent = testbench.add_node(Node::LtlClock(testbench.inputs[1], testbench.clock, Falling));
    let implication = testbench.add_node(Node::LtlImplication(testbench.inputs[0], consequent));
    let property = testbench.add_node(Node::LtlClock(implication, testbench.clock, Rising));
    testbench.add_assertion(Assert, property);
    assert_diagnostic(testbench, Code::Unsupported, "ltl.clock", "the property has several clocks");

    let mut testbench = Testbench::new(3);
    let property = testbench.add_expression(&build_next_implication(A, B));
    testbench.add_assertion(Assert, property);
    assert_diagnostic(testbench, Code::Unsupported, "ltl.delay", "the property has no clock");
}

#[test]
fn oversized_properties_exceed_a_limit() {
    let testbench = build_testbench(Assert, &B.apply_unary(Delay(1 << 30, 0)));
    assert_diagnostic(testbench, Code::Limit, "ltl.delay", "the monitor needs more than 100000 states");

    let disjuncts =
        (0..32).map(|index| Expression::Input(index).apply_unary(Not).apply_binary(And, Expression::Input(index + 32)));
    let testbench = build_testbench(Assert, &disjuncts.reduce(|lhs, rhs| lhs.apply_binary(Or, rhs)).unwrap());
    assert_diagnostic(testbench, Code::Limit, "ltl.or", "the monitor takes more than 10000000 steps to construct");

    let nest_delays = |depth| (0..depth).fold(A, |operand, _| operand.apply_unary(Delay(1, 0)));
    assert_eq!(count_registers(Assert, &nest_delays(500)), 500);
    let testbench = build_testbench(Assert, &nest_delays(501));
    assert_diagnostic(testbench, Code::Limit, "ltl.delay", "operations nest more than 500 deep");
}
