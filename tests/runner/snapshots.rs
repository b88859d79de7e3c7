//! Compares the Verilog or the diagnostics of a circuit with its `.snap` file. `INSTA_UPDATE=always` updates the file.

use std::path::Path;
use std::process::Command;

use crate::Case;

/// Asserts that `case` fails if and only if it is under `errors/`, and that its output matches the snapshot.
pub fn check_snapshot(case: &Case) {
    // Omit the version comment and the randomization boilerplate, unless the test has its own flags.
    let default_flags = "--disable-all-randomization --lowering-options=omitVersionComment";
    let options = case.parse_options(if case.get_directives("flags").next().is_some() { "" } else { default_flags });
    let result = case.compile(&options);
    assert_eq!(result.is_err(), case.name.starts_with("errors/"), "{:?}", result.err().map(|error| error.to_string()));
    let output = result.map_or_else(|error| error.to_string(), |(_, verilog)| verilog);
    assert_snapshot(case.path.parent().unwrap(), &case.path.file_stem().unwrap().to_string_lossy(), &output);
}

/// Asserts that `output` matches the snapshot `name` in `directory`.
pub fn assert_snapshot(directory: &Path, name: &str, output: &str) {
    insta::with_settings!({
        snapshot_path => directory,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, output);
    });
}

/// Elaborates the Verilog of `case` with slang, which supports constructs that Verilator does not, such as most of SVA.
pub fn elaborate_with_slang(case: &Case) {
    let (_, verilog) = case.compile(&case.parse_options("")).unwrap();
    let is_verilog =
        |section: &&str| !section.starts_with('"') || section.split('"').nth(1).is_some_and(|path| path.ends_with('v'));
    let verilog = verilog.split("// ----- 8< ----- FILE ").filter(is_verilog).collect::<Vec<_>>().join("// ");
    let file = tempfile::Builder::new().suffix(".sv").tempfile().unwrap();
    std::fs::write(&file, &verilog).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("runner/slang");
    let (is_success, log) =
        crate::simulation::run_command(Command::new(script).arg(file.path()).args(case.get_directives("slang")));
    assert!(is_success, "{log}\n{verilog}");
}
