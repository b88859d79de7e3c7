//! An on-demand MLIR lexer. The parser requests the token kind that it expects, and backtracks by copying the lexer.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memrchr};

use super::Parse;
use crate::byte_scan::{self, ByteLanes, LaneMask};
use crate::{Code, Diagnostic, Span};

/// The maximum bracket nesting depth in one attribute or type, which bounds the recursion depth of its parser.
const MAX_BRACKET_DEPTH: u32 = 1000;
const EXPECTED_BRACKET_DEPTH: &str = "a bracket nesting depth of at most 1000";

/// A slice of the input: a single token, or a whole attribute, type or region.
#[derive(Clone, Copy, Debug, Default)]
pub struct MlirToken<'a> {
    /// The source text.
    pub text: &'a str,
    /// The byte offset in the input.
    pub start: usize,
}

/// A syntax error. It does not allocate, because the parser backtracks over alternative formats.
#[derive(Clone, Copy, Debug)]
pub struct ParseError {
    span: Span,
    expected: &'static str,
    is_literal: bool,
}

/// The result of a parsing function.
pub type ParseResult<T> = Result<T, ParseError>;

impl ParseError {
    /// Returns the error at the greater offset, or `self` if the offsets are equal.
    pub fn select_furthest(self, other: ParseError) -> ParseError {
        if other.span.start > self.span.start { other } else { self }
    }
}

impl From<ParseError> for Diagnostic {
    #[cold]
    fn from(ParseError { span, expected, is_literal }: ParseError) -> Diagnostic {
        let quote = if is_literal { "`" } else { "" };
        Diagnostic::new(Code::Syntax, format!("expected {quote}{expected}{quote}")).with_label(span, "")
    }
}

impl<'a> MlirToken<'a> {
    /// Returns the span of [`MlirToken::as_truncated_str`].
    pub fn to_span(self) -> Span {
        Span { start: self.start as u64, length: self.as_truncated_str().len() as u32 }
    }

    /// Returns the first line of the text, truncated to 80 bytes, for use in messages.
    pub fn as_truncated_str(self) -> &'a str {
        self.text[..self.text.floor_char_boundary(80)].lines().next().unwrap_or("")
    }

    /// Returns a diagnostic that labels this token.
    #[cold]
    pub fn make_error(self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, message).with_label(self.to_span(), "")
    }

    /// Returns a lexer whose whole input is this token.
    pub fn to_lexer(self) -> MlirLexer<'a> {
        MlirLexer { input: self, offset: 0 }
    }

    /// Parses the whole token as a `T`.
    pub fn parse_as<T: Parse>(self) -> ParseResult<T> {
        let mut lexer = self.to_lexer();
        let value = T::parse(&mut lexer)?;
        lexer.expect_end()?;
        Ok(value)
    }
}

#[inline(always)]
fn match_word_bytes(bytes: ByteLanes) -> LaneMask {
    bytes.match_identifier_bytes() | bytes.match_byte(b'.')
}

#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    byte_scan::is_byte_matching(byte, match_word_bytes)
}

/// A position in the input. Each public method first skips whitespace and comments.
#[derive(Clone, Copy)]
pub struct MlirLexer<'a> {
    input: MlirToken<'a>,
    offset: usize,
}

impl<'a> MlirLexer<'a> {
    /// Creates a lexer at the start of `text`, after any byte order mark.
    pub fn new(text: &'a str) -> MlirLexer<'a> {
        MlirLexer {
            input: MlirToken { text, start: 0 },
            offset: text.len() - text.trim_start_matches('\u{feff}').len(),
        }
    }

    fn get_remaining_bytes(&self) -> &'a [u8] {
        &self.input.text.as_bytes()[self.offset..]
    }

    fn get_byte_ahead(&self, distance: usize) -> u8 {
        self.input.text.as_bytes().get(self.offset + distance).copied().unwrap_or(0)
    }

