//! Types as 32-bit ids. A ground type is encoded in its id; compound types are interned in a table that threads share.

use bitflags::bitflags;
use fircone_base::ModuleId;
use fircone_hw::{LayerId, MAX_WIDTH};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// The maximum number of leaves in one type.
pub(crate) const MAX_LEAF_COUNT: u32 = 1 << 24;
/// The maximum number of fields and variants in one type with its aliases expanded. A vector's element counts once.
///
/// It bounds every recursion over a type, which [`MAX_LEAF_COUNT`] does not: empty aggregates have no leaves.
pub(crate) const MAX_TYPE_MEMBERS: u32 = 1 << 22;
/// The maximum nesting depth of a type.
pub(crate) const MAX_TYPE_DEPTH: u32 = 500;

/// A type. Equal types have equal ids, but the order of ids depends on timing and must never reach the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(super) u32);

const CONST_BIT: u32 = 1 << 31;
pub(super) const COMPOUND_BIT: u32 = 1 << 30;
pub(super) const UNINFERRED_BIT: u32 = 1 << 29;
const KIND_SHIFT: u32 = 24;

/// The kinds of ground type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroundKind {
    UInt,
    SInt,
    Clock,
    /// A reset that inference makes synchronous or asynchronous.
    Reset,
    AsyncReset,
    Analog,
}

impl Type {
    /// The type of a statement: no bits.
    pub(crate) const UNIT: Type = Type::new_ground(GroundKind::UInt, Some(0));
    /// `UInt<1>`.
    pub(crate) const BIT: Type = Type::new_ground(GroundKind::UInt, Some(1));
    /// `Clock`.
    pub(crate) const CLOCK: Type = Type::new_ground(GroundKind::Clock, Some(1));
    /// `Reset`.
    pub(crate) const RESET: Type = Type::new_ground(GroundKind::Reset, Some(1));
    /// `AsyncReset`.
    pub(crate) const ASYNC_RESET: Type = Type::new_ground(GroundKind::AsyncReset, Some(1));

    /// Returns a ground type. `width` must be at most [`MAX_WIDTH`], and one for clocks and resets.
    pub(crate) const fn new_ground(kind: GroundKind, width: Option<u32>) -> Type {
        let width_bits = match (kind, width) {
            (GroundKind::Reset, _) => UNINFERRED_BIT | 1,
            (_, Some(width)) => width,
            (_, None) => UNINFERRED_BIT,
        };
        Type((kind as u32) << KIND_SHIFT | width_bits)
    }

    /// Returns `UInt<width>`.
    pub(crate) const fn new_uint(width: u32) -> Type {
        Type::new_ground(GroundKind::UInt, Some(width))
    }

    /// Returns the kind of a ground type, or `None` for a compound type.
    pub(crate) fn ground_kind(self) -> Option<GroundKind> {
        // Padded to eight entries, so that the three-bit index needs no bounds check.
        const GROUND_KINDS: [GroundKind; 8] = [
            GroundKind::UInt,
            GroundKind::SInt,
            GroundKind::Clock,
            GroundKind::Reset,
            GroundKind::AsyncReset,
            GroundKind::Analog,
            GroundKind::UInt,
            GroundKind::UInt,
        ];
        (self.0 & COMPOUND_BIT == 0).then(|| GROUND_KINDS[(self.0 >> KIND_SHIFT & 7) as usize])
    }

    /// Returns the width of a ground type, or `None` if the width is uninferred or the type is compound.
    pub(crate) fn width(self) -> Option<u32> {
        (self.0 & COMPOUND_BIT == 0 && self.0 & (UNINFERRED_BIT | MAX_WIDTH) != UNINFERRED_BIT)
            .then_some(self.0 & MAX_WIDTH)
    }

    /// Returns `true` for an `SInt`.
    pub(crate) fn is_signed(self) -> bool {
        self.ground_kind() == Some(GroundKind::SInt)
    }

    /// Returns `true` if a register's reset signal can have this type.
    pub(crate) fn is_reset_type(self) -> bool {
        matches!(self.ground_kind(), Some(GroundKind::UInt | GroundKind::Reset | GroundKind::AsyncReset))
            && self.width().is_none_or(|width| width == 1)
    }

