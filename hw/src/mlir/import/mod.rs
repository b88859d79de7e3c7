//! Imports HW IR from MLIR: one sequential pass parses the module headers, and then the bodies are parsed in parallel.

mod body;
mod cells;
mod statement;

use std::sync::{LazyLock, OnceLock};

use cranelift_entity::EntityRef;
use fircone_base::mlir::{
    AttributeDictionary, FormatTable, MlirLexer, MlirToken, ParsedOperation, SymbolRef, make_unsupported_error,
};
use fircone_base::{Candidates, Code, Diagnostic, DiagnosticSink, Span};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::attributes::{AggregatePortAttr, IntegerType, ProbePortAttr};
use super::op_formats::{CoreTopLevelOp, FILE_PACKAGE, GUARD_MACROS, format_guard_definition};
use super::requests::{parse_black_boxes, parse_requests};
use crate::legality::check_layer;
use crate::validate::semantics::check_design;
use crate::{
    AggregatePort, Design, Direction, ExternalModule, IrStage, Layer, LayerId, Module, ModuleAttributes, ModuleId,
    Origin, Port, ProbePort, Value, format_layer_path,
};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

static TOP_LEVEL_FORMATS: LazyLock<FormatTable<CoreTopLevelOp>> =
    LazyLock::new(|| CoreTopLevelOp::FORMATS.iter().copied().collect());

/// Parses and verifies the design in `text`, and returns it with its recorded IR stage.
///
/// # Errors
/// Returns the first top-level error, or else the first error in each module body, or else the errors of the legality
/// checks.
pub fn import_design(text: &str) -> Result<(Design, IrStage), Vec<Diagnostic>> {
    let mut design_importer = DesignImporter::default();
    let stage = design_importer.import_top_level(&mut MlirLexer::new(text)).map_err(|error| vec![error])?;
    let bodies =
        design_importer.headers.par_iter().zip(design_importer.design.modules.values().as_slice()).with_max_len(1);
    let bodies: Vec<_> =
        bodies.map(|(header, module)| body::import_module_body(&design_importer, header, module.clone())).collect();
    let mut node_offsets = Vec::new();
    let mut errors = DiagnosticSink::default();
    for (module, body) in design_importer.design.modules.values_mut().zip(bodies) {
        match body {
            Ok((imported, offsets)) => {
                *module = imported;
                node_offsets.push(offsets);
            }
            Err(error) => _ = errors.report(error),
        }
    }
    if errors.has_errors().is_none() {
        let get_span = |module: ModuleId, value: Option<Value>| match value {
            Some(value) => Span::from_statement_start(node_offsets[module.index()][value.index()] as u64),
            None => design_importer.headers[module.index()].name.to_span(),
        };
        errors.append(check_design(&design_importer.design, stage, &get_span));
    }
    errors.into_result((design_importer.design, stage))
}

/// The design with only its module headers, and the symbol tables that the bodies refer to.
#[derive(Default)]
struct DesignImporter<'a> {
    design: Design,
    headers: Vec<CoreModuleHeader<'a>>,
    modules: FxHashMap<String, ModuleId>,
    layers: FxHashMap<String, LayerId>,
    /// The module names for spelling suggestions.
    module_candidates: OnceLock<Candidates>,
}

/// The tokens of a module header that are needed to import the body.
#[derive(Default)]
struct CoreModuleHeader<'a> {
    name: MlirToken<'a>,
    /// The SSA name of each port; empty for an output.
    ports: Vec<MlirToken<'a>>,
    /// The SSA name of each probe port's value.
    probe_values: Vec<String>,
    /// The `fircone.probes` attribute, which errors in `probe_values` point at.
    probes_attribute: MlirToken<'a>,
    body: Option<MlirToken<'a>>,
}

