//! Prints and parses FIRRTL types in CIRCT's syntax.

use fircone_base::mlir::{AttributeKey, MlirLexer, MlirToken, Parse, Print, SymbolRef, make_unsupported_error};
use fircone_base::{Diagnostic, ModuleId};
use fircone_hw::{LayerId, MAX_WIDTH, iter_enclosing_layers};

use super::op_formats::LayerPathAttr;
use crate::Code;
use crate::builder::{DiagnosticResult, build_const_type, build_enum_type, build_probe_type, convert_type_error};
use crate::ir::{CircuitDeclarations, EnumVariant, GroundKind, PropertyType, RecursiveTypeProperties, Type, TypeData};

const GROUND_TYPE_MNEMONICS: [(&str, GroundKind); 6] = [
    ("uint", GroundKind::UInt),
    ("sint", GroundKind::SInt),
    ("clock", GroundKind::Clock),
    ("reset", GroundKind::Reset),
    ("asyncreset", GroundKind::AsyncReset),
    ("analog", GroundKind::Analog),
];

const PROPERTY_TYPE_MNEMONICS: [(&str, PropertyType); 6] = [
    ("integer", PropertyType::Integer),
    ("string", PropertyType::String),
    ("bool", PropertyType::Bool),
    ("double", PropertyType::Double),
    ("path", PropertyType::Path),
    ("anyref", PropertyType::AnyRef),
];

fn find_mnemonic<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|entry| entry.1 == value).map_or("", |entry| entry.0)
}

fn has_width(kind: GroundKind) -> bool {
    matches!(kind, GroundKind::UInt | GroundKind::SInt | GroundKind::Analog)
}

impl CircuitDeclarations {
    /// Appends `ty` to `out`, with the `!firrtl.` prefix and without aliases.
    pub(super) fn print_mlir_type(&self, ty: Type, out: &mut String) {
        out.push_str("!firrtl.");
        self.print_nested_type(ty, out, &mut Vec::new());
    }

    /// Appends `ty` to `out` without the dialect prefix.
    ///
    /// `class_stack` holds the classes whose ports are being printed, since a class may have a port of its own type.
    fn print_nested_type(&self, ty: Type, out: &mut String, class_stack: &mut Vec<ModuleId>) {
        let get_separator = |index: usize| if index > 0 { ", " } else { "" };
        let open_prefix = if self.types.get_recursive_properties(ty).has_any(RecursiveTypeProperties::NON_HARDWARE) {
            "open"
        } else {
            ""
        };
        out.push_str(if ty.is_const() { "const." } else { "" });
        match self.types.get_type_data(ty) {
            None => {
                let kind = ty.ground_kind().unwrap_or(GroundKind::UInt);
                out.push_str(find_mnemonic(&GROUND_TYPE_MNEMONICS, kind));
                if !has_width(kind) {
                    return;
                }
                let Some(width) = ty.width() else { return };
                out.push('<');
                width.print(out);
            }
            Some(&TypeData::Vector { element, length }) => {
                out.extend([open_prefix, "vector<"]);
                self.print_nested_type(element, out, class_stack);
                out.push_str(", ");
                length.print(out);
            }
            Some(TypeData::Bundle(fields)) => {
                out.extend([open_prefix, "bundle<"]);
                for (index, (name, field)) in fields.iter().enumerate() {
                    out.push_str(get_separator(index));
                    AttributeKey(name).print(out);
                    out.push_str(if field.is_flipped { " flip: " } else { ": " });
                    self.print_nested_type(field.ty, out, class_stack);
                }
            }
            Some(TypeData::Enum(variants)) => {
                out.push_str("enum<");
                for (index, EnumVariant { name, tag, ty }) in variants.iter().enumerate() {
                    out.push_str(get_separator(index));
                    AttributeKey(name).print(out);
                    format_args!(" = {tag}: ").print(out);
                    self.print_nested_type(*ty, out, class_stack);
                }
            }
            Some(&TypeData::Probe { target, is_forceable, layer }) => {
                out.push_str(if is_forceable { "rwprobe<" } else { "probe<" });
                self.print_nested_type(target, out, class_stack);
                if let Some(layer) = layer {
                    out.push_str(", ");
                    self.get_layer_path(layer).print(out);
                }
            }
            Some(&TypeData::Property(PropertyType::List(element))) => {
                out.push_str("list<");
                self.print_nested_type(element, out, class_stack);
            }
            Some(&TypeData::Property(PropertyType::Object(class))) => {
                out.push_str("class<");
                self.print_class_type(class, out, class_stack);
            }
            Some(&TypeData::Property(property)) => {
                return out.push_str(find_mnemonic(&PROPERTY_TYPE_MNEMONICS, property));
            }
            Some(TypeData::Domain(kind)) => {
                out.push_str("domain<");
                SymbolRef(kind).print(out);
                let fields = self.domain_kinds.get(&**kind).into_iter().flatten();
                self.print_members(fields.map(|(name, &ty)| ("", name.as_str(), ty)), out, class_stack);
            }
        }
        out.push('>');
    }

