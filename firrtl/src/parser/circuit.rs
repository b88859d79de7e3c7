//! Parses the circuit header and the top-level declarations other than modules.

use cranelift_entity::EntityRef;
use fircone_base::{Diagnostic, DiagnosticSink, Span};
use fircone_hw::{ExternalModule, Layer, LayerId};
use rustc_hash::FxHashSet;

use super::lexer::TokenKind;
use super::prescan::{DeclarationRange, MODULE_KEYWORDS, NON_MODULE_KEYWORDS};
use super::token_cursor::TokenCursor;
use super::types::TYPE_KEYWORDS;
use crate::Code;
use crate::builder::{DiagnosticResult, add_layer, check_test_module, make_duplicate_name_error};
use crate::ir::{
    Circuit, CircuitDeclarations, FirrtlVersion, ModuleKind, ModuleSignature, TestDeclaration, TestParameter,
};

/// The newest supported major version of FIRRTL.
const MAX_MAJOR_VERSION: u32 = 7;
/// The maximum nesting depth of a test parameter.
const MAX_TEST_PARAMETER_DEPTH: usize = 100;

/// `preamble = ["FIRRTL" "version" version] "circuit" id ":" [annotations] [info]`
///
/// Returns the span of the circuit name.
pub fn parse_preamble(tokens: &mut TokenCursor<'_>, circuit: &mut Circuit) -> DiagnosticResult<Span> {
    tokens.begin_line();
    if tokens.eat_keyword("FIRRTL") {
        tokens.expect_keyword("version")?;
        circuit.declarations.version = parse_version(tokens)?;
        tokens.expect_line_end()?;
        tokens.begin_line();
    }
    tokens
        .expect_keyword("circuit")
        .map_err(|error| error.with_help("a FIRRTL file starts with `FIRRTL version 4.0.0`, then `circuit Name :`"))?;
    let name = tokens.parse_identifier("the name of the circuit")?;
    circuit.name = name.into();
    tokens.expect_token(TokenKind::Colon)?;
    if tokens.token == TokenKind::InlineAnnotations {
        let span = tokens.get_span(tokens.get_token_text());
        circuit.inline_annotation_range = Some(span.start + 2..span.start + u64::from(span.length) - 1);
        tokens.consume_token();
    }
    circuit.location = tokens.parse_optional_locator().unwrap_or_default().into();
    expect_declaration_end(tokens)?;
    Ok(tokens.get_span(name))
}

/// `version = int "." int "." int`
fn parse_version(tokens: &mut TokenCursor<'_>) -> DiagnosticResult<FirrtlVersion> {
    let start = tokens.get_position();
    let mut numbers = [0; 3];
    for (index, number) in numbers.iter_mut().enumerate() {
        let add_help = |error: Diagnostic| error.with_help("a version has three numbers, as in `FIRRTL version 4.0.0`");
        if index > 0 {
            tokens.expect_token(TokenKind::Dot).map_err(add_help)?;
        }
        *number = tokens.parse_bounded_integer("a version number", u32::MAX.into()).map_err(add_help)? as u32;
    }
    if numbers[0] > MAX_MAJOR_VERSION {
        let text = tokens.get_text_since(start);
        let error = tokens.make_error_at(text, Code::Version, format!("unsupported FIRRTL version {text}"));
        return Err(
            error.with_help(format!("update Fircone; this release supports major versions up to {MAX_MAJOR_VERSION}"))
        );
    }
    Ok(FirrtlVersion(numbers[0], numbers[1], numbers[2]))
}

/// Checks that no token remains before the next top-level declaration.
pub fn expect_declaration_end(tokens: &mut TokenCursor<'_>) -> DiagnosticResult<()> {
    tokens.expect_line_end()?;
    tokens.begin_line();
    if tokens.token == TokenKind::EndOfInput { Ok(()) } else { Err(make_expected_declaration_error(tokens)) }
}

/// Creates the error for a line that appears where a top-level declaration is expected.
pub fn make_expected_declaration_error(tokens: &TokenCursor<'_>) -> Diagnostic {
    if let Some(error) = tokens.check_invisible_character() {
        return error;
    }
    let error = tokens
        .make_unexpected_token_error("a declaration such as `module Name :`")
        .with_help("indent a statement deeper than its module");
    error.with_suggestion(tokens.get_token_text(), MODULE_KEYWORDS.into_iter().chain(NON_MODULE_KEYWORDS))
}

