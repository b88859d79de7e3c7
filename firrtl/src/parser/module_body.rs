//! Parses a module body: block structure from indentation, symbol declaration, and error recovery.
//!
//! Open blocks are kept on an explicit stack, because generated code nests too deeply for recursion.

use std::cmp::Ordering;

use fircone_base::{Candidates, Diagnostic, DiagnosticSink, ErrorReported, ModuleId, Span, StringId};

use super::circuit::make_expected_declaration_error;
use super::lexer::TokenKind;
use super::statements::is_reference_suffix;
use super::symbol_table::{LexicalScopeId, ModuleSymbolTable, SymbolEntry};
use super::token_cursor::TokenCursor;
use crate::Code;
use crate::builder::{DiagnosticResult, ModuleBuilder, make_duplicate_name_error};
use crate::ir::{CircuitDeclarations, Module, OpId};

/// The maximum number of errors reported for one module.
const MAX_ERRORS_PER_MODULE: usize = 1000;
/// The assumed minimum size of a statement, which bounds the capacity reserved for a body of mostly blank lines.
const MIN_STATEMENT_BYTES: usize = 24;

/// The recursive-descent parser for the statements and expressions of one module.
pub(super) struct ModuleParser<'a> {
    pub tokens: TokenCursor<'a>,
    pub declarations: &'a CircuitDeclarations,
    pub builder: ModuleBuilder<'a>,
    pub symbol_table: ModuleSymbolTable,
    /// The nesting depth of the current expression.
    pub expression_depth: u32,
    /// The open blocks, outermost first. The first is the module body.
    blocks: Vec<IndentedBlock>,
    /// The indentation of the current line.
    pub indent: u32,
    /// The name that the current statement declares, until it is entered in the symbol table.
    pending_name: Option<StringId>,
    pub errors: &'a mut DiagnosticSink,
    /// The names for spelling suggestions, which are filled in at the end of the module.
    pub signal_candidates: Candidates,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IndentedBlockKind {
    When,
    Else,
    Match,
    MatchArm,
    /// The module body, a layer block or a contract. An `mport` is not visible outside such a block.
    Isolated,
}

struct IndentedBlock {
    kind: IndentedBlockKind,
    scope_id: LexicalScopeId,
    /// The scope of the innermost enclosing [`IndentedBlockKind::Isolated`] block.
    isolated_scope_id: LexicalScopeId,
    /// The indentation of the line that opens the block.
    indent: u32,
    /// The first line inside the block, which sets the indentation for the others.
    first_line: Option<LineStart>,
}

#[derive(Clone, Copy)]
struct LineStart {
    indent: u32,
    /// The position of the line's first token.
    position: usize,
}

/// `module_body = {line}`
///
/// Appends the statements to `module`, which holds only its ports. `indent` is the indentation of the module header.
pub fn parse_module_body<'a>(
    tokens: TokenCursor<'a>,
    declarations: &'a CircuitDeclarations,
    id: ModuleId,
    module: Module,
    indent: u32,
    errors: &'a mut DiagnosticSink,
) -> Module {
    let line_count = memchr::memchr_iter(b'\n', tokens.get_remaining_bytes()).count();
    let statement_count = line_count.min(tokens.get_remaining_bytes().len() / MIN_STATEMENT_BYTES) + 1;
    let mut symbol_table = ModuleSymbolTable::with_capacity(module.statements.len() + statement_count);
    for port in module.iter_ports() {
        let name = module.get_statement_info(port).name;
        // The header parser has already rejected duplicate port names.
        let _ = symbol_table.declare_symbol(&module.strings, name, SymbolEntry { op: port.into(), scope_id: 0 });
    }
    let blocks = vec![IndentedBlock {
        kind: IndentedBlockKind::Isolated,
        scope_id: 0,
        isolated_scope_id: 0,
        indent,
        first_line: None,
    }];
    let mut builder = ModuleBuilder::new(declarations, id, module);
    builder.reserve_statements(statement_count);
    let mut parser = ModuleParser {
        tokens,
        declarations,
        builder,
        symbol_table,
        expression_depth: 0,
        blocks,
        indent,
        pending_name: None,
        errors,
        signal_candidates: Candidates::default(),
    };
    while parser.tokens.token != TokenKind::EndOfInput {
        let start = parser.tokens.get_position();
        if let Err(error) = parser.parse_line() {
            parser.recover_from_error(start, error);
        }
    }
    while parser.blocks.len() > 1 {
        parser.close_block();
    }
    parser.signal_candidates.fill_if_shared(parser.symbol_table.iter_scoped_names(parser.builder.module()));
    parser.builder.finish_module()
}

