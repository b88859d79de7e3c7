//! Adds command-line flags to the help of diagnostics. The crates that report them know no flag names.

use fircone_base::{Code, Diagnostic};

/// Help that names a flag, for the diagnostics that have `code` and whose own help contains `fragment`.
struct FlagHint {
    code: Code,
    fragment: &'static str,
    help: &'static str,
}

const FLAG_HINTS: &[FlagHint] = &[
    FlagHint {
        code: Code::Annotation,
        fragment: "meant for another tool",
        help: "pass `--disable-annotation-unknown` if it is meant for another tool",
    },
    FlagHint {
        code: Code::Annotation,
        fragment: "add a `class` field",
        help: "pass `--disable-annotation-classless` if it is meant for another tool",
    },
    FlagHint {
        code: Code::Annotation,
        fragment: "a relative path starts from",
        help: "a relative path starts from the input's directory, or from `--blackbox-path`",
    },
    FlagHint {
        code: Code::Layer,
        fragment: "a `bind` under a `bind`",
        help: "SystemVerilog forbids a `bind` under a `bind`: make one layer `inline`, or use `--enable-layers`",
    },
    FlagHint {
        code: Code::ProbeThroughChoice,
        fragment: "a probe needs",
        help: "a probe needs a single hierarchical path: specialize the choice with `--select-instance-choice`, or use a port",
    },
    FlagHint {
        code: Code::Unsupported,
        fragment: "subset of MLIR",
        help: "only the subset of MLIR that `--parse-fir` and `--emit-hw` write can be imported",
    },
];

/// Replaces the help of `diagnostic` if a flag resolves the error.
pub(super) fn apply_flag_hint(diagnostic: &mut Diagnostic) {
    let Some(help) = &diagnostic.help else { return };
    if let Some(hint) = FLAG_HINTS.iter().find(|hint| hint.code == diagnostic.code && help.contains(hint.fragment)) {
        diagnostic.help = Some(hint.help.into());
    }
}