/// Declares the name and kind of each module, which allows forward references.
///
/// Returns `module_ranges` without the modules that were rejected.
pub fn declare_modules(
    module_ranges: Vec<DeclarationRange>,
    circuit: &mut Circuit,
    errors: &mut DiagnosticSink,
) -> Vec<DeclarationRange> {
    let mut declared_ranges = Vec::new();
    let mut name_spans = Vec::new();
    for module_range in module_ranges {
        let mut tokens =
            TokenCursor::new(module_range.module_line.as_deref().unwrap_or_default(), module_range.range.start);
        match parse_module_line(&mut tokens) {
            Ok((name, _)) if let Some(first) = circuit.declarations.find_module(name) => {
                errors.report(make_duplicate_name_error(name, tokens.get_span(name), name_spans[first.index()]));
            }
            Ok((name, mut signature)) => {
                signature.is_public |= name == circuit.name && !signature.kind.is_class();
                circuit.declarations.signatures.insert(name.into(), signature);
                name_spans.push(tokens.get_span(name));
                declared_ranges.push(module_range);
            }
            Err(error) => circuit.poisoned = Some(errors.report(error)),
        }
    }
    declared_ranges
}

/// `module_line = ["public"] ("module" | "extmodule" | "intmodule" | "class" | "extclass") id`
pub fn parse_module_line<'a>(tokens: &mut TokenCursor<'a>) -> DiagnosticResult<(&'a str, ModuleSignature)> {
    tokens.begin_line();
    let is_public = tokens.eat_keyword("public");
    let kind = match tokens.get_token_text() {
        "extmodule" if !is_public => ModuleKind::External(ExternalModule::default(), Vec::new()),
        "intmodule" if !is_public => ModuleKind::Intrinsic(String::new(), Vec::new()),
        "class" if !is_public => ModuleKind::Class,
        "extclass" if !is_public => ModuleKind::ExternalClass,
        "module" => ModuleKind::Module,
        _ => return Err(tokens.make_unexpected_token_error("`module`").with_help("only a `module` can be public")),
    };
    tokens.consume_token();
    Ok((tokens.parse_identifier("a name")?, ModuleSignature { is_public, ..ModuleSignature::new(kind) }))
}

/// `declaration = layer | "type" id "=" type [info] | "option" id entries | "domain" id entries | test`
///
/// `test_names` holds the names of the tests in `circuit`.
pub fn parse_declaration(
    tokens: &mut TokenCursor<'_>,
    circuit: &mut Circuit,
    test_names: &mut FxHashSet<String>,
) -> DiagnosticResult<()> {
    let indent = tokens.begin_line().unwrap_or(0);
    let keyword = tokens.parse_identifier("a declaration")?;
    let name = tokens.parse_identifier("a name")?;
    let declarations = &mut circuit.declarations;
    let is_duplicate = match keyword {
        "layer" | "declgroup" => {
            parse_layer(tokens, declarations, name, indent, None)?;
            declarations.find_module(name).is_some()
        }
        "type" => {
            if TYPE_KEYWORDS.contains(&name) || MODULE_KEYWORDS.contains(&name) {
                let error =
                    tokens.make_error_at(name, Code::Syntax, format!("the keyword `{name}` cannot name a type"));
                return Err(error.with_help("choose another name"));
            }
            tokens.expect_token(TokenKind::Equals)?;
            let ty = tokens.parse_type(declarations)?;
            tokens.parse_optional_locator();
            declarations.type_aliases.insert(name.into(), ty).is_some()
        }
        "option" => {
            let cases = parse_indented_entries(tokens, indent, |tokens| {
                Ok((tokens.parse_identifier("the name of a case")?, ()))
            })?;
            let case_names = cases.into_iter().map(|(case, ())| case).collect();
            declarations.choice_options.insert(name.into(), case_names).is_some()
        }
        "domain" => {
            let fields = parse_indented_entries(tokens, indent, |tokens| {
                let name = tokens.parse_field_name()?;
                tokens.expect_token(TokenKind::Colon)?;
                Ok((name, tokens.parse_type(declarations)?))
            })?;
            declarations.domain_kinds.insert(name.into(), fields.into_iter().collect()).is_some()
        }
        _ => {
            let is_duplicate = declarations.find_module(name).is_some() || !test_names.insert(name.into());
            circuit.tests.push(parse_test(tokens, declarations, name, keyword == "formal", indent)?);
            is_duplicate
        }
    };
    if is_duplicate {
        return Err(make_redeclaration_error(tokens, name));
    }
    expect_declaration_end(tokens)
}