impl<'a> ModuleParser<'a> {
    /// `line = statement | else | match_arm`. For a statement that opens a block, parses only the header.
    fn parse_line(&mut self) -> DiagnosticResult<()> {
        let line_indent = self.tokens.begin_line();
        let depth = self.blocks.len();
        let is_else = self.tokens.is_at_keyword("else") && !is_reference_suffix(self.tokens.get_remaining_bytes());
        if let Some(indent) = line_indent {
            self.indent = indent;
            self.close_dedented_blocks(is_else);
        }
        self.begin_statement();
        if is_else {
            return self.parse_else();
        }
        if line_indent.is_some() {
            self.check_indentation(depth > self.blocks.len())?;
        }
        let depth = self.blocks.len();
        if self.get_current_block().kind == IndentedBlockKind::Match {
            self.parse_match_arm()?
        } else {
            self.parse_statement()?
        }
        // A block's first statement, and an `else` after that, may share its line.
        if self.tokens.is_at_line_end() || self.blocks.len() > depth || self.tokens.is_at_keyword("else") {
            Ok(())
        } else {
            self.tokens.expect_line_end()
        }
    }

    fn get_current_block(&self) -> &IndentedBlock {
        &self.blocks[self.blocks.len() - 1]
    }

    /// Begins a statement at the current token.
    pub fn begin_statement(&mut self) {
        let source_offset = self.tokens.get_source_offset(self.tokens.get_position());
        self.builder.begin_statement((source_offset - self.builder.module().source_offset) as u32);
    }

    /// `[info]`, which becomes the location of the current statement.
    pub fn parse_statement_locator(&mut self) {
        if let Some(location) = self.tokens.parse_optional_locator() {
            self.builder.set_location(&location);
        }
    }

    /// Closes the blocks that do not contain the current line. If `is_else` is set, the matching `when` stays open.
    fn close_dedented_blocks(&mut self, is_else: bool) {
        while self.blocks.len() > 1 && self.indent <= self.get_current_block().indent {
            if is_else
                && self.indent == self.get_current_block().indent
                && self.get_current_block().kind == IndentedBlockKind::When
            {
                break;
            }
            self.close_block();
        }
    }

    /// Checks that the current line is aligned with its block. `follows_block` is set if the line has just closed a
    /// block.
    fn check_indentation(&mut self, follows_block: bool) -> DiagnosticResult<()> {
        let indent = self.indent;
        let position = self.tokens.get_position();
        let block_index = self.blocks.len() - 1;
        let first_line = *self.blocks[block_index].first_line.get_or_insert(LineStart { indent, position });
        let expected = first_line.indent;
        if indent == expected {
            return Ok(());
        }
        if indent <= self.blocks[0].indent {
            // The following lines belong to the malformed declaration, and error recovery skips them too.
            return Err(make_expected_declaration_error(&self.tokens));
        }
        // The line can belong only to the module body, and firtool accepts it.
        if block_index == 0 && indent < expected && !follows_block {
            return Ok(());
        }
        let message = format!("inconsistent indentation: expected {expected} columns, found {indent}");
        let error = self.tokens.make_error_at(self.tokens.get_token_text(), Code::Indentation, message);
        let help = if follows_block {
            "align the line with the block that contains it"
        } else {
            "align the line with the other statements of its block"
        };
        let first_line_span = Span::from_statement_start(self.tokens.get_source_offset(first_line.position));
        let cause = self.report_error(
            error.with_label(first_line_span, "this line sets the indentation of the block").with_help(help),
        );
        // The conditions that guard this line are unknown.
        self.builder.poison_all_declarations(cause);
        Ok(())
    }

    /// Pushes a block and its lexical scope, after the builder has begun the corresponding operation.
    pub fn open_block(&mut self, kind: IndentedBlockKind) {
        let scope_id = self.symbol_table.open_scope();
        let isolated_scope_id =
            if kind == IndentedBlockKind::Isolated { scope_id } else { self.get_current_block().isolated_scope_id };
        self.blocks.push(IndentedBlock { kind, scope_id, isolated_scope_id, indent: self.indent, first_line: None });
    }

    fn close_block(&mut self) {
        let block = self.blocks.pop().expect("the block stack should contain the module body");
        self.symbol_table.close_scope(block.scope_id, self.tokens.get_source_offset(self.tokens.get_position()));
        if let Err(error) = self.builder.end_block() {
            self.report_error(error);
        }
    }

    /// `else = "else" (when | ":" [info] block)`
    fn parse_else(&mut self) -> DiagnosticResult<()> {
        let keyword = self.tokens.expect_token(TokenKind::Identifier)?;
        if self.get_current_block().kind != IndentedBlockKind::When || self.get_current_block().indent != self.indent {
            let error = self.tokens.make_error_at(keyword, Code::Indentation, "`else` has no matching `when`");
            let error =
                error.with_help("put the `else` directly after the block of its `when`, at the same indentation");
            let cause = self.report_error(error.clone());
            // The skipped `else` block may have driven any signal.
            self.builder.poison_all_declarations(cause);
            return Err(error.caused_by(Some(cause)));
        }
        if let Some(when_block) = self.blocks.pop() {
            self.symbol_table
                .close_scope(when_block.scope_id, self.tokens.get_source_offset(self.tokens.get_position()));
        }
        self.builder.begin_else();
        self.open_block(IndentedBlockKind::Else);
        if !self.tokens.is_at_keyword("when") {
            self.tokens.expect_token(TokenKind::Colon)?;
            self.parse_statement_locator();
        }
        Ok(())
    }

