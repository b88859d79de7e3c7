//! Checks that Verilator and Yosys accept the unmodified Verilog of each design.

use crate::support::{TestDirectory, run_command};

/// The file stem and top module of each design.
const DESIGNS: [(&str, &str); 2] = [("core", "Core"), ("madd64", "Madd64")];

#[test]
#[ignore = "needs verilator"]
fn passes_verilator_lint() {
    let directory = TestDirectory::new();
    for (file_stem, _) in DESIGNS {
        directory.emit_verilog(file_stem);
        let lint_command_line =
            format!("verilator --lint-only -Wall -Wno-UNUSEDSIGNAL -Wno-DECLFILENAME {file_stem}.sv");
        assert_eq!(run_command(&mut directory.create_command(&lint_command_line)).assert_status(0).stderr, "");
    }
}

#[test]
#[ignore = "needs yosys"]
fn synthesizes_without_latches() {
    let directory = TestDirectory::new();
    for (file_stem, top_module) in DESIGNS {
        directory.emit_verilog(file_stem);
        // Skip ABC technology mapping, which dominates the run time and neither adds nor removes latches.
        let synthesis_script =
            format!("read_verilog -sv {file_stem}.sv; synth -noabc -top {top_module}; check -assert");
        let latch_assertion = "select -assert-none t:*DLATCH* t:*dlatch* t:$_SR_* t:$sr";
        run_command(directory.create_command("yosys -q -p").arg(format!("{synthesis_script}; {latch_assertion}")))
            .assert_status(0);
    }
}
