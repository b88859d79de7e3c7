//! The MLIR syntax of the types and attributes of HW IR.

use std::ops::Range;

use cranelift_entity::EntityRef;
use fircone_base::impl_syntax;
use fircone_base::mlir::{AttributeKey, MlirLexer, Parse, ParseResult, Print};
use num_bigint::{BigInt, Sign};

use crate::{
    AggregateType, AssertionKind, ClockEdge, Direction, DpiArgument, DpiCall, ICmpPredicate, InnerSymbol, InstanceId,
    IntrinsicId, Layer, LayerId, MAX_WIDTH, MemoryId, MemoryInitFile, Parameter, ReadUnderWrite, RegisterId,
    WideConstantId,
};

/// An integer type such as `i8`, by its width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntegerType(pub u32);

/// The MLIR type of an SSA value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CoreType {
    Bits(IntegerType),
    Net(IntegerType),
    OpenArray(IntegerType),
    Sequence,
    Property,
}

impl CoreType {
    /// Returns the integer type of `width` bits.
    pub fn from_width(width: u32) -> CoreType {
        CoreType::Bits(IntegerType(width))
    }

    /// Returns the width of the integer or element type, or 1 for a temporal type.
    pub fn get_width(self) -> u32 {
        match self {
            CoreType::Bits(IntegerType(width))
            | CoreType::Net(IntegerType(width))
            | CoreType::OpenArray(IntegerType(width)) => width,
            CoreType::Sequence | CoreType::Property => 1,
        }
    }
}

/// The type of a `seq.firmem`.
pub struct MemoryType {
    pub depth: u64,
    pub width: u32,
    pub mask_width: u32,
}

/// An [`AggregatePort`](crate::AggregatePort) that is independent of its module's string pool.
pub struct AggregatePortAttr {
    pub name: String,
    pub ports: Range<u32>,
    pub ty: AggregateType,
}

/// A [`ProbePort`](crate::ProbePort) that refers to its layer and its value by name.
pub struct ProbePortAttr {
    pub name: String,
    pub width: u32,
    pub layer: String,
    pub value: String,
}

/// `true` for an asynchronous reset.
pub struct AsyncResetAttr(pub bool);

impl_syntax! {
    CoreType, "a type such as `i8`" {
        (CoreType::Bits(width)) [width];
        (CoreType::Net(width)) ["!hw.inout<" width ">"];
        (CoreType::OpenArray(width)) ["!sv.open_uarray<" width ">"];
        (CoreType::Sequence) ["!ltl.sequence"];
        (CoreType::Property) ["!ltl.property"];
    }
    MemoryType, "a memory type" { (MemoryType { depth, width, mask_width }) ["<" depth " x " width ", mask " mask_width ">"]; }
    Direction, "`in`, `out` or `inout`" {
        (Direction::Input) ["in"];
        (Direction::Output) ["out"];
        (Direction::InOut) ["inout"];
    }
    ICmpPredicate, "`eq`, `ne`, `ult`, `ule`, `slt` or `sle`" {
        (ICmpPredicate::Equal) ["eq"];
        (ICmpPredicate::NotEqual) ["ne"];
        (ICmpPredicate::Less) ["ult"];
        (ICmpPredicate::LessOrEqual) ["ule"];
        (ICmpPredicate::SignedLess) ["slt"];
        (ICmpPredicate::SignedLessOrEqual) ["sle"];
    }
    ClockEdge, "`posedge`, `negedge` or `edge`" {
        (ClockEdge::Rising) ["posedge"];
        (ClockEdge::Falling) ["negedge"];
        (ClockEdge::Both) ["edge"];
    }
    AsyncResetAttr, "`sync` or `async`" { (AsyncResetAttr(false)) ["sync"]; (AsyncResetAttr(true)) ["async"]; }
    ReadUnderWrite, "`undefined`, `old` or `new`" {
        (ReadUnderWrite::Undefined) ["undefined"];
        (ReadUnderWrite::Old) ["old"];
        (ReadUnderWrite::New) ["new"];
    }
    AssertionKind, "`sv.assert`, `sv.assume` or `sv.cover`" {
        (AssertionKind::Assert) ["sv.assert"];
        (AssertionKind::Assume) ["sv.assume"];
        (AssertionKind::Cover) ["sv.cover"];
    }
    MemoryInitFile, "`#seq.firmem.init`" {
        (MemoryInitFile { path, binary, inline }) ["#seq.firmem.init<" path ", " binary ", " inline ">"];
    }
    AggregateType, "an aggregate type" {
        (AggregateType::Bits(width)) [width];
        (AggregateType::Vector(element, length)) ["{element = " element ", length = " length "}"];
        (AggregateType::Bundle(fields)) [fields];
    }
    AggregatePortAttr, "an aggregate port" {
        (AggregatePortAttr { name, ports: Range { start, end }, ty })
            ["{name = " name ", start = " start ", end = " end ", shape = " ty "}"];
    }
    ProbePortAttr, "a probe port" {
        (ProbePortAttr { name, width, layer, value })
            ["{name = " name ", width = " width ", layer = " layer ", value = " value "}"];
    }
    Layer, "a layer" {
        (Layer { name, parent, inline, directory })
            ["{name = " name ", parent = " parent ", inline = " inline ", directory = " directory "}"];
    }
    DpiCall, "a DPI function signature" {
        (DpiCall { function, clocked, inputs, output })
            ["{function = " function ", clocked = " clocked ", inputs = " inputs ", output = " output "}"];
    }
    DpiArgumentAttr, "a DPI function argument" {
        (DpiArgumentAttr::Integers { name, width, length }) ["{name = " name ", width = " width ", length = " length "}"];
        (DpiArgumentAttr::Aggregate { name, element, lengths })
            ["{name = " name ", element = " element ", lengths = " lengths "}"];
    }
}

