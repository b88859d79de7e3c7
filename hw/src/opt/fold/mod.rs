//! The folding builder, which holds every peephole rewrite of the HW IR.
//!
//! Each node is folded as it is built, and equal nodes are merged by hash-consing. A rule inspects its operands to a
//! bounded depth and creates a bounded number of nodes, so building takes linear time. No rule turns a bit that is 0 or
//! 1 in four-state simulation into an X.
//!
//! A `fold_` method returns the value that replaces a node, or `None` if no rule applies. Comments state the rules as
//! `pattern => result` in SystemVerilog notation, where `x`, `y` and `z` are any values and `C`, `C1` and `C2` are
//! constants. Commuted forms are implied.

mod arithmetic;
mod bitwise;
mod compare;
mod extract_concat;
mod known_bits;
mod mux;
mod sequential;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::known_bits::KnownBits;
use crate::bits::get_low_mask;
use crate::evaluate::evaluate_node;
use crate::{Bits, ICmpPredicate, Module, Node, Origin, StringId, Value, ValueList};

/// The maximum number of folding attempts for one requested node. Further nodes are interned without folding.
const MAX_FUEL: u32 = 64;

/// Builds the nodes of one module, with constant folding, peephole rewrites and hash-consing.
pub struct FoldingBuilder {
    /// The source location of new nodes.
    pub location: StringId,
    /// Holds the nodes built so far. Only its node, list and constant tables are used.
    module: Module,
    /// The estimated number of users of each value. Only profitability checks read it: correctness never depends on it.
    use_counts: Vec<u8>,
    known_bits: Vec<KnownBits>,
    /// For each value, the first node whose newest operand is that value. Most lookups end here, without hashing.
    first_users: Vec<PackedOption<Value>>,
    /// The interned nodes that are not in `first_users`.
    interned_nodes: HashTable<Value>,
    wide_constants: FxHashMap<Bits, Value>,
    is_folding_enabled: bool,
    /// The remainder of [`MAX_FUEL`] while a rule is running, and `None` otherwise.
    fuel: Option<u32>,
}

impl FoldingBuilder {
    /// Creates a builder with capacity for `capacity` nodes. Unless `is_folding_enabled` is set, nodes are only
    /// interned.
    pub fn new(capacity: usize, is_folding_enabled: bool) -> FoldingBuilder {
        let module = Module {
            nodes: PrimaryMap::with_capacity(capacity),
            widths: Vec::with_capacity(capacity),
            origins: Vec::with_capacity(capacity),
            ..Module::default()
        };
        FoldingBuilder {
            location: StringId::EMPTY,
            module,
            use_counts: Vec::with_capacity(capacity),
            known_bits: Vec::with_capacity(capacity),
            first_users: Vec::with_capacity(capacity),
            interned_nodes: HashTable::with_capacity(capacity / 2),
            wide_constants: FxHashMap::default(),
            is_folding_enabled,
            fuel: None,
        }
    }

    /// Replaces the nodes of `module` with the nodes built so far.
    pub fn move_nodes_into(self, module: &mut Module) {
        module.nodes = self.module.nodes;
        module.widths = self.module.widths;
        module.origins = self.module.origins;
        module.list_pool = self.module.list_pool;
        module.wide_constants = self.module.wide_constants;
    }

    /// Appends `node` without folding or interning, so that it is never merged with an equal node.
    pub fn build_unique(&mut self, node: Node, width: u32, origin: Origin) -> Value {
        self.push_node(node, width, origin, self.compute_known_bits(node, width))
    }

    /// Interns `node`, an input port, and sets its name and location to `origin`.
    pub fn build_input(&mut self, node: Node, width: u32, origin: Origin) -> Value {
        let value = self.intern_node(node, width);
        self.module.origins[value.index()] = origin;
        value
    }

    /// Builds the constant of `width` bits that equals `number` truncated to `width`.
    pub fn build_small_constant(&mut self, width: u32, number: u64) -> Value {
        self.intern_node(Node::Constant(number & get_low_mask(width)), width)
    }

