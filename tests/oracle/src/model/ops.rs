//! The specification's tables of primitive operations. A value is a mathematical integer, not a bit pattern.

use ethnum::I256;

use crate::circuit::{Op, Version};

/// The maximum width of an integer in the model.
pub const MAX_WIDTH: u32 = 255;

/// The kinds of ground type, after reset inference.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GroundKind {
    UInt,
    SInt,
    Clock,
    AsyncReset,
    Enum,
}

/// A ground type of known width.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct GroundType {
    pub kind: GroundKind,
    pub width: u32,
}

impl GroundType {
    /// `UInt<1>`.
    pub const BIT: Self = Self::int(false, 1);

    /// `Clock`.
    pub const CLOCK: Self = Self { kind: GroundKind::Clock, width: 1 };

    /// Returns an integer type.
    pub const fn int(signed: bool, width: u32) -> Self {
        Self { kind: if signed { GroundKind::SInt } else { GroundKind::UInt }, width }
    }

    /// Returns `true` for an `SInt`.
    pub fn is_signed(self) -> bool {
        self.kind == GroundKind::SInt
    }

    /// Returns the value of this type that has the same low bits as `value`.
    pub fn wrap_value(self, value: I256) -> I256 {
        match self.width {
            0 => I256::ZERO,
            width if self.is_signed() => (value << (256 - width)) >> (256 - width),
            _ => self.get_bits(value),
        }
    }

    /// Returns the low bits of `value` as an unsigned number.
    pub fn get_bits(self, value: I256) -> I256 {
        value & !(I256::MINUS_ONE << self.width)
    }
}

/// Returns the result type of `op`, or `None` if it rejects the operand types. For a unary operation, `b` equals `a`.
pub fn get_result_type(op: Op, a: GroundType, b: GroundType, version: Version) -> Option<GroundType> {
    let is_cast = matches!(op, Op::AsUInt | Op::AsSInt | Op::AsClock | Op::AsAsyncReset);
    let second_kind = if matches!(op, Op::Dshl | Op::Dshr) { GroundKind::UInt } else { a.kind };
    if b.kind != second_kind
        || a.kind == GroundKind::Enum
        || !(is_cast || matches!(a.kind, GroundKind::UInt | GroundKind::SInt))
    {
        return None;
    }
    let same = |width| GroundType { width, ..a };
    let uint = |width| GroundType::int(false, width);
    let sint = |width| GroundType::int(true, width);
    let a_width = a.width;
    let b_width = b.width;
    let signed = a.is_signed();
    let result = match op {
        Op::Add | Op::Sub => same(a_width.max(b_width) + 1),
        Op::Mul => same(a_width + b_width),
        Op::Div => same(a_width + u32::from(signed)),
        Op::Rem => same(a_width.min(b_width)),
        Op::Lt | Op::Leq | Op::Gt | Op::Geq | Op::Eq | Op::Neq | Op::Andr | Op::Orr | Op::Xorr => uint(1),
        Op::And | Op::Or | Op::Xor => uint(a_width.max(b_width)),
        Op::Cat => uint(a_width + b_width),
        Op::Dshl => same(a_width + (1 << b_width.min(9)) - 1),
        Op::Dshr => a,
        Op::AsUInt | Op::Not => uint(a_width),
        Op::AsSInt => sint(a_width),
        Op::AsClock => (a_width == 1).then_some(GroundType::CLOCK)?,
        Op::AsAsyncReset => (a_width == 1).then_some(GroundType { kind: GroundKind::AsyncReset, width: 1 })?,
        Op::Cvt => sint(a_width + u32::from(!signed)),
        Op::Neg => sint(a_width + 1),
        Op::Pad(n) => same(a_width.max(n)),
        Op::Shl(n) => same(a_width + n),
        Op::Shr(n) => same(a_width.saturating_sub(n).max(u32::from(signed || version < Version::Four))),
        Op::Head(n) => uint(n),
        Op::Tail(n) => uint(a_width.saturating_sub(n)),
        Op::Bits(high, low) => uint(high - low + 1),
    };
    (result.width <= MAX_WIDTH).then_some(result)
}

/// Returns the minimum operand width of `op`. It is separate from the result type, because inference ignores it.
pub fn get_min_operand_width(op: Op) -> u32 {
    match op {
        Op::Head(n) | Op::Tail(n) => n,
        Op::Bits(high, _) => high + 1,
        _ => 0,
    }
}

/// Returns the result of `op` before it is wrapped to its type, or `None` if it is undefined.
pub fn evaluate_op(op: Op, (a, a_type): (I256, GroundType), (b, b_type): (I256, GroundType)) -> Option<I256> {
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::Lt => (a < b).into(),
        Op::Leq => (a <= b).into(),
        Op::Gt => (a > b).into(),
        Op::Geq => (a >= b).into(),
        Op::Eq => (a == b).into(),
        Op::Neq => (a != b).into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Cat => a << b_type.width | b_type.get_bits(b),
        Op::Dshl => a << b.as_u32(),
        Op::Dshr => a >> b.min(MAX_WIDTH.into()).as_u32(),
        Op::AsUInt | Op::AsSInt | Op::AsClock | Op::AsAsyncReset | Op::Cvt | Op::Pad(_) | Op::Tail(_) => a,
        Op::Neg => -a,
        Op::Not => !a,
        Op::Andr => (a_type.get_bits(!a) == 0).into(),
        Op::Orr => (a != 0).into(),
        Op::Xorr => (a_type.get_bits(a).count_ones() % 2).into(),
        Op::Shl(n) => a << n,
        Op::Shr(n) | Op::Bits(_, n) => a >> n.min(MAX_WIDTH),
        Op::Head(n) => a >> (a_type.width - n),
    })
}
