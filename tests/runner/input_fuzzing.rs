//! Mutation fuzzing: checks that no mutation of a circuit, or of its IR in either dialect, makes the compiler panic.
//!
//! The variable `MUTATIONS` sets the number of mutated inputs per text, and `MUTATION_SEED` the random seed.

use fastrand::Rng;
use fircone::{Compilation, Input, Options};

use crate::Case;

/// Keywords, punctuation and boundary values that a mutation may substitute for a token.
const DICTIONARY: [&str; 24] = [
    "0",
    "1",
    "-1",
    "64",
    "4294967296",
    "UInt",
    "SInt<0>",
    "Reset",
    "Analog<2>",
    "Clock",
    "flip",
    "const",
    "{}",
    "[0]",
    "when",
    "else",
    "(",
    ")",
    ",",
    ":",
    "\"",
    "%",
    "\u{e9}",
    "\n",
];

/// Compiles mutations of `case` and of its IR texts, and asserts that none of them causes a panic.
pub fn compile_mutated_inputs(case: &Case) {
    let get_setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(get_setting("MUTATION_SEED", 0));
    let options = case.parse_options("");
    let ir_texts = crate::round_trip::emit_ir_texts(case).into_iter().flatten();
    for text in std::iter::once(case.text.clone()).chain(ir_texts) {
        for _ in 0..get_setting("MUTATIONS", 30) {
            let mut mutated = text.clone();
            for _ in 0..rng.usize(1..=3) {
                mutated = mutate_input(&mutated, &mut rng);
            }
            let result = std::panic::catch_unwind(|| compile_input(&mutated, &options));
            assert!(result.is_ok(), "the compiler panicked on this input:\n{mutated}");
        }
    }
}

/// Compiles `text` to Verilog, and asserts that a failure has an error code.
fn compile_input(text: &str, options: &Options) {
    let input = Input::text("mutated", text);
    let mut compilation = Compilation::new(&input, options);
    if let Err(error) = compilation.design().and_then(|design| compilation.verilog(&design)) {
        assert!(error.to_string().contains("error["));
    }
}

/// Truncates `text`, or removes, duplicates, swaps or replaces one line or token.
///
/// Most mutations replace a token with one of the same class, so that the result parses and reaches the later passes.
fn mutate_input(text: &str, rng: &mut Rng) -> String {
    let mutates_lines = rng.u8(..4) == 0;
    let mut tokens: Vec<&str> = if mutates_lines { text.split_inclusive('\n').collect() } else { split_tokens(text) };
    if tokens.is_empty() {
        return String::new();
    }
    let target_index = rng.usize(..tokens.len());
    let source_index = rng.usize(..tokens.len());
    match rng.u8(..20) {
        0 => tokens.truncate(target_index),
        1..4 => _ = tokens.remove(target_index),
        4..6 => tokens.insert(target_index, tokens[source_index]),
        6..8 => tokens.swap(target_index, source_index),
        8..11 => tokens[target_index] = DICTIONARY[rng.usize(..DICTIONARY.len())],
        _ => {
            let class = classify_token(tokens[target_index]);
            let replacement = tokens[source_index..].iter().copied().find(|token| classify_token(token) == class);
            tokens[target_index] = replacement.unwrap_or("0");
        }
    }
    tokens.concat()
}

#[derive(PartialEq)]
enum TokenClass {
    Number,
    Capitalized,
    Identifier,
    Separator,
}

/// Classifies `token` by its first character.
fn classify_token(token: &str) -> TokenClass {
    match token.chars().next() {
        Some(first) if first.is_ascii_digit() => TokenClass::Number,
        Some(first) if first.is_uppercase() => TokenClass::Capitalized,
        Some(first) if is_identifier_character(first) => TokenClass::Identifier,
        _ => TokenClass::Separator,
    }
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Splits `text` at each boundary between identifier characters and other characters.
fn split_tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let boundary = text.find(|character| is_identifier_character(character) != is_identifier_character(first));
        let (token, rest) = text.split_at(boundary.unwrap_or(text.len()));
        tokens.push(token);
        text = rest;
    }
    tokens
}
