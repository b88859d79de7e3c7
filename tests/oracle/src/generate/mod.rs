//! Generates a random circuit from a seed.
//!
//! Each circuit uses only a few randomly chosen features, widths and operations, so that operands often match and the
//! compiler's rewrites apply. Most generated circuits are legal, and the model rejects the others.
//!
//! *Ranks* prevent combinational loops: a sink is driven only from values of lower rank, in any order of declaration.

mod annotations;
mod expr;
mod intrinsics;
mod layers;
mod memory;
mod near_duplicate;
mod signal;
mod stmt;
mod types;

use fastrand::Rng;

use crate::circuit::{
    ASYNC_RESET, Annotation, Block, CLOCK, Circuit, Expr, FIRST_DATA_NAME, LayerId, Memory, Module, ModuleVariation,
    Name, Op, Port, RESET, Root, SLOW_CLOCK, Stmt, Type, Version,
};
use crate::random::choose_item;
use expr::Term;
use intrinsics::DerivedClock;
use signal::{Flow, Rank, Reference, Signal};

const CORNER_WIDTHS: [u32; 19] = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 16, 31, 32, 33, 63, 64, 65, 130];

/// The constructs that a circuit may contain.
struct Features {
    aggregates: bool,
    flips: bool,
    whens: bool,
    registers: bool,
    memories: bool,
    enums: bool,
    hierarchy: bool,
    inference: bool,
    invalid: bool,
    slow_clock: bool,
    async_reset: bool,
    derived_clocks: bool,
    intrinsics: bool,
    assertions: bool,
    layers: bool,
    full_reset: bool,
    wiring: bool,
    traces: bool,
    uninstantiated_module: bool,
}

/// The state of the module being generated.
#[derive(Default)]
struct ModuleState {
    ports: Vec<Port>,
    signals: Vec<Signal>,
    /// The expressions in scope, for reuse as common subexpressions.
    terms: Vec<Term>,
    /// The `cmem`s and `smem`s in scope, each with its clock.
    memories: Vec<(Memory, Expr)>,
    /// The rank of each enclosing condition.
    guards: Vec<Rank>,
    /// The number of dynamic indices that enclose the current expression.
    index_depth: u32,
    annotations: Vec<Annotation>,
    derived_clocks: Vec<DerivedClock>,
    /// The layer color, the reference and the probed type of each probe port of an instance.
    instance_probes: Vec<(LayerId, Root, Type)>,
    next_name: Name,
    is_top: bool,
}

struct Generator {
    rng: Rng,
    version: Version,
    features: Features,
    widths: [u32; 3],
    ops: Vec<Op>,
    /// The templates of all aggregate and enumeration types, which make those types connectable.
    type_templates: Vec<Type>,
    /// Whether the children's abstract `reset` ports are driven by the asynchronous reset.
    abstract_is_async: bool,
    /// The type of the wiring source and its sinks, if the circuit has them.
    wiring_type: Option<Type>,
    modules: Vec<Module>,
    next_unknown: u32,
    state: ModuleState,
}

/// Returns the circuit of `seed`, which is likely to be legal.
pub fn generate_circuit(seed: u64) -> Circuit {
    let mut rng = Rng::with_seed(seed);
    let version = choose_item(
        &mut rng,
        &[Version::Legacy, Version::Three, Version::Four, Version::FourOne, Version::Six, Version::Six],
    );
    let mut percent = |percentage| rng.u32(..100) < percentage;
    let registers = percent(50);
    let memories = percent(20);
    let features = Features {
        aggregates: percent(40),
        flips: percent(50),
        whens: percent(60),
        registers,
        memories,
        enums: version == Version::Six && percent(20),
        hierarchy: percent(if memories { 50 } else { 25 }),
        inference: percent(30),
        invalid: percent(30),
        slow_clock: (registers || memories) && percent(25),
        async_reset: registers && percent(35),
        derived_clocks: registers && percent(25),
        intrinsics: version >= Version::Four && percent(25),
        assertions: registers && percent(25),
        layers: version >= Version::Four && percent(20),
        full_reset: registers && percent(25),
        wiring: percent(10),
        traces: percent(10),
        uninstantiated_module: percent(8),
    };
    let mut generator = Generator {
        widths: [(); 3].map(|()| choose_item(&mut rng, &CORNER_WIDTHS)),
        ops: (0..rng.usize(3..16)).map(|_| choose_item(&mut rng, expr::OPS)).collect(),
        abstract_is_async: features.async_reset && rng.bool(),
        rng,
        version,
        features,
        type_templates: Vec::new(),
        wiring_type: None,
        modules: Vec::new(),
        next_unknown: 0,
        state: ModuleState::default(),
    };
    generator.generate_type_templates();
    if generator.features.wiring {
        generator.wiring_type = Some(generator.generate_any_type(false, false));
    }
    generator.generate_hierarchy();
    let layers = if generator.features.layers { generator.generate_layers() } else { Vec::new() };
    Circuit { version, layers, modules: generator.modules }
}

