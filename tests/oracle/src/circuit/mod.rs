//! The syntax tree of a random circuit, which the generator builds, the shrinker edits and the model simulates.

mod annotation;
mod layer;
mod text;
mod types;
mod visit;

use ethnum::I256;

pub use annotation::{Annotation, MemoryFile, get_trace_key};
pub use layer::{Layer, LayerId, LayerSpecialization};
pub use text::{TextStyle, get_field_name, get_port_name};
pub use types::{Field, InferenceVar, Type};

/// Identifies a declaration within its module.
pub type Name = u32;

/// The clock that rises in every cycle. Like the next three, it has the same name in every module that has it.
pub const CLOCK: Name = 0;
/// A clock that rises only in some cycles.
pub const SLOW_CLOCK: Name = 1;
/// A reset that is synchronous in the top module, and may be abstract below it.
pub const RESET: Name = 2;
/// An asynchronous reset.
pub const ASYNC_RESET: Name = 3;
/// The first name that is not reserved for a clock or reset port.
pub const FIRST_DATA_NAME: Name = 4;
/// The names of `mport`s start here, and no other declaration has such a name.
pub const FIRST_MEMORY_PORT_NAME: Name = 10_000;

/// The FIRRTL version in which a circuit is emitted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Version {
    /// No header: `<=`, `is invalid`, `reg ... with` and `validif`.
    Legacy,
    /// 3.3.0, as Chisel 6 writes it.
    Three,
    /// 4.0.0: public modules, intrinsics and layers. The result of `shr` may have width zero.
    Four,
    /// 4.1.0: inline layers. The first field of a bundle is highest in a memory word.
    FourOne,
    /// 6.0.0, as Chisel 7 writes it: `cat` takes any number of operands.
    Six,
}

/// A whole design.
#[derive(Clone, Debug)]
pub struct Circuit {
    pub version: Version,
    /// Empty, or one entry for each [`LayerId`].
    pub layers: Vec<Layer>,
    /// Each module comes after those that it instantiates, so the last is the top.
    pub modules: Vec<Module>,
}

/// One module.
#[derive(Clone, Default, Debug)]
pub struct Module {
    pub ports: Vec<Port>,
    pub body: Block,
    pub annotations: Vec<Annotation>,
    /// Whether no module instantiates it. The top module has `false`.
    pub is_uninstantiated: bool,
    pub variation: ModuleVariation,
}

/// Variations of a module's text that exercise other paths of the compiler. The model ignores them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct ModuleVariation {
    /// Whether it has an `InlineAnnotation`.
    pub inline: bool,
    /// Whether it has a `FlattenAnnotation`.
    pub flatten: bool,
    /// Whether the names of memory ports sort in reverse declaration order, which changes the priority of colliding
    /// writes.
    pub reverse_memory_port_names: bool,
    /// Whether every third signal has a `DontTouchAnnotation`.
    pub dont_touch: bool,
    /// Whether its passive outputs are probes. This has no effect on the top module, or before version 3.
    pub probes: bool,
    /// Whether its connects are partial connects. This has an effect only in [`Version::Legacy`].
    pub partial_connects: bool,
    /// If set, names come from a list of conflicting names, starting at this offset.
    pub conflicting_names_offset: Option<u32>,
}

/// A module's port.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: Name,
    pub input: bool,
    pub ty: Type,
    /// If set, the port is an output probe of this layer color, and a connect to it is a `define`.
    pub probe_layer: Option<LayerId>,
}

/// Statements that share a scope.
pub type Block = Vec<Stmt>;

