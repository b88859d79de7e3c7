//! The lexer. Keywords are contextual, so they are lexed as identifiers: any keyword can also name a signal.

use fircone_base::byte_scan;
use logos::{Lexer, Logos};
use memchr::{memchr, memchr3};

/// Whether the most recent string or locator contains a backslash.
#[derive(Default)]
pub struct HasEscapes(pub bool);

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r]", extras = HasEscapes)]
pub enum TokenKind {
    #[regex("[A-Za-z_]", lex_identifier)]
    Identifier,
    #[regex(r"`[A-Za-z0-9_$\-]+`")]
    LiteralIdentifier,
    /// An integer in any radix. A real number is lexed as several tokens.
    #[regex(r"[-+]?[0-9][A-Za-z0-9_]*")]
    Number,
    #[token("\"", |lexer| lex_delimited(lexer, b'"'))]
    String,
    #[token("'", |lexer| lex_delimited(lexer, b'\''))]
    RawString,
    #[token("@[", |lexer| lex_delimited(lexer, b']'))]
    Locator,
    #[token("%[", lex_inline_annotations)]
    InlineAnnotations,
    #[token(".")]
    Dot,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("=")]
    Equals,
    #[token("=>")]
    Arrow,
    #[token("<=")]
    Connect,
    #[token("<-")]
    PartialConnect,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("{|")]
    OpenEnum,
    #[token("|}")]
    CloseEnum,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    #[token(";", lex_comment)]
    Comment,
    /// A line break. The parser sees only those that end a statement.
    #[token("\n")]
    LineEnd,
    /// An invalid character, or an unterminated string, locator or annotation list.
    Error,
    EndOfInput,
}

impl TokenKind {
    /// Returns the name of this token kind for diagnostics.
    pub fn get_description(self) -> &'static str {
        match self {
            TokenKind::Identifier | TokenKind::LiteralIdentifier => "a name",
            TokenKind::Number => "a number",
            TokenKind::String | TokenKind::RawString => "a string",
            TokenKind::Locator => "a locator",
            TokenKind::InlineAnnotations => "annotations",
            TokenKind::Dot => "`.`",
            TokenKind::Comma => "`,`",
            TokenKind::Colon => "`:`",
            TokenKind::Equals => "`=`",
            TokenKind::Arrow => "`=>`",
            TokenKind::Connect => "`<=`",
            TokenKind::PartialConnect => "`<-`",
            TokenKind::OpenParen => "`(`",
            TokenKind::CloseParen => "`)`",
            TokenKind::OpenBracket => "`[`",
            TokenKind::CloseBracket => "`]`",
            TokenKind::OpenBrace => "`{`",
            TokenKind::CloseBrace => "`}`",
            TokenKind::OpenEnum => "`{|`",
            TokenKind::CloseEnum => "`|}`",
            TokenKind::OpenAngle => "`<`",
            TokenKind::CloseAngle => "`>`",
            TokenKind::Error => "an invalid character",
            TokenKind::Comment | TokenKind::LineEnd | TokenKind::EndOfInput => "the end of the line",
        }
    }

    /// Returns `true` for a closing bracket, which continues the previous line at any indentation.
    pub fn is_closing_delimiter(self) -> bool {
        matches!(
            self,
            TokenKind::CloseParen
                | TokenKind::CloseBracket
                | TokenKind::CloseBrace
                | TokenKind::CloseEnum
                | TokenKind::CloseAngle
        )
    }
}

/// Returns the byte length of the leading whitespace of `line`, and the column at which it ends.
///
/// A tab advances to the next multiple of eight.
#[inline(always)]
pub fn measure_indentation(line: &[u8]) -> (usize, u32) {
    let space_count = byte_scan::count_matching_prefix(line, |bytes| bytes.match_byte(b' '));
    if line.get(space_count) == Some(&b'\t') {
        measure_tab_indentation(line)
    } else {
        (space_count, space_count as u32)
    }
}

#[cold]
fn measure_tab_indentation(line: &[u8]) -> (usize, u32) {
    let mut column = 0u32;
    for (index, byte) in line.iter().enumerate() {
        match byte {
            b' ' => column = column.saturating_add(1),
            b'\t' => column = (column | 7).saturating_add(1),
            _ => return (index, column),
        }
    }
    (line.len(), column)
}

#[inline(always)]
fn lex_identifier(lexer: &mut Lexer<'_, TokenKind>) {
    lexer.bump(byte_scan::count_matching_prefix(lexer.remainder().as_bytes(), |bytes| {
        bytes.match_identifier_bytes() | bytes.match_byte(b'-')
    }));
}

/// Returns the offset in `text` just past the first unescaped `delimiter`, or as an error, the offset of the line's
/// end.
#[inline(always)]
fn find_closing_delimiter(text: &[u8], delimiter: u8, has_escapes: &mut HasEscapes) -> Result<usize, usize> {
    let mut offset = 0;
    has_escapes.0 = false;
    loop {
        offset += byte_scan::count_matching_prefix(&text[offset..], |bytes| {
            !(bytes.match_byte(delimiter) | bytes.match_byte(b'\\') | bytes.match_byte(b'\n'))
        });
        match text[offset..] {
            [] | [b'\n', ..] => return Err(offset),
            [b'\\'] | [b'\\', b'\n', ..] => return Err(offset + 1),
            [b'\\', ..] => {
                offset += 2;
                has_escapes.0 = true;
            }
            _ => return Ok(offset + 1),
        }
    }
}

/// Consumes the input through `delimiter`. Returns `false` if the line ends first.
#[inline(never)]
fn lex_delimited(lexer: &mut Lexer<'_, TokenKind>, delimiter: u8) -> bool {
    let found @ (Ok(length) | Err(length)) =
        find_closing_delimiter(lexer.remainder().as_bytes(), delimiter, &mut lexer.extras);
    lexer.bump(length);
    found.is_ok()
}

#[inline(never)]
fn lex_comment(lexer: &mut Lexer<'_, TokenKind>) {
    let rest = lexer.remainder().as_bytes();
    lexer.bump(memchr(b'\n', rest).unwrap_or(rest.len()));
}

/// Consumes the JSON through the bracket that matches `%[`. Returns `false` if the input ends first.
#[cold]
fn lex_inline_annotations(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    let json = lexer.remainder().as_bytes();
    let mut offset = 0;
    let mut depth = 1;
    while depth > 0
        && let Some(distance) = memchr3(b'[', b']', b'"', &json[offset..])
    {
        offset += distance + 1;
        match json[offset - 1] {
            b'[' => depth += 1,
            b']' => depth -= 1,
            _ => {
                offset +=
                    find_closing_delimiter(&json[offset..], b'"', &mut lexer.extras).unwrap_or_else(|line_end| line_end)
            }
        }
    }
    lexer.bump(if depth == 0 { offset } else { json.len() });
    depth == 0
}
