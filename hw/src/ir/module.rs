//! A module and its tables of ports, nodes, registers and instances.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use fircone_base::{ModuleId, Span, StringId, StringPool};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    InnerSymbol, Intrinsic, IntrinsicId, LayerId, Memory, MemoryId, Node, Statement, Value, ValueList, WideConstantId,
};
use crate::Bits;

/// A module definition, or the declaration of an external module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The source name, which is unique in the design.
    pub name: String,
    /// The source location of the declaration.
    pub location: StringId,
    /// The span of the declaration in the compiler's input, for diagnostics.
    pub declaration: Option<Span>,
    /// Whether it may be instantiated outside the design: its name and ports are ABI-visible, and its inputs unknown.
    pub public: bool,
    /// Present if the module is defined outside the design. It then has ports and probes, but no nodes.
    pub external: Option<ExternalModule>,
    /// The attributes that annotations and options set.
    pub attributes: ModuleAttributes,
    /// The names, locations and messages of this module. Names are source names, flattened with `_`, and may collide.
    pub texts: StringPool,

    /// The scalar ports, in order.
    pub ports: Vec<Port>,
    /// The ranges of ports that are emitted as one aggregate port each.
    pub aggregate_ports: Vec<AggregatePort>,
    /// The signals that parents can reach by hierarchical name.
    pub probes: Vec<ProbePort>,

    /// The operations.
    pub nodes: PrimaryMap<Value, Node>,
    /// The width of each node.
    pub widths: Vec<u32>,
    /// The name and location of each node.
    pub origins: Vec<Origin>,
    /// The operands of the variadic nodes.
    pub list_pool: Vec<Value>,
    /// The constants that do not fit in a node.
    pub wide_constants: PrimaryMap<WideConstantId, Bits>,

    /// The registers.
    pub registers: PrimaryMap<RegisterId, Register>,
    /// The instances.
    pub instances: PrimaryMap<InstanceId, Instance>,
    /// The memories.
    pub memories: PrimaryMap<MemoryId, Memory>,
    /// The library cells and foreign calls, which are opaque to the optimizer.
    pub intrinsics: PrimaryMap<IntrinsicId, Intrinsic>,
    /// The side effects, in execution order within one clock edge.
    pub statements: Vec<Statement>,
    /// The sparse attributes of kept wires and registers.
    pub value_attributes: Vec<(Value, ValueAttribute)>,
}

/// The source name and location of a value or object. Either string may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The source name. A generated temporary, such as Chisel's `_T_12`, has none.
    pub name: StringId,
    /// The source location, such as `Alu.scala 12:3`.
    pub location: StringId,
}

/// An attribute of a [`Node::KeptWire`] or of a preserved [`Node::Register`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueAttribute {
    /// The wire was declared in this layer.
    Layer(LayerId),
    /// A SystemVerilog attribute for the declaration.
    SvAttribute(StringId),
    /// The symbol by which targets refer to the value.
    Symbol(InnerSymbol),
    /// The wire represents the preserved output port that it drives, for reads within the module.
    OutputPort,
}

/// The attributes that annotations and options set on a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModuleAttributes {
    /// Whether every instance of the module is inlined.
    pub inline: bool,
    /// Whether every instance below the module is inlined.
    pub flatten: bool,
    /// The output directory of the module's file.
    pub output_directory: Option<String>,
    /// The SystemVerilog attributes for the declaration.
    pub sv_attributes: Vec<String>,
}

/// The information needed to instantiate an external module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExternalModule {
    /// The Verilog module name.
    pub defname: String,
    /// The parameters, in declaration order.
    pub parameters: Vec<(String, Parameter)>,
    /// The layers that the module was compiled with.
    pub known_layers: Vec<LayerId>,
    /// The hierarchical path inside the module of each probe that has one, by name. Other probes use the ABI's macros.
    pub probe_paths: BTreeMap<String, String>,
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// An integer of any size.
    Integer(num_bigint::BigInt),
    /// A real number, in its source syntax.
    Real(String),
    /// A string, with its escapes resolved.
    String(String),
    /// Text that is emitted verbatim.
    Verbatim(String),
}

/// The direction of a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Direction {
    Input,
    Output,
    InOut,
}

/// One scalar port.
#[derive(Clone, Debug)]
pub struct Port {
    /// The name and location. The emitter resolves a name collision in favor of the earlier port.
    pub origin: Origin,
    /// The direction.
    pub direction: Direction,
    /// The width in bits.
    pub width: u32,
    /// The driver of an output; otherwise the [`Node::Input`], if there is one. `None` in an external module.
    pub value: PackedOption<Value>,
    /// Whether the port is preserved, and is a barrier to constant propagation.
    pub keep: bool,
    /// Whether the port is declared even if it is unused or constant. Unlike `keep`, it is no barrier.
    pub keep_declaration: bool,
    /// The symbol, if a target refers to it.
    pub symbol: PackedOption<InnerSymbol>,
}