impl Generator {
    fn roll_percent(&mut self, percentage: u32) -> bool {
        self.rng.u32(..100) < percentage
    }

    fn allocate_name(&mut self) -> Name {
        self.state.next_name += 1;
        self.state.next_name - 1
    }

    /// Returns a rank for a new sink, which is usually above those of earlier sinks.
    fn choose_rank(&mut self) -> Rank {
        self.state.next_name + self.rng.u32(..8)
    }

    fn generate_hierarchy(&mut self) {
        let mut children = Vec::new();
        for _ in 0..if self.features.hierarchy { self.rng.usize(1..=2) } else { 0 } {
            // The pending children are instantiated either in this module or in the top module.
            let grandchildren = if self.roll_percent(60) { std::mem::take(&mut children) } else { Vec::new() };
            self.generate_module(false, &grandchildren);
            let child = self.modules.len() - 1;
            children.push(child);
            // The names of memory ports affect behavior, so modules with memories get the most duplicates.
            let has_memory = !self.modules[child].collect_memories().is_empty();
            match self.rng.u8(..if has_memory { 3 } else { 5 }) {
                0 | 1 => children.push(self.add_near_duplicate(child)),
                2 => children.push(child),
                _ => {}
            }
        }
        if self.features.uninstantiated_module {
            self.generate_uninstantiated_module();
        }
        self.generate_module(true, &children);
    }

    /// Adds a module that nothing instantiates. Its ports often have uninferred widths and an abstract reset.
    fn generate_uninstantiated_module(&mut self) {
        // An instance in it must not take part in the inference, wiring or full reset of an instantiated module.
        let may_have_child = !self.features.wiring && !self.features.full_reset && self.rng.bool();
        let child = if may_have_child { self.choose_module(Module::has_only_known_port_types) } else { None };
        let had_inference = self.features.inference;
        self.features.inference = self.roll_percent(70);
        let wiring_type = self.wiring_type.take();
        let module = self.build_module(false, child.as_slice());
        self.modules.push(Module { is_uninstantiated: true, ..module });
        self.features.inference = had_inference;
        self.wiring_type = wiring_type;
    }

    /// Returns the index of a random instantiated module, if that satisfies `predicate`.
    fn choose_module(&mut self, predicate: fn(&Module) -> bool) -> Option<usize> {
        let index = self.rng.choice(0..self.modules.len())?;
        (!self.modules[index].is_uninstantiated && predicate(&self.modules[index])).then_some(index)
    }

    fn generate_module(&mut self, is_top: bool, children: &[usize]) {
        let mut module = self.build_module(is_top, children);
        self.annotate_module(&mut module);
        self.modules.push(module);
    }

    fn build_module(&mut self, is_top: bool, children: &[usize]) -> Module {
        self.state = ModuleState { is_top, next_name: FIRST_DATA_NAME, ..ModuleState::default() };
        let mut body = Block::new();
        self.generate_control_ports();
        self.generate_data_ports(&mut body);
        self.generate_wiring_sink(&mut body);
        let statements = if is_top && children.is_empty() { self.rng.usize(2..8) } else { self.rng.usize(1..4) };
        if self.features.memories && !is_top && self.rng.bool() {
            self.generate_memory(&mut body);
        }
        let mut children = children.iter();
        for _ in 0..statements {
            if self.features.derived_clocks && self.state.derived_clocks.len() < 3 && self.roll_percent(60) {
                self.generate_derived_clock(&mut body);
            }
            self.generate_statement(&mut body);
            if let Some(&child) = children.next() {
                self.generate_instance(child, &mut body);
            }
        }
        for &child in children {
            self.generate_instance(child, &mut body);
        }
        if self.features.layers {
            self.generate_layer_blocks(None, &mut body);
        }
        self.generate_wiring_source(&mut body);
        self.add_observation_ports(&mut body);
        let variation = self.generate_variation();
        let ports = std::mem::take(&mut self.state.ports);
        let annotations = std::mem::take(&mut self.state.annotations);
        Module { ports, body, annotations, is_uninstantiated: false, variation }
    }

    fn generate_variation(&mut self) -> ModuleVariation {
        ModuleVariation {
            inline: self.roll_percent(20),
            flatten: self.roll_percent(8),
            reverse_memory_port_names: self.roll_percent(30),
            dont_touch: self.roll_percent(10),
            probes: self.roll_percent(15),
            partial_connects: self.roll_percent(15),
            conflicting_names_offset: self.roll_percent(20).then(|| self.rng.u32(..24)),
        }
    }

