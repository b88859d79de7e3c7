//! Printing and parsing of Rust values as MLIR attributes and types.

use std::fmt::{self, Write};

use super::{MlirLexer, ParseResult, is_bare_identifier};
use crate::byte_scan::{self, ByteLanes};

/// A value that can be printed as an attribute or a type.
pub trait Print {
    /// Appends the MLIR syntax of the value to `out`.
    fn print(&self, out: &mut String);

    /// Returns `true` if this is the value of an absent dictionary entry, so that the entry can be omitted.
    fn is_default(&self) -> bool {
        false
    }
}

/// A value that can be parsed from an attribute or a type.
pub trait Parse: Sized {
    /// Parses a value at the position of `lexer`.
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self>;
}

/// Implements [`Print`] and [`Parse`] from one syntax definition per variant of a type.
///
/// A row has the syntax `(pattern) [elements];`. The pattern is also used as an expression, and each element is a
/// string literal or a binding of the pattern. The string after the type is the expected construct in the error if no
/// row matches.
#[macro_export]
macro_rules! impl_syntax {
    ($($Type:ty, $expected:literal { $($pattern:tt [$($element:tt)*];)* })*) => {$(
        #[allow(unused_parens)]
        impl $crate::mlir::Print for $Type {
            fn print(&self, out: &mut String) {
                match self { $($pattern => { $($crate::impl_syntax!(@print out $element);)* })* }
            }
        }

        #[allow(unused_parens)]
        impl $crate::mlir::Parse for $Type {
            fn parse(lexer: &mut $crate::mlir::MlirLexer<'_>) -> $crate::mlir::ParseResult<Self> {
                let start = *lexer;
                let mut furthest_error = lexer.make_expected_error($expected);
                let alternatives: &[fn(&mut $crate::mlir::MlirLexer<'_>) -> $crate::mlir::ParseResult<Self>] =
                    &[$(|lexer| { $($crate::impl_syntax!(@parse lexer $element);)* Ok($pattern) }),*];
                for parse_alternative in alternatives {
                    match parse_alternative(lexer) {
                        Ok(value) => return Ok(value),
                        Err(error) => {
                            *lexer = start;
                            furthest_error = furthest_error.select_furthest(error);
                        }
                    }
                }
                Err(furthest_error)
            }
        }
    )*};
    (@print $out:ident $text:literal) => { $out.push_str($text) };
    (@print $out:ident $name:ident) => { $crate::mlir::Print::print($name, $out) };
    (@parse $lexer:ident $text:literal) => { $lexer.expect_literal($text)? };
    (@parse $lexer:ident $name:ident) => { let $name = $crate::mlir::Parse::parse($lexer)?; };
}

macro_rules! impl_integer_syntax {
    ($($Integer:ty: $expected:literal),*) => {$(
        impl Print for $Integer {
            fn print(&self, out: &mut String) {
                out.push_str(itoa::Buffer::new().format(*self));
            }
        }

        impl Parse for $Integer {
            fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
                let start = *lexer;
                let number = lexer.lex_word().text.parse().map_err(|_| start.make_expected_error($expected))?;
                if lexer.eat_literal(":") {
                    lexer.lex_attribute_or_type("a type")?;
                }
                Ok(number)
            }
        }
    )*};
}

impl_integer_syntax!(u32: "an unsigned 32-bit integer", u64: "an unsigned 64-bit integer");

impl Print for bool {
    fn print(&self, out: &mut String) {
        out.push_str(if *self { "true" } else { "false" });
    }

    fn is_default(&self) -> bool {
        !self
    }
}

impl Parse for bool {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        if lexer.eat_literal("false") { Ok(false) } else { lexer.expect_literal("true").map(|()| true) }
    }
}

/// Prints a quoted string literal.
impl Print for str {
    fn print(&self, out: &mut String) {
        let match_unescaped =
            |bytes: ByteLanes| !(bytes.match_range(0..=0x1f) | bytes.match_byte(b'"') | bytes.match_byte(b'\\'));
        let mut rest = self;
        out.push('"');
        loop {
            let (unescaped, after) = rest.split_at(byte_scan::count_matching_prefix(rest.as_bytes(), match_unescaped));
            out.push_str(unescaped);
            let Some(special) = after.bytes().next() else { break };
            format_args!("\\{special:02X}").print(out);
            rest = &after[1..];
        }
        out.push('"');
    }

    fn is_default(&self) -> bool {
        self.is_empty()
    }
}

impl Parse for String {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        lexer.parse_string().map(String::from)
    }
}

/// Prints the text verbatim.
impl Print for fmt::Arguments<'_> {
    fn print(&self, out: &mut String) {
        out.write_fmt(*self).expect("writing to a `String` cannot fail");
    }
}

impl<T: Print> Print for [T] {
    fn print(&self, out: &mut String) {
        out.push('[');
        for (index, element) in self.iter().enumerate() {
            if index > 0 {
                out.push_str(", ");
            }
            element.print(out);
        }
        out.push(']');
    }

    fn is_default(&self) -> bool {
        self.is_empty()
    }
}

impl<T: Parse> Parse for Vec<T> {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        let mut elements = Vec::new();
        lexer.parse_delimited_list(["[", "]"], |lexer| T::parse(lexer).map(|element| elements.push(element)))?;
        Ok(elements)
    }
}

impl<A: Print, B: Print> Print for (A, B) {
    fn print(&self, out: &mut String) {
        [&self.0 as &dyn Print, &self.1].print(out);
    }
}

impl<A: Parse, B: Parse> Parse for (A, B) {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        lexer.expect_literal("[")?;
        let first = A::parse(lexer)?;
        lexer.expect_literal(",")?;
        let second = B::parse(lexer)?;
        lexer.expect_literal("]")?;
        Ok((first, second))
    }
}

impl<T: Print> Print for Option<T> {
    fn print(&self, out: &mut String) {
        match self {
            Some(value) => value.print(out),
            None => out.push_str("unit"),
        }
    }

    fn is_default(&self) -> bool {
        self.is_none()
    }
}

impl<T: Parse> Parse for Option<T> {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        if lexer.eat_literal("unit") { Ok(None) } else { T::parse(lexer).map(Some) }
    }
}

impl<T: Parse> Parse for Box<T> {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        T::parse(lexer).map(Box::new)
    }
}

macro_rules! impl_print_for_pointers {
    ($([$($generics:tt)*] $Pointer:ty),*) => {$(
        impl<$($generics)*> Print for $Pointer {
            fn print(&self, out: &mut String) {
                (**self).print(out);
            }

            fn is_default(&self) -> bool {
                (**self).is_default()
            }
        }
    )*};
}

impl_print_for_pointers!([] String, [T: Print] Vec<T>, [T: Print] Box<T>, [T: Print + ?Sized] &T);

/// A name that is quoted unless it is a bare identifier.
pub struct AttributeKey<S = String>(pub S);

impl<S: AsRef<str>> Print for AttributeKey<S> {
    fn print(&self, out: &mut String) {
        let name = self.0.as_ref();
        if is_bare_identifier(name) { out.push_str(name) } else { name.print(out) }
    }
}

/// A symbol reference, `@name`.
pub struct SymbolRef<S = String>(pub S);

impl<S: AsRef<str>> Print for SymbolRef<S> {
    fn print(&self, out: &mut String) {
        out.push('@');
        AttributeKey(&self.0).print(out);
    }
}

impl Parse for SymbolRef {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        lexer.expect_literal("@")?;
        lexer.parse_key().map(|name| SymbolRef(name.into()))
    }
}
