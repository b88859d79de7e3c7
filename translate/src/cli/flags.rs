//! The flags, in the groups that `--help` shows, and the options that they set.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Args, ValueHint};
use fircone_base::{Code, Diagnostic};
use fircone_firrtl::annotations::AnnotationOptions;
use fircone_firrtl::{DomainMode, LayerSpecialization, LowerToHwOptions, PreserveAggregates, PreserveValues};
use fircone_sv::{self as sv, ClockGateCell, LoweringOptions, VerificationFlavor};

use crate::diagnostics::DiagnosticFormat;
use crate::explain::LIST_KEYWORD;
use crate::{LocationMode, Options};

#[derive(Args)]
pub(super) struct CommandLineFlags {
    /// Number of threads; 0 means up to one per core
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0)]
    num_threads: usize,
    /// Use one thread
    #[arg(long, hide = true)]
    mlir_disable_threading: bool,
    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    #[command(flatten, next_help_heading = "Files")]
    pub files: FileFlags,
    #[command(flatten, next_help_heading = "Annotations")]
    pub annotations: AnnotationFlags,
    #[command(flatten, next_help_heading = "Optimization")]
    optimization: OptimizationFlags,
    #[command(flatten, next_help_heading = "Layers and instance choices")]
    layers: LayerFlags,
    #[command(flatten, next_help_heading = "Verilog")]
    verilog: VerilogFlags,
    #[command(flatten, next_help_heading = "Memories")]
    memories: MemoryFlags,
    #[command(flatten, next_help_heading = "Clock gates")]
    clock_gates: ClockGateFlags,
    #[command(flatten, next_help_heading = "Diagnostics")]
    pub diagnostics: DiagnosticFlags,
}

#[derive(Args)]
pub(super) struct FileFlags {
    /// Input file, in FIRRTL or MLIR; `-` or no file means standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub input: Option<PathBuf>,
    /// Output file (default: standard output), or output directory with --split-verilog
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Write one file per module, and filelist.f, to the directory given by -o
    #[arg(long, requires = "output")]
    pub split_verilog: bool,
    /// Compile and report errors, but write no output
    #[arg(long)]
    pub disable_output: bool,
    /// With --emit-dot, export the logic of this module instead of the instance graph
    #[arg(long, value_name = "NAME")]
    pub module: Option<String>,
    /// Input format. Ignored, since the format is detected from the content
    #[arg(long, hide = true, value_parser = ["fir", "mlir", "autodetect"])]
    format: Option<String>,
}

#[derive(Args)]
pub(super) struct AnnotationFlags {
    /// Read additional annotations from these JSON files
    #[arg(long, value_name = "FILES", value_delimiter = ',')]
    pub annotation_file: Vec<PathBuf>,
    /// Ignore annotations of unknown classes
    #[arg(long)]
    disable_annotation_unknown: bool,
    /// Ignore annotations that have no class
    #[arg(long)]
    disable_annotation_classless: bool,
    /// Warn once for each unknown annotation class that is ignored
    #[arg(long)]
    warn_on_unprocessed_annotations: bool,
    /// Output file for the results of trace annotations (default: CIRCUIT.anno.json)
    #[arg(long, value_name = "NAME")]
    output_annotation_file: Option<String>,
    /// Write the JSON files that module hierarchy annotations request
    #[arg(long)]
    export_module_hierarchy: bool,
    /// Base directory for relative black box paths (default: the input file's directory)
    #[arg(long, value_name = "DIR")]
    blackbox_path: Option<PathBuf>,
    /// Let wiring and full reset annotations add ports to public modules below the top
    #[arg(long)]
    allow_adding_ports_on_public_modules: bool,
    /// Convert memories with combinational reads to registers that an asynchronous full reset clears
    #[arg(long, boolean_with_default = "true")]
    use_new_full_reset_flow: bool,
}

