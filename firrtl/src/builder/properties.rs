//! Builds properties, objects and domains.

use fircone_base::ModuleId;

use super::{DiagnosticResult, Flow, ModuleBuilder, convert_type_error, poisoned_use_error};
use crate::Code;
use crate::ir::{OpId, OpKind, PropertyExpression, PropertyOperator, PropertyType, Type, TypeData};

impl ModuleBuilder<'_> {
    /// Builds an `Integer`, `Bool`, `Double`, `String` or `Path` literal.
    pub fn build_property_literal(&mut self, literal: PropertyExpression) -> DiagnosticResult<OpId> {
        let ty = match literal {
            PropertyExpression::Integer(_) => PropertyType::Integer,
            PropertyExpression::Bool(_) => PropertyType::Bool,
            PropertyExpression::Double(_) => PropertyType::Double,
            PropertyExpression::Path(_) => PropertyType::Path,
            _ => PropertyType::String,
        };
        self.push_typed_property(literal, ty)
    }

    /// Builds `Unknown(ty)`.
    pub fn build_unknown_property(&mut self, ty: Type) -> DiagnosticResult<OpId> {
        let Some(ty) = self.types().as_property(ty) else {
            let error = self.make_error(Code::Property, "`Unknown` requires a property type");
            return Err(error.with_help("use `invalidate` for an indeterminate hardware value"));
        };
        self.push_typed_property(PropertyExpression::Unknown, ty)
    }

    /// Builds an `object` of `class`.
    pub fn build_object(&mut self, class: ModuleId) -> DiagnosticResult<OpId> {
        if !self.declarations[class].kind.is_class() {
            let error = self.make_error(
                Code::Instance,
                format!("`{}` is a module, not a class", self.declarations.get_module_name(class)),
            );
            return Err(error.with_help("instantiate it with `inst`"));
        }
        self.push_typed_property(PropertyExpression::Object(class), PropertyType::Object(class))
    }

    /// Builds a `domain` of the type `ty`, with `values` as its fields.
    pub fn build_domain(&mut self, ty: Type, values: Vec<OpId>) -> OpId {
        self.push_property(PropertyExpression::Domain(values), ty, Flow::Source)
    }

    /// Builds `List<element_type>(elements)`.
    pub fn build_list(&mut self, element_type: Type, elements: Vec<OpId>) -> DiagnosticResult<OpId> {
        for &element in &elements {
            self.check_assignable("this list", element_type, element)?;
        }
        self.push_typed_property(
            PropertyExpression::Apply(PropertyOperator::List, elements),
            PropertyType::List(element_type),
        )
    }

    /// Builds `operator` applied to `operands`. List literals use [`Self::build_list`] instead.
    pub fn build_property_op(&mut self, operator: PropertyOperator, operands: Vec<OpId>) -> DiagnosticResult<OpId> {
        use PropertyOperator::{Add, And, Equal, List, ListConcat, Mul, Or, Shl, Shr, StringConcat, Xor};
        use PropertyType::{Bool, Integer, String};
        let construct = format!("`{}`", operator.get_mnemonic());
        let is_variadic = matches!(operator, List | ListConcat | StringConcat);
        if operands.is_empty() || (!is_variadic && operands.len() != 2) {
            let expected_count = if is_variadic { "one or more" } else { "two" };
            let error = self.make_error(
                Code::Property,
                format!("{construct} expects {expected_count} operands, found {}", operands.len()),
            );
            return Err(error.with_help(format!("pass {expected_count} operands")));
        }
        let result_type = match (operator, self.types().as_property(self.get_type(operands[0]))) {
            (Add | Mul | Shr | Shl, Some(Integer)) => Integer,
            (And | Or | Xor, Some(Bool)) | (Equal, Some(Integer | Bool | String)) => Bool,
            (StringConcat, Some(String)) => String,
            (ListConcat, Some(list @ PropertyType::List(_))) => list,
            _ => {
                let error = self.make_operand_type_error(
                    &construct,
                    "operands of a property type that it supports",
                    operands[0],
                );
                return Err(error.with_help("check the operand's type"));
            }
        };
        for &operand in &operands {
            self.check_assignable(&construct, self.get_type(operands[0]), operand)?;
        }
        self.push_typed_property(PropertyExpression::Apply(operator, operands), result_type)
    }

    /// Builds a `propassign` or a `domain_define`.
    pub fn build_property_assign(&mut self, sink: OpId, source: OpId) -> DiagnosticResult<()> {
        let ty = self.get_type(sink);
        match (self.types().get_type_data(ty), self.types().get_type_data(self.get_type(source))) {
            // The domain check compares the kinds.
            (Some(TypeData::Domain(_)), Some(TypeData::Domain(_))) => {}
            (Some(TypeData::Property(_)), _) => {
                self.check_assignable(&format!("`{}`", self.describe_op(sink)), ty, source)?
            }
            _ => {
                let error = self.make_operand_type_error("this statement", "a property", sink);
                return Err(error.with_help("drive hardware with `connect`"));
            }
        }
        self.check_drivable(sink, false)?;
        self.check_constant_conditions(sink)?;
        self.push_statement(OpKind::PropertyAssign { sink, source });
        Ok(())
    }

    /// Builds a `propassert`.
    pub fn build_property_assert(&mut self, condition: OpId, message: OpId) -> DiagnosticResult<()> {
        self.check_assignable("`propassert`", self.intern_property_type(PropertyType::Bool)?, condition)?;
        self.check_assignable("`propassert`", self.intern_property_type(PropertyType::String)?, message)?;
        self.push_statement(OpKind::PropertyAssert { condition, message });
        Ok(())
    }

    /// Builds `base.name`, where `base` must be an object or a domain.
    pub(super) fn build_property_field(&mut self, base: OpId, name: &str) -> DiagnosticResult<OpId> {
        let (index, ty, is_input) = match self.types().get_type_data(self.get_type(base)) {
            Some(&TypeData::Property(PropertyType::Object(class)))
                if let Some(cause) = self.declarations[class].poisoned =>
            {
                return Err(poisoned_use_error(self.declarations.get_module_name(class), cause));
            }
            Some(&TypeData::Property(PropertyType::Object(class))) => {
                let ports = self.types().get_fields(self.declarations[class].ports_type);
                let Some((index, _, port)) = ports.and_then(|ports| ports.get_full(name)) else {
                    let names = ports.into_iter().flatten().map(|(name, _)| &**name);
                    return Err(self.make_unknown_field_error(self.begin_access_path(base), name, names));
                };
                (index, port.ty, port.is_flipped)
            }
            Some(TypeData::Domain(kind)) => {
                let fields = self.declarations.domain_kinds.get(&**kind);
                let Some((index, _, &ty)) = fields.and_then(|fields| fields.get_full(name)) else {
                    let names = fields.into_iter().flatten().map(|(name, _)| name.as_str());
                    return Err(self.make_unknown_field_error(self.begin_access_path(base), name, names));
                };
                (index, ty, false)
            }
            _ => {
                let error = self.make_operand_type_error(&format!("`.{name}`"), "a bundle", base);
                return Err(error.with_help("only bundles, instances and objects have fields"));
            }
        };
        let is_local_object = matches!(self.module.get_property(base), Some(PropertyExpression::Object(_)));
        Ok(self.push_property(
            PropertyExpression::Field(base, index as u32),
            ty,
            Flow::Source.flip_if(is_input && is_local_object),
        ))
    }

    /// Checks that the property `source` has the type `ty`, or is an object where `ty` is `AnyRef`.
    fn check_assignable(&self, construct: &str, ty: Type, source: OpId) -> DiagnosticResult<()> {
        let kinds = (self.types().as_property(ty), self.types().as_property(self.get_type(source)));
        if ty == self.get_type(source) || matches!(kinds, (Some(PropertyType::AnyRef), Some(PropertyType::Object(_)))) {
            return Ok(());
        }
        let expected = format!("a `{}`", self.declarations.format_type_truncated(ty));
        let error = self.make_operand_type_error(construct, &expected, source);
        Err(error.with_help("the only implicit property conversion is from an object to `AnyRef`"))
    }

    fn intern_property_type(&self, ty: PropertyType) -> DiagnosticResult<Type> {
        self.types().intern_property(ty).map_err(|error| self.label_current_statement(convert_type_error(error), ""))
    }

    fn push_typed_property(&mut self, property: PropertyExpression, ty: PropertyType) -> DiagnosticResult<OpId> {
        let ty = self.intern_property_type(ty)?;
        Ok(self.push_property(property, ty, Flow::Source))
    }

    fn push_property(&mut self, property: PropertyExpression, ty: Type, flow: Flow) -> OpId {
        self.module.properties.push(property);
        self.push_op(OpKind::Property(self.module.properties.len() as u32 - 1), ty, flow, true)
    }
}
