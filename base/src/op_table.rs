//! The macro that generates a dialect's operations from a table.
//!
//! Each row defines one operation: its variant, mnemonic, operands, attributes, assembly format and type rule. The
//! enum, the operand visitors, type inference, the printer and the parser are generated from the rows.

/// Declares a dialect's operations.
///
/// A row has the syntax `Variant "mnemonic" (operands) [attribute: Type] {list} as syntax => rule;`, where the
/// attributes, the list and the syntax are optional. The variant holds the operands, then the attributes, then the
/// list, which is a handle to variadic operands that the dialect stores. In the rule, an operand's name is bound to its
/// type, an attribute's to its value, and the list's to its handle. The name after `given` is bound to the context
/// argument.
///
/// `syntax` is that of an [`AssemblyFormat`](crate::mlir::AssemblyFormat). The MLIR operation name is the table's
/// optional `in` prefix followed by the mnemonic, unless `named "name"` follows the syntax.
#[macro_export]
macro_rules! define_operations {
    (
        $(#[$enum_doc:meta])*
        pub enum $Ops:ident($Operand:ty, $List:ty) $(in $prefix:literal)?
            -> Result<$Type:ty, $Error:ty> given $context:ident: $Context:ty {
            $(
                $(#[$doc:meta])*
                $Op:ident $mnemonic:literal ($($operand:ident),*) $([$($attribute:ident: $Attribute:ty),*])?
                    $({$list:ident})? $(as $syntax:tt $(named $name:literal)?)? => $rule:expr;
            )*
        }
    ) => {
        $(#[$enum_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Ops {
            $(
                $(#[$doc])*
                $Op($($crate::repeat_type!($operand, $Operand),)* $($($Attribute,)*)? $($crate::repeat_type!($list, $List),)?),
            )*
        }

        #[allow(unused_variables)]
        impl $Ops {
            /// The mnemonic of every operation.
            pub const MNEMONICS: &[&str] = &[$($mnemonic),*];

            const FORMATS: &[Option<$crate::mlir::AssemblyFormat>] =
                &$crate::make_format_table!([$($prefix)?] $([$mnemonic $($syntax $($name)?)?])*);

            /// Returns the operation's mnemonic.
            pub fn mnemonic(&self) -> &'static str {
                match self { $(Self::$Op(..) => $mnemonic,)* }
            }

            /// Iterates over the assembly formats, each with the mnemonic of its operation.
            pub fn iter_formats() -> impl Iterator<Item = ($crate::mlir::AssemblyFormat, &'static str)> {
                Self::FORMATS.iter().zip(Self::MNEMONICS).filter_map(|(&format, &mnemonic)| Some((format?, mnemonic)))
            }

            /// Returns the operation's assembly format, if it has one.
            pub fn get_format(&self) -> Option<$crate::mlir::AssemblyFormat> {
                enum Opcode { $($Op),* }
                Self::FORMATS[match self { $(Self::$Op(..) => Opcode::$Op as usize,)* }]
            }

            /// Adds the fixed operands and the attributes to the pending operation of `printer`.
            pub fn add_to_printer<'p>(
                &self,
                printer: &'p mut $crate::mlir::OpPrinter,
                mut get_value: impl FnMut($Operand) -> $crate::mlir::PrintedValue,
            ) -> &'p mut $crate::mlir::OpPrinter {
                self.visit_operands(|operand| _ = printer.add_operands([get_value(operand)]));
                self.visit_attributes(|attribute| _ = printer.add_attribute(attribute));
                printer
            }

            /// Calls `visit` on each attribute.
            pub fn visit_attributes(&self, mut visit: impl FnMut(&dyn $crate::mlir::Print)) {
                match self { $(Self::$Op($($operand,)* $($($attribute,)*)? ..) => { $($(visit($attribute);)*)? })* }
            }

            /// Calls `visit` on each fixed operand.
            #[inline(always)]
            pub fn visit_operands(&self, mut visit: impl FnMut($Operand)) {
                match *self { $(Self::$Op($($operand,)* ..) => { $(visit($operand);)* })* }
            }

            /// Returns the operation with `map` applied to each fixed operand. The variadic operands are unchanged.
            #[inline(always)]
            pub fn map_operands(mut self, mut map: impl FnMut($Operand) -> $Operand) -> Self {
                match &mut self { $(Self::$Op($($operand,)* ..) => { $(*$operand = map(*$operand);)* })* }
                self
            }

            /// Returns a mutable reference to the variadic operand list, if the operation has one.
            #[inline(always)]
            pub fn get_operand_list_mut(&mut self) -> Option<&mut $List> {
                match self {
                    $(Self::$Op($($operand,)* $($($attribute,)*)? $($list,)?) => { None$(.or(Some($list)))? })*
                }
            }

            /// Returns the variadic operand list, if the operation has one.
            #[inline(always)]
            pub fn get_operand_list(mut self) -> Option<$List> {
                self.get_operand_list_mut().copied()
            }

            /// Builds the operation named `mnemonic` from the fields of `reader`. Returns `None` for an unknown
            /// mnemonic.
            #[inline(always)]
            pub fn from_mnemonic<E, R>(mnemonic: &str, reader: &mut R) -> Result<Option<Self>, E>
            where
                R: $crate::op_table::OperandReader<$Operand, $List, E> $($($(+ $crate::op_table::AttributeReader<$Attribute, E>)*)?)*,
            {
                Ok(Some(match mnemonic {
                    $($mnemonic => Self::$Op(
                        $(reader.read_operand(stringify!($operand))?,)*
                        $($($crate::op_table::AttributeReader::<$Attribute, E>::read_attribute(reader, stringify!($attribute))?,)*)?
                        $(reader.read_operand_list(stringify!($list))?,)?
                    ),)*
                    _ => return Ok(None),
                }))
            }

            /// Checks the operand types, which `get_type` supplies, and returns the result type.
            #[inline(always)]
            pub fn compute_result_type(&self, $context: $Context, get_type: impl Fn($Operand) -> $Type) -> Result<$Type, $Error> {
                match *self {
                    $(Self::$Op($($operand,)* $($($attribute,)*)? $($list,)?) => {
                        $(let $operand = get_type($operand);)*
                        $rule
                    })*
                }
            }
        }
    };
}

