//! Compares `madd64.fir` with a reference model that uses the host's 64-bit arithmetic.

use fastrand::Rng;

use crate::support::{TestDirectory, get_design_path, run_command};

const MADD: u32 = 0xfe00_7033;
const MADDW: u32 = 0xfe00_703b;
const REGISTER_FIELD_MASK: u32 = 0x01ff_8f80;

/// Returns the line that `madd64_testbench.sv` must print for `instruction` with the operands `a` and `b`.
fn compute_expected_line(instruction: u32, a: u64, b: u64) -> String {
    let result = match instruction & !REGISTER_FIELD_MASK {
        MADD => a.wrapping_add(a.wrapping_mul(b)),
        MADDW => i64::from((a as i32).wrapping_add((a as i32).wrapping_mul(b as i32))) as u64,
        _ => return "other".into(),
    };
    let [rd, rs1, rs2] = [7, 15, 20].map(|low_bit| instruction >> low_bit & 31);
    format!("{rd} {rs1} {rs2} {result:016x}")
}

#[test]
#[ignore = "needs iverilog"]
fn matches_64_bit_reference_model() {
    let mut rng = Rng::with_seed(64);
    let powers_of_two = [0, 16, 31, 32, 63].map(|shift| 1u64 << shift);
    let corner_values: Vec<u64> =
        powers_of_two.iter().flat_map(|&power| [power - 1, power, power + 1, !power, power.wrapping_neg()]).collect();
    let mut operands: Vec<(u64, u64)> =
        corner_values.iter().flat_map(|&a| corner_values.iter().map(move |&b| (a, b))).collect();
    operands.extend((0..2000).map(|_| (rng.u64(..), rng.u64(..))));

    let mut cases = Vec::new();
    for encoding in [MADD, MADDW] {
        cases.extend(operands.iter().map(|&(a, b)| (encoding | rng.u32(..) & REGISTER_FIELD_MASK, a, b)));
        cases.extend((0..32).map(|bit| (encoding ^ 1 << bit, rng.u64(..), rng.u64(..))));
    }

    let directory = TestDirectory::new();
    directory.emit_verilog("madd64");
    let stimulus: String = cases.iter().map(|(instruction, a, b)| format!("{instruction:x} {a:x} {b:x}\n")).collect();
    directory.write_file("cases.txt", &stimulus);
    run_command(
        directory
            .create_command("iverilog -g2012 -o testbench madd64.sv")
            .arg(get_design_path("tests/madd64_testbench.sv")),
    )
    .assert_status(0);
    let stdout = run_command(&mut directory.create_command("vvp -n testbench")).assert_status(0).stdout;

    assert_eq!(stdout.lines().count(), cases.len());
    for (line, (instruction, a, b)) in stdout.lines().zip(cases) {
        assert_eq!(
            line,
            compute_expected_line(instruction, a, b),
            "instruction {instruction:#x}, operands {a:#x} and {b:#x}"
        );
    }
}
