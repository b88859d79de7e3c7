//! Tests the arguments, output, exit statuses and error messages of the `run` script.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{
    TestDirectory, create_script_command, get_design_path, run_command, run_in_simulators, run_program, run_source,
};

/// A program that does not use the runtime, and exits with status 21 after seven instructions.
const BARE_METAL_SOURCE: &str = "
    .globl _start
    _start: li a1, 1; li a2, 42; madd a0, a1, a2; lui sp, 0x80001; sw a0, 16(sp); sw a0, tohost, t0
    .section .tohost, \"aw\"
    .balign 8
    tohost: .dword 0
";

/// Returns assembly source that defines `main` as `instructions`.
fn wrap_in_main(instructions: &str) -> String {
    format!(".globl main\nmain: {instructions}\n")
}

#[test]
#[ignore = "needs verilator and gcc-riscv64-unknown-elf"]
fn exits_with_program_status() {
    for file_name in ["bare.S", "bare.s"] {
        assert_eq!(
            run_source(file_name, BARE_METAL_SOURCE, &[]).assert_status(21).stdout,
            "12 cycles, 7 instructions, exit status 21\n"
        );
    }
    // A status outside 0..=255 saturates to 255, because truncation could produce 0.
    let directory = TestDirectory::new();
    let program = directory.write_file("status.c", "int main(void) { return STATUS; }");
    for (return_value, expected_status) in [(3, 3), (256, 255), (-1, 255)] {
        let define = format!("-DSTATUS={return_value}");
        let stdout =
            run_in_simulators(&program, &["--", &define], &["--verilator"]).assert_status(expected_status).stdout;
        assert!(stdout.ends_with(&format!("exit status {return_value}\n")), "{stdout}");
    }
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn runs_only_compatible_elf_files() {
    let directory = TestDirectory::new();
    directory.write_file("bare.S", BARE_METAL_SOURCE);
    let build_and_run = |flags: &str| {
        let gcc_command_line = format!("riscv64-unknown-elf-gcc -nostdlib -include madd.h {flags} bare.S -o bare -I");
        run_command(directory.create_command(&gcc_command_line).arg(get_design_path("include"))).assert_status(0);
        run_program(&directory.get_path("bare"), &[])
    };
    build_and_run("-march=rv32im -mabi=ilp32 -Wl,-N,-Ttext=0x80000100").assert_status(21);
    build_and_run("-march=rv32im -mabi=ilp32").assert_error(125, "but RAM is 16 MiB at 0x80000000");
    build_and_run("-march=rv32imc -mabi=ilp32 -Wl,-N,-Ttext=0x80000000").assert_error(125, "compressed instructions");
    build_and_run("-march=rv64im -mabi=lp64 -c").assert_error(125, "not a linked 32-bit RISC-V program");
    run_program(&directory.write_file("notes.txt", "text"), &[]).assert_error(125, "is not a .c, .S, .s or ELF file");
}

#[test]
#[ignore = "needs verilator and gcc-riscv64-unknown-elf"]
fn reports_faults_and_cycle_limit() {
    for (instructions, expected_status, expected_message) in [
        ("j main", 124, "cycle limit of 1000 reached at 0x80000000; increase it with --max-cycles"),
        (".word 0xfec5f53b", 125, "illegal instruction 0xfec5f53b at 0x80000000, and mtvec points to no handler"),
        ("nop; ebreak", 125, "ebreak at 0x80000004"),
        ("lw a0, 8(zero)", 125, "load or store address 0x00000008 is outside RAM"),
        ("jr zero", 125, "the instruction at 0x80000000 transfers control to 0x00000000, outside RAM"),
        (
            "li a0, 2; sw a0, tohost, t0; ret",
            125,
            "expected an exit or write request in tohost, found 0x0000000000000002",
        ),
        ("ecall", 125, "ecall at 0x80000000"),
        ("auipc a0, 0; jr 6(a0)", 125, "jump to the misaligned address 0x80000006 at 0x80000004"),
    ] {
        let directory = TestDirectory::new();
        let program = directory.write_file("faulting.S", &wrap_in_main(instructions));
        run_in_simulators(&program, &["--max-cycles=1000"], &["--verilator"])
            .assert_error(expected_status, expected_message);
    }
    run_source("invalid.S", &wrap_in_main("madd a0, a1, 3"), &[])
        .assert_error(125, "madd expects three integer registers");
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn traces_instructions_as_assembly() {
    let expected = "       6  80000000  00100593  addi    a1, zero, 1               a1 = 0x00000001
       7  80000004  02a00613  addi    a2, zero, 42              a2 = 0x0000002a
       8  80000008  fec5f533  madd    a0, a1, a2                a0 = 0x0000002b
       9  8000000c  80001137  lui     sp, 0x80001               sp = 0x80001000
      10  80000010  00a12823  sw      a0, 16(sp)
";
    let stdout = run_source("bare.S", BARE_METAL_SOURCE, &["--trace"]).assert_status(21).stdout;
    assert!(stdout.starts_with(expected), "{stdout}");
    assert_eq!(stdout.lines().count(), 7 + 1);

    let stdout = run_program(&get_design_path("tests/programs/self_modifying.S"), &["--trace"]).assert_status(0).stdout;
    assert!(
        stdout.contains("02a00593  addi    a1, zero, 42"),
        "expected the modified instruction in the trace:\n{stdout}"
    );

    let stdout = run_program(&get_design_path("examples/hello.c"), &["--trace"]).assert_status(0).stdout;
    assert!(stdout.contains("\nmadd(2, 1) = 4\n"), "expected no trace records within a console line");
}

#[test]
#[ignore = "needs verilator, iverilog and gcc-riscv64-unknown-elf"]
fn writes_waveforms() {
    for simulator_options in [&[][..], &["--verilator"], &["--icarus"]] {
        let directory = TestDirectory::new();
        let vcd_path = directory.get_path("waves.vcd");
        run_source("bare.S", BARE_METAL_SOURCE, &[&["--vcd", vcd_path.to_str().unwrap()], simulator_options].concat())
            .assert_status(21);
        let waveform = fs::read_to_string(vcd_path).unwrap();
        assert!(waveform.contains("$scope module multiplier"));
        assert!(waveform.contains(&format!("b{:b} ", 0xfec5f533u32)), "expected the madd encoding in the waveform");
    }
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn runs_without_verilog_tools_by_default() {
    let directory = TestDirectory::new();
    let failing_script = directory.write_file("fail", "#!/bin/sh\nexit 1\n");
    fs::set_permissions(&failing_script, Permissions::from_mode(0o755)).unwrap();
    for tool in ["verilator", "iverilog", "make", "g++"] {
        symlink(&failing_script, directory.get_path(tool)).unwrap();
    }
    let search_path = format!("{}:{}", directory.get_path("").display(), env::var("PATH").unwrap());
    let mut command = create_script_command();
    command.env("PATH", search_path).env("CIRCT_TRANSLATE", failing_script);
    run_command(command.arg(directory.write_file("bare.S", BARE_METAL_SOURCE))).assert_status(21);
}

#[test]
#[ignore = "needs bash"]
fn reports_invalid_arguments_and_missing_tools() {
    let hello_path = get_design_path("examples/hello.c");
    run_command(&mut create_script_command()).assert_error(125, "no program specified");
    run_command(create_script_command().arg("absent.c")).assert_error(125, "cannot read absent.c");
    run_command(create_script_command().arg(&hello_path).arg("--fast")).assert_error(125, "unknown option --fast");
    run_command(create_script_command().arg(&hello_path).args(["--max-cycles", "1e6"]))
        .assert_error(125, "expects a positive integer, found '1e6'");
    run_command(create_script_command().arg(&hello_path).env("RISCV_PREFIX", "absent-"))
        .assert_error(125, "install with: sudo apt-get install gcc-riscv64-unknown-elf");
}