/// Consecutive ports of one direction that form a vector or bundle. All of them are preserved.
#[derive(Clone, Debug)]
pub struct AggregatePort {
    /// The aggregate's name.
    pub name: StringId,
    /// The range of its leaves in [`Module::ports`]: fields in order, and elements from index 0.
    pub ports: Range<u32>,
    /// The type of the aggregate.
    pub ty: AggregateType,
}

/// The type of an aggregate port or of a DPI argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AggregateType {
    /// One leaf of this width.
    Bits(u32),
    /// A vector, with its element type and length.
    Vector(Box<AggregateType>, u32),
    /// A bundle of named fields.
    Bundle(Vec<(String, AggregateType)>),
}

impl AggregateType {
    /// Returns the sum of the widths of the leaves, saturating at `u32::MAX`.
    pub fn get_packed_width(&self) -> u32 {
        match self {
            AggregateType::Bits(width) => *width,
            AggregateType::Vector(element, length) => element.get_packed_width().saturating_mul(*length),
            AggregateType::Bundle(fields) => {
                fields.iter().map(|(_, ty)| ty.get_packed_width()).fold(0, u32::saturating_add)
            }
        }
    }

    /// Returns `true` if the type, or a part of it at any depth, has no bits.
    pub(crate) fn has_empty_part(&self) -> bool {
        match self {
            AggregateType::Bits(width) => *width == 0,
            AggregateType::Vector(element, length) => *length == 0 || element.has_empty_part(),
            AggregateType::Bundle(fields) => fields.is_empty() || fields.iter().any(|(_, ty)| ty.has_empty_part()),
        }
    }
}

/// A signal that a module exposes by hierarchical name.
#[derive(Clone, Debug)]
pub struct ProbePort {
    /// The flattened name of the port.
    pub name: StringId,
    /// The signal's width.
    pub width: u32,
    /// The signal, which needs a name unless it is a [`Node::InstanceProbe`]. `None` in an external module.
    pub value: PackedOption<Value>,
    /// The layer that must be enabled for the signal to exist.
    pub layer: Option<LayerId>,
}

/// An index into [`Module::registers`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegisterId(u32);
entity_impl!(RegisterId, "register");

/// A register, which loads `next` on each rising edge of `clock`. Its initial value is undefined.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The [`Node::Register`], which holds the width and the origin.
    pub value: Value,
    /// The clock.
    pub clock: Value,
    /// The next value. Muxes that lead back to `value` represent the write conditions.
    pub next: Value,
    /// The reset, if there is one.
    pub reset: Option<Reset>,
    /// The layer that declares it.
    pub layer: Option<LayerId>,
    /// Whether the register is preserved even if unused, and is a barrier to folding.
    pub keep: bool,
    /// Whether the register is declared even if it is unused or constant. Unlike `keep`, it is no barrier.
    pub keep_declaration: bool,
}

/// The reset of a register, which has priority over the next value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reset {
    /// The active-high reset signal.
    pub signal: Value,
    /// The value that the register loads during reset.
    pub value: Value,
    /// Whether the reset takes effect without a clock edge.
    pub asynchronous: bool,
}

/// An index into [`Module::instances`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceId(u32);
entity_impl!(InstanceId, "instance");

/// An instance of one module in another.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The name and location.
    pub origin: Origin,
    /// The instantiated module, or the default of an instance choice.
    pub module: ModuleId,
    /// For each port of `module`: the driver of an input, the net of an inout, and `None` for an output.
    pub connections: Vec<PackedOption<Value>>,
    /// The modules with the same ports that can replace `module` after compilation.
    pub choice: Option<Box<InstanceChoice>>,
    /// The layer that declares it.
    pub layer: Option<LayerId>,
    /// Whether the instance is preserved even if nothing depends on it.
    pub keep: bool,
    /// The symbol, if a target refers to it.
    pub symbol: PackedOption<InnerSymbol>,
}

/// The alternative modules of an instance choice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InstanceChoice {
    /// The option that selects the module.
    pub option: String,
    /// Each case of the option that has a module of its own.
    pub cases: Vec<(String, ModuleId)>,
}

impl Port {
    /// Returns `true` if the port must be declared even if it has no users.
    pub fn is_preserved(&self) -> bool {
        self.keep || self.keep_declaration
    }
}

impl Instance {
    /// Iterates over every module that the instance may instantiate, starting with the default.
    pub fn iter_targets(&self) -> impl Iterator<Item = ModuleId> {
        let cases = self.choice.iter().flat_map(|choice| &choice.cases);
        std::iter::once(self.module).chain(cases.map(|&(_, module)| module))
    }

    /// Iterates over mutable references to the modules that [`Instance::iter_targets`] yields.
    pub fn iter_targets_mut(&mut self) -> impl Iterator<Item = &mut ModuleId> {
        let cases = self.choice.iter_mut().flat_map(|choice| &mut choice.cases);
        std::iter::once(&mut self.module).chain(cases.map(|(_, module)| module))
    }
}

