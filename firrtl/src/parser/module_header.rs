//! Parses the part of a module that other modules depend on: its header line, ports and external definition.

use fircone_base::{DiagnosticSink, ModuleId};
use rustc_hash::FxHashMap;

use super::circuit::{expect_declaration_end, parse_module_line};
use super::lexer::TokenKind;
use super::prescan::DeclarationRange;
use super::statements::is_reference_suffix;
use super::token_cursor::TokenCursor;
use crate::Code;
use crate::builder::{DiagnosticResult, ModuleBuilder};
use crate::ir::{CircuitDeclarations, Module, ModuleKind, ModuleSignature, OpId, Type, TypeTable};

/// A module whose ports are parsed and whose body is not.
pub struct ParsedModuleHeader {
    pub signature: ModuleSignature,
    pub module: Module,
    /// The source offset of the first line of the body.
    pub body_offset: u64,
    pub errors: DiagnosticSink,
}

/// Parses the header of the module `id` from `text`, which includes at least all of its ports.
///
/// After any error, the signature is poisoned and the body is skipped.
pub fn parse_module_header(
    text: DiagnosticResult<&str>,
    module_range: &DeclarationRange,
    declarations: &CircuitDeclarations,
    id: ModuleId,
) -> ParsedModuleHeader {
    let mut header = ParsedModuleHeader {
        signature: declarations[id].clone(),
        module: Module::default(),
        body_offset: module_range.range.end,
        errors: DiagnosticSink::default(),
    };
    let result = text.and_then(|text| {
        let mut tokens = TokenCursor::new(text, module_range.range.start);
        header.parse_signature(&mut tokens, module_range, declarations, id)
    });
    if let Err(error) = result {
        header.errors.report(error);
    }
    if let Some(cause) = header.errors.has_errors() {
        // Without the ports, neither the body nor any instance of the module can be checked.
        header.signature.poisoned = Some(cause);
        header.module = Module::default();
        header.body_offset = module_range.range.end;
    }
    header
}

impl ParsedModuleHeader {
    /// `module_header = module_line modifiers ":" [info] {port} [external_definition]`
    fn parse_signature(
        &mut self,
        tokens: &mut TokenCursor<'_>,
        module_range: &DeclarationRange,
        declarations: &CircuitDeclarations,
        id: ModuleId,
    ) -> DiagnosticResult<()> {
        let start = tokens.get_position();
        let mut module = Module { source_offset: tokens.get_source_offset(start), ..Module::default() };
        let (name, _) = parse_module_line(tokens)?;
        self.parse_modifiers(tokens, declarations)?;
        tokens.apply_comma_rule(declarations.version);
        tokens.expect_token(TokenKind::Colon)?;
        module.location = module.strings.add_string(&tokens.parse_optional_locator().unwrap_or_default());
        tokens.expect_line_end()?;

        let mut builder = ModuleBuilder::new(declarations, id, module);
        let mut associations = Vec::new();
        while matches!(tokens.get_token_text(), "input" | "output")
            && !is_reference_suffix(tokens.get_remaining_bytes())
            && let Some(indent) = tokens.begin_line()
        {
            builder.begin_statement((tokens.get_position() - start) as u32);
            if let Err(error) = parse_port(tokens, declarations, &mut builder, &mut associations) {
                self.errors.report(error);
                tokens.skip_block(indent, |_| {});
            }
        }
        self.signature.ports_type = builder.build_ports_type()?;
        // After an error, a domain's name may be that of a rejected port.
        if !associations.is_empty() && self.errors.has_errors().is_none() {
            resolve_port_domains(tokens, &mut builder, &associations)?;
        }
        self.module = builder.finish_module();

        if matches!(self.signature.kind, ModuleKind::Module | ModuleKind::Class) {
            let line_start = tokens.get_preceding_text().rfind('\n').map_or(0, |end| end + 1);
            self.body_offset = if tokens.token == TokenKind::EndOfInput {
                module_range.ports_end_offset
            } else {
                tokens.get_source_offset(line_start)
            };
            return Ok(());
        }
        self.parse_external_definition(tokens, declarations, name, module_range.indent)?;
        if module_range.ports_end_offset < module_range.range.end {
            let error = tokens.make_error_at(
                name,
                Code::Syntax,
                format!("`{name}` is defined externally, so it cannot contain statements"),
            );
            return Err(error.with_help("declare it as a `module`, or remove the statements"));
        }
        expect_declaration_end(tokens)
    }

    /// `modifiers = {("enablelayer" | "knownlayer") layer_path {"," layer_path} | "requires" string {"," string}}`
    fn parse_modifiers(
        &mut self,
        tokens: &mut TokenCursor<'_>,
        declarations: &CircuitDeclarations,
    ) -> DiagnosticResult<()> {
        let mut keyword = "";
        loop {
            if keyword.is_empty() || !tokens.eat_token(TokenKind::Comma) {
                keyword = tokens.get_token_text();
                let is_external = matches!(self.signature.kind, ModuleKind::External(..));
                let has_modifier = tokens.eat_keyword("enablelayer")
                    || is_external && (tokens.eat_keyword("knownlayer") || tokens.eat_keyword("requires"));
                if !has_modifier {
                    return Ok(());
                }
            }
            match (keyword, &mut self.signature.kind) {
                ("knownlayer", ModuleKind::External(external, _)) => {
                    external.known_layers.push(tokens.parse_layer_path(declarations)?)
                }
                ("requires", ModuleKind::External(_, requirements)) => requirements.push(tokens.parse_string()?.into()),
                _ => self.signature.enabled_layers.push(tokens.parse_layer_path(declarations)?),
            }
        }
    }

