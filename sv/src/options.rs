//! The options that configure SystemVerilog emission.

use std::str::FromStr;

use fircone_base::{Code, Diagnostic};
use fircone_hw::Direction;

/// The configuration of an [`Emitter`](crate::Emitter). The default matches a command line without flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EmitOptions {
    /// Whether each module is emitted to its own file rather than to a single stream.
    pub split: bool,
    /// The lowering options, as in firtool.
    pub lowering: LoweringOptions,
    /// Whether to emit source location comments. [`LoweringOptions::locations`] can also disable them.
    pub locations: bool,
    /// Whether to emit random initialization of registers.
    pub randomize_registers: bool,
    /// Whether to emit random initialization of memories.
    pub randomize_memories: bool,
    /// The flavor that overrides that of each verification statement.
    pub verification_flavor: Option<VerificationFlavor>,
    /// The cell that a clock gate instantiates.
    pub clock_gate: ClockGateCell,
    /// Whether a disabled read port returns data rather than X.
    pub ignore_read_enable: bool,
    /// Whether reads of memories carry the pragmas that make synthesis use mux cells.
    pub mux_pragmas: bool,
    /// Whether memories with combinational reads are marked as distributed RAM, for Vivado.
    pub distributed_ram_attribute: bool,
    /// Whether each register and statement gets an `always` block of its own.
    pub separate_always_blocks: bool,
    /// Whether private modules get a bind file for every layer, as public ones do.
    pub all_bind_files: bool,
    /// Whether sequential memories are replaced with external modules.
    pub replace_sequential_memories: bool,
    /// Whether registers, memories and instances that only a layer uses move into that layer.
    pub sink_into_layers: bool,
}

impl Default for EmitOptions {
    fn default() -> EmitOptions {
        EmitOptions {
            split: false,
            lowering: LoweringOptions::default(),
            locations: true,
            randomize_registers: true,
            randomize_memories: true,
            verification_flavor: None,
            clock_gate: ClockGateCell::default(),
            ignore_read_enable: false,
            mux_pragmas: false,
            distributed_ram_attribute: false,
            separate_always_blocks: false,
            all_bind_files: false,
            replace_sequential_memories: false,
            sink_into_layers: true,
        }
    }
}

impl EmitOptions {
    /// Returns `true` if the verification flavor is one that formal tools read. No macro then excludes an assertion.
    pub(crate) fn has_formal_flavor(&self) -> bool {
        matches!(self.verification_flavor, Some(VerificationFlavor::Immediate | VerificationFlavor::Sva))
    }
}

/// A flavor for all verification statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerificationFlavor {
    /// Assertions print an error and stop. Assumptions and covers keep their flavor.
    IfElseFatal,
    /// Immediate assertions.
    Immediate,
    /// Concurrent assertions.
    Sva,
}

/// The module name and port names of a clock gate cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ClockGateCell {
    pub module: String,
    pub input: String,
    pub output: String,
    pub enable: String,
    /// Empty if the cell has no such port.
    pub test_enable: String,
}

impl Default for ClockGateCell {
    fn default() -> ClockGateCell {
        ClockGateCell {
            module: "EICG_wrapper".into(),
            input: "in".into(),
            output: "out".into(),
            enable: "en".into(),
            test_enable: "test_en".into(),
        }
    }
}

/// The format of source location comments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocationStyle {
    /// `// Alu.scala:12:3`
    #[default]
    Plain,
    /// `// @[Alu.scala:12:3]`
    Bracketed,
    /// No comments.
    None,
}

/// The maximum value of `emittedLineLength`.
const MAX_LINE_LENGTH: usize = 16383;