/// A statement.
#[derive(Clone, Debug)]
pub enum Stmt {
    Node(Name, Expr),
    Wire(Name, Type),
    /// `reset` holds the signal and the value.
    Register {
        name: Name,
        ty: Type,
        clock: Expr,
        reset: Option<(Expr, Expr)>,
    },
    Instance {
        name: Name,
        module: usize,
    },
    Memory(Memory),
    /// An `mport`, emitted with the keyword `infer` if `inferred`.
    MemoryPort {
        name: Name,
        memory: Name,
        access: Access,
        inferred: bool,
        address: Expr,
        clock: Expr,
    },
    /// The sink, then the source.
    Connect(Expr, Expr),
    Invalidate(Expr),
    When(Expr, Block, Block),
    /// One binder and one block for each variant.
    Match(Expr, Vec<(Name, Block)>),
    LayerBlock(LayerId, Block),
    Assert {
        syntax: AssertSyntax,
        clock: Expr,
        predicate: Expr,
        enable: Expr,
    },
    /// A node with the `found` bit of `circt_plusargs_value` above its result of `width` bits, or zero if not found.
    PlusargsValue {
        name: Name,
        width: u32,
        plusarg: Plusarg,
    },
    /// Lines of FIRRTL that the model rejects. They inject errors.
    Verbatim(&'static str),
}

/// The FIRRTL construct that expresses an assertion.
#[derive(Clone, Copy, Debug)]
pub enum AssertSyntax {
    Statement,
    ChiselAssert,
    ChiselIfElseFatal,
}

/// The simulator argument that a plusargs intrinsic queries.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Plusarg {
    /// `+present=`[`PLUSARG_VALUE`], which the Verilog simulators are given.
    Present,
    Absent,
}

/// The value of [`Plusarg::Present`].
pub const PLUSARG_VALUE: usize = 165;

/// A `mem`, `cmem` or `smem`.
#[derive(Clone, Debug)]
pub struct Memory {
    pub name: Name,
    pub data: Type,
    pub depth: usize,
    pub read_latency: usize,
    pub write_latency: usize,
    pub read_under_write: ReadUnderWrite,
    /// The ports of a `mem`. A `cmem` or `smem` has `None`, and gets its ports from later statements.
    pub ports: Option<Vec<Access>>,
    /// The initial contents.
    pub file: Option<MemoryFile>,
}

/// The direction of a memory port.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// The result of a read of a word that is being written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ReadUnderWrite {
    Old,
    New,
    Undefined,
}

/// A field of a `mem`'s port.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PortField {
    Clock,
    Address,
    Enable,
    WriteMode,
    WriteData,
    Mask,
    ReadData,
}

/// The declaration at the root of a reference.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Root {
    Local(Name),
    InstancePort { instance: Name, module: usize, port: Name },
    Memory { memory: Name, port: usize, access: Access, field: PortField },
}

/// An expression.
#[derive(Clone, Debug)]
pub enum Expr {
    /// If not `sized`, the text omits the width when it is the minimum for `value`.
    Literal {
        signed: bool,
        width: u32,
        value: I256,
        sized: bool,
    },
    Ref(Root),
    Field(Box<Expr>, usize),
    Index(Box<Expr>, usize),
    /// The vector, then the index.
    Access(Box<[Expr; 2]>),
    Op(Op, Vec<Expr>),
    Mux(Box<[Expr; 3]>),
    ValidIf(Box<[Expr; 2]>),
    Variant(Type, usize, Box<Expr>),
    Intrinsic(Intrinsic, Vec<Expr>),
}

/// An intrinsic that has a result of ground type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    /// `circt_mux2cell` or `circt_mux4cell`, by the number of operands, with its result type.
    MuxCell {
        signed: bool,
        width: u32,
    },
    SizeOf,
    IsX,
    HasBeenReset,
    PlusargsTest(Plusarg),
    ClockGate,
    ClockInverter,
    /// The parameter is the base-2 logarithm of the divisor.
    ClockDivider(u32),
}

/// A primitive operation, with its integer parameters.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Lt,
    Leq,
    Gt,
    Geq,
    Eq,
    Neq,
    And,
    Or,
    Xor,
    Cat,
    Dshl,
    Dshr,
    AsUInt,
    AsSInt,
    AsClock,
    AsAsyncReset,
    Cvt,
    Neg,
    Not,
    Andr,
    Orr,
    Xorr,
    Pad(u32),
    Shl(u32),
    Shr(u32),
    Head(u32),
    Tail(u32),
    Bits(u32, u32),
}

impl Circuit {
    /// Returns the index of the top module.
    pub fn get_top_index(&self) -> usize {
        self.modules.len() - 1
    }