    /// Builds the constant `bits`, of any width.
    pub fn build_constant(&mut self, bits: &Bits) -> Value {
        if let Some(number) = bits.to_u64() {
            return self.build_small_constant(bits.width(), number);
        }
        if let Some(&value) = self.wide_constants.get(bits) {
            return value;
        }
        let node = Node::WideConstant(self.module.wide_constants.push(bits.clone()));
        let value = self.build_unique(node, bits.width(), Origin::default());
        self.wide_constants.insert(bits.clone(), value);
        value
    }

    /// Builds `node`, which must have no operand list, and returns its folded value.
    pub fn build_node(&mut self, node: Node, width: u32) -> Value {
        let node = node.to_boolean_operation(&self.module);
        // SystemVerilog has no zero-width values, so zero-width operands are evaluated even if folding is disabled.
        let mut should_evaluate = true;
        node.visit_operands(|operand| {
            should_evaluate &= self.is_constant(operand) && (self.is_folding_enabled || self.get_width(operand) == 0)
        });
        if should_evaluate
            && let Some(bits) = evaluate_node(&self.module, node, width, |operand| self.module.get_constant(operand))
        {
            return self.build_constant(&bits);
        }
        self.try_rule(|builder| builder.fold_node(node, width)).unwrap_or_else(|| self.intern_node(node, width))
    }

    /// Dispatches `node` to the rules for its operation.
    fn fold_node(&mut self, node: Node, width: u32) -> Option<Value> {
        match node {
            Node::Not(operand) => self.fold_not(operand),
            Node::And(lhs, rhs) => self.fold_and_or(bitwise::AndOr::And, lhs, rhs),
            Node::Or(lhs, rhs) => self.fold_and_or(bitwise::AndOr::Or, lhs, rhs),
            Node::Xor(lhs, rhs) => self.fold_xor(lhs, rhs),
            Node::Parity(operand) => self.fold_parity(operand),
            Node::Add(lhs, rhs) => self.fold_add(lhs, rhs),
            Node::Sub(lhs, rhs) => self.fold_sub(lhs, rhs),
            Node::Mul(lhs, rhs) => self.fold_mul(lhs, rhs),
            Node::Div(lhs, rhs) | Node::SignedDiv(lhs, rhs) | Node::Rem(lhs, rhs) | Node::SignedRem(lhs, rhs) => {
                self.fold_division(node, lhs, rhs)
            }
            Node::ShiftLeft(source, amount)
            | Node::ShiftRight(source, amount)
            | Node::SignedShiftRight(source, amount) => self.fold_shift(node, source, amount),
            Node::Compare(lhs, rhs, predicate) => self.fold_compare(lhs, rhs, predicate),
            Node::Mux(condition, true_value, false_value) => self.fold_mux(condition, true_value, false_value, false),
            Node::Extract(source, low) => self.fold_extract(source, low, width),
            Node::Replicate(operand) => self.fold_replicate(operand, width),
            _ => None,
        }
    }

    /// Runs `rule` at the cost of one unit of fuel. Returns `None` if folding is disabled or the fuel is exhausted.
    fn try_rule(&mut self, rule: impl FnOnce(&mut FoldingBuilder) -> Option<Value>) -> Option<Value> {
        if !self.is_folding_enabled {
            return None;
        }
        let is_outermost = self.fuel.is_none();
        self.fuel = Some(self.fuel.unwrap_or(MAX_FUEL).checked_sub(1)?);
        let result = rule(self);
        if is_outermost {
            self.fuel = None;
        }
        result
    }

    /// Records `extra_use_count` more users of `value`. The estimate only has to distinguish one user from several.
    pub fn add_uses(&mut self, value: Value, extra_use_count: u32) {
        let use_count = &mut self.use_counts[value.index()];
        *use_count = use_count.saturating_add(extra_use_count.min(2) as u8);
    }

