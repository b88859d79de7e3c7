//! The operations of the HW IR, each declared once in a table.

use cranelift_entity::entity_impl;
use fircone_base::define_operations;

use super::{InstanceId, IntrinsicId, MemoryId, Module, RegisterId, pure_node, temporal_node};

/// The maximum width of a value, in bits.
pub const MAX_WIDTH: u32 = (1 << 24) - 1;

/// The SSA value that one node of a module defines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A contiguous range of operands in [`Module::list_pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueList {
    /// The index of the first operand.
    pub start: u32,
    /// The number of operands.
    pub length: u32,
}

/// An index into [`Module::wide_constants`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WideConstantId(u32);
entity_impl!(WideConstantId, "wide");

/// The predicate of a [`Node::Compare`]. "Greater" is expressed by swapping the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ICmpPredicate {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    SignedLess,
    SignedLessOrEqual,
}

/// The clock transitions to which an operation is sensitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ClockEdge {
    Rising,
    Falling,
    Both,
}

/// The `extra` attribute of a temporal delay or repetition that has no upper bound.
pub const UNBOUNDED: u32 = u32::MAX;

/// The inputs of a type rule other than the operand widths.
#[derive(Clone, Copy)]
pub struct TypeContext<'a> {
    /// The module that contains the node.
    pub module: &'a Module,
    /// The declared width of the node, for operations whose operands do not determine it.
    pub width: u32,
}

const BINARY_FORMAT: &str = "|bin| %0, %1 {} : !=";
const NOT_FORMAT: &str = "-1 : !=\n%= = comb.xor |bin| %0, %a {} : !=";
const IS_UNKNOWN_FORMAT: &str = "\"{{0}} === 'x\"(%0) : (!0) -> != {}";
const RANGE_FORMAT: &str = "%0, #0|, #1| {} : !0";

