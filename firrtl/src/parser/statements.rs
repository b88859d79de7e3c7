//! Parses statements other than memories and commands.

use fircone_base::Diagnostic;
use fircone_hw::{Bits, InstanceChoice};

use super::lexer::TokenKind;
use super::module_body::{IndentedBlockKind, ModuleParser};
use crate::Code;
use crate::builder::DiagnosticResult;
use crate::ir::{MemoryPortKind, Namespace, OpId, PropertyExpression, VersionGate};

/// The candidates for a spelling suggestion at the start of a statement.
const STATEMENT_KEYWORDS: [&str; 33] = [
    "node",
    "connect",
    "wire",
    "when",
    "else",
    "reg",
    "regreset",
    "inst",
    "instchoice",
    "invalidate",
    "skip",
    "define",
    "attach",
    "match",
    "layerblock",
    "mem",
    "cmem",
    "smem",
    "printf",
    "fprintf",
    "fflush",
    "stop",
    "assert",
    "assume",
    "cover",
    "force",
    "release",
    "intrinsic",
    "propassign",
    "propassert",
    "object",
    "input",
    "output",
];

/// Returns `true` if `rest`, the input after an identifier, shows that the identifier starts a legacy connect or `is
/// invalid` statement. The identifier is then a signal name even if it is a keyword.
pub fn is_reference_suffix(rest: &[u8]) -> bool {
    match rest {
        [b'.' | b'[', ..] | [b'<', b'=' | b'-', ..] => true,
        [b'i', b's', b' ' | b'\t', after @ ..] => after.trim_ascii_start().starts_with(b"invalid"),
        _ => false,
    }
}

