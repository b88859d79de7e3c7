//! Generates a flat design: its ports, clocks, registers, memories and statements.

use fastrand::Rng;
use fircone_hw::{
    Bits, Design, Direction, FormatSegment, Intrinsic, IntrinsicKind, Memory, MemoryId, MemoryPort, MemoryWrite,
    Module, ModuleId, Node, Origin, Port, Radix, ReadUnderWrite, Register, RegisterId, Reset, Statement, StatementKind,
    Value, opt,
};

/// The inputs that are clocks.
pub const CLOCK_NAMES: [&str; 2] = ["clock", "other_clock"];
/// The widths at which the number of words, or the way of multiplying, changes.
const BOUNDARY_WIDTHS: [u32; 10] = [63, 64, 64, 65, 65, 127, 128, 129, 200, 520];
/// A memory of this depth is sparse.
const SPARSE_DEPTH: u64 = 1 << 30;

/// A raw module under construction.
pub struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub module: Module,
    /// The values that expressions read.
    pub signals: Vec<Value>,
    /// The one-bit values that conditions share.
    pub controls: Vec<Value>,
    clocks: Vec<Value>,
}

/// Returns a random value of `width` bits, biased toward the corner cases of arithmetic.
pub fn generate_value(rng: &mut Rng, width: u32) -> Bits {
    let mut value = Bits::zero(0);
    while value.width() < width {
        let word = match rng.u8(..8) {
            0 => 0,
            1 => u64::MAX,
            2 => 1 << rng.u32(..width.min(64)),
            _ => rng.u64(..),
        };
        value = Bits::new(64, word).concat_with(&value);
    }
    value.extract_bits(0, width)
}

/// Returns a canonical design and its only module.
pub fn generate_design(rng: &mut Rng) -> (Design, ModuleId) {
    let module = Module { name: "Top".into(), public: true, ..Module::default() };
    let mut generator = Generator { rng, module, signals: Vec::new(), controls: Vec::new(), clocks: Vec::new() };
    generator.generate_module();
    opt::simplify(&mut generator.module, &opt::Options::default());
    let mut design = Design::default();
    let top = design.modules.push(generator.module);
    (design, top)
}

