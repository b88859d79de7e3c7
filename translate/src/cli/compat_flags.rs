//! The firtool flags that set no option: those that cannot affect the output, and those that are unsupported.
//!
//! In the lists below, a name that ends in `=` takes a value.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches};

/// Flags that only log, tune firtool's own passes, or configure an unsupported flag or annotation.
const IGNORED_FLAGS: &str = "
    advanced-layer-sink dedup-classes disable-aggressive-merge-connections disable-hoisting-hw-passthrough
    etc-disable-instance-extraction etc-disable-module-inlining etc-disable-register-extraction f
    grand-central-companion-mode= hgldd-only-existing-file-locs hgldd-output-dir= hgldd-output-prefix=
    hgldd-source-prefix= lower-annotations-no-ref-type-ports mlir-output-format= mlir-pass-statistics
    mlir-pass-statistics-display= mlir-print-ir-after= mlir-print-ir-after-all mlir-print-ir-after-change
    mlir-print-ir-after-failure mlir-print-ir-before= mlir-print-ir-before-all mlir-print-ir-module-scope
    mlir-print-op-on-diagnostic mlir-print-stacktrace-on-diagnostic mlir-timing mlir-timing-display=
    verbose-pass-executions verify-each";

/// Flags that request output or checks that Fircone does not implement.
const UNSUPPORTED_FLAGS: &str = "
    add-companion-assume btor2 chisel-interface-out-dir= emit-bytecode emit-chisel-asserts-as-sva emit-hgldd emit-omir
    export-chisel-interface extract-test-code g high-firrtl-pass-plugin= hw-pass-plugin= inline-input-only-modules
    ir-sv ir-verilog lint-xmrs-in-design load-pass-plugin= low-firrtl-pass-plugin= lower-to-core
    mlir-print-debuginfo mlir-print-op-generic no-views omir-file= output-final-mlir= output-hw-mlir= output-omir=
    probes-to-signals split-input-file sv-pass-plugin= symbolic-values= vb-to-bv verify-diagnostics";

/// Returns a hidden argument for each ignored or unsupported flag.
pub(super) fn build_compat_arguments() -> impl Iterator<Item = Arg> {
    let entries = IGNORED_FLAGS.split_ascii_whitespace().chain(UNSUPPORTED_FLAGS.split_ascii_whitespace());
    entries.map(|entry| {
        let name = entry.trim_end_matches('=');
        let argument =
            Arg::new(name).hide(true).action(if name == entry { ArgAction::SetTrue } else { ArgAction::Set });
        if let Ok(letter) = name.parse::<char>() { argument.short(letter) } else { argument.long(name) }
    })
}

/// Returns an error message if `matches` contains an unsupported flag.
pub(super) fn check_unsupported_flags(matches: &ArgMatches) -> Option<String> {
    let mut names = UNSUPPORTED_FLAGS.split_ascii_whitespace().map(|entry| entry.trim_end_matches('='));
    let name = names.find(|name| matches.value_source(name) == Some(ValueSource::CommandLine))?;
    Some(format!("Fircone does not implement `{}{name}`", if name.len() == 1 { "-" } else { "--" }))
}
