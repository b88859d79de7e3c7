//! Parses numbers, strings, locators and parameter values.

use std::borrow::Cow;

use fircone_hw::legality::MAX_DECIMAL_DIGITS;
use fircone_hw::{MAX_WIDTH, Parameter};
use num_bigint::{BigInt, BigUint};

use super::lexer::TokenKind;
use super::token_cursor::TokenCursor;
use crate::Code;
use crate::builder::{DiagnosticResult, make_duplicate_name_error};

/// Splits an integer literal (`-12`, `0h1f` or the legacy `"h-1f"`) into `(is_negative, radix, digits)`.
pub fn split_integer_literal(text: &str) -> (bool, u32, &str) {
    fn split_sign(text: &str) -> (bool, &str) {
        match text.strip_prefix('-') {
            Some(magnitude) => (true, magnitude),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        }
    }
    let get_radix = |letter| match letter {
        b'b' => Some(2),
        b'o' => Some(8),
        b'd' => Some(10),
        b'h' => Some(16),
        _ => None,
    };
    let (is_negative, rest) = split_sign(text);
    match *rest.as_bytes() {
        [b'0', letter, ..] if let Some(radix) = get_radix(letter) => (is_negative, radix, &rest[2..]),
        [b'"', letter, .., b'"'] if let Some(radix) = get_radix(letter) => {
            let (is_negative, digits) = split_sign(&rest[2..rest.len() - 1]);
            (is_negative, radix, digits)
        }
        _ => (is_negative, 10, rest),
    }
}

impl<'a> TokenCursor<'a> {
    /// `int`, in the range `0..=max_value`. `description` names the quantity in a diagnostic.
    pub fn parse_bounded_integer(&mut self, description: &str, max_value: u64) -> DiagnosticResult<u64> {
        match self.get_token_text().parse() {
            Ok(value) if value <= max_value && self.eat_token(TokenKind::Number) => Ok(value),
            _ => self.parse_bounded_integer_slow(description, max_value),
        }
    }

    #[cold]
    fn parse_bounded_integer_slow(&mut self, description: &str, max_value: u64) -> DiagnosticResult<u64> {
        let text = self.get_token_text();
        if self.token != TokenKind::Number {
            return Err(self.make_unexpected_token_error(description));
        }
        match u64::try_from(self.parse_integer()?) {
            Ok(value) if value <= max_value => Ok(value),
            _ if text.starts_with('-') => Err(self
                .make_error_at(text, Code::Literal, format!("{description} cannot be negative"))
                .with_help("use 0 or more")),
            _ => Err(self
                .make_error_at(text, Code::Limit, format!("expected {description} of at most {max_value}"))
                .with_help("use a smaller number")),
        }
    }

    /// `int`, of arbitrary precision and in any radix.
    pub fn parse_integer(&mut self) -> DiagnosticResult<BigInt> {
        if !matches!(self.token, TokenKind::Number | TokenKind::String) {
            return Err(self.make_unexpected_token_error("a number"));
        }
        let text = self.get_token_text();
        let (is_negative, radix, digits) = split_integer_literal(text);
        let max_digit_count = if radix == 10 { MAX_DECIMAL_DIGITS } else { MAX_WIDTH as usize };
        if digits.len() > max_digit_count {
            let error = self.make_error_at(
                text,
                Code::Limit,
                format!("integer literal exceeds the limit of {max_digit_count} digits"),
            );
            return Err(error.with_help("write it in hexadecimal, or split it"));
        }
        let Some(magnitude) = BigUint::parse_bytes(digits.as_bytes(), radix) else {
            let error = self.make_error_at(text, Code::Literal, format!("invalid base-{radix} integer literal"));
            return Err(error.with_help("write `42`, `0b101010`, `0o52` or `0h2a`"));
        };
        self.consume_token();
        Ok(if is_negative { -BigInt::from(magnitude) } else { magnitude.into() })
    }

