//! Compares last-connect resolution with sequential execution of the same statements.

use cranelift_entity::EntityRef;

use super::*;

/// A statement in a program with one sink. The statement at index `i` uses input bit `i` as its condition or guard,
/// and a connect drives the constant `i`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum TestStatement {
    Connect,
    GuardedConnect,
    Invalidate,
    When,
    Else,
    End,
}
use TestStatement::{Connect, Else, End, GuardedConnect, Invalidate, When};

const SINK_WIDTH: u32 = 8;

struct ResolvedProgram {
    builder: RawBuilder,
    resolver: LastConnectResolver,
    driver: Driver,
}

fn resolve_program(program: &[TestStatement]) -> ResolvedProgram {
    let mut builder = RawBuilder::default();
    let mut resolver = LastConnectResolver::new(&mut builder);
    let target = builder.build_placeholder(SINK_WIDTH, StringId::EMPTY);
    let sink = resolver.add_sink(target, ROOT_BLOCK, Driver::new_undriven(), OpId::new(0));
    for (index, statement) in program.iter().enumerate() {
        let op = OpId::new(index);
        let input = builder.push_node(Node::Input(index as u32), 1);
        let constant = Driver::Value(builder.build_integer(SINK_WIDTH, index as u64));
        match statement {
            Connect => resolver.drive_sink(sink, constant, None, op, &mut builder),
            GuardedConnect => resolver.drive_sink(sink, constant, Some(input), op, &mut builder),
            Invalidate => resolver.drive_sink(sink, Driver::Invalid, None, op, &mut builder),
            When => resolver.when_tree.begin_when(input, op),
            Else => resolver.when_tree.begin_else(),
            End => resolver.when_tree.end_block(),
        }
    }
    let driver = resolver.resolve_driver(sink, &mut builder);
    ResolvedProgram { builder, resolver, driver }
}

/// Returns the index of the last statement of `program` that drives the sink when the input bits are `inputs`.
fn find_last_connect(program: &[TestStatement], inputs: u64) -> Option<usize> {
    let mut branch_conditions: Vec<bool> = Vec::new();
    let mut last_connect = None;
    for (index, statement) in program.iter().enumerate() {
        let input = inputs >> index & 1 == 1;
        let is_reached = !branch_conditions.contains(&false);
        match statement {
            Connect | Invalidate if is_reached => last_connect = Some(index),
            GuardedConnect if is_reached && input => last_connect = Some(index),
            Connect | Invalidate | GuardedConnect => {}
            When => branch_conditions.push(input),
            Else => *branch_conditions.last_mut().unwrap() ^= true,
            End => _ = branch_conditions.pop(),
        }
    }
    last_connect
}

fn evaluate_value(builder: &RawBuilder, value: Value, inputs: u64) -> u64 {
    let evaluate = |operand| evaluate_value(builder, operand, inputs);
    match builder.get_node(value) {
        Node::Constant(number) => number,
        Node::Input(index) => inputs >> index & 1,
        Node::Not(operand) => evaluate(operand) ^ 1,
        Node::And(lhs, rhs) => evaluate(lhs) & evaluate(rhs),
        Node::Mux(condition, true_value, _) if evaluate(condition) == 1 => evaluate(true_value),
        Node::Mux(_, _, false_value) => evaluate(false_value),
        node => panic!("expected a mux or a condition, found {node:?}"),
    }
}

/// Asserts that the resolved driver of `program` agrees with sequential execution for every input.
fn assert_matches_execution(program: &[TestStatement]) {
    let mut input_vectors = vec![0];
    for (index, statement) in program.iter().enumerate() {
        if matches!(statement, When | GuardedConnect) {
            input_vectors = input_vectors.iter().flat_map(|&inputs| [inputs, inputs | 1 << index]).collect();
        }
    }
    let ResolvedProgram { builder, driver, .. } = resolve_program(program);
    let is_fully_driven = input_vectors.iter().all(|&inputs| find_last_connect(program, inputs).is_some());
    assert_eq!(!matches!(driver, Driver::Undriven(_)), is_fully_driven, "{program:?}");
    if !is_fully_driven {
        return;
    }
    for inputs in input_vectors {
        let expected = find_last_connect(program, inputs).unwrap();
        if program[expected] != Invalidate {
            let Driver::Value(value) = driver else { panic!("expected a value as the driver of {program:?}") };
            assert_eq!(evaluate_value(&builder, value, inputs), expected as u64, "{program:?}, inputs {inputs:#b}");
        }
    }
}

