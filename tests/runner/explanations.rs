//! Checks the examples of `--explain`. An example is a diff from an invalid circuit to its fix.

use std::path::Path;

use fircone::{Explanation, Options};
use fircone_base::Code;

/// Returns one side of the diff `example`: the lines that do not start with `excluded_marker`, without their markers.
fn extract_diff_side(example: &str, excluded_marker: char) -> String {
    example.lines().filter(|line| !line.starts_with(excluded_marker)).flat_map(|line| [&line[1..], "\n"]).collect()
}

/// Asserts that `example` gets exactly one error, with `code` and a help text, and that its fix compiles.
pub fn check_example(code: &str, example: &str) {
    let compile = |excluded_marker| fircone::compile(&extract_diff_side(example, excluded_marker), &Options::default());
    compile('-').unwrap_or_else(|error| panic!("the fixed example should compile:\n{error}"));
    let error = compile('+').expect_err("the invalid example should be rejected");
    let text = error.to_string();
    let diagnostics = error.into_reports().shown;
    assert!(matches!(&diagnostics[..], [only] if only.code == code && only.help.is_some()), "{text}");
    crate::snapshots::assert_snapshot(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/diagnostic_codes"),
        code,
        &text,
    );
}

/// Asserts that each diagnostic code has an explanation, and an example unless the driver reports the code.
pub fn check_all_codes_explained() {
    for code in Code::ALL {
        let explanation = Explanation::iter_all().find(|explanation| explanation.code == code.name());
        let explanation = explanation.unwrap_or_else(|| panic!("{code:?} needs an explanation"));
        let is_driver_error = matches!(
            code,
            Code::StaticAssertion
                | Code::ImplicitTruncation
                | Code::OutputClash
                | Code::BadLoweringOption
                | Code::Usage
                | Code::Io
                | Code::MissingModel
                | Code::Simulation
                | Code::CycleLimit
        );
        assert!(is_driver_error || explanation.example.is_some(), "{code:?} needs an example");
    }
}
