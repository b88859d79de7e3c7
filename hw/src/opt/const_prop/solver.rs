//! The SCCP solver for one module: the lattice, the def-use lists and the transfer functions.

use cranelift_entity::EntityRef;

use super::FoundConstants;
use super::constant_registers::find_single_constant_registers;
use crate::analysis::dataflow::{ModuleAnalysis, Outbox};
use crate::evaluate::{evaluate_node, select_element};
use crate::{Bits, Design, Direction, Memory, Module, ModuleId, Node, Register, Value};

/// An element of the lattice: [`UNKNOWN`], [`OVERDEFINED`], or an index into [`ConstPropSolver::constants`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LatticeValue(u32);

const ZERO: LatticeValue = LatticeValue(0);
const ONE: LatticeValue = LatticeValue(1);
const UNKNOWN: LatticeValue = LatticeValue(u32::MAX - 1);
const OVERDEFINED: LatticeValue = LatticeValue(u32::MAX);

/// The new lattice value of a port's value, sent by the module on the other side of the port.
pub enum ConstPropMessage {
    /// A lattice value that is the same in every module: [`ZERO`], [`ONE`] or [`OVERDEFINED`].
    Lattice(Value, LatticeValue),
    Constant(Value, Box<Bits>),
}

/// One use of a slot, in a linked list.
#[derive(Clone, Copy)]
struct UseLink {
    /// A slot, or the number of slots plus an index into [`ConstPropSolver::remote_users`].
    user: u32,
    next: u32,
}

/// The maximum number of operands of a concatenation that the solver evaluates.
const MAX_EVALUATED_CONCAT_OPERANDS: u32 = 256;

const NO_INDEX: u32 = u32::MAX;
const NO_LINK: UseLink = UseLink { user: NO_INDEX, next: NO_INDEX };

/// An output of an instance, which is a copy of a value in the child.
pub struct ChildOutput {
    pub child: ModuleId,
    /// The driver of the output port in `child`.
    pub driver: Value,
    /// The [`Node::InstanceOutput`] in the parent.
    pub result: Value,
}

/// The SCCP state of one module.
pub struct ConstPropSolver<'lhs> {
    module: &'lhs Module,
    /// The lattice value of each node. The index of a node is its *slot*.
    lattice_values: Vec<LatticeValue>,
    /// The constants to which lattice values refer. Their widths are not significant.
    constants: Vec<Bits>,
    /// The head of the use list of each slot. It is stored inline because most slots have one use.
    first_uses: Vec<UseLink>,
    uses: Vec<UseLink>,
    /// The values in other modules that are copies of a value in this module.
    remote_users: Vec<(ModuleId, Value)>,
    /// The worklist of slots whose users must be evaluated again.
    changed_slots: Vec<u32>,
    /// Whether an unknown condition, index, clock or reset is treated as overdefined.
    has_resolved_conditions: bool,
    /// The instance outputs that the caller must register as remote users in the children.
    pub child_outputs: Vec<ChildOutput>,
}

