//! Imports a circuit from MLIR text in three phases: the circuit-level declarations sequentially, then the ports of all
//! modules in parallel, then their bodies in parallel.
//!
//! [`crate::builder`] checks types, flow and layers, as it does for FIRRTL source.

mod declaration;
mod duplicates;
mod expression;
mod module;
mod statement;

use std::sync::{LazyLock, OnceLock};

use cranelift_entity::EntityRef;
use fircone_base::mlir::{AttributeDictionary, FormatTable, MlirLexer, MlirToken, Parse, ParsedOperation, SymbolRef};
use fircone_base::{Diagnostic, DiagnosticSink, ModuleId};
use fircone_hw::legality::check_distinct_names;
use fircone_hw::mlir::ParameterList;
use fircone_hw::{ExternalModule, Layer, LayerId};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::module::FirrtlModuleImporter;
use super::annotations::JsonAttr;
use super::op_formats::{
    CircuitOpcode, DomainFieldAttr, LayerConventionAttr, LayerPathAttr, OutputDirectoryAttr, TestParametersAttr,
};
use crate::Code;
use crate::builder::{self, DiagnosticResult};
use crate::ir::{Circuit, CircuitDeclarations, Module, ModuleKind, ModuleSignature, TestDeclaration, Type};

static CIRCUIT_FORMATS: LazyLock<FormatTable<CircuitOpcode>> =
    LazyLock::new(|| CircuitOpcode::FORMATS.iter().copied().collect());

/// Parses and checks the circuit in `text`.
///
/// Inline annotations remain an MLIR attribute, which
/// [`convert_annotations_to_json`](super::convert_annotations_to_json) converts.
///
/// # Errors
/// Returns the first error in each module, or the first error outside the modules.
pub fn import_circuit(text: &str) -> Result<Circuit, Vec<Diagnostic>> {
    let mut circuit = Circuit::default();
    let mut importer = CircuitImporter::default();
    importer.parse_file(&mut MlirLexer::new(text), &mut circuit).map_err(|error| vec![error])?;

    let headers = importer.modules.par_iter().enumerate();
    let ports = headers.map(|(index, header)| {
        FirrtlModuleImporter::new(
            &circuit.declarations,
            &importer.type_aliases,
            ModuleId::new(index),
            header.create_empty_module(),
        )
        .import_ports(header)
    });
    let ports = collect_results(ports.collect())?;
    let mut tasks = Vec::new();
    for (index, (module, ty, names)) in ports.into_iter().enumerate() {
        circuit.declarations.signatures[index].ports_type = ty;
        let names = names.into_iter().map(|range| MlirToken { start: range.start, text: &text[range] }).collect();
        tasks.push((ModuleId::new(index), module, names));
    }

    // Start with the largest bodies, to balance the load across threads.
    tasks.sort_by_key(|(id, ..)| std::cmp::Reverse(importer.modules[id.index()].body.text.len()));
    let body = |(id, module, names): (ModuleId, Module, Vec<MlirToken<'_>>)| {
        let module_importer = FirrtlModuleImporter::new(&circuit.declarations, &importer.type_aliases, id, module);
        Ok((id, module_importer.import_body(&names, importer.modules[id.index()].body)?))
    };
    let mut modules = collect_results(tasks.into_iter().par_bridge().map(body).collect())?;
    modules.sort_by_key(|&(id, _)| id);
    circuit.modules = modules.into_iter().map(|(_, module)| module).collect();
    let mut errors = DiagnosticSink::default();
    let modules = circuit.modules.values().as_slice().par_iter().enumerate();
    let duplicates = modules
        .map(|(index, module)| duplicates::find_duplicate_names(module, &circuit.declarations.signatures[index].kind));
    for module_errors in duplicates.collect::<Vec<_>>() {
        errors.append(module_errors);
    }
    builder::remove_recursive_instances(&mut circuit, &mut errors);
    errors.into_result(circuit)
}

/// Returns all values of `results`, or all errors if there is one.
fn collect_results<T>(results: Vec<DiagnosticResult<T>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    let mut errors = DiagnosticSink::default();
    let values = results.into_iter().filter_map(|result| errors.report_on_error(result)).collect();
    errors.into_result(values)
}

