//! The options of a compilation.

use std::path::PathBuf;

use fircone_firrtl::annotations::AnnotationOptions;
use fircone_firrtl::{DomainMode, LowerToHwOptions};

/// The options of a compilation. The default equals a command line with no flags.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which annotation errors to ignore.
    pub annotations: AnnotationOptions,
    /// Whether to warn once for each unknown annotation class that is ignored.
    pub warn_on_unknown_annotations: bool,
    /// The base of relative black box paths. The default is the circuit file's directory.
    pub black_box_directory: Option<PathBuf>,
    /// The locations in Verilog comments. Diagnostics use locators unless this is [`LocationMode::Firrtl`].
    pub location_mode: LocationMode,
    /// How to check domains, or `None` to erase them unchecked.
    pub domain_mode: Option<DomainMode>,
    /// The kinds of domain that are not checked.
    pub skipped_domains: Vec<String>,
    /// Whether to deduplicate structurally equivalent private modules.
    pub deduplicate: bool,
    /// The options for lowering to HW IR and for optimizing it.
    pub lower: LowerToHwOptions,
    /// Whether external modules named `EICG_wrapper` are renamed to the clock gate in [`Options::verilog`].
    pub rename_clock_gates: bool,
    /// Whether an assertion that is always enabled and always false is an error.
    pub lint_static_assertions: bool,
    /// The options for Verilog emission.
    pub verilog: fircone_sv::EmitOptions,
    /// The file that lists the replaced memories.
    pub memory_config_file: Option<String>,
    /// Whether to write the files that hierarchy annotations request.
    pub export_module_hierarchy: bool,
    /// The file for the results of trace annotations, if not `<circuit>.anno.json`.
    pub trace_file: Option<String>,
    /// The module to export to Graphviz. `None` exports the instance graph.
    pub dot_module: Option<String>,
    /// The maximum number of errors to report, or zero for no limit.
    pub error_limit: usize,
    /// The directories to search for the files that locators name, after the working directory.
    pub include_directories: Vec<PathBuf>,
}

/// The source of a statement's location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationMode {
    /// The statement's `@[...]` locator, if it has one.
    Locators,
    /// The locator, or else the statement's position in the FIRRTL file.
    LocatorsOrFirrtl,
    /// The statement's position in the FIRRTL file.
    Firrtl,
    /// Both the locator and the position in the FIRRTL file.
    Both,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            annotations: AnnotationOptions::default(),
            warn_on_unknown_annotations: false,
            black_box_directory: None,
            location_mode: LocationMode::Locators,
            domain_mode: None,
            skipped_domains: Vec::new(),
            deduplicate: true,
            lower: LowerToHwOptions::default(),
            rename_clock_gates: false,
            lint_static_assertions: false,
            verilog: fircone_sv::EmitOptions::default(),
            memory_config_file: None,
            export_module_hierarchy: false,
            trace_file: None,
            dot_module: None,
            error_limit: 20,
            include_directories: Vec::new(),
        }
    }
}