/// Declares [`LoweringOptions`] from one row per Boolean option: its field and its name in the option list.
macro_rules! define_lowering_options {
    ($($(#[$doc:meta])* $field:ident $name:literal;)*) => {
        /// The options in firtool's list of lowering options, which [`FromStr`] parses.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct LoweringOptions {
            /// `locationInfoStyle`.
            pub locations: LocationStyle,
            /// `emittedLineLength`: the column at which lines wrap, or zero for none.
            pub line_length: usize,
            /// `maximumNumberOfTermsPerExpression`: larger expressions are split.
            pub max_expression_terms: u32,
            /// `wireSpillingNamehintTermLimit`: the minimum term count for [`LoweringOptions::spill_named`].
            pub min_named_spill_terms: u32,
            /// `wireSpillingHeuristic=spillLargeTermsWithNamehints`: spills large named expressions to wires.
            pub spill_named: bool,
            $($(#[$doc])* pub $field: bool,)*
        }

        impl Default for LoweringOptions {
            fn default() -> LoweringOptions {
                LoweringOptions {
                    locations: LocationStyle::Plain,
                    line_length: 120,
                    max_expression_terms: 256,
                    min_named_spill_terms: 3,
                    spill_named: false,
                    $($field: false,)*
                }
            }
        }

        impl LoweringOptions {
            const SWITCHES: &[&str] = &[$($name),*];

            fn get_switch_mut(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $($name => Some(&mut self.$field),)*
                    _ => None,
                }
            }
        }
    };
}

define_lowering_options! {
    /// Emits `always @(*)` instead of `always_comb`.
    no_always_comb "noAlwaysComb";
    /// Emits a label on every verification statement.
    label_assertions "verifLabels";
    /// Disallows packed arrays of vectors. Only aggregate ports have them, so this affects only FIRRTL lowering.
    no_packed_arrays "disallowPackedArrays";
    /// Emits size casts on arithmetic.
    explicit_casts "explicitBitcast";
    /// Disallows assignments in declarations.
    no_declaration_assignments "disallowDeclAssignments";
    /// Allows only wires in port connections.
    no_expressions_in_ports "disallowExpressionInliningInPorts";
    /// Spills each mux to a wire.
    no_inline_muxes "disallowMuxInlining";
    /// Allows expressions in sensitivity lists.
    expressions_in_events "exprInEventControl";
    /// Emits concurrent assertions inside `always` blocks.
    no_clocked_assertions "disallowClockedAssertions";
    /// Spills array indices to wires with the `keep` attribute.
    keep_indices "mitigateVivadoArrayIndexConstPropBug";
    /// Emits `wire` in port lists.
    wire_in_ports "emitWireInPorts";
    /// Emits `begin` and `end` even around a single statement.
    always_begin_end "alwaysEmitBeginEnd";
    /// Emits a comment for each bound instance.
    bind_comments "emitBindComments";
    /// Omits the first line, which names the compiler.
    no_version_comment "omitVersionComment";
    /// Renames identifiers that differ from a keyword only in letter case.
    case_insensitive_keywords "caseInsensitiveKeywords";
    /// Declares a wire in each otherwise empty module.
    fill_empty_modules "fixUpEmptyModules";
    /// Includes `circt_header.svh` in each module file of a split output.
    shared_header "emitReplicatedOpsToHeader";
}

/// Boolean options that the emitter always satisfies, or that cannot affect the Verilog.
const ALWAYS_SATISFIED_OPTIONS: &[&str] = &[
    "disallowLocalVariables",
    "disallowPortDeclSharing",
    "disallowPackedStructAssignments",
    "printDebugInfo",
    "emitVerilogLocations",
];

const VALUED_OPTIONS: &[&str] = &[
    "locationInfoStyle",
    "emittedLineLength",
    "maximumNumberOfTermsPerExpression",
    "wireSpillingHeuristic",
    "wireSpillingNamehintTermLimit",
];

impl FromStr for LoweringOptions {
    type Err = Diagnostic;

    /// Parses a comma-separated list such as `noAlwaysComb,emittedLineLength=200`.
    fn from_str(list: &str) -> Result<LoweringOptions, Diagnostic> {
        let mut options = LoweringOptions::default();
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            match item.split_once('=') {
                Some((name, value)) if VALUED_OPTIONS.contains(&name) => options.set_option(name, value)?,
                None if ALWAYS_SATISFIED_OPTIONS.contains(&item) => {}
                _ => *options.get_switch_mut(item).ok_or_else(|| make_unknown_option_error(item))? = true,
            }
        }
        Ok(options)
    }
}

impl LoweringOptions {
    /// Returns the header of a combinational `always` block.
    pub(crate) fn get_always_comb_keyword(&self) -> &'static str {
        if self.no_always_comb { "always @(*)" } else { "always_comb" }
    }

    /// Returns the keywords that begin the declaration of a port with `direction`.
    pub(crate) fn get_direction_keyword(&self, direction: Direction) -> &'static str {
        match (direction, self.wire_in_ports) {
            (Direction::Input, false) => "input",
            (Direction::Input, true) => "input wire",
            (Direction::Output, false) => "output",
            (Direction::Output, true) => "output wire",
            (Direction::InOut, false) => "inout",
            (Direction::InOut, true) => "inout wire",
        }
    }

    fn set_option(&mut self, name: &str, value: &str) -> Result<(), Diagnostic> {
        let make_error = |expected: &str| {
            let message = format!("invalid value for lowering option `{name}`: expected {expected}, found `{value}`");
            Diagnostic::new(Code::BadLoweringOption, message)
        };
        let parse_count = || value.parse::<u32>().map_err(|_| make_error("a non-negative integer"));
        match (name, value) {
            ("locationInfoStyle", "plain") => self.locations = LocationStyle::Plain,
            ("locationInfoStyle", "wrapInAtSquareBracket") => self.locations = LocationStyle::Bracketed,
            ("locationInfoStyle", "none") => self.locations = LocationStyle::None,
            ("locationInfoStyle", _) => return Err(make_error("`plain`, `wrapInAtSquareBracket` or `none`")),
            ("wireSpillingHeuristic", "spillLargeTermsWithNamehints") => self.spill_named = true,
            ("wireSpillingHeuristic", _) => return Err(make_error("`spillLargeTermsWithNamehints`")),
            ("wireSpillingNamehintTermLimit", _) => self.min_named_spill_terms = parse_count()?,
            ("maximumNumberOfTermsPerExpression", _) => self.max_expression_terms = parse_count()?,
            _ if parse_count()? as usize > MAX_LINE_LENGTH => {
                return Err(make_error(&format!("at most {MAX_LINE_LENGTH}")));
            }
            _ => self.line_length = parse_count()? as usize,
        }
        Ok(())
    }
}

fn make_unknown_option_error(item: &str) -> Diagnostic {
    let error = Diagnostic::new(Code::BadLoweringOption, format!("unknown lowering option `{item}`"));
    let name = item.split_once('=').map_or(item, |(name, _)| name);
    if VALUED_OPTIONS.contains(&name) {
        return error.with_help(format!("`{name}` requires a value: `{name}=...`"));
    }
    let switches = || LoweringOptions::SWITCHES.iter().chain(ALWAYS_SATISFIED_OPTIONS).copied();
    if switches().any(|switch| switch == name) {
        return error.with_help(format!("`{name}` takes no value"));
    }
    error.with_suggestion(name, switches().chain(VALUED_OPTIONS.iter().copied()))
}