/// The definition of each type alias, which is parsed on first use.
#[derive(Default)]
pub struct TypeAliasTable<'a>(FxHashMap<&'a str, (MlirToken<'a>, OnceLock<DiagnosticResult<Type>>)>);

impl TypeAliasTable<'_> {
    fn resolve_type(&self, declarations: &CircuitDeclarations, ty: MlirToken<'_>) -> DiagnosticResult<Type> {
        match self.0.get(ty.text) {
            Some((definition, cached)) => cached.get_or_init(|| declarations.parse_mlir_type(*definition)).clone(),
            None => declarations.parse_mlir_type(ty),
        }
    }
}

/// A module whose ports and body have been delimited but not parsed.
#[derive(Default)]
pub struct UnparsedModule<'a> {
    name: MlirToken<'a>,
    ports: MlirToken<'a>,
    /// The `portNames` attribute, which is present if a port name is not a valid SSA name.
    port_names: Vec<String>,
    /// The body region, or an empty token if the module has none.
    body: MlirToken<'a>,
    location: String,
    enabled_layers: Vec<LayerPathAttr>,
    known_layers: Vec<LayerPathAttr>,
}

impl UnparsedModule<'_> {
    fn create_empty_module(&self) -> Module {
        let mut module = Module { source_offset: self.name.start as u64, ..Module::default() };
        module.location = module.strings.add_string(&self.location);
        module
    }
}

/// The circuit-level declarations, whose forward references are resolved after all have been parsed.
#[derive(Default)]
struct CircuitImporter<'a> {
    type_aliases: TypeAliasTable<'a>,
    modules: Vec<UnparsedModule<'a>>,
    domains: Vec<UnparsedDomain<'a>>,
    tests: Vec<UnparsedTest<'a>>,
}

/// The attributes of a `firrtl.domain`.
struct UnparsedDomain<'a> {
    name: MlirToken<'a>,
    fields: MlirToken<'a>,
}

/// The attributes of a `firrtl.formal` or `firrtl.simulation`.
struct UnparsedTest<'a> {
    is_formal: bool,
    symbol: MlirToken<'a>,
    module_symbol: MlirToken<'a>,
    parameters: MlirToken<'a>,
}

fn make_redeclaration_error(name: MlirToken<'_>) -> Diagnostic {
    name.make_error(Code::DuplicateName, format!("duplicate declaration of `{}`", name.text))
        .with_help("rename one of them")
}

impl<'a> CircuitImporter<'a> {
    /// `{alias "=" type} ("module" "{" circuit "}" | circuit)`
    fn parse_file(&mut self, lexer: &mut MlirLexer<'a>, circuit: &mut Circuit) -> DiagnosticResult<()> {
        while lexer.peek_byte() == b'!' {
            let name = lexer.lex_attribute_or_type("an alias")?;
            lexer.expect_literal("=")?;
            let definition = lexer.lex_attribute_or_type("a type")?;
            if self.type_aliases.0.insert(name.text, (definition, OnceLock::new())).is_some() {
                return Err(make_redeclaration_error(name));
            }
        }
        let is_wrapped = lexer.eat_literal("module {");
        self.parse_circuit(lexer, circuit)?;
        lexer.expect_literal(if is_wrapped { "}" } else { "" })?;
        lexer.expect_end()?;
        self.resolve_forward_references(circuit)
    }

    /// `"firrtl.circuit" string ["attributes" dictionary] "{" {declaration} "}" [location]`
    fn parse_circuit(&mut self, lexer: &mut MlirLexer<'a>, circuit: &mut Circuit) -> DiagnosticResult<()> {
        let mut dictionary = AttributeDictionary::default();
        let mut operation = ParsedOperation::default();
        lexer.expect_literal("firrtl.circuit")?;
        let name = lexer.lex_attribute_or_type("a circuit name")?;
        circuit.name = name.parse_as()?;
        dictionary.parse_optional_attributes(lexer)?;
        circuit.declarations.version =
            dictionary.take_attribute::<Option<_>>("fircone.version")?.unwrap_or(super::CURRENT_VERSION);
        if let Some(annotations) = dictionary.take_token("rawAnnotations") {
            annotations.parse_as::<Vec<JsonAttr>>()?;
            circuit.inline_annotation_range =
                Some(annotations.start as u64..(annotations.start + annotations.text.len()) as u64);
        }
        dictionary.expect_empty()?;
        lexer.expect_literal("{")?;
        let mut layer = None;
        loop {
            match (lexer.eat_literal("}"), layer) {
                (true, None) => break,
                (true, Some(inner)) => layer = circuit.declarations.layers[inner].parent,
                _ => self.parse_declaration(lexer, &mut operation, &mut layer, &mut circuit.declarations)?,
            }
        }
        lexer.parse_location(&mut circuit.location)?;
        builder::check_main_module(circuit, name.to_span())
    }

