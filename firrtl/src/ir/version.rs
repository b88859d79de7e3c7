//! FIRRTL versions, and the table of every behavior that depends on one.
//!
//! A gate is either a rule of the specification, or a difference between firtool releases. For the latter, the version
//! selects the release that Chisel pairs with it.

/// A FIRRTL version: major, minor and patch. A file with no header is version zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FirrtlVersion(pub u32, pub u32, pub u32);

impl FirrtlVersion {
    /// Returns `true` if the behavior `gate` applies to a circuit of this version.
    pub(crate) fn has(self, gate: VersionGate) -> bool {
        self >= gate.first_version
    }
}

/// A behavior that applies from one FIRRTL version on.
#[derive(Clone, Copy)]
pub(crate) struct VersionGate {
    first_version: FirrtlVersion,
}

impl VersionGate {
    /// The partial connect `<-` is an error.
    pub(crate) const NO_PARTIAL_CONNECT: Self = Self::since(2, 0, 0);
    /// A comma is a token. Earlier, it is whitespace.
    pub(crate) const SIGNIFICANT_COMMAS: Self = Self::since(4, 0, 0);
    /// `shr` of a `UInt` may have width zero. Earlier, it keeps one bit.
    pub(crate) const ZERO_WIDTH_SHR: Self = Self::since(4, 0, 0);
    /// The ports of public and external modules must have explicit widths and reset types.
    pub(crate) const EXPLICIT_ABI_PORT_TYPES: Self = Self::since(4, 0, 0);
    /// The message of an `assert` or `assume` is a format string. Earlier, it is literal text.
    pub(crate) const ASSERTION_FORMAT_STRINGS: Self = Self::since(4, 0, 0);
    /// The first field of a bundle is most significant in a memory word, as from firtool 1.91.0.
    pub(crate) const FIRST_FIELD_MOST_SIGNIFICANT: Self = Self::since(4, 1, 0);
    /// The instance of an SRAM macro is named after the memory, as from firtool 1.92.0. Earlier, it has the macro's name.
    pub(crate) const MACRO_INSTANCE_NAMED_AFTER_MEMORY: Self = Self::since(4, 1, 0);
    /// `{{...}}` in a format string is a substitution. Earlier, it is literal text.
    pub(crate) const FORMAT_SUBSTITUTIONS: Self = Self::since(5, 0, 0);
    /// A `.conf` line has a `ruw` field, as from firtool 1.128.0.
    pub(crate) const READ_UNDER_WRITE_IN_CONF: Self = Self::since(6, 0, 0);
    /// Deduplication prefers the modules below the first declared one, as from firtool 1.132.0. Earlier, it starts at the
    /// main module.
    pub(crate) const DEDUP_STARTS_AT_FIRST_MODULE: Self = Self::since(6, 0, 0);
    /// A memory with a latency above one becomes an SRAM macro too, as from firtool 1.139.0.
    pub(crate) const MACROS_OF_ANY_LATENCY: Self = Self::since(7, 0, 0);
    /// A memory of an aggregate with one leaf keeps its name, as from firtool 1.140.0. Earlier, it has the leaf's name.
    pub(crate) const SINGLE_LEAF_MEMORY_KEEPS_NAME: Self = Self::since(7, 0, 0);
    /// Memories outside the design under test share SRAM macros too, as from firtool 1.153.0.
    pub(crate) const MACROS_SHARED_OUTSIDE_DUT: Self = Self::since(7, 0, 0);

    const fn since(major: u32, minor: u32, patch: u32) -> VersionGate {
        VersionGate { first_version: FirrtlVersion(major, minor, patch) }
    }
}
