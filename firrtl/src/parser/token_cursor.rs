//! An indentation-aware cursor over tokens, with one token of lookahead.
//!
//! A statement continues over lines that are indented deeper than its first line. Any other line is preceded by a
//! [`TokenKind::LineEnd`], which remains the current token until the parser calls [`TokenCursor::begin_line`].

use fircone_base::{Diagnostic, Span};
use logos::{Lexer, Logos};

use super::lexer::{TokenKind, measure_indentation};
use crate::Code;
use crate::builder::DiagnosticResult;
use crate::ir::{FirrtlVersion, VersionGate};

/// The maximum length of a token that a syntax error quotes.
const MAX_QUOTED_TOKEN_BYTES: usize = 40;

/// A cursor over one range of the source. A *position* is relative to that range, and an *offset* to the whole source.
pub struct TokenCursor<'a> {
    lexer: Lexer<'a, TokenKind>,
    /// The source offset of position zero.
    base_offset: u64,
    /// The current token.
    pub token: TokenKind,
    /// The token that follows a current [`TokenKind::LineEnd`].
    pending_token: TokenKind,
    /// The indentation of the current token, if it is the first on its line.
    indent: Option<u32>,
    /// The indentation of the current statement.
    statement_indent: u32,
    /// The position just past the last consumed token.
    previous_token_end: usize,
    /// Whether commas are skipped like whitespace.
    skips_commas: bool,
}

impl<'a> TokenCursor<'a> {
    /// Creates a cursor over `text`, which starts at the beginning of a line, at `base_offset` in the source.
    pub fn new(text: &'a str, base_offset: u64) -> TokenCursor<'a> {
        let lexer = TokenKind::lexer(text);
        let token = TokenKind::EndOfInput;
        let mut cursor = TokenCursor {
            lexer,
            base_offset,
            token,
            pending_token: token,
            indent: None,
            statement_indent: u32::MAX,
            previous_token_end: 0,
            skips_commas: false,
        };
        cursor.skip_indentation();
        cursor.lex_token();
        cursor
    }

    /// Treats the commas after the current token as whitespace, if `version` does.
    pub(crate) fn apply_comma_rule(&mut self, version: FirrtlVersion) {
        self.skips_commas = !version.has(VersionGate::SIGNIFICANT_COMMAS);
    }

    /// Advances to the next token.
    #[inline(always)]
    pub fn consume_token(&mut self) {
        self.previous_token_end = self.lexer.span().end;
        self.indent = None;
        self.lex_token();
    }

    #[inline(never)]
    fn lex_token(&mut self) {
        self.token = loop {
            match self.lexer.next() {
                Some(Ok(TokenKind::LineEnd)) => self.skip_indentation(),
                Some(Ok(TokenKind::Comment)) => {}
                Some(Ok(TokenKind::Comma)) if self.skips_commas => {}
                Some(Ok(token)) => break token,
                Some(Err(())) => break TokenKind::Error,
                None => break TokenKind::EndOfInput,
            }
        };
        if self.indent.is_some_and(|indent| indent <= self.statement_indent)
            && self.token != TokenKind::EndOfInput
            && !self.token.is_closing_delimiter()
        {
            self.pending_token = std::mem::replace(&mut self.token, TokenKind::LineEnd);
        }
    }

    /// Skips and records the indentation of the line that starts at the lexer's position.
    #[inline(never)]
    fn skip_indentation(&mut self) {
        let (byte_count, column) = measure_indentation(self.lexer.remainder().as_bytes());
        self.lexer.bump(byte_count);
        self.indent = Some(column);
    }

    /// Returns the indentation of the current token, if it is the first on its line.
    pub fn get_indent(&self) -> Option<u32> {
        if self.token == TokenKind::EndOfInput { None } else { self.indent }
    }

    /// Begins a statement at the current token. Returns the token's indentation if it is the first on its line.
    pub fn begin_line(&mut self) -> Option<u32> {
        if self.token == TokenKind::LineEnd {
            self.token = self.pending_token;
        }
        let indent = self.indent.take()?;
        self.statement_indent = indent;
        Some(indent)
    }

    /// Begins a statement if the next line is indented deeper than `parent_indent`, and returns its indentation.
    pub fn begin_nested_line(&mut self, parent_indent: u32) -> Option<u32> {
        if self.get_indent()? > parent_indent { self.begin_line() } else { None }
    }

    /// Returns `true` if no token remains on the current line.
    pub fn is_at_line_end(&self) -> bool {
        self.indent.is_some() || self.token == TokenKind::EndOfInput
    }

    /// Checks that no token remains on the current line.
    pub fn expect_line_end(&self) -> DiagnosticResult<()> {
        if self.is_at_line_end() { Ok(()) } else { Err(self.make_unexpected_token_error("the end of the line")) }
    }

    /// Skips the rest of the line and all following lines indented deeper than `indent`. Calls `visit` on each
    /// identifier.
    pub fn skip_block(&mut self, indent: u32, mut visit: impl FnMut(&'a str)) {
        while self.token != TokenKind::EndOfInput
            && (self.indent.is_none_or(|line_indent| line_indent > indent) || self.token.is_closing_delimiter())
        {
            if self.token == TokenKind::LineEnd {
                self.token = self.pending_token;
            }
            if let Some(name) = self.peek_identifier() {
                visit(name);
            }
            self.consume_token();
        }
    }

    /// Returns the source text of the current token, or of the pending token at a line end.
    pub fn get_token_text(&self) -> &'a str {
        self.lexer.slice()
    }

    /// Returns the input after the current token, without leading spaces and tabs.
    pub fn get_remaining_bytes(&self) -> &'a [u8] {
        let rest = self.lexer.remainder().as_bytes();
        &rest[rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
    }

    /// Returns the start position of the current token.
    pub fn get_position(&self) -> usize {
        self.lexer.span().start
    }

    /// Converts `position` to a source offset.
    pub fn get_source_offset(&self, position: usize) -> u64 {
        self.base_offset + position as u64
    }

    /// Returns the input from the position `start` to the end of the last consumed token.
    pub fn get_text_since(&self, start: usize) -> &'a str {
        &self.lexer.source()[start..self.previous_token_end.max(start)]
    }