define_operations! {
    /// An operation with its operands. The type of its result is a width. An operation without an assembly format
    /// refers to an object outside the node, and is printed with that object.
    pub enum Node(Value, ValueList) -> Result<u32, &'static str> given context: TypeContext<'_> {
        /// A constant of any width whose value fits in 64 bits.
        Constant "hw.constant" () [number: u64] => check_fits_width(64 - number.leading_zeros(), context.width);
        /// A constant whose value needs more than 64 bits.
        WideConstant "hw.wide_constant" () [id: WideConstantId] => Ok(context.module.wide_constants[id].width());
        /// An input or inout port, by its index in [`Module::ports`].
        Input "hw.input" () [port: u32] => Ok(context.module.ports[port as usize].width);
        /// A named copy of `source`. Canonicalization removes it, and moves its name to an unnamed `source`.
        Wire "hw.wire" (source) => Ok(source);
        /// A named copy that is preserved even if unused. It can be forced, so it is a barrier to folding and merging.
        KeptWire "hw.kept_wire" (source) => Ok(source);
        /// An analog net, which inout ports of instances share.
        InOutNet "sv.wire" () [serial: u32] => Ok(context.width);
        /// The current value of a register.
        Register "seq.firreg" () [id: RegisterId] => Ok(context.width);
        /// An output port of an instance, by its index in the child's [`Module::ports`].
        InstanceOutput "hw.output_of" () [instance: InstanceId, port: u32] => Ok(context.width);
        /// A hierarchical reference to a probe of an instance, by its index in the child's [`Module::probes`].
        InstanceProbe "hw.probe_of" () [instance: InstanceId, probe: u32] => Ok(context.width);
        /// The word that a memory port reads, by the port's index in [`Memory::ports`](super::Memory::ports).
        ReadData "seq.read_data" () [memory: MemoryId, port: u32] => Ok(context.module.memories[memory].width);
        /// The result of an [`Intrinsic`](super::Intrinsic).
        Intrinsic "hw.primitive" () [id: IntrinsicId] => Ok(context.width);

        /// The sum, wrapping.
        Add "comb.add" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The difference, wrapping.
        Sub "comb.sub" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The low half of the product.
        Mul "comb.mul" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The unsigned quotient. Division by zero is undefined.
        Div "comb.divu" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The signed quotient, rounded toward zero and wrapping.
        SignedDiv "comb.divs" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The unsigned remainder. Division by zero is undefined.
        Rem "comb.modu" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// The signed remainder, with the sign of `lhs`.
        SignedRem "comb.mods" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// Bitwise and.
        And "comb.and" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// Bitwise or.
        Or "comb.or" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// Bitwise exclusive or.
        Xor "comb.xor" (lhs, rhs) as BINARY_FORMAT => check_same_width(lhs, rhs);
        /// Bitwise complement.
        Not "comb.not" (input) as NOT_FORMAT named "%a = hw.constant" => Ok(input);
        /// `input` shifted left by an unsigned `amount` of any width. The result has the width of `input`.
        ShiftLeft "comb.shl" (input, amount) as BINARY_FORMAT => Ok(input);
        /// The logical right shift of `input`.
        ShiftRight "comb.shru" (input, amount) as BINARY_FORMAT => Ok(input);
        /// The arithmetic right shift of `input`.
        SignedShiftRight "comb.shrs" (input, amount) as BINARY_FORMAT => Ok(input);
        /// Whether `lhs` and `rhs` satisfy `predicate`.
        Compare "comb.icmp" (lhs, rhs) [predicate: ICmpPredicate] as "|bin| #0 %0, %1 {} : !0"
            => check_same_width(lhs, rhs).map(|_| 1);
        /// Whether an odd number of bits is set. The other reductions are comparisons with zero and with all ones.
        Parity "comb.parity" (input) as "|bin| %0 {} : !0" => Ok(1);
        /// `true_value` if `condition` is one, otherwise `false_value`.
        Mux "comb.mux" (condition, true_value, false_value) as "|bin| %0, %1, %2 {} : !="
            => check_single_bit(condition).and(check_same_width(true_value, false_value));
        /// The element at `index`, or element 0 if `index` is out of range. There are at least two elements, and
        /// `index` has the minimum width that addresses them all.
        ArrayGet "hw.array_get" (index) {elements} => check_array_get(context.module, index, elements);
        /// The bits of `input` from index `low` upward, as many as the node's width.
        Extract "comb.extract" (input) [low: u32] as "%0 from #0 {} : (!0) -> !="
            => check_fits_width(low.saturating_add(context.width), input).map(|_| context.width);
        /// The concatenation of `parts`, most significant first. Zero extension is a concatenation with a constant.
        Concat "comb.concat" () {parts} as "%* {} : !*"
            => Ok(context.module.get_list(parts).iter().map(|&part| context.module.width(part)).sum());
        /// `input` repeated to fill the node's width. Sign extension replicates the sign bit.
        Replicate "comb.replicate" (input) as "%0 {} : (!0) -> !="
            => check_replicate(input, context.width);
        /// Whether every bit is X in a four-state simulator.
        IsUnknown "sv.is_unknown" (input) as IS_UNKNOWN_FORMAT named "sv.verbatim.expr" => Ok(1);

        /// Both sequences or properties hold. Only temporal nodes and assertions may use a temporal node.
        LtlAnd "ltl.and" (lhs, rhs) as "%0, %1 {} : !0, !1" => check_single_bits(lhs, rhs);
        /// At least one of the sequences or properties holds.
        LtlOr "ltl.or" (lhs, rhs) as "%0, %1 {} : !0, !1" => check_single_bits(lhs, rhs);
        /// Both sequences match, and end in the same cycle.
        LtlIntersect "ltl.intersect" (lhs, rhs) as "%0, %1 {} : !0, !1" => check_single_bits(lhs, rhs);
        /// `lhs` holds until `rhs` does.
        LtlUntil "ltl.until" (lhs, rhs) as "%0, %1 {} : !0, !1" => check_single_bits(lhs, rhs);
        /// `rhs` starts in the cycle in which `lhs` ends.
        LtlConcat "ltl.concat" (lhs, rhs) as "%0, %1 {} : !0, !1" => check_single_bits(lhs, rhs);
        /// Whenever `antecedent` ends, `consequent` holds from that cycle.
        LtlImplication "ltl.implication" (antecedent, consequent) as "%0, %1 {} : !0, !1"
            => check_single_bits(antecedent, consequent);
        /// `input` does not hold.
        LtlNot "ltl.not" (input) as "%0 {} : !0" => check_single_bit(input);
        /// `input` holds in the current or a later cycle.
        LtlEventually "ltl.eventually" (input) as "%0 {} : !0" => check_single_bit(input);
        /// `input`, delayed by `min` to `min + extra` cycles.
        LtlDelay "ltl.delay" (input) [min: u32, extra: u32] as RANGE_FORMAT => check_single_bit(input);
        /// `input`, repeated `min` to `min + extra` times consecutively.
        LtlRepeat "ltl.repeat" (input) [min: u32, extra: u32] as RANGE_FORMAT => check_single_bit(input);
        /// `min` to `min + extra` non-consecutive matches of `input`, ending in the cycle of the last.
        LtlGotoRepeat "ltl.goto_repeat" (input) [min: u32, extra: u32] as RANGE_FORMAT => check_single_bit(input);
        /// `min` to `min + extra` non-consecutive matches of `input`, ending in any cycle before the next match.
        LtlNonConsecutiveRepeat "ltl.non_consecutive_repeat" (input) [min: u32, extra: u32] as RANGE_FORMAT
            => check_single_bit(input);
        /// The value that `input` had `cycles` rising edges of `clock` earlier.
        LtlPast "ltl.past" (input, clock) [cycles: u32] as "%0, #0 clk %1 {} : !="
            => check_single_bit(clock).map(|_| input);
        /// `input`, with its cycles defined by `edge` of `clock`.
        LtlClock "ltl.clock" (input, clock) [edge: ClockEdge] as "%0, #0 %1 {} : !0" => check_single_bits(input, clock);
        /// `input`, disabled while `condition` holds.
        LtlDisable "ltl.disable" (input, condition) as "%0 if %1 {} : !0" => check_single_bits(input, condition);
    }
}

