//! The operations of a module body, and the side table entries of those that do not fit in an [`Op`].

use cranelift_entity::entity_impl;
use fircone_base::ModuleId;
use fircone_hw::{AssertionKind, FormatString, InstanceChoice, LayerId, Parameter, ReadUnderWrite};
use num_bigint::BigInt;

use super::{PrimOp, Type};

/// The index of an operation in its module. As an operand, it refers to the operation's result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OpId(u32);
entity_impl!(OpId, "op");

/// A declaration, an expression or a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Op {
    /// The opcode and the operands.
    pub kind: OpKind,
    /// The result type, or [`Type::UNIT`] for a statement.
    pub ty: Type,
    /// The index of the enclosing statement in [`Module::statements`](super::Module::statements).
    pub statement_index: u32,
}

const _: () = assert!(size_of::<Op>() <= 24, "the list of operations is most of a circuit's memory");

/// An opcode with its operands. An unnamed `u32` indexes the matching table of [`ModuleBody`](super::ModuleBody).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OpKind {
    /// A port. Ports are a module's first operations.
    Port {
        is_input: bool,
    },
    Wire,
    /// A name for a value.
    Node(OpId),
    Register {
        clock: OpId,
    },
    /// The reset of a register. It is the last operation of the register's statement.
    Reset {
        register: OpId,
        signal: OpId,
        value: OpId,
    },
    /// An instance, whose type is a bundle of its ports with the inputs flipped.
    Instance(u32),
    /// A `mem`, whose type is a bundle of its ports, all flipped; or a `cmem` or `smem`, whose type is that of one element.
    Memory(u32),
    /// An `mport`.
    MemoryPort(u32),

    /// An integer whose bits above the low 32 are zero. A negative one is in two's complement, at the type's width.
    Literal(u32),
    WideLiteral(u32),
    PrimOp(PrimOp),
    /// A static access path, such as `.b[3].c`, that starts at `first_leaf_index`. `base` is never a static access.
    StaticAccess {
        base: OpId,
        first_leaf_index: u32,
    },
    /// `base[index]`.
    DynamicAccess {
        base: OpId,
        index: OpId,
    },
    /// An enumeration value.
    EnumCreate {
        variant_index: u32,
        data: OpId,
    },
    /// The payload of the enumeration `value`, read as the variant `variant_index`. A `match` arm binds it to a node.
    EnumPayload {
        value: OpId,
        variant_index: u32,
    },
    /// `probe(target)` or `rwprobe(target)`, depending on the result type.
    Probe(OpId),
    /// `read(probe)`.
    ProbeRead(OpId),
    /// An intrinsic, as an expression or a statement.
    Intrinsic(u32),
    /// A property expression, an object or a domain, in [`Module::properties`](super::Module::properties).
    Property(u32),

    /// A connection. A partial connect (`<-`) is several of these.
    Connect {
        sink: OpId,
        source: OpId,
    },
    Invalidate(OpId),
    /// `define` of a probe.
    Define {
        sink: OpId,
        source: OpId,
    },
    /// `propassign` or `domain_define`.
    PropertyAssign {
        sink: OpId,
        source: OpId,
    },
    /// `propassert`.
    PropertyAssert {
        condition: OpId,
        message: OpId,
    },
    /// Joins two analog signals. A longer `attach` is several of these.
    Attach(OpId, OpId),
    Command(u32),

    /// Opens a block that an [`OpKind::Else`] or an [`OpKind::End`] closes.
    When(OpId),
    /// Closes a `when` block and opens its `else` block.
    Else,
    /// Opens a block that holds one arm for each variant.
    Match(OpId),
    /// Opens the block for the variant with this index.
    MatchArm(u32),
    LayerBlock(LayerId),
    /// Opens the body of a contract, which is not lowered. The preceding nodes of the statement are its results.
    Contract,
    /// Closes the innermost block.
    End,
}

impl OpKind {
    /// Returns `true` if the operation opens a block that an [`OpKind::End`] closes.
    pub(crate) fn is_block_start(self) -> bool {
        matches!(
            self,
            OpKind::When(_) | OpKind::Match(_) | OpKind::MatchArm(_) | OpKind::LayerBlock(_) | OpKind::Contract
        )
    }

    /// Returns `true` for a port, wire, node, register, instance, memory or memory port.
    pub(crate) fn is_declaration(self) -> bool {
        use OpKind::{Instance, Memory, MemoryPort, Node, Port, Register, Wire};
        matches!(self, Port { .. } | Wire | Node(_) | Register { .. } | Instance(_) | Memory(_) | MemoryPort(_))
    }
}

/// The target of an `inst` or `instchoice`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    /// The instantiated module, or the default module of an `instchoice`.
    pub module: ModuleId,
    /// The alternatives of an `instchoice`.
    pub choice: Option<Box<InstanceChoice>>,
}

impl Instance {
    /// Returns the default module, and then the module of each case.
    pub(crate) fn iter_target_modules(&self) -> impl Iterator<Item = ModuleId> {
        let Instance { module, choice } = self;
        let cases = choice.iter().flat_map(|choice| &choice.cases);
        std::iter::once(*module).chain(cases.map(|&(_, module)| module))
    }

