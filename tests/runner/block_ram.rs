//! Checks that Yosys infers block RAM from the synchronous memory of each circuit.

use std::process::Command;

use crate::Case;

/// Synthesizes `case` for iCE40 and Xilinx, and asserts that each netlist has a block RAM cell.
pub fn check_block_ram_inference(case: &Case) {
    let directory = tempfile::tempdir().unwrap();
    let (_, verilog) = case.compile(&case.parse_options("")).unwrap();
    std::fs::write(directory.path().join("top.sv"), verilog).unwrap();
    for (family, cell) in [("ice40", "SB_RAM40_4K"), ("xilinx", "RAMB18E1")] {
        let script = format!("read_verilog -sv top.sv; synth_{family} -top Top; select -assert-any t:{cell}");
        let (is_success, log) =
            crate::simulation::run_command(Command::new("yosys").args(["-q", "-p", &script]).current_dir(&directory));
        assert!(is_success, "{family}: {log}");
    }
}
