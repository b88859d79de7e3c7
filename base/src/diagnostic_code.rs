//! The stable name of each kind of diagnostic.

macro_rules! define_codes {
    ($($(#[doc = $doc:literal])* $Code:ident $name:literal,)*) => {
        /// A kind of diagnostic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($(#[doc = $doc])* $Code,)* }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$Code),*];

            /// Returns the name that messages show.
            pub fn name(self) -> &'static str {
                match self { $(Code::$Code => $name,)* }
            }
        }
    };
}

define_codes! {
    /// The input cannot be read, or is not FIRRTL text.
    NotFirrtl "not-firrtl",
    /// The version header is malformed or names a version that is too new.
    Version "version",
    /// The text does not follow the grammar.
    Syntax "syntax",
    /// A line's indentation is inconsistent with its block.
    Indentation "indentation",
    /// A number is malformed or does not fit its type.
    Literal "literal",
    /// A format string is malformed or does not match its arguments.
    Format "format",
    /// The construct is FIRRTL, but Fircone does not implement it.
    Unsupported "unsupported",
    /// The input exceeds an implementation limit.
    Limit "limit",
    /// A name is not declared.
    UnknownName "unknown-name",
    /// A name is used outside the block that declares it.
    OutOfScope "out-of-scope",
    /// A name is declared twice.
    DuplicateName "duplicate-name",
    /// A bundle, instance or enumeration has no such member.
    UnknownField "unknown-field",
    /// A constant index lies outside its vector.
    IndexRange "index-range",
    /// A type is not allowed in its context.
    IllegalType "illegal-type",
    /// An operand has the wrong type.
    OperandType "operand-type",
    /// A bit range exceeds the width of its operand.
    BitRange "bit-range",
    /// The two sides of a connection have different types.
    TypeMismatch "type-mismatch",
    /// A source is used as the sink of a connection.
    Flow "flow",
    /// A `const` signal depends on one that is not.
    NotConstant "not-constant",
    /// A `match` misses or repeats a variant.
    Match "match",
    /// A memory's declaration is incomplete or impossible.
    Memory "memory",
    /// A rule of layers is violated.
    Layer "layer",
    /// A rule of probes is violated.
    Probe "probe",
    /// A rule of properties is violated.
    Property "property",
    /// A `propassert` is false.
    PropertyAssertion "property-assertion",
    /// A signal crosses between domains, or another rule of domains is violated.
    Domain "domain",
    /// An assertion is always enabled and always false.
    StaticAssertion "static-assertion",
    /// A connect truncates its source.
    ImplicitTruncation "implicit-truncation",
    /// An intrinsic is unknown or misused.
    Intrinsic "intrinsic",
    /// The target of an instance cannot be instantiated in its context.
    Instance "instance",
    /// A module instantiates itself.
    RecursiveInstance "recursive-instance",
    /// A public or external module has a port whose type would have to be inferred.
    OpenPort "open-port",
    /// A width is unconstrained, so it cannot be inferred.
    UnknownWidth "unknown-width",
    /// A cycle of width constraints has no finite solution.
    UnboundedWidth "unbounded-width",
    /// A reset is inferred to be both synchronous and asynchronous.
    ResetConflict "reset-conflict",
    /// A signal is not driven under every condition.
    Uninitialised "uninitialised",
    /// A signal depends on itself with no register in between.
    CombinationalLoop "combinational-loop",
    /// An annotation is malformed, unknown or cannot be applied.
    Annotation "annotation",
    /// A probe passes through an unspecialized instance choice.
    ProbeThroughChoice "probe-through-choice",
    /// Two output files with different contents have one path.
    OutputClash "output-clash",
    /// An item of the lowering options is unknown or has an invalid value.
    BadLoweringOption "bad-lowering-option",
    /// An external module or a DPI function has no implementation to simulate.
    MissingModel "missing-model",
    /// A simulated design has failed an assertion, stopped with a nonzero code, or not settled.
    Simulation "simulation",
    /// A simulation has reached its maximum number of cycles.
    CycleLimit "cycle-limit",
    /// The options conflict with each other or with the input.
    Usage "usage",
    /// A file or stream cannot be read or written.
    Io "io",
}