/// A [`DpiArgument`], with a short syntax for an integer or a one-dimensional array of integers.
enum DpiArgumentAttr {
    Integers { name: String, width: u32, length: Option<u32> },
    Aggregate { name: String, element: AggregateType, lengths: Vec<u32> },
}

impl Print for DpiArgument {
    fn print(&self, out: &mut String) {
        let DpiArgument { name, element, lengths } = self.clone();
        let attribute = match element {
            AggregateType::Bits(width) if lengths.len() <= 1 => {
                DpiArgumentAttr::Integers { name, width, length: lengths.first().copied() }
            }
            _ => DpiArgumentAttr::Aggregate { name, element, lengths },
        };
        attribute.print(out);
    }
}

impl Parse for DpiArgument {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        Ok(match DpiArgumentAttr::parse(lexer)? {
            DpiArgumentAttr::Integers { name, width, length } => {
                DpiArgument { name, element: AggregateType::Bits(width), lengths: Vec::from_iter(length) }
            }
            DpiArgumentAttr::Aggregate { name, element, lengths } => DpiArgument { name, element, lengths },
        })
    }
}

impl Print for IntegerType {
    fn print(&self, out: &mut String) {
        out.push('i');
        self.0.print(out);
    }
}

impl Parse for IntegerType {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let start = *lexer;
        let width = lexer.lex_word().text.strip_prefix('i').and_then(|digits| digits.parse().ok());
        width
            .filter(|&width| width <= MAX_WIDTH)
            .map(IntegerType)
            .ok_or_else(|| start.make_expected_error("a type such as `i8`"))
    }
}

macro_rules! impl_entity_syntax {
    ($($Id:ty),*) => {$(
        impl Print for $Id {
            fn print(&self, out: &mut String) {
                self.as_u32().print(out);
            }
        }

        impl Parse for $Id {
            fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
                u32::parse(lexer).map(|number| <$Id>::new(number.min(u32::MAX - 1) as usize))
            }
        }
    )*};
}

impl_entity_syntax!(InnerSymbol, InstanceId, LayerId, MemoryId, IntrinsicId, RegisterId, WideConstantId);

impl Parameter {
    fn print_type(&self, out: &mut String) {
        match self {
            Parameter::Integer(number) if number.sign() == Sign::Minus => {
                format_args!("si{}", (number.bits() + 1).max(32)).print(out);
            }
            Parameter::Integer(number) => format_args!("ui{}", number.bits().max(32)).print(out),
            Parameter::Real(_) => out.push_str("f64"),
            Parameter::String(_) | Parameter::Verbatim(_) => out.push_str("none"),
        }
    }

    fn print_value(&self, out: &mut String) {
        match self {
            Parameter::Integer(number) => format_args!("{number}").print(out),
            Parameter::Real(number) => out.push_str(number),
            Parameter::String(text) => text.print(out),
            Parameter::Verbatim(text) => {
                out.push_str("#hw.param.verbatim<");
                text.print(out);
                out.push('>');
            }
        }
    }
}

impl Print for Parameter {
    fn print(&self, out: &mut String) {
        self.print_value(out);
        if matches!(self, Parameter::Integer(_)) {
            out.push_str(" : ");
            self.print_type(out);
        }
    }
}

impl Parse for Parameter {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let start = *lexer;
        if lexer.eat_literal("#hw.param.verbatim<") {
            let text = String::parse(lexer)?;
            lexer.expect_literal(">")?;
            return Ok(Parameter::Verbatim(text));
        } else if lexer.peek_byte() == b'"' {
            return String::parse(lexer).map(Parameter::String);
        }
        let number = lexer.lex_typed_attribute()?.to_lexer().lex_attribute_or_type("a number")?.text;
        match number.parse::<BigInt>() {
            Ok(integer) => Ok(Parameter::Integer(integer)),
            Err(_) if number.contains('.') && number.parse::<f64>().is_ok() => Ok(Parameter::Real(number.into())),
            Err(_) => Err(start.make_expected_error("a number or a string")),
        }
    }
}

/// Module parameters, printed as `<NAME: type = value, ...>`. An empty list prints nothing.
pub struct ParameterList<L = Vec<(String, Parameter)>>(pub L);

impl<L: AsRef<[(String, Parameter)]>> ParameterList<L> {
    /// Prints the parameter names and types, and also their values if `with_values` is set.
    pub fn print_parameters(&self, out: &mut String, with_values: bool) {
        for (index, (name, value)) in self.0.as_ref().iter().enumerate() {
            out.push_str(if index == 0 { "<" } else { ", " });
            AttributeKey(name).print(out);
            out.push_str(": ");
            value.print_type(out);
            if with_values {
                out.push_str(" = ");
                value.print_value(out);
            }
        }
        if !self.0.as_ref().is_empty() {
            out.push('>');
        }
    }
}

impl<L: AsRef<[(String, Parameter)]>> Print for ParameterList<L> {
    fn print(&self, out: &mut String) {
        self.print_parameters(out, true);
    }
}

impl Parse for ParameterList {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let mut parameters = Vec::new();
        if lexer.peek_byte() == b'<' {
            lexer.parse_delimited_list(["<", ">"], |lexer| {
                let name = lexer.parse_key()?.into();
                lexer.expect_literal(":")?;
                lexer.lex_attribute_or_type("a type")?;
                lexer.expect_literal("=")?;
                parameters.push((name, Parameter::parse(lexer)?));
                ParseResult::Ok(())
            })?;
        }
        Ok(ParameterList(parameters))
    }
}