#[derive(Args)]
struct OptimizationFlags {
    /// Optimization mode: debug preserves named wires and nodes, release does not
    #[arg(short = 'O', value_name = "MODE")]
    #[arg(value_parser = make_enum_parser(&[("debug", PreserveValues::Named), ("release", PreserveValues::None)]))]
    mode: Option<PreserveValues>,
    /// Wires and nodes to preserve through optimization; -O takes precedence
    #[arg(long, value_name = "MODE", value_parser = make_enum_parser(&[
        ("strip", PreserveValues::Strip),
        ("none", PreserveValues::None),
        ("named", PreserveValues::Named),
        ("all", PreserveValues::All),
    ]))]
    preserve_values: Option<PreserveValues>,
    /// Preserve every wire, like --preserve-values=all
    #[arg(long)]
    disable_wire_elimination: bool,
    /// Disable folding and inter-module optimization
    #[arg(long)]
    disable_opt: bool,
    /// Do not deduplicate structurally equivalent modules
    #[arg(long)]
    no_dedup: bool,
    /// Deduplicate modules; --dedup=false is the same as --no-dedup
    #[arg(long, hide = true, boolean_with_default = "true")]
    dedup: bool,
    /// Aggregate port types to preserve rather than scalarize
    #[arg(long, value_name = "MODE", default_value = "none", value_parser = make_enum_parser(&[
        ("none", PreserveAggregates::None),
        ("1d-vec", PreserveAggregates::OneDimensionalVectors),
        ("vec", PreserveAggregates::Vectors),
        ("all", PreserveAggregates::All),
    ]))]
    preserve_aggregate: PreserveAggregates,
    /// Scalarize (flatten) public module ports regardless of --preserve-aggregate
    #[arg(long, alias = "scalarize-top-module", boolean_with_default = "true")]
    scalarize_public_modules: bool,
    /// Scalarize (flatten) external module ports regardless of --preserve-aggregate
    #[arg(long, boolean_with_default = "true")]
    scalarize_ext_modules: bool,
    /// Scalarize (flatten) private module ports regardless of --preserve-aggregate
    #[arg(long)]
    scalarize_internal_modules: bool,
}

#[derive(Args)]
struct LayerFlags {
    /// Specialize the layers that no other flag names: keep them optional (none), enable them or disable them
    #[arg(long, value_name = "MODE", default_value = "none")]
    #[arg(value_parser = make_enum_parser(&[("none", LayerSpecialization::Keep), ("enable", LayerSpecialization::Enable), ("disable", LayerSpecialization::Disable)]))]
    default_layer_specialization: LayerSpecialization,
    /// Specialize these layers, such as A.B, as always enabled
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    enable_layers: Vec<String>,
    /// Specialize these layers as disabled, which removes them and their nested layers
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    disable_layers: Vec<String>,
    /// Write a bind file for every layer of private modules, even for unused layers
    #[arg(long)]
    emit_all_bind_files: bool,
    /// Do not move state that only a layer uses into that layer
    #[arg(long)]
    disable_layer_sink: bool,
    /// Specialize instance choices: `Option=Case`, `Option=<default>`, or `Option?=Case` if the option may be undeclared
    #[arg(long, value_name = "CHOICES", value_delimiter = ',', value_parser = parse_instance_choice)]
    select_instance_choice: Vec<(String, Option<String>)>,
    /// Specialize unspecified instance choices to their default module
    #[arg(long)]
    select_default_for_unspecified_instance_choice: bool,
}

