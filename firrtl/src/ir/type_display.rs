//! Formats types and identifiers in FIRRTL syntax.

use std::fmt::{self, Display};

use fircone_hw::format_layer_path;

use super::{AccessStep, CircuitDeclarations, GroundKind, PropertyType, Type, TypeData};

/// Displays an identifier, in backticks unless it is a simple identifier.
pub(crate) struct IdentifierDisplay<'a>(pub &'a str);

impl Display for IdentifierDisplay<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_simple = !self.0.starts_with(|first: char| first.is_ascii_digit() || first == '$')
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$');
        if is_simple { formatter.write_str(self.0) } else { write!(formatter, "`{}`", self.0) }
    }
}

impl Display for AccessStep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AccessStep::Field(name, ..) => write!(formatter, ".{name}"),
            AccessStep::Element(index) => write!(formatter, "[{index}]"),
        }
    }
}

/// Displays a type in FIRRTL syntax.
#[derive(Clone, Copy)]
pub(crate) struct TypeDisplay<'a>(&'a CircuitDeclarations, Type);

impl CircuitDeclarations {
    /// Returns a value that displays `ty` in full.
    pub(crate) fn display_type(&self, ty: Type) -> TypeDisplay<'_> {
        TypeDisplay(self, ty)
    }

    /// Formats `ty` for a diagnostic, truncated after about 60 bytes.
    pub(crate) fn format_type_truncated(&self, ty: Type) -> String {
        const MAX_LENGTH: usize = 60;
        /// Returns an error, which ends formatting, once the text exceeds `MAX_LENGTH` bytes.
        struct TruncatingWriter(String);
        impl fmt::Write for TruncatingWriter {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                if self.0.len() > MAX_LENGTH {
                    self.0.push_str(" ...");
                    return Err(fmt::Error);
                }
                self.0.push_str(text);
                Ok(())
            }
        }
        let mut text = TruncatingWriter(String::new());
        let _truncated = fmt::write(&mut text, format_args!("{}", self.display_type(ty.with_const(false))));
        text.0
    }
}

impl Display for TypeDisplay<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TypeDisplay(declarations, ty) = *self;
        let display = |ty| TypeDisplay(declarations, ty);
        if ty.is_const() {
            formatter.write_str("const ")?;
        }
        match declarations.types.get_type_data(ty) {
            None => match (ty.ground_kind().unwrap_or(GroundKind::UInt), ty.width()) {
                (kind @ (GroundKind::UInt | GroundKind::SInt | GroundKind::Analog), Some(width)) => {
                    write!(formatter, "{kind:?}<{width}>")
                }
                (kind, _) => write!(formatter, "{kind:?}"),
            },
            Some(&TypeData::Vector { element, length }) => write!(formatter, "{}[{length}]", display(element)),
            Some(TypeData::Bundle(fields)) => {
                formatter.write_str("{")?;
                for (index, (name, field)) in fields.iter().enumerate() {
                    let comma = if index == 0 { "" } else { "," };
                    let flip = if field.is_flipped { "flip " } else { "" };
                    write!(formatter, "{comma} {flip}{} : {}", IdentifierDisplay(name), display(field.ty))?;
                }
                formatter.write_str(" }")
            }
            Some(TypeData::Enum(variants)) => {
                formatter.write_str("{|")?;
                let mut next_tag = 0;
                for (index, variant) in variants.iter().enumerate() {
                    write!(formatter, "{}{}", if index == 0 { "" } else { ", " }, IdentifierDisplay(&variant.name))?;
                    if std::mem::replace(&mut next_tag, variant.tag.wrapping_add(1)) != variant.tag {
                        write!(formatter, " = {}", variant.tag)?;
                    }
                    if variant.ty != Type::UNIT {
                        write!(formatter, " : {}", display(variant.ty))?;
                    }
                }
                formatter.write_str("|}")
            }
            Some(&TypeData::Probe { target, is_forceable, layer }) => {
                write!(formatter, "{}Probe<{}", if is_forceable { "RW" } else { "" }, display(target))?;
                if let Some(layer) = layer {
                    write!(formatter, ", {}", format_layer_path(&declarations.layers, layer, "."))?;
                }
                formatter.write_str(">")
            }
            Some(&TypeData::Property(PropertyType::List(element))) => write!(formatter, "List<{}>", display(element)),
            Some(&TypeData::Property(PropertyType::Object(class))) => {
                write!(formatter, "Inst<{}>", IdentifierDisplay(declarations.get_module_name(class)))
            }
            Some(TypeData::Property(property)) => write!(formatter, "{property:?}"),
            Some(TypeData::Domain(kind)) => write!(formatter, "Domain of {}", IdentifierDisplay(kind)),
        }
    }
}
