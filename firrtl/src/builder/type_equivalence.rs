//! Type equivalence of a sink and a source, by a structural comparison that reports the first mismatch.

use fircone_base::pluralize;

use super::{DiagnosticResult, ModuleBuilder};
use crate::Code;
use crate::ir::{BundleField, GroundKind, OpId, RecursiveTypeProperties, Type, TypeData};

/// The strictness of a type comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EquivalenceMode {
    /// Integer widths may differ, and an abstract reset is equivalent to any reset type.
    AnyWidth,
    /// Like [`Self::AnyWidth`], except that known widths must be equal.
    SameWidth,
}

/// The first difference between a sink type and a source type.
pub(super) struct TypeMismatch {
    /// The accesses that lead to the difference, such as `.bits[0]`.
    field_path: String,
    /// A predicate that describes the sink at `field_path`, such as "is flipped".
    sink_description: String,
    /// A predicate that describes the source at `field_path`.
    source_description: String,
    code: Code,
    pub help: &'static str,
}

impl TypeMismatch {
    fn new(sink_description: String, source_description: String, help: &'static str) -> Box<Self> {
        let field_path = String::new();
        Box::new(TypeMismatch { field_path, sink_description, source_description, code: Code::TypeMismatch, help })
    }

    /// Describes the mismatch between the values named `sink_name` and `source_name`.
    pub fn format_message(&self, sink_name: &str, source_name: &str) -> String {
        let TypeMismatch { field_path, sink_description, source_description, .. } = self;
        format!("`{sink_name}{field_path}` {sink_description}, but `{source_name}{field_path}` {source_description}")
    }

    fn prepend_access(mut self: Box<Self>, access: &str) -> Box<Self> {
        self.field_path.insert_str(0, access);
        self
    }
}

impl ModuleBuilder<'_> {
    /// Checks that `source` can drive `sink`, which is treated as a `sink_type`.
    ///
    /// `action` is the verb for the diagnostic.
    pub(super) fn check_types_equivalent(
        &self,
        action: &str,
        sink: OpId,
        sink_type: Type,
        source: OpId,
        mode: EquivalenceMode,
    ) -> DiagnosticResult<()> {
        let is_source_constant = self.get_value_info(source).is_constant;
        let Some(mismatch) = self.find_type_mismatch(sink_type, self.get_type(source), is_source_constant, mode) else {
            return Ok(());
        };
        let sink_name = self.describe_op(sink);
        let source_name = self.describe_op(source);
        let message = format!("cannot {action} `{sink_name}`: {}", mismatch.format_message(&sink_name, &source_name));
        let error = self.make_error(mismatch.code, message);
        let error = self.label_declaration(error, sink, format!("`{sink_name}` is declared here"));
        let error = self.label_declaration(error, source, format!("`{source_name}` is declared here"));
        Err(error.with_help(mismatch.help))
    }

    /// Returns the first mismatch between `sink` and `source`. If `is_source_constant` is set, `source` counts as
    /// `const`.
    pub(super) fn find_type_mismatch(
        &self,
        sink: Type,
        source: Type,
        is_source_constant: bool,
        mode: EquivalenceMode,
    ) -> Option<Box<TypeMismatch>> {
        if sink == source {
            return None;
        }
        self.find_nested_mismatch(sink, source.with_const(is_source_constant || source.is_const()), false, mode)
    }

    /// Compares `sink` and `source` recursively. `is_flipped` is set below an odd number of flipped fields.
    fn find_nested_mismatch(
        &self,
        sink: Type,
        source: Type,
        is_flipped: bool,
        mode: EquivalenceMode,
    ) -> Option<Box<TypeMismatch>> {
        if sink == source {
            return None;
        }
        // A member of a `const` aggregate is `const`.
        let compare_members = |sink_member: Type, source_member: Type, is_member_flipped: bool| {
            let sink_member = sink_member.with_const(sink_member.is_const() || sink.is_const());
            let source_member = source_member.with_const(source_member.is_const() || source.is_const());
            self.find_nested_mismatch(sink_member, source_member, is_flipped != is_member_flipped, mode)
        };
        let describe_type = |ty| format!("is a `{}`", self.declarations.format_type_truncated(ty));
        match (self.types().get_type_data(sink), self.types().get_type_data(source)) {
            (
                Some(&TypeData::Vector { element: sink_element, length: sink_length }),
                Some(&TypeData::Vector { element: source_element, length: source_length }),
            ) => {
                if sink_length != source_length {
                    return Some(TypeMismatch::new(
                        format!("has {}", pluralize(sink_length, "element")),
                        format!("has {source_length}"),
                        "make the lengths equal, or connect the elements individually",
                    ));
                }
                compare_members(sink_element, source_element, false).map(|mismatch| mismatch.prepend_access("[0]"))
            }
            (Some(TypeData::Bundle(sink_fields)), Some(TypeData::Bundle(source_fields))) => {
                for index in 0..sink_fields.len().max(source_fields.len()) {
                    match (sink_fields.get_index(index), source_fields.get_index(index)) {
                        (Some((name, sink_field)), Some((source_name, source_field))) if name == source_name => {
                            let mismatch = find_flip_mismatch(sink_field, source_field)
                                .or_else(|| compare_members(sink_field.ty, source_field.ty, sink_field.is_flipped));
                            if let Some(mismatch) = mismatch {
                                return Some(mismatch.prepend_access(&format!(".{name}")));
                            }
                        }
                        (sink_entry, source_entry) => {
                            return Some(TypeMismatch::new(
                                describe_field(index, sink_entry.map(|(name, _)| &**name)),
                                describe_field(index, source_entry.map(|(name, _)| &**name)),
                                "use the same fields in the same order, or connect the fields individually",
                            ));
                        }
                    }
                }
                None
            }
            (None, None) if !is_ground_equivalent(sink, source, mode) => {
                Some(TypeMismatch::new(describe_type(sink), describe_type(source), get_conversion_help(sink, source)))
            }
            (Some(_), _) | (_, Some(_)) if sink.with_const(false) != source.with_const(false) => {
                Some(TypeMismatch::new(describe_type(sink), describe_type(source), "give both values the same type"))
            }
            _ => self.find_const_mismatch(sink, source, is_flipped),
        }
    }

    /// Returns a mismatch if a non-constant value drives a `const` one. If `is_flipped` is set, `sink` is the driver.
    fn find_const_mismatch(&self, sink: Type, source: Type, is_flipped: bool) -> Option<Box<TypeMismatch>> {
        let (driven, driver) = if is_flipped { (source, sink) } else { (sink, source) };
        if !driven.is_const()
            || driver.is_const()
            || self.types().get_recursive_properties(sink).has_any(RecursiveTypeProperties::ANALOG)
        {
            return None;
        }
        let describe_const = |ty: Type| if ty.is_const() { "is `const`" } else { "is not `const`" }.to_owned();
        let help = "drive it from literals and `const` signals, or remove `const`";
        let mut mismatch = TypeMismatch::new(describe_const(sink), describe_const(source), help);
        mismatch.code = Code::NotConstant;
        Some(mismatch)
    }
}

