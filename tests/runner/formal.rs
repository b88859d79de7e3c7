//! Yosys, which defines `SYNTHESIS`, sees the assertions and assumptions of each circuit.
//!
//! The assertions must hold for 8 cycles from the zero state, unless the circuit has a directive `; fails with: TEXT`.

use std::process::Command;

use crate::Case;
use crate::simulation::{assert_expected_outcome, run_command};

const SCRIPT: &str = "read_verilog -sv top.sv; prep -flatten -top Top; select -assert-any t:$assert; \
                      sat -seq 8 -set-init-zero -set-assumes -prove-asserts -verify";

/// Runs a bounded model check of `case` under each verification flavor that formal tools read.
pub fn check_assertions(case: &Case) {
    for flavor in ["immediate", "sva"] {
        let directory = tempfile::tempdir().unwrap();
        let options = case.parse_options(&format!("--verification-flavor={flavor}"));
        let (_, verilog) = case.compile(&options).unwrap_or_else(|error| panic!("{error}"));
        std::fs::write(directory.path().join("top.sv"), verilog).unwrap();
        let (is_proved, log) = run_command(Command::new("yosys").args(["-q", "-p", SCRIPT]).current_dir(&directory));
        assert_expected_outcome(case, is_proved, &format!("{log}\nflavor: {flavor}"));
    }
}
