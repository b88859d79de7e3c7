//! Builds a module with one temporal assertion, and runs its monitor on the interpreter.

use fircone_hw::interpreter::Interpreter;
use fircone_hw::transform::lower_temporal_assertions;
use fircone_hw::{
    AssertionFlavor, AssertionKind, ClockEdge, Design, Direction, FormatSegment, IrStage, Module, Node, Origin, Port,
    Statement, StatementKind, Value, verify_module,
};

use crate::expression::{BinaryOperator, Expression, UnaryOperator};

/// A module under construction, with the inputs `clock`, `enable`, `disable`, and `input0` upward.
pub struct Testbench {
    pub module: Module,
    pub clock: Value,
    pub enable: Value,
    pub disable: Value,
    pub inputs: Vec<Value>,
}

fn add_input(module: &mut Module, name: &str) -> Value {
    let origin = Origin { name: module.texts.add_string(name), ..Origin::default() };
    let value = module.push_node(Node::Input(module.ports.len() as u32), 1, origin);
    let direction = Direction::Input;
    module.ports.push(Port {
        origin,
        direction,
        width: 1,
        value: value.into(),
        keep: false,
        keep_declaration: false,
        symbol: None.into(),
    });
    value
}

impl Testbench {
    pub fn new(input_count: usize) -> Testbench {
        let mut module = Module { name: "Top".into(), ..Module::default() };
        let [clock, enable, disable] = ["clock", "enable", "disable"].map(|name| add_input(&mut module, name));
        let inputs = (0..input_count).map(|index| add_input(&mut module, &format!("input{index}"))).collect();
        Testbench { module, clock, enable, disable, inputs }
    }

    pub fn add_node(&mut self, node: Node) -> Value {
        self.module.push_node(node, 1, Origin::default())
    }

    pub fn add_expression(&mut self, expression: &Expression) -> Value {
        let node = match expression {
            Expression::Constant(level) => Node::Constant(u64::from(*level)),
            Expression::Input(index) => Node::Wire(self.inputs[*index]),
            Expression::Unary(operator, operand) => {
                let operand = self.add_expression(operand);
                match *operator {
                    UnaryOperator::Not => Node::LtlNot(operand),
                    UnaryOperator::Eventually => Node::LtlEventually(operand),
                    UnaryOperator::Delay(min, extra) => Node::LtlDelay(operand, min, extra),
                    UnaryOperator::Repeat(min, extra) => Node::LtlRepeat(operand, min, extra),
                    UnaryOperator::GotoRepeat(min, extra) => Node::LtlGotoRepeat(operand, min, extra),
                    UnaryOperator::NonConsecutiveRepeat(min, extra) => {
                        Node::LtlNonConsecutiveRepeat(operand, min, extra)
                    }
                }
            }
            Expression::Binary(operator, lhs, rhs) => {
                let make_node = match operator {
                    BinaryOperator::And => Node::LtlAnd,
                    BinaryOperator::Or => Node::LtlOr,
                    BinaryOperator::Intersect => Node::LtlIntersect,
                    BinaryOperator::Concat => Node::LtlConcat,
                    BinaryOperator::Implication => Node::LtlImplication,
                    BinaryOperator::Until => Node::LtlUntil,
                };
                make_node(self.add_expression(lhs), self.add_expression(rhs))
            }
        };
        self.add_node(node)
    }

    pub fn add_assertion(&mut self, kind: AssertionKind, property: Value) {
        let texts = &mut self.module.texts;
        let origin = Origin { name: texts.add_string("label"), location: texts.add_string("Top.scala 12:3") };
        let flavor = AssertionFlavor::Property;
        let kind = StatementKind::Assertion { kind, flavor, message: Vec::new(), guards: Vec::new() };
        let arguments = vec![property];
        self.module.statements.push(Statement {
            origin,
            layer: None,
            clock: None,
            enable: self.enable,
            kind,
            arguments,
        });
    }

    /// Adds a statement of `kind` for `@(edge clock) disable iff (disable) property`.
    pub fn add_clocked_assertion(&mut self, kind: AssertionKind, edge: ClockEdge, property: &Expression) {
        let body = self.add_expression(property);
        let disabled = self.add_node(Node::LtlDisable(body, self.disable));
        let clocked = self.add_node(Node::LtlClock(disabled, self.clock, edge));
        self.add_assertion(kind, clocked);
    }

    /// Lowers the module. Each assertion then becomes a print of one character when it fails or is covered.
    pub fn into_design(mut self) -> Design {
        verify_module(&self.module, IrStage::Raw).unwrap();
        lower_temporal_assertions(&mut self.module).unwrap();
        verify_module(&self.module, IrStage::Raw).unwrap();
        let message = vec![FormatSegment::Literal(self.module.texts.add_string("!"))];
        for mut statement in std::mem::take(&mut self.module.statements) {
            if statement.clock.is_some() {
                let mut condition = statement.arguments.remove(0);
                if !matches!(statement.kind, StatementKind::Assertion { kind: AssertionKind::Cover, .. }) {
                    condition = self.add_node(Node::Not(condition));
                }
                statement.enable = self.add_node(Node::And(statement.enable, condition));
                statement.kind = StatementKind::Print { file: None, message: message.clone() };
            }
            self.module.statements.push(statement);
        }
        let mut design = Design::default();
        design.modules.push(self.module);
        design
    }
}

/// The inputs at one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stimulus {
    /// Bit `i` is the value of input `i`.
    pub letter: u64,
    /// An input that is inverted to disable the assertion: `enable` or `disable`.
    pub disabling_input: Option<&'static str>,
    /// Whether `disabling_input` is restored before the tick.
    pub is_pulse: bool,
}

/// Returns the ticks at which the assertion of `design`, which is clocked on `edge`, fails or is covered.
pub fn find_reported_ticks(design: &Design, edge: ClockEdge, stimuli: &[Stimulus]) -> Vec<usize> {
    let mut interpreter = Interpreter::new(design, design.find_module("Top").unwrap()).unwrap();
    let mut clock_level = edge == ClockEdge::Falling;
    interpreter.poke("clock", &clock_level.into());
    let mut reported_ticks = Vec::new();
    for (tick, stimulus) in stimuli.iter().enumerate() {
        let previous_length = interpreter.printed().len();
        for disabling_input in
            [stimulus.disabling_input, if stimulus.is_pulse { None } else { stimulus.disabling_input }]
        {
            interpreter.poke("enable", &(disabling_input != Some("enable")).into());
            interpreter.poke("disable", &(disabling_input == Some("disable")).into());
            interpreter.settle_logic();
        }
        // The inputs are inverted at an edge that is not a tick.
        let letters = [stimulus.letter, !stimulus.letter];
        for letter in &letters[..if edge == ClockEdge::Both { 1 } else { 2 }] {
            for index in 0..u64::BITS {
                if !interpreter.poke(&format!("input{index}"), &(letter >> index & 1 == 1).into()) {
                    break;
                }
            }
            clock_level = !clock_level;
            interpreter.poke("clock", &clock_level.into());
            interpreter.settle_logic();
        }
        reported_ticks.extend(std::iter::repeat_n(tick, interpreter.printed().len() - previous_length));
    }
    reported_ticks
}
