//! The core's environment: its RAM, and a handler for host requests written to `tohost`.
//!
//! `sim/machine.sv` is the same testbench for Verilog simulators. The tests compare the output of the two.

use std::io::{self, Write};

use crate::core_model::{Outputs, ReadData};
use crate::plusargs::Plusargs;
use crate::ram::{RAM_BYTES, Ram, is_in_ram};

const SYS_WRITE: u32 = 64;
const FULL_WORD_MASK: u32 = 0b1111;
const CYCLE_LIMIT_STATUS: u8 = 124;
pub const FAULT_STATUS: u8 = 125;

/// Why the program has ended.
pub enum Termination {
    Exit { status: i32 },
    Fault { message: String },
    CycleLimit,
}

/// The cause and `mtval` of a trap.
#[derive(Clone, Copy)]
struct Trap {
    cause: u32,
    value: u32,
}

/// The state outside the core. With `+trace`, retired instructions and console bytes are records for `sim/trace.awk`.
pub struct Machine<'a, W> {
    pub read_data: ReadData,
    ram: Ram,
    plusargs: &'a Plusargs,
    output: W,
    cycle_count: u64,
    instruction_count: u64,
    is_tohost_written: bool,
    needs_newline: bool,
    /// The address of the most recent instruction to retire or trap.
    last_pc: u32,
    /// The trap of that instruction, if it trapped.
    last_trap: Option<Trap>,
}

impl<'a, W: Write> Machine<'a, W> {
    pub fn new(ram: Ram, plusargs: &'a Plusargs, output: W) -> Self {
        Machine {
            read_data: ReadData::default(),
            ram,
            plusargs,
            output,
            cycle_count: 0,
            instruction_count: 0,
            is_tohost_written: false,
            needs_newline: false,
            last_pc: 0,
            last_trap: None,
        }
    }

    /// Responds to the core's `outputs` at a rising clock edge. Returns a termination if the program ends in this cycle.
    pub fn run_cycle(&mut self, outputs: &Outputs) -> io::Result<Option<Termination>> {
        self.cycle_count += 1;
        let termination = self.monitor_core(outputs)?;
        self.read_data.code = self.ram.read_word(outputs.code_address);
        if outputs.data_valid != 0 {
            self.read_data.data = self.ram.read_word(outputs.data_address);
        }
        self.ram.write_word(outputs.data_address, outputs.data_write_data, outputs.data_write_mask);
        self.is_tohost_written = outputs.data_write_mask & 1 != 0 && outputs.data_address == self.plusargs.tohost;
        Ok(termination)
    }

    /// Prints the cycle and instruction counts and any error message for `termination`, and returns the exit status.
    pub fn report_termination(mut self, termination: Termination) -> io::Result<u8> {
        if self.needs_newline {
            writeln!(self.output)?;
        }
        write!(self.output, "{} cycles, {} instructions", self.cycle_count, self.instruction_count)?;
        if let Termination::Exit { status } = termination
            && status != 0
        {
            write!(self.output, ", exit status {status}")?;
        }
        writeln!(self.output)?;
        self.output.flush()?;

        Ok(match termination {
            Termination::Exit { status } => u8::try_from(status).unwrap_or(u8::MAX),
            Termination::Fault { message } => {
                eprintln!("error: {message}");
                FAULT_STATUS
            }
            Termination::CycleLimit => {
                let Machine { cycle_count, last_pc, .. } = self;
                eprintln!(
                    "error: cycle limit of {cycle_count} reached at {last_pc:#010x}; increase it with --max-cycles"
                );
                if self.plusargs.tohost == 0 {
                    eprintln!("note: the program has no `tohost` symbol, so it cannot exit");
                }
                CYCLE_LIMIT_STATUS
            }
        })
    }

