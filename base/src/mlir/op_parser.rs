//! Parses one operation by interpreting its assembly format.

use super::assembly_format::{FormatElement, FormatEntry, find_anchor_element};
use super::{FormatTable, MlirLexer, MlirToken, Parse, ParseResult, make_unsupported_error};
use crate::op_table::{AttributeReader, OperandReader};
use crate::{Code, Diagnostic, pluralize};

/// A use of a value.
#[derive(Clone, Copy, Default)]
pub struct ParsedOperand<'a> {
    /// The value name.
    pub name: MlirToken<'a>,
    /// The declared type, if the format includes it.
    pub ty: Option<MlirToken<'a>>,
}

/// The unresolved tokens of a parsed operation. One instance is reused for a whole module, to avoid allocation.
#[derive(Default)]
pub struct ParsedOperation<'a> {
    /// The operation name.
    pub name: MlirToken<'a>,
    /// The result names.
    pub results: Vec<MlirToken<'a>>,
    /// The result types, if the format includes them.
    pub result_types: Vec<MlirToken<'a>>,
    /// The fixed operands, indexed as in the format.
    pub operands: Vec<ParsedOperand<'a>>,
    /// The variadic operands of all lists, concatenated.
    pub operand_list: Vec<ParsedOperand<'a>>,
    /// The positional attributes, indexed as in the format. An omitted attribute is an empty token.
    pub attributes: [MlirToken<'a>; 5],
    /// The named attributes.
    pub dictionary: AttributeDictionary<'a>,
    /// The location, as a FIRRTL locator.
    pub location: String,
    local_values: [MlirToken<'a>; 4],
}

/// Parses a value name into `name`. If the format has already mentioned this value, both names must be equal.
fn parse_repeated_value<'a>(lexer: &mut MlirLexer<'a>, name: &mut MlirToken<'a>) -> ParseResult<()> {
    let start = *lexer;
    let previous = std::mem::replace(name, lexer.lex_value_name()?).text;
    if previous.is_empty() || previous == name.text {
        Ok(())
    } else {
        Err(start.make_expected_error("the same value as earlier in this operation"))
    }
}

impl<'a> ParsedOperation<'a> {
    /// Parses `[value {"," value} "="] name syntax [location]`, and returns the kind of the first matching format.
    ///
    /// # Errors
    /// `formats` has no format with the operation's name, or none of them matches.
    pub fn parse_with_formats<K: Copy>(
        &mut self,
        lexer: &mut MlirLexer<'a>,
        formats: &FormatTable<K>,
    ) -> Result<K, Diagnostic> {
        let start = *lexer;
        let mut furthest_error = None;
        self.parse_results_and_name(lexer)?;
        let after_name = *lexer;
        for &FormatEntry { is_compound, ref elements, kind } in formats.get_entries(self.name.text) {
            self.result_types.clear();
            self.operands.clear();
            self.operand_list.clear();
            self.dictionary.0.clear();
            self.attributes = Default::default();
            self.local_values = Default::default();
            *lexer = if is_compound { start } else { after_name };
            if is_compound {
                self.results.clear();
            }
            match self.parse_elements(lexer, elements) {
                Ok(()) => {
                    lexer.parse_location(&mut self.location)?;
                    return Ok(kind);
                }
                Err(error) => {
                    furthest_error = Some(furthest_error.map_or(error, |previous| error.select_furthest(previous)))
                }
            }
            if is_compound {
                // Restore the result names for the next format.
                let mut lookahead = start;
                self.parse_results_and_name(&mut lookahead)?;
            }
        }
        Err(match furthest_error {
            Some(error) => error.into(),
            None if !self.name.text.is_empty() => {
                make_unsupported_error("operation", self.name).with_suggestion(self.name.text, formats.iter_names())
            }
            None if lexer.peek_byte() == b'"' => {
                make_unsupported_error("generic operation syntax for", lexer.lex_attribute_or_type("an operation")?)
            }
            None => lexer.make_expected_error("an operation").into(),
        })
    }

    /// Parses `[dictionary] [location]`, for an operation with custom syntax after its format.
    pub fn parse_trailer(&mut self, lexer: &mut MlirLexer<'a>) -> ParseResult<()> {
        if lexer.peek_byte() == b'{' {
            self.dictionary.parse_entries(lexer)?;
        }
        lexer.parse_location(&mut self.location)
    }

    fn parse_results_and_name(&mut self, lexer: &mut MlirLexer<'a>) -> ParseResult<()> {
        self.results.clear();
        if lexer.lex_value_list(|name| self.results.push(name))? {
            lexer.expect_literal("=")?;
        }
        self.name = lexer.lex_word();
        Ok(())
    }