#[derive(Args)]
struct VerilogFlags {
    /// Comma-separated Verilog style options, such as noAlwaysComb,emittedLineLength=200
    #[arg(long, value_name = "LIST", default_value = "", hide_default_value = true)]
    lowering_options: String,
    /// Omit source location comments
    #[arg(long)]
    strip_debug_info: bool,
    /// Omit locations in the FIRRTL file from source location comments
    #[arg(long, boolean_with_default = "true")]
    strip_fir_debug_info: bool,
    /// Ignore @[...] locators, in source location comments and in diagnostics
    #[arg(long)]
    ignore_info_locators: bool,
    /// With --strip-fir-debug-info=false, give both a statement's @[...] locator and its location in the FIRRTL file
    #[arg(long, overrides_with = "ignore_info_locators")]
    fuse_info_locators: bool,
    /// Use a statement's locator if it has one, which is the default
    #[arg(long, hide = true, overrides_with_all = ["ignore_info_locators", "fuse_info_locators"])]
    prefer_info_locators: bool,
    /// Disable random initialization of registers and memories
    #[arg(long)]
    disable_all_randomization: bool,
    /// Disable random initialization of registers
    #[arg(long)]
    disable_reg_randomization: bool,
    /// Disable random initialization of memories
    #[arg(long)]
    disable_mem_randomization: bool,
    /// Emit verification statements (assert, assume, cover) in this style
    #[arg(long, value_name = "FLAVOR", value_parser = make_enum_parser(&[
        ("none", None),
        ("if-else-fatal", Some(VerificationFlavor::IfElseFatal)),
        ("immediate", Some(VerificationFlavor::Immediate)),
        ("sva", Some(VerificationFlavor::Sva)),
    ]))]
    verification_flavor: Option<OptionalVerificationFlavor>,
    /// Emit a separate always block for each register and statement
    #[arg(long)]
    emit_separate_always_blocks: bool,
}

/// Hides the inner `Option` from clap, which takes `Option<Option<T>>` for a flag with an optional value.
type OptionalVerificationFlavor = Option<VerificationFlavor>;
/// Has the same purpose as [`OptionalVerificationFlavor`].
type OptionalDomainMode = Option<DomainMode>;

#[derive(Args)]
struct MemoryFlags {
    /// Replace sequential memories with external modules, such as SRAM macros
    #[arg(long, requires = "repl_seq_mem_file")]
    repl_seq_mem: bool,
    /// Output file that lists the memories replaced by --repl-seq-mem
    #[arg(long, value_name = "NAME")]
    repl_seq_mem_file: Option<String>,
    /// Make a disabled read port return data instead of X
    #[arg(long)]
    ignore_read_enable_mem: bool,
    /// Split each aggregate memory into one memory per field or element
    #[arg(long)]
    lower_memories: bool,
    /// Add pragmas that make synthesis map memory reads to mux cells
    #[arg(long)]
    add_mux_pragmas: bool,
    /// Mark memories with combinational reads as distributed RAM
    #[arg(long = "add-vivado-ram-address-conflict-synthesis-bug-workaround")]
    distributed_ram: bool,
}

#[derive(Args)]
struct ClockGateFlags {
    /// Module name of the clock gate cell
    #[arg(long, value_name = "NAME", default_value = ClockGateCell::default().module)]
    ckg_name: String,
    /// Clock input port of the clock gate cell
    #[arg(long, value_name = "PORT", default_value = ClockGateCell::default().input)]
    ckg_input: String,
    /// Clock output port of the clock gate cell
    #[arg(long, value_name = "PORT", default_value = ClockGateCell::default().output)]
    ckg_output: String,
    /// Enable port of the clock gate cell
    #[arg(long, value_name = "PORT", default_value = ClockGateCell::default().enable)]
    ckg_enable: String,
    /// Test enable port of the clock gate cell; empty if the cell has none
    #[arg(long, value_name = "PORT", default_value = ClockGateCell::default().test_enable)]
    ckg_test_enable: String,
    /// Rename EICG_wrapper external modules and their ports to the clock gate cell's names
    #[arg(long)]
    fixup_eicg_wrapper: bool,
}