fn make_redeclaration_error(tokens: &TokenCursor<'_>, name: &str) -> Diagnostic {
    tokens
        .make_error_at(name, Code::DuplicateName, format!("duplicate declaration of `{name}`"))
        .with_help("rename one of the declarations")
}

/// `entries = ":" [info] {entry [info]}`, with one entry per line, each indented deeper than `indent`.
fn parse_indented_entries<'a, T>(
    tokens: &mut TokenCursor<'a>,
    indent: u32,
    mut parse_entry: impl FnMut(&mut TokenCursor<'a>) -> DiagnosticResult<(&'a str, T)>,
) -> DiagnosticResult<Vec<(String, T)>> {
    tokens.expect_token(TokenKind::Colon)?;
    tokens.parse_optional_locator();
    let mut entries = Vec::new();
    while tokens.begin_nested_line(indent).is_some() {
        entries.push(parse_entry(tokens)?);
        tokens.parse_optional_locator();
    }
    tokens.check_unique_names(entries)
}

/// `layer = ("layer" | "declgroup") id "," ("bind" | "inline") ["," string] ":" [info] {layer}`, after the `id`.
fn parse_layer(
    tokens: &mut TokenCursor<'_>,
    declarations: &mut CircuitDeclarations,
    name: &str,
    indent: u32,
    parent: Option<LayerId>,
) -> DiagnosticResult<()> {
    tokens.skip_optional_comma();
    let inline = tokens.parse_keyword_value(&[("bind", false), ("inline", true)])?;
    let has_directory = tokens.eat_token(TokenKind::Comma) || tokens.token == TokenKind::String;
    let directory = if has_directory { Some(tokens.parse_string()?.into_owned()) } else { None };
    tokens.expect_token(TokenKind::Colon)?;
    tokens.parse_optional_locator();
    let result = add_layer(declarations, Layer { name: name.into(), parent, inline, directory });
    let id = result.map_err(|error| tokens.set_error_span(name, error))?;
    while let Some(child_indent) = tokens.begin_nested_line(indent) {
        tokens.parse_keyword_value(&[("layer", ()), ("declgroup", ())])?;
        let name = tokens.parse_identifier("the name of a layer")?;
        parse_layer(tokens, declarations, name, child_indent, Some(id))?;
    }
    Ok(())
}

/// `test = ("formal" | "simulation") id "of" id ("," named_value [info] | entries)`, after the first `id`.
fn parse_test(
    tokens: &mut TokenCursor<'_>,
    declarations: &CircuitDeclarations,
    name: &str,
    is_formal: bool,
    indent: u32,
) -> DiagnosticResult<TestDeclaration> {
    tokens.expect_keyword("of")?;
    let start = tokens.get_position();
    let module = tokens.parse_module_reference(declarations, "module")?;
    check_test_module(declarations, module)
        .map_err(|error| tokens.set_error_span(tokens.get_text_since(start), error))?;
    let parameters = if tokens.eat_token(TokenKind::Comma) {
        let (name, value) = tokens.parse_named_value(|tokens| parse_test_parameter(tokens, 0))?;
        tokens.parse_optional_locator();
        vec![(name.into(), value)]
    } else {
        parse_indented_entries(tokens, indent, |tokens| {
            tokens.parse_named_value(|tokens| parse_test_parameter(tokens, 0))
        })?
    };
    Ok(TestDeclaration { name: name.into(), is_formal, module, parameters })
}

/// `test_parameter = parameter_value | "[" {test_parameter} "]" | "{" {id "=" test_parameter} "}"`
fn parse_test_parameter(tokens: &mut TokenCursor<'_>, depth: usize) -> DiagnosticResult<TestParameter> {
    let parse_element = |tokens: &mut TokenCursor<'_>| parse_test_parameter(tokens, depth + 1);
    if depth == MAX_TEST_PARAMETER_DEPTH {
        let message = format!("test parameter nesting exceeds the limit of {MAX_TEST_PARAMETER_DEPTH} levels");
        let error = tokens.make_error_at(tokens.get_token_text(), Code::Limit, message);
        Err(error.with_help("flatten the nested arrays and dictionaries"))
    } else if tokens.eat_token(TokenKind::OpenBracket) {
        tokens.parse_list(TokenKind::CloseBracket, parse_element).map(TestParameter::Array)
    } else if tokens.eat_token(TokenKind::OpenBrace) {
        let entries = tokens.parse_list(TokenKind::CloseBrace, |tokens| tokens.parse_named_value(parse_element))?;
        tokens.check_unique_names(entries).map(TestParameter::Dictionary)
    } else {
        tokens.parse_parameter_value().map(TestParameter::Scalar)
    }
}
