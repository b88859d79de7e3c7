//! Imports the body of one module.
//!
//! A value may be used before its definition, so a node is created at its first mention. The nodes are sorted into
//! definition order at the end.

use std::sync::LazyLock;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;
use fircone_base::mlir::{
    FormatTable, MlirLexer, MlirToken, ParsedFields, ParsedOperand, ParsedOperation, ValueScope, is_bare_identifier,
};
use fircone_base::{Code, Diagnostic, StringInterner, pluralize};
use num_bigint::{BigInt, Sign};
use num_traits::Num;
use smallvec::SmallVec;

use super::{CoreModuleHeader, DesignImporter, Result};
use crate::legality::MAX_DECIMAL_DIGITS;
use crate::mlir::attributes::{AsyncResetAttr, CoreType, IntegerType};
use crate::mlir::op_formats::CoreBodyOp;
use crate::{
    Bits, Direction, LayerId, MemoryId, Module, Node, Origin, Register, RegisterId, Reset, StringId, Value,
    ValueAttribute, ValueList,
};

#[derive(Clone, Copy)]
enum CoreOpKind {
    /// An operation of the [`Node`] table, by its mnemonic.
    Node(&'static str),
    Body(CoreBodyOp),
}

static BODY_FORMATS: LazyLock<FormatTable<CoreOpKind>> = LazyLock::new(|| {
    let lines = CoreBodyOp::FORMATS.iter().map(|&(format, opcode)| (format, CoreOpKind::Body(opcode)));
    Node::iter_formats().map(|(format, mnemonic)| (format, CoreOpKind::Node(mnemonic))).chain(lines).collect()
});

/// The width of a forward reference whose uses have not declared a type.
const UNKNOWN_WIDTH: u32 = u32::MAX;

/// [`UNBOUNDED`](crate::UNBOUNDED) as text.
const UNBOUNDED_LITERAL: &str = "4294967295";

/// The binding of an SSA name.
#[derive(Clone, Copy)]
pub enum CoreBinding {
    Value(Value),
    /// A value that has been used but not yet defined.
    ForwardReference(Value),
    /// A port or cell result with its width, which becomes a node at its first use.
    LazyNode(Node, u32),
    Memory(MemoryId),
    /// The result of `$signed`, which is only valid as a format argument.
    Signed(Value),
    Time,
    /// The elements of an array argument of a DPI call.
    Array(ValueList),
    /// The placeholder for an unconnected inout port.
    Unconnected,
}

pub type OperandValues = SmallVec<[Value; 8]>;

/// The state for importing one module body.
pub struct CoreImporter<'a> {
    pub design_importer: &'a DesignImporter<'a>,
    pub module: Module,
    pub scope: ValueScope<'a, CoreBinding>,
    locations: StringInterner,
    /// The nodes in definition order, each with its source offset.
    order: Vec<(Value, usize)>,
    forward_references: Vec<MlirToken<'a>>,
    /// Each register's final id, which `fircone.index` may specify, and its id in definition order.
    register_order: Vec<(RegisterId, RegisterId)>,
}

/// Parses the body in `header` into `module`. Returns the module and the source offset of each node.
pub fn import_module_body<'a>(
    design_importer: &'a DesignImporter<'a>,
    header: &'a CoreModuleHeader<'a>,
    module: Module,
) -> Result<(Module, Vec<usize>)> {
    let Some(body) = header.body else { return Ok((module, Vec::new())) };
    let mut importer = CoreImporter {
        design_importer,
        module,
        scope: ValueScope::default(),
        locations: StringInterner::default(),
        order: Vec::new(),
        forward_references: Vec::new(),
        register_order: Vec::new(),
    };
    for (index, &name) in (0..).zip(&header.ports).filter(|(_, name)| !name.text.is_empty()) {
        importer
            .bind_name(name, CoreBinding::LazyNode(Node::Input(index), importer.module.ports[index as usize].width))?;
    }
    let mut lexer = body.to_lexer();
    let mut operation = ParsedOperation::default();
    lexer.expect_literal("{")?;
    while lexer.peek_byte() != b'}' {
        match operation.parse_with_formats(&mut lexer, &BODY_FORMATS)? {
            CoreOpKind::Node(mnemonic) => importer.import_node_op(mnemonic, &mut operation)?,
            CoreOpKind::Body(opcode) => importer.import_body_op(opcode, &mut operation, &mut lexer)?,
        }
        operation.dictionary.expect_empty()?;
    }
    for (index, text) in header.probe_values.iter().enumerate() {
        let name = MlirToken { text, start: header.probes_attribute.start };
        importer.module.probes[index].value = importer.resolve_operand(ParsedOperand { name, ty: None })?.into();
    }
    importer.finish_module()
}