    /// Gives `value` the name in `origin`, unless `value` is already named or is a constant or an input.
    pub fn assign_name(&mut self, value: Value, origin: Origin) {
        // Rules look through a zero extension, so the name is more likely to survive on its operand.
        let value = match *self.get_concat_operands(&value) {
            [zeros, operand]
                if self.is_folding_enabled
                    && self.is_zero(zeros)
                    && !self.is_named(operand)
                    && !self.is_bit_rearrangement(operand) =>
            {
                operand
            }
            _ => value,
        };
        let current = &mut self.module.origins[value.index()];
        let is_constant_or_input =
            matches!(self.module.nodes[value], Node::Constant(_) | Node::WideConstant(_) | Node::Input(_));
        if current.name.is_empty() && !is_constant_or_input {
            current.name = origin.name;
            if current.location.is_empty() {
                current.location = origin.location;
            }
        }
    }

    /// Interns the node that `create_node` makes from a list of `values`. The list is freed if an equal node exists.
    fn intern_list_node(&mut self, values: &[Value], width: u32, create_node: impl FnOnce(ValueList) -> Node) -> Value {
        let list = self.module.push_list(values.iter().copied());
        let node = create_node(list);
        let value = self.intern_node(node, width);
        if self.module.nodes[value] != node {
            self.module.list_pool.truncate(list.start as usize);
        }
        value
    }

    /// Returns an existing node equal to `node`, or else appends `node` (hash-consing).
    ///
    /// If folding is enabled, a node whose bits are all known becomes a constant.
    fn intern_node(&mut self, node: Node, width: u32) -> Value {
        let module = &self.module;
        let newest_operand = find_newest_operand(module, node);
        let is_equal = |&other: &Value| module.width(other) == width && is_same_node(module, node, module.nodes[other]);
        let first_user = newest_operand.map(|operand| self.first_users[operand.index()].expand());
        let mut hash = 0;
        let existing = match first_user {
            // The newest operand has no entry, so no equal node exists.
            Some(None) => None,
            Some(Some(user)) if is_equal(&user) => Some(user),
            _ => {
                hash = hash_node(module, node, width);
                self.interned_nodes.find(hash, is_equal).copied()
            }
        };
        if let Some(existing) = existing {
            self.add_uses(existing, 1);
            return existing;
        }
        let known = self.compute_known_bits(node, width);
        let location = match node {
            Node::Constant(_) => StringId::EMPTY,
            _ if self.is_folding_enabled && width <= 64 && known.ones == known.possible_ones => {
                return self.build_small_constant(width, known.ones);
            }
            _ => self.location,
        };
        let value = self.push_node(node, width, Origin { name: StringId::EMPTY, location }, known);
        if let (Some(operand), Some(None)) = (newest_operand, first_user) {
            self.first_users[operand.index()] = value.into();
        } else {
            let module = &self.module;
            self.interned_nodes
                .insert_unique(hash, value, |&other| hash_node(module, module.nodes[other], module.width(other)));
        }
        value
    }

    #[inline(always)]
    fn push_node(&mut self, node: Node, width: u32, origin: Origin, known: KnownBits) -> Value {
        self.use_counts.push(1);
        self.first_users.push(None.into());
        self.known_bits.push(known);
        self.module.push_node(node, width, origin)
    }
}

/// Queries and helpers that the rules share.
impl FoldingBuilder {
    fn get_node(&self, value: Value) -> Node {
        self.module.nodes[value]
    }

    fn get_width(&self, value: Value) -> u32 {
        self.module.width(value)
    }

    fn get_constant(&self, value: Value) -> Option<Bits> {
        self.module.get_constant(value)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.module.is_constant(value)
    }

    fn is_zero(&self, value: Value) -> bool {
        matches!(self.get_node(value), Node::Constant(0))
    }

    fn is_ones(&self, value: Value) -> bool {
        match self.get_node(value) {
            Node::Constant(number) => number.count_ones() == self.get_width(value),
            Node::WideConstant(id) => self.module.wide_constants[id].is_ones(),
            _ => false,
        }
    }

    fn is_named(&self, value: Value) -> bool {
        !self.module.get_origin(value).name.is_empty()
    }

