//! Checked constructors for types. Their errors have no source location, which the caller adds.

use fircone_base::Diagnostic;
use fircone_hw::{LayerId, MAX_WIDTH};
use rustc_hash::FxHashSet;

use super::DiagnosticResult;
use crate::Code;
use crate::ir::{
    EnumVariant, MAX_LEAF_COUNT, MAX_TYPE_DEPTH, MAX_TYPE_MEMBERS, RecursiveTypeProperties, Type, TypeError, TypeTable,
};

fn make_illegal_type_error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::IllegalType, message)
}

/// Converts an `error` of the [`TypeTable`] to a diagnostic.
pub fn convert_type_error(error: TypeError) -> Diagnostic {
    match error {
        TypeError::TooManyLeaves => {
            Diagnostic::new(Code::Limit, format!("type exceeds the limit of {MAX_LEAF_COUNT} ground-type leaves"))
                .with_help("use a memory, which can have any depth")
        }
        TypeError::TooManyMembers => {
            let message = format!("this type expands to more than {MAX_TYPE_MEMBERS} fields and variants");
            Diagnostic::new(Code::Limit, message).with_help("replace repeated fields with a vector")
        }
        TypeError::TooDeep => {
            Diagnostic::new(Code::Limit, format!("type nesting exceeds the limit of {MAX_TYPE_DEPTH} levels"))
                .with_help("flatten some of its bundles or vectors")
        }
        TypeError::DuplicateField(_) => Diagnostic::new(Code::DuplicateName, "duplicate field in a bundle")
            .with_help("rename one of the two fields"),
    }
}

/// Returns `const ty`.
pub fn build_const_type(types: &TypeTable, ty: Type) -> DiagnosticResult<Type> {
    if types.get_recursive_properties(ty).has_any(RecursiveTypeProperties::NON_HARDWARE) {
        return Err(make_illegal_type_error("a probe or property cannot be `const`").with_help("remove `const`"));
    }
    Ok(ty.with_const(true))
}

/// Returns `Probe<target, layer>`, or `RWProbe<target, layer>` if `is_writable` is set.
pub fn build_probe_type(
    types: &TypeTable,
    target: Type,
    is_writable: bool,
    layer: Option<LayerId>,
) -> DiagnosticResult<Type> {
    let properties = types.get_recursive_properties(target);
    if properties.has_any(RecursiveTypeProperties::NON_HARDWARE) {
        return Err(make_illegal_type_error("a probe cannot refer to another probe or to a property")
            .with_help("probe the signal itself"));
    }
    if properties.has_any(RecursiveTypeProperties::FLIP) {
        return Err(make_illegal_type_error("the type in a probe cannot have a `flip`")
            .with_help("remove `flip`: the target type of a probe must be passive"));
    }
    if is_writable && properties.has_any(RecursiveTypeProperties::CONST) {
        return Err(make_illegal_type_error("a `const` signal cannot be forced")
            .with_help("use a read-only probe, or remove `const`"));
    }
    types.intern_probe(target, is_writable, layer).map_err(convert_type_error)
}

/// Returns the enumeration type of `variants`, whose names and tags must be distinct.
pub fn build_enum_type(types: &TypeTable, variants: Vec<EnumVariant>) -> DiagnosticResult<Type> {
    let mut names = FxHashSet::default();
    let mut tags = FxHashSet::default();
    for EnumVariant { name, tag, ty } in &variants {
        if !names.insert(name) || !tags.insert(tag) {
            let message = format!("variant `{name}` duplicates the name or tag of an earlier variant");
            return Err(
                Diagnostic::new(Code::DuplicateName, message).with_help("give each variant its own name and tag")
            );
        }
        if ty.has_uninferred() || types.get_recursive_properties(*ty).has_any(RecursiveTypeProperties::NON_STORABLE) {
            let help = "a payload type requires known widths, and no flip, `Analog`, `Reset`, probe or property";
            return Err(make_illegal_type_error(format!("invalid payload type for variant `{name}`")).with_help(help));
        }
    }
    let ty = types.intern_enum(variants).map_err(convert_type_error)?;
    if types.packed_width(ty) > MAX_WIDTH.into() {
        let message = format!("this enumeration is wider than {MAX_WIDTH} bits");
        return Err(Diagnostic::new(Code::Limit, message).with_help("narrow the payload of the widest variant"));
    }
    Ok(ty)
}
