//! Statements, which are the side effects of a module, and intrinsics, which are opaque to the optimizer.
//!
//! Both store their operands outside their kind, so a pass can remap or preserve one without matching on the kind.

use cranelift_entity::entity_impl;
use fircone_base::StringId;

use super::{AggregateType, LayerId, Origin, Value};

/// A side effect.
#[derive(Clone, Debug)]
pub struct Statement {
    /// The source label and location.
    pub origin: Origin,
    /// The layer that contains it.
    pub layer: Option<LayerId>,
    /// The clock on whose rising edge it executes. Each [`StatementKind`] defines the meaning of `None`.
    pub clock: Option<Value>,
    /// The condition under which it executes.
    pub enable: Value,
    /// The operation.
    pub kind: StatementKind,
    /// The operands that `kind` names, then one for each [`FormatSegment::Argument`] of its format strings, in order.
    pub arguments: Vec<Value>,
}

/// The operation of a [`Statement`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// Prints to the named file, or to standard error. The file name's arguments come first.
    #[allow(missing_docs)]
    Print { file: Option<FormatString>, message: FormatString },
    /// Flushes the named file, or standard error.
    #[allow(missing_docs)]
    Flush { file: Option<FormatString> },
    /// Ends the simulation, as a failure unless the status is zero.
    #[allow(missing_docs)]
    Stop { status: u32 },
    /// Verifies the predicate in the first argument, if all the macros in `guards` are defined.
    #[allow(missing_docs)]
    Assertion { kind: AssertionKind, flavor: AssertionFlavor, message: FormatString, guards: Vec<StringId> },
    /// Overrides the first argument (a kept wire or register, or a probe) with the second. With no clock, at time zero.
    Force,
    /// Ends the override of the first argument. With no clock, at time zero.
    Release,
    /// Connects the arguments, which are inout ports and nets, into one net. It has no clock.
    Attach,
}

/// The kind of a verification statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AssertionKind {
    Assert,
    Assume,
    Cover,
}

/// The SystemVerilog construct that implements a verification statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssertionFlavor {
    /// An immediate assertion on the clock. With no clock, whenever its operands change.
    Immediate,
    /// An `$error` followed by a `$fatal`, on the clock.
    IfElseFatal,
    /// A concurrent assertion on the clock.
    Concurrent,
    /// A property that may be temporal and has no clock but its own. It is disabled while the enable is zero.
    Property,
}

/// A format string, as a sequence of literals and format specifiers.
pub type FormatString = Vec<FormatSegment>;

/// A literal or a format specifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormatSegment {
    /// Text with its escapes resolved: a `%` here is a percent sign.
    Literal(StringId),
    /// The statement's next argument, which is at least one bit wide. `width` is the minimum field width.
    #[allow(missing_docs)]
    Argument { radix: Radix, width: Option<u32>, signed: bool },
    /// The simulation time.
    Time,
    /// The path of the module's instance.
    InstancePath,
}

/// The radix in which an argument is formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Radix {
    Binary,
    Decimal,
    Hexadecimal,
    Character,
}

impl Statement {
    /// Iterates over the clock, the enable and the arguments.
    pub fn iter_operands(&self) -> impl Iterator<Item = Value> {
        self.clock.into_iter().chain([self.enable]).chain(self.arguments.iter().copied())
    }

    /// Iterates over mutable references to the operands, in the order of [`Statement::iter_operands`].
    pub fn iter_operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.clock.iter_mut().chain([&mut self.enable]).chain(&mut self.arguments)
    }

    /// Iterates over mutable references to the string ids, for moving the statement to another string pool.
    pub fn iter_strings_mut(&mut self) -> impl Iterator<Item = &mut StringId> {
        let (file, message, guards) = match &mut self.kind {
            StatementKind::Print { file, message } => (file.as_mut(), Some(message), None),
            StatementKind::Flush { file } => (file.as_mut(), None, None),
            StatementKind::Assertion { message, guards, .. } => (None, Some(message), Some(guards)),
            StatementKind::Stop { .. } | StatementKind::Force | StatementKind::Release | StatementKind::Attach => {
                (None, None, None)
            }
        };
        let literals = file.into_iter().chain(message).flatten().filter_map(|segment| match segment {
            FormatSegment::Literal(text) => Some(text),
            _ => None,
        });
        [&mut self.origin.name, &mut self.origin.location]
            .into_iter()
            .chain(literals)
            .chain(guards.into_iter().flatten())
    }
}

/// An index into [`Module::intrinsics`](super::Module::intrinsics).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IntrinsicId(u32);
entity_impl!(IntrinsicId, "intrinsic");

/// A cell or call that is never folded or merged. [`Node::Intrinsic`](super::Node::Intrinsic) is its result.
#[derive(Clone, Debug)]
pub struct Intrinsic {
    /// The operation.
    pub kind: IntrinsicKind,
    /// The operands, in the order that `kind` defines.
    pub operands: Vec<Value>,
    /// The layer that contains it.
    pub layer: Option<LayerId>,
    /// The name and location.
    pub origin: Origin,
}

/// The operation of an [`Intrinsic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IntrinsicKind {
    /// A library clock gate. The operands are a clock, an enable and a test enable.
    ClockGate,
    /// Halves the frequency of a clock. It starts at zero and toggles on each rising edge, before any register is updated.
    ClockDivider,
    /// Whether the reset has been asserted and is now deasserted. The operands are a clock and a reset.
    #[allow(missing_docs)]
    HasBeenReset { asynchronous: bool },
    /// Whether the simulator was given this plusarg.
    PlusargTest(String),
    /// The plusarg that this format string parses, with a most significant bit that is set if it was found.
    PlusargValue(String),
    /// A mux that synthesis must preserve as a cell. The operands are an index and two or four inputs, input 0 first.
    MuxCell,
    /// A debug view that exposes each operand under a path of names. It has no result.
    View(Vec<Vec<String>>),
    /// A call of a C function. The operands are a clock (if it is clocked), an enable, and the elements of the inputs
    /// in row-major order.
    DpiCall(Box<DpiCall>),
}

/// The signature of a foreign function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DpiCall {
    /// The C function name.
    pub function: String,
    /// Whether it is called on a clock edge, with its result held in a register.
    pub clocked: bool,
    /// The inputs.
    pub inputs: Vec<DpiArgument>,
    /// The result. The elements of an array are packed, element 0 lowest.
    pub output: Option<DpiArgument>,
}

/// One argument of a foreign function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DpiArgument {
    /// The argument name.
    pub name: String,
    /// The type of the argument, or of each element of an array: an integer or a packed struct. One value holds each
    /// element, with the first field of a struct most significant.
    pub element: AggregateType,
    /// The length of each dimension of an open array, outermost first. Empty if the argument is not an array.
    pub lengths: Vec<u32>,
}

impl DpiArgument {
    /// Returns `true` if the argument is an open array.
    pub fn is_array(&self) -> bool {
        !self.lengths.is_empty()
    }

    /// Returns the number of elements in all dimensions, which is one if the argument is not an array.
    pub fn get_element_count(&self) -> u32 {
        self.lengths.iter().copied().fold(1, u32::saturating_mul)
    }

    /// Returns the width of one element.
    pub fn get_element_width(&self) -> u32 {
        self.element.get_packed_width()
    }

    /// Returns the width of all elements together.
    pub fn get_total_width(&self) -> u32 {
        self.get_element_width().saturating_mul(self.get_element_count())
    }
}
