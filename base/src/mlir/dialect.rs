//! Dialects defined entirely by a table, and a generic function container that parses, verifies and prints them.

use std::fmt;

use super::{
    AssemblyFormat, FormatTable, MlirLexer, MlirToken, OpPrinter, Parse, ParsedFields, ParsedOperation, Print,
    PrintedValue, SymbolRef, ValueScope,
};
use crate::{Code, Diagnostic};

/// Declares a dialect whose operations each have one result. A type row is a variant followed by its
/// [`impl_syntax!`](crate::impl_syntax) elements; an operation row is as in
/// [`define_operations!`](crate::define_operations!). A [`Function`] of the dialect needs no other code.
#[macro_export]
macro_rules! dialect {
    (
        $(#[$type_doc:meta])*
        pub enum $Type:ident {
            $($(#[$doc:meta])* $Variant:ident($($field:ident: $Field:ty),*) $syntax:tt;)*
        }
        $(#[$ops_doc:meta])*
        pub enum $Ops:ident $rows:tt
    ) => {
        $(#[$type_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Type { $($(#[$doc])* $Variant($($Field),*),)* }

        $crate::impl_syntax! { $Type, "a type" { $(($Type::$Variant($($field),*)) $syntax;)* } }

        $crate::define_operations! {
            $(#[$ops_doc])*
            pub enum $Ops(usize, ()) -> Result<$Type, &'static str> given context: () $rows
        }

        impl $crate::mlir::Dialect for $Ops {
            type Type = $Type;

            fn iter_formats() -> impl Iterator<Item = ($crate::mlir::AssemblyFormat, &'static str)> {
                Self::iter_formats()
            }

            fn parse_operation(mnemonic: &str, fields: &mut $crate::mlir::ParsedFields<'_, usize, ()>) -> Result<Option<Self>, $crate::Diagnostic> {
                Self::from_mnemonic(mnemonic, fields)
            }

            fn infer_result_type(&self, types: &[$Type]) -> Result<$Type, &'static str> {
                self.compute_result_type((), |operand| types[operand])
            }

            fn print_operation(&self, printer: &mut $crate::mlir::OpPrinter, values: &[$crate::mlir::PrintedValue]) {
                self.add_to_printer(printer, |operand| values[operand]).print_operation(self.get_format().expect("every operation has an assembly format"), "");
            }
        }
    };
}

/// The interface that [`dialect!`](crate::dialect) implements. An operand is the index of a value in its function.
#[allow(missing_docs, clippy::missing_errors_doc)]
pub trait Dialect: Sized {
    type Type: Print + Parse + Copy + PartialEq;
    fn iter_formats() -> impl Iterator<Item = (AssemblyFormat, &'static str)>;
    fn parse_operation(mnemonic: &str, fields: &mut ParsedFields<'_, usize, ()>) -> Result<Option<Self>, Diagnostic>;
    fn infer_result_type(&self, types: &[Self::Type]) -> Result<Self::Type, &'static str>;
    fn print_operation(&self, printer: &mut OpPrinter, values: &[PrintedValue]);
}

const RETURN_FORMAT: AssemblyFormat = AssemblyFormat("return", "");

/// A function with arguments and verified operations. `Display` prints it as MLIR.
pub struct Function<D: Dialect> {
    name: String,
    /// The argument types, followed by the result type of each operation.
    types: Vec<D::Type>,
    operations: Vec<D>,
}

impl<D: Dialect> Function<D> {
    /// Parses and verifies `"func.func" symbol "(" [value ":" type {"," value ":" type}] ")" "{" {operation} "return"
    /// "}"`.
    ///
    /// # Errors
    /// `text` has a syntax error or an undefined value, or violates an operation's type rule.
    pub fn parse(text: &str) -> Result<Function<D>, Diagnostic> {
        let mut lexer = MlirLexer::new(text);
        let mut scope = ValueScope::default();
        let mut parsed = ParsedOperation::default();
        let mut types = Vec::new();
        let mut operations = Vec::new();
        lexer.expect_literal("func.func")?;
        let SymbolRef(name) = Parse::parse(&mut lexer)?;
        lexer.parse_delimited_list(["(", ")"], |lexer| {
            scope.define_name(lexer.lex_value_name()?, types.len())?;
            lexer.expect_literal(":")?;
            types.push(lexer.lex_attribute_or_type("a type")?.parse_as()?);
            Ok::<(), Diagnostic>(())
        })?;
        lexer.expect_literal("{")?;
        let formats: FormatTable<_> = D::iter_formats().chain([(RETURN_FORMAT, "")]).collect();

        loop {
            let mnemonic = parsed.parse_with_formats(&mut lexer, &formats)?;
            let operands = parsed
                .operands
                .iter()
                .map(|operand| scope.resolve_name(operand.name))
                .collect::<Result<Vec<_>, _>>()?;
            let mut fields = ParsedFields { operands: &operands, list: (), attributes: &parsed.attributes };
            let Some(operation) = D::parse_operation(mnemonic, &mut fields)? else { break };
            parsed.dictionary.expect_empty()?;
            let ty = operation
                .infer_result_type(&types)
                .map_err(|message| parsed.name.make_error(Code::OperandType, message))?;
            for (operand, value) in parsed.operands.iter().zip(operands) {
                check_declared_type(operand.ty, types[value])?;
            }
            check_declared_type(parsed.result_types.first().copied(), ty)?;
            scope.define_name(parsed.get_result_names::<1>()?[0], types.len())?;
            types.push(ty);
            operations.push(operation);
        }
        lexer.expect_literal("}")?;
        lexer.expect_end()?;
        Ok(Function { name, types, operations })
    }
}

/// Checks that `declared_type`, if the assembly format has one, equals `expected`.
fn check_declared_type<T: Print + Parse + PartialEq>(
    declared_type: Option<MlirToken<'_>>,
    expected: T,
) -> Result<(), Diagnostic> {
    let Some(token) = declared_type else { return Ok(()) };
    if token.parse_as::<T>()? == expected {
        return Ok(());
    }
    let mut expected_text = String::new();
    expected.print(&mut expected_text);
    let message = format!("expected type `{expected_text}`, found `{}`", token.as_truncated_str());
    Err(token.make_error(Code::TypeMismatch, message))
}

impl<D: Dialect> fmt::Display for Function<D> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = &mut OpPrinter::default();
        let mut values = Vec::new();
        for ty in &self.types {
            let ty = printer.add_string(|out| ty.print(out));
            values.push(printer.create_numbered_value("%", ty));
        }
        let (arguments, results) = values.split_at(values.len() - self.operations.len());
        printer.write_str("func.func ").print_attribute(&SymbolRef(&self.name));
        printer.print_delimited_list(["(", ")"], arguments, |printer, value| {
            printer.write_pooled_str(value.name).write_str(": ").write_pooled_str(value.ty);
        });
        printer.open_region();
        for (operation, &result) in self.operations.iter().zip(results) {
            operation.print_operation(printer.add_result(result), &values);
        }
        printer.print_operation(RETURN_FORMAT, "");
        formatter.write_str(&printer.close_region().write_str("\n").text)
    }
}