    /// Returns `true` if `value` is estimated to have more than one user.
    fn is_shared(&self, value: Value) -> bool {
        self.use_counts[value.index()] > 1
    }

    /// Returns `true` if `value` can be folded into its user without duplicating logic or losing a name.
    fn is_unnamed_single_use(&self, value: Value) -> bool {
        !self.is_shared(value) && !self.is_named(value)
    }

    /// Returns the operands of a commutative operation, swapped if `lhs` is a constant.
    fn order_constant_last(&self, lhs: Value, rhs: Value) -> (Value, Value) {
        if self.is_constant(lhs) { (rhs, lhs) } else { (lhs, rhs) }
    }

    /// If `lhs` or `rhs` is a constant, returns the other operand and the bits of the constant.
    fn match_constant_operand(&self, lhs: Value, rhs: Value) -> Option<(Value, Bits)> {
        let (lhs, rhs) = self.order_constant_last(lhs, rhs);
        Some((lhs, self.get_constant(rhs)?))
    }

    /// Builds `operation(lhs, rhs)` with the width of `lhs`.
    fn build_binary(&mut self, operation: fn(Value, Value) -> Node, lhs: Value, rhs: Value) -> Value {
        self.build_node(operation(lhs, rhs), self.get_width(lhs))
    }

    fn build_binary_with_constant(&mut self, operation: fn(Value, Value) -> Node, lhs: Value, rhs: &Bits) -> Value {
        let rhs = self.build_constant(rhs);
        self.build_binary(operation, lhs, rhs)
    }
}

/// Returns the operand of `node` that has the highest index, or `None` if `node` has no operands.
#[inline(always)]
fn find_newest_operand(module: &Module, node: Node) -> Option<Value> {
    let mut end_index = 0;
    let mut visit = |operand: Value| end_index = end_index.max(operand.as_u32() + 1);
    node.visit_operands(&mut visit);
    if let Some(list) = node.get_operand_list() {
        for &operand in module.get_list(list) {
            visit(operand);
        }
    }
    end_index.checked_sub(1).map(Value::from_u32)
}

/// Returns the key by which `node` is hashed and compared. Stored nodes keep the operand order of the source.
fn sort_commutative_operands(node: Node) -> Node {
    match node {
        Node::And(lhs, rhs) if lhs > rhs => Node::And(rhs, lhs),
        Node::Or(lhs, rhs) if lhs > rhs => Node::Or(rhs, lhs),
        Node::Xor(lhs, rhs) if lhs > rhs => Node::Xor(rhs, lhs),
        Node::Add(lhs, rhs) if lhs > rhs => Node::Add(rhs, lhs),
        Node::Mul(lhs, rhs) if lhs > rhs => Node::Mul(rhs, lhs),
        Node::Compare(lhs, rhs, predicate @ (ICmpPredicate::Equal | ICmpPredicate::NotEqual)) if lhs > rhs => {
            Node::Compare(rhs, lhs, predicate)
        }
        _ => node,
    }
}

fn hash_node(module: &Module, node: Node, width: u32) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    match node {
        Node::Concat(operands) => module.get_list(operands).hash(&mut hasher),
        Node::ArrayGet(index, elements) => (index, module.get_list(elements)).hash(&mut hasher),
        Node::Constant(number) => (number, width).hash(&mut hasher),
        _ => (sort_commutative_operands(node), width).hash(&mut hasher),
    }
    hasher.finish()
}

fn is_same_node(module: &Module, lhs: Node, rhs: Node) -> bool {
    match (lhs, rhs) {
        (Node::Concat(lhs), Node::Concat(rhs)) => module.get_list(lhs) == module.get_list(rhs),
        (Node::ArrayGet(lhs_index, lhs), Node::ArrayGet(rhs_index, rhs)) => {
            lhs_index == rhs_index && module.get_list(lhs) == module.get_list(rhs)
        }
        _ => lhs == rhs || sort_commutative_operands(lhs) == sort_commutative_operands(rhs),
    }
}
