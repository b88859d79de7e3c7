//! Appends nodes to a raw HW module, with almost no folding.
//!
//! All zero-width values are represented by one constant, so no node has a zero-width operand.

use cranelift_entity::EntityRef;
use fircone_hw::{
    Bits, ICmpPredicate, LayerId, Module, Node, Origin, Register, Statement, StatementKind, StringId, Value, ValueList,
    get_index_width,
};
use rustc_hash::FxHashMap;

/// A raw module under construction, and the insertion state.
#[derive(Default)]
pub(super) struct RawBuilder {
    pub(super) module: Module,
    /// The location of new nodes.
    pub(super) location: StringId,
    /// The layer of new declarations and statements.
    pub(super) layer: Option<LayerId>,
    /// The constants built so far, keyed by width and value.
    constant_cache: FxHashMap<(u32, u64), Value>,
    /// The result of [`Self::find_source`] for each wire that it has visited.
    wire_sources: FxHashMap<Value, Value>,
}

impl RawBuilder {
    pub(super) fn get_width(&self, value: Value) -> u32 {
        self.module.width(value)
    }

    pub(super) fn get_node(&self, value: Value) -> Node {
        self.module.nodes[value]
    }

    pub(super) fn add_string(&mut self, string: &str) -> StringId {
        self.module.texts.add_string(string)
    }

    /// Returns an origin with `name` and the current location.
    pub(super) fn make_origin(&mut self, name: &str) -> Origin {
        Origin { name: self.add_string(name), location: self.location }
    }

    pub(super) fn push_node(&mut self, node: Node, width: u32) -> Value {
        self.push_named_node(node, width, StringId::EMPTY)
    }

    pub(super) fn push_named_node(&mut self, node: Node, width: u32, name: StringId) -> Value {
        self.module.push_node(node, width, Origin { name, location: self.location })
    }

    /// Builds a wire that is its own source until [`Self::set_driver`] replaces that.
    pub(super) fn build_placeholder(&mut self, width: u32, name: StringId) -> Value {
        self.push_named_node(Node::Wire(self.module.nodes.next_key()), width, name)
    }

    /// Builds a register without a reset, which holds its value until [`Self::set_driver`] sets its next value.
    pub(super) fn build_register(&mut self, clock: Value, width: u32, name: &str, keep: bool) -> Value {
        let name = self.add_string(name);
        let value = self.push_named_node(Node::Register(self.module.registers.next_key()), width, name);
        self.module.registers.push(Register {
            value,
            clock,
            next: value,
            reset: None,
            layer: self.layer,
            keep,
            keep_declaration: false,
        });
        value
    }

    /// Keeps the declaration of the register `value` even if it is unused or constant.
    pub(super) fn keep_register_declaration(&mut self, value: Value) {
        if let Node::Register(id) = self.get_node(value) {
            self.module.registers[id].keep_declaration = true;
        }
    }

    pub(super) fn build_inout_net(&mut self, width: u32, name: StringId) -> Value {
        self.push_named_node(Node::InOutNet(self.module.nodes.len() as u32), width, name)
    }

    /// Sets the source of the wire `target`, or the next value of the register `target`, to `driver`.
    pub(super) fn set_driver(&mut self, target: Value, driver: Value) {
        match &mut self.module.nodes[target] {
            Node::Wire(source) | Node::KeptWire(source) => *source = driver,
            &mut Node::Register(register) => self.module.registers[register].next = driver,
            _ => unreachable!("`target` is a wire or a register"),
        }
    }

    pub(super) fn add_statement(
        &mut self,
        name: &str,
        kind: StatementKind,
        clock: Option<Value>,
        enable: Value,
        arguments: Vec<Value>,
    ) {
        let origin = self.make_origin(name);
        self.module.statements.push(Statement { origin, layer: self.layer, clock, enable, kind, arguments });
    }

    /// Returns `true` if `value` is unnamed and is not a constant.
    pub(super) fn is_nameable(&self, value: Value) -> bool {
        self.module.get_origin(value).name.is_empty() && !matches!(self.get_node(value), Node::Constant(_))
    }

    pub(super) fn set_name(&mut self, value: Value, name: &str) {
        self.module.origins[value.index()].name = self.add_string(name);
    }

    /// Returns the constant `number`, which must fit in `width` bits.
    pub(super) fn build_integer(&mut self, width: u32, number: u64) -> Value {
        let push_constant = || self.module.push_node(Node::Constant(number), width, Origin::default());
        *self.constant_cache.entry((width, number)).or_insert_with(push_constant)
    }

    pub(super) fn build_zero(&mut self, width: u32) -> Value {
        self.build_integer(width, 0)
    }

    pub(super) fn build_true(&mut self) -> Value {
        self.build_integer(1, 1)
    }

    pub(super) fn build_constant(&mut self, bits: &Bits) -> Value {
        match bits.to_u64() {
            Some(number) => self.build_integer(bits.width(), number),
            None => self.module.push_constant(bits),
        }
    }

    /// Returns `value` truncated or extended to `width` bits.
    pub(super) fn extend_or_truncate(&mut self, value: Value, width: u32, is_signed: bool) -> Value {
        if self.get_width(value) == width { value } else { self.build_resize(value, width, is_signed) }
    }

    /// Returns `value`, or a 1-bit zero if `value` has zero width.
    pub(super) fn extend_zero_width(&mut self, value: Value) -> Value {
        self.extend_or_truncate(value, self.get_width(value).max(1), false)
    }

    fn build_resize(&mut self, value: Value, width: u32, is_signed: bool) -> Value {
        let old_width = self.get_width(value);
        if width < old_width {
            return self.build_extract(value, 0, width);
        }
        let extension = match self.get_node(value) {
            Node::Constant(number) if !is_signed || number == 0 => return self.build_integer(width, number),
            _ if is_signed => {
                let sign_bit = self.build_extract(value, old_width - 1, 1);
                self.build_replicate(sign_bit, width - old_width)
            }
            _ => self.build_zero(width - old_width),
        };
        self.build_concat(&[extension, value])
    }