    /// `real = digits "." digits ["E" [sign] digits]`
    ///
    /// Returns the source text of the number.
    pub fn parse_real(&mut self) -> DiagnosticResult<&'a str> {
        let start = self.get_position();
        self.expect_token(TokenKind::Number)?;
        self.expect_token(TokenKind::Dot)?;
        if self.expect_token(TokenKind::Number)?.ends_with(['e', 'E']) {
            self.expect_token(TokenKind::Number)?;
        }
        let text = self.get_text_since(start);
        if text.parse::<f64>().is_err() {
            let error = self.make_error_at(text, Code::Literal, "invalid real number literal");
            return Err(error.with_help("write `1.5` or `1.5E+3`"));
        }
        Ok(text)
    }

    /// `string`, in double quotes. Returns its contents with escape sequences decoded.
    pub fn parse_string(&mut self) -> DiagnosticResult<Cow<'a, str>> {
        let has_escapes = self.has_escapes();
        let text = self.expect_token(TokenKind::String)?;
        let text = &text[1..text.len() - 1];
        Ok(if has_escapes { unescape_string(text, decode_string_escape).into() } else { text.into() })
    }

    /// `[info]`. Returns the locator without its brackets.
    #[inline(always)]
    pub fn parse_optional_locator(&mut self) -> Option<Cow<'a, str>> {
        let has_escapes = self.has_escapes();
        let text = self.get_token_text();
        if !self.eat_token(TokenKind::Locator) {
            return None;
        }
        let text = &text[2..text.len() - 1];
        Some(if has_escapes { unescape_string(text, decode_locator_escape).into() } else { text.into() })
    }

    /// `parameter_value = int | real | string | raw_string`
    pub fn parse_parameter_value(&mut self) -> DiagnosticResult<Parameter> {
        match self.token {
            TokenKind::Number if self.get_remaining_bytes().starts_with(b".") => {
                Ok(Parameter::Real(self.parse_real()?.into()))
            }
            TokenKind::Number => Ok(Parameter::Integer(self.parse_integer()?)),
            TokenKind::String => Ok(Parameter::String(self.parse_string()?.into())),
            TokenKind::RawString => {
                let text = self.expect_token(TokenKind::RawString)?;
                Ok(Parameter::Verbatim(text[1..text.len() - 1].replace("\\'", "'")))
            }
            _ => Err(self.make_unexpected_token_error("a number or a string")),
        }
    }

    /// Checks that the names in `entries`, which must borrow from the cursor's input, are distinct. Returns owned
    /// entries.
    pub fn check_unique_names<T>(&self, entries: Vec<(&str, T)>) -> DiagnosticResult<Vec<(String, T)>> {
        let mut seen = rustc_hash::FxHashSet::default();
        for &(name, _) in &entries {
            if let Some(first) = seen.replace(name) {
                return Err(make_duplicate_name_error(name, self.get_span(name), self.get_span(first)));
            }
        }
        Ok(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// `named_value = id "=" value`
    pub fn parse_named_value<T>(
        &mut self,
        parse_value: impl FnOnce(&mut Self) -> DiagnosticResult<T>,
    ) -> DiagnosticResult<(&'a str, T)> {
        let name = self.parse_identifier("the name of a parameter")?;
        self.expect_token(TokenKind::Equals)?;
        Ok((name, parse_value(self)?))
    }
}

/// Decodes the escape sequences in `text`, and keeps unrecognized ones verbatim.
///
/// `decode_escape` receives the input after a backslash, and returns the decoded character and the bytes consumed.
fn unescape_string(text: &str, decode_escape: fn(&str) -> Option<(char, usize)>) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let (character, length) = decode_escape(after).unwrap_or(('\\', 0));
        decoded.push_str(before);
        decoded.push(character);
        rest = &after[length..];
    }
    decoded + rest
}

fn decode_locator_escape(rest: &str) -> Option<(char, usize)> {
    rest.chars().next().filter(|next| matches!(next, ']' | '\\')).map(|next| (next, 1))
}

fn decode_string_escape(rest: &str) -> Option<(char, usize)> {
    let parse_code_unit =
        |offset: usize| u16::from_str_radix(rest.get(offset..offset + 5)?.strip_prefix('u')?, 16).ok();
    let character = match rest.chars().next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'b' => '\u{8}',
        'f' => '\u{c}',
        // Scala escapes text as UTF-16 code units, so a surrogate pair takes two escapes.
        'u' => {
            let low_surrogate = if rest.as_bytes().get(5) == Some(&b'\\') { parse_code_unit(6) } else { None };
            let character = char::decode_utf16([parse_code_unit(0)?].into_iter().chain(low_surrogate)).next()?.ok()?;
            return Some((character, character.len_utf16() * 6 - 1));
        }
        literal @ ('\\' | '"' | '\'') => literal,
        _ => return None,
    };
    Some((character, 1))
}
