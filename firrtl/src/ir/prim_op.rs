//! FIRRTL's primitive operations, each declared once.
//!
//! One type rule serves both the parser, where widths may be uninferred, and inference and lowering, where they are known.

use fircone_base::define_operations;
use fircone_hw::MAX_WIDTH;

use super::{GroundKind, OpId, RecursiveTypeProperties, Type, TypeData, TypeTable};

const UNARY_FORMAT: &str = "%0 {} : (!0) -> !=";
const BINARY_FORMAT: &str = "%0, %1 {} : (!0, !1) -> !=";
const AMOUNT_FORMAT: &str = "%0, #0 {} : (!0) -> !=";
const VALID_IF_FORMAT: &str = "(%0, %1, %1) {fircone.validif} : (!0, !1, !1) -> !=";

define_operations! {
    /// A primitive operation with its operands.
    pub enum PrimOp(OpId, ()) in "firrtl." -> Result<Type, PrimOpTypeError> given types: &TypeTable {
        /// The sum, one bit wider than the wider operand, so it cannot overflow.
        Add "add" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, |a, b| a.max(b) + 1);
        /// The difference, one bit wider than the wider operand.
        Sub "sub" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, |a, b| a.max(b) + 1);
        /// The full-width product.
        Mul "mul" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, |a, b| a + b);
        /// The quotient, rounded toward zero.
        Div "div" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).and_then(|_| infer_unary_type(a, |width| width + u64::from(a.is_signed())));
        /// The remainder, with the sign of `a`.
        Rem "rem" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, u64::min);
        /// Whether `a` is less than `b`.
        Lt "lt" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Whether `a` is at most `b`.
        Leq "leq" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Whether `a` is greater than `b`.
        Gt "gt" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Whether `a` is at least `b`.
        Geq "geq" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Whether `a` equals `b`.
        Eq "eq" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Whether `a` differs from `b`.
        Neq "neq" (a, b) as BINARY_FORMAT => check_same_signedness(a, b).map(|_| Type::BIT);
        /// Bitwise and, after extending each operand by its sign.
        And "and" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, u64::max).map(to_unsigned);
        /// Bitwise or.
        Or "or" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, u64::max).map(to_unsigned);
        /// Bitwise exclusive or.
        Xor "xor" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, u64::max).map(to_unsigned);
        /// Bitwise complement.
        Not "not" (a) as UNARY_FORMAT => infer_unary_type(a, |width| width).map(to_unsigned);
        /// The and-reduction, which is one for a zero-width operand.
        AndR "andr" (a) as UNARY_FORMAT => check_integer(a).map(|_| Type::BIT);
        /// The or-reduction.
        OrR "orr" (a) as UNARY_FORMAT => check_integer(a).map(|_| Type::BIT);
        /// The xor-reduction.
        XorR "xorr" (a) as UNARY_FORMAT => check_integer(a).map(|_| Type::BIT);
        /// The negation, as a signed number one bit wider.
        Neg "neg" (a) as UNARY_FORMAT => infer_unary_type(a, |width| width + 1).map(to_signed);
        /// The value of `a` as a signed number.
        Cvt "cvt" (a) as UNARY_FORMAT => infer_unary_type(a, |width| width + u64::from(!a.is_signed())).map(to_signed);
        /// The concatenation, with `a` in the high bits. A variadic `cat` is a tree of these.
        Cat "cat" (a, b) as BINARY_FORMAT => infer_binary_type(a, b, |a, b| a + b).map(to_unsigned);
        /// Bits `high` down to `low`.
        Bits "bits" (a) [high: u32, low: u32] as "%0 #0 to #1 {} : (!0) -> !=" => infer_bits_type(a, high, low);
        /// The top `n` bits.
        Head "head" (a) [n: u32] as AMOUNT_FORMAT => check_min_width(a, n.into()).and_then(|()| make_ground_type(GroundKind::UInt, Some(n.into())));
        /// All but the top `n` bits. The result may have width zero.
        Tail "tail" (a) [n: u32] as AMOUNT_FORMAT
            => check_min_width(a, n.into()).and_then(|()| infer_unary_type(a, |width| width - u64::from(n))).map(to_unsigned);
        /// `a` extended to at least `n` bits.
        Pad "pad" (a) [n: u32] as AMOUNT_FORMAT => infer_unary_type(a, |width| width.max(n.into()));
        /// `a` shifted left by `n` bits.
        Shl "shl" (a) [n: u32] as AMOUNT_FORMAT => infer_unary_type(a, |width| width + u64::from(n));
        /// All but the low `n` bits. A signed operand keeps its sign bit.
        Shr "shr" (a) [n: u32] as AMOUNT_FORMAT => infer_unary_type(a, |width| width.saturating_sub(n.into()).max(a.is_signed().into()));
        /// `a` shifted left, in enough bits for the largest amount.
        Dshl "dshl" (a, amount) as BINARY_FORMAT
            => check_shift_operands(a, amount).and_then(|kind| make_ground_type(kind, combine_widths(a, amount, |a, n| a + (1 << n.min(40)) - 1)));
        /// `a` shifted left within its own width.
        Dshlw "dshlw" (a, amount) as BINARY_FORMAT => check_shift_operands(a, amount).map(|_| a);
        /// `a` shifted right, filling with its sign.
        Dshr "dshr" (a, amount) as BINARY_FORMAT => check_shift_operands(a, amount).map(|_| a);
        /// The bits of `a`, reinterpreted as unsigned.
        AsUInt "asUInt" (a) as UNARY_FORMAT => infer_cast_type(types, a, GroundKind::UInt);
        /// The bits of `a`, reinterpreted as signed.
        AsSInt "asSInt" (a) as UNARY_FORMAT => infer_cast_type(types, a, GroundKind::SInt);
        /// One bit as a clock.
        AsClock "asClock" (a) as UNARY_FORMAT => check_one_bit(a).map(|()| Type::CLOCK);
        /// One bit as an asynchronous reset.
        AsAsyncReset "asAsyncReset" (a) as UNARY_FORMAT => check_one_bit(a).map(|()| Type::ASYNC_RESET);
        /// One bit as an abstract reset, whose kind is inferred.
        AsReset "asReset" (a) as UNARY_FORMAT => check_condition_type(a).map(|()| Type::RESET);
        /// `true_value` if `condition` is one, otherwise `false_value`. The values may be aggregates.
        Mux "mux" (condition, true_value, false_value) as "(%0, %1, %2) {} : (!0, !1, !2) -> !="
            => check_condition_type(condition).and_then(|()| infer_mux_type(types, true_value, false_value));
        /// `a` if `valid` is one, otherwise undefined.
        ValidIf "validif" (valid, a) as VALID_IF_FORMAT named "firrtl.mux"
            => check_condition_type(valid).and_then(|()| infer_mux_type(types, a, a));
        /// `a`, moved to the domains in [`Module::domain_associations`](super::Module::domain_associations).
        DomainCast "unsafe_domain_cast" (a) => infer_mux_type(types, a, a);
        /// The tag of an enumeration's value.
        TagExtract "tagExtract" (a) as "%0 {} : !0" named "firrtl.tagextract"
            => types.tag_width(a).map(Type::new_uint).ok_or(PrimOpTypeError::UnexpectedOperandType("an enumeration", a));
    }
}

