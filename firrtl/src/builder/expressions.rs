//! Builds literals, primitive operations, enumeration values and intrinsics.

use fircone_base::{Diagnostic, pluralize};
use fircone_hw::{Bits, MAX_WIDTH};
use num_bigint::{BigInt, Sign};

use super::type_equivalence::EquivalenceMode;
use super::{DiagnosticResult, Flow, ModuleBuilder};
use crate::Code;
use crate::ir::{
    CircuitDeclarations, GroundKind, Intrinsic, Module, Namespace, OpId, OpKind, PrimOp, PrimOpTypeError,
    RecursiveTypeProperties, Type,
};

impl ModuleBuilder<'_> {
    /// Builds the literal `number` of the integer type `ty`.
    ///
    /// If `ty` has no width, the literal has the minimum width that represents `number`, and at least one bit.
    pub fn build_literal(&mut self, ty: Type, number: &BigInt) -> DiagnosticResult<OpId> {
        let is_signed = ty.is_signed();
        let required_width = match number.sign() {
            Sign::NoSign => 0,
            Sign::Plus => number.bits() + u64::from(is_signed),
            Sign::Minus if is_signed => (number + 1u8).bits() + 1,
            Sign::Minus => {
                return Err(self.make_error(Code::Literal, "a `UInt` cannot be negative").with_help("use an `SInt`"));
            }
        };
        let width = ty.width().unwrap_or(required_width.clamp(1, MAX_WIDTH.into()) as u32);
        if required_width > width.into() {
            let error = self.make_error(
                Code::Literal,
                format!("integer literal requires {required_width} bits, but its type has {width}"),
            );
            return Err(error.with_help("widen the type, or omit the width"));
        }
        let bits = Bits::from_big(width, number.magnitude().clone()).negate_if(number.sign() == Sign::Minus);
        Ok(self.build_constant(is_signed, bits))
    }

    /// Builds an `SInt` or `UInt` literal with the bit pattern and width of `bits`.
    pub fn build_constant(&mut self, is_signed: bool, bits: Bits) -> OpId {
        let ty = Type::new_ground(if is_signed { GroundKind::SInt } else { GroundKind::UInt }, Some(bits.width()));
        let kind = match bits.to_u64().map(u32::try_from) {
            Some(Ok(number)) => OpKind::Literal(number),
            _ => {
                self.module.body.wide_literals.push(bits);
                OpKind::WideLiteral(self.module.body.wide_literals.len() as u32 - 1)
            }
        };
        self.push_op(kind, ty, Flow::Source, true)
    }

    /// Builds the primitive operation `prim_op`, whose result is constant if all its operands are.
    pub fn build_prim_op(&mut self, prim_op: PrimOp) -> DiagnosticResult<OpId> {
        let get_operand_type = |operand| self.get_type(operand).with_const(false);
        match prim_op.compute_result_type(self.types(), get_operand_type) {
            Ok(ty) => {
                let mut is_constant = true;
                prim_op.visit_operands(|operand| is_constant &= self.get_value_info(operand).is_constant);
                Ok(self.push_op(OpKind::PrimOp(prim_op), ty, Flow::Source, is_constant))
            }
            Err(type_error) => {
                let (error, label) =
                    make_prim_op_error(self.declarations, &self.module, prim_op, type_error, get_operand_type);
                Err(self.label_current_statement(error, label))
            }
        }
    }

    /// Builds a variadic `cat` of `operands`, as a balanced tree of binary operations.
    pub fn build_cat(&mut self, operands: &[OpId]) -> DiagnosticResult<OpId> {
        let signed_operand = operands.iter().find(|&&operand| self.get_type(operand).is_signed());
        let unsigned_operand = operands.iter().find(|&&operand| !self.get_type(operand).is_signed());
        if let (Some(&lhs), Some(&rhs)) = (signed_operand, unsigned_operand) {
            // Mixed signedness is an error, which the binary operation reports.
            return self.build_prim_op(PrimOp::Cat(lhs, rhs));
        }
        match *operands {
            [] => Ok(self.build_constant(false, Bits::zero(0))),
            [operand] => {
                let empty = self.build_constant(self.get_type(operand).is_signed(), Bits::zero(0));
                self.build_prim_op(PrimOp::Cat(operand, empty))
            }
            [high, low] => self.build_prim_op(PrimOp::Cat(high, low)),
            _ => {
                let (high, low) = operands.split_at(operands.len() / 2);
                let high = if let [operand] = *high
                    && !self.get_type(operand).is_signed()
                {
                    operand
                } else {
                    self.build_cat(high)?
                };
                let low = self.build_cat(low)?;
                self.build_prim_op(PrimOp::Cat(high, low))
            }
        }
    }

    /// Returns the index of the variant `name` in the enumeration `ty`.
    pub fn find_variant(&self, ty: Type, name: &str) -> DiagnosticResult<u32> {
        let variants = self.types().get_variants(ty).unwrap_or_default();
        self.types().find_variant(ty, name).ok_or_else(|| {
            let error = self.make_error(
                Code::UnknownField,
                format!("`{}` has no variant `{name}`", self.declarations.format_type_truncated(ty)),
            );
            let candidates = self
                .declarations
                .candidates
                .get_or_collect(Namespace::Members(ty), variants.iter().map(|variant| &*variant.name));
            error.with_help("use one of the variants in its type").suggest_from(name, candidates)
        })
    }

    /// Builds the variant `name` of the enumeration `ty`. The `payload` may be omitted if its width is zero.
    pub fn build_enum_create(&mut self, ty: Type, name: &str, payload: Option<OpId>) -> DiagnosticResult<OpId> {
        let variant_index = self.find_variant(ty, name)?;
        let payload_type = self.types().get_variants(ty).unwrap_or_default()[variant_index as usize].ty;
        if payload.is_none() && self.types().packed_width(payload_type) > 0 {
            let error = self.make_error(
                Code::TypeMismatch,
                format!(
                    "variant `{name}` requires a payload of type `{}`",
                    self.declarations.format_type_truncated(payload_type)
                ),
            );
            return Err(error.with_help("pass the payload after the variant name"));
        }
        let payload = payload.unwrap_or_else(|| self.build_constant(false, Bits::zero(0)));
        if let Some(mismatch) =
            self.find_type_mismatch(payload_type, self.get_type(payload), true, EquivalenceMode::AnyWidth)
        {
            let message = format!(
                "invalid payload `{}` for variant `{name}`: {}",
                self.describe_op(payload),
                mismatch.format_message("payload", &self.describe_op(payload))
            );
            return Err(self.make_error(Code::TypeMismatch, message).with_help(mismatch.help));
        }
        let is_constant = self.get_value_info(payload).is_constant;
        Ok(self.push_op(OpKind::EnumCreate { variant_index, data: payload }, ty, Flow::Source, is_constant))
    }

    /// Builds the payload of the enumeration `value`, interpreted as the variant at `variant_index`.
    pub fn build_enum_payload(&mut self, value: OpId, variant_index: u32) -> DiagnosticResult<OpId> {
        let found =
            self.types().get_variants(self.get_type(value)).and_then(|variants| variants.get(variant_index as usize));
        let ty = found
            .ok_or_else(|| self.make_operand_type_error("a payload access", "an enumeration with that variant", value))?
            .ty;
        let is_constant = self.get_value_info(value).is_constant;
        Ok(self.push_op(OpKind::EnumPayload { value, variant_index }, ty, Flow::Source, is_constant))
    }

    /// Builds a call of `intrinsic` with the result type `ty`, which is [`Type::UNIT`] if there is no result.
    pub fn build_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type) -> DiagnosticResult<OpId> {
        self.check_hardware_allowed("intrinsic")?;
        let forbidden = RecursiveTypeProperties::FLIP | RecursiveTypeProperties::NON_HARDWARE;
        let is_passive_hardware = |ty| !self.types().get_recursive_properties(ty).has_any(forbidden);
        if let Some(&invalid_argument) =
            intrinsic.arguments.iter().find(|&&argument| !is_passive_hardware(self.get_type(argument)))
        {
            let error = self.make_operand_type_error(
                "an intrinsic",
                "operands with no flip, probe or property",
                invalid_argument,
            );
            return Err(error.with_help("pass its fields individually"));
        }
        if !is_passive_hardware(ty) || ty.has_uninferred() {
            let error = self.make_error(
                Code::Intrinsic,
                format!("an intrinsic cannot return a `{}`", self.declarations.format_type_truncated(ty)),
            );
            return Err(
                error.with_help("the result type requires known widths, and no flip, `Reset`, probe or property")
            );
        }
        self.module.body.intrinsics.push(intrinsic);
        Ok(self.push_op(OpKind::Intrinsic(self.module.body.intrinsics.len() as u32 - 1), ty, Flow::Source, false))
    }
}

