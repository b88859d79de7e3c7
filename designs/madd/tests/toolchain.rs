//! Tests the assembler macros and the C header with an unmodified GCC cross compiler.

use crate::support::{ProcessOutput, TestDirectory, get_design_path, run_command};

// Both targets enable the F extension, so that the assembler accepts `fa0` as a register name.
const RV32: &str = "-march=rv32imf -mabi=ilp32";
const RV64: &str = "-march=rv64imf -mabi=lp64";

/// Compiles `source` to `out.o` in `directory`, with the MADD header for the language of `file_name` included.
fn compile_object(directory: &TestDirectory, target_flags: &str, file_name: &str, source: &str) -> ProcessOutput {
    let include = if file_name.ends_with(".s") { ".include \"madd.inc\"" } else { "#include <madd.h>" };
    directory.write_file(file_name, &format!("{include}\n{source}\n"));
    let gcc_command_line =
        format!("riscv64-unknown-elf-gcc {target_flags} -O2 -Wall -Wextra -Werror -c {file_name} -o out.o -I");
    run_command(directory.create_command(&gcc_command_line).arg(get_design_path("include")))
}

/// Compiles `source` with `target_flags`, and returns the encoded instructions.
fn compile_to_machine_code(target_flags: &str, file_name: &str, source: &str) -> Vec<u32> {
    let directory = TestDirectory::new();
    compile_object(&directory, target_flags, file_name, source).assert_status(0);
    run_command(&mut directory.create_command("riscv64-unknown-elf-objcopy -O binary out.o out.bin")).assert_status(0);
    let bytes = std::fs::read(directory.get_path("out.bin")).unwrap();
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn encodes_madd_and_maddw() {
    for file_name in ["plain.s", "preprocessed.S"] {
        for target in [RV32, RV64] {
            let source = "madd a0, a1, a2\nmadd ra, ra, ra\nmadd x0, x31, fp";
            assert_eq!(compile_to_machine_code(target, file_name, source), [0xfec5f533, 0xfe10f0b3, 0xfe8ff033]);
        }
        assert_eq!(compile_to_machine_code(RV64, file_name, "maddw a0, a1, a2"), [0xfec5f53b]);
    }
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn compiles_builtins_and_inline_assembly_to_one_instruction() {
    const RET: u32 = 0x00008067;
    let madd = "long f(long a, long b) { return __builtin_riscv_madd(a, b); }";
    let maddw = "int f(int a, int b) { return __builtin_riscv_maddw(a, b); }";
    let inline = r#"long f(long a, long b) { __asm__("madd %0, %0, %1" : "+r"(a) : "r"(b)); return a; }"#;
    for target in [RV32, RV64] {
        assert_eq!(compile_to_machine_code(target, "f.c", madd), [0xfeb57533, RET]);
        assert_eq!(compile_to_machine_code(target, "f.c", inline), [0xfeb57533, RET]);
    }
    assert_eq!(compile_to_machine_code(RV64, "f.c", maddw)[0], 0xfeb5753b);
}

#[test]
#[ignore = "needs gcc-riscv64-unknown-elf"]
fn rejects_invalid_instructions() {
    let directory = TestDirectory::new();
    for (target, instruction, expected_message) in [
        (RV32, "madd a0, a1, 5", "madd expects three integer registers, found 5"),
        (RV32, "madd a0, -1, a2", "madd expects three integer registers, found -1"),
        (RV32, "madd fa0, a1, a2", "madd expects three integer registers, found fa0"),
        (RV32, "madd a0, f1, a2", "madd expects three integer registers, found f1"),
        (RV32, "madd a0, a1, ft2", "madd expects three integer registers, found ft2"),
        (RV32, "madd a0, a1, x32", "madd expects three integer registers, found x32"),
        (RV32, "madd a0, a1", "Missing value for required parameter `rs2'"),
        (RV32, "madd a0, a1, a2, a3", "too many positional arguments"),
        (RV32, "maddw a0, a1, a2", "maddw requires RV64"),
        (RV64, "maddw a0, a1, 5", "maddw expects three integer registers, found 5"),
        (RV64, "maddw a0, a1, fa2", "maddw expects three integer registers, found fa2"),
    ] {
        compile_object(&directory, target, "bad.s", instruction).assert_error(1, expected_message);
        compile_object(&directory, target, "bad.c", &format!("void f(void) {{ __asm__(\"{instruction}\"); }}"))
            .assert_error(1, expected_message);
    }
}
