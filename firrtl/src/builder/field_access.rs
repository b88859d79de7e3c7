//! Builds subfield, subindex and subaccess expressions.
//!
//! Consecutive static accesses, as in `a.b[3].c`, accumulate in an [`AccessPath`] and become a single operation.

use fircone_base::{Diagnostic, pluralize};

use super::{DiagnosticResult, Flow, ModuleBuilder};
use crate::Code;
use crate::ir::{BundleField, GroundKind, Namespace, OpId, OpKind, RecursiveTypeProperties, Type, TypeData};

/// The maximum number of field names in the help for an unknown field.
const MAX_LISTED_FIELDS: usize = 8;

/// A chain of static accesses into the result of an operation, not yet materialized as an operation.
#[derive(Clone, Copy)]
pub struct AccessPath {
    base: OpId,
    first_leaf_index: u32,
    ty: Type,
    flow: Flow,
}

impl AccessPath {
    /// Returns the type of the accessed value.
    pub fn ty(self) -> Type {
        self.ty
    }
}

impl ModuleBuilder<'_> {
    /// Returns the path that denotes all of `op`.
    pub fn begin_access_path(&self, op: OpId) -> AccessPath {
        let (base, first_leaf_index) = self.split_static_access(op);
        AccessPath { base, first_leaf_index, ty: self.get_type(op), flow: self.get_value_info(op).flow }
    }

    /// Returns the base and the first leaf index of `op`. Any operation but a static access is its own base.
    pub(super) fn split_static_access(&self, op: OpId) -> (OpId, u32) {
        match self.module.get_op_kind(op) {
            OpKind::StaticAccess { base, first_leaf_index } => (base, first_leaf_index),
            _ => (op, 0),
        }
    }

    /// Materializes `path` as an operation. An empty path yields its base.
    pub fn finish_access_path(&mut self, path: AccessPath) -> OpId {
        let AccessPath { base, first_leaf_index, ty, flow } = path;
        // A field or element never has the type of its aggregate, so equal types imply an empty path.
        if ty == self.get_type(base) {
            return base;
        }
        let is_constant = self.get_value_info(base).is_constant;
        self.push_op(OpKind::StaticAccess { base, first_leaf_index }, ty, flow, is_constant)
    }

    /// Extends `path` with the field `name`.
    pub fn build_subfield(&mut self, path: AccessPath, name: &str) -> DiagnosticResult<AccessPath> {
        match self.types().get_type_data(path.ty) {
            Some(TypeData::Bundle(fields)) => match fields.get(name) {
                Some(&field) => Ok(apply_access_step(path, field)),
                None => Err(self.make_unknown_field_error(path, name, fields.keys().map(|name| &**name))),
            },
            Some(TypeData::Probe { .. }) => {
                self.build_probe_access(path, |builder, target| builder.build_subfield(target, name))
            }
            _ => {
                let base = self.finish_access_path(path);
                let field = self.build_property_field(base, name)?;
                Ok(self.begin_access_path(field))
            }
        }
    }

    /// Extends `path` with the constant `index`.
    pub fn build_subindex(&mut self, path: AccessPath, index: u64) -> DiagnosticResult<AccessPath> {
        match self.types().get_type_data(path.ty) {
            Some(&TypeData::Vector { element, length }) if index < length.into() => {
                let first_leaf_index = index as u32 * self.types().get_leaf_count(element);
                Ok(apply_access_step(path, BundleField { ty: element, is_flipped: false, first_leaf_index }))
            }
            Some(&TypeData::Vector { length, .. }) => {
                let op = self.finish_access_path(path);
                let error =
                    self.make_error(Code::IndexRange, format!("`{}` has no element {index}", self.describe_op(op)));
                let help = length
                    .checked_sub(1)
                    .map_or("the vector is empty".into(), |max_index| format!("use an index from 0 to {max_index}"));
                let error = self.label_declaration(error, op, format!("it has {}", pluralize(length, "element")));
                Err(error.with_help(help))
            }
            Some(TypeData::Probe { .. }) => {
                self.build_probe_access(path, |builder, target| builder.build_subindex(target, index))
            }
            _ => Err(self.make_not_vector_error(path)),
        }
    }

    /// Builds `path[index]` for a dynamic `index`, and returns a path that starts at the result.
    pub fn build_subaccess(&mut self, path: AccessPath, index: OpId) -> DiagnosticResult<AccessPath> {
        let Some(&TypeData::Vector { element, .. }) = self.types().get_type_data(path.ty) else {
            return Err(self.make_not_vector_error(path));
        };
        if self.get_type(index).ground_kind() != Some(GroundKind::UInt) {
            let error = self.make_operand_type_error("an index", "a `UInt`", index);
            return Err(error.with_help("convert it with `asUInt`"));
        }
        let forbidden = RecursiveTypeProperties::NON_HARDWARE | RecursiveTypeProperties::ANALOG;
        if self.types().get_recursive_properties(element).has_any(forbidden) {
            let error =
                self.make_error(Code::OperandType, "a dynamic index cannot select a probe, property or `Analog`");
            return Err(error.with_help("use a constant index"));
        }
        let base = self.finish_access_path(path);
        let is_constant = self.get_value_info(base).is_constant && self.get_value_info(index).is_constant;
        let op = self.push_op(
            OpKind::DynamicAccess { base, index },
            element.with_const(is_constant && path.ty.is_const()),
            path.flow,
            is_constant,
        );
        Ok(self.begin_access_path(op))
    }

    /// Applies `build_access` to the target type of the probe at `path`, and returns a probe of the accessed value.
    fn build_probe_access(
        &mut self,
        path: AccessPath,
        build_access: impl Fn(&mut Self, AccessPath) -> DiagnosticResult<AccessPath>,
    ) -> DiagnosticResult<AccessPath> {
        let (target, is_writable, layer) = self.types().as_probe(path.ty).expect("`path` should have a probe type");
        let accessed = build_access(self, AccessPath { ty: target, ..path })?;
        let ty = super::build_probe_type(self.types(), accessed.ty, is_writable, layer)
            .map_err(|error| self.label_current_statement(error, ""))?;
        // Only a whole probe can be defined.
        Ok(AccessPath { ty, flow: Flow::Source, ..accessed })
    }

    /// Creates the error for the field `name`, which is not among the `field_names` of the value at `path`.
    #[cold]
    pub(super) fn make_unknown_field_error<'name>(
        &mut self,
        path: AccessPath,
        name: &str,
        field_names: impl Iterator<Item = &'name str> + Clone,
    ) -> Diagnostic {
        let op = self.finish_access_path(path);
        let error = self.make_error(Code::UnknownField, format!("`{}` has no field `{name}`", self.describe_op(op)));
        let quoted_names: Vec<String> =
            field_names.clone().take(MAX_LISTED_FIELDS).map(|name| format!("`{name}`")).collect();
        let suffix = if field_names.clone().nth(MAX_LISTED_FIELDS).is_some() { " and more" } else { "" };
        let help = if quoted_names.is_empty() {
            "the type has no fields".into()
        } else {
            format!("available fields: {}{suffix}", quoted_names.join(", "))
        };
        let candidates = self.declarations.candidates.get_or_collect(Namespace::Members(path.ty), field_names);
        self.label_declaration(error, op, "declared here").with_help(help).suggest_from(name, candidates)
    }

    #[cold]
    fn make_not_vector_error(&mut self, path: AccessPath) -> Diagnostic {
        let op = self.finish_access_path(path);
        let help = match path.ty.ground_kind() {
            Some(_) => "extract a bit of an integer with `bits` or `dshr`",
            None if self.types().as_probe(path.ty).is_some() => "`read` the probe, then index the result",
            None => "access a field with `.name`",
        };
        self.make_operand_type_error("an index", "a vector", op).with_help(help)
    }
}

fn apply_access_step(path: AccessPath, field: BundleField) -> AccessPath {
    let ty = field.ty.with_const(field.ty.is_const() || path.ty.is_const());
    AccessPath {
        base: path.base,
        first_leaf_index: path.first_leaf_index + field.first_leaf_index,
        ty,
        flow: path.flow.flip_if(field.is_flipped),
    }
}
