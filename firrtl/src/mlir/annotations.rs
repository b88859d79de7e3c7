//! Converts between JSON annotations and MLIR attributes.

use fircone_base::mlir::{AttributeKey, MlirLexer, Parse, ParseResult, Print};
use serde_json::{Map, Number, Value};

/// A JSON value as an MLIR attribute. JSON's `null` is `unit`.
pub struct JsonAttr<V = Value>(pub V);

/// Converts `attribute`, the `rawAnnotations` of an imported circuit, to a JSON array.
///
/// Where possible, each annotation is padded to the offset that it has in `attribute`, so that diagnostics point at the
/// correct line.
pub fn convert_annotations_to_json(attribute: &str) -> String {
    let mut json = String::from("[");
    let result = MlirLexer::new(attribute).parse_delimited_list(["[", "]"], |lexer| {
        let annotation = lexer.lex_attribute_or_type("an annotation")?;
        json.push_str(if json.len() > 1 { "," } else { "" });
        json.extend(std::iter::repeat_n(' ', annotation.start.saturating_sub(json.len())));
        annotation.parse_as().map(|JsonAttr(value)| json.push_str(&value.to_string()))
    });
    debug_assert!(result.is_ok(), "`import_circuit` has validated the annotation syntax");
    json + "]"
}

impl Print for JsonAttr<&Value> {
    fn print(&self, out: &mut String) {
        match self.0 {
            Value::Null => out.push_str("unit"),
            Value::Bool(value) => value.print(out),
            // An MLIR floating-point literal requires a decimal point.
            Value::Number(number) if number.is_f64() && !number.to_string().contains('.') => {
                out.push_str(&number.to_string().replacen('e', ".0e", 1));
            }
            Value::Number(number) => format_args!("{number}").print(out),
            Value::String(text) => text.print(out),
            Value::Array(elements) => elements.iter().map(JsonAttr).collect::<Vec<_>>().print(out),
            Value::Object(entries) => {
                out.push('{');
                for (index, (key, value)) in entries.iter().enumerate() {
                    out.push_str(if index > 0 { ", " } else { "" });
                    AttributeKey(key).print(out);
                    out.push_str(" = ");
                    JsonAttr(value).print(out);
                }
                out.push('}');
            }
        }
    }
}

impl Parse for JsonAttr {
    fn parse(lexer: &mut MlirLexer<'_>) -> ParseResult<Self> {
        Ok(JsonAttr(match lexer.peek_byte() {
            b'"' => Value::String(String::parse(lexer)?),
            b'[' => Vec::parse(lexer)?.into_iter().map(|JsonAttr(element)| element).collect(),
            b'{' => {
                let mut entries = Map::new();
                lexer.parse_delimited_list(["{", "}"], |lexer| {
                    let key = lexer.parse_key()?.into();
                    lexer.expect_literal("=")?;
                    let JsonAttr(value) = JsonAttr::parse(lexer)?;
                    entries.insert(key, value);
                    ParseResult::Ok(())
                })?;
                Value::Object(entries)
            }
            b'-' | b'0'..=b'9' => {
                let number = lexer.lex_typed_attribute()?.to_lexer().lex_attribute_or_type("a number")?;
                Value::Number(
                    number.text.parse::<Number>().map_err(|_| number.to_lexer().make_expected_error("a number"))?,
                )
            }
            _ => Option::parse(lexer)?.map_or(Value::Null, Value::Bool),
        }))
    }
}