    fn get_token_since(&self, start: usize) -> MlirToken<'a> {
        MlirToken { text: &self.input.text[start..self.offset], start: self.input.start + start }
    }

    #[inline(always)]
    fn skip_while(&mut self, predicate: impl Fn(ByteLanes) -> LaneMask) {
        self.offset += byte_scan::count_matching_prefix(self.get_remaining_bytes(), predicate);
    }

    fn skip_line(&mut self) {
        self.offset += memchr(b'\n', self.get_remaining_bytes()).unwrap_or(self.get_remaining_bytes().len());
    }

    /// Returns the next byte, or zero at the end of the input.
    pub fn peek_byte(&mut self) -> u8 {
        loop {
            match self.get_byte_ahead(0) {
                b' ' | b'\n' | b'\t' | b'\r' => self.offset += 1,
                b'/' if self.get_byte_ahead(1) == b'/' => self.skip_line(),
                byte => return byte,
            }
        }
    }

    /// Returns a syntax error at the next token. `expected` is a noun phrase, such as "a type".
    #[cold]
    pub fn make_expected_error(mut self, expected: &'static str) -> ParseError {
        self.peek_byte();
        let start = self.offset;
        self.offset = self.input.text.ceil_char_boundary(start + 1);
        self.skip_while(match_word_bytes);
        ParseError { span: self.get_token_since(start).to_span(), expected, is_literal: false }
    }

    /// Checks that the input is exhausted.
    pub fn expect_end(&mut self) -> ParseResult<()> {
        if self.peek_byte() == 0 && self.get_remaining_bytes().is_empty() {
            Ok(())
        } else {
            Err(self.make_expected_error("no further tokens"))
        }
    }

    /// Consumes the tokens of `literal`, ignoring whitespace between them. The error is the first token that is
    /// missing.
    #[inline(always)]
    fn consume_literal<'l>(&mut self, literal: &'l str) -> Result<(), &'l str> {
        let literal = literal.trim_ascii();
        match *literal.as_bytes() {
            // Fast path: most literals are one punctuation character.
            [punctuation @ (b',' | b'=' | b':' | b'(' | b')')] => {
                if self.peek_byte() != punctuation {
                    return Err(literal);
                }
                self.offset += 1;
                Ok(())
            }
            _ => self.consume_token_sequence(literal),
        }
    }

    fn consume_token_sequence<'l>(&mut self, literal: &'l str) -> Result<(), &'l str> {
        let bytes = literal.as_bytes();
        let mut index = 0;
        // Fast path: printed input has exactly the spacing of `literal`.
        if let &[first, .., last] = bytes
            && self.peek_byte() == first
            && self.get_remaining_bytes().starts_with(bytes)
            && !(is_word_byte(last) && is_word_byte(self.get_byte_ahead(bytes.len())))
        {
            self.offset += bytes.len();
            return Ok(());
        }
        while let Some(&first) = bytes.get(index) {
            let mut length = 1;
            if is_word_byte(first) {
                length = byte_scan::count_matching_prefix(&bytes[index..], match_word_bytes);
                if self.peek_byte() != first
                    || !self.get_remaining_bytes().starts_with(&bytes[index..index + length])
                    || is_word_byte(self.get_byte_ahead(length))
                {
                    return Err(&literal[index..index + length]);
                }
                self.offset += length;
            } else if first > b' ' {
                if self.peek_byte() != first {
                    return Err(&literal[index..=index]);
                }
                self.offset += 1;
            }
            index += length;
        }
        Ok(())
    }

    /// Consumes `literal` if it is next, and returns `true` if it was.
    pub fn eat_literal(&mut self, literal: &str) -> bool {
        let start = self.offset;
        let is_present = self.consume_literal(literal).is_ok();
        if !is_present {
            self.offset = start;
        }
        is_present
    }

    /// Consumes `literal`, or returns a syntax error.
    pub fn expect_literal(&mut self, literal: &'static str) -> ParseResult<()> {
        self.consume_literal(literal)
            .map_err(|missing| ParseError { is_literal: true, ..self.make_expected_error(missing) })
    }

    /// Consumes a keyword, operation name or number. The token is empty if none is next.
    pub fn lex_word(&mut self) -> MlirToken<'a> {
        self.peek_byte();
        let start = self.offset;
        self.skip_while(match_word_bytes);
        self.get_token_since(start)
    }

    /// Consumes a value name, including its `%`.
    pub fn lex_value_name(&mut self) -> ParseResult<MlirToken<'a>> {
        if self.peek_byte() != b'%' || !is_word_byte(self.get_byte_ahead(1)) {
            return Err(self.make_expected_error("a value, such as `%a`"));
        }
        let start = self.offset;
        self.offset += 1;
        self.skip_while(|bytes| match_word_bytes(bytes) | bytes.match_byte(b'-'));
        Ok(self.get_token_since(start))
    }

    /// Parses `[value {"," value}]` and calls `visit` on each name. Returns `true` if the list is not empty.
    pub(super) fn lex_value_list(&mut self, mut visit: impl FnMut(MlirToken<'a>)) -> ParseResult<bool> {
        let has_values = self.peek_byte() == b'%';
        let mut has_next = has_values;
        while has_next {
            visit(self.lex_value_name()?);
            has_next = self.eat_literal(",");
        }
        Ok(has_values)
    }

    /// Skips a string literal, and returns `true` if it contains escape sequences.
    fn skip_string(&mut self) -> ParseResult<bool> {
        let start = *self;
        let mut has_escapes = false;
        self.offset += 1;
        loop {
            self.skip_while(|bytes| !(bytes.match_byte(b'"') | bytes.match_byte(b'\\') | bytes.match_byte(b'\n')));
            match self.get_byte_ahead(0) {
                b'"' => break,
                b'\\' if self.get_byte_ahead(1).is_ascii_graphic() => {
                    self.offset += 2;
                    has_escapes = true;
                }
                _ => return Err(start.make_expected_error("a string literal that is terminated on the same line")),
            }
        }
        self.offset += 1;
        Ok(has_escapes)
    }

    /// Parses a string literal and returns its unescaped value.
    pub fn parse_string(&mut self) -> ParseResult<Cow<'a, str>> {
        if self.peek_byte() != b'"' {
            return Err(self.make_expected_error("a string"));
        }
        let start = *self;
        let has_escapes = self.skip_string()?;
        let text = &self.input.text[start.offset + 1..self.offset - 1];
        if !has_escapes {
            return Ok(Cow::Borrowed(text));
        }
        let expected =
            "a UTF-8 string whose escape sequences are `\\\\`, `\\\"`, `\\n`, `\\t` or two hexadecimal digits";
        unescape_string(text).map(Cow::Owned).ok_or_else(|| start.make_expected_error(expected))
    }

    /// Parses a bare or quoted name.
    pub fn parse_key(&mut self) -> ParseResult<Cow<'a, str>> {
        match self.lex_word().text {
            "" if self.peek_byte() == b'"' => self.parse_string(),
            "" => Err(self.make_expected_error("a name")),
            word => Ok(Cow::Borrowed(word)),
        }
    }

    /// Skips from an opening bracket past the matching closing bracket.
    fn skip_brackets(&mut self) -> ParseResult<()> {
        let start = *self;
        let mut depth = 0;
        loop {
            self.skip_while(|bytes| match_word_bytes(bytes) | bytes.match_byte(b' '));
            match self.peek_byte() {
                0 => return Err(start.make_expected_error("a matching closing bracket")),
                b'"' => {
                    self.skip_string()?;
                    continue;
                }
                b'-' if self.get_byte_ahead(1) == b'>' => self.offset += 1,
                b'(' | b'[' | b'{' | b'<' if depth < MAX_BRACKET_DEPTH => depth += 1,
                b'(' | b'[' | b'{' | b'<' => return Err(self.make_expected_error(EXPECTED_BRACKET_DEPTH)),
                b')' | b']' | b'}' | b'>' => depth -= 1,
                _ => {}
            }
            self.offset += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Consumes one attribute or type without parsing it. `expected` describes it in the syntax error.
    pub fn lex_attribute_or_type(&mut self, expected: &'static str) -> ParseResult<MlirToken<'a>> {
        let first = self.peek_byte();
        let start = self.offset;
        match first {
            b'(' | b'[' | b'{' | b'<' => self.skip_brackets()?,
            b'"' => drop(self.skip_string()?),
            b'@' => {
                while self.eat_literal("@") && self.parse_key().is_ok() && self.get_remaining_bytes().starts_with(b"::")
                {
                    self.offset += 2;
                }
            }
            b'-' | b'0'..=b'9' => {
                self.skip_while(|bytes| match_word_bytes(bytes) | bytes.match_byte(b'-') | bytes.match_byte(b'+'))
            }
            _ if is_word_byte(first) || first == b'!' || first == b'#' => {
                self.offset += 1;
                self.skip_while(match_word_bytes);
                if self.get_byte_ahead(0) == b'<' {
                    self.skip_brackets()?;
                }
            }
            _ => return Err(self.make_expected_error(expected)),
        }
        Ok(self.get_token_since(start))
    }

    /// Consumes `attribute [":" type]` without parsing it.
    pub fn lex_typed_attribute(&mut self) -> ParseResult<MlirToken<'a>> {
        let mut token = self.lex_attribute_or_type("an attribute")?;
        if self.eat_literal(":") {
            self.lex_attribute_or_type("a type")?;
            token = self.get_token_since(token.start - self.input.start);
        }
        Ok(token)
    }

    /// Consumes a region, including its braces, without parsing it. One thread runs this over the whole input, so it
    /// lexes only the lines that contain a brace.
    pub fn lex_region(&mut self) -> ParseResult<MlirToken<'a>> {
        self.peek_byte();
        let start = *self;
        let mut depth = 1usize;
        self.expect_literal("{")?;
        while depth > 0 {
            let make_unclosed_error = || start.make_expected_error("a matching closing brace");
            let brace_offset = memchr2(b'{', b'}', self.get_remaining_bytes()).ok_or_else(make_unclosed_error)?;
            let end = self.offset + brace_offset;
            self.offset += memrchr(b'\n', &self.get_remaining_bytes()[..brace_offset]).unwrap_or(0);
            while self.offset <= end {
                let before = &self.get_remaining_bytes()[..end - self.offset];
                self.offset += memchr2(b'"', b'/', before).unwrap_or(before.len());
                match (self.get_byte_ahead(0), self.get_byte_ahead(1)) {
                    (b'"', _) => drop(self.skip_string()?),
                    (b'/', b'/') => self.skip_line(),
                    (byte, _) => {
                        match byte {
                            b'{' => depth += 1,
                            b'}' => depth -= 1,
                            _ => {}
                        }
                        self.offset += 1;
                    }
                }
            }
        }
        Ok(self.get_token_since(start.offset))
    }

    /// Parses `open [element {"," element}] close`.
    pub fn parse_delimited_list<E: From<ParseError>>(
        &mut self,
        [open, close]: [&'static str; 2],
        mut parse_element: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.expect_literal(open)?;
        if !self.eat_literal(close) {
            parse_element(self)?;
            while self.eat_literal(",") {
                parse_element(self)?;
            }
            self.expect_literal(close)?;
        }
        Ok(())
    }

    /// Parses `["loc" "(" ("unknown" | string [":" line ":" column]) ")"]` into `locator`, in FIRRTL locator syntax.
    pub fn parse_location(&mut self, locator: &mut String) -> ParseResult<()> {
        locator.clear();
        if self.peek_byte() == b'l' && self.eat_literal("loc(") && !self.eat_literal("unknown)") {
            locator.push_str(&self.parse_string()?);
            if self.eat_literal(":") {
                locator.extend([" ", self.lex_word().text, ":"]);
                self.expect_literal(":")?;
                locator.push_str(self.lex_word().text);
            }
            self.expect_literal(")")?;
        }
        Ok(())
    }
}

fn unescape_string(text: &str) -> Option<String> {
    let mut bytes = text.bytes();
    let mut unescaped = Vec::with_capacity(text.len());
    let parse_hex_digit = |byte: u8| char::from(byte).to_digit(16);
    while let Some(byte) = bytes.next() {
        let escape = if byte == b'\\' { bytes.next() } else { None };
        unescaped.push(match escape {
            None => byte,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(escaped @ (b'"' | b'\\')) => escaped,
            Some(high) => (parse_hex_digit(high)? * 16 + parse_hex_digit(bytes.next()?)?) as u8,
        });
    }
    String::from_utf8(unescaped).ok()
}