    /// Parses one declaration inside `layer`. A layer declaration opens its region and becomes the new `layer`.
    fn parse_declaration(
        &mut self,
        lexer: &mut MlirLexer<'a>,
        operation: &mut ParsedOperation<'a>,
        layer: &mut Option<LayerId>,
        declarations: &mut CircuitDeclarations,
    ) -> DiagnosticResult<()> {
        let opcode = operation.parse_with_formats(lexer, &CIRCUIT_FORMATS)?;
        let [first, second, third, ..] = operation.attributes;
        let kind = match opcode {
            CircuitOpcode::Layer => {
                operation.dictionary.parse_optional_attributes(lexer).and_then(|()| lexer.expect_literal("{"))?;
                let directory = operation.dictionary.take_attribute::<Option<OutputDirectoryAttr>>("output_file")?;
                let directory =
                    directory.map(|OutputDirectoryAttr(path)| path.strip_suffix('/').unwrap_or(&path).into());
                let SymbolRef(name) = first.parse_as()?;
                let LayerConventionAttr(inline) = second.parse_as()?;
                let added = builder::add_layer(declarations, Layer { name, parent: *layer, inline, directory });
                *layer = Some(added.map_err(|error| error.with_label(first.to_span(), ""))?);
                return operation.dictionary.expect_empty();
            }
            _ if layer.is_some() || opcode == CircuitOpcode::OptionCase => {
                let expected = if layer.is_some() { "`firrtl.layer`" } else { "a circuit-level declaration" };
                let message = format!("expected {expected}, found `{}`", operation.name.text);
                return Err(operation.name.make_error(Code::Syntax, message));
            }
            CircuitOpcode::Option => {
                let mut cases = Vec::new();
                lexer.expect_literal("{")?;
                while !lexer.eat_literal("}") {
                    let SymbolRef(case) =
                        lexer.expect_literal("firrtl.option_case").and_then(|()| SymbolRef::parse(lexer))?;
                    cases.push((case, ()));
                }
                check_distinct_names("case", &cases).map_err(|error| error.with_label(first.to_span(), ""))?;
                let SymbolRef(name) = first.parse_as()?;
                let cases = cases.into_iter().map(|(case, ())| case).collect();
                if declarations.choice_options.insert(name, cases).is_some() {
                    return Err(make_redeclaration_error(first));
                }
                return Ok(());
            }
            CircuitOpcode::Domain => {
                self.domains.push(UnparsedDomain { name: first, fields: second });
                return Ok(());
            }
            CircuitOpcode::Formal | CircuitOpcode::Simulation => {
                let is_formal = opcode == CircuitOpcode::Formal;
                self.tests.push(UnparsedTest { is_formal, symbol: first, module_symbol: second, parameters: third });
                return Ok(());
            }
            CircuitOpcode::ExternalModule => ModuleKind::External(ExternalModule::default(), Vec::new()),
            CircuitOpcode::IntrinsicModule => ModuleKind::Intrinsic(String::new(), Vec::new()),
            CircuitOpcode::Class => ModuleKind::Class,
            CircuitOpcode::ExternalClass => ModuleKind::ExternalClass,
            _ => ModuleKind::Module,
        };
        let is_public = first.text.is_empty();
        first.to_lexer().expect_literal(if is_public { "" } else { "private" })?;
        let mut signature = ModuleSignature { is_public: is_public && !kind.is_class(), ..ModuleSignature::new(kind) };
        self.modules.push(parse_module_header(lexer, second, &mut signature.kind)?);
        let SymbolRef(name) = second.parse_as()?;
        if declarations.signatures.insert(name, signature).is_some() {
            return Err(make_redeclaration_error(second));
        }
        Ok(())
    }

