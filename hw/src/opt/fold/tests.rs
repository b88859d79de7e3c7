//! Tests the folding rules: generates expressions, simplifies them, and compares the results of both forms.
//!
//! The generator builds an expression from a sequence of choices. Enumerating every sequence covers all small
//! expressions, and random sequences reach the rules that need deep or wide ones.

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use crate::evaluate::evaluate_node;
use crate::opt::{Options, simplify};
use crate::{Bits, Direction, ICmpPredicate, Module, Node, Origin, Port, Value, get_index_width};

/// The maximum total input width for which every input value is tested.
const MAX_EXHAUSTIVE_BITS: u32 = 8;

const BINARY_OPERATIONS: [fn(Value, Value) -> Node; 10] = [
    Node::And,
    Node::Or,
    Node::Xor,
    Node::Add,
    Node::Sub,
    Node::Mul,
    Node::Div,
    Node::Rem,
    Node::SignedDiv,
    Node::SignedRem,
];
const SHIFT_OPERATIONS: [fn(Value, Value) -> Node; 3] = [Node::ShiftLeft, Node::ShiftRight, Node::SignedShiftRight];
const PREDICATES: [ICmpPredicate; 6] = [
    ICmpPredicate::Equal,
    ICmpPredicate::NotEqual,
    ICmpPredicate::Less,
    ICmpPredicate::LessOrEqual,
    ICmpPredicate::SignedLess,
    ICmpPredicate::SignedLessOrEqual,
];

/// The source of the generator's choices.
enum ChoiceSource {
    /// A mixed-radix counter that enumerates every sequence of choices. `next_index` is the next digit to read.
    Exhaustive {
        digits: Vec<Digit>,
        next_index: usize,
    },
    Random(fastrand::Rng),
}

/// One choice in `0..radix`.
struct Digit {
    value: usize,
    radix: usize,
}

impl ChoiceSource {
    /// Returns a number in `0..count`.
    fn choose_index(&mut self, count: usize) -> usize {
        match self {
            ChoiceSource::Random(random) => random.usize(..count),
            ChoiceSource::Exhaustive { digits, next_index } => {
                if *next_index == digits.len() {
                    digits.push(Digit { value: 0, radix: count });
                }
                *next_index += 1;
                digits[*next_index - 1].value
            }
        }
    }

    fn choose_element<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.choose_index(items.len())]
    }

    /// Returns `true` with probability `1 / count`. Returns `false` in an exhaustive search, to keep that search small.
    fn choose_one_in(&mut self, count: usize) -> bool {
        matches!(self, ChoiceSource::Random(_)) && self.choose_index(count) == 0
    }

    /// Returns any value if `width` is at most 4, and otherwise a value made of ranges of equal bits.
    fn choose_bits(&mut self, width: u32) -> Bits {
        if width <= 4 {
            return Bits::new(width, self.choose_index(1 << width) as u64);
        }
        let low_width = self.choose_index(width as usize + 1) as u32;
        let high = Bits::from(self.choose_index(2) == 1).replicate_to_width(width - low_width);
        high.concat_with(&if low_width < width && self.choose_index(2) == 0 {
            Bits::ones(low_width)
        } else {
            self.choose_bits(low_width)
        })
    }

    /// Advances to the next sequence of choices. Returns `false` if there is none.
    fn advance_sequence(&mut self) -> bool {
        let ChoiceSource::Exhaustive { digits, next_index } = self else { return false };
        while digits.pop_if(|digit| digit.value + 1 == digit.radix).is_some() {}
        *next_index = 0;
        let Some(digit) = digits.last_mut() else { return false };
        digit.value += 1;
        true
    }
}

struct ExpressionGenerator<'a> {
    choices: &'a mut ChoiceSource,
    widths: &'a [u32],
    array_lengths: &'a [usize],
    module: Module,
}