    /// Returns `true` if the type contains an uninferred width or an abstract `Reset`.
    pub fn has_uninferred(self) -> bool {
        self.0 & UNINFERRED_BIT != 0
    }

    /// Returns `true` if the outermost type is `const`.
    pub(crate) fn is_const(self) -> bool {
        self.0 & CONST_BIT != 0
    }

    /// Returns this type with its outermost `const` qualifier set to `is_const`.
    pub(crate) fn with_const(self, is_const: bool) -> Type {
        Type(if is_const { self.0 | CONST_BIT } else { self.0 & !CONST_BIT })
    }
}

/// The structure of a compound type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TypeData {
    /// `element[length]`.
    Vector { element: Type, length: u32 },
    /// Named fields, in order.
    Bundle(IndexMap<Box<str>, BundleField, FxBuildHasher>),
    /// A tagged union. It is one leaf.
    Enum(Vec<EnumVariant>),
    /// A reference to a signal. It has the leaves of `target`.
    Probe { target: Type, is_forceable: bool, layer: Option<LayerId> },
    /// A property, which is not lowered to hardware. It is one leaf.
    Property(PropertyType),
    /// A clock, power or other domain of the named kind. It is one leaf.
    Domain(Box<str>),
}

/// A bundle's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BundleField {
    pub ty: Type,
    /// Whether the field is declared with `flip`.
    pub is_flipped: bool,
    /// The index of the field's first leaf within the bundle.
    pub first_leaf_index: u32,
}

/// The name, flip and type of a field.
pub(crate) type FieldDeclaration<'a> = (&'a str, bool, Type);

/// One alternative of an enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EnumVariant {
    pub name: Box<str>,
    /// The value that encodes the variant.
    pub tag: u64,
    /// The payload type.
    pub ty: Type,
}

/// The types of properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PropertyType {
    Integer,
    String,
    Bool,
    Double,
    Path,
    AnyRef,
    List(Type),
    Object(ModuleId),
}

bitflags! {
    /// The properties of a type and of its members at any depth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct RecursiveTypeProperties: u16 {
        /// A field declared with `flip`.
        const FLIP = 1 << 0;
        /// A leaf below an even number of flips.
        const ALIGNED_LEAF = 1 << 1;
        /// A leaf below an odd number of flips.
        const FLIPPED_LEAF = 1 << 2;
        const UNINFERRED_WIDTH = 1 << 3;
        const UNINFERRED_RESET = 1 << 4;
        const ANALOG = 1 << 5;
        const PROBE = 1 << 6;
        /// A property or a domain.
        const PROPERTY = 1 << 7;
        const CONST = 1 << 8;
        /// The members that are not lowered to hardware.
        const NON_HARDWARE = Self::PROBE.bits() | Self::PROPERTY.bits();
        /// The members that the type of a node, register or mux must not have.
        const NON_STORABLE = Self::NON_HARDWARE.bits() | Self::FLIP.bits() | Self::ANALOG.bits();
    }
}

impl RecursiveTypeProperties {
    /// Returns `true` if any property of `other` is set.
    pub(crate) fn has_any(self, other: Self) -> bool {
        self.intersects(other)
    }

    /// Returns the properties that a flipped field with these properties contributes to its bundle.
    pub(super) fn to_flipped(self) -> Self {
        let mut flipped = self | Self::FLIP;
        flipped.set(Self::ALIGNED_LEAF, self.contains(Self::FLIPPED_LEAF));
        flipped.set(Self::FLIPPED_LEAF, self.contains(Self::ALIGNED_LEAF));
        flipped
    }
}

/// The reason that a type cannot be interned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeError {
    /// The type exceeds [`MAX_LEAF_COUNT`].
    TooManyLeaves,
    /// The type exceeds [`MAX_TYPE_MEMBERS`].
    TooManyMembers,
    /// The type exceeds [`MAX_TYPE_DEPTH`].
    TooDeep,
    /// The field with this index repeats a name.
    DuplicateField(usize),
}
