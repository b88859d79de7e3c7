//! Temporal expressions as trees, and a generator of random ones.

use fastrand::Rng;
use fircone_hw::UNBOUNDED;

/// The number of Boolean inputs of a random expression.
pub const INPUT_COUNT: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum UnaryOperator {
    Not,
    Eventually,
    /// Each range is a minimum and an extra count, as in the IR.
    Delay(u32, u32),
    Repeat(u32, u32),
    GotoRepeat(u32, u32),
    NonConsecutiveRepeat(u32, u32),
}

#[derive(Clone, Copy, Debug)]
pub enum BinaryOperator {
    And,
    Or,
    Intersect,
    Concat,
    Implication,
    Until,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Constant(bool),
    Input(usize),
    Unary(UnaryOperator, Box<Expression>),
    Binary(BinaryOperator, Box<Expression>, Box<Expression>),
}

impl Expression {
    pub fn apply_unary(self, operator: UnaryOperator) -> Expression {
        Expression::Unary(operator, Box::new(self))
    }

    pub fn apply_binary(self, operator: BinaryOperator, rhs: Expression) -> Expression {
        Expression::Binary(operator, Box::new(self), Box::new(rhs))
    }

    pub fn is_sequence(&self) -> bool {
        match self {
            Expression::Constant(_) | Expression::Input(_) => true,
            Expression::Unary(UnaryOperator::Not | UnaryOperator::Eventually, _) => false,
            Expression::Binary(BinaryOperator::Implication | BinaryOperator::Until, ..) => false,
            Expression::Unary(_, operand) => operand.is_sequence(),
            Expression::Binary(_, lhs, rhs) => lhs.is_sequence() && rhs.is_sequence(),
        }
    }
}

fn generate_boolean(rng: &mut Rng) -> Expression {
    if rng.u8(..10) == 0 { Expression::Constant(rng.u8(..4) > 0) } else { Expression::Input(rng.usize(..INPUT_COUNT)) }
}

fn generate_sequence(rng: &mut Rng, depth: u32) -> Expression {
    if depth == 0 {
        return generate_boolean(rng);
    }
    let min = rng.u32(..3);
    let extra = [0, 0, 1, 2, UNBOUNDED][rng.usize(..5)];
    let operand = generate_sequence(rng, depth - 1);
    let operator = match rng.u8(..13) {
        0 => return generate_boolean(rng),
        1 => return generate_boolean(rng).apply_unary(UnaryOperator::GotoRepeat(min, extra)),
        2 => return generate_boolean(rng).apply_unary(UnaryOperator::NonConsecutiveRepeat(min, extra)),
        3..=5 => return operand.apply_unary(UnaryOperator::Delay(min, extra)),
        6..=7 => return operand.apply_unary(UnaryOperator::Repeat(min, extra)),
        8 => BinaryOperator::And,
        9 => BinaryOperator::Or,
        10 => BinaryOperator::Intersect,
        _ => BinaryOperator::Concat,
    };
    operand.apply_binary(operator, generate_sequence(rng, depth - 1))
}

/// Returns a well-typed property of at most `depth` nested operators.
pub fn generate_property(rng: &mut Rng, depth: u32) -> Expression {
    if depth == 0 {
        return generate_boolean(rng);
    }
    let operand = generate_property(rng, depth - 1);
    let operator = match rng.u8(..14) {
        0..=3 => return generate_sequence(rng, depth.min(3)),
        4..=6 => return generate_sequence(rng, depth - 1).apply_binary(BinaryOperator::Implication, operand),
        7..=8 => return operand.apply_unary(UnaryOperator::Not),
        9 => return operand.apply_unary(UnaryOperator::Eventually),
        10 => return operand.apply_unary(UnaryOperator::Delay(rng.u32(..3), 0)),
        11 => BinaryOperator::And,
        12 => BinaryOperator::Or,
        _ => BinaryOperator::Until,
    };
    operand.apply_binary(operator, generate_property(rng, depth - 1))
}
