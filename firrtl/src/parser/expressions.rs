//! Parses expressions by recursive descent, and resolves the names in them.

use fircone_base::op_table::{AttributeReader, OperandReader};
use fircone_base::{Diagnostic, pluralize};
use fircone_hw::Bits;

use super::lexer::TokenKind;
use super::literals::split_integer_literal;
use super::module_body::ModuleParser;
use super::symbol_table::SymbolEntry;
use super::token_cursor::TokenCursor;
use crate::Code;
use crate::builder::{DiagnosticResult, poisoned_use_error};
use crate::ir::{
    GroundKind, Intrinsic, OpId, PrimOp, PropertyExpression, PropertyOperator, PropertyType, Type, VersionGate,
};

/// The maximum nesting depth of an expression.
const MAX_EXPRESSION_DEPTH: u32 = 100_000;
/// The number of nesting levels between checks of the remaining stack.
const STACK_CHECK_INTERVAL: u32 = 16;
/// The remaining stack size below which a new segment is allocated.
const STACK_RED_ZONE_BYTES: usize = 512 << 10;
const STACK_SEGMENT_BYTES: usize = 8 << 20;

/// The operations on the removed `Fixed` and `Interval` types.
const FIXED_POINT_MNEMONICS: [&str; 11] =
    ["asFixedPoint", "asInterval", "bpshl", "bpshr", "bpset", "incp", "decp", "setp", "wrap", "clip", "squz"];