    /// Resolves the types of domain fields, the modules of tests and the layers of modules.
    fn resolve_forward_references(&mut self, circuit: &mut Circuit) -> DiagnosticResult<()> {
        let declarations = &mut circuit.declarations;
        for UnparsedDomain { name, fields } in self.domains.drain(..) {
            let resolve_field = |DomainFieldAttr(name, ty)| {
                Ok((name, self.type_aliases.resolve_type(declarations, MlirToken { text: &ty.0, ..fields })?))
            };
            let named_fields: Vec<_> =
                fields.parse_as::<Vec<_>>()?.into_iter().map(resolve_field).collect::<DiagnosticResult<_>>()?;
            check_distinct_names("field", &named_fields).map_err(|error| error.with_label(fields.to_span(), ""))?;
            if declarations
                .domain_kinds
                .insert(name.parse_as::<SymbolRef>()?.0, named_fields.into_iter().collect())
                .is_some()
            {
                return Err(make_redeclaration_error(name));
            }
        }
        let mut test_names = FxHashSet::default();
        for UnparsedTest { is_formal, symbol, module_symbol, parameters } in self.tests.drain(..) {
            let SymbolRef(name) = symbol.parse_as()?;
            if declarations.find_module(&name).is_some() || !test_names.insert(name.clone()) {
                return Err(make_redeclaration_error(symbol));
            }
            let TestParametersAttr(parameters) = parameters.parse_as()?;
            check_distinct_names("parameter", &parameters).map_err(|error| error.with_label(symbol.to_span(), ""))?;
            let module = declarations.resolve_module_symbol(module_symbol)?;
            builder::check_test_module(declarations, module)
                .map_err(|error| error.with_label(module_symbol.to_span(), ""))?;
            circuit.tests.push(TestDeclaration { name, is_formal, module, parameters });
        }
        for (index, header) in self.modules.iter_mut().enumerate() {
            let resolve_layers = |paths: &mut Vec<_>| {
                paths
                    .drain(..)
                    .map(|path| declarations.resolve_layer_path(path, header.name))
                    .collect::<DiagnosticResult<_>>()
            };
            let enabled_layers = resolve_layers(&mut header.enabled_layers)?;
            let known_layers = resolve_layers(&mut header.known_layers)?;
            let signature = &mut declarations.signatures[index];
            signature.enabled_layers = enabled_layers;
            if let ModuleKind::External(external, _) = &mut signature.kind {
                external.known_layers = known_layers;
            }
        }
        Ok(())
    }
}

/// `[parameters] ports ["attributes" dictionary] [region] [location]`
///
/// Stores the parameters and the attributes of an external or intrinsic module in `kind`.
fn parse_module_header<'a>(
    lexer: &mut MlirLexer<'a>,
    name: MlirToken<'a>,
    kind: &mut ModuleKind,
) -> DiagnosticResult<UnparsedModule<'a>> {
    let mut header = UnparsedModule { name, ..UnparsedModule::default() };
    let mut dictionary = AttributeDictionary::default();
    if let ModuleKind::External(ExternalModule { parameters, .. }, _) | ModuleKind::Intrinsic(_, parameters) = kind {
        *parameters = ParameterList::parse(lexer)?.0;
    }
    header.ports = lexer.lex_attribute_or_type("a parenthesized port list")?;
    dictionary.parse_optional_attributes(lexer)?;
    match kind {
        ModuleKind::External(external, requirements) => {
            external.defname =
                dictionary.take_attribute::<Option<_>>("defname")?.unwrap_or(name.parse_as::<SymbolRef>()?.0);
            external.probe_paths = dictionary.take_attribute::<Vec<_>>("fircone.probe_paths")?.into_iter().collect();
            *requirements = dictionary.take_attribute("externalRequirements")?;
            header.known_layers = dictionary.take_attribute("knownLayers")?;
        }
        ModuleKind::Intrinsic(intrinsic, _) => *intrinsic = dictionary.take_attribute("intrinsic")?,
        ModuleKind::Module | ModuleKind::Class => header.body = lexer.lex_region()?,
        ModuleKind::ExternalClass => {}
    }
    header.port_names = dictionary.take_attribute("portNames")?;
    header.enabled_layers = dictionary.take_attribute("layers")?;
    // As for FIRRTL source, the options and annotations determine whether ports are scalarized.
    dictionary.take_token("convention");
    lexer.parse_location(&mut header.location)?;
    dictionary.expect_empty()?;
    Ok(header)
}
