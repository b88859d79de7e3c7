//! Parses types, and references to layers, domains and modules.

use fircone_base::{Candidates, Diagnostic, ModuleId};
use fircone_hw::{LayerId, MAX_WIDTH};
use smallvec::SmallVec;

use super::lexer::TokenKind;
use super::token_cursor::TokenCursor;
use crate::Code;
use crate::builder::{self, DiagnosticResult, convert_type_error};
use crate::ir::{
    CircuitDeclarations, EnumVariant, FieldDeclaration, GroundKind, MAX_LEAF_COUNT, MAX_TYPE_DEPTH, Namespace,
    PropertyType, Type, TypeError,
};

/// The keywords that can start a type.
pub const TYPE_KEYWORDS: [&str; 19] = [
    "UInt",
    "SInt",
    "Analog",
    "Clock",
    "Reset",
    "AsyncReset",
    "Probe",
    "RWProbe",
    "Integer",
    "String",
    "Bool",
    "Double",
    "Path",
    "AnyRef",
    "List",
    "Inst",
    "Domain",
    "const",
    "flip",
];

impl<'a> TokenCursor<'a> {
    /// `type`
    pub fn parse_type(&mut self, declarations: &CircuitDeclarations) -> DiagnosticResult<Type> {
        TypeParser { tokens: self, declarations, depth: 0 }.parse_type(false).map(|(ty, _)| ty)
    }

    /// `memory_type = type "[" int "]"`
    ///
    /// Returns the element type and the depth of a `cmem` or `smem`.
    pub fn parse_memory_type(&mut self, declarations: &CircuitDeclarations) -> DiagnosticResult<(Type, u64)> {
        let (ty, depth) = TypeParser { tokens: self, declarations, depth: 0 }.parse_type(true)?;
        Ok((ty, depth.ok_or_else(|| self.make_unexpected_token_error("the depth of the memory in brackets"))?))
    }

    /// `["<" int ">"]`
    pub fn parse_optional_width(&mut self) -> DiagnosticResult<Option<u32>> {
        if !self.eat_token(TokenKind::OpenAngle) {
            return Ok(None);
        }
        let width = self.parse_bounded_integer("a width", MAX_WIDTH.into())?;
        self.expect_token(TokenKind::CloseAngle)?;
        Ok(Some(width as u32))
    }

    /// `layer_path = id {"." id}`
    pub fn parse_layer_path(&mut self, declarations: &CircuitDeclarations) -> DiagnosticResult<LayerId> {
        let mut parent = None;
        loop {
            let name = self.parse_identifier("the name of a layer")?;
            let Some(layer) = declarations.find_layer(parent, name) else {
                return Err(self.make_unknown_name_error("layer", name, declarations.get_layer_candidates(parent)));
            };
            if !self.eat_token(TokenKind::Dot) {
                return Ok(layer);
            }
            parent = Some(layer);
        }
    }

    /// `"of" id`, after `"Domain"` or `"domain" id`.
    pub fn parse_domain_type(&mut self, declarations: &CircuitDeclarations) -> DiagnosticResult<Type> {
        self.expect_keyword("of")?;
        let name = self.parse_identifier("the name of a domain kind")?;
        if !declarations.domain_kinds.contains_key(name) {
            let names = declarations.domain_kinds.keys().map(String::as_str);
            return Err(self.make_unknown_name_error(
                "domain",
                name,
                declarations.candidates.get_or_collect(Namespace::Domains, names),
            ));
        }
        declarations.types.intern_domain(name).map_err(convert_type_error)
    }

    /// `["domains" "["]`, the start of a list of domains. Returns `true` if the list is present.
    pub fn begin_domain_list(&mut self) -> DiagnosticResult<bool> {
        let is_present = self.eat_keyword("domains");
        if is_present {
            self.expect_token(TokenKind::OpenBracket)?;
        }
        Ok(is_present)
    }

    /// `id`, resolved to a module or class. `expected_kind` names which of the two in a diagnostic.
    pub fn parse_module_reference(
        &mut self,
        declarations: &CircuitDeclarations,
        expected_kind: &str,
    ) -> DiagnosticResult<ModuleId> {
        let name = self.parse_identifier("a name")?;
        declarations
            .find_module(name)
            .ok_or_else(|| self.make_unknown_name_error(expected_kind, name, declarations.get_module_candidates()))
    }

    /// Creates the error for an undeclared `name` of the given `kind`, with a spelling suggestion from `candidates`.
    #[cold]
    pub fn make_unknown_name_error(&self, kind: &str, name: &str, candidates: Candidates) -> Diagnostic {
        let error = self.make_error_at(name, Code::UnknownName, format!("unknown {kind} `{name}`"));
        error.with_help("declare it, or correct the name").suggest_from(name, candidates)
    }
}