    /// Records a retirement in `outputs`, handles a pending host request, and checks for faults and the cycle limit.
    fn monitor_core(&mut self, outputs: &Outputs) -> io::Result<Option<Termination>> {
        if outputs.retire_valid != 0 {
            if !is_in_ram(outputs.retire_op_pc) {
                return Ok(Some(Termination::Fault { message: self.describe_fetch_fault(outputs.retire_op_pc) }));
            }
            self.record_retirement(outputs)?;
        }
        // Handle the request one cycle after the store to tohost, so that the store has retired.
        if self.is_tohost_written
            && let Some(termination) = self.handle_tohost_request()?
        {
            return Ok(Some(termination));
        }
        if outputs.data_valid != 0 && !is_in_ram(outputs.data_address) {
            let message = format!(
                "load or store address {:#010x} is outside RAM; the last completed instruction was at {:#010x}",
                outputs.data_address, self.last_pc
            );
            return Ok(Some(Termination::Fault { message }));
        }
        Ok((self.cycle_count >= self.plusargs.max_cycles).then_some(Termination::CycleLimit))
    }

    fn record_retirement(&mut self, outputs: &Outputs) -> io::Result<()> {
        let trap = Trap { cause: outputs.retire_op_trap_cause, value: outputs.retire_op_trap_value };
        self.last_pc = outputs.retire_op_pc;
        self.last_trap = (outputs.retire_op_trap_valid != 0).then_some(trap);
        self.instruction_count += u64::from(self.last_trap.is_none());
        if !self.plusargs.is_tracing {
            return Ok(());
        }
        let fields = format!("{} {:08x} {:08x}", self.cycle_count, self.last_pc, outputs.retire_op_instruction);
        match self.last_trap {
            Some(trap) => writeln!(self.output, "trap {fields} {}", trap.cause),
            None => {
                writeln!(
                    self.output,
                    "retire {fields} {} {:08x}",
                    outputs.retire_op_rd_register, outputs.retire_op_rd_value
                )
            }
        }
    }

    /// Returns the error message for the retirement of an instruction at `pc`, which is outside RAM.
    fn describe_fetch_fault(&self, pc: u32) -> String {
        let last_pc = self.last_pc;
        let Some(Trap { cause, value }) = self.last_trap else {
            return format!("the instruction at {last_pc:#010x} transfers control to {pc:#010x}, outside RAM");
        };
        let description = match cause {
            0 => format!("jump to the misaligned address {value:#010x}"),
            2 => format!("illegal instruction {value:#010x}"),
            3 => "ebreak".into(),
            _ => "ecall".into(),
        };
        format!("{description} at {last_pc:#010x}, and mtvec points to no handler")
    }

    /// Handles the request in `tohost`. An odd value is 2 * exit status + 1. An even value is the address of four 64-bit
    /// words: a system call number and its arguments.
    fn handle_tohost_request(&mut self) -> io::Result<Option<Termination>> {
        let Plusargs { tohost, fromhost, .. } = *self.plusargs;
        let request = self.ram.read_word(tohost);
        let upper_word = self.ram.read_word(tohost.wrapping_add(4));
        let [system_call, _, buffer, length] =
            [0, 8, 16, 24].map(|offset| self.ram.read_word(request.wrapping_add(offset)));
        if upper_word == 0 && request & 1 != 0 {
            return Ok(Some(Termination::Exit { status: request.cast_signed() >> 1 }));
        }
        if upper_word == 0 && system_call == SYS_WRITE && length <= RAM_BYTES {
            self.print_console(buffer, length)?;
            self.ram.write_word(request, length, FULL_WORD_MASK);
            self.ram.write_word(tohost, 0, FULL_WORD_MASK);
            self.ram.write_word(fromhost, 1, FULL_WORD_MASK);
        } else if request != 0 {
            let message = format!("expected an exit or write request in tohost, found 0x{upper_word:08x}{request:08x}");
            return Ok(Some(Termination::Fault { message }));
        }
        Ok(None)
    }

    /// Prints the `length` bytes of RAM at `address`.
    fn print_console(&mut self, address: u32, length: u32) -> io::Result<()> {
        for offset in 0..length {
            let byte = self.ram.read_byte(address.wrapping_add(offset));
            if self.plusargs.is_tracing {
                writeln!(self.output, "console {byte}")?;
            } else {
                self.output.write_all(&[byte])?;
                self.needs_newline = byte != b'\n';
            }
        }
        self.output.flush()
    }
}
