//! Exports the operations that have a result, and resolves operands to SSA values.

use cranelift_entity::EntityRef;
use fircone_base::mlir::{AttributeKey, Print, PrintedValue, SymbolRef};
use fircone_hw::mlir::ParameterList;

use super::module::{ExportedValue, FirrtlModuleExporter};
use crate::ir::{
    AccessStep, OpId, OpKind, PrimOp, PropertyExpression, PropertyOperator, PropertyType, RecursiveTypeProperties,
    Type, TypeData,
};
use crate::mlir::op_formats::{BodyOpcode, InnerRefAttr, PROPERTY_OPCODES, find_opcode};

impl<'a> FirrtlModuleExporter<'a> {
    /// Prints `op` and returns its result. Returns `None` if `op` is left to [`Self::export_op`] or is printed at each
    /// use.
    pub fn export_value_op(&mut self, op: OpId) -> Option<ExportedValue> {
        let body = &self.module.body;
        let ty = self.module.get_type(op);
        Some(match self.module.get_op_kind(op) {
            OpKind::Wire => {
                let domains = self.export_operands(self.module.get_domain_associations(op));
                self.printer.add_operand_list(domains);
                self.emit_declaration(op, BodyOpcode::Wire, ty)
            }
            OpKind::PrimOp(PrimOp::DomainCast(value)) => {
                let domains = self.export_operands(self.module.get_domain_associations(op));
                let [value] = self.add_operands([value]);
                self.printer.add_operand_list(domains);
                self.emit_expression(BodyOpcode::DomainCast, value.ty)
            }
            OpKind::Node(value) => {
                let [value] = self.add_operands([value]);
                self.emit_declaration(op, BodyOpcode::Node, value.ty)
            }
            OpKind::Instance(index) => self.export_instance(op, index),
            OpKind::Memory(index) => self.export_memory(op, &body.memories[index as usize]),
            OpKind::Literal(number) if !ty.is_signed() => {
                self.printer.add_attribute(&number);
                self.emit_expression(BodyOpcode::Constant, ty.with_const(true))
            }
            OpKind::Literal(_) | OpKind::WideLiteral(_) => {
                self.printer.add_attribute(&format_args!("{}", self.module.get_literal_value(op)?));
                self.emit_expression(BodyOpcode::Constant, ty.with_const(true))
            }
            OpKind::PrimOp(prim_op) => self.export_prim_op(prim_op, ty),
            OpKind::DynamicAccess { base, index } => {
                let [base, index] = self.add_operands([base, index]);
                self.emit_expression(BodyOpcode::Subaccess, ty.with_const(base.ty.is_const() && index.ty.is_const()))
            }
            OpKind::EnumCreate { variant_index, data } => {
                self.add_operands([data]);
                self.printer.add_attribute(&AttributeKey(&self.types.get_variants(ty)?[variant_index as usize].name));
                self.emit_expression(BodyOpcode::EnumCreate, ty)
            }
            OpKind::Probe(target) => self.export_probe(target, ty),
            OpKind::ProbeRead(probe) => {
                let [probe] = self.add_operands([probe]);
                self.emit_expression(BodyOpcode::RefResolve, self.types.as_probe(probe.ty)?.0)
            }
            OpKind::Intrinsic(index) => {
                let intrinsic = &body.intrinsics[index as usize];
                let location = self.get_location(op);
                let arguments = self.export_operands(&intrinsic.arguments);
                self.printer
                    .add_operand_list(arguments)
                    .add_attribute(&intrinsic.name)
                    .add_attribute(&ParameterList(&intrinsic.parameters));
                if !intrinsic.has_result {
                    self.printer.print_operation(BodyOpcode::Intrinsic, location);
                    return Some(ExportedValue::NONE);
                }
                self.emit_expression(BodyOpcode::Intrinsic, ty)
            }
            OpKind::Property(index) => self.export_property(op, &self.module.properties[index as usize]),
            _ => return None,
        })
    }

    /// Exports `operands`, adds them to the next operation, and returns their values.
    pub fn add_operands<const N: usize>(&mut self, operands: [OpId; N]) -> [ExportedValue; N] {
        let values = operands.map(|operand| self.export_single_value(operand));
        self.printer.add_operands(values.map(|value| value.printed));
        values
    }

