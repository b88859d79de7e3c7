//! Compiles FIRRTL to SystemVerilog, in place of CIRCT's firtool.

use fircone::cli::{self, Program};

#[global_allocator]
static ALLOCATOR: cli::HybridAllocator = cli::HybridAllocator;

fn main() -> std::process::ExitCode {
    cli::run_program(Program::Firtool)
}
