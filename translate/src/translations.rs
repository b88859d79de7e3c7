//! The table of translations, from which the output format flags and their help are generated.

use fircone_base::{Code, Diagnostic};
use fircone_firrtl as firrtl;
use fircone_hw::{self as hw, IrStage};

use crate::input::InputFormat;
use crate::output::{self, OutputSink};
use crate::{Compilation, Error};

/// One output format.
pub(crate) struct Translation {
    /// The `circt-translate` flag that selects the translation, followed by its aliases, all without dashes.
    pub flags: &'static [&'static str],
    /// The `firtool` flag and its aliases. Either program's list may be empty.
    pub firtool_flags: &'static [&'static str],
    pub help: &'static str,
    /// Whether the output is valid input for the later translations in the table. `--a --b` then means `--a | --b`, which
    /// produces the same bytes as `--b` alone.
    pub is_chainable: bool,
    pub run: fn(&mut Compilation<'_>, &mut OutputSink<'_>) -> Result<(), Error>,
}

/// Every translation, in pipeline order.
pub(crate) const TRANSLATIONS: &[Translation] = &[
    Translation {
        flags: &["parse-fir", "import-firrtl"],
        firtool_flags: &["parse-only"],
        help: "Write the parsed and type-checked circuit as MLIR in CIRCT's firrtl dialect",
        is_chainable: true,
        run: export_firrtl_dialect,
    },
    Translation {
        flags: &[],
        firtool_flags: &["ir-fir"],
        help: "Run all checks of a full compilation, then write the parsed circuit as MLIR in CIRCT's firrtl dialect",
        is_chainable: false,
        run: |compilation, sink| compilation.design().and_then(|_| export_firrtl_dialect(compilation, sink)),
    },
    Translation {
        flags: &["emit-fir", "export-firrtl"],
        firtool_flags: &[],
        help: "Write FIRRTL source in the current version",
        is_chainable: true,
        run: |compilation, sink| {
            let (circuit, annotations) = compilation.parse_annotated_circuit(true)?;
            if matches!(compilation.input.detect_format()?, InputFormat::FirrtlDialect) {
                firrtl::mlir::check_identifiers(&circuit)?;
            }
            compilation.run_and_leak(circuit, |circuit| firrtl::emit_circuit(circuit, &annotations, sink))
        },
    },
    Translation {
        flags: &["emit-hw"],
        firtool_flags: &["ir-hw"],
        help: "Write the optimized HW IR as MLIR in CIRCT's hw, comb and seq dialects",
        is_chainable: true,
        run: |compilation, sink| {
            let design = compilation.design()?;
            compilation.timer.begin_phase("print");
            compilation.run_and_leak(design, |design| hw::mlir::export_design(design, IrStage::Canonical, sink))
        },
    },
    VERILOG_TRANSLATION,
    Translation {
        flags: &["emit-dot"],
        firtool_flags: &[],
        help: "Write the instance graph, or with --module one module's logic, in Graphviz format",
        is_chainable: false,
        run: export_dot_graph,
    },
];

pub(crate) const VERILOG_TRANSLATION: Translation = Translation {
    flags: &["emit-verilog", "export-verilog"],
    firtool_flags: &["verilog"],
    help: "Write SystemVerilog",
    is_chainable: false,
    run: |compilation, sink| {
        let design = compilation.design()?;
        compilation.run_and_leak(design, |design| compilation.stream_verilog(design, sink))
    },
};

impl Compilation<'_> {
    /// Returns the output of `circt-translate` for `flag`, which is given without dashes, as in `emit-hw`.
    ///
    /// # Errors
    /// `flag` names no translation, or the circuit has errors.
    pub fn run_translation(&mut self, flag: &str) -> Result<String, Error> {
        let translation = TRANSLATIONS.iter().find(|translation| translation.flags.contains(&flag));
        let translation =
            translation.ok_or_else(|| Diagnostic::new(Code::Usage, format!("unknown translation `{flag}`")))?;
        output::collect_to_string(|sink| (translation.run)(self, sink))
    }
}

fn export_firrtl_dialect(compilation: &mut Compilation<'_>, sink: &mut OutputSink<'_>) -> Result<(), Error> {
    let (circuit, annotations) = compilation.parse_annotated_circuit(false)?;
    firrtl::mlir::check_class_types(&circuit.declarations)?;
    compilation.run_and_leak(circuit, |circuit| firrtl::mlir::export_circuit(circuit, &annotations, sink))
}

fn export_dot_graph(compilation: &mut Compilation<'_>, sink: &mut OutputSink<'_>) -> Result<(), Error> {
    let design = compilation.design()?;
    let Some(name) = &compilation.options.dot_module else {
        return sink(&hw::graphviz::export_instance_graph(&design));
    };
    let Some(module) = design.find_module(name) else {
        let error = Diagnostic::new(Code::UnknownName, format!("the design has no module `{name}`"));
        let error = error.with_help(
            "the module may have been deduplicated or removed as unused; omit `--module` to see the remaining modules",
        );
        return Err(error.with_suggestion(name, design.modules.values().map(|module| module.name.as_str())).into());
    };
    sink(&hw::graphviz::export_module_graph(&design, &design.modules[module]))
}