    /// `id`, as the name that the current statement declares. The caller then calls [`Self::declare_symbol`].
    pub fn parse_declaration_name(&mut self) -> DiagnosticResult<()> {
        let name = self.tokens.parse_identifier("a name")?;
        self.pending_name = Some(self.builder.set_name(name));
        Ok(())
    }

    /// Binds the name of the current statement to `op` in the current scope.
    pub fn declare_symbol(&mut self, op: OpId) -> DiagnosticResult<()> {
        self.declare_in_scope(self.get_current_block().scope_id, op)
    }

    /// Binds the name of the current statement to `op` in the innermost isolated scope, so it outlives enclosing `when`
    /// blocks.
    pub fn declare_escaping_symbol(&mut self, op: OpId) -> DiagnosticResult<()> {
        self.declare_in_scope(self.get_current_block().isolated_scope_id, op)
    }

    fn declare_in_scope(&mut self, scope_id: LexicalScopeId, op: OpId) -> DiagnosticResult<()> {
        self.pending_name = None;
        let module = self.builder.module();
        let name = module.get_statement_info(op).name;
        let entry = SymbolEntry { op: op.into(), scope_id };
        let Err(symbol) = self.symbol_table.declare_symbol(&module.strings, name, entry) else {
            return Ok(());
        };
        let previous_op = symbol.op.take();
        let error = match (previous_op, self.errors.has_errors()) {
            // The name belongs to a rejected declaration, which this one may replace.
            (None, Some(cause)) => {
                self.builder.poison_declaration(op, cause);
                return Ok(());
            }
            _ => make_duplicate_name_error(
                module.get_name(op),
                module.get_span(op),
                module.get_span(previous_op.unwrap_or(op)),
            ),
        };
        let cause = self.report_error(error.clone());
        // A later use may refer to either declaration.
        for declaration in previous_op.into_iter().chain([op]) {
            self.builder.poison_declaration(declaration, cause);
        }
        Err(error.caused_by(Some(cause)))
    }

    /// Reports `error`. After [`MAX_ERRORS_PER_MODULE`] errors, one `limit` error replaces the module's remaining
    /// errors.
    pub fn report_error(&mut self, error: Diagnostic) -> ErrorReported {
        match (self.errors.error_count().cmp(&MAX_ERRORS_PER_MODULE), error.labels.first()) {
            (Ordering::Equal, Some(label)) => {
                let message =
                    format!("this module has more than {MAX_ERRORS_PER_MODULE} errors, and the rest are not reported");
                let error = Diagnostic::new(Code::Limit, message).with_label(label.span, "");
                self.errors.report(error.with_help("fix the earlier errors first"))
            }
            (Ordering::Greater, _) => self.errors.report(error.caused_by(self.errors.has_errors())),
            _ => self.errors.report(error),
        }
    }

    /// Reports `error` and skips the statement at the position `start`, with its nested block (panic-mode recovery).
    ///
    /// Poisons the signals that the skipped source may drive or declare, to suppress cascading errors.
    #[cold]
    fn recover_from_error(&mut self, start: usize, error: Diagnostic) {
        let cause = self.report_error(error);
        self.expression_depth = 0;
        let line = self.tokens.get_text_since(start);
        let mut identifiers: Vec<&str> = line
            .split(|character: char| !character.is_ascii_alphanumeric() && !"_$".contains(character))
            .filter(|identifier| !identifier.is_empty())
            .collect();
        // A `node` drives nothing, unless it is the name of a sink or other statements follow it.
        let is_node = self.pending_name.is_some() && identifiers.first() == Some(&"node");
        let parsed_identifier_count = identifiers.len();
        self.tokens.skip_block(self.indent, |name| identifiers.push(name));
        let may_drive = !is_node || identifiers.len() > parsed_identifier_count;
        // The statement may drive any signal that it names. It may declare the identifier after a declaration keyword,
        // or after its first token, which may be a misspelled keyword.
        let mut poisoned_names: Vec<StringId> = self.pending_name.take().into_iter().collect();
        for (index, &identifier) in identifiers.iter().enumerate() {
            match self.symbol_table.find_symbol(&self.builder.module().strings, identifier) {
                Some(symbol) if may_drive && let Some(op) = symbol.op.expand() => {
                    self.builder.poison_declaration(op, cause)
                }
                None if index == 1 || (index > 0 && DECLARATION_KEYWORDS.contains(&identifiers[index - 1])) => {
                    self.begin_statement();
                    poisoned_names.push(self.builder.set_name(identifier));
                }
                _ => {}
            }
        }
        for name in poisoned_names {
            self.builder.poison_name(name, cause);
            let symbol = SymbolEntry { op: None.into(), scope_id: 0 };
            // An existing declaration of the name takes precedence.
            let _ = self.symbol_table.declare_symbol(&self.builder.module().strings, name, symbol);
        }
    }
}

/// The keywords that are followed by a declared name.
const DECLARATION_KEYWORDS: [&str; 10] =
    ["wire", "node", "reg", "regreset", "inst", "instchoice", "mem", "cmem", "smem", "mport"];
