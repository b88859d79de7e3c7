//! Preserves the semantics that depend on the FIRRTL version, where the parser has not already made them explicit.

use fircone_hw::Parameter;
use serde_json::{Value, json};

use crate::annotations::{LEGACY_PACKING_TRANSFORM, RUN_TRANSFORM_CLASS};
use crate::ir::Circuit;

/// The operand for a `%c` that prints an opening brace.
pub const BRACE_LITERAL: &str = "UInt<8>(0h7b)";

/// Returns the annotation that keeps the memory packing of `circuit` under a newer version header, if it needs one.
///
/// Any memory counts, since an annotation file or a flag of a later compilation can load or replace it.
pub fn create_packing_annotation(circuit: &Circuit) -> Option<Value> {
    let types = &circuit.declarations.types;
    let memories = circuit.modules.values().flat_map(|module| &module.body.memories);
    let mut elements = memories.map(|memory| memory.element_type);
    let is_needed = circuit.declarations.has_legacy_memory_packing()
        && elements
            .any(|element| !types.get_packed_leaf_order(element).iter().rev().map(|&(leaf, _)| leaf).is_sorted());
    is_needed.then(|| json!({"class": RUN_TRANSFORM_CLASS, "transform": LEGACY_PACKING_TRANSFORM}))
}

/// Rewrites the `format` in an intrinsic's `parameters` so that no `{{` starts a substitution: `%c` prints the brace.
///
/// Returns, for each new `%c` in order, how many of the original operands follow its operand.
pub fn escape_substitutions(parameters: &mut [(String, Parameter)]) -> Vec<usize> {
    let Some((_, Parameter::String(format))) = parameters.iter_mut().find(|(name, _)| name == "format") else {
        return Vec::new();
    };
    let mut escaped = String::new();
    let mut specifier_count = 0;
    let mut specifiers_before = Vec::new();
    let mut characters = format.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '{' if characters.peek() == Some(&'{') => {
                escaped.push_str("%c");
                specifiers_before.push(specifier_count);
            }
            '%' if characters.next_if_eq(&'%').is_some() => escaped.push_str("%%"),
            _ => {
                specifier_count += usize::from(character == '%');
                escaped.push(character);
            }
        }
    }
    *format = escaped;
    specifiers_before.into_iter().map(|count| specifier_count - count).collect()
}