impl<'a> DesignImporter<'a> {
    /// Parses `"module" ["attributes" dictionary] "{" {declaration} "}" | {declaration}`.
    fn import_top_level(&mut self, lexer: &mut MlirLexer<'a>) -> Result<IrStage> {
        let is_wrapped = lexer.eat_literal("module");
        let mut dictionary = AttributeDictionary::default();
        if is_wrapped {
            dictionary.parse_optional_attributes(lexer)?;
            lexer.expect_literal("{")?;
        }
        self.design.name = dictionary.take_attribute("fircone.name")?;
        if let Some(layers) = dictionary.take_token("fircone.layers") {
            self.import_layers(layers)?;
        }
        let stage = if dictionary.take_attribute("fircone.optimised")? { IrStage::Canonical } else { IrStage::Raw };
        let mut operation = ParsedOperation::default();
        while !(if is_wrapped { lexer.eat_literal("}") } else { lexer.expect_end().is_ok() }) {
            self.import_top_level_op(lexer, &mut operation)?;
        }
        lexer.expect_end()?;
        if self.design.name.is_empty() {
            let mut public = self.design.modules.values().filter(|module| module.public && module.external.is_none());
            self.design.name = public.next_back().map(|module| module.name.clone()).unwrap_or_default();
        }
        let main_module = self.modules.get(&self.design.name).copied();
        self.design.requests =
            parse_requests(&mut dictionary, main_module, &|name, token| self.resolve_module(name, token))?;
        self.design.black_boxes = parse_black_boxes(&mut dictionary, &|name| self.modules.get(name).copied())?;
        dictionary.expect_empty()?;
        Ok(stage)
    }

    /// Adds the layers in the `fircone.layers` attribute `token` to the design.
    fn import_layers(&mut self, token: MlirToken<'a>) -> Result<()> {
        for layer in token.parse_as::<Vec<Layer>>()? {
            if layer.parent.is_some_and(|parent| !self.design.layers.is_valid(parent)) {
                return Err(
                    token.make_error(Code::Layer, format!("layer `{}` must be declared after its parent", layer.name))
                );
            }
            check_layer(&self.design.layers, &layer).map_err(|error| error.with_label(token.to_span(), ""))?;
            let id = self.design.layers.push(layer);
            let path = format_layer_path(&self.design.layers, id, ".");
            if self.layers.insert(path.clone(), id).is_some() {
                return Err(token.make_error(Code::DuplicateName, format!("layer `{path}` is declared twice")));
            }
        }
        Ok(())
    }

    /// Parses one top-level operation. Only modules are kept: the rest exist for CIRCT, and the exporter regenerates
    /// them.
    fn import_top_level_op(&mut self, lexer: &mut MlirLexer<'a>, operation: &mut ParsedOperation<'a>) -> Result<()> {
        match operation.parse_with_formats(lexer, &TOP_LEVEL_FORMATS)? {
            kind @ (CoreTopLevelOp::Module | CoreTopLevelOp::External) => {
                self.import_module_header(lexer, operation, kind)?
            }
            CoreTopLevelOp::Macro | CoreTopLevelOp::Path => {}
            CoreTopLevelOp::Function => {
                lexer.lex_attribute_or_type("a signature")?;
                AttributeDictionary::default().parse_optional_attributes(lexer)?;
            }
            CoreTopLevelOp::Verbatim => {
                let text: String = operation.attributes[0].parse_as()?;
                if text != FILE_PACKAGE && GUARD_MACROS.iter().all(|guard| text != format_guard_definition(guard)) {
                    return Err(make_unsupported_error("verbatim Verilog", operation.attributes[0]));
                }
            }
        }
        operation.expect_result_count(0)
    }