    /// `external_definition = [("defname" | "intrinsic") "=" id] {"parameter" id "=" parameter_value} {probe_path}`
    fn parse_external_definition(
        &mut self,
        tokens: &mut TokenCursor<'_>,
        declarations: &CircuitDeclarations,
        name: &str,
        indent: u32,
    ) -> DiagnosticResult<()> {
        let (keyword, definition, parameters) = match &mut self.signature.kind {
            ModuleKind::External(external, _) => ("defname", &mut external.defname, &mut external.parameters),
            ModuleKind::Intrinsic(intrinsic, parameters) => ("intrinsic", intrinsic, parameters),
            _ => return Ok(()),
        };
        let mut definition_name = None;
        let mut named_values = Vec::new();
        let mut probe_paths = Vec::new();
        while tokens.begin_nested_line(indent).is_some() {
            if keyword == "defname" && tokens.eat_keyword("ref") {
                probe_paths.push(parse_probe_path(tokens, &declarations.types, self.signature.ports_type)?);
            } else if tokens.parse_keyword_value(&[(keyword, true), ("parameter", false)])? {
                tokens.expect_token(TokenKind::Equals)?;
                definition_name = Some(tokens.parse_identifier("a name")?);
            } else {
                named_values.push(tokens.parse_named_value(TokenCursor::parse_parameter_value)?);
            }
            tokens.parse_optional_locator();
        }
        if definition_name.is_none() && keyword == "intrinsic" {
            let error =
                tokens.make_error_at(name, Code::Intrinsic, format!("intrinsic module `{name}` has no intrinsic name"));
            return Err(error.with_help("add a line `intrinsic = NAME` after its ports"));
        }
        *parameters = tokens.check_unique_names(named_values)?;
        *definition = definition_name.unwrap_or(name).into();
        if let ModuleKind::External(external, _) = &mut self.signature.kind {
            external.probe_paths = tokens.check_unique_names(probe_paths)?.into_iter().collect();
        }
        Ok(())
    }
}

/// `probe_path = "ref" id "is" string`, after the keyword. Returns the name of a port in `ports_type`, and its path.
fn parse_probe_path<'a>(
    tokens: &mut TokenCursor<'a>,
    types: &TypeTable,
    ports_type: Type,
) -> DiagnosticResult<(&'a str, String)> {
    let name = tokens.parse_identifier("the name of a port")?;
    let port = types.get_fields(ports_type).and_then(|ports| ports.get(name));
    let probe = port.and_then(|port| types.as_probe(port.ty));
    if probe.is_none_or(|(target, ..)| target.ground_kind().is_none()) {
        let message = format!("`ref` expects a port that is a probe of a ground type, found `{name}`");
        let error = tokens.make_error_at(name, Code::Unsupported, message);
        return Err(error.with_help("declare one probe port for each signal"));
    }
    tokens.expect_keyword("is")?;
    Ok((name, tokens.parse_string()?.into()))
}

/// `port = ("input" | "output") field_name ":" type ["domains" "[" id {"," id} "]"] [info]`
///
/// Appends the port and the names of its domains, if it has any, to `associations`.
fn parse_port<'a>(
    tokens: &mut TokenCursor<'a>,
    declarations: &CircuitDeclarations,
    builder: &mut ModuleBuilder<'_>,
    associations: &mut Vec<(OpId, Vec<&'a str>)>,
) -> DiagnosticResult<()> {
    let is_input = tokens.expect_token(TokenKind::Identifier)? == "input";
    builder.set_name(tokens.parse_field_name()?);
    tokens.expect_token(TokenKind::Colon)?;
    let port = builder.build_port(is_input, tokens.parse_type(declarations)?)?;
    if tokens.begin_domain_list()? {
        let names =
            tokens.parse_list(TokenKind::CloseBracket, |tokens| tokens.parse_identifier("the name of a domain"))?;
        associations.push((port, names));
    }
    if let Some(location) = tokens.parse_optional_locator() {
        builder.set_location(&location);
    }
    tokens.expect_line_end()
}

/// Associates each port in `associations` with the ports that it names, which may be declared after it.
fn resolve_port_domains(
    tokens: &TokenCursor<'_>,
    builder: &mut ModuleBuilder<'_>,
    associations: &[(OpId, Vec<&str>)],
) -> DiagnosticResult<()> {
    let module = builder.module();
    let ports: FxHashMap<String, OpId> = module.iter_ports().map(|port| (module.get_name(port).into(), port)).collect();
    let find_port = |&name: &&str| {
        let make_error = || tokens.make_unknown_name_error("domain", name, ports.keys().map(String::as_str).collect());
        ports.get(name).copied().ok_or_else(make_error)
    };
    for (port, names) in associations {
        builder.associate_domains(*port, names.iter().map(find_port).collect::<DiagnosticResult<_>>()?)?;
    }
    Ok(())
}
