//! Emits expressions. An expression is inlined at its use unless it is spilled to a temporary node.

use cranelift_entity::EntityRef;
use fircone_base::mlir::{Print, is_bare_identifier};
use fircone_hw::Parameter;

use super::module::FirEmitter;
use super::upgrade::{BRACE_LITERAL, escape_substitutions};
use super::{ParameterDisplay, StringLiteralDisplay, append_format};
use crate::ir::{
    AccessStep, IdentifierDisplay, OpId, OpKind, PrimOp, PropertyExpression, PropertyOperator, Type, VersionGate,
};

impl FirEmitter<'_> {
    pub fn emit_str(&mut self, text: &str) -> &mut Self {
        self.output.push_str(text);
        self
    }

    pub fn emit_identifier(&mut self, name: &str) -> &mut Self {
        if is_bare_identifier(name) {
            self.output.push_str(name)
        } else {
            append_format!(&mut self.output, "{}", IdentifierDisplay(name))
        }
        self
    }

    /// Emits the name of `op`, or its temporary name if `op` is unnamed or spilled.
    pub fn emit_name(&mut self, op: OpId) -> &mut Self {
        match self.module.get_name(op) {
            name if !name.is_empty() && !self.is_spilled[op.index()] => self.emit_identifier(name),
            _ => {
                append_format!(&mut self.output, "{}{}", self.temporary_prefix, op.index());
                self
            }
        }
    }

    pub fn emit_type(&mut self, ty: Type) -> &mut Self {
        let text = self.type_strings.entry(ty).or_insert_with(|| self.declarations.display_type(ty).to_string());
        self.output.push_str(text);
        self
    }

    /// Emits `operands`, separated by commas.
    pub fn emit_operands(&mut self, operands: &[OpId]) -> &mut Self {
        for (index, &operand) in operands.iter().enumerate() {
            self.emit_str(if index > 0 { ", " } else { "" }).emit_expression(operand);
        }
        self
    }

    /// Emits the domains of the port or wire `op`, if it has any.
    pub fn emit_domains(&mut self, op: OpId) -> &mut Self {
        match self.module.get_domain_associations(op) {
            [] => self,
            domains => self.emit_str(" domains [").emit_operands(domains).emit_str("]"),
        }
    }

    /// Emits a use of `op`.
    pub fn emit_expression(&mut self, op: OpId) -> &mut Self {
        if self.is_spilled[op.index()] {
            return self.emit_name(op);
        }
        // Probes and properties cannot be nodes, so they nest as deeply as in the input.
        stacker::maybe_grow(128 << 10, 4 << 20, || {
            self.emit_inline_expression(op);
        });
        self
    }

    /// Emits the expression of `op`, even if `op` is spilled.
    pub fn emit_inline_expression(&mut self, op: OpId) -> &mut Self {
        let module = self.module;
        let types = &self.declarations.types;
        let ty = module.get_type(op);
        match module.get_op_kind(op) {
            OpKind::StaticAccess { base, first_leaf_index } => {
                self.emit_expression(base);
                for (step, _) in types.get_access_steps(module.get_type(base), first_leaf_index, Some(ty)) {
                    match step {
                        AccessStep::Field(name, ..) => self.emit_str(".").emit_identifier(name),
                        AccessStep::Element(index) => self.emit_str("[").emit_integer(index).emit_str("]"),
                    };
                }
                self
            }
            OpKind::DynamicAccess { base, index } => {
                self.emit_expression(base).emit_str("[").emit_expression(index).emit_str("]")
            }
            OpKind::Literal(number) if !ty.is_signed() => {
                self.emit_type(ty).emit_str("(").emit_integer(number).emit_str(")")
            }
            OpKind::Literal(_) | OpKind::WideLiteral(_) => {
                let number = format!("{:#x}", module.get_literal_value(op).unwrap_or_default());
                self.emit_type(ty).emit_str("(").emit_str(&number.replacen("0x", "0h", 1)).emit_str(")")
            }
            // `validif` is undefined while its condition is false, so its value is a valid refinement.
            OpKind::PrimOp(PrimOp::ValidIf(_, value)) => self.emit_expression(value),
            OpKind::PrimOp(PrimOp::DomainCast(value)) => {
                let operands = [&[value], module.get_domain_associations(op)].concat();
                self.emit_str("unsafe_domain_cast(").emit_operands(&operands).emit_str(")")
            }
            OpKind::PrimOp(prim_op) => {
                let mut separator = "(";
                self.emit_str(prim_op.mnemonic());
                prim_op.visit_operands(|operand| {
                    self.emit_str(separator).emit_expression(operand);
                    separator = ", ";
                });
                prim_op.visit_attributes(|attribute| attribute.print(&mut self.emit_str(", ").output));
                self.emit_str(")")
            }
            OpKind::EnumCreate { variant_index, data } => {
                let variant = &types.get_variants(ty).unwrap_or_default()[variant_index as usize];
                self.emit_type(ty).emit_str("(").emit_identifier(&variant.name);
                if variant.ty != Type::UNIT {
                    self.emit_str(", ").emit_expression(data);
                }
                self.emit_str(")")
            }
            OpKind::Probe(target) => {
                let is_forceable = types.as_probe(ty).is_some_and(|(_, is_forceable, _)| is_forceable);
                self.emit_str(if is_forceable { "rwprobe(" } else { "probe(" }).emit_expression(target).emit_str(")")
            }
            OpKind::ProbeRead(probe) => self.emit_str("read(").emit_expression(probe).emit_str(")"),
            OpKind::Intrinsic(index) => {
                let intrinsic = &module.body.intrinsics[index as usize];
                let result_type = intrinsic.has_result.then_some(ty);
                self.emit_intrinsic(
                    &intrinsic.name,
                    &intrinsic.parameters,
                    result_type,
                    &intrinsic.arguments,
                    |emitter, &operand| {
                        emitter.emit_expression(operand);
                    },
                )
            }
            OpKind::Property(index) => self.emit_property(op, &module.properties[index as usize]),
            _ => self.emit_name(op),
        }
    }

    pub fn emit_integer(&mut self, number: u32) -> &mut Self {
        number.print(&mut self.output);
        self
    }

    /// Emits an intrinsic, calling `emit_operand` for each of `operands`.
    pub fn emit_intrinsic<T>(
        &mut self,
        name: &str,
        parameters: &[(String, Parameter)],
        result_type: Option<Type>,
        operands: &[T],
        emit_operand: impl Fn(&mut Self, &T),
    ) -> &mut Self {
        let mut parameters = parameters.to_vec();
        let has_substitutions = self.declarations.version.has(VersionGate::FORMAT_SUBSTITUTIONS);
        let braces = if has_substitutions { Vec::new() } else { escape_substitutions(&mut parameters) };
        self.emit_str("intrinsic(").emit_str(name);
        for (index, (name, value)) in parameters.iter().enumerate() {
            append_format!(
                &mut self.output,
                "{}{} = {}",
                if index > 0 { ", " } else { "<" },
                IdentifierDisplay(name),
                ParameterDisplay(value)
            );
        }
        self.emit_str(if parameters.is_empty() { "" } else { ">" });
        if let Some(ty) = result_type {
            self.emit_str(" : ").emit_type(ty);
        }
        let mut braces = braces.into_iter().peekable();
        for index in 0..=operands.len() {
            while braces.next_if_eq(&(operands.len() - index)).is_some() {
                self.emit_str(", ").emit_str(BRACE_LITERAL);
            }
            if let Some(operand) = operands.get(index) {
                emit_operand(self.emit_str(", "), operand);
            }
        }
        self.emit_str(")")
    }

    fn emit_property(&mut self, op: OpId, property: &PropertyExpression) -> &mut Self {
        let ty = self.declarations.display_type(self.module.get_type(op));
        let out = &mut self.output;
        match property {
            PropertyExpression::Integer(number) => append_format!(out, "{ty}({number})"),
            PropertyExpression::Bool(value) => append_format!(out, "{ty}({value})"),
            PropertyExpression::Double(number) => append_format!(out, "{ty}({number})"),
            PropertyExpression::String(text) => append_format!(out, "{ty}({})", StringLiteralDisplay(text, '"')),
            PropertyExpression::Path(target) => append_format!(out, "path({})", StringLiteralDisplay(target, '"')),
            PropertyExpression::Unknown => append_format!(out, "Unknown({ty})"),
            PropertyExpression::Object(_) | PropertyExpression::Domain(_) => return self.emit_name(op),
            &PropertyExpression::Field(base, index) => {
                let name = self.declarations.get_member_name(self.module.get_type(base), index);
                return self.emit_expression(base).emit_str(".").emit_identifier(name);
            }
            PropertyExpression::Apply(operator, operands) => {
                if *operator == PropertyOperator::List {
                    append_format!(out, "{ty}")
                } else {
                    out.push_str(operator.get_mnemonic())
                }
                return self.emit_str("(").emit_operands(operands).emit_str(")");
            }
        }
        self
    }
}
