//! Dialect-independent MLIR syntax: tokens, attributes, and operations parsed and printed by their [`AssemblyFormat`].
//!
//! No syntax tree is built. An attribute or type remains an [`MlirToken`] until its dialect parses it as a Rust type.

mod assembly_format;
mod attribute;
mod dialect;
mod lexer;
mod op_parser;
mod op_printer;
mod value_scope;

pub use assembly_format::{AssemblyFormat, FormatTable};
pub use attribute::{AttributeKey, Parse, Print, SymbolRef};
pub use dialect::{Dialect, Function};
pub use lexer::{MlirLexer, MlirToken, ParseError, ParseResult};
pub use op_parser::{AttributeDictionary, ParsedFields, ParsedOperand, ParsedOperation};
pub use op_printer::{OpPrinter, PrintedValue};
pub use value_scope::ValueScope;

use crate::{Code, Diagnostic, byte_scan};

/// Returns the error for possibly valid MLIR that the importers do not support. `construct` is a noun, such as
/// "operation".
#[cold]
pub fn make_unsupported_error(construct: &str, token: MlirToken<'_>) -> Diagnostic {
    token
        .make_error(Code::Unsupported, format!("unsupported {construct} `{}`", token.as_truncated_str()))
        .with_help("only the subset of MLIR that this compiler exports can be imported")
}

/// Returns `true` if `name` needs no quotes after `%` or `@`, or as a dictionary key. Generated value names are never
/// bare identifiers, so they cannot collide with source names.
pub fn is_bare_identifier(name: &str) -> bool {
    byte_scan::is_identifier(name)
}