    /// Returns mutable references to the modules of [`Instance::iter_target_modules`].
    pub(crate) fn iter_target_modules_mut(&mut self) -> impl Iterator<Item = &mut ModuleId> {
        let Instance { module, choice } = self;
        let cases = choice.iter_mut().flat_map(|choice| &mut choice.cases);
        std::iter::once(module).chain(cases.map(|(_, module)| module))
    }
}

/// A `mem`, `cmem` or `smem`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    /// The type of an element.
    pub element_type: Type,
    /// The number of elements.
    pub depth: u64,
    /// Zero for a `cmem`, one for an `smem`.
    pub read_latency: u32,
    /// One for a `cmem` or `smem`.
    pub write_latency: u32,
    /// The result of reading an address that is written in the same cycle.
    pub read_under_write: ReadUnderWrite,
    /// The kind of each port of a `mem`. `None` for a `cmem` or `smem`, whose ports are separate operations.
    pub port_kinds: Option<Vec<MemoryPortKind>>,
}

/// The direction of a memory port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemoryPortKind {
    Read,
    Write,
    ReadWrite,
}

/// The leaf indices of the fields of a `mem` port that follow `addr`, `en` and `clk`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryPortLayout {
    /// The first leaf of the read data.
    pub read_data_index: Option<u32>,
    /// The `wmode` leaf.
    pub write_mode_index: Option<u32>,
    /// The first leaf of the write data. The mask follows the data.
    pub write_data_index: Option<u32>,
}

impl MemoryPortKind {
    /// Returns the layout of a port of this kind, for an element type with `leaf_count` leaves.
    pub(crate) fn get_port_layout(self, leaf_count: u32) -> MemoryPortLayout {
        match self {
            MemoryPortKind::Read => {
                MemoryPortLayout { read_data_index: Some(3), write_mode_index: None, write_data_index: None }
            }
            MemoryPortKind::Write => {
                MemoryPortLayout { read_data_index: None, write_mode_index: None, write_data_index: Some(3) }
            }
            MemoryPortKind::ReadWrite => MemoryPortLayout {
                read_data_index: Some(3),
                write_mode_index: Some(3 + leaf_count),
                write_data_index: Some(4 + leaf_count),
            },
        }
    }
}

/// An `mport`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryPort {
    /// The `cmem` or `smem`.
    pub memory: OpId,
    pub address: OpId,
    pub clock: OpId,
    /// The declared direction, or `None` for `infer`. The port's uses determine its effective direction.
    pub declared_kind: Option<MemoryPortKind>,
}

/// A statement with a side effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Command {
    pub kind: CommandKind,
    /// The clock and the enable, or `None` for `force_initial` and `release_initial`.
    pub clock_and_enable: Option<(OpId, OpId)>,
    /// The operands that `kind` documents, followed by the arguments of the format strings.
    pub arguments: Vec<OpId>,
}

/// The kinds of [`Command`]. Literal segments are in [`ModuleBody::format_strings`](super::ModuleBody::format_strings).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CommandKind {
    Print {
        file: Option<FormatString>,
        message: FormatString,
    },
    Flush {
        file: Option<FormatString>,
    },
    Stop {
        exit_code: u32,
    },
    /// A verification statement whose predicate is the first argument.
    Assertion {
        kind: AssertionKind,
        message: FormatString,
    },
    /// Forces the first argument, a probe, to the second.
    Force,
    /// Releases the first argument.
    Release,
}

/// A call of an intrinsic. Lowering verifies its signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Intrinsic {
    /// The intrinsic's name, such as `circt_isX`.
    pub name: String,
    pub parameters: Vec<(String, Parameter)>,
    pub arguments: Vec<OpId>,
    /// Whether the call declares a result type.
    pub has_result: bool,
}

/// A property expression, an object or a domain. None of them is lowered to hardware.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum PropertyExpression {
    Integer(BigInt),
    Bool(bool),
    /// A real number, as source text.
    Double(String),
    String(String),
    Path(String),
    Unknown,
    /// An `object` of a class.
    Object(ModuleId),
    /// A `domain` with the values of its fields.
    Domain(Vec<OpId>),
    /// A port of an object or a field of a domain, by index.
    Field(OpId, u32),
    Apply(PropertyOperator, Vec<OpId>),
}

/// The operations on properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PropertyOperator {
    Add,
    Mul,
    Shr,
    Shl,
    Equal,
    And,
    Or,
    Xor,
    List,
    ListConcat,
    StringConcat,
}

impl PropertyOperator {
    /// The FIRRTL mnemonic of each operator.
    pub(crate) const MNEMONICS: [(&str, PropertyOperator); 11] = [
        ("integer_add", Self::Add),
        ("integer_mul", Self::Mul),
        ("integer_shr", Self::Shr),
        ("integer_shl", Self::Shl),
        ("prop_eq", Self::Equal),
        ("bool_and", Self::And),
        ("bool_or", Self::Or),
        ("bool_xor", Self::Xor),
        ("List", Self::List),
        ("list_concat", Self::ListConcat),
        ("string_concat", Self::StringConcat),
    ];

    /// Returns the operator's FIRRTL mnemonic.
    pub(crate) fn get_mnemonic(self) -> &'static str {
        Self::MNEMONICS.iter().find(|(_, operator)| *operator == self).map_or("", |(mnemonic, _)| mnemonic)
    }
}