impl<'lhs> ConstPropSolver<'lhs> {
    /// Builds the use lists of the module `id`, and sets the initial lattice values.
    pub fn new(design: &'lhs Design, id: ModuleId, is_abi_visible: &[bool]) -> ConstPropSolver<'lhs> {
        let module = &design.modules[id];
        let node_count = module.nodes.len();
        let mut solver = ConstPropSolver {
            module,
            lattice_values: vec![UNKNOWN; node_count],
            constants: vec![false.into(), true.into()],
            first_uses: vec![NO_LINK; node_count],
            uses: Vec::with_capacity(node_count),
            remote_users: Vec::new(),
            changed_slots: Vec::new(),
            has_resolved_conditions: false,
            child_outputs: Vec::new(),
        };
        for value in module.nodes.keys() {
            solver.add_node(design, value, is_abi_visible[id.index()]);
        }
        for (register, constant) in find_single_constant_registers(module) {
            solver.merge_lattice_value(register.as_u32(), solver.get_lattice_value(constant));
        }
        for instance in module.instances.values().filter(|instance| !is_abi_visible[instance.module.index()]) {
            for (port, connection) in design.modules[instance.module].ports.iter().zip(&instance.connections) {
                if let (Some(input), Some(driver)) = (port.value.expand(), connection.expand()) {
                    solver.add_remote_user(driver, instance.module, input);
                }
            }
        }
        solver
    }

    /// Adds `value` to the use lists of its operands, or sets its lattice value if that is independent of them.
    fn add_node(&mut self, design: &Design, value: Value, is_abi_visible: bool) {
        let module = self.module;
        let slot = value.as_u32();
        match module.nodes[value] {
            Node::Constant(_) | Node::WideConstant(_) => self.update_slot(slot, UNKNOWN),
            Node::Input(port)
                if let port = &module.ports[port as usize]
                    && port.direction == Direction::Input
                    && !port.keep
                    && !is_abi_visible => {}
            Node::InstanceOutput(instance, port)
                if let instance = &module.instances[instance]
                    && let port = &design.modules[instance.module].ports[port as usize]
                    && instance.choice.is_none()
                    && !port.keep
                    && let Some(driver) = port.value.expand() =>
            {
                self.child_outputs.push(ChildOutput { child: instance.module, driver, result: value });
            }
            Node::Register(register) if !module.registers[register].keep => {
                for operand in module.registers[register].iter_operands() {
                    self.add_use(operand.as_u32(), slot);
                }
            }
            // A test bench may initialize any writable memory, so its initial contents are overdefined.
            Node::ReadData(memory, port) => {
                let Memory { keep, init_file, ports, .. } = &module.memories[memory];
                if *keep {
                    self.merge_lattice_value(slot, OVERDEFINED);
                } else if init_file.is_some() || ports.iter().any(|port| port.write.is_some()) {
                    self.add_use(ports[port as usize].enable.as_u32(), slot);
                } else {
                    self.merge_lattice_value(slot, ZERO);
                }
            }
            Node::Input(_) | Node::InstanceOutput(..) | Node::Register(_) | Node::InstanceProbe(..) => {
                self.merge_lattice_value(slot, OVERDEFINED)
            }
            Node::KeptWire(_) | Node::InOutNet(_) | Node::Intrinsic(_) => self.merge_lattice_value(slot, OVERDEFINED),
            _ => module.visit_operands(value, |operand| self.add_use(operand.as_u32(), slot)),
        }
    }

    /// Records that `value` in `module` is a copy of `driver` in this module.
    pub fn add_remote_user(&mut self, driver: Value, module: ModuleId, value: Value) {
        self.add_use(driver.as_u32(), (self.lattice_values.len() + self.remote_users.len()) as u32);
        self.remote_users.push((module, value));
    }

    fn add_use(&mut self, used_slot: u32, user: u32) {
        let first_use = &mut self.first_uses[used_slot as usize];
        let mut next = NO_INDEX;
        if first_use.user != NO_INDEX {
            next = self.uses.len() as u32;
            self.uses.push(*first_use);
        }
        *first_use = UseLink { user, next };
    }

    /// Resolves each unknown register that is never written to its constant reset value, or otherwise to zero.
    pub fn resolve_unwritten_registers(&mut self) {
        for register in self.module.registers.values() {
            if self.get_lattice_value(register.value) != UNKNOWN {
                continue;
            }
            let has_constant_clock = matches!(self.get_lattice_value(register.clock), ZERO | ONE);
            if has_constant_clock || self.is_always_holding(register) {
                let initial_value = match register.reset.map(|reset| self.get_lattice_value(reset.value)) {
                    None | Some(UNKNOWN | OVERDEFINED) => ZERO,
                    Some(reset_value) => reset_value,
                };
                self.merge_lattice_value(register.value.as_u32(), initial_value);
            }
        }
    }

    /// Returns `true` if muxes with constant conditions select the current value of `register` as its next value.
    fn is_always_holding(&self, register: &Register) -> bool {
        /// A longer chain of such muxes is folded, so the next round resolves it.
        const MAX_MUX_CHAIN_LENGTH: usize = 32;
        let get_selected_arm = |&value: &Value| match self.module.nodes[value] {
            Node::Mux(condition, true_value, _) if self.get_lattice_value(condition) == ONE => Some(true_value),
            Node::Mux(condition, _, false_value) if self.get_lattice_value(condition) == ZERO => Some(false_value),
            _ => None,
        };
        let chain = std::iter::successors(Some(register.next), get_selected_arm);
        chain.take(MAX_MUX_CHAIN_LENGTH).any(|value| value == register.value)
    }

    /// Treats each condition that is still unknown as overdefined, and evaluates its users again.
    ///
    /// Such a condition depends on the initial value of a register without a reset. A register that it guards is still
    /// constant if every value that can be written to it is the same constant.
    pub fn resolve_unknown_conditions(&mut self) {
        self.has_resolved_conditions = true;
        for (value, node) in &self.module.nodes {
            let has_condition = matches!(node, Node::Mux(..) | Node::ArrayGet(..) | Node::Register(_));
            if has_condition && self.get_lattice_value(value) != OVERDEFINED {
                self.update_slot(value.as_u32(), OVERDEFINED);
            }
        }
    }

    /// Marks every unknown value overdefined. Such a value depends on an undefined initial value, such as that of a
    /// counter without a reset.
    pub fn mark_unknown_overdefined(&mut self) {
        for slot in 0..self.lattice_values.len() as u32 {
            if self.lattice_values[slot as usize] == UNKNOWN {
                self.merge_lattice_value(slot, OVERDEFINED);
            }
        }
    }

    /// Returns the values that are proven constant, other than constant nodes.
    pub fn into_constants(self) -> FoundConstants {
        let mut constants = Vec::new();
        for value in self.module.nodes.keys() {
            if !self.module.is_constant(value)
                && let Some(bits) = self.get_constant_bits(self.get_lattice_value(value), self.module.width(value))
            {
                constants.push((value, bits));
            }
        }
        constants
    }

    fn get_lattice_value(&self, value: Value) -> LatticeValue {
        self.lattice_values[value.index()]
    }

    /// Returns the lattice value of `condition`, which is a mux condition, an array index, a clock or a reset.
    fn get_condition(&self, condition: Value) -> LatticeValue {
        match self.get_lattice_value(condition) {
            UNKNOWN if self.has_resolved_conditions => OVERDEFINED,
            lattice_value => lattice_value,
        }
    }

    fn get_constant_bits(&self, lattice_value: LatticeValue, width: u32) -> Option<Bits> {
        self.constants.get(lattice_value.0 as usize).map(|bits| bits.extract_bits(0, width))
    }

    fn intern_constant(&mut self, bits: Bits) -> LatticeValue {
        if let Some(small @ (0 | 1)) = bits.to_u64() {
            return LatticeValue(small as u32);
        }
        self.constants.push(bits);
        LatticeValue(self.constants.len() as u32 - 1)
    }

    /// Returns the least upper bound of `lhs` and `rhs`.
    #[inline(always)]
    fn join_values(&self, lhs: LatticeValue, rhs: LatticeValue) -> LatticeValue {
        match (lhs, rhs) {
            (UNKNOWN, other) | (other, UNKNOWN) => other,
            (OVERDEFINED, _) | (_, OVERDEFINED) => OVERDEFINED,
            _ if lhs == rhs || self.is_same_constant(lhs, rhs) => lhs,
            _ => OVERDEFINED,
        }
    }

    #[inline(never)]
    fn is_same_constant(&self, lhs: LatticeValue, rhs: LatticeValue) -> bool {
        self.constants[lhs.0 as usize].compare_unsigned(&self.constants[rhs.0 as usize]).is_eq()
    }

    fn evaluate_mux(
        &self,
        condition: LatticeValue,
        true_value: LatticeValue,
        false_value: LatticeValue,
    ) -> LatticeValue {
        match condition {
            UNKNOWN => UNKNOWN,
            ZERO => false_value,
            ONE => true_value,
            _ => self.join_values(true_value, false_value),
        }
    }

    /// Joins `lattice_value` into `slot`, and adds `slot` to the worklist if it changes.
    #[inline(always)]
    fn merge_lattice_value(&mut self, slot: u32, lattice_value: LatticeValue) {
        let old_value = self.lattice_values[slot as usize];
        let new_value = self.join_values(old_value, lattice_value);
        if new_value != old_value {
            self.lattice_values[slot as usize] = new_value;
            self.changed_slots.push(slot);
        }
    }

    /// Evaluates `slot` again after one of its operands has changed to `changed_operand`.
    #[inline(always)]
    fn update_slot(&mut self, slot: u32, changed_operand: LatticeValue) {
        let module = self.module;
        let value = Value::from_u32(slot);
        let lattice_value = match module.nodes[value] {
            Node::Register(register) => self.evaluate_register(&module.registers[register]),
            // A port that is never enabled reads zero, as in firtool.
            Node::ReadData(memory, port) => {
                let enable = module.memories[memory].ports[port as usize].enable;
                self.evaluate_mux(self.get_condition(enable), OVERDEFINED, ZERO)
            }
            Node::Mux(condition, true_value, false_value) => self.evaluate_mux(
                self.get_condition(condition),
                self.get_lattice_value(true_value),
                self.get_lattice_value(false_value),
            ),
            Node::ArrayGet(index, elements) => match (self.get_condition(index), module.get_list(elements)) {
                (UNKNOWN, _) => UNKNOWN,
                // If one element has changed to a constant, merging that constant is enough.
                (OVERDEFINED, _) if changed_operand != OVERDEFINED => changed_operand,
                (OVERDEFINED, elements) => elements
                    .iter()
                    .fold(UNKNOWN, |joined, &element| self.join_values(joined, self.get_lattice_value(element))),
                (index, elements) => {
                    self.get_lattice_value(select_element(elements, &self.constants[index.0 as usize]))
                }
            },
            node => self.evaluate_operation(node, module.width(value), changed_operand),
        };
        self.merge_lattice_value(slot, lattice_value);
    }

    fn evaluate_register(&self, register: &Register) -> LatticeValue {
        let has_clock_edges = self.get_condition(register.clock) == OVERDEFINED;
        let next = if has_clock_edges { self.get_lattice_value(register.next) } else { UNKNOWN };
        match register.reset {
            Some(reset) if has_clock_edges || reset.asynchronous => {
                self.evaluate_mux(self.get_condition(reset.signal), self.get_lattice_value(reset.value), next)
            }
            _ => next,
        }
    }

    #[inline(always)]
    fn evaluate_operation(&mut self, node: Node, width: u32, changed_operand: LatticeValue) -> LatticeValue {
        if let Node::And(lhs, rhs) | Node::Or(lhs, rhs) | Node::Mul(lhs, rhs) = node {
            // An absorbing element determines the result regardless of the other operand.
            let is_absorbing = |lattice_value| match node {
                Node::Or(..) => self.get_constant_bits(lattice_value, width).is_some_and(|bits| bits.is_ones()),
                _ => lattice_value == ZERO,
            };
            match [self.get_lattice_value(lhs), self.get_lattice_value(rhs)] {
                [lattice_value, _] | [_, lattice_value] if is_absorbing(lattice_value) => return lattice_value,
                [UNKNOWN, _] | [_, UNKNOWN] => return UNKNOWN,
                [OVERDEFINED, _] | [_, OVERDEFINED] => return OVERDEFINED,
                _ => {}
            }
        } else if changed_operand == OVERDEFINED {
            return OVERDEFINED;
        }
        self.evaluate_constant_operands(node, width)
    }

    #[inline(never)]
    fn evaluate_constant_operands(&mut self, node: Node, width: u32) -> LatticeValue {
        let module = self.module;
        let mut has_unknown_operand = false;
        node.visit_operands(|operand| has_unknown_operand |= self.get_lattice_value(operand) == UNKNOWN);
        match node {
            // A change of any part costs a pass over all parts. Folding merges the constant parts instead.
            Node::Concat(parts) if parts.length > MAX_EVALUATED_CONCAT_OPERANDS => return OVERDEFINED,
            Node::Concat(parts) => {
                has_unknown_operand |=
                    module.get_list(parts).iter().any(|&part| self.get_lattice_value(part) == UNKNOWN)
            }
            _ => {}
        }
        if has_unknown_operand {
            return UNKNOWN;
        }
        let bits = evaluate_node(module, node, width, |operand| {
            self.get_constant_bits(self.get_lattice_value(operand), module.width(operand))
        });
        bits.map_or(OVERDEFINED, |bits| self.intern_constant(bits))
    }
}

impl ModuleAnalysis for ConstPropSolver<'_> {
    type Message = ConstPropMessage;

