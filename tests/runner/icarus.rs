//! Runs self-checking circuits in Icarus, which has four-state values and the event scheduling of IEEE 1800.
//!
//! The directive `; define: NAME=TEXT` defines a macro, and `; plusarg: TEXT` passes a plusarg.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Case;
use crate::simulation::{assert_expected_outcome, run_command};

/// Icarus supports neither `bind` nor concurrent assertions.
const ICARUS_FLAGS: &str = "--default-layer-specialization=enable --verification-flavor=immediate";

/// Simulates `case` with no initial values but its own, at each optimization level.
pub fn simulate_four_state(case: &Case) {
    for flags in ["", "--disable-opt", "-O=debug"] {
        simulate_case(case, flags, &[]);
    }
}

/// Simulates `case` with random initial values, as the Verilator tests do.
pub fn simulate_randomized(case: &Case) {
    simulate_case(case, "", &["RANDOMIZE_REG_INIT", "RANDOMIZE_MEM_INIT"]);
}

fn simulate_case(case: &Case, flags: &str, defines: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    let options = case.parse_options(&format!("{ICARUS_FLAGS} {flags}"));
    let (_, verilog) = case.compile(&options).unwrap_or_else(|error| panic!("{error}"));
    fs::write(directory.path().join("top.sv"), verilog).unwrap();

    let mut build = Command::new("iverilog");
    build.args(["-g2012", "-s", "Testbench", "-o", "simulation"]);
    build.args(["PRINTF", "STOP", "ASSERT_VERBOSE"].map(|kind| format!("-D{kind}_COND=!Testbench.reset")));
    build.args(defines.iter().copied().chain(case.get_directives("define")).map(|define| format!("-D{define}")));
    build.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("runner/testbench.sv")).arg("top.sv");
    let (is_built, log) = run_command(build.current_dir(&directory));
    assert!(is_built, "iverilog failed with flags `{flags}`:\n{log}");

    let mut simulation = Command::new("vvp");
    simulation.args(["-n", "simulation"]).args(case.get_directives("plusarg"));
    let (is_success, log) = run_command(simulation.current_dir(&directory));
    // `$error` does not change the exit status.
    assert_expected_outcome(case, is_success && !log.contains("ERROR: "), &format!("{log}\nflags: `{flags}`"));
}
