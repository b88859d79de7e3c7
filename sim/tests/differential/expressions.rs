//! Generates expression trees. Most nodes have one use, so that a whole cone is observed under one condition.

use fircone_hw::{ICmpPredicate, Node, Value, get_index_width};

use crate::generator::{Generator, generate_value};

impl Generator<'_> {
    /// Returns an existing signal or a constant, of `width` bits.
    fn generate_leaf(&mut self, width: u32) -> Value {
        if width == 1 && self.rng.bool() {
            return self.choose_control();
        }
        if width > 1 && self.rng.u8(..10) == 0 {
            return self.module.push_constant(&generate_value(self.rng, width));
        }
        let signal = *self.rng.choice(&self.signals).unwrap();
        self.resize_value(signal, width)
    }

    /// Returns a range of the bits of `value`, or `value` extended with zeros or with copies of itself.
    pub fn resize_value(&mut self, value: Value, width: u32) -> Value {
        let old_width = self.module.width(value);
        if old_width >= width {
            let low = if self.rng.bool() { 0 } else { self.rng.u32(..=old_width - width) };
            return self.push_node(Node::Extract(value, low), width);
        }
        let high = if self.rng.bool() {
            self.push_node(Node::Constant(0), width - old_width)
        } else {
            let copies = self.push_node(Node::Replicate(value), width.next_multiple_of(old_width));
            self.push_node(Node::Extract(copies, 0), width - old_width)
        };
        let parts = self.module.push_list([high, value]);
        self.push_node(Node::Concat(parts), width)
    }

    /// Returns one of the one-bit signals that many conditions share.
    pub fn choose_control(&mut self) -> Value {
        *self.rng.choice(&self.controls).unwrap()
    }

    /// Returns a one-bit expression that usually is, or starts with, a shared control signal.
    pub fn generate_condition(&mut self, depth: u32) -> Value {
        let control = self.choose_control();
        let node = match self.rng.u8(..8) {
            0..3 => return control,
            3 => Node::Not(control),
            4 | 5 => Node::And(control, self.generate_expression(1, depth)),
            6 => Node::Or(self.generate_expression(1, depth), control),
            _ => return self.generate_expression(1, depth),
        };
        self.push_node(node, 1)
    }

    /// Returns an expression of `width` bits with at most `depth` levels of operators.
    pub fn generate_expression(&mut self, width: u32, depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..10) == 0 {
            return self.generate_leaf(width);
        }
        let value = if width == 1 && self.rng.u8(..4) > 0 {
            self.generate_predicate(depth - 1)
        } else {
            self.generate_operation(width, depth - 1)
        };
        match self.rng.u8(..16) {
            0 if width == 1 => self.controls.push(value),
            0 | 1 => self.signals.push(value),
            _ => {}
        }
        value
    }

    fn generate_predicate(&mut self, depth: u32) -> Value {
        use ICmpPredicate::{Equal, Less, LessOrEqual, NotEqual, SignedLess, SignedLessOrEqual};
        let width = self.choose_width();
        let node = match self.rng.u8(..10) {
            0..3 => Node::And(self.generate_expression(1, depth), self.generate_condition(depth)),
            3 | 4 => Node::Or(self.generate_expression(1, depth), self.generate_condition(depth)),
            5 => Node::Not(self.generate_expression(1, depth)),
            6 => Node::Parity(self.generate_expression(width, depth)),
            _ => {
                let predicates = [Equal, NotEqual, Less, LessOrEqual, SignedLess, SignedLessOrEqual];
                let lhs = self.generate_expression(width, depth);
                let rhs = self.generate_expression(width, depth);
                Node::Compare(lhs, rhs, self.rng.choice(predicates).unwrap())
            }
        };
        self.push_node(node, 1)
    }

    fn generate_operation(&mut self, width: u32, depth: u32) -> Value {
        let operand = self.generate_expression(width, depth);
        let node = match self.rng.u8(..20) {
            0..6 => Node::Mux(self.generate_condition(depth), operand, self.generate_expression(width, depth)),
            6..11 => {
                let operators = [Node::Add, Node::Sub, Node::Xor, Node::Xor, Node::And, Node::Or, Node::Mul];
                self.rng.choice(operators).unwrap()(operand, self.generate_expression(width, depth))
            }
            11 => {
                let operators = [Node::Div, Node::Rem, Node::SignedDiv, Node::SignedRem];
                self.rng.choice(operators).unwrap()(operand, self.generate_divisor(width, depth))
            }
            12 | 13 => {
                let operators = [Node::ShiftLeft, Node::ShiftRight, Node::SignedShiftRight];
                let amount_width = self.rng.choice([2, width.ilog2() + 1, width.ilog2() + 1, 65]).unwrap();
                self.rng.choice(operators).unwrap()(operand, self.generate_expression(amount_width, depth))
            }
            14 => Node::Not(operand),
            15 => {
                let condition = self.generate_condition(depth);
                Node::And(self.push_node(Node::Replicate(condition), width), operand)
            }
            16 | 17 => self.generate_array_get(operand, depth / 2),
            _ => {
                let high_width = self.choose_width();
                let high = self.generate_expression(high_width, depth);
                let parts = self.module.push_list([high, operand]);
                let joined = self.push_node(Node::Concat(parts), high_width + width);
                Node::Extract(joined, self.rng.u32(..=high_width))
            }
        };
        self.push_node(node, width)
    }

    /// Returns an odd divisor, since the optimizer may choose any result for a division by zero.
    fn generate_divisor(&mut self, width: u32, depth: u32) -> Value {
        let divisor_width = if self.rng.bool() { width } else { self.rng.u32(1..=width) };
        let divisor = self.generate_expression(divisor_width, depth);
        let divisor = self.resize_value(divisor, width);
        let one = self.push_node(Node::Constant(1), width);
        self.push_node(Node::Or(divisor, one), width)
    }

    /// Returns a read of an array that starts with `first_element`, or of a table of constants.
    fn generate_array_get(&mut self, first_element: Value, depth: u32) -> Node {
        let width = self.module.width(first_element);
        let element_count = self.rng.u64(2..10);
        let mut elements = Vec::new();
        if self.rng.u8(..4) == 0 {
            elements.extend((0..element_count).map(|_| self.module.push_constant(&generate_value(self.rng, width))));
        } else {
            elements.push(first_element);
            elements.extend((1..element_count).map(|_| self.generate_expression(width, depth)));
        }
        let index = self.generate_expression(get_index_width(element_count), depth);
        Node::ArrayGet(index, self.module.push_list(elements))
    }
}
