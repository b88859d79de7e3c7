//! Imports expressions: the operations whose result has no FIRRTL name.

use fircone_base::mlir::{MlirToken, ParsedFields, ParsedOperation};
use fircone_hw::Parameter;
use fircone_hw::mlir::ParameterList;
use num_bigint::BigInt;

use super::module::{Binding, FirrtlModuleImporter};
use crate::Code;
use crate::builder::{DiagnosticResult, convert_type_error};
use crate::ir::{GroundKind, Intrinsic, OpId, PrimOp, PropertyExpression, PropertyOperator, PropertyType, Type};
use crate::mlir::op_formats::{BodyOpcode, PROPERTY_OPCODES, find_by_opcode};

fn parse_integer(token: MlirToken<'_>) -> DiagnosticResult<BigInt> {
    let number = token.text.parse::<u64>().map(BigInt::from).or_else(|_| token.text.parse());
    Ok(number.map_err(|_| token.to_lexer().make_expected_error("an integer"))?)
}

impl<'a> FirrtlModuleImporter<'a> {
    pub(super) fn import_prim_op(&mut self, mnemonic: &str, operation: &ParsedOperation<'a>) -> DiagnosticResult<()> {
        let operands = self.resolve_operands(&operation.operands)?;
        let prim_op = PrimOp::from_mnemonic(
            mnemonic,
            &mut ParsedFields { operands: &operands, list: (), attributes: &operation.attributes },
        )?;
        let op =
            self.builder.build_prim_op(prim_op.expect("the mnemonic comes from the table of primitive operations"))?;
        self.define_result(operation, op)
    }

    pub(super) fn import_expression(
        &mut self,
        opcode: BodyOpcode,
        operation: &ParsedOperation<'a>,
    ) -> DiagnosticResult<()> {
        let binding = match opcode {
            BodyOpcode::Time => Binding::Substitution("{{SimulationTime}}"),
            BodyOpcode::InstancePath => Binding::Substitution("{{HierarchicalModuleName}}"),
            BodyOpcode::Subfield
            | BodyOpcode::OpenSubfield
            | BodyOpcode::ObjectSubfield
            | BodyOpcode::DomainSubfield
            | BodyOpcode::Subindex
            | BodyOpcode::OpenSubindex
            | BodyOpcode::RefSub => {
                let parent = self.resolve_access_path(operation.operands[0])?;
                let step = operation.attributes[0];
                let types = &self.declarations.types;
                let fields = types.as_probe(parent.ty()).and_then(|(target, ..)| types.get_fields(target));
                Binding::Access(match (opcode, fields) {
                    (BodyOpcode::RefSub, Some(fields)) => {
                        let name =
                            fields.get_index(step.parse_as::<u32>()? as usize).map_or(step.text, |field| field.0);
                        self.builder.build_subfield(parent, name)?
                    }
                    (BodyOpcode::Subindex | BodyOpcode::OpenSubindex | BodyOpcode::RefSub, _) => {
                        self.builder.build_subindex(parent, step.parse_as()?)?
                    }
                    _ => self.builder.build_subfield(parent, &step.to_lexer().parse_key()?)?,
                })
            }
            BodyOpcode::Subaccess => {
                let vector = self.resolve_access_path(operation.operands[0])?;
                let index = self.resolve_operand(operation.operands[1])?;
                Binding::Access(self.builder.build_subaccess(vector, index)?)
            }
            BodyOpcode::RefCast | BodyOpcode::AnyRefCast => {
                let ty = if opcode == BodyOpcode::AnyRefCast {
                    self.declarations.types.intern_property(PropertyType::AnyRef).map_err(convert_type_error)?
                } else {
                    self.resolve_type(operation.result_types[0])?
                };
                Binding::Cast(self.resolve_operand(operation.operands[0])?, ty)
            }
            _ => {
                let op = self.build_expression(opcode, operation)?;
                if opcode == BodyOpcode::Intrinsic && operation.result_types.is_empty() {
                    self.finish_statement(&operation.location);
                    return operation.expect_result_count(0);
                }
                return self.define_result(operation, op);
            }
        };
        self.bind_result(operation, binding)
    }

    fn build_expression(&mut self, opcode: BodyOpcode, operation: &ParsedOperation<'a>) -> DiagnosticResult<OpId> {
        let operands = self.resolve_operands(&operation.operands)?;
        let variadic_operands = self.resolve_operands(&operation.operand_list)?.to_vec();
        let result_type = operation.result_types.first().map(|&ty| self.resolve_type(ty)).transpose()?;
        let [first, second, ..] = operation.attributes;
        let ty = result_type.unwrap_or(Type::UNIT);
        let builder = &mut self.builder;
        match opcode {
            BodyOpcode::Constant if matches!(ty.ground_kind(), Some(GroundKind::UInt | GroundKind::SInt)) => {
                builder.build_literal(ty, &parse_integer(first)?)
            }
            BodyOpcode::Constant => {
                let token = operation.result_types[0];
                Err(token
                    .make_error(Code::Literal, format!("expected a `uint` or `sint` constant, found `{}`", token.text)))
            }
            BodyOpcode::EnumCreate => builder.build_enum_create(ty, &first.to_lexer().parse_key()?, Some(operands[0])),
            BodyOpcode::RefSend | BodyOpcode::RwProbe => {
                builder.build_probe(operands[0], opcode == BodyOpcode::RwProbe)
            }
            BodyOpcode::DomainCast => builder.build_domain_cast(operands[0], variadic_operands),
            BodyOpcode::RefResolve => builder.build_probe_read(operands[0]),
            BodyOpcode::Intrinsic => {
                let name = first.parse_as()?;
                let ParameterList(parameters) = second.parse_as()?;
                builder.build_intrinsic(
                    Intrinsic { name, parameters, arguments: variadic_operands, has_result: result_type.is_some() },
                    ty,
                )
            }
            BodyOpcode::Integer => builder.build_property_literal(PropertyExpression::Integer(parse_integer(first)?)),
            BodyOpcode::Bool => builder.build_property_literal(PropertyExpression::Bool(first.parse_as()?)),
            BodyOpcode::Double => match first.parse_as()? {
                Parameter::Real(number) => builder.build_property_literal(PropertyExpression::Double(number)),
                _ => Err(first.to_lexer().make_expected_error("a real number").into()),
            },
            BodyOpcode::String => builder.build_property_literal(PropertyExpression::String(first.parse_as()?)),
            BodyOpcode::Path => builder.build_property_literal(PropertyExpression::Path(first.parse_as()?)),
            BodyOpcode::Unknown => builder.build_unknown_property(ty),
            BodyOpcode::List if let Some(PropertyType::List(element)) = self.declarations.types.as_property(ty) => {
                builder.build_list(element, variadic_operands)
            }
            _ => builder.build_property_op(
                find_by_opcode(&PROPERTY_OPCODES, opcode).unwrap_or(PropertyOperator::List),
                variadic_operands,
            ),
        }
    }
}