    fn generate_control_ports(&mut self) {
        let reset = if !self.state.is_top && self.rng.bool() {
            Type::Reset(self.allocate_inference_var())
        } else {
            Type::uint(1)
        };
        let Features { registers, memories, slow_clock, async_reset, .. } = self.features;
        let ports = [
            (registers || memories, CLOCK, Type::Clock),
            (slow_clock, SLOW_CLOCK, Type::Clock),
            (registers, RESET, reset),
            (async_reset, ASYNC_RESET, Type::AsyncReset),
        ];
        let present = ports.into_iter().filter(|(present, ..)| *present);
        self.state.ports.extend(present.map(|(_, name, ty)| Port::new(name, true, ty)));
    }

    fn generate_data_ports(&mut self, body: &mut Block) {
        let inputs = self.rng.usize(2..5);
        let outputs = self.rng.usize(1..3);
        let mut references = Vec::new();
        for index in 0..inputs + outputs {
            let mut ty =
                if index == 0 { self.generate_int_type() } else { self.generate_any_type(true, !self.state.is_top) };
            if !self.state.is_top {
                ty = self.erase_widths(&ty);
            }
            let name = self.allocate_name();
            let input = index < inputs;
            let rank = self.rng.u32(12..40);
            self.state.ports.push(Port::new(name, input, ty.clone()));
            let flow = if input { Flow::Source } else { Flow::Sink };
            references.push(
                self.declare_signal(Signal { source_rank: Some(0), ..Signal::new(Root::Local(name), ty, flow, rank) }),
            );
        }
        for reference in &references {
            self.initialize_sinks(reference, body);
        }
    }

    /// Connects each unread signal, and some others, to a new output port.
    fn add_observation_ports(&mut self, body: &mut Block) {
        for signal in self.state.signals.clone() {
            let is_port = signal.source_rank == Some(0) && signal.flow != Flow::Duplex;
            if !is_port && signal.source_rank.is_some() && (!signal.is_read || self.roll_percent(60)) {
                self.observe_reference(&signal.to_reference(), body);
            }
        }
    }

    fn observe_reference(&mut self, reference: &Reference, body: &mut Block) {
        if reference.ty.is_aggregate() && (reference.ty.has_enum() || !reference.ty.is_passive()) {
            for child in &reference.get_children() {
                self.observe_reference(child, body);
            }
            return;
        }
        if reference.flow == Flow::Sink {
            return;
        }
        let name = self.allocate_name();
        let output = || Expr::local(name);
        let ty = if let Type::Enum(payloads) = &reference.ty {
            let mut arm = |variant| {
                let binder = self.allocate_name();
                let bits = vec![Expr::Op(Op::AsUInt, vec![Expr::local(binder)]), Expr::uint(2, variant)];
                (binder, vec![Stmt::Connect(output(), Expr::Op(Op::Cat, bits))])
            };
            body.push(Stmt::Match(reference.expr.clone(), (0..payloads.len()).map(&mut arm).collect()));
            Type::uint(40)
        } else {
            body.push(Stmt::Connect(output(), reference.expr.clone()));
            reference.ty.map_leaves(&mut types::with_known_width)
        };
        self.state.ports.push(Port::new(name, false, ty));
    }

    fn generate_instance(&mut self, module: usize, block: &mut Block) {
        let instance = self.allocate_name();
        let rank = self.choose_rank();
        block.push(Stmt::Instance { name: instance, module });
        let mut references = Vec::new();
        for Port { name: port, input, ty, probe_layer } in self.modules[module].ports.clone() {
            let root = Root::InstancePort { instance, module, port };
            if let Some(layer) = probe_layer {
                self.state.instance_probes.push((layer, root, ty));
            } else if port < FIRST_DATA_NAME {
                block.push(Stmt::Connect(Expr::Ref(root), self.generate_control_source(port, &ty)));
            } else {
                references.push(self.declare_signal(Signal::new(
                    root,
                    ty,
                    if input { Flow::Sink } else { Flow::Source },
                    rank,
                )));
            }
        }
        for reference in references {
            // Constant inputs exercise constant propagation across the module boundary.
            if self.roll_percent(20) {
                self.drive_constant(&reference, block)
            } else {
                self.initialize_sinks(&reference, block)
            }
        }
    }

    fn generate_control_source(&mut self, port: Name, ty: &Type) -> Expr {
        match ty {
            Type::Clock if self.roll_percent(15) => self.choose_clock(),
            Type::Clock => self.choose_in_phase_clock(),
            Type::Reset(_) if self.abstract_is_async != (self.features.async_reset && self.roll_percent(25)) => {
                Expr::local(ASYNC_RESET)
            }
            Type::Int { .. } if self.roll_percent(15) => self.generate_condition(1).expr,
            Type::Int { .. } => Expr::Op(Op::AsUInt, vec![Expr::local(RESET)]),
            _ => Expr::local(port),
        }
    }
}