impl Module {
    /// Appends `node` without verification or folding, and returns its value.
    pub fn push_node(&mut self, node: Node, width: u32, origin: Origin) -> Value {
        self.widths.push(width);
        self.origins.push(origin);
        self.nodes.push(node)
    }

    /// Appends a constant node for `bits`, and returns its value.
    pub fn push_constant(&mut self, bits: &Bits) -> Value {
        let node = self.make_constant_node(bits);
        self.push_node(node, bits.width(), Origin::default())
    }

    /// Returns a constant node for `bits`, and stores `bits` in the module if they do not fit in the node.
    pub(crate) fn make_constant_node(&mut self, bits: &Bits) -> Node {
        match bits.to_u64() {
            Some(number) => Node::Constant(number),
            None => Node::WideConstant(self.wide_constants.push(bits.clone())),
        }
    }

    /// Appends `values` to the list pool, as the operands of a variadic node.
    pub fn push_list(&mut self, values: impl IntoIterator<Item = Value>) -> ValueList {
        let start = self.list_pool.len() as u32;
        self.list_pool.extend(values);
        ValueList { start, length: self.list_pool.len() as u32 - start }
    }

    /// Returns the operands in `list`.
    pub fn get_list(&self, list: ValueList) -> &[Value] {
        &self.list_pool[list.start as usize..][..list.length as usize]
    }

    /// Returns the width of `value`.
    pub fn width(&self, value: Value) -> u32 {
        self.widths[value.index()]
    }

    /// Returns the name and location of `value`.
    pub fn get_origin(&self, value: Value) -> Origin {
        self.origins[value.index()]
    }

    /// Returns `true` if `value` is a constant of any width.
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self.nodes[value], Node::Constant(_) | Node::WideConstant(_))
    }

    /// Returns the bits of `value`, or `None` if it is not a constant.
    #[inline(always)]
    pub fn get_constant(&self, value: Value) -> Option<Bits> {
        match self.nodes[value] {
            Node::Constant(number) => Some(Bits::new(self.width(value), number)),
            Node::WideConstant(id) => Some(self.wide_constants[id].clone()),
            _ => None,
        }
    }

    /// Returns the wires that have [`ValueAttribute::OutputPort`], by the index of their port.
    pub fn find_output_port_wires(&self) -> FxHashMap<usize, Value> {
        let attributes = self.value_attributes.iter().filter(|(_, attribute)| *attribute == ValueAttribute::OutputPort);
        let mut wires: FxHashSet<Value> = attributes.map(|&(wire, _)| wire).collect();
        let mut wires_by_port = FxHashMap::default();
        for (index, port) in self.ports.iter().enumerate().filter(|(_, port)| port.keep) {
            // The wire also drives any port that reads its port. Only its own port has the same name.
            if let Some(wire) = port.value.expand()
                && self.texts[self.get_origin(wire).name] == self.texts[port.origin.name]
                && wires.remove(&wire)
            {
                wires_by_port.insert(index, wire);
            }
        }
        wires_by_port
    }

    /// Iterates over the layer of each declaration and statement, with duplicates.
    pub fn iter_used_layers(&self) -> impl Iterator<Item = Option<LayerId>> {
        let wire_layers = self.value_attributes.iter().map(|(_, attribute)| match *attribute {
            ValueAttribute::Layer(layer) => Some(layer),
            ValueAttribute::SvAttribute(_) | ValueAttribute::Symbol(_) | ValueAttribute::OutputPort => None,
        });
        (self.registers.values().map(|register| register.layer))
            .chain(self.instances.values().map(|instance| instance.layer))
            .chain(self.memories.values().map(|memory| memory.layer))
            .chain(self.intrinsics.values().map(|intrinsic| intrinsic.layer))
            .chain(self.statements.iter().map(|statement| statement.layer))
            .chain(wire_layers)
    }

    /// Calls `visit` on each operand of the node of `value`. The inputs of registers, instances and memories are [root
    /// operands](crate::analysis::visit_root_operands) instead.
    #[inline(always)]
    pub fn visit_operands(&self, value: Value, mut visit: impl FnMut(Value)) {
        let node = self.nodes[value];
        node.visit_operands(&mut visit);
        if let Some(list) = node.get_operand_list() {
            for &operand in self.get_list(list) {
                visit(operand);
            }
        }
    }
}

impl Register {
    /// Returns `true` if the register must be declared even if it has no users.
    pub fn is_preserved(&self) -> bool {
        self.keep || self.keep_declaration
    }

    /// Iterates over mutable references to the operands, in the order of [`Register::iter_operands`].
    pub fn iter_operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let reset = self.reset.iter_mut().flat_map(|reset| [&mut reset.signal, &mut reset.value]);
        [&mut self.clock, &mut self.next].into_iter().chain(reset)
    }

    /// Iterates over the clock, the next value, the reset signal and the reset value.
    pub fn iter_operands(&self) -> impl Iterator<Item = Value> + use<> {
        [self.clock, self.next].into_iter().chain(self.reset.into_iter().flat_map(|reset| [reset.signal, reset.value]))
    }
}