struct TypeParser<'p, 'a> {
    tokens: &'p mut TokenCursor<'a>,
    declarations: &'p CircuitDeclarations,
    depth: u32,
}

impl TypeParser<'_, '_> {
    /// `type = ["const"] primary_type {"[" int "]"}`
    ///
    /// If `is_memory` is set, the last length is returned separately as the memory depth.
    fn parse_type(&mut self, is_memory: bool) -> DiagnosticResult<(Type, Option<u64>)> {
        let start = self.tokens.get_position();
        let types = &self.declarations.types;
        let is_const = self.tokens.get_token_text() == "const" && self.tokens.eat_token(TokenKind::Identifier);
        let mut ty = self.parse_primary_type()?;
        while self.tokens.eat_token(TokenKind::OpenBracket) {
            let length = self.tokens.parse_bounded_integer("a length", u64::MAX)?;
            self.tokens.expect_token(TokenKind::CloseBracket)?;
            if is_memory && self.tokens.token != TokenKind::OpenBracket {
                return Ok((ty.with_const(is_const || ty.is_const()), Some(length)));
            }
            let vector = types.intern_vector(ty, length.min(u64::from(MAX_LEAF_COUNT) + 1) as u32);
            ty = self.tokens.set_error_span_since(start, vector.map_err(convert_type_error))?;
        }
        if is_const {
            ty = self.tokens.set_error_span_since(start, builder::build_const_type(types, ty))?;
        }
        Ok((ty, None))
    }

    /// `type`, one nesting level deeper.
    fn parse_nested_type(&mut self) -> DiagnosticResult<Type> {
        if self.depth == MAX_TYPE_DEPTH {
            return Err(self
                .tokens
                .set_error_span(self.tokens.get_token_text(), convert_type_error(TypeError::TooDeep)));
        }
        self.depth += 1;
        let (ty, _) = self.parse_type(false)?;
        self.depth -= 1;
        Ok(ty)
    }

    /// `primary_type = bundle_type | enum_type | ("UInt" | "SInt" | "Analog") ["<" int ">"] | "Clock" | "Reset" |
    /// "AsyncReset" | named_type`
    fn parse_primary_type(&mut self) -> DiagnosticResult<Type> {
        let start = self.tokens.get_position();
        if self.tokens.eat_token(TokenKind::OpenBrace) {
            return self.parse_bundle_type(start);
        }
        if self.tokens.eat_token(TokenKind::OpenEnum) {
            return self.parse_enum_type(start);
        }
        Ok(match self.tokens.parse_identifier("a type")? {
            "UInt" => Type::new_ground(GroundKind::UInt, self.tokens.parse_optional_width()?),
            "SInt" => Type::new_ground(GroundKind::SInt, self.tokens.parse_optional_width()?),
            "Analog" => Type::new_ground(GroundKind::Analog, self.tokens.parse_optional_width()?),
            "Clock" => Type::CLOCK,
            "Reset" => Type::RESET,
            "AsyncReset" => Type::ASYNC_RESET,
            type_name => self.parse_named_type(start, type_name)?,
        })
    }