const _: () = assert!(size_of::<Node>() <= 16, "four nodes should share a cache line");

impl Node {
    /// Returns `true` if the result is a sequence or a property rather than a bit vector.
    pub fn is_temporal(&self) -> bool {
        match self {
            temporal_node!() => true,
            pure_node!()
            | Node::LtlPast(..)
            | Node::KeptWire(_)
            | Node::Input(_)
            | Node::InOutNet(_)
            | Node::Register(_)
            | Node::InstanceOutput(..)
            | Node::InstanceProbe(..)
            | Node::ReadData(..)
            | Node::Intrinsic(_) => false,
        }
    }
}

/// Returns the minimum width of an index that addresses `count` elements.
pub fn get_index_width(count: u64) -> u32 {
    count.checked_next_power_of_two().map_or(64, u64::trailing_zeros)
}

fn check_same_width(lhs_width: u32, rhs_width: u32) -> Result<u32, &'static str> {
    if lhs_width == rhs_width { Ok(lhs_width) } else { Err("the operands must have the same width") }
}

fn check_single_bit(width: u32) -> Result<u32, &'static str> {
    if width == 1 { Ok(1) } else { Err("the operand must be one bit wide") }
}

fn check_single_bits(lhs_width: u32, rhs_width: u32) -> Result<u32, &'static str> {
    check_single_bit(lhs_width).and(check_single_bit(rhs_width))
}

fn check_fits_width(required_width: u32, width: u32) -> Result<u32, &'static str> {
    if required_width <= width { Ok(width) } else { Err("the constant or bit range must fit in the width") }
}

fn check_replicate(input_width: u32, width: u32) -> Result<u32, &'static str> {
    if input_width > 0 && width.is_multiple_of(input_width) {
        Ok(width)
    } else {
        Err("the result width must be a multiple of the operand width")
    }
}

fn check_array_get(module: &Module, index_width: u32, elements: ValueList) -> Result<u32, &'static str> {
    if elements.length < 2 || index_width != get_index_width(elements.length.into()) {
        return Err("an array must have at least two elements, and an index of the minimum width that addresses them");
    }
    let elements = module.get_list(elements);
    let width = module.width(elements[0]);
    for &element in &elements[1..] {
        check_same_width(width, module.width(element))?;
    }
    Ok(width)
}
