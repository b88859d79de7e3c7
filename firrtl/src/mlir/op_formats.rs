//! The assembly formats of all operations except the primitive ones, and the syntax of their attributes.

use fircone_base::mlir::{AttributeKey, MlirLexer, Parse, ParseResult, Print, SymbolRef};
use fircone_base::{define_op_formats, impl_syntax};
use fircone_hw::{AssertionKind, Parameter, ReadUnderWrite};

use crate::ir::{FirrtlVersion, MemoryPortKind, PropertyOperator, TestParameter};

define_op_formats! {
    /// An operation directly inside `firrtl.circuit`.
    pub enum CircuitOpcode {
        Layer "firrtl.layer" "#0 #1";
        Option "firrtl.option" "#0";
        OptionCase "firrtl.option_case" "#0";
        Domain "firrtl.domain" "#0 #1";
        Module "firrtl.module" "|#0| #1";
        ExternalModule "firrtl.extmodule" "|#0| #1";
        IntrinsicModule "firrtl.intmodule" "|#0| #1";
        Class "firrtl.class" "|#0| #1";
        ExternalClass "firrtl.extclass" "|#0| #1";
        Formal "firrtl.formal" "#0, #1 #2";
        Simulation "firrtl.simulation" "#0, #1 #2";
    }
}

macro_rules! assertion_format {
    () => {
        "%0, %2, %1, #0|(%*)| : !0, !2, !1|, !*| {}"
    };
}

define_op_formats! {
    /// An operation in a module body. The first two operands of a command are its clock and its enable.
    ///
    /// The importer dispatches on the order of the variants: declarations, expressions, statements, then regions.
    pub enum BodyOpcode {
        Wire "firrtl.wire" "|sym #0| |domains[%*]| {} : !=| domains[!*]|";
        Node "firrtl.node" "|sym #0 |%0 {} : !0";
        Register "firrtl.reg" "|sym #0 |%0 {} : !0, !=";
        RegisterWithReset "firrtl.regreset" "|sym #0 |%0, %1, %2 {} : !0, !1, !2, !=";
        Instance "firrtl.instance" "#0 {} #1";
        InstanceChoice "firrtl.instance_choice" "#0 {} #1 alternatives #2";
        Memory "firrtl.mem" "#0 {} : !=";
        CombinationalMemory "chirrtl.combmem" "{} : !=";
        SequentialMemory "chirrtl.seqmem" "#0 {} : !=";
        MemoryPort "chirrtl.memoryport" "#0 %0 {} : (!0) -> (!=)";
        MemoryPortAccess "chirrtl.memoryport.access" "%0[%1], %2 : !0, !1, !2";
        Object "firrtl.object" "{} #0";
        Domain "firrtl.domain.create" "|(%*)| {} : !=";

        Constant "firrtl.constant" "#0 : !=";
        Subfield "firrtl.subfield" "%0[#0] : !0";
        Subindex "firrtl.subindex" "%0[#0] : !0";
        OpenSubfield "firrtl.opensubfield" "%0[#0] : !0";
        OpenSubindex "firrtl.opensubindex" "%0[#0] : !0";
        RefSub "firrtl.ref.sub" "%0[#0] : !0";
        Subaccess "firrtl.subaccess" "%0[%1] : !0, !1";
        EnumCreate "firrtl.enumcreate" "#0(%0) : (!0) -> !=";
        RefSend "firrtl.ref.send" "%0 : !0";
        RwProbe "firrtl.ref.rwprobe" "#0 {fircone.target = \"%0\"} : !=";
        RefCast "firrtl.ref.cast" "%0 : (!0) -> !=";
        RefResolve "firrtl.ref.resolve" "%0 : !0";
        Intrinsic "firrtl.int.generic" "#0| #1|| %*| : (!*) -> (|!=|)";
        DomainCast "firrtl.unsafe_domain_cast" "%0| domains[%*]| : !0| domains[!*]|";
        Time "firrtl.fstring.time" ": !firrtl.fstring";
        InstancePath "firrtl.fstring.hierarchicalmodulename" ": !firrtl.fstring";

        Integer "firrtl.integer" "#0";
        Bool "firrtl.bool" "#0";
        Double "firrtl.double" "#0 : f64";
        String "firrtl.string" "#0";
        Path "firrtl.unresolved_path" "#0";
        Unknown "firrtl.unknown" ": !=";
        ObjectSubfield "firrtl.object.subfield" "%0[#0] : !0";
        AnyRefCast "firrtl.object.anyref_cast" "%0 : !0";
        DomainSubfield "firrtl.domain.subfield" "%0[#0] : !0";
        Add "firrtl.integer.add" "%* : (!*) -> !=";
        Mul "firrtl.integer.mul" "%* : (!*) -> !=";
        Shr "firrtl.integer.shr" "%* : (!*) -> !=";
        Shl "firrtl.integer.shl" "%* : (!*) -> !=";
        Equal "firrtl.prop.eq" "%* : #0";
        And "firrtl.bool.and" "%*";
        Or "firrtl.bool.or" "%*";
        Xor "firrtl.bool.xor" "%*";
        List "firrtl.list.create" "%* : !=";
        ListConcat "firrtl.list.concat" "%* : !=";
        StringConcat "firrtl.string.concat" "%* : !=";

        Connect "firrtl.connect" "%0, %1 : !0|, !1|";
        Invalidate "%a = firrtl.invalidvalue" ": !0\nfirrtl.connect %0, %a : !0";
        RefDefine "firrtl.ref.define" "%0, %1 : !0";
        PropertyAssign "firrtl.propassign" "%0, %1 : !0";
        DomainDefine "firrtl.domain.define" "%0, %1 : !0";
        PropertyAssert "firrtl.property_assert" "%0, #0 {fircone.message = \"%1\"} : !0";
        Attach "firrtl.attach" "%* : !*";
        Print "firrtl.printf" "%0, %1, #0 {}| (%*)| : !0, !1|, !*|";
        PrintToFile "firrtl.fprintf" "%0, %1, #0|(%*)|, #1|(%*)| {} : !0, !1|, !*|";
        Flush "firrtl.fflush" "%0, %1|, #0(%*)| {} : !0, !1|, !*|";
        Stop "firrtl.stop" "%0, %1, #0 {} : !0, !1";
        Assert "firrtl.assert" assertion_format!();
        Assume "firrtl.assume" assertion_format!();
        Cover "firrtl.cover" assertion_format!();
        Force "firrtl.ref.force" "%0, %1, %2, %3 : !0, !1, !2, !3";
        Release "firrtl.ref.release" "%0, %1, %2 : !0, !1, !2";
        ForceInitial "%a = firrtl.constant"
            "1 : !firrtl.uint<1>\nfirrtl.ref.force_initial %a, %0, %1 : !firrtl.uint<1>, !0, !1";
        ReleaseInitial "%a = firrtl.constant"
            "1 : !firrtl.uint<1>\nfirrtl.ref.release_initial %a, %0 : !firrtl.uint<1>, !0";

        When "firrtl.when" "%0 : !0";
        Match "firrtl.match" "%0 : !0";
        MatchArm "case" "#0";
        LayerBlock "firrtl.layerblock" "#0";
        Contract "firrtl.contract" "";
    }
}