/// Calls `visit` on each well-nested extension of `prefix` by at most `budget` statements. `open_blocks` holds the
/// statement that opened each block that `prefix` leaves open.
fn visit_programs(
    prefix: &[TestStatement],
    open_blocks: &[TestStatement],
    budget: usize,
    visit: &mut impl FnMut(&[TestStatement]),
) {
    if open_blocks.is_empty() {
        visit(prefix);
    }
    if budget == 0 || budget < open_blocks.len() {
        return;
    }
    for statement in [Connect, GuardedConnect, Invalidate, When, Else, End] {
        let open_blocks = match (statement, open_blocks) {
            (When, _) => [open_blocks, &[When]].concat(),
            (Else, [outer @ .., When]) => [outer, &[Else]].concat(),
            (End, [outer @ .., _]) => outer.to_vec(),
            (Else | End, _) => continue,
            _ => open_blocks.to_vec(),
        };
        visit_programs(&[prefix, &[statement]].concat(), &open_blocks, budget - 1, visit);
    }
}

#[test]
fn matches_execution_of_all_short_programs() {
    visit_programs(&[], &[], 7, &mut assert_matches_execution);
}

#[test]
fn matches_execution_of_nested_branches() {
    let mut bodies = Vec::new();
    visit_programs(&[], &[], 3, &mut |body| bodies.push(body.to_vec()));
    for then_body in &bodies {
        for else_body in &bodies {
            let parts: [&[TestStatement]; 5] =
                [&[Connect, When, When], then_body, &[Else], else_body, &[End, Else, Connect, End]];
            assert_matches_execution(&parts.concat());
        }
    }
}

#[test]
fn matches_execution_beyond_the_relative_path_limit() {
    let depth = MAX_LOCAL_BLOCKS as usize + 1;
    let program = [vec![Connect, When, Connect], vec![When; depth], vec![Connect], vec![End; depth + 1]].concat();
    assert_matches_execution(&program);
}

#[test]
fn builds_no_mux_for_an_invalid_default() {
    let ResolvedProgram { builder, driver, .. } = resolve_program(&[Invalidate, When, Connect, End]);
    assert!(matches!(driver, Driver::Value(value) if builder.get_node(value) == Node::Constant(2)));
}

#[test]
fn records_the_branches_in_which_a_sink_is_undriven() {
    let ResolvedProgram { resolver, driver, .. } = resolve_program(&[When, When, Connect, End, Else, Connect, End]);
    let Driver::Undriven(head) = driver else { panic!("expected an undriven sink") };
    let describe_branch = |condition| match condition {
        UndrivenCondition::BlockPath { inner, is_taken, .. } => (resolver.when_tree[inner].region_op.index(), is_taken),
        UndrivenCondition::DynamicIndex(_) => panic!("expected a block path, found a dynamic index"),
    };
    let branches: Vec<_> = resolver.iter_undriven_conditions(head).map(describe_branch).collect();
    assert_eq!(branches, [(0, true), (1, false)]);
}

#[test]
fn drives_a_sink_after_its_declaring_block_closes() {
    let mut builder = RawBuilder::default();
    let mut resolver = LastConnectResolver::new(&mut builder);
    let op = OpId::new(0);
    let conditions = [0, 1].map(|index| builder.push_node(Node::Input(index), 1));
    let drivers = [10, 20].map(|number| Driver::Value(builder.build_integer(SINK_WIDTH, number)));
    let target = builder.build_placeholder(SINK_WIDTH, StringId::EMPTY);
    resolver.when_tree.begin_when(conditions[0], op);
    let sink = resolver.add_sink(target, resolver.when_tree.get_current_block(), drivers[0], op);
    resolver.when_tree.end_block();
    resolver.when_tree.begin_when(conditions[1], op);
    resolver.drive_sink(sink, drivers[1], None, op, &mut builder);
    resolver.when_tree.end_block();

    let Driver::Value(value) = resolver.resolve_driver(sink, &mut builder) else { panic!("expected a value") };
    assert_eq!([0b00, 0b01, 0b10, 0b11].map(|inputs| evaluate_value(&builder, value, inputs)), [10, 10, 20, 20]);
}