pub fn parse_type_width(ty: MlirToken<'_>) -> Result<u32> {
    Ok(ty.parse_as().map(|IntegerType(width)| width).or_else(|_| ty.parse_as().map(CoreType::get_width))?)
}

/// Returns the error for `token`, a value or type whose width is not `expected_width`.
pub fn make_width_mismatch_error(token: MlirToken<'_>, expected_width: u32) -> Diagnostic {
    let message = format!("width mismatch: expected a width of {expected_width}, found `{}`", token.as_truncated_str());
    token.make_error(Code::TypeMismatch, message)
}

impl<'a> CoreImporter<'a> {
    /// Checks that `value` has `width`, or sets its width if that is unknown. An error points at `token`.
    fn unify_width(&mut self, value: Value, width: u32, token: MlirToken<'_>) -> Result<()> {
        match std::mem::replace(&mut self.module.widths[value.index()], width) {
            known_width if known_width == width || known_width == UNKNOWN_WIDTH => Ok(()),
            known_width => Err(make_width_mismatch_error(token, known_width)),
        }
    }

    /// Returns the value `name`, as a forward reference if it is undefined, and checks its width against `ty`.
    pub fn resolve_operand(&mut self, ParsedOperand { name, ty }: ParsedOperand<'a>) -> Result<Value> {
        let slot = self.scope.get_slot_mut(name.text);
        let value = match *slot {
            Some(CoreBinding::Value(value) | CoreBinding::ForwardReference(value)) => value,
            Some(CoreBinding::LazyNode(node, width)) => {
                let value = self.module.push_node(node, width, Origin::default());
                if let Node::Input(port) = node {
                    let port = &mut self.module.ports[port as usize];
                    port.value = value.into();
                    self.module.origins[value.index()] = port.origin;
                }
                *slot = Some(CoreBinding::Value(value));
                self.order.push((value, name.start));
                value
            }
            Some(_) => {
                return Err(name.make_error(
                    Code::OperandType,
                    format!("`{}` is not a valid operand of this operation", name.text),
                ));
            }
            None => {
                let value = self.module.push_node(Node::Constant(0), UNKNOWN_WIDTH, Origin::default());
                *slot = Some(CoreBinding::ForwardReference(value));
                self.forward_references.push(name);
                value
            }
        };
        if let Some(ty) = ty {
            self.unify_width(value, parse_type_width(ty)?, ty)?;
        }
        Ok(value)
    }