/// Converts the `type_error` of `prim_op` to a diagnostic with no source location.
///
/// Also returns the text of a label that lists the operand types, as `get_operand_type` reports them.
#[cold]
pub fn make_prim_op_error(
    declarations: &CircuitDeclarations,
    module: &Module,
    prim_op: PrimOp,
    type_error: PrimOpTypeError,
    get_operand_type: impl Fn(OpId) -> Type,
) -> (Diagnostic, String) {
    let mnemonic = prim_op.mnemonic();
    let format_type = |ty| declarations.format_type_truncated(ty);
    let mut operands = Vec::new();
    prim_op.visit_operands(|operand| {
        operands.push((module.describe_op(&declarations.types, operand), get_operand_type(operand)))
    });
    let operand_descriptions: Vec<String> =
        operands.iter().map(|(name, ty)| format!("`{name}` is a `{}`", format_type(*ty))).collect();
    let (code, message, help) = match type_error {
        PrimOpTypeError::UnexpectedOperandType(expected, ty) => {
            let help = match ty.ground_kind() {
                Some(GroundKind::UInt) => "extract one bit with `bits`, or compare with zero as in `orr(x)`",
                Some(_) => "convert it with `asUInt` (`.asUInt` in Chisel)",
                None => "apply it to each field or element",
            };
            (Code::OperandType, format!("`{mnemonic}` expects {expected}, found a `{}`", format_type(ty)), help)
        }
        PrimOpTypeError::MixedSignedness => {
            let help =
                "`cvt` makes a `UInt` signed with the same value (`.zext` in Chisel); `asUInt` keeps an `SInt`'s bits";
            (Code::OperandType, format!("`{mnemonic}` cannot mix a `UInt` with an `SInt`"), help)
        }
        PrimOpTypeError::MismatchedMuxTypes(true_type, false_type) => {
            let message = format!(
                "`{mnemonic}` cannot select between a `{}` and a `{}`",
                format_type(true_type),
                format_type(false_type)
            );
            (Code::TypeMismatch, message, "give both values the same type; only their widths may differ")
        }
        PrimOpTypeError::OperandTooNarrow(width, required_width) => {
            let message = format!(
                "`{mnemonic}` requires {} of `{}`, which has {width}",
                pluralize(required_width, "bit"),
                operands[0].0
            );
            (Code::BitRange, message, "bit indices start at 0: select fewer bits, or widen the operand with `pad`")
        }
        PrimOpTypeError::ReversedBitRange => {
            (Code::BitRange, format!("the bit range of `{mnemonic}` is reversed"), "write the high bit index first")
        }
        PrimOpTypeError::ResultTooWide => {
            let help = match prim_op {
                PrimOp::Dshl(..) => "the result is sized for the maximum shift amount: truncate the amount with `bits`",
                _ => "split the value",
            };
            (Code::Limit, format!("the result of `{mnemonic}` would be wider than {MAX_WIDTH} bits"), help)
        }
    };
    (Diagnostic::new(code, message).with_help(help), operand_descriptions.join(", "))
}
