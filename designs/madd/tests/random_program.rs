//! Generates random programs with frequent pipeline hazards, branches and corner-case operands.
//!
//! A program is a sequence of blocks, each a loop over a few active registers. After each block it saves all registers
//! to a log in memory, so that later writes cannot mask an incorrect value. On exit it dumps its memory to stdout: first
//! the data region that its loads and stores access, then the log.

use std::fmt::Write;

use fastrand::Rng;

const BLOCK_COUNT: usize = 40;
const OPERATIONS_PER_BLOCK: usize = 40;
const DATA_BYTES: usize = 64;
const LOG_BYTES_PER_BLOCK: usize = 4 * 32;

/// The size of a program's memory dump.
pub const MEMORY_BYTES: usize = DATA_BYTES + BLOCK_COUNT * LOG_BYTES_PER_BLOCK;

const CORNER_VALUES: [i32; 14] =
    [0, 1, -1, 2, -2, 31, 32, 0x80, 0x8000, 0xffff, i32::MAX, i32::MIN, i32::MIN + 1, 0x5555_5555];
const ARITHMETIC_MNEMONICS: [&str; 14] =
    ["add", "sub", "sll", "slt", "sltu", "xor", "srl", "sra", "or", "and", "mul", "mulh", "mulhsu", "mulhu"];

/// Returns the name of the data byte or logged register at `offset` in the memory dump.
pub fn describe_dump_offset(offset: usize) -> String {
    match offset.checked_sub(DATA_BYTES) {
        None => format!("data byte {offset}"),
        Some(log_offset) => {
            format!("x{} after block {}", log_offset % LOG_BYTES_PER_BLOCK / 4, log_offset / LOG_BYTES_PER_BLOCK)
        }
    }
}

/// Returns the assembly source for `seed`. With `QEMU` defined, it assembles to a Linux program that emulates `madd`.
pub fn generate_program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut free_registers: Vec<u8> = (1..32).collect();
    rng.shuffle(&mut free_registers);
    let data_base = free_registers.pop().unwrap();
    let counter = free_registers.pop().unwrap();
    let mut generator = ProgramGenerator {
        rng,
        assembly: String::new(),
        label_count: 0,
        data_base,
        counter,
        active_registers: free_registers.clone(),
    };

    generator.emit_line(format!("la x{data_base}, memory; li x{counter}, 0"));
    for &register in &free_registers {
        generator.emit_constant(register);
    }
    for block_index in 0..BLOCK_COUNT {
        generator.rng.shuffle(&mut free_registers);
        generator.active_registers = free_registers[..generator.rng.usize(2..6)].to_vec();
        generator.emit_block(block_index);
    }
    format!(
        "#define MEMORY_BYTES {MEMORY_BYTES}\n{}\n{}dump_memory_and_exit\n",
        include_str!("random_prelude.S"),
        generator.assembly
    )
}

struct ProgramGenerator {
    rng: Rng,
    assembly: String,
    label_count: usize,
    /// The register that holds the base address of the data region.
    data_base: u8,
    /// The register that holds the loop counter in a block, and the log address between blocks.
    counter: u8,
    /// The operand and destination registers of the current block.
    active_registers: Vec<u8>,
}

impl ProgramGenerator {
    fn emit_line(&mut self, line: String) {
        writeln!(self.assembly, "{line}").unwrap();
    }