/// Expands to the type, once for each name in a repetition.
#[doc(hidden)]
#[macro_export]
macro_rules! repeat_type {
    ($name:ident, $Type:ty) => {
        $Type
    };
}

/// Expands to the array of the rows' assembly formats.
#[doc(hidden)]
#[macro_export]
macro_rules! make_format_table {
    (@row $prefix:tt [$mnemonic:literal]) => { None };
    (@row [$($prefix:literal)?] [$mnemonic:literal $syntax:tt]) => {
        Some($crate::mlir::AssemblyFormat(concat!($($prefix,)? $mnemonic), $syntax))
    };
    (@row $prefix:tt [$mnemonic:literal $syntax:tt $name:literal]) => { Some($crate::mlir::AssemblyFormat($name, $syntax)) };
    ($prefix:tt $($row:tt)*) => { [$($crate::make_format_table!(@row $prefix $row)),*] };
}

/// Supplies the operands of an operation being parsed, in declaration order.
pub trait OperandReader<Operand, List, Error> {
    /// Reads the next operand.
    fn read_operand(&mut self, name: &'static str) -> Result<Operand, Error>;

    /// Reads all remaining operands.
    fn read_operand_list(&mut self, name: &'static str) -> Result<List, Error>;
}

/// Supplies the attributes of one type to an operation being parsed.
pub trait AttributeReader<Attribute, Error> {
    /// Reads the next attribute.
    fn read_attribute(&mut self, name: &'static str) -> Result<Attribute, Error>;
}