impl ModuleParser<'_> {
    /// `expr = primary {"." field_name | "[" int "]" | "[" expr "]"}`
    pub(super) fn parse_expression(&mut self) -> DiagnosticResult<OpId> {
        let start = self.tokens.get_position();
        let base = self.parse_primary_expression(start)?;
        if !matches!(self.tokens.token, TokenKind::Dot | TokenKind::OpenBracket) {
            return Ok(base);
        }
        let mut path = self.builder.begin_access_path(base);
        loop {
            path = if self.tokens.eat_token(TokenKind::Dot) {
                let name = self.tokens.parse_field_name()?;
                self.builder.build_subfield(path, name).map_err(|error| self.tokens.set_error_span(name, error))?
            } else if self.tokens.eat_token(TokenKind::OpenBracket) {
                let step = if self.tokens.token == TokenKind::Number {
                    self.builder.build_subindex(path, self.tokens.parse_bounded_integer("an index", u64::MAX)?)
                } else {
                    let index = self.parse_nested_expression(Self::parse_expression)?;
                    self.builder.build_subaccess(path, index)
                };
                self.tokens.expect_token(TokenKind::CloseBracket)?;
                self.tokens.set_error_span_since(start, step)?
            } else {
                return Ok(self.builder.finish_access_path(path));
            };
        }
    }

    /// `arguments = "(" [expr {"," expr}] ")"`
    pub(super) fn parse_arguments(&mut self) -> DiagnosticResult<Vec<OpId>> {
        self.tokens.expect_token(TokenKind::OpenParen)?;
        self.parse_remaining_arguments()
    }

    /// `{[","] expr} ")"`
    fn parse_remaining_arguments(&mut self) -> DiagnosticResult<Vec<OpId>> {
        let mut arguments = Vec::new();
        while self.tokens.advance_to_list_item(TokenKind::CloseParen)? {
            arguments.push(self.parse_expression()?);
        }
        Ok(arguments)
    }

    /// Calls `parse` one nesting level deeper, growing the stack if necessary.
    fn parse_nested_expression(
        &mut self,
        parse: impl FnOnce(&mut Self) -> DiagnosticResult<OpId>,
    ) -> DiagnosticResult<OpId> {
        self.expression_depth += 1;
        if self.expression_depth > MAX_EXPRESSION_DEPTH {
            let message = format!("expression nesting exceeds the limit of {MAX_EXPRESSION_DEPTH} levels");
            let error = self.tokens.make_error_at(self.tokens.get_token_text(), Code::Limit, message);
            return Err(error.with_help("move subexpressions into `node` declarations"));
        }
        let result = if self.expression_depth.is_multiple_of(STACK_CHECK_INTERVAL) {
            stacker::maybe_grow(STACK_RED_ZONE_BYTES, STACK_SEGMENT_BYTES, || parse(self))
        } else {
            parse(self)
        };
        self.expression_depth -= 1;
        result
    }

    /// `primary = id | integer_literal | call | enum_or_list`
    fn parse_primary_expression(&mut self, start: usize) -> DiagnosticResult<OpId> {
        if self.tokens.token == TokenKind::OpenEnum
            || (self.tokens.is_at_keyword("List") && self.tokens.get_remaining_bytes().starts_with(b"<"))
        {
            return self.parse_nested_expression(|parser| parser.parse_enum_or_list(start));
        }
        let name = self.tokens.parse_identifier("an expression")?;
        match (self.tokens.token, name) {
            (TokenKind::OpenAngle | TokenKind::OpenParen, "UInt") => {
                self.parse_integer_literal(start, GroundKind::UInt)
            }
            (TokenKind::OpenAngle | TokenKind::OpenParen, "SInt") => {
                self.parse_integer_literal(start, GroundKind::SInt)
            }
            (TokenKind::OpenParen, _) => self.parse_nested_expression(|parser| parser.parse_call(start, name)),
            _ => {
                let op = self.resolve_name(name)?;
                if self.builder.is_chirrtl_memory(op) {
                    let error = self.tokens.make_error_at(
                        name,
                        Code::Memory,
                        format!("memory `{name}` cannot be used as a value"),
                    );
                    return Err(
                        error.with_help(format!("declare a port, as in `infer mport port = {name}[address], clock`"))
                    );
                }
                Ok(op)
            }
        }
    }

    /// Returns the visible declaration of `name`, which must borrow from the cursor's input.
    pub(super) fn resolve_name(&self, name: &str) -> DiagnosticResult<OpId> {
        match self.symbol_table.find_symbol(&self.builder.module().strings, name) {
            Some(symbol)
                if self.symbol_table.is_visible(symbol)
                    && let Some(op) = symbol.op.expand() =>
            {
                Ok(op)
            }
            symbol => Err(self.make_unresolved_name_error(name, symbol)),
        }
    }

    /// Creates the error for an unresolved `name`. Its `symbol`, if any, is poisoned or out of scope.
    #[cold]
    fn make_unresolved_name_error(&self, name: &str, symbol: Option<SymbolEntry>) -> Diagnostic {
        let module = self.builder.module();
        match symbol.map(|symbol| symbol.op.expand()) {
            Some(None) if let Some(cause) = self.errors.has_errors() => poisoned_use_error(name, cause),
            None | Some(None) => {
                let error = self.tokens.make_error_at(name, Code::UnknownName, format!("unknown signal `{name}`"));
                error
                    .with_help("declare it before this line, or correct the name")
                    .suggest_from(name, self.signal_candidates.clone())
            }
            Some(Some(op)) => {
                let error =
                    self.tokens.make_error_at(name, Code::OutOfScope, format!("`{name}` is used outside its scope"));
                let help = "declare a wire before the block, and connect it inside";
                error.with_label(module.get_span(op), "declared here, in a block that has ended").with_help(help)
            }
        }
    }

    /// `integer_literal = ("UInt" | "SInt") ["<" int ">"] "(" int ")"`, after the keyword.
    fn parse_integer_literal(&mut self, start: usize, kind: GroundKind) -> DiagnosticResult<OpId> {
        let width = self.tokens.parse_optional_width()?;
        self.tokens.expect_token(TokenKind::OpenParen)?;
        // Fast path: nearly all literals have an explicit width and fit in a `u64`.
        let (is_negative, radix, digits) = split_integer_literal(self.tokens.get_token_text());
        let literal = match (width, u64::from_str_radix(digits, radix)) {
            (Some(width), Ok(number))
                if kind == GroundKind::UInt
                    && !is_negative
                    && 64 - number.leading_zeros() <= width
                    && self.tokens.token != TokenKind::LineEnd =>
            {
                self.tokens.consume_token();
                Ok(self.builder.build_constant(false, Bits::new(width, number)))
            }
            _ => self.builder.build_literal(Type::new_ground(kind, width), &self.tokens.parse_integer()?),
        };
        self.tokens.expect_token(TokenKind::CloseParen)?;
        self.tokens.set_error_span_since(start, literal)
    }

    /// `call = mnemonic "(" [(expr | int) {"," (expr | int)}] ")"`, after the `mnemonic`.
    fn parse_call(&mut self, start: usize, mnemonic: &str) -> DiagnosticResult<OpId> {
        self.tokens.consume_token();
        let mut argument_parser = PrimOpArgumentParser { parser: self, mnemonic, argument_count: 0 };
        let prim_op = if matches!(mnemonic, "cat" | "unsafe_domain_cast") {
            None
        } else {
            PrimOp::from_mnemonic(mnemonic, &mut argument_parser)?
        };
        let Some(prim_op) = prim_op else { return self.parse_special_call(start, mnemonic) };
        let argument_count = argument_parser.argument_count;
        if !self.tokens.eat_token(TokenKind::CloseParen) {
            let error = self.tokens.make_unexpected_token_error("`)`");
            return Err(error.with_help(format!("`{mnemonic}` takes {}", pluralize(argument_count, "argument"))));
        }
        let mut result = self.builder.build_prim_op(prim_op);
        // Before FIRRTL 4.0.0, the result of `shr` is at least one bit wide.
        if let (PrimOp::Shr(..), &Ok(shifted)) = (prim_op, &result)
            && !self.declarations.version.has(VersionGate::ZERO_WIDTH_SHR)
            && self.builder.module().get_type(shifted).width().is_none_or(|width| width == 0)
        {
            result = self.builder.build_prim_op(PrimOp::Pad(shifted, 1));
        }
        self.tokens.set_error_span_since(start, result)
    }

    /// `call`, after the `(`, for a `mnemonic` that the [`PrimOp`] table does not parse.
    fn parse_special_call(&mut self, start: usize, mnemonic: &str) -> DiagnosticResult<OpId> {
        let result = match mnemonic {
            "cat" => {
                let operands = self.parse_remaining_arguments()?;
                self.builder.build_cat(&operands)
            }
            "probe" | "rwprobe" | "read" => {
                let operand = self.parse_expression()?;
                self.tokens.expect_token(TokenKind::CloseParen)?;
                if mnemonic == "read" {
                    self.builder.build_probe_read(operand)
                } else {
                    self.builder.build_probe(operand, mnemonic == "rwprobe")
                }
            }
            "intrinsic" => return self.parse_intrinsic(start, true),
            "unsafe_domain_cast" => {
                let value = self.parse_expression()?;
                let domains = self.parse_remaining_arguments()?;
                self.builder.build_domain_cast(value, domains)
            }
            "Unknown" => {
                let ty = self.tokens.parse_type(self.declarations)?;
                self.tokens.expect_token(TokenKind::CloseParen)?;
                self.builder.build_unknown_property(ty)
            }
            _ if let Some(literal) = parse_property_literal(&mut self.tokens, mnemonic)? => {
                self.tokens.expect_token(TokenKind::CloseParen)?;
                self.builder.build_property_literal(literal)
            }
            _ if let Some(&(_, operator)) =
                PropertyOperator::MNEMONICS.iter().find(|(candidate, _)| *candidate == mnemonic) =>
            {
                let operands = self.parse_remaining_arguments()?;
                self.builder.build_property_op(operator, operands)
            }
            _ if let Some(&ty) = self.declarations.type_aliases.get(mnemonic) => {
                return self.parse_enum_create(start, ty);
            }
            _ => return Err(self.make_unknown_operation_error(mnemonic)),
        };
        self.tokens.set_error_span_since(start, result)
    }

    #[cold]
    fn make_unknown_operation_error(&self, mnemonic: &str) -> Diagnostic {
        if FIXED_POINT_MNEMONICS.contains(&mnemonic) {
            let message =
                format!("`{mnemonic}` is not supported: the `Fixed` and `Interval` types were removed in FIRRTL 2.0.0");
            return self
                .tokens
                .make_error_at(mnemonic, Code::Unsupported, message)
                .with_help("use `SInt` and track the binary point");
        }
        let candidates =
            PrimOp::MNEMONICS.iter().copied().chain(["UInt", "SInt", "probe", "rwprobe", "read", "intrinsic"]);
        self.tokens.make_unknown_name_error("operation", mnemonic, candidates.collect())
    }

    /// `enum_or_list = enum_type "(" field_name ["," expr] ")" | "List" "<" type ">" arguments`
    fn parse_enum_or_list(&mut self, start: usize) -> DiagnosticResult<OpId> {
        let ty = self.tokens.parse_type(self.declarations)?;
        self.tokens.expect_token(TokenKind::OpenParen)?;
        let Some(PropertyType::List(element)) = self.declarations.types.as_property(ty) else {
            return self.parse_enum_create(start, ty);
        };
        let elements = self.parse_remaining_arguments()?;
        let list = self.builder.build_list(element, elements);
        self.tokens.set_error_span_since(start, list)
    }

    /// `field_name ["," expr] ")"`
    fn parse_enum_create(&mut self, start: usize, ty: Type) -> DiagnosticResult<OpId> {
        let name = self.tokens.parse_field_name()?;
        let payload = if self.tokens.advance_to_optional_item(TokenKind::CloseParen) {
            Some(self.parse_expression()?)
        } else {
            None
        };
        self.tokens.expect_token(TokenKind::CloseParen)?;
        let value = self.builder.build_enum_create(ty, name, payload);
        self.tokens.set_error_span_since(start, value)
    }

    /// `intrinsic`, as a statement. Any result is unused.
    pub(super) fn parse_intrinsic_statement(&mut self) -> DiagnosticResult<()> {
        let start = self.tokens.get_position();
        self.tokens.consume_token();
        self.tokens.expect_token(TokenKind::OpenParen)?;
        self.parse_intrinsic(start, false).map(drop)
    }

    /// `intrinsic = "intrinsic" "(" id ["<" {named_value} ">"] [":" type] {"," expr} ")"`, after the `(`.
    fn parse_intrinsic(&mut self, start: usize, needs_result: bool) -> DiagnosticResult<OpId> {
        let name = self.tokens.parse_identifier("the name of an intrinsic")?.into();
        let has_parameters = self.tokens.eat_token(TokenKind::OpenAngle);
        let named_values = if has_parameters {
            self.tokens.parse_list(TokenKind::CloseAngle, |tokens| {
                tokens.parse_named_value(TokenCursor::parse_parameter_value)
            })?
        } else {
            Vec::new()
        };
        let parameters = self.tokens.check_unique_names(named_values)?;
        let has_result = self.tokens.eat_token(TokenKind::Colon);
        if needs_result && !has_result {
            return Err(self.tokens.make_unexpected_token_error("`:` and the type of the result"));
        }
        let ty = if has_result { self.tokens.parse_type(self.declarations)? } else { Type::UNIT };
        let intrinsic = Intrinsic { name, parameters, arguments: self.parse_remaining_arguments()?, has_result };
        let result = self.builder.build_intrinsic(intrinsic, ty);
        self.tokens.set_error_span_since(start, result)
    }
}