    pub fn resolve_operands(&mut self, operands: &[ParsedOperand<'a>]) -> Result<OperandValues> {
        operands.iter().map(|&operand| self.resolve_operand(operand)).collect()
    }

    /// Binds `name` to `binding` without defining a node, unless `name` is a forward reference to a lazy node.
    pub fn bind_name(&mut self, name: MlirToken<'a>, binding: CoreBinding) -> Result<()> {
        match (self.scope.get_slot_mut(name.text), binding) {
            (slot @ None, _) => *slot = Some(binding),
            (Some(CoreBinding::ForwardReference(_)), CoreBinding::LazyNode(node, width)) => {
                self.define_node(name, node, width, Origin::default())?;
            }
            (Some(CoreBinding::ForwardReference(_)), _) => {
                return Err(
                    name.make_error(Code::Unsupported, format!("`{}` must be defined before it is used", name.text))
                );
            }
            _ => return Err(ValueScope::<CoreBinding>::make_redefinition_error(name)),
        }
        Ok(())
    }

    fn define_node(&mut self, name: MlirToken<'a>, node: Node, width: u32, origin: Origin) -> Result<Value> {
        let slot = self.scope.get_slot_mut(name.text);
        let value = match *slot {
            None => self.module.push_node(node, width, origin),
            Some(CoreBinding::ForwardReference(value)) => value,
            Some(_) => return Err(ValueScope::<CoreBinding>::make_redefinition_error(name)),
        };
        *slot = Some(CoreBinding::Value(value));
        self.module.nodes[value] = node;
        self.module.origins[value.index()] = origin;
        self.order.push((value, name.start));
        self.unify_width(value, width, name)?;
        Ok(value)
    }

    pub fn make_origin(&mut self, name: &str, location: &str) -> Origin {
        let texts = &mut self.module.texts;
        let location =
            if location.is_empty() { StringId::EMPTY } else { self.locations.intern_string(texts, location) };
        Origin { name: texts.add_string(name), location }
    }

    /// Returns the origin of `operation`, taking its name from the dictionary entry `key`.
    pub fn take_origin(&mut self, operation: &mut ParsedOperation<'a>, key: &str) -> Result<Origin> {
        let name = operation.dictionary.take_token(key).map(|name| name.to_lexer().parse_string()).transpose()?;
        Ok(self.make_origin(&name.unwrap_or_default(), &operation.location))
    }

    /// Returns the origin of a declaration, whose name is `explicit_name` if present, and otherwise its SSA name.
    pub fn import_declaration_origin(
        &mut self,
        operation: &ParsedOperation<'a>,
        explicit_name: MlirToken<'a>,
    ) -> Result<Origin> {
        let [result] = operation.get_result_names()?;
        let result_name = if is_bare_identifier(&result.text[1..]) { &result.text[1..] } else { "" };
        let name =
            if explicit_name.text.is_empty() { result_name.into() } else { explicit_name.to_lexer().parse_string()? };
        Ok(self.make_origin(&name, &operation.location))
    }

    pub fn take_layer(&mut self, operation: &mut ParsedOperation<'a>) -> Result<Option<LayerId>> {
        let Some(name) = operation.dictionary.take_token("fircone.layer") else { return Ok(None) };
        self.design_importer.resolve_layer(&name.to_lexer().parse_string()?, name)
    }

    /// Returns the result width, if the format has a result type. All occurrences of the type must agree.
    pub fn get_result_width(operation: &ParsedOperation<'a>) -> Result<Option<u32>> {
        let Some((&first, rest)) = operation.result_types.split_first() else { return Ok(None) };
        let width = parse_type_width(first)?;
        for &ty in rest {
            if parse_type_width(ty)? != width {
                return Err(make_width_mismatch_error(ty, width));
            }
        }
        Ok(Some(width))
    }

    /// Defines the result of `operation` as `node`, with an optional name hint. The width is 1 if the format has no
    /// result type.
    pub fn import_expression(&mut self, operation: &mut ParsedOperation<'a>, node: Node) -> Result<()> {
        let width = match node {
            Node::Concat(parts) => {
                self.module.get_list(parts).iter().fold(0u32, |sum, &part| sum.saturating_add(self.module.width(part)))
            }
            _ => Self::get_result_width(operation)?.unwrap_or(1),
        };
        let origin = self.take_origin(operation, "sv.namehint")?;
        self.define_node(operation.get_result_names::<1>()?[0], node, width, origin).map(drop)
    }

    fn import_node_op(&mut self, mnemonic: &str, operation: &mut ParsedOperation<'a>) -> Result<()> {
        let operands = self.resolve_operands(&operation.operands)?;
        let list_operands = self.resolve_operands(&operation.operand_list)?;
        if operation.attributes[1].text.is_empty() {
            // The only optional attribute in the table is the upper bound of a cycle range.
            operation.attributes[1].text = UNBOUNDED_LITERAL;
        }
        let list = self.module.push_list(list_operands);
        let node = Node::from_mnemonic(
            mnemonic,
            &mut ParsedFields { operands: &operands, list, attributes: &operation.attributes },
        )?;
        self.import_expression(operation, node.expect("the mnemonic comes from the node table"))
    }

    fn import_body_op(
        &mut self,
        opcode: CoreBodyOp,
        operation: &mut ParsedOperation<'a>,
        lexer: &mut MlirLexer<'a>,
    ) -> Result<()> {
        let [first, _, third, ..] = operation.attributes;
        let node = match opcode {
            CoreBodyOp::Constant => self.import_constant(first, Self::get_result_width(operation)?.unwrap_or(1))?,
            CoreBodyOp::Wire | CoreBodyOp::Net | CoreBodyOp::Register => {
                return self.import_declaration(opcode, operation);
            }
            CoreBodyOp::NarrowShift | CoreBodyOp::WideShift => self.import_shift(opcode, operation)?,
            CoreBodyOp::ArrayGet if operation.dictionary.take_token("fircone.cell").is_none() => {
                let operands = self.import_array_operands(operation)?;
                Node::ArrayGet(operands[0], self.module.push_list(operands[1..].iter().copied()))
            }
            CoreBodyOp::Bitcast => match *self.scope.get_slot_mut(operation.operands[0].name.text) {
                Some(CoreBinding::LazyNode(node, _)) if !matches!(node, Node::Input(_)) => node,
                _ => Node::Wire(self.resolve_operand(operation.operands[0])?),
            },
            CoreBodyOp::Probe => third.parse_as().map(|(instance, probe)| Node::InstanceProbe(instance, probe))?,
            CoreBodyOp::Output => return self.import_outputs(operation),
            _ => return self.import_cell(opcode, operation, lexer),
        };
        self.import_expression(operation, node)
    }

    fn import_constant(&mut self, literal: MlirToken<'_>, width: u32) -> Result<Node> {
        if let Ok(number) = literal.text.parse() {
            return Ok(Node::Constant(number));
        }
        let (digits, radix) = literal.text.strip_prefix("0x").map_or((literal.text, 10), |digits| (digits, 16));
        if radix == 10 && digits.len() > MAX_DECIMAL_DIGITS {
            return Err(literal.make_error(
                Code::Limit,
                format!("expected at most {MAX_DECIMAL_DIGITS} decimal digits, found {}", digits.len()),
            ));
        }
        let number =
            BigInt::from_str_radix(digits, radix).map_err(|_| literal.to_lexer().make_expected_error("an integer"))?;
        if number.bits() > width.into() {
            return Err(literal.make_error(
                Code::Literal,
                format!("expected a constant of width {width}, found width {}", number.bits()),
            ));
        }
        let bits = Bits::from_big(width, number.magnitude().clone()).negate_if(number.sign() == Sign::Minus);
        Ok(bits.to_u64().map_or_else(|| Node::WideConstant(self.module.wide_constants.push(bits)), Node::Constant))
    }

    fn import_shift(&mut self, opcode: CoreBodyOp, operation: &ParsedOperation<'a>) -> Result<Node> {
        let [mnemonic, resize_attribute, ..] = operation.attributes;
        let operands = self.resolve_operands(&operation.operands)?;
        let width = Self::get_result_width(operation)?.unwrap_or(1);
        let resized_width = match opcode {
            CoreBodyOp::NarrowShift => {
                parse_type_width(resize_attribute)?.saturating_add(self.module.width(operands[1]))
            }
            _ => resize_attribute.parse_as()?,
        };
        let shifts = [Node::ShiftLeft, Node::ShiftRight, Node::SignedShiftRight]
            .map(|make_node| make_node(operands[0], operands[1]));
        let node = shifts.into_iter().find(|node| node.mnemonic() == mnemonic.text);
        let node = node.ok_or_else(|| mnemonic.to_lexer().make_expected_error("a shift operation"))?;
        if resized_width == width { Ok(node) } else { Err(make_width_mismatch_error(resize_attribute, width)) }
    }

    /// Returns the index operand of an `hw.array_get`, followed by the elements in ascending order without padding.
    pub fn import_array_operands(&mut self, operation: &mut ParsedOperation<'a>) -> Result<OperandValues> {
        let index = self.resolve_operand(operation.operands[0])?;
        let mut elements = self.resolve_operands(&operation.operand_list)?;
        elements.reverse();
        let length = operation.dictionary.take_attribute::<Option<u32>>("fircone.length")?.unwrap_or(u32::MAX) as usize;
        while elements.len() > length && elements.last() == elements.first() {
            elements.pop();
        }
        elements.insert(0, index);
        Ok(elements)
    }

    fn import_declaration(&mut self, opcode: CoreBodyOp, operation: &mut ParsedOperation<'a>) -> Result<()> {
        let [symbol, mut name, ..] = operation.attributes;
        let operands = self.resolve_operands(&operation.operands)?;
        let keep = !symbol.text.is_empty();
        let mut layer = self.take_layer(operation)?;
        if operation.dictionary.take_attribute("fircone.probed")? {
            return Ok(());
        }
        let node = match opcode {
            CoreBodyOp::Wire if keep => Node::KeptWire(operands[0]),
            CoreBodyOp::Wire => Node::Wire(operands[0]),
            CoreBodyOp::Net => Node::InOutNet(self.order.len() as u32),
            _ => {
                let reset = match self.resolve_operands(&operation.operand_list)?[..] {
                    [] if name.text.is_empty() => None,
                    [signal, value] => {
                        Some(Reset { signal, value, asynchronous: name.parse_as::<AsyncResetAttr>()?.0 })
                    }
                    _ => return Err(name.make_error(Code::Syntax, "expected 2 reset operands: a signal and a value")),
                };
                name = operation.dictionary.take_token("name").unwrap_or_default();
                let register = Register {
                    value: Value::reserved_value(),
                    clock: operands[1],
                    next: operands[0],
                    reset,
                    layer: layer.take(),
                    keep,
                    keep_declaration: operation.dictionary.take_attribute("fircone.keep_declaration")?,
                };
                let id = self.module.registers.push(register);
                let final_id = operation.dictionary.take_attribute::<Option<_>>("fircone.index")?.unwrap_or(id);
                self.register_order.push((final_id, id));
                Node::Register(id)
            }
        };
        let origin = self.import_declaration_origin(operation, name)?;
        let width = Self::get_result_width(operation)?.unwrap_or(1);
        let value = self.define_node(operation.results[0], node, width, origin)?;
        if let Node::Register(id) = node {
            self.module.registers[id].value = value;
        }
        self.module.value_attributes.extend(layer.map(|layer| (value, ValueAttribute::Layer(layer))));
        self.import_value_attributes(value, operation)
    }

    /// Moves the SystemVerilog attributes, symbols and output port flag of `operation` to `value`.
    fn import_value_attributes(&mut self, value: Value, operation: &mut ParsedOperation<'a>) -> Result<()> {
        for attribute in operation.dictionary.take_attribute::<Vec<String>>("fircone.attributes")? {
            self.module
                .value_attributes
                .push((value, ValueAttribute::SvAttribute(self.module.texts.add_string(&attribute))));
        }
        for symbol in operation.dictionary.take_attribute::<Vec<_>>("fircone.symbols")? {
            self.module.value_attributes.push((value, ValueAttribute::Symbol(symbol)));
        }
        if operation.dictionary.take_attribute("fircone.output_port")? {
            self.module.value_attributes.push((value, ValueAttribute::OutputPort));
        }
        Ok(())
    }

    fn import_outputs(&mut self, operation: &ParsedOperation<'a>) -> Result<()> {
        let drivers = self.resolve_operands(&operation.operand_list)?;
        let mut outputs: Vec<_> =
            self.module.ports.iter_mut().filter(|port| port.direction == Direction::Output).collect();
        if outputs.len() != drivers.len() {
            let message =
                format!("expected {} for `hw.output`, found {}", pluralize(outputs.len(), "operand"), drivers.len());
            return Err(operation.name.make_error(Code::TypeMismatch, message));
        }
        for ((port, driver), operand) in outputs.iter_mut().zip(drivers).zip(&operation.operand_list) {
            if port.value.is_some() {
                return Err(operation.name.make_error(Code::Syntax, "duplicate `hw.output` in this module"));
            }
            port.value = driver.into();
            if self.module.widths[driver.index()] != port.width {
                return Err(make_width_mismatch_error(operand.ty.unwrap_or(operand.name), port.width));
            }
        }
        operation.expect_result_count(0)
    }

    /// Rejects unresolved forward references, and renumbers the registers and nodes into their final order.
    fn finish_module(mut self) -> Result<(Module, Vec<usize>)> {
        for name in self.forward_references {
            if let slot @ Some(CoreBinding::ForwardReference(_)) = self.scope.get_slot_mut(name.text) {
                *slot = None;
                return Err(self.scope.make_undefined_error(name));
            }
        }
        let (order, offsets): (Vec<Value>, _) = self.order.into_iter().unzip();
        self.register_order.sort_unstable();
        let registers = std::mem::take(&mut self.module.registers);
        for (_, old_id) in self.register_order {
            self.module.nodes[registers[old_id].value] = Node::Register(self.module.registers.push(registers[old_id]));
        }
        self.module.retain_nodes(&order, |node| node);
        Ok((self.module, offsets))
    }
}