/// The opcode of each property operator.
pub const PROPERTY_OPCODES: [(BodyOpcode, PropertyOperator); 11] = [
    (BodyOpcode::Add, PropertyOperator::Add),
    (BodyOpcode::Mul, PropertyOperator::Mul),
    (BodyOpcode::Shr, PropertyOperator::Shr),
    (BodyOpcode::Shl, PropertyOperator::Shl),
    (BodyOpcode::Equal, PropertyOperator::Equal),
    (BodyOpcode::And, PropertyOperator::And),
    (BodyOpcode::Or, PropertyOperator::Or),
    (BodyOpcode::Xor, PropertyOperator::Xor),
    (BodyOpcode::List, PropertyOperator::List),
    (BodyOpcode::ListConcat, PropertyOperator::ListConcat),
    (BodyOpcode::StringConcat, PropertyOperator::StringConcat),
];

/// The opcode of each kind of verification statement.
pub const ASSERTION_OPCODES: [(BodyOpcode, AssertionKind); 3] = [
    (BodyOpcode::Assert, AssertionKind::Assert),
    (BodyOpcode::Assume, AssertionKind::Assume),
    (BodyOpcode::Cover, AssertionKind::Cover),
];

/// Returns the opcode that `table` pairs with `value`.
pub fn find_opcode<T: PartialEq>(table: &[(BodyOpcode, T)], value: T) -> BodyOpcode {
    table.iter().find(|entry| entry.1 == value).expect("the opcode table is exhaustive").0
}

/// Returns the value that `table` pairs with `opcode`.
pub fn find_by_opcode<T: Copy>(table: &[(BodyOpcode, T)], opcode: BodyOpcode) -> Option<T> {
    table.iter().find(|entry| entry.0 == opcode).map(|entry| entry.1)
}

/// The read-under-write behavior of a memory.
pub struct ReadUnderWriteAttr(pub ReadUnderWrite);

/// The declared direction of an `mport`, or `None` for `infer`.
pub struct MemoryPortKindAttr(pub Option<MemoryPortKind>);