    /// Appends the name and the ports of `class` to `out`. The ports are omitted if `class` is in `class_stack`.
    pub(super) fn print_class_type(&self, class: ModuleId, out: &mut String, class_stack: &mut Vec<ModuleId>) {
        SymbolRef(self.get_module_name(class)).print(out);
        let ports = if class_stack.contains(&class) { None } else { self.types.get_fields(self[class].ports_type) };
        let members = ports
            .into_iter()
            .flatten()
            .map(|(name, port)| (if port.is_flipped { "in " } else { "out " }, &**name, port.ty));
        class_stack.push(class);
        self.print_members(members, out, class_stack);
        class_stack.pop();
    }

    /// Appends `members` to `out` in parentheses. Each is a direction prefix, a name and a type.
    fn print_members<'a>(
        &self,
        members: impl Iterator<Item = (&'a str, &'a str, Type)>,
        out: &mut String,
        class_stack: &mut Vec<ModuleId>,
    ) {
        out.push('(');
        for (index, (direction, name, ty)) in members.enumerate() {
            out.extend([if index > 0 { ", " } else { "" }, direction]);
            AttributeKey(name).print(out);
            out.push_str(": !firrtl.");
            self.print_nested_type(ty, out, class_stack);
        }
        out.push(')');
    }

    /// Returns the names of `layer` and its enclosing layers, outermost first.
    pub(crate) fn get_layer_path(&self, layer: LayerId) -> LayerPathAttr {
        let mut names: Vec<_> =
            iter_enclosing_layers(&self.layers, Some(layer)).map(|id| self.layers[id].name.clone()).collect();
        names.reverse();
        LayerPathAttr(names)
    }

    /// Returns the layer with the path `names`, or an `unknown-name` error at `token`.
    pub(super) fn resolve_layer_path(
        &self,
        LayerPathAttr(names): LayerPathAttr,
        token: MlirToken<'_>,
    ) -> DiagnosticResult<LayerId> {
        let found = names.iter().try_fold(None, |parent, name| self.find_layer(parent, name).map(Some));
        found
            .flatten()
            .ok_or_else(|| token.make_error(Code::UnknownName, format!("unknown layer `{}`", names.join("."))))
    }

    /// Returns the module or class named by `symbol`, or an `unknown-name` error.
    pub(super) fn resolve_module_symbol(&self, symbol: MlirToken<'_>) -> DiagnosticResult<ModuleId> {
        let SymbolRef(name) = symbol.parse_as()?;
        let make_error = || symbol.make_error(Code::UnknownName, format!("unknown module or class `{name}`"));
        self.find_module(&name).ok_or_else(|| make_error().suggest_from(&name, self.get_module_candidates()))
    }

    /// Parses `token` as a type with the `!firrtl.` prefix.
    pub(super) fn parse_mlir_type(&self, token: MlirToken<'_>) -> DiagnosticResult<Type> {
        let mut lexer = token.to_lexer();
        if !token.text.starts_with("!firrtl.") {
            return Err(make_unsupported_error("type", token));
        }
        lexer.expect_literal("!")?;
        let ty = self.parse_nested_type(&mut lexer)?;
        lexer.expect_end()?;
        Ok(ty)
    }

    /// Parses a type whose dialect prefix is optional.
    pub(super) fn parse_nested_type(&self, lexer: &mut MlirLexer<'_>) -> DiagnosticResult<Type> {
        let token = lexer.lex_word();
        let add_label =
            |error: Diagnostic| if error.labels.is_empty() { error.with_label(token.to_span(), "") } else { error };
        let mnemonic = token.text.strip_prefix("firrtl.").unwrap_or(token.text);
        let (mnemonic, is_const) =
            mnemonic.strip_prefix("const.").map_or((mnemonic, false), |mnemonic| (mnemonic, true));
        let ground_kind = GROUND_TYPE_MNEMONICS.iter().find(|entry| entry.0 == mnemonic);
        let property = PROPERTY_TYPE_MNEMONICS.iter().find(|entry| entry.0 == mnemonic);
        let ty = match (ground_kind, property) {
            (Some(&(_, kind)), _) if !has_width(kind) => Type::new_ground(kind, Some(1)),
            (Some(&(_, kind)), _) if lexer.eat_literal("<") => {
                let width = u32::parse(lexer)?;
                lexer.expect_literal(">")?;
                if width > MAX_WIDTH {
                    return Err(token
                        .make_error(Code::Limit, format!("expected a width of at most {MAX_WIDTH}, found {width}")));
                }
                Type::new_ground(kind, Some(width))
            }
            (Some(&(_, kind)), _) => Type::new_ground(kind, None),
            (_, Some(&(_, property))) => self.types.intern_property(property).map_err(convert_type_error)?,
            _ => self.parse_compound_type(MlirToken { text: mnemonic, ..token }, lexer).map_err(add_label)?,
        };
        if is_const { build_const_type(&self.types, ty).map_err(add_label) } else { Ok(ty) }
    }

    /// Parses the parameters in angle brackets that follow the type's `mnemonic`.
    fn parse_compound_type(&self, mnemonic: MlirToken<'_>, lexer: &mut MlirLexer<'_>) -> DiagnosticResult<Type> {
        let types = &self.types;
        match mnemonic.text {
            "bundle" | "openbundle" => return self.parse_bundle_type(lexer),
            "enum" => return self.parse_enum_type(lexer),
            _ => {}
        }
        if !lexer.eat_literal("<") {
            return Err(if mnemonic.text.is_empty() {
                lexer.make_expected_error("a type").into()
            } else {
                make_unsupported_error("type", mnemonic)
            });
        }
        let ty = match mnemonic.text {
            "vector" | "openvector" => {
                let element = self.parse_nested_type(lexer)?;
                lexer.expect_literal(",")?;
                types.intern_vector(element, u32::parse(lexer)?).map_err(convert_type_error)
            }
            "probe" | "rwprobe" => {
                let target = self.parse_nested_type(lexer)?;
                let layer = if lexer.eat_literal(",") {
                    Some(self.resolve_layer_path(LayerPathAttr::parse(lexer)?, mnemonic)?)
                } else {
                    None
                };
                build_probe_type(types, target, mnemonic.text == "rwprobe", layer)
            }
            "list" => {
                types.intern_property(PropertyType::List(self.parse_nested_type(lexer)?)).map_err(convert_type_error)
            }
            "class" => {
                let class = self.resolve_module_symbol(lexer.lex_attribute_or_type("a class")?)?;
                types.intern_property(PropertyType::Object(class)).map_err(convert_type_error)
            }
            "domain" => types.intern_domain(&SymbolRef::parse(lexer)?.0).map_err(convert_type_error),
            _ => Err(make_unsupported_error("type", mnemonic)),
        }?;
        if let "class" | "domain" = mnemonic.text {
            lexer.lex_attribute_or_type("a parenthesized member list")?;
        }
        lexer.expect_literal(">")?;
        Ok(ty)
    }

    /// `"<" [name ["flip"] ":" type {"," name ["flip"] ":" type}] ">"`
    fn parse_bundle_type(&self, lexer: &mut MlirLexer<'_>) -> DiagnosticResult<Type> {
        let mut fields = Vec::new();
        lexer.parse_delimited_list(["<", ">"], |lexer| {
            let name = lexer.parse_key()?;
            let is_flipped = lexer.eat_literal("flip");
            lexer.expect_literal(":")?;
            fields.push((name, is_flipped, self.parse_nested_type(lexer)?));
            DiagnosticResult::Ok(())
        })?;
        let fields: Vec<_> = fields.iter().map(|(name, is_flipped, ty)| (&**name, *is_flipped, *ty)).collect();
        self.types.intern_bundle(&fields).map_err(convert_type_error)
    }

    /// `"<" [variant {"," variant}] ">"`, where `variant = name ["=" tag] [":" type]`
    fn parse_enum_type(&self, lexer: &mut MlirLexer<'_>) -> DiagnosticResult<Type> {
        let mut variants: Vec<EnumVariant> = Vec::new();
        lexer.parse_delimited_list(["<", ">"], |lexer| {
            let name = lexer.parse_key()?.into();
            let default_tag = variants.last().map_or(0, |last| last.tag.wrapping_add(1));
            let tag = if lexer.eat_literal("=") { lexer.lex_word().parse_as()? } else { default_tag };
            let ty = if lexer.eat_literal(":") { self.parse_nested_type(lexer)? } else { Type::UNIT };
            variants.push(EnumVariant { name, tag, ty });
            DiagnosticResult::Ok(())
        })?;
        build_enum_type(&self.types, variants)
    }

    /// Returns CIRCT's field ID for the subfield of `ty` at the path `indices`: its pre-order index in the type tree.
    pub(super) fn get_field_id(&self, mut ty: Type, indices: impl Iterator<Item = u32>) -> u64 {
        let mut field_id: u64 = 0;
        for index in indices {
            let (offset, subfield_type) = match self.types.get_type_data(ty) {
                Some(TypeData::Bundle(fields)) => {
                    (self.types.get_field_offsets(ty)[index as usize], fields[index as usize].ty)
                }
                Some(&TypeData::Vector { element, .. }) => {
                    (self.types.count_field_ids(element).saturating_mul(index.into()), element)
                }
                _ => (0, ty),
            };
            ty = subfield_type;
            field_id = field_id.saturating_add(offset).saturating_add(1);
        }
        field_id
    }
}