impl ExpressionGenerator<'_> {
    fn add_node(&mut self, node: Node, width: u32) -> Value {
        let name = self.module.texts.add_string(if self.choices.choose_one_in(10) { "named" } else { "" });
        self.module.push_node(node, width, Origin { name, ..Origin::default() })
    }

    fn add_port(&mut self, direction: Direction, value: Value) -> Value {
        let width = self.module.width(value);
        self.module.ports.push(Port {
            origin: Origin::default(),
            direction,
            width,
            value: value.into(),
            keep: false,
            keep_declaration: false,
            symbol: None.into(),
        });
        value
    }

    /// Returns a new input, a constant, an existing value or a range of one.
    fn generate_leaf(&mut self, width: u32) -> Value {
        let mut same_width = Vec::new();
        let mut wider = Vec::new();
        for value in self.module.nodes.keys().filter(|&value| self.module.get_constant(value).is_none()) {
            if self.module.width(value) == width {
                same_width.push(value);
            } else if self.module.width(value) > width {
                wider.push(value);
            }
        }
        let input_bits: u32 = self.module.ports.iter().map(|port| port.width).sum();
        let can_add_input =
            input_bits + width <= MAX_EXHAUSTIVE_BITS || self.widths.iter().any(|&width| width > MAX_EXHAUSTIVE_BITS);
        if !wider.is_empty() && self.choices.choose_one_in(3) {
            let source = self.choices.choose_element(&wider[..wider.len().min(2)]);
            let low = self.choices.choose_index((self.module.width(source) - width + 1) as usize);
            return self.add_node(Node::Extract(source, low as u32), width);
        }
        match self.choices.choose_index(2 + usize::from(!same_width.is_empty())) {
            2 => self.choices.choose_element(&same_width),
            1 if width > 0 && can_add_input => {
                let input = self.add_node(Node::Input(self.module.ports.len() as u32), width);
                self.add_port(Direction::Input, input)
            }
            _ => {
                let bits = self.choices.choose_bits(width);
                self.module.push_constant(&bits)
            }
        }
    }

    /// Generates an expression for each of `widths`, with `operation_count` operations in total.
    fn generate_operands(&mut self, widths: &[u32], mut operation_count: usize) -> Vec<Value> {
        let mut operands = Vec::new();
        for (index, &width) in widths.iter().enumerate() {
            let is_last = index + 1 == widths.len();
            let count = if is_last { operation_count } else { self.choices.choose_index(operation_count + 1) };
            operation_count -= count;
            operands.push(self.generate_expression(width, count));
        }
        operands
    }

    /// Generates an expression of `width` bits with `operation_count` operations.
    fn generate_expression(&mut self, width: u32, operation_count: usize) -> Value {
        let Some(operation_count) = operation_count.checked_sub(1) else { return self.generate_leaf(width) };
        let choose_width = |choices: &mut ChoiceSource| choices.choose_element(self.widths);
        let node = match self.choices.choose_index(if width == 1 { 11 } else { 9 }) {
            kind @ (0 | 1) => {
                let operands = self.generate_operands(&[width; 2], operation_count);
                let (bitwise, arithmetic) = BINARY_OPERATIONS.split_at(3);
                self.choices.choose_element(if kind == 0 { bitwise } else { arithmetic })(operands[0], operands[1])
            }
            2 => Node::Not(self.generate_expression(width, operation_count)),
            3 => {
                let amount_width = choose_width(self.choices);
                let operands = self.generate_operands(&[width, amount_width], operation_count);
                self.choices.choose_element(&SHIFT_OPERATIONS)(operands[0], operands[1])
            }
            4 => {
                let operands = self.generate_operands(&[1, width, width], operation_count);
                Node::Mux(operands[0], operands[1], operands[2])
            }
            5 => {
                let source_width = choose_width(self.choices).max(width);
                Node::Extract(
                    self.generate_expression(source_width, operation_count),
                    self.choices.choose_index((source_width - width + 1) as usize) as u32,
                )
            }
            6 => {
                let low_width = choose_width(self.choices).min(width);
                let operands = self.generate_operands(&[width - low_width, low_width], operation_count);
                Node::Concat(self.module.push_list(operands))
            }
            7 => {
                let divisors: Vec<u32> = (1..=width.max(1)).filter(|&divisor| width.is_multiple_of(divisor)).collect();
                let divisor = self.choices.choose_element(&divisors);
                Node::Replicate(self.generate_expression(divisor, operation_count))
            }
            8 => {
                let mut widths = vec![width; 1 + self.choices.choose_element(self.array_lengths)];
                widths[0] = get_index_width(widths.len() as u64 - 1);
                let operands = self.generate_operands(&widths, operation_count);
                Node::ArrayGet(operands[0], self.module.push_list(operands[1..].iter().copied()))
            }
            9 => {
                let operand_width = choose_width(self.choices);
                let operands = self.generate_operands(&[operand_width; 2], operation_count);
                Node::Compare(operands[0], operands[1], self.choices.choose_element(&PREDICATES))
            }
            _ => {
                let operand_width = choose_width(self.choices);
                Node::Parity(self.generate_expression(operand_width, operation_count))
            }
        };
        self.add_node(node, width)
    }
}

