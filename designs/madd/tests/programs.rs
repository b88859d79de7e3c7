//! Runs the examples and the test programs in `programs/` on the core.

use crate::support::{get_design_path, run_in_simulators, run_program};

#[test]
#[ignore = "needs verilator, iverilog and gcc-riscv64-unknown-elf"]
fn runs_hello_example_in_every_simulator() {
    let program = get_design_path("examples/hello.c");
    let stdout = run_in_simulators(&program, &[], &["--verilator", "--icarus"]).assert_status(0).stdout;
    assert!(stdout.starts_with("madd(1, 2) = 3\nmadd(2, 1) = 4\n"), "{stdout}");
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn reduces_cycle_count_of_growth_example_with_madd() {
    let stdout = run_program(&get_design_path("examples/growth.c"), &[]).assert_status(0).stdout;
    let expected_result = (0..1000).fold(1u32, |value, period| value.wrapping_mul(2 * (period % 5 + 1) + 1));
    let [mul_add_cycles, madd_cycles] = ["mul and add: ", "madd: "].map(|label| {
        let measurement = stdout.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        measurement
            .strip_suffix(&format!(" cycles, result {expected_result}"))
            .expect(measurement)
            .parse::<u32>()
            .unwrap()
    });
    assert!(madd_cycles + 900 < mul_add_cycles, "expected madd to save over 900 cycles in 1000 periods:\n{stdout}");
}

/// Runs the assembly test programs, each of which exits with the line number of its first failed assertion.
#[test]
#[ignore = "needs verilator and gcc-riscv64-unknown-elf"]
fn passes_self_checking_programs() {
    for file_stem in ["csrs", "self_modifying", "timing", "traps"] {
        println!("{file_stem}.S");
        let program = get_design_path(&format!("tests/programs/{file_stem}.S"));
        run_in_simulators(&program, &["--max-cycles", "100000", "--trace"], &["--verilator"]).assert_status(0);
    }
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn supports_libc_formatting_and_memory_functions() {
    let stdout = run_program(&get_design_path("tests/programs/library.c"), &[]).assert_status(0).stdout;
    let expected = "-2147483648 0 4294967295 beef BEEF -5 4 0x10\n\
                    -9223372036854775808 18446744073709551615\n\
                    [  -42|-42  |-0042|1234|  ab|c  |%]\n\
                    aabc..\n\
                    36 6 1\n";
    assert!(stdout.starts_with(expected), "{stdout}");
}
