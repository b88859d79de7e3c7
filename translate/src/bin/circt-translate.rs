//! Translates FIRRTL to SystemVerilog and other formats.

use fircone::cli::{self, Program};

#[global_allocator]
static ALLOCATOR: cli::HybridAllocator = cli::HybridAllocator;

fn main() -> std::process::ExitCode {
    cli::run_program(Program::CirctTranslate)
}