/// Returns the values of the output ports of `module` for the given `inputs`.
fn evaluate_outputs(module: &Module, inputs: &[Bits]) -> Vec<Bits> {
    let mut values: Vec<Bits> = Vec::with_capacity(module.nodes.len());
    for (value, &node) in &module.nodes {
        values.push(match node {
            Node::Input(port) => inputs[port as usize].clone(),
            _ => evaluate_node(module, node, module.width(value), |operand| Some(values[operand.index()].clone()))
                .unwrap(),
        });
    }
    module.ports[inputs.len()..].iter().map(|port| values[port.value.unwrap().index()].clone()).collect()
}

/// Generates one expression of `operation_count` operations, and asserts that simplification preserves its results.
///
/// Value widths are chosen from `widths`, and array lengths from `array_lengths`.
fn check_expression(choices: &mut ChoiceSource, operation_count: usize, widths: &[u32], array_lengths: &[usize]) {
    let width = choices.choose_element(&widths[1..]);
    let mut generator = ExpressionGenerator { choices, widths, array_lengths, module: Module::default() };
    let root = generator.generate_expression(width, operation_count);
    let input_widths: Vec<u32> = generator.module.ports.iter().map(|port| port.width).collect();
    for value in generator.module.nodes.keys() {
        if value == root || (generator.module.width(value) > 0 && generator.choices.choose_one_in(20)) {
            generator.add_port(Direction::Output, value);
        }
    }
    let raw = generator.module.clone();
    let mut simplified = generator.module;
    simplify(&mut simplified, &Options { optimize: !choices.choose_one_in(20), ..Options::default() });

    let input_bit_count: u32 = input_widths.iter().sum();
    for mut input_pattern in 0..if input_bit_count <= MAX_EXHAUSTIVE_BITS { 1 << input_bit_count } else { 32 } {
        let next_input = |&width: &u32| match input_bit_count {
            0..=MAX_EXHAUSTIVE_BITS => {
                let bits = Bits::new(width, input_pattern);
                input_pattern >>= width;
                bits
            }
            _ => choices.choose_bits(width),
        };
        let inputs: Vec<Bits> = input_widths.iter().map(next_input).collect();
        let expected = evaluate_outputs(&raw, &inputs);
        let actual = evaluate_outputs(&simplified, &inputs);
        assert!(
            expected == actual,
            "outputs differ for inputs {inputs:?}\noriginal:\n{}simplified:\n{}",
            format_nodes(&raw),
            format_nodes(&simplified)
        );
    }
}

fn format_nodes(module: &Module) -> String {
    let format_node = |(value, node): (Value, &Node)| {
        let list = node.get_operand_list().map_or(&[][..], |list| module.get_list(list));
        format!("{value} = {node:?} {list:?} : {}\n", module.width(value))
    };
    module.nodes.iter().map(format_node).collect()
}

fn check_all_expressions(operation_count: usize, widths: &[u32], array_lengths: &[usize]) {
    let mut choices = ChoiceSource::Exhaustive { digits: Vec::new(), next_index: 0 };
    check_expression(&mut choices, operation_count, widths, array_lengths);
    while choices.advance_sequence() {
        check_expression(&mut choices, operation_count, widths, array_lengths);
    }
}

/// Checks `count` random expressions. The environment variable `FIRCONE_ROUNDS` multiplies `count`.
fn check_random_expressions(count: u64, widths: &[u32]) {
    let rounds = std::env::var("FIRCONE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    (0..count * rounds).into_par_iter().for_each(|seed| {
        let mut choices = ChoiceSource::Random(fastrand::Rng::with_seed(seed));
        let operation_count = 2 + choices.choose_index(10);
        check_expression(&mut choices, operation_count, widths, &[2, 3, 4, 5, 8]);
    });
}

#[test]
fn preserves_results_of_every_single_operation() {
    check_all_expressions(1, &[0, 1, 2, 3], &[2, 3, 4]);
}

#[test]
fn preserves_results_of_every_pair_of_operations() {
    check_all_expressions(2, &[0, 1, 2], &[2]);
}

#[test]
fn preserves_results_of_deep_narrow_expressions() {
    check_random_expressions(40_000, &[0, 1, 1, 2, 3, 4]);
}

#[test]
fn preserves_results_of_widths_around_64_bits() {
    check_random_expressions(15_000, &[0, 1, 2, 7, 32, 63, 64, 65, 130]);
}