#[derive(Args)]
pub(super) struct DiagnosticFlags {
    /// Format of errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    #[arg(value_parser = make_enum_parser(&[("human", DiagnosticFormat::Human), ("short", DiagnosticFormat::Short), ("json", DiagnosticFormat::Json)]))]
    error_format: DiagnosticFormat,
    /// Maximum number of errors to show; 0 means no limit
    #[arg(long, value_name = "N", default_value_t = Options::default().error_limit)]
    error_limit: usize,
    /// Additional directory to search for the source files that @[...] locators name
    #[arg(short = 'I', long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// On failure, also write the errors to this file as JSON
    #[arg(long, value_name = "FILE")]
    pub output_error_diagnostics: Option<PathBuf>,
    /// Reject assertions that are always enabled and always false
    #[arg(long)]
    lint_static_asserts: bool,
    /// Warn about each connect whose source is wider than its sink
    #[arg(long)]
    warn_on_implicit_truncation: bool,
    /// Check domain crossings. `infer` infers the domains of private modules' ports, and `infer-all` of public ones too
    #[arg(long, value_name = "MODE", value_parser = make_enum_parser(&[
        ("strip", None),
        ("disable", None),
        ("check", Some(DomainMode::Check)),
        ("infer", Some(DomainMode::Infer)),
        ("infer-all", Some(DomainMode::InferAll)),
    ]))]
    domain_mode: Option<OptionalDomainMode>,
    /// Exclude these kinds of domain from the check
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    skip_domain: Vec<String>,
    /// Print the duration of each compilation phase to standard error
    #[arg(long)]
    pub timing: bool,
    /// Explain a diagnostic code, with an example and its fix; without a code, list all codes
    #[arg(long, value_name = "CODE", num_args = 0..=1, default_missing_value = LIST_KEYWORD)]
    pub explain: Option<String>,
}

impl DiagnosticFlags {
    /// Returns the selected format, with color if standard error and the environment allow it.
    pub fn resolve_format(&self) -> DiagnosticFormat {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_terminal =
            std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb");
        let use_color = !is_set("NO_COLOR") && (is_terminal || is_set("CLICOLOR_FORCE"));
        if self.error_format == DiagnosticFormat::Human && use_color {
            DiagnosticFormat::Color
        } else {
            self.error_format
        }
    }
}

impl CommandLineFlags {
    /// Returns the requested number of threads, where zero means one per core.
    pub fn get_thread_count(&self) -> usize {
        if self.mlir_disable_threading { 1 } else { self.num_threads }
    }