    /// Returns `true` if the command line disables the layer `id` or one of its ancestors.
    pub fn is_layer_disabled(&self, id: LayerId) -> bool {
        self.layers.iter().any(|layer| layer.specialization == LayerSpecialization::Disabled && id.is_within(layer.id))
    }
}

impl Module {
    /// Returns `true` if no port has an uninferred width or an abstract reset.
    pub fn has_only_known_port_types(&self) -> bool {
        !self.ports.iter().any(|port| port.ty.has_uninferred_width() || matches!(port.ty, Type::Reset(_)))
    }

    /// Returns `true` if it has an [`Annotation::WiringSource`].
    pub fn has_wiring_source(&self) -> bool {
        self.annotations.iter().any(|annotation| matches!(annotation, Annotation::WiringSource(_)))
    }

    /// Returns the name and type of each port, top-level wire and top-level register that has a trace annotation.
    pub fn iter_traced_signals(&self) -> impl Iterator<Item = (Name, &Type)> {
        self.iter_typed_signals().filter(|&(name, _)| self.annotations.contains(&Annotation::Trace(name)))
    }

    /// Returns the name and type of each port other than a probe, and of each top-level wire and register.
    pub fn iter_typed_signals(&self) -> impl Iterator<Item = (Name, &Type)> {
        let ports = self.ports.iter().filter(|port| port.probe_layer.is_none()).map(|port| (port.name, &port.ty));
        ports.chain(self.body.iter().filter_map(|stmt| match stmt {
            Stmt::Wire(name, ty) | Stmt::Register { name, ty, .. } => Some((*name, ty)),
            _ => None,
        }))
    }
}

impl Port {
    /// Returns a port that is not a probe.
    pub fn new(name: Name, input: bool, ty: Type) -> Self {
        Self { name, input, ty, probe_layer: None }
    }
}

impl Memory {
    /// Returns the width of an address.
    pub fn get_address_width(&self) -> u32 {
        self.depth.next_power_of_two().ilog2().max(1)
    }

    /// Returns the type of the port field `field`.
    pub fn get_field_type(&self, field: PortField) -> Type {
        match field {
            PortField::Clock => Type::Clock,
            PortField::Address => Type::uint(self.get_address_width()),
            PortField::Enable | PortField::WriteMode => Type::uint(1),
            PortField::WriteData | PortField::ReadData => self.data.clone(),
            PortField::Mask => self.data.map_leaves(&mut |_| Type::uint(1)),
        }
    }
}

impl Access {
    /// Returns the fields of a `mem` port of this direction.
    pub fn get_fields(self) -> &'static [PortField] {
        use PortField::*;
        match self {
            Self::Read => &[Clock, Address, Enable, ReadData],
            Self::Write => &[Clock, Address, Enable, WriteData, Mask],
            Self::ReadWrite => &[Clock, Address, Enable, WriteMode, WriteData, Mask, ReadData],
        }
    }
}

impl Root {
    /// Returns the name of the signal, instance or memory.
    pub fn get_declaration_name(self) -> Name {
        let (Self::Local(name) | Self::InstancePort { instance: name, .. } | Self::Memory { memory: name, .. }) = self;
        name
    }
}

impl Expr {
    /// Returns a reference to the declaration `name` of the enclosing module.
    pub fn local(name: Name) -> Self {
        Self::Ref(Root::Local(name))
    }

    /// Returns an unsigned literal of `width` bits.
    pub fn uint(width: u32, value: usize) -> Self {
        Self::Literal { signed: false, width, value: I256::from(value as u64), sized: true }
    }

    /// Returns the root of the reference, or `None` if the expression is not a reference.
    pub fn get_root(&self) -> Option<Root> {
        match self {
            Self::Ref(root) => Some(*root),
            Self::Field(base, _) | Self::Index(base, _) => base.get_root(),
            Self::Access(operands) => operands[0].get_root(),
            _ => None,
        }
    }
}

/// Returns the inferred width of a literal of `value` that has no explicit width.
pub fn get_min_width(signed: bool, value: I256) -> u32 {
    let magnitude = if value < 0 { !value } else { value };
    (256 - magnitude.leading_zeros() + u32::from(signed)).max(1)
}