impl Generator<'_> {
    fn generate_module(&mut self) {
        self.clocks = CLOCK_NAMES.map(|name| self.add_input(name, 1)).to_vec();
        let mut resets = ["reset", "other_reset"].map(|name| self.add_input(name, 1)).to_vec();
        for index in 0..8 {
            let control = self.add_input(&format!("control{index}"), 1);
            self.controls.push(control);
            let width = self.choose_width();
            let data = self.add_input(&format!("data{index}"), width);
            self.signals.push(data);
        }
        let registers: Vec<RegisterId> = (0..self.rng.u8(12..32)).map(|_| self.declare_register()).collect();
        self.add_derived_clocks();
        resets.push(self.add_synchronizer(resets[0]));

        for _ in 0..self.rng.u8(..3) {
            self.add_memory();
        }
        if self.rng.u8(..3) == 0 {
            self.add_forced_wire();
            let register = &mut self.module.registers[registers[0]];
            register.keep = true;
            let target = register.value;
            self.add_forces(target);
        }
        for id in registers {
            self.connect_register(id, &resets);
        }
        let shared_enable = self.generate_condition(1);
        for _ in 0..self.rng.u8(..10) {
            self.add_print(shared_enable);
        }
        for _ in 0..4 {
            let width = self.choose_width();
            let value = self.generate_expression(width, 4);
            self.add_output(value);
        }
    }

    pub fn push_node(&mut self, node: Node, width: u32) -> Value {
        self.module.push_node(node, width, Origin::default())
    }

    pub fn choose_width(&mut self) -> u32 {
        match self.rng.u8(..8) {
            0 | 1 => 1,
            2..6 => self.rng.u32(2..34),
            _ => self.rng.choice(BOUNDARY_WIDTHS).unwrap(),
        }
    }

    fn choose_clock(&mut self) -> Value {
        if self.rng.u8(..3) == 0 { *self.rng.choice(&self.clocks).unwrap() } else { self.clocks[0] }
    }

    fn add_port(&mut self, name: &str, direction: Direction, value: Value) {
        let origin = Origin { name: self.module.texts.add_string(name), ..Origin::default() };
        self.module.ports.push(Port {
            origin,
            direction,
            width: self.module.width(value),
            value: value.into(),
            keep: false,
            keep_declaration: false,
            symbol: None.into(),
        });
    }

    fn add_input(&mut self, name: &str, width: u32) -> Value {
        let value = self.push_node(Node::Input(self.module.ports.len() as u32), width);
        self.add_port(name, Direction::Input, value);
        value
    }

    fn add_output(&mut self, value: Value) {
        self.add_port(&format!("output{}", self.module.ports.len()), Direction::Output, value);
    }

    fn add_intrinsic(&mut self, kind: IntrinsicKind, operands: Vec<Value>) -> Value {
        let id = self.module.intrinsics.push(Intrinsic { kind, operands, layer: None, origin: Origin::default() });
        self.push_node(Node::Intrinsic(id), 1)
    }

    /// Adds a register on the main clock that holds its value.
    fn push_register(&mut self, width: u32) -> RegisterId {
        let value = self.push_node(Node::Register(self.module.registers.next_key()), width);
        self.module.registers.push(Register {
            value,
            clock: self.clocks[0],
            next: value,
            reset: None,
            layer: None,
            keep: false,
            keep_declaration: false,
        })
    }

    /// Adds a register that is an output, and that expressions read.
    fn declare_register(&mut self) -> RegisterId {
        let width = self.choose_width();
        let id = self.push_register(width);
        let value = self.module.registers[id].value;
        self.add_output(value);
        if width == 1 { &mut self.controls } else { &mut self.signals }.push(value);
        id
    }

    /// Returns the one-bit `source`, delayed by one cycle of the main clock.
    fn add_synchronizer(&mut self, source: Value) -> Value {
        let id = self.push_register(1);
        self.module.registers[id].next = source;
        self.module.registers[id].value
    }

    /// Adds a gated, a divided, an inverted and a register-driven clock.
    fn add_derived_clocks(&mut self) {
        let clock = self.clocks[0];
        let gate_operands = vec![clock, self.generate_condition(2), self.choose_control()];
        let control = self.choose_control();
        let derived_clocks = [
            self.add_intrinsic(IntrinsicKind::ClockGate, gate_operands),
            self.add_intrinsic(IntrinsicKind::ClockDivider, vec![clock]),
            self.push_node(Node::Not(clock), 1),
            self.add_synchronizer(control),
        ];
        self.clocks.extend(derived_clocks);
    }

    fn connect_register(&mut self, id: RegisterId, resets: &[Value]) {
        let value = self.module.registers[id].value;
        let width = self.module.width(value);
        let mut next = if self.rng.u8(..3) == 0 { self.generate_expression(width, 3) } else { value };
        for _ in 0..self.rng.u8(1..3) {
            let node = Node::Mux(self.generate_condition(2), self.generate_expression(width, 3), next);
            next = self.push_node(node, width);
        }
        let signal = *self.rng.choice(resets).unwrap();
        let constant = self.module.push_constant(&generate_value(self.rng, width));
        let reset = match self.rng.u8(..6) {
            0 | 1 => None,
            2 => Some(Reset { signal, value: constant, asynchronous: true }),
            3 => Some(Reset { signal, value: constant, asynchronous: false }),
            4 => Some(Reset { signal, value: self.generate_expression(width, 2), asynchronous: false }),
            _ => Some(Reset { signal: self.generate_condition(1), value: constant, asynchronous: false }),
        };
        self.module.registers[id] = Register { clock: self.choose_clock(), next, reset, ..self.module.registers[id] };
    }

    fn add_memory(&mut self) {
        let mask_granularity = self.rng.choice([1, 8, 13, 64, 65]).unwrap();
        let width = mask_granularity * self.rng.u32(1..6);
        let read_under_write = self.rng.choice([ReadUnderWrite::Old, ReadUnderWrite::New]).unwrap();
        let id = self.module.memories.push(Memory {
            origin: Origin::default(),
            depth: self.rng.choice([2, 5, 8, SPARSE_DEPTH]).unwrap(),
            width,
            mask_granularity,
            read_latency: self.rng.u32(..3),
            write_latency: self.rng.u32(1..3),
            read_under_write,
            ports: Vec::new(),
            init_file: None,
            prefix: String::new(),
            macro_conventions: Default::default(),
            layer: None,
            keep: false,
            symbol: None.into(),
        });
        for port_index in 0..self.rng.u32(2..5) {
            let is_writer = port_index == 0 || self.rng.u8(..3) == 0;
            let port = self.generate_memory_port(id, is_writer);
            self.module.memories[id].ports.push(port);
            if port.has_read_data() {
                let data = self.push_node(Node::ReadData(id, port_index), width);
                self.signals.push(data);
                let node = Node::Mux(self.generate_condition(1), data, self.generate_expression(width, 1));
                let observed = self.push_node(node, width);
                self.add_output(observed);
            }
        }
    }

    fn generate_memory_port(&mut self, id: MemoryId, is_writer: bool) -> MemoryPort {
        let Memory { width, mask_granularity, .. } = self.module.memories[id];
        // Few distinct addresses make reads hit earlier writes.
        let address = self.generate_expression(3, 2);
        let address = self.resize_value(address, self.module.memories[id].get_address_width());
        let mut port = MemoryPort {
            clock: self.choose_clock(),
            enable: self.generate_condition(2),
            address,
            write: None,
            write_mode: None,
        };
        if is_writer {
            let mask = self.generate_expression(width / mask_granularity, 1);
            port.write = Some(MemoryWrite { data: self.generate_expression(width, 3), mask });
            port.write_mode = self.rng.bool().then(|| self.generate_condition(1));
        }
        port
    }

    fn add_statement(&mut self, kind: StatementKind, enable: Value, arguments: Vec<Value>) {
        let clock = Some(self.choose_clock());
        let statement = Statement { origin: Origin::default(), layer: None, clock, enable, kind, arguments };
        self.module.statements.push(statement);
    }

    /// Adds a print whose enable has the conjunct `shared_enable`.
    fn add_print(&mut self, shared_enable: Value) {
        let node = Node::And(shared_enable, self.generate_expression(1, 3));
        let enable = self.push_node(node, 1);
        let label = format!(" from statement {}\n", self.module.statements.len());
        let message = vec![
            FormatSegment::Argument { radix: Radix::Hexadecimal, width: None, signed: false },
            FormatSegment::Literal(self.module.texts.add_string(&label)),
        ];
        let width = self.choose_width();
        let argument = self.generate_expression(width, 3);
        self.add_statement(StatementKind::Print { file: None, message }, enable, vec![argument]);
    }

    fn add_forced_wire(&mut self) {
        let width = self.choose_width();
        let source = self.generate_expression(width, 2);
        let wire = self.push_node(Node::KeptWire(source), width);
        self.add_forces(wire);
        self.add_output(wire);
        self.signals.push(wire);
    }

    /// Adds statements that force and release `target`, in random order.
    fn add_forces(&mut self, target: Value) {
        let mut kinds = [StatementKind::Force, StatementKind::Force, StatementKind::Release];
        self.rng.shuffle(&mut kinds);
        for kind in kinds {
            let mut arguments = vec![target];
            if kind == StatementKind::Force {
                // The source is an input, since one that depends on `target` may oscillate.
                arguments
                    .push(self.resize_value(self.signals[self.module.statements.len()], self.module.width(target)));
            }
            let enable = self.generate_condition(1);
            self.add_statement(kind, enable, arguments);
        }
    }
}