    /// Returns the circuit's file, or `None` for standard input.
    pub fn get_input_path(&self) -> Option<&Path> {
        self.files.input.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Returns the value of `-o`, or `None` for standard output.
    pub fn get_output_path(&self) -> Option<&Path> {
        self.files.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Returns the compiler options that the flags set, or an error for an invalid value.
    pub fn to_options(&self) -> Result<Options, Diagnostic> {
        let CommandLineFlags { annotations, memories, diagnostics, .. } = self;
        if self.files.split_verilog && self.files.output.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(Diagnostic::new(Code::Usage, "`--split-verilog` needs a directory after `-o`, found `-`"));
        }
        let verilog = self.to_verilog_options()?;
        Ok(Options {
            annotations: AnnotationOptions {
                ignore_unknown: annotations.disable_annotation_unknown,
                ignore_classless: annotations.disable_annotation_classless,
                public_port_insertion: annotations.allow_adding_ports_on_public_modules,
            },
            warn_on_unknown_annotations: annotations.warn_on_unprocessed_annotations,
            black_box_directory: annotations.blackbox_path.clone(),
            location_mode: match &self.verilog {
                VerilogFlags { ignore_info_locators: true, .. } => LocationMode::Firrtl,
                VerilogFlags { strip_fir_debug_info: true, .. } => LocationMode::Locators,
                VerilogFlags { fuse_info_locators: true, .. } => LocationMode::Both,
                _ => LocationMode::LocatorsOrFirrtl,
            },
            domain_mode: diagnostics.domain_mode.flatten(),
            skipped_domains: diagnostics.skip_domain.clone(),
            deduplicate: self.optimization.dedup && !self.optimization.no_dedup,
            lower: self.to_lower_options(&verilog.lowering),
            rename_clock_gates: self.clock_gates.fixup_eicg_wrapper,
            lint_static_assertions: diagnostics.lint_static_asserts,
            verilog,
            memory_config_file: memories.repl_seq_mem_file.clone(),
            export_module_hierarchy: annotations.export_module_hierarchy,
            trace_file: annotations.output_annotation_file.clone(),
            dot_module: self.files.module.clone(),
            error_limit: diagnostics.error_limit,
            include_directories: diagnostics.include_dir.clone(),
        })
    }

    fn to_lower_options(&self, lowering: &LoweringOptions) -> LowerToHwOptions {
        let CommandLineFlags { optimization, layers, .. } = self;
        let enabled = layers.enable_layers.iter().map(|layer| (layer.clone(), LayerSpecialization::Enable));
        let disabled = layers.disable_layers.iter().map(|layer| (layer.clone(), LayerSpecialization::Disable));
        let all_wires = optimization.disable_wire_elimination.then_some(PreserveValues::All);
        let preserved = all_wires.or(optimization.mode).or(optimization.preserve_values);
        LowerToHwOptions {
            layer_specializations: enabled.chain(disabled).collect(),
            default_layer_specialization: layers.default_layer_specialization,
            instance_choices: layers.select_instance_choice.clone(),
            select_default_choices: layers.select_default_for_unspecified_instance_choice,
            preserve_values: preserved.unwrap_or(PreserveValues::None),
            preserve_memories: false,
            preserve_aggregates: optimization.preserve_aggregate,
            scalarize_public: optimization.scalarize_public_modules,
            scalarize_external: optimization.scalarize_ext_modules,
            scalarize_internal: optimization.scalarize_internal_modules,
            internal_packed_arrays: !lowering.no_packed_arrays,
            reset_memories: self.annotations.use_new_full_reset_flow,
            split_memories: self.memories.lower_memories,
            warn_on_implicit_truncation: self.diagnostics.warn_on_implicit_truncation,
            simplify: fircone_hw::opt::Options {
                optimize: !optimization.disable_opt,
                replace_sequential_memories: self.memories.repl_seq_mem,
            },
        }
    }

    fn to_verilog_options(&self) -> Result<sv::EmitOptions, Diagnostic> {
        let CommandLineFlags { verilog, memories, layers, clock_gates, .. } = self;
        Ok(sv::EmitOptions {
            split: self.files.split_verilog,
            lowering: verilog.lowering_options.parse::<LoweringOptions>()?,
            locations: !(verilog.strip_debug_info || (verilog.ignore_info_locators && verilog.strip_fir_debug_info)),
            randomize_registers: !verilog.disable_all_randomization && !verilog.disable_reg_randomization,
            randomize_memories: !verilog.disable_all_randomization && !verilog.disable_mem_randomization,
            verification_flavor: verilog.verification_flavor.flatten(),
            clock_gate: ClockGateCell {
                module: clock_gates.ckg_name.clone(),
                input: clock_gates.ckg_input.clone(),
                output: clock_gates.ckg_output.clone(),
                enable: clock_gates.ckg_enable.clone(),
                test_enable: clock_gates.ckg_test_enable.clone(),
            },
            ignore_read_enable: memories.ignore_read_enable_mem,
            mux_pragmas: memories.add_mux_pragmas,
            distributed_ram_attribute: memories.distributed_ram,
            separate_always_blocks: verilog.emit_separate_always_blocks,
            all_bind_files: layers.emit_all_bind_files,
            replace_sequential_memories: memories.repl_seq_mem,
            sink_into_layers: !layers.disable_layer_sink,
        })
    }
}

/// Returns a parser that accepts the keywords of `choices` and yields the corresponding value.
fn make_enum_parser<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(keyword, _)| keyword)).try_map(|text| {
        choices.iter().find(|&&(keyword, _)| keyword == text).map(|&(_, value)| value).ok_or("unknown keyword")
    })
}

/// Parses `Option=Case` into the option and the case, which is `None` for `<default>`.
fn parse_instance_choice(text: &str) -> Result<(String, Option<String>), &'static str> {
    let (option, case) = text.split_once('=').ok_or("expected Option=Case")?;
    Ok((option.into(), (case != "<default>").then(|| case.into())))
}

/// Declares a boolean flag that has a default, and accepts `=true` or `=false`.
trait BooleanFlag {
    fn boolean_with_default(self, default: &'static str) -> Self;
}

impl BooleanFlag for Arg {
    fn boolean_with_default(self, default: &'static str) -> Arg {
        self.action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .required(false)
            .value_name("BOOL")
            .default_value(default)
            .default_missing_value("true")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
    }
}
