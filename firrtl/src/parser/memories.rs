//! Parses `mem` declarations, and CHIRRTL memories (`cmem`, `smem`) with their `mport`s.

use fircone_hw::ReadUnderWrite;

use super::lexer::TokenKind;
use super::module_body::ModuleParser;
use crate::Code;
use crate::builder::DiagnosticResult;
use crate::ir::{Memory, MemoryPort, MemoryPortKind};

const READ_UNDER_WRITE_KEYWORDS: [(&str, ReadUnderWrite); 3] =
    [("old", ReadUnderWrite::Old), ("new", ReadUnderWrite::New), ("undefined", ReadUnderWrite::Undefined)];

#[derive(Clone, Copy)]
enum MemoryField {
    DataType,
    Depth,
    ReadLatency,
    WriteLatency,
    ReadUnderWrite,
    Ports(MemoryPortKind),
}

const MEMORY_FIELDS: [(&str, MemoryField); 8] = [
    ("data-type", MemoryField::DataType),
    ("depth", MemoryField::Depth),
    ("read-latency", MemoryField::ReadLatency),
    ("write-latency", MemoryField::WriteLatency),
    ("read-under-write", MemoryField::ReadUnderWrite),
    ("reader", MemoryField::Ports(MemoryPortKind::Read)),
    ("writer", MemoryField::Ports(MemoryPortKind::Write)),
    ("readwriter", MemoryField::Ports(MemoryPortKind::ReadWrite)),
];

impl ModuleParser<'_> {
    /// `"mem" id ":" [info] {field "=>" value}`, with the fields in any order.
    pub(super) fn parse_memory(&mut self) -> DiagnosticResult<()> {
        let name = self.tokens.get_token_text();
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Colon)?;
        self.parse_statement_locator();
        let mut element_type = None;
        let mut depth = None;
        let mut read_latency = None;
        let mut write_latency = None;
        let mut read_under_write = ReadUnderWrite::Undefined;
        let mut port_kinds = Vec::new();
        let mut port_names = Vec::new();
        let tokens = &mut self.tokens;
        while tokens.begin_nested_line(self.indent).is_some() {
            let field = tokens.parse_keyword_value(&MEMORY_FIELDS)?;
            tokens.expect_token(TokenKind::Arrow)?;
            match field {
                MemoryField::DataType => element_type = Some(tokens.parse_type(self.declarations)?),
                MemoryField::Depth => depth = Some(tokens.parse_bounded_integer("a depth", u64::MAX)?),
                MemoryField::ReadLatency => {
                    read_latency = Some(tokens.parse_bounded_integer("a latency", u32::MAX.into())? as u32)
                }
                MemoryField::WriteLatency => {
                    write_latency = Some(tokens.parse_bounded_integer("a latency", u32::MAX.into())? as u32)
                }
                MemoryField::ReadUnderWrite => {
                    read_under_write = tokens.parse_keyword_value(&READ_UNDER_WRITE_KEYWORDS)?
                }
                MemoryField::Ports(kind) => {
                    while !tokens.is_at_line_end() {
                        port_names.push(tokens.parse_field_name()?);
                        port_kinds.push(kind);
                        tokens.skip_optional_comma();
                    }
                }
            }
            tokens.expect_line_end()?;
        }
        let make_missing_field_error = |field: &str| {
            let error = tokens.make_error_at(name, Code::Memory, format!("memory `{name}` has no `{field}`"));
            error.with_help(format!("add a line `{field} => ...` under it"))
        };
        let memory = Memory {
            element_type: element_type.ok_or_else(|| make_missing_field_error("data-type"))?,
            depth: depth.ok_or_else(|| make_missing_field_error("depth"))?,
            read_latency: read_latency.ok_or_else(|| make_missing_field_error("read-latency"))?,
            write_latency: write_latency.ok_or_else(|| make_missing_field_error("write-latency"))?,
            read_under_write,
            port_kinds: Some(port_kinds),
        };
        let memory = self.builder.build_memory(memory, &port_names)?;
        self.declare_symbol(memory)
    }

    /// `"cmem" id ":" memory_type | "smem" id ":" memory_type ["," read_under_write]`
    pub(super) fn parse_chirrtl_memory(&mut self, is_synchronous: bool) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Colon)?;
        let (element_type, depth) = self.tokens.parse_memory_type(self.declarations)?;
        let has_read_under_write = is_synchronous
            && (self.tokens.eat_token(TokenKind::Comma)
                || (self.tokens.token == TokenKind::Identifier && !self.tokens.is_at_line_end()));
        let read_under_write = if has_read_under_write {
            self.tokens.parse_keyword_value(&READ_UNDER_WRITE_KEYWORDS)?
        } else {
            ReadUnderWrite::Undefined
        };
        let memory = Memory {
            element_type,
            depth,
            read_latency: is_synchronous.into(),
            write_latency: 1,
            read_under_write,
            port_kinds: None,
        };
        let memory = self.builder.build_memory(memory, &[])?;
        self.declare_symbol(memory)
    }

    /// `("infer" | "read" | "write" | "rdwr") "mport" id "=" id "[" expr "]" "," expr`
    pub(super) fn parse_memory_port(&mut self, declared_kind: Option<MemoryPortKind>) -> DiagnosticResult<()> {
        self.tokens.expect_keyword("mport")?;
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Equals)?;
        let name = self.tokens.parse_identifier("the name of a memory")?;
        let memory = self.resolve_name(name)?;
        self.tokens.expect_token(TokenKind::OpenBracket)?;
        let address = self.parse_expression()?;
        self.tokens.expect_token(TokenKind::CloseBracket)?;
        self.tokens.skip_optional_comma();
        let clock = self.parse_expression()?;
        let port = self.builder.build_memory_port(MemoryPort { memory, address, clock, declared_kind })?;
        self.declare_escaping_symbol(port)
    }
}