/// The convention of a layer: `true` for `inline`, and `false` for `bind`.
pub struct LayerConventionAttr(pub bool);

/// The output directory of a layer.
pub struct OutputDirectoryAttr(pub String);

/// The name and the type of a field of a domain kind.
pub struct DomainFieldAttr(pub String, pub UnparsedType);

/// A reference to an inner symbol: the module name, then the symbol name.
pub struct InnerRefAttr(pub SymbolRef, pub SymbolRef);

/// The source text of a type.
pub struct UnparsedType(pub String);

/// The path of a layer, outermost name first.
pub struct LayerPathAttr(pub Vec<String>);

/// The parameters of a test.
pub struct TestParametersAttr<T = Vec<(String, TestParameter)>>(pub T);

impl_syntax! {
    FirrtlVersion, "a version" { (FirrtlVersion(major, minor, patch)) ["[" major ", " minor ", " patch "]"]; }
    ReadUnderWriteAttr, "`Undefined`, `Old` or `New`" {
        (ReadUnderWriteAttr(ReadUnderWrite::Undefined)) ["Undefined"];
        (ReadUnderWriteAttr(ReadUnderWrite::Old)) ["Old"];
        (ReadUnderWriteAttr(ReadUnderWrite::New)) ["New"];
    }
    MemoryPortKindAttr, "`Infer`, `Read`, `Write` or `ReadWrite`" {
        (MemoryPortKindAttr(None)) ["Infer"];
        (MemoryPortKindAttr(Some(MemoryPortKind::Read))) ["Read"];
        (MemoryPortKindAttr(Some(MemoryPortKind::Write))) ["Write"];
        (MemoryPortKindAttr(Some(MemoryPortKind::ReadWrite))) ["ReadWrite"];
    }
    LayerConventionAttr, "`bind` or `inline`" { (LayerConventionAttr(false)) ["bind"]; (LayerConventionAttr(true)) ["inline"]; }
    OutputDirectoryAttr, "`#hw.output_file`" { (OutputDirectoryAttr(path)) ["#hw.output_file<" path ">"]; }
    InnerRefAttr, "a symbol" { (InnerRefAttr(module, name)) ["<" module "::" name ">"]; }
    DomainFieldAttr, "a domain field" { (DomainFieldAttr(name, ty)) ["#firrtl.domain.field<" name ", " ty ">"]; }
}

impl Print for UnparsedType {
    fn print(&self, out: &mut String) {
        out.push_str(&self.0);
    }
}

impl Parse for UnparsedType {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        lexer.lex_attribute_or_type("a type").map(|ty| UnparsedType(ty.text.into()))
    }
}

impl Print for LayerPathAttr {
    fn print(&self, out: &mut String) {
        for (index, name) in self.0.iter().enumerate() {
            out.push_str(if index > 0 { "::" } else { "" });
            SymbolRef(name).print(out);
        }
    }
}

impl Parse for LayerPathAttr {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let mut names = vec![SymbolRef::parse(lexer)?.0];
        while lexer.eat_literal("::") {
            names.push(SymbolRef::parse(lexer)?.0);
        }
        Ok(LayerPathAttr(names))
    }
}

impl<T: AsRef<[(String, TestParameter)]>> Print for TestParametersAttr<T> {
    fn print(&self, out: &mut String) {
        out.push('{');
        for (index, (name, value)) in self.0.as_ref().iter().enumerate() {
            out.push_str(if index > 0 { ", " } else { "" });
            AttributeKey(name).print(out);
            out.push_str(" = ");
            value.print(out);
        }
        out.push('}');
    }
}

impl Parse for TestParametersAttr {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let mut entries = Vec::new();
        lexer.parse_delimited_list(["{", "}"], |lexer| {
            let name = lexer.parse_key()?.into();
            lexer.expect_literal("=")?;
            entries.push((name, TestParameter::parse(lexer)?));
            ParseResult::Ok(())
        })?;
        Ok(TestParametersAttr(entries))
    }
}

impl Print for TestParameter {
    fn print(&self, out: &mut String) {
        match self {
            TestParameter::Scalar(value) => value.print(out),
            TestParameter::Array(elements) => elements.print(out),
            TestParameter::Dictionary(entries) => TestParametersAttr(entries).print(out),
        }
    }
}

impl Parse for TestParameter {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        match lexer.peek_byte() {
            b'[' => Vec::parse(lexer).map(TestParameter::Array),
            b'{' => {
                TestParametersAttr::parse(lexer).map(|TestParametersAttr(entries)| TestParameter::Dictionary(entries))
            }
            _ => Parameter::parse(lexer).map(TestParameter::Scalar),
        }
    }
}