fn find_flip_mismatch(sink: &BundleField, source: &BundleField) -> Option<Box<TypeMismatch>> {
    if sink.is_flipped == source.is_flipped {
        return None;
    }
    let describe_flip = |field: &BundleField| if field.is_flipped { "is flipped" } else { "is not flipped" }.to_owned();
    Some(TypeMismatch::new(
        describe_flip(sink),
        describe_flip(source),
        "give the field the same orientation in both types",
    ))
}

/// Describes a bundle by the `name` of its field at `index`, which is `None` if the bundle has only `index` fields.
fn describe_field(index: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("has `{name}` as field {}", index + 1),
        None => format!("has only {}", pluralize(index, "field")),
    }
}

fn is_ground_equivalent(sink: Type, source: Type, mode: EquivalenceMode) -> bool {
    let are_widths_compatible = sink.width().zip(source.width()).is_none_or(|(lhs, rhs)| lhs == rhs);
    match (sink.ground_kind(), source.ground_kind()) {
        (Some(GroundKind::Reset), _) => source.is_reset_type(),
        (_, Some(GroundKind::Reset)) => sink.is_reset_type(),
        (sink_kind, source_kind) => {
            let allows_any_width = mode == EquivalenceMode::AnyWidth && sink_kind != Some(GroundKind::Analog);
            sink_kind == source_kind && (are_widths_compatible || allows_any_width)
        }
    }
}

/// Returns the help that explains how to convert the ground type `source` to `sink`.
fn get_conversion_help(sink: Type, source: Type) -> &'static str {
    match sink.ground_kind() {
        kind if kind == source.ground_kind() => "give both values the same width",
        Some(GroundKind::UInt) => "convert the source with `asUInt` (`.asUInt` in Chisel)",
        Some(GroundKind::SInt) => {
            "convert the source with `asSInt`, or with `cvt` to keep its value (`.zext` in Chisel)"
        }
        Some(GroundKind::Clock) => "convert the source with `asClock` (`.asClock` in Chisel)",
        Some(GroundKind::AsyncReset) => "convert the source with `asAsyncReset` (`.asAsyncReset` in Chisel)",
        Some(GroundKind::Reset) => "drive a `Reset` from a `UInt<1>` or an `AsyncReset`",
        _ => "connect an `Analog` only to another `Analog`",
    }
}