    /// Exports `operands` and returns their values, without adding them to an operation.
    pub fn export_operands(&mut self, operands: &[OpId]) -> Vec<PrintedValue> {
        operands.iter().map(|&operand| self.export_single_value(operand).printed).collect()
    }

    fn export_prim_op(&mut self, prim_op: PrimOp, ty: Type) -> ExportedValue {
        let mut operands = smallvec::SmallVec::<[PrintedValue; 3]>::new();
        let mut is_const = true;
        prim_op.visit_operands(|operand| {
            let value = self.export_single_value(operand);
            is_const &= value.ty.is_const();
            operands.push(value.printed);
        });
        let mut operands = operands.into_iter();
        prim_op.add_to_printer(&mut self.printer, |_| operands.next().unwrap_or_default());
        self.emit_expression(
            prim_op.get_format().expect("every primitive operation has an assembly format"),
            ty.with_const(is_const),
        )
    }

    fn export_probe(&mut self, target: OpId, ty: Type) -> ExportedValue {
        let [signal] = self.add_operands([target]);
        if self.types.as_probe(ty).is_some_and(|(_, is_forceable, _)| is_forceable) {
            let module = SymbolRef(self.declarations.get_module_name(self.module_id).into());
            let (symbol, _) = self.get_inner_symbol(target);
            self.printer.add_attribute(&InnerRefAttr(module, symbol));
            return self.emit_expression(BodyOpcode::RwProbe, ty);
        }
        self.emit_expression(
            BodyOpcode::RefSend,
            self.types.intern_probe(self.types.get_passive_type(signal.ty), false, None).unwrap_or(ty),
        )
    }

    /// Exports `op`, and casts it if `ty` is a different probe type or `AnyRef`.
    pub fn export_cast(&mut self, op: OpId, ty: Type) -> PrintedValue {
        let value = self.export_value(op);
        let opcode = match self.types.get_type_data(ty) {
            Some(TypeData::Probe { .. }) if value.ty != ty => BodyOpcode::RefCast,
            Some(TypeData::Property(PropertyType::AnyRef)) if value.ty != ty => BodyOpcode::AnyRefCast,
            _ => return value.printed,
        };
        self.printer.add_operands([value.printed]);
        self.emit_expression(opcode, ty).printed
    }

    fn export_property(&mut self, op: OpId, property: &PropertyExpression) -> ExportedValue {
        let declarations = self.declarations;
        let ty = self.module.get_type(op);
        let (opcode, literal): (BodyOpcode, &dyn Print) = match property {
            PropertyExpression::Integer(number) => (BodyOpcode::Integer, &format_args!("{}", *number)),
            PropertyExpression::Bool(value) => (BodyOpcode::Bool, value),
            PropertyExpression::Double(number) => (BodyOpcode::Double, &format_args!("{}", *number)),
            PropertyExpression::String(text) => (BodyOpcode::String, text),
            PropertyExpression::Path(target) => (BodyOpcode::Path, target),
            PropertyExpression::Unknown => (BodyOpcode::Unknown, &""),
            PropertyExpression::Object(class) => {
                self.printer.add_attribute_with(|out| declarations.print_class_type(*class, out, &mut Vec::new()));
                return self.emit_declaration(op, BodyOpcode::Object, ty);
            }
            PropertyExpression::Domain(values) => {
                let values = self.export_operands(values);
                self.printer.add_operand_list(values);
                return self.emit_declaration(op, BodyOpcode::Domain, ty);
            }
            &PropertyExpression::Field(base, index) => {
                let [base] = self.add_operands([base]);
                let opcode = if self.types.as_property(base.ty).is_some() {
                    BodyOpcode::ObjectSubfield
                } else {
                    BodyOpcode::DomainSubfield
                };
                self.printer.add_attribute(&AttributeKey(declarations.get_member_name(base.ty, index)));
                return self.emit_expression(opcode, ty);
            }
            PropertyExpression::Apply(operator, operands) => {
                let element = match self.types.as_property(ty) {
                    Some(PropertyType::List(element)) if *operator == PropertyOperator::List => element,
                    _ => self.module.get_type(operands[0]),
                };
                let operands: Vec<PrintedValue> =
                    operands.iter().map(|&operand| self.export_cast(operand, element)).collect();
                self.printer
                    .add_operand_list(operands)
                    .add_attribute_with(|out| declarations.print_mlir_type(element, out));
                return self.emit_expression(find_opcode(&PROPERTY_OPCODES, *operator), ty);
            }
        };
        self.printer.add_attribute(literal);
        self.emit_expression(opcode, ty)
    }