    /// Parses `[parameters] "(" [port {"," port}] ")" ["attributes" dictionary] [region] [location]`.
    fn import_module_header(
        &mut self,
        lexer: &mut MlirLexer<'a>,
        operation: &mut ParsedOperation<'a>,
        kind: CoreTopLevelOp,
    ) -> Result<()> {
        let ParsedOperation { attributes: [visibility, symbol, ..], dictionary, location, .. } = operation;
        let SymbolRef(name) = symbol.parse_as()?;
        if self.modules.insert(name.clone(), self.design.modules.next_key()).is_some() {
            return Err(symbol.make_error(Code::DuplicateName, format!("module `{name}` is defined twice")));
        }
        let public = visibility.text.is_empty();
        visibility.to_lexer().expect_literal(if public { "" } else { "private" })?;
        let mut module = Module { name, public, declaration: Some(symbol.to_span()), ..Module::default() };
        let mut header = CoreModuleHeader { name: *symbol, ..CoreModuleHeader::default() };
        if kind == CoreTopLevelOp::External && lexer.peek_byte() == b'<' {
            lexer.lex_attribute_or_type("parameters")?;
        }
        lexer.parse_delimited_list(["(", ")"], |lexer| {
            import_port(lexer, &mut module, location).map(|value| header.ports.push(value))
        })?;
        dictionary.parse_optional_attributes(lexer)?;
        if kind == CoreTopLevelOp::External {
            let defname = dictionary.take_attribute::<Option<_>>("verilogName")?.unwrap_or_else(|| module.name.clone());
            let layer_names: Vec<String> = dictionary.take_attribute("fircone.known_layers")?;
            let known_layers = layer_names
                .iter()
                .filter_map(|name| self.resolve_layer(name, *symbol).transpose())
                .collect::<Result<_>>()?;
            module.external = Some(ExternalModule {
                defname,
                parameters: dictionary.take_attribute("fircone.parameters")?,
                known_layers,
                probe_paths: dictionary.take_attribute::<Vec<_>>("fircone.probe_paths")?.into_iter().collect(),
            });
        } else {
            header.body = Some(lexer.lex_region()?);
        }
        module.attributes = ModuleAttributes {
            inline: dictionary.take_attribute("fircone.inline")?,
            flatten: dictionary.take_attribute("fircone.flatten")?,
            output_directory: dictionary.take_attribute("fircone.directory")?,
            sv_attributes: dictionary.take_attribute("fircone.attributes")?,
        };
        for AggregatePortAttr { name, ports, ty } in dictionary.take_attribute::<Vec<_>>("fircone.groups")? {
            module.aggregate_ports.push(AggregatePort { name: module.texts.add_string(&name), ports, ty });
        }
        if let Some(probes) = dictionary.take_token("fircone.probes") {
            header.probes_attribute = probes;
            for ProbePortAttr { name, width, layer, value } in probes.parse_as::<Vec<_>>()? {
                let name = module.texts.add_string(&name);
                let layer = self.resolve_layer(&layer, probes)?;
                module.probes.push(ProbePort { name, width, value: None.into(), layer });
                header.probe_values.push(value);
            }
        }
        lexer.parse_location(location)?;
        module.location = module.texts.add_string(location);
        self.design.modules.push(module);
        self.headers.push(header);
        dictionary.expect_empty()
    }

    /// Returns the layer with the dotted path `name`, or `None` if `name` is empty. An error points at `token`.
    fn resolve_layer(&self, name: &str, token: MlirToken<'_>) -> Result<Option<LayerId>> {
        let make_unknown_error = || token.make_error(Code::UnknownName, format!("the design has no layer `{name}`"));
        if name.is_empty() {
            Ok(None)
        } else {
            self.layers.get(name).map(|&id| Some(id)).ok_or_else(make_unknown_error)
        }
    }

    fn resolve_module(&self, name: &str, token: MlirToken<'_>) -> Result<ModuleId> {
        let make_unknown_error = || token.make_error(Code::UnknownName, format!("the design has no module `{name}`"));
        self.modules.get(name).copied().ok_or_else(|| {
            let candidates = self.module_candidates.get_or_init(|| self.modules.keys().map(String::as_str).collect());
            make_unknown_error().suggest_from(name, candidates.clone())
        })
    }
}

/// Parses `("out" name | ("in" | "inout") value [name]) ":" type [dictionary] [location]`, adds the port to `module`,
/// and returns its SSA name. `location` is scratch space.
fn import_port<'a>(lexer: &mut MlirLexer<'a>, module: &mut Module, location: &mut String) -> Result<MlirToken<'a>> {
    let direction = lexer.lex_word().parse_as()?;
    let value = if direction == Direction::Output { MlirToken::default() } else { lexer.lex_value_name()? };
    let name =
        if lexer.peek_byte() == b':' && !value.text.is_empty() { value.text[1..].into() } else { lexer.parse_key()? };
    lexer.expect_literal(":")?;
    let IntegerType(width) = lexer.lex_attribute_or_type("a type")?.parse_as()?;
    let mut dictionary = AttributeDictionary::default();
    if lexer.peek_byte() == b'{' {
        dictionary.parse_entries(lexer)?;
    }
    lexer.parse_location(location)?;
    let origin = Origin { name: module.texts.add_string(&name), location: module.texts.add_string(location) };
    let keep = dictionary.take_attribute("fircone.keep")?;
    let keep_declaration = dictionary.take_attribute("fircone.keep_declaration")?;
    let symbol = dictionary.take_attribute::<Option<_>>("fircone.symbol")?.into();
    module.ports.push(Port { origin, direction, width, value: None.into(), keep, keep_declaration, symbol });
    dictionary.expect_empty()?;
    Ok(value)
}
