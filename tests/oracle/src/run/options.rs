//! The options that change the compiler's output but not its behavior.

use fastrand::Rng;

use crate::Case;
use crate::random::choose_item;

/// A circuit gets at most one option from each group.
const GROUPS: &[&[&str]] = &[
    &["-O=debug", "-O=release", "--preserve-values=strip", "--preserve-values=named", "--preserve-values=all"],
    &["--preserve-aggregate=1d-vec", "--preserve-aggregate=vec", "--preserve-aggregate=all"],
    &["--disable-opt"],
    &["--no-dedup"],
    &["--scalarize-internal-modules"],
    &["--lower-memories"],
    &["--ignore-read-enable-mem"],
    &["--emit-separate-always-blocks"],
    &["--disable-all-randomization", "--disable-reg-randomization", "--disable-mem-randomization"],
    &["--add-mux-pragmas", "--add-vivado-ram-address-conflict-synthesis-bug-workaround"],
    &[
        "--lowering-options=emittedLineLength=2048,noAlwaysComb,disallowLocalVariables,disallowPortDeclSharing",
        "--lowering-options=explicitBitcast,disallowLocalVariables,locationInfoStyle=none",
        "--lowering-options=disallowPackedArrays,disallowDeclAssignments,emitWireInPorts",
        "--lowering-options=disallowMuxInlining,disallowExpressionInliningInPorts,alwaysEmitBeginEnd",
        "--lowering-options=maximumNumberOfTermsPerExpression=2,emittedLineLength=20",
        "--lowering-options=exprInEventControl,mitigateVivadoArrayIndexConstPropBug,caseInsensitiveKeywords",
        "--lowering-options=disallowPackedStructAssignments,wireSpillingHeuristic=spillLargeTermsWithNamehints",
    ],
];

/// Returns no options for half of all circuits, and a few random ones for each of the others.
pub fn choose_options(rng: &mut Rng) -> Vec<&'static str> {
    let percentage = if rng.bool() { 0 } else { 25 };
    let choices: Vec<_> = GROUPS.iter().map(|group| choose_item(rng, group)).collect();
    let mut options = Vec::new();
    for option in choices {
        if rng.u32(..100) < percentage {
            options.push(option);
        }
    }
    options
}

/// Returns comments that waive Verilator's constant-comparison warnings if the options of `case` prevent folding.
pub fn get_lint_waivers(case: &Case) -> &'static str {
    let preserving_options = ["--disable-opt", "-O=debug", "--preserve-values=named", "--preserve-values=all"];
    if case.options.iter().any(|option| preserving_options.contains(option)) {
        "/* verilator lint_off CMPCONST */ /* verilator lint_off UNSIGNED */\n"
    } else {
        "/* verilator lint_on CMPCONST */ /* verilator lint_on UNSIGNED */\n"
    }
}