    pub(super) fn build_extract(&mut self, value: Value, low_bit: u32, width: u32) -> Value {
        match width {
            0 => self.build_zero(0),
            _ if width == self.get_width(value) => value,
            _ => self.push_node(Node::Extract(value, low_bit), width),
        }
    }

    /// Returns the concatenation of `width` copies of `bit`.
    pub(super) fn build_replicate(&mut self, bit: Value, width: u32) -> Value {
        if width <= 1 { self.build_extract(bit, 0, width) } else { self.push_node(Node::Replicate(bit), width) }
    }

    /// Returns the concatenation of `parts`, most significant first.
    pub(super) fn build_concat(&mut self, parts: &[Value]) -> Value {
        let width = parts.iter().map(|&part| self.get_width(part)).sum();
        if let Some(&only_part) = parts.iter().find(|&&part| self.get_width(part) == width) {
            return only_part;
        }
        let Module { list_pool, widths, .. } = &mut self.module;
        let start = list_pool.len() as u32;
        list_pool.extend(parts.iter().filter(|part| widths[part.index()] > 0));
        match list_pool.len() as u32 - start {
            0 => self.build_zero(0),
            length => self.push_node(Node::Concat(ValueList { start, length }), width),
        }
    }

    pub(super) fn build_not(&mut self, operand: Value) -> Value {
        self.push_node(Node::Not(operand), self.get_width(operand))
    }

    /// Returns the conjunction of the 1-bit values `lhs` and `rhs`.
    pub(super) fn build_and(&mut self, lhs: Value, rhs: Value) -> Value {
        match (self.get_node(lhs), self.get_node(rhs)) {
            (Node::Constant(1), _) => rhs,
            (_, Node::Constant(1)) => lhs,
            _ => self.push_node(Node::And(lhs, rhs), 1),
        }
    }

    pub(super) fn build_xor(&mut self, lhs: Value, rhs: Value) -> Value {
        self.push_node(Node::Xor(lhs, rhs), self.get_width(lhs))
    }

    /// Returns `true` if `lhs` and `rhs` are the same truncation or extension of one value, at most `max_depth` nodes deep.
    pub(super) fn is_same_value(&self, lhs: Value, rhs: Value, max_depth: u32) -> bool {
        let is_same_operand = |lhs, rhs| {
            max_depth > 0 && self.get_width(lhs) == self.get_width(rhs) && self.is_same_value(lhs, rhs, max_depth - 1)
        };
        match (self.get_node(lhs), self.get_node(rhs)) {
            _ if lhs == rhs => true,
            (Node::Extract(lhs, lhs_low), Node::Extract(rhs, rhs_low)) => {
                lhs_low == rhs_low && is_same_operand(lhs, rhs)
            }
            (Node::Replicate(lhs), Node::Replicate(rhs)) => is_same_operand(lhs, rhs),
            (Node::Concat(lhs), Node::Concat(rhs)) => match (self.module.get_list(lhs), self.module.get_list(rhs)) {
                (&[lhs_high, lhs_low], &[rhs_high, rhs_low]) => {
                    is_same_operand(lhs_low, rhs_low) && is_same_operand(lhs_high, rhs_high)
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// Returns a mux of `true_value` and `false_value`, which have equal widths.
    pub(super) fn build_mux(&mut self, condition: Value, true_value: Value, false_value: Value) -> Value {
        match self.get_width(true_value) {
            0 => true_value,
            width => self.push_node(Node::Mux(condition, true_value, false_value), width),
        }
    }

    /// Compares `lhs` with `rhs` after extending both to a common, nonzero width.
    pub(super) fn build_compare(&mut self, lhs: Value, rhs: Value, predicate: ICmpPredicate, is_signed: bool) -> Value {
        let width = self.get_width(lhs).max(self.get_width(rhs)).max(1);
        let lhs = self.extend_or_truncate(lhs, width, is_signed);
        let rhs = self.extend_or_truncate(rhs, width, is_signed);
        self.push_node(Node::Compare(lhs, rhs, predicate), 1)
    }

    /// Compares `value` for equality with `number`, which must fit in the width of `value`.
    pub(super) fn build_equals_constant(&mut self, value: Value, number: u64) -> Value {
        let constant = self.build_integer(self.get_width(value), number);
        self.build_compare(value, constant, ICmpPredicate::Equal, false)
    }

    /// Returns `elements[index]`. `elements` must not be empty, and `index` must be wide enough to address all of them.
    pub(super) fn build_array_get(&mut self, index: Value, elements: &[Value]) -> Value {
        let width = self.get_width(elements[0]);
        if elements.len() == 1 || width == 0 {
            return elements[0];
        }
        let index = self.build_extract(index, 0, get_index_width(elements.len() as u64));
        let list = self.module.push_list(elements.iter().copied());
        self.push_node(Node::ArrayGet(index, list), width)
    }

    /// Returns the value that drives `value` through any chain of wires, in amortized constant time.
    ///
    /// Every wire must have its final driver, and the module must have no combinational loop.
    pub(super) fn find_source(&mut self, value: Value) -> Value {
        let mut wires = Vec::new();
        let mut source = value;
        while let Node::Wire(driver) | Node::KeptWire(driver) = self.get_node(source) {
            if let Some(&cached) = self.wire_sources.get(&source) {
                source = cached;
                break;
            }
            wires.push(source);
            source = driver;
        }
        self.wire_sources.extend(wires.into_iter().map(|wire| (wire, source)));
        source
    }
}