    /// Returns the input before the current token.
    pub fn get_preceding_text(&self) -> &'a str {
        &self.lexer.source()[..self.get_position()]
    }

    /// Returns the source span of `slice`, which must borrow from the cursor's input.
    pub fn get_span(&self, slice: &str) -> Span {
        let position = slice.as_ptr().addr() - self.lexer.source().as_ptr().addr();
        Span { start: self.get_source_offset(position), length: slice.len().clamp(1, u32::MAX as usize) as u32 }
    }

    /// Consumes the current token and returns `true` if its kind is `token`.
    #[inline(always)]
    pub fn eat_token(&mut self, token: TokenKind) -> bool {
        let found = self.token == token;
        if found {
            self.consume_token();
        }
        found
    }

    /// Consumes a token of the kind `token`, and returns its source text.
    #[inline(always)]
    pub fn expect_token(&mut self, token: TokenKind) -> DiagnosticResult<&'a str> {
        let text = self.get_token_text();
        if self.eat_token(token) { Ok(text) } else { Err(self.make_unexpected_token_error(token.get_description())) }
    }

    /// Returns `true` if the current token is `keyword` and belongs to the current line.
    #[inline(always)]
    pub fn is_at_keyword(&self, keyword: &str) -> bool {
        self.token == TokenKind::Identifier && self.indent.is_none() && self.get_token_text() == keyword
    }

    /// Consumes `keyword` and returns `true` if it is the next token on the current line.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.eat_token(TokenKind::Identifier)
    }

    /// Consumes `keyword`, or returns a syntax error.
    pub fn expect_keyword(&mut self, keyword: &str) -> DiagnosticResult<()> {
        if self.get_token_text() == keyword && self.eat_token(TokenKind::Identifier) {
            Ok(())
        } else {
            Err(self.make_unexpected_token_error(&format!("`{keyword}`")))
        }
    }

    /// Consumes one of the keywords in `keywords`, and returns the value paired with it.
    pub fn parse_keyword_value<T: Copy>(&mut self, keywords: &[(&str, T)]) -> DiagnosticResult<T> {
        let found = self.get_token_text();
        match keywords.iter().find(|(keyword, _)| *keyword == found) {
            Some(&(_, value)) if self.eat_token(TokenKind::Identifier) => Ok(value),
            _ => {
                let quoted: Vec<String> = keywords.iter().map(|(keyword, _)| format!("`{keyword}`")).collect();
                Err(self
                    .make_unexpected_token_error(&format!("one of {}", quoted.join(", ")))
                    .with_suggestion(found, keywords.iter().map(|&(keyword, _)| keyword)))
            }
        }
    }

    /// Returns `true` if the current token, a string or a locator, contains a backslash.
    pub fn has_escapes(&self) -> bool {
        self.lexer.extras.0
    }

    #[inline(always)]
    fn peek_identifier(&self) -> Option<&'a str> {
        match self.token {
            TokenKind::Identifier => Some(self.get_token_text()),
            TokenKind::LiteralIdentifier => self.get_token_text().get(1..self.get_token_text().len() - 1),
            _ => None,
        }
    }

    /// `id`, with or without backticks. `expected` describes the identifier in a syntax error.
    #[inline(always)]
    pub fn parse_identifier(&mut self, expected: &str) -> DiagnosticResult<&'a str> {
        let Some(name) = self.peek_identifier() else { return Err(self.make_unexpected_token_error(expected)) };
        self.consume_token();
        Ok(name)
    }

    /// `field_name = id | int`
    pub fn parse_field_name(&mut self) -> DiagnosticResult<&'a str> {
        if self.token == TokenKind::Number {
            self.expect_token(TokenKind::Number)
        } else {
            self.parse_identifier("the name of a field")
        }
    }

    /// `[","]`. Old FIRRTL versions treat commas as whitespace.
    pub fn skip_optional_comma(&mut self) {
        self.eat_token(TokenKind::Comma);
    }

    /// Consumes the comma before an optional last item, and returns `true` if that item precedes `terminator`.
    pub fn advance_to_optional_item(&mut self, terminator: TokenKind) -> bool {
        if self.skips_commas { self.token != terminator } else { self.eat_token(TokenKind::Comma) }
    }

    /// Consumes a comma or `terminator`, and returns `true` if another list item follows.
    pub fn advance_to_list_item(&mut self, terminator: TokenKind) -> DiagnosticResult<bool> {
        match self.token {
            TokenKind::LineEnd | TokenKind::EndOfInput | TokenKind::Locator => {
                Err(self.make_unexpected_token_error(terminator.get_description()))
            }
            _ => Ok(self.eat_token(TokenKind::Comma) || !self.eat_token(terminator)),
        }
    }

    /// `[item {"," item}] terminator`
    pub fn parse_list<T>(
        &mut self,
        terminator: TokenKind,
        mut parse_item: impl FnMut(&mut Self) -> DiagnosticResult<T>,
    ) -> DiagnosticResult<Vec<T>> {
        let mut items = Vec::new();
        while self.advance_to_list_item(terminator)? {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// Creates an error located at `slice`, which must borrow from the cursor's input.
    #[cold]
    pub fn make_error_at(&self, slice: &str, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, message).with_label(self.get_span(slice), "")
    }

    /// Sets the primary span of `error` to `slice`, replacing a span that covers the whole statement.
    #[cold]
    pub fn set_error_span(&self, slice: &str, mut error: Diagnostic) -> Diagnostic {
        match error.labels.first_mut() {
            Some(label) => label.span = self.get_span(slice),
            None => return error.with_label(self.get_span(slice), ""),
        }
        error
    }

    /// Sets the primary span of an error in `result` to the input from `start` through the last consumed token.
    #[inline(always)]
    pub fn set_error_span_since<T>(&self, start: usize, result: DiagnosticResult<T>) -> DiagnosticResult<T> {
        result.map_err(|error| self.set_error_span(self.get_text_since(start), error))
    }

    /// Creates the syntax error for finding the current token instead of `expected`.
    #[cold]
    pub fn make_unexpected_token_error(&self, expected: &str) -> Diagnostic {
        if matches!(self.token, TokenKind::LineEnd | TokenKind::EndOfInput) {
            return self.make_unexpected_line_end_error(expected);
        }
        if let Some(error) = self.check_invisible_character().or_else(|| self.check_unterminated_token()) {
            return error;
        }
        let text = self.get_token_text();
        let found = match self.token {
            TokenKind::Identifier | TokenKind::Number => {
                format!("`{}`", &text[..text.len().min(MAX_QUOTED_TOKEN_BYTES)])
            }
            TokenKind::Error => format!("{:?}", text.chars().next().unwrap_or_default()),
            token => token.get_description().into(),
        };
        let error = Diagnostic::new(Code::Syntax, format!("expected {expected}, found {found}"));
        let help = if expected.ends_with("line") {
            "remove this token, or start a new line".into()
        } else {
            format!("write {expected} here")
        };
        error.with_label(self.get_span(text), format!("expected {expected}")).with_help(help)
    }

    fn make_unexpected_line_end_error(&self, expected: &str) -> Diagnostic {
        let source = self.lexer.source();
        let end = self.previous_token_end;
        let last_character = &source[source.floor_char_boundary(end.saturating_sub(1))..end];
        let is_truncated = self.token == TokenKind::EndOfInput && end == source.len();
        let help = if is_truncated {
            "the file ends in the middle of this line, and may be truncated"
        } else {
            "complete the line"
        };
        let error = Diagnostic::new(Code::Syntax, format!("expected {expected}, found the end of the line"));
        error.with_label(self.get_span(last_character), format!("{expected} should follow")).with_help(help)
    }

    /// Returns an error if the current token has an opening delimiter and no closing one.
    fn check_unterminated_token(&self) -> Option<Diagnostic> {
        if self.token != TokenKind::Error {
            return None;
        }
        let text = self.get_token_text();
        let delimiters = [
            ("\"", "string", "\""),
            ("'", "string", "'"),
            ("@[", "locator", "]"),
            ("%[", "annotation list", "]"),
            ("`", "name", "`"),
        ];
        let (opening, construct, closing) = delimiters.into_iter().find(|(opening, ..)| text.starts_with(opening))?;
        let error = self.make_error_at(&text[..opening.len()], Code::Syntax, format!("unterminated {construct}"));
        Some(error.with_help(format!("add the closing {closing}, or check whether the file is truncated")))
    }

    /// Returns an error if non-ASCII whitespace or an invisible character is at or directly after the current token.
    pub fn check_invisible_character(&self) -> Option<Diagnostic> {
        let is_invisible = |character: char| {
            let is_nonprinting =
                character.is_whitespace() || character.is_control() || matches!(character, '\u{200b}' | '\u{feff}');
            is_nonprinting && !matches!(character, ' ' | '\t' | '\r' | '\n')
        };
        let rest =
            [self.get_token_text(), self.lexer.remainder()].into_iter().find(|rest| rest.starts_with(is_invisible))?;
        let character = rest.chars().next()?;
        let kind =
            if character.is_whitespace() { "a nonstandard whitespace character" } else { "an invisible character" };
        let message = format!("U+{:04X} is {kind}, which FIRRTL allows only in strings and comments", character as u32);
        let error = self.make_error_at(&rest[..character.len_utf8()], Code::Syntax, message);
        Some(error.with_help("replace the character with an ASCII space"))
    }
}