    fn get_operand_mut(&mut self, index: usize) -> &mut ParsedOperand<'a> {
        if self.operands.len() <= index {
            self.operands.resize(index + 1, ParsedOperand::default());
        }
        &mut self.operands[index]
    }

    fn parse_elements(&mut self, lexer: &mut MlirLexer<'a>, elements: &[FormatElement]) -> ParseResult<()> {
        let lex_list_type = |lexer: &mut MlirLexer<'a>, index: usize| {
            if index > 0 {
                lexer.expect_literal(",")?;
            }
            lexer.lex_attribute_or_type("a type")
        };
        for element in elements {
            match *element {
                FormatElement::Literal(" ") => {}
                FormatElement::Literal(text) => lexer.expect_literal(text)?,
                FormatElement::Operand(index) => parse_repeated_value(lexer, &mut self.get_operand_mut(index).name)?,
                FormatElement::LocalValue(letter) => {
                    parse_repeated_value(lexer, &mut self.local_values[usize::from(letter - b'a')])?
                }
                FormatElement::OperandType(index) => self.get_operand_mut(index).ty = Some(lex_list_type(lexer, 0)?),
                FormatElement::OperandList => {
                    _ = lexer.lex_value_list(|name| self.operand_list.push(ParsedOperand { name, ty: None }))?
                }
                FormatElement::OperandListTypes => {
                    for (index, operand) in
                        self.operand_list.iter_mut().filter(|operand| operand.ty.is_none()).enumerate()
                    {
                        operand.ty = Some(lex_list_type(lexer, index)?);
                    }
                }
                FormatElement::Results => _ = lexer.lex_value_list(|name| self.results.push(name))?,
                FormatElement::ResultTypes => {
                    for index in 0..self.results.len().max(1) {
                        self.result_types.push(lex_list_type(lexer, index)?);
                    }
                }
                FormatElement::Attribute(index) => {
                    self.attributes[index] = lexer.lex_attribute_or_type("an attribute")?
                }
                FormatElement::Dictionary if lexer.peek_byte() == b'{' => self.dictionary.parse_entries(lexer)?,
                FormatElement::Dictionary => {}
                FormatElement::Optional(ref group) => {
                    let is_space = |element: &FormatElement| *element == FormatElement::Literal(" ");
                    let is_present = match (find_anchor_element(group), group.iter().find(|element| !is_space(element)))
                    {
                        (Some(FormatElement::OperandListTypes), _) => {
                            self.operand_list.last().is_some_and(|operand| operand.ty.is_none())
                        }
                        (_, Some(FormatElement::Literal(text))) => {
                            let mut lookahead = *lexer;
                            lookahead.eat_literal(text)
                        }
                        (_, Some(FormatElement::Results | FormatElement::OperandList)) => lexer.peek_byte() == b'%',
                        _ => !matches!(lexer.peek_byte(), b'@' | b'%' | b'{' | b')' | b':'),
                    };
                    if is_present {
                        self.parse_elements(lexer, group)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the names of the `N` results.
    ///
    /// # Errors
    /// The result count is not `N`.
    pub fn get_result_names<const N: usize>(&self) -> Result<[MlirToken<'a>; N], Diagnostic> {
        self.expect_result_count(N)?;
        Ok(std::array::from_fn(|index| self.results[index]))
    }

    /// Checks that the operation has `count` results.
    ///
    /// # Errors
    /// The result count differs.
    pub fn expect_result_count(&self, count: usize) -> Result<(), Diagnostic> {
        if self.results.len() == count {
            return Ok(());
        }
        let message =
            format!("expected {} for `{}`, found {}", pluralize(count, "result"), self.name.text, self.results.len());
        Err(self.name.make_error(Code::Syntax, message))
    }
}

/// Named attributes. An importer removes the entries that it supports, and rejects the rest.
#[derive(Clone, Default)]
pub struct AttributeDictionary<'a>(Vec<(MlirToken<'a>, MlirToken<'a>)>);

impl<'a> AttributeDictionary<'a> {
    /// Parses `"{" [name ["=" attribute] {"," name ["=" attribute]}] "}"`.
    pub fn parse_entries(&mut self, lexer: &mut MlirLexer<'a>) -> ParseResult<()> {
        lexer.parse_delimited_list(["{", "}"], |lexer| {
            let key = lexer.lex_attribute_or_type("an attribute name")?;
            let value =
                if lexer.eat_literal("=") { lexer.lex_typed_attribute()? } else { MlirToken { text: "true", ..key } };
            self.0.push((key, value));
            Ok(())
        })
    }

    /// Parses `["attributes" dictionary]`.
    pub fn parse_optional_attributes(&mut self, lexer: &mut MlirLexer<'a>) -> ParseResult<()> {
        if lexer.eat_literal("attributes") { self.parse_entries(lexer) } else { Ok(()) }
    }

    /// Removes the entry `key` and returns its unparsed value.
    pub fn take_token(&mut self, key: &str) -> Option<MlirToken<'a>> {
        let index = self.0.iter().position(|(name, _)| name.text == key)?;
        let (_, value) = self.0.remove(index);
        Some(value)
    }

    /// Removes the entry `key` and parses its value. Returns the default value if the entry is absent.
    pub fn take_attribute<T: Parse + Default>(&mut self, key: &str) -> ParseResult<T> {
        self.take_token(key).map_or_else(|| Ok(T::default()), MlirToken::parse_as)
    }

    /// Checks that every entry has been removed.
    ///
    /// # Errors
    /// The first remaining entry is reported as unsupported.
    pub fn expect_empty(&self) -> Result<(), Diagnostic> {
        self.0.first().map_or(Ok(()), |&(key, _)| Err(make_unsupported_error("attribute", key)))
    }
}

/// The fields of a parsed operation, as input to the `from_mnemonic` of
/// [`define_operations!`](crate::define_operations!).
pub struct ParsedFields<'f, V, L> {
    /// The fixed operands.
    pub operands: &'f [V],
    /// The variadic operand list, if the operation has one.
    pub list: L,
    /// The positional attributes.
    pub attributes: &'f [MlirToken<'f>],
}

impl<V: Copy, L: Copy> OperandReader<V, L, Diagnostic> for ParsedFields<'_, V, L> {
    fn read_operand(&mut self, _: &'static str) -> Result<V, Diagnostic> {
        Ok(*self.operands.split_off_first().expect("the assembly format includes every operand"))
    }

    fn read_operand_list(&mut self, _: &'static str) -> Result<L, Diagnostic> {
        Ok(self.list)
    }
}

impl<V, L, A: Parse> AttributeReader<A, Diagnostic> for ParsedFields<'_, V, L> {
    fn read_attribute(&mut self, _: &'static str) -> Result<A, Diagnostic> {
        Ok(self.attributes.split_off_first().expect("the assembly format includes every attribute").parse_as()?)
    }
}