    /// `bundle_type = "{" {["flip"] field_name ":" type [","]} "}"`, after the `{`.
    fn parse_bundle_type(&mut self, start: usize) -> DiagnosticResult<Type> {
        let mut fields = SmallVec::<[FieldDeclaration<'_>; 16]>::new();
        while self.tokens.advance_to_list_item(TokenKind::CloseBrace)? {
            let mut name = self.tokens.parse_field_name()?;
            let is_flipped = name == "flip" && self.tokens.token != TokenKind::Colon;
            if is_flipped {
                name = self.tokens.parse_field_name()?;
            }
            self.tokens.expect_token(TokenKind::Colon)?;
            fields.push((name, is_flipped, self.parse_nested_type()?));
        }
        self.declarations.types.intern_bundle(&fields).map_err(|error| match error {
            TypeError::DuplicateField(index) => {
                let name = fields[index].0;
                let first = fields.iter().map(|field| field.0).find(|&other| other == name).unwrap_or(name);
                builder::make_duplicate_name_error(name, self.tokens.get_span(name), self.tokens.get_span(first))
            }
            _ => self.tokens.set_error_span(self.tokens.get_text_since(start), convert_type_error(error)),
        })
    }

    /// `enum_type = "{|" {field_name ["=" int] [":" type] [","]} "|}"`, after the `{|`.
    fn parse_enum_type(&mut self, start: usize) -> DiagnosticResult<Type> {
        let mut variants: Vec<EnumVariant> = Vec::new();
        while self.tokens.advance_to_list_item(TokenKind::CloseEnum)? {
            let name = self.tokens.parse_field_name()?.into();
            let default_tag = variants.last().map_or(0, |last| last.tag + 1);
            let tag = if self.tokens.eat_token(TokenKind::Equals) {
                self.tokens.parse_bounded_integer("a tag", u64::MAX >> 1)?
            } else {
                default_tag
            };
            let ty = if self.tokens.eat_token(TokenKind::Colon) { self.parse_nested_type()? } else { Type::UNIT };
            variants.push(EnumVariant { name, tag, ty });
        }
        self.tokens.set_error_span_since(start, builder::build_enum_type(&self.declarations.types, variants))
    }

    /// `named_type = id | probe_type | property_type | "Domain" "of" id`, after the first token, `type_name`.
    fn parse_named_type(&mut self, start: usize, type_name: &str) -> DiagnosticResult<Type> {
        let declarations = self.declarations;
        let types = &self.declarations.types;
        if let Some(&ty) = declarations.type_aliases.get(type_name) {
            return Ok(ty);
        }
        let property = match type_name {
            "Probe" => return self.parse_probe_type(start, false),
            "RWProbe" => return self.parse_probe_type(start, true),
            "Domain" => return self.tokens.parse_domain_type(declarations),
            "Integer" => PropertyType::Integer,
            "String" => PropertyType::String,
            "Bool" => PropertyType::Bool,
            "Double" => PropertyType::Double,
            "Path" => PropertyType::Path,
            "AnyRef" => PropertyType::AnyRef,
            "List" => self.parse_list_type(start)?,
            "Inst" => self.parse_object_type(start)?,
            "Fixed" | "Interval" => {
                let error = self.tokens.make_error_at(
                    type_name,
                    Code::Unsupported,
                    format!("the `{type_name}` type was removed in FIRRTL 2.0.0, and is not supported"),
                );
                return Err(
                    error.with_help("use `SInt` and track the binary point, as Chisel's `fixedpoint` library does")
                );
            }
            _ => {
                let names = declarations.type_aliases.keys().map(String::as_str).chain(TYPE_KEYWORDS);
                return Err(self.tokens.make_unknown_name_error(
                    "type",
                    type_name,
                    self.declarations.candidates.get_or_collect(Namespace::Types, names),
                ));
            }
        };
        self.tokens.set_error_span_since(start, types.intern_property(property).map_err(convert_type_error))
    }

    /// `probe_type = ("Probe" | "RWProbe") "<" type ["," layer_path] ">"`, after the keyword.
    fn parse_probe_type(&mut self, start: usize, is_writable: bool) -> DiagnosticResult<Type> {
        self.tokens.expect_token(TokenKind::OpenAngle)?;
        let target = self.parse_nested_type()?;
        let layer = if self.tokens.advance_to_optional_item(TokenKind::CloseAngle) {
            Some(self.tokens.parse_layer_path(self.declarations)?)
        } else {
            None
        };
        self.tokens.expect_token(TokenKind::CloseAngle)?;
        let result = builder::build_probe_type(&self.declarations.types, target, is_writable, layer);
        self.tokens.set_error_span_since(start, result)
    }

    /// `"List" "<" type ">"`, after the keyword.
    fn parse_list_type(&mut self, start: usize) -> DiagnosticResult<PropertyType> {
        self.tokens.expect_token(TokenKind::OpenAngle)?;
        let element = self.parse_nested_type()?;
        self.tokens.expect_token(TokenKind::CloseAngle)?;
        if self.declarations.types.as_property(element).is_none() {
            let error = self.make_property_type_error(start);
            return Err(error.with_help("the element type of a `List` must be a property; use a vector for hardware"));
        }
        Ok(PropertyType::List(element))
    }

    /// `"Inst" "<" id ">"`, after the keyword.
    fn parse_object_type(&mut self, start: usize) -> DiagnosticResult<PropertyType> {
        self.tokens.expect_token(TokenKind::OpenAngle)?;
        let class = self.tokens.parse_module_reference(self.declarations, "class")?;
        self.tokens.expect_token(TokenKind::CloseAngle)?;
        if !self.declarations[class].kind.is_class() {
            return Err(self.make_property_type_error(start).with_help("`Inst` takes the name of a class"));
        }
        Ok(PropertyType::Object(class))
    }

    fn make_property_type_error(&self, start: usize) -> Diagnostic {
        self.tokens.make_error_at(self.tokens.get_text_since(start), Code::IllegalType, "invalid property type")
    }
}