/// `int | "true" | "false" | real | string`, as the argument of a property literal such as `Integer(...)`.
///
/// Returns `None` if `mnemonic` does not name a property literal.
fn parse_property_literal(
    tokens: &mut TokenCursor<'_>,
    mnemonic: &str,
) -> DiagnosticResult<Option<PropertyExpression>> {
    Ok(Some(match mnemonic {
        "Integer" => PropertyExpression::Integer(tokens.parse_integer()?),
        "Bool" => PropertyExpression::Bool(tokens.parse_keyword_value(&[("true", true), ("false", false)])?),
        "Double" => PropertyExpression::Double(tokens.parse_real()?.into()),
        "String" => PropertyExpression::String(tokens.parse_string()?.into()),
        "path" => PropertyExpression::Path(tokens.parse_string()?.into()),
        _ => return Ok(None),
    }))
}

/// Parses the operands and integer attributes of a primitive operation, as the [`PrimOp`] table requests them.
struct PrimOpArgumentParser<'p, 'a> {
    parser: &'p mut ModuleParser<'a>,
    mnemonic: &'p str,
    argument_count: u32,
}

impl PrimOpArgumentParser<'_, '_> {
    fn begin_argument(&mut self) -> DiagnosticResult<()> {
        let tokens = &mut self.parser.tokens;
        if self.argument_count > 0 && !tokens.eat_token(TokenKind::Comma) && tokens.token == TokenKind::CloseParen {
            return Err(tokens.make_unexpected_token_error("another argument").with_help(format!(
                "`{}` takes more than {}",
                self.mnemonic,
                pluralize(self.argument_count, "argument")
            )));
        }
        self.argument_count += 1;
        Ok(())
    }
}

impl OperandReader<OpId, (), Diagnostic> for PrimOpArgumentParser<'_, '_> {
    fn read_operand(&mut self, _: &'static str) -> DiagnosticResult<OpId> {
        self.begin_argument()?;
        self.parser.parse_expression()
    }

    fn read_operand_list(&mut self, _: &'static str) -> DiagnosticResult<()> {
        Ok(())
    }
}

impl AttributeReader<u32, Diagnostic> for PrimOpArgumentParser<'_, '_> {
    fn read_attribute(&mut self, name: &'static str) -> DiagnosticResult<u32> {
        self.begin_argument()?;
        // A larger `shr` amount gives the same result as `u32::MAX`, so it saturates.
        let max_value = if (self.mnemonic, name) == ("shr", "n") { u64::MAX } else { u32::MAX.into() };
        Ok(self.parser.tokens.parse_bounded_integer("a number of bits", max_value)?.min(u32::MAX.into()) as u32)
    }
}