    /// Returns the index and the flip of each step of the static access `op`. Any other operation has no steps.
    pub fn iter_access_steps(&self, op: OpId) -> impl Iterator<Item = (u32, bool)> + use<'a> {
        let steps = match self.module.get_op_kind(op) {
            OpKind::StaticAccess { base, first_leaf_index } => self.types.get_access_steps(
                self.module.get_type(base),
                first_leaf_index,
                Some(self.module.get_type(op)),
            ),
            _ => Vec::new(),
        };
        steps.into_iter().map(|(step, _)| match step {
            AccessStep::Field(_, index, is_flipped) => (index as u32, is_flipped),
            AccessStep::Element(index) => (index, false),
        })
    }

    /// Returns the field or element at `index` of `parent`. The access is printed unless it is already in scope.
    pub fn export_subfield(&mut self, parent: ExportedValue, index: u32) -> ExportedValue {
        if let Some(&cached) = self.subfield_cache.get(&(parent.printed.name, index)) {
            return cached;
        }
        let types = self.types;
        let probe = self.types.as_probe(parent.ty);
        let aggregate_type = probe.map_or(parent.ty, |probe| probe.0);
        let is_open = types.get_recursive_properties(parent.ty).has_any(RecursiveTypeProperties::NON_HARDWARE);
        let field = types.get_fields(aggregate_type).and_then(|fields| fields.get_index(index as usize));
        let ty = self.get_subfield_type(aggregate_type, index);
        self.printer.add_operands([parent.printed]);
        let subfield = match (probe, field) {
            (Some((_, is_forceable, layer)), _) => {
                self.printer.add_attribute(&index);
                self.emit_expression(
                    BodyOpcode::RefSub,
                    types
                        .intern_probe(ty, is_forceable, layer)
                        .expect("a subfield of a probe target is a valid probe target"),
                )
            }
            (None, Some((name, _))) => {
                self.printer.add_attribute(&AttributeKey(name));
                self.emit_expression(if is_open { BodyOpcode::OpenSubfield } else { BodyOpcode::Subfield }, ty)
            }
            (None, None) => {
                self.printer.add_attribute(&index);
                self.emit_expression(if is_open { BodyOpcode::OpenSubindex } else { BodyOpcode::Subindex }, ty)
            }
        };
        self.subfield_cache.insert((parent.printed.name, index), subfield);
        subfield
    }

    /// Returns the value of `op`.
    ///
    /// This may print operations, so call it before adding any operand or attribute of the next operation.
    pub fn export_value(&mut self, op: OpId) -> ExportedValue {
        match self.module.get_op_kind(op) {
            OpKind::StaticAccess { base, .. } => {
                let parent = self.export_value(base);
                self.iter_access_steps(op).fold(parent, |parent, (index, _)| self.export_subfield(parent, index))
            }
            // The reset refers to its own register, which is not declared yet, so a wire serves as a placeholder.
            OpKind::Register { .. } if self.values[op.index()].printed.name.is_empty() => {
                self.values[op.index()] = self.emit_expression(BodyOpcode::Wire, self.module.get_type(op));
                self.values[op.index()]
            }
            _ => self.values[op.index()],
        }
    }

    /// Returns `op` as a single SSA value. An instance or a `mem` is first connected to a wire of its bundle type.
    fn export_single_value(&mut self, op: OpId) -> ExportedValue {
        let value = self.export_value(op);
        if !value.is_multi_result {
            return value;
        }
        let wire = self.emit_expression(BodyOpcode::Wire, value.ty);
        self.export_connect(wire.into(), value.into(), "");
        wire
    }
}