    fn handle_message(&mut self, message: &ConstPropMessage, _: &mut Outbox<ConstPropMessage>) {
        let (value, lattice_value) = match message {
            &ConstPropMessage::Lattice(value, lattice_value) => (value, lattice_value),
            ConstPropMessage::Constant(value, bits) => (*value, self.intern_constant(Bits::clone(bits))),
        };
        self.merge_lattice_value(value.as_u32(), lattice_value);
    }

    /// Evaluates the users of each changed slot, and sends a message for each remote user.
    fn propagate_changes(&mut self, outbox: &mut Outbox<ConstPropMessage>) {
        while let Some(slot) = self.changed_slots.pop() {
            let lattice_value = self.lattice_values[slot as usize];
            let mut link = self.first_uses[slot as usize];
            // An overdefined slot never changes again.
            if lattice_value == OVERDEFINED {
                self.first_uses[slot as usize] = NO_LINK;
            }
            while link.user != NO_INDEX {
                let user = link.user;
                link = *self.uses.get(link.next as usize).unwrap_or(&NO_LINK);
                match self.lattice_values.get(user as usize) {
                    Some(&OVERDEFINED) => {}
                    Some(_) => self.update_slot(user, lattice_value),
                    None => {
                        let (module, value) = self.remote_users[user as usize - self.lattice_values.len()];
                        let message = match lattice_value {
                            ZERO | ONE | OVERDEFINED => ConstPropMessage::Lattice(value, lattice_value),
                            _ => ConstPropMessage::Constant(
                                value,
                                self.constants[lattice_value.0 as usize].clone().into(),
                            ),
                        };
                        outbox.push((module, message));
                    }
                }
            }
        }
    }
}