/// A violation of an operation's type rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PrimOpTypeError {
    /// A description of the expected type, and the found type.
    UnexpectedOperandType(&'static str, Type),
    /// One operand is signed and the other is not.
    MixedSignedness,
    /// The two arms of a mux have these different types.
    MismatchedMuxTypes(Type, Type),
    /// The operand's width, and the minimum width that the operation requires.
    OperandTooNarrow(u32, u64),
    /// The high end of a range is below its low end.
    ReversedBitRange,
    /// The result's width exceeds [`MAX_WIDTH`].
    ResultTooWide,
}

fn make_ground_type(kind: GroundKind, width: Option<u64>) -> Result<Type, PrimOpTypeError> {
    match width {
        Some(width) if width > MAX_WIDTH.into() => Err(PrimOpTypeError::ResultTooWide),
        _ => Ok(Type::new_ground(kind, width.map(|width| width as u32))),
    }
}

fn to_unsigned(ty: Type) -> Type {
    Type::new_ground(GroundKind::UInt, ty.width())
}

fn to_signed(ty: Type) -> Type {
    Type::new_ground(GroundKind::SInt, ty.width())
}

fn check_integer(ty: Type) -> Result<GroundKind, PrimOpTypeError> {
    ty.ground_kind()
        .filter(|kind| matches!(kind, GroundKind::UInt | GroundKind::SInt))
        .ok_or(PrimOpTypeError::UnexpectedOperandType("a `UInt` or an `SInt`", ty))
}

fn check_same_signedness(lhs: Type, rhs: Type) -> Result<GroundKind, PrimOpTypeError> {
    let kind = check_integer(lhs)?;
    if check_integer(rhs)? == kind { Ok(kind) } else { Err(PrimOpTypeError::MixedSignedness) }
}

fn combine_widths(lhs: Type, rhs: Type, combine: impl Fn(u64, u64) -> u64) -> Option<u64> {
    Some(combine(lhs.width()?.into(), rhs.width()?.into()))
}