    fn choose_one<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.choice(choices).unwrap()
    }

    fn create_label(&mut self) -> String {
        self.label_count += 1;
        format!(".L{}", self.label_count)
    }

    fn choose_active_register(&mut self) -> u8 {
        *self.rng.choice(&self.active_registers).unwrap()
    }

    /// Returns an active register, or `x0` with probability 1/12.
    fn choose_register(&mut self) -> u8 {
        if self.rng.u8(..12) == 0 { 0 } else { self.choose_active_register() }
    }

    /// Emits an `li` that loads a corner-case or uniformly random value into `rd`.
    fn emit_constant(&mut self, rd: u8) {
        let value = if self.rng.bool() { self.choose_one(&CORNER_VALUES) } else { self.rng.i32(..) };
        self.emit_line(format!("li x{rd}, {value}"));
    }

    /// Emits a loop of random operations, followed by code that saves the registers to log entry `block_index`.
    fn emit_block(&mut self, block_index: usize) {
        let counter = self.counter;
        let loop_label = self.create_label();
        let iteration_count = self.rng.u8(1..4);
        self.emit_line(format!("li x{counter}, {iteration_count}\n{loop_label}:"));
        for _ in 0..OPERATIONS_PER_BLOCK {
            self.emit_operation();
        }
        self.emit_line(format!("addi x{counter}, x{counter}, -1; bnez x{counter}, {loop_label}"));
        self.emit_line(format!("log_registers x{counter}, {}", DATA_BYTES + block_index * LOG_BYTES_PER_BLOCK));
    }

    /// Emits one random operation, with any instructions that set up its operands.
    fn emit_operation(&mut self) {
        let rd = self.choose_register();
        let rs1 = self.choose_register();
        let rs2 = self.choose_register();
        match self.rng.u8(..24) {
            0..5 => {
                let mnemonic = self.choose_one(&ARITHMETIC_MNEMONICS);
                self.emit_line(format!("{mnemonic} x{rd}, x{rs1}, x{rs2}"));
            }
            5..7 => {
                let mnemonic = self.choose_one(&["div", "divu", "rem", "remu"]);
                self.emit_line(format!("{mnemonic} x{rd}, x{rs1}, x{rs2}"));
            }
            7..10 => {
                let temporary = (1..).find(|temporary| ![rd, rs1, self.data_base].contains(temporary)).unwrap();
                self.emit_line(format!("portable_madd x{rd}, x{rs1}, x{rs2}, x{temporary}, x{}", self.data_base));
            }
            10..12 => self.emit_immediate_operation(rd, rs1),
            12..15 => self.emit_constant(rd),
            15..18 => self.emit_memory_access(&["lb", "lbu", "lh", "lhu", "lw", "lw"], rd),
            18..20 => self.emit_memory_access(&["sb", "sh", "sw"], rs2),
            _ => self.emit_forward_branch(rd, rs1, rs2),
        }
    }

    /// Emits an instruction with an immediate operand that writes `rd`, and reads `rs1` if it has a source register.
    fn emit_immediate_operation(&mut self, rd: u8, rs1: u8) {
        let (mnemonic, operands) = match self.rng.u8(..4) {
            0 => (self.choose_one(&["slli", "srli", "srai"]), format!("x{rs1}, {}", self.rng.u8(..32))),
            1 => (self.choose_one(&["lui", "auipc"]), self.rng.u32(..1 << 20).to_string()),
            _ => {
                let uniform = self.rng.i32(-2048..2048);
                let immediate = self.choose_one(&[uniform, uniform, uniform, 0, 1, -1, 2047, -2048]);
                (self.choose_one(&["addi", "slti", "sltiu", "xori", "ori", "andi"]), format!("x{rs1}, {immediate}"))
            }
        };
        self.emit_line(format!("{mnemonic} x{rd}, {operands}"));
    }

    /// Emits one of the loads or stores in `mnemonics`, with random alignment, that transfers `data_register`.
    ///
    /// The base address often comes from the preceding instruction, which creates a data hazard.
    fn emit_memory_access(&mut self, mnemonics: &[&str], data_register: u8) {
        let mnemonic = self.choose_one(mnemonics);
        let data_base = self.data_base;
        let pointer = self.choose_active_register();
        let offset = self.rng.i32(0..=29);
        let bias = self.rng.i32(-2000..2000);
        let (base, offset) = match self.rng.u8(..5) {
            0 => {
                self.emit_line(format!("andi x{pointer}, x{pointer}, 31; add x{pointer}, x{pointer}, x{data_base}"));
                (pointer, offset)
            }
            1 => {
                self.emit_line(format!("addi x{pointer}, x{data_base}, {bias}"));
                (pointer, offset - bias)
            }
            2 => {
                self.emit_line(format!(
                    "sw x{data_base}, {offset}(x{data_base}); lw x{pointer}, {offset}(x{data_base})"
                ));
                (pointer, offset)
            }
            _ => (data_base, 2 * offset),
        };
        self.emit_line(format!("{mnemonic} x{data_register}, {offset}(x{base})"));
    }

    /// Emits a branch on `rs1` and `rs2`, or a jump that links to `rd`, over up to three operations.
    ///
    /// If the branch is taken, the core must flush those operations without side effects.
    fn emit_forward_branch(&mut self, rd: u8, rs1: u8, rs2: u8) {
        let target = self.create_label();
        let jump = match self.rng.u8(..6) {
            0 => format!("jal x{rd}, {target}"),
            1 => {
                let base = self.choose_active_register();
                let lowest_bit = self.rng.u8(..2);
                format!("la x{base}, {target} + 8; jalr x{rd}, {lowest_bit} - 8(x{base})")
            }
            _ => format!("{} x{rs1}, x{rs2}, {target}", self.choose_one(&["beq", "bne", "blt", "bge", "bltu", "bgeu"])),
        };
        self.emit_line(jump);
        for _ in 0..self.rng.u8(..4) {
            self.emit_operation();
        }
        self.emit_line(format!("{target}:"));
    }
}