impl ModuleParser<'_> {
    /// `statement = (legacy_connect | intrinsic | keyword_statement) [info]`
    pub(super) fn parse_statement(&mut self) -> DiagnosticResult<()> {
        if self.tokens.token != TokenKind::Identifier || is_reference_suffix(self.tokens.get_remaining_bytes()) {
            self.parse_legacy_connect()?;
        } else if self.tokens.is_at_keyword("intrinsic") {
            self.parse_intrinsic_statement()?;
        } else {
            let keyword = self.tokens.expect_token(TokenKind::Identifier)?;
            self.parse_keyword_statement(keyword)?;
        }
        self.parse_statement_locator();
        Ok(())
    }

    /// `keyword_statement = node | wire | register | instance | when | memory | command | ...`, after its `keyword`.
    fn parse_keyword_statement(&mut self, keyword: &str) -> DiagnosticResult<()> {
        match keyword {
            "node" => self.parse_node(),
            "connect" => {
                let (sink, source) = self.parse_expression_pair(TokenKind::Comma)?;
                self.builder.build_connect(sink, source)
            }
            "wire" => self.parse_wire(),
            "when" => self.parse_when(),
            "invalidate" => self.parse_expression().and_then(|target| self.builder.build_invalidate(target)),
            "reg" => self.parse_register(false),
            "regreset" => self.parse_register(true),
            "skip" => Ok(()),
            "inst" => self.parse_instance(false),
            "instchoice" => self.parse_instance(true),
            "layerblock" | "group" => self.parse_layer_block(),
            "define" => {
                let (sink, source) = self.parse_expression_pair(TokenKind::Equals)?;
                self.builder.build_define(sink, source)
            }
            "propassign" => {
                let (sink, source) = self.parse_expression_pair(TokenKind::Comma)?;
                self.builder.build_property_assign(sink, source)
            }
            "domain_define" => {
                let (sink, source) = self.parse_expression_pair(TokenKind::Equals)?;
                self.builder.build_property_assign(sink, source)
            }
            "attach" => self.parse_arguments().and_then(|signals| self.builder.build_attach(&signals)),
            "match" => self.parse_match(),
            "mem" => self.parse_memory(),
            "cmem" => self.parse_chirrtl_memory(false),
            "smem" => self.parse_chirrtl_memory(true),
            "infer" => self.parse_memory_port(None),
            "read" if self.tokens.is_at_keyword("mport") => self.parse_memory_port(Some(MemoryPortKind::Read)),
            "write" => self.parse_memory_port(Some(MemoryPortKind::Write)),
            "rdwr" => self.parse_memory_port(Some(MemoryPortKind::ReadWrite)),
            "object" => self.parse_object(),
            "propassert" => self.parse_property_assert(),
            "domain" => self.parse_domain(),
            "contract" => self.parse_contract(),
            _ => self.parse_command(keyword).unwrap_or_else(|| Err(self.make_expected_statement_error(keyword))),
        }
    }

    #[cold]
    fn make_expected_statement_error(&self, keyword: &str) -> Diagnostic {
        if matches!(keyword, "input" | "output") {
            return self
                .tokens
                .make_error_at(keyword, Code::Syntax, "a port cannot follow a statement")
                .with_help("declare the port before the first statement");
        }
        let error =
            self.tokens.make_error_at(keyword, Code::Syntax, format!("expected a statement, found `{keyword}`"));
        error.with_help("to drive a signal, write `connect sink, source`").with_suggestion(keyword, STATEMENT_KEYWORDS)
    }

    /// `expr separator expr`
    fn parse_expression_pair(&mut self, separator: TokenKind) -> DiagnosticResult<(OpId, OpId)> {
        let lhs = self.parse_expression()?;
        if separator == TokenKind::Comma {
            self.tokens.skip_optional_comma();
        } else {
            self.tokens.expect_token(separator)?;
        }
        Ok((lhs, self.parse_expression()?))
    }

    /// `legacy_connect = reference ("<=" expr | "<-" expr | "is" "invalid")`
    fn parse_legacy_connect(&mut self) -> DiagnosticResult<()> {
        if !matches!(self.tokens.token, TokenKind::Identifier | TokenKind::LiteralIdentifier) {
            return Err(self.tokens.make_unexpected_token_error("a statement"));
        }
        let sink = self.parse_expression()?;
        if self.tokens.eat_token(TokenKind::Connect) {
            let source = self.parse_expression()?;
            self.builder.build_connect(sink, source)
        } else if self.tokens.token == TokenKind::PartialConnect {
            if self.declarations.version.has(VersionGate::NO_PARTIAL_CONNECT) {
                let error = self.tokens.make_error_at(
                    self.tokens.get_token_text(),
                    Code::Syntax,
                    "`<-` was removed in FIRRTL 2.0.0",
                );
                return Err(error.with_help("`connect` the fields that both sides have"));
            }
            self.tokens.consume_token();
            let source = self.parse_expression()?;
            self.builder.build_partial_connect(sink, source)
        } else if self.tokens.eat_keyword("is") {
            self.tokens.expect_keyword("invalid")?;
            self.builder.build_invalidate(sink)
        } else {
            let error = self.tokens.make_unexpected_token_error("`<=`");
            Err(error.with_help("to drive a signal, write `connect sink, source`"))
        }
    }

    /// `"node" id "=" expr`
    fn parse_node(&mut self) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Equals)?;
        let value = self.parse_expression()?;
        let node = self.builder.build_node(value)?;
        self.declare_symbol(node)
    }

    /// `"wire" id ":" type ["domains" "[" expr {"," expr} "]"]`
    fn parse_wire(&mut self) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Colon)?;
        let ty = self.tokens.parse_type(self.declarations)?;
        let mut domains = Vec::new();
        if self.tokens.begin_domain_list()? {
            while self.tokens.advance_to_list_item(TokenKind::CloseBracket)? {
                domains.push(self.parse_expression()?);
            }
        }
        let wire = self.builder.build_wire(ty)?;
        self.declare_symbol(wire)?;
        self.builder.associate_domains(wire, domains)
    }

    /// `"reg" id ":" type "," expr ["with" legacy_reset] | "regreset" id ":" type "," expr "," expr "," expr`
    fn parse_register(&mut self, has_reset: bool) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_token(TokenKind::Colon)?;
        let ty = self.tokens.parse_type(self.declarations)?;
        self.tokens.skip_optional_comma();
        let clock = self.parse_expression()?;
        let register = self.builder.build_register(ty, clock)?;
        self.declare_symbol(register)?;
        let (signal, value) = if has_reset {
            self.tokens.skip_optional_comma();
            self.parse_expression_pair(TokenKind::Comma)?
        } else if self.tokens.eat_keyword("with") {
            self.parse_legacy_reset()?
        } else {
            return Ok(());
        };
        // The Scala FIRRTL compiler encodes "no reset" as a constant-zero reset to the register's own value.
        if value == register && self.builder.module().get_literal_bits(signal).is_some_and(|bits| bits.is_zero()) {
            return Ok(());
        }
        self.builder.build_register_reset(register, signal, value)
    }

    /// `legacy_reset = ":" [info] ["("] "reset" "=>" "(" expr "," expr ")" [")"]`
    ///
    /// Returns the reset signal and the reset value.
    fn parse_legacy_reset(&mut self) -> DiagnosticResult<(OpId, OpId)> {
        self.tokens.expect_token(TokenKind::Colon)?;
        self.parse_statement_locator();
        let is_parenthesized = self.tokens.eat_token(TokenKind::OpenParen);
        self.tokens.expect_keyword("reset")?;
        self.tokens.expect_token(TokenKind::Arrow)?;
        self.tokens.expect_token(TokenKind::OpenParen)?;
        let reset = self.parse_expression_pair(TokenKind::Comma)?;
        self.tokens.expect_token(TokenKind::CloseParen)?;
        if is_parenthesized {
            self.tokens.expect_token(TokenKind::CloseParen)?;
        }
        Ok(reset)
    }

    /// `"inst" id "of" id | "instchoice" id "of" id instance_choice`
    fn parse_instance(&mut self, has_choice: bool) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_keyword("of")?;
        let module = self.tokens.parse_module_reference(self.declarations, "module")?;
        let choice = if has_choice { Some(Box::new(self.parse_instance_choice()?)) } else { None };
        let instance = self.builder.build_instance(module, choice)?;
        self.declare_symbol(instance)
    }

    /// `instance_choice = "," id ":" [info] {id "=>" id [info]}`
    fn parse_instance_choice(&mut self) -> DiagnosticResult<InstanceChoice> {
        let options = &self.declarations.choice_options;
        self.tokens.skip_optional_comma();
        let option = self.tokens.parse_identifier("the name of an option")?;
        let declared_cases = options.get(option).ok_or_else(|| {
            let names = options.keys().map(String::as_str);
            self.tokens.make_unknown_name_error(
                "option",
                option,
                self.declarations.candidates.get_or_collect(Namespace::Options, names),
            )
        })?;
        self.tokens.expect_token(TokenKind::Colon)?;
        self.parse_statement_locator();
        let mut cases = Vec::new();
        while self.tokens.begin_nested_line(self.indent).is_some() {
            let case = self.tokens.parse_identifier("the name of a case")?;
            if !declared_cases.contains(case) {
                let names = declared_cases.iter().map(String::as_str);
                let candidates = self.declarations.candidates.get_or_collect(Namespace::Cases(option.into()), names);
                return Err(self.tokens.make_unknown_name_error(&format!("`{option}` case"), case, candidates));
            }
            self.tokens.expect_token(TokenKind::Arrow)?;
            cases.push((case, self.tokens.parse_module_reference(self.declarations, "module")?));
            self.tokens.parse_optional_locator();
        }
        Ok(InstanceChoice { option: option.into(), cases: self.tokens.check_unique_names(cases)? })
    }

    /// `"when" expr ":" [info] block`
    fn parse_when(&mut self) -> DiagnosticResult<()> {
        let mut parse_header = || {
            let condition = self.parse_expression()?;
            self.tokens.expect_token(TokenKind::Colon)?;
            self.builder.begin_when(condition)
        };
        if let Err(error) = parse_header() {
            // Recover with a placeholder condition, so that the block is still checked.
            let placeholder = self.builder.build_constant(false, Bits::zero(1));
            self.builder.begin_when(placeholder)?;
            self.report_error(error);
            self.tokens.skip_block(u32::MAX, |_| {});
            self.expression_depth = 0;
        }
        self.open_block(IndentedBlockKind::When);
        Ok(())
    }

    /// `"match" expr ":" [info] {match_arm}`
    fn parse_match(&mut self) -> DiagnosticResult<()> {
        let value = self.parse_expression()?;
        self.tokens.expect_token(TokenKind::Colon)?;
        self.builder.begin_match(value)?;
        self.open_block(IndentedBlockKind::Match);
        Ok(())
    }

    /// `match_arm = field_name ["(" id ")"] ":" [info] block`
    pub(super) fn parse_match_arm(&mut self) -> DiagnosticResult<()> {
        let (value, variant_index) = self.builder.begin_match_arm(self.tokens.parse_field_name()?)?;
        self.open_block(IndentedBlockKind::MatchArm);
        if self.tokens.eat_token(TokenKind::OpenParen) {
            self.parse_declaration_name()?;
            let payload = self.builder.build_enum_payload(value, variant_index)?;
            let node = self.builder.build_node(payload)?;
            self.declare_symbol(node)?;
            self.tokens.expect_token(TokenKind::CloseParen)?;
        }
        self.tokens.expect_token(TokenKind::Colon)?;
        self.parse_statement_locator();
        Ok(())
    }

    /// `"layerblock" id ":" [info] block`
    fn parse_layer_block(&mut self) -> DiagnosticResult<()> {
        let name = self.tokens.parse_identifier("the name of a layer")?;
        self.tokens.expect_token(TokenKind::Colon)?;
        self.builder.begin_layer_block(name)?;
        self.open_block(IndentedBlockKind::Isolated);
        Ok(())
    }

    /// `"contract" [id {"," id} "=" expr {"," expr}] ":" [info] block`
    fn parse_contract(&mut self) -> DiagnosticResult<()> {
        if !self.tokens.eat_token(TokenKind::Colon) {
            let names = self.tokens.parse_list(TokenKind::Equals, |tokens| tokens.parse_identifier("a name"))?;
            for name in names {
                self.tokens.skip_optional_comma();
                let offset = self.builder.module().statements.last().map_or(0, |statement| statement.offset);
                self.builder.begin_statement(offset);
                self.builder.set_name(name);
                let value = self.parse_expression()?;
                let node = self.builder.build_node(value)?;
                self.declare_symbol(node)?;
            }
            self.tokens.expect_token(TokenKind::Colon)?;
        }
        self.builder.begin_contract();
        self.open_block(IndentedBlockKind::Isolated);
        Ok(())
    }

    /// `"object" id "of" id`
    fn parse_object(&mut self) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        self.tokens.expect_keyword("of")?;
        let object = self.builder.build_object(self.tokens.parse_module_reference(self.declarations, "class")?)?;
        self.declare_symbol(object)
    }

    /// `"domain" id "of" id [arguments]`
    fn parse_domain(&mut self) -> DiagnosticResult<()> {
        self.parse_declaration_name()?;
        let ty = self.tokens.parse_domain_type(self.declarations)?;
        let values = if self.tokens.token == TokenKind::OpenParen { self.parse_arguments()? } else { Vec::new() };
        let domain = self.builder.build_domain(ty, values);
        self.declare_symbol(domain)
    }

    /// `"propassert" expr "," (string | expr)`
    fn parse_property_assert(&mut self) -> DiagnosticResult<()> {
        let condition = self.parse_expression()?;
        self.tokens.skip_optional_comma();
        let message = match self.tokens.token {
            TokenKind::String => {
                self.builder.build_property_literal(PropertyExpression::String(self.tokens.parse_string()?.into()))?
            }
            _ => self.parse_expression()?,
        };
        self.builder.build_property_assert(condition, message)
    }
}