fn infer_unary_type(input: Type, map_width: impl Fn(u64) -> u64) -> Result<Type, PrimOpTypeError> {
    make_ground_type(check_integer(input)?, input.width().map(|width| map_width(width.into())))
}

fn infer_binary_type(lhs: Type, rhs: Type, combine: impl Fn(u64, u64) -> u64) -> Result<Type, PrimOpTypeError> {
    make_ground_type(check_same_signedness(lhs, rhs)?, combine_widths(lhs, rhs, combine))
}

fn check_min_width(input: Type, min_width: u64) -> Result<(), PrimOpTypeError> {
    check_integer(input)?;
    match input.width() {
        Some(width) if u64::from(width) < min_width => Err(PrimOpTypeError::OperandTooNarrow(width, min_width)),
        _ => Ok(()),
    }
}

fn infer_bits_type(input: Type, high: u32, low: u32) -> Result<Type, PrimOpTypeError> {
    let high_offset = high.checked_sub(low).ok_or(PrimOpTypeError::ReversedBitRange)?;
    check_min_width(input, u64::from(high) + 1)?;
    make_ground_type(GroundKind::UInt, Some(u64::from(high_offset) + 1))
}

fn check_shift_operands(input: Type, amount: Type) -> Result<GroundKind, PrimOpTypeError> {
    if amount.ground_kind() == Some(GroundKind::UInt) {
        check_integer(input)
    } else {
        Err(PrimOpTypeError::UnexpectedOperandType("a `UInt` as its amount", amount))
    }
}

fn infer_cast_type(types: &TypeTable, input: Type, kind: GroundKind) -> Result<Type, PrimOpTypeError> {
    match (input.ground_kind(), types.get_variants(input)) {
        (Some(_), _) => Ok(Type::new_ground(kind, input.width())),
        (_, Some(_)) => make_ground_type(kind, Some(types.packed_width(input))),
        _ => Err(PrimOpTypeError::UnexpectedOperandType("a ground type", input)),
    }
}

fn check_one_bit(input: Type) -> Result<(), PrimOpTypeError> {
    if input.ground_kind().is_some() && input.width().is_none_or(|width| width == 1) {
        Ok(())
    } else {
        Err(PrimOpTypeError::UnexpectedOperandType("one bit", input))
    }
}

/// Checks that `input` is valid as a condition: a `UInt` of at most one bit.
pub(crate) fn check_condition_type(input: Type) -> Result<(), PrimOpTypeError> {
    let is_valid = input.ground_kind() == Some(GroundKind::UInt) && input.width().is_none_or(|width| width <= 1);
    if is_valid { Ok(()) } else { Err(PrimOpTypeError::UnexpectedOperandType("a `UInt<1>` as its condition", input)) }
}

/// Returns the narrowest type that holds both a `true_type` and a `false_type` value.
fn infer_mux_type(types: &TypeTable, true_type: Type, false_type: Type) -> Result<Type, PrimOpTypeError> {
    let true_type = true_type.with_const(false);
    let false_type = false_type.with_const(false);
    if types.get_recursive_properties(true_type).has_any(RecursiveTypeProperties::NON_STORABLE) {
        return Err(PrimOpTypeError::UnexpectedOperandType(
            "a type with no flip, probe, property or `Analog`",
            true_type,
        ));
    }
    if true_type == false_type && !types.get_recursive_properties(true_type).has_any(RecursiveTypeProperties::CONST) {
        return Ok(true_type);
    }
    let mismatch = PrimOpTypeError::MismatchedMuxTypes(true_type, false_type);
    match (types.get_type_data(true_type), types.get_type_data(false_type)) {
        (None, None) if true_type.ground_kind() == false_type.ground_kind() => {
            make_ground_type(true_type.ground_kind().ok_or(mismatch)?, combine_widths(true_type, false_type, u64::max))
        }
        (
            Some(&TypeData::Vector { element, length }),
            Some(&TypeData::Vector { element: other, length: false_length }),
        ) if length == false_length => {
            types.intern_vector(infer_mux_type(types, element, other)?, length).map_err(|_| mismatch)
        }
        (Some(TypeData::Bundle(true_fields)), Some(TypeData::Bundle(false_fields)))
            if true_fields.len() == false_fields.len() =>
        {
            let fields = true_fields.iter().zip(false_fields).map(|((name, true_field), (false_name, false_field))| {
                if name != false_name || false_field.is_flipped {
                    Err(mismatch)
                } else {
                    Ok((&**name, false, infer_mux_type(types, true_field.ty, false_field.ty)?))
                }
            });
            types.intern_bundle(&fields.collect::<Result<Vec<_>, _>>()?).map_err(|_| mismatch)
        }
        _ => Err(mismatch),
    }
}
