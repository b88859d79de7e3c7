//! Differential testing: random programs must produce the same register and memory state on the core as in QEMU.

use std::ops::Range;
use std::path::Path;

use crate::random_program::{MEMORY_BYTES, describe_dump_offset, generate_program};
use crate::support::{TestDirectory, get_design_path, run_command, run_program};

/// Generates a program for each of `seeds`, and asserts that its memory dump on the core equals that in QEMU.
///
/// Passes `options` to the `run` script. Saves a failing program in `CARGO_TARGET_TMPDIR`.
fn assert_matches_qemu(seeds: Range<u64>, options: &[&str]) {
    let directory = TestDirectory::new();
    for seed in seeds {
        let program = directory.write_file("random.S", &generate_program(seed));
        let gcc_command_line =
            "riscv64-unknown-elf-gcc -march=rv32im -mabi=ilp32 -nostdlib -DQEMU random.S -o linux -T";
        run_command(directory.create_command(gcc_command_line).arg(get_design_path("runtime/link.ld")))
            .assert_status(0);
        let expected = run_command(&mut directory.create_command("qemu-riscv32 linux")).assert_status(0).stdout_bytes;
        assert_eq!(expected.len(), MEMORY_BYTES);

        let actual = run_program(&program, options).assert_status(0).stdout_bytes;
        if let Some(offset) = (0..MEMORY_BYTES).find(|&offset| actual.get(offset) != expected.get(offset)) {
            let saved_path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("madd-seed-{seed}.S"));
            std::fs::copy(program, &saved_path).unwrap();
            panic!("{} differs between the core and QEMU for {}", describe_dump_offset(offset), saved_path.display());
        }
    }
}

fn get_seed_count() -> u64 {
    std::env::var("MADD_SEEDS").map_or(20, |count| count.parse().expect("MADD_SEEDS must be an unsigned integer"))
}

#[test]
#[ignore = "needs qemu-user and gcc-riscv64-unknown-elf"]
fn matches_qemu_on_random_programs_in_native_simulator() {
    assert_matches_qemu(0..get_seed_count(), &["--max-cycles", "200000"]);
}

#[test]
#[ignore = "needs verilator, qemu-user and gcc-riscv64-unknown-elf"]
fn matches_qemu_on_random_programs_in_verilator() {
    assert_matches_qemu(0..get_seed_count(), &["--max-cycles", "200000", "--verilator"]);
}

#[test]
#[ignore = "needs iverilog, qemu-user and gcc-riscv64-unknown-elf"]
fn matches_qemu_on_random_program_in_icarus() {
    assert_matches_qemu(0..1, &["--max-cycles", "200000", "--icarus"]);
}
